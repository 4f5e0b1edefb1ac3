//! Replies picked by a rules file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::script::{Call, DELAYS_MS, FAILURE_STATUSES, Failure, Message, Reply, Turn};

const MAX_BYTES: usize = 8 << 20;

/// Why rules were refused. `rule` and `reply` count from zero.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read the rules file {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("the rules are larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the rules are not UTF-8 at line {line}")]
    Encoding { line: usize },
    /// Not JSON, an unknown or missing key, or a value of the wrong type. The message ends with the position.
    #[error("the rules are not valid: {message}")]
    Syntax { line: usize, message: String },
    #[error("the rules have version {found}; only version 1 is supported")]
    Version { found: String },
    #[error("rules[{rule}].match is not a valid regular expression: {source}")]
    Pattern { rule: usize, source: regex::Error },
    #[error("rules[{rule}].replies is empty")]
    NoReplies { rule: usize },
    #[error("rules[{rule}].replies[{reply}] {problem}")]
    Reply { rule: usize, reply: usize, problem: &'static str },
}

/// Replies for prompts that match a pattern. The default has none, which leaves every prompt to the directives.
#[derive(Clone, Debug, Default)]
pub struct Rules(Vec<Rule>);

#[derive(Clone, Debug)]
struct Rule {
    pattern: Regex,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Step {
    text: String,
    thinking: Option<String>,
    calls: Vec<Call>,
    fail: Option<u64>,
    delay: Duration,
}

impl Rules {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|source| Error::Read { path: path.into(), source })?;
        if bytes.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let text = str::from_utf8(&bytes)
            .map_err(|error| Error::Encoding { line: bytes[..error.valid_up_to()].split(|&b| b == b'\n').count() })?;
        Self::parse(text)
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let syntax = |error: serde_json::Error| Error::Syntax { line: error.line(), message: error.to_string() };
        // The version comes first, so that a newer format is not reported as unknown keys.
        let document: Value = serde_json::from_str(text).map_err(syntax)?;
        if !document.is_object() {
            return Err(Error::Syntax { line: 1, message: "expected an object with a `rules` key at line 1".into() });
        }
        if let Some(found) = document.get("version").filter(|version| **version != 1) {
            return Err(Error::Version { found: found.to_string() });
        }
        let file: FileSpec = serde_json::from_str(text).map_err(syntax)?;
        file.rules.into_iter().enumerate().map(|(index, rule)| rule.compile(index)).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn reply(&self, turn: &Turn) -> Option<Reply> {
        let rule = self.0.iter().find(|rule| rule.pattern.is_match(turn.prompt()))?;
        let Some(step) = rule.steps.get(turn.step) else { return Some(Message::result_of(turn).into()) };
        let outcome = match step.fail {
            Some(status) => Err(Failure::scripted(status)),
            None => Ok(Message {
                thinking: step.thinking.clone(),
                calls: step.calls.clone(),
                ..Message::text(substitute(&step.text, turn))
            }),
        };
        Some(Reply { delay: step.delay, outcome })
    }
}

/// One pass: a placeholder inside the prompt or the result stays as it is.
fn substitute(text: &str, turn: &Turn) -> String {
    let parts: Vec<_> = text.split("{{result}}").map(|part| part.replace("{{prompt}}", turn.prompt())).collect();
    parts.join(&turn.result())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileSpec {
    #[serde(rename = "version")]
    _version: Option<u8>,
    rules: Vec<RuleSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule with `match` and `replies`")]
struct RuleSpec {
    r#match: String,
    replies: Vec<ReplySpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a reply object")]
struct ReplySpec {
    text: Option<String>,
    thinking: Option<String>,
    bash: Option<String>,
    tool: Option<CallSpec>,
    #[serde(default)]
    tools: Vec<CallSpec>,
    fail: Option<u64>,
    #[serde(default)]
    delay_ms: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call with `name` and `input`, or with `bash`")]
struct CallSpec {
    name: Option<String>,
    input: Option<Value>,
    bash: Option<String>,
}

impl RuleSpec {
    fn compile(self, rule: usize) -> Result<Rule, Error> {
        let pattern = Regex::new(&self.r#match).map_err(|source| Error::Pattern { rule, source })?;
        if self.replies.is_empty() {
            return Err(Error::NoReplies { rule });
        }
        let mut steps: Vec<Step> = Vec::new();
        for (reply, spec) in self.replies.into_iter().enumerate() {
            let step = match steps.last() {
                Some(last) if last.calls.is_empty() => Err("is never sent: the reply before it calls no tool"),
                _ => spec.compile(),
            };
            steps.push(step.map_err(|problem| Error::Reply { rule, reply, problem })?);
        }
        Ok(Rule { pattern, steps })
    }
}

impl ReplySpec {
    fn compile(self) -> Result<Step, &'static str> {
        let tools = self.tool.into_iter().chain(self.tools).map(CallSpec::compile);
        let calls = self.bash.map(Call::shell).into_iter().map(Ok).chain(tools).collect::<Result<Vec<_>, _>>()?;
        if self.fail.is_some_and(|status| !FAILURE_STATUSES.contains(&status)) {
            return Err("has a `fail` status outside 400 to 599");
        }
        if self.fail.is_some() && (self.text.is_some() || self.thinking.is_some() || !calls.is_empty()) {
            return Err("has `fail`, which goes only with `delayMs`");
        }
        if !DELAYS_MS.contains(&self.delay_ms) {
            return Err("has a `delayMs` of more than an hour");
        }
        Ok(Step {
            text: self.text.unwrap_or_default(),
            thinking: self.thinking,
            calls,
            fail: self.fail,
            delay: Duration::from_millis(self.delay_ms),
        })
    }
}

impl CallSpec {
    fn compile(self) -> Result<Call, &'static str> {
        match self {
            Self { name: None, input: None, bash: Some(command) } => Ok(Call::shell(command)),
            Self { name: Some(name), input, bash: None } if !name.is_empty() => {
                Ok(Call::Tool { name, input: input.unwrap_or_else(|| json!({})) })
            }
            _ => Err("has a call that needs either `name` or `bash`"),
        }
    }
}
