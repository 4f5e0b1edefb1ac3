//! The prompt, from the command's words and its piped input.

use std::io::{self, IsTerminal, Read};

use elwood_core::limits::PROMPT_BYTES;

use crate::failure::Failure;

pub fn prompt(words: &[String]) -> Result<String, Failure> {
    let parts = [words.join(" "), piped()?];
    let prompt = parts.into_iter().filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n\n");
    match prompt.len() {
        0 => Err(Failure::usage("The prompt is blank. Give it as arguments, or pipe it in.")),
        1..=PROMPT_BYTES => Ok(prompt),
        _ => Err(too_large()),
    }
}

fn piped() -> Result<String, Failure> {
    let (stdin, mut bytes) = (io::stdin(), Vec::new());
    if !stdin.is_terminal() {
        let read = stdin.take(PROMPT_BYTES as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|error| Failure::usage(format!("Could not read the piped input: {error}")))?;
    }
    if bytes.len() > PROMPT_BYTES {
        return Err(too_large());
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        Failure::usage(format!(
            "The piped input is not UTF-8 (see byte {at}). Convert it first, for instance with iconv."
        ))
    })?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn too_large() -> Failure {
    Failure::usage(
        "The prompt is over 8 MiB. Name the file in the prompt, and the agent can read it. [prompt_too_large]",
    )
}
