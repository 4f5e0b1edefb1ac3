//! Output that brings a blank terminal to the current screen and modes.

use std::fmt::Write;

use super::Grid;
use super::signs::Signs;
use crate::limits::REPLAY_BYTES;

pub fn repaint(parser: &vt100::Parser<Signs>) -> String {
    let (screen, signs) = (parser.screen(), parser.callbacks());
    let head = if screen.alternate_screen() { "\x1b[?1049h" } else { "" };
    let mut tail = screen.input_mode_formatted();
    for mode in &signs.modes {
        let _ = write!(tail, "\x1b[?{mode}h");
    }
    if !signs.title.is_empty() {
        let _ = write!(tail, "\x1b]0;{}\x07", signs.title.replace(char::is_control, ""));
    }
    // Setting margins moves the cursor, and placing the cursor can change the attributes.
    tail += &[signs.margins.clone(), screen.cursor_state_formatted(), screen.attributes_formatted()].concat();

    let room = REPLAY_BYTES.saturating_sub(head.len() + tail.len());
    let mut picture = screen.contents_formatted();
    if picture.len() > room {
        picture = format!("\x1b[m\x1b[H\x1b[J{}", Grid::new(screen).lines().join("\r\n"));
        picture.truncate((0..=room.min(picture.len())).rfind(|&at| picture.is_char_boundary(at)).unwrap_or(0));
    }
    [head, &picture, &tail].concat()
}
