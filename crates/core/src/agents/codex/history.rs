//! Reads a rollout with no hooks beside it. What each `PreToolUse` said is rebuilt from the tool's item, or else from
//! the request that made the call.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::rollout::{Call, Request, Rollout};
use crate::agents::{Fact, Foothold, Reader};
use crate::json::Fields;

/// A call in a script, and its command or patch where that is a plain string.
static SCRIPT_CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"tools\.([0-9A-Za-z_]+)\((?:[ \n]*(?:\{[ \n]*"?cmd"?: *)?("(?:[^"\\]|\\.)*") *[,})\n])?"#)
        .expect("a valid pattern")
});

#[derive(Default)]
pub struct History {
    rollout: Rollout,
    turn: Option<String>,
}

impl Reader for History {
    fn record(&mut self, record: &Value) -> Vec<Fact> {
        let (payload, mut facts) = (&record["payload"], Vec::new());
        if self.turn.is_none() && foothold(record).is_some() {
            self.turn = payload.owned("turn_id");
            facts.extend(self.turn.clone().map(Fact::Opened));
        }
        let call = match payload.text("type") {
            Some("item_completed") if payload.text("turn_id") == self.turn.as_deref() => {
                self.finished(&payload["item"])
            }
            Some("function_call_output" | "custom_tool_call_output") => self.unfinished(payload),
            _ => None,
        };
        facts.extend(call.into_iter().flat_map(|call| self.rollout.announce(call)));
        facts.extend(self.rollout.record(record));
        facts
    }

    fn call_key(&self, id: &str) -> Option<&str> {
        self.rollout.call_key(id)
    }
}

impl History {
    fn finished(&self, item: &Value) -> Option<Call> {
        let id = item.owned("id")?;
        let request = &self.rollout.requests[self.rollout.request_of(&id)?];
        let written = |tool| calls_in(&request.call).into_iter().filter(move |&(name, _)| name == tool);
        let (name, input) = match item.text("type")? {
            "CommandExecution" => {
                let command = item.list("command").last()?.flat();
                // A command that outlived its own script ends during another.
                let mut open = self.rollout.requests.iter().flat_map(|request| calls_in(&request.call));
                let is_own = open.any(|(name, input)| name == "Bash" && input.is_none_or(|input| input == command));
                (is_own || request.call.id == id).then(|| ("Bash".into(), command))?
            }
            "FileChange" => {
                let earlier = request.reported.iter().filter(|(name, _)| name == "apply_patch").count();
                let patch = written("apply_patch").nth(earlier).and_then(|(_, patch)| patch);
                ("apply_patch".into(), patch.unwrap_or_else(|| item["changes"].flat()))
            }
            "McpToolCall" => {
                (format!("mcp__{}__{}", item.text("server")?, item.text("tool")?), item["arguments"].flat())
            }
            _ => return None,
        };
        Some(Call { id, name, input })
    }

    /// A call that was denied, cut short or left running has no item by the time of its request's output.
    fn unfinished(&self, output: &Value) -> Option<Call> {
        let is_it = |request: &&Request| output["call_id"] == *request.call.id && request.reported.is_empty();
        let request = &self.rollout.requests.iter().find(is_it)?.call;
        let [(name, input)] = calls_in(request).try_into().ok()?;
        Some(Call { id: request.id.clone(), name: name.into(), input: input? })
    }
}

/// The commands and patches of a request, under their names in hooks, each with its input if that is written out.
fn calls_in(request: &Call) -> Vec<(&'static str, Option<String>)> {
    let in_script = |call: regex::Captures<'_>| {
        let name =
            [("exec_command", "Bash"), ("apply_patch", "apply_patch")].iter().find(|(tool, _)| *tool == &call[1]);
        Some((name?.1, call.get(2).and_then(|text| serde_json::from_str(text.as_str()).ok())))
    };
    match &*request.name {
        "exec" => SCRIPT_CALL.captures_iter(&request.input).filter_map(in_script).collect(),
        "exec_command" => {
            vec![("Bash", serde_json::from_str::<Value>(&request.input).ok().and_then(|input| input.owned("cmd")))]
        }
        "apply_patch" => vec![("apply_patch", Some(request.input.clone()))],
        _ => Vec::new(),
    }
}

pub fn foothold(record: &Value) -> Option<Foothold> {
    let event = &record["payload"];
    match (event.text("type")?, event["item"].text("type")) {
        ("task_started", _) => Some(Foothold::Turn),
        // These begin a response, by when the calls of the one before have their outputs.
        ("item_completed", Some("Reasoning" | "AgentMessage")) => Some(Foothold::Step),
        _ => None,
    }
}
