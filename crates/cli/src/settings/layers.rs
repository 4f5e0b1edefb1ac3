//! Where each setting's value comes from: a flag, a variable, the config, or what is built in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use elwood_core::{Context, Environment, StateDir};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::config::Config;
use super::keys::{self, Key};
use crate::failure::{Failure, Outcome};

/// In order of precedence, the weakest first.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    BuiltIn,
    AutoDetected,
    Config,
    StoredSession,
    Environment,
    Flag,
}

#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    pub value: Value,
    pub source: Source,
}

impl Setting {
    pub fn new(value: impl Serialize, source: Source) -> Self {
        Self { value: json!(value), source }
    }

    pub fn unset() -> Self {
        Self::new((), Source::BuiltIn)
    }

    /// From a flag that has no variable and no key.
    pub fn flag(value: impl Serialize, given: bool) -> Self {
        Self::new(value, if given { Source::Flag } else { Source::BuiltIn })
    }

    /// `other` stands in if this is unset, or comes from a weaker source.
    pub fn or(self, other: Self) -> Self {
        if !other.value.is_null() && (self.value.is_null() || other.source > self.source) { other } else { self }
    }

    pub fn or_default(self, value: impl Serialize) -> Self {
        self.or(Self::new(value, Source::BuiltIn))
    }

    pub fn text(&self) -> Option<String> {
        self.value.as_str().map(str::to_owned)
    }

    pub fn is_on(&self) -> bool {
        self.value == true
    }

    /// How to name it to the person who set it.
    pub fn origin(&self, key: &Key) -> String {
        match self.source {
            Source::Flag => key.flag.into(),
            Source::Environment => key.variable.unwrap_or_default().into(),
            _ => format!("the config's {}", key.name),
        }
    }
}

pub struct Layers {
    config: Config,
    variables: Environment,
    /// Each value that was settled on, under the name that `config effective` gives it.
    shown: Map<String, Value>,
}

impl Layers {
    pub fn load(context: &Context, no_defaults: bool) -> Outcome<Self> {
        let (config, shown) = (Config::locate(context), Map::new());
        Ok(match no_defaults {
            true => Self { config, variables: Environment::new(), shown },
            false => Self { config: config.load()?, variables: context.environment.clone(), shown },
        })
    }

    /// An empty variable counts as unset.
    pub fn pick(&self, key: &Key, flag: Option<&str>) -> Outcome<Setting> {
        let variable =
            key.variable.and_then(|name| self.variables.get(OsStr::new(name))).filter(|text| !text.is_empty());
        let (text, source) = match (flag, variable) {
            (Some(text), _) => (text.into(), Source::Flag),
            (_, Some(text)) => (text.to_string_lossy(), Source::Environment),
            _ => {
                return Ok(self
                    .config
                    .get(key.name)
                    .map_or_else(Setting::unset, |value| Setting::new(value, Source::Config)));
            }
        };
        let origin = || Setting::new((), source).origin(key);
        let value = key.parse(&text).map_err(|problem| Failure::usage(format!("Invalid {}: {problem}", origin())))?;
        Ok(Setting { value, source })
    }

    pub fn show(&mut self, name: &str, setting: Setting) -> Setting {
        self.shown.insert(name.into(), json!(setting));
        setting
    }

    pub fn duration(&mut self, key: &Key, flag: Option<&str>) -> Outcome<Option<Duration>> {
        let setting = self.pick(key, flag)?;
        let duration = setting.text().and_then(|text| keys::duration(&text).ok());
        self.show(
            &format!("{}Ms", key.name),
            Setting::new(duration.map(|time| time.as_millis() as u64), setting.source),
        );
        Ok(duration)
    }

    pub fn state_dir(&mut self, flag: Option<&str>, context: &Context) -> Outcome<StateDir> {
        let setting = self.pick(&keys::STATE_DIR, flag)?;
        // What is saved must mean the same in every directory.
        let base = self.config.path.parent().filter(|_| setting.source == Source::Config).unwrap_or(&context.directory);
        let path =
            setting.text().map_or_else(|| StateDir::of_user(&context.environment), |text| folder(&text, base, context));
        self.show("stateDir", Setting::new(path.to_string_lossy(), setting.source));
        Ok(StateDir::new(path, &context.environment))
    }

    pub fn describe(&self) -> Value {
        json!({ "config": self.config.describe(), "settings": self.shown })
    }
}

/// No shell has been there to expand `~/` in a file.
pub fn folder(text: &str, base: &Path, context: &Context) -> PathBuf {
    match text.strip_prefix("~/").zip(context.environment.get(OsStr::new("HOME"))) {
        Some((rest, home)) => Path::new(home).join(rest),
        None => base.join(text).components().collect(),
    }
}
