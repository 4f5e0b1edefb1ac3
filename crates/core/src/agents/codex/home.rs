//! Signs Codex in with a key from its environment, in a home of its own.

use std::io;
use std::path::Path;

use super::launch::toml;
use crate::process::agent_home::{self, variable};
use crate::process::environment::Environment;

const FOLDER: &str = ".codex";
const KEY: &str = "OPENAI_API_KEY";
const DEFAULT_URL: &str = "https://api.openai.com/v1";

pub fn prepare(home: &Path) -> io::Result<()> {
    agent_home::create(&home.join(FOLDER))
}

/// `codex login` would save the key. A provider that names its variable needs no sign-in.
pub fn provider_settings(home: &Path, environment: &Environment) -> Vec<String> {
    let config = agent_home::read(&home.join(FOLDER).join("config.toml")).unwrap_or_default();
    let names_one = config.lines().any(|line| line.split('=').next().is_some_and(|key| key.trim() == "model_provider"));
    if names_one || variable(environment, KEY).is_none() {
        return Vec::new();
    }
    let url = toml(variable(environment, "OPENAI_BASE_URL").unwrap_or(DEFAULT_URL));
    vec![
        "model_provider=\"elwood\"".into(),
        format!("model_providers.elwood={{name=\"API key\",base_url={url},env_key=\"{KEY}\",wire_api=\"responses\"}}"),
    ]
}
