//! `elwood sessions`.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use clap::{ArgGroup, Args};
use elwood_core::{Code, StoredSession};
use serde_json::json;

use crate::failure::Outcome;
use crate::output::table;
use crate::settings::keys;
use crate::{Process, settings};

#[derive(Args)]
#[command(group(ArgGroup::new("which").args(["keep", "older_than", "all"]).multiple(true).requires("prune")))]
pub struct Flags {
    /// Remove the sessions that the next flags pick. One that is running always stays
    #[arg(long, requires = "which")]
    prune: bool,
    /// All but the N that were used last
    #[arg(long, value_name = "N")]
    keep: Option<usize>,
    /// Those not used for this many days, or for a duration such as 12h
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<Duration>,
    /// All of them
    #[arg(long, conflicts_with_all = ["keep", "older_than"])]
    all: bool,
    /// Show what would be removed
    #[arg(long, requires = "prune")]
    dry_run: bool,
    /// [default: ~/.local/state/elwood]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<String>,
    /// [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = keys::OUTPUT.words())]
    output: Option<String>,
    /// Ignore the config file and the ELWOOD_* settings
    #[arg(long)]
    no_defaults: bool,
}

fn age(text: &str) -> Result<Duration, String> {
    match text.parse::<u32>() {
        Ok(days) => Ok(Duration::from_secs(u64::from(days) * 86_400)),
        Err(_) => keys::duration(text),
    }
}

pub fn run(process: &mut Process, flags: &Flags) -> Outcome<u8> {
    let mut layers = settings::load(process, flags.no_defaults, flags.output.as_deref())?;
    let (state, report) = (layers.state_dir(flags.state_dir.as_deref(), &process.context)?, &mut process.report);
    let mut found = Vec::new();
    for stored in state.list()? {
        found.extend(stored.map_err(|error| report.warn(&error.code.to_string(), &error.message)));
    }
    found.sort_unstable_by_key(|stored| Reverse((stored.last_used_at, stored.created_at)));

    let (now, mut sessions, mut removed, mut status) = (SystemTime::now(), Vec::new(), Vec::new(), 0);
    for (newer, stored) in found.into_iter().enumerate() {
        let age = now.duration_since(instant(stored.last_used_at)).unwrap_or_default();
        let picked = flags.keep.is_none_or(|keep| newer >= keep) && flags.older_than.is_none_or(|limit| age >= limit);
        let removal = (flags.prune && picked && !stored.live)
            .then(|| if flags.dry_run { Ok(()) } else { state.remove(&stored.id) });
        match removal {
            Some(Ok(())) => removed.push(stored.id),
            Some(Err(error)) if error.code != Code::SessionInUse => {
                report.warn(&error.code.to_string(), &error.message);
                sessions.push(stored);
                status = 1;
            }
            _ => sessions.push(stored),
        }
    }
    let mut record = json!({ "type": "sessions", "stateDir": state.path.to_string_lossy(), "sessions": sessions });
    if flags.prune {
        record["removed"] = json!(removed);
    }
    report.answer(&record, || {
        let verb = if flags.dry_run { "Would remove" } else { "Removed" };
        match (flags.prune, sessions.is_empty()) {
            (true, _) => {
                let lines: String = removed.iter().map(|id| format!("{verb} {id}\n")).collect();
                format!("{lines}{verb} {} of {}.\n", removed.len(), removed.len() + sessions.len())
            }
            (_, true) => format!("No sessions in {}. A run with --keep leaves one.\n", state.path.display()),
            _ => {
                let head = ["ID", "AGENT", "STATE", "LAST USED", "WORKSPACE"].map(String::from).into();
                table(&Vec::from_iter([head].into_iter().chain(sessions.iter().map(row))))
            }
        }
    });
    Ok(status)
}

fn instant(epoch_ms: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(epoch_ms)
}

fn row(stored: &StoredSession) -> Vec<String> {
    let state = match (stored.live, stored.resumable) {
        (true, _) => "running",
        (_, true) => "resumable",
        _ => "not resumable",
    };
    let used = humantime::format_rfc3339_seconds(instant(stored.last_used_at)).to_string();
    vec![stored.id.clone(), stored.agent.name().into(), state.into(), used, stored.cwd.to_string_lossy().into()]
}
