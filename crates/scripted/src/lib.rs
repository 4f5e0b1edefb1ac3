//! A scripted model that the real Claude Code and Codex can talk to offline.
//!
//! [`Model`] serves the Anthropic Messages API and the OpenAI Responses API on one loopback port, and
//! [`prepare_home`] points both CLIs at it. A reply comes from the first of the [`Rules`] that matches the prompt, or
//! else from a directive in the prompt; `docs/testing.md` lists both. The model keeps no state: each request carries
//! the whole conversation.

mod anthropic;
mod directive;
mod home;
mod openai;
mod request;
mod rules;
mod script;
mod server;
mod wire;

pub use home::prepare_home;
pub use request::{Agent, Request, RequestLog};
pub use rules::{Error, Rules};
pub use server::Model;
