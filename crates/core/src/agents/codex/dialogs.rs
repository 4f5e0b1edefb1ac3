//! Codex's dialogs for tools. None is drawn while its hook waits, and a question can only be answered with keys.

use serde_json::Value;

use crate::agents::{Keys, Menu, MenuKind, Typing, read_options, tool_text};
use crate::dialog::Picked;
use crate::json::Fields;
use crate::{AgentKind, Dialog, DialogKind, Hook, Question};

/// Codex rewrites the quoting of a command, so only its start is compared.
const SHOWN_CHARS: usize = 12;

pub fn from_hook(hook: &Hook) -> Option<Dialog> {
    let (name, input) = (hook.tool.as_deref()?, &hook.payload["tool_input"]);
    let dialog = match (hook.name.as_str(), name) {
        ("PreToolUse", "request_user_input") => {
            Dialog::asking(AgentKind::Codex, input.list("questions").iter().map(question).collect())
        }
        ("PermissionRequest", _) => Dialog::new(AgentKind::Codex, DialogKind::Permission, tool_text(name, input)),
        _ => return None,
    };
    Some(dialog.about(name, input))
}

fn question(asked: &Value) -> Question {
    let options = read_options(asked);
    Question {
        id: asked.owned("id").unwrap_or_default(),
        prompt: asked.owned("question").unwrap_or_default(),
        header: asked.owned("header"),
        selection: if options.is_empty() { "none" } else { "single" },
        options,
        text_mode: "additional",
        supports_secret_input: asked.flag("isSecret"),
    }
}

pub fn may_show(menu: &Menu, dialog: &Dialog) -> bool {
    let Some(tool) = &dialog.tool else { return false };
    match super::screen::classify(menu) {
        MenuKind::Question => return dialog.kind == DialogKind::Question,
        MenuKind::Permission { .. } if dialog.kind == DialogKind::Permission => {}
        _ => return false,
    }
    let command = tool.input.text("command").unwrap_or_default();
    let title = |end: &str| menu.heading.split_inclusive('?').next().is_some_and(|title| title.ends_with(end));
    // A small screen can cut a field short, or leave it out.
    let agrees = |lead: &str, is_right: &dyn Fn(&str) -> bool| {
        let mut fields = menu.text.match_indices(lead).map(|(at, _)| squeeze(&menu.text[at + lead.len()..])).peekable();
        fields.peek().is_none() || fields.any(|shown| is_right(&shown))
    };
    let is_for_mcp = menu.find(&["Cancel"]).is_some();
    match tool.name.as_str() {
        name if is_for_mcp => name.starts_with("mcp__"),
        "Bash" => {
            let start: String = squeeze(command).chars().take(SHOWN_CHARS).collect();
            let is_command = |shown: &str| {
                shown.starts_with(&start) || start.starts_with(shown.split('›').next().unwrap_or_default())
            };
            !title("following edits?") && agrees("\n$ ", &is_command)
        }
        "apply_patch" => {
            let files =
                command.lines().filter_map(|line| Some(squeeze(line.strip_prefix("*** ")?.split_once(" File: ")?.1)));
            let names: Vec<String> = files.map(|file| file.rsplit('/').next().unwrap_or_default().into()).collect();
            !title("following command?")
                && agrees("\nDestination: ", &|shown| names.iter().any(|name| shown.contains(name)))
        }
        _ => !title("following command?") && !title("following edits?"),
    }
}

/// Without white space, which wrapping changes, and quotes, which Codex adds.
fn squeeze(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !"'\"\\".contains(*c)).collect()
}

/// The question that is on screen, from 0.
pub fn question_index(menu: &Menu) -> Option<usize> {
    menu.heading.strip_prefix("Question ")?.split_once('/')?.0.parse::<usize>().ok()?.checked_sub(1)
}

pub fn answer(menu: &Menu, dialog: &Dialog, picked: &[Picked], typing: &mut Typing) -> Option<Keys> {
    let shown = question_index(menu)?;
    if shown == typing.question + 1 && typing.entered {
        *typing = Typing { question: shown, ..Typing::default() };
    }
    let notes_open = menu.footer.contains("clear notes");
    if shown != typing.question || (notes_open && !typing.opened) {
        // A person has been here, and left it elsewhere or with notes of their own.
        let key = if notes_open {
            "\t"
        } else if shown > typing.question {
            "\x1b[D"
        } else {
            "\x1b[C"
        };
        return Some(Keys { row: None, key: key.into(), confirms: false });
    }
    let Picked { options, text } = picked.get(shown)?;
    // The row after the options is "None of the above".
    let row = Some(options.first().copied().unwrap_or(dialog.questions[shown].options.len()));
    let enter = |row| Keys { row, key: "\r".into(), confirms: shown + 1 == picked.len() };
    Some(match text {
        None => enter(row),
        Some(_) if !notes_open => Keys { row, key: "\t".into(), confirms: false },
        Some(text) if typing.before_paste.is_none() => {
            Keys { row: None, key: crate::machine::paste(text), confirms: false }
        }
        Some(_) if typing.before_paste.as_ref() == Some(&menu.text) => return None,
        Some(_) => enter(None),
    })
}
