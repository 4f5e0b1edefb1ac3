//! A session's conversation, read back from the agent's own transcript.

mod backwards;
mod pages;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use pages::Pages;
use serde::Deserialize;

use crate::store::{self, Key, Store};
use crate::{Activity, Code, Environment, Error, Result, limits};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HistoryQuery {
    pub elwood_session_id: String,
    pub state_dir: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub limit: Option<usize>,
    /// The id of the activity that follows the page.
    pub before: Option<String>,
}

/// One page, oldest first. It blocks, and changes nothing on disk. Relative paths start from `directory`, and
/// `environment` says where the key is.
pub fn read_history(query: &HistoryQuery, directory: &Path, environment: &Environment) -> Result<Vec<Activity>> {
    let id = &query.elwood_session_id;
    store::validate_id(id)?;
    let limit = query.limit.unwrap_or(limits::HISTORY_PAGE);
    if !(1..=limits::LONGEST_HISTORY_PAGE).contains(&limit) {
        return Err(Error::invalid("limit", format!("expected 1 to {}", limits::LONGEST_HISTORY_PAGE)));
    }
    let cwd = directory.join(query.cwd.as_deref().unwrap_or(directory));
    let (state_dir, in_workspace) = store::locate(directory, &cwd, query.state_dir.as_deref());
    let record = Store::peek(&state_dir, in_workspace, id, &Key::path(environment))?;
    let page = match &record.transcript_path {
        Some(path) => Pages::open(record.agent, path)
            .and_then(|mut pages| pages.page(limit, query.before.as_deref()))
            .map_err(|error| Code::HistoryUnavailable.io("read the transcript", path, &error))?,
        None => query.before.is_none().then(Vec::new),
    };
    page.ok_or_else(|| Error::invalid("before", "no activity in the session's history has that id"))
}
