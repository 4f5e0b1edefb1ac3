//! What a caller can ask of a session. Each command is settled exactly once, by [`crate::Event::Settled`].

use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::{Image, LoopRequest, Size};

/// Chosen by the caller, to match a result to its command.
pub type CallId = u32;
/// The call that starts the session. It settles with [`crate::Started`].
pub const START_CALL: CallId = 0;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Command {
    /// A prompt and its answer; settles with [`crate::TurnResult`].
    Turn(TurnRequest),
    /// Waits for `ready`, and settles once the agent has the text.
    SendMessage(Message),
    /// Passes waiting messages, and joins a running turn.
    SendPrompt(Message),
    /// `SendPrompt` during a turn, and `SendMessage` at other times.
    SendGuidance(Message),
    SendKeys(Vec<u8>),
    /// Puts text on the screen as if the agent had printed it.
    WriteOutput(Vec<u8>),
    RunCommand {
        text: String,
    },
    Resize(Size),
    Interrupt {
        timeout_ms: Option<NonZeroU32>,
        /// Also fails everything that waits, with `aborted`.
        #[serde(default)]
        clear_queue: bool,
    },
    /// Settles once the last turn's usage is known.
    GetStats {},
    /// Withdraws a queued call, or interrupts its turn. That call fails with `aborted`.
    Abort {
        call: CallId,
    },
    Compact(Timeout),
    ListModels(Timeout),
    SetModel {
        id: String,
        reasoning_effort: Option<String>,
        timeout_ms: Option<NonZeroU32>,
    },
    Login {
        #[serde(default)]
        method: LoginMethod,
        timeout_ms: Option<NonZeroU32>,
    },
    /// The answer to [`crate::Progress::LoginCodeWanted`]: a code, or why there is none.
    LoginCode(Result<String, String>),
    /// `answer` is a choice id or an [`crate::Answer`]. It settles once the dialog has gone.
    AnswerDialog {
        id: String,
        answer: Value,
    },
    /// The answer to [`crate::Host::call_decider`]: as for `AnswerDialog`, `null` to leave it to a person, or an error.
    Verdict {
        id: String,
        result: Result<Value, String>,
    },
    CreateLoop(LoopRequest),
    ListLoops {},
    CancelLoop {
        id: String,
    },
    /// The answer to [`crate::Host::call_handler`]: a result (`null` for no decision), or the handler's error.
    HookResult {
        id: HookId,
        result: Result<Value, String>,
    },
    /// Says who is listening from now on.
    Listen(Listeners),
    /// Settles once the agent could take a prompt, and fails if it is blocked or dying.
    Ready {},
    /// Settles after every event that came before it.
    Settle {},
    Stop {},
    Kill {},
    Teardown {},
}

pub type HookId = u32;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct TurnRequest {
    pub prompt: String,
    pub images: Vec<Image>,
    pub timeout_ms: Option<NonZeroU32>,
    pub catch_up_ms: Option<NonZeroU32>,
    pub max_interactions: Option<u32>,
    pub max_tokens: Option<std::num::NonZeroU64>,
    /// A JSON Schema that the answer must fit.
    pub schema: Option<Value>,
    /// Also reports text as it is written, where the CLI can.
    pub partial: bool,
    /// The caller wants no events and no usage, so the turn need not wait for a late transcript.
    pub text_only: bool,
    /// With `text_only`, the caller wants the denials too, so a turn that called a tool waits for its result.
    #[serde(skip)]
    pub denials: bool,
}

impl TurnRequest {
    /// Finds, with no session, what would make one refuse this. The paths of images must be absolute.
    pub fn check(&self) -> crate::Result<()> {
        crate::machine::clean_prompt("prompt", &self.prompt)?;
        crate::images::check_files(&self.images)?;
        self.schema.as_ref().map_or(Ok(()), |schema| crate::machine::Schema::new(schema).map(drop))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Message {
    pub text: String,
    pub images: Vec<Image>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Timeout {
    pub timeout_ms: Option<NonZeroU32>,
}

pub(crate) fn duration(ms: Option<NonZeroU32>) -> Option<Duration> {
    ms.map(|ms| Duration::from_millis(ms.get().into()))
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoginMethod {
    #[default]
    Claudeai,
    Console,
    ThirdParty,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Listeners {
    /// The hooks that have a handler.
    pub hooks: Vec<String>,
    /// Whether anybody could notice a dialog and answer it.
    pub attended: bool,
    /// Whether to report [`crate::Event::Transcript`].
    pub transcript: bool,
    /// Whether to report [`crate::Event::Turn`].
    pub turns: bool,
    /// Whether anybody reads [`crate::Event::Activity`], which then holds all of a turn before the turn ends.
    pub activity: bool,
    /// Whether to report [`crate::Event::Output`] from the start. Later, use [`crate::Session::view`].
    pub output: bool,
}
