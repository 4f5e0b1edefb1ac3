//! A session's numbers, and the bound on a turn's tokens.

use std::collections::HashSet;

use serde_json::Value;

use super::gather::Tally;
use super::{Machine, Time};
use crate::{CallId, Code, Event, Hook, Reply, Stats, Usage, limits};

#[derive(Default)]
pub struct Numbers {
    stats: Stats,
    reported: Stats,
    tally: Tally,
    subagents: HashSet<String>,
    /// When a turn ended ahead of its last record.
    pub unrecorded: Option<Time>,
    pub waiting: Vec<CallId>,
}

impl Machine {
    /// `source` is a record, or the payload of a hook of the main conversation.
    pub(super) fn note_numbers(&mut self, source: &Value) {
        self.agent.read_stats(source, &mut self.numbers.stats);
    }

    pub(super) fn count_hook(&mut self, hook: &Hook) {
        // How much of the context is in use is not known again until the next response.
        if hook.subagent().is_none() && (hook.is("PostCompact") || hook.payload["source"] == "clear") {
            self.numbers.stats.context_used = None;
        }
        let subagents = &mut self.numbers.subagents;
        match (hook.name.as_str(), hook.subagent()) {
            ("SubagentStart", Some(id)) => _ = subagents.insert(id.into()),
            ("SubagentStop", Some(id)) => _ = subagents.remove(id),
            ("Interrupt" | "SessionEnd", None) => subagents.clear(),
            _ => {}
        }
        self.numbers.stats.active_subagent_count = subagents.len();
    }

    pub(super) fn count_usage(&mut self, response: &str, usage: Usage) {
        let Numbers { stats, tally, unrecorded, .. } = &mut self.numbers;
        tally.count(response, usage);
        (stats.usage, stats.latest_token_usage, *unrecorded) = (tally.total(), Some(usage), None);
        stats.context_used = Some(usage.tokens());
    }

    /// Stops the turn at `index` once it has used more than it may.
    pub(super) fn enforce_budget(&mut self, index: usize) {
        let turn = &self.turns.open[index];
        let used = turn.owner.as_ref().map_or(&turn.gathered, |owner| &owner.gathered).tally.total();
        let limit = turn.owner.as_ref().and_then(|owner| owner.max_tokens).or(self.options.max_tokens);
        if let Some(limit) = limit.filter(|limit| used.tokens() > limit.get() && turn.stopped.is_none()) {
            let error = Code::BudgetExceeded
                .error(format!("The turn used {} tokens, and `maxTokens` is {limit}.", used.tokens()));
            self.stop_turn(index, error.with("maxTokens", limit).with("usage", used));
        }
    }

    pub(super) fn report_numbers(&mut self) {
        if self.numbers.stats != self.numbers.reported {
            self.numbers.reported = self.numbers.stats.clone();
            self.emit(Event::Stats(Box::new(self.numbers.stats.clone())));
        }
        let is_due = |numbers: &Numbers| {
            !self.life.is_live() || self.clock.clear_of(numbers.unrecorded, limits::CUT_TURN_RECORD)
        };
        if !self.numbers.waiting.is_empty() && is_due(&self.numbers) {
            for call in std::mem::take(&mut self.numbers.waiting) {
                self.settle(call, Ok(Reply::Stats(Box::new(self.numbers.stats.clone()))));
            }
        }
    }
}
