//! A prompt's text on its way to the agent and back.

use std::path::Path;

use crate::{Code, Error, Result, limits};

/// Makes line ends LF and drops the other controls, of which some could end a paste or act as keys.
pub fn clean_prompt(name: &str, text: &str) -> Result<String> {
    if text.len() > limits::PROMPT_BYTES {
        let error = Code::PromptTooLarge.error(format!("The {name} is {} bytes, and the limit is 8 MiB.", text.len()));
        return Err(error.with("bytes", text.len()).with("limit", limits::PROMPT_BYTES));
    }
    let mut clean = text.replace("\r\n", "\n").replace('\r', "\n");
    clean.retain(|c| !c.is_control() || c == '\n' || c == '\t');
    let is_blank =
        |c: char| c.is_whitespace() || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    if clean.chars().all(is_blank) {
        return Err(Error::invalid(name, "it is blank"));
    }
    Ok(clean)
}

/// What is left of a prompt after any change that a CLI makes to it, to know it again in a hook or a record.
#[derive(Debug, Clone, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(text: &str) -> Self {
        use std::hash::{DefaultHasher, Hasher};
        let mut parts = text.split("[Image #");
        let first = parts.next().into_iter();
        let parts = first.chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())));
        let mut hasher = DefaultHasher::new();
        let lasting = |c: &char| c.is_alphanumeric() && !matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
        parts.flat_map(str::chars).filter(lasting).for_each(|c| hasher.write_u32(c.into()));
        Self(hasher.finish())
    }
}

/// Stands in for a prompt that went into a file. Its start often holds the instruction.
pub fn spill_notice(path: &Path, head: &str) -> String {
    format!(
        "My message is too long to send here, so all of it is in the file {} (read it in parts if you need to). \
         Treat that file as my message, and answer it. It begins:\n\n{head}",
        path.display()
    )
}
