//! Runs the scripted model for `elwood/testing`.
//!
//! Output is JSON lines. The first is `{url, env}`, or `{error}` when the arguments are refused. After it, each line
//! of input is answered with the array of requests so far. The end of input stops the model, so it cannot outlive its
//! parent.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Parser;
use elwood_scripted::{Model, RequestLog, Rules, prepare_home};
use serde::Serialize;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::mpsc;

#[derive(Parser, Debug)]
pub struct ModelArgs {
    /// The scratch home to prepare
    #[arg(long, value_name = "DIR")]
    home: PathBuf,
    /// A directory that both agents should trust; repeatable
    #[arg(long, value_name = "DIR")]
    trust: Vec<PathBuf>,
    /// A JSON file of scripted replies
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
}

pub fn asked_for(argv: &[OsString]) -> Option<ModelArgs> {
    (argv.get(1)? == "__scripted-model").then(|| ModelArgs::parse_from(&argv[1..]))
}

pub async fn serve(args: ModelArgs) -> Result<(), String> {
    let rules = args.rules.as_deref().map(Rules::load).transpose().map_err(refuse)?.unwrap_or_default();
    let (observer, mut observed) = mpsc::unbounded_channel();
    let model = Model::start(rules, Some(observer)).await.map_err(|error| format!("cannot listen: {error}"))?;
    let env = prepare_home(&args.home, model.url(), &args.trust).map_err(refuse)?;
    print(&json!({ "url": model.url(), "env": env }))?;

    let mut log = RequestLog::default();
    let mut input = BufReader::new(tokio::io::stdin()).split(b'\n');
    loop {
        tokio::select! {
            Some(request) = observed.recv() => log.push(request),
            line = input.next_segment() => {
                if line.map_err(|error| format!("cannot read stdin: {error}"))?.is_none() {
                    return Ok(());
                }
                // A request is queued before its reply is sent, so this covers every turn the parent saw end.
                while let Ok(request) = observed.try_recv() {
                    log.push(request);
                }
                print(&log.requests())?;
            }
        }
    }
}

fn refuse(error: impl ToString) -> String {
    let message = error.to_string();
    _ = print(&json!({ "error": message }));
    message
}

fn print(value: &impl Serialize) -> Result<(), String> {
    let mut line = serde_json::to_vec(value).map_err(|error| error.to_string())?;
    line.push(b'\n');
    io::stdout().write_all(&line).map_err(|error| format!("cannot write to stdout: {error}"))
}
