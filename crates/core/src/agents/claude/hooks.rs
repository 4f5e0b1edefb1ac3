//! Claude Code's hooks: their names, and the results that a handler may give.

use serde_json::{Map, Value};

use super::OLDEST;
use crate::Hook;
use crate::agents::{complete_input, specific};
use crate::hooks::shape::Kind::{self, *};
use crate::hooks::shape::{BLOCK, CONTEXT, Shape, check};
use crate::process::executable::Version;

/// A name that the CLI does not know stops it at a warning.
const RECENT: Version = Version(2, 1, 358);

pub const NAMES: &[(&str, Version)] = &[
    ("SessionStart", OLDEST),
    ("Setup", OLDEST),
    ("InstructionsLoaded", OLDEST),
    ("UserPromptSubmit", OLDEST),
    ("UserPromptExpansion", OLDEST),
    ("PreToolUse", OLDEST),
    ("PermissionRequest", OLDEST),
    ("PermissionDenied", OLDEST),
    ("PostToolUse", OLDEST),
    ("PostToolUseFailure", OLDEST),
    ("PostToolBatch", OLDEST),
    ("Notification", OLDEST),
    ("SubagentStart", OLDEST),
    ("SubagentStop", OLDEST),
    ("TaskCreated", OLDEST),
    ("TaskCompleted", OLDEST),
    ("Stop", OLDEST),
    ("StopFailure", OLDEST),
    ("TeammateIdle", OLDEST),
    ("ConfigChange", OLDEST),
    ("CwdChanged", OLDEST),
    ("FileChanged", OLDEST),
    ("WorktreeCreate", OLDEST),
    ("WorktreeRemove", OLDEST),
    ("PreCompact", OLDEST),
    ("PostCompact", OLDEST),
    ("Elicitation", OLDEST),
    ("ElicitationResult", OLDEST),
    ("SessionEnd", OLDEST),
    ("Interrupt", RECENT),
    ("MessageDisplay", RECENT),
    ("PreModelSwitch", RECENT),
    ("PostModelSwitch", RECENT),
    ("DirectoryAdded", RECENT),
];

#[rustfmt::skip]
pub const TOOLS: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "CronCreate", "CronDelete", "CronList", "Edit", "EnterPlanMode",
    "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "LS", "ListMcpResourcesTool", "LSP", "Monitor",
    "MultiEdit", "NotebookEdit", "PowerShell", "PushNotification", "Read", "ReadMcpResourceTool", "RemoteTrigger",
    "ScheduleWakeup", "SendMessage", "ShareOnboardingGuide", "Skill", "TaskCreate", "TaskGet", "TaskList",
    "TaskOutput", "TaskStop", "TaskUpdate", "TeamCreate", "TeamDelete", "TodoWrite", "ToolSearch",
    "WaitForMcpServers", "WebFetch", "WebSearch", "Write",
];

fn shapes(hook: &str) -> &'static [Shape] {
    match hook {
        "PreToolUse" => &[
            &[
                ("permissionDecision", Word(&["allow", "deny", "ask", "defer"])),
                ("permissionDecisionReason?", Text),
                ("updatedInput?", Object),
                ("additionalContext?", Text),
            ],
            CONTEXT,
        ],
        "PermissionRequest" => &[&[
            ("behavior", Word(&["allow", "deny"])),
            ("updatedInput?", Object),
            ("updatedPermissions?", List),
            ("message?", Text),
            ("interrupt?", Flag),
        ]],
        "PermissionDenied" => &[&[("retry", Exactly(true))]],
        "PostToolUse" => {
            &[BLOCK, &[("additionalContext?", Text), ("updatedToolOutput?", Any), ("updatedMCPToolOutput?", Any)]]
        }
        "UserPromptSubmit" => &[BLOCK, CONTEXT],
        "UserPromptExpansion"
        | "PostToolUseFailure"
        | "PostToolBatch"
        | "Stop"
        | "SubagentStop"
        | "ConfigChange"
        | "PreCompact" => &[BLOCK],
        "SessionStart" | "Setup" | "SubagentStart" => {
            &[&[("additionalContext?", Text), ("initialUserMessage?", Text), ("watchPaths?", List)]]
        }
        "TeammateIdle" | "TaskCreated" | "TaskCompleted" => &[&[("continue", Exactly(false)), ("stopReason?", Text)]],
        "Elicitation" | "ElicitationResult" => {
            &[&[("action", Word(&["accept", "decline", "cancel"])), ("content?", Object)]]
        }
        "WorktreeCreate" => &[&[("worktreePath", Text)]],
        "PreModelSwitch" => {
            &[&[("permissionDecision", Word(&["allow", "deny", "ask"])), ("permissionDecisionReason?", Text)]]
        }
        _ => &[],
    }
}

