//! Finds an agent's program, and learns its version.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt, fs};

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::OnceCell;

use super::environment::Environment;
use super::probe::Probe;
use crate::json::Fields;
use crate::{AgentKind, Code, Context, Options, Result, Warning, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl Version {
    /// Finds `1.2.3` on the last line that has one, since warnings come first.
    fn find(text: &str) -> Option<Self> {
        let parse = |word: &str| {
            let mut parts = word.split('.').map(|part| part.parse().ok());
            Some(Self(parts.next()??, parts.next()??, parts.next()??))
        };
        text.lines().rev().find_map(|line| line.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(parse))
    }
}

/// Searches `PATH` for `name`. Relative entries are skipped: they would run a program from the workspace.
pub fn find(name: &Path, environment: &Environment) -> Option<PathBuf> {
    let path = environment.get(OsStr::new("PATH"))?;
    env::split_paths(path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(|p| runnable(p))
}

fn runnable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

/// A path, or else a name on `PATH`.
pub(crate) fn resolve(name: &Path, context: &Context, environment: &Environment) -> Option<PathBuf> {
    match name.components().count() {
        ..=1 => find(name, environment),
        _ => Some(context.directory.join(name)).filter(|path| runnable(path)),
    }
}

pub(crate) fn locate(options: &Options, context: &Context, environment: &Environment) -> Result<PathBuf> {
    let traits = options.agent.agent().traits();
    let name = options.executable.as_deref().unwrap_or(Path::new(traits.program));
    let problem = if name.components().count() > 1 { "is not an executable file" } else { "is not on PATH" };
    resolve(name, context, environment).ok_or_else(|| {
        let cure = format!("Install {} with `npm install -g {}`, or set `executable`.", traits.title, traits.package);
        let error = Code::NotFound(options.agent).error(format!("{} {problem}. {cure}", name.display()));
        error.with("path", name.to_string_lossy()).with("cause", problem)
    })
}

/// An agent's program, as a launch would find it.
pub struct Installed {
    pub path: PathBuf,
    pub version: Option<String>,
}

/// Fails as a launch would for a program that is missing or too old.
pub async fn inspect(options: &Options, context: &Context) -> Result<Installed> {
    let environment = &super::environment::resolve(options, context).await?;
    let path = locate(options, context, environment)?;
    let probe = Probe { helper: &context.helper, environment, cwd: &context.directory, limit: limits::VERSION_CHECK };
    let version = check(&path, options, probe, &mut Vec::new()).await?;
    Ok(Installed { path, version: version.map(|version| version.to_string()) })
}

/// Updates the CLI if asked to, and checks its version. `None` is a version that could not be read.
pub(crate) async fn check(
    program: &Path,
    options: &Options,
    probe: Probe<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Version>> {
    let (agent, traits) = (options.agent, options.agent.agent().traits());
    let update_failure = if options.autoupdate { update(program, &probe).await } else { None };
    let version = version(program, agent, &probe).await;
    let too_old = version.filter(|found| *found < traits.minimum);
    if let Some(cause) = update_failure {
        let message = format!("`{} update` failed: {cause}", traits.program);
        if too_old.is_some() {
            return Err(Code::UpdateFailed(agent).error(message).with("cause", cause));
        }
        let installed = version.map_or("unknown".into(), |version| version.to_string());
        let fields = json!({ "installedVersion": installed, "errorCode": Code::UpdateFailed(agent) });
        warnings.push(Warning::new(agent, "lifecycle", "agent_update_failed", message).with(fields));
    }
    let unsupported = |message: String| {
        let error = Code::VersionUnsupported(agent).error(message);
        error.with("found", version.map(|found| found.to_string())).with("required", traits.minimum.to_string())
    };
    if let Some(found) = too_old {
        return Err(unsupported(format!(
            "{} {found} is too old; update it to {} or later.",
            traits.title, traits.minimum
        )));
    }
    if version.is_none() {
        let message = format!("`{} --version` printed no version.", program.display());
        if options.strict_version_check {
            return Err(unsupported(message));
        }
        warnings.push(Warning::new(agent, "lifecycle", "version_unparseable", message));
    }
    Ok(version)
}

type Once<K, V> = Mutex<BTreeMap<K, Arc<OnceCell<V>>>>;

/// Runs once per process and program, and returns why it failed.
async fn update(program: &Path, probe: &Probe<'_>) -> Option<String> {
    static DONE: Once<PathBuf, Option<String>> = Mutex::new(BTreeMap::new());
    let cell = DONE.lock().entry(program.into()).or_default().clone();
    let run = async || match (Probe { limit: limits::UPDATE, ..*probe })
        .run(&[program.as_ref(), "update".as_ref()], |_| false)
        .await
    {
        Ok((_, true)) => None,
        Ok((output, false)) => {
            Some(String::from_utf8_lossy(&output).trim().lines().last().unwrap_or("no output").into())
        }
        Err(error) => Some(error.to_string()),
    };
    cell.get_or_init(run).await.clone()
}

async fn version(program: &Path, agent: AgentKind, probe: &Probe<'_>) -> Option<Version> {
    static KNOWN: Once<(PathBuf, [i64; 3]), Version> = Mutex::new(BTreeMap::new());
    let real = fs::canonicalize(program).ok()?;
    if let Some(version) = package_version(&real, agent) {
        return Some(version);
    }
    let file = real.metadata().ok()?;
    let cell = KNOWN.lock().entry((real, [file.size() as i64, file.ctime(), file.ctime_nsec()])).or_default().clone();
    let ask = async || {
        let (output, _) = probe.run(&[program.as_ref(), "--version".as_ref()], |_| false).await.map_err(drop)?;
        Version::find(&String::from_utf8_lossy(&output)).ok_or(())
    };
    cell.get_or_try_init(ask).await.ok().copied()
}

/// An npm install states its version beside the program, which saves starting it twice.
fn package_version(real: &Path, agent: AgentKind) -> Option<Version> {
    let manifest = crate::json::parse_lossy(&fs::read(real.parent()?.parent()?.join("package.json")).ok()?).ok()?;
    Version::find(manifest.text("version").filter(|_| manifest["name"] == agent.agent().traits().package)?)
}

#[test]
fn versions_are_found_in_what_the_clis_print() {
    assert_eq!(Version::find("2.1.358 (Claude Code)\n"), Some(Version(2, 1, 358)));
    assert_eq!(Version::find("WARNING: node 20.1.0\ncodex-cli 0.177.4-alpha.2\n"), Some(Version(0, 177, 4)));
    assert_eq!(Version::find("nightly 7.1"), None);
}
