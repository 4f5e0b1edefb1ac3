//! One turn of the agent's, whoever began it, and the judgement of when it is all accounted for.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU64;
use std::time::Duration;

use super::gather::Gathered;
use super::schema::Schema;
use super::screens::Screens;
use super::{Clock, Time};
use crate::agents::{Failure, Traits};
use crate::command::duration;
use crate::{CallId, Code, Error, Result, TurnRequest, limits};

/// A caller who waits for a turn, and what has been gathered for them.
pub struct Owner {
    pub call: CallId,
    pub partial: bool,
    pub text_only: bool,
    denials: bool,
    timeout: Option<Duration>,
    catch_up: Duration,
    pub since: Time,
    pub aborted: bool,
    /// It has gone on from an earlier turn, whose time it keeps.
    continued: bool,
    pub max_tokens: Option<NonZeroU64>,
    pub schema: Option<Schema>,
    pub interactions: u32,
    pub max_interactions: Option<u32>,
    /// Somebody was there to see the dialog that blocks the turn, and may be about to answer it.
    pub attended: bool,
    pub gathered: Gathered,
}

impl Owner {
    pub fn new(call: CallId, request: &TurnRequest) -> Result<Self> {
        Ok(Self {
            call,
            partial: request.partial,
            text_only: request.text_only,
            denials: request.denials,
            timeout: duration(request.timeout_ms),
            catch_up: duration(request.catch_up_ms).unwrap_or(limits::CATCH_UP),
            since: Time::ZERO,
            aborted: false,
            continued: false,
            max_tokens: request.max_tokens,
            schema: request.schema.as_ref().map(Schema::new).transpose()?,
            interactions: 0,
            max_interactions: request.max_interactions,
            attended: false,
            gathered: Gathered::default(),
        })
    }

    pub fn submitted(self, since: Time) -> Self {
        Self { since: if self.continued { self.since } else { since }, ..self }
    }

    pub fn continuing(self) -> Self {
        Self { continued: true, ..self }
    }

    pub fn lateness(&self, since: Time, clock: &Clock) -> Option<Error> {
        let ms = self.timeout.filter(|&limit| clock.passed(since, limit))?.as_millis();
        let error = Code::WaitTimeout.error(format!("The turn did not end within {ms} ms. The agent is still at it."));
        Some(self.gathered.failure(error.with("timeoutMs", ms)))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    /// `Stop` was let through. Another hook of the person's can still make the turn go on.
    Stopped {
        last_text: Option<String>,
        background: bool,
    },
    Failed(Failure),
    Interrupted,
}

pub enum Verdict {
    Completed,
    /// Completed, with a last message that the transcript does not have yet.
    CompletedWith(String),
    Interrupted,
    Failed(Failure),
    TranscriptLate(Duration),
}

/// A message as the CLI displays it. Its pieces come by hook, in any order.
#[derive(Default)]
pub struct Displayed {
    pub id: String,
    pub text: String,
    pub next: u64,
    pub ahead: BTreeMap<u64, String>,
    pub last: Option<u64>,
}

#[derive(Default)]
pub struct Turn {
    pub id: Option<String>,
    pub owner: Option<Owner>,
    pub since: Time,
    /// A prompt's receipt has been matched to it.
    pub prompted: bool,
    pub ending: Option<(Ending, Time)>,
    pub escaped: bool,
    /// Why Elwood is stopping it.
    pub stopped: Option<Error>,
    pub feed: Option<super::feed::Entry>,
    pub gathered: Gathered,
    pub interactions: u32,
    /// A denial's text, to be sent once the denial has cut the turn short.
    pub follow_up: Option<String>,
    pub worked: bool,
    /// The CLI has shown itself idle since `Stop`.
    pub idle_after_stop: bool,
    pub stops: u32,
    /// Tool calls that hooks told of.
    pub calls: HashSet<String>,
    /// The shell commands that were let run and have not ended, though the model may have stopped waiting for them.
    pub commands: HashSet<String>,
    /// Those that were denied here. Their records do not always say so.
    pub refused: HashSet<String>,
    pub displayed: Vec<Displayed>,

    /// The transcript has reached this turn.
    pub anchored: bool,
    pub prompt_recorded: bool,
    pub has_output: bool,
    pub results: HashSet<String>,
    pub texts: usize,
    /// The last record, if it is text that could end the turn.
    pub last_text: Option<String>,
    pub flushes: u32,
    pub closed: Option<Time>,
}

pub struct Surroundings<'a> {
    pub clock: &'a Clock,
    pub screen: &'a Screens,
    pub traits: &'a Traits,
    /// A later turn has begun, or input waits in the CLI to begin one.
    pub followed: bool,
    /// A hook is being held, so that a quiet CLI may only be waiting for Elwood.
    pub holding: bool,
    /// A listener or a bound needs every turn's records, even when its caller wants only text.
    pub needs_records: bool,
}

impl Turn {
    pub fn is_over(&self) -> bool {
        self.ending.is_some() || self.closed.is_some()
    }

