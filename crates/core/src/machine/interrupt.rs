//! Stopping a turn.

use std::time::Duration;

use super::queue::{Caller, Goal};
use super::{ESCAPE, Machine, Time};
use crate::{CallId, Code, Error, Reply, Result, limits};

pub struct Interrupt {
    calls: Vec<CallId>,
    since: Time,
    limit: Duration,
    pressed: Option<Time>,
    arriving: bool,
    /// How many turns will have finished once the interrupted one has.
    until: Option<u64>,
}

pub fn aborted() -> Error {
    Code::Aborted.error("The call was aborted.")
}

impl Machine {
    pub(super) fn begin_interrupt(&mut self, call: Option<CallId>, limit: Option<Duration>) {
        let (since, limit) = (self.clock.now(), limit.unwrap_or(limits::INTERRUPT));
        self.interrupt
            .get_or_insert(Interrupt { calls: Vec::new(), since, limit, pressed: None, arriving: false, until: None })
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
            owner.stopped = Some(aborted());
            self.begin_interrupt(None, None);
        }
    }

    /// Interrupts the running turn, whose caller gets `error`.
    pub(super) fn stop_turn(&mut self, error: Error) {
        if let Some(owner) = self.turns.open.back_mut().and_then(|turn| turn.owner.as_mut()) {
            owner.stopped = Some(error);
        }
        self.begin_interrupt(None, None);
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
        if !self.life.was_ready || !(arriving || in_turn || otherwise_busy) {
            return self.settle_interrupt(interrupt, Ok(Reply::Done));
        }
        if self.clock.passed(interrupt.since, interrupt.limit) {
            let ms = interrupt.limit.as_millis();
            let error =
                Code::InterruptFailed.error(format!("The turn did not stop within {ms} ms.")).with("timeoutMs", ms);
            if self.turns.open.iter().any(|turn| turn.owner.as_ref().is_some_and(|owner| owner.stopped.is_some())) {
                self.fail_turns(&error);
            }
            return self.settle_interrupt(interrupt, Err(error));
        }
        // Escape on an idle composer does nothing once, and opens a menu twice.
        let running = self.turns.open.back().map_or(otherwise_busy, |turn| {
            !turn.is_over() || self.screen.is_working() && turn.closed.is_none() && turn.stops > 0
        });
        if self.screen.menu().is_some() {
            self.turns.note_escape();
            if self.escape_screen() {
                interrupt.pressed = Some(self.clock.now());
            }
        } else if !arriving
            && running
            && self.clock.clear_of(interrupt.pressed, limits::ESCAPE_EFFECT)
            && (interrupt.pressed.is_none() || !self.screen.is_idle() || self.is_blocked())
        {
            interrupt.pressed = Some(self.clock.now());
            self.turns.note_escape();
            self.write(ESCAPE);
        }
        self.interrupt = Some(interrupt);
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
