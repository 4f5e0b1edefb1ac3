//! `elwood doctor`: finds each agent, and puts the installed version through the scripted model.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use elwood_core::{AgentKind, Code, Environment, Options, inspect, resolve_environment};
use serde::Serialize;
use serde_json::json;

use super::checkup::{self, Check};
use crate::Process;
use crate::failure::{Failure, Outcome};
use crate::output::line::Line;
use crate::output::table;
use crate::run::deadline::Deadline;
use crate::settings::config::Config;
use crate::settings::{keys, launch};

/// A profile that takes longer is worth a word, since every command pays for it.
const SLOW_SHELL: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Flags {
    /// Check only this one
    #[arg(long, value_parser = keys::AGENT.words())]
    agent: Option<String>,
    /// The agent's program, if it is not the one on PATH
    #[arg(long, value_name = "FILE", requires = "agent")]
    executable: Option<PathBuf>,
    /// Save the screen, the hooks and the transcript here, for a bug report
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Do not read the environment of your login shell
    #[arg(long)]
    no_login_shell: bool,
    /// [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = keys::OUTPUT.words())]
    output: Option<String>,
}

#[derive(Serialize)]
struct Agent {
    agent: AgentKind,
    path: Option<String>,
    version: Option<String>,
    checks: Vec<Check>,
}

pub async fn run(process: &mut Process, flags: Flags) -> Outcome<u8> {
    process.report.line = Line::new(&process.report.stderr, &process.context.environment);
    let (checks, environment) = check_host(process, &flags).await?;
    let mut agents = Vec::new();
    for agent in AgentKind::ALL.into_iter().filter(|agent| flags.agent.as_ref().is_none_or(|name| name == agent.name()))
    {
        agents.push(check_agent(process, agent, &flags, &environment).await?);
    }
    if agents.iter().all(|agent| agent.checks.is_empty()) {
        return Err(launch::no_agent());
    }
    let ok = checks.iter().chain(agents.iter().flat_map(|agent| &agent.checks)).all(|check| check.ok);
    let record =
        json!({ "type": "doctor", "ok": ok, "version": env!("CARGO_PKG_VERSION"), "checks": checks, "agents": agents });
    process.report.answer(&record, || {
        let mut rows = vec![vec!["elwood".into(), "ok".into(), env!("CARGO_PKG_VERSION").into()]];
        rows.extend(checks.iter().map(|check| check.row("")));
        for Agent { agent, checks, .. } in &agents {
            rows.extend(checks.iter().map(|check| check.row(agent.name())));
            rows.extend(checks.is_empty().then(|| vec![agent.name().into(), "-".into(), "not installed".into()]));
        }
        let verdict = match (ok, &flags.record) {
            (_, Some(folder)) => format!("The recording is in {}.", folder.display()),
            (true, _) => "All is well. Sign-in was not checked: these turns went to a scripted model.".into(),
            (false, _) => "For a bug report, run `elwood doctor --record DIR` and attach that folder.".into(),
        };
        format!("{}\n{verdict}\n", table(&rows))
    });
    Ok(u8::from(!ok))
}

/// Also gives the environment in which a run would look for an agent.
async fn check_host(process: &mut Process, flags: &Flags) -> Outcome<(Vec<Check>, Environment)> {
    let (context, began) = (process.context.clone(), Instant::now());
    let config = Config::locate(&context).load().map(|config| config.path.display().to_string());
    let mut checks = vec![Check::new("config", began, config.map_err(|failure| failure.message))];
    if flags.no_login_shell {
        return Ok((checks, context.environment));
    }
    process.report.doing("Reading the login shell");
    let (began, options) = (Instant::now(), Options::default());
    let resolved =
        Deadline::default().bound(process, async { Ok(resolve_environment(&options, &context).await) }).await?;
    let shell = context.environment.get(OsStr::new("SHELL")).map(|shell| shell.to_string_lossy()).unwrap_or_default();
    let advice =
        if began.elapsed() > SLOW_SHELL { ", which every run waits for; --no-login-shell skips it" } else { "" };
    let detail =
        resolved.as_ref().map(|_| format!("{shell}{advice}")).map_err(|error| Failure::from(error.clone()).message);
    checks.push(Check::new("login shell", began, detail));
    Ok((checks, resolved.unwrap_or(context.environment)))
}

/// One that is not installed, and was not asked for, has no checks.
async fn check_agent(
    process: &mut Process,
    agent: AgentKind,
    flags: &Flags,
    environment: &Environment,
) -> Outcome<Agent> {
    process.report.doing(format!("Checking {}", agent.name()));
    let path = environment.get(OsStr::new("PATH")).map(|path| path.to_string_lossy().into_owned());
    let options = Options {
        agent,
        executable: flags.executable.clone(),
        record: flags.record.clone(),
        inherit_env: Some(false),
        env: [("PATH".into(), path)].into(),
        ..Options::default()
    };
    let (context, began) = (process.context.clone(), Instant::now());
    let mut found = Agent { agent, path: None, version: None, checks: Vec::new() };
    match Deadline::default().bound(process, async { Ok(inspect(&options, &context).await) }).await? {
        Err(error) if error.code == Code::NotFound(agent) && flags.agent.is_none() => {}
        Err(error) => found.checks.push(Check::new("program", began, Err(Failure::from(error).message))),
        Ok(installed) => {
            let detail = format!(
                "{} at {}",
                installed.version.as_deref().unwrap_or("an unknown version"),
                installed.path.display()
            );
            (found.path, found.version) = (Some(installed.path.to_string_lossy().into()), installed.version);
            found.checks.push(Check::new("program", began, Ok(detail)));
            found.checks.extend(checkup::run(process, options).await?);
        }
    }
    Ok(found)
}
