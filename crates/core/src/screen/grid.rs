//! Read-only access to the screen's cells, for recognising what an agent shows.

const BRAILLE: fn(char) -> bool = |c| ('\u{2800}'..='\u{28ff}').contains(&c);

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
        self.screen.cell(row, col).map_or(" ", |cell| self.shown(cell))
    }

    fn shown(self, cell: &'a vt100::Cell) -> &'a str {
        let text = cell.has_contents().then(|| cell.contents());
        text.filter(|text| self.braille || !text.starts_with(BRAILLE)).unwrap_or(" ")
    }

    pub fn dim(self, row: u16, col: u16) -> bool {
        self.screen.cell(row, col).is_some_and(vt100::Cell::dim)
    }

    /// A row's text, without the space at its end.
    pub fn line(self, row: u16) -> String {
        let cells = (0..self.cols()).map_while(|col| self.screen.cell(row, col));
        trimmed(cells.filter(|cell| !cell.is_wide_continuation()).map(|cell| self.shown(cell)).collect())
    }

    /// `line` for each row, by a quicker way than cell by cell.
    pub fn lines(self) -> Vec<String> {
        let shown = |line: String| if self.braille || line.is_ascii() { line } else { line.replace(BRAILLE, " ") };
        self.screen.rows(0, self.cols()).map(shown).map(trimmed).collect()
    }
}

fn trimmed(mut line: String) -> String {
    line.truncate(line.trim_end().len());
    line
}
