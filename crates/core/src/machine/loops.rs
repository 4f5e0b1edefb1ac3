//! Recurring prompts. Definitions are stored; clocks are not, so nothing is made up for after a resume.

use sha2::{Digest, Sha256};

use super::queue::{Caller, Goal, Operation, When};
use super::{Effect, Machine, clean_prompt};
use crate::store::StoredLoop;
use crate::{CallId, Code, Error, Event, LoopEvent, LoopMode, LoopRequest, LoopSnapshot, Reply, Result, Status};

const MINUTE_MS: u64 = 60_000;
const IDLE_MS: u64 = 5 * MINUTE_MS;
const LIFETIME_MS: u64 = 7 * 24 * 60 * MINUTE_MS;
const LONGEST_JITTER_MS: u64 = 30_000;
const MOST_LOOPS: usize = 50;
const LONGEST_MESSAGE: usize = 65_536;

/// A change takes effect only once it is stored.
#[derive(Debug)]
pub enum LoopChange {
    Add(CallId, StoredLoop),
    /// With no reason, the loops have expired.
    Remove {
        ids: Vec<String>,
        reason: Option<&'static str>,
        call: Option<CallId>,
    },
}

impl LoopChange {
    pub fn apply(&self, stored: &mut Vec<StoredLoop>) {
        match self {
            Self::Add(_, added) => stored.push(added.clone()),
            Self::Remove { ids, .. } => stored.retain(|stored| !ids.contains(&stored.id)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Scheduled(u64),
    Due(u64),
    /// When it was submitted.
    Submitted(u64),
}

struct Loop {
    stored: StoredLoop,
    state: State,
    leaving: bool,
}

pub struct Loops {
    all: Vec<Loop>,
    /// The agent is at work on a loop's prompt, which does not count as activity.
    pub firing: bool,
}

impl Loops {
    pub fn new(stored: Vec<StoredLoop>) -> Self {
        Self { all: stored.into_iter().map(Loop::new).collect(), firing: false }
    }

    fn find(&mut self, id: &str) -> Option<&mut Loop> {
        self.all.iter_mut().find(|entry| entry.stored.id == id)
    }
}

impl Loop {
    fn new(stored: StoredLoop) -> Self {
        Self { stored, state: State::Waiting, leaving: false }
    }

    fn cadence(&self) -> u64 {
        self.stored.request.interval_ms.unwrap_or(IDLE_MS)
    }

    fn jitter(&self) -> u64 {
        let seed = Sha256::digest(&self.stored.id).iter().take(4).fold(0, |seed, &byte| seed << 8 | u64::from(byte));
        seed % (LONGEST_JITTER_MS.min(self.cadence() / 10) + 1)
    }

    fn schedule_from(&mut self, start: u64) {
        self.state = State::Scheduled(start + self.cadence() + self.jitter());
    }

    fn snapshot(&self) -> LoopSnapshot {
        let StoredLoop { id, created_at, request } = &self.stored;
        let (state, next_due_at) = match self.state {
            State::Waiting => ("waiting", None),
            State::Scheduled(due) => ("scheduled", Some(due)),
            State::Due(_) => ("due", None),
            State::Submitted(_) => ("submitted", None),
        };
        let (mode, interval_ms, jitter_ms) = (request.mode, request.interval_ms, self.jitter());
        let (created_at, expires_at) = (*created_at, created_at + LIFETIME_MS);
        LoopSnapshot {
            id: id.clone(),
            message: None,
            mode,
            interval_ms,
            jitter_ms,
            created_at,
            expires_at,
            state,
            next_due_at,
        }
    }

    fn with_message(&self) -> LoopSnapshot {
        LoopSnapshot { message: Some(self.stored.request.message.clone()), ..self.snapshot() }
    }
}

fn invalid(problem: &str) -> Error {
    Code::InvalidLoop.error(format!("Invalid loop: {problem}."))
}

impl LoopRequest {
    /// Reads `/loop [5m] message`. `None` is text that is no such command.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let rest = text
            .trim()
            .strip_prefix("/loop")
            .filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))?
            .trim();
        let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let units = [('s', 1000), ('m', MINUTE_MS), ('h', 60 * MINUTE_MS), ('d', 24 * 60 * MINUTE_MS)];
        let interval_ms = units.iter().find_map(|&(unit, ms)| {
            let digits = word
                .strip_suffix(unit)
                .filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))?;
            Some(digits.parse().unwrap_or(u64::MAX).saturating_mul(ms))
        });
        let (mode, message) =
            if interval_ms.is_some() { (LoopMode::Fixed, after.trim()) } else { (LoopMode::Idle, rest) };
        let request = Self { mode, interval_ms, message: message.into() };
        Some(request.validate().map(|()| request))
    }

    fn validate(&self) -> Result<()> {
        match (self.mode, self.interval_ms) {
            _ if self.message.len() > LONGEST_MESSAGE || clean_prompt("message", &self.message).is_err() => {
                Err(invalid("the message must be 1 to 65,536 bytes, and not blank"))
            }
            (LoopMode::Fixed, Some(MINUTE_MS..LIFETIME_MS)) | (LoopMode::Idle, None) => Ok(()),
            (LoopMode::Fixed, _) => Err(invalid("intervalMs must be at least one minute and less than seven days")),
            (LoopMode::Idle, _) => Err(invalid("an idle loop takes no intervalMs")),
        }
    }
}

