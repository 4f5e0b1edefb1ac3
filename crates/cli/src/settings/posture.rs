//! What the agent may do, from `--approval`, each agent's own flags, and a stored session.

use elwood_core::{AgentKind, Approval, Options, Posture};

use super::keys::{self, Key, Kind};
use super::layers::{Layers, Setting, Source};
use crate::failure::{Failure, Outcome};
use crate::flags::SessionFlags;

/// `default` is for when nothing names a posture. With `None`, the agent's own settings decide.
pub fn resolve(
    flags: &SessionFlags,
    default: Option<Approval>,
    stored: &Posture,
    layers: &mut Layers,
    options: &mut Options,
) -> Outcome<()> {
    let agent = options.agent;
    let approval = layers.pick(&keys::APPROVAL, flags.approval.as_deref())?.or_default(default);
    let Setting { value, source } = layers.show("approval", approval);
    let approval = serde_json::from_value(value).ok();
    let named = approval.map(|approval| agent.posture(approval)).unwrap_or_default();
    let read_only = approval == Some(Approval::Readonly);

    let mut word = |key: &Key, flag: &Option<String>, named: Option<String>, stored: &Option<String>| {
        let Kind::Choice(owner, option) = key.kind else { return Ok(None) };
        let own = layers.pick(key, flag.as_deref())?;
        let origin = own.origin(key);
        if owner != agent && own.source > Source::Config {
            let (owner, agent) = (owner.name(), agent.name());
            return Err(Failure::usage(format!(
                "{origin} is for {owner}, and the agent is {agent}. Drop it, or pass --agent {owner}."
            )));
        }
        let own = if owner == agent { own } else { Setting::unset() };
        if read_only && own.source == source && own.text() != named {
            return Err(Failure::usage(format!("{origin} would undo the readonly approval. Drop one of them.")));
        }
        let setting = own.or(Setting::new(named, source)).or(Setting::new(stored, Source::StoredSession));
        Ok(layers.show(option, setting).text())
    };
    options.permission_mode =
        word(&keys::PERMISSION_MODE, &flags.claude_permission_mode, named.permission_mode, &stored.permission_mode)?;
    options.sandbox = word(&keys::SANDBOX, &flags.codex_sandbox, named.sandbox, &stored.sandbox)?;
    options.approval_policy =
        word(&keys::APPROVAL_POLICY, &flags.codex_approval_policy, named.approval_policy, &stored.approval_policy)?;

    let mut list = |name: &str, given: Setting, stored: &Option<Vec<String>>| {
        serde_json::from_value(layers.show(name, given.or(Setting::new(stored, Source::StoredSession))).value).ok()
    };
    options.allowed_tools = list("allowedTools", rules(&flags.allowed_tools), &stored.allowed_tools);
    options.disallowed_tools = list("disallowedTools", rules(&flags.disallowed_tools), &stored.disallowed_tools);
    let tools = match (named.tools, is_read_only(agent, stored)) {
        (None, true) if source == Source::Flag => Setting::new(["default"], source),
        (None, true) => {
            Setting::new(stored.tools.clone().map(|tools| with_allowed(tools, options)), Source::StoredSession)
        }
        (tools, _) => Setting::new(tools.map(|tools| with_allowed(tools, options)), source),
    };
    options.tools = list("tools", tools, &stored.tools);
    options.project_config = flags.no_project_config.then_some(false).or(stored.project_config);
    Ok(())
}

fn is_read_only(agent: AgentKind, posture: &Posture) -> bool {
    let read_only = agent.posture(Approval::Readonly).tools;
    posture.tools.as_ref().zip(read_only).is_some_and(|(tools, read_only)| tools.starts_with(&read_only))
}

/// A tool that is allowed by name has to exist as well. An `Edit` rule covers `Write` too.
fn with_allowed(mut tools: Vec<String>, options: &Options) -> Vec<String> {
    let names = options.allowed_tools.iter().flatten().map(|rule| tool_of(rule));
    for name in names.flat_map(|name| if name == "Edit" { vec![name, "Write"] } else { vec![name] }) {
        if !name.starts_with("mcp__") && !tools.iter().any(|tool| tool == name) {
            tools.push(name.into());
        }
    }
    tools
}

pub fn tool_of(rule: &str) -> &str {
    rule.split('(').next().unwrap_or(rule)
}

/// Commas and spaces part the rules of a list, except between a rule's parentheses.
fn rules(lists: &[String]) -> Setting {
    let split = |list: &String| {
        let (mut depth, mut escaped) = (0_usize, false);
        let parts = list.split(|c: char| {
            match c {
                '(' if !escaped => depth += 1,
                ')' if !escaped => depth = depth.saturating_sub(1),
                _ => {}
            }
            escaped = c == '\\' && !escaped;
            depth == 0 && (c == ',' || c.is_whitespace())
        });
        parts.filter(|rule| !rule.is_empty()).map(str::to_owned).collect::<Vec<_>>()
    };
    if lists.is_empty() {
        Setting::unset()
    } else {
        Setting::new(Vec::from_iter(lists.iter().flat_map(split)), Source::Flag)
    }
}

#[test]
fn a_list_is_split_outside_parentheses() {
    let lists = [r"Read, Bash(a,b \) c) Edit".to_owned(), "Grep,".into()];
    assert_eq!(rules(&lists).value, serde_json::json!(["Read", r"Bash(a,b \) c)", "Edit", "Grep"]));
}
