//! Every open dialog, from the hook or the screen that raises it to the one event that closes it.

use serde_json::json;

use super::answers::Answering;
use super::screens::Shown;
use super::{Machine, Time};
use crate::agents::{MenuKind, View};
use crate::deciders::Patterns;
use crate::dialog::CANCEL;
use crate::{Choice, Code, Dialog, DialogKind, Error, Event, Hook, HookId, limits};

#[derive(Default)]
pub struct Dialogs {
    pub open: Vec<Open>,
    /// When a dialog last closed that may still be on screen, or may yet be drawn for a frame.
    pub lingering: Option<Time>,
    /// The calls that were allowed for the session.
    pub allowed: Vec<String>,
    /// How many have come between turns since the last prompt that was not Elwood's own.
    pub between_turns: u32,
    pub deny_patterns: Patterns,
    /// The latest prompts, oldest first, for a decider that judges by them.
    pub prompts: Vec<String>,
    /// The plan that the agent proposed last.
    pub plan: Option<String>,
}

pub struct Open {
    pub dialog: Dialog,
    /// The hook that told of it.
    pub source: Option<Source>,
    /// The hook is still waiting, and can carry the answer.
    pub held: Option<HookId>,
    pub state: State,
    pub since: Time,
    pub raised: bool,
    /// The `since` of the screen that shows it.
    pub drawn: Option<Time>,
    /// Names it in `attention` activity.
    pub label: String,
    pub nudged: bool,
    /// When its hook was let go with no answer, so that the CLI would draw it.
    pub released: Option<Time>,
}

pub struct Source {
    pub hook: Hook,
    /// The calls that it could be about.
    pub tool_ids: Vec<String>,
}

pub enum State {
    /// For a person or the caller.
    Waiting,
    Deciding,
    /// Elwood picks this row unless somebody is quicker.
    Declining(usize),
    Answering(Box<Answering>),
}

impl Open {
    pub fn is_subagents(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.hook.subagent().is_some())
    }

    fn blocks(&self) -> bool {
        match &self.state {
            State::Waiting => self.raised,
            State::Answering(answering) => answering.was_blocking,
            State::Deciding | State::Declining(_) => false,
        }
    }
}

impl Dialogs {
    /// The patterns were checked with the options.
    pub fn new(deny_patterns: &[String]) -> Self {
        Self { deny_patterns: Patterns::new(deny_patterns).unwrap_or_default(), ..Self::default() }
    }

    pub fn blocking(&self) -> Option<&Open> {
        self.open.iter().find(|open| open.blocks())
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.open.iter().position(|open| open.raised && open.dialog.id == id)
    }
}

impl Machine {
    pub(super) fn is_blocked(&self) -> bool {
        self.dialogs.blocking().is_some()
    }

    fn add_dialog(&mut self, mut dialog: Dialog, source: Option<Source>, label: String) -> usize {
        dialog.id = uuid::Uuid::new_v4().to_string();
        let (state, since) = (State::Waiting, self.clock.now());
        self.dialogs.open.push(Open {
            dialog,
            source,
            held: None,
            state,
            since,
            raised: false,
            drawn: None,
            label,
            nudged: false,
            released: None,
        });
        self.dialogs.open.len() - 1
    }

    /// Opens the dialog that a hook announces, if it announces one. Tells whether the hook now waits for its answer.
    pub(super) fn open_from_hook(&mut self, id: HookId, hook: &Hook) -> bool {
        let Some(dialog) = self.agent.dialog_from(hook) else { return false };
        let drawn_at_once = self.traits.draws_while_held;
        // The screen was ahead of the hook by longer than it ever should be.
        self.close_dialogs(
            |open| drawn_at_once && open.source.is_none() && open.drawn.is_some() && open.dialog.kind == dialog.kind,
            "replaced",
        );
        let label = match dialog.kind {
            DialogKind::Permission => self.traits.permission_label.into(),
            kind => format!("{}-{}-dialog", self.kind.name(), crate::event::wire_name(kind)),
        };
        let source = Source { hook: hook.clone(), tool_ids: self.hooks.tool_ids_of(hook) };
        let index = self.add_dialog(dialog, Some(source), label);
        let holds = hook.is("PermissionRequest");
        self.dialogs.open[index].held = holds.then_some(id);
        if holds && (drawn_at_once || self.answers_itself(index)) {
            self.raise(index);
        }
        holds
    }

