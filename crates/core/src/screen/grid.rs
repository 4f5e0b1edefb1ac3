//! Read-only access to the screen's cells, for recognising what an agent shows.

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    screen: &'a vt100::Screen,
    braille: bool,
}

impl<'a> Grid<'a> {
    pub(super) fn new(screen: &'a vt100::Screen) -> Self {
        Self { screen, braille: true }
    }

    /// Reads braille patterns, which CLIs use for logos and animations, as blank cells.
    pub fn without_braille(self) -> Self {
        Self { braille: false, ..self }
    }

    pub fn rows(self) -> u16 {
        self.screen.size().0.get()
    }

    pub fn cols(self) -> u16 {
        self.screen.size().1.get()
    }

    /// Row and column, from zero.
    pub fn cursor(self) -> (u16, u16) {
        let (row, col) = self.screen.cursor_position();
        (row, col.min(self.cols() - 1))
    }

    pub fn cursor_visible(self) -> bool {
        !self.screen.hide_cursor()
    }

    /// Whether the program takes pastes, as a TUI does while it has the terminal.
    pub fn interactive(self) -> bool {
        self.screen.bracketed_paste()
    }

    /// What a cell holds; a space if nothing.
    pub fn at(self, row: u16, col: u16) -> &'a str {
        let shown = |text: &&str| text.starts_with(|c| self.braille || !('\u{2800}'..='\u{28ff}').contains(&c));
        self.screen.cell(row, col).map(vt100::Cell::contents).filter(shown).unwrap_or(" ")
    }

    pub fn dim(self, row: u16, col: u16) -> bool {
        self.screen.cell(row, col).is_some_and(vt100::Cell::dim)
    }

    /// A row's text, without the space at its end.
    pub fn line(self, row: u16) -> String {
        let shown = |&col: &u16| !self.screen.cell(row, col).is_some_and(vt100::Cell::is_wide_continuation);
        let mut line: String = (0..self.cols()).filter(shown).map(|col| self.at(row, col)).collect();
        line.truncate(line.trim_end().len());
        line
    }

    pub fn lines(self) -> Vec<String> {
        (0..self.rows()).map(|row| self.line(row)).collect()
    }
}
