//! Carries one hook from the agent to the host, and the decision back.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use elwood_helper::{MAX_HOOK_BYTES, PERSON_VISUAL, REPLY_MARK, home, shell_quote};

/// Both CLIs take this status as a refusal, with standard error as the reason.
const DENY: u8 = 2;

pub fn run(session_home: &Path, event: &str, closed: bool) -> ExitCode {
    if event == "SessionStart" {
        // Should this fail, tools keep the stand-in, which passes them on to the same editor.
        let _ = restore_editor_for_tools();
    }
    match relay(session_home, event) {
        Err(error) if closed && event == "PreToolUse" => {
            eprintln!("The tool was denied because its policy check could not run: {error}");
            ExitCode::from(DENY)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn relay(session_home: &Path, event: &str) -> io::Result<()> {
    let payload = read_capped(io::stdin());
    // An agent that cannot finish writing reports a broken hook.
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let mut stdout = io::stdout();
    stdout.write_all(&ask(session_home, event, &payload?)?)?;
    stdout.flush()
}

/// Sends one request to the host and waits for its reply.
pub fn ask(session_home: &Path, topic: &str, body: &[u8]) -> io::Result<Vec<u8>> {
    let token = fs::read_to_string(session_home.join(home::TOKEN))?;
    let mut socket = UnixStream::connect(session_home.join(home::SOCKET))?;
    socket.write_all(&[format!("{token} {topic}\n").as_bytes(), body].concat())?;
    socket.shutdown(Shutdown::Write)?;
    match read_capped(socket)?.split_first() {
        Some((&REPLY_MARK, reply)) => Ok(reply.to_vec()),
        _ => Err(io::Error::other("the host gave no answer")),
    }
}

fn read_capped(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_HOOK_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_HOOK_BYTES {
        return Err(io::Error::other("the message is over 8 MiB"));
    }
    Ok(bytes)
}

/// Claude Code sources `CLAUDE_ENV_FILE` before each shell command.
fn restore_editor_for_tools() -> io::Result<()> {
    let (Some(file), Ok(visual)) = (env::var_os("CLAUDE_ENV_FILE"), env::var(PERSON_VISUAL)) else {
        return Ok(());
    };
    let line =
        if visual.is_empty() { "unset VISUAL".into() } else { format!("export VISUAL={}", shell_quote(&visual)) };
    writeln!(fs::File::options().append(true).create(true).open(file)?, "{line}")
}
