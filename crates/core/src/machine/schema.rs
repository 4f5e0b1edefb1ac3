//! Answers that must be JSON of a given shape.

use jsonschema::Validator;
use serde_json::Value;

use crate::{Code, Error, Result};

const ASKS_AGAIN: u32 = 2;
const LONGEST_SCHEMA: usize = 256 << 10;
const PROBLEMS_TOLD: usize = 5;

pub struct Schema {
    validator: Validator,
    instruction: String,
    asked_again: u32,
}

pub enum Checked {
    /// The JSON, as text and as a value.
    Valid(String, Value),
    AskAgain(String),
    Invalid(Error),
}

/// A fence's first line names the language, if more lines follow.
fn without_tag(block: &str) -> &str {
    let is_tag = |line: &str| line.trim().chars().all(|c| c.is_ascii_alphanumeric());
    block
        .split_once('\n')
        .filter(|(first, rest)| is_tag(first) && !rest.trim().is_empty())
        .map_or(block, |(_, rest)| rest)
        .trim()
}

impl Schema {
    /// A reference to a file or an address is refused, never fetched.
    pub fn new(schema: &Value) -> Result<Self> {
        let text = schema.to_string();
        if text.len() > LONGEST_SCHEMA {
            return Err(Error::invalid("schema", "it is over 256 KiB"));
        }
        let validator = jsonschema::options().should_validate_formats(true).build(schema);
        let instruction =
            format!("Make your last message one JSON value and nothing else. It must fit this JSON Schema:\n{text}");
        let validator = validator
            .map_err(|error| Error::invalid("schema", format!("at \"{}\": {error}", error.instance_path())))?;
        Ok(Self { validator, instruction, asked_again: 0 })
    }

    pub fn added_to(&self, prompt: &str) -> String {
        format!("{prompt}\n\n{}", self.instruction)
    }

    /// Takes the turn's last message, which may hold its JSON in one fenced block.
    pub fn check(&mut self, message: &str) -> Checked {
        let fenced = || Some(without_tag(message.split_once("```")?.1.rsplit_once("```")?.0));
        let parse = |text: &str| serde_json::from_str::<Value>(text).map(|value| (text.to_owned(), value));
        let problems: Vec<String> = match parse(message.trim()).or_else(|error| fenced().map_or(Err(error), parse)) {
            Ok((text, value)) if self.validator.is_valid(&value) => return Checked::Valid(text, value),
            Ok((_, value)) => {
                let describe = |error: jsonschema::ValidationError<'_>| {
                    format!("at \"{}\": {}", error.instance_path(), error.masked())
                };
                self.validator.iter_errors(&value).take(PROBLEMS_TOLD).map(describe).collect()
            }
            Err(error) => vec![format!("it is not JSON ({error})")],
        };
        let summary = problems.join("; ");
        self.asked_again += 1;
        if self.asked_again <= ASKS_AGAIN {
            return Checked::AskAgain(self.added_to(&format!("That answer cannot be used: {summary}.")));
        }
        let error = Code::InvalidOutput.error(format!("The answer did not fit the schema in three tries: {summary}."));
        Checked::Invalid(error.with("problems", problems))
    }
}
