//! What the agents' dialogs have in common.

use serde_json::Value;

use super::Menu;
use crate::Choice;
use crate::json::Fields;

/// The next press towards an answer.
pub struct Keys {
    /// The row that must be selected first.
    pub row: Option<usize>,
    pub key: String,
    /// Whether the dialog closes with it.
    pub confirms: bool,
}

/// How far the keys for a series of questions have come.
#[derive(Default)]
pub struct Typing {
    pub question: usize,
    pub opened: bool,
    /// The dialog's text when the answer's own was pasted.
    pub before_paste: Option<String>,
    pub entered: bool,
}

impl Typing {
    pub fn note_press(&mut self, keys: &Keys, menu: &Menu) {
        self.opened |= keys.row.is_some() && keys.key == "\t";
        self.entered |= keys.key == "\r";
        if keys.key.starts_with("\x1b[200~") {
            self.before_paste = Some(menu.text.clone());
        }
    }
}

pub fn read_options(question: &Value) -> Vec<Choice> {
    let option = |(index, option): (usize, &Value)| {
        Choice::numbered(index, option.text("label").unwrap_or_default(), option.owned("description"))
    };
    question.list("options").iter().enumerate().map(option).collect()
}

/// What a call acts on: its command, file or address, or else its whole input.
pub fn tool_subject(input: &Value) -> String {
    ["command", "file_path", "notebook_path", "url"]
        .iter()
        .find_map(|field| input.owned(field))
        .unwrap_or_else(|| input.flat())
}

pub fn tool_text(name: &str, input: &Value) -> String {
    format!("{name}: {}", tool_subject(input))
}
