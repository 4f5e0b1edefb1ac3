//! One prompt and its answer.

mod ask;
pub mod deadline;
mod denials;
pub mod head;
mod idle;
mod narrate;
mod on_complete;
pub mod session;
mod stream;
pub mod watch;

use ask::Asker;
use deadline::Deadline;
use elwood_core::{CallId, Code, Command, Image, Reply, TurnRequest, inspect};
use head::Head;
use idle::Idle;
use serde_json::json;
use session::Running;
use stream::Stream;
use watch::{Attention, View};

use crate::failure::{Failure, Outcome};
use crate::flags::RunFlags;
use crate::output::line::Line;
use crate::output::{Format, Summary};
use crate::settings::launch::Launch;
use crate::{Process, commands, input, settings};

pub async fn run(process: &mut Process, flags: RunFlags) -> Outcome<u8> {
    let mut settings = settings::Run::resolve(&flags, process)?;
    (process.report.verbose, process.report.debug) = (settings.verbose || flags.debug, flags.debug);
    let mut attention = Attention { stream: settings.stream.then(Stream::default), ..Attention::default() };
    if flags.head && !flags.dry_run {
        Head::check("--head")?;
        attention.view = View::Shown;
    }
    if settings.asks_person() && !flags.dry_run {
        attention.asker = Some(Asker::new(&process.report.stderr)?);
    }
    let mut request = read_request(process, &flags).await?;

    attention.deadline = Deadline::after(settings.timeout);
    process.report.line = Line::new(&process.report.stderr, &process.context.environment).filter(|_| !flags.head);
    let context = process.context.clone();
    let launch = attention.deadline.bound(process, settings.launch(&flags, &context)).await?;
    process.report.summary.agent = Some(launch.options.agent);
    let workspace = launch.options.cwd.clone().unwrap_or_default();
    request.images =
        flags.image.iter().map(|path| Image { path: Some(workspace.join(path)), ..Image::default() }).collect();
    request.check()?;
    if flags.dry_run {
        let installed =
            attention.deadline.bound(process, async { Ok(inspect(&launch.options, &context).await?) }).await?;
        let more = json!({ "executable": installed.path.to_string_lossy(), "version": installed.version, "prompt": request.prompt });
        commands::config::show_settings(&mut process.report, "dry-run", &settings.layers, &more);
        return Ok(0);
    }
    flags.log.as_deref().map(|path| process.report.open_log(path)).transpose()?;

    attention.idle = settings.idle_timeout.map(Idle::new);
    request.text_only = !settings.stream && !process.report.wants_records();
    (request.partial, request.denials) = (settings.stream, true);
    let outcome = converse(process, launch, attention, settings.persona.take(), request).await;
    let denied = process.report.summary.denials.len();
    let outcome = outcome.and_then(|()| match denied {
        1.. if flags.fail_on_denied => Err(Failure::new(
            1,
            "tool_denied",
            format!("--fail-on-denied is set, and tool calls were denied: {denied}."),
        )),
        _ => Ok(()),
    });
    let (status, record) = process.report.conclude(outcome);
    if let Some(command) = &settings.on_complete {
        let completed = on_complete::Completed { status, record, workspace: &workspace, log: flags.log.as_deref() };
        on_complete::run(process, command, completed).await;
    }
    Ok(status)
}

async fn read_request(process: &mut Process, flags: &RunFlags) -> Outcome<TurnRequest> {
    let expects_input = flags.require_stdin || (flags.words.is_empty() && flags.prompt_file.is_none());
    if !expects_input && Deadline::default().bound(process, input::aside(|| Ok(input::is_silent()))).await? {
        process
            .report
            .warn("stdin_open", "Waiting for piped input. If there is none, close stdin, as `< /dev/null` does.");
    }
    let (words, file, schema, required) =
        (flags.words.clone(), flags.prompt_file.clone(), flags.schema.clone(), flags.require_stdin);
    let read = move || {
        let schema = schema.map(|path| input::json_file("--schema", &path)).transpose()?;
        Ok(TurnRequest { prompt: input::prompt(&words, file, required)?, schema, ..TurnRequest::default() })
    };
    Deadline::default().bound(process, input::aside(read)).await
}

