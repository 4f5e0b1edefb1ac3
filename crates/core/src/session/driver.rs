//! The task that owns a session. It does the I/O, and leaves every decision to the machine.

use std::collections::HashMap;
use std::future::pending;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use elwood_helper::EDITOR_TOPIC;
use tokio::io::Interest;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::deciding::{Deciding, Verdict};
use super::output::Output;
use super::recorder::Recorder;
use super::start::State;
use super::{Link, Shared};
use crate::activity::epoch_ms;
use crate::hooks::server::{Request, Responder, Server};
use crate::machine::{Clock, Effect, Machine, Setup};
use crate::process::home::Home;
use crate::process::launcher::{Ended, Launcher};
use crate::process::pty::Pty;
use crate::screen::Fed;
use crate::transcript::{Line, Tail};
use crate::{CallId, Code, Command, Event, HookId, Image, Result, Warning, limits};

const READ_BYTES: usize = 16 << 10;
/// Reads of the terminal in one go, so that a flood leaves room for commands and hooks.
const READS_AT_ONCE: usize = 16;
/// More than a terminal can hold. Only a descendant that outlived the agent could go on writing after that.
const READS_AT_EXIT: usize = 1024;

/// All that exists only while the agent does. The launcher goes first, since it uses the home.
pub struct Process {
    pub launcher: Launcher,
    pub pty: Pty,
    pub server: Server,
    pub home: Home,
    pub deciding: Deciding,
    pub recorder: Option<Recorder>,
}

pub struct Driver {
    machine: Machine,
    link: Link,
    shared: Arc<Shared>,
    state: State,
    process: Option<Process>,
    terminal_open: bool,
    /// The last read did not empty the terminal.
    more_output: bool,
    output: Output,
    /// Since when the screen has changed without the machine being shown it.
    unseen: Option<Instant>,
    looked: Instant,
    tail: Option<Tail>,
    transcript_changed: Arc<Notify>,
    responders: HashMap<HookId, Responder>,
    last_hook: HookId,
    image_copies: Vec<PathBuf>,
    epoch: Instant,
    buffer: Box<[u8]>,
}

enum Wake {
    Command(CallId, Command),
    Request(Request),
    Ended(Ended),
    Verdict(Verdict),
    Transcript,
    Other,
}

impl Driver {
    pub fn new(setup: Setup, state: State, process: Process, shared: Arc<Shared>, link: Link) -> Self {
        Self {
            machine: Machine::new(setup, Clock::default()),
            link,
            output: Output::new(shared.clone()),
            shared,
            state,
            process: Some(process),
            terminal_open: true,
            more_output: false,
            unseen: None,
            looked: Instant::now(),
            tail: None,
            transcript_changed: Arc::default(),
            responders: HashMap::new(),
            last_hook: 0,
            image_copies: Vec::new(),
            epoch: Instant::now(),
            buffer: vec![0; READ_BYTES].into(),
        }
    }

    /// Runs until the handle is dropped, since some commands still work after the agent's end.
    pub async fn run(mut self) {
        self.act();
        while let Some(wake) = self.wait().await {
            self.machine.clock.set(self.epoch.elapsed(), epoch_ms(SystemTime::now()));
            // Whatever happened is judged against the screen and the transcript as they are now.
            let signs = self.read_terminal(if matches!(wake, Wake::Ended(_)) { READS_AT_EXIT } else { READS_AT_ONCE });
            if signs || !matches!(wake, Wake::Other | Wake::Command(..)) || self.polls_transcript() {
                self.read_transcript();
            }
            // Ahead of all else, since somebody may be waiting for the echo of a key.
            self.flush_due_output();
            self.show_screen(signs || !matches!(wake, Wake::Other));
            match wake {
                Wake::Command(call, command) => self.command(call, command),
                Wake::Request(request) => self.request(request),
                Wake::Ended(ended) => self.end(ended),
                Wake::Verdict((id, answer)) => self.machine.handle_verdict(&id, answer.map(Some)),
                Wake::Transcript | Wake::Other => {}
            }
            self.act();
            tokio::task::coop::consume_budget().await;
        }
        self.link.failure = Some(Code::SessionNotRunning.error("The session has ended."));
    }

