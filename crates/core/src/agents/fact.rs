//! What a transcript or a hook says happened, in words common to all agents.

use crate::Usage;

#[derive(Debug, Clone, PartialEq)]
pub enum Fact {
    /// The records that follow belong to this turn, which may be new.
    Opened(String),
    /// Input as the model got it. The records that follow belong to its turn.
    Prompt {
        turn: Option<String>,
        text: String,
    },
    /// Input that joined the running turn.
    Joined(String),
    /// Input that waits in the CLI's own queue.
    Enqueued(String),
    /// `last` is false where the message is known to go on to a tool call.
    Text {
        text: String,
        last: bool,
    },
    /// A plan that the agent proposes. It is text as well.
    Plan(String),
    Thinking(String),
    ToolCall {
        id: String,
        name: String,
        input: String,
    },
    ToolResult {
        id: String,
        output: String,
        is_error: bool,
        denied: bool,
    },
    /// Replaces the usage just before it if that had the same `response`.
    Usage {
        response: String,
        usage: Usage,
    },
    WebSearch(String),
    /// Something that the conversation shows, of a kind that Elwood does not know.
    Other(String),
    Compacted,
    /// Everything up to one `Stop` hook, or up to a failure, is now in the transcript.
    Flushed,
    /// The turn failed. Its records may follow.
    Failed(Failure),
    /// A hook refused the prompt, so that it never became part of the conversation.
    Refused(String),
    /// The turn's last record.
    Closed {
        turn: Option<String>,
        interrupted: bool,
        failure: Option<Failure>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub category: &'static str,
    pub message: String,
}

impl Failure {
    /// Goes by the HTTP status where there is one, and otherwise by the CLI's `code` and the message.
    pub fn classify(status: Option<u64>, code: &str, message: &str) -> Self {
        let words = format!("{code} {message}").to_lowercase().replace('_', " ");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let category = match status {
            _ if says(&["usage limit", "hit your limit"]) => "usage_limit",
            _ if says(&["billing", "credit balance", "quota"]) => "quota_or_credit",
            _ if says(&["context window", "too long"]) => "context_too_long",
            Some(401 | 403) => "authentication",
            Some(404) => "model_unavailable",
            Some(429) => "rate_limited",
            Some(500..) => "network_or_api",
            _ if says(&["authentication", "unauthorized", "oauth"]) => "authentication",
            _ if says(&["rate limit", "too many requests"]) => "rate_limited",
            _ if says(&["model not found"]) => "model_unavailable",
            _ if says(&["server", "overloaded", "connect", "timed out"]) => "network_or_api",
            _ => "unknown",
        };
        Self { category, message: message.into() }
    }

    pub fn refused(reason: &str) -> Self {
        Self {
            category: "prompt_blocked",
            message: format!("A UserPromptSubmit hook blocked the prompt. {reason}").trim().into(),
        }
    }
}
