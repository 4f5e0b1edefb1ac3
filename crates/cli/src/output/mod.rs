//! Standard output, standard error and the log.

pub mod line;
pub mod plain;
pub mod sink;

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use elwood_core::{AgentKind, Denial, Usage};
use line::Line;
use plain::{escape_json, plain, plain_strings};
use serde::Serialize;
use serde_json::{Value, json};
use sink::Sink;

use crate::failure::{Failure, Outcome};
use crate::signals::Signals;

const SCHEMA_VERSION: u32 = 1;
/// Output is taken by its reader once the command has been told to end, or has given up on a terminal.
const LAST_WORDS: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Jsonl,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        [("text", Self::Text), ("json", Self::Json), ("jsonl", Self::Jsonl)]
            .into_iter()
            .find(|(word, _)| *word == name)
            .map(|(_, format)| format)
    }
}

/// What the last record says, as far as it is known.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub agent: Option<AgentKind>,
    pub response: String,
    pub session_id: Option<String>,
    pub cleanup: Cleanup,
    pub usage: Option<Usage>,
    pub denials: Vec<Denial>,
    #[serde(skip)]
    pub json: Option<Value>,
}

#[derive(Serialize)]
pub struct Cleanup {
    pub action: &'static str,
    pub status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Default for Cleanup {
    fn default() -> Self {
        Self { action: "none", status: "succeeded", error: None }
    }
}

pub struct Report {
    pub format: Format,
    pub verbose: bool,
    pub debug: bool,
    pub summary: Summary,
    pub line: Option<Line>,
    pub stdout: Sink,
    pub stderr: Sink,
    /// Standard error has stopped taking output, and is not to be waited for.
    pub stderr_stalled: bool,
    /// What goes to stdout cannot end up beside the live line.
    to_file: bool,
    log: Option<File>,
    began: Instant,
    /// How many records stdout has had, and how many the log has.
    sequence: [u64; 2],
}

impl Report {
    pub fn new(format: Option<Format>) -> io::Result<Self> {
        let (out, err) = (io::stdout().as_fd().try_clone_to_owned()?, io::stderr().as_fd().try_clone_to_owned()?);
        let (out, err) = (File::from(out), File::from(err));
        let (of_out, of_err) = (out.metadata()?, err.metadata()?);
        let stdout = Sink::new(out)?;
        // One queue keeps the order where both are the same terminal or pipe.
        let stderr =
            if (of_out.dev(), of_out.ino()) == (of_err.dev(), of_err.ino()) { stdout.clone() } else { Sink::new(err)? };
        Ok(Self {
            format: format.unwrap_or_default(),
            verbose: false,
            debug: false,
            summary: Summary::default(),
            line: None,
            stdout,
            stderr,
            stderr_stalled: false,
            to_file: of_out.is_file(),
            log: None,
            began: Instant::now(),
            sequence: [0; 2],
        })
    }

    pub fn open_log(&mut self, path: &Path) -> Outcome<()> {
        let file = File::options().append(true).create(true).mode(0o600).open(path);
        self.log = Some(file.map_err(|error| Failure::usage(format!("Invalid --log: {}: {error}.", path.display())))?);
        Ok(())
    }

    /// Whether anything shows more of a turn than its text.
    pub fn wants_records(&self) -> bool {
        self.format != Format::Text || self.verbose || self.log.is_some()
    }

    pub fn doing(&mut self, what: impl Into<String>) {
        if let Some(line) = &mut self.line {
            line.doing = what.into();
        }
    }

    pub fn tick(&mut self) {
        self.line.iter_mut().for_each(|line| line.draw(self.began.elapsed()));
    }

    /// What reads stdout may print to the same terminal, so it gets nothing until the line is gone.
    pub fn end_line(&mut self) {
        if self.line.take().map(drop).is_some() {
            self.stdout.follow(&self.stderr);
        }
    }

    fn write(&mut self, text: String) {
        if !self.to_file {
            self.end_line();
        }
        self.stdout.write(text);
    }

    pub fn print(&mut self, text: &str) {
        self.write(plain(text));
    }

    pub fn print_json(&mut self, json: &str) {
        self.write(escape_json(json) + "\n");
    }

    pub fn note(&mut self, message: &str) {
        self.tell(&format!("elwood: {message}"));
    }

    pub fn trace(&mut self, message: &str) {
        if self.verbose {
            self.tell(&format!("[{:.1}s] {}", self.began.elapsed().as_secs_f64(), plain::brief(message, 200)));
        }
    }

    fn tell(&mut self, line: &str) {
        self.line.iter_mut().for_each(Line::erase);
        self.stderr.write(plain(line) + "\n");
    }

