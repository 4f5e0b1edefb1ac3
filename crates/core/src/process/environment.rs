//! The agent's environment: the caller's, filled in from the person's login shell.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use elwood_helper::ENV_MARK;
use memchr::memmem;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::probe::Probe;
use crate::{Code, Context, Options, Result, limits};

pub type Environment = BTreeMap<OsString, OsString>;

/// These make a nested Claude Code skip its hooks or its transcript.
const NESTING: [&str; 5] = [
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SAFE_MODE",
];
/// These describe the host's terminal or shell, and would make the agent talk to one that it does not have.
const HOST_TERMINAL: [&str; 12] = [
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "COLUMNS",
    "LINES",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "_",
];
/// Tells a profile that it runs only to have its environment read.
const RESOLVING: &str = "ELWOOD_RESOLVING_ENVIRONMENT";
const HELPER: &str = "ELWOOD_HELPER";

pub async fn resolve(options: &Options, context: &Context) -> Result<Environment> {
    let inherit = options.inherit_env != Some(false);
    let mut environment = context.environment.clone();
    if !inherit {
        environment.retain(|name, _| name == "PATH" || name == "LANG");
    } else if options.login_shell != Some(false) {
        let profile = login_additions(context).await.map_err(|cause| {
            let cure = "Mend the shell's profile, or skip it with `loginShell: false` (--no-login-shell).";
            let message = format!("Could not read the environment of the login shell {cause}. {cure}");
            Code::StartFailed(options.agent).error(message).with("cause", cause)
        })?;
        merge(&mut environment, &profile);
    }
    environment.retain(|name, _| !NESTING.iter().chain(&HOST_TERMINAL).any(|dropped| name == dropped));
    environment.insert("TERM".into(), "xterm-256color".into());
    environment.insert("COLORTERM".into(), "truecolor".into());
    environment
        .entry("LANG".into())
        .or_insert(if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }.into());
    for (name, value) in options.agent.agent().traits().variables {
        environment.entry(name.into()).or_insert(value.into());
    }
    for (name, value) in &options.env {
        match value {
            Some(value) => environment.insert(name.into(), value.into()),
            None => environment.remove(OsStr::new(name)),
        };
    }
    Ok(environment)
}

/// The folder that `variable` names if that is absolute, and otherwise `usual` in the user's home.
pub fn user_folder(environment: &Environment, variable: &str, usual: &str) -> PathBuf {
    let absolute = |name| environment.get(OsStr::new(name)).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute(variable).unwrap_or_else(|| absolute("HOME").or_else(std::env::home_dir).unwrap_or("/".into()).join(usual))
}

/// The caller's variables win, so that `KEY=x elwood` uses that key. The desktop gives every app an SSH agent, so
/// there the profile's choice is the deliberate one.
fn merge(environment: &mut Environment, profile: &Environment) {
    for (name, value) in profile {
        match environment.get_mut(name) {
            Some(path) if name == "PATH" => {
                let mut folders: Vec<_> = split_paths(path).collect();
                let more: Vec<_> = split_paths(value).filter(|folder| !folders.contains(folder)).collect();
                folders.extend(more);
                *path = join_paths(folders).unwrap_or_else(|_| path.clone());
            }
            Some(_) if name != "SSH_AUTH_SOCK" => {}
            _ => drop(environment.insert(name.clone(), value.clone())),
        }
    }
}

/// What the login shell adds or changes, read once per process for each shell and home.
async fn login_additions(context: &Context) -> Result<Environment, String> {
    type Key = [Option<OsString>; 3];
    static CACHE: Mutex<BTreeMap<Key, Arc<OnceCell<Environment>>>> = Mutex::new(BTreeMap::new());
    let key = ["SHELL", "HOME", "ZDOTDIR"].map(|name| context.environment.get(OsStr::new(name)).cloned());
    let cell = CACHE.lock().entry(key).or_default().clone();
    cell.get_or_try_init(|| read_login_shell(context)).await.cloned()
}

async fn read_login_shell(context: &Context) -> Result<Environment, String> {
    let shell = match context.environment.get(OsStr::new("SHELL")).filter(|shell| !shell.is_empty()) {
        Some(shell) => shell.clone(),
        None => portable_pty::CommandBuilder::new_default_prog().get_shell().into(),
    };
    let name = Path::new(&shell).file_name().and_then(OsStr::to_str).unwrap_or_default();
    // Service accounts have these, and no profile.
    if ["nologin", "false"].contains(&name) || (Path::new(&shell).is_absolute() && !Path::new(&shell).exists()) {
        return Ok(Environment::new());
    }
    let mut given = context.environment.clone();
    given.insert(RESOLVING.into(), "1".into());
    given.insert(HELPER.into(), context.helper.clone().into());
    // Only `sh` has to understand the variable, so this reads the same in every shell.
    let command = format!("/bin/sh -c 'exec \"${HELPER}\" env'");
    let flags: &[&str] = if name.ends_with("csh") { &["-i", "-c"] } else { &["-l", "-i", "-c"] };
    let argv: Vec<&OsStr> =
        [shell.as_os_str()].into_iter().chain(flags.iter().map(OsStr::new)).chain([command.as_ref()]).collect();
    // A profile can act on the directory that it starts in, and a workspace is not trusted yet.
    let probe = Probe { helper: &context.helper, environment: &given, cwd: Path::new("/"), limit: limits::LOGIN_SHELL };
    let failed = |cause: &dyn std::fmt::Display| format!("{}: {cause}", shell.to_string_lossy());
    let (output, _) = probe.run(&argv, |output| between_marks(output).is_some()).await.map_err(|e| failed(&e))?;
    let listing = between_marks(&output).ok_or_else(|| failed(&"its profile exits or starts another program"))?;
    let variables = listing.split(|&byte| byte == 0).filter_map(|entry| {
        let (name, value) = entry.split_at(memchr::memchr(b'=', entry)?);
        Some((OsStr::from_bytes(name).to_owned(), OsStr::from_bytes(&value[1..]).to_owned()))
    });
    Ok(variables.filter(|(name, value)| given.get(name) != Some(value)).collect())
}

fn between_marks(output: &[u8]) -> Option<&[u8]> {
    let rest = &output[memmem::find(output, ENV_MARK)? + ENV_MARK.len()..];
    Some(&rest[..memmem::find(rest, ENV_MARK)?])
}
