//! Codex's hooks: their names, and the results that a handler may give. A reply in any other form lets the tool run.

use serde_json::{Map, Value};

use super::{OLDEST, RECENT};
use crate::Hook;
use crate::agents::{complete_input, context_in_reason, specific};
use crate::hooks::shape::Kind::*;
use crate::hooks::shape::{BLOCK, CONTEXT, Shape, check};
use crate::process::executable::Version;

pub const NAMES: &[(&str, Version)] = &[
    ("SessionStart", OLDEST),
    ("UserPromptSubmit", OLDEST),
    ("PreToolUse", OLDEST),
    ("PermissionRequest", OLDEST),
    ("PostToolUse", OLDEST),
    ("Stop", OLDEST),
    ("SubagentStart", RECENT),
    ("SubagentStop", RECENT),
    ("PreCompact", RECENT),
    ("PostCompact", RECENT),
    ("Interrupt", RECENT),
    ("SessionEnd", RECENT),
];

fn shapes(hook: &str) -> &'static [Shape] {
    match hook {
        "PreToolUse" => &[
            &[("permissionDecision", Word(&["deny"])), ("permissionDecisionReason?", Text)],
            &[("permissionDecision", Word(&["allow"])), ("updatedInput?", Object)],
            CONTEXT,
        ],
        "PermissionRequest" => &[&[("behavior", Word(&["allow", "deny"])), ("message?", Text)]],
        "Stop" | "SubagentStop" => {
            &[BLOCK, &[("continue", Exactly(false)), ("stopReason", Text), ("additionalContext?", Text)]]
        }
        _ => &[],
    }
}

pub fn reply(hook: &Hook, result: Value) -> Result<Value, String> {
    let mut fields = check(&format!("The result of {}", hook.name), result, shapes(&hook.name))?;
    if let (Some("Bash" | "apply_patch"), Some(update)) = (hook.tool.as_deref(), fields.get("updatedInput")) {
        check("updatedInput", update.clone(), &[&[("command?", Text), ("description?", Text)]])?;
    }
    complete_input(hook, &mut fields);
    Ok(match (hook.name.as_str(), fields.get("permissionDecision").and_then(Value::as_str)) {
        ("PermissionRequest", _) => specific(hook, Map::from_iter([("decision".into(), fields.into())])),
        // Codex calls a bare allow a failed hook. Saying nothing has the same effect.
        (_, Some("allow")) if !fields.contains_key("updatedInput") => Value::from(""),
        (_, Some("deny")) => {
            // Codex ignores a denial that gives no reason.
            let reason = fields.entry("permissionDecisionReason").or_insert("".into());
            if reason.as_str().is_some_and(|reason| reason.trim().is_empty()) {
                *reason = "Denied by policy.".into();
            }
            specific(hook, fields)
        }
        ("PreToolUse", _) => specific(hook, fields),
        _ => context_in_reason(fields),
    })
}
