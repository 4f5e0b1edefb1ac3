//! The agent's own screen on the person's terminal, which is put back as it was when this is dropped.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Stdin};
use std::sync::LazyLock;

use elwood_core::{Size, limits};
use regex::bytes::Regex;
use rustix::termios::{self, OptionalActions, QueueSelector, SpecialCodeIndex, Termios};
use tokio::io::unix::AsyncFd;

use crate::failure::{Failure, Outcome};
use crate::output::sink::Sink;

const PENDING_BYTES: usize = 4 << 20;
const PENDING_WRITES: usize = 1024;

const ALTERNATE_SCREENS: [u16; 3] = [47, 1047, 1049];
/// Line wrap and the cursor. Every other private mode starts off.
const ON_AT_FIRST: [u16; 2] = [7, 25];
const SAVE_TITLE: &str = "\x1b[22;0t";
/// The kitty keyboard protocol and xterm's, which each screen keeps for itself.
const PLAIN_KEYS: &str = "\x1b[<99u\x1b[>4m";
/// Margins, with the cursor kept; then attributes, an open link, the cursor's shape, the keypad and the title.
const PLAIN_SCREEN: &str = "\x1b7\x1b[r\x1b8\x1b[m\x1b]8;;\x07\x1b[0 q\x1b>\x1b[23;0t";

static MODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\x1b\[\?([0-9;]+)([hl])").expect("a valid pattern"));

pub struct Head {
    screen: Sink,
    keyboard: AsyncFd<Stdin>,
    before: Termios,
    /// The last state of each private mode that the agent has touched.
    modes: BTreeMap<u16, bool>,
}

/// Whether `keys` hold Ctrl and `letter`, in any of the forms that an agent can ask a terminal for.
pub fn has_control(keys: &[u8], letter: u8) -> bool {
    // Modifiers are 1 plus their bits, where Ctrl is 4, Caps Lock 64 and Num Lock 128. Event 3 is a release.
    let pattern = format!(r"(?-u)\x1b\[({letter}(:\d*)*;(5|69|133|197)(:[12])?u|27;5;{letter}~)");
    keys.contains(&(letter & 0x1f))
        || (keys.contains(&0x1b) && Regex::new(&pattern).is_ok_and(|form| form.is_match(keys)))
}

impl Head {
    pub fn check(what: &str) -> Outcome<()> {
        if io::stdin().is_terminal() && io::stderr().is_terminal() {
            return Ok(());
        }
        Err(Failure::usage(format!("{what} needs both stdin and stderr to be terminals.")))
    }

    /// `None` for a terminal that does not know its own.
    pub fn size() -> Option<Size> {
        let size = termios::tcgetwinsize(io::stderr()).ok()?;
        let [cols, rows] = [size.ws_col, size.ws_row].map(|side| side.min(limits::TERMINAL_SIDE));
        Size { cols, rows }.validate("size").ok()
    }

    pub fn open(screen: Sink) -> io::Result<Self> {
        // SAFETY: standard input stays open, and the same, for as long as the process runs.
        let keyboard = unsafe { AsyncFd::register(io::stdin()) }?;
        let before = termios::tcgetattr(&keyboard)?;
        let mut raw = before.clone();
        raw.make_raw();
        // A read then never waits, and the file, which the shell shares, need not be made non-blocking.
        raw.special_codes[SpecialCodeIndex::VMIN] = 0;
        termios::tcsetattr(&keyboard, OptionalActions::Now, &raw)?;
        screen.write(SAVE_TITLE);
        Ok(Self { screen, keyboard, before, modes: BTreeMap::new() })
    }

    /// Fails if the terminal is too far behind. `output` holds only whole sequences.
    pub fn draw(&mut self, output: String) -> Outcome<()> {
        let is_full = |left: &crate::output::sink::Backlog| left.bytes > PENDING_BYTES || left.writes >= PENDING_WRITES;
        if is_full(&self.screen.backlog()) {
            return Err(Failure::runtime("The terminal has stopped taking output. Run without --head."));
        }
        for found in MODE.captures_iter(output.as_bytes()) {
            let numbers = String::from_utf8_lossy(&found[1]);
            self.modes.extend(numbers.split(';').filter_map(|mode| Some((mode.parse().ok()?, &found[2] == b"h"))));
        }
        self.screen.write(output);
        Ok(())
    }

    /// `None` once the terminal has gone. Safe to cancel.
    pub async fn keys(&self) -> Option<Vec<u8>> {
        let mut buffer = [0; 4096];
        loop {
            let mut guard = self.keyboard.readable().await.ok().filter(|guard| !guard.ready().is_read_closed())?;
            match rustix::io::read(&self.keyboard, &mut buffer) {
                Ok(0) | Err(rustix::io::Errno::AGAIN) => guard.clear_ready(),
                read => return read.ok().map(|count| buffer[..count].into()),
            }
        }
    }

    /// Queues what undoes the agent's modes. Dropping does it too, but cannot wait for it to be written.
    pub fn restore_screen(&mut self) {
        let Some(modes) = Some(std::mem::take(&mut self.modes)).filter(|modes| !modes.is_empty()) else { return };
        let mut undo = PLAIN_KEYS.to_owned();
        for (mode, on) in modes.iter().filter(|(mode, on)| **on != ON_AT_FIRST.contains(mode)) {
            undo += &format!("\x1b[?{mode}{}", if *on { 'l' } else { 'h' });
        }
        undo += &[PLAIN_KEYS, PLAIN_SCREEN].concat();
        // An agent that drew on the main screen has left the cursor inside its picture.
        let drew_inline = !ALTERNATE_SCREENS.iter().any(|mode| modes.contains_key(mode));
        self.screen.write(undo + if drew_inline { "\r\n\x1b[J" } else { "" });
    }
}

impl Drop for Head {
    fn drop(&mut self) {
        self.restore_screen();
        // Mouse reports that were on their way would otherwise be typed into the shell.
        let _ = termios::tcflush(&self.keyboard, QueueSelector::IFlush);
        let _ = termios::tcsetattr(&self.keyboard, OptionalActions::Now, &self.before);
    }
}

#[test]
fn control_c_is_known_in_every_form_but_its_release() {
    for keys in ["a\x03", "\x1b[99;5u", "\x1b[99::99;133:1u", "\x1b[27;5;99~"] {
        assert!(has_control(keys.as_bytes(), b'c'), "{keys:?}");
    }
    for keys in ["c", "\x1b[99;5:3u", "\x1b[99u", "\x1b[<0;99;5M"] {
        assert!(!has_control(keys.as_bytes(), b'c'), "{keys:?}");
    }
}
