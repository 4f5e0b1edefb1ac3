//! The agent's screen. This is the only module that knows vt100.

mod grid;
mod repaint;
mod scan;
mod signs;
#[cfg(test)]
mod tests;

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) use grid::Grid;
use scan::{Piece, Query, Scanner};
use serde::{Deserialize, Serialize};
use signs::Signs;
pub(crate) use signs::{Report, Sign};

use crate::{Error, Result, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 189, rows: 48 }
    }
}

impl Size {
    pub fn validate(self, option: &str) -> Result<Self> {
        if [self.cols, self.rows].iter().all(|side| (1..=limits::TERMINAL_SIDE).contains(side)) {
            return Ok(self);
        }
        Err(Error::invalid(option, format!("cols and rows must be from 1 to {}", limits::TERMINAL_SIDE)))
    }

    fn rows_cols(self) -> (NonZeroU16, NonZeroU16) {
        let side = |length| NonZeroU16::new(length).unwrap_or(NonZeroU16::MIN);
        (side(self.rows), side(self.cols))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub cols: u16,
    pub rows: u16,
    pub cursor_x: u16,
    pub cursor_y: u16,
    pub lines: Vec<String>,
}

/// What a new viewer needs. It then skips live output up to `end`.
#[derive(Debug, Clone)]
pub struct Replay {
    pub data: String,
    pub end: u64,
}

/// What feeding the screen produced.
#[derive(Debug, Default)]
pub(crate) struct Fed {
    /// For viewers: whole characters and sequences, less the queries.
    pub output: String,
    /// For the agent.
    pub answers: String,
    pub signs: Vec<Sign>,
}

pub(crate) struct Screen {
    parser: vt100::Parser<Signs>,
    scanner: Scanner,
    /// All output so far, for as long as it fits in a replay and the size is unchanged.
    history: Option<String>,
    end: u64,
    status_reports: bool,
}

impl Screen {
    /// Without `status_reports` the screen acts as if the CLI were too old to send them.
    pub fn new(size: Size, status_reports: bool) -> Self {
        let parser = new_parser(size, Signs::default());
        Self { parser, scanner: Scanner::default(), history: Some(String::new()), end: 0, status_reports }
    }

    pub fn feed(&mut self, bytes: &[u8], fed: &mut Fed) {
        let mut scanner = std::mem::take(&mut self.scanner);
        scanner.scan(bytes, |piece| self.take(piece, fed));
        self.scanner = scanner;
    }

    /// Lets out what was held back as the start of a character or sequence.
    pub fn finish(&mut self, fed: &mut Fed) {
        std::mem::take(&mut self.scanner).finish(|piece| self.take(piece, fed));
    }

    fn take(&mut self, piece: Piece<'_>, fed: &mut Fed) {
        match piece {
            Piece::Query(query) => fed.answers += &self.answer(query),
            Piece::Margins(sequence) => self.parser.callbacks_mut().margins = sequence.into(),
            Piece::Output(text) => {
                self.draw(text);
                fed.output += text;
                self.end += text.len() as u64;
                self.history =
                    self.history.take().filter(|_| self.end <= limits::REPLAY_BYTES as u64).map(|h| h + text);
                let signs = self.parser.callbacks_mut().seen.drain(..);
                fed.signs.extend(signs.filter(|sign| self.status_reports || !matches!(sign, Sign::Report(_))));
            }
        }
    }

    fn draw(&mut self, text: &str) {
        // vt100 0.18.1 panics on U+FE0F at the right edge.
        self.guarded(|parser| text.split('\u{fe0f}').for_each(|part| parser.process(part.as_bytes())));
    }

    /// A panic in vt100 costs the picture, which the agent paints again, and nothing else.
    fn guarded(&mut self, work: impl FnOnce(&mut vt100::Parser<Signs>)) {
        let size = self.size();
        if catch_unwind(AssertUnwindSafe(|| work(&mut self.parser))).is_err() {
            let modes = self.parser.screen().input_mode_formatted();
            self.parser = new_parser(size, std::mem::take(self.parser.callbacks_mut()));
            self.parser.process(modes.as_bytes());
        }
    }

    fn answer(&self, query: Query) -> String {
        let screen = self.parser.screen();
        let (row, col) = self.grid().cursor();
        match query {
            Query::Fixed(answer) => answer.into(),
            Query::StatusReports => if self.status_reports { "\x1b]7501;?\x07" } else { "" }.into(),
            Query::Cursor(mark) => format!("\x1b[{mark}{};{}R", row + 1, col + 1),
            Query::Size => format!("\x1b[8;{};{}t", self.size().rows, self.size().cols),
            Query::Mode(mark, mode) => {
                let on = match (mark, mode) {
                    ("?", 2004) => Some(screen.bracketed_paste()),
                    ("?", 2026) => Some(self.in_frame()),
                    _ => None,
                };
                format!("\x1b[{mark}{mode};{}$y", on.map_or(0, |on| if on { 1 } else { 2 }))
            }
        }
    }

    pub fn resize(&mut self, size: Size) {
        if size != self.size() {
            let (rows, cols) = size.rows_cols();
            self.guarded(|parser| parser.set_size(rows, cols));
            self.parser.callbacks_mut().margins.clear();
            self.history = self.history.take().filter(String::is_empty);
        }
    }

    pub fn size(&self) -> Size {
        let (rows, cols) = self.parser.screen().size();
        Size { cols: cols.get(), rows: rows.get() }
    }

    /// Whether a synchronized frame is only partly drawn.
    pub fn in_frame(&self) -> bool {
        self.parser.callbacks().in_frame
    }

    pub fn title(&self) -> &str {
        &self.parser.callbacks().title
    }

    pub fn grid(&self) -> Grid<'_> {
        Grid::new(self.parser.screen())
    }

    /// How much output there has been, in bytes.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn snapshot(&self) -> Snapshot {
        let (Size { cols, rows }, (cursor_y, cursor_x)) = (self.size(), self.grid().cursor());
        Snapshot { cols, rows, cursor_x, cursor_y, lines: self.grid().lines() }
    }

    pub fn replay(&self) -> Replay {
        Replay { data: self.history.clone().unwrap_or_else(|| repaint::repaint(&self.parser)), end: self.end }
    }
}

fn new_parser(size: Size, signs: Signs) -> vt100::Parser<Signs> {
    let (rows, cols) = size.rows_cols();
    vt100::Parser::new_with_callbacks(rows, cols, 0, signs)
}
