//! The control queue: what waits to be typed, and when it may be.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::json;

use super::turn::Owner;
use super::{ESCAPE, Machine, Time, clean_prompt, compact, login, models};
use crate::{CallId, Code, Error, Image, Reply, Result, Status, limits};

#[derive(Debug, Clone, PartialEq)]
pub enum Caller {
    Call(CallId),
    /// Elwood's own prompt, with the warning to give if it fails.
    Elwood(&'static str),
    Loop(String),
}

const CLEAN_UP: Caller = Caller::Elwood("command_not_stopped");
const PERSONA: Caller = Caller::Elwood("persona_failed");

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum When {
    /// At `ready`, after everything that was asked for earlier.
    InOrder,
    /// At `ready`, ahead of waiting messages.
    Idle,
    /// As soon as it is safe, even during a turn.
    Now,
}

pub enum Goal {
    Message,
    Turn(Box<Owner>),
    Command,
    Compact(compact::Compaction),
    Models(models::Picker),
    Login(login::Login),
}

/// Who asked for what, and how long they will wait.
pub struct Task {
    pub caller: Caller,
    pub goal: Goal,
    pub limit: Option<(Time, Duration)>,
}

pub struct Operation {
    pub task: Task,
    pub when: When,
    pub text: String,
    pub images: Vec<Image>,
    image_bytes: usize,
}

#[derive(Default)]
pub struct Queue {
    operations: VecDeque<Operation>,
    cleared: Option<Time>,
    warned_of_draft: bool,
    /// A person's keys that came while Elwood's text was in the composer.
    held_keys: Vec<u8>,
}

impl Operation {
    pub fn prompt(caller: Caller, goal: Goal, when: When, text: String, images: Vec<Image>) -> Result<Self> {
        let image_bytes = crate::images::validate(&images)?;
        Ok(Self { task: Task { caller, goal, limit: None }, when, text, images, image_bytes })
    }

    pub fn within(mut self, since: Time, limit: Duration) -> Self {
        self.task.limit = Some((since, limit));
        self
    }
}

impl Task {
    pub fn is_turn(&self) -> bool {
        matches!(self.goal, Goal::Turn(_))
    }

    pub fn owns_screen(&self) -> bool {
        matches!(self.goal, Goal::Models(_) | Goal::Login(_))
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.goal, Goal::Message | Goal::Turn(_))
    }
}

impl Machine {
    pub(super) fn enqueue(&mut self, operation: Operation) -> Result<()> {
        let waiting = || self.queue.operations.iter().chain([&operation]);
        if !self.agent.takes_whole(&operation.text) && !self.agent.reads_files(&self.options) {
            let message =
                format!("The prompt is too long for {}, which has no tool to read it from a file.", self.traits.title);
            return Err(Code::PromptTooLarge.error(message).with("bytes", operation.text.len()));
        }
        if waiting().count() > limits::QUEUED_OPERATIONS
            || waiting().map(|op| op.text.len()).sum::<usize>() > limits::QUEUED_BYTES
        {
            return Err(Code::InputQueueFull.error("The queue is full: it holds 1,024 operations or 8 MiB of text."));
        }
        if waiting().map(|op| op.image_bytes).sum::<usize>() > limits::QUEUED_IMAGE_BYTES {
            return Err(Code::InvalidImage.error("The images that wait in the queue would come to over 200 MiB."));
        }
        self.queue.operations.push_back(operation);
        Ok(())
    }

    pub(super) fn enqueue_persona(&mut self, text: String) {
        let persona = |text| Operation::prompt(PERSONA, Goal::Message, When::InOrder, text, Vec::new());
        if let Err(error) =
            clean_prompt("persona", &text).and_then(persona).and_then(|operation| self.enqueue(operation))
        {
            self.answer(PERSONA, Err(error));
        }
    }

    /// Sends a prompt of Elwood's own ahead of all else. Its answer goes to whoever waited for the turn before it.
    pub(super) fn follow_up(&mut self, text: String, owner: Option<Owner>) {
        let (caller, goal) = match owner {
            Some(owner) => (Caller::Call(owner.call), Goal::Turn(Box::new(owner.continuing()))),
            None => (Caller::Elwood("denial_not_delivered"), Goal::Message),
        };
        let task = Task { caller, goal, limit: None };
        self.queue.operations.push_front(Operation { task, when: When::Now, text, images: Vec::new(), image_bytes: 0 });
    }

    /// Puts the command that completes an interrupt at the head of the queue.
    pub(super) fn enqueue_clean_up(&mut self, command: &str) {
        let task = Task { caller: CLEAN_UP, goal: Goal::Command, limit: None };
        self.queue.operations.push_front(Operation {
            task,
            when: When::Idle,
            text: command.into(),
            images: Vec::new(),
            image_bytes: 0,
        });
    }

