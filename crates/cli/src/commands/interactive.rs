//! `elwood interactive`.

use clap::Args;
use elwood_core::START_CALL;

use crate::Process;
use crate::failure::Outcome;
use crate::flags::SessionFlags;
use crate::run::deadline::Deadline;
use crate::run::head::Head;
use crate::run::session::Running;
use crate::run::watch::{Attention, View};
use crate::settings::launch::{self, Purpose};
use crate::settings::layers::Layers;

#[derive(Args)]
pub struct Flags {
    /// A kept session to go on with
    #[arg(conflicts_with_all = ["keep", "cwd"])]
    id: Option<String>,
    /// Keep the new session, so that it can be resumed
    #[arg(long)]
    keep: bool,
    /// Remove the resumed session afterwards
    #[arg(long, requires = "id")]
    ephemeral: bool,
    #[command(flatten)]
    session: SessionFlags,
}

/// Gives the agent's own exit status.
pub async fn run(process: &mut Process, flags: Flags) -> Outcome<u8> {
    Head::check("`elwood interactive`")?;
    let (mut layers, context) = (Layers::load(&process.context, flags.session.no_defaults)?, process.context.clone());
    let keep = flags.keep || (flags.id.is_some() && !flags.ephemeral);
    let purpose = Purpose { resume: flags.id.as_deref(), keep, approval: None };
    let launch =
        Deadline::default().bound(process, launch::resolve(&flags.session, purpose, &mut layers, &context)).await?;
    let mut running = Running::start(process, launch, Attention { view: View::Shared, ..Attention::default() }).await?;
    let outcome = attend(&mut running).await;
    running.close(outcome, true).await
}

async fn attend(running: &mut Running<'_>) -> Outcome<u8> {
    running.watch.settled(START_CALL).await?.map_err(|error| running.failure(error))?;
    loop {
        match running.watch.exit {
            Some(exit) => return Ok(exit.exit_code as u8),
            None => running.watch.step().await?,
        }
    }
}
