//! A turn and its reply, in terms that both wire formats share.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;

pub const FAILURE_STATUSES: RangeInclusive<u64> = 400..=599;
pub const DELAYS_MS: RangeInclusive<u64> = 0..=3_600_000;

pub const QUESTION: &str = "Which colour?";
pub const QUESTION_HEADER: &str = "Colour";
pub const CHOICES: [&str; 3] = ["Red", "Green", "Blue"];

/// Where a conversation stands. Built by feeding it the messages in order.
#[derive(Default)]
pub struct Turn {
    prompts: Vec<String>,
    /// Images in the newest prompt.
    pub images: usize,
    /// Rounds of tool results since the newest prompt.
    pub step: usize,
    /// The newest round's results.
    results: Vec<String>,
    /// The model spoke last, so nothing awaits a reply.
    pub answered: bool,
}

impl Turn {
    pub fn add_prompt(&mut self, prompt: String, images: usize) {
        self.prompts.push(prompt);
        self.results.clear();
        (self.images, self.step, self.answered) = (images, 0, false);
    }

    pub fn add_model_output(&mut self) {
        self.answered = true;
    }

    pub fn add_result(&mut self, result: String) {
        if self.answered || self.step == 0 {
            self.step += 1;
            self.results.clear();
        }
        self.results.push(result);
        self.answered = false;
    }

    pub fn prompt(&self) -> &str {
        self.prompts.last().map_or("", String::as_str)
    }

    pub fn earlier(&self) -> &[String] {
        self.prompts.split_last().map_or(&[], |(_, earlier)| earlier)
    }

    pub fn result(&self) -> String {
        self.results.join("\n")
    }
}

pub struct Reply {
    /// Time before the first byte.
    pub delay: Duration,
    pub outcome: Result<Message, Failure>,
}

pub struct Failure {
    pub status: u16,
    pub message: String,
}

#[derive(Default)]
pub struct Message {
    pub thinking: Option<String>,
    /// The text, in the pieces it is streamed in.
    pub pieces: Vec<String>,
    /// Time after each piece.
    pub pause: Duration,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug)]
pub enum Call {
    Shell { command: String, escalate: bool },
    Question,
    Tool { name: String, input: Value },
}

impl Failure {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn scripted(status: u64) -> Self {
        Self::new(status as u16, format!("Scripted failure {status}"))
    }
}

impl Message {
    pub fn text(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { pieces: if text.is_empty() { Vec::new() } else { vec![text] }, ..Self::default() }
    }

    pub fn call(call: Call) -> Self {
        Self { calls: vec![call], ..Self::default() }
    }

    pub fn result_of(turn: &Turn) -> Self {
        Self::text(format!("Result: {}", turn.result()))
    }
}

impl Call {
    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell { command: command.into(), escalate: false }
    }
}

impl From<Message> for Reply {
    fn from(message: Message) -> Self {
        Self { delay: Duration::ZERO, outcome: Ok(message) }
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self { delay: Duration::ZERO, outcome: Err(failure) }
    }
}
