//! What becomes of a turn that is over: its result, its failure, or the prompt that continues it.

use serde_json::json;

use super::Machine;
use super::dialogs::Source;
use super::schema::Checked;
use super::turn::{Owner, Turn, Verdict};
use crate::agents::Failure;
use crate::screen::{Report, Sign};
use crate::{Code, Error, Outcome, Reply, Result, TurnPhase, TurnResult};

impl Machine {
    pub(super) fn finish_turn(&mut self, verdict: Verdict) {
        let completed = matches!(verdict, Verdict::Completed | Verdict::CompletedWith(_) | Verdict::TranscriptLate(_));
        if self.turns.open.len() == 1 {
            let of_turn = |source: &Source| source.hook.subagent().is_none() || !completed;
            self.close_dialogs(|open| open.source.as_ref().is_some_and(of_turn), "cancelled");
        }
        let now = self.clock.now();
        let Some(mut turn) = self.turns.retire(now, completed) else { return };
        self.screen.unprompted = false;
        self.end_turn_hooks(turn.id.as_deref(), completed);
        turn.gathered.note_unfinished(&turn.refused);
        turn.owner.iter_mut().for_each(|owner| owner.gathered.note_unfinished(&turn.refused));
        let outcome = self.outcome(&mut turn, verdict);
        let outcome = turn.stopped.take().map_or(outcome, Err);
        self.end_in_feed(&turn, &outcome);
        match (turn.follow_up.filter(|_| outcome.is_ok() && self.interrupt.is_none()), turn.owner) {
            (_, Some(owner)) if owner.aborted => self.fail_owner(&owner, super::interrupt::aborted()),
            (Some(text), owner) => self.follow_up(text, owner),
            (None, Some(owner)) => match outcome {
                Ok(outcome) => self.answer_owner(owner, outcome),
                Err(error) => self.fail_owner(&owner, error),
            },
            (None, None) => {}
        }
    }

    fn outcome(&mut self, turn: &mut Turn, verdict: Verdict) -> Result<Outcome> {
        match verdict {
            Verdict::Completed => Ok(Outcome::Completed),
            Verdict::CompletedWith(text) => {
                self.numbers.unrecorded = Some(self.clock.now());
                turn.owner.iter_mut().for_each(|owner| owner.gathered.texts.push(text.clone()));
                Ok(Outcome::Completed)
            }
            Verdict::Interrupted => Ok(Outcome::Interrupted),
            Verdict::Failed(Failure { category, message }) => {
                let failure = json!({ "category": category, "message": message, "disposition": "final" });
                self.activity(
                    ("transcript", "turn_failure"),
                    category,
                    json!({ "turnId": turn.id, "turnFailure": failure }),
                    None,
                );
                let cure = if category == "authentication" { self.traits.sign_in } else { "" };
                if !cure.is_empty() {
                    self.warn_login_expired();
                }
                let error = Code::TurnFailed.error(format!("The turn failed ({category}): {message}\n{cure}").trim());
                Err(error
                    .with("category", category)
                    .with("agentError", json!({ "category": category, "message": message })))
            }
            Verdict::TranscriptLate(bound) => {
                let message =
                    format!("The turn ended, and {} ms later its transcript was still not whole.", bound.as_millis());
                Err(Code::WaitTimeout.error(message).with("catchUpMs", bound.as_millis()))
            }
        }
    }

    fn end_in_feed(&mut self, turn: &Turn, outcome: &Result<Outcome>) {
        let duration = self.clock.now().saturating_sub(turn.since);
        self.feed(turn.feed.clone(), || TurnPhase::Ended {
            result: outcome.as_ref().ok().map(|&outcome| turn.gathered.result(outcome, duration)),
            error: outcome.as_ref().err().map(|error| turn.gathered.failure(error.clone())),
        });
    }

    fn answer_owner(&mut self, mut owner: Owner, outcome: Outcome) {
        let result = owner.gathered.result(outcome, self.clock.now().saturating_sub(owner.since));
        let last = owner.gathered.texts.last().map_or("", String::as_str);
        match owner.schema.as_mut().filter(|_| outcome == Outcome::Completed).map(|schema| schema.check(last)) {
            None => self.settle(owner.call, Ok(Reply::Turn(result))),
            Some(Checked::Valid(text, json)) => {
                self.settle(owner.call, Ok(Reply::Turn(TurnResult { text, json: Some(json), ..result })))
            }
            Some(Checked::AskAgain(_)) if self.interrupt.is_some() => {
                self.settle(owner.call, Ok(Reply::Turn(TurnResult { outcome: Outcome::Interrupted, ..result })))
            }
            Some(Checked::AskAgain(prompt)) => {
                owner.gathered.texts.clear();
                self.follow_up(prompt, Some(owner));
            }
            Some(Checked::Invalid(error)) => self.fail_owner(&owner, error),
        }
    }

    /// A turn whose records are all there has ended well, even if the agent did not live to show it.
    pub(super) fn finish_turns_at_exit(&mut self) {
        self.handle_sign(Sign::Report(Report::Idle));
        self.finish_turns();
    }

    /// For the turns that the agent's end has cut off.
    pub(super) fn abandon_turns(&mut self, error: &Error) {
        self.fail_turns(error);
        std::mem::take(&mut self.turns.open).iter().for_each(|turn| self.end_in_feed(turn, &Err(error.clone())));
    }

    pub(super) fn fail_owner(&mut self, owner: &Owner, error: Error) {
        self.settle(owner.call, Err(owner.gathered.failure(error)));
    }

    /// Fails the callers. The turns themselves go on, and the next prompt still waits for them.
    pub(super) fn fail_turns(&mut self, error: &Error) {
        let owners: Vec<Owner> = self.turns.owners().filter_map(Option::take).collect();
        owners.iter().for_each(|owner| self.fail_owner(owner, error.clone()));
    }
}
