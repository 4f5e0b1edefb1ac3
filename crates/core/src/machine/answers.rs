//! Finds the one answer that a dialog gets, and gives it by hook or by keys.

use serde_json::{Value, json};

use super::dialogs::{Source, State, not_found};
use super::turn::Turn;
use super::{DOWN, ENTER, ESCAPE, Effect, Machine, Time, UP};
use crate::agents::{Keys, MenuKind, Typing, View};
use crate::deciders::approval;
use crate::dialog::{ALLOW, Resolution};
use crate::{Answer, CallId, Code, Decider, Dialog, DialogKind, Reply, Result, Tool, limits};

/// A decider is given this many prompts, and this much of each.
const TASK_PROMPTS: usize = 8;
const TASK_CHARS: usize = 8000;

pub struct Answering {
    answer: Answer,
    resolution: Resolution,
    by: &'static str,
    pub call: Option<CallId>,
    since: Time,
    pub was_blocking: bool,
    /// The answer has been given, and it only remains to see the dialog go.
    pub confirmed: bool,
    by_hook: bool,
    typing: Typing,
}

/// What `allow_session` covers: the same tool on the same file, or with the same input but for its description.
fn session_key(dialog: &Dialog) -> Option<String> {
    let Tool { name, mut input } = dialog.tool.clone()?;
    input.as_object_mut().map(|fields| fields.remove("description"));
    let file = input.get("file_path").filter(|_| !name.starts_with("mcp__"));
    Some(format!("{name} {}", file.unwrap_or(&input)))
}

impl Machine {
    pub(super) fn note_task(&mut self, prompt: &str) {
        if self.options.decider.is_some() {
            let prompts = &mut self.dialogs.prompts;
            prompts.push(prompt.chars().take(TASK_CHARS).collect());
            prompts.drain(..prompts.len().saturating_sub(TASK_PROMPTS));
        }
    }

    fn was_allowed(&self, index: usize) -> bool {
        session_key(&self.dialogs.open[index].dialog).is_some_and(|key| self.dialogs.allowed.contains(&key))
    }

    /// Whether the dialog will be answered with no person.
    pub(super) fn answers_itself(&self, index: usize) -> bool {
        self.options.decider.is_some() || self.was_allowed(index)
    }

    /// Starts on the answer to a dialog that was just raised.
    pub(super) fn seek_answer(&mut self, index: usize) {
        let dialog = self.dialogs.open[index].dialog.clone();
        if !matches!(dialog.kind, DialogKind::Permission | DialogKind::Question | DialogKind::Plan) {
            return;
        }
        let reasoned = |answer: Answer, reason: &str| Answer { reason: Some(reason.into()), ..answer };
        if let Some(limit) = self.count_interaction() {
            let error = Code::BudgetExceeded.error(format!("The agent asked more than {limit} times in one turn."));
            let answer = reasoned(Answer::choice(crate::dialog::DENY), &error.message);
            self.stop_turn(self.turns.open.len().saturating_sub(1), error.with("maxInteractions", limit));
            return self.take_verdict(index, "elwood", Ok(answer));
        }
        if self.was_allowed(index) {
            return self.take_verdict(
                index,
                "session",
                Ok(reasoned(Answer::choice(ALLOW), "It was allowed for the session.")),
            );
        }
        // A permission that no hook described has no real input to judge.
        let Some(decider) =
            self.options.decider.clone().filter(|_| dialog.tool.is_some() || dialog.kind == DialogKind::Plan)
        else {
            return;
        };
        match decider {
            Decider::Rule { .. } | Decider::AlwaysApprove {} => {
                self.take_verdict(index, decider.name(), Ok(reasoned(approval(&dialog), "Nothing forbids it.")));
            }
            _ => {
                self.dialogs.open[index].state = State::Deciding;
                let task = self.dialogs.prompts.join("\n\n");
                self.effects.push_back(Effect::Decide { dialog: Box::new(dialog), task, limit: self.decider_limit() });
            }
        }
    }

    fn decider_limit(&self) -> std::time::Duration {
        self.options.decider.as_ref().and_then(Decider::timeout).unwrap_or(self.options.hook_timeout())
    }

    /// Counts a dialog against its turn, and gives the limit if that is now passed.
    fn count_interaction(&mut self) -> Option<u32> {
        let (count, limit) = match self.turns.open.back_mut() {
            Some(Turn { owner: Some(owner), .. }) => (&mut owner.interactions, owner.max_interactions),
            Some(turn) => (&mut turn.interactions, None),
            None => (&mut self.dialogs.between_turns, None),
        };
        *count += 1;
        limit.or(self.options.max_interactions).filter(|limit| *count > *limit)
    }

