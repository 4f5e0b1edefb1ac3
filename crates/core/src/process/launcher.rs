//! The host's end of the launcher, which is the agent's parent and ends its whole tree when this is dropped.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use elwood_helper::Report;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::UnixStream;

use super::environment::Environment;
use super::inspect;
use crate::Exit;

pub struct Launch<'a> {
    pub helper: &'a Path,
    pub home: &'a Path,
    pub program: &'a Path,
    pub args: &'a [String],
    pub cwd: &'a Path,
    pub environment: &'a Environment,
}

pub struct Launcher {
    child: Option<Child>,
    socket: Lines<BufReader<UnixStream>>,
    pub agent: i32,
    wrapped: Option<i32>,
    exit: Option<Exit>,
}

/// The agent and its descendants are gone, except for `survivors`.
#[derive(Debug, Clone, Copy)]
pub struct Ended {
    pub exit: Exit,
    pub group: i32,
    pub survivors: i32,
}

impl Launch<'_> {
    /// With no `pre_exec` and no search of `PATH`, the standard library uses `posix_spawn` and the host never forks.
    pub async fn spawn(&self, terminal: File) -> io::Result<Launcher> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let socket = BufReader::with_capacity(64, UnixStream::from_std(ours)?).lines();
        let child = Command::new(self.helper)
            .arg("launch")
            .args([self.home, self.program])
            .args(self.args)
            .env_clear()
            .envs(self.environment)
            .current_dir(self.cwd)
            .stdin(OwnedFd::from(theirs))
            .stdout(terminal)
            .stderr(Stdio::null())
            .spawn()?;
        let mut launcher = Launcher { child: Some(child), socket, agent: 0, wrapped: None, exit: None };
        match launcher.report().await {
            Some(Report::Started(pid)) => launcher.agent = pid,
            Some(Report::Failed(errno)) => return Err(io::Error::from_raw_os_error(errno)),
            _ => return Err(io::Error::other("the launcher ended before the agent started")),
        }
        Ok(launcher)
    }
}

impl Launcher {
    async fn report(&mut self) -> Option<Report> {
        Report::parse(&self.socket.next_line().await.ok()??)
    }

    pub fn order(&mut self, order: u8) {
        // A launcher that is gone has nothing left to end.
        let _ = rustix::io::write(self.socket.get_ref().get_ref(), &[order]);
    }

    /// Whether the agent has exited or been killed, which the system knows some milliseconds before its parent does.
    /// `program` is its name, by which it is found behind the script that npm installs.
    pub fn is_dying(&mut self, program: &str) -> bool {
        self.wrapped = self.wrapped.or_else(|| inspect::wrapped(self.agent, program));
        self.exit.is_some() || [self.agent].into_iter().chain(self.wrapped).any(inspect::is_dying)
    }

    /// Safe to cancel.
    pub async fn ended(&mut self) -> Ended {
        let survivors = loop {
            match self.report().await {
                Some(Report::Exited(raw)) => self.exit = Some(exit(ExitStatus::from_raw(raw))),
                Some(Report::Reaped(survivors)) => break survivors,
                _ => {
                    // Somebody killed the launcher. The agent's group is all that can still be found.
                    if let Some(group) = Pid::from_raw(self.agent).filter(|_| self.exit.is_none()) {
                        let _ = kill_process_group(group, Signal::KILL);
                    }
                    break 0;
                }
            }
        };
        let killed = exit(ExitStatus::from_raw(Signal::KILL.as_raw()));
        Ended { exit: self.exit.unwrap_or(killed), group: self.agent, survivors }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(self.socket.get_ref().get_ref(), rustix::net::Shutdown::Both);
        self.child.take().into_iter().for_each(reap);
    }
}

fn exit(status: ExitStatus) -> Exit {
    Exit { exit_code: status.code().unwrap_or(128 + status.signal().unwrap_or(0)), signal: status.signal() }
}

/// Collects a child that is about to end, without holding up the caller or the runtime's shutdown.
pub fn reap(mut child: Child) {
    if matches!(child.try_wait(), Ok(None)) {
        let _ = std::thread::Builder::new().name("elwood-reap".into()).stack_size(64 << 10).spawn(move || child.wait());
    }
}
