//! A question that the agent asks, and an answer to it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::machine::clean_prompt;
use crate::{AgentKind, Error, Result};

pub const ALLOW: &str = "allow";
pub const ALLOW_SESSION: &str = "allow_session";
pub const DENY: &str = "deny";
/// Offered by a screen that has no rows; it presses Escape.
pub const CANCEL: &str = "cancel";
const LONGEST_TEXT: usize = 64 << 10;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Dialog {
    pub id: String,
    pub agent: AgentKind,
    pub kind: DialogKind,
    pub text: String,
    pub choices: Vec<Choice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<Tool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DialogKind {
    Trust,
    Permission,
    Question,
    Plan,
    Update,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Choice {
    pub id: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tool {
    pub name: String,
    pub input: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: String,
    pub prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    pub options: Vec<Choice>,
    /// `single`, `multiple` or `none`.
    pub selection: &'static str,
    /// Whether text goes instead of an option (`alternative`) or also beside one (`additional`).
    pub text_mode: &'static str,
    pub supports_secret_input: bool,
}

/// Either `choice_id`, or `answers`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice_id: Option<String>,
    /// With a denial, what the model is told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Vec<QuestionAnswer>>,
    /// Why, for the activity stream alone.
    #[serde(skip_serializing)]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct QuestionAnswer {
    pub question_id: String,
    pub option_ids: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// An answer that fits its dialog.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Resolution {
    Allow {
        for_session: bool,
    },
    Deny(Option<String>),
    Row(usize),
    Cancel,
    /// One for each question, in their order.
    Answers(Vec<Picked>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Picked {
    pub options: Vec<usize>,
    pub text: Option<String>,
}

impl Choice {
    /// Rows and options are known by their number, from 1.
    pub(crate) fn numbered(index: usize, label: impl Into<String>, description: Option<String>) -> Self {
        Self { id: (index + 1).to_string(), label: label.into(), description }
    }
}

impl Answer {
    pub fn choice(id: &str) -> Self {
        Self { choice_id: Some(id.into()), ..Self::default() }
    }

    pub(crate) fn denial(text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::choice(DENY) }
    }

    /// Reads an answer, or a bare choice id.
    pub fn from_json(value: Value) -> Result<Self> {
        match value {
            Value::String(id) => Ok(Self::choice(&id)),
            Value::Object(_) => crate::parse_argument("answer", &value.to_string()),
            _ => Err(Error::invalid("answer", "expected a choice id, { choiceId, text? } or { answers }")),
        }
    }
}

fn text_of(text: &Option<String>) -> Result<Option<String>> {
    match text.as_deref().filter(|text| !text.trim().is_empty()) {
        Some(text) if text.len() > LONGEST_TEXT => Err(Error::invalid("answer", "its text is over 64 KiB")),
        text => text.map(|text| clean_prompt("answer", text)).transpose(),
    }
}

fn ids(choices: &[Choice]) -> String {
    choices.iter().map(|choice| choice.id.as_str()).collect::<Vec<_>>().join(", ")
}

impl Dialog {
    /// The id is given when it is raised.
    pub(crate) fn new(agent: AgentKind, kind: DialogKind, text: impl Into<String>) -> Self {
        let named: &[(&str, &str)] = match kind {
            DialogKind::Trust => &[(ALLOW, "Trust"), (DENY, "Do not trust")],
            DialogKind::Permission => &[(ALLOW, "Allow once"), (DENY, "Deny")],
            DialogKind::Plan => &[(ALLOW, "Approve the plan"), (DENY, "Keep planning")],
            _ => &[],
        };
        let choices =
            named.iter().map(|&(id, label)| Choice { id: id.into(), label: label.into(), description: None }).collect();
        Self { id: String::new(), agent, kind, text: text.into(), choices, tool: None, questions: Vec::new() }
    }

    pub(crate) fn about(mut self, name: &str, input: &Value) -> Self {
        if self.kind == DialogKind::Permission {
            self.choices.insert(
                1,
                Choice { id: ALLOW_SESSION.into(), label: "Allow for this session".into(), description: None },
            );
        }
        Self { tool: Some(Tool { name: name.into(), input: input.clone() }), ..self }
    }

    /// A lone question's options are the dialog's choices too.
    pub(crate) fn asking(agent: AgentKind, questions: Vec<Question>) -> Self {
        let text = questions.iter().map(|question| question.prompt.as_str()).collect::<Vec<_>>().join("\n");
        let choices = if let [only] = &questions[..] { only.options.clone() } else { Vec::new() };
        Self { choices, questions, ..Self::new(agent, DialogKind::Question, text) }
    }

    pub(crate) fn resolve(&self, answer: &Answer) -> Result<Resolution> {
        let invalid = |problem: String| Err(Error::invalid("answer", problem));
        let text = text_of(&answer.text)?;
        let id = match (&answer.choice_id, &answer.answers) {
            (None, Some(answers)) if self.kind == DialogKind::Question && text.is_none() => {
                return self.pick_all(answers);
            }
            (Some(id), None) => id.as_str(),
            _ => return invalid("expected either choiceId, or for a question, answers".into()),
        };
        let index = self.choices.iter().position(|choice| choice.id == id);
        match (id, index, &self.questions[..]) {
            (DENY, Some(_), _) | (DENY, _, [_, ..]) => Ok(Resolution::Deny(text)),
            (_, None, _) => invalid(format!("there is no choice {id:?}; the choices are {}", ids(&self.choices))),
            (_, _, [only]) => {
                self.pick_all(&[QuestionAnswer { question_id: only.id.clone(), option_ids: vec![id.into()], text }])
            }
            (ALLOW | ALLOW_SESSION, ..) => Ok(Resolution::Allow { for_session: id == ALLOW_SESSION }),
            (CANCEL, ..) => Ok(Resolution::Cancel),
            _ => Ok(Resolution::Row(id.parse::<usize>().unwrap_or(1) - 1)),
        }
    }

    fn pick_all(&self, answers: &[QuestionAnswer]) -> Result<Resolution> {
        if answers.len() != self.questions.len() {
            return Err(Error::invalid(
                "answer",
                format!("expected one answer for each of the {} questions", self.questions.len()),
            ));
        }
        let pick = |question: &Question| {
            let invalid = |problem: &str| Error::invalid("answer", format!("question {:?} {problem}", question.id));
            let answer = answers
                .iter()
                .find(|answer| answer.question_id == question.id)
                .ok_or_else(|| invalid("has no answer"))?;
            let index = |id: &String| question.options.iter().position(|option| option.id == *id);
            let options: Option<Vec<_>> = answer.option_ids.iter().map(index).collect();
            let mut options =
                options.ok_or_else(|| invalid(&format!("has only the options {}", ids(&question.options))))?;
            options.sort_unstable();
            options.dedup();
            match (options.len(), text_of(&answer.text)?) {
                (0, None) => Err(invalid("needs an option or text")),
                (2.., _) if question.selection != "multiple" => Err(invalid("takes one option")),
                (1.., Some(_)) if question.text_mode != "additional" => {
                    Err(invalid("takes an option or text, not both"))
                }
                (_, text) => Ok(Picked { options, text }),
            }
        };
        self.questions.iter().map(pick).collect::<Result<_>>().map(Resolution::Answers)
    }
}