    /// Denies a call whose input matches one of the rule decider's patterns.
    pub(super) fn forbids(&mut self, hook: &crate::Hook, input: &Value) -> Option<String> {
        let reason = format!("The call matches the forbidden pattern /{}/.", self.dialogs.deny_patterns.find(input)?);
        let fields =
            json!({ "decidedBy": "rule", "answer": Answer::denial(&reason), "text": reason, "toolName": hook.tool });
        self.activity(("dialog", "decision"), crate::dialog::DENY, fields, None);
        Some(reason)
    }

    /// A decider's word. `Ok(None)` leaves the dialog to a person.
    pub fn handle_verdict(&mut self, id: &str, verdict: Result<Option<Answer>, String>) {
        let Some(index) =
            self.dialogs.index_of(id).filter(|&index| matches!(self.dialogs.open[index].state, State::Deciding))
        else {
            return;
        };
        match verdict.transpose() {
            Some(verdict) => self.take_verdict(index, self.options.decider.as_ref().map_or("", Decider::name), verdict),
            None => self.dialogs.open[index].state = State::Waiting,
        }
    }

    /// A decider that fails, or whose answer does not fit, denies.
    fn take_verdict(&mut self, index: usize, by: &'static str, verdict: Result<Answer, String>) {
        if let Err(problem) =
            verdict.and_then(|answer| self.take_answer(index, answer, by, None).map_err(|error| error.message))
        {
            let reason = format!("The decider gave no usable answer: {problem}");
            self.warn("lifecycle", "decider_failed", &reason, json!({}));
            let reason = Some(reason);
            let _ = self.take_answer(
                index,
                Answer { reason, ..Answer::denial("Denied, because no decision could be had.") },
                by,
                None,
            );
        }
    }

    pub(super) fn answer_dialog(&mut self, call: CallId, id: &str, answer: Value) -> Result<()> {
        let is_open = |&index: &usize| !matches!(self.dialogs.open[index].state, State::Answering(_));
        let index = self.dialogs.index_of(id).filter(is_open).ok_or_else(not_found)?;
        self.take_answer(index, Answer::from_json(answer)?, "caller", Some(call))
    }

    fn take_answer(&mut self, index: usize, answer: Answer, by: &'static str, call: Option<CallId>) -> Result<()> {
        let open = &mut self.dialogs.open[index];
        let resolution = open.dialog.resolve(&answer)?;
        let (since, was_blocking) = (self.clock.now(), call.is_some() && matches!(open.state, State::Waiting));
        let typing = Typing::default();
        open.state = State::Answering(Box::new(Answering {
            answer,
            resolution,
            by,
            call,
            since,
            was_blocking,
            confirmed: false,
            by_hook: false,
            typing,
        }));
        Ok(())
    }

    pub(super) fn advance_answers(&mut self) {
        for index in (0..self.dialogs.open.len()).rev() {
            let open = &self.dialogs.open[index];
            match &open.state {
                State::Deciding if self.clock.passed(open.since, self.decider_limit()) => {
                    let problem = format!("it did not answer within {} ms", self.decider_limit().as_millis());
                    self.handle_verdict(&open.dialog.id.clone(), Err(problem));
                }
                State::Declining(row) if self.clock.passed(open.since, limits::DIALOG_DEAF) => {
                    let answer = Answer {
                        reason: Some("Elwood accepts no offer.".into()),
                        ..Answer::choice(&(row + 1).to_string())
                    };
                    let _ = self.take_answer(index, answer, "elwood", None);
                }
                _ => {}
            }
            self.release_for_drawing(index);
            self.stop_countdown(index);
            self.give_answer(index);
        }
    }

    pub(super) fn deny_unasked(&mut self, index: usize, text: &str) {
        let _ = self.take_answer(index, Answer::denial(text), "elwood", None);
    }

    /// Codex answers a question by itself, with nothing, unless a key is pressed within two minutes.
    fn stop_countdown(&mut self, index: usize) {
        let open = &self.dialogs.open[index];
        let counts_down =
            open.dialog.kind == DialogKind::Question && open.held.is_none() && open.drawn.is_some() && !open.nudged;
        let untouched = !matches!(open.state, State::Answering(_)) && self.screen.person_typed < Some(open.since);
        if counts_down && untouched && self.clock.passed(open.since, limits::COUNTDOWN) && self.menu_listens() {
            self.dialogs.open[index].nudged = true;
            self.press(&[DOWN, UP].concat());
        }
    }

