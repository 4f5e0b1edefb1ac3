//! What the terminal says: whether the agent is ready, working, or stopped at a dialog.

use serde_json::json;

use super::{Clock, DOWN, ENTER, ESCAPE, Effect, Machine, Time, UP};
use crate::agents::{Composer, Content, Menu, MenuKind, View};
use crate::screen::{Report, Sign};
use crate::{Code, Error, HookFailure, Status, limits};

pub struct Screens {
    pub view: View,
    /// When the view last became another kind of view, or another dialog.
    pub since: Time,
    /// When a menu's selection last moved.
    moved: Time,
    /// False while output is unread or half drawn, when `view` proves nothing.
    pub fresh: bool,
    /// The whole screen, kept only while [`Machine::wants_lines`].
    pub lines: Vec<String>,
    report: Report,
    pub report_since: Time,
    /// Once the CLI has sent a status report, its title is no longer read.
    pub has_reports: bool,
    /// When the CLI first told its state, by title or report, which it does only once it has started.
    spoke: Option<Time>,
    /// The agent began to work with no turn open, as for a command that a person typed.
    pub unprompted: bool,
    /// The last key that Elwood pressed on this menu.
    pressed: Option<Time>,
    answered: Option<&'static str>,
    pub blocked: Option<Block>,
    /// Whatever the composer holds was put there by Elwood.
    pub composer_ours: bool,
    pub person_typed: Option<Time>,
}

pub struct Block {
    id: String,
    kind: &'static str,
    text: String,
    cure: String,
}

impl Screens {
    pub fn new(now: Time) -> Self {
        Self {
            view: View::Loading,
            since: now,
            moved: now,
            fresh: true,
            lines: Vec::new(),
            report: Report::Idle,
            report_since: now,
            has_reports: false,
            spoke: None,
            unprompted: false,
            pressed: None,
            answered: None,
            blocked: None,
            composer_ours: true,
            person_typed: None,
        }
    }

    pub fn composer(&self) -> Option<&Composer> {
        match &self.view {
            View::Composer(composer) if self.fresh => Some(composer),
            _ => None,
        }
    }

    pub fn menu(&self) -> Option<&Menu> {
        match &self.view {
            View::Menu(menu) if self.fresh => Some(menu),
            _ => None,
        }
    }

    /// `None` when no composer is known to be on screen.
    pub fn has_draft(&self) -> Option<bool> {
        self.composer().map(|composer| match composer.content {
            Content::Empty => false,
            // Elwood never moves the cursor back, so only a person leaves text after it.
            Content::Unsure => !self.composer_ours,
            Content::Draft => true,
        })
    }

    pub fn is_working(&self) -> bool {
        self.report == Report::Working
    }

    pub fn is_idle(&self) -> bool {
        self.report == Report::Idle
    }

    pub fn reports_dialog(&self) -> bool {
        self.report == Report::Blocked
    }

    /// A spinner that shows for a moment, as at start, is not work.
    pub fn works_unprompted(&self, clock: &Clock) -> bool {
        self.unprompted && self.is_working() && clock.passed(self.report_since, limits::IDLE_AFTER_TURN)
    }
}

impl Machine {
    pub fn wants_lines(&self) -> bool {
        self.routine.is_some()
            || self.delivery.as_ref().is_some_and(|delivery| delivery.leads_to_routine())
            || !self.turns.any_begun
    }

