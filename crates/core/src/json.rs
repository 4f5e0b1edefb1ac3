//! Reading JSON from callers and from agents.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

/// Parses what a caller passed. The error names the field at fault, or else `whole`.
pub fn parse_argument<T: DeserializeOwned>(whole: &str, json: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let path = error.path().to_string();
        // The first part of a path in a command is the command's name.
        let path = path.split_once('.').filter(|_| whole == "command").map_or(&*path, |(_, field)| field);
        let problem = error.into_inner().to_string();
        let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem);
        let problem = if problem.contains("hex escape") { "the text holds half a surrogate pair" } else { problem };
        let name = if path.trim_matches('.').is_empty() { whole } else { path };
        Error::invalid(name, problem.chars().take(600).collect::<String>())
    })
}

/// Parses what an agent wrote. JavaScript cuts text between the halves of a surrogate pair; those become U+FFFD.
pub(crate) fn parse_lossy(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|_| serde_json::from_slice(&mend_surrogates(bytes)))
}

fn mend_surrogates(bytes: &[u8]) -> Vec<u8> {
    let mut mended = String::from_utf8_lossy(bytes).into_owned().into_bytes();
    let unit = |text: &[u8], at: usize| {
        u16::from_str_radix(str::from_utf8(text.get(at..at + 6)?.strip_prefix(b"\\u")?).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < mended.len() {
        at += match (unit(&mended, at), unit(&mended, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                mended[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ if mended[at] == b'\\' => 2,
            _ => 1,
        };
    }
    mended
}

pub(crate) trait Fields {
    fn text(&self, name: &str) -> Option<&str>;
    fn owned(&self, name: &str) -> Option<String> {
        self.text(name).map(str::to_owned)
    }
    fn list(&self, name: &str) -> &[Value];
    fn flag(&self, name: &str) -> bool;
    fn count(&self, name: &str) -> u64;
    /// A string as it is, and any other value as JSON.
    fn flat(&self) -> String;
}

impl Fields for Value {
    fn text(&self, name: &str) -> Option<&str> {
        self[name].as_str()
    }
    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }
    fn flag(&self, name: &str) -> bool {
        self[name] == true
    }
    fn count(&self, name: &str) -> u64 {
        self[name].as_u64().unwrap_or(0)
    }
    fn flat(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }
}

/// The text of a message's content: a string, or the `text` of each block that has one.
pub(crate) fn content_text(content: &Value, separator: &str) -> String {
    match content {
        Value::Array(blocks) => {
            blocks.iter().filter_map(|block| block.text("text")).collect::<Vec<_>>().join(separator)
        }
        Value::Null => String::new(),
        other => other.flat(),
    }
}

#[test]
fn half_a_surrogate_pair_does_not_lose_the_record() {
    let value = parse_lossy(br#"["a\ud83d", "\ud83d\ude00", "\\ud83d"]"#).unwrap();
    assert_eq!(value, serde_json::json!(["a\u{fffd}", "😀", "\\ud83d"]));
}
