//! One prompt and its answer, in a session that leaves no state behind.

use std::path::Path;

use elwood_core::*;
use elwood_scripted::{Model, Rules, prepare_home};
use tempfile::TempDir;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::args::RunArgs;
use crate::failure::Failure;
use crate::output;

type Outcome<T> = std::result::Result<T, Failure>;

const TURN: CallId = 1;
const END: CallId = 2;

pub async fn run(args: RunArgs, prompt: String) -> Outcome<()> {
    let mut signals = Signals::new().map_err(system)?;
    let context = context()?;
    let mut options = Options {
        cwd: args.cwd,
        autotrust: !args.no_trust,
        login_shell: Some(!args.no_login_shell),
        ..Options::default()
    };
    let _scripted =
        if args.scripted { Some(script(&mut options, &context, args.rules.as_deref()).await?) } else { None };
    options.agent = tokio::select! {
        agent = choose_agent(args.agent, &options, &context) => agent?,
        failure = signals.next() => return Err(failure),
    };
    options.never_ask();

    let (host, mut events) = unbounded_channel();
    let session = Session::start(options, context, host)?;
    session.call(TURN, Command::Turn(TurnRequest { prompt, text_only: true, ..TurnRequest::default() }))?;
    let outcome = tokio::select! {
        result = settled(&mut events, TURN) => report(result),
        failure = signals.next() => Err(failure),
    };
    // A second signal ends the wait for a graceful exit.
    for end in [Command::Stop {}, Command::Kill {}] {
        if session.call(END, end).is_err() {
            break;
        }
        tokio::select! {
            ended = settled(&mut events, END) => return outcome.and(ended.map(drop).map_err(Failure::from)),
            _ = signals.next() => {}
        }
    }
    outcome
}

fn system(error: std::io::Error) -> Failure {
    Failure::runtime(format!("Could not start: {error}"))
}

fn context() -> Outcome<Context> {
    Ok(Context {
        helper: std::env::current_exe()
            .and_then(std::fs::canonicalize)
            .map_err(system)?
            .with_file_name("elwood-helper"),
        environment: std::env::vars_os().collect(),
        directory: std::env::current_dir().map_err(system)?,
        keeps_state: false,
        listeners: Listeners::default(),
    })
}

/// Points the session at the scripted model. With nothing inherited, it cannot reach an account.
async fn script(options: &mut Options, context: &Context, rules: Option<&Path>) -> Outcome<(Model, TempDir)> {
    let rules = rules.map(Rules::load).transpose().map_err(|error| Failure::usage(error.to_string()))?;
    let model = Model::start(rules.unwrap_or_default(), None).await.map_err(system)?;
    let home = tempfile::Builder::new().prefix("elwood-scripted-").tempdir().map_err(system)?;
    // A directory that does not exist is left for the session to report.
    let workspace = Some(context.directory.join(options.cwd.as_deref().unwrap_or(Path::new("."))));
    let trusted = workspace.filter(|directory| options.autotrust && directory.is_dir());
    let variables = prepare_home(home.path(), model.url(), trusted.as_slice()).map_err(system)?;
    options.env = variables.into_iter().map(|(name, value)| (name, Some(value))).collect();
    options.inherit_env = Some(false);
    Ok((model, home))
}

async fn choose_agent(chosen: Option<AgentKind>, options: &Options, context: &Context) -> Outcome<AgentKind> {
    if let Some(agent) = chosen {
        return Ok(agent);
    }
    let environment = resolve_environment(options, context).await?;
    let installed =
        AgentKind::ALL.into_iter().find(|agent| find_executable(Path::new(agent.name()), &environment).is_some());
    installed.ok_or_else(|| {
        let cure = "Install one with `npm install -g @anthropic-ai/claude-code` or `npm install -g @openai/codex`";
        Failure::usage(format!(
            "Neither claude nor codex is on PATH. {cure}, then choose with --agent. [no_agent_found]"
        ))
    })
}

/// Passes warnings on until `call` settles.
async fn settled(events: &mut UnboundedReceiver<Event>, call: CallId) -> Result<Reply> {
    while let Some(event) = events.recv().await {
        match event {
            Event::Warning(warning) => output::note(&format!("warning: {} [{}]", warning.message, warning.code)),
            Event::Settled { call: settled, result } if settled == call => return result,
            _ => {}
        }
    }
    Err(Code::SessionNotRunning.error("The session has ended."))
}

fn report(result: Result<Reply>) -> Outcome<()> {
    let print = |text: &str| if text.is_empty() { Ok(()) } else { output::print(&format!("{text}\n")) };
    match result {
        Ok(Reply::Turn(turn)) if turn.outcome == elwood_core::Outcome::Completed => print(&turn.text),
        Ok(_) => Err(Failure::runtime("The agent stopped the turn before it had answered. [turn_failed]")),
        Err(error) => {
            print(error.details.get("response").and_then(|text| text.as_str()).unwrap_or_default())?;
            Err(error.into())
        }
    }
}

struct Signals([Signal; 3]);

impl Signals {
    const KINDS: [SignalKind; 3] = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];

    fn new() -> std::io::Result<Self> {
        let [interrupt, terminate, hangup] = Self::KINDS.map(signal);
        Ok(Self([interrupt?, terminate?, hangup?]))
    }

    async fn next(&mut self) -> Failure {
        let [interrupt, terminate, hangup] = &mut self.0;
        let index = tokio::select! { _ = interrupt.recv() => 0, _ = terminate.recv() => 1, _ = hangup.recv() => 2 };
        Failure::signal(Self::KINDS[index].as_raw_value())
    }
}
