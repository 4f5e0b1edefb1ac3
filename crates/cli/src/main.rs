//! The `elwood` command.

mod args;
mod commands;
mod failure;
mod flags;
mod input;
mod output;
mod run;
mod scripted;
mod settings;
mod signals;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use args::{Action, Invocation};
use elwood_core::{Context, Listeners};
use failure::{Failure, Outcome};
use output::Report;
use signals::Signals;

/// What every command has to work with.
pub struct Process {
    pub context: Context,
    pub report: Report,
    pub signals: Signals,
}

fn main() -> ExitCode {
    let argv: Vec<OsString> = std::env::args_os().collect();
    let finished = tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
        let status = match commands::scripted_model::asked_for(&argv) {
            Some(args) => runtime.block_on(commands::scripted_model::serve(args)).map(|()| 0).map_err(io::Error::other),
            None => runtime.block_on(execute(&argv)),
        };
        // A thread may still be waiting for input that is no longer wanted.
        runtime.shutdown_background();
        status
    });
    finished.map_or_else(
        |error| {
            eprintln!("elwood: {error}");
            ExitCode::FAILURE
        },
        ExitCode::from,
    )
}

async fn execute(argv: &[OsString]) -> io::Result<u8> {
    let context = Context {
        helper: std::env::current_exe().and_then(std::fs::canonicalize)?.with_file_name("elwood-helper"),
        environment: std::env::vars_os().collect(),
        directory: Default::default(),
        keeps_state: false,
        listeners: Listeners::default(),
    };
    let signals = Signals::listen(&context.environment)?;
    let mut process = Process { context, report: Report::new(args::format_named(argv))?, signals };
    let status = match dispatch(&mut process, argv).await {
        Ok(status) => status,
        Err(failure) => process.report.conclude(Err(failure)).0,
    };
    Ok(process.report.flush(status, &mut process.signals).await)
}

/// Gives the exit status of a command that has reported its own end.
async fn dispatch(process: &mut Process, argv: &[OsString]) -> Outcome<u8> {
    let parsed = args::parse(argv).inspect_err(|_| {
        if args::format_named(argv).is_none() && argv.get(1).is_none_or(|word| word != "config") {
            // For its effect: a script that saved a format gets this failure in it too.
            let _ = settings::load(process, argv.iter().any(|word| word == "--no-defaults"), None);
        }
    });
    let action = match parsed? {
        Invocation::Action(action) => *action,
        Invocation::Print(text) => {
            process.report.print(&text);
            return Ok(0);
        }
    };
    process.context.directory = std::env::current_dir().map_err(|error| {
        Failure::runtime(format!("Could not use the current directory: {error}. Change to another."))
    })?;
    match action {
        Action::Run(flags) => {
            if let Some(word) = args::misplaced_command(argv, &flags.words) {
                process
                    .report
                    .warn("command_as_prompt", &format!("`{word}` is the prompt here. As a command, it goes first."));
            }
            run::run(process, flags).await
        }
        Action::Resume(flags) => run::run(process, flags.into_run()).await,
        Action::Interactive(flags) => commands::interactive::run(process, flags).await,
        Action::Doctor(flags) => commands::doctor::run(process, flags).await,
        Action::Sessions(flags) => commands::sessions::run(process, &flags),
        Action::Models(flags) => commands::models::run(process, flags).await.map(|()| 0),
        Action::Config(flags) => commands::config::run(process, flags).await.map(|()| 0),
        Action::Completions { shell } => {
            process.report.print(&args::completions(shell));
            Ok(0)
        }
    }
}
