//! Text that the caller gives in a file or a pipe, and the prompt that is made of it.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use elwood_core::Code;
use elwood_core::limits::PROMPT_BYTES;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::Value;

use crate::failure::{Failure, Outcome};

/// For every file but the prompt's.
pub const FILE_BYTES: usize = 1 << 20;

/// Runs `read` on another thread, since a pipe can keep it waiting for ever.
pub async fn aside<T: Send + 'static>(read: impl FnOnce() -> Outcome<T> + Send + 'static) -> Outcome<T> {
    tokio::task::spawn_blocking(read).await.map_err(|error| Failure::runtime(error.to_string()))?
}

/// `None` is more than `limit` bytes, of which no more were read. An error completes a sentence about the source.
fn text(source: impl Read, limit: usize) -> Result<Option<String>, String> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| format!("could not be read: {error}."))?;
    if bytes.len() > limit {
        return Ok(None);
    }
    if bytes.contains(&0) {
        return Err("is not UTF-8 text: it holds NUL bytes, as UTF-16 and binary data do. Convert it first.".into());
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        format!(
            "is not UTF-8 (see byte {}). Convert it first, for instance with iconv.",
            error.utf8_error().valid_up_to()
        )
    })?;
    Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

fn open(path: &Path) -> Result<File, String> {
    File::open(path).map_err(|error| format!("could not be read: {error}."))
}

/// The error is a sentence that starts with the path.
pub fn file(path: &Path) -> Result<String, String> {
    let read = open(path).and_then(|file| text(file, FILE_BYTES)?.ok_or("is over 1 MiB.".into()));
    read.map_err(|problem| format!("{} {problem}", path.display()))
}

pub fn parse_json(path: &Path, text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("{} is not JSON: {error}.", path.display()))
}

/// The JSON file that `flag` names.
pub fn json_file(flag: &str, path: &Path) -> Outcome<Value> {
    file(path).and_then(|text| parse_json(path, &text)).map_err(|problem| Failure::usage(format!("{flag} {problem}")))
}

/// Keeps the indentation of the first line that has any text.
fn without_blank_lines(text: &str) -> &str {
    let leading = &text[..text.len() - text.trim_start().len()];
    text[leading.rfind(['\n', '\r']).map_or(0, |end| end + 1)..].trim_end()
}

/// Whether standard input is a pipe that has neither given anything nor closed after some seconds.
pub fn is_silent() -> bool {
    let stdin = io::stdin();
    let patience = Timespec { tv_sec: 3, tv_nsec: 0 };
    !stdin.is_terminal() && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience)) == Ok(0)
}

pub fn prompt(words: &[String], file: Option<PathBuf>, require_stdin: bool) -> Outcome<String> {
    let part = |name: &str, read: Result<Option<String>, String>| {
        read.map_err(|problem| Failure::usage(format!("{name} {problem}")))?.ok_or_else(too_large)
    };
    let filed = match file.filter(|path| path != Path::new("-")) {
        Some(path) => {
            let name = format!("--prompt-file {}", path.display());
            let filed = part(&name, open(&path).and_then(|file| text(file, PROMPT_BYTES)))?;
            if filed.trim().is_empty() {
                return Err(Failure::usage(format!("{name} is blank.")));
            }
            filed
        }
        None => String::new(),
    };
    let piped = match io::stdin() {
        stdin if stdin.is_terminal() => String::new(),
        stdin => part("The piped input", text(stdin, PROMPT_BYTES))?,
    };
    if require_stdin && piped.trim().is_empty() {
        return Err(Failure::usage(
            "No text was piped in, and --require-stdin asks for some. Check the command before the pipe.",
        ));
    }
    let words = words.join(" ");
    let parts = [&*words, without_blank_lines(&filed), without_blank_lines(&piped)];
    let prompt = parts.into_iter().filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n\n");
    match prompt.len() {
        0 => Err(Failure::usage("The prompt is blank. Give it as arguments or with --prompt-file, or pipe it in.")),
        1..=PROMPT_BYTES => Ok(prompt),
        _ => Err(too_large()),
    }
}

fn too_large() -> Failure {
    let message = "The prompt is over 8 MiB. Name the file in the prompt, and the agent can read it.";
    Failure::new(Failure::USAGE, Code::PromptTooLarge, message)
}
