//! The signals that end a run, counted once for each time that somebody meant one.

use std::ffi::OsStr;
use std::io;

use elwood_core::Environment;
use rustix::process::{Pid, getppid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::failure::Failure;

pub enum Signal {
    End(Failure),
    Resized,
}

enum Received {
    Signal(Signal),
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    NpmGone,
}

pub struct Signals {
    received: UnboundedReceiver<Received>,
    ending: bool,
    npm_went_first: bool,
}

impl Signals {
    pub fn listen(environment: &Environment) -> io::Result<Self> {
        let signals = SignalsInfo::<WithRawSiginfo>::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH])?;
        let (sender, received) = unbounded_channel();
        let parent = Pid::as_raw(getppid());
        let variable =
            |name: &str| environment.get(OsStr::new(name)).and_then(|value| value.to_str()).unwrap_or_default();
        if variable("npm_command") == "exec" && variable("npm_lifecycle_script").trim_matches(['\'', '"']) == "elwood" {
            follow_npx(parent, sender.clone());
        }
        std::thread::Builder::new().spawn(move || relay(signals, parent, &sender))?;
        Ok(Self { received, ending: false, npm_went_first: false })
    }

    /// Safe to cancel.
    pub async fn any(&mut self) -> Signal {
        loop {
            let signal = match self.received.recv().await {
                // The signal that ended npm comes here too, before or after word of that end.
                Some(Received::NpmGone) if self.ending => continue,
                Some(Received::NpmGone) => {
                    self.npm_went_first = true;
                    Signal::End(Failure::signal(SIGTERM))
                }
                Some(Received::Signal(Signal::End(_))) if std::mem::take(&mut self.npm_went_first) => continue,
                Some(Received::Signal(signal)) => signal,
                None => std::future::pending().await,
            };
            self.ending |= matches!(signal, Signal::End(_));
            return signal;
        }
    }

    /// The next that asks for an end. Safe to cancel.
    pub async fn next(&mut self) -> Failure {
        loop {
            if let Signal::End(failure) = self.any().await {
                return failure;
            }
        }
    }
}

/// A terminal signals its whole foreground group, and npm then passes its own copy on. So the parent's signals are
/// counted apart from all others, and one is new only if it puts its count ahead.
fn relay(mut signals: SignalsInfo<WithRawSiginfo>, parent: i32, sender: &UnboundedSender<Received>) {
    let mut counts = [0_u32; 2];
    for info in &mut signals {
        if info.si_signo == SIGWINCH {
            let _ = sender.send(Received::Signal(Signal::Resized));
            continue;
        }
        // SAFETY: the field is a plain integer, which the kernel sets for these signals, to 0 where it sent one itself.
        let side = usize::from(unsafe { info.si_pid() } == parent);
        counts[side] += 1;
        if counts[side] > counts[1 - side] {
            let _ = sender.send(Received::Signal(Signal::End(Failure::signal(info.si_signo))));
        }
    }
}

/// To whoever started `npx elwood`, npm is the command, so its death must end the run. It can be killed outright, and
/// the signals that it passes on stop at its shell where that is dash.
#[cfg(target_os = "linux")]
fn follow_npx(parent: i32, sender: UnboundedSender<Received>) -> Option<()> {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::process::{PidfdFlags, pidfd_open};

    let status = |pid: i32| std::fs::read_to_string(format!("/proc/{pid}/status")).ok();
    let grandparent = status(parent)?.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())?;
    let is_npm = |pid: &i32| status(*pid).is_some_and(|status| status.starts_with("Name:\tnpm exec"));
    let npm = pidfd_open(Pid::from_raw([parent, grandparent].into_iter().find(is_npm)?)?, PidfdFlags::empty()).ok()?;
    std::thread::spawn(move || {
        while poll(&mut [PollFd::new(&npm, PollFlags::IN)], None) == Err(rustix::io::Errno::INTR) {}
        let _ = sender.send(Received::NpmGone);
    });
    Some(())
}

/// The shell there gives way to the command, which gets npm's signals itself.
#[cfg(not(target_os = "linux"))]
fn follow_npx(_: i32, _: UnboundedSender<Received>) -> Option<()> {
    None
}
