//! From options to a running agent.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use elwood_helper::home::SOCKET;

use super::deciding::Deciding;
use super::driver::{Driver, Process};
use super::recorder::Recorder;
use super::{Context, Link, Shared, pty_failed};
use crate::activity::epoch_ms;
use crate::deciders::Oracle;
use crate::hooks::server::Server;
use crate::machine::Setup;
use crate::process::home::Home;
use crate::process::launcher::Launch;
use crate::process::probe::Probe;
use crate::process::pty::Unattached;
use crate::process::{agent_home, environment, executable};
use crate::store::{self, Key, Record, Store, StoredLoop};
use crate::{Code, Error, Options, Result, Resume, Size, Started, Warning, agents, limits};

/// A session's record, and where it is kept if it is.
pub struct State {
    pub record: Record,
    pub store: Option<Store>,
    /// The record was made for this start, and goes if the start fails.
    pub is_new: bool,
    loops: Vec<StoredLoop>,
}

pub async fn run(
    options: Options,
    context: Context,
    (terminal, size): (Unattached, Size),
    shared: Arc<Shared>,
    mut link: Link,
) {
    shared.screen.lock().resize(size);
    match Box::pin(launch(options, context, terminal, size)).await {
        Ok((setup, state, process)) => Driver::new(setup, state, process, shared, link).run().await,
        Err(error) => link.failure = Some(error),
    }
}

async fn launch(
    mut options: Options,
    context: Context,
    terminal: Unattached,
    size: Size,
) -> Result<(Setup, State, Process)> {
    let (agent, mut warnings) = (options.agent, Vec::new());
    let mut state = open_state(&mut options, &context, &mut warnings)?;
    let cwd = state.record.cwd.clone();
    prepare_folders(&mut options, &context)?;
    if options.decider.is_some() {
        options.restore(agent.agent().asking(&options));
        if agent.agent().never_asks(&options) && options.deny_patterns().is_empty() {
            let message = "The session's posture never asks for permission, so the decider will not be asked either.";
            warnings.push(Warning::new(agent, "lifecycle", "decider_unused", message));
        }
    }
    let mut environment = environment::resolve(&options, &context).await?;
    let program = executable::locate(&options, &context, &environment)?;
    let oracle =
        options.decider.as_ref().map_or(Ok(None), |decider| Oracle::prepare(decider, &context, &environment))?;
    let probe = Probe { helper: &context.helper, environment: &environment, cwd: &cwd, limit: limits::VERSION_CHECK };
    let version = executable::check(&program, &options, probe, &mut warnings).await?;

    // After the decider and the update, which belong to the host's home.
    if let Some(home) = &options.home {
        agent_home::enter(home, &mut environment);
    }
    agent.agent().set_variables(&options, &mut environment);

    let bridge_failed = |error: std::io::Error| {
        Code::HookBridgeFailed
            .error(format!("Could not open the hook socket: {error}"))
            .with("cause", error.to_string())
    };
    let home = Home::create(&context).map_err(bridge_failed)?;
    let server = Server::bind(&home.path().join(SOCKET), &home.token).map_err(bridge_failed)?;
    let (helper, conversation) = (&context.helper, state.record.conversation_id.as_deref());
    let setup = agents::Setup {
        options: &options,
        cwd: &cwd,
        version,
        helper,
        home: &home,
        environment: &environment,
        conversation,
        handled: &context.listeners.hooks,
    };
    let mut args = agent.agent().launch(&setup)?;
    args.extend(options.args.iter().cloned());
    environment.insert("ELWOOD_SESSION_ID".into(), state.record.elwood_session_id.clone().into());
    environment.insert("PWD".into(), cwd.clone().into());

    let started = Started {
        elwood_session_id: state.record.elwood_session_id.clone(),
        cwd: cwd.clone(),
        resumed: conversation.is_some(),
    };
    let recorder = options.record.as_ref().map(|folder| {
        let folder = context.directory.join(folder);
        Recorder::create(&folder, agent, version, size)
            .map_err(|error| bad_directory("record", &folder, error.to_string()))
    });
    let recorder = recorder.transpose()?;
    if let Some(store) = &mut state.store {
        store.create()?;
        // Another owner may have come and gone since the record was looked for.
        state.is_new = store.record()?.is_none();
        store.save_record(&state.record)?;
    }
    let (pty, agent_side) = terminal.split().map_err(pty_failed)?;
    let launch =
        Launch { helper, home: home.path(), program: &program, args: &args, cwd: &cwd, environment: &environment };
    let launcher = launch.spawn(agent_side).await.map_err(|error| {
        state.discard_if_new();
        Code::StartFailed(agent).io("run", &program, &error).with("syscall", "spawn")
    })?;
    let loops = std::mem::take(&mut state.loops);
    let setup = Setup { options, version, started, loops, listeners: context.listeners, warnings };
    Ok((setup, state, Process { pty, launcher, server, home, deciding: Deciding::new(oracle), recorder }))
}

