//! `elwood config`.

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::flags::RunFlags;
use crate::output::{Format, Report, table};
use crate::run::deadline::Deadline;
use crate::settings::config::Config;
use crate::settings::keys::{self, Kind};
use crate::settings::layers::{self, Layers};
use crate::{Process, settings};

#[derive(Args)]
#[command(arg_required_else_help = false)]
pub struct Flags {
    #[command(subcommand)]
    action: Action,
}

/// A saved `output` does not apply, so that `$(elwood config path)` is always a path.
#[derive(Args)]
#[command(about = None, long_about = None)]
struct Output {
    /// [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = keys::OUTPUT.words())]
    output: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Print where the file is
    Path(Output),
    /// Print the file
    Show(Output),
    /// Print a saved value, or nothing
    Get {
        key: String,
        #[command(flatten)]
        _output: Output,
    },
    /// Save a value
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        _output: Output,
    },
    /// Remove a saved value
    Unset {
        key: String,
        #[command(flatten)]
        _output: Output,
    },
    /// Print the settings that a run with these flags would have, and where each comes from
    Effective(Box<RunFlags>),
}

pub async fn run(process: &mut Process, flags: Flags) -> Outcome<()> {
    let mut config = Config::locate(&process.context);
    let mut record = json!({ "type": "config", "path": config.path.to_string_lossy() });
    let text = match flags.action {
        Action::Effective(flags) => return effective(process, &flags).await,
        Action::Path(_) => format!("{}\n", config.path.display()),
        Action::Show(_) => {
            let content = Value::Object(config.load()?.content);
            let is_line = process.report.format == Format::Jsonl;
            process.report.print_json(&if is_line { content.to_string() } else { format!("{content:#}") });
            return Ok(());
        }
        Action::Get { key, .. } => {
            if key != "schemaVersion" {
                keys::find(&key).map_err(Failure::usage)?;
            }
            (record["value"], record["key"]) = (json!(config.load()?.get(&key)), key.into());
            if record["value"].is_null() { String::new() } else { flat(&record["value"]) + "\n" }
        }
        Action::Set { key: name, value, .. } => {
            let key = keys::find(&name).map_err(Failure::usage)?;
            let mut parsed =
                key.parse(&value).map_err(|problem| Failure::usage(format!("Invalid {name}: {problem}")))?;
            if key.kind == Kind::Folder {
                parsed = layers::folder(&value, &process.context.directory, &process.context).to_string_lossy().into();
            }
            config.change(&name, Some(parsed.clone()))?;
            (record["key"], record["value"]) = (name.into(), parsed);
            String::new()
        }
        Action::Unset { key, .. } => {
            config.change(&key, None)?;
            (record["key"], record["value"]) = (key.into(), Value::Null);
            String::new()
        }
    };
    process.report.answer(&record, || text);
    Ok(())
}

async fn effective(process: &mut Process, flags: &RunFlags) -> Outcome<()> {
    if !flags.words.is_empty() {
        return Err(Failure::usage("`config effective` takes no prompt. To check a whole run, use --dry-run."));
    }
    let (mut settings, context) = (settings::Run::resolve(flags, process)?, process.context.clone());
    Deadline::default().bound(process, settings.launch(flags, &context)).await?;
    show_settings(&mut process.report, "effective-settings", &settings.layers, &json!({}));
    Ok(())
}

/// `more` holds further fields of the record.
pub fn show_settings(report: &mut Report, kind: &str, layers: &Layers, more: &Value) {
    let mut record = layers.describe();
    record["type"] = kind.into();
    let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
    members(more).into_iter().for_each(|(name, value)| record[name] = value);
    report.answer(&record, || {
        let cell = |value: &Value| crate::output::plain::brief(&flat(value), 200);
        let state = if record["config"]["loaded"] == true { "loaded" } else { "not loaded" };
        let mut rows = vec![vec!["config".into(), state.into(), flat(&record["config"]["path"])]];
        let mut settings = members(&record["settings"]);
        settings.sort_keys();
        rows.extend(
            settings.into_iter().map(|(name, setting)| vec![name, cell(&setting["source"]), cell(&setting["value"])]),
        );
        rows.extend(members(more).into_iter().map(|(name, value)| vec![name, String::new(), cell(&value)]));
        table(&rows)
    });
}

fn flat(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
