//! Reads Codex's rollout.
//!
//! A current model calls its tools from a script, and the rollout names each only once it has finished. So a call is
//! taken from its `PreToolUse` hook, and placed where the rollout has the script that made it.

use std::collections::HashMap;

use serde_json::Value;

use crate::activity::stable_id;
use crate::agents::{Fact, Failure, Reader};
use crate::json::{Fields, content_text};
use crate::{Hook, Usage};

/// What the model is told of a call that was not let run.
const REFUSALS: [&str; 3] = ["blocked by PreToolUse hook", "rejected by user", "approval policy is Never; reject"];
/// The sandbox leaves no mark but the system's error. A command that it stops at once gets no record of its own.
const SANDBOX_REFUSAL: &str =
    if cfg!(target_os = "macos") { "Operation not permitted" } else { "Read-only file system" };

#[derive(Default)]
pub struct Rollout {
    /// The model's calls that have no output yet.
    pub requests: Vec<Request>,
    /// Calls whose hook came ahead of the rollout.
    early: Vec<Call>,
    /// Calls that were reported and have no result yet, each with the id of its request.
    running: Vec<(String, String)>,
    /// By the id of each call. A call that never finishes leaves no id in the rollout.
    keys: HashMap<String, String>,
    /// The total in the last token count, which is written again when nothing has changed.
    counted: u64,
    /// 0.124.0 writes a failure ahead of `task_complete`.
    failure: Option<Failure>,
}

pub struct Call {
    pub id: String,
    pub name: String,
    pub input: String,
}

pub struct Request {
    pub call: Call,
    /// The name and the input of each call that it has made.
    pub reported: Vec<(String, String)>,
}

impl Reader for Rollout {
    fn hook(&mut self, hook: &Hook) -> Vec<Fact> {
        let (Some(id), Some(name)) = (hook.payload.owned("tool_use_id"), hook.tool.clone()) else { return Vec::new() };
        if !hook.is("PreToolUse") {
            return Vec::new();
        }
        let input = &hook.payload["tool_input"];
        let bare = input.owned("command").filter(|_| name == "Bash" || name == "apply_patch");
        self.announce(Call { id, name, input: bare.unwrap_or_else(|| input.flat()) })
    }

    fn call_key(&self, id: &str) -> Option<&str> {
        self.keys.get(id).map(String::as_str)
    }

    fn record(&mut self, record: &Value) -> Vec<Fact> {
        let payload = &record["payload"];
        match (record.text("type"), payload.text("type").unwrap_or_default()) {
            (Some("response_item"), "function_call" | "custom_tool_call") => self.request(payload),
            (Some("response_item"), "function_call_output" | "custom_tool_call_output") => self.output(payload),
            (Some("event_msg"), kind) => self.event(kind, payload).into_iter().collect(),
            (Some("compacted"), _) => vec![Fact::Compacted],
            _ => Vec::new(),
        }
    }
}

impl Call {
    fn is_script(&self) -> bool {
        ["exec", "wait"].contains(&&*self.name)
    }

    fn fact(self) -> Fact {
        Fact::ToolCall { id: self.id, name: self.name, input: self.input }
    }
}

impl Rollout {
    pub fn announce(&mut self, call: Call) -> Vec<Fact> {
        self.early.push(call);
        self.report_calls()
    }

    /// A direct call has its request's id. One from a script has an id of its own.
    pub fn request_of(&self, id: &str) -> Option<usize> {
        let direct = self.requests.iter().position(|request| request.call.id == id);
        direct.or_else(|| self.requests.iter().rposition(|request| request.call.is_script()))
    }

    fn request(&mut self, item: &Value) -> Vec<Fact> {
        let field = |name| item.owned(name).unwrap_or_default();
        let call = Call { id: field("call_id"), name: field("name"), input: field("input") + &field("arguments") };
        self.requests.push(Request { call, reported: Vec::new() });
        self.report_calls()
    }

    /// One response can hold several scripts. A call belongs to the first that spells out its input and has not made it.
    fn script_naming(&self, call: &Call) -> Option<usize> {
        let (quoted, made) = (Value::from(&*call.input).to_string(), (call.name.clone(), call.input.clone()));
        let spellings = [quoted, format!("'{}'", call.input), format!("`{}`", call.input)];
        let is_direct = self.requests.iter().any(|request| request.call.id == call.id);
        self.requests.iter().position(|Request { call: script, reported, .. }| {
            !is_direct
                && script.is_script()
                && !reported.contains(&made)
                && spellings.iter().any(|spelling| script.input.contains(spelling))
        })
    }

