//! Stopping a turn.

use std::time::Duration;

use super::dialogs::{Open, State};
use super::queue::{Caller, Goal};
use super::{ESCAPE, Machine, Time};
use crate::{CallId, Code, Error, Outcome, Reply, Result, TurnResult, limits};

pub struct Interrupt {
    calls: Vec<CallId>,
    since: Time,
    limit: Duration,
    pressed: Option<Time>,
    on_menu: bool,
    arriving: bool,
    /// Escape came while a tool ran, whose command some CLIs leave running.
    cut_tool: bool,
    cleaning: bool,
    /// How many turns will have finished once the interrupted one has.
    until: Option<u64>,
}

pub fn aborted() -> Error {
    Code::Aborted.error("The call was aborted.")
}

impl Machine {
    /// A turn that only waits for the launch would have been running by now in a session that was ready.
    pub(super) fn interrupt_launch(&mut self) {
        if let Some(call) = self.first_queued_turn().filter(|&call| !self.life.was_ready && self.withdraw(call)) {
            self.settle(call, Ok(Reply::Turn(TurnResult { outcome: Outcome::Interrupted, ..TurnResult::default() })));
        }
    }

    /// Whether Escape has been pressed for the turn with this id, which may start no further tool.
    pub(super) fn is_being_interrupted(&self, id: Option<&str>) -> bool {
        let last = self
            .interrupt
            .as_ref()
            .filter(|interrupt| interrupt.pressed.is_some())
            .and_then(|interrupt| interrupt.until);
        last.zip(self.turns.position(id)).is_some_and(|(last, index)| self.turns.count + (index as u64) < last)
    }

    pub(super) fn begin_interrupt(&mut self, call: Option<CallId>, limit: Option<Duration>) {
        let (since, limit) = (self.clock.now(), limit.unwrap_or(limits::INTERRUPT));
        self.interrupt
            .get_or_insert(Interrupt {
                calls: Vec::new(),
                since,
                limit,
                pressed: None,
                on_menu: false,
                arriving: false,
                cut_tool: false,
                cleaning: false,
                until: None,
            })
            .calls
            .extend(call);
    }

    pub(super) fn abort(&mut self, call: CallId) {
        if self.withdraw(call) {
            return self.settle(call, Err(aborted()));
        }
        let delivery = self.delivery.as_mut().filter(|delivery| delivery.task.caller == Caller::Call(call));
        let owner = match delivery {
            Some(delivery) if !delivery.is_entered() && !delivery.is_in_editor() => {
                return self.fail_delivery(aborted());
            }
            Some(delivery) => match &mut delivery.task.goal {
                Goal::Turn(owner) => Some(&mut **owner),
                _ => None,
            },
            None => self.turns.owner(call),
        };
        if let Some(owner) = owner {
            owner.aborted = true;
            self.begin_interrupt(None, None);
        }
    }

    /// Interrupts the turn at `index`, which then fails with `error`.
    pub(super) fn stop_turn(&mut self, index: usize, error: Error) {
        if let Some(turn) = self.turns.open.get_mut(index) {
            turn.stopped = Some(error);
            self.begin_interrupt(None, None);
        }
    }

