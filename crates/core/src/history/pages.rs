//! Cuts a transcript into stretches that can each be read alone, last first, and makes pages of their activity.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::backwards::Backwards;
use crate::activity::{Origin, PromptIds, stable_id};
use crate::agents::{Fact, Foothold};
use crate::json::parse_lossy;
use crate::{Activity, AgentKind, limits};

/// For the first activity of each recent page, where its stretch ends. An id is known before its record is written, so
/// it cannot hold an offset itself.
static BOOKMARKS: Mutex<VecDeque<(String, u64)>> = Mutex::new(VecDeque::new());

pub struct Pages<'a> {
    agent: AgentKind,
    path: &'a Path,
    file: File,
    /// The lines that were read, and how many of them were records.
    pub(super) lines: usize,
    pub(super) records: usize,
}

impl<'a> Pages<'a> {
    pub fn open(agent: AgentKind, path: &'a Path) -> io::Result<Self> {
        // Opening a pipe would wait for a writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        Ok(Self { agent, path, file: File::open(path)?, lines: 0, records: 0 })
    }

    /// `None` if no activity has the id `before`.
    pub fn page(&mut self, limit: usize, before: Option<&str>) -> io::Result<Option<Vec<Activity>>> {
        let length = self.file.metadata()?.len();
        let key = before.map(|id| self.bookmark_key(id));
        let bookmark = BOOKMARKS.lock().iter().rev().find(|(id, _)| Some(id) == key.as_ref()).map(|&(_, end)| end);
        // A bookmark is only a hint, since the file may have been rewritten.
        if let Some(end) = bookmark.filter(|&end| end <= length)
            && let Some(page) = self.page_within(end, limit, before)?
        {
            return Ok(Some(page));
        }
        match self.page_within(length, limit, before)? {
            _ if self.lines > 0 && self.records == 0 => Err(io::Error::other("none of its lines is a JSON record")),
            page => Ok(page),
        }
    }

    fn bookmark_key(&self, id: &str) -> String {
        stable_id(&[&self.path.to_string_lossy(), id])
    }

    fn page_within(&mut self, end: u64, limit: usize, mut before: Option<&str>) -> io::Result<Option<Vec<Activity>>> {
        let file = self.file.try_clone()?;
        let mut lines = Backwards::new(&file, end)?;
        let (mut page, mut first_end) = (Vec::new(), end);
        while page.len() < limit && lines.position() > 0 {
            let end = lines.position();
            let mut stretch = self.stretch(&mut lines)?;
            if let Some(id) = before {
                let Some(index) = stretch.iter().position(|activity| activity.id == id) else { continue };
                stretch.truncate(index);
                before = None;
            }
            first_end = if stretch.is_empty() { first_end } else { end };
            page.extend(stretch.into_iter().rev().take(limit - page.len()));
        }
        page.reverse();
        if let Some(first) = page.first() {
            let mut bookmarks = BOOKMARKS.lock();
            bookmarks.push_back((self.bookmark_key(&first.id), first_end));
            if bookmarks.len() > limits::HISTORY_BOOKMARKS {
                bookmarks.pop_front();
            }
        }
        Ok(before.is_none().then_some(page))
    }

    /// Reads back to the start of a turn or, in a long one, to a step of it.
    fn stretch(&mut self, lines: &mut Backwards<'_>) -> io::Result<Vec<Activity>> {
        let (end, mut records, mut needs_turn) = (lines.position(), Vec::new(), false);
        while let Some(line) = lines.line()? {
            self.lines += 1;
            let Some(record) = parse_lossy(&line).ok().filter(Value::is_object) else { continue };
            self.records += 1;
            let foothold = self.agent.agent().foothold(&record);
            records.push(Arc::new(record));
            match foothold {
                Some(Foothold::Turn) => break,
                Some(Foothold::Step) if !needs_turn && end - lines.position() > limits::HISTORY_STRETCH_BYTES => {
                    let stretch = self.replay(&records);
                    // A prompt's id depends on those before it in its turn.
                    needs_turn = stretch.iter().any(|activity| activity.kind == "user_message");
                    if !needs_turn {
                        return Ok(stretch);
                    }
                }
                _ => {}
            }
        }
        Ok(self.replay(&records))
    }

    fn replay(&self, last_first: &[Arc<Value>]) -> Vec<Activity> {
        let (mut reader, mut prompts) = (self.agent.agent().history_reader(), PromptIds::default());
        let (mut turn, mut stretch) = (None, Vec::<Activity>::new());
        for raw in last_first.iter().rev() {
            for fact in reader.record(raw) {
                let origin = Origin {
                    agent: self.agent,
                    reader: &*reader,
                    transcript: Some(self.path),
                    turn: turn.as_deref(),
                    raw,
                    now: stretch.last().map_or(0, |earlier| earlier.at),
                };
                match fact {
                    Fact::Opened(id) => turn = Some(id),
                    Fact::Prompt { text, .. } => stretch.push(origin.prompt(&text, &mut prompts)),
                    fact => stretch.extend(origin.activity(&fact)),
                }
            }
        }
        stretch
    }
}
