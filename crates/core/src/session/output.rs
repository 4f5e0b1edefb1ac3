//! Gathers terminal output into few events, without holding up an echo.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::time::Instant;

use super::{Link, Shared};
use crate::{Event, limits};

/// Drop it once its output has been taken. While a few are held, the terminal is not read, and the agent waits.
pub struct InFlight(Arc<Shared>);

impl InFlight {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        shared.unacknowledged.fetch_add(1, Relaxed);
        Self(shared)
    }
}

impl Clone for InFlight {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if self.0.unacknowledged.fetch_sub(1, Relaxed) >= limits::OUTPUT_BATCHES_IN_FLIGHT {
            self.0.acknowledged.notify_one();
        }
    }
}

impl std::fmt::Debug for InFlight {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("InFlight")
    }
}

pub struct Output {
    shared: Arc<Shared>,
    pending: String,
    end: u64,
    sent: Option<Instant>,
}

impl Output {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, pending: String::new(), end: 0, sent: None }
    }

    /// `end` is the offset of the end of `text`.
    pub fn add(&mut self, text: &str, end: u64, link: &mut Link) {
        if !self.shared.viewed.load(Relaxed) {
            return self.pending.clear();
        }
        if self.pending.len() + text.len() > limits::OUTPUT_BATCH_BYTES {
            self.flush(link);
        }
        self.pending += text;
        self.end = end;
    }

    /// When the pending output is due. The first after a quiet spell is due at once.
    pub fn due(&self) -> Option<Instant> {
        (!self.pending.is_empty()).then(|| self.sent.map_or_else(Instant::now, |sent| sent + limits::OUTPUT_BATCH))
    }

    pub fn flush(&mut self, link: &mut Link) {
        if !self.pending.is_empty() {
            self.sent = Some(Instant::now());
            let in_flight = InFlight::new(self.shared.clone());
            link.emit(Event::Output { data: std::mem::take(&mut self.pending), end: self.end, in_flight });
        }
    }

    /// False while the host is too far behind, when the terminal is left unread and the agent waits.
    pub fn has_room(&self) -> bool {
        self.shared.unacknowledged.load(Relaxed) < limits::OUTPUT_BATCHES_IN_FLIGHT
    }
}
