//! Tells an agent that is at work from one that has hung.

use std::time::Duration;

use tokio::time::Instant;

use crate::failure::{Failure, Outcome};

pub struct Idle {
    limit: Duration,
    since: Instant,
    /// The words that were last on screen. Nothing else tells of an answer that Codex is still writing.
    words: String,
}

impl Idle {
    pub fn new(limit: Duration) -> Self {
        Self { limit, since: Instant::now(), words: String::new() }
    }

    pub fn reset(&mut self) {
        self.since = Instant::now();
    }

    pub fn check(&mut self, screen: &[String]) -> Outcome<()> {
        let lines = screen.iter().filter(|line| !has_clock(line));
        let words: String = lines.flat_map(|line| line.chars()).filter(|c| c.is_alphanumeric()).collect();
        if words != self.words {
            self.words = words;
            self.reset();
        }
        if self.since.elapsed() < self.limit {
            return Ok(());
        }
        let limit = humantime::format_duration(self.limit);
        Err(Failure::timeout(format!(
            "The agent did nothing new for {limit}. Raise --idle-timeout if its tools run that long."
        )))
    }
}

/// A spinner's line counts seconds whether or not anything happens.
fn has_clock(line: &str) -> bool {
    let is_time = |word: &str| word.strip_suffix(['s', 'm', 'h']).is_some_and(|number| number.parse::<u32>().is_ok());
    line.split(|c: char| !c.is_alphanumeric()).any(is_time)
}
