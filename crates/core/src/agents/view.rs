//! What the screen shows, recognised by its structure.

use crate::screen::Grid;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum View {
    /// The CLI does not have the terminal, or has not finished starting.
    #[default]
    Loading,
    Composer(Composer),
    Menu(Menu),
    /// Anything else, with the screen's text.
    Unknown(String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Composer {
    pub content: Content,
    /// The part of the draft that is on screen.
    pub text: String,
    /// The lines below it.
    pub footer: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Content {
    #[default]
    Empty,
    /// Text after the cursor and none before: a draft, or a placeholder on a terminal without colour.
    Unsure,
    Draft,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Menu {
    /// What stands above the rows, with runs of white space made one space.
    pub heading: String,
    /// Without their numbers.
    pub rows: Vec<String>,
    /// Among `rows`.
    pub selected: usize,
    /// How many rows have scrolled out above.
    pub first: usize,
    pub footer: String,
    /// The whole dialog, line by line.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MenuKind {
    /// `allow` is how the row that accepts starts, and `refuse` is the key that does not.
    Trust {
        label: &'static str,
        allow: Rows,
        refuse: &'static str,
    },
    /// A start-up question that Elwood always declines, with no event.
    Nuisance {
        label: &'static str,
        decline: Rows,
    },
    /// An update or a newer model, declined unless somebody answers first.
    Offer {
        label: &'static str,
        decline: Rows,
    },
    SignIn,
    Permission {
        allow: Rows,
    },
    Plan {
        allow: Rows,
    },
    Question,
    ModelPicker,
    ModelSwitch,
    Unknown,
}

/// Why a command that was entered has not run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Withheld {
    Queued,
    Refused,
}

/// The ways in which a row can start.
pub type Rows = &'static [&'static str];

/// Where text starts in the composer, after the marker and a space.
const TEXT_COL: u16 = 2;

impl Composer {
    /// The row above the cursor at which the composer's marker stands. Its other rows are indented.
    pub fn marker_row(grid: Grid<'_>) -> Option<u16> {
        (0..=grid.cursor().0).rev().find(|&row| grid.at(row, 0) != " ")
    }

    /// Reads a composer that fills `rows`. With a marker other than the `usual` one it is in a mode such as `!`.
    pub fn read(grid: Grid<'_>, rows: std::ops::Range<u16>, footer_row: u16, usual: bool) -> Self {
        let lines = |rows: std::ops::Range<u16>| rows.map(|row| grid.line(row)).collect::<Vec<_>>().join("\n");
        let mut marks = (TEXT_COL..grid.cols()).filter(|&col| !grid.at(rows.start, col).trim().is_empty()).peekable();
        // The cursor is drawn over a placeholder's first letter, which is then not dim.
        let under_cursor = marks.next_if(|&col| col == TEXT_COL && !grid.dim(rows.start, col)).is_some();
        let content = if !usual || grid.cursor() != (rows.start, TEXT_COL) {
            Content::Draft
        } else if (under_cursor && marks.peek().is_none()) || !marks.all(|col| grid.dim(rows.start, col)) {
            Content::Unsure
        } else {
            Content::Empty
        };
        let text = if content == Content::Empty { String::new() } else { lines(rows).chars().skip(2).collect() };
        Self { content, text, footer: lines(footer_row..grid.rows()) }
    }
}

impl Menu {
    /// Reads the menu whose selected row is `row`, with its marker at `col`. The dialog starts at `top`.
    pub fn read(grid: Grid<'_>, top: u16, row: u16, col: u16) -> Option<Self> {
        let lines = grid.lines();
        let (top, row) = (usize::from(top), usize::from(row));
        let label_col = usize::from(col) + 2;
        let from_label = |at: usize| lines[at].chars().skip(label_col).collect::<String>();
        // Scroll arrows stand where the marker does.
        let in_list = |&at: &usize| {
            !from_label(at).trim().is_empty() && lines[at].chars().take(label_col).all(|c| " ↑↓".contains(c))
        };
        let first = (top..row).rev().take_while(in_list).last().unwrap_or(row);
        let last = (row + 1..lines.len()).take_while(in_list).last().unwrap_or(row);
        let number = from_label(row).split_once(". ").and_then(|(number, _)| number.parse::<u8>().ok());
        let numbered = number.is_some();
        let (mut rows, mut selected, mut heading_end) = (Vec::<String>::new(), 0, row);
        for at in first..=last {
            let line = from_label(at);
            let label = without_number(&line).or((!numbered && !line.starts_with(' ')).then_some(&line));
            if at == row {
                selected = rows.len();
            }
            match (label.or((at == row).then_some(&line)), rows.last_mut()) {
                (Some(label), _) => {
                    heading_end = heading_end.min(at);
                    rows.push(label.trim().into());
                }
                (None, Some(previous)) => *previous += &format!(" {}", line.trim()),
                (None, None) => {}
            }
        }
        let flow =
            |lines: &[String]| lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ");
        let (heading, footer) = (flow(&lines[top..heading_end]), flow(&lines[last + 1..]));
        let first = usize::from(number.unwrap_or(0)).saturating_sub(selected + 1);
        (numbered || rows.len() > 1).then(|| Self {
            heading,
            rows,
            selected,
            first,
            footer,
            text: readable(&lines[top..]),
        })
    }

    /// The first row that starts with one of `beginnings`, counted from the top of the whole list.
    pub fn find(&self, beginnings: &[&str]) -> Option<usize> {
        self.position(|row| beginnings.iter().any(|beginning| row.starts_with(beginning)))
    }

    /// As `find`, but not a row that goes on to grant more, as in "Yes, and don't ask again".
    pub fn find_alone(&self, beginnings: &[&str]) -> Option<usize> {
        self.position(|row| {
            beginnings.iter().any(|beginning| {
                row.strip_prefix(beginning).is_some_and(|rest| !rest.starts_with(',') && !rest.starts_with(" for "))
            })
        })
    }

    fn position(&self, matches: impl Fn(&str) -> bool) -> Option<usize> {
        self.rows.iter().position(|row| matches(row)).map(|index| self.first + index)
    }

    /// The heading without white space, which a resize changes.
    pub fn identity(&self) -> impl Iterator<Item = char> {
        self.heading.chars().filter(|c| c.is_alphanumeric() || c.is_ascii_punctuation())
    }
}

fn without_number(row: &str) -> Option<&str> {
    let (number, label) = row.split_once(". ")?;
    number.parse::<u8>().ok().map(|_| label)
}

/// The lines that hold words, without rules, logos and blank rows.
pub fn readable(lines: &[String]) -> String {
    let lines = lines.iter().filter(|line| line.contains(char::is_alphanumeric));
    lines.map(|line| line.trim()).collect::<Vec<_>>().join("\n")
}

impl View {
    /// A screen with no composer and no menu, whose active part starts at `top`.
    pub fn other(grid: Grid<'_>, top: u16) -> Self {
        let text = readable(&grid.lines()[top.into()..]);
        if text.is_empty() { Self::Loading } else { Self::Unknown(text) }
    }
}

/// Splits a picker's row into its label and, after a wide gap, its description.
pub fn label_and_description(row: &str) -> (&str, Option<String>) {
    row.split_once("  ").map_or((row, None), |(label, rest)| (label, Some(rest.trim().into())))
}
