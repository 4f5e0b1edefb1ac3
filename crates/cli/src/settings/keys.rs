//! Each setting that can be saved: its key, its flag, its variable and the values that it takes.

use std::time::Duration;

use clap::builder::PossibleValuesParser;
use elwood_core::AgentKind::{self, Claude, Codex};
use serde_json::Value;

use crate::failure::suggestion;

pub struct Key {
    pub name: &'static str,
    pub flag: &'static str,
    pub variable: Option<&'static str>,
    pub kind: Kind,
}

#[derive(PartialEq)]
pub enum Kind {
    Switch,
    Text,
    Folder,
    Duration,
    Count,
    Agent,
    Words(&'static [&'static str]),
    /// The words of this option of this agent's.
    Choice(AgentKind, &'static str),
    Decider,
}

const fn key(name: &'static str, flag: &'static str, variable: &'static str, kind: Kind) -> Key {
    Key { name, flag, variable: if variable.is_empty() { None } else { Some(variable) }, kind }
}

const fn effort(name: &'static str, agent: AgentKind) -> Key {
    key(name, "--reasoning-effort", "ELWOOD_REASONING_EFFORT", Kind::Choice(agent, "reasoningEffort"))
}

pub const AGENT: Key = key("agent", "--agent", "ELWOOD_AGENT", Kind::Agent);
pub const OUTPUT: Key = key("output", "--output", "ELWOOD_OUTPUT", Kind::Words(&["text", "json", "jsonl"]));
pub const TIMEOUT: Key = key("timeout", "--timeout", "ELWOOD_TIMEOUT", Kind::Duration);
pub const TRUST: Key = key("trust", "--trust", "ELWOOD_TRUST", Kind::Switch);
pub const STATE_DIR: Key = key("stateDir", "--state-dir", "ELWOOD_STATE_DIR", Kind::Folder);
pub const VERBOSE: Key = key("verbose", "--verbose", "ELWOOD_VERBOSE", Kind::Switch);
pub const STREAM: Key = key("stream", "--stream", "ELWOOD_STREAM", Kind::Switch);
pub const PERSONA: Key = key("persona", "--persona", "ELWOOD_PERSONA", Kind::Text);
pub const APPROVAL: Key = key("approval", "--approval", "", Kind::Words(&["auto", "gated", "readonly"]));
pub const DECIDER: Key = key("decider", "--decider", "", Kind::Decider);
pub const MAX_INTERACTIONS: Key = key("maxInteractions", "--max-interactions", "", Kind::Count);
pub const IDLE_TIMEOUT: Key = key("idleTimeout", "--idle-timeout", "", Kind::Duration);
pub const ON_COMPLETE: Key = key("onComplete", "", "", Kind::Text);
pub const CLAUDE_MODEL: Key = key("claude.model", "--model", "ELWOOD_MODEL", Kind::Text);
pub const CLAUDE_EFFORT: Key = effort("claude.reasoningEffort", Claude);
pub const PERMISSION_MODE: Key = key(
    "claude.permissionMode",
    "--claude-permission-mode",
    "ELWOOD_CLAUDE_PERMISSION_MODE",
    Kind::Choice(Claude, "permissionMode"),
);
pub const CODEX_MODEL: Key = key("codex.model", "--model", "ELWOOD_MODEL", Kind::Text);
pub const CODEX_EFFORT: Key = effort("codex.reasoningEffort", Codex);
pub const SANDBOX: Key =
    key("codex.sandbox", "--codex-sandbox", "ELWOOD_CODEX_SANDBOX", Kind::Choice(Codex, "sandbox"));
pub const APPROVAL_POLICY: Key = key(
    "codex.approvalPolicy",
    "--codex-approval-policy",
    "ELWOOD_CODEX_APPROVAL_POLICY",
    Kind::Choice(Codex, "approvalPolicy"),
);

