//! The time as the driver last told it. Asking whether a bound has run out is what sets the next deadline, so no
//! timer can outlive the state that it belongs to.

use std::cell::Cell;
use std::time::Duration;

/// Time since an arbitrary start, which never goes back.
pub type Time = Duration;

#[derive(Default)]
pub struct Clock {
    now: Time,
    epoch_ms: u64,
    deadline: Cell<Option<Time>>,
}

impl Clock {
    pub fn set(&mut self, now: Time, epoch_ms: u64) {
        (self.now, self.epoch_ms) = (now, epoch_ms);
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn epoch_ms(&self) -> u64 {
        self.epoch_ms
    }

    /// Whether `bound` has run out. If not, the machine is woken when it does.
    pub fn passed(&self, since: Time, bound: Duration) -> bool {
        let end = since.saturating_add(bound);
        if end > self.now {
            self.deadline.set(Some(self.deadline.get().map_or(end, |deadline| deadline.min(end))));
        }
        end <= self.now
    }

    /// `passed`, for something that may not have happened at all.
    pub fn clear_of(&self, last: Option<Time>, bound: Duration) -> bool {
        last.is_none_or(|since| self.passed(since, bound))
    }

    /// `passed`, for a time on the wall clock.
    pub fn reached(&self, epoch_ms: u64) -> bool {
        self.passed(self.now, Duration::from_millis(epoch_ms.saturating_sub(self.epoch_ms)))
    }

    pub(super) fn forget_deadline(&self) {
        self.deadline.set(None);
    }

    pub(super) fn until_deadline(&self) -> Option<Duration> {
        self.deadline.get().map(|deadline| deadline.saturating_sub(self.now))
    }
}
