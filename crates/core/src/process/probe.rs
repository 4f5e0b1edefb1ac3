//! Runs a short-lived program for what it prints.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};

use super::environment::Environment;

const KEPT_BYTES: usize = 4 << 20;

pub struct Probe<'a> {
    pub helper: &'a Path,
    pub environment: &'a Environment,
    pub cwd: &'a Path,
    pub limit: Duration,
}

/// Kills the program's group unless it was waited for, and reaps it off this thread. `tokio::process` is no use
/// here, because libuv takes over `SIGCHLD`.
struct Running(Option<Child>);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.kill();
            super::launcher::reap(child);
        }
    }
}

impl Probe<'_> {
    /// Returns all output and whether the program succeeded. Once `enough` holds for the output, the program is left
    /// to finish by itself, since a daemon that it started may never close the pipe.
    pub async fn run(&self, argv: &[&OsStr], enough: fn(&[u8]) -> bool) -> io::Result<(Vec<u8>, bool)> {
        self.run_with(argv, None, enough).await
    }

    /// Gives the program `input`, and returns its standard output alone.
    pub async fn ask(&self, argv: &[&OsStr], input: &[u8]) -> io::Result<(Vec<u8>, bool)> {
        let (reader, writer) = io::pipe()?;
        let mut writer = Sender::from_owned_fd(writer.into())?;
        let write = async move {
            // A program may answer without reading it all.
            let _ = writer.write_all(input).await;
            drop(writer);
            std::future::pending().await
        };
        tokio::select! {
            result = self.run_with(argv, Some(reader), |_| false) => result,
            never = write => never,
        }
    }

    async fn run_with(
        &self,
        argv: &[&OsStr],
        input: Option<io::PipeReader>,
        enough: fn(&[u8]) -> bool,
    ) -> io::Result<(Vec<u8>, bool)> {
        let (reader, writer) = io::pipe()?;
        let child = Command::new(self.helper)
            .arg("detach")
            .args(argv)
            .env_clear()
            .envs(self.environment)
            .current_dir(self.cwd)
            .stderr(if input.is_some() { Stdio::null() } else { writer.try_clone()?.into() })
            .stdin(input.map_or_else(Stdio::null, Stdio::from))
            .stdout(writer)
            .spawn()?;
        let mut running = Running(Some(child));
        let mut reader = Receiver::from_owned_fd(OwnedFd::from(reader))?;
        let work = async {
            let mut output = Vec::with_capacity(16 << 10);
            while reader.read_buf(&mut output).await? > 0 {
                if enough(&output) {
                    running.0.take().into_iter().for_each(super::launcher::reap);
                    return Ok((output, true));
                }
                if output.len() > KEPT_BYTES {
                    return Err(io::Error::other("it printed more than 4 MiB"));
                }
            }
            let Some(mut child) = running.0.take() else { return Ok((output, false)) };
            let status = tokio::task::spawn_blocking(move || child.wait()).await??;
            Ok((output, status.success()))
        };
        let late = || io::Error::new(io::ErrorKind::TimedOut, format!("it took more than {} s", self.limit.as_secs()));
        tokio::time::timeout(self.limit, work).await.map_err(|_| late())?
    }
}