#[rustfmt::skip]
static ALL: [Key; 20] = [
    AGENT, OUTPUT, TIMEOUT, TRUST, STATE_DIR, VERBOSE, STREAM, PERSONA, APPROVAL, DECIDER, MAX_INTERACTIONS,
    IDLE_TIMEOUT, ON_COMPLETE, CLAUDE_MODEL, CLAUDE_EFFORT, PERMISSION_MODE, CODEX_MODEL, CODEX_EFFORT, SANDBOX,
    APPROVAL_POLICY,
];

pub const DECIDERS: [&str; 5] = ["ask", "rule", "always-approve", "command", "api"];

pub fn find(name: &str) -> Result<&'static Key, String> {
    let names = || ALL.iter().map(|key| key.name);
    ALL.iter().find(|key| key.name == name).ok_or_else(|| match suggestion(name, names()) {
        hint if hint.is_empty() => {
            format!("There is no key {name:?}. The keys are {}.", Vec::from_iter(names()).join(", "))
        }
        hint => format!("There is no key {name:?}.{hint}"),
    })
}

/// A positive whole number and its unit, of at most a century.
pub fn duration(text: &str) -> Result<Duration, String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000_u64)];
    let ms = units.iter().find(|(name, _)| *name == unit).and_then(|(_, ms)| ms.checked_mul(number.parse().ok()?));
    let duration = ms.filter(|ms| (1..=36_525 * 86_400_000).contains(ms)).map(Duration::from_millis);
    duration
        .ok_or_else(|| format!("expected a positive whole number of ms, s, m, h or d, such as 10m, but got {text:?}."))
}

impl Key {
    fn choices(&self) -> Vec<&'static str> {
        match self.kind {
            Kind::Agent => AgentKind::ALL.map(AgentKind::name).into(),
            Kind::Words(words) => words.into(),
            Kind::Choice(agent, option) => agent.choices(option).into(),
            _ => Vec::new(),
        }
    }

    pub fn words(&self) -> PossibleValuesParser {
        PossibleValuesParser::new(self.choices())
    }

    /// Reads a flag, a variable, or what `config set` is given.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let typed = match self.kind {
            Kind::Switch => text.parse().ok().map(Value::Bool),
            Kind::Count => text.parse::<u64>().ok().map(Value::from),
            Kind::Decider if text.trim_start().starts_with('{') => {
                Some(serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}."))?)
            }
            _ => None,
        };
        let value = typed.unwrap_or_else(|| text.into());
        self.check(&value).map(|()| value)
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        let expected = match (&self.kind, value) {
            (Kind::Switch, Value::Bool(_)) => return Ok(()),
            (Kind::Switch, _) => "true or false",
            (Kind::Count, _) if value.as_u64().is_some_and(|count| u32::try_from(count).is_ok()) => return Ok(()),
            (Kind::Count, _) => "a whole number",
            (Kind::Decider, _) => return super::decider::from_json(value).map(drop),
            (Kind::Duration, Value::String(text)) => return duration(text).map(drop),
            (Kind::Duration, _) => "text such as \"10m\"",
            (Kind::Text | Kind::Folder, Value::String(text)) if !text.trim().is_empty() => return Ok(()),
            (Kind::Text | Kind::Folder, _) => "text that is not blank",
            _ => return one_of(value, &self.choices()),
        };
        Err(format!("expected {expected}, but got {value}."))
    }
}

pub fn one_of(value: &Value, words: &[&'static str]) -> Result<(), String> {
    let word = value.as_str().unwrap_or_default();
    if words.contains(&word) {
        return Ok(());
    }
    Err(format!("expected one of {}, but got {value}.{}", words.join(", "), suggestion(word, words.iter().copied())))
}

#[test]
fn a_duration_is_a_positive_whole_number_and_its_unit() {
    assert_eq!(
        ["1ms", "2s", "3m", "4h"].map(|text| duration(text).unwrap().as_millis()),
        [1, 2000, 180_000, 14_400_000]
    );
    for text in ["", "10", "0s", "-1s", "1.5s", "s", "1 s", "1S", "1h30m", "99999999999999999999h"] {
        assert!(duration(text).is_err(), "{text}");
    }
}
