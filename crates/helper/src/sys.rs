//! Everything in the helper that is `unsafe` or differs by platform.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, IntoRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::process::{self, Pid};

/// Whether processes whose parent dies become this one's children.
pub const ADOPTS_ORPHANS: bool = cfg!(target_os = "linux");

/// Drops what was inherited from the host: its session, stray descriptors and ignored signals.
pub fn leave_host() {
    let _ = process::setsid();
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|&fd| fd > 2) {
        // SAFETY: this runs first, when nothing in the program owns a descriptor above the standard three.
        unsafe { libc::close(fd) };
    }
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGCHLD, libc::SIGXFSZ] {
        // SAFETY: the default action runs none of this program's code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    Ok(())
}

/// A non-blocking socket that becomes readable when a child changes state.
pub fn child_signals() -> io::Result<UnixStream> {
    static WRITER: AtomicI32 = AtomicI32::new(-1);
    extern "C" fn on_signal(_: libc::c_int) {
        // SAFETY: `write` is async-signal-safe, the buffer is static, and the descriptor is never closed.
        unsafe { libc::write(WRITER.load(Ordering::Relaxed), c"x".as_ptr().cast(), 1) };
    }
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    writer.set_nonblocking(true)?;
    WRITER.store(writer.into_raw_fd(), Ordering::Relaxed);
    // SAFETY: the handler makes one async-signal-safe call.
    unsafe { libc::signal(libc::SIGCHLD, on_signal as *const () as libc::sighandler_t) };
    Ok(reader)
}

/// Runs `command` as the leader of a new session on the terminal at standard output, and gives that terminal up.
pub fn spawn_on_terminal(command: &mut Command) -> io::Result<Pid> {
    let terminal = || io::stdout().as_fd().try_clone_to_owned();
    command.stdin(terminal()?).stderr(terminal()?);
    // SAFETY: the closure makes two system calls and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            process::setsid()?;
            Ok(process::ioctl_tiocsctty(rustix::stdio::stdout())?)
        });
    }
    let child = command.spawn()?;
    command.stdin(std::process::Stdio::null()).stderr(std::process::Stdio::null());
    rustix::stdio::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
    Ok(Pid::from_child(&child))
}

pub fn descendants(root: Pid) -> Vec<Pid> {
    let children_of = child_lookup();
    let mut found = children_of(root);
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(children_of(parent));
        next += 1;
    }
    found
}

#[cfg(target_os = "linux")]
fn child_lookup() -> impl Fn(Pid) -> Vec<Pid> {
    let pair = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes first and can hold anything, parentheses included.
        let parent = String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        Some((Pid::from_raw(parent)?, pid))
    };
    let pairs: Vec<(Pid, Pid)> = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(pair).collect();
    move |of| pairs.iter().filter(|(parent, _)| *parent == of).map(|&(_, pid)| pid).collect()
}

#[cfg(target_os = "macos")]
fn child_lookup() -> impl Fn(Pid) -> Vec<Pid> {
    |of| {
        let mut pids = [0 as libc::pid_t; 4096];
        // SAFETY: the size passed is that of the buffer, in bytes.
        unsafe { libc::proc_listchildpids(of.as_raw_pid(), pids.as_mut_ptr().cast(), size_of_val(&pids) as i32) };
        pids.into_iter().map_while(Pid::from_raw).collect()
    }
}