impl State {
    pub fn discard_if_new(&mut self) {
        if let Some(store) = self.store.as_mut().filter(|_| self.is_new) {
            let _ = store.remove();
        }
    }
}

/// Makes the folders in `options` absolute, and the agent's home ready.
fn prepare_folders(options: &mut Options, context: &Context) -> Result<()> {
    for (index, folder) in options.additional_directories.iter_mut().enumerate() {
        *folder = directory(&format!("additionalDirectories[{index}]"), context.directory.join(&folder))?;
    }
    if let Some(home) = &mut options.home {
        *home = context.directory.join(&home);
        agent_home::create(home)
            .and_then(|()| options.agent.agent().prepare_home(home))
            .map_err(|error| bad_directory("home", home, error.to_string()))?;
    }
    Ok(())
}

fn directory(option: &str, path: PathBuf) -> Result<PathBuf> {
    let problem = match fs::metadata(&path) {
        Ok(found) if found.is_dir() && path.to_str().is_some() => return Ok(path),
        Ok(_) => "it is not a directory with a UTF-8 name".into(),
        Err(error) => error.to_string(),
    };
    Err(bad_directory(option, &path, problem))
}

fn bad_directory(option: &str, path: &Path, problem: String) -> Error {
    Error::invalid(option, format!("{}: {problem}", path.display()))
        .with("path", path.to_string_lossy())
        .with("cause", problem)
}

/// Finds the record to resume, or makes a new one. Nothing is written to the state directory yet.
fn open_state(options: &mut Options, context: &Context, warnings: &mut Vec<Warning>) -> Result<State> {
    let agent = options.agent;
    let cwd = directory(
        "cwd",
        options.cwd.as_ref().map_or_else(|| context.directory.clone(), |cwd| context.directory.join(cwd)),
    )?;
    let id = options.elwood_session_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    let record = Record {
        elwood_session_id: id,
        agent,
        cwd: cwd.clone(),
        created_at: epoch_ms(SystemTime::now()),
        conversation_id: None,
        transcript_path: None,
        posture: options.posture(),
    };
    let mut state = State { record, store: None, is_new: true, loops: Vec::new() };
    if !context.keeps_state {
        return Ok(state);
    }
    let key_path = Key::path(&context.environment);
    let key = match Key::load_or_create(&key_path)
        .map_err(|error| Code::StartFailed(agent).io("use the key", &key_path, &error))
    {
        Ok(key) => key,
        Err(error) if options.elwood_session_id.is_some() => return Err(error),
        Err(error) => {
            let message =
                format!("{error}. The session cannot be resumed; set XDG_STATE_HOME to a writable directory.");
            warnings.push(Warning::new(agent, "lifecycle", "state_not_saved", message));
            return Ok(state);
        }
    };
    let (state_dir, is_default) = store::locate(&context.directory, &cwd, options.state_dir.as_deref());
    let mut store = Store::new(&state_dir, is_default, &state.record.elwood_session_id, key, Code::StartFailed(agent))?;
    if options.elwood_session_id.is_some() {
        let stored = if store.lock()? { store.record()? } else { None };
        let stored = stored.map(|stored| match options.resume {
            Some(Resume::IfPossible) if stored.is_dropped() => Record { conversation_id: None, ..stored },
            _ => stored,
        });
        match resumable(stored, &state.record, is_default) {
            Ok(stored) => {
                options.restore(stored.posture.clone());
                state.record =
                    Record { posture: options.posture(), cwd: directory("cwd", stored.cwd.clone())?, ..stored };
                state.loops = store.loops()?;
            }
            // Loops are kept for a session that had no turn yet. Those of another agent's session are not.
            Err(error)
                if options.resume == Some(Resume::IfPossible)
                    && error.code == Code::ResumeUnavailable
                    && error.details.is_empty() =>
            {
                state.loops = store.loops()?;
            }
            Err(error) if options.resume == Some(Resume::IfPossible) && error.code == Code::StateNotFound => {}
            Err(error) => return Err(error),
        }
    }
    state.store = Some(store);
    Ok(state)
}

fn resumable(stored: Option<Record>, asked: &Record, in_workspace: bool) -> Result<Record> {
    let id = &asked.elwood_session_id;
    let stored = stored.ok_or_else(|| store::not_found(id))?;
    if stored.agent != asked.agent {
        let message = format!("Session {id} belongs to {}, not {}.", stored.agent.name(), asked.agent.name());
        return Err(Code::AdapterMismatch.error(message).with("expected", asked.agent).with("found", stored.agent));
    }
    // A record that was copied along with its workspace must not lead back to the original.
    if in_workspace && fs::canonicalize(&stored.cwd).ok() != fs::canonicalize(&asked.cwd).ok() {
        let message = format!("Session {id} ran in {}, and can only be resumed there.", stored.cwd.display());
        return Err(Code::ResumeUnavailable.error(message).with("cwd", &stored.cwd));
    }
    if stored.conversation_id.is_none() {
        return Err(
            Code::ResumeUnavailable.error(format!("Session {id} has had no turn, so there is nothing to resume."))
        );
    }
    Ok(stored)
}