async fn converse(
    process: &mut Process,
    launch: Launch,
    attention: Attention,
    persona: Option<String>,
    request: TurnRequest,
) -> Outcome<()> {
    let (decided, has_schema) =
        (attention.asker.is_some() || launch.options.decider.is_some(), request.schema.is_some());
    let mut running = Running::start(process, launch, attention).await?;
    let mut outcome = Ok(());
    if let Some(prompt) = persona {
        let call = running.watch.begin(Command::Turn(TurnRequest {
            prompt,
            text_only: true,
            denials: true,
            ..TurnRequest::default()
        }));
        outcome = turn(&mut running, call).await;
    }
    if outcome.is_ok() {
        let call = running.watch.begin(Command::Turn(request));
        running.watch.told = Some(call);
        outcome = turn(&mut running, call).await;
    }
    running.watch.let_go().await;
    let was_cut = outcome.as_ref().is_err_and(|failure| failure.status >= Failure::TIMEOUT);
    let politely = !was_cut || running.watch.interrupt().await;
    // The answer does not wait for the agent's exit, unless it takes that to have any.
    let is_whole = !was_cut || collect(&mut running);
    if is_whole {
        answer(&mut running, has_schema);
    }
    let outcome = running.close(outcome, politely).await;
    if !is_whole {
        collect(&mut running);
        answer(&mut running, has_schema);
    }
    denials::tell(&mut running.watch.process.report, &running.options, decided);
    outcome
}

async fn turn(running: &mut Running<'_>, call: CallId) -> Outcome<()> {
    let result = running.watch.settled(call).await?;
    let is_asked_for = running.watch.told == Some(call);
    let summary = &mut running.watch.process.report.summary;
    summarize(summary, &result);
    if !is_asked_for {
        (summary.response, summary.usage) = Default::default();
    }
    match result {
        Ok(Reply::Turn(turn)) if turn.outcome == elwood_core::Outcome::Completed => Ok(()),
        // On some agents a denial with no reason ends the turn.
        Ok(_) => Err(Failure::new(1, Code::TurnFailed, "The agent stopped the turn before it had answered.")),
        Err(error) => Err(running.failure(error)),
    }
}

/// Takes what there is of a turn that was no longer waited for, and tells whether it had settled.
fn collect(running: &mut Running<'_>) -> bool {
    let result = running.watch.told.and_then(|call| running.watch.result(call));
    result.map(|result| summarize(&mut running.watch.process.report.summary, &result)).is_some()
}

fn summarize(summary: &mut Summary, result: &elwood_core::Result<Reply>) {
    match result.clone() {
        Ok(Reply::Turn(turn)) => {
            (summary.response, summary.usage, summary.json) = (turn.text, Some(turn.usage), turn.json);
            summary.denials.extend(turn.denials);
        }
        Ok(_) => {}
        Err(mut error) => {
            let mut take = |name| error.details.remove(name).unwrap_or_default();
            summary.response = serde_json::from_value(take("response")).unwrap_or_default();
            summary.denials.extend(serde_json::from_value::<Vec<_>>(take("denials")).unwrap_or_default());
        }
    }
}

fn answer(running: &mut Running<'_>, has_schema: bool) {
    let report = &mut running.watch.process.report;
    report.end_line();
    let response = report.summary.response.clone();
    match running.watch.attention.stream.take() {
        _ if report.format != Format::Text => {}
        Some(stream) if stream.has_begun => report.print("\n"),
        _ if has_schema && report.summary.json.is_some() => report.print_json(&response),
        _ if has_schema || response.is_empty() => {}
        _ => report.print(&(response + "\n")),
    }
}
