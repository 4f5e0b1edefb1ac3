//! What the terminal says: whether the agent is ready, working, or stopped at a dialog.

use std::time::Duration;

use serde_json::json;

use super::{Clock, DOWN, ENTER, ESCAPE, Effect, Machine, Time, UP};
use crate::agents::{Composer, Content, Menu, MenuKind, View};
use crate::screen::{Report, Sign};
use crate::{Code, Error, limits};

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
    /// A key that could close a menu was sent since this one opened.
    pub keyed: bool,
    /// Whether a frame has come since the last report.
    pub drawn_since_report: bool,
    /// Whatever the composer holds was put there by Elwood.
    pub composer_ours: bool,
    pub person_typed: Option<Time>,
    /// When a person typed text that the empty composer has yet to show.
    unechoed: Option<Time>,
    /// When a person pressed Enter on their draft, unless a turn has opened since.
    pub person_entered: Option<Time>,
}

/// A screen that asks for something.
pub struct Shown {
    pub text: String,
    pub menu: Option<Menu>,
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
            keyed: false,
            drawn_since_report: false,
            composer_ours: true,
            person_typed: None,
            unechoed: None,
            person_entered: None,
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
            Content::Unsure => !self.composer_ours || self.holds_refused_command(),
            Content::Draft => true,
        })
    }

    /// Notes a person's keys. Text is sure to show, unless another key takes it away first.
    pub fn expect_echo(&mut self, keys: &[u8], now: Time) {
        let pasted = keys.strip_prefix(b"\x1b[200~").and_then(|rest| rest.strip_suffix(b"\x1b[201~"));
        let is_text = pasted.map_or(!keys.iter().any(u8::is_ascii_control), |text| !text.is_empty());
        let is_empty = matches!(&self.view, View::Composer(composer) if composer.content != Content::Draft);
        self.unechoed = (is_text && is_empty).then_some(now);
    }

    /// Whether a person's keys submit something. Their text may be yet to show, or come with the Enter.
    pub fn submits(&self, keys: &[u8]) -> bool {
        let View::Composer(composer) = &self.view else { return false };
        let has_text = composer.content != Content::Empty || self.unechoed.is_some();
        keys.strip_suffix(ENTER.as_bytes()).is_some_and(|before| has_text || !before.is_empty())
    }

    /// Whether the composer shows all that it will of a person's keys.
    pub fn has_echoed(&self, clock: &Clock) -> bool {
        clock.clear_of(self.person_typed, limits::KEY_ECHO) && clock.clear_of(self.unechoed, limits::TEXT_ECHO)
    }

    pub fn is_redrawing(&self, clock: &Clock) -> bool {
        match self.view {
            _ if !self.fresh => true,
            View::Unknown(_) | View::Loading => !clock.passed(self.since, limits::UNKNOWN_SCREEN),
            View::Composer(_) | View::Menu(_) => false,
        }
    }

    /// Codex leaves a command that it refuses in the composer, with the cursor at its start.
    pub fn holds_refused_command(&self) -> bool {
        self.composer().is_some_and(|composer| composer.content == Content::Unsure && composer.text.starts_with('/'))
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
            || (self.traits.prints_notices && !self.turns.any_begun)
    }

    /// How long a change on screen may go unseen, if nothing else happens meanwhile.
    pub fn patience(&self) -> Duration {
        let waits_for_screen = self.life.is_starting()
            || self.has_work()
            || self.interrupt.is_some()
            || !self.dialogs.open.is_empty()
            || !self.life.awaiting_ready.is_empty()
            || self.turns.open.iter().any(|turn| turn.is_over() || turn.escaped);
        match self.delivery {
            // A screen that is not fresh stops its bounds from running.
            Some(_) => Duration::ZERO,
            None if waits_for_screen => limits::CLOSE_LOOK,
            None => limits::GLANCE,
        }
    }

    /// `None` says that the screen cannot be trusted for now.
    pub fn handle_view(&mut self, view: Option<View>, lines: Vec<String>) {
        let (screen, now) = (&mut self.screen, self.clock.now());
        screen.fresh = view.is_some();
        let Some(view) = view else { return };
        let same = match (&screen.view, &view) {
            (View::Menu(old), View::Menu(new)) => {
                if old.rows.get(old.selected) != new.rows.get(new.selected) || old.footer != new.footer {
                    (screen.moved, screen.pressed) = (now, None);
                }
                // A resize can change what is left of the heading, but only a key brings the next dialog.
                old.identity().eq(new.identity()) || (old.rows == new.rows && !screen.keyed)
            }
            (View::Composer(old), View::Composer(new)) => old.content == new.content,
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        if !same {
            (screen.since, screen.moved, screen.pressed, screen.answered) = (now, now, None, None);
            (screen.keyed, screen.unechoed) = (false, None);
        }
        screen.drawn_since_report = true;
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
            self.screen.drawn_since_report = false;
        }
        self.turns.note_report(report);
    }

    pub(super) fn watch_screen(&mut self) {
        if !self.screen.fresh {
            return;
        }
        let waited = |bound| self.clock.passed(self.screen.since, bound);
        let ours = self.routine.as_ref().is_some_and(|routine| routine.task.owns_screen())
            || self.delivery.as_ref().is_some_and(|delivery| delivery.owns_screen());
        let unknown = |text: &str| Some(Shown { text: text.into(), menu: None });
        let shown = match self.screen.view.clone() {
            View::Composer(composer) if self.life.was_ready || self.has_loaded() => {
                self.become_ready(&composer);
                self.reclaim_composer();
                None
            }
            _ if ours => None,
            View::Menu(menu) if waited(limits::MENU_STEADY) => {
                (!self.handles_at_startup(&menu)).then(|| Shown { text: menu.text.clone(), menu: Some(menu) })
            }
            View::Unknown(text)
                if waited(if self.life.is_starting() { limits::START } else { limits::UNKNOWN_SCREEN }) =>
            {
                unknown(&text)
            }
            View::Loading if waited(limits::LOADING) => unknown("(no prompt is on screen)"),
            _ => None,
        };
        self.watch_dialogs(shown);
    }

    /// Both CLIs draw a composer ahead of some start-up dialogs, which a prompt's Enter would answer.
    fn has_loaded(&self) -> bool {
        let spoke = match self.screen.spoke {
            // The first report comes once any such dialog is open. The title can be a frame ahead of it.
            Some(since) => self.screen.has_reports || self.clock.passed(since, limits::MENU_STEADY),
            None => self.clock.passed(self.screen.since, limits::SILENT_START),
        };
        spoke && (!self.traits.greets || self.hooks.greeted || self.clock.passed(self.screen.since, limits::FIRST_HOOK))
    }

    /// Keys that left no text, such as arrows, do not make a prompt of Elwood's a person's when the CLI puts it back.
    fn reclaim_composer(&mut self) {
        let ours = self.turns.expected.is_empty()
            && self.turns.open.back().is_some_and(|turn| turn.feed.as_ref().is_some_and(|entry| entry.is_ours()));
        if ours && !self.screen.composer_ours && self.screen.has_draft() == Some(false) {
            self.screen.composer_ours = self.screen.has_echoed(&self.clock);
        }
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
            if self.options.fails_closed() {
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

    /// Deals with the start-up menus that raise no dialog. Once a turn has run, the model's own words can be on screen,
    /// and nothing there is answered for it.
    fn handles_at_startup(&mut self, menu: &Menu) -> bool {
        let (label, rows) = match self.agent.classify(menu) {
            _ if self.turns.any_begun => return false,
            MenuKind::SignIn if !self.life.was_ready => {
                self.refuse_start(self.not_authenticated());
                return true;
            }
            MenuKind::Trust { label, allow, .. } if self.options.autotrust => (label, allow),
            MenuKind::Nuisance { label, decline } => (label, decline),
            _ => return false,
        };
        let Some(row) = menu.find(rows) else { return false };
        if self.clock.passed(self.screen.since, limits::DIALOG_ANSWER) {
            if self.first_warning_of(label) {
                let message = format!("The {label} dialog did not take Elwood's answer.");
                self.warn("terminal", "startup_prompt_write_failed", message, json!({ "label": label }));
            }
            return false;
        }
        self.announce_start();
        if self.choose(row, ENTER) && self.screen.answered.replace(label).is_none() {
            self.activity(("terminal", "startup_prompt"), label, json!({}), None);
        }
        true
    }

    /// Whether a key pressed on the menu now would count, and the last one has had its chance.
    pub(super) fn menu_listens(&self) -> bool {
        self.screen.menu().is_some()
            && self.clock.passed(self.screen.since, self.traits.deaf)
            && self.clock.clear_of(self.screen.pressed, limits::KEY_EFFECT)
    }

    pub(super) fn press(&mut self, key: &str) {
        self.screen.pressed = Some(self.clock.now());
        self.screen.keyed |= ![UP, DOWN].contains(&key);
        self.write(key);
    }

    /// Presses Escape on a menu or an unknown screen, and again if it stays. Tells whether it did now.
    pub(super) fn escape_screen(&mut self) -> bool {
        let unknown = self.screen.fresh && matches!(self.screen.view, View::Unknown(_));
        let presses = self.menu_listens() || (unknown && self.clock.clear_of(self.screen.pressed, limits::KEY_EFFECT));
        if presses {
            self.press(ESCAPE);
        }
        presses
    }

    /// Presses Enter on a screen that asks for nothing else, and again if it stays.
    pub(super) fn confirm_screen(&mut self) {
        if self.clock.clear_of(self.screen.pressed, limits::KEY_EFFECT) {
            self.press(ENTER);
        }
    }

    /// Takes one step towards pressing `key` on `row`, and tells whether that step was the press.
    pub(super) fn choose(&mut self, row: usize, key: &str) -> bool {
        let Some(selected) = self.screen.menu().map(|menu| menu.first + menu.selected).filter(|_| self.menu_listens())
        else {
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
}
