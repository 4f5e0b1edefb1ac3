//! What a turn has produced so far.

use std::collections::{HashMap, HashSet};

use super::Time;
use crate::agents::Fact;
use crate::{Denial, Error, Outcome, TurnEvent, TurnResult, Usage};

/// Adds up usage, of which one response can report several versions.
#[derive(Default, Clone)]
pub struct Tally {
    earlier: Usage,
    response: String,
    pub latest: Usage,
}

impl Tally {
    pub fn count(&mut self, response: &str, usage: Usage) {
        if self.response != response {
            self.earlier += self.latest;
            self.response = response.into();
        }
        self.latest = usage;
    }

    pub fn total(&self) -> Usage {
        let mut total = self.earlier;
        total += self.latest;
        total
    }
}

#[derive(Default)]
pub struct Gathered {
    pub texts: Vec<String>,
    pub tally: Tally,
    /// Name and input of each call that has no result yet.
    calls: HashMap<String, (String, String)>,
    denials: Vec<Denial>,
}

impl Gathered {
    /// `refused` holds the calls that were denied here, which their records do not always say.
    pub fn add(&mut self, fact: Fact, refused: &HashSet<String>) -> Option<TurnEvent> {
        Some(match fact {
            Fact::Text { text, .. } if !text.trim().is_empty() => {
                self.texts.push(text.clone());
                TurnEvent::Text { text }
            }
            Fact::Thinking(text) if !text.is_empty() => TurnEvent::Thinking { text },
            Fact::ToolCall { id, name, input } => {
                self.calls.insert(id.clone(), (name.clone(), input.clone()));
                TurnEvent::ToolCall { name, input, tool_call_id: id }
            }
            Fact::ToolResult { id, output, is_error, denied } => {
                let (call, denied) = (self.calls.remove(&id), denied || refused.contains(&id));
                if let Some((name, input)) = call.clone().filter(|_| denied) {
                    self.denials.push(Denial { name, input, tool_call_id: id.clone(), reason: output.clone() });
                }
                TurnEvent::ToolResult {
                    name: call.map(|(name, _)| name),
                    output,
                    tool_call_id: id,
                    is_error: is_error || denied,
                }
            }
            Fact::Usage { response, usage } => {
                self.tally.count(&response, usage);
                return None;
            }
            _ => return None,
        })
    }

    /// A denial that cuts the turn short can leave its call with no result.
    pub fn note_unfinished(&mut self, refused: &HashSet<String>) {
        let unfinished = self.calls.extract_if(|id, _| refused.contains(id));
        let denial = |(tool_call_id, (name, input))| Denial { name, input, tool_call_id, reason: String::new() };
        self.denials.extend(unfinished.map(denial));
    }

    pub fn result(&self, outcome: Outcome, duration: Time) -> TurnResult {
        let (text, usage, denials) = (self.texts.join("\n\n"), self.tally.total(), self.denials.clone());
        TurnResult { text, outcome, usage, denials, duration_ms: duration.as_millis() as u64, json: None }
    }

    /// Half an answer is not success, and is not lost either.
    pub fn failure(&self, error: Error) -> Error {
        error
            .with("response", self.texts.join("\n\n"))
            .with("denials", Some(&self.denials).filter(|all| !all.is_empty()))
    }
}
