//! A live session, and all that the command attends to while it waits for one.

use std::collections::HashMap;
use std::future::pending;
use std::num::NonZeroU32;

use elwood_core::*;
use signal_hook::consts::{SIGHUP, SIGINT};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until, timeout};

use super::ask::Asker;
use super::deadline::Deadline;
use super::head::{Head, has_control};
use super::idle::Idle;
use super::narrate;
use super::stream::Stream;
use crate::Process;
use crate::failure::{Failure, Outcome};
use crate::output::line::FRAME;
use crate::signals::Signal;

/// An interrupted agent stops its turn. After that it is ended anyway.
const INTERRUPT_MS: u32 = 3000;
/// For commands whose result nobody waits for.
const UNHEEDED: CallId = CallId::MAX;

#[derive(Default)]
pub struct Attention {
    pub deadline: Deadline,
    pub idle: Option<Idle>,
    pub asker: Option<Asker>,
    pub stream: Option<Stream>,
    pub view: View,
    /// The command itself answers dialogs.
    pub answers: bool,
    /// A handler of `PreToolUse`.
    pub guard: Option<fn(&Hook) -> serde_json::Value>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum View {
    #[default]
    Hidden,
    Shown,
    /// Shown, and the person's keys go to the agent.
    Shared,
}

enum Said {
    Event(Event),
    Hook(HookId, Hook),
}

struct Relay(UnboundedSender<Said>);

impl Host for Relay {
    fn emit(&mut self, event: Event) {
        let _ = self.0.send(Said::Event(event));
    }

    fn call_handler(&mut self, id: HookId, hook: Hook) {
        let _ = self.0.send(Said::Hook(id, hook));
    }
}

pub struct Watch<'a> {
    pub process: &'a mut Process,
    pub attention: Attention,
    /// The call whose steps are reported.
    pub told: Option<CallId>,
    pub launched: Option<Started>,
    pub exit: Option<Exit>,
    pub was_ready: bool,
    pub status: Status,
    pub dialogs: Vec<Dialog>,
    session: Session,
    events: UnboundedReceiver<Said>,
    head: Option<Head>,
    settled: HashMap<CallId, Result<Reply>>,
    last_call: CallId,
    next_tick: Instant,
    closing: bool,
}

impl<'a> Watch<'a> {
    pub fn start(
        process: &'a mut Process,
        mut options: Options,
        keeps_state: bool,
        attention: Attention,
    ) -> Outcome<Self> {
        let (shown, attended) = (
            attention.view != View::Hidden,
            attention.view == View::Shared || attention.asker.is_some() || attention.answers,
        );
        let hooks = attention.guard.iter().map(|_| "PreToolUse".into()).collect();
        let listeners = Listeners { hooks, output: shown, attended, ..Listeners::default() };
        options.initial_size = Head::size().filter(|_| shown);
        let head = shown.then(|| Head::open(process.report.stderr.clone())).transpose();
        let head = head.map_err(|error| Failure::runtime(format!("Could not take over the terminal: {error}")))?;
        let (host, events) = unbounded_channel();
        let session =
            Session::start(options, Context { keeps_state, listeners, ..process.context.clone() }, Relay(host))?;
        Ok(Self {
            process,
            attention,
            told: None,
            launched: None,
            exit: None,
            was_ready: false,
            session,
            events,
            head,
            status: Status::Starting,
            dialogs: Vec::new(),
            settled: HashMap::new(),
            last_call: START_CALL,
            next_tick: Instant::now(),
            closing: false,
        })
    }

    pub fn begin(&mut self, command: Command) -> CallId {
        self.last_call += 1;
        if let Err(error) = self.session.call(self.last_call, command) {
            self.settled.insert(self.last_call, Err(error));
        }
        self.last_call
    }

    /// The outer error is why the command stopped waiting.
    pub async fn settled(&mut self, call: CallId) -> Outcome<Result<Reply>> {
        loop {
            if let Some(result) = self.result(call) {
                return Ok(result);
            }
            self.step().await?;
        }
    }

    pub fn result(&mut self, call: CallId) -> Option<Result<Reply>> {
        self.settled.remove(&call)
    }

    /// Deals with one thing.
    pub async fn step(&mut self) -> Outcome<()> {
        let Attention { deadline, idle, asker, .. } = &mut self.attention;
        let ticks = idle.is_some() || self.process.report.line.is_some();
        let keys = async { if let Some(head) = &self.head { head.keys().await } else { pending().await } };
        let answer = async { if let Some(asker) = asker { asker.answer().await } else { pending().await } };
        tokio::select! {
            event = self.events.recv() => match event {
                Some(Said::Event(event)) => self.take(event),
                Some(Said::Hook(id, hook)) => {
                    let result = Ok(self.attention.guard.map(|guard| guard(&hook)).unwrap_or_default());
                    self.tell(Command::HookResult { id, result });
                    Ok(())
                }
                None => Err(Code::SessionNotRunning.error("The session has ended.").into()),
            },
            signal = self.process.signals.any() => match signal {
                Signal::End(failure) => Err(failure),
                Signal::Resized => {
                    Head::size().filter(|_| self.head.is_some()).into_iter().for_each(|size| self.tell(Command::Resize(size)));
                    Ok(())
                }
            },
            failure = deadline.passed() => Err(failure),
            () = self.process.report.stdout.until(|left| left.error.is_some()), if !self.closing => {
                self.process.report.output_failure().map_or(Ok(()), Err)
            }
            keys = keys => self.press(keys.ok_or_else(|| Failure::signal(SIGHUP))?),
            answer = answer => answer.map(|(id, answer)| self.tell(Command::AnswerDialog { id, answer: serde_json::json!(answer) })),
            () = sleep_until(self.next_tick), if ticks => self.tick(),
        }
    }

