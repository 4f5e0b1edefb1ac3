//! Starts the agent, stays as its parent, and leaves nothing of its process tree behind.
//!
//! Standard input is a socket to the host; standard output is the agent's terminal.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use elwood_helper::{Report, order};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, wait};

use crate::sys;

/// How long the agent has to save its transcript once the host is gone.
const ORPHAN_GRACE: Duration = Duration::from_secs(2);
/// How long the agent's leftovers have between `SIGTERM` and `SIGKILL`.
const LEFTOVER_GRACE: Duration = Duration::from_millis(500);
/// How long killed processes have to disappear.
const KILL_WAIT: Duration = Duration::from_secs(2);
/// Only a child's death raises a signal, so deeper descendants are looked for this often.
const RESCAN: Duration = Duration::from_millis(20);

struct Launcher {
    host: UnixStream,
    host_gone: bool,
    child_signals: UnixStream,
    agent: Pid,
    agent_running: bool,
    killing: bool,
    /// Descendants seen while the agent lived. Without a subreaper, nothing leads to them afterwards.
    known: HashSet<Pid>,
}

pub fn run(session_home: &Path, program: &OsString, args: &[OsString]) -> io::Result<()> {
    sys::leave_host();
    sys::adopt_orphans()?;
    let mut host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let child_signals = sys::child_signals()?;
    let agent = match sys::spawn_on_terminal(Command::new(program).args(args)) {
        Ok(agent) => agent,
        Err(error) => return writeln!(host, "{}", Report::Failed(error.raw_os_error().unwrap_or(0))),
    };
    let known = HashSet::new();
    let mut launcher =
        Launcher { host, host_gone: false, child_signals, agent, agent_running: true, killing: false, known };
    launcher.report(Report::Started(agent.as_raw_pid()));
    launcher.supervise();
    let survivors = launcher.end_leftovers();
    // The home can hold a long prompt, and a host that was killed cannot remove it.
    let _ = std::fs::remove_dir_all(session_home);
    launcher.report(Report::Reaped(survivors as i32));
    Ok(())
}

impl Launcher {
    fn report(&mut self, report: Report) {
        let _ = self.host.write_all(format!("{report}\n").as_bytes());
    }

    fn supervise(&mut self) {
        let mut deadline: Option<Instant> = None;
        while self.agent_running {
            let order = self.pause(deadline.map(|at| at.saturating_duration_since(Instant::now())));
            if order == Some(order::KILL) || deadline.is_some_and(|at| at <= Instant::now()) {
                self.killing = true;
                deadline = None;
                self.signal_agent(Signal::KILL);
            } else if order == Some(order::STOP) {
                deadline = self.host_gone.then(|| Instant::now() + ORPHAN_GRACE);
                self.signal_agent(Signal::TERM);
            }
            self.reap();
        }
    }

    fn signal_agent(&mut self, signal: Signal) {
        if !sys::ADOPTS_ORPHANS {
            self.known.extend(sys::descendants(getpid()));
        }
        let _ = kill_process(self.agent, signal);
    }

    /// Returns how many processes could not be ended.
    fn end_leftovers(&mut self) -> usize {
        if !sys::ADOPTS_ORPHANS {
            let _ = kill_process_group(self.agent, Signal::KILL);
        }
        let kill_at = Instant::now() + LEFTOVER_GRACE;
        let mut warned = HashSet::new();
        loop {
            let mut left = if self.reap() { sys::descendants(getpid()) } else { Vec::new() };
            self.known.retain(|&pid| rustix::process::test_kill_process(pid).is_ok());
            left.extend(&self.known);
            if left.is_empty() || Instant::now() > kill_at + KILL_WAIT {
                return left.len();
            }
            for pid in left {
                if self.killing || Instant::now() > kill_at {
                    let _ = kill_process(pid, Signal::KILL);
                } else if warned.insert(pid) {
                    let _ = kill_process(pid, Signal::TERM);
                }
            }
            self.killing |= self.pause(Some(RESCAN)) == Some(order::KILL);
        }
    }

    /// Collects dead children, and tells whether any are left.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.agent => {
                    self.agent_running = false;
                    self.report(Report::Exited(status.as_raw()));
                }
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    /// Sleeps until a child dies, the time is up, or the host gives the order that is returned.
    fn pause(&mut self, limit: Option<Duration>) -> Option<u8> {
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        let mut fds = [PollFd::new(&self.child_signals, PollFlags::IN), PollFd::new(&self.host, PollFlags::IN)];
        let _ = poll(&mut fds[..if self.host_gone { 1 } else { 2 }], limit.as_ref());
        let ordered = !fds[1].revents().is_empty();
        let _ = self.child_signals.read(&mut [0; 64]);
        if !ordered {
            return None;
        }
        let mut byte = [0];
        self.host_gone = self.host.read_exact(&mut byte).is_err();
        Some(if self.host_gone { order::STOP } else { byte[0] })
    }
}
