//! What a wire format provides, and the responses it is written into.

use std::convert::Infallible;
use std::fmt::Write;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use serde_json::Value;
use uuid::Uuid;

use crate::Agent;
use crate::script::{Failure, Message, Turn};

pub type Response = hyper::Response<UnsyncBoxBody<Bytes, Infallible>>;

pub trait Wire {
    const AGENT: Agent;

    fn read_turn(body: &Value) -> Result<Turn, Failure>;
    /// The [`Request::kind`](crate::Request::kind).
    fn kind(path: &str, headers: &HeaderMap, body: &Value, turn: &Turn) -> String;
    /// The picked label in the question tool's result.
    fn choice(result: &str) -> Option<String>;
    /// The reply to a request that is not a turn.
    fn aside(kind: &str, body: &Value) -> Response;
    fn message(message: Message, body: &Value) -> Response;
    fn failure(failure: Failure) -> Response;
}

/// Server-sent events. Those with no pause between them leave in one write.
#[derive(Default)]
pub struct Events {
    /// Each chunk with the pause before it.
    chunks: Vec<(Duration, String)>,
    pause: Duration,
}

impl Events {
    pub fn send(&mut self, name: &str, mut fields: Value) {
        fields["type"] = name.into();
        if self.chunks.is_empty() || !self.pause.is_zero() {
            self.chunks.push((std::mem::take(&mut self.pause), String::new()));
        }
        let (_, chunk) = self.chunks.last_mut().expect("a chunk is open");
        write!(chunk, "event: {name}\ndata: {fields}\n\n").expect("a String takes any write");
    }

    pub fn pause(&mut self, pause: Duration) {
        self.pause += pause;
    }

    pub fn into_response(self) -> Response {
        let frames = stream::iter(self.chunks).then(|(pause, chunk)| async move {
            wait(pause).await;
            Ok(Frame::data(Bytes::from(chunk)))
        });
        let mut response = Response::new(StreamBody::new(frames).boxed_unsync());
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
        response
    }
}

/// A zero `sleep` would still wait for the timer's next millisecond.
pub async fn wait(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}

pub fn json_response(status: u16, value: &Value) -> Response {
    let mut response = Response::new(Full::from(value.to_string()).boxed_unsync());
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", Uuid::new_v4().simple())
}

/// An array's items; none for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The texts in a value that is either a string or an array of parts.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(items(content).iter().filter_map(|part| part["text"].as_str()))
}

/// The name in the `<tag>` that starts `text`, if it has no attributes.
pub fn opening_tag(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix('<')?.split_once('>')?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')).then_some(name)
}
