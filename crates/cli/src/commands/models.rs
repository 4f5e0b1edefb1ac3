//! `elwood models`.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;

use clap::Args;
use elwood_core::{Approval, Command, ModelOption, Reply, START_CALL, Timeout};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::flags::SessionFlags;
use crate::output::line::Line;
use crate::output::table;
use crate::run::deadline::Deadline;
use crate::run::session::Running;
use crate::run::watch::Attention;
use crate::settings::keys;
use crate::settings::launch::{self, Purpose};
use crate::{Process, settings};

#[derive(Args)]
pub struct Flags {
    /// [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = keys::OUTPUT.words())]
    output: Option<String>,
    /// Stop after this long, such as 30s
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
    #[command(flatten)]
    session: SessionFlags,
}

pub async fn run(process: &mut Process, flags: Flags) -> Outcome<()> {
    let mut layers = settings::load(process, flags.session.no_defaults, flags.output.as_deref())?;
    let deadline = Deadline::after(layers.duration(&keys::TIMEOUT, flags.timeout.as_deref())?);
    process.report.line = Line::new(&process.report.stderr, &process.context.environment);
    let (purpose, context) =
        (Purpose { resume: None, keep: false, approval: Some(Approval::Auto) }, process.context.clone());
    let mut launch = deadline.bound(process, launch::resolve(&flags.session, purpose, &mut layers, &context)).await?;
    if flags.session.cwd.is_none() {
        // A listing has no business trusting the current directory, or running its hooks.
        let empty = launch.state.path.join("empty");
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&empty);
        made.map_err(|error| {
            Failure::runtime(format!("Could not create {}: {error}. Pass --state-dir.", empty.display()))
        })?;
        (launch.options.cwd, launch.options.autotrust, launch.options.project_config) =
            (Some(empty), true, Some(false));
    }
    let agent = launch.options.agent;
    let mut running = Running::start(process, launch, Attention { deadline, ..Attention::default() }).await?;
    let listed = list(&mut running).await;
    let models = running.close(listed, true).await?;
    drop(running);
    let row = |model: &ModelOption| {
        vec![
            format!("{} {}", if model.is_current { '*' } else { ' ' }, model.id),
            model.description.clone().unwrap_or_default(),
        ]
    };
    let record = json!({ "type": "models", "agent": agent, "models": models });
    process.report.answer(&record, || table(&Vec::from_iter(models.iter().map(row))));
    Ok(())
}

async fn list(running: &mut Running<'_>) -> Outcome<Vec<ModelOption>> {
    running.watch.settled(START_CALL).await?.map_err(|error| running.failure(error))?;
    let call = running.watch.begin(Command::ListModels(Timeout::default()));
    running.watch.process.report.doing("Reading the model picker");
    loop {
        running.unblocked()?;
        match running.watch.result(call) {
            Some(Ok(Reply::Models(models))) => return Ok(models),
            Some(Ok(_)) => return Err(Failure::runtime("The agent listed no models.")),
            Some(Err(error)) => return Err(running.failure(error)),
            None => running.watch.step().await?,
        }
    }
}
