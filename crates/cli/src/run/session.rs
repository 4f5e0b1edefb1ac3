//! A session from its settings to its clean-up, for every command that starts one.

use elwood_core::{Code, Error, Options, Resume, StateDir, Status, inspect};

use super::watch::{Attention, Watch};
use crate::Process;
use crate::failure::{Failure, Outcome};
use crate::output::{Cleanup, Format};
use crate::scripted::{KEPT_HOME, Scripted};
use crate::settings::launch::Launch;

pub struct Running<'a> {
    pub watch: Watch<'a>,
    pub options: Options,
    state: StateDir,
    keep: bool,
    resumed: bool,
    _scripted: Option<Scripted>,
}

impl<'a> Running<'a> {
    pub async fn start(process: &'a mut Process, launch: Launch, attention: Attention) -> Outcome<Self> {
        let Launch { mut options, state, keep, rules, .. } = launch;
        process.report.summary.agent = Some(options.agent);
        process.report.doing(format!("Starting {}", options.agent.name()));
        // These are all that is slow in a launch, which cannot be called off. It finds their results cached.
        let context = process.context.clone();
        attention.deadline.bound(process, async { Ok(inspect(&options, &context).await?) }).await?;
        let resumed = options.elwood_session_id.is_some();
        if keep && !resumed {
            (options.elwood_session_id, options.resume) =
                (Some(uuid::Uuid::new_v4().to_string()), Some(Resume::IfPossible));
        }
        let kept_home = options.elwood_session_id.as_ref().map(|id| state.folder(id).join(KEPT_HOME));
        let scripted = match rules {
            Some(rules) => Some(Scripted::start(&mut options, rules, kept_home).await?),
            None => None,
        };
        let watch = Watch::start(process, options.clone(), options.elwood_session_id.is_some(), attention)?;
        Ok(Self { watch, options, state, keep, resumed, _scripted: scripted })
    }

    /// The failure of a call, with the likeliest cure for an agent that never became ready.
    pub fn failure(&self, error: Error) -> Failure {
        let agent = self.options.agent;
        let unknown_screen =
            error.code == Code::BlockedPrompt && error.details.get("kind").is_some_and(|kind| kind == "unknown");
        let exited = error.details.contains_key("exitCode");
        let cure =
            format!("If {} has not been used in this home before, sign in first. {}", agent.name(), agent.sign_in());
        let failure = Failure::from(error);
        if !self.watch.was_ready && (unknown_screen || exited) { failure.with_cure(&cure) } else { failure }
    }

    /// Fails if a dialog waits for an answer, for a command that has none to give.
    pub fn unblocked(&self) -> Outcome<()> {
        let Some(dialog) = self.watch.dialogs.first().filter(|_| self.watch.status == Status::Blocked) else {
            return Ok(());
        };
        Err(self.failure(Code::BlockedPrompt.error("").with("kind", dialog.kind).with("text", &dialog.text)))
    }

    /// Ends the agent, keeps or removes the session, and notes which. The first failure wins.
    pub async fn close<T>(&mut self, outcome: Outcome<T>, politely: bool) -> Outcome<T> {
        self.watch.let_go().await;
        let mut cleaned = self.watch.end(politely).await;
        let report = &mut self.watch.process.report;
        let launched = self.watch.launched.is_some();
        let mut action = if launched { "teardown" } else { "none" };
        if let Some(id) = &self.options.elwood_session_id {
            let resumable = self.state.find(id).is_ok_and(|stored| stored.resumable);
            // What an earlier run kept goes only when that was asked for, and the agent had it.
            if (self.keep && resumable) || (self.resumed && (self.keep || !launched)) {
                action = if launched { "preserve" } else { "none" };
                report.summary.session_id = resumable.then(|| id.clone());
            } else {
                cleaned = cleaned.and(self.state.remove(id));
            }
        }
        if let Some(id) = report.summary.session_id.clone().filter(|_| report.format == Format::Text && !self.resumed) {
            report.note(&format!("session {id}"));
        }
        let error = cleaned.err().map(|error| error.message);
        let failure = error.as_ref().map(|message| Failure::new(1, "cleanup_failed", message));
        report.summary.cleanup =
            Cleanup { action, status: if error.is_some() { "failed" } else { "succeeded" }, error };
        outcome.and_then(|value| failure.map_or(Ok(value), Err))
    }
}
