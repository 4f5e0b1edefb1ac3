//! A file that is written from a thread of its own, so that a slow reader holds up no signal, timeout or hook.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::watch;

/// A sink that another follows takes its output. After that the other goes ahead.
const FOLLOWS_WITHIN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Backlog {
    pub bytes: usize,
    pub writes: usize,
    /// After this, nothing more is written.
    pub error: Option<Arc<io::Error>>,
}

enum Job {
    Write(String),
    /// Dropping the sender is the word.
    Tell(mpsc::Sender<()>),
    Await(mpsc::Receiver<()>),
}

#[derive(Clone)]
pub struct Sink {
    queue: mpsc::Sender<Job>,
    backlog: watch::Sender<Backlog>,
}

impl Sink {
    pub fn new(file: File) -> io::Result<Self> {
        let ((queue, queued), backlog) = (mpsc::channel(), watch::Sender::<Backlog>::default());
        let sink = Self { queue, backlog: backlog.clone() };
        std::thread::Builder::new().spawn(move || {
            for job in queued {
                let text = match job {
                    Job::Write(text) => text,
                    Job::Tell(_sender) => continue,
                    Job::Await(told) => {
                        let _ = told.recv_timeout(FOLLOWS_WITHIN);
                        continue;
                    }
                };
                let failed = backlog.borrow().error.clone();
                let error = failed.or_else(|| write(&file, text.as_bytes()).err().map(Arc::new));
                backlog.send_modify(|left| {
                    *left = Backlog { bytes: left.bytes - text.len(), writes: left.writes - 1, error }
                });
            }
        })?;
        Ok(sink)
    }

    pub fn write(&self, text: impl Into<String>) {
        let text = text.into();
        self.backlog.send_modify(|left| (left.bytes, left.writes) = (left.bytes + text.len(), left.writes + 1));
        let _ = self.queue.send(Job::Write(text));
    }

    /// Holds back what is written from now on until `other` has written what it has now.
    pub fn follow(&self, other: &Self) {
        let (sender, told) = mpsc::channel();
        let _ = other.queue.send(Job::Tell(sender)).and_then(|()| self.queue.send(Job::Await(told)));
    }

    pub fn backlog(&self) -> watch::Ref<'_, Backlog> {
        self.backlog.borrow()
    }

    pub async fn until(&self, condition: fn(&Backlog) -> bool) {
        let _ = self.backlog.subscribe().wait_for(condition).await;
    }

    pub async fn drained(&self) {
        self.until(|left| left.writes == 0).await;
    }
}

/// A Node process that shares the file can have made it non-blocking.
fn write(mut file: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], None);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
