use std::fs;
use std::io::ErrorKind;

use elwood_scripted::prepare_home;
use serde_json::Value;

const URL: &str = "http://127.0.0.1:1234";

#[test]
fn both_agents_trust_an_oddly_named_directory() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let (home, project) = (root.join("home"), root.join("a\"b\\c\n\x7f世"));
    fs::create_dir(&project).unwrap();
    let env = prepare_home(&home, URL, &[project.clone(), project.join(".")]).unwrap();
    assert_eq!([&env["HOME"], &env["ANTHROPIC_BASE_URL"], &env["HTTPS_PROXY"]], [home.to_str().unwrap(), URL, URL]);

    let claude: Value = serde_json::from_slice(&fs::read(home.join(".claude.json")).unwrap()).unwrap();
    assert_eq!(claude["projects"][project.to_str().unwrap()]["hasTrustDialogAccepted"], true);
    assert!(env["ANTHROPIC_API_KEY"].ends_with(claude["customApiKeyResponses"]["approved"][0].as_str().unwrap()));

    let codex = fs::read_to_string(format!("{}/config.toml", env["CODEX_HOME"])).unwrap();
    let tables: Vec<_> = codex.lines().filter(|line| line.starts_with("[projects")).collect();
    assert_eq!(tables, [format!(r#"[projects."{}/a\"b\\c\n\u007f世"]"#, root.display())]);
    assert!(codex.contains(&format!("base_url = \"{URL}/v1\"")));
}

#[test]
fn only_its_own_settings_are_overwritten() {
    let (own, foreign) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    prepare_home(own.path(), "http://127.0.0.1:1", &[]).unwrap();
    prepare_home(own.path(), URL, &[]).unwrap();
    assert!(fs::read_to_string(own.path().join(".codex/config.toml")).unwrap().contains(URL));

    let settings = foreign.path().join(".claude.json");
    fs::write(&settings, "mine").unwrap();
    assert_eq!(prepare_home(foreign.path(), URL, &[]).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(fs::read_to_string(settings).unwrap(), "mine");
}

#[test]
fn a_missing_trusted_directory_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    let error = prepare_home(scratch.path(), URL, &[scratch.path().join("absent")]).unwrap_err();
    assert!(error.kind() == ErrorKind::NotFound && error.to_string().contains("absent"), "{error}");
}
