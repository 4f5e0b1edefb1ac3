//! The one file of saved defaults.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use elwood_core::{AgentKind, Context, user_folder};
use serde_json::{Map, Value, json};

use super::keys;
use crate::failure::{Failure, Outcome};
use crate::input;

const VERSION_KEY: &str = "schemaVersion";
const VERSION: u64 = 1;

pub struct Config {
    pub path: PathBuf,
    /// What chose the path.
    source: &'static str,
    loaded: bool,
    pub content: Map<String, Value>,
}

impl Config {
    /// Finds the file, and reads nothing.
    pub fn locate(context: &Context) -> Self {
        let variable =
            |name| context.environment.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(Path::new);
        let usual = || user_folder(&context.environment, "XDG_CONFIG_HOME", ".config").join("elwood/config.json");
        let (path, source) = match (variable("ELWOOD_CONFIG"), variable("XDG_CONFIG_HOME")) {
            (Some(path), _) => (context.directory.join(path), "ELWOOD_CONFIG"),
            (_, Some(folder)) if folder.is_absolute() => (usual(), "XDG_CONFIG_HOME"),
            _ => (usual(), "built-in"),
        };
        Self { path, source, loaded: false, content: Map::from_iter([(VERSION_KEY.into(), VERSION.into())]) }
    }

    pub fn load(mut self) -> Outcome<Self> {
        self.read()?;
        self.problems().first().map_or(Ok(()), |problem| Err(self.invalid(problem)))?;
        Ok(self)
    }

    fn read(&mut self) -> Outcome<()> {
        if matches!(self.path.try_exists(), Ok(false)) {
            return Ok(());
        }
        let parse =
            |text: String| if text.trim().is_empty() { Ok(json!({})) } else { input::parse_json(&self.path, &text) };
        let parsed = input::file(&self.path).and_then(parse);
        match parsed
            .map_err(|problem| Failure::config(format!("The config {problem} Mend it, or pass --no-defaults.")))?
        {
            Value::Object(content) => self.content.extend(content),
            _ => return Err(self.invalid("Expected a JSON object.")),
        }
        self.loaded = true;
        match &self.content[VERSION_KEY] {
            version if *version == VERSION => Ok(()),
            version => {
                Err(self.invalid(&format!("It has {VERSION_KEY} {version}, and this Elwood reads only {VERSION}.")))
            }
        }
    }

    fn invalid(&self, problem: &str) -> Failure {
        Failure::config(format!("In the config {}: {problem}", self.path.display()))
    }

    fn problems(&self) -> Vec<String> {
        let check = |name: &str, value| {
            keys::find(name)
                .and_then(|key| key.check(value).map_err(|problem| format!("Invalid {name}: {problem}")))
                .err()
        };
        let mut problems = Vec::new();
        for (name, value) in self.content.iter().filter(|(name, _)| *name != VERSION_KEY) {
            let is_group = AgentKind::ALL.iter().any(|agent| agent.name() == name);
            match (value.as_object().filter(|_| is_group), name.split_once('.')) {
                (Some(group), _) => {
                    problems.extend(group.iter().filter_map(|(key, value)| check(&format!("{name}.{key}"), value)))
                }
                _ if is_group => problems.push(format!("Invalid {name}: expected an object, but got {value}.")),
                (_, Some((group, key))) if keys::find(name).is_ok() => {
                    problems.push(format!("Write {name:?} as {{ {group:?}: {{ {key:?}: … }} }}."));
                }
                _ => problems.extend(check(name, value)),
            }
        }
        problems
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.content
            .get(name)
            .or_else(|| name.split_once('.').and_then(|(group, key)| self.content.get(group)?.get(key)))
    }

    pub fn describe(&self) -> Value {
        json!({ "path": self.path.to_string_lossy(), "source": self.source, "loaded": self.loaded })
    }

    /// Saves `value`, or with `None` removes the key. A file that has faults takes only a change that mends one.
    pub fn change(&mut self, name: &str, value: Option<Value>) -> Outcome<()> {
        // A link, as to a dotfiles repository, stays a link.
        let linked = || fs::read_link(&self.path).map(|target| self.path.with_file_name(target));
        let real = fs::canonicalize(&self.path).or_else(|_| linked()).unwrap_or_else(|_| self.path.clone());
        let failed = |error| Failure::runtime(format!("Could not write the config {}: {error}", real.display()));
        let _lock = lock(&real).map_err(failed)?;
        self.read()?;
        if self.get(name).is_none() {
            keys::find(name).map_err(Failure::usage)?;
        }
        let (before, faults) = (self.content.clone(), self.problems());
        self.put(name, value);
        if let Some(fault) = faults.first().filter(|_| self.problems().len() >= faults.len()) {
            return Err(self.invalid(fault));
        }
        if self.content == before { Ok(()) } else { save(&real, &self.content).map_err(failed) }
    }

    fn put(&mut self, name: &str, value: Option<Value>) {
        let put = |map: &mut Map<String, Value>, key: &str, value| match value {
            Some(value) => drop(map.insert(key.into(), value)),
            None => drop(map.shift_remove(key)),
        };
        let Some((group, key)) = name.split_once('.') else { return put(&mut self.content, name, value) };
        let mut members = self.content.get(group).and_then(Value::as_object).cloned().unwrap_or_default();
        put(&mut members, key, value);
        put(&mut self.content, name, None);
        put(&mut self.content, group, (!members.is_empty()).then(|| members.into()));
    }
}

/// The folder is what is locked, since each save replaces the file.
fn lock(path: &Path) -> io::Result<File> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let folder = File::open(folder)?;
    folder.lock().map(|()| folder)
}

fn save(path: &Path, content: &Map<String, Value>) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(format!("{:#}\n", Value::Object(content.clone())).as_bytes())?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}