    pub fn tell(&self, command: Command) {
        let _ = self.session.call(UNHEEDED, command);
    }

    fn press(&self, keys: Vec<u8>) -> Outcome<()> {
        match self.attention.view {
            // The agent would suspend itself on a terminal where no shell could wake it.
            View::Shared if has_control(&keys, b'z') => {}
            View::Shared => self.tell(Command::SendKeys(keys)),
            _ if has_control(&keys, b'c') => return Err(Failure::signal(SIGINT)),
            _ => {}
        }
        Ok(())
    }

    fn tick(&mut self) -> Outcome<()> {
        self.next_tick = Instant::now() + FRAME;
        if !self.attention.asker.as_ref().is_some_and(Asker::is_asking) {
            self.process.report.tick();
        }
        let idle = self.attention.idle.as_mut().filter(|_| self.dialogs.is_empty());
        idle.map_or(Ok(()), |idle| idle.check(&self.session.snapshot().lines))
    }

    fn take(&mut self, event: Event) -> Outcome<()> {
        let report = &mut self.process.report;
        narrate::event(report, &event);
        if let Some(idle) = self.attention.idle.as_mut().filter(|_| !matches!(event, Event::Output { .. })) {
            idle.reset();
        }
        match event {
            Event::Launched(started) => self.launched = Some(started),
            Event::Exit(exit) => self.exit = Some(exit),
            Event::Status { status } => {
                (self.status, self.was_ready) = (status, self.was_ready || status == Status::Ready)
            }
            Event::Settled { call: UNHEEDED, result: Err(error) } if error.code == Code::DialogAnswerFailed => {
                return Err(error.into());
            }
            Event::Settled { call, result } => drop(self.settled.insert(call, result)),
            Event::Output { data, .. } => {
                let drawn = self.head.as_mut().map_or(Ok(()), |head| head.draw(data));
                report.stderr_stalled |= drawn.is_err();
                drawn?;
            }
            Event::Progress { call, progress: Progress::Turn(step) } if self.told == Some(call) => {
                narrate::step(report, &step);
                match (&mut self.attention.stream, &step) {
                    (Some(stream), TurnEvent::Text { text }) => report.print(&stream.whole(text)),
                    (Some(stream), TurnEvent::TextDelta { text, message }) => {
                        report.print(&stream.piece(*message, text))
                    }
                    _ => {}
                }
            }
            Event::Dialog { request, phase, .. } => {
                let raised = phase == "raised";
                self.dialogs.retain(|dialog| dialog.id != request.id);
                self.dialogs.extend(raised.then(|| (*request).clone()));
                match &mut self.attention.asker {
                    Some(asker) if raised => asker.raised(*request),
                    Some(asker) => asker.closed(&request.id),
                    None => {}
                }
            }
            _ => {}
        }
        // A dialog that Elwood answers by itself never blocks.
        if let Some(asker) =
            self.attention.asker.as_mut().filter(|asker| asker.has_waiting() && self.status == Status::Blocked)
        {
            report.line.iter_mut().for_each(crate::output::line::Line::erase);
            asker.ask();
        }
        Ok(())
    }

    /// Gives the terminal back, and from here on attends only to the session and to signals.
    pub async fn let_go(&mut self) {
        self.closing = true;
        self.attention = Attention { stream: self.attention.stream.take(), ..Attention::default() };
        self.session.stop_viewing();
        if let Some(mut head) = self.head.take() {
            head.restore_screen();
            let report = &mut self.process.report;
            report.stderr_stalled |= timeout(limits::KEY_EFFECT, report.stderr.drained()).await.is_err();
        }
    }

    /// Stops the turn, so that the agent saves what it has written. False if a further signal cut that short.
    pub async fn interrupt(&mut self) -> bool {
        if !self.was_ready {
            return true;
        }
        self.process.report.doing("Stopping (Ctrl+C to kill)");
        let call = self.begin(Command::Interrupt { timeout_ms: NonZeroU32::new(INTERRUPT_MS), clear_queue: true });
        self.settled(call).await.is_ok()
    }

    /// Ends the agent and all that it started. A signal meanwhile turns a polite end into a kill.
    pub async fn end(&mut self, politely: bool) -> Result<()> {
        for command in [Command::Stop {}, Command::Kill {}].into_iter().skip(usize::from(!politely)) {
            let call = self.begin(command);
            if let Ok(result) = self.settled(call).await {
                // A launch that failed has left nothing to end.
                return result.map(drop).or_else(|error| if self.launched.is_some() { Err(error) } else { Ok(()) });
            }
        }
        Ok(())
    }
}
