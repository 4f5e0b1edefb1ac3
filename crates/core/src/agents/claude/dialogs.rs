//! Claude Code's dialogs for tools. Each is drawn while its `PermissionRequest` hook waits, and the hook can answer it.

use serde_json::{Map, Value, json};

use crate::agents::{read_options, tool_text};
use crate::dialog::{Picked, Resolution};
use crate::json::Fields;
use crate::{AgentKind, Dialog, DialogKind, Hook, Question};

pub fn from_hook(hook: &Hook) -> Option<Dialog> {
    let (name, input) = (hook.tool.as_deref().filter(|_| hook.is("PermissionRequest"))?, &hook.payload["tool_input"]);
    let dialog = match name {
        "AskUserQuestion" => {
            Dialog::asking(AgentKind::Claude, input.list("questions").iter().enumerate().map(question).collect())
        }
        "ExitPlanMode" => {
            Dialog::new(AgentKind::Claude, DialogKind::Plan, input.text("plan").unwrap_or("Leave plan mode?"))
        }
        _ => Dialog::new(AgentKind::Claude, DialogKind::Permission, tool_text(name, input)),
    };
    Some(dialog.about(name, input))
}

fn question((index, asked): (usize, &Value)) -> Question {
    let multiple = asked.flag("multiSelect");
    Question {
        id: format!("q{}", index + 1),
        prompt: asked.owned("question").unwrap_or_default(),
        header: asked.owned("header"),
        options: read_options(asked),
        selection: if multiple { "multiple" } else { "single" },
        text_mode: if multiple { "additional" } else { "alternative" },
        supports_secret_input: false,
    }
}

/// The result that a handler would give to allow the call.
pub fn allowance(dialog: &Dialog, resolution: &Resolution) -> Value {
    let answer = |(question, picked): (&Question, &Picked)| {
        let labels = picked.options.iter().map(|&index| question.options[index].label.as_str());
        (question.prompt.clone(), labels.chain(picked.text.as_deref()).collect::<Vec<_>>().join(", ").into())
    };
    // A question or a plan stays open unless the allowance comes with an input.
    match resolution {
        Resolution::Answers(picked) => {
            let answers: Map<String, Value> = dialog.questions.iter().zip(picked).map(answer).collect();
            json!({ "behavior": "allow", "updatedInput": { "answers": answers } })
        }
        _ if dialog.kind == DialogKind::Plan => json!({ "behavior": "allow", "updatedInput": {} }),
        _ => json!({ "behavior": "allow" }),
    }
}
