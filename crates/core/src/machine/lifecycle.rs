//! A session's status, from its start to the end of its process tree.

use elwood_helper::order;
use serde_json::json;

use super::{Effect, Machine, Time};
use crate::agents::readable;
use crate::event::wire_name;
use crate::process::launcher::Ended;
use crate::{CallId, Code, Decision, Error, Event, Reply, Result, START_CALL, Started, Status, Warning, limits};

/// In order of force.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Shutdown {
    Stop,
    Kill,
    Teardown,
}

pub struct Life {
    pub started: Started,
    launched: Time,
    /// Present until `start` has settled.
    early_warnings: Option<Vec<Warning>>,
    /// Why `start` fails, once the agent is gone.
    refusal: Option<Error>,
    pub was_ready: bool,
    pub awaiting_ready: Vec<CallId>,
    dying: bool,
    stopping: Option<Time>,
    killing: Option<Time>,
    asked: Option<Shutdown>,
    waiting: Vec<(CallId, Shutdown)>,
    removing: bool,
    /// Why the loops that a kill should have cleared are still stored.
    pub loops_kept: Option<Error>,
    ended: Option<Ended>,
}

impl Life {
    pub fn new(started: Started, warnings: Vec<Warning>, launched: Time) -> Self {
        Self {
            started,
            launched,
            early_warnings: Some(warnings),
            refusal: None,
            was_ready: false,
            awaiting_ready: Vec::new(),
            dying: false,
            stopping: None,
            killing: None,
            asked: None,
            waiting: Vec::new(),
            removing: false,
            loops_kept: None,
            ended: None,
        }
    }

    pub fn id(&self) -> &str {
        &self.started.elwood_session_id
    }

    pub fn resumed(&self) -> bool {
        self.started.resumed
    }

    pub fn is_starting(&self) -> bool {
        self.early_warnings.is_some()
    }

    pub fn early_warnings(&mut self) -> Option<&mut Vec<Warning>> {
        self.early_warnings.as_mut()
    }

    pub fn is_live(&self) -> bool {
        self.ended.is_none() && self.asked.is_none()
    }

    /// Why a command that needs the agent fails now.
    pub fn not_running(&self) -> Error {
        self.refusal.clone().unwrap_or_else(|| Code::SessionNotRunning.error("The session has ended."))
    }
}

impl Machine {
    fn set_status(&mut self, to: Status, evidence: &'static str, reason: &'static str) {
        let from = self.status;
        let changes = from != to && (!from.is_final() || to == Status::TornDown);
        self.emit(Event::Decision(Decision { evidence, from, to: changes.then_some(to), reason }));
        if changes {
            self.status = to;
            self.emit(Event::Status { status: to });
            self.activity(("lifecycle", "status"), wire_name(to), json!({ "status": to }), None);
        }
    }

    /// Settles `start`.
    pub(super) fn announce_start(&mut self) {
        let Some(warnings) = self.life.early_warnings.take() else { return };
        self.set_status(Status::Running, "startup_usable", "the agent is running");
        self.emit(Event::Settled { call: START_CALL, result: Ok(Reply::Started(self.life.started.clone())) });
        warnings.into_iter().for_each(|warning| self.handle_warning(warning));
    }

    /// Ends a session that cannot be used.
    pub(super) fn refuse_start(&mut self, error: Error) {
        self.life.refusal = Some(error);
        self.begin_shutdown(Shutdown::Stop);
    }

