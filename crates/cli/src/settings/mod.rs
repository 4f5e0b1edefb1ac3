//! From flags, variables and the config to what a run does.

pub mod config;
mod decider;
pub mod keys;
pub mod launch;
pub mod layers;
pub mod posture;
mod setup;

use std::time::Duration;

use decider::Answerer;
use elwood_core::{Approval, Context, Decider};
use launch::{Launch, Purpose};
use layers::{Layers, Setting};

use crate::Process;
use crate::failure::{Failure, Outcome};
use crate::flags::{RunFlags, switch};
use crate::output::Format;

/// Reads the defaults, and settles the output format first, so that every later failure is reported in it.
pub fn load(process: &mut Process, no_defaults: bool, output: Option<&str>) -> Outcome<Layers> {
    let variable = process.context.environment.get(std::ffi::OsStr::new(keys::OUTPUT.variable.unwrap_or_default()));
    let early = output.or(variable.filter(|_| !no_defaults).and_then(|text| text.to_str())).and_then(Format::named);
    process.report.format = early.unwrap_or_default();
    let mut layers = Layers::load(&process.context, no_defaults)?;
    let output = layers.pick(&keys::OUTPUT, output)?.or_default("text");
    process.report.format = layers.show("output", output).text().as_deref().and_then(Format::named).unwrap_or_default();
    Ok(layers)
}

/// All of a run that can be settled without looking for an agent.
pub struct Run {
    pub layers: Layers,
    pub timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    pub stream: bool,
    pub verbose: bool,
    pub persona: Option<String>,
    pub on_complete: Option<String>,
    max_interactions: Option<u32>,
    answerer: Option<Answerer>,
}

impl Run {
    pub fn resolve(flags: &RunFlags, process: &mut Process) -> Outcome<Self> {
        if flags.ephemeral && flags.resume.is_none() {
            return Err(Failure::usage(
                "--ephemeral goes only with --resume. A new session is removed unless you pass --keep.",
            ));
        }
        let mut layers = load(process, flags.session.no_defaults, flags.output.as_deref())?;
        let stream = layers.pick(&keys::STREAM, switch(flags.stream, flags.no_stream))?.or_default(false);
        let verbose = layers.pick(&keys::VERBOSE, switch(flags.verbose, flags.no_verbose))?.or_default(false);
        let answerer = decider::resolve(&flags.decider, &mut layers)?;
        check_conflicts(flags, process.report.format, &stream, &verbose, matches!(answerer, Some(Answerer::Person)))?;
        layers.show("debug", Setting::flag(flags.debug, flags.debug));
        layers.show("head", Setting::flag(flags.head, flags.head));
        let persona = if flags.resume.is_some() {
            Setting::unset()
        } else {
            layers.pick(&keys::PERSONA, flags.persona.as_deref())?
        };
        let max_interactions = layers.pick(&keys::MAX_INTERACTIONS, flags.max_interactions.as_deref())?;
        let on_complete = layers.pick(&keys::ON_COMPLETE, None)?;
        Ok(Self {
            timeout: layers.duration(&keys::TIMEOUT, flags.timeout.as_deref())?,
            idle_timeout: layers.duration(&keys::IDLE_TIMEOUT, flags.idle_timeout.as_deref())?,
            stream: layers.show("stream", stream).is_on(),
            verbose: layers.show("verbose", verbose).is_on(),
            persona: layers.show("persona", persona).text(),
            on_complete: layers.show("onComplete", on_complete).text(),
            max_interactions: layers.show("maxInteractions", max_interactions).value.as_u64().map(|count| count as u32),
            answerer,
            layers,
        })
    }

    pub fn asks_person(&self) -> bool {
        matches!(self.answerer, Some(Answerer::Person))
    }

    pub async fn launch(&mut self, flags: &RunFlags, context: &Context) -> Outcome<Launch> {
        let purpose = Purpose {
            resume: flags.resume.as_deref(),
            keep: flags.keep || (flags.resume.is_some() && !flags.ephemeral),
            approval: Some(if self.answerer.is_some() { Approval::Gated } else { Approval::Auto }),
        };
        let mut launch = launch::resolve(&flags.session, purpose, &mut self.layers, context).await?;
        if let Some(Answerer::Decider(decider)) = &self.answerer {
            launch.options.decider = Some(decider.clone());
        }
        if let Some(Decider::Rule { deny_patterns }) = &mut launch.options.decider {
            *deny_patterns = posture::merged(&launch.deny_patterns, std::mem::take(deny_patterns).into_iter());
        }
        (launch.options.max_interactions, launch.options.max_tokens) = (self.max_interactions, flags.max_tokens);
        launch.options.validate()?;
        Ok(launch)
    }
}

fn check_conflicts(flags: &RunFlags, format: Format, stream: &Setting, verbose: &Setting, asks: bool) -> Outcome<()> {
    // Each is how to name it and how to be rid of it, if it is on.
    let inherited = |setting: &Setting, key: &keys::Key| {
        let off = if setting.source == layers::Source::Flag {
            "Drop one of them"
        } else {
            &format!("Pass --no-{}", key.name)
        };
        setting.is_on().then(|| (setting.origin(key), off.to_owned()))
    };
    let plain = |on: bool, name: &str| on.then(|| (name.to_owned(), "Drop one of them".to_owned()));
    let (stream, verbose) = (inherited(stream, &keys::STREAM), inherited(verbose, &keys::VERBOSE));
    let pairs = [
        (&stream, format != Format::Text, "JSON output"),
        (&stream, flags.schema.is_some(), "--schema"),
        (&stream, flags.head, "--head"),
        (&verbose, flags.head, "--head"),
        (&plain(flags.debug, "--debug"), flags.head, "--head"),
        (&plain(format == Format::Jsonl, "JSONL output"), flags.head, "--head"),
        (&plain(asks, "The ask decider"), flags.head, "--head"),
    ];
    match pairs.into_iter().find_map(|(one, on, other)| one.as_ref().filter(|_| on).zip(Some(other))) {
        Some(((one, cure), other)) => Err(Failure::usage(format!("{one} cannot be combined with {other}. {cure}."))),
        None => Ok(()),
    }
}
