//! What a session leaves on disk so that it can be resumed: `<stateDir>/sessions/<id>/{session,loops}.json`.

mod catalog;
mod seal;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub use catalog::{StateDir, StoredSession};
pub(crate) use seal::Key;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::options::Posture;
use crate::{AgentKind, Code, Error, LoopRequest, Result, limits};

const DEFAULT_STATE_DIR: &str = ".elwood";
const SESSIONS: &str = "sessions";
const RECORD: &str = "session.json";
const LOOPS: &str = "loops.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub elwood_session_id: String,
    pub agent: AgentKind,
    pub cwd: PathBuf,
    /// Milliseconds since the Unix epoch.
    pub created_at: u64,
    /// The CLI's own id, once it has something to resume.
    pub conversation_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
    pub posture: Posture,
}

impl Record {
    /// Whether the CLI has removed the conversation, as it does with old ones. One that it has compressed is still there.
    pub fn is_dropped(&self) -> bool {
        let is_gone = |path: &PathBuf| matches!(path.try_exists(), Ok(false));
        self.transcript_path.as_ref().is_some_and(|path| is_gone(path) && is_gone(&path.with_extension("jsonl.zst")))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredLoop {
    pub id: String,
    pub created_at: u64,
    pub request: LoopRequest,
}

#[derive(Serialize, Deserialize)]
struct Loops {
    loops: Vec<StoredLoop>,
}

pub(crate) fn validate_id(id: &str) -> Result<()> {
    let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if plain && (1..=128).contains(&id.len()) {
        return Ok(());
    }
    Err(Error::invalid("elwoodSessionId", "expected 1 to 128 letters, digits, hyphens or underscores"))
}

/// The state directory, and whether it is the default one. A relative one that was `given` starts from `directory`.
pub(crate) fn locate(directory: &Path, cwd: &Path, given: Option<&Path>) -> (PathBuf, bool) {
    let default = cwd.join(DEFAULT_STATE_DIR);
    let state_dir = given.map_or_else(|| default.clone(), |given| directory.join(given));
    let is_default = state_dir == default;
    (state_dir, is_default)
}

pub(crate) fn not_found(id: &str) -> Error {
    Code::StateNotFound.error(format!("The state directory has no session {id}."))
}

fn folder(state_dir: &Path, id: &str) -> PathBuf {
    state_dir.join(SESSIONS).join(id)
}

/// One session's folder. Whoever holds its lock is the session's one live owner.
pub(crate) struct Store {
    id: String,
    directory: PathBuf,
    in_workspace: bool,
    key: Key,
    lock: Option<File>,
    /// For failures of the file system, which say nothing about the state itself.
    unavailable: Code,
}

impl Store {
    /// `state_dir` is `in_workspace` when it is the default one, which a clone or the agent may have prepared.
    pub fn new(state_dir: &Path, in_workspace: bool, id: &str, key: Key, unavailable: Code) -> Result<Self> {
        let directory = folder(state_dir, id);
        let owned = directory.ancestors().take(if in_workspace { 3 } else { 2 });
        if let Some(link) = owned.into_iter().find(|path| path.is_symlink()) {
            return Err(corrupt(link, "is a symbolic link"));
        }
        Ok(Self { id: id.into(), directory, in_workspace, key, lock: None, unavailable })
    }

    /// Reads a record without its lock, and makes no key.
    pub fn peek(state_dir: &Path, in_workspace: bool, id: &str, key_path: &Path) -> Result<Record> {
        let key = Key::load(key_path).map_err(|error| match folder(state_dir, id).join(RECORD).exists() {
            true => Code::StateCorrupt.io("check the record with the key", key_path, &error),
            false => not_found(id),
        })?;
        Self::new(state_dir, in_workspace, id, key, Code::HistoryUnavailable)?.record()?.ok_or_else(|| not_found(id))
    }

    /// Makes the folder and takes it.
    pub fn create(&mut self) -> Result<()> {
        let failed = |error| self.unavailable.io("create the state directory", &self.directory, &error);
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory).map_err(failed)?;
        if let Some(state_dir) = self.directory.ancestors().nth(2).filter(|_| self.in_workspace) {
            match File::options().write(true).create_new(true).mode(0o600).open(state_dir.join(".gitignore")) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => file.and_then(|mut file| file.write_all(b"*\n")).map_err(failed)?,
            }
        }
        self.lock().map(drop)
    }