    fn polls_transcript(&self) -> bool {
        self.tail.as_ref().is_some_and(|tail| !tail.is_watched()) && self.machine.awaits_records()
    }

    async fn wait(&mut self) -> Option<Wake> {
        let now = self.epoch + self.machine.clock.now();
        let deadlines = [
            self.machine.deadline().and_then(|wait| now.checked_add(wait)),
            self.output.due(),
            self.unseen.map(|since| self.next_look(since)).filter(|_| self.output.has_room()),
            self.polls_transcript().then(|| now + limits::TRANSCRIPT_POLL),
        ];
        let deadline = deadlines.into_iter().flatten().min();
        let timer = async { if let Some(deadline) = deadline { sleep_until(deadline).await } else { pending().await } };
        let Some(Process { launcher, pty, server, deciding, .. }) = &mut self.process else {
            return self.link.next_command().await.map(|(call, command)| Wake::Command(call, command));
        };
        let reads = (self.terminal_open && self.output.has_room()).then_some(Interest::READABLE);
        let writes = (self.terminal_open && pty.unwritten() > 0).then_some(Interest::WRITABLE);
        let interest = reads.into_iter().chain(writes).reduce(Interest::add);
        let file = pty.file();
        let terminal = async {
            let Some(interest) = interest else { return pending().await };
            // Readiness is cleared ahead of reading. `read_terminal` comes back by itself if it leaves any behind.
            drop(file.ready(interest).await.map(|mut ready| ready.clear_ready()));
        };
        let behind = self.more_output && self.output.has_room();
        Some(tokio::select! {
            command = self.link.next_command() => command.map(|(call, command)| Wake::Command(call, command))?,
            request = server.next() => Wake::Request(request),
            verdict = deciding.next() => Wake::Verdict(verdict),
            ended = launcher.ended() => Wake::Ended(ended),
            () = self.transcript_changed.notified() => Wake::Transcript,
            () = self.shared.acknowledged.notified() => Wake::Other,
            () = terminal => Wake::Other,
            () = timer => Wake::Other,
            () = std::future::ready(()), if behind => Wake::Other,
        })
    }

    /// Tells whether the CLI said anything of its state.
    fn read_terminal(&mut self, most_reads: usize) -> bool {
        let mut signs = false;
        self.more_output = self.terminal_open;
        for _ in 0..most_reads {
            let Some(process) = &mut self.process else { break };
            process.pty.flush();
            if !self.more_output || !(self.output.has_room() || most_reads == READS_AT_EXIT) {
                break;
            }
            let count = process.pty.read(&mut self.buffer);
            self.terminal_open = count != Some(0);
            self.more_output = count.is_some_and(|count| count > 0);
            if let Some(count) = count {
                let buffer = std::mem::take(&mut self.buffer);
                signs |= self.draw(&buffer[..count]);
                self.buffer = buffer;
            }
        }
        signs
    }

    /// Empty `bytes` are the end of output.
    fn draw(&mut self, bytes: &[u8]) -> bool {
        self.record(|recorder| recorder.output(bytes));
        let (mut fed, mut screen) = (Fed::default(), self.shared.screen.lock());
        if bytes.is_empty() {
            screen.finish(&mut fed)
        } else {
            screen.feed(bytes, &mut fed)
        }
        // Still under the lock, so that a new viewer gets each byte either in its replay or live.
        self.output.add(&fed.output, screen.end(), &mut self.link);
        drop(screen);
        self.unseen.get_or_insert_with(Instant::now);
        if let Some(process) = self.process.as_mut().filter(|process| process.pty.unwritten() < limits::UNWRITTEN_BYTES)
        {
            process.pty.write(fed.answers.as_bytes());
        }
        let signs = !fed.signs.is_empty();
        fed.signs.into_iter().for_each(|sign| self.machine.handle_sign(sign));
        signs
    }

    /// When to read a screen that has been changing since `since`.
    fn next_look(&self, since: Instant) -> Instant {
        let unfinished = self.more_output || self.shared.screen.lock().in_frame();
        if unfinished { since + limits::FRAME } else { self.looked + self.machine.patience() }
    }

