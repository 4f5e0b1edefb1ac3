//! Carries a session's events to its JavaScript callback.

use elwood_core::{Dialog, Event, Hook, HookId, Host};
use napi::Status;
use napi::bindgen_prelude::FnArgs;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};

use crate::json;

/// An event's name, its payload, and the call, hook or output offset that it concerns.
pub type Arguments = FnArgs<(&'static str, String, f64)>;
/// Weak, so that JavaScript alone decides whether a session keeps Node alive.
pub type Callback = ThreadsafeFunction<Arguments, (), Arguments, Status, false, true>;

pub struct Channel(pub Callback);

impl Channel {
    fn send(&self, name: &'static str, payload: String, number: f64) {
        self.0.call((name, payload, number).into(), ThreadsafeFunctionCallMode::NonBlocking);
    }
}

impl Host for Channel {
    fn emit(&mut self, event: Event) {
        let name = match event {
            Event::Output { data, end } => return self.send("terminal:data", data, end as f64),
            Event::Settled { call, result: Ok(reply) } => return self.send("resolve", json(&reply), call.into()),
            Event::Settled { call, result: Err(error) } => return self.send("reject", json(&error), call.into()),
            Event::Progress { call, progress } => return self.send("progress", json(&progress), call.into()),
            Event::Launched(_) => "launched",
            Event::Resized(_) => "terminal:resize",
            Event::Exit(_) => "terminal:exit",
            Event::Status { .. } => "status",
            Event::Decision(_) => "decision",
            Event::Activity(_) => "activity",
            Event::Warning(_) => "warning",
            Event::Hook(_) => "hook",
            Event::HookError(_) => "hookError",
            Event::Transcript { .. } => "codex:transcript",
            Event::Loop(_) => "loop",
            Event::Stats(_) => "stats",
            Event::Turn { .. } => "turn",
            Event::DialogOpened(_) => "dialog:opened",
            Event::Dialog { .. } => "dialog",
        };
        self.send(name, json(&event), 0.0);
    }

    fn call_decider(&mut self, dialog: Dialog) {
        self.send("decide", json(&dialog), 0.0);
    }

    fn call_handler(&mut self, id: HookId, hook: Hook) {
        self.send("handle", json(&hook.payload), id.into());
    }
}
