//! Follows `/compact` to its end.

use super::queue::Goal;
use super::{Machine, Time};
use crate::{Code, Reply, Result, limits};

#[derive(Default)]
pub struct Compaction {
    began: bool,
    done: Option<Time>,
}

impl Machine {
    pub(super) fn note_compaction(&mut self, done: bool) {
        let task = self
            .routine
            .as_mut()
            .map(|routine| &mut routine.task)
            .or(self.delivery.as_mut().map(|delivery| &mut delivery.task));
        if let Some(Goal::Compact(compaction)) = task.map(|task| &mut task.goal) {
            compaction.began = true;
            compaction.done = done.then(|| self.clock.now());
        }
    }

    pub(super) fn advance_compaction(&self, compaction: &Compaction, since: Time) -> Option<Result<Reply>> {
        if self.turns.any_open() || self.hooks.is_holding() {
            return None;
        }
        if let Some(done) = compaction.done {
            return (!self.screen.is_working() || self.clock.passed(done, limits::CUT_TURN_RECORD))
                .then_some(Ok(Reply::Done));
        }
        let bound = if compaction.began { limits::CUT_TURN_RECORD } else { limits::CUT_TURN_RECORD * 2 };
        let gave_up = !self.screen.is_working() && self.clock.passed(since.max(self.screen.report_since), bound);
        let message =
            || format!("{} did not compact. The conversation may be too short, or a hook refused.", self.traits.title);
        gave_up.then(|| Err(Code::CompactFailed.error(message())))
    }
}
