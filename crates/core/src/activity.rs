//! Makes activity of facts, and names it, in the same way for a live session and for its history.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::agents::{Fact, Reader};
use crate::event::known_fields;
use crate::json::Fields;
use crate::{Activity, AgentKind};

const TURNS_KEPT: usize = 64;

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// The same for the same parts, in every process and every version.
pub fn stable_id(parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Names prompts by what their hook and their record have in common: the turn and the text.
#[derive(Default)]
pub struct PromptIds {
    /// The latest turns, each with a digest of each of its prompts. A subagent's turn can come in the middle of another.
    turns: VecDeque<(String, Vec<String>)>,
}

impl PromptIds {
    pub fn next(&mut self, turn: &str, text: &str) -> String {
        let known = self.turns.iter().position(|(id, _)| id == turn).and_then(|index| self.turns.remove(index));
        let mut texts = known.unwrap_or_default().1;
        // The turn is enough for its first prompt, whatever the CLI does to the text after the hook.
        let text = if texts.is_empty() { String::new() } else { stable_id(&[text.trim()]) };
        let repeats = texts.iter().filter(|earlier| **earlier == text).count();
        let id = stable_id(&["user_message", turn, &text, &repeats.to_string()]);
        texts.push(text);
        self.turns.push_front((turn.into(), texts));
        self.turns.truncate(TURNS_KEPT);
        id
    }
}

/// Where a fact came from.
pub struct Origin<'a> {
    pub agent: AgentKind,
    pub reader: &'a dyn Reader,
    pub transcript: Option<&'a Path>,
    pub turn: Option<&'a str>,
    pub raw: &'a Arc<Value>,
    /// The time, for a `raw` that has none.
    pub now: u64,
}

impl Origin<'_> {
    /// Prompts are left out, since a live session reports each from its hook.
    pub fn activity(&self, fact: &Fact) -> Option<Activity> {
        let (kind, label, fields) = match fact {
            Fact::Text { text, .. } | Fact::Plan(text) if !text.trim().is_empty() => {
                ("assistant_message", "assistant", json!({ "text": text }))
            }
            Fact::Thinking(text) if !text.is_empty() => ("reasoning", "reasoning", json!({ "text": text })),
            Fact::ToolCall { id, name, input } => {
                ("tool_call", name.as_str(), json!({ "toolName": name, "toolUseId": id, "toolInput": input }))
            }
            Fact::ToolResult { id, output, is_error, .. } => {
                ("tool_result", "tool_result", json!({ "toolUseId": id, "toolOutput": output, "isError": is_error }))
            }
            Fact::WebSearch(query) => ("web_search", "web_search", json!({ "text": query })),
            Fact::Other(label) => ("other", label.as_str(), json!({})),
            _ => return None,
        };
        let id = match fields.text("toolUseId") {
            Some(call) => stable_id(&[kind, self.reader.call_key(call).unwrap_or(call)]),
            None => stable_id(&[kind, &self.stamp(), fields.text("text").unwrap_or(label)]),
        };
        Some(self.build(id, kind, label, fields))
    }

    pub fn prompt(&self, text: &str, ids: &mut PromptIds) -> Activity {
        let id = ids.next(&self.turn.map_or_else(|| self.stamp(), str::to_owned), text);
        self.build(id, "user_message", "user", json!({ "text": text }))
    }

    /// Tells the record from every other.
    fn stamp(&self) -> String {
        json!([self.raw["uuid"], self.raw["ordinal"], self.raw["timestamp"]]).to_string()
    }

    fn build(&self, id: String, kind: &'static str, label: &str, mut fields: Value) -> Activity {
        let written = self.raw.text("timestamp").and_then(|time| humantime::parse_rfc3339(time).ok());
        fields["transcriptPath"] = json!(self.transcript);
        fields["turnId"] = json!(self.turn);
        Activity {
            id,
            at: written.map_or(self.now, epoch_ms),
            agent: self.agent,
            source: "transcript",
            kind,
            label: label.into(),
            fields: known_fields(fields),
            raw: Some(self.raw.clone()),
        }
    }
}
