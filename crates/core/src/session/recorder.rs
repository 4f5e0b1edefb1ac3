//! Saves what an agent showed and said, in the formats that the replay tests read.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Instant, SystemTime};

use serde_json::json;

use crate::activity::epoch_ms;
use crate::machine::Effect;
use crate::process::executable::Version;
use crate::{AgentKind, Size};

#[derive(Clone, Copy)]
enum Track {
    Terminal,
    Hooks,
    Transcript,
}

const ENDINGS: [&str; 3] = ["cast", "hooks.jsonl", "transcript.jsonl"];

/// Nothing is buffered, so a recording is whole up to a crash.
pub struct Recorder {
    /// One for each track, or none once a write has failed.
    files: Vec<File>,
    began: Instant,
    /// The start of a character that the next read completes.
    unfinished: Vec<u8>,
    pub failure: Option<io::Error>,
}

impl Recorder {
    /// Each launch has its own names, so sessions can share a folder.
    pub fn create(folder: &Path, agent: AgentKind, version: Option<Version>, size: Size) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let now = SystemTime::now();
        let time = humantime::format_rfc3339_seconds(now).to_string().replace([':', '-'], "");
        let name = format!("{}-{time}-{:08x}", agent.name(), uuid::Uuid::new_v4().as_fields().0);
        let create = |ending| {
            File::options().write(true).create_new(true).mode(0o600).open(folder.join(format!("{name}.{ending}")))
        };
        let files = ENDINGS.into_iter().map(create).collect::<io::Result<_>>()?;
        let mut recorder = Self { files, began: Instant::now(), unfinished: Vec::new(), failure: None };
        let version = version.map_or("of unknown version".into(), |version| version.to_string());
        let header = json!({
            "version": 2,
            "width": size.cols,
            "height": size.rows,
            "timestamp": epoch_ms(now) / 1000,
            "title": format!("{} {version}, Elwood {}", agent.agent().traits().title, env!("CARGO_PKG_VERSION")),
            "env": { "TERM": "xterm-256color" },
        });
        recorder.line(Track::Terminal, header.to_string().as_bytes());
        recorder.failure.take().map_or(Ok(recorder), Err)
    }

    pub fn output(&mut self, bytes: &[u8]) {
        let mut whole = [&self.unfinished, bytes].concat();
        let cut = whole.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.unfinished = whole.split_off(whole.len() - cut);
        self.event("o", &whole);
    }

    pub fn effect(&mut self, effect: &Effect) {
        match effect {
            Effect::Write(keys) => self.event("i", keys),
            Effect::Resize(size) => self.event("r", format!("{}x{}", size.cols, size.rows).as_bytes()),
            _ => {}
        }
    }

    pub fn hook(&mut self, payload: &[u8]) {
        // In JSON, a line end can only be white space.
        let line: Vec<u8> = payload.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
        self.line(Track::Hooks, &line);
    }

    pub fn transcript(&mut self, record: &[u8]) {
        self.line(Track::Transcript, record);
    }

    fn event(&mut self, kind: &str, bytes: &[u8]) {
        if !bytes.is_empty() {
            let seconds = self.began.elapsed().as_micros() as f64 / 1e6;
            self.line(Track::Terminal, json!([seconds, kind, String::from_utf8_lossy(bytes)]).to_string().as_bytes());
        }
    }

    fn line(&mut self, track: Track, text: &[u8]) {
        if let Some(Err(error)) = self.files.get_mut(track as usize).map(|file| file.write_all(&[text, b"\n"].concat()))
        {
            self.files.clear();
            self.failure = Some(error);
        }
    }
}

#[test]
fn a_character_that_a_read_cut_in_two_is_recorded_whole() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = Recorder::create(folder.path(), AgentKind::Codex, None, Size::default()).unwrap();
    "a€😀".as_bytes().chunks(2).for_each(|piece| recorder.output(piece));
    let mut paths = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cast = std::fs::read_to_string(paths.find(|path| path.extension().unwrap() == "cast").unwrap()).unwrap();
    let text = |line| serde_json::from_str::<(f64, String, String)>(line).unwrap().2;
    assert_eq!(cast.lines().skip(1).map(text).collect::<String>(), "a€😀");
}
