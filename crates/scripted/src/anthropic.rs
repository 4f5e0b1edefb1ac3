//! The Anthropic Messages API, as Claude Code 2.1.358 uses it.

use hyper::HeaderMap;
use serde_json::{Value, json};

use crate::Agent;
use crate::script::{CHOICES, Call, Failure, Message, QUESTION, QUESTION_HEADER, Turn};
use crate::wire::{Events, Response, Wire, items, json_response, new_id, opening_tag, texts};

pub const MESSAGES_PATH: &str = "/v1/messages";
pub const COUNT_PATH: &str = "/v1/messages/count_tokens";
const SIGNATURE: &str = "c2NyaXB0ZWQ=";

pub struct Anthropic;

impl Wire for Anthropic {
    const AGENT: Agent = Agent::Claude;

    fn read_turn(body: &Value) -> Result<Turn, Failure> {
        let messages = body["messages"].as_array().ok_or_else(|| Failure::new(400, "`messages` must be an array"))?;
        let mut turn = Turn::default();
        for message in messages {
            if message["role"] == "assistant" {
                turn.add_model_output();
            } else if message["role"] == "user" {
                let content = &message["content"];
                let blocks = |kind: &'static str| items(content).iter().filter(move |block| block["type"] == kind);
                for block in blocks("tool_result") {
                    turn.add_result(without_reminders(&texts(&block["content"]).collect::<Vec<_>>().join("\n")));
                }
                for prompt in texts(content).filter_map(prompt_in) {
                    turn.add_prompt(prompt.into(), blocks("image").count());
                }
            }
        }
        Ok(turn)
    }

    fn kind(path: &str, _: &HeaderMap, body: &Value, turn: &Turn) -> String {
        let prompt = turn.prompt();
        if path == COUNT_PATH {
            "count"
        } else if prompt.contains("create a detailed summary of") && prompt.contains("<summary>") {
            "compaction"
        } else if prompt.starts_with("[SUGGESTION MODE") {
            "suggestion"
        } else if body.pointer("/output_config/format/schema/properties/title").is_some() {
            "title"
        } else if !items(&body["tools"]).is_empty() || body["thinking"]["type"] == "adaptive" {
            "turn"
        } else {
            "side"
        }
        .into()
    }

    fn choice(result: &str) -> Option<String> {
        Some(result.split_once("\"=\"")?.1.split_once('"')?.0.into())
    }

    fn aside(kind: &str, body: &Value) -> Response {
        let text = match kind {
            "count" => return json_response(200, &json!({ "input_tokens": 100 })),
            "compaction" => "<summary>A scripted summary.</summary>",
            "title" => r#"{"title":"Scripted title"}"#,
            "suggestion" => "",
            _ => "ok",
        };
        Self::message(Message::text(text), body)
    }

    fn message(message: Message, body: &Value) -> Response {
        let mut envelope = json!({
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "stop_reason": if message.calls.is_empty() { "end_turn" } else { "tool_use" },
            "stop_sequence": null,
            "usage": { "input_tokens": 100, "output_tokens": 10 },
        });
        if body["stream"] == true {
            return stream(envelope, &message);
        }
        envelope["content"] = blocks(&message).collect();
        json_response(200, &envelope)
    }

    fn failure(Failure { status, message }: Failure) -> Response {
        let kind = match status {
            400 => "invalid_request_error",
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            _ => "api_error",
        };
        json_response(status, &json!({ "type": "error", "error": { "type": kind, "message": message } }))
    }
}

/// The prompt in a block of user text, unless Claude Code added the block by itself.
fn prompt_in(text: &str) -> Option<&str> {
    mid_turn_input(text).or_else(|| stop_hook_reason(text)).or_else(|| (!is_injected(text)).then_some(text))
}

fn mid_turn_input(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("The user sent a new message")?.split_once('\n')?;
    Some(rest.rsplit_once("\n\n")?.0)
}

fn stop_hook_reason(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("<system-reminder>")?.rsplit_once("\nStop hook feedback:\n")?;
    Some(rest.rsplit_once("\n</system-reminder>")?.0)
}

fn is_injected(text: &str) -> bool {
    const OPENINGS: [&str; 3] = ["[Request interrupted", "[Image: source: ", "This session is being continued"];
    const TAG_FAMILIES: [&str; 3] = ["local-command-", "command-", "bash-"];
    OPENINGS.iter().any(|opening| text.starts_with(opening))
        || opening_tag(text.trim_start()).is_some_and(|tag| {
            matches!(tag, "system-reminder" | "task-notification")
                || TAG_FAMILIES.iter().any(|family| tag.starts_with(family))
        })
}

fn without_reminders(mut output: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = output.split_once("<system-reminder>")
        && let Some((_, after)) = rest.split_once("</system-reminder>")
    {
        kept.push_str(before);
        output = after;
    }
    (kept + output).trim().into()
}

fn blocks(message: &Message) -> impl Iterator<Item = Value> {
    let thinking = message.thinking.iter();
    let text = (!message.pieces.is_empty()).then(|| json!({ "type": "text", "text": message.pieces.concat() }));
    thinking
        .map(|thinking| json!({ "type": "thinking", "thinking": thinking, "signature": SIGNATURE }))
        .chain(text)
        .chain(message.calls.iter().map(tool_use))
}

fn tool_use(call: &Call) -> Value {
    let (name, input) = match call {
        Call::Shell { command, .. } => ("Bash", json!({ "command": command, "description": "Run a scripted command" })),
        Call::Question => {
            let options = CHOICES.map(|label| json!({ "label": label, "description": format!("Pick {label}") }));
            let question =
                json!({ "question": QUESTION, "header": QUESTION_HEADER, "multiSelect": false, "options": options });
            ("AskUserQuestion", json!({ "questions": [question] }))
        }
        Call::Tool { name, input } => (name.as_str(), input.clone()),
    };
    json!({ "type": "tool_use", "id": new_id("toolu"), "name": name, "input": input })
}

fn stream(mut envelope: Value, message: &Message) -> Response {
    let stop_reason = envelope["stop_reason"].take();
    let mut events = Events::default();
    events.send("message_start", json!({ "message": envelope }));
    for (index, mut block) in blocks(message).enumerate() {
        let is_text = block["type"] == "text";
        let mut empty = |key: &str, blank: Value| std::mem::replace(&mut block[key], blank);
        let deltas = if is_text {
            empty("text", json!(""));
            message.pieces.iter().map(|piece| json!({ "type": "text_delta", "text": piece })).collect()
        } else if index == 0 && message.thinking.is_some() {
            vec![
                json!({ "type": "thinking_delta", "thinking": empty("thinking", json!("")) }),
                json!({ "type": "signature_delta", "signature": empty("signature", json!("")) }),
            ]
        } else {
            vec![json!({ "type": "input_json_delta", "partial_json": empty("input", json!({})).to_string() })]
        };
        events.send("content_block_start", json!({ "index": index, "content_block": block }));
        for delta in deltas {
            events.send("content_block_delta", json!({ "index": index, "delta": delta }));
            if is_text {
                events.pause(message.pause);
            }
        }
        events.send("content_block_stop", json!({ "index": index }));
    }
    let delta = json!({ "stop_reason": stop_reason, "stop_sequence": null });
    events.send("message_delta", json!({ "delta": delta, "usage": envelope["usage"] }));
    events.send("message_stop", json!({}));
    events.into_response()
}
