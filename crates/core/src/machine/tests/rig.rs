//! Drives a machine as the driver does, with a virtual clock and everything in memory.
//!
//! Every test also checks that no call settles twice, that no hook is answered twice, and that no dialog is raised or
//! closed twice. In the feed, a turn's events lie between its one start and its one end. Once the agent is gone, every
//! call has settled, every dialog has closed, every turn has ended, and nothing is written.

use std::collections::HashMap;
use std::num::NonZeroU32;
pub use std::time::Duration;

pub use serde_json::{Value, json};

pub use super::asking::*;
pub use super::cli::*;
pub use crate::AgentKind::{Claude, Codex};
pub(crate) use crate::agents::View;
use crate::machine::{Clock, Effect, Machine, Setup};
use crate::process::executable::Version;
use crate::process::launcher::Ended;
pub(crate) use crate::screen::Report;
use crate::store::StoredLoop;
use crate::transcript::Lines;
pub use crate::{AgentKind, CallId, Code, Command, HookId, Message, Outcome, Reply, Status, TurnRequest, limits};
pub use crate::{Decider, Dialog, DialogKind, TurnPhase};
use crate::{Error, Event, Exit, Listeners, Options, Progress, Result, START_CALL, Started, TurnEvent, TurnResult};

/// The wall clock when a rig starts.
pub const EPOCH_MS: u64 = 1_800_000_000_000;
pub const ENTER: &str = "\r";
pub const ESCAPE: &str = "\x1b[27u";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const CLEAR: &str = "\x03";
pub const TICK: Duration = ms(1);
pub const HOUR: Duration = ms(3_600_000);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn timeout(ms: u32) -> Option<NonZeroU32> {
    NonZeroU32::new(ms)
}

pub fn request(prompt: &str) -> TurnRequest {
    TurnRequest { prompt: prompt.into(), ..TurnRequest::default() }
}

pub fn message(text: &str) -> Message {
    Message { text: text.into(), ..Message::default() }
}

/// Runs `test` on a ready session of each agent.
pub fn each(test: impl Fn(&mut Rig)) {
    AgentKind::ALL.into_iter().for_each(|kind| test(&mut Rig::ready(kind)));
}

/// The same, after a first turn. From then on a prompt and its Enter can go together.
pub fn each_later(test: impl Fn(&mut Rig)) {
    each(|rig| {
        rig.begin(request("zero"));
        rig.finish("Ready");
        rig.show(empty());
        test(rig);
    });
}

/// The same as `each`, on the oldest supported CLIs.
pub fn each_old(test: impl Fn(&mut Rig)) {
    AgentKind::ALL.into_iter().for_each(|kind| test(&mut Rig::old(kind)));
}

/// Keys that were written while a menu was on screen and no routine had it.
pub struct MenuKeys {
    pub keys: String,
    pub heading: String,
    /// The dialogs that were open.
    pub open: Vec<Dialog>,
}

pub struct Rig {
    pub machine: Machine,
    pub kind: AgentKind,
    /// The CLI sends no status reports, no `Interrupt` hook, and on Claude no turn ids.
    pub old: bool,
    pub now: Duration,
    /// How far the wall clock is ahead of the steady one, as after a suspend.
    pub slept_ms: u64,
    pub events: Vec<Event>,
    pub orders: Vec<u8>,
    pub stored: Vec<StoredLoop>,
    pub disk_full: bool,
    pub state_removals: u32,
    pub spilled: Option<String>,
    /// The number of the CLI's present turn.
    pub turn: u32,
    pub transcript: Lines,
    /// The dialogs that have been raised and have not closed.
    pub open: Vec<Dialog>,
    /// Each dialog that a decider was asked about, with the task that it was given.
    pub consulted: Vec<(String, String)>,
    /// The dialogs for which any decider was told to stop.
    pub dismissed: Vec<String>,
    pub menu_keys: Vec<MenuKeys>,
    /// The turns that have started in the feed and have not ended.
    fed: Vec<String>,
    writes: String,
    answers: HashMap<HookId, String>,
    settled: HashMap<CallId, Result<Reply>>,
    last_call: CallId,
    last_hook: HookId,
    pub ended: bool,
}

