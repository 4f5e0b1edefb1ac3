//! Runs the real, interactive Claude Code and Codex in a PTY.
//!
//! Start a [`Session`] with [`Options`], give it [`Command`]s, and receive [`Event`]s through a [`Host`]. One task
//! owns each session and feeds the I/O-free machine that makes every decision.

mod activity;
mod agents;
mod command;
mod deciders;
mod dialog;
mod error;
mod event;
mod history;
mod hooks;
mod images;
mod json;
pub mod limits;
mod machine;
mod mcp;
mod options;
mod process;
mod screen;
mod session;
mod stats;
mod store;
mod transcript;

pub use agents::AgentKind;
pub use command::*;
pub use deciders::Decider;
pub use dialog::{Answer, Choice, Dialog, DialogKind, Question, QuestionAnswer, Tool};
pub use error::{Code, Error, Result};
pub use event::*;
pub use history::{HistoryQuery, read_history};
pub use hooks::Hook;
pub use images::Image;
pub use json::parse_argument;
pub use mcp::McpServer;
pub use options::*;
pub use process::environment::{Environment, resolve as resolve_environment, user_folder};
pub use process::executable::{Installed, find as find_executable, inspect};
pub use screen::{Replay, Size, Snapshot};
pub use session::{Context, Host, InFlight, Session};
pub use stats::{Quota, Stats};
pub use store::{StateDir, StoredSession};
