//! Recognises Claude Code's screens. It keeps the cursor in the composer, or on a menu's marker.

use crate::agents::{Composer, Menu, MenuKind, Rows, View};
use crate::screen::Grid;

const MARKER: &str = "❯";

pub fn view(grid: Grid<'_>) -> View {
    if !grid.interactive() {
        return View::Loading;
    }
    composer(grid)
        .map(View::Composer)
        .or_else(|| menu(grid).map(View::Menu))
        .unwrap_or_else(|| View::other(grid, dialog_top(grid)))
}

/// Replies are indented, so nothing that the model says can pass for a rule.
fn is_rule(grid: Grid<'_>, row: u16) -> bool {
    ["─", "▔"].contains(&grid.at(row, 0))
}

/// A marked row and its indented continuation, between two rules. A long draft scrolls the marker away.
fn composer(grid: Grid<'_>) -> Option<Composer> {
    // The inline renderer lets a tall draft push the upper rule off the screen too.
    let top = Composer::marker_row(grid).map_or(0, |edge| if is_rule(grid, edge) { edge + 1 } else { edge });
    let bottom = (grid.cursor().0 + 1..grid.rows()).find(|&row| grid.at(row, 0) != " ")?;
    let (marker, framed) = (grid.at(top, 0), (top == 0 || is_rule(grid, top - 1)) && is_rule(grid, bottom));
    if !framed || grid.cursor().1 < 2 || ![MARKER, "!", " "].contains(&marker) {
        return None;
    }
    let composer = Composer::read(grid, top..bottom, bottom + 1, marker == MARKER);
    // Only the footer tells a composer from a dialog's text field, or from the field that starts another session.
    let footer = composer.footer.to_lowercase();
    let hints: &[&str] = if marker == " " {
        &["to cancel", "to select", "to confirm"]
    } else {
        &["enter to return", "enter to open", "space to reply"]
    };
    (!hints.iter().any(|hint| footer.contains(hint))).then_some(composer)
}

fn menu(grid: Grid<'_>) -> Option<Menu> {
    let row = grid.cursor().0;
    let col = (0..grid.cols()).find(|&col| grid.at(row, col) != " ").filter(|&col| grid.at(row, col) == MARKER)?;
    Menu::read(grid, dialog_top(grid), row, col)
}

/// A rule parts a dialog from the conversation above it.
fn dialog_top(grid: Grid<'_>) -> u16 {
    (0..grid.cursor().0).rev().find(|&row| is_rule(grid, row)).map_or(0, |rule| rule + 1)
}

pub fn classify(menu: &Menu) -> MenuKind {
    let heading = menu.heading.to_lowercase();
    let says = |phrase: &str| heading.contains(phrase);
    let opens = |phrase: &str| heading.starts_with(phrase);
    let trust = |label, allow| MenuKind::Trust { label, allow, refuse: crate::machine::ESCAPE };
    let workspace: Rows = &["Yes, I trust this folder", "Yes, I trust this repository"];
    if menu.find(workspace).is_some() {
        trust("workspace_trust", workspace)
    } else if opens("new mcp server found") {
        trust("mcp_trust", &["Use this MCP server"])
    } else if opens("trust this skill") {
        trust("skill_trust", &["Yes, I trust"])
    } else if opens("trust this plugin") {
        trust("plugin_trust", &["Yes, I trust"])
    } else if opens("claude in chrome") {
        MenuKind::Nuisance { label: "browser_tools", decline: &["No"] }
    } else if opens("make auto mode your default") {
        MenuKind::Nuisance { label: "auto_mode_setup", decline: &["No"] }
    } else if opens("select model") {
        MenuKind::ModelPicker
    } else if opens("switch model?") {
        MenuKind::ModelSwitch
    } else if says("select login method") || says("choose the text style") {
        MenuKind::SignIn
    } else if says("do you want to") {
        MenuKind::Permission { allow: &["Yes"] }
    } else if menu.find(&["Yes, manually approve edits"]).is_some() {
        MenuKind::Plan { allow: &["Yes, manually approve edits"] }
    } else {
        MenuKind::Unknown
    }
}
