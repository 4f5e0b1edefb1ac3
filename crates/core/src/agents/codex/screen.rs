//! Recognises Codex's screens. It shows the cursor in the composer, and hides it in menus.

use serde_json::json;

use crate::agents::{Composer, Menu, MenuKind, Rows, View, Withheld};
use crate::screen::Grid;
use crate::{AgentKind, Warning};

const MARKERS: [&str; 3] = ["›", "»", ">"];

pub fn view(grid: Grid<'_>) -> View {
    if !grid.interactive() {
        return View::Loading;
    }
    // Sparks drift over the composer for the first seconds.
    let grid = grid.without_braille();
    composer(grid).map(View::Composer).or_else(|| menu(grid).map(View::Menu)).unwrap_or_else(|| View::other(grid, 0))
}

/// The composer stands between blank, tinted rows. If the terminal was slow to tell its colours, they are rules.
fn is_margin(line: &str) -> bool {
    line.chars().all(|c| c == '─')
}

fn composer(grid: Grid<'_>) -> Option<Composer> {
    let top = Composer::marker_row(grid).filter(|_| grid.cursor_visible())?;
    let (marker, below) = (grid.at(top, 0), grid.cursor().0 + 1);
    let usual = MARKERS[..2].contains(&marker);
    // Past prompts have the same marker, dimmed.
    if !(usual || marker == "!") || grid.dim(top, 0) || (top > 0 && !is_margin(&grid.line(top - 1))) {
        return None;
    }
    let composer = Composer::read(grid, top..below, below, usual);
    // The text field of a question looks the same, but for its footer.
    let asks = composer.footer.lines().last().is_some_and(|line| line.contains("submit") && line.contains("enter"));
    (!asks).then_some(composer)
}

fn menu(grid: Grid<'_>) -> Option<Menu> {
    let marked = |row: u16| {
        let col = (0..4).find(|&col| grid.at(row, col) != " ")?;
        (MARKERS.contains(&grid.at(row, col))
            && grid.at(row, col + 1) == " "
            && (grid.at(row, col) == ">" || !grid.dim(row, col)))
        .then_some((row, col))
    };
    (0..grid.rows()).rev().filter_map(marked).find_map(|(row, col)| Menu::read(grid, dialog_top(grid, row), row, col))
}

/// History entries start at the left edge. Two blank rows part a dialog from them, and its heading from its rows.
fn dialog_top(grid: Grid<'_>, row: u16) -> u16 {
    let blank = |row: u16| grid.line(row).is_empty();
    let above_rows = (0..row).rev().find(|&row| blank(row)).unwrap_or(0);
    let heading_end = (0..above_rows).rev().find(|&row| !blank(row)).unwrap_or(0);
    let is_question = (above_rows..row).find(|&row| grid.line(row).trim_start().starts_with("Question "));
    let entry = (0..row).rev().find(|&row| ["›", "•", "■"].contains(&grid.at(row, 0))).map_or(0, |entry| entry + 1);
    // A command can hold blank rows of its own.
    let title = (entry..row).find(|&row| grid.line(row).starts_with("  Would you like to"));
    let is_approval = grid.line(grid.rows() - 1).contains("to confirm")
        || (above_rows..=row).any(|row| grid.line(row).ends_with("(y)"));
    let gap = (entry..=heading_end).rev().find(|&row| blank(row) && blank(row.saturating_sub(1)));
    is_question.or(title.filter(|_| is_approval)).unwrap_or(gap.map_or(entry, |gap| gap + 1))
}

pub fn classify(menu: &Menu) -> MenuKind {
    let says = |phrase: &str| menu.heading.contains(phrase);
    let (proceed, implement): (Rows, Rows) = (&["Yes, proceed", "Yes, just this once"], &["Yes, implement this plan"]);
    if super::dialogs::question_index(menu).is_some() {
        MenuKind::Question
    } else if menu.heading.starts_with("Would you like to") || menu.rows.iter().any(|row| row == "Yes, proceed (y)") {
        MenuKind::Permission { allow: proceed }
    } else if says("MCP server to run tool") && menu.find(&["Cancel"]).is_some() {
        MenuKind::Permission { allow: &["Allow"] }
    } else if menu.find(implement).is_some() {
        MenuKind::Plan { allow: implement }
    } else if menu.find(&["Trust and continue"]).is_some() || says("Do you trust the contents of this directory?") {
        // Escape only leads to another screen.
        MenuKind::Trust { label: "workspace_trust", allow: &["Trust and continue", "Yes, continue"], refuse: "\x03" }
    } else if menu.find(&["Open restricted"]).is_some() {
        // The folder is marked as untrusted, and stays so.
        MenuKind::Nuisance { label: "restricted_folder", decline: &["Open restricted"] }
    } else if menu.find(&["Continue without trusting"]).is_some() {
        // Elwood's own hooks are trusted by their hash, and still run.
        MenuKind::Nuisance { label: "hook_trust", decline: &["Continue without trusting"] }
    } else if menu.find(&["Update now"]).is_some() {
        MenuKind::Offer { label: "update", decline: &["Skip"] }
    } else if menu.find(&["Try new model"]).is_some() {
        // Escape accepts this one.
        MenuKind::Offer { label: "model_migration", decline: &["Use existing model"] }
    } else if menu.find(&["Sign in with"]).is_some() {
        MenuKind::SignIn
    } else if says("Select Model") {
        MenuKind::ModelPicker
    } else {
        MenuKind::Unknown
    }
}

/// Codex reports itself idle before its conversation is set up, and queues what is entered until then. A command that
/// it refuses from the queue does not return to the composer.
pub fn withholds(name: &str, lines: &[String]) -> Option<Withheld> {
    let composer = lines.iter().rposition(|line| line.starts_with(['›', '»']))?;
    let entry = lines[..composer].iter().rposition(|line| !line.starts_with(' ') && !is_margin(line))?;
    let queued = |line: &String| line.split_whitespace().take(2).eq(["↳", name]);
    if lines[entry..composer].iter().any(queued) {
        return Some(Withheld::Queued);
    }
    lines[entry].starts_with(&format!("• Unrecognized command '{name}'")).then_some(Withheld::Refused)
}

/// Notices start at the left edge, where nothing that the model says can stand.
pub fn notices(lines: &[String]) -> Vec<Warning> {
    let notice = |line: &String| {
        let text = line.strip_prefix("⚠ ")?;
        let login = |server: &str| format!("codex mcp login {}", shell_word(server));
        let warning = |code, fields| Warning::new(AgentKind::Codex, "terminal", code, text).with(fields);
        if let Some((server, _)) =
            text.strip_prefix("The ").and_then(|rest| rest.split_once(" MCP server is not logged in"))
        {
            let fields = json!({ "mcpServerName": server, "recoveryCommand": login(server) });
            return Some(warning("mcp_server_not_logged_in", fields));
        }
        let servers: Vec<_> =
            text.strip_prefix("MCP startup incomplete (failed: ")?.strip_suffix(')')?.split(", ").collect();
        let commands: Vec<_> = servers.iter().map(|server| login(server)).collect();
        Some(warning("mcp_startup_incomplete", json!({ "failedServers": servers, "recoveryCommands": commands })))
    };
    lines.iter().filter_map(notice).collect()
}

fn shell_word(word: &str) -> String {
    let plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if plain { word.into() } else { elwood_helper::shell_quote(word) }
}
