//! What the transcript says. Its order decides which turn each message belongs to.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::text::Fingerprint;
use super::turn::{Ending, Turn};
use super::{Effect, Machine};
use crate::activity::Origin;
use crate::agents::Fact;
use crate::json::{Fields, parse_lossy};
use crate::transcript::Line;
use crate::{Event, Hook, Progress, Summary, TurnPhase};

#[derive(Default)]
pub struct Conversation {
    pub transcript: Option<PathBuf>,
    id: Option<String>,
    saved: Option<String>,
}

impl Machine {
    /// Follows the conversation that a hook names, which `/clear` and `/resume` can change.
    pub(super) fn note_conversation(&mut self, hook: &Hook) {
        let Some(path) = hook.payload.text("transcript_path").map(PathBuf::from) else { return };
        let conversation = &mut self.hooks.conversation;
        let is_first = conversation.transcript.is_none();
        // The old conversation's last hooks can come after the new one's first.
        if conversation.transcript.as_ref() == Some(&path)
            || !(is_first || hook.is("SessionStart") || hook.is("UserPromptSubmit"))
        {
            return;
        }
        let source = hook.payload.text("source");
        let skip_existing =
            source.map_or(!is_first || self.life.resumed(), |source| !["startup", "clear"].contains(&source));
        (conversation.transcript, conversation.id) = (Some(path.clone()), hook.payload.owned("session_id"));
        self.effects.push_back(Effect::Follow { transcript: path, skip_existing });
        if source == Some("clear") {
            conversation.saved = None;
            self.effects.push_back(Effect::SaveConversation(None));
        } else if skip_existing {
            self.save_conversation();
        }
    }

    /// A conversation can be resumed once its transcript holds a prompt.
    fn save_conversation(&mut self) {
        let conversation = &mut self.hooks.conversation;
        if conversation.saved != conversation.id {
            conversation.saved.clone_from(&conversation.id);
            self.effects
                .push_back(Effect::SaveConversation(conversation.id.clone().zip(conversation.transcript.clone())));
        }
    }

    pub fn handle_line(&mut self, line: Line<'_>) {
        let record = match line {
            Line::Whole(bytes) => parse_lossy(bytes).map_err(|_| "unparseable"),
            Line::Oversized => Err("oversized"),
        };
        let path = self.hooks.conversation.transcript.clone().unwrap_or_default();
        let record = match record {
            Ok(record) => Arc::new(record),
            Err(cause) if self.first_warning_of(cause) => {
                let message = format!("A record in the transcript was {cause}, and was left out.");
                return self.warn(
                    "terminal",
                    "transcript_records_dropped",
                    message,
                    json!({ "transcriptPath": path, "cause": cause }),
                );
            }
            Err(_) => return,
        };
        self.note_numbers(&record);
        let facts = self.reader.record(&record);
        if self.listeners.transcript {
            let label = || record["payload"].owned("type").or(record.owned("type")).unwrap_or_default();
            let summary = facts.iter().find_map(summarize).unwrap_or_else(|| Summary {
                kind: "other",
                label: label(),
                text: None,
            });
            self.emit(Event::Transcript { path, item: record.clone(), summary });
        }
        facts.into_iter().for_each(|fact| self.handle_fact(fact, &record));
    }

    pub fn handle_transcript_error(&mut self, error: &std::io::Error) {
        if self.first_warning_of("transcript_read_error") {
            let fields = json!({ "transcriptPath": self.hooks.conversation.transcript, "lastErrorCode": format!("{:?}", error.kind()) });
            self.warn(
                "terminal",
                "transcript_read_error",
                format!("The transcript could not be read: {error}"),
                fields,
            );
        }
    }

    /// Whether records are due, for a driver that has to ask for them.
    pub fn awaits_records(&self) -> bool {
        self.turns.any_open() || self.routine.is_some()
    }

    fn recording_turn(&mut self) -> Option<&mut Turn> {
        self.turns.open.iter_mut().rev().find(|turn| turn.anchored)
    }

    pub(super) fn handle_fact(&mut self, fact: Fact, raw: &Arc<Value>) {
        let now = self.clock.now();
        if let Fact::Plan(text) = fact {
            self.dialogs.plan = Some(text.clone());
            return self.handle_fact(Fact::Text { text, last: true }, raw);
        }
        self.report_fact(&fact, raw);
        match fact {
            Fact::Opened(id) => {
                self.turn(Some(&id));
                self.anchor(Some(id));
            }
            Fact::Prompt { turn, text } => self.note_prompt(turn, &text),
            Fact::Joined(text) => self.take_up(&Fingerprint::of(&text), &text),
            Fact::Enqueued(text) => {
                let fingerprint = Fingerprint::of(&text);
                if let Some(sender) = self.claim_receipt(&fingerprint) {
                    self.turns.expect(fingerprint.clone(), sender, now);
                }
                self.turns.note_enqueued(&fingerprint);
            }
            Fact::Refused(reason) => self.note_refusal(&reason, true),
            Fact::Compacted => self.note_compaction(true),
            Fact::Failed(failure) => {
                if let Some(turn) = self.turns.find(None) {
                    turn.ending = Some((Ending::Failed(failure), now));
                }
            }
            Fact::Closed { turn: id, interrupted, failure } => {
                let turn = if id.is_some() { self.turns.find(id.as_deref()) } else { self.recording_turn() };
                let Some(turn) = turn else { return };
                turn.closed.get_or_insert(now);
                let ending = failure.map(Ending::Failed).or(interrupted.then_some(Ending::Interrupted));
                turn.ending = ending.map(|ending| (ending, now)).or(turn.ending.take());
            }
            content => self.add_to_turn(content),
        }
    }

