//! The one live line that shows a person at a terminal what the run is doing.

use std::ffi::OsStr;
use std::io;
use std::time::Duration;

use elwood_core::Environment;
use rustix::termios::{tcgetpgrp, tcgetwinsize};

use super::plain::brief;
use super::sink::Sink;

pub const FRAME: Duration = Duration::from_millis(100);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const ERASE: &str = "\r\x1b[K";

/// It sets no mode, so there is nothing to restore, however the command ends.
pub struct Line {
    terminal: Sink,
    colour: bool,
    shown: bool,
    pub doing: String,
}

impl Line {
    /// `None` where stderr cannot show one.
    pub fn new(stderr: &Sink, environment: &Environment) -> Option<Self> {
        let variable = |name| environment.get(OsStr::new(name)).filter(|value| !value.is_empty());
        let can_draw = rustix::termios::isatty(io::stderr()) && variable("TERM").is_none_or(|term| term != "dumb");
        let colour = variable("NO_COLOR").is_none();
        can_draw.then(|| Self { terminal: stderr.clone(), colour, shown: false, doing: "Starting".into() })
    }

    pub fn draw(&mut self, elapsed: Duration) {
        let in_background = tcgetpgrp(io::stderr()).is_ok_and(|group| group != rustix::process::getpgrp());
        if in_background || self.terminal.backlog().writes > 0 {
            return;
        }
        let columns = tcgetwinsize(io::stderr()).map_or(0, |size| size.ws_col);
        let spinner = SPINNER[(elapsed.as_millis() / FRAME.as_millis()) as usize % SPINNER.len()];
        let time = match elapsed.as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
        };
        let text = brief(
            &format!("{spinner} {time} {}", self.doing),
            if columns == 0 { 79 } else { usize::from(columns) - 1 },
        );
        self.terminal.write(if self.colour { format!("{ERASE}\x1b[2m{text}\x1b[m") } else { format!("{ERASE}{text}") });
        self.shown = true;
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.shown) {
            self.terminal.write(ERASE);
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.erase();
    }
}
