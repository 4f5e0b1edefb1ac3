//! A session's private directory: the hook socket and its token, generated settings, and files for the agent.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use elwood_helper::home;
use tempfile::TempDir;

use crate::Context;

/// A socket's path holds about 104 bytes on macOS, and this leaves room for the rest.
const LONGEST_PARENT: usize = 72;
const FILES: &str = "files";

/// Removed on drop, and by the launcher if the host dies first.
pub struct Home {
    directory: TempDir,
    pub token: String,
}

impl Home {
    pub fn create(context: &Context) -> io::Result<Self> {
        // The path ends up in `VISUAL`, which is split at spaces, and in a permission rule, which is a pattern.
        let plain = |path: &PathBuf| {
            let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
            path.as_os_str().len() <= LONGEST_PARENT && path.as_os_str().as_encoded_bytes().iter().all(plain)
        };
        let chosen = context.environment.get(OsStr::new("TMPDIR")).and_then(|path| fs::canonicalize(path).ok());
        let parent = chosen.filter(plain).map_or_else(|| fs::canonicalize("/tmp"), Ok)?;
        let directory =
            tempfile::Builder::new().prefix("elwood-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
        let this = Self { directory, token: uuid::Uuid::new_v4().simple().to_string() };
        this.write(home::TOKEN, this.token.as_bytes())?;
        DirBuilder::new().mode(0o700).create(this.files())?;
        symlink(&context.helper, this.path().join(home::EDITOR))?;
        Ok(this)
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// The one folder here that the agent is allowed to read.
    pub fn files(&self) -> PathBuf {
        self.path().join(FILES)
    }

    pub fn write(&self, name: &str, content: &[u8]) -> io::Result<PathBuf> {
        let path = self.path().join(name);
        File::options().write(true).create_new(true).mode(0o600).open(&path)?.write_all(content)?;
        Ok(path)
    }

    /// Writes a new file for the agent to read.
    pub fn share(&self, kind: &str, extension: &str, content: &[u8]) -> io::Result<PathBuf> {
        self.write(&format!("{FILES}/{kind}-{:08x}.{extension}", uuid::Uuid::new_v4().as_fields().0), content)
    }
}
