//! The command line: which command it names, and what to say when it is wrong.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::commands::{config, doctor, interactive, models, sessions};
use crate::failure::{Failure, Outcome};
use crate::flags::{ResumeFlags, RunFlags};
use crate::output::Format;

/// As the first word, these are never the start of a prompt either.
const RESERVED: [&str; 8] = ["serve", "agents", "schedule", "profile", "secret", "search", "goal", "mcp"];

#[derive(Parser)]
#[command(name = "elwood", bin_name = "elwood", args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Send a prompt and print the answer (the default)
    #[command(version, display_name = "elwood")]
    Run(RunFlags),
    /// Send a prompt to a kept session
    Resume(ResumeFlags),
    /// List or remove kept sessions
    Sessions(sessions::Flags),
    /// Use the agent's own interface, with Elwood's settings and sessions
    Interactive(interactive::Flags),
    /// List an agent's models
    Models(models::Flags),
    /// Read or change the saved defaults
    Config(config::Flags),
    /// Check that each installed agent works, offline and at no cost
    Doctor(doctor::Flags),
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

pub enum Invocation {
    Action(Box<Action>),
    Print(String),
}

/// The commands and the flags of `run` together, as help and completion show them.
fn whole() -> clap::Command {
    RunFlags::augment_args(Cli::command())
        .about("Sends a prompt to the real, interactive Claude Code or Codex, and prints the answer")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(false)
        .args_conflicts_with_subcommands(true)
        .override_usage("elwood [run] [OPTIONS] [PROMPT]...\n       elwood <COMMAND>")
        .after_help("Exit status: 0 success, 1 failure, 2 bad usage, 124 timeout, 128 + the number of a signal.")
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut whole(), "elwood", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// The command that a lone word after flags may have been meant as.
pub fn misplaced_command<'a>(argv: &[OsString], words: &'a [String]) -> Option<&'a str> {
    let [word] = words else { return None };
    (Action::has_subcommand(word) && argv[1] != "run").then_some(word)
}

pub fn as_prompt(word: &str) -> String {
    format!("To send it as a prompt, use `elwood run {word} …`.")
}

/// The `--output` that the words ask for, even if they are otherwise wrong.
pub fn format_named(argv: &[OsString]) -> Option<Format> {
    let words: Vec<_> = argv.iter().take_while(|word| *word != "--").map(|word| word.to_string_lossy()).collect();
    let value = |pair: &[std::borrow::Cow<'_, str>]| {
        Format::named(if pair[0] == "--output" { &pair[1] } else { pair[1].strip_prefix("--output=")? })
    };
    words.windows(2).rev().find_map(value)
}

pub fn parse(argv: &[OsString]) -> Outcome<Invocation> {
    let help = || Ok(Invocation::Print(whole().render_help().to_string()));
    let first = match argv.get(1).map(|word| word.to_string_lossy()) {
        Some(word) if word != "help" || argv.len() > 2 => word,
        _ => return help(),
    };
    if RESERVED.contains(&&*first) {
        let problem = format!("`{first}` is reserved for a command that this version lacks.");
        return Err(Failure::usage(format!("{problem} {}", as_prompt(&first))));
    }
    let named = first == "help" || Action::has_subcommand(&first);
    let implied = (!named).then(|| "run".into());
    match Cli::try_parse_from(argv[..1].iter().cloned().chain(implied).chain(argv[1..].iter().cloned())) {
        Ok(cli) => Ok(Invocation::Action(Box::new(cli.action))),
        Err(error) if error.kind() == ErrorKind::DisplayHelp && !named => help(),
        Err(error) if !error.use_stderr() => Ok(Invocation::Print(error.to_string())),
        Err(error) => {
            let text = error.to_string();
            // That tip quotes only the first letter of a prompt that starts with a dash.
            let (text, dashed) = text
                .split_once("  tip: to pass")
                .map_or((&*text, ""), |(head, _)| (head, "Put `--` before a prompt that starts with a dash. "));
            let lines = text.trim_start_matches("error: ").lines().filter(|line| !line.is_empty());
            let problem: Vec<_> =
                lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more")).collect();
            let cure = match &*first {
                "help" => as_prompt("help"),
                _ if !named || first == "run" => "See `elwood --help`.".into(),
                _ => format!("See `elwood help {first}`. {}", as_prompt(&first)),
            };
            Err(Failure::usage(format!("{}\n{dashed}{cure}", problem.join("\n"))))
        }
    }
}

#[test]
fn the_commands_are_well_formed() {
    Cli::command().debug_assert();
    whole().debug_assert();
}