    fn raise(&mut self, index: usize) {
        let open = &mut self.dialogs.open[index];
        if !std::mem::replace(&mut open.raised, true) {
            open.since = self.clock.now();
            let dialog = Box::new(open.dialog.clone());
            self.announce_start();
            self.emit(Event::DialogOpened(dialog));
            self.seek_answer(index);
            // A listener finds the status as the dialog has made it.
            self.update_status();
            self.emit(Event::Dialog {
                request: Box::new(self.dialogs.open[index].dialog.clone()),
                phase: "raised",
                reason: None,
            });
        }
    }

    /// Squares the open dialogs with the screen. `shown` is a steady screen that nobody else accounts for.
    pub(super) fn watch_dialogs(&mut self, shown: Option<Shown>) {
        self.close_vanished();
        let tool_ended = |open: &Open| {
            let ids = open.source.as_ref().map_or(&[][..], |source| &source.tool_ids);
            !ids.is_empty() && !ids.iter().any(|id| self.hooks.is_running(id))
        };
        if let Some(index) = self.dialogs.open.iter().position(tool_ended) {
            self.close_dialog(index, "cleared");
        }
        let quiet = self.screen.composer().is_some() && !self.screen.reports_dialog();
        let never_drawn = |open: &Open| {
            let since = open
                .released
                .filter(|_| open.drawn.is_none() && quiet)
                .map(|at| at.max(self.screen.person_typed.unwrap_or_default()));
            since.is_some_and(|since| {
                !self.screen.has_draft().unwrap_or(true) && self.clock.passed(since, limits::DIALOG_DRAWN)
            })
        };
        if let Some(index) = self.dialogs.open.iter().position(never_drawn) {
            self.close_dialog(index, "cleared");
        }
        let since = self.screen.since;
        let at_composer = matches!(self.screen.view, View::Composer(_));
        if at_composer || self.dialogs.open.iter().any(|open| open.drawn.is_some()) {
            return;
        }
        if let Some(index) = self.announced_on_screen() {
            self.dialogs.open[index].drawn = Some(since);
            return self.raise(index);
        }
        let Some(shown) = shown else { return };
        // A tool's dialog can be drawn ahead of its hook, and stays for a frame after the hook has answered.
        let hook_due = self.hooks.tool_may_ask(&self.clock) && !self.clock.passed(since, limits::DIALOG_HOOK);
        if hook_due
            || self.hooks.is_deciding_permission()
            || !self.clock.clear_of(self.dialogs.lingering, limits::DIALOG_HOOK)
        {
            return;
        }
        let index = self.add_from_screen(shown);
        self.dialogs.open[index].drawn = Some(since);
        self.raise(index);
    }

    /// Which of the dialogs that hooks announced is the menu on screen.
    fn announced_on_screen(&self) -> Option<usize> {
        let may_be = |open: &Open| match open.held {
            // A background subagent's is not drawn until its hook is let go.
            Some(_) if open.is_subagents() => {
                self.traits.draws_while_held && self.screen.since < open.since + limits::DIALOG_HOOK
            }
            Some(_) => self.traits.draws_while_held,
            None => open.released.is_none_or(|released| self.screen.since >= released),
        };
        let candidates =
            self.dialogs.open.iter().enumerate().filter(|(_, open)| may_be(open) && self.may_be_shown(open));
        // Taking a held one for it costs nothing, since that is not answered with keys.
        candidates.min_by_key(|(_, open)| (open.held.is_none(), open.is_subagents())).map(|(index, _)| index)
    }

    pub(super) fn may_be_shown(&self, open: &Open) -> bool {
        open.source.is_some()
            && self.screen.menu().is_some_and(|menu| self.agent.may_show(menu, &open.dialog, open.is_subagents()))
    }