    pub(super) fn clean_up_is_next(&self) -> bool {
        self.queue.operations.front().is_some_and(|first| first.task.caller == CLEAN_UP)
    }

    pub(super) fn clear_queue(&mut self, error: &Error) {
        let cleared: Vec<Operation> = std::mem::take(&mut self.queue.operations).into();
        for operation in cleared {
            match operation.task.caller {
                Caller::Call(call) => self.settle(call, Err(error.clone())),
                _ if operation.task.caller == CLEAN_UP => self.queue.operations.push_back(operation),
                _ => {}
            }
        }
    }

    pub(super) fn answer(&mut self, caller: Caller, result: Result<Reply>) {
        match (caller, result) {
            (Caller::Call(call), result) => self.settle(call, result),
            (Caller::Loop(id), result) => self.loop_submitted(&id, result.map(drop)),
            (Caller::Elwood(code), Err(error)) if self.life.is_live() => {
                self.warn("lifecycle", code, error.message, json!({ "errorCode": error.code }));
            }
            (Caller::Elwood(_), _) => {}
        }
    }

    /// Whether anything waits to be typed, or has been and is being followed.
    pub(super) fn has_work(&self) -> bool {
        self.routine.is_some() || !self.queue.operations.is_empty()
    }

    /// Whether a key written now could reach nothing but the composer.
    pub(super) fn may_type(&self) -> bool {
        self.screen.composer().is_some()
            && self.dialogs.open.is_empty()
            && !(self.screen.reports_dialog() && self.turns.any_open())
            && !self.hooks.tool_may_ask(&self.clock)
    }

    /// Whether input for the running turn is kept back by nothing but a screen that is being drawn.
    pub(super) fn input_awaits_frame(&self) -> bool {
        self.turns.takes_input()
            && self.queue.operations.iter().any(|op| op.when == When::Now)
            && self.screen.is_redrawing(&self.clock)
    }

    /// Starts the next operation if one can go, and tells whether it did.
    pub(super) fn dispatch(&mut self) -> bool {
        if self.delivery.as_ref().is_none_or(|delivery| delivery.is_entered()) && !self.queue.held_keys.is_empty() {
            let keys = std::mem::take(&mut self.queue.held_keys);
            self.person_types(keys);
        }
        let interrupting = self.interrupt.is_some() && !(self.clean_up_is_next() && self.status == Status::Ready);
        if self.delivery.is_some() || self.routine.is_some() || interrupting || !self.life.was_ready {
            return false;
        }
        let ready = self.status == Status::Ready;
        let operations = &self.queue.operations;
        let persona = operations.front().is_some_and(|first| first.task.caller == PERSONA);
        // Input that meets the very end of a turn is neither part of it nor sure to start the next.
        let passes =
            |op: &Operation| (ready && op.when != When::InOrder) || (op.when == When::Now && self.turns.takes_input());
        let next =
            operations.iter().position(passes).filter(|_| !persona).or((ready && !operations.is_empty()).then_some(0));
        let due = self.due_loop().filter(|_| ready);
        if (next.is_none() && due.is_none()) || !self.may_type() || !self.composer_is_free() {
            return false;
        }
        let operation =
            next.and_then(|index| self.queue.operations.remove(index)).or_else(|| self.loop_operation(due?));
        operation.map(|operation| self.deliver(operation)).is_some()
    }

    /// Clears what Elwood left in the composer, and waits for a person to finish with theirs.
    fn composer_is_free(&mut self) -> bool {
        if self.screen.has_draft() == Some(false) {
            self.queue.warned_of_draft = false;
            return self.screen.has_echoed(&self.clock)
                && self.clock.clear_of(self.screen.person_entered, limits::PERSONS_TURN);
        }
        if !self.screen.composer_ours {
            if !std::mem::replace(&mut self.queue.warned_of_draft, true) {
                let message = "A message waits, because the composer holds a person's draft.";
                self.warn("terminal", "draft_in_composer", message, json!({}));
            }
        } else if self.status == Status::Ready
            && self.clock.passed(self.screen.since, limits::LEFTOVER)
            && self.clock.clear_of(self.turns.last_end, limits::LEFTOVER)
            && self.clock.clear_of(self.queue.cleared, limits::CLEAR_GAP)
        {
            self.queue.cleared = Some(self.clock.now());
            self.write("\x03");
        }
        false
    }

