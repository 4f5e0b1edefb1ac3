//! Carries a session's events to its JavaScript callback.

use elwood_core::{Dialog, Event, Hook, HookId, Host, InFlight};
use napi::Status;
use napi::bindgen_prelude::{Either, FnArgs, Function, Latin1String, Utf16String};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};

use crate::json;

/// An event's name, its payload, and the call, hook or output offset that it concerns.
pub type Arguments = FnArgs<(&'static str, Either<Latin1String, Utf16String>, f64)>;
/// Output stays in flight until the JavaScript thread comes to it.
type Message = (Arguments, Option<InFlight>);

/// Weak, so that JavaScript alone decides whether a session keeps Node alive.
pub struct Channel(ThreadsafeFunction<Message, (), Arguments, Status, false, true>);

/// Several times as quick as `encode_utf16` on text that is mostly ASCII, as a TUI's is.
fn utf16(text: &str) -> Vec<u16> {
    let mut units = vec![0; text.len()];
    let length = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
    units.truncate(length);
    units
}

impl Channel {
    pub fn new(callback: &Function<'_, Arguments, ()>) -> napi::Result<Self> {
        callback.build_threadsafe_function::<Message>().weak::<true>().build_callback(|call| Ok(call.value.0)).map(Self)
    }

    fn send(&self, name: &'static str, payload: String, number: f64) {
        self.post(name, payload, number, None);
    }

    fn post(&self, name: &'static str, payload: String, number: f64, in_flight: Option<InFlight>) {
        // In the forms that V8 stores, so that the JavaScript thread only copies it.
        let payload = if payload.is_ascii() { Either::A(payload.into()) } else { Either::B(utf16(&payload).into()) };
        self.0.call(((name, payload, number).into(), in_flight), ThreadsafeFunctionCallMode::NonBlocking);
    }
}

impl Host for Channel {
    fn emit(&mut self, event: Event) {
        let name = match event {
            Event::Output { data, end, in_flight } => {
                return self.post("terminal:data", data, end as f64, Some(in_flight));
            }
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
