//! Reads Claude Code's transcript: one record for each content block, written in batches up to 100 ms late.

use serde_json::Value;

use crate::agents::{Fact, Failure, Reader};
use crate::json::{Fields, content_text};
use crate::{Hook, Usage};

pub struct Transcript;

impl Reader for Transcript {
    fn hook(&mut self, hook: &Hook) -> Vec<Fact> {
        if !hook.is("StopFailure") {
            return Vec::new();
        }
        let code = hook.payload.text("error").unwrap_or("unknown");
        vec![Fact::Failed(Failure::classify(None, code, hook.payload.text("last_assistant_message").unwrap_or(code)))]
    }

    fn record(&mut self, record: &Value) -> Vec<Fact> {
        let content = || record.owned("content").unwrap_or_default();
        let fact = match (record.text("type"), record.text("subtype")) {
            _ if record.flag("isSidechain") => return Vec::new(),
            (Some("assistant"), _) if record.flag("isApiErrorMessage") => Fact::Flushed,
            (Some("assistant"), _) => return assistant(&record["message"]),
            (Some("user"), _) => return user(record),
            (Some("system"), Some("stop_hook_summary")) => Fact::Flushed,
            (Some("system"), Some("turn_duration")) => Fact::Closed { turn: None, interrupted: false, failure: None },
            (Some("system"), Some("informational")) => match refusal(&content()) {
                Some(reason) => Fact::Refused(reason.into()),
                None => return Vec::new(),
            },
            (Some("queue-operation"), _) if record["operation"] == "enqueue" => Fact::Enqueued(content()),
            (Some("attachment"), _) if record["attachment"]["type"] == "queued_command" => {
                Fact::Joined(content_text(&record["attachment"]["prompt"], ""))
            }
            _ => return Vec::new(),
        };
        vec![fact]
    }
}

fn refusal(notice: &str) -> Option<&str> {
    let rest = notice.strip_prefix("UserPromptSubmit operation blocked by hook:")?;
    rest.split("\n\nOriginal prompt:").next().map(str::trim)
}

fn assistant(message: &Value) -> Vec<Fact> {
    // The CLI writes these itself, such as after resuming a turn that was cut off.
    if message["model"] == "<synthetic>" {
        return Vec::new();
    }
    let block = |block: &Value| match block.text("type")? {
        "text" => Some(Fact::Text { text: block.owned("text")?, last: message["stop_reason"] != "tool_use" }),
        "thinking" => Some(Fact::Thinking(block.owned("thinking")?)),
        "tool_use" => Some(Fact::ToolCall {
            id: block.owned("id")?,
            name: block.owned("name")?,
            input: block["input"].to_string(),
        }),
        _ => None,
    };
    let tokens = &message["usage"];
    let cached = tokens.count("cache_read_input_tokens");
    let usage = Usage {
        input_tokens: tokens.count("input_tokens") + tokens.count("cache_creation_input_tokens") + cached,
        cached_input_tokens: cached,
        output_tokens: tokens.count("output_tokens"),
    };
    let usage = Fact::Usage { response: message.owned("id").unwrap_or_default(), usage };
    [usage].into_iter().chain(message.list("content").iter().filter_map(block)).collect()
}

fn user(record: &Value) -> Vec<Fact> {
    let content = &record["message"]["content"];
    let result = |block: &Value| {
        let (output, is_error) = (content_text(&block["content"], "\n"), block.flag("is_error"));
        let withheld =
            is_error && output.starts_with("<tool_use_error>") && output.contains("is disabled for this session");
        let denied = withheld || record["permissionDecision"]["decision"] == "reject";
        Some(Fact::ToolResult { id: block.owned("tool_use_id")?, output, is_error, denied })
    };
    let results: Vec<Fact> = record["message"].list("content").iter().filter_map(result).collect();
    if !results.is_empty() || record.flag("isMeta") || record.flag("isCompactSummary") {
        return results;
    }
    let text = content_text(content, "");
    // Typed text is a string, so a prompt that quotes the marker is not taken for it.
    if content.is_array() && text.starts_with("[Request interrupted by user") {
        return vec![Fact::Closed { turn: None, interrupted: true, failure: None }];
    }
    vec![Fact::Prompt { turn: record.owned("promptId"), text }]
}