    fn report_calls(&mut self) -> Vec<Fact> {
        let mut facts = Vec::new();
        for call in std::mem::take(&mut self.early) {
            let Some(index) = self.script_naming(&call).or_else(|| self.request_of(&call.id)) else {
                self.early.push(call);
                continue;
            };
            let (request, made) = (&mut self.requests[index], (call.name.clone(), call.input.clone()));
            if request.call.is_script() {
                let repeats = request.reported.iter().filter(|earlier| **earlier == made).count().to_string();
                self.keys.insert(call.id.clone(), stable_id(&[&request.call.id, &call.name, &call.input, &repeats]));
            }
            request.reported.push(made);
            self.running.push((call.id.clone(), request.call.id.clone()));
            facts.push(call.fact());
        }
        facts
    }

    /// What the model was told. It stands as the result of each call that has none of its own, such as a denied one.
    fn output(&mut self, item: &Value) -> Vec<Fact> {
        let Some(index) = self.requests.iter().position(|request| item["call_id"] == *request.call.id) else {
            return Vec::new();
        };
        let Request { call, reported } = self.requests.remove(index);
        let told = content_text(&item["output"], "");
        let has_header = ["Script ", "Chunk ID", "Wall time", "Exit code"].iter().any(|start| told.starts_with(start));
        let (header, output) = told.split_once("\nOutput:\n").filter(|_| has_header).unwrap_or(("", &told));
        let denied = REFUSALS.iter().any(|sign| output.contains(sign))
            && !header.contains("exited with code")
            && !header.starts_with("Script completed");
        let denied = denied || (output.contains(SANDBOX_REFUSAL) && !header.contains("exited with code 0"));
        let is_error = denied || header.starts_with("Script failed");
        let result = |id: String| Fact::ToolResult { id, output: output.into(), is_error, denied };
        if reported.is_empty() {
            let result = result(call.id.clone());
            return vec![call.fact(), result];
        }
        self.running.extract_if(.., |(_, request)| *request == call.id).map(|(id, _)| result(id)).collect()
    }

    fn event(&mut self, kind: &str, event: &Value) -> Option<Fact> {
        let turn = event.owned("turn_id");
        Some(match kind {
            "task_started" => Fact::Opened(turn?),
            "item_completed" => return self.item(turn, &event["item"]),
            "token_count" => return self.usage(&event["info"]),
            "task_complete" | "turn_aborted" => {
                let earlier = std::mem::replace(self, Self { counted: self.counted, ..Self::default() }).failure;
                Fact::Closed {
                    turn,
                    interrupted: kind == "turn_aborted",
                    failure: failure(&event["error"]).or(earlier),
                }
            }
            // The rest are the records of 0.124.0.
            "user_message" => Fact::Prompt { turn, text: event.owned("message")? },
            "agent_message" => Fact::Text { text: event.owned("message")?, last: event["phase"] != "commentary" },
            "agent_reasoning" => Fact::Thinking(event.owned("text")?),
            "error" => {
                self.failure = failure(event);
                return None;
            }
            _ => return None,
        })
    }

    fn item(&mut self, turn: Option<String>, item: &Value) -> Option<Fact> {
        if let Some(index) = self.running.iter().position(|(id, _)| item["id"] == **id) {
            let parts = ["aggregated_output", "stdout", "stderr"]
                .iter()
                .find_map(|name| item.owned(name).filter(|text| !text.is_empty()));
            let output = parts.or_else(|| item["error"].owned("message"));
            let output = output.unwrap_or_else(|| content_text(&item["result"]["content"], "\n"));
            let failed = item["status"] == "failed" || item["exit_code"].as_i64().is_some_and(|code| code != 0);
            let denied = item["status"] == "declined" || (failed && output.contains(SANDBOX_REFUSAL));
            let id = self.running.remove(index).0;
            return Some(Fact::ToolResult { id, output, is_error: denied || failed, denied });
        }
        Some(match item.text("type")? {
            "UserMessage" => Fact::Prompt { turn, text: content_text(&item["content"], "") },
            "AgentMessage" => {
                Fact::Text { text: content_text(&item["content"], ""), last: item["phase"] != "commentary" }
            }
            "Reasoning" => {
                Fact::Thinking(item.list("summary_text").iter().map(Fields::flat).collect::<Vec<_>>().join("\n\n"))
            }
            "Plan" => Fact::Plan(item.owned("text")?),
            "WebSearch" => Fact::WebSearch(item.owned("query").unwrap_or_default()),
            other => Fact::Other(other.into()),
        })
    }

    fn usage(&mut self, info: &Value) -> Option<Fact> {
        let total = info["total_token_usage"]["total_tokens"].as_u64().filter(|&total| total != self.counted)?;
        self.counted = total;
        let last = &info["last_token_usage"];
        let usage = Usage {
            input_tokens: last.count("input_tokens"),
            cached_input_tokens: last.count("cached_input_tokens"),
            output_tokens: last.count("output_tokens"),
        };
        Some(Fact::Usage { response: total.to_string(), usage })
    }
}

fn failure(error: &Value) -> Option<Failure> {
    let info = &error["codex_error_info"];
    let status = info.as_object().and_then(|info| info.values().find_map(|detail| detail["http_status_code"].as_u64()));
    Some(Failure::classify(status, &info.flat(), error.text("message")?))
}