    /// Takes the folder; false if there is none. The system frees the lock when its holder dies.
    pub fn lock(&mut self) -> Result<bool> {
        if self.lock.is_some() {
            return Ok(true);
        }
        let failed = |error| self.unavailable.io("open", &self.directory, &error);
        let folder = match File::open(self.directory.join(".")) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            folder => folder.map_err(failed)?,
        };
        // A shared lock is only a listing's look at whether the session is live, and is gone in a moment.
        let began = Instant::now();
        let is_looked_at = || folder.try_lock_shared().is_ok() && folder.unlock().is_ok();
        let taken = loop {
            match folder.try_lock() {
                Err(TryLockError::WouldBlock) if began.elapsed() < limits::LISTING_LOOK && is_looked_at() => {
                    std::thread::yield_now();
                }
                taken => break taken,
            }
        };
        match taken {
            Ok(()) => self.lock = Some(folder),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
            Err(TryLockError::WouldBlock) => {
                let message = format!("Session {} is running elsewhere. Close it there first.", self.id);
                return Err(Code::SessionInUse.error(message).with("elwoodSessionId", &self.id));
            }
        }
        Ok(true)
    }

    pub fn unlock(&mut self) {
        // Closing alone would leave the lock with a child that the host is just then forking.
        let _ = self.lock.take().map(|folder| folder.unlock());
    }

    pub fn record(&self) -> Result<Option<Record>> {
        self.read(RECORD)
    }

    pub fn save_record(&self, record: &Record) -> Result<()> {
        self.write(RECORD, record).map_err(|error| self.unavailable.io("write", &self.directory.join(RECORD), &error))
    }

    pub fn loops(&self) -> Result<Vec<StoredLoop>> {
        Ok(self.read::<Loops>(LOOPS)?.map_or_else(Vec::new, |file| file.loops))
    }

    /// Changes the stored loops, taking the lock for that long if the session has ended.
    pub fn update_loops(&mut self, change: impl FnOnce(&mut Vec<StoredLoop>)) -> Result<()> {
        let held = self.lock.is_some();
        let result = self.lock().and_then(|_| {
            let (path, mut loops) = (self.directory.join(LOOPS), self.loops()?);
            change(&mut loops);
            let saved =
                if loops.is_empty() { remove(fs::remove_file(&path)) } else { self.write(LOOPS, &Loops { loops }) };
            saved.map_err(|error| Code::LoopPersistenceFailed.io("write", &path, &error))
        });
        if !held {
            self.unlock();
        }
        result.map_err(|error| Error { code: Code::LoopPersistenceFailed, ..error })
    }

    pub fn remove(&mut self) -> Result<()> {
        let removed = if self.lock()? { remove(fs::remove_dir_all(&self.directory)) } else { Ok(()) };
        self.unlock();
        removed.map_err(|error| Code::TeardownFailed.io("remove", &self.directory, &error))
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.directory.join(name);
        let failed = |error| self.unavailable.io("read", &path, &error);
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(file) if !file.is_file() || file.size() > limits::STATE_FILE_BYTES => {
                return Err(corrupt(&path, "is not a file of at most 32 MiB"));
            }
            other => other.map_err(failed)?,
        };
        let mut bytes = Vec::new();
        File::open(&path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(failed)?;
        self.key.open(&self.id, name, &bytes).map(Some).map_err(|problem| corrupt(&path, &problem))
    }

    /// A reader sees the old file or the new one, never a part.
    fn write(&self, name: &str, content: &impl Serialize) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        file.write_all(&self.key.seal(&self.id, name, content)?)?;
        file.as_file().sync_data()?;
        file.persist(self.directory.join(name))?;
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.unlock();
    }
}

fn remove(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn corrupt(path: &Path, problem: &str) -> Error {
    let message = format!("{} {problem}. It was left in place; remove it to start afresh.", path.display());
    Code::StateCorrupt.error(message).with("path", path.to_string_lossy())
}
