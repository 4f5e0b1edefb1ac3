//! Stands in for `$VISUAL`, the one way into Claude Code's composer that leaves text as it is.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use elwood_helper::{EDITOR_TOPIC, PERSON_VISUAL};

use crate::bridge;

/// Writes the host's waiting prompt into the composer's file. Anything else goes to the person's editor.
pub fn run(session_home: &Path, args: &[OsString]) -> io::Result<()> {
    let is_composer = |file: &&Path| file.file_name().is_some_and(|n| n.to_string_lossy().starts_with("claude-prompt"));
    let composer = args.last().map(Path::new).filter(is_composer);
    if let Some(file) = composer {
        let prompt = bridge::ask(session_home, EDITOR_TOPIC, b"").unwrap_or_default();
        if !prompt.is_empty() {
            return fs::write(file, prompt);
        }
    }
    let editor =
        [PERSON_VISUAL, "EDITOR"].iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()));
    let editor = editor.as_deref().unwrap_or("vi");
    // These return at once unless told to wait.
    let wait = if composer.is_some() && ["code", "subl"].contains(&editor) { " --wait" } else { "" };
    Err(Command::new("/bin/sh").arg("-c").arg(format!("{editor}{wait} \"$@\"")).arg(editor).args(args).exec())
}
