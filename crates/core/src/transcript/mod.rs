//! Follows the file in which the agent records its conversation.

mod watch;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Notify;
use watch::Watch;

use crate::limits::TRANSCRIPT_LINE_BYTES;

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Whole(&'a [u8]),
    Oversized,
}

/// Cuts bytes into lines, however they were split on the way.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    /// The current line is not wanted: it is too long, or began before the tail did.
    skipping: bool,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8], take: &mut impl FnMut(Line<'_>)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let piece = &bytes[start..end];
            start = end + 1;
            let mut earlier = std::mem::take(&mut self.partial);
            let line = if earlier.is_empty() {
                piece
            } else {
                earlier.extend_from_slice(piece);
                &earlier
            };
            if !std::mem::take(&mut self.skipping) && !line.trim_ascii().is_empty() {
                take(Line::Whole(line));
            }
        }
        if !self.skipping {
            self.partial.extend_from_slice(&bytes[start..]);
        }
        if self.partial.len() > TRANSCRIPT_LINE_BYTES {
            *self = Self { partial: Vec::new(), skipping: true };
            take(Line::Oversized);
        }
    }
}

pub struct Tail {
    path: PathBuf,
    file: Option<File>,
    lines: Lines,
    changed: Arc<Notify>,
    /// On the file, or on its nearest ancestor until it exists.
    watch: Option<Watch>,
}

impl Tail {
    /// `changed` is notified when there may be more to read. With `skip_existing`, only what comes from now on is read.
    pub fn new(path: PathBuf, skip_existing: bool, changed: Arc<Notify>) -> Self {
        let mut tail = Self { path, file: None, lines: Lines::default(), changed, watch: None };
        if skip_existing && tail.open().is_ok() {
            let _ = tail.skip_to_end();
        }
        tail
    }

    /// False when the system refused a watch, so that nothing tells of changes.
    pub fn is_watched(&self) -> bool {
        self.watch.is_some()
    }

    fn skip_to_end(&mut self) -> io::Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let (end, mut last) = (file.seek(SeekFrom::End(0))?, [b'\n']);
        file.read_at(&mut last, end.saturating_sub(1))?;
        self.lines.skipping = last != [b'\n'];
        Ok(())
    }

    /// The watch is set before the file is looked at, so that no change falls between the two.
    fn open(&mut self) -> io::Result<()> {
        let mut watched = self.watch.as_ref().map(|watch| watch.path().to_owned());
        while let Some(nearest) =
            self.path.ancestors().find(|path| path.exists()).filter(|&p| Some(p) != watched.as_deref())
        {
            self.watch = Watch::new(nearest, self.changed.clone());
            watched = Some(nearest.into());
        }
        if watched.as_ref() == Some(&self.path) {
            if !self.path.is_file() {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            self.file = Some(File::open(&self.path)?);
        }
        Ok(())
    }

    /// Reads every line that is complete now.
    pub fn read(&mut self, buffer: &mut [u8], mut take: impl FnMut(Line<'_>)) -> io::Result<()> {
        if self.file.is_none() {
            self.open()?;
        }
        let Some(file) = &mut self.file else { return Ok(()) };
        loop {
            match file.read(buffer)? {
                0 => break,
                count => self.lines.feed(&buffer[..count], &mut take),
            }
        }
        // A CLI that edits its history cuts the file short or replaces it. What it holds then was already read.
        let held = file.metadata()?;
        if held.nlink() == 0 || held.len() < file.stream_position()? {
            (self.file, self.watch, self.lines) = (None, None, Lines::default());
            self.open()?;
            self.skip_to_end()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(tail: &mut Tail) -> Vec<String> {
        let mut lines = Vec::new();
        tail.read(&mut [0; 4], |line| lines.push(format!("{line:?}"))).unwrap();
        lines
    }

    fn whole(text: &str) -> Vec<String> {
        vec![format!("{:?}", Line::Whole(text.as_bytes()))]
    }

    #[tokio::test]
    async fn a_file_that_appears_later_in_two_halves_wakes_the_reader_and_is_read_once() {
        let root = tempfile::tempdir().unwrap();
        let (path, changed) = (root.path().join("a/b/t.jsonl"), Arc::new(Notify::new()));
        let mut tail = Tail::new(path.clone(), false, changed.clone());
        assert!(read(&mut tail).is_empty());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = File::create(&path).unwrap();
        file.write_all(b"first ha").unwrap();
        changed.notified().await;
        assert!(read(&mut tail).is_empty());
        file.write_all(b"lf\n\n").unwrap();
        changed.notified().await;
        assert_eq!(read(&mut tail), whole("first half"));
        assert!(read(&mut tail).is_empty());
    }

    #[test]
    fn history_is_skipped_even_when_it_ends_mid_line() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(b"old\nolder ha").unwrap();
        let mut tail = Tail::new(file.path().into(), true, Arc::default());
        file.write_all(b"lf\nnew\n").unwrap();
        assert_eq!(read(&mut tail), whole("new"));
    }
}
