//! The record of what the agents sent.

use serde::Serialize;
use serde_json::Value;

const KEPT_BODIES: usize = 32;
const KEPT_BODY_BYTES: usize = 64 << 20;

/// The agent whose wire format a request used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
}

/// One call of the model.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub agent: Agent,
    /// `turn` for the conversation and its subagents; `title`, `compaction` and others for side requests.
    pub kind: String,
    /// The newest user prompt.
    pub prompt: String,
    /// The `x-api-key` header or the bearer token.
    pub api_key: Option<String>,
    /// Null once a [`RequestLog`] has dropped it.
    pub body: Value,
    /// The body's size as sent.
    pub bytes: usize,
    /// Arrival time, in milliseconds since the Unix epoch.
    pub at: u64,
}

/// Every request, but only the newest bodies: each repeats the conversation, so together they grow quadratically.
#[derive(Debug, Default)]
pub struct RequestLog {
    requests: Vec<Request>,
    oldest_body: usize,
    body_bytes: usize,
}

impl RequestLog {
    pub fn push(&mut self, request: Request) {
        self.body_bytes += request.bytes;
        self.requests.push(request);
        while self.requests.len() - self.oldest_body > KEPT_BODIES || self.body_bytes > KEPT_BODY_BYTES {
            let oldest = &mut self.requests[self.oldest_body];
            oldest.body = Value::Null;
            self.body_bytes -= oldest.bytes;
            self.oldest_body += 1;
        }
    }

    pub fn requests(&self) -> &[Request] {
        &self.requests
    }
}
