//! The command that the config has Elwood run when a run is over.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use crate::Process;
use crate::failure::Failure;
use crate::output::plain::escape_json;

const LIMIT: Duration = Duration::from_secs(60);
/// Set for the command, so that one which runs Elwood does not start itself without end.
const INSIDE: &str = "ELWOOD_ON_COMPLETE";

pub struct Completed<'a> {
    pub status: u8,
    pub record: Value,
    pub workspace: &'a Path,
    pub log: Option<&'a Path>,
}

/// Its failure is a warning, and leaves the run's status as it is.
pub async fn run(process: &mut Process, command: &str, completed: Completed<'_>) {
    if process.context.environment.contains_key(OsStr::new(INSIDE)) {
        return;
    }
    if let Err(problem) = wait(process, command, completed).await {
        process.report.note(&format!("warning: The onComplete command failed: {problem}. [on_complete_failed]"));
    }
}

async fn wait(process: &mut Process, command: &str, completed: Completed<'_>) -> io::Result<()> {
    let Completed { status, record, workspace, log } = completed;
    let word = match status {
        0 => "completed",
        Failure::TIMEOUT => "timeout",
        Failure::SIGNAL.. => "cancelled",
        _ => "failed",
    };
    // So that what it prints follows the answer.
    let _ = tokio::time::timeout(Duration::from_secs(1), process.report.stderr.drained()).await;
    let mut child = tokio::process::Command::new("/bin/sh")
        .args(["-c", command])
        .current_dir(workspace)
        .envs([(INSIDE, "1"), ("ELWOOD_STATUS", word), ("ELWOOD_EXIT_CODE", &status.to_string())])
        .env("ELWOOD_AGENT", record["agent"].as_str().unwrap_or_default())
        .env("ELWOOD_SESSION_ID", record["sessionId"].as_str().unwrap_or_default())
        .env("ELWOOD_CWD", workspace)
        .env("ELWOOD_LOG_FILE", log.map(|log| process.context.directory.join(log)).unwrap_or_default())
        .stdin(Stdio::piped())
        .stdout(io::stderr().as_fd().try_clone_to_owned()?)
        .process_group(0)
        .spawn()?;
    let group = child.id().and_then(|id| Pid::from_raw(id as i32));
    if let Some(mut stdin) = child.stdin.take() {
        tokio::spawn(async move { stdin.write_all((escape_json(&record.to_string()) + "\n").as_bytes()).await });
    }
    let problem = tokio::select! {
        ended = child.wait() => return ended.and_then(|status| status.success().then_some(()).ok_or(io::Error::other(status.to_string()))),
        () = tokio::time::sleep(LIMIT) => format!("it took more than {} s", LIMIT.as_secs()),
        _ = process.signals.next() => "it was interrupted".into(),
    };
    group.map(|group| kill_process_group(group, Signal::KILL)).transpose()?;
    Err(io::Error::other(problem))
}
