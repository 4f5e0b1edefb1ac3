//! Codex's dialogs for tools. None is drawn while its hook waits, and a question can only be answered with keys.

use serde_json::Value;

use crate::agents::{Keys, Menu, MenuKind, Typing, read_options, tool_text};
use crate::dialog::Picked;
use crate::json::Fields;
use crate::{AgentKind, Dialog, DialogKind, Hook, Question};

/// A small terminal cuts a long command short.
const SHOWN_CHARS: usize = 24;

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

/// How much of what `dialog` is about can be read in `menu`; `None` if the menu is another one.
pub fn likeness(menu: &Menu, dialog: &Dialog) -> Option<usize> {
    let tool = dialog.tool.as_ref()?;
    let command = tool.input.text("command").unwrap_or_default();
    let (lead, subject) = match (super::screen::classify(menu), tool.name.as_str()) {
        (MenuKind::Question, _) => return (dialog.kind == DialogKind::Question).then_some(0),
        (MenuKind::Permission { .. }, "Bash") => ("$", command),
        (MenuKind::Permission { .. }, "apply_patch") if menu.heading.contains("edits?") => {
            let file = command
                .lines()
                .find_map(|line| line.strip_prefix("*** ")?.split_once(" File: "))
                .map_or("", |(_, file)| file);
            return Some(usize::from(squeeze(&menu.heading).contains(&squeeze(file))));
        }
        (MenuKind::Permission { .. }, "apply_patch" | "request_user_input") => return None,
        (MenuKind::Permission { .. }, _) => {
            return (!["following command?", "following edits?"].iter().any(|other| menu.heading.contains(other)))
                .then_some(0);
        }
        _ => return None,
    };
    // The command comes last, after a reason that the model wrote.
    let (heading, subject) = (squeeze(&menu.heading), squeeze(subject));
    let shared = |(at, _): (usize, &str)| {
        let shown = &heading[at + lead.len()..];
        let count = shown.chars().zip(subject.chars()).take_while(|(a, b)| a == b).count();
        let (whole, cut) = (shown == subject, count >= SHOWN_CHARS && count < subject.chars().count());
        // What is followed by another `$` is not the command.
        let cut = cut && !shown.chars().skip(count).any(|c| c == '$');
        (whole || cut).then_some(count + usize::from(whole))
    };
    heading.match_indices(lead).filter_map(shared).max()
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
