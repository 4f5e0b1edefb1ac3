//! Replies picked by a `@@name argument` in the prompt.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::script::{Call, DELAYS_MS, FAILURE_STATUSES, Failure, Message, Reply, Turn};

const WORD_PAUSE_MS: u64 = 100;
const LINE_COUNTS: RangeInclusive<u64> = 0..=1_000_000;

/// Follows the first known directive. `choice` reads the picked label out of the question tool's result.
pub fn reply(turn: &Turn, choice: fn(&str) -> Option<String>) -> Reply {
    let prompt = turn.prompt();
    for (name, argument) in candidates(prompt) {
        match opening(name, argument, turn) {
            Ok(None) => {}
            Ok(Some(_)) if turn.step > 0 => return closing(name, turn, choice).into(),
            Ok(Some(reply)) => return reply,
            Err(problem) => return Failure::new(400, format!("@@{name} {problem}")).into(),
        }
    }
    if turn.step > 0 { Message::result_of(turn) } else { Message::text(format!("You said: {prompt}")) }.into()
}

/// Each `@@word`, with the rest of its line.
fn candidates(prompt: &str) -> impl Iterator<Item = (&str, &str)> {
    prompt.split(['\n', '\r']).flat_map(|line| {
        line.match_indices('@').filter_map(|(at, _)| line[at..].strip_prefix("@@")).map(|rest| {
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            (&rest[..end], rest[end..].trim_start_matches([' ', '\t']))
        })
    })
}

/// The turn's first reply, or `None` when `name` is not a directive.
fn opening(name: &str, argument: &str, turn: &Turn) -> Result<Option<Reply>, String> {
    let message = match name {
        "say" => Message::text(argument),
        "bash" => Message::call(Call::shell(argument)),
        "escalate" => Message::call(Call::Shell { command: argument.into(), escalate: true }),
        "tool" => Message::call(tool(argument)?),
        "both" => Message { calls: vec![Call::shell("echo both")], ..Message::text(argument) },
        "silent" => Message::call(Call::shell("echo silent")),
        "ask" => Message::call(Call::Question),
        "think" => Message { thinking: Some(format!("Thinking about: {argument}")), ..Message::text(argument) },
        "slow" => Message {
            pieces: numbered("word", number(argument, DELAYS_MS)?.div_ceil(WORD_PAUSE_MS), 10),
            pause: Duration::from_millis(WORD_PAUSE_MS),
            ..Message::default()
        },
        "lines" => Message { pieces: numbered("line ", number(argument, LINE_COUNTS)?, 1), ..Message::default() },
        "digest" => Message::text(digest(turn.prompt())),
        "recall" => Message::text(turn.earlier().join(" | ")),
        "images" => Message::text(turn.images.to_string()),
        "wait" => {
            let delay = Duration::from_millis(number(argument, DELAYS_MS)?);
            return Ok(Some(Reply { delay, outcome: Ok(Message::text("Waited.")) }));
        }
        "fail" => return Ok(Some(Failure::scripted(number(argument, FAILURE_STATUSES)?).into())),
        _ => return Ok(None),
    };
    Ok(Some(message.into()))
}

/// The reply to a tool's result.
fn closing(name: &str, turn: &Turn, choice: fn(&str) -> Option<String>) -> Message {
    match name {
        "silent" => Message::default(),
        "ask" => {
            let result = turn.result();
            Message::text(format!("Answer: {}", choice(&result).unwrap_or(result)))
        }
        _ => Message::result_of(turn),
    }
}

fn tool(argument: &str) -> Result<Call, String> {
    let (name, input) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    if name.is_empty() {
        return Err("needs a tool name".into());
    }
    let input: Value = match input.trim() {
        "" => json!({}),
        input => serde_json::from_str(input).map_err(|error| format!("needs JSON after the name: {error}"))?,
    };
    Ok(Call::Tool { name: name.into(), input })
}

/// Reads the leading digits, so that other text may follow on the line.
fn number(argument: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let digits = argument.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let number = digits.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("needs a number from {} to {}", range.start(), range.end()))
}

fn numbered(prefix: &str, count: u64, per_line: u64) -> Vec<String> {
    let separator = |index| match index {
        0 => "",
        _ if index % per_line == 0 => "\n",
        _ => " ",
    };
    (0..count).map(|index| format!("{}{prefix}{}", separator(index), index + 1)).collect()
}

fn digest(prompt: &str) -> String {
    let hex: String = Sha256::digest(prompt).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{hex} {}", prompt.len())
}