    fn note_prompt(&mut self, id: Option<String>, text: &str) {
        let queued = (!self.turns.expected.is_empty()).then(|| Fingerprint::of(text));
        let queued = queued.filter(|text| self.turns.expected.iter().any(|input| input.fingerprint == *text));
        if self.turns.is_finished(id.as_deref()) {
            self.turns.recording = id;
            return self.save_conversation();
        }
        // Queued input becomes a turn with no hook to say so.
        if queued.is_some()
            && self.turns.find(id.as_deref()).is_none_or(|turn| turn.id.is_none() && turn.closed.is_some())
        {
            let has_ids = self.hooks.has_turn_ids;
            self.open_turn(id.as_deref().filter(|_| has_ids));
        }
        self.anchor(id);
        if let Some(turn) = self.recording_turn() {
            turn.prompt_recorded = true;
            self.save_conversation();
        }
        if let Some(fingerprint) = queued {
            self.take_up(&fingerprint, text);
        }
    }

    /// The transcript has reached the turn with this id, so those before it have all their records.
    fn anchor(&mut self, id: Option<String>) {
        let is_it = |turn: &Turn| if turn.id.is_some() && id.is_some() { turn.id == id } else { !turn.anchored };
        if let Some(index) = self.turns.open.iter().position(is_it) {
            self.turns.open[index].anchored = true;
            for earlier in self.turns.open.range_mut(..index) {
                earlier.closed.get_or_insert(self.clock.now());
            }
        }
        self.turns.recording = id.or(self.turns.recording.take());
    }

    /// Queued input has reached the model. What follows, and only that, answers it.
    fn take_up(&mut self, fingerprint: &Fingerprint, prompt: &str) {
        let queued = self.turns.expected.iter().position(|input| input.fingerprint == *fingerprint);
        if let Some((queued, turn)) = queued.zip(self.turns.open.iter().rposition(|turn| turn.anchored)) {
            let sender = self.turns.expected.remove(queued).sender;
            self.give_turn(turn, sender, prompt);
        }
    }

    fn add_to_turn(&mut self, fact: Fact) {
        let is_usage = matches!(fact, Fact::Usage { .. });
        if let Fact::Usage { response, usage } = &fact {
            self.count_usage(response, *usage);
        }
        let Some(index) = self.turns.open.iter().rposition(|turn| turn.anchored) else { return };
        let is_output = matches!(fact, Fact::Text { .. } | Fact::ToolCall { .. });
        if is_output || matches!(fact, Fact::Thinking(_)) {
            self.start_in_feed(index, self.foreign_origin(""), None);
        }
        let turn = &mut self.turns.open[index];
        match &fact {
            Fact::Flushed => return turn.flushes += 1,
            Fact::Text { text, last } => {
                turn.texts += usize::from(!text.trim().is_empty());
                turn.last_text = last.then(|| text.clone());
            }
            Fact::ToolCall { .. } => turn.last_text = None,
            Fact::ToolResult { id, .. } => drop(turn.results.insert(id.clone())),
            _ => {}
        }
        turn.has_output |= is_output;
        let for_owner = turn.owner.as_mut().and_then(|owner| {
            Some(owner.call).zip(owner.gathered.add(fact.clone(), &turn.refused)).filter(|_| !owner.text_only)
        });
        if let Some(event) = turn.gathered.add(fact, &turn.refused) {
            let entry = turn.feed.clone();
            self.feed(entry, || TurnPhase::Event { event });
        }
        if let Some((call, event)) = for_owner {
            self.progress(call, Progress::Turn(event));
        }
        if is_usage {
            self.enforce_budget(index);
        }
    }

    fn report_fact(&mut self, fact: &Fact, raw: &Arc<Value>) {
        if let Fact::ToolResult { id, .. } = fact {
            self.hooks.finish_tool(id);
        }
        let origin = Origin {
            agent: self.kind,
            reader: &*self.reader,
            transcript: self.hooks.conversation.transcript.as_deref(),
            turn: self.turns.recording.as_deref(),
            raw,
            now: self.clock.epoch_ms(),
        };
        if let Some(activity) = origin.activity(fact) {
            self.emit(Event::Activity(Box::new(activity)));
        }
    }
}

fn summarize(fact: &Fact) -> Option<Summary> {
    let (kind, label, text) = match fact {
        Fact::Prompt { text, .. } => ("message", "user", text),
        Fact::Text { text, .. } => ("message", "assistant", text),
        Fact::Thinking(text) => ("reasoning", "reasoning", text),
        Fact::ToolCall { name, input, .. } => ("tool_call", name.as_str(), input),
        Fact::ToolResult { output, .. } => ("tool_result", "tool_result", output),
        Fact::WebSearch(query) => ("web_search", "web_search", query),
        _ => return None,
    };
    Some(Summary { kind, label: label.into(), text: Some(text.clone()) })
}
