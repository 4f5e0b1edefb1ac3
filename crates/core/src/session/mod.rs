//! A running session: the handle that callers hold, and the task behind it.

mod deciding;
mod driver;
mod output;
mod recorder;
mod start;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub use output::InFlight;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};

use crate::process::environment::Environment;
use crate::process::pty::Unattached;
use crate::screen::Screen;
use crate::{
    CallId, Code, Command, Error, Event, Hook, HookId, Listeners, Options, Replay, Result, START_CALL, Size, Snapshot,
};

/// With this set to `off` in the `env` option, the session ignores status reports, as if the CLI were too old to
/// send them.
const STATUS_REPORTS: &str = "ELWOOD_STATUS_REPORTS";

/// What a session needs to know of the program that it runs in.
#[derive(Debug, Clone)]
pub struct Context {
    /// The `elwood-helper` program.
    pub helper: PathBuf,
    pub environment: Environment,
    /// Relative paths in the options start here.
    pub directory: PathBuf,
    /// False keeps no record, so that the session cannot be resumed.
    pub keeps_state: bool,
    pub listeners: Listeners,
}

/// Receives all that a session has to say, in order, on the session's task. It must not block.
pub trait Host: Send + 'static {
    fn emit(&mut self, event: Event);

    /// Asks for a decision on a hook that is named in [`Listeners::hooks`]. Answer with [`Command::HookResult`].
    fn call_handler(&mut self, _id: HookId, _hook: Hook) {}

    /// Asks [`crate::Decider::Function`] for its answer. Give it with [`Command::Verdict`].
    fn call_decider(&mut self, _dialog: crate::Dialog) {}
}

impl Host for mpsc::UnboundedSender<Event> {
    fn emit(&mut self, event: Event) {
        let _ = self.send(event);
    }
}

/// The part of a session that can be read from any thread.
struct Shared {
    screen: Mutex<Screen>,
    viewed: AtomicBool,
    unacknowledged: AtomicUsize,
    acknowledged: Notify,
}

type Inbox = mpsc::UnboundedReceiver<(CallId, Command)>;

/// Dropping it ends the agent and its whole process tree.
pub struct Session {
    commands: mpsc::UnboundedSender<(CallId, Command)>,
    shared: Arc<Shared>,
}

impl Session {
    /// Checks the options and starts the agent on the current tokio runtime. [`START_CALL`] settles when it is usable,
    /// and commands can be given before then.
    pub fn start(options: Options, context: Context, host: impl Host) -> Result<Self> {
        options.validate()?;
        let mut size = options.initial_size.unwrap_or_default();
        size.cols = size.cols.max(options.agent.agent().traits().startup_cols);
        let terminal = Unattached::open(size).map_err(pty_failed)?;
        let status_reports = options.env.get(STATUS_REPORTS).is_none_or(|value| value.as_deref() != Some("off"));
        let shared = Arc::new(Shared {
            // Its cells are made by the session's task, and not on the caller's thread.
            screen: Mutex::new(Screen::new(Size { cols: 1, rows: 1 }, status_reports)),
            viewed: AtomicBool::new(context.listeners.output),
            unacknowledged: AtomicUsize::new(0),
            acknowledged: Notify::new(),
        });
        let (commands, inbox) = mpsc::unbounded_channel();
        let link = Link { host: Box::new(host), inbox, unsettled: vec![START_CALL], failure: None };
        tokio::spawn(start::run(options, context, (terminal, size), shared.clone(), link));
        Ok(Self { commands, shared })
    }

    /// Commands take effect in the order given. This fails only for a session whose start failed.
    pub fn call(&self, call: CallId, command: Command) -> Result<()> {
        self.commands.send((call, command)).map_err(|_| Code::SessionNotRunning.error("The session has ended."))
    }

    pub fn snapshot(&self) -> Snapshot {
        self.shared.screen.lock().snapshot()
    }

    pub fn size(&self) -> Size {
        self.shared.screen.lock().size()
    }

    pub fn title(&self) -> String {
        self.shared.screen.lock().title().into()
    }

    /// Changes the screen's size at once. [`Command::Resize`] tells the agent.
    pub fn resize_screen(&self, size: Size) -> Result<()> {
        self.shared.screen.lock().resize(size.validate("size")?);
        Ok(())
    }

    /// Turns on [`Event::Output`], and gives what came before.
    pub fn view(&self) -> Replay {
        let screen = self.shared.screen.lock();
        self.shared.viewed.store(true, Ordering::Relaxed);
        screen.replay()
    }

    /// The terminal is not read until the result is dropped.
    pub fn hold_output(&self) -> Vec<InFlight> {
        vec![InFlight::new(self.shared.clone()); crate::limits::OUTPUT_BATCHES_IN_FLIGHT]
    }

    pub fn stop_viewing(&self) {
        self.shared.viewed.store(false, Ordering::Relaxed);
    }
}

fn pty_failed(error: std::io::Error) -> Error {
    Code::PtyStartFailed.error(format!("Could not open a terminal: {error}")).with("cause", error.to_string())
}

/// The task's side of a session. However the task ends, a panic included, dropping this settles every open call.
struct Link {
    host: Box<dyn Host>,
    inbox: Inbox,
    unsettled: Vec<CallId>,
    failure: Option<Error>,
}

impl Link {
    fn emit(&mut self, event: Event) {
        if let Event::Settled { call, .. } = &event {
            self.unsettled.retain(|other| other != call);
        }
        self.host.emit(event);
    }

    /// Safe to cancel. `None` once the handle is dropped.
    async fn next_command(&mut self) -> Option<(CallId, Command)> {
        self.inbox.recv().await.inspect(|(call, _)| self.unsettled.push(*call))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let error = self.failure.take().unwrap_or_else(|| {
            let started = !self.unsettled.contains(&START_CALL);
            if started {
                self.host.emit(Event::Status { status: crate::Status::Exited });
            }
            Code::InternalError.error("The session ended through a fault in Elwood. Please report it.")
        });
        self.inbox.close();
        let unread = std::iter::from_fn(|| self.inbox.try_recv().ok().map(|(call, _)| call));
        for call in std::mem::take(&mut self.unsettled).into_iter().chain(unread) {
            self.host.emit(Event::Settled { call, result: Err(error.clone()) });
        }
    }
}
