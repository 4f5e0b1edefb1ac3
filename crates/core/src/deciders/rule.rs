//! The deciders that need no judgement.

use regex::Regex;
use serde_json::Value;

use crate::dialog::ALLOW;
use crate::{Answer, Choice, Dialog, Error, Question, QuestionAnswer, Result};

#[derive(Default)]
pub struct Patterns(Vec<Regex>);

impl Patterns {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let compile = |(index, pattern): (usize, &String)| {
            Regex::new(pattern).map_err(|error| Error::invalid(&format!("decider.denyPatterns[{index}]"), error))
        };
        patterns.iter().enumerate().map(compile).collect::<Result<_>>().map(Self)
    }

    /// The first pattern that is found in any text of a tool's input, however deep. A list of words also counts as
    /// one line, since that is how some tools take a command.
    pub fn find(&self, input: &Value) -> Option<&str> {
        let in_text = |text: &str| self.0.iter().find(|pattern| pattern.is_match(text)).map(Regex::as_str);
        match input {
            _ if self.0.is_empty() => None,
            Value::String(text) => in_text(text),
            Value::Object(fields) => fields.values().find_map(|field| self.find(field)),
            Value::Array(items) => {
                let line = || items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
                items.iter().find_map(|item| self.find(item)).or_else(|| in_text(&line()))
            }
            _ => None,
        }
    }
}

/// Allows, or for each question picks the recommended option and otherwise the first.
pub fn approval(dialog: &Dialog) -> Answer {
    let answer = |question: &Question| {
        let recommended = |option: &&Choice| option.label.to_lowercase().contains("(recommended)");
        let option = question.options.iter().find(recommended).or(question.options.first());
        let text = option.is_none().then(|| "Use your own judgement.".into());
        QuestionAnswer {
            question_id: question.id.clone(),
            option_ids: option.iter().map(|option| option.id.clone()).collect(),
            text,
        }
    };
    match &dialog.questions[..] {
        [] => Answer::choice(ALLOW),
        questions => Answer { answers: Some(questions.iter().map(answer).collect()), ..Answer::default() },
    }
}
