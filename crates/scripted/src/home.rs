//! A scratch home that points both CLIs at the model.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

const CLAUDE_KEY: &str = "sk-ant-made-up-key-for-a-scripted-model";
const CODEX_KEY: &str = "made-up-key";
const CODEX_KEY_VARIABLE: &str = "SCRIPTED_API_KEY";
/// Marks a home whose settings may be overwritten.
const MARKER: &str = ".elwood-scripted";

/// Seeds `home` for Claude Code and Codex, and returns the variables to launch either with. `PATH` is not among them.
///
/// The `trusted` directories must exist. A home may be prepared again, but one that holds settings written by
/// anything else is refused.
pub fn prepare_home(home: &Path, url: &str, trusted: &[PathBuf]) -> io::Result<BTreeMap<String, String>> {
    let trusted = trusted.iter().map(|directory| real_path(directory)).collect::<io::Result<BTreeSet<_>>>()?;
    fs::create_dir_all(home).map_err(naming(home))?;
    let home = real_path(home)?;
    let files = [
        (".claude.json", claude_state(&trusted)),
        // The CLI's own default, auto, needs a check on the server that is not scripted.
        (".claude/settings.json", json!({ "permissions": { "defaultMode": "default" } }).to_string()),
        (".codex/config.toml", codex_config(url, &trusted)),
    ];
    let root = Path::new(&home);
    if !root.join(MARKER).exists()
        && let Some((name, _)) = files.iter().find(|(name, _)| root.join(name).exists())
    {
        return Err(io::Error::new(ErrorKind::AlreadyExists, format!("{home} is not a scratch home: it has {name}")));
    }
    for directory in [".claude", ".codex"].map(|name| root.join(name)) {
        fs::create_dir_all(&directory).map_err(naming(&directory))?;
    }
    for (name, content) in [(MARKER, String::new())].into_iter().chain(files) {
        let path = root.join(name);
        fs::write(&path, content).map_err(naming(&path))?;
    }
    let variables = [
        ("HOME", home.as_str()),
        ("ANTHROPIC_BASE_URL", url),
        ("ANTHROPIC_API_KEY", CLAUDE_KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_MAX_RETRIES", "0"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_ERROR_REPORTING", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("CODEX_HOME", &format!("{home}/.codex")),
        (CODEX_KEY_VARIABLE, CODEX_KEY),
        // Codex 0.177.4 fetches announcements whatever its config says, and offline that lookup holds its exit for
        // 5 s. The model refuses to act as a proxy, so naming it as one ends such calls at once.
        ("HTTPS_PROXY", url),
        ("NO_PROXY", "127.0.0.1"),
    ];
    Ok(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
}

fn claude_state(trusted: &BTreeSet<String>) -> String {
    let projects: Map<_, _> =
        trusted.iter().map(|directory| (directory.clone(), json!({ "hasTrustDialogAccepted": true }))).collect();
    // Claude Code knows an approved key by its last 20 characters.
    let approved = &CLAUDE_KEY[CLAUDE_KEY.len() - 20..];
    json!({
        "hasCompletedOnboarding": true,
        "hasSeenAutoDefaultNudge": true,
        "theme": "dark",
        "customApiKeyResponses": { "approved": [approved], "rejected": [] },
        "projects": projects,
    })
    .to_string()
}

fn codex_config(url: &str, trusted: &BTreeSet<String>) -> String {
    let base_url = toml_string(&format!("{url}/v1"));
    let project = |directory: &String| format!("\n[projects.{}]\ntrust_level = \"trusted\"\n", toml_string(directory));
    let projects: String = trusted.iter().map(project).collect();
    format!(
        r#"model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.scripted]
name = "Scripted"
base_url = {base_url}
wire_api = "responses"
env_key = "{CODEX_KEY_VARIABLE}"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
plugins = false
daemon_auto_start = false
{projects}"#
    )
}

/// A JSON string is a TOML basic string, except that TOML also forbids a bare DEL.
fn toml_string(text: &str) -> String {
    Value::from(text).to_string().replace('\x7f', "\\u007f")
}

fn real_path(path: &Path) -> io::Result<String> {
    let real = fs::canonicalize(path).map_err(naming(path))?.into_os_string().into_string();
    real.map_err(|_| io::Error::new(ErrorKind::InvalidInput, format!("{}: the path is not UTF-8", path.display())))
}

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
