//! Gets text through Claude Code's composer unchanged.

use std::borrow::Cow;

use unicode_normalization::is_nfc;

use crate::agents::{Entry, names_image};

/// A paste above either limit reaches the model in a wrapper that says it may not be the user's own words.
const PASTE_UNITS: usize = 800;
const PASTE_NEWLINES: usize = 2;
/// From 3 MB, the model gets only the head and the tail.
pub const WHOLE_BYTES: usize = 2_900_000;
const EXIT_WORDS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];

/// Puts a backslash before text that would run as a command by any route. No white space prevents that.
pub fn guard(text: &str) -> Cow<'_, str> {
    // The CLI drops invisible characters before it looks.
    let shown = |c: &char| c.is_ascii() || c.is_whitespace() || (c.is_alphanumeric() && !is_blank_letter(*c));
    let mut visible = text.chars().filter(shown).skip_while(|c| c.is_whitespace());
    let word: String = visible.by_ref().take_while(|c| !c.is_whitespace()).collect();
    // A first word with a second slash is a path, and one with a dot is a file's name.
    let is_command = word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']));
    let is_exit = EXIT_WORDS.contains(&word.as_str()) && visible.all(char::is_whitespace);
    if is_command || is_exit { format!("\\{text}").into() } else { text.into() }
}

/// Hangul fillers, which count as letters and show nothing.
fn is_blank_letter(c: char) -> bool {
    matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}')
}

pub fn enter(text: &str) -> Entry {
    // The space, which the CLI trims, keeps Enter from picking a completion or continuing a line that ends in `\`.
    let padded = format!("{text} ");
    let survives_paste = padded.len() <= 3 * PASTE_UNITS
        && padded.encode_utf16().count() <= PASTE_UNITS
        && text.matches('\n').count() <= PASTE_NEWLINES
        && !text.contains('\t')
        && !text.trim_start_matches(|c: char| !c.is_ascii_graphic()).starts_with('!')
        && !text.split_whitespace().any(names_image)
        && is_nfc(text);
    if survives_paste { Entry::Paste(padded) } else { Entry::Edit(padded) }
}

#[test]
fn only_text_that_would_run_is_guarded() {
    for text in ["/help me", "\n /clear", "/", "\u{200b}/help", "exit", "ex\u{200b}it\n", ":wq", "/a:b-c"] {
        assert_eq!(guard(text), format!("\\{text}"));
    }
    for text in ["/usr/bin/env x", "//help", "/a.rs is slow", "exit now", "EXIT", "!ls", "a /help"] {
        assert_eq!(guard(text), text);
    }
}
