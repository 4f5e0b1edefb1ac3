//! The Node addon. It converts between JavaScript and `elwood-core`, and decides nothing.
//!
//! Exports only enqueue, so calls keep their order. Everything comes back through one callback per session, as a name
//! and its JSON, so a promise never settles ahead of its events.

mod channel;
pub mod history;

use std::sync::LazyLock;

use channel::Channel;
use elwood_core::{Code, Command, Context, Error, InFlight, Listeners, LoopRequest, Session, Size, parse_argument};
use napi::bindgen_prelude::{Function, Uint8Array};
use napi_derive::napi;
use serde::{Deserialize, Serialize};
use tokio::runtime::{Builder, Runtime};

/// Sessions mostly wait. A few threads are enough to parse several floods at once.
const MOST_THREADS: usize = 4;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(MOST_THREADS));
    Builder::new_multi_thread().worker_threads(threads).thread_name("elwood").enable_all().build()
});

/// Thrown as JSON, of which JavaScript makes an `ElwoodError`.
fn throw(error: Error) -> napi::Error {
    napi::Error::from_reason(json(&error))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// A worker has a `process.env` of its own, which `std::env` cannot see.
type Variables = std::collections::BTreeMap<String, String>;

fn environment_of(variables: Variables) -> elwood_core::Environment {
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

#[derive(Deserialize)]
struct HostContext {
    helper: String,
    environment: Variables,
    directory: String,
    listeners: Listeners,
    #[serde(rename = "keepsState")]
    keeps_state: bool,
}

#[napi(object)]
pub struct Replay {
    pub data: String,
    pub end: f64,
}

/// Collecting it, or the end of its worker, ends the agent.
#[napi]
pub struct NativeSession(Session, Vec<InFlight>);

#[napi]
impl NativeSession {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String, context: String, callback: Function<'_, channel::Arguments, ()>) -> napi::Result<Self> {
        let options = parse_argument("options", &options).map_err(throw)?;
        let HostContext { helper, environment, directory, listeners, keeps_state } =
            parse_argument("context", &context).map_err(throw)?;
        let environment = environment_of(environment);
        let context =
            Context { helper: helper.into(), environment, directory: directory.into(), keeps_state, listeners };
        let channel = Channel::new(&callback)?;
        let no_threads = |error| throw(Code::InternalError.error(format!("Could not start Elwood's threads: {error}")));
        let _inside = RUNTIME.as_ref().map_err(no_threads)?.enter();
        Session::start(options, context, channel).map(|session| Self(session, Vec::new())).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn call(&self, call: u32, command: String) -> napi::Result<()> {
        parse_argument("command", &command).and_then(|command| self.0.call(call, command)).map_err(throw)
    }

    /// Bytes go around JSON. They are for the agent, or with `draw` for the screen.
    #[napi(catch_unwind)]
    pub fn write(&self, call: u32, bytes: Uint8Array, draw: bool) -> napi::Result<()> {
        let command = if draw { Command::WriteOutput(bytes.to_vec()) } else { Command::SendKeys(bytes.to_vec()) };
        self.0.call(call, command).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn snapshot(&self) -> String {
        json(&self.0.snapshot())
    }

    #[napi(catch_unwind)]
    pub fn size(&self) -> String {
        json(&self.0.size())
    }

    #[napi(catch_unwind)]
    pub fn title(&self) -> String {
        self.0.title()
    }

    #[napi(catch_unwind)]
    pub fn resize_screen(&self, size: String) -> napi::Result<()> {
        parse_argument::<Size>("size", &size).and_then(|size| self.0.resize_screen(size)).map_err(throw)
    }

    #[napi(catch_unwind)]
    pub fn view(&self) -> Replay {
        let replay = self.0.view();
        Replay { data: replay.data, end: replay.end as f64 }
    }

    #[napi(catch_unwind)]
    pub fn hold_output(&mut self, held: bool) {
        self.1 = if held { self.0.hold_output() } else { Vec::new() };
    }

    #[napi(catch_unwind)]
    pub fn stop_viewing(&self) {
        self.0.stop_viewing();
    }
}

#[napi(catch_unwind)]
pub fn parse_loop_command(text: String) -> napi::Result<String> {
    Ok(json(&LoopRequest::parse(&text).transpose().map_err(throw)?))
}
