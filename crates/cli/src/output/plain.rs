//! What an agent wrote reaches a terminal as text, never as commands.

use serde_json::Value;

/// Drops escape sequences, and every control but tab and LF.
pub fn plain(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((at, control)) = rest.char_indices().find(|&(_, c)| c.is_control() && c != '\n' && c != '\t') {
        plain += &rest[..at];
        rest = &rest[at + control.len_utf8()..];
        // A sequence that never ends loses only its ESC, so that no text goes with it.
        let length = match rest.as_bytes() {
            [b'[', body @ ..] if control == '\x1b' => body
                .iter()
                .position(|byte| !(0x20..0x40).contains(byte))
                .filter(|&end| body[end].is_ascii_graphic())
                .map(|end| end + 2),
            [b']', body @ ..] if control == '\x1b' => body
                .iter()
                .position(u8::is_ascii_control)
                .filter(|&end| matches!(body[end], 0x07 | 0x1b))
                .map(|end| end + 1),
            [b'\\', ..] if control == '\x1b' => Some(1),
            _ => None,
        };
        rest = &rest[length.unwrap_or(0)..];
    }
    plain + rest
}

/// `plain` for every string in `value`, since `jq -r` would turn an escaped control back into a live one.
pub fn plain_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = plain(text),
        Value::Array(items) => items.iter_mut().for_each(plain_strings),
        Value::Object(fields) => fields.values_mut().for_each(plain_strings),
        _ => {}
    }
}

/// Escapes the controls that JSON lets stand in a string, and so loses nothing.
pub fn escape_json(json: &str) -> String {
    escape(json, |c| ('\x7f'..='\u{9f}').contains(&c)).replace('\r', "")
}

/// For text that a person is to judge: nothing is dropped, and nothing can hide or reorder the rest.
pub fn visible(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    escape(text, |c| (c.is_control() && c != '\n' && c != '\t') || reorders(c))
}

fn escape(text: &str, wanted: impl Fn(char) -> bool) -> String {
    let (mut escaped, mut done) = (String::with_capacity(text.len()), 0);
    for (at, c) in text.char_indices().filter(|&(_, c)| wanted(c)) {
        escaped += &format!("{}\\u{:04x}", &text[done..at], c as u32);
        done = at + c.len_utf8();
    }
    escaped + &text[done..]
}

/// One line of at most `columns` cells.
pub fn brief(text: &str, columns: usize) -> String {
    let head: String = text.chars().take(columns * 4).collect();
    let (mut line, mut width) = (String::new(), 0);
    for c in plain(&head).split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        width += unicode_width::UnicodeWidthChar::width(c).unwrap_or(0);
        if width >= columns {
            return line + "…";
        }
        line.push(c);
    }
    line
}

#[test]
fn terminal_commands_are_dropped_and_text_is_kept() {
    assert_eq!(plain("a\x1b[31mb\x1b]0;title\x07c\x1b]52;c;eA==\x1b\\d\r\n\té\u{9b}"), "abcd\n\té");
    assert_eq!(plain("\x1b]never ends\nnext \x1b["), "]never ends\nnext [");
}

#[test]
fn controls_are_escaped_where_nothing_may_be_lost() {
    assert_eq!(escape_json("[\r\n\"a\u{9b}\x7f\"]"), "[\n\"a\\u009b\\u007f\"]");
    assert_eq!(visible("ls\r\x1b[2Krm\u{202e}\n"), "ls\\u000d\\u001b[2Krm\\u202e\n");
}