    /// `None` says that the screen cannot be trusted for now.
    pub fn handle_view(&mut self, view: Option<View>, lines: Vec<String>) {
        let (screen, now) = (&mut self.screen, self.clock.now());
        screen.fresh = view.is_some();
        let Some(view) = view else { return };
        let same = match (&screen.view, &view) {
            (View::Menu(old), View::Menu(new)) => {
                if old.rows.get(old.selected) != new.rows.get(new.selected) {
                    (screen.moved, screen.pressed) = (now, None);
                }
                // Spinners and clocks above a dialog do not make it another one.
                old.rows == new.rows || old.heading == new.heading
            }
            (View::Composer(old), View::Composer(new)) => old.content == new.content,
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        if !same {
            (screen.since, screen.moved, screen.pressed, screen.answered) = (now, now, None, None);
        }
        screen.view = view;
        for warning in self.agent.notices(&lines) {
            if self.first_warning_of(&warning.message) {
                self.handle_warning(warning);
            }
        }
        self.screen.lines = lines;
    }

    pub fn handle_sign(&mut self, sign: Sign) {
        let report = match sign {
            Sign::Report(report) => Some(report),
            Sign::Title(_) if self.screen.has_reports => None,
            Sign::Title(ref title) => self.agent.read_title(title),
        };
        let Some(report) = report else { return };
        self.screen.has_reports |= matches!(sign, Sign::Report(_));
        self.screen.spoke.get_or_insert(self.clock.now());
        if report != self.screen.report {
            self.screen.unprompted = report == Report::Working && !self.turns.any_open();
            (self.screen.report, self.screen.report_since) = (report, self.clock.now());
        }
        self.turns.note_report(report);
    }

    pub(super) fn watch_screen(&mut self) {
        if !self.screen.fresh {
            return;
        }
        let waited = |bound| self.clock.passed(self.screen.since, bound);
        let agent = self.kind.name();
        let unknown = |text: &str| Block {
            id: format!("{agent}-unrecognized-{}", if self.life.was_ready { "dialog" } else { "startup" }),
            kind: "unknown",
            text: text.into(),
            cure: format!("Run `{agent}` in this directory and answer it there."),
        };
        let ours = self.routine.as_ref().is_some_and(|routine| routine.owns_screen())
            || self.delivery.as_ref().is_some_and(|delivery| delivery.is_in_editor());
        self.screen.blocked = match self.screen.view.clone() {
            View::Composer(composer) if self.life.was_ready || self.has_loaded() => {
                self.become_ready(&composer);
                None
            }
            _ if ours => None,
            View::Menu(menu) if self.screen.reports_dialog() || waited(limits::MENU_STEADY) => {
                let block = unknown(&menu.text);
                self.meet_menu(&menu, block)
            }
            View::Unknown(text)
                if waited(if self.life.is_starting() { limits::START } else { limits::UNKNOWN_SCREEN }) =>
            {
                Some(unknown(&text))
            }
            View::Loading | View::Composer(_) if waited(limits::LOADING) => Some(unknown("(no prompt is on screen)")),
            // One dialog that gives way to another leaves the session blocked.
            _ => self.screen.blocked.take(),
        };
        if self.screen.blocked.is_some() {
            self.announce_start();
        }
    }

    /// Both CLIs draw a composer ahead of some start-up dialogs, which a prompt's Enter would answer.
    fn has_loaded(&self) -> bool {
        let spoke = match self.screen.spoke {
            // A report follows the frame that it describes. A title comes ahead of it.
            Some(since) => self.screen.has_reports || self.clock.passed(since, limits::MENU_STEADY),
            None => self.clock.passed(self.screen.since, limits::SILENT_START),
        };
        spoke && (!self.traits.greets || self.hooks.greeted || self.clock.passed(self.screen.since, limits::FIRST_HOOK))
    }

    fn become_ready(&mut self, composer: &Composer) {
        if self.agent.login().is_some_and(|login| login.lapsed(&composer.footer)) {
            if self.life.is_starting() {
                return self.refuse_start(self.not_authenticated());
            }
            self.warn_login_expired();
        }
        if self.life.was_ready {
            return;
        }
        if self.traits.greets && !self.hooks.greeted {
            let message = format!(
                "{} has not run Elwood's hooks. A managed setting or an argument may forbid them.",
                self.traits.title
            );
            if self.options.hook_failure == HookFailure::Closed {
                return self.refuse_start(Code::HookBridgeFailed.error(message));
            }
            self.warn("lifecycle", "initial_ready_fallback", message, json!({}));
        }
        self.announce_start();
        self.life.was_ready = true;
        self.effects
            .extend(self.options.initial_size.filter(|size| size.cols < self.traits.startup_cols).map(Effect::Resize));
    }

    fn not_authenticated(&self) -> Error {
        let message = format!("{} is not signed in. {}", self.traits.title, self.traits.sign_in);
        Code::NotAuthenticated(self.kind).error(message).with("cause", "not signed in")
    }

    pub(super) fn warn_login_expired(&mut self) {
        if let Some(login) = self.agent.login().filter(|_| self.first_warning_of("login_expired")) {
            let message = format!("{} is no longer signed in.", self.traits.title);
            self.warn("terminal", "login_expired", message, json!({ "recoveryCommand": login.command() }));
        }
    }

    /// Answers the menu if Elwood may, and otherwise says how it blocks.
    fn meet_menu(&mut self, menu: &Menu, unknown: Block) -> Option<Block> {
        let agent = self.kind.name();
        let block = |id: String, kind, cure: &str| Some(Block { id, kind, text: menu.text.clone(), cure: cure.into() });
        match self.agent.classify(menu) {
            MenuKind::SignIn if !self.life.was_ready => {
                self.refuse_start(self.not_authenticated());
                None
            }
            // Once a turn has run, the model's own words can be on screen, and nothing there is answered for it.
            MenuKind::Startup { label, answers, needs_autotrust } if !self.turns.any_begun => {
                let row = menu.find(answers).filter(|_| self.options.autotrust || !needs_autotrust);
                let gave_up = row.is_some() && self.clock.passed(self.screen.since, limits::RECEIPT);
                if gave_up && self.first_warning_of(label) {
                    let message = format!("The {label} dialog did not take Elwood's answer.");
                    self.warn("terminal", "startup_prompt_write_failed", message, json!({ "label": label }));
                }
                match row.filter(|_| !gave_up) {
                    Some(row) => {
                        self.announce_start();
                        if self.choose(row, ENTER) && self.screen.answered.replace(label).is_none() {
                            self.activity(("terminal", "startup_prompt"), label, json!({}), None);
                        }
                        None
                    }
                    None if needs_autotrust => {
                        let cure =
                            format!("Set `autotrust: true` (--trust), or run `{agent}` there once and accept it.");
                        block(format!("{agent}-{label}-prompt"), "trust", &cure)
                    }
                    None => block(
                        format!("{agent}-{label}-prompt"),
                        if label == "update" { "update" } else { "unknown" },
                        &unknown.cure,
                    ),
                }
            }
            MenuKind::Permission(id) => {
                let cure = "Allow the tool in the session's options or in a PermissionRequest hook, or choose a mode that never asks.";
                block(id.into(), "permission", cure)
            }
            MenuKind::ModelSwitch => block(format!("{agent}-model-switch-confirmation"), "unknown", &unknown.cure),
            _ => Some(unknown),
        }
    }

    /// Whether a key pressed on the menu now would count, and the last one has had its chance.
    pub(super) fn menu_listens(&self) -> bool {
        self.screen.menu().is_some()
            && self.clock.passed(self.screen.since, self.traits.deaf)
            && self.clock.clear_of(self.screen.pressed, limits::KEY_EFFECT)
    }

    pub(super) fn press(&mut self, key: &str) {
        self.screen.pressed = Some(self.clock.now());
        self.write(key);
    }

    /// Presses Escape on a menu or an unknown screen, and again if it stays.
    pub(super) fn escape_screen(&mut self) {
        let unknown = self.screen.fresh && matches!(self.screen.view, View::Unknown(_));
        if self.menu_listens() || (unknown && self.clock.clear_of(self.screen.pressed, limits::KEY_EFFECT)) {
            self.press(ESCAPE);
        }
    }

    /// Presses Enter on a screen that asks for nothing else, and again if it stays.
    pub(super) fn confirm_screen(&mut self) {
        if self.clock.clear_of(self.screen.pressed, limits::KEY_EFFECT) {
            self.press(ENTER);
        }
    }

    /// Takes one step towards pressing `key` on `row`, and tells whether that step was the press.
    pub(super) fn choose(&mut self, row: usize, key: &str) -> bool {
        let Some(selected) = self.screen.menu().map(|menu| menu.selected).filter(|_| self.menu_listens()) else {
            return false;
        };
        if selected != row {
            self.press(if selected < row { DOWN } else { UP });
            return false;
        }
        let steady = self.clock.passed(self.screen.moved, limits::MENU_STEADY);
        if steady {
            self.press(key);
        }
        steady
    }

    pub(super) fn announce_block(&mut self) {
        if let Some(id) =
            self.screen.blocked.as_ref().filter(|_| self.status == Status::Blocked).map(|block| block.id.clone())
        {
            self.activity(("terminal", "attention"), id, json!({}), None);
        }
    }

    /// The error for a turn that is blocked when nobody could answer.
    pub(super) fn block_error(&self) -> Option<Error> {
        let block = self.screen.blocked.as_ref().filter(|_| self.interrupt.is_none())?;
        let message = format!(
            "{} is waiting at a dialog ({}) that nobody can answer. {}",
            self.traits.title, block.id, block.cure
        );
        let error = Code::BlockedPrompt.error(message).with("kind", block.kind);
        Some(error.with("dialog", &block.id).with("text", &block.text))
    }
}
