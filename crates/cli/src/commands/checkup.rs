//! Proves on the scripted model that a turn, a hook's denial and a dialog work with an installed agent.

use std::path::Path;
use std::time::{Duration, Instant};

use elwood_core::{Approval, Command, DialogKind, Hook, Options, Reply, StateDir, TurnRequest, TurnResult};
use elwood_scripted::Rules;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Process;
use crate::failure::{Failure, Outcome};
use crate::run::deadline::Deadline;
use crate::run::session::Running;
use crate::run::watch::Attention;
use crate::settings::launch::Launch;

/// For one check, the launch included.
const LIMIT: Duration = Duration::from_secs(30);
/// A tab and a line end are what a careless paste would change.
const PROMPT: &str = "Is this\texact?\nIt has two lines.";
const FORBIDDEN: &str = "forbidden";

#[derive(Serialize)]
pub struct Check {
    name: &'static str,
    pub ok: bool,
    ms: u64,
    detail: String,
}

impl Check {
    pub fn new(name: &'static str, began: Instant, result: Result<String, String>) -> Self {
        Self {
            name,
            ok: result.is_ok(),
            ms: began.elapsed().as_millis() as u64,
            detail: result.unwrap_or_else(|problem| problem),
        }
    }

    pub fn row(&self, agent: &str) -> Vec<String> {
        let name = format!("{agent} {}", self.name).trim_start().into();
        vec![name, if self.ok { "ok" } else { "FAILED" }.into(), format!("{:>5} ms", self.ms), self.detail.clone()]
    }
}

/// Stops at the first check that fails, since the agent's state is then unknown. Only a signal is an error.
pub async fn run(process: &mut Process, options: Options) -> Outcome<Vec<Check>> {
    let workspace = tempfile::Builder::new().prefix("elwood-doctor-").tempdir();
    let workspace =
        workspace.map_err(|error| Failure::runtime(format!("Could not make a scratch workspace: {error}")))?;
    let posture = options.agent.posture(Approval::Gated);
    let options = Options {
        cwd: Some(workspace.path().into()),
        autotrust: true,
        permission_mode: posture.permission_mode,
        sandbox: posture.sandbox,
        approval_policy: posture.approval_policy,
        ..options
    };
    let state = StateDir::new(workspace.path().into(), &process.context.environment);
    let launch = Launch { options, state, keep: false, deny_patterns: Vec::new(), rules: Some(Rules::default()) };
    let attention = Attention { answers: true, guard: Some(guard), ..Attention::default() };
    let mut running = Running::start(process, launch, attention).await?;
    let (mut checks, mut signal) = (Vec::new(), None);
    for name in ["turn", "hook deny", "dialog"] {
        let began = Instant::now();
        running.watch.attention.deadline = Deadline::after(Some(LIMIT));
        let result = check(&mut running, name, workspace.path()).await.map_err(|failure| match failure.status {
            Failure::TIMEOUT => format!("It took more than {} s.", LIMIT.as_secs()),
            Failure::SIGNAL.. => signal.insert(failure).message.clone(),
            _ => failure.message,
        });
        checks.push(Check::new(name, began, result.clone().map(|()| String::new())));
        if result.is_err() {
            break;
        }
    }
    running.close(signal.map_or(Ok(checks), Err), true).await
}

fn guard(hook: &Hook) -> Value {
    let forbidden = hook.payload["tool_input"].to_string().contains(FORBIDDEN);
    if forbidden { json!({ "permissionDecision": "deny", "permissionDecisionReason": "A test." }) } else { Value::Null }
}

async fn check(running: &mut Running<'_>, name: &str, workspace: &Path) -> Outcome<()> {
    let problem = match name {
        "turn" => {
            let (turn, _) = turn(running, PROMPT).await?;
            (turn.text != format!("You said: {PROMPT}")).then(|| format!("The answer was {:?}.", turn.text))
        }
        "hook deny" => {
            let (turn, _) = turn(running, &format!("@@escalate touch {FORBIDDEN}")).await?;
            let ran = workspace.join(FORBIDDEN).exists() || turn.denials.len() != 1;
            ran.then(|| "A tool that a hook had denied was not refused.".into())
        }
        _ => {
            let (turn, asked) = turn(running, "@@escalate touch allowed").await?;
            (!asked || !workspace.join("allowed").exists())
                .then(|| format!("No tool ran on an answer. The agent said {:?}.", turn.text))
        }
    };
    problem.map_or(Ok(()), |problem| Err(Failure::runtime(problem)))
}

/// Allows whatever the agent asks permission for, and tells whether it asked.
async fn turn(running: &mut Running<'_>, prompt: &str) -> Outcome<(TurnResult, bool)> {
    let call = running.watch.begin(Command::Turn(TurnRequest { prompt: prompt.into(), ..TurnRequest::default() }));
    let mut answered = None;
    loop {
        match (running.watch.result(call), running.watch.dialogs.first().cloned()) {
            (Some(Ok(Reply::Turn(turn))), _) => return Ok((turn, answered.is_some())),
            (Some(Err(error)), _) => return Err(error.into()),
            (_, Some(dialog)) if dialog.kind == DialogKind::Permission && answered.as_ref() != Some(&dialog.id) => {
                answered = Some(dialog.id.clone());
                running.watch.tell(Command::AnswerDialog { id: dialog.id, answer: "allow".into() });
            }
            (_, Some(dialog)) if dialog.kind != DialogKind::Permission => running.unblocked()?,
            _ => {}
        }
        running.watch.step().await?;
    }
}
