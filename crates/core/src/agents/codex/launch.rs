//! Codex's command line. Hooks are given, and trusted, there; no file is written.

use std::collections::BTreeSet;
use std::path::Path;

use elwood_helper::shell_quote;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{RECENT, home, mcp};
use crate::agents::{Setup, push_option};
use crate::error::snake_case;
use crate::{Error, Options, Result};

/// Well above the bound that Elwood puts on handlers, since a timeout here lets the tool run.
const HOOK_SECONDS: u32 = 600;
/// Codex caps these two hooks before it computes their hash.
const CAPPED: [&str; 2] = ["Interrupt", "SessionEnd"];
const CAPPED_SECONDS: u32 = 3;

pub fn validate_overrides(options: &Options) -> Result<()> {
    match options.config_overrides.iter().flatten().position(|setting| !setting.contains('=')) {
        Some(index) => Err(Error::invalid(&format!("configOverrides[{index}]"), "expected key=value")),
        None => Ok(()),
    }
}

pub fn arguments(setup: &Setup<'_>) -> Result<Vec<String>> {
    let options = setup.options;
    let mut args: Vec<String> = setup.conversation.into_iter().flat_map(|id| ["resume".into(), id.into()]).collect();
    if setup.at_least(RECENT) {
        if options.approval_policy.as_deref() == Some("untrusted") {
            return Err(Error::invalid("approvalPolicy", "this Codex has dropped \"untrusted\"; use \"on-request\""));
        }
        // A daemon would outlive the session, and run later sessions' tools in this one's environment.
        args.push("--no-daemon".into());
    }
    push_option(&mut args, "--model", options.model.as_deref());
    push_option(&mut args, "--profile", options.profile.as_deref());
    push_option(&mut args, "--sandbox", options.sandbox.as_deref());
    push_option(&mut args, "--ask-for-approval", options.approval_policy.as_deref());

    // The last value of a key wins, so the reserved ones come after the caller's.
    let mut settings = setup_settings(setup);
    settings.extend(options.config_overrides.iter().flatten().cloned());
    settings.extend((options.project_config == Some(false)).then(|| distrust(setup.cwd)));
    settings
        .extend(options.reasoning_effort.as_deref().map(|effort| format!("model_reasoning_effort={}", toml(effort))));
    if !options.deny_patterns().is_empty() {
        // No hook tells what is typed into a running command, and only one with a terminal takes input.
        settings.push("features.unified_exec_tty=false".into());
    }
    settings.push("features.hooks=true".into());
    settings.extend(hook_settings(setup));
    settings.iter().for_each(|setting| push_option(&mut args, "--config", Some(setting)));
    Ok(args)
}

/// What `configOverrides` may refine.
fn setup_settings(setup: &Setup<'_>) -> Vec<String> {
    let options = setup.options;
    let mcp::Servers { mut settings, variables } = mcp::Servers::of(options);
    if options.home.is_some() || !variables.is_empty() {
        // A snapshot is a file that holds every variable, and it outlasts a signal.
        settings.push("features.shell_snapshot=false".into());
    }
    settings.extend(options.instructions.as_deref().map(|text| format!("developer_instructions={}", toml(text))));
    if !options.additional_directories.is_empty() {
        // `--add-dir` is fatal under a read-only sandbox.
        let roots: Vec<_> = options.additional_directories.iter().map(|root| toml(&root.to_string_lossy())).collect();
        settings.push(format!("sandbox_workspace_write.writable_roots=[{}]", roots.join(",")));
    }
    settings.extend(options.home.iter().flat_map(|home| home::provider_settings(home, setup.environment)));
    settings
}

/// Codex looks for a project's configuration in the folders above as well, and each can have its own trust.
fn distrust(cwd: &Path) -> String {
    let real = cwd.canonicalize().unwrap_or_else(|_| cwd.into());
    let entry = |folder: &Path| format!("{}={{trust_level=\"untrusted\"}}", toml(&folder.to_string_lossy()));
    let entries: BTreeSet<_> = cwd.ancestors().chain(real.ancestors()).map(entry).collect();
    format!("projects={{{}}}", Vec::from_iter(entries).join(","))
}

fn hook_settings(setup: &Setup<'_>) -> Vec<String> {
    let (mut settings, mut trusted) = (Vec::new(), Vec::new());
    for name in setup.hooks() {
        let words = [setup.helper.to_string_lossy().into_owned()].into_iter().chain(setup.bridge_args(name));
        let command = words.map(|word| shell_quote(&word)).collect::<Vec<_>>().join(" ");
        let timeout = if CAPPED.contains(&name) { CAPPED_SECONDS } else { HOOK_SECONDS };
        settings.push(format!(
            "hooks.{name}=[{{hooks=[{{type=\"command\",command={},timeout={timeout}}}]}}]",
            toml(&command)
        ));
        let event = snake_case(name);
        let hash = trust_hash(&event, &command, timeout);
        trusted.push(format!("\"/<session-flags>/config.toml:{event}:0:0\"={{trusted_hash=\"sha256:{hash}\"}}"));
    }
    settings.push(format!("hooks.state={{{}}}", trusted.join(",")));
    settings
}

/// Codex hashes this JSON, compact and with its keys sorted.
fn trust_hash(event: &str, command: &str, timeout: u32) -> String {
    let hook = json!({ "async": false, "command": command, "timeout": timeout, "type": "command" });
    let digest = Sha256::digest(json!({ "event_name": event, "hooks": [hook] }).to_string());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A JSON string is a TOML string, unless it holds DEL.
pub fn toml(text: &str) -> String {
    Value::from(text).to_string().replace('\x7f', "\\u007f")
}

#[test]
fn the_hash_is_the_one_that_codex_computes() {
    let known = "82d7ef780aab7e7f676d2d88ad0adc0fa5e8357a340a97e62fb309f8f96217c0";
    assert_eq!(trust_hash("stop", "/home/user/bin/hook", 30), known);
}