    fn give_answer(&mut self, index: usize) {
        let open = &mut self.dialogs.open[index];
        let State::Answering(answering) = &mut open.state else { return };
        // A person's key may have answered it already, with the screen yet to show that.
        let typed = self.screen.person_typed.filter(|&typed| typed >= open.since);
        let unread =
            typed.is_some() && !self.screen.fresh && !self.clock.passed(answering.since, limits::DIALOG_ANSWER);
        if unread || !self.clock.clear_of(typed, limits::KEY_ECHO) {
            return;
        }
        if let (Some(id), Some(Source { hook, .. })) = (open.held.take(), &open.source) {
            answering.confirmed = true;
            let result = match &answering.resolution {
                Resolution::Deny(text) => {
                    json!({ "behavior": "deny", "message": text.as_deref().unwrap_or("The user denied this.") })
                }
                resolution => self.agent.allowance(&open.dialog, resolution),
            };
            let hook = hook.clone();
            answering.by_hook = true;
            self.answer_held(id, &hook, result);
            return self.close_dialog(index, "answered");
        }
        if self.clock.passed(answering.since, limits::DIALOG_ANSWER) {
            let call = answering.call;
            open.state = State::Waiting;
            let error = Code::DialogAnswerFailed.error("The dialog did not take the answer, and is still open.");
            return match call {
                Some(call) => self.settle(call, Err(error)),
                None => self.warn("terminal", "dialog_answer_failed", error.message, json!({})),
            };
        }
        if open.drawn == Some(self.screen.since) {
            self.press_answer(index);
        }
    }

    fn press_answer(&mut self, index: usize) {
        let open = &self.dialogs.open[index];
        if open.source.is_some() && !self.may_be_shown(open) {
            return;
        }
        let listens = self.menu_listens();
        let open = &mut self.dialogs.open[index];
        let State::Answering(answering) = &mut open.state else { return };
        let menu = match &self.screen.view {
            View::Menu(menu) if listens => menu.clone(),
            View::Menu(_) => return,
            _ => {
                answering.confirmed = true;
                self.escape_screen();
                return;
            }
        };
        let on_row = |row: Option<usize>| row.map(|row| Keys { row: Some(row), key: ENTER.into(), confirms: true });
        let anywhere = |key: &str| Some(Keys { row: None, key: key.into(), confirms: true });
        let keys = match (&answering.resolution, self.agent.classify(&menu)) {
            (Resolution::Row(row), _) => on_row(Some(*row)),
            (Resolution::Answers(picked), _) => {
                self.agent.question_keys(&menu, &open.dialog, picked, &mut answering.typing)
            }
            (
                Resolution::Allow { .. },
                MenuKind::Trust { allow, .. } | MenuKind::Permission { allow } | MenuKind::Plan { allow },
            ) => on_row(menu.find_alone(allow)),
            (Resolution::Deny(_), MenuKind::Trust { refuse, .. }) => anywhere(refuse),
            (Resolution::Deny(_) | Resolution::Cancel, _) => anywhere(ESCAPE),
            (Resolution::Allow { .. }, _) => None,
        };
        let Some(keys) = keys else { return };
        let pressed = match keys.row {
            Some(row) => self.choose(row, &keys.key),
            None => {
                self.press(&keys.key);
                true
            }
        };
        let open = &mut self.dialogs.open[index];
        if let (true, State::Answering(answering)) = (pressed, &mut open.state) {
            answering.typing.note_press(&keys, &menu);
            answering.confirmed |= keys.confirms;
            if keys.key == ESCAPE {
                self.turns.note_escape();
            }
            // Codex can abort the turn before it records the call as declined, and the record can precede the redraw.
            if let Some([call]) = open.source.as_ref().map(|source| &source.tool_ids[..])
                && let Some(turn) = self.turns.open.back_mut().filter(|_| open.dialog.kind == DialogKind::Permission)
            {
                match answering.resolution {
                    Resolution::Deny(_) => turn.refused.insert(call.clone()),
                    _ => turn.refused.remove(call),
                };
            }
        }
    }

    /// The dialog has taken the answer.
    pub(super) fn conclude(&mut self, dialog: &Dialog, source: Option<&Source>, label: &str, answering: Answering) {
        let Answering { answer, resolution, by, call, by_hook, .. } = answering;
        let fields = json!({
            "dialogId": dialog.id,
            "decidedBy": by,
            "answer": answer,
            "text": answer.reason.as_ref().or(answer.text.as_ref()),
            "toolName": dialog.tool.as_ref().map(|tool| &tool.name),
        });
        self.activity(("dialog", "decision"), answer.choice_id.as_deref().unwrap_or("answers"), fields, None);
        if by == "elwood" && dialog.kind == DialogKind::Update {
            let label = label.split('-').nth(1).unwrap_or_default();
            self.activity(("terminal", "startup_prompt"), label, json!({}), None);
        }
        match resolution {
            Resolution::Allow { for_session: true } => self.dialogs.allowed.extend(session_key(dialog)),
            // Keys cannot carry a reason, so it follows as a prompt.
            Resolution::Deny(Some(text)) if !by_hook && dialog.kind != DialogKind::Trust => {
                let cuts_turn = source.is_none_or(|source| source.hook.subagent().is_none());
                match self.turns.open.back_mut().filter(|_| cuts_turn) {
                    Some(turn) => turn.follow_up = Some(text),
                    None => self.follow_up(text, None),
                }
            }
            _ => {}
        }
        call.into_iter().for_each(|call| self.settle(call, Ok(Reply::Done)));
    }
}
