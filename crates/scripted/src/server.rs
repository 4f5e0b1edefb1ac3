//! The loopback listener and its routes.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::{JoinHandle, JoinSet};

use crate::anthropic::{Anthropic, COUNT_PATH, MESSAGES_PATH};
use crate::openai::{OpenAi, RESPONSES_PATH};
use crate::script::{Failure, Message, Reply, Turn};
use crate::wire::{Response, Wire, wait};
use crate::{Request, Rules, directive};

const MAX_BODY_BYTES: usize = 64 << 20;
/// Keeps a failing `accept`, as when descriptors run out, from spinning.
const ACCEPT_RETRY: Duration = Duration::from_millis(10);

/// A running model. Dropping it closes the port and every connection.
#[derive(Debug)]
pub struct Model {
    url: String,
    task: JoinHandle<()>,
}

impl Model {
    /// Listens on a free loopback port. `observer` gets each request before the first byte of its reply is sent.
    pub async fn start(rules: Rules, observer: Option<UnboundedSender<Request>>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        Ok(Self { url, task: tokio::spawn(accept(listener, Arc::new(Service { rules, observer }))) })
    }

    /// `http://127.0.0.1:<port>`
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, service: Arc<Service>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(Arc::clone(&service).serve(stream))),
            Err(_) => wait(ACCEPT_RETRY).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

struct Service {
    rules: Rules,
    observer: Option<UnboundedSender<Request>>,
}

impl Service {
    async fn serve(self: Arc<Self>, stream: TcpStream) {
        // Both calls fail when the client has gone, as it does on every interrupt.
        _ = stream.set_nodelay(true);
        let route = service_fn(|request| async { Ok::<_, Infallible>(self.route(request).await) });
        _ = http1::Builder::new().serve_connection(TokioIo::new(stream), route).await;
    }

    async fn route(&self, request: hyper::Request<Incoming>) -> Response {
        match (request.method(), request.uri().path()) {
            (&Method::POST, MESSAGES_PATH | COUNT_PATH) => {
                self.answer::<Anthropic>(request).await.unwrap_or_else(Anthropic::failure)
            }
            (&Method::POST, RESPONSES_PATH) => self.answer::<OpenAi>(request).await.unwrap_or_else(OpenAi::failure),
            (&Method::CONNECT, _) => {
                let mut response = Anthropic::failure(Failure::new(403, "The scripted model is not a proxy"));
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                response
            }
            _ => Anthropic::failure(Failure::new(404, "No such route")),
        }
    }

    async fn answer<W: Wire>(&self, request: hyper::Request<Incoming>) -> Result<Response, Failure> {
        let (head, incoming) = request.into_parts();
        let (body, bytes) = read_json(incoming).await?;
        let turn = W::read_turn(&body)?;
        let kind = W::kind(head.uri.path(), &head.headers, &body, &turn);
        let (delay, response) = if kind == "turn" {
            let Reply { delay, outcome } = self.reply::<W>(&turn);
            (delay, outcome.map(|message| W::message(message, &body)))
        } else {
            (Duration::ZERO, Ok(W::aside(&kind, &body)))
        };
        if let Some(observer) = &self.observer {
            let at = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
            let (prompt, api_key) = (turn.prompt().into(), api_key(&head.headers));
            _ = observer.send(Request { agent: W::AGENT, kind, prompt, api_key, body, bytes, at });
        }
        wait(delay).await;
        response
    }

    fn reply<W: Wire>(&self, turn: &Turn) -> Reply {
        if turn.answered || turn.prompt().is_empty() {
            return Message::text("Noted.").into();
        }
        self.rules.reply(turn).unwrap_or_else(|| directive::reply(turn, W::choice))
    }
}

/// Reads an oversized body to its end, so that the client sees the refusal rather than a broken pipe.
async fn read_json(mut incoming: Incoming) -> Result<(Value, usize), Failure> {
    let mut bytes = Vec::new();
    let mut size = 0usize;
    while let Some(frame) = incoming.frame().await {
        let frame = frame.map_err(|error| Failure::new(400, format!("Cannot read the body: {error}")))?;
        let Some(data) = frame.data_ref() else { continue };
        size = size.saturating_add(data.len());
        if size <= MAX_BODY_BYTES {
            bytes.extend_from_slice(data);
        }
    }
    if size > MAX_BODY_BYTES {
        return Err(Failure::new(413, format!("The body is larger than {} MiB", MAX_BODY_BYTES >> 20)));
    }
    let body = serde_json::from_slice(&bytes);
    Ok((body.map_err(|error| Failure::new(400, format!("The body is not JSON: {error}")))?, size))
}

fn api_key(headers: &HeaderMap) -> Option<String> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    header("x-api-key").or_else(|| header(AUTHORIZATION.as_str())?.strip_prefix("Bearer ")).map(String::from)
}
