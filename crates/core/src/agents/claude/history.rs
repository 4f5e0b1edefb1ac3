//! Reads a transcript with no hooks beside it, and gives each prompt where its hook would have come.

use serde_json::Value;

use super::prompt::guard;
use super::transcript::Transcript;
use crate::agents::{Fact, Foothold, Reader};
use crate::json::Fields;

/// How the records of a slash command or a `!` command begin. Neither is a prompt.
const ECHOES: [&str; 3] = ["<command-", "<local-command-", "<bash-"];

pub struct History;

impl Reader for History {
    fn record(&mut self, record: &Value) -> Vec<Fact> {
        let is_echo = |text: &str| record["promptSource"].is_null() && ECHOES.iter().any(|tag| text.starts_with(tag));
        // Queued input has its hook as it is queued, and a task's notice only as it is taken up.
        let is_notice = |text: &str| text.starts_with("<task-notification>");
        let prompt = |text| Some(Fact::Prompt { turn: None, text });
        let facts = Transcript.record(record).into_iter().filter_map(|fact| match fact {
            Fact::Enqueued(text) if !text.is_empty() && !is_notice(&text) && guard(&text) == text => prompt(text),
            Fact::Joined(text) | Fact::Prompt { text, .. } if is_notice(&text) => prompt(text),
            Fact::Prompt { text, .. } if record["promptSource"] == "queued" || is_echo(&text) => None,
            fact => Some(fact),
        });
        let turn = foothold(record).and_then(|_| record.owned("promptId"));
        turn.map(Fact::Opened).into_iter().chain(facts).collect()
    }
}

pub fn foothold(record: &Value) -> Option<Foothold> {
    match (record["type"] == "user").then(|| Transcript.record(record))?.first()? {
        Fact::Prompt { .. } => Some(Foothold::Turn),
        Fact::ToolResult { .. } => Some(Foothold::Step),
        _ => None,
    }
}
