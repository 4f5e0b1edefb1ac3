//! The sessions in a state directory, for a caller who runs none of them.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Key, RECORD, Record, SESSIONS, Store, folder, validate_id};
use crate::activity::epoch_ms;
use crate::{AgentKind, Code, Environment, Posture, Result, user_folder};

/// Times are milliseconds since the Unix epoch.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredSession {
    pub id: String,
    pub agent: AgentKind,
    pub cwd: PathBuf,
    pub created_at: u64,
    /// Its last start, or the last write to its transcript.
    pub last_used_at: u64,
    pub resumable: bool,
    pub live: bool,
    #[serde(skip)]
    pub posture: Posture,
}

pub struct StateDir {
    pub path: PathBuf,
    key_path: PathBuf,
}

impl StateDir {
    /// The user's own, which also holds their key.
    pub fn of_user(environment: &Environment) -> PathBuf {
        user_folder(environment, "XDG_STATE_HOME", ".local/state").join("elwood")
    }

    pub fn new(path: PathBuf, environment: &Environment) -> Self {
        Self { path, key_path: Key::path(environment) }
    }

    /// Whatever is put here goes when the session is removed.
    pub fn folder(&self, id: &str) -> PathBuf {
        folder(&self.path, id)
    }

    pub fn find(&self, id: &str) -> Result<StoredSession> {
        validate_id(id)?;
        Store::peek(&self.path, false, id, &self.key_path).map(|record| self.describe(record))
    }

    /// Every record, in no order. One that cannot be read is an error in its place.
    pub fn list(&self) -> Result<Vec<Result<StoredSession>>> {
        let sessions = self.path.join(SESSIONS);
        let entries = match fs::read_dir(&sessions) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| Code::StateCorrupt.io("read", &sessions, &error))?,
        };
        let key = Key::load(&self.key_path).ok();
        let read = |id: String| match &key {
            Some(key) => {
                let record = self.store(&id, key.clone(), Code::StateCorrupt).and_then(|store| store.record());
                record.transpose().map(|record| Ok(self.describe(record?)))
            }
            None => Some(self.find(&id)).filter(|_| self.folder(&id).join(RECORD).exists()),
        };
        let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        Ok(folders.filter_map(|entry| entry.file_name().into_string().ok()).filter_map(read).collect())
    }

    /// Fails with `session_in_use` for one that is live.
    pub fn remove(&self, id: &str) -> Result<()> {
        validate_id(id)?;
        let key = Key::load_or_create(&self.key_path);
        let key = key.map_err(|error| Code::TeardownFailed.io("use the key", &self.key_path, &error))?;
        self.store(id, key, Code::TeardownFailed)?.remove()
    }

    fn store(&self, id: &str, key: Key, unavailable: Code) -> Result<Store> {
        Store::new(&self.path, false, id, key, unavailable)
    }

    fn describe(&self, record: Record) -> StoredSession {
        let folder = self.folder(&record.elwood_session_id);
        let written = |path: &Path| path.metadata().and_then(|file| file.modified()).ok().map(epoch_ms);
        let transcript = record.transcript_path.as_deref().and_then(written);
        let is_held = |folder: File| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock));
        StoredSession {
            last_used_at: written(&folder.join(RECORD)).max(transcript).unwrap_or(record.created_at),
            resumable: record.conversation_id.is_some() && (transcript.is_some() || !record.is_dropped()),
            live: File::open(&folder).is_ok_and(is_held),
            id: record.elwood_session_id,
            agent: record.agent,
            cwd: record.cwd,
            created_at: record.created_at,
            posture: record.posture,
        }
    }
}
