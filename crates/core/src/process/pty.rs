//! The host's side of the agent's terminal.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use portable_pty::{MasterPty, PtyPair, PtySize};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{InputModes, OptionalActions, tcgetattr, tcsetattr};
use tokio::io::unix::AsyncFd;

use crate::Size;

/// A terminal with no program on it yet.
pub struct Unattached(PtyPair);

pub struct Pty {
    master: Box<dyn MasterPty + Send>,
    /// A copy of the master. portable-pty's own writer types a newline and Ctrl+D when dropped.
    file: AsyncFd<File>,
    unwritten: VecDeque<u8>,
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.rows, cols: size.cols, pixel_width: 0, pixel_height: 0 }
}

impl Unattached {
    /// Close-on-exec is set a moment after opening, so call this on the thread that starts the host's other children.
    pub fn open(size: Size) -> io::Result<Self> {
        portable_pty::native_pty_system().openpty(pty_size(size)).map(Self).map_err(io::Error::other)
    }

    /// Returns the host's side and the agent's.
    pub fn split(self) -> io::Result<(Pty, File)> {
        let PtyPair { master, slave: _keeps_terminal_alive } = self.0;
        let (name, raw) =
            master.tty_name().zip(master.as_raw_fd()).ok_or_else(|| io::Error::other("unnamed terminal"))?;
        let slave = File::from(rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?);
        let mut modes = tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        tcsetattr(&slave, OptionalActions::Now, &modes)?;
        // SAFETY: `master` owns the descriptor and outlives this borrow.
        let file = File::from(unsafe { BorrowedFd::borrow_raw(raw) }.try_clone_to_owned()?);
        rustix::io::ioctl_fionbio(file.as_fd(), true)?;
        // SAFETY: a `File` owns its descriptor, and this one is never replaced.
        let file = unsafe { AsyncFd::register(file) }?;
        Ok((Pty { master, file, unwritten: VecDeque::new() }, slave))
    }
}

impl Pty {
    pub fn resize(&self, size: Size) {
        // This fails only once the terminal has closed, when its size no longer matters.
        let _ = self.master.resize(pty_size(size));
    }

    pub fn file(&self) -> &AsyncFd<File> {
        &self.file
    }

    /// Reads what is there now. `Some(0)` is the end of output, which Linux reports as an error.
    pub fn read(&self, buffer: &mut [u8]) -> Option<usize> {
        loop {
            return match self.file.get_ref().read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
                result => Some(result.unwrap_or(0)),
            };
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.unwritten.extend(bytes);
        self.flush();
    }

    pub fn unwritten(&self) -> usize {
        self.unwritten.len()
    }

    /// Writes as much as the terminal takes now.
    pub fn flush(&mut self) {
        while !self.unwritten.is_empty() {
            match self.file.get_ref().write(self.unwritten.as_slices().0) {
                Ok(count) => drop(self.unwritten.drain(..count)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                Err(_) => break,
            }
        }
        self.unwritten = VecDeque::new();
    }
}
