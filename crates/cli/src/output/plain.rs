//! Standard output and standard error. What an agent wrote reaches them as text, never as terminal commands.

use std::io::{self, ErrorKind, Write};

use crate::failure::Failure;

/// A reader that has closed the pipe has all that it wanted.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout();
    match stdout.write_all(plain(text).as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::runtime(format!("Could not write the answer: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn note(message: &str) {
    let _ = writeln!(io::stderr(), "elwood: {}", plain(message));
}

/// Drops escape sequences, and every control but tab and LF.
fn plain(text: &str) -> String {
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

#[test]
fn terminal_commands_are_dropped_and_text_is_kept() {
    assert_eq!(plain("a\x1b[31mb\x1b]0;title\x07c\x1b]52;c;eA==\x1b\\d\r\n\té\u{9b}"), "abcd\n\té");
    assert_eq!(plain("\x1b]never ends\nnext \x1b["), "]never ends\nnext [");
}
