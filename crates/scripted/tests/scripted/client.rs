//! Plays either agent's side of a conversation over loopback HTTP.

use elwood_scripted::{Agent, Model, Request, Rules};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

pub const AGENTS: [Agent; 2] = [Agent::Claude, Agent::Codex];

pub async fn connect(model: &Model) -> TcpStream {
    TcpStream::connect(model.url().trim_start_matches("http://")).await.unwrap()
}

/// Speaks HTTP/1.0, so that the response is not chunked.
pub async fn post(model: &Model, path: &str, headers: &str, body: &str) -> (u16, String) {
    let mut stream = connect(model).await;
    let head = format!("POST {path} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n", body.len());
    stream.write_all((head + body).as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

/// A reply, put together from its events.
#[derive(Debug, Default)]
pub struct Answer {
    pub status: u16,
    pub error: String,
    pub text: String,
    pub thinking: String,
    pub calls: Vec<(String, Value)>,
    pub events: Vec<Value>,
}

pub struct Chat {
    pub agent: Agent,
    pub model: Model,
    pub observed: UnboundedReceiver<Request>,
    pub history: Vec<Value>,
}

impl Chat {
    pub async fn new(agent: Agent) -> Self {
        Self::with_rules(agent, Rules::default()).await
    }

    pub async fn with_rules(agent: Agent, rules: Rules) -> Self {
        let (observer, observed) = unbounded_channel();
        Self { agent, model: Model::start(rules, Some(observer)).await.unwrap(), observed, history: Vec::new() }
    }

    pub fn pick<T>(&self, claude: T, codex: T) -> T {
        if self.agent == Agent::Claude { claude } else { codex }
    }

    pub async fn say(&mut self, text: &str) -> Answer {
        self.say_parts(json!([{ "type": self.pick("text", "input_text"), "text": text }])).await
    }

    pub async fn say_parts(&mut self, content: Value) -> Answer {
        self.history.push(json!({ "role": "user", "content": content }));
        self.request().await
    }

    pub async fn results(&mut self, outputs: &[&str]) -> Answer {
        if self.agent == Agent::Claude {
            let blocks = outputs.iter().map(|output| json!({ "type": "tool_result", "content": output }));
            return self.say_parts(blocks.collect()).await;
        }
        self.history.extend(outputs.iter().map(|output| json!({ "type": "function_call_output", "output": output })));
        self.request().await
    }

    /// The shell commands among an answer's calls.
    pub fn commands<'a>(&self, answer: &'a Answer) -> Vec<&'a str> {
        let (tool, key) = self.pick(("Bash", "command"), ("exec_command", "cmd"));
        answer.calls.iter().filter(|(name, _)| name == tool).map(|(_, input)| input[key].as_str().unwrap()).collect()
    }

    async fn request(&mut self) -> Answer {
        let (path, header, key) = self.pick(
            ("/v1/messages?beta=true", "x-api-key: secret\r\n", "messages"),
            ("/v1/responses", "authorization: Bearer secret\r\n", "input"),
        );
        let body = json!({ "stream": true, "tools": [{ "name": "any" }], key: self.history });
        let (status, response) = post(&self.model, path, header, &body.to_string()).await;
        let mut answer = Answer { status, ..Answer::default() };
        if status != 200 {
            answer.error =
                serde_json::from_str::<Value>(&response).unwrap()["error"]["message"].as_str().unwrap().into();
            return answer;
        }
        for event in events(&response) {
            self.take(&event, &mut answer);
            answer.events.push(event);
        }
        assert_eq!(answer.events.last().unwrap()["type"], self.pick("message_stop", "response.completed"));
        answer
    }

    fn take(&mut self, event: &Value, answer: &mut Answer) {
        let text = |pointer| event.pointer(pointer).unwrap().as_str().unwrap();
        let parsed = |pointer| serde_json::from_str(text(pointer)).unwrap();
        match event["delta"]["type"].as_str().unwrap_or(text("/type")) {
            "message_start" => self.history.push(json!({ "role": "assistant", "content": [] })),
            "text_delta" => answer.text += text("/delta/text"),
            "thinking_delta" => answer.thinking += text("/delta/thinking"),
            "content_block_start" if text("/content_block/type") == "tool_use" => {
                answer.calls.push((text("/content_block/name").into(), Value::Null));
            }
            "input_json_delta" => answer.calls.last_mut().unwrap().1 = parsed("/delta/partial_json"),
            "response.output_text.delta" => answer.text += text("/delta"),
            "response.reasoning_summary_text.delta" => answer.thinking += text("/delta"),
            "response.output_item.done" => {
                self.history.push(event["item"].clone());
                if text("/item/type") == "function_call" {
                    answer.calls.push((text("/item/name").into(), parsed("/item/arguments")));
                }
            }
            _ => {}
        }
    }
}

pub fn events(stream: &str) -> Vec<Value> {
    stream
        .lines()
        .filter_map(|line| line.strip_prefix("data: "))
        .map(|data| serde_json::from_str(data).unwrap())
        .collect()
}