impl Machine {
    pub(super) fn create_loop(&mut self, call: CallId, request: LoopRequest) -> Result<()> {
        request.validate()?;
        if self.loops.all.len() >= MOST_LOOPS {
            return Err(Code::LoopLimitReached.error("A session has at most 50 loops. Cancel one first."));
        }
        let stored = StoredLoop { id: uuid::Uuid::new_v4().to_string(), created_at: self.clock.epoch_ms(), request };
        self.effects.push_back(Effect::SaveLoops(LoopChange::Add(call, stored)));
        Ok(())
    }

    pub(super) fn list_loops(&self) -> Vec<LoopSnapshot> {
        let live =
            self.loops.all.iter().map(Loop::with_message).filter(|entry| entry.expires_at > self.clock.epoch_ms());
        let mut loops: Vec<_> = live.collect();
        loops.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        loops
    }

    pub(super) fn cancel_loop(&mut self, call: CallId, id: String) -> Result<()> {
        self.loops
            .find(&id)
            .ok_or_else(|| Code::LoopNotFound.error("The session has no such loop.").with("loopId", &id))?;
        self.remove_loops(vec![id], Some("caller"), Some(call));
        Ok(())
    }

    pub(super) fn clear_loops(&mut self, reason: &'static str) {
        self.remove_loops(self.loops.all.iter().map(|entry| entry.stored.id.clone()).collect(), Some(reason), None);
    }

    pub(super) fn is_clearing_loops(&self) -> bool {
        self.loops.all.iter().any(|entry| entry.leaving)
    }

    fn remove_loops(&mut self, ids: Vec<String>, reason: Option<&'static str>, call: Option<CallId>) {
        if !ids.is_empty() {
            self.loops.all.iter_mut().for_each(|entry| entry.leaving |= ids.contains(&entry.stored.id));
            self.effects.push_back(Effect::SaveLoops(LoopChange::Remove { ids, reason, call }));
        }
    }

