//! Claude Code's command line, and the settings that connect it to the session.

use std::ffi::OsStr;

use elwood_helper::{PERSON_VISUAL, home};
use serde_json::{Map, Value, json};

use crate::agents::{Setup, push_option};
use crate::{AgentKind, Code, McpServer, Result};

/// Merely having one of these hooks replaces what the CLI does by itself.
const REPLACING: [&str; 2] = ["WorktreeCreate", "WorktreeRemove"];
/// Elwood bounds its own hooks. The CLI's bound would let a tool run, so it is put out of reach.
const NEVER_SECONDS: u32 = 1_000_000;

pub fn arguments(setup: &Setup<'_>) -> Result<Vec<String>> {
    let options = setup.options;
    let write = |name: &str, content: &str| match setup.home.write(name, content.as_bytes()) {
        Ok(file) => Ok(file.to_string_lossy().into_owned()),
        Err(error) => Err(Code::StartFailed(AgentKind::Claude).io("write to", setup.home.path(), &error)),
    };
    let mut args = vec!["--settings".into(), write("settings.json", &settings(setup).to_string())?];
    if let Some(instructions) = &options.instructions {
        push_option(&mut args, "--append-system-prompt-file", Some(&write("instructions", instructions)?));
    }
    if !options.mcp_servers.is_empty() {
        let servers: Map<_, _> = options.mcp_servers.iter().map(|(name, server)| (name.clone(), mcp(server))).collect();
        push_option(
            &mut args,
            "--mcp-config",
            Some(&write("mcp.json", &json!({ "mcpServers": servers }).to_string())?),
        );
    }
    // This also keeps `.mcp.json`, `CLAUDE.md` and the workspace's skills from loading.
    push_option(&mut args, "--setting-sources", (options.project_config == Some(false)).then_some("user"));
    for (flag, tools) in [
        ("--allowedTools", &options.allowed_tools),
        ("--disallowedTools", &options.disallowed_tools),
        ("--tools", &options.tools),
    ] {
        let tools = tools.as_ref().filter(|tools| flag == "--tools" || !tools.is_empty());
        args.extend(tools.into_iter().flat_map(|tools| [flag.into(), tools.join(",")]));
    }
    push_option(&mut args, "--resume", setup.conversation);
    push_option(&mut args, "--permission-mode", options.permission_mode.as_deref());
    push_option(&mut args, "--model", options.model.as_deref());
    push_option(&mut args, "--effort", options.reasoning_effort.as_deref());
    push_option(&mut args, "--name", options.name.as_deref());
    Ok(args)
}

fn mcp(server: &McpServer) -> Value {
    match &server.url {
        Some(url) => json!({ "type": "http", "url": url, "headers": server.headers }),
        None => json!({ "command": server.command, "args": server.args, "env": server.env }),
    }
}

fn settings(setup: &Setup<'_>) -> Value {
    let wanted = |name: &&str| !REPLACING.contains(name) || setup.handled.iter().any(|handled| handled == name);
    let hook = |name: &str| {
        let bridge = json!({
            "type": "command",
            "command": setup.helper.to_string_lossy(),
            "args": setup.bridge_args(name),
            // The CLI's exit waits this long for SessionEnd.
            "timeout": if name == "SessionEnd" { 3 } else { NEVER_SECONDS },
        });
        (name.to_owned(), json!([{ "hooks": [bridge] }]))
    };
    let mut settings = Value::Object(setup.options.settings_overrides.clone().unwrap_or_default());
    let inherited = setup.environment.get(OsStr::new("VISUAL")).map(|visual| visual.to_string_lossy());
    let person_visual = settings["env"]["VISUAL"].as_str().or(inherited.as_deref()).unwrap_or_default().to_owned();
    let ours = json!({
        "hooks": setup.hooks().filter(wanted).map(hook).collect::<Map<_, _>>(),
        "disableAllHooks": false,
        // In vim mode, Escape changes the mode and does not interrupt.
        "editorMode": "normal",
        "env": { "VISUAL": setup.home.path().join(home::EDITOR), PERSON_VISUAL: person_visual },
        "permissions": {
            "allow": [format!("Read(/{}/**)", setup.home.files().display())],
            // `--add-dir` would raise a dialog.
            "additionalDirectories": setup.options.additional_directories,
        },
    });
    merge(&mut settings, ours);
    if let Some(helper) = setup.options.home.as_ref().and_then(|_| super::home::key_helper(setup.environment)) {
        settings["apiKeyHelper"] = helper.into();
    }
    if setup.options.permission_mode.as_deref() == Some("bypassPermissions") {
        // The caller has made that choice. Accepting the CLI's warning would write the person's settings.
        settings["skipDangerousModePermissionPrompt"] = true.into();
    }
    settings
}

/// Joins objects and lists; elsewhere `ours` wins.
fn merge(theirs: &mut Value, ours: Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            ours.into_iter().for_each(|(key, value)| merge(theirs.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(theirs), Value::Array(ours)) => theirs.extend(ours),
        (theirs, ours) => *theirs = ours,
    }
}