/// The fields of a built-in tool's input that a handler may add. It may also change any that the call already has.
fn input_fields(tool: &str) -> Option<Shape> {
    Some(match tool {
        "Agent" => &[
            ("prompt", Text),
            ("description", Text),
            ("subagent_type", Text),
            ("model", Text),
            ("run_in_background", Flag),
        ],
        "AskUserQuestion" => &[("questions", List), ("answers", Object)],
        "Bash" => &[("command", Text), ("description", Text), ("timeout", Number), ("run_in_background", Flag)],
        "Edit" => &[("file_path", Text), ("old_string", Text), ("new_string", Text), ("replace_all", Flag)],
        "ExitPlanMode" => &[("plan", Text), ("planFilePath", Text), ("allowedPrompts", List)],
        "Glob" => &[("pattern", Text), ("path", Text)],
        "Grep" => &[
            ("pattern", Text),
            ("path", Text),
            ("glob", Text),
            ("type", Text),
            ("output_mode", Word(&["content", "files_with_matches", "count"])),
            ("-i", Flag),
            ("multiline", Flag),
            ("head_limit", Number),
        ],
        "Read" => &[("file_path", Text), ("offset", Number), ("limit", Number), ("pages", Text)],
        "WebFetch" => &[("url", Text), ("prompt", Text)],
        "WebSearch" => &[("query", Text), ("allowed_domains", List), ("blocked_domains", List)],
        "Write" => &[("file_path", Text), ("content", Text)],
        _ => return None,
    })
}

fn check_update(hook: &Hook, update: &Map<String, Value>) -> Result<(), String> {
    let tool = hook.tool.as_deref().unwrap_or_default();
    let Some(fields) = input_fields(tool) else { return Ok(()) };
    let fits = |(key, value): &(&String, &Value)| {
        let kind: Option<Kind> = fields.iter().find(|(name, _)| name == key).map(|&(_, kind)| kind);
        kind.map_or(hook.payload["tool_input"].get(key).is_some(), |kind| kind.fits(value))
    };
    update
        .iter()
        .find(|field| !fits(field))
        .map_or(Ok(()), |(key, _)| Err(format!("updatedInput.{key} does not fit the input of {tool}.")))
}

pub fn reply(hook: &Hook, result: Value) -> Result<Value, String> {
    let mut fields = check(&format!("The result of {}", hook.name), result, shapes(&hook.name))?;
    if let Some(Value::Object(update)) = fields.get("updatedInput") {
        check_update(hook, update)?;
    }
    complete_input(hook, &mut fields);
    Ok(match hook.name.as_str() {
        "PermissionRequest" => specific(hook, Map::from_iter([("decision".into(), fields.into())])),
        // A command hook gives the path as its plain output.
        "WorktreeCreate" => fields["worktreePath"].clone(),
        "Stop" | "SubagentStop" | "ConfigChange" | "PreCompact" => crate::agents::context_in_reason(fields),
        _ if fields.contains_key("continue") => fields.into(),
        _ if fields.contains_key("decision") => {
            let context = Map::from_iter(fields.remove_entry("additionalContext"));
            let mut output = specific(hook, context);
            fields.into_iter().for_each(|(key, value)| output[key] = value);
            output
        }
        _ => specific(hook, fields),
    })
}
