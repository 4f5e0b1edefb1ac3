//! The small native program that runs beside an agent, so that no hook starts Node and the host never forks.

mod bridge;
mod editor;
mod launcher;
mod sys;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use elwood_helper::{ENV_MARK, home};

fn main() -> ExitCode {
    let mut args = env::args_os();
    let name = PathBuf::from(args.next().unwrap_or_default());
    let args: Vec<OsString> = args.collect();
    let result = match (name.parent(), args.split_first()) {
        (Some(session_home), _) if name.ends_with(home::EDITOR) => editor::run(session_home, &args),
        (_, Some((mode, rest))) => match (mode.to_str(), rest) {
            (Some("hook"), [home, event, failure]) => {
                return bridge::run(Path::new(home), &event.to_string_lossy(), failure == "closed");
            }
            (Some("launch"), [home, program, args @ ..]) => launcher::run(Path::new(home), program, args),
            (Some("detach"), [program, args @ ..]) => detach(program, args),
            (Some("env"), []) => print_environment(),
            _ => Err(io::Error::other("unknown arguments")),
        },
        _ => Err(io::Error::other("this program is run by Elwood, not by hand")),
    };
    result.map_or_else(
        |error| {
            eprintln!("elwood-helper: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Becomes `program` in a session of its own, where an interactive shell cannot take the host's terminal.
fn detach(program: &OsString, args: &[OsString]) -> io::Result<()> {
    sys::leave_host();
    Err(Command::new(program).args(args).exec())
}

fn print_environment() -> io::Result<()> {
    let mut text = ENV_MARK.to_vec();
    for (name, value) in env::vars_os() {
        text.extend([name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat());
    }
    text.extend(ENV_MARK);
    let mut stdout = io::stdout();
    stdout.write_all(&text)?;
    stdout.flush()
}