    pub(super) fn person_types(&mut self, keys: Vec<u8>) {
        if self.delivery.as_ref().is_some_and(|delivery| !delivery.is_entered())
            && !self.is_blocked()
            && self.screen.menu().is_none()
        {
            return self.queue.held_keys.extend(keys);
        }
        if [ESCAPE.as_bytes(), b"\x1b", b"\x03"].contains(&&*keys) {
            self.turns.note_escape();
            self.screen.person_typed = Some(self.clock.now());
            self.queue.cleared = self.screen.person_typed.filter(|_| keys == b"\x03").or(self.queue.cleared);
        } else if !is_terminal_report(&keys) {
            self.screen.person_typed = Some(self.clock.now());
            self.screen.composer_ours = false;
        }
        if !is_terminal_report(&keys) {
            if self.screen.submits(&keys) && !self.turns.any_open() {
                self.screen.person_entered = Some(self.clock.now());
            }
            self.screen.expect_echo(&keys, self.clock.now());
        }
        self.screen.keyed |= self.screen.person_typed == Some(self.clock.now());
        self.write(keys);
    }

    /// Fails what has run out of time, and turns that are blocked with nobody to answer.
    pub(super) fn expire_operations(&mut self) {
        let (is_blocked, attended) = (self.is_blocked(), self.listeners.attended);
        let tasks =
            self.queue.operations.iter_mut().map(|op| &mut op.task).chain(self.delivery.as_mut().map(|d| &mut d.task));
        let waiting =
            tasks.filter_map(|task| if let Goal::Turn(owner) = &mut task.goal { Some(&mut **owner) } else { None });
        for owner in waiting.chain(self.turns.owners().flatten()) {
            owner.attended = is_blocked && (attended || owner.attended);
        }
        let blocked = self.block_error();
        if let Some(error) = &blocked {
            let alone: Vec<Owner> =
                self.turns.owners().filter_map(|owner| owner.take_if(|owner| !owner.attended)).collect();
            alone.iter().for_each(|owner| self.fail_owner(owner, error.clone()));
        }
        self.fail_tasks(|machine, task| {
            let code = match &task.goal {
                Goal::Turn(owner) => return blocked.clone().filter(|_| !owner.attended),
                Goal::Compact(_) => Code::CompactFailed,
                Goal::Models(_) => Code::ModelAutomationFailed,
                Goal::Login(_) => Code::LoginTimeout,
                Goal::Message | Goal::Command => return None,
            };
            let (since, limit) = task.limit?;
            let message =
                || format!("It did not finish within {} ms; the session is {:?}.", limit.as_millis(), machine.status);
            machine.clock.passed(since, limit).then(|| code.error(message()).with("timeoutMs", limit.as_millis()))
        });
    }

    pub(super) fn first_queued_turn(&self) -> Option<CallId> {
        self.queue
            .operations
            .iter()
            .find_map(|op| if let Goal::Turn(owner) = &op.task.goal { Some(owner.call) } else { None })
    }

    /// Takes a call out of the queue, if it is still there.
    pub(super) fn withdraw(&mut self, call: CallId) -> bool {
        let index = self.queue.operations.iter().position(|op| op.task.caller == Caller::Call(call));
        index.and_then(|index| self.queue.operations.remove(index)).is_some()
    }

    /// For the agent's end. `turn_error` is for turns.
    pub(super) fn fail_operations(&mut self, turn_error: &Error) {
        self.fail_tasks(|machine, task| {
            Some(if task.is_turn() { turn_error.clone() } else { machine.life.not_running() })
        });
        self.routine = None;
    }

    fn fail_tasks(&mut self, error_for: impl Fn(&Self, &Task) -> Option<Error>) {
        if let Some(error) = self.routine.as_ref().and_then(|routine| error_for(self, &routine.task)) {
            self.end_routine(Err(error));
        }
        if let Some(error) = self.delivery.as_ref().and_then(|delivery| error_for(self, &delivery.task)) {
            self.fail_delivery(error);
        }
        let mut index = 0;
        while let Some(operation) = self.queue.operations.get(index) {
            match error_for(self, &operation.task).and_then(|error| Some((error, self.queue.operations.remove(index)?)))
            {
                Some((error, operation)) => self.answer(operation.task.caller, Err(error)),
                None => index += 1,
            }
        }
    }
}

/// Whether a viewer's terminal sent this by itself, or for the mouse: focus, theme and mouse reports.
fn is_terminal_report(keys: &[u8]) -> bool {
    let is_report =
        |sequence: &[u8]| matches!(sequence, b"[I" | b"[O" | [b'[', b'<', .., b'M' | b'm'] | [b'[', b'?', .., b'n']);
    keys.strip_prefix(b"\x1b").map_or(keys.is_empty(), |rest| rest.split(|&byte| byte == 0x1b).all(is_report))
}
