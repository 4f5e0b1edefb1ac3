//! The OpenAI Responses API, as Codex 0.177.4 uses it.

use hyper::HeaderMap;
use hyper::header::HeaderValue;
use serde_json::{Value, json};

use crate::Agent;
use crate::script::{CHOICES, Call, Failure, Message, QUESTION, QUESTION_HEADER, Turn};
use crate::wire::{Events, Response, Wire, items, json_response, new_id, opening_tag, texts};

pub const RESPONSES_PATH: &str = "/v1/responses";
const QUESTION_ID: &str = "colour";
const RATE_LIMIT_HEADERS: [(&str, &str); 3] = [
    ("x-codex-primary-used-percent", "12.5"),
    ("x-codex-primary-window-minutes", "300"),
    ("x-codex-primary-reset-at", "4102444800"),
];

pub struct OpenAi;

impl Wire for OpenAi {
    const AGENT: Agent = Agent::Codex;

    fn read_turn(body: &Value) -> Result<Turn, Failure> {
        let input = body["input"].as_array().ok_or_else(|| Failure::new(400, "`input` must be an array"))?;
        let mut turn = Turn::default();
        for item in input {
            let kind = item["type"].as_str().unwrap_or_default();
            if kind.ends_with("_call_output") {
                turn.add_result(without_status(&texts(&item["output"]).collect::<String>()).trim().into());
            } else if kind.ends_with("_call") || item["role"] == "assistant" {
                turn.add_model_output();
            } else if item["role"] == "user" {
                let content = &item["content"];
                let typed: Vec<_> = texts(content).map(without_hook_tag).filter(|text| !is_padding(text)).collect();
                if typed.is_empty() || !typed.iter().all(|text| is_injected(text)) {
                    let images = items(content).iter().filter(|part| part["type"] == "input_image").count();
                    turn.add_prompt(typed.concat(), images);
                }
            }
        }
        Ok(turn)
    }

    fn kind(_: &str, headers: &HeaderMap, body: &Value, _: &Turn) -> String {
        let format = &body["text"]["format"];
        if format.pointer("/schema/properties/title").is_some() {
            return "title".into();
        }
        let metadata = headers.get("x-codex-turn-metadata");
        let metadata: Value =
            metadata.and_then(|json| serde_json::from_slice(json.as_bytes()).ok()).unwrap_or_default();
        match metadata["request_kind"].as_str().unwrap_or("turn") {
            "turn" if !format.is_null() => "structured".into(),
            kind => kind.into(),
        }
    }

