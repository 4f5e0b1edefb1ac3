//! The session that the settings describe.

use std::path::{Path, PathBuf};

use elwood_core::{
    AgentKind, Approval, Code, Context, Options, StateDir, StoredSession, find_executable, resolve_environment,
};
use elwood_scripted::Rules;

use super::layers::{Layers, Setting, Source};
use super::{keys, posture, setup};
use crate::failure::{Failure, Outcome};
use crate::flags::{SessionFlags, switch};
use crate::scripted::KEPT_HOME;

/// What a command wants of its session, beyond the flags.
pub struct Purpose<'a> {
    pub resume: Option<&'a str>,
    /// Whether the session is to outlast the command.
    pub keep: bool,
    /// `None` is for a person, who answers the agent's dialogs as they would without Elwood.
    pub approval: Option<Approval>,
}

pub struct Launch {
    pub options: Options,
    pub state: StateDir,
    pub keep: bool,
    /// Those that the session already has.
    pub deny_patterns: Vec<String>,
    /// Present for a session that talks to the scripted model.
    pub rules: Option<Rules>,
}

pub async fn resolve(
    flags: &SessionFlags,
    purpose: Purpose<'_>,
    layers: &mut Layers,
    context: &Context,
) -> Outcome<Launch> {
    let state = layers.state_dir(flags.state_dir.as_deref(), context)?;
    let stored = purpose.resume.map(|id| state.find(id)).transpose()?;
    let was_scripted = stored.as_ref().map(|stored| state.folder(&stored.id).join(KEPT_HOME).is_dir());
    if flags.scripted && was_scripted == Some(false) {
        return Err(Failure::usage(
            "That session was not kept with --scripted, so the scripted home lacks it. Drop the flag.",
        ));
    }
    let scripted = was_scripted.unwrap_or(flags.scripted);
    let mut options = Options {
        state_dir: Some(state.path.clone()),
        elwood_session_id: purpose.resume.map(str::to_owned),
        additional_directories: flags.add_dir.clone(),
        home: flags.home.clone().filter(|_| !scripted),
        record: flags.record.clone(),
        inherit_env: Some(!scripted),
        login_shell: Some(!flags.no_login_shell),
        executable: flags.executable.clone(),
        args: flags.agent_arg.clone(),
        ..Options::default()
    };
    let workspace = match &stored {
        Some(StoredSession { id, cwd, .. }) if !cwd.is_dir() => {
            let message = format!("Session {id} ran in {}, which is gone. Put that back to resume it.", cwd.display());
            return Err(Code::ResumeUnavailable.error(message).into());
        }
        Some(stored) => Setting::new(&stored.cwd, Source::StoredSession),
        None => Setting::flag(workspace(flags.cwd.as_deref(), context)?.to_string_lossy(), flags.cwd.is_some()),
    };
    let agent = agent(flags, stored.as_ref(), layers, &options, context).await?;
    options.agent = serde_json::from_value(layers.show("agent", agent).value).unwrap_or_default();
    options.cwd = layers.show("workspace", workspace).text().map(PathBuf::from);

    let (model, effort) = match options.agent {
        AgentKind::Claude => (keys::CLAUDE_MODEL, keys::CLAUDE_EFFORT),
        AgentKind::Codex => (keys::CODEX_MODEL, keys::CODEX_EFFORT),
    };
    // The agent remembers a conversation's model, and a default is no reason to switch it.
    let kept_model = stored.as_ref().map(|_| Setting::new((), Source::StoredSession));
    let model = layers.pick(&model, flags.model.as_deref())?;
    options.model = layers.show("model", kept_model.filter(|kept| kept.source > model.source).unwrap_or(model)).text();
    let effort = layers.pick(&effort, flags.reasoning_effort.as_deref())?;
    options.reasoning_effort = layers.show("reasoningEffort", effort).text();
    let trust = layers.pick(&keys::TRUST, switch(flags.trust, flags.no_trust))?.or_default(purpose.approval.is_some());
    options.autotrust = layers.show("trust", trust).is_on();
    let posture = stored.map(|stored| stored.posture).unwrap_or_default();
    posture::resolve(flags, purpose.approval, &posture, layers, &mut options)?;
    let rules = setup::read(flags, &mut options).await?;
    Ok(Launch {
        options,
        state,
        keep: purpose.keep,
        deny_patterns: posture.deny_patterns,
        rules: scripted.then_some(rules),
    })
}

fn workspace(given: Option<&Path>, context: &Context) -> Outcome<PathBuf> {
    let path = context.directory.join(given.unwrap_or(&context.directory));
    let problem = match path.canonicalize() {
        // An unset variable in a script must not mean the current directory.
        _ if given == Some(Path::new("")) => "it is empty".into(),
        Ok(real) if real.is_dir() && real.to_str().is_some() => return Ok(real),
        Ok(_) => format!("{} is not a directory with a UTF-8 name", path.display()),
        Err(error) => format!("{}: {error}", path.display()),
    };
    Err(Failure::usage(format!("Invalid --cwd: {problem}.")))
}

async fn agent(
    flags: &SessionFlags,
    stored: Option<&StoredSession>,
    layers: &Layers,
    options: &Options,
    context: &Context,
) -> Outcome<Setting> {
    match (stored, &flags.agent) {
        (Some(StoredSession { id, agent, .. }), Some(asked)) if agent.name() != asked => {
            return Err(Failure::usage(format!(
                "Session {id} belongs to {}, not {asked}. Drop --agent.",
                agent.name()
            )));
        }
        (Some(stored), _) => return Ok(Setting::new(stored.agent, Source::StoredSession)),
        _ => {}
    }
    let chosen = layers.pick(&keys::AGENT, flags.agent.as_deref())?;
    if !chosen.value.is_null() {
        return Ok(chosen);
    }
    if flags.executable.is_some() {
        return Err(Failure::usage("--executable needs --agent, to say which agent it is."));
    }
    let environment = resolve_environment(options, context).await?;
    let is_installed = |agent: &AgentKind| find_executable(Path::new(agent.name()), &environment).is_some();
    AgentKind::ALL
        .into_iter()
        .find(is_installed)
        .map(|agent| Setting::new(agent, Source::AutoDetected))
        .ok_or_else(no_agent)
}

pub fn no_agent() -> Failure {
    let message = "Neither claude nor codex is on PATH. Install one with `npm install -g @anthropic-ai/claude-code` or \
                   `npm install -g @openai/codex`, or name one with --agent and --executable.";
    Failure::new(Failure::USAGE, "no_agent_found", message)
}