    /// With `at_once`, something has happened that is to be judged against the screen.
    fn show_screen(&mut self, at_once: bool) {
        if self.more_output {
            self.unseen.get_or_insert_with(Instant::now);
        }
        let Some(since) = self.unseen else { return };
        let screen = self.shared.screen.lock();
        let unfinished = (screen.in_frame() || self.more_output) && since.elapsed() < limits::FRAME;
        let too_soon = !at_once && self.looked.elapsed() < self.machine.patience();
        if unfinished || too_soon || (self.more_output && !self.output.has_room()) {
            return self.machine.handle_view(None, Vec::new());
        }
        self.looked = Instant::now();
        let (agent, grid) = (self.state.record.agent.agent(), screen.grid());
        self.machine
            .handle_view(Some(agent.view(grid)), if self.machine.wants_lines() { grid.lines() } else { Vec::new() });
        self.unseen = self.more_output.then(Instant::now);
    }

    fn read_transcript(&mut self) {
        let mut recorder = self.process.as_mut().and_then(|process| process.recorder.as_mut());
        let take = |line: Line<'_>| {
            if let (Some(recorder), Line::Whole(record)) = (&mut recorder, &line) {
                recorder.transcript(record);
            }
            self.machine.handle_line(line);
        };
        let read = self.tail.as_mut().map(|tail| tail.read(&mut self.buffer, take));
        if let Some(Err(error)) = read {
            self.machine.handle_transcript_error(&error);
        }
    }

    fn record(&mut self, add: impl FnOnce(&mut Recorder)) {
        let Some(recorder) = self.process.as_mut().and_then(|process| process.recorder.as_mut()) else { return };
        add(recorder);
        if let Some(error) = recorder.failure.take() {
            let message = format!("The recording has stopped: {error}");
            self.machine.handle_warning(Warning::new(self.state.record.agent, "lifecycle", "record_failed", message));
        }
    }

    fn command(&mut self, call: CallId, command: Command) {
        let unwritten = self.process.as_ref().map_or(0, |process| process.pty.unwritten());
        match &command {
            Command::SendKeys(keys) if unwritten + keys.len() > limits::UNWRITTEN_BYTES => {
                let error =
                    Code::InputQueueFull.error("Over 16 MiB of keys would be waiting for the agent to read them.");
                self.link.emit(Event::Settled { call, result: Err(error) });
            }
            // Until then, a script that starts the agent may have other children.
            Command::Ready {} if self.machine.was_ready() => {
                let program = self.state.record.agent.name();
                if self.process.as_mut().is_some_and(|process| process.launcher.is_dying(program)) {
                    self.machine.handle_dying();
                }
                self.machine.handle_command(call, command);
            }
            _ => self.machine.handle_command(call, command),
        }
    }

    fn request(&mut self, Request { topic, body, responder }: Request) {
        self.last_hook = self.last_hook.wrapping_add(1);
        self.responders.insert(self.last_hook, responder);
        if topic == EDITOR_TOPIC {
            self.machine.handle_editor(self.last_hook);
        } else {
            self.record(|recorder| recorder.hook(&body));
            self.machine.handle_hook(self.last_hook, &topic, &body);
        }
    }

    fn end(&mut self, ended: Ended) {
        self.draw(b"");
        self.output.flush(&mut self.link);
        let lines = self.shared.screen.lock().grid().lines();
        self.machine.handle_end(ended, &lines);
        // Saving the conversation's id needs the lock, and whoever hears of the end may resume at once.
        let effects: Vec<Effect> = std::iter::from_fn(|| self.machine.poll_effect()).collect();
        let (events, work): (Vec<_>, Vec<_>) =
            effects.into_iter().partition(|effect| matches!(effect, Effect::Emit(_)));
        work.into_iter().for_each(|effect| self.perform(effect));
        (self.process, self.tail, self.unseen, self.buffer) = (None, None, None, Box::default());
        self.responders.clear();
        if self.machine.was_refused() {
            self.state.discard_if_new();
        }
        self.state.store.iter_mut().for_each(|store| store.unlock());
        events.into_iter().for_each(|effect| self.perform(effect));
    }

    fn act(&mut self) {
        loop {
            self.machine.advance();
            let mut answered = false;
            while let Some(effect) = self.machine.poll_effect() {
                answered |= !matches!(effect, Effect::Emit(_) | Effect::Write(_) | Effect::Answer(..));
                self.perform(effect);
            }
            if !answered {
                break;
            }
        }
        self.flush_due_output();
    }

    fn flush_due_output(&mut self) {
        if self.output.due().is_some_and(|due| due <= Instant::now()) {
            self.output.flush(&mut self.link);
        }
    }

    fn perform(&mut self, effect: Effect) {
        self.record(|recorder| recorder.effect(&effect));
        match (effect, &mut self.process) {
            (Effect::Emit(event), _) => {
                if matches!(event, Event::Settled { .. } | Event::Status { .. }) {
                    self.output.flush(&mut self.link);
                }
                self.link.emit(event);
            }
            (Effect::Write(keys), Some(process)) => process.pty.write(&keys),
            (Effect::Order(order), Some(process)) => process.launcher.order(order),
            (Effect::Resize(size), Some(process)) => {
                self.output.flush(&mut self.link);
                self.shared.screen.lock().resize(size);
                process.pty.resize(size);
                self.link.emit(Event::Resized(size));
            }
            (Effect::Draw(output), _) => drop((!output.is_empty()).then(|| self.draw(&output))),
            (Effect::Answer(id, reply), _) => drop(self.responders.remove(&id).map(|responder| responder.reply(reply))),
            (Effect::CallHandler(id, hook), _) => self.link.host.call_handler(id, hook),
            (Effect::Decide { dialog, task, limit }, Some(process)) => {
                process
                    .deciding
                    .ask(*dialog, task, limit)
                    .into_iter()
                    .for_each(|dialog| self.link.host.call_decider(dialog));
            }
            (Effect::StopDeciding(id), Some(process)) => process.deciding.stop(&id),
            (Effect::Follow { transcript, skip_existing }, _) => {
                self.tail = Some(Tail::new(transcript, skip_existing, self.transcript_changed.clone()));
                self.read_transcript();
            }
            (Effect::Stage { images, spill }, Some(process)) => {
                let staged = stage(images, spill, &self.state, &process.home, &mut self.image_copies);
                self.machine.handle_staged(staged);
            }
            (Effect::RemoveImages, _) => self.image_copies.drain(..).for_each(|copy| drop(std::fs::remove_file(copy))),
            (Effect::SaveConversation(conversation), _) => {
                (self.state.record.conversation_id, self.state.record.transcript_path) = conversation.unzip();
                if let Some(Err(error)) = self.state.store.as_ref().map(|store| store.save_record(&self.state.record)) {
                    let message = format!("{error}. The session may not be resumable.");
                    self.machine.handle_warning(Warning::new(
                        self.state.record.agent,
                        "lifecycle",
                        "state_not_saved",
                        message,
                    ));
                }
            }
            (Effect::SaveLoops(change), _) => {
                let saved =
                    self.state.store.as_mut().map_or(Ok(()), |store| store.update_loops(|loops| change.apply(loops)));
                self.machine.handle_loops_saved(change, saved);
            }
            (Effect::RemoveState, _) => {
                let removed = self.state.store.as_mut().map_or(Ok(()), |store| store.remove());
                self.machine.handle_state_removed(removed);
            }
            // The rest need the agent, which has gone.
            (_, None) => {}
        }
    }
}

fn stage(
    images: Vec<Image>,
    spill: Option<String>,
    state: &State,
    home: &Home,
    copies: &mut Vec<PathBuf>,
) -> Result<(Vec<PathBuf>, Option<PathBuf>)> {
    let images = crate::images::stage(images, &state.record.cwd, home, copies)?;
    let spill = spill.map(|text| home.share("prompt", "txt", text.as_bytes())).transpose();
    Ok((images, spill.map_err(|error| Code::PromptTooLarge.io("save the long prompt in", home.path(), &error))?))
}
