//! The `turn` event: one feed of every turn, whoever began it.

use super::Machine;
use super::turn::Turn;
use crate::{Event, Origin, TurnPhase};

/// A turn as the feed knows it.
#[derive(Clone)]
pub struct Entry {
    id: String,
    origin: Origin,
}

impl Entry {
    pub fn is_ours(&self) -> bool {
        matches!(self.origin, Origin::Api | Origin::Loop)
    }
}

impl Machine {
    /// Who began a turn whose prompt Elwood did not type as one.
    pub(super) fn foreign_origin(&self, prompt: &str) -> Origin {
        match () {
            _ if self.traits.own_prompts.iter().any(|start| prompt.starts_with(start)) => Origin::Background,
            _ if self.routine.is_some()
                || self.delivery.as_ref().is_some_and(|delivery| delivery.leads_to_routine()) =>
            {
                Origin::Api
            }
            _ if !self.screen.composer_ours => Origin::Person,
            _ if self.dialogs.between_turns > 0 => Origin::Api,
            _ => Origin::Background,
        }
    }

    /// Does nothing for a turn that has started already.
    pub(super) fn start_in_feed(&mut self, index: usize, origin: Origin, prompt: Option<&str>) {
        let Some(Turn { feed: feed @ None, id, .. }) = self.turns.open.get_mut(index) else { return };
        *feed = Some(Entry { id: id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string()), origin });
        let entry = feed.clone();
        self.feed(entry, || TurnPhase::Started { prompt: prompt.map(str::to_owned) });
    }

    pub(super) fn feed(&mut self, entry: Option<Entry>, phase: impl FnOnce() -> TurnPhase) {
        if let Some(Entry { id, origin }) = entry.filter(|_| self.listeners.turns) {
            self.emit(Event::Turn { turn_id: id, origin, phase: Box::new(phase()) });
        }
    }
}
