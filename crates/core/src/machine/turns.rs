//! The agent's open turns, as hooks tell of them.
//!
//! Hooks run ahead of the transcript, so a turn can begin while the one before still waits for its records. Turns are
//! found by the CLI's own id for them, and finish in order.

use std::collections::VecDeque;

use serde_json::Value;

use super::text::Fingerprint;
use super::turn::{Displayed, Ending, Owner, Surroundings, Turn};
use super::{Effect, Machine, Time};
use crate::agents::Failure;
use crate::json::Fields;
use crate::screen::Report;
use crate::{CallId, Code, Hook, Origin, Progress, TurnEvent, TurnPhase, limits};

/// Late hooks and records of this many finished turns are known for what they are.
const REMEMBERED: usize = 32;

/// Input that the CLI has queued, until the transcript shows which turn took it.
pub struct Expected {
    pub fingerprint: Fingerprint,
    pub sender: Sender,
    since: Time,
    /// The transcript shows it in the CLI's queue.
    recorded: bool,
}

/// Who a prompt is from, and who waits for its answer.
pub struct Sender {
    pub origin: Origin,
    pub owner: Option<Owner>,
}

#[derive(Default)]
pub struct Turns {
    pub open: VecDeque<Turn>,
    pub expected: Vec<Expected>,
    finished: VecDeque<String>,
    /// The turn that the transcript has reached.
    pub recording: Option<String>,
    pub any_begun: bool,
    pub has_images: bool,
    pub last_end: Option<Time>,
    /// The evidence on which the last turn ended.
    pub last_ending: Option<&'static str>,
    /// How many have finished.
    pub count: u64,
}

impl Turns {
    pub fn any_open(&self) -> bool {
        !self.open.is_empty() || !self.expected.is_empty()
    }

    /// Whether a turn is running that more input could join.
    pub fn takes_input(&self) -> bool {
        self.open.back().is_some_and(|turn| !turn.is_over() && !turn.escaped)
    }

    /// Without an id, the latest turn.
    pub fn find(&mut self, id: Option<&str>) -> Option<&mut Turn> {
        self.position(id).map(|index| &mut self.open[index])
    }

    pub fn position(&self, id: Option<&str>) -> Option<usize> {
        self.open.iter().rposition(|turn| id.is_none() || turn.id.is_none() || turn.id.as_deref() == id)
    }

    pub fn is_finished(&self, id: Option<&str>) -> bool {
        self.finished.iter().any(|finished| Some(finished.as_str()) == id)
    }

    pub fn expect(&mut self, fingerprint: Fingerprint, sender: Sender, since: Time) {
        self.expected.push(Expected { fingerprint, sender, since, recorded: false });
    }

    pub fn note_enqueued(&mut self, text: &Fingerprint) {
        let input = self.expected.iter_mut().find(|input| !input.recorded && input.fingerprint == *text);
        input.into_iter().for_each(|input| input.recorded = true);
    }

    /// Takes the oldest turn, which is over.
    pub fn retire(&mut self, now: Time, completed: bool) -> Option<Turn> {
        let turn = self.open.pop_front()?;
        self.finished.extend(turn.id.clone());
        self.finished.drain(..self.finished.len().saturating_sub(REMEMBERED));
        self.last_ending = Some(if completed && turn.stops > 0 { "hook_turn_ended" } else { "rendered_turn_ended" });
        (self.last_end, self.count) = (Some(now), self.count + 1);
        Some(turn)
    }

    pub fn note_report(&mut self, report: Report) {
        for turn in &mut self.open {
            turn.worked |= report == Report::Working;
            turn.idle_after_stop = report == Report::Idle;
        }
    }

    pub fn note_escape(&mut self) {
        self.open.iter_mut().for_each(|turn| turn.escaped = true);
    }

    pub fn owners(&mut self) -> impl Iterator<Item = &mut Option<Owner>> {
        self.open
            .iter_mut()
            .map(|turn| &mut turn.owner)
            .chain(self.expected.iter_mut().map(|input| &mut input.sender.owner))
    }

    pub fn owner(&mut self, call: CallId) -> Option<&mut Owner> {
        self.owners().flatten().find(|owner| owner.call == call)
    }
}