impl Rig {
    /// An agent that has been spawned and has printed nothing.
    pub fn launch(kind: AgentKind, change: impl FnOnce(&mut Setup)) -> Self {
        let mut setup = Setup {
            options: Options { agent: kind, ..Options::default() },
            version: Some(if kind == Claude { Version(2, 1, 358) } else { Version(0, 177, 4) }),
            started: Started { elwood_session_id: "session".into(), ..Started::default() },
            loops: Vec::new(),
            listeners: Listeners { attended: true, ..Listeners::default() },
            warnings: Vec::new(),
        };
        change(&mut setup);
        let mut rig = Self {
            kind,
            old: setup.version == Some(kind.agent().traits().minimum),
            stored: setup.loops.clone(),
            machine: Machine::new(setup, Clock::default()),
            now: Duration::ZERO,
            slept_ms: 0,
            events: Vec::new(),
            orders: Vec::new(),
            disk_full: false,
            state_removals: 0,
            spilled: None,
            turn: 0,
            transcript: Lines::default(),
            open: Vec::new(),
            consulted: Vec::new(),
            dismissed: Vec::new(),
            menu_keys: Vec::new(),
            fed: Vec::new(),
            writes: String::new(),
            answers: HashMap::new(),
            settled: HashMap::new(),
            last_call: START_CALL,
            last_hook: 0,
            ended: false,
        };
        rig.wake_at(Duration::ZERO);
        rig
    }

    pub fn ready_with(kind: AgentKind, change: impl FnOnce(&mut Setup)) -> Self {
        let mut rig = Self::launch(kind, change);
        rig.boot();
        assert_eq!(rig.status(), Status::Ready);
        rig
    }

    pub fn ready(kind: AgentKind) -> Self {
        Self::ready_with(kind, |_| {})
    }

    pub fn old(kind: AgentKind) -> Self {
        Self::ready_with(kind, |setup| setup.version = Some(kind.agent().traits().minimum))
    }

    pub fn act(&mut self) {
        loop {
            self.machine.advance();
            let mut answered = false;
            while let Some(effect) = self.machine.poll_effect() {
                answered |= !matches!(effect, Effect::Emit(_) | Effect::Write(_) | Effect::Answer(..));
                self.perform(effect);
            }
            if !answered {
                return;
            }
        }
    }

    fn perform(&mut self, effect: Effect) {
        let disk = |code: Code| if self.disk_full { Err(code.error("The disk is full.")) } else { Ok(()) };
        match effect {
            Effect::Emit(event) => {
                if let Event::Settled { call, result } = &event {
                    assert_eq!(self.settled.insert(*call, result.clone()), None, "call {call} settled twice");
                }
                if let Event::Dialog { request, phase, .. } = &event {
                    let known = self.open.extract_if(.., |open| open.id == request.id).count();
                    assert_eq!(known, usize::from(*phase == "closed"), "{phase} out of turn: {request:?}");
                    self.open.extend((*phase == "raised").then(|| (**request).clone()));
                }
                if let Event::Turn { turn_id, phase, .. } = &event {
                    let known = self.fed.extract_if(.., |id| id == turn_id).count();
                    assert_eq!(known == 0, matches!(**phase, TurnPhase::Started { .. }), "out of turn: {event:?}");
                    self.fed.extend((!matches!(**phase, TurnPhase::Ended { .. })).then(|| turn_id.clone()));
                }
                self.events.push(event);
            }
            Effect::Write(keys) => {
                let keys = String::from_utf8(keys).unwrap();
                assert!(!self.ended, "{keys:?} was written after the agent's end");
                self.writes += &keys;
                if let (View::Menu(menu), None) = (&self.machine.screen.view, &self.machine.routine) {
                    self.menu_keys.push(MenuKeys { keys, heading: menu.heading.clone(), open: self.open.clone() });
                }
            }
            Effect::Decide { dialog, task, .. } => self.consulted.push((dialog.id, task)),
            Effect::StopDeciding(id) => self.dismissed.push(id),
            Effect::Answer(id, reply) => assert_eq!(self.answers.insert(id, reply), None, "hook {id} answered twice"),
            Effect::Order(order) => self.orders.push(order),
            Effect::Stage { images, spill } => {
                let images = images.into_iter().filter_map(|image| image.path).collect();
                let file = spill.as_ref().map(|_| "/private/prompt.txt".into());
                let staged = disk(Code::InvalidImage).map(|()| (images, file));
                self.spilled = spill;
                self.machine.handle_staged(staged);
            }
            Effect::SaveLoops(change) => {
                let saved = disk(Code::LoopPersistenceFailed).map(|()| change.apply(&mut self.stored));
                self.machine.handle_loops_saved(change, saved);
            }
            Effect::RemoveState => {
                let removed = disk(Code::TeardownFailed).map(|()| self.state_removals += 1);
                self.machine.handle_state_removed(removed);
            }
            _ => {}
        }
    }