    /// Lets the CLI draw a dialog that it shows only once the hook has answered. One goes at a time, onto a screen
    /// with no menu, so that which call a menu is about never rests on text that the model wrote.
    pub(super) fn release_for_drawing(&mut self, index: usize) {
        let open = &self.dialogs.open[index];
        let Some(id) = open.held.filter(|_| open.drawn.is_none()) else { return };
        let since = self.hooks.held_since(id).unwrap_or(open.since);
        let wanted = match (&open.state, self.traits.draws_while_held) {
            (State::Waiting, true) => {
                let watched =
                    self.listeners.output && open.is_subagents() && open.dialog.kind == DialogKind::Permission;
                watched && self.clock.passed(open.since, limits::DIALOG_HOOK)
            }
            (State::Waiting, false) => true,
            (State::Deciding, false) => self.clock.passed(since, self.traits.longest_hook),
            _ => false,
        };
        let is_out = |other: &Open| {
            other.held.is_none() || other.drawn.is_some() || (self.traits.draws_while_held && !other.is_subagents())
        };
        if wanted && self.screen.composer().is_some() && !self.dialogs.open.iter().any(is_out) {
            (self.dialogs.open[index].held, self.dialogs.open[index].released) = (None, Some(self.clock.now()));
            self.release_unanswered(id);
        } else if wanted && !self.traits.draws_while_held && self.clock.passed(since, limits::DIALOG_QUEUED) {
            self.raise(index);
            self.deny_unasked(index, "Another question was waiting for the user. Ask again.");
        }
    }

    fn add_from_screen(&mut self, Shown { text, menu }: Shown) -> usize {
        let agent = self.kind.name();
        let startup = !self.turns.any_begun;
        let (kind, label, declines) = match menu.as_ref().map(|menu| self.agent.classify(menu)) {
            Some(MenuKind::Trust { label, .. }) if startup => {
                (DialogKind::Trust, format!("{agent}-{label}-prompt"), None)
            }
            Some(MenuKind::Offer { label, decline }) if startup => (
                DialogKind::Update,
                format!("{agent}-{label}-prompt"),
                menu.as_ref().and_then(|menu| menu.find(decline)),
            ),
            Some(MenuKind::Permission { .. }) => (DialogKind::Permission, self.traits.permission_label.into(), None),
            Some(MenuKind::Plan { .. }) => (DialogKind::Plan, format!("{agent}-plan-dialog"), None),
            Some(MenuKind::ModelSwitch) => (DialogKind::Unknown, format!("{agent}-model-switch-confirmation"), None),
            _ => (
                DialogKind::Unknown,
                format!("{agent}-unrecognized-{}", if self.life.was_ready { "dialog" } else { "startup" }),
                None,
            ),
        };
        let text = self.dialogs.plan.clone().filter(|_| kind == DialogKind::Plan).unwrap_or(text);
        let mut dialog = Dialog::new(self.kind, kind, text);
        if dialog.choices.is_empty() {
            let rows = menu.iter().flat_map(|menu| menu.rows.iter().zip(menu.first..));
            dialog.choices = rows.map(|(label, index)| Choice::numbered(index, label, None)).collect();
        }
        if dialog.choices.is_empty() {
            dialog.choices.push(Choice { id: CANCEL.into(), label: "Press Escape".into(), description: None });
        }
        let index = self.add_dialog(dialog, None, label);
        if let Some(row) = declines {
            self.dialogs.open[index].state = State::Declining(row);
        }
        index
    }

