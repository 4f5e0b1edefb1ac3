//! Proves that this user's Elwood wrote a state file.
//!
//! The default state directory is in the workspace, where the agent can write and where a clone can bring files. A
//! record decides where the agent runs and what it may do, so each file carries an HMAC under a key kept elsewhere.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sha2::Sha256;

use crate::process::environment::Environment;

const SCHEMA_VERSION: u64 = 1;

#[derive(Clone)]
pub struct Key {
    path: PathBuf,
    secret: Vec<u8>,
}

impl Key {
    pub fn path(environment: &Environment) -> PathBuf {
        super::StateDir::of_user(environment).join("record.key")
    }

    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        if let Some(folder) = path.parent().filter(|_| !path.exists()) {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&[uuid::Uuid::new_v4(), uuid::Uuid::new_v4()].map(uuid::Uuid::into_bytes).concat())?;
            file.as_file().sync_data()?;
            // Of two processes that start at once, both must end up with the first one's key.
            match file.persist_noclobber(path) {
                Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => return Err(failed.error),
                _ => {}
            }
        }
        Self::load(path)
    }

    pub fn load(path: &Path) -> io::Result<Self> {
        let secret = fs::read(path)?;
        if secret.len() < 32 {
            return Err(io::Error::other("the key is shorter than 32 bytes"));
        }
        Ok(Self { path: path.into(), secret })
    }

    /// The id and the file's name are covered too, so that a sealed file is no use in another place.
    fn mac(&self, id: &str, name: &str, fields: &Map<String, Value>) -> io::Result<Hmac<Sha256>> {
        let mut mac = Hmac::new_from_slice(&self.secret).map_err(io::Error::other)?;
        mac.update(&serde_json::to_vec(&(id, name, fields))?);
        Ok(mac)
    }

    pub fn seal(&self, id: &str, name: &str, content: &impl Serialize) -> io::Result<Vec<u8>> {
        let mut fields = Map::from_iter([("schemaVersion".into(), SCHEMA_VERSION.into())]);
        fields.extend(crate::event::known_fields(serde_json::to_value(content)?));
        let mac = BASE64_STANDARD.encode(self.mac(id, name, &fields)?.finalize().into_bytes());
        fields.insert("mac".into(), mac.into());
        Ok(serde_json::to_vec_pretty(&fields)?)
    }

    /// The error completes a sentence that starts with the file's path.
    pub fn open<T: DeserializeOwned>(&self, id: &str, name: &str, bytes: &[u8]) -> Result<T, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut fields: Map<String, Value> =
            serde_json::from_slice(bytes).map_err(|error| format!("is not a JSON object ({error})"))?;
        match fields.get("schemaVersion").and_then(Value::as_u64) {
            Some(SCHEMA_VERSION) => {}
            Some(version) => return Err(format!("has schemaVersion {version}, which this Elwood cannot read")),
            None => return Err("has no schemaVersion".into()),
        }
        let given = fields.shift_remove("mac").and_then(|mac| BASE64_STANDARD.decode(mac.as_str()?).ok());
        if !self.mac(id, name, &fields).is_ok_and(|mac| mac.verify_slice(&given.unwrap_or_default()).is_ok()) {
            return Err(format!(
                "failed authentication: it was changed, or not written with the key {}",
                self.path.display()
            ));
        }
        serde_json::from_value(fields.into()).map_err(|error| format!("is not a valid state file ({error})"))
    }
}
