//! What vt100 leaves to its user: titles, status reports, frames, and a few modes and moves.

use std::collections::BTreeSet;

#[derive(Debug, Clone, PartialEq)]
pub enum Sign {
    Title(String),
    Report(Report),
}

/// The session's state, as a recent CLI reports it in OSC 7501.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Report {
    Idle,
    Working,
    Blocked,
}

#[derive(Default)]
pub struct Signs {
    pub seen: Vec<Sign>,
    pub title: String,
    pub in_frame: bool,
    /// Private modes that are set, and that only viewers act on.
    pub modes: BTreeSet<u16>,
    pub margins: String,
}

/// Focus reports, alternate scroll, pixel mouse reports and theme reports.
const VIEWER_MODES: [u16; 4] = [1004, 1007, 1016, 2031];

impl vt100::Callbacks for Signs {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.title = String::from_utf8_lossy(title).into_owned();
        self.seen.push(Sign::Title(self.title.clone()));
    }

    fn unhandled_osc(&mut self, screen: &mut vt100::Screen, params: &[&[u8]]) {
        match params {
            [b"0" | b"2", parts @ ..] => self.set_window_title(screen, &parts.join(&b';')),
            [b"7501", body, ..] => self.seen.extend(report(&String::from_utf8_lossy(body)).map(Sign::Report)),
            _ => {}
        }
    }

    fn unhandled_char(&mut self, screen: &mut vt100::Screen, c: char) {
        if c == char::REPLACEMENT_CHARACTER {
            apply(screen, "?");
        }
    }

    fn unhandled_escape(&mut self, screen: &mut vt100::Screen, first: Option<u8>, _: Option<u8>, last: u8) {
        match (first, last) {
            (None, b'D') => apply(screen, "\n"),
            (None, b'E') => apply(screen, "\r\n"),
            _ => {}
        }
    }

    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        first: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        c: char,
    ) {
        let mut numbers = params.iter().filter_map(|param| param.first().copied());
        match (first, c) {
            (Some(b'?'), 'h' | 'l') => numbers.for_each(|mode| match mode {
                2026 => self.in_frame = c == 'h',
                1047 => apply(screen, &format!("\x1b[?47{c}")),
                _ if c == 'h' && VIEWER_MODES.contains(&mode) => drop(self.modes.insert(mode)),
                _ => drop(self.modes.remove(&mode)),
            }),
            (None, 's') => apply(screen, "\x1b7"),
            (None, 'u') => apply(screen, "\x1b8"),
            (None, 'a' | 'e' | 'I' | 'Z') => {
                let count = u32::from(numbers.next().unwrap_or(1).max(1));
                let col = u32::from(screen.cursor_position().1);
                let equivalent = match c {
                    'a' => format!("\x1b[{count}C"),
                    'e' => format!("\x1b[{count}B"),
                    'I' => format!("\x1b[{}G", (col / 8 + count) * 8 + 1),
                    _ => format!("\x1b[{}G", col.div_ceil(8).saturating_sub(count) * 8 + 1),
                };
                apply(screen, &equivalent);
            }
            _ => {}
        }
    }
}

/// Runs a sequence that vt100 knows in place of one that it does not.
fn apply(screen: &mut vt100::Screen, equivalent: &str) {
    let mut spare = vt100::Parser::new(std::num::NonZeroU16::MIN, std::num::NonZeroU16::MIN, 0);
    std::mem::swap(screen, spare.screen_mut());
    spare.process(equivalent.as_bytes());
    std::mem::swap(screen, spare.screen_mut());
}

fn report(body: &str) -> Option<Report> {
    let field = |name: &str| body.split(':').find_map(|field| field.strip_prefix(name));
    // A report with an id concerns one background task or start-up screen, not the session.
    match field("state=").filter(|_| field("id=").is_none())? {
        "idle" | "done" | "error" => Some(Report::Idle),
        "working" => Some(Report::Working),
        "blocked" => Some(Report::Blocked),
        _ => None,
    }
}
