//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser};
use elwood_core::AgentKind;

use crate::failure::Failure;
use crate::model::ModelArgs;

/// As the first word, these are never the start of a prompt.
#[rustfmt::skip]
const RESERVED: [&str; 15] = [
    "config", "sessions", "resume", "models", "interactive", "doctor", "completions", "serve", "agents", "schedule",
    "profile", "secret", "search", "goal", "mcp",
];

pub enum Invocation {
    Run(RunArgs),
    Model(ModelArgs),
    Print(String),
}

/// Sends a prompt to the real, interactive Claude Code or Codex, and prints the answer.
///
/// Piped input is added to the prompt after a blank line. The agent never asks: Claude Code runs in dontAsk mode, and
/// Codex in its workspace-write sandbox.
#[derive(Parser)]
#[command(
    name = "elwood",
    bin_name = "elwood",
    version,
    override_usage = "elwood [run] [OPTIONS] [PROMPT]...",
    args_override_self = true
)]
pub struct RunArgs {
    /// The prompt; its words are joined with spaces
    pub prompt: Vec<String>,
    /// The agent to use [default: the first that is installed]
    #[arg(long, value_parser = agent_parser())]
    pub agent: Option<AgentKind>,
    /// The directory to work in
    #[arg(short = 'C', long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Accept the agent's trust dialog for this directory (the default)
    #[arg(long, overrides_with = "no_trust")]
    trust: bool,
    /// Fail instead of accepting a trust dialog
    #[arg(long)]
    pub no_trust: bool,
    /// Do not read the environment of your login shell
    #[arg(long)]
    pub no_login_shell: bool,
    /// Talk to a scripted model from a scratch home, with no account and at no cost
    #[arg(long)]
    pub scripted: bool,
    /// A JSON file of replies for the scripted model
    #[arg(long, value_name = "FILE", requires = "scripted")]
    pub rules: Option<PathBuf>,
}

fn agent_parser() -> impl TypedValueParser<Value = AgentKind> {
    let named = |name: String| AgentKind::ALL.into_iter().find(|agent| agent.name() == name).unwrap_or_default();
    PossibleValuesParser::new(AgentKind::ALL.map(AgentKind::name)).map(named)
}

#[derive(Parser)]
struct ModelCommand {
    #[command(flatten)]
    args: ModelArgs,
}

pub fn parse(argv: Vec<OsString>) -> Result<Invocation, Failure> {
    let help = || Ok(Invocation::Print(RunArgs::command().render_long_help().to_string()));
    let as_prompt = |word: &str| format!("To send it as a prompt, use `elwood run {word} …`.");
    let parsed = match argv.get(1).map(|word| word.to_string_lossy()).as_deref() {
        None => return help(),
        Some("help") if argv.len() == 2 || (argv.len() == 3 && argv[2] == "run") => return help(),
        Some("help") => return Err(Failure::usage(format!("There is no help on that. {}", as_prompt("help")))),
        Some(word) if RESERVED.contains(&word) => {
            return Err(Failure::usage(format!(
                "`{word}` is reserved for a command that this version lacks. {}",
                as_prompt(word)
            )));
        }
        Some("__scripted-model") => {
            ModelCommand::try_parse_from(&argv[1..]).map(|command| Invocation::Model(command.args))
        }
        Some("run") => RunArgs::try_parse_from(&argv[1..]).map(Invocation::Run),
        Some(_) => RunArgs::try_parse_from(&argv).map(Invocation::Run),
    };
    parsed.or_else(|error| match error.use_stderr() {
        true => Err(Failure::usage(error.to_string().trim_start_matches("error: ").trim_end())),
        false => Ok(Invocation::Print(error.to_string())),
    })
}