impl Machine {
    pub(super) fn open_turn(&mut self, id: Option<&str>) -> Option<&mut Turn> {
        let anchored = id.is_some() && self.turns.recording.as_deref() == id;
        let (since, worked) = (self.clock.now(), self.screen.is_working());
        (self.turns.any_begun, self.screen.person_entered) = (true, None);
        self.turns.open.push_back(Turn { id: id.map(str::to_owned), since, anchored, worked, ..Turn::default() });
        self.turns.open.back_mut()
    }

    /// The turn with this id, which is opened if it is new.
    pub(super) fn turn(&mut self, id: Option<&str>) -> Option<&mut Turn> {
        match self.turns.find(id).map(drop) {
            Some(()) => self.turns.find(id),
            None if self.turns.is_finished(id) => None,
            None => self.open_turn(id),
        }
    }

    pub(super) fn turn_id<'a>(&self, hook: &'a Hook) -> Option<&'a str> {
        hook.payload.text(self.traits.turn_field)
    }

    /// Whether a caller's input has left the composer and not reached the queue, so that a tool's result would pass it.
    pub(super) fn input_awaits_queue(&self) -> bool {
        let on_its_way = |input: &Expected| {
            input.sender.origin == Origin::Api
                && !input.recorded
                && !self.clock.passed(input.since, limits::QUEUE_RECORD)
        };
        self.traits.records_queue && self.turns.takes_input() && self.turns.expected.iter().any(on_its_way)
    }

    /// Notes a hook of the main conversation as it arrives.
    pub(super) fn note_hook(&mut self, hook: &Hook) {
        let (id, now) = (self.turn_id(hook), self.clock.now());
        match hook.name.as_str() {
            "UserPromptSubmit" => self.note_receipt(id, hook.payload.text("prompt").unwrap_or_default()),
            "PreToolUse" | "Stop" | "StopFailure" => {
                let Some(turn) = self.turn(id) else { return };
                turn.ending.take_if(|(ending, _)| matches!(ending, Ending::Stopped { .. }));
                turn.calls.extend(hook.payload.owned("tool_use_id"));
            }
            "PostToolUse" => {
                let call = hook.payload.text("tool_use_id").unwrap_or_default();
                self.turns.open.iter_mut().for_each(|turn| _ = turn.commands.remove(call));
            }
            "MessageDisplay" => self.note_display(id, &hook.payload),
            "Interrupt" => {
                if let Some(turn) = self.turns.find(id) {
                    turn.ending = Some((Ending::Interrupted, now));
                }
            }
            _ => {}
        }
    }

    fn note_receipt(&mut self, id: Option<&str>, prompt: &str) {
        self.note_task(prompt);
        let (fingerprint, now) = (Fingerprint::of(prompt), self.clock.now());
        let expected = self.turns.expected.iter().position(|input| input.fingerprint == fingerprint);
        // Without ids, a prompt after the end of a turn is all that tells of the next.
        let is_new = id.is_none() && self.turns.open.back().is_none_or(Turn::is_over);
        let turn = if is_new { self.open_turn(id) } else { self.turn(id) };
        let begins_turn = turn.is_some_and(|turn| !std::mem::replace(&mut turn.prompted, true) && !turn.has_output);
        let sender = match (self.claim_receipt(&fingerprint), expected) {
            (Some(sender), _) => sender,
            (None, Some(index)) if begins_turn => self.turns.expected.remove(index).sender,
            (None, Some(_)) => return,
            (None, None) => Sender { origin: self.foreign_origin(prompt), owner: None },
        };
        match self.turns.position(id).filter(|_| begins_turn) {
            Some(index) => self.give_turn(index, sender, prompt),
            None => self.turns.expect(fingerprint, sender, now),
        }
    }

    /// What the turn at `index` produces from now on answers `prompt`.
    pub(super) fn give_turn(&mut self, index: usize, Sender { origin, owner }: Sender, prompt: &str) {
        let turn = &mut self.turns.open[index];
        turn.owner = owner.or(turn.owner.take());
        self.start_in_feed(index, origin, Some(prompt));
    }

    fn note_display(&mut self, id: Option<&str>, piece: &Value) {
        let Some(turn) = self.turns.find(id) else { return };
        let message_id = piece.owned("message_id").unwrap_or_default();
        let index = turn.displayed.iter().rposition(|message| message.id == message_id).unwrap_or_else(|| {
            turn.displayed.push(Displayed { id: message_id, ..Displayed::default() });
            turn.displayed.len() - 1
        });
        let message = &mut turn.displayed[index];
        message.ahead.insert(piece.count("index"), piece.owned("delta").unwrap_or_default());
        message.last = message.last.or(piece.flag("final").then(|| piece.count("index")));
        let known = message.text.len();
        while let Some(delta) = message.ahead.remove(&message.next) {
            message.text += &delta;
            message.next += 1;
        }
        let text = message.text[known..].to_owned();
        if let Some(call) =
            turn.owner.as_ref().filter(|owner| owner.partial && !text.is_empty()).map(|owner| owner.call)
        {
            let (entry, event) = (turn.feed.clone(), TurnEvent::TextDelta { text, message: index });
            self.feed(entry, || TurnPhase::Event { event: event.clone() });
            self.progress(call, Progress::Turn(event));
        }
    }

    /// Notes that a hook of the main conversation was answered. `refusal` is the reason if it was blocked.
    pub(super) fn note_release(&mut self, hook: &Hook, refusal: Option<&str>) {
        let (id, now) = (self.turn_id(hook), self.clock.now());
        match (hook.name.as_str(), refusal) {
            ("Stop", _) => {
                let Some(turn) = self.turns.find(id) else { return };
                (turn.stops, turn.idle_after_stop) = (turn.stops + 1, false);
                let (last_text, background) =
                    (hook.payload.owned("last_assistant_message"), !hook.payload.list("background_tasks").is_empty());
                if refusal.is_none() && turn.ending.is_none() {
                    turn.ending = Some((Ending::Stopped { last_text, background }, now));
                }
            }
            ("PreToolUse" | "PermissionRequest", Some(_)) => {
                let call = self.hooks.tool_id_of(hook);
                if let Some((turn, call)) = self.turns.find(id).zip(call) {
                    turn.commands.remove(&call);
                    turn.refused.insert(call);
                }
            }
            ("PreToolUse", None) if hook.tool.as_deref() == Some("Bash") => {
                self.turns
                    .find(id)
                    .into_iter()
                    .for_each(|turn| turn.commands.extend(hook.payload.owned("tool_use_id")));
            }
            ("UserPromptSubmit", Some(reason)) => {
                let fingerprint = Fingerprint::of(hook.payload.text("prompt").unwrap_or_default());
                if !self.turns.expected.iter().any(|input| input.fingerprint == fingerprint) {
                    self.note_refusal(reason, false);
                }
            }
            _ => {}
        }
    }

    pub(super) fn note_refusal(&mut self, reason: &str, recorded: bool) {
        let now = self.clock.now();
        if let Some(turn) = self.turns.open.iter_mut().find(|turn| turn.prompted && !turn.prompt_recorded) {
            turn.ending.get_or_insert((Ending::Failed(Failure::refused(reason)), now));
            turn.closed = turn.closed.or(recorded.then_some(now));
        }
    }

    pub(super) fn finish_turns(&mut self) {
        while let Some(turn) = self.turns.open.front() {
            let followed = self.turns.open.len() > 1 || !self.turns.expected.is_empty();
            let holding = self.hooks.is_holding();
            let needs_records = self.listeners.turns || self.listeners.activity || self.options.max_tokens.is_some();
            let around = Surroundings {
                clock: &self.clock,
                screen: &self.screen,
                traits: self.traits,
                followed,
                holding,
                needs_records,
            };
            let Some(verdict) = turn.verdict(&around) else { break };
            self.finish_turn(verdict);
        }
        self.expire_expected();
        let clock = &self.clock;
        let overdue = |slot: &mut Option<Owner>| {
            let error = slot.as_ref().and_then(|owner| owner.lateness(owner.since, clock))?;
            Some((slot.take()?.call, Err(error)))
        };
        self.results.extend(self.turns.owners().filter_map(overdue));
        if self.delivery.is_none() && !self.turns.any_open() && std::mem::take(&mut self.turns.has_images) {
            self.effects.push_back(Effect::RemoveImages);
        }
    }

    /// Queued input that no turn took was refused, or went back to the composer.
    fn expire_expected(&mut self) {
        let Some(last) = self.turns.expected.last().filter(|_| self.turns.open.is_empty()) else { return };
        let since = last.since.max(self.turns.last_end.unwrap_or_default());
        if self.clock.passed(since, if self.screen.is_working() { limits::RECEIPT } else { limits::QUEUED_START }) {
            self.fail_turns(&Code::DeliveryUnknown.error("The agent queued the prompt, and no turn took it up."));
            self.turns.expected.clear();
        }
    }
}