    pub fn epoch_ms(&self) -> u64 {
        EPOCH_MS + self.slept_ms + self.now.as_millis() as u64
    }

    /// Sets the clock, which the driver does whenever anything happens.
    pub fn set_clock(&mut self) {
        self.machine.clock.set(self.now, self.epoch_ms());
    }

    fn wake_at(&mut self, now: Duration) {
        self.now = now;
        self.set_clock();
        self.act();
    }

    /// Lets time pass. The machine is woken only at its own deadlines, so one that it forgets to ask for is missed.
    pub fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(wait) = self.machine.deadline().filter(|&wait| self.now + wait <= end) {
            assert!(!wait.is_zero(), "a deadline of zero would spin the driver");
            self.wake_at(self.now + wait);
        }
        self.now = end;
        self.set_clock();
    }

    pub fn call(&mut self, command: Command) -> CallId {
        self.last_call += 1;
        self.machine.handle_command(self.last_call, command);
        self.act();
        self.last_call
    }

    pub fn ask(&mut self, prompt: &str) -> CallId {
        self.call(Command::Turn(request(prompt)))
    }

    pub fn send(&mut self, text: &str) -> CallId {
        self.call(Command::SendMessage(message(text)))
    }

    pub fn steer(&mut self, text: &str) -> CallId {
        self.call(Command::SendGuidance(message(text)))
    }

    pub fn keys(&mut self, keys: &str) -> CallId {
        self.call(Command::SendKeys(keys.into()))
    }

    pub fn interrupt(&mut self) -> CallId {
        self.call(Command::Interrupt { timeout_ms: None, clear_queue: false })
    }

    /// From now on these hooks have a handler, which answers through `decide`.
    pub fn handle(&mut self, hooks: &[&str]) {
        let hooks = hooks.iter().map(|&name| name.into()).collect();
        self.call(Command::Listen(Listeners { hooks, attended: true, ..Listeners::default() }));
    }

    pub fn decide(&mut self, id: HookId, result: Value) {
        self.call(Command::HookResult { id, result: Ok(result) });
    }

    pub fn next_hook(&mut self) -> HookId {
        self.last_hook += 1;
        self.last_hook
    }

    pub fn exit(&mut self, exit_code: i32) {
        self.end(exit_code, 0, &[]);
    }

    pub fn end(&mut self, exit_code: i32, survivors: i32, lines: &[String]) {
        self.ended = true;
        self.machine.handle_end(Ended { exit: Exit { exit_code, signal: None }, group: 1, survivors }, lines);
        self.act();
    }

    /// The feed's starts and ends, as "origin: prompt" and "origin = text, or the error's code".
    pub fn feed(&self) -> Vec<String> {
        let line = |event: &Event| {
            let Event::Turn { origin, phase, .. } = event else { return None };
            match &**phase {
                TurnPhase::Started { prompt } => Some(format!("{origin:?}: {}", prompt.as_deref().unwrap_or_default())),
                TurnPhase::Event { .. } => None,
                TurnPhase::Ended { result: Some(result), error: None } => Some(format!("{origin:?} = {}", result.text)),
                TurnPhase::Ended { result: None, error: Some(error) } => Some(format!("{origin:?} = {:?}", error.code)),
                TurnPhase::Ended { .. } => panic!("a turn ends with a result or an error: {event:?}"),
            }
        };
        self.events.iter().filter_map(line).collect()
    }

    /// What has been written since this was last asked.
    pub fn written(&mut self) -> String {
        std::mem::take(&mut self.writes)
    }

    /// `None` while the hook is held.
    pub fn answer(&self, id: HookId) -> Option<&str> {
        self.answers.get(&id).map(String::as_str)
    }

    #[track_caller]
    pub fn answer_json(&self, id: HookId) -> Value {
        serde_json::from_str(self.answer(id).expect("the hook is held")).expect("the hook was let through")
    }

    pub fn result(&self, call: CallId) -> Option<&Result<Reply>> {
        self.settled.get(&call)
    }

    #[track_caller]
    pub fn assert_pending(&self, call: CallId) {
        assert_eq!(self.result(call), None);
    }

    #[track_caller]
    pub fn assert_done(&self, call: CallId) {
        assert_eq!(self.result(call), Some(&Ok(Reply::Done)));
    }

    #[track_caller]
    pub fn error(&self, call: CallId) -> &Error {
        self.result(call).expect("the call is pending").as_ref().expect_err("the call succeeded")
    }

    #[track_caller]
    pub fn turn_result(&self, call: CallId) -> &TurnResult {
        match self.result(call) {
            Some(Ok(Reply::Turn(result))) => result,
            other => panic!("expected a turn's result, got {other:?}"),
        }
    }

    /// The text of a turn that completed.
    #[track_caller]
    pub fn text(&self, call: CallId) -> &str {
        assert_eq!(self.turn_result(call).outcome, Outcome::Completed);
        &self.turn_result(call).text
    }

    pub fn progress(&self, wanted: CallId) -> Vec<TurnEvent> {
        let of_call = |event: &Event| match event {
            Event::Progress { call, progress: Progress::Turn(event) } if *call == wanted => Some(event.clone()),
            _ => None,
        };
        self.events.iter().filter_map(of_call).collect()
    }

    pub fn statuses(&self) -> Vec<Status> {
        let status = |event: &Event| if let Event::Status { status } = event { Some(*status) } else { None };
        self.events.iter().filter_map(status).collect()
    }

    pub fn status(&self) -> Status {
        self.statuses().pop().unwrap_or(Status::Starting)
    }

    pub fn warnings(&self) -> Vec<&'static str> {
        let code = |event: &Event| if let Event::Warning(warning) = event { Some(warning.code) } else { None };
        self.events.iter().filter_map(code).collect()
    }

    /// The labels of the activities of one kind.
    pub fn activities(&self, kind: &str) -> Vec<&str> {
        let labels = self.events.iter().filter_map(|event| match event {
            Event::Activity(activity) if activity.kind == kind => Some(activity.label.as_str()),
            _ => None,
        });
        labels.collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return eprintln!("agent: {:?}, old: {}, time: {:?}", self.kind, self.old, self.now);
        }
        if !self.ended {
            self.exit(1);
        }
        let pending: Vec<_> = (START_CALL..=self.last_call).filter(|&call| self.result(call).is_none()).collect();
        assert!(pending.is_empty(), "calls {pending:?} outlived {:?}", self.kind);
        assert_eq!(self.open, [], "dialogs outlived {:?}", self.kind);
        assert!(self.fed.is_empty(), "turns {:?} outlived {:?}", self.fed, self.kind);
        assert_eq!(self.machine.deadline(), None, "a timer outlived {:?}", self.kind);
    }
}