    fn choice(result: &str) -> Option<String> {
        let result: Value = serde_json::from_str(result).ok()?;
        let labels = result["answers"][QUESTION_ID]["answers"].as_array()?;
        Some(labels.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "))
    }

    fn aside(kind: &str, body: &Value) -> Response {
        let text = match kind {
            "title" => r#"{"title":"Scripted title"}"#,
            "compaction" => "A scripted summary.",
            _ => "{}",
        };
        Self::message(Message::text(text), body)
    }

    fn message(message: Message, body: &Value) -> Response {
        let id = new_id("resp");
        let mut events = Events::default();
        events.send("response.created", json!({ "response": { "id": id } }));
        for (index, item) in output(&message, body).enumerate() {
            let (parts, event, deltas) = match item["type"].as_str() {
                Some("reasoning") => ("summary", "response.reasoning_summary_text.delta", message.thinking.as_slice()),
                Some("message") => ("content", "response.output_text.delta", message.pieces.as_slice()),
                _ => {
                    events.send("response.output_item.done", json!({ "output_index": index, "item": item }));
                    continue;
                }
            };
            let mut opening = item.clone();
            opening[parts] = json!([]);
            events.send("response.output_item.added", json!({ "output_index": index, "item": opening }));
            for delta in deltas {
                let fields = json!({
                    "item_id": item["id"], "output_index": index, "content_index": 0, "summary_index": 0, "delta": delta
                });
                events.send(event, fields);
                events.pause(message.pause);
            }
            events.send("response.output_item.done", json!({ "output_index": index, "item": item }));
        }
        let usage = json!({
            "input_tokens": 100,
            "input_tokens_details": { "cached_tokens": 40 },
            "output_tokens": 20,
            "output_tokens_details": { "reasoning_tokens": 5 },
            "total_tokens": 120,
        });
        events.send("response.completed", json!({ "response": { "id": id, "usage": usage } }));
        let mut response = events.into_response();
        for (name, value) in RATE_LIMIT_HEADERS {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response
    }

    fn failure(Failure { status, message }: Failure) -> Response {
        json_response(status, &json!({ "error": { "message": message, "type": "scripted_error" } }))
    }
}

/// A Stop hook's reason counts as a prompt.
fn without_hook_tag(text: &str) -> &str {
    let reason = || text.strip_prefix("<hook_prompt ")?.split_once('>')?.1.strip_suffix("</hook_prompt>");
    reason().unwrap_or(text)
}

/// Empty text, or one of the tags that Codex puts around an image.
fn is_padding(text: &str) -> bool {
    let is_opening = text.starts_with("<image ") && text.find('>') == Some(text.len() - 1);
    is_opening || matches!(text, "" | "<image>" | "</image>")
}

/// Text that Codex adds under the user role by itself.
fn is_injected(text: &str) -> bool {
    const TAGS: [&str; 5] =
        ["environment_context", "turn_aborted", "user_shell_command", "skill", "subagent_notification"];
    opening_tag(text).is_some_and(|tag| TAGS.contains(&tag))
        || text.starts_with("# AGENTS.md instructions")
        || text.starts_with("Another language model ")
}

/// Drops the status header that Codex puts before a tool's own output.
fn without_status(output: &str) -> &str {
    let has_header = ["Script ", "Chunk ID", "Wall time", "Exit code"].iter().any(|start| output.starts_with(start));
    output.split_once("\nOutput:\n").filter(|_| has_header).map_or(output, |(_, own)| own)
}

fn output(message: &Message, body: &Value) -> impl Iterator<Item = Value> {
    let reasoning = message.thinking.iter().map(|text| {
        json!({ "type": "reasoning", "id": new_id("rs"), "summary": [{ "type": "summary_text", "text": text }] })
    });
    let is_final = message.calls.is_empty();
    let text = (is_final || !message.pieces.is_empty()).then(|| {
        json!({
            "type": "message",
            "id": new_id("msg"),
            "role": "assistant",
            "phase": if is_final { "final_answer" } else { "commentary" },
            "content": [{ "type": "output_text", "text": message.pieces.concat() }],
        })
    });
    reasoning.chain(text).chain(message.calls.iter().map(|call| call_item(call, body)))
}

fn call_item(call: &Call, body: &Value) -> Value {
    match call {
        Call::Shell { command, escalate } => {
            let mut input = json!({ "cmd": command });
            if *escalate {
                input["sandbox_permissions"] = "require_escalated".into();
                input["justification"] = "May I run this?".into();
            }
            tool_call("exec_command", &input, body)
        }
        Call::Question => {
            let options = CHOICES.map(|label| json!({ "label": label, "description": format!("Pick {label}") }));
            let question =
                json!({ "id": QUESTION_ID, "header": QUESTION_HEADER, "question": QUESTION, "options": options });
            tool_call("message_user.request_user_input", &json!({ "questions": [question] }), body)
        }
        Call::Tool { name, input } => tool_call(name, input, body),
    }
}

fn tool_call(full_name: &str, input: &Value, body: &Value) -> Value {
    let (namespace, name) = full_name.rsplit_once('.').map_or((None, full_name), |(space, name)| (Some(space), name));
    let item = |kind: &str, name: &str, namespace: Option<&str>, key: &str, payload: String| {
        let mut item =
            json!({ "type": kind, "id": new_id("fc"), "call_id": new_id("call"), "name": name, key: payload });
        if let Some(namespace) = namespace {
            item["namespace"] = namespace.into();
        }
        item
    };
    let offered = find_tool(body, name);
    // Current models reach most tools only from JavaScript given to the `exec` tool.
    if let (None, None, Some((_, exec_namespace))) = (offered, namespace, find_tool(body, "exec")) {
        let script = format!("const r = await tools.{name}({input}); text(r?.output ?? r);");
        return item("custom_tool_call", "exec", exec_namespace, "input", script);
    }
    let namespace = namespace.or(offered.and_then(|(_, namespace)| namespace));
    if offered.is_some_and(|(tool, _)| tool["type"] == "custom") {
        let text = input.as_str().map_or_else(|| input.to_string(), String::from);
        return item("custom_tool_call", name, namespace, "input", text);
    }
    item("function_call", name, namespace, "arguments", input.to_string())
}

/// An offered tool and its namespace. Current models get their tools as an input item; others in `tools`.
fn find_tool<'a>(body: &'a Value, name: &str) -> Option<(&'a Value, Option<&'a str>)> {
    let holders = std::iter::once(body).chain(items(&body["input"]));
    holders.flat_map(|holder| items(&holder["tools"])).find_map(|tool| {
        if tool["type"] == "namespace" {
            items(&tool["tools"]).iter().find(|inner| inner["name"] == name).map(|inner| (inner, tool["name"].as_str()))
        } else {
            (tool["name"] == name).then_some((tool, None))
        }
    })
}