    pub(super) fn update_status(&mut self) {
        if self.life.is_live() && self.life.is_starting() && self.clock.passed(self.life.launched, limits::START) {
            self.announce_start();
        }
        if self.life.is_starting() {
            return;
        }
        let submitted = self.delivery.as_ref().is_some_and(|delivery| delivery.has_begun());
        let working =
            submitted || self.turns.any_open() || self.screen.works_unprompted(&self.clock) || self.is_compacting();
        let (to, evidence, reason) = match self.status {
            _ if self.is_blocked() => (Status::Blocked, "blocking_prompt_shown", "a dialog waits for an answer"),
            // One dialog can give way to another.
            Status::Blocked if self.screen.composer().is_none() && !working && self.life.was_ready => return,
            Status::Blocked if working || !self.life.was_ready => {
                (Status::Running, "blocking_prompt_cleared", "the dialog closed, and the agent goes on")
            }
            Status::Blocked => (Status::Ready, "blocking_prompt_cleared", "the dialog closed"),
            _ if !self.life.was_ready => return,
            _ if submitted => (Status::Running, "caller_submitted", "a prompt was entered"),
            _ if working => (Status::Running, "rendered_turn_started", "the agent started to work"),
            _ => (Status::Ready, self.turns.last_ending.unwrap_or("initial_ready"), "the agent waits for input"),
        };
        if to != self.status {
            self.set_status(to, evidence, reason);
            self.turns.last_ending = self.turns.last_ending.or((to == Status::Ready).then_some("rendered_turn_ended"));
            if let Some(label) = self.dialogs.blocking().map(|open| open.label.clone()) {
                self.activity(("terminal", "attention"), label, json!({}), None);
            }
        }
    }

    pub fn was_ready(&self) -> bool {
        self.life.was_ready
    }

    /// The agent is going. Its end follows once all that it started has gone too.
    pub fn handle_dying(&mut self) {
        self.life.dying = true;
    }

    pub(super) fn report_readiness(&mut self) {
        let result = match self.block_error() {
            Some(error) => Err(error),
            None if self.status == Status::Ready && !self.life.dying => Ok(Reply::Done),
            None => return,
        };
        self.settle_readiness(&result);
    }

    fn settle_readiness(&mut self, result: &Result<Reply>) {
        std::mem::take(&mut self.life.awaiting_ready).into_iter().for_each(|call| self.settle(call, result.clone()));
    }

    pub(super) fn shut_down(&mut self, call: CallId, how: Shutdown) {
        self.life.waiting.push((call, how));
        if how >= Shutdown::Kill {
            self.clear_loops(if how == Shutdown::Kill { "kill" } else { "teardown" });
        }
        self.begin_shutdown(how);
    }

    fn begin_shutdown(&mut self, how: Shutdown) {
        if self.life.ended.is_some() {
            return;
        }
        if self.life.asked.is_none_or(|asked| asked < how) {
            self.life.asked = Some(how);
        }
        if how == Shutdown::Kill || self.life.killing.is_some() {
            self.force();
        } else if self.life.stopping.is_none() {
            self.life.stopping = Some(self.clock.now());
            self.effects.push_back(Effect::Order(order::STOP));
        }
    }

    fn force(&mut self) {
        self.life.killing = Some(self.clock.now());
        self.effects.push_back(Effect::Order(order::KILL));
    }

    pub(super) fn advance_shutdown(&mut self) {
        if self.is_clearing_loops() {
            return;
        }
        let failure = match (self.life.ended, self.life.killing, self.life.stopping) {
            (Some(Ended { survivors: 0, .. }), ..) => None,
            (Some(ended), ..) => Some(format!("{} of the agent's processes outlived SIGKILL.", ended.survivors)),
            (None, Some(since), _) if !self.life.waiting.is_empty() && self.clock.passed(since, limits::KILL) => {
                Some("The agent outlived SIGKILL.".into())
            }
            (None, None, Some(since)) if self.clock.passed(since, limits::STOP_GRACE) => return self.force(),
            _ => return,
        };
        let removes = self.life.ended.is_some() && self.life.waiting.iter().any(|&(_, how)| how == Shutdown::Teardown);
        if removes {
            if !std::mem::replace(&mut self.life.removing, true) {
                self.effects.push_back(Effect::RemoveState);
            }
            return;
        }
        let loops_kept = self.life.loops_kept.take();
        for (call, how) in std::mem::take(&mut self.life.waiting) {
            let error = failure.clone().map(|message| Code::TerminationFailed.error(message));
            self.settle(
                call,
                error.or(loops_kept.clone().filter(|_| how == Shutdown::Kill)).map_or(Ok(Reply::Done), Err),
            );
        }
    }