    pub fn handle_loops_saved(&mut self, change: LoopChange, result: Result<()>) {
        let at = self.clock.epoch_ms();
        let (ids, reason, call) = match (change, &result) {
            (LoopChange::Add(call, stored), Ok(())) => {
                let mut added = Loop::new(stored);
                self.wind(&mut added);
                self.emit(Event::Loop(LoopEvent::Created {
                    loop_id: added.stored.id.clone(),
                    at,
                    snapshot: added.snapshot(),
                }));
                self.settle(call, Ok(Reply::Loop(added.with_message())));
                return self.loops.all.push(added);
            }
            (LoopChange::Add(call, _), Err(_)) => (Vec::new(), None, Some(call)),
            (LoopChange::Remove { ids, reason, call }, _) => (ids, reason, call),
        };
        for loop_id in ids {
            if let Err(error) = &result {
                self.report_loop_failure(&loop_id, "persistence", error.code, &error.message);
                if let Some(kept) = self.loops.find(&loop_id).filter(|_| reason.is_some()) {
                    kept.leaving = false;
                    self.life.loops_kept = Some(error.clone()).filter(|_| reason == Some("kill"));
                    continue;
                }
            }
            self.loops.all.retain(|entry| entry.stored.id != loop_id);
            self.emit(Event::Loop(match reason {
                Some(reason) => LoopEvent::Cancelled { loop_id, at, reason },
                None => LoopEvent::Expired { loop_id, at },
            }));
        }
        call.into_iter().for_each(|call| self.settle(call, result.clone().map(|()| Reply::Done)));
    }

    fn report_loop_failure(&mut self, id: &str, phase: &'static str, code: Code, message: &str) {
        let Some(snapshot) = self.loops.find(id).map(|entry| entry.snapshot()) else { return };
        let (loop_id, at, message) = (id.into(), self.clock.epoch_ms(), message.into());
        self.emit(Event::Loop(LoopEvent::Failed { loop_id, at, phase, code, message, snapshot }));
    }

    /// Starts, stops or runs out one loop's clock.
    fn wind(&self, entry: &mut Loop) {
        let (now, ready, idle) =
            (self.clock.epoch_ms(), self.status == Status::Ready, entry.stored.request.mode == LoopMode::Idle);
        match entry.state {
            _ if !self.life.is_live() || !self.life.was_ready => entry.state = State::Waiting,
            _ if idle && !ready && !self.loops.firing => entry.state = State::Waiting,
            State::Waiting if ready || !idle => entry.schedule_from(now),
            State::Submitted(at) if ready => entry.schedule_from(if idle { now } else { at }),
            _ => {}
        }
        if let State::Scheduled(due) = entry.state
            && self.clock.reached(due)
        {
            entry.state = State::Due(due);
        }
    }

    pub(super) fn advance_loops(&mut self) {
        self.loops.firing &= self.status != Status::Ready || self.delivery.is_some();
        let mut all = std::mem::take(&mut self.loops.all);
        all.iter_mut().for_each(|entry| self.wind(entry));
        let live = self.life.is_live() && !self.life.is_starting();
        let expired = all
            .iter()
            .filter(|entry| live && !entry.leaving && self.clock.reached(entry.stored.created_at + LIFETIME_MS));
        let expired = expired.map(|entry| entry.stored.id.clone()).collect();
        self.loops.all = all;
        self.remove_loops(expired, None, None);
    }

    /// The loop that has been due for longest.
    pub(super) fn due_loop(&self) -> Option<usize> {
        let due = |(index, entry): (usize, &Loop)| match entry.state {
            State::Due(due) if !entry.leaving => Some((due, index)),
            _ => None,
        };
        self.loops.all.iter().enumerate().filter_map(due).min().map(|(_, index)| index)
    }

    pub(super) fn loop_operation(&mut self, index: usize) -> Option<Operation> {
        let stored = &self.loops.all.get(index)?.stored;
        let text = clean_prompt("message", &stored.request.message).ok()?;
        Operation::prompt(Caller::Loop(stored.id.clone()), Goal::Message, When::InOrder, text, Vec::new()).ok()
    }

    pub(super) fn loop_submitted(&mut self, id: &str, result: Result<()>) {
        let submitted_at = self.clock.epoch_ms();
        let Some(entry) = self.loops.find(id) else { return };
        let scheduled_due_at = if let State::Due(due) = entry.state { due } else { submitted_at };
        entry.state = State::Submitted(submitted_at);
        let snapshot = entry.snapshot();
        match result {
            Ok(()) => self.emit(Event::Loop(LoopEvent::Fired {
                loop_id: id.into(),
                scheduled_due_at,
                submitted_at,
                snapshot,
            })),
            Err(error) => self.report_loop_failure(id, "submission", Code::LoopSubmissionFailed, &error.message),
        }
    }
}
