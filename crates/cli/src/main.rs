//! The `elwood` command.

mod args;
mod failure;
mod input;
mod model;
mod output;
mod run;

use std::process::ExitCode;

use args::Invocation;
use failure::Failure;

fn main() -> ExitCode {
    match args::parse(std::env::args_os().collect()).and_then(execute) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            output::note(&failure.message);
            ExitCode::from(failure.status)
        }
    }
}

fn execute(invocation: Invocation) -> Result<(), Failure> {
    let runtime = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| Failure::runtime(format!("Could not start: {error}")))
    };
    match invocation {
        Invocation::Print(text) => output::print(&text),
        Invocation::Model(args) => runtime()?.block_on(model::serve(args)).map_err(Failure::runtime),
        Invocation::Run(args) => {
            let prompt = input::prompt(&args.prompt)?;
            runtime()?.block_on(run::run(args, prompt))
        }
    }
}