    /// Closes the dialog that was on screen if it no longer is.
    fn close_vanished(&mut self) {
        let Some(index) = self.dialogs.open.iter().position(|open| open.drawn.is_some()) else { return };
        let open = &self.dialogs.open[index];
        if open.drawn == Some(self.screen.since) {
            return;
        }
        let keyed = self.screen.person_typed >= Some(open.since)
            || matches!(&open.state, State::Answering(answering) if answering.confirmed);
        let others_wait = self.traits.draws_while_held && self.dialogs.open.len() > 1;
        let gone = match &self.screen.view {
            // While its hook waits, nothing but a key closes it unannounced.
            View::Composer(_) => keyed || open.held.is_none(),
            // A redraw or an editor can hide it for a while.
            View::Loading => false,
            View::Unknown(_) => {
                open.source.is_none() && (keyed || self.clock.passed(self.screen.since, limits::UNKNOWN_SCREEN))
            }
            View::Menu(_) if open.source.is_none() => true,
            // With no key since it was last seen, it has only been drawn anew.
            View::Menu(_) if open.dialog.kind == DialogKind::Permission => {
                let confirmed = matches!(&open.state, State::Answering(answering) if answering.confirmed);
                (confirmed || self.screen.person_typed >= open.drawn) && (others_wait || !self.may_be_shown(open))
            }
            View::Menu(_) => keyed && !self.may_be_shown(open),
        };
        if gone {
            let reason = if self.screen.menu().is_some() { "replaced" } else { "cleared" };
            self.close_dialog(index, reason);
        } else if self.screen.menu().is_some() {
            self.dialogs.open[index].drawn = Some(self.screen.since);
        }
    }

    pub(super) fn close_dialogs(&mut self, which: impl Fn(&Open) -> bool, reason: &'static str) {
        while let Some(index) = self.dialogs.open.iter().position(&which) {
            self.close_dialog(index, reason);
        }
    }

    /// `reason` holds if nobody answered.
    pub(super) fn close_dialog(&mut self, index: usize, reason: &'static str) {
        let open = self.dialogs.open.remove(index);
        if let Some(id) = open.held {
            self.release_unanswered(id);
        }
        if open.source.is_some() && open.drawn.is_none_or(|drawn| drawn == self.screen.since) {
            self.dialogs.lingering = Some(self.clock.now());
        }
        if !open.raised {
            return;
        }
        self.effects.push_back(super::Effect::StopDeciding(open.dialog.id.clone()));
        let by_person = reason != "unavailable"
            && self.interrupt.is_none()
            && self.screen.person_typed >= Some(open.since)
            && open.drawn.is_some();
        let reason = match open.state {
            State::Answering(answering) if answering.confirmed => {
                self.conclude(&open.dialog, open.source.as_ref(), &open.label, *answering);
                "answered"
            }
            state => {
                if let State::Answering(answering) = state
                    && let Some(call) = answering.call
                {
                    self.settle(call, Err(not_found()));
                }
                if by_person {
                    self.activity(
                        ("dialog", "decision"),
                        "keys",
                        json!({ "dialogId": open.dialog.id, "decidedBy": "person" }),
                        None,
                    );
                }
                if by_person {
                    "answered"
                } else if self.interrupt.is_some() {
                    "cancelled"
                } else {
                    reason
                }
            }
        };
        self.emit(Event::Dialog { request: Box::new(open.dialog), phase: "closed", reason: Some(reason) });
    }

    /// The error for a turn that is blocked when nobody could answer.
    pub(super) fn block_error(&self) -> Option<Error> {
        let open =
            self.dialogs.blocking().filter(|open| matches!(open.state, State::Waiting) && self.interrupt.is_none())?;
        let (agent, dialog) = (self.kind.name(), &open.dialog);
        let cure = match dialog.kind {
            DialogKind::Trust => format!("Set `autotrust: true` (--trust), or run `{agent}` there once and accept it."),
            DialogKind::Update | DialogKind::Unknown => {
                format!("Listen for `dialog`, or run `{agent}` in this directory and answer it there.")
            }
            _ => "Give a `decider`, listen for `dialog`, or allow the tool in the session's options.".into(),
        };
        let message =
            format!("{} is waiting at a dialog ({}) that nobody can answer. {cure}", self.traits.title, open.label);
        let error = Code::BlockedPrompt.error(message).with("kind", dialog.kind).with("dialogId", &dialog.id);
        Some(error.with("dialog", &open.label).with("text", &dialog.text))
    }
}

pub fn not_found() -> Error {
    Code::DialogNotFound.error("There is no such dialog. It may have been answered already.")
}
