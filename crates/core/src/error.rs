//! Errors to branch on: a stable code, a message that names the cause, and the facts as fields.

use std::path::Path;
use std::{fmt, io};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::AgentKind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages never hold prompt text or secrets.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub details: Box<Map<String, Value>>,
}

/// Displayed in snake case, after the agent's name where there is one: `claude_not_found`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    NotFound(AgentKind),
    StartFailed(AgentKind),
    UpdateFailed(AgentKind),
    NotAuthenticated(AgentKind),
    VersionUnsupported(AgentKind),
    InvalidReasoningEffort(AgentKind),
    Aborted,
    AdapterMismatch,
    AgentExited,
    BlockedPrompt,
    BudgetExceeded,
    CompactFailed,
    DeliveryUnknown,
    DialogAnswerFailed,
    DialogNotFound,
    HistoryUnavailable,
    HookBridgeFailed,
    ImageAttachFailed,
    InputQueueFull,
    InternalError,
    InterruptFailed,
    InvalidArgument,
    InvalidImage,
    InvalidLoop,
    InvalidOutput,
    LoginFailed,
    LoginTimeout,
    LoopLimitReached,
    LoopNotFound,
    LoopPersistenceFailed,
    LoopSubmissionFailed,
    ModelAutomationFailed,
    PromptTooLarge,
    PtyStartFailed,
    ResumeUnavailable,
    SessionInUse,
    SessionNotRunning,
    StateCorrupt,
    StateNotFound,
    TeardownFailed,
    TerminationFailed,
    TurnFailed,
    WaitTimeout,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = snake_case(&format!("{self:?}"));
        match name.split_once("(_") {
            Some((what, agent)) => write!(f, "{}_{what}", agent.trim_end_matches(')')),
            None => f.write_str(&name),
        }
    }
}

pub(crate) fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), details: Box::default() }
    }

    /// An error for a system call that failed while trying to `action` the `path`.
    pub fn io(self, action: &str, path: &Path, cause: &io::Error) -> Error {
        let error = self.error(format!("Could not {action} {}: {cause}", path.display()));
        error.with("cause", cause.to_string()).with("errno", cause.raw_os_error()).with("path", path.to_string_lossy())
    }
}

impl Error {
    /// Adds a fact, unless it is unknown.
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        if let Some(value) = serde_json::to_value(value).ok().filter(|value| !value.is_null()) {
            self.details.insert(name.into(), value);
        }
        self
    }

    pub(crate) fn invalid(option: &str, problem: impl fmt::Display) -> Self {
        Code::InvalidArgument.error(format!("Invalid {option}: {problem}")).with("option", option)
    }
}

#[test]
fn codes_are_snake_case_after_the_agent() {
    assert_eq!(Code::InvalidReasoningEffort(AgentKind::Codex).to_string(), "codex_invalid_reasoning_effort");
    assert_eq!(Code::PtyStartFailed.to_string(), "pty_start_failed");
}
