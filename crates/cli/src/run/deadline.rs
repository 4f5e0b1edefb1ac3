//! The bound that `--timeout` puts on a run.

use std::time::Duration;

use tokio::time::Instant;

use crate::Process;
use crate::failure::{Failure, Outcome};
use crate::output::line::FRAME;

#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<(Instant, Duration)>);

impl Deadline {
    pub fn after(limit: Option<Duration>) -> Self {
        Self(limit.map(|limit| (Instant::now() + limit, limit)))
    }

    pub async fn passed(self) -> Failure {
        let Some((at, limit)) = self.0 else { return std::future::pending().await };
        tokio::time::sleep_until(at).await;
        Failure::timeout(format!(
            "The run took more than {}. Raise --timeout to give it longer.",
            humantime::format_duration(limit)
        ))
    }

    /// Waits for `work`, unless this passes or a signal comes first, and keeps the live line going meanwhile.
    pub async fn bound<T>(self, process: &mut Process, work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                biased;
                result = &mut work => return result,
                failure = process.signals.next() => return Err(failure),
                failure = self.passed() => return Err(failure),
                () = tokio::time::sleep(FRAME), if process.report.line.is_some() => process.report.tick(),
            }
        }
    }
}
