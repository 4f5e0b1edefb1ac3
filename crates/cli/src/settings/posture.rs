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
    let Setting { value, source } = layers.pick(&keys::APPROVAL, flags.approval.as_deref())?.or_default(default);
    let approval = serde_json::from_value(value).ok();
    let named = approval.map(|approval| agent.posture(approval)).unwrap_or_default();
    let read_only = approval == Some(Approval::Readonly);
    // An approval that the stored posture outranks only fills its gaps.
    let outranked = *stored != Posture::default() && source < Source::StoredSession;
    let shown = if outranked {
        Setting::new(approval_of(agent, stored), Source::StoredSession)
    } else {
        Setting::new(approval, source)
    };
    layers.show("approval", shown);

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

    let kept = |list: &Option<Vec<String>>| Setting::new(list, Source::StoredSession);
    let mut list =
        |name: &str, setting: Setting| serde_json::from_value::<Vec<String>>(layers.show(name, setting).value).ok();
    // What was allowed earlier would undo a readonly that is asked for now.
    let revoked =
        Setting::new(stored.allowed_tools.as_ref().filter(|_| read_only && !outranked).map(|_| [(); 0]), source);
    options.allowed_tools =
        list("allowedTools", given(&flags.allowed_tools, &[]).or(revoked).or(kept(&stored.allowed_tools)));
    let banned = stored.disallowed_tools.as_deref().unwrap_or_default();
    options.disallowed_tools =
        list("disallowedTools", given(&flags.disallowed_tools, banned).or(kept(&stored.disallowed_tools)));
    let was_read_only = approval_of(agent, stored) == Some(Approval::Readonly) && stored.tools.is_some();
    let readers = || agent.posture(Approval::Readonly).tools.map(|tools| with_allowed(tools, options));
    let tools = match (outranked, read_only, was_read_only) {
        (false, true, _) => Setting::new(readers(), source),
        (false, false, true) => Setting::new(["default"], source),
        (true, _, true) => Setting::new(readers(), Source::StoredSession),
        _ => Setting::unset().or(kept(&stored.tools)),
    };
    options.tools = list("tools", tools);
    options.project_config = flags.no_project_config.then_some(false).or(stored.project_config);
    Ok(())
}

/// The approval that a stored posture came from, if any did.
fn approval_of(agent: AgentKind, posture: &Posture) -> Option<Approval> {
    [Approval::Readonly, Approval::Auto, Approval::Gated].into_iter().find(|&approval| {
        let named = agent.posture(approval);
        let has_tools =
            named.tools.is_none_or(|named| posture.tools.as_ref().is_some_and(|tools| tools.starts_with(&named)));
        has_tools
            && [named.permission_mode, named.sandbox, named.approval_policy].each_ref()
                == [&posture.permission_mode, &posture.sandbox, &posture.approval_policy]
    })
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

/// The rules in a flag's lists, after `earlier` ones. Commas and spaces part them, except between parentheses.
fn given(lists: &[String], earlier: &[String]) -> Setting {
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
        Setting::new(merged(earlier, lists.iter().flat_map(split)), Source::Flag)
    }
}

/// A prohibition that a resume adds lifts none that was there.
pub fn merged(earlier: &[String], more: impl Iterator<Item = String>) -> Vec<String> {
    earlier.iter().cloned().chain(more.filter(|rule| !earlier.contains(rule))).collect()
}

#[test]
fn a_list_is_split_outside_parentheses() {
    let lists = [r"Read, Bash(a,b \) c) Edit".to_owned(), "Grep,".into()];
    assert_eq!(given(&lists, &[]).value, serde_json::json!(["Read", r"Bash(a,b \) c)", "Edit", "Grep"]));
}
