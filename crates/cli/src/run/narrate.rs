//! What a session's events become on the live line, in `--verbose`, in JSONL and in the log.

use elwood_core::{Event, Status, TurnEvent};
use serde_json::{Value, json};

use crate::output::Report;

pub fn event(report: &mut Report, event: &Event) {
    match event {
        Event::Launched(started) => {
            let how = if started.resumed { "resumed" } else { "started" };
            report.trace(&format!("{how} in {}", started.cwd.display()));
        }
        Event::Warning(warning) if warning.code == "decider_unused" => {
            report.warn(warning.code, &format!("{} To change that, pass --approval gated.", warning.message));
        }
        Event::Warning(warning) => report.warn(warning.code, &warning.message),
        Event::Status { status } => {
            let record = json!({ "type": "status", "status": status });
            report.trace(&format!("status {}", text(&record["status"])));
            report.record(record);
            if *status == Status::Blocked {
                report.doing("Waiting for an answer");
            }
        }
        Event::Hook(hook) => {
            let name = text(&hook["hook_event_name"]);
            let tool = text(&hook["tool_name"]).trim_start_matches("unknown:");
            match name {
                "PreToolUse" => report.doing(format!("Running {tool} {}", subject(&hook["tool_input"]))),
                "PermissionRequest" => report.doing(format!("Deciding on {tool} {}", subject(&hook["tool_input"]))),
                "UserPromptSubmit" | "PostToolUse" | "PostToolUseFailure" | "PostToolBatch" => report.doing("Thinking"),
                "MessageDisplay" => report.doing("Writing"),
                "PreCompact" => report.doing("Compacting"),
                _ => {}
            }
            debug(report, || format!("hook {name} {tool}"));
        }
        Event::Dialog { request, phase: "raised", .. } => {
            report.trace(&format!("dialog {}: {}", text(&json!(request.kind)), request.text));
            report.log(&json!({ "type": "dialog", "request": request }));
        }
        Event::Activity(activity) if activity.kind == "decision" => {
            let mut record = json!(activity.fields);
            report.trace(&format!(
                "decision {} by {}: {}",
                activity.label,
                text(&record["decidedBy"]),
                text(&record["text"])
            ));
            record["type"] = "decision".into();
            report.log(&record);
        }
        Event::Decision(decision) => debug(report, || format!("evidence {}: {}", decision.evidence, decision.reason)),
        Event::HookError(error) => {
            debug(report, || format!("hook {} failed: {}", error.hook_event_name, error.category))
        }
        Event::Exit(exit) => debug(report, || format!("the agent exited with {}", exit.exit_code)),
        _ => {}
    }
}

pub fn step(report: &mut Report, step: &TurnEvent) {
    let record = match step {
        TurnEvent::TextDelta { .. } => return,
        TurnEvent::Text { text } => json!({ "type": "text", "text": text }),
        TurnEvent::Thinking { text } => json!({ "type": "thinking", "text": text }),
        TurnEvent::ToolCall { name, input, tool_call_id } => {
            report.trace(&format!("tool {name} {}", subject_of(input)));
            json!({ "type": "tool", "phase": "call", "name": name, "content": input, "toolCallId": tool_call_id })
        }
        TurnEvent::ToolResult { name, output, tool_call_id, is_error } => {
            report.trace(&format!(
                "tool {} {}",
                name.as_deref().unwrap_or("call"),
                if *is_error { "failed" } else { "done" }
            ));
            let mut record = json!({ "type": "tool", "phase": "result", "content": output, "toolCallId": tool_call_id, "isError": is_error });
            name.iter().for_each(|name| record["name"] = name.as_str().into());
            record
        }
    };
    report.record(record);
}

fn debug(report: &mut Report, message: impl FnOnce() -> String) {
    if report.debug {
        report.trace(&message());
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// What a tool acts on, in a word or a line.
fn subject(input: &Value) -> &str {
    ["command", "cmd", "file_path", "pattern", "url", "query"]
        .iter()
        .find_map(|name| input[name].as_str())
        .unwrap_or_default()
}

pub fn subject_of(input: &str) -> String {
    serde_json::from_str(input).map_or_else(|_| input.into(), |input| subject(&input).into())
}