    pub fn verdict(&self, around: &Surroundings<'_>) -> Option<Verdict> {
        let Surroundings { clock, screen, traits, .. } = *around;
        let verdict = match (&self.ending, self.closed) {
            (Some((Ending::Interrupted, since)), _) => {
                let returned = traits.returns_prompts && !self.has_output && self.prompt_is_back(screen);
                (self.closed.is_some() || returned || clock.passed(*since, limits::CUT_TURN_RECORD))
                    .then_some(Verdict::Interrupted)?
            }
            (Some((Ending::Failed(failure), since)), _) => {
                let settled = match failure.category {
                    "prompt_blocked" if traits.returns_prompts => {
                        self.closed.is_some() && screen.has_draft() == Some(true)
                    }
                    _ => self.closed.is_some() || self.flushes > self.stops,
                };
                (settled || clock.passed(*since, limits::CUT_TURN_RECORD)).then(|| Verdict::Failed(failure.clone()))?
            }
            (_, Some(_)) if self.prompted && !self.prompt_recorded && !self.has_output => {
                Verdict::Failed(Failure::refused(""))
            }
            (_, Some(_)) => Verdict::Completed,
            (Some((Ending::Stopped { last_text, .. }, since)), None) => {
                return self.after_stop(last_text.as_deref(), *since, around);
            }
            (None, None) => return self.without_word(around),
        };
        // The next prompt must not meet a CLI that still counts this turn as running.
        let background = matches!(self.ending, Some((Ending::Stopped { background: true, .. }, _)));
        let since = self.closed.or(self.ending.as_ref().map(|&(_, since)| since))?;
        let behind = screen.is_working() || (screen.has_reports && !self.worked);
        let lingers = behind && !background && !around.followed && !clock.passed(since, limits::IDLE_AFTER_TURN);
        (!lingers).then_some(verdict)
    }

    /// The draft is not the one from before Enter, which a slow screen still shows after the receipt.
    fn prompt_is_back(&self, screen: &Screens) -> bool {
        let is_new = self.worked && screen.is_idle() && screen.since > self.since;
        is_new && screen.composer_ours && screen.has_draft() == Some(true)
    }

    fn after_stop(&self, last_text: Option<&str>, since: Time, around: &Surroundings<'_>) -> Option<Verdict> {
        if self.idle_after_stop && around.traits.late_transcript {
            // After a second `Stop`, the same text could be the first one's.
            let expected = last_text.filter(|_| self.stops == 1).map(str::trim);
            let recorded = expected.is_some() && self.last_text.as_deref().map(str::trim) == expected;
            if self.flushes >= self.stops || (recorded && self.calls.is_subset(&self.results)) {
                return Some(Verdict::Completed);
            }
            if let Some(text) =
                expected.filter(|_| !around.needs_records).and_then(|expected| self.only_unrecorded(expected))
            {
                return Some(Verdict::CompletedWith(text));
            }
        }
        // A slow `Stop` hook of the person's keeps the CLI working, and is no delay of the transcript's.
        let background = matches!(self.ending, Some((Ending::Stopped { background: true, .. }, _)));
        if !(around.screen.is_idle() || around.followed || background) {
            return None;
        }
        let bound = self.owner.as_ref().map_or(limits::CUT_TURN_RECORD, |owner| owner.catch_up);
        let since =
            if around.screen.is_idle() { since.max(around.screen.report_since) } else { since + limits::RECEIPT };
        around.clock.passed(since, bound).then_some(Verdict::TranscriptLate(bound))
    }

    /// The last message, if the caller wants only text and every message before it is in the transcript.
    fn only_unrecorded(&self, expected: &str) -> Option<String> {
        let message = self.displayed.last().filter(|_| self.displayed.len() == self.texts + 1)?;
        let whole = message.last.is_some_and(|last| message.next > last) && message.text.trim() == expected;
        let is_served = |owner: &Owner| {
            owner.text_only && owner.max_tokens.is_none() && (!owner.denials || self.calls.is_subset(&self.results))
        };
        (whole && self.id.is_some() && self.owner.as_ref().is_some_and(is_served)).then(|| message.text.clone())
    }

    /// An older CLI that is interrupted before its first token says so by nothing but going idle.
    fn without_word(&self, around: &Surroundings<'_>) -> Option<Verdict> {
        let Surroundings { clock, screen, .. } = *around;
        if !(self.worked || self.escaped) || !screen.is_idle() || screen.composer().is_none() || around.holding {
            return None;
        }
        let since = screen.report_since.max(self.since).max(screen.since);
        if !self.escaped {
            let message = "The agent went idle without finishing the turn.".into();
            return clock
                .passed(since, limits::CATCH_UP)
                .then_some(Verdict::Failed(Failure { category: "unknown", message }));
        }
        let returned = self.prompt_is_back(screen);
        (returned || clock.passed(since, limits::CUT_TURN_RECORD)).then_some(Verdict::Interrupted)
    }
}
