//! The activity stream and warnings.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Machine;
use crate::activity::{PromptIds, stable_id};
use crate::event::known_fields;
use crate::{Activity, Event, Warning};

/// An activity's source and kind.
pub type Topic = (&'static str, &'static str);

#[derive(Default)]
pub struct Ids {
    prompts: PromptIds,
    given: u64,
}

impl Machine {
    pub(super) fn activity(
        &mut self,
        (source, kind): Topic,
        label: impl Into<String>,
        fields: Value,
        raw: Option<Arc<Value>>,
    ) {
        let (at, fields, ids) = (self.clock.epoch_ms(), known_fields(fields), &mut self.activity_ids);
        let field = |name| fields.get(name).and_then(Value::as_str);
        ids.given += 1;
        let id = match field("turnId").filter(|_| kind == "user_message") {
            Some(turn) => ids.prompts.next(turn, field("text").unwrap_or_default()),
            None => stable_id(&[self.life.id(), &at.to_string(), &ids.given.to_string()]),
        };
        let activity = Activity { id, at, agent: self.kind, source, kind, label: label.into(), fields, raw };
        self.emit(Event::Activity(Box::new(activity)));
    }

    pub fn handle_warning(&mut self, warning: Warning) {
        // Nobody can listen to a raw session before it has started.
        if let Some(early) = self.life.early_warnings() {
            return early.push(warning);
        }
        let mut raw = json!(warning);
        raw["elwoodSessionId"] = self.life.id().into();
        self.emit(Event::Warning(warning.clone()));
        self.activity((warning.source, "warning"), warning.code, json!({ "text": warning.message }), Some(raw.into()));
    }

    pub(super) fn warn(&mut self, source: &'static str, code: &'static str, message: impl Into<String>, fields: Value) {
        self.handle_warning(Warning::new(self.kind, source, code, message).with(fields));
    }

    /// True the first time that it is asked about `subject`.
    pub(super) fn first_warning_of(&mut self, subject: impl Into<String>) -> bool {
        self.warned.insert(subject.into())
    }
}
