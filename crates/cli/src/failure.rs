//! Why the command failed, and its exit status.

use elwood_core::{Code, Error};

pub struct Failure {
    pub status: u8,
    pub message: String,
}

impl Failure {
    pub fn runtime(message: impl Into<String>) -> Self {
        Self { status: 1, message: message.into() }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { status: 2, message: message.into() }
    }

    pub fn signal(number: i32) -> Self {
        Self { status: 128 + number as u8, message: "Interrupted.".into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let dialog = error.details.get("text").and_then(|text| text.as_str()).map(|text| format!("\n\n{text}"));
        let message = format!("{} [{}]{}", error.message, error.code, dialog.unwrap_or_default());
        if error.code == Code::InvalidArgument { Self::usage(message) } else { Self::runtime(message) }
    }
}
