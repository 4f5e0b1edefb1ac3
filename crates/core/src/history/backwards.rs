//! Reads a file's lines from the last to the first.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::limits::TRANSCRIPT_LINE_BYTES;

const CHUNK_BYTES: u64 = 64 << 10;

pub struct Backwards<'a> {
    file: &'a File,
    /// Where in the file `chunk` begins.
    start: u64,
    /// What has been read and not yet searched.
    chunk: Vec<u8>,
    /// Where the lines that were given begin.
    position: u64,
}

impl<'a> Backwards<'a> {
    /// Leaves out a line that has not ended by `end`, since the agent may be writing it.
    pub fn new(file: &'a File, end: u64) -> io::Result<Self> {
        let mut lines = Self { file, start: end, chunk: Vec::new(), position: end };
        lines.find_line_start()?;
        Ok(lines)
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// A line that is too long comes as an empty one.
    pub fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let Some(end) = self.position.checked_sub(1) else { return Ok(None) };
        self.find_line_start()?;
        let length = usize::try_from(end - self.position).ok().filter(|&length| length <= TRANSCRIPT_LINE_BYTES);
        let mut line = vec![0; length.unwrap_or(0)];
        self.file.read_exact_at(&mut line, self.position)?;
        Ok(Some(line))
    }

    fn find_line_start(&mut self) -> io::Result<()> {
        self.position = loop {
            if let Some(newline) = memchr::memrchr(b'\n', &self.chunk) {
                self.chunk.truncate(newline);
                break self.start + newline as u64 + 1;
            }
            let length = self.start.min(CHUNK_BYTES);
            if length == 0 {
                break 0;
            }
            self.start -= length;
            self.chunk.resize(length as usize, 0);
            self.file.read_exact_at(&mut self.chunk, self.start)?;
        };
        Ok(())
    }
}
