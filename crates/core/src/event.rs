//! What a session tells its host, in order.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{AgentKind, CallId, Code, Dialog, Error, InFlight, Size, Stats};

#[derive(Debug, Clone, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Event {
    /// Terminal output, less the queries that Elwood answers. `end` counts all output so far, in bytes.
    Output {
        data: String,
        end: u64,
        #[serde(skip)]
        in_flight: InFlight,
    },
    /// The first event. The agent runs, and may yet fail to start.
    Launched(Started),
    Resized(Size),
    Exit(Exit),
    Status {
        status: Status,
    },
    Decision(Decision),
    Activity(Box<Activity>),
    Warning(Warning),
    Hook(Arc<Value>),
    HookError(HookError),
    Transcript {
        path: PathBuf,
        item: Arc<Value>,
        summary: Summary,
    },
    Loop(LoopEvent),
    Stats(Box<Stats>),
    Turn {
        turn_id: String,
        origin: Origin,
        #[serde(flatten)]
        phase: Box<TurnPhase>,
    },
    /// Comes ahead of the status that the dialog brings about, for a host that keeps a list. `Dialog` follows it.
    DialogOpened(Box<Dialog>),
    Dialog {
        request: Box<Dialog>,
        /// `raised` or `closed`.
        phase: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'static str>,
    },
    Progress {
        call: CallId,
        progress: Progress,
    },
    Settled {
        call: CallId,
        result: Result<Reply, Error>,
    },
}

/// What a call reports before it settles.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Progress {
    LoginUrl {
        url: String,
    },
    /// Answer with [`crate::Command::LoginCode`].
    LoginCodeWanted,
    #[serde(untagged)]
    Turn(TurnEvent),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Reply {
    Done,
    Started(Started),
    Turn(TurnResult),
    Models(Vec<ModelOption>),
    Stats(Box<Stats>),
    Loop(LoopSnapshot),
    Loops(Vec<LoopSnapshot>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub elwood_session_id: String,
    pub cwd: PathBuf,
    pub resumed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exit {
    /// 128 plus the signal's number after a death by signal.
    pub exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Starting,
    Running,
    Ready,
    Blocked,
    Stopped,
    Exited,
    Killed,
    TornDown,
}

impl Status {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Stopped | Self::Exited | Self::Killed | Self::TornDown)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub evidence: &'static str,
    pub from: Status,
    /// `None` when the evidence changed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Status>,
    pub reason: &'static str,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum TurnEvent {
    Text {
        text: String,
    },
    TextDelta {
        text: String,
        /// Which of the turn's messages it is a piece of, from 0.
        #[serde(skip)]
        message: usize,
    },
    Thinking {
        text: String,
    },
    ToolCall {
        name: String,
        input: String,
        tool_call_id: String,
    },
    ToolResult {
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<String>,
        output: String,
        tool_call_id: String,
        is_error: bool,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnResult {
    /// The turn's messages, joined by a blank line.
    pub text: String,
    pub outcome: Outcome,
    pub usage: Usage,
    pub denials: Vec<Denial>,
    pub duration_ms: u64,
    /// The answer, for a turn with a schema. `text` is then that alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Api,
    Person,
    Loop,
    Background,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "phase", rename_all = "lowercase")]
pub enum TurnPhase {
    Started {
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt: Option<String>,
    },
    Event {
        event: TurnEvent,
    },
    Ended {
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<TurnResult>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Error>,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Completed,
    Interrupted,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Cached tokens included.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    pub fn tokens(self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens += more.input_tokens;
        self.cached_input_tokens += more.cached_input_tokens;
        self.output_tokens += more.output_tokens;
    }
}

/// A tool call that was refused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Denial {
    pub name: String,
    pub input: String,
    pub tool_call_id: String,
    pub reason: String,
}

/// `fields` holds what only some kinds have: `text`, `toolName`, `status` and so on.
#[derive(Debug, Clone, Serialize)]
pub struct Activity {
    /// What the transcript holds has the same one live and in history.
    pub id: String,
    /// Milliseconds since the Unix epoch.
    pub at: u64,
    pub agent: AgentKind,
    pub source: &'static str,
    pub kind: &'static str,
    pub label: String,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<Arc<Value>>,
}

/// Never holds conversation content.
#[derive(Debug, Clone, Serialize)]
pub struct Warning {
    pub agent: AgentKind,
    pub source: &'static str,
    pub code: &'static str,
    pub severity: &'static str,
    pub message: String,
    pub raw: String,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

impl Warning {
    pub(crate) fn new(agent: AgentKind, source: &'static str, code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { agent, source, code, severity: "warning", raw: message.clone(), message, fields: Map::new() }
    }

    pub(crate) fn with(mut self, fields: Value) -> Self {
        self.fields = known_fields(fields);
        self
    }
}

/// The members of an object that are not `null`.
pub(crate) fn known_fields(fields: Value) -> Map<String, Value> {
    let Value::Object(mut fields) = fields else { return Map::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}

/// The name that `value` has in JSON.
pub(crate) fn wire_name(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookError {
    pub hook_event_name: String,
    pub category: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    pub kind: &'static str,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelOption {
    pub id: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub is_current: bool,
    pub is_default: bool,
    pub raw: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LoopRequest {
    pub mode: LoopMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval_ms: Option<u64>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LoopMode {
    Fixed,
    Idle,
}

/// Instants are milliseconds since the Unix epoch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoopSnapshot {
    pub id: String,
    /// Left out of events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub mode: LoopMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval_ms: Option<u64>,
    pub jitter_ms: u64,
    pub created_at: u64,
    pub expires_at: u64,
    pub state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_due_at: Option<u64>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum LoopEvent {
    Created { loop_id: String, at: u64, snapshot: LoopSnapshot },
    Fired { loop_id: String, scheduled_due_at: u64, submitted_at: u64, snapshot: LoopSnapshot },
    Cancelled { loop_id: String, at: u64, reason: &'static str },
    Expired { loop_id: String, at: u64 },
    Failed { loop_id: String, at: u64, phase: &'static str, code: Code, message: String, snapshot: LoopSnapshot },
}
