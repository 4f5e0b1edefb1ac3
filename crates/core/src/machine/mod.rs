//! Every decision about a session, with no I/O and no reading of a clock.
//!
//! The driver sets the time, passes in what happened through a `handle_*` method, and calls [`Machine::advance`].
//! It then carries out each [`Effect`], and comes back by [`Machine::deadline`] at the latest. Handlers only note
//! evidence; `advance` draws the conclusions, so the order in which evidence arrives matters as little as it can.

mod activity;
mod answers;
mod clock;
mod commands;
mod compact;
mod delivery;
mod dialogs;
mod endings;
mod feed;
mod gather;
mod hooks;
mod interrupt;
mod lifecycle;
mod login;
mod loops;
mod models;
mod queue;
mod records;
mod routine;
mod schema;
mod screens;
mod stats;
#[cfg(test)]
mod tests;
mod text;
mod turn;
mod turns;

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

pub use clock::{Clock, Time};
pub use loops::LoopChange;
pub use schema::Schema;
pub use text::clean_prompt;

use crate::agents::{Agent, Reader, Traits};
use crate::process::executable::Version;
use crate::store::StoredLoop;
use crate::{
    AgentKind, CallId, Event, Hook, HookId, Image, Listeners, Options, Progress, Reply, Result, Size, Started, Status,
};

#[derive(Debug)]
pub enum Effect {
    Emit(Event),
    Write(Vec<u8>),
    /// Draw this as if the agent had printed it.
    Draw(Vec<u8>),
    Resize(Size),
    /// Reply to a request on the hook socket.
    Answer(HookId, String),
    CallHandler(HookId, Hook),
    /// Ask the decider, then call `handle_verdict`.
    Decide {
        dialog: Box<crate::Dialog>,
        task: String,
        limit: Duration,
    },
    /// The dialog with this id has closed.
    StopDeciding(String),
    Follow {
        transcript: PathBuf,
        skip_existing: bool,
    },
    /// Put these where the agent can read them, then call `handle_staged`.
    Stage {
        images: Vec<Image>,
        spill: Option<String>,
    },
    /// The agent has read the images that were staged.
    RemoveImages,
    /// The CLI's id for it, and its transcript.
    SaveConversation(Option<(String, PathBuf)>),
    /// Store this, then call `handle_loops_saved`.
    SaveLoops(LoopChange),
    /// Remove the session's state, then call `handle_state_removed`.
    RemoveState,
    /// Pass this order to the launcher.
    Order(u8),
}

/// What is known of a session once its agent is running.
pub struct Setup {
    pub options: Options,
    pub version: Option<Version>,
    pub started: Started,
    pub loops: Vec<StoredLoop>,
    pub listeners: Listeners,
    pub warnings: Vec<crate::Warning>,
}

pub struct Machine {
    pub clock: Clock,
    kind: AgentKind,
    agent: &'static dyn Agent,
    traits: &'static Traits,
    reader: Box<dyn Reader>,
    options: Options,
    version: Option<Version>,
    listeners: Listeners,

    status: Status,
    life: lifecycle::Life,
    screen: screens::Screens,
    hooks: hooks::Hooks,
    dialogs: dialogs::Dialogs,
    turns: turns::Turns,
    queue: queue::Queue,
    /// The one operation that may type.
    delivery: Option<delivery::Delivery>,
    /// What follows a command that Elwood typed for its own ends.
    routine: Option<routine::Routine>,
    interrupt: Option<interrupt::Interrupt>,
    loops: loops::Loops,
    numbers: stats::Numbers,

    activity_ids: activity::Ids,
    /// Warnings that are given once.
    warned: HashSet<String>,
    /// Results wait here for the status that they bring about.
    results: Vec<(CallId, Result<Reply>)>,
    effects: VecDeque<Effect>,
}

impl Machine {
    pub fn new(setup: Setup, clock: Clock) -> Self {
        let Setup { mut options, version, started, loops, listeners, warnings } = setup;
        let (kind, agent) = (options.agent, options.agent.agent());
        let persona = options.persona.take().filter(|_| !started.resumed);
        let dialogs = dialogs::Dialogs::new(options.deny_patterns());
        let mut machine = Self {
            dialogs,
            kind,
            agent,
            traits: agent.traits(),
            reader: agent.reader(),
            options,
            version,
            listeners,
            status: Status::Starting,
            life: lifecycle::Life::new(started, warnings, clock.now()),
            screen: screens::Screens::new(clock.now()),
            hooks: Default::default(),
            turns: Default::default(),
            queue: Default::default(),
            delivery: None,
            routine: None,
            interrupt: None,
            loops: loops::Loops::new(loops),
            numbers: Default::default(),
            activity_ids: Default::default(),
            warned: HashSet::new(),
            results: Vec::new(),
            effects: VecDeque::new(),
            clock,
        };
        machine.emit(Event::Launched(machine.life.started.clone()));
        if let Some(text) = persona {
            machine.enqueue_persona(text);
        }
        machine
    }

    /// Acts on everything that is known now.
    pub fn advance(&mut self) {
        loop {
            self.clock.forget_deadline();
            let before = self.effects.len();
            if self.life.is_live() {
                self.watch_screen();
                self.advance_answers();
                self.finish_turns();
                self.advance_delivery();
                self.advance_routine();
                self.advance_interrupt();
                self.update_status();
                self.report_readiness();
                self.expire_operations();
            }
            self.advance_shutdown();
            self.advance_loops();
            self.report_numbers();
            for (call, result) in std::mem::take(&mut self.results) {
                self.emit(Event::Settled { call, result });
            }
            let dispatched = self.life.is_live() && self.dispatch();
            // After `dispatch`, so that input which can go now goes ahead of the next tool.
            let dialogs = self.dialogs.open.len();
            self.release_hooks();
            // A dialog that opens unraised has no effect yet, and its hook may be due to go.
            let opened = self.dialogs.open.len() > dialogs;
            if !dispatched && !opened && self.effects.len() == before && self.results.is_empty() {
                return;
            }
        }
    }

    pub fn poll_effect(&mut self) -> Option<Effect> {
        self.effects.pop_front()
    }

    /// How long from now until a bound runs out.
    pub fn deadline(&self) -> Option<Duration> {
        self.clock.until_deadline()
    }

    fn emit(&mut self, event: Event) {
        self.effects.push_back(Effect::Emit(event));
    }

    fn write(&mut self, keys: impl Into<Vec<u8>>) {
        self.effects.push_back(Effect::Write(keys.into()));
    }

    fn progress(&mut self, call: CallId, progress: Progress) {
        self.emit(Event::Progress { call, progress });
    }

    fn settle(&mut self, call: CallId, result: Result<Reply>) {
        self.results.push((call, result));
    }
}

const ENTER: &str = "\r";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
/// A bare ESC could be read as the start of whatever is written next.
pub const ESCAPE: &str = "\x1b[27u";

pub fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}