    pub(super) fn advance_interrupt(&mut self) {
        let Some(mut interrupt) = self.interrupt.take() else { return };
        // A prompt on its way in is stopped once it has arrived.
        let arriving = self.delivery.as_ref().is_some_and(|delivery| delivery.task.is_prompt());
        if arriving | std::mem::replace(&mut interrupt.arriving, arriving) && interrupt.calls.is_empty() {
            interrupt.since = self.clock.now();
        }
        if !arriving && !self.turns.open.is_empty() {
            interrupt.until.get_or_insert(self.turns.count + self.turns.open.len() as u64);
        }
        let in_turn = interrupt.until.map_or(self.turns.any_open(), |until| self.turns.count < until);
        let otherwise_busy = self.is_blocked() || self.screen.works_unprompted(&self.clock) || self.is_compacting();
        if interrupt.cleaning || !self.life.was_ready || !(arriving || in_turn || otherwise_busy) {
            return self.clean_up(interrupt);
        }
        if self.clock.passed(interrupt.since, interrupt.limit) {
            let ms = interrupt.limit.as_millis();
            let error =
                Code::InterruptFailed.error(format!("The turn did not stop within {ms} ms.")).with("timeoutMs", ms);
            if self
                .turns
                .open
                .iter()
                .any(|turn| turn.stopped.is_some() || turn.owner.as_ref().is_some_and(|owner| owner.aborted))
            {
                self.fail_turns(&error);
            }
            return self.settle_interrupt(interrupt, Err(error));
        }
        // No key reaches a subagent's dialog that is not on screen.
        let hidden = |open: &Open| {
            open.is_subagents() && open.held.is_some() && matches!(open.state, State::Waiting) && open.raised
        };
        if let Some(index) = self.dialogs.open.iter().position(|open| hidden(open) && open.drawn.is_none()) {
            self.deny_unasked(index, "The user interrupted this.");
            self.advance_answers();
            return self.interrupt = Some(interrupt);
        }
        // Escape on an idle composer does nothing once, and opens a menu twice.
        let running = self.turns.open.back().map_or(otherwise_busy, |turn| {
            !turn.is_over() || self.screen.is_working() && turn.closed.is_none() && turn.stops > 0
        });
        // A command whose dialog is open has not begun.
        let asking = self.dialogs.open.len().max(self.screen.menu().iter().count());
        let cuts_command = self.turns.open.back().is_some_and(|turn| turn.commands.len() > asking);
        // Escape on some dialogs refuses only that one call, and the turn goes on.
        let went_on =
            interrupt.on_menu && self.screen.is_working() && Some(self.screen.report_since) > interrupt.pressed;
        let (since, bound) = match went_on {
            true => (Some(self.screen.report_since), limits::IDLE_AFTER_TURN),
            false => (interrupt.pressed, limits::ESCAPE_EFFECT),
        };
        if self.screen.menu().is_some() {
            self.turns.note_escape();
            if self.escape_screen() {
                (interrupt.pressed, interrupt.on_menu) = (Some(self.clock.now()), true);
                interrupt.cut_tool |= cuts_command;
            }
        } else if !arriving
            && running
            && self.clock.clear_of(self.screen.person_typed, limits::KEY_ECHO)
            && self.clock.clear_of(since, bound)
            && (interrupt.pressed.is_none() || !self.screen.is_idle() || self.is_blocked())
        {
            (interrupt.pressed, interrupt.on_menu) = (Some(self.clock.now()), false);
            interrupt.cut_tool |= cuts_command;
            self.turns.note_escape();
            self.write(ESCAPE);
        }
        self.interrupt = Some(interrupt);
    }

    /// The turn is over. This ends its command too, unless a person's draft is in the way for now.
    fn clean_up(&mut self, mut interrupt: Interrupt) {
        if let Some(command) = self.traits.stop_command.filter(|_| std::mem::take(&mut interrupt.cut_tool)) {
            self.enqueue_clean_up(command);
            interrupt.cleaning = true;
        }
        let can_type = self.screen.composer_ours || self.screen.has_draft() != Some(true);
        let under_way = (self.clean_up_is_next() && can_type) || self.delivery.is_some() || self.routine.is_some();
        if interrupt.cleaning && under_way && !self.clock.passed(interrupt.since, interrupt.limit) {
            self.interrupt = Some(interrupt);
        } else {
            self.settle_interrupt(interrupt, Ok(Reply::Done));
        }
    }

    pub(super) fn end_interrupt(&mut self) {
        if let Some(interrupt) = self.interrupt.take() {
            self.settle_interrupt(interrupt, Err(self.life.not_running()));
        }
    }

    fn settle_interrupt(&mut self, interrupt: Interrupt, result: Result<Reply>) {
        interrupt.calls.into_iter().for_each(|call| self.settle(call, result.clone()));
    }
}
