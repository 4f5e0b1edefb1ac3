//! What `elwood-helper` and its host say to each other. The program itself is in `main.rs`.

use std::fmt;

/// The largest hook request or reply, in bytes.
pub const MAX_HOOK_BYTES: usize = 8 << 20;

/// Names inside a session's private home.
pub mod home {
    pub const SOCKET: &str = "socket";
    pub const TOKEN: &str = "token";
    /// A link to the helper, which acts as an editor when it is run under this name.
    pub const EDITOR: &str = "editor";
}

/// A request on the socket is `<token> <topic>\n`, a body, and the end of input. The topic is a hook's name or this.
pub const EDITOR_TOPIC: &str = "editor";

/// Starts every reply, so that an empty answer differs from a connection that broke.
pub const REPLY_MARK: u8 = b'+';

/// Holds the person's own `VISUAL` while the helper stands in for it.
pub const PERSON_VISUAL: &str = "ELWOOD_PERSON_VISUAL";

/// Surrounds the output of `elwood-helper env`, which a shell profile may mix with its own.
pub const ENV_MARK: &[u8] = b"\0elwood-environment\0";

/// One byte from the host to the launcher. End of input means `STOP`, on a short fuse.
pub mod order {
    pub const STOP: u8 = b'T';
    pub const KILL: u8 = b'K';
}

/// One line from the launcher to the host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Report {
    /// The agent runs with this process id, which is also its group's.
    Started(i32),
    /// The agent could not be run; the value is `errno`.
    Failed(i32),
    /// The agent ended with this raw wait status.
    Exited(i32),
    /// This many descendants outlived `SIGKILL`. The last report.
    Reaped(i32),
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, value) = match self {
            Self::Started(value) => ("started", value),
            Self::Failed(value) => ("failed", value),
            Self::Exited(value) => ("exited", value),
            Self::Reaped(value) => ("reaped", value),
        };
        write!(f, "{word} {value}")
    }
}

impl Report {
    pub fn parse(line: &str) -> Option<Self> {
        let (word, value) = line.split_once(' ')?;
        let value = value.parse().ok()?;
        match word {
            "started" => Some(Self::Started(value)),
            "failed" => Some(Self::Failed(value)),
            "exited" => Some(Self::Exited(value)),
            "reaped" => Some(Self::Reaped(value)),
            _ => None,
        }
    }
}

/// Quotes `word` for a POSIX shell.
pub fn shell_quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
