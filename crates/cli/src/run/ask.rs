//! Puts the agent's dialogs to the person at the terminal, one at a time.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};

use elwood_core::{Answer, Choice, Dialog, Question, QuestionAnswer};
use rustix::termios::{QueueSelector, tcflush};
use tokio::task::JoinHandle;

use crate::failure::{Failure, Outcome};
use crate::output::plain::visible;
use crate::output::sink::Sink;

pub struct Asker {
    /// Standard input may be the prompt's pipe.
    terminal: File,
    screen: Sink,
    open: VecDeque<Dialog>,
    /// The answers so far, once the first of `open` has been shown.
    answers: Option<Vec<QuestionAnswer>>,
    reading: Option<JoinHandle<Option<String>>>,
}

impl Asker {
    pub fn new(stderr: &Sink) -> Outcome<Self> {
        let open = || {
            let terminal = File::options().read(true).write(true).open("/dev/tty")?;
            let screen = if io::stderr().is_terminal() { stderr.clone() } else { Sink::new(terminal.try_clone()?)? };
            io::Result::Ok(Self { terminal, screen, open: VecDeque::new(), answers: None, reading: None })
        };
        open().map_err(|_| {
            Failure::usage("The ask decider needs a terminal, and there is none. Choose another --decider.")
        })
    }

    pub fn is_asking(&self) -> bool {
        self.answers.is_some()
    }

    pub fn has_waiting(&self) -> bool {
        !self.is_asking() && !self.open.is_empty()
    }

    pub fn raised(&mut self, dialog: Dialog) {
        self.open.push_back(dialog);
    }

    pub fn closed(&mut self, id: &str) {
        if self.open.front().is_some_and(|dialog| dialog.id == id) && self.answers.take().is_some() {
            self.screen.write("\nThe agent has withdrawn that.\n");
        }
        self.open.retain(|dialog| dialog.id != id);
    }

    /// Shows the dialog, or its next question.
    pub fn ask(&mut self) {
        let Some(dialog) = self.open.front() else { return };
        let text = match dialog.questions.get(self.answers.get_or_insert_default().len()) {
            Some(question) => {
                let how = if question.selection == "multiple" { "Numbers" } else { "A number" };
                format!("{}\n{}{how}, or your own words: ", question.prompt, listed(&question.options))
            }
            None if has_choice(dialog, "deny") => {
                let session = if has_choice(dialog, "allow_session") { ", s for this session" } else { "" };
                format!("{}\n{}Allow? (y{session}, n, or n and a reason) ", dialog.text, call_of(dialog))
            }
            None => format!("{}\n{}Choice: ", dialog.text, listed(&dialog.choices)),
        };
        // Keys that were typed before the question was there are no answer to it.
        let _ = tcflush(&self.terminal, QueueSelector::IFlush);
        self.reading.take_if(|reading| reading.is_finished());
        self.screen.write(format!("\n{} asks: {}", dialog.agent.name(), visible(&text)));
    }

    /// The next whole answer, with its dialog's id. Safe to cancel.
    pub async fn answer(&mut self) -> Outcome<(String, Answer)> {
        loop {
            let (Some(dialog), Some(answers)) = (self.open.front(), &mut self.answers) else {
                return std::future::pending().await;
            };
            let read = || {
                let terminal = self.terminal.try_clone();
                tokio::task::spawn_blocking(|| BufReader::new(terminal.ok()?).lines().next()?.ok())
            };
            let line = self.reading.get_or_insert_with(read).await.ok().flatten();
            self.reading = None;
            let ended = || {
                Failure::new(
                    1,
                    elwood_core::Code::BlockedPrompt,
                    "The terminal's input ended with a dialog unanswered.",
                )
            };
            let line = line.ok_or_else(ended)?;
            let answer = match dialog.questions.get(answers.len()).map(|question| answer_to(question, line.trim())) {
                None => choice(dialog, line.trim()),
                Some(answer) => {
                    answers.extend(answer);
                    (answers.len() == dialog.questions.len())
                        .then(|| Answer { answers: Some(answers.clone()), ..Answer::default() })
                }
            };
            if let Some(answer) = answer {
                self.answers = None;
                return Ok((self.open.pop_front().map(|dialog| dialog.id).unwrap_or_default(), answer));
            }
            self.ask();
        }
    }
}

fn has_choice(dialog: &Dialog, id: &str) -> bool {
    dialog.choices.iter().any(|choice| choice.id == id)
}

fn listed(choices: &[Choice]) -> String {
    let row = |choice: &Choice| {
        let description = choice.description.as_ref().map_or(String::new(), |text| format!(": {text}"));
        format!("  {}. {}{description}\n", choice.id, choice.label)
    };
    choices.iter().map(row).collect()
}

/// Every part of a tool's input that the dialog's text does not already hold.
fn call_of(dialog: &Dialog) -> String {
    let fields = dialog.tool.iter().filter_map(|tool| tool.input.as_object()).flatten();
    let texts = fields.map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    let untold = texts.filter(|(_, text)| !dialog.text.contains(text));
    untold.map(|(name, text)| format!("  {name}: {}\n", text.replace('\n', "\n    "))).collect()
}

/// Enter alone chooses nothing.
fn choice(dialog: &Dialog, line: &str) -> Option<Answer> {
    let (word, rest) = line.split_once([' ', ',', ':']).unwrap_or((line, ""));
    let word = word.to_lowercase();
    let id = match (&*word, rest.trim()) {
        ("n" | "no", reason) if has_choice(dialog, "deny") => {
            return Some(Answer { text: Some(reason.into()), ..Answer::choice("deny") });
        }
        ("y" | "yes", "") => "allow",
        ("s", "") => "allow_session",
        (id, "") => id,
        _ => return None,
    };
    has_choice(dialog, id).then(|| Answer::choice(id))
}

fn answer_to(question: &Question, line: &str) -> Option<QuestionAnswer> {
    let ids: Vec<String> = line.split([' ', ',']).filter(|id| !id.is_empty()).map(str::to_owned).collect();
    let answer = QuestionAnswer { question_id: question.id.clone(), ..QuestionAnswer::default() };
    match (ids.len(), ids.iter().all(|id| question.options.iter().any(|option| option.id == *id))) {
        (0, _) => None,
        (2.., true) if question.selection != "multiple" => None,
        (_, true) => Some(QuestionAnswer { option_ids: ids, ..answer }),
        (_, false) => Some(QuestionAnswer { text: Some(line.into()), ..answer }),
    }
}
