//! The folder that a caller gives an agent as its own `HOME`.

use std::ffi::OsStr;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use super::environment::Environment;

/// These would lead the agent and its tools back to the host's home.
const ELSEWHERE: [&str; 8] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "ZDOTDIR",
];

/// A folder that exists keeps its mode.
pub fn create(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub fn enter(home: &Path, environment: &mut Environment) {
    environment.retain(|name, _| !ELSEWHERE.iter().any(|dropped| name == dropped));
    environment.insert("HOME".into(), home.into());
}

/// A variable's value, unless it is empty.
pub fn variable<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    environment.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
}

/// A file of settings, if it is there. An agent can write here, and so could leave a pipe or a huge file.
pub fn read(file: &Path) -> Option<String> {
    let found = file.metadata().ok()?;
    (found.is_file() && found.len() <= crate::limits::STATE_FILE_BYTES).then(|| std::fs::read_to_string(file).ok())?
}
