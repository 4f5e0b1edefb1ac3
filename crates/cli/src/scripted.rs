//! Points a session at the scripted model.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use elwood_core::Options;
use elwood_scripted::{Model, Rules, prepare_home};
use tempfile::TempDir;

use crate::failure::{Failure, Outcome};

/// In a kept session's folder, where it lasts as long as the session does.
pub const KEPT_HOME: &str = "scripted-home";

/// Dropping it stops the model, and removes the home unless that is kept.
pub struct Scripted {
    _model: Model,
    _home: Option<TempDir>,
}

impl Scripted {
    /// With nothing inherited, the session cannot reach an account.
    pub async fn start(options: &mut Options, rules: Rules, kept_home: Option<PathBuf>) -> Outcome<Self> {
        let failed = |error: std::io::Error| Failure::runtime(format!("Could not start the scripted model: {error}"));
        let model = Model::start(rules, None).await.map_err(failed)?;
        let scratch = kept_home.is_none().then(|| tempfile::Builder::new().prefix("elwood-scripted-").tempdir());
        let scratch = scratch.transpose().map_err(failed)?;
        let home: &Path = kept_home.as_deref().or(scratch.as_ref().map(TempDir::path)).unwrap_or(Path::new(""));
        DirBuilder::new().recursive(true).mode(0o700).create(home).map_err(failed)?;
        let trusted = options.cwd.clone().filter(|_| options.autotrust);
        let variables = prepare_home(home, model.url(), trusted.as_slice()).map_err(failed)?;
        options.env.extend(variables.into_iter().map(|(name, value)| (name, Some(value))));
        options.inherit_env = Some(false);
        Ok(Self { _model: model, _home: scratch })
    }
}
