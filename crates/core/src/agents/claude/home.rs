//! Takes Claude Code past its first-run screens in a home of its own.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde_json::{Map, Value};
use tempfile::NamedTempFile;

use crate::process::agent_home;
use crate::process::environment::Environment;

const STATE: &str = ".claude.json";
const SEEN: [&str; 2] = ["hasCompletedOnboarding", "hasSeenAutoDefaultNudge"];
const KEY: &str = "ANTHROPIC_API_KEY";
const MOVED_KEY: &str = "ELWOOD_ANTHROPIC_API_KEY";

pub fn prepare(home: &Path) -> io::Result<()> {
    let path = home.join(STATE);
    let found = agent_home::read(&path);
    // A file that cannot be parsed is left for the CLI, which offers to restore it.
    let Ok(mut state) = serde_json::from_str::<Map<String, Value>>(found.as_deref().unwrap_or("{}")) else {
        return Ok(());
    };
    if SEEN.map(|flag| state.insert(flag.into(), true.into()) == Some(true.into())) == [true; 2] {
        return Ok(());
    }
    let mut file = NamedTempFile::new_in(home)?;
    file.write_all(Value::Object(state).to_string().as_bytes())?;
    match if found.is_some() { file.persist(path) } else { file.persist_noclobber(path) } {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

/// Under its usual name a key raises a dialog, and approving that saves the key's last 20 characters.
pub fn move_key(environment: &mut Environment) {
    let key = environment.remove(OsStr::new(KEY)).unwrap_or_default();
    environment.insert(MOVED_KEY.into(), key);
}

/// The `apiKeyHelper` that hands over a moved key.
pub fn key_helper(environment: &Environment) -> Option<String> {
    agent_home::variable(environment, MOVED_KEY).map(|_| format!("printf %s \"${MOVED_KEY}\""))
}