    pub fn warn(&mut self, code: &str, message: &str) {
        self.record(json!({ "type": "warning", "code": code, "message": message }));
        if self.format != Format::Jsonl {
            self.note(&format!("warning: {message} [{code}]"));
        }
    }

    /// A step of the run, for JSONL and the log.
    pub fn record(&mut self, mut fields: Value) {
        plain_strings(&mut fields);
        self.log(&fields);
        if self.format == Format::Jsonl {
            self.document(&fields);
        }
    }

    pub fn log(&mut self, fields: &Value) {
        if self.log.is_some() {
            let line = escape_json(&self.stamp(fields, Some(1)).to_string()) + "\n";
            if let Some(Err(error)) = self.log.as_mut().map(|log| log.write_all(line.as_bytes())) {
                self.log = None;
                self.warn("log_failed", &format!("The log has stopped: {error}"));
            }
        }
    }

    /// `counter` is the sequence that the record is a part of, if any.
    fn stamp(&mut self, fields: &Value, counter: Option<usize>) -> Value {
        let mut record = json!({ "schemaVersion": SCHEMA_VERSION, "type": fields["type"] });
        if let Some(counter) = counter {
            self.sequence[counter] += 1;
            record["sequence"] = self.sequence[counter].into();
            record["elapsedMs"] = (self.began.elapsed().as_millis() as u64).into();
        }
        fields.as_object().into_iter().flatten().for_each(|(name, value)| record[name] = value.clone());
        record
    }

    fn document(&mut self, fields: &Value) {
        let record = self.stamp(fields, (self.format == Format::Jsonl).then_some(0));
        self.print_json(&record.to_string());
    }

    /// The result of a command other than a run.
    pub fn answer(&mut self, fields: &Value, text: impl FnOnce() -> String) {
        self.end_line();
        if self.format == Format::Text { self.print(&text()) } else { self.document(fields) }
    }

    /// Writes the last record, and gives the exit status and that record.
    pub fn conclude(&mut self, outcome: Outcome<()>) -> (u8, Value) {
        self.end_line();
        let mut fields = json!(self.summary);
        fields["type"] = if outcome.is_ok() { "result" } else { "error" }.into();
        fields["durationMs"] = (self.began.elapsed().as_millis() as u64).into();
        if let Err(Failure { code, message, .. }) = &outcome {
            fields["error"] = json!({ "code": code, "message": message });
        }
        plain_strings(&mut fields);
        if let Some(json) = self.summary.json.take() {
            fields["json"] = json;
        }
        self.log(&fields);
        if let Some(Failure { code, message, .. }) = outcome.as_ref().err().filter(|failure| failure.status != 0) {
            let (first, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
            self.note(&format!("{first} [{code}]{rest}"));
        }
        if self.format != Format::Text {
            self.document(&fields);
        }
        (outcome.err().map_or(0, |failure| failure.status), self.stamp(&fields, None))
    }

    /// Why nothing more can be written to stdout, if that is so.
    pub fn output_failure(&self) -> Option<Failure> {
        Some(match self.stdout.backlog().error.as_ref()? {
            error if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
                Failure::reader_gone()
            }
            error => Failure::runtime(format!("Could not write the output: {error}")),
        })
    }

    /// Waits for the readers, and gives the exit status.
    pub async fn flush(&mut self, status: u8, signals: &mut Signals) -> u8 {
        self.end_line();
        let (stdout, stderr) = (self.stdout.clone(), self.stderr.clone());
        let impatient = status > Failure::SIGNAL || self.stderr_stalled;
        let flushed = async {
            stdout.drained().await;
            let failure = self.output_failure().filter(|failure| status == 0 && failure.status != 0);
            failure.iter().for_each(|failure| self.note(&format!("{} [{}]", failure.message, failure.code)));
            stderr.drained().await;
            failure.map_or(status, |failure| failure.status)
        };
        tokio::select! {
            status = flushed => status,
            failure = signals.next(), if !impatient => failure.status,
            () = tokio::time::sleep(LAST_WORDS), if impatient => status,
        }
    }
}

/// Rows of cells, in columns. The last cell of a row is not padded.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |cell: &String| unicode_width::UnicodeWidthStr::width(cell.as_str());
    let widest =
        |column| rows.iter().filter(|row| column + 1 < row.len()).map(|row: &Vec<_>| width(&row[column])).max();
    let widths: Vec<_> = (0..).map_while(widest).collect();
    let line = |row: &Vec<String>| {
        let padded = |(column, cell): (usize, &String)| {
            cell.replace('\n', " ")
                + &" ".repeat(widths.get(column).map_or(0, |most| most.saturating_sub(width(cell)) + 2))
        };
        row.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
