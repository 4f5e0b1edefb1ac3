//! What follows a command that Elwood typed for its own ends.

use super::queue::{Caller, Goal, Task};
use super::{Machine, Time};
use crate::agents::Withheld;
use crate::{Reply, Result, limits};

/// A task whose command has been entered. It keeps the terminal to itself until it ends.
pub struct Routine {
    pub task: Task,
    command: Option<String>,
    pub since: Time,
    /// The result, while the routine's screen is being closed.
    closing: Option<Result<Reply>>,
}

impl Routine {
    pub fn new(task: Task, command: Option<String>, since: Time) -> Self {
        Self { task, command, since, closing: None }
    }
}

impl Machine {
    pub(super) fn advance_routine(&mut self) {
        let Some(mut routine) = self.routine.take() else { return };
        let call = if let Caller::Call(call) = routine.task.caller { call } else { 0 };
        let result = match (&routine.closing, &mut routine.task.goal) {
            (Some(_), _) => None,
            (_, Goal::Compact(compaction)) => self.advance_compaction(compaction, routine.since),
            (_, Goal::Models(picker)) => self.advance_picker(picker),
            (_, Goal::Login(login)) => self.advance_login(call, login),
            _ if self.withholds(&routine.command) == Some(Withheld::Refused) => Some(Err(self.no_such_command())),
            // The next prompt must not run into a menu that the command is about to open.
            _ => (self.turns.any_open()
                || self.screen.has_draft().is_none()
                || self.clock.passed(routine.since, limits::COMMAND_START))
            .then_some(Ok(Reply::Done)),
        };
        self.routine = Some(routine);
        if let Some(result) = result {
            self.end_routine(result);
        }
        self.close_routine();
    }

    pub(super) fn end_routine(&mut self, result: Result<Reply>) {
        let Some(routine) = &mut self.routine else { return };
        if routine.closing.is_none() {
            (routine.closing, routine.since, routine.task.limit) = (Some(result), self.clock.now(), None);
        }
        self.close_routine();
    }

    /// Leaves the routine's screen by Escape, and only then gives the result.
    fn close_routine(&mut self) {
        let Some(routine) = self.routine.as_ref().filter(|routine| routine.closing.is_some()) else { return };
        let open = routine.task.owns_screen() && self.life.is_live() && self.screen.composer().is_none();
        if open && !self.clock.passed(routine.since, limits::ESCAPE_EFFECT * 2) {
            self.escape_screen();
            return;
        }
        if let Some(Routine { task, closing: Some(result), .. }) = self.routine.take() {
            self.answer(task.caller, result);
        }
    }

    pub(super) fn is_compacting(&self) -> bool {
        self.routine.as_ref().is_some_and(|routine| matches!(routine.task.goal, Goal::Compact(_)))
    }
}