    pub fn handle_state_removed(&mut self, result: Result<()>) {
        self.life.removing = false;
        if result.is_ok() {
            self.set_status(Status::TornDown, "teardown_completed", "the session's state was removed");
        }
        let teardowns: Vec<_> = self.life.waiting.extract_if(.., |(_, how)| *how == Shutdown::Teardown).collect();
        teardowns.into_iter().for_each(|(call, _)| self.settle(call, result.clone().map(|()| Reply::Done)));
    }

    /// The process tree is gone, and all its output and records have been handled. `lines` is its last screen.
    pub fn handle_end(&mut self, ended: Ended, lines: &[String]) {
        let Ended { exit, group, survivors } = ended;
        let last_words = readable(lines);
        self.finish_turns_at_exit();
        if self.life.is_starting() && self.life.asked.is_none() && exit.exit_code != 0 {
            let cause = format!("exit code {}", exit.exit_code);
            let message = format!("{} ended with {cause} as it started.\n{last_words}", self.traits.title);
            let error = Code::StartFailed(self.kind).error(message.trim()).with("cause", cause);
            self.life.refusal = Some(error.with("exitCode", exit.exit_code).with("stderr", &last_words));
        }
        let dropped = self.traits.no_conversation.iter().any(|words| last_words.contains(words));
        if !self.life.was_ready && self.life.resumed() && dropped {
            let message = format!("{} no longer has this session's conversation in its home.", self.traits.title);
            self.life.refusal = Some(Code::ResumeUnavailable.error(message).with("stderr", &last_words));
        }
        match self.life.refusal.clone() {
            Some(error) if self.life.is_starting() => self.settle(START_CALL, Err(error)),
            _ => self.announce_start(),
        }
        self.life.ended = Some(ended);
        self.close_dialogs(|_| true, "unavailable");
        if survivors > 0 {
            let fields = json!({ "processGroupId": group, "errorCode": Code::TerminationFailed });
            self.warn("lifecycle", "reap_failed", "Some of the agent's processes could not be ended.", fields);
        }
        match self.life.asked {
            None => self.set_status(Status::Exited, "terminal_exited", "the agent ended by itself"),
            Some(Shutdown::Kill) => self.set_status(Status::Killed, "kill_completed", "the caller killed the agent"),
            Some(_) => self.set_status(Status::Stopped, "stop_completed", "the caller stopped the agent"),
        }
        self.activity(
            ("lifecycle", "terminal_exit"),
            exit.exit_code.to_string(),
            json!({ "exitCode": exit.exit_code }),
            None,
        );
        self.emit(Event::Exit(exit));

        let (title, never_ready) = (self.traits.title, !self.life.was_ready && self.life.asked.is_none());
        let exited = self.life.refusal.clone().unwrap_or_else(|| {
            let message = match self.life.asked {
                Some(_) => "The session was closed before the turn ended.".into(),
                None if never_ready => {
                    format!("{title} exited with code {} before it was ready.\n{last_words}", exit.exit_code)
                }
                None => format!("{title} exited with code {} before the turn ended.", exit.exit_code),
            };
            Code::AgentExited.error(message.trim()).with("exitCode", exit.exit_code).with("signal", exit.signal)
        });
        // A turn that the caller's own `close` overtook before it began never met the agent.
        let unbegun = if self.life.asked.is_some() { self.life.not_running() } else { exited.clone() };
        self.abandon_turns(&exited);
        self.fail_operations(&unbegun);
        self.settle_readiness(&Err(unbegun));
        self.end_interrupt();
        self.hooks = Default::default();
    }

    /// Whether `start` has failed, so that the session leaves no state behind.
    pub fn was_refused(&self) -> bool {
        self.life.is_starting() && self.life.ended.is_some()
    }
}
