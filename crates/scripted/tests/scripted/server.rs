use std::time::Duration;

use elwood_scripted::{Agent, Request, RequestLog};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::client::{AGENTS, Chat, connect, post};

async fn read_to_close(mut stream: TcpStream) -> String {
    let mut response = String::new();
    timeout(Duration::from_secs(10), stream.read_to_string(&mut response)).await.unwrap().unwrap();
    response
}

#[tokio::test]
async fn a_request_is_observed_by_the_time_it_is_answered() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        chat.say("hello").await;
        let request = serde_json::to_value(chat.observed.try_recv().unwrap()).unwrap();
        let fields = ["agent", "kind", "prompt", "apiKey"].map(|name| request[name].as_str().unwrap());
        assert_eq!(fields, [chat.pick("claude", "codex"), "turn", "hello", "secret"]);
        assert_eq!(request["body"][chat.pick("messages", "input")][0], chat.history[0]);
        assert_eq!(request["bytes"], request["body"].to_string().len());
    }
}

#[tokio::test]
async fn connect_is_refused_and_the_connection_closed() {
    let chat = Chat::new(Agent::Codex).await;
    let mut stream = connect(&chat.model).await;
    let own_address = stream.peer_addr().unwrap();
    stream.write_all(format!("CONNECT {own_address} HTTP/1.1\r\n\r\n").as_bytes()).await.unwrap();
    assert!(read_to_close(stream).await.starts_with("HTTP/1.1 403"));
}

#[tokio::test]
async fn bad_requests_are_refused() {
    let chat = Chat::new(Agent::Claude).await;
    assert_eq!(post(&chat.model, "/v1/other", "", "").await.0, 404);
    for path in ["/v1/messages", "/v1/responses"] {
        for body in ["{", "[]", r#"{"messages":1,"input":1}"#] {
            assert_eq!(post(&chat.model, path, "", body).await.0, 400, "{path} {body}");
        }
    }
}

#[tokio::test]
async fn bodies_are_taken_up_to_64_mib() {
    let chat = Chat::new(Agent::Codex).await;
    let request = r#"{"input":[]}"#;
    let body = " ".repeat((64 << 20) - request.len()) + request;
    assert_eq!(post(&chat.model, "/v1/responses", "", &body).await.0, 200);
    assert_eq!(post(&chat.model, "/v1/responses", "", &(body + " ")).await.0, 413);
}

#[tokio::test]
async fn wait_sends_nothing_and_dropping_the_model_ends_it() {
    let mut chat = Chat::new(Agent::Codex).await;
    let mut stream = connect(&chat.model).await;
    let body = json!({ "input": [{ "role": "user", "content": "@@wait 60000" }] }).to_string();
    let request = format!("POST /v1/responses HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).await.unwrap();
    chat.observed.recv().await.unwrap();
    assert_eq!(chat.say("@@say meanwhile").await.text, "meanwhile");
    drop(chat);
    assert_eq!(read_to_close(stream).await, "");
}

#[test]
fn the_log_keeps_every_prompt_but_only_the_newest_bodies() {
    for (bytes, kept) in [(1, 32), (20 << 20, 3)] {
        let mut log = RequestLog::default();
        for at in 0..100 {
            let (kind, prompt) = ("turn".into(), at.to_string());
            log.push(Request { agent: Agent::Claude, kind, prompt, api_key: None, body: json!({}), bytes, at });
        }
        assert_eq!(log.requests().len(), 100);
        for (index, request) in log.requests().iter().enumerate() {
            assert_eq!((request.prompt.parse(), request.body.is_null()), (Ok(index), index < 100 - kept));
        }
    }
}
