//! Checks each command, and passes it to the part of the machine that it concerns.

use super::lifecycle::Shutdown;
use super::queue::{Caller, Goal, Operation, When};
use super::turn::Owner;
use super::{Effect, Machine, clean_prompt, compact, login, models};
use crate::command::duration;
use crate::{Answer, CallId, Code, Command, Error, Message, Reply, Result, Status, limits};

impl Machine {
    pub fn handle_command(&mut self, call: CallId, command: Command) {
        if let Some(result) = self.begin(call, command).transpose() {
            self.settle(call, result);
        }
    }

    /// `Ok(None)` leaves the call to be settled later.
    fn begin(&mut self, call: CallId, command: Command) -> Result<Option<Reply>> {
        let done = Ok(Some(Reply::Done));
        match command {
            Command::Listen(listeners) => {
                self.listeners = listeners;
                return done;
            }
            Command::HookResult { id, result } => {
                self.handle_hook_result(id, result);
                return done;
            }
            Command::Abort { call: target } => {
                self.abort(target);
                return done;
            }
            Command::LoginCode(code) => {
                self.give_login_code(code);
                return done;
            }
            Command::Verdict { id, result } => {
                let answer =
                    |value: serde_json::Value| (!value.is_null()).then(|| Answer::from_json(value)).transpose();
                self.handle_verdict(&id, result.and_then(|value| answer(value).map_err(|error| error.message)));
                return done;
            }
            Command::AnswerDialog { id, answer } => self.answer_dialog(call, &id, answer)?,
            Command::Settle {} => return done,
            Command::GetStats {} => self.numbers.waiting.push(call),
            Command::ListLoops {} if self.status != Status::TornDown => {
                return Ok(Some(Reply::Loops(self.list_loops())));
            }
            Command::CancelLoop { id } if self.status != Status::TornDown => self.cancel_loop(call, id)?,
            Command::Stop {} => self.shut_down(call, Shutdown::Stop),
            Command::Kill {} => self.shut_down(call, Shutdown::Kill),
            Command::Teardown {} => self.shut_down(call, Shutdown::Teardown),
            // A viewer's resize can cross with the agent's end.
            Command::Resize(size) if !self.status.is_final() => {
                let mut size = size.validate("size")?;
                self.options.initial_size = Some(size);
                if !self.life.was_ready {
                    size.cols = size.cols.max(self.traits.startup_cols);
                }
                self.effects.push_back(Effect::Resize(size));
                return done;
            }
            _ if !self.life.is_live() => return Err(self.life.not_running()),
            Command::Ready {} => self.life.awaiting_ready.push(call),
            Command::SendKeys(keys) => {
                self.person_types(keys);
                return done;
            }
            Command::WriteOutput(output) => {
                self.effects.push_back(Effect::Draw(output));
                return done;
            }
            Command::Interrupt { timeout_ms, clear_queue } => {
                if clear_queue {
                    self.clear_queue(
                        &Code::Aborted.error("The call was still queued when an interrupt cleared the queue."),
                    );
                }
                self.interrupt_launch();
                self.begin_interrupt(Some(call), duration(timeout_ms));
            }
            Command::CreateLoop(request) => self.create_loop(call, request)?,
            other => {
                let operation = self.operation(call, other)?;
                self.enqueue(operation)?;
            }
        }
        Ok(None)
    }

    fn operation(&self, call: CallId, command: Command) -> Result<Operation> {
        let caller = Caller::Call(call);
        let prompt = |goal, when, Message { text, images }| {
            // Images can go alone.
            let text = if images.is_empty() || !text.trim().is_empty() {
                clean_prompt("prompt", &text)?
            } else {
                String::new()
            };
            Operation::prompt(caller.clone(), goal, when, text, images)
        };
        let typed = |goal, when, text: &str| Operation::prompt(caller.clone(), goal, when, text.into(), Vec::new());
        let within = |operation: Result<Operation>, ms, default| {
            operation.map(|operation| operation.within(self.clock.now(), duration(ms).unwrap_or(default)))
        };
        let models = |wanted, effort, ms| {
            within(typed(Goal::Models(models::Picker::new(wanted, effort)), When::Idle, "/model"), ms, limits::MODELS)
        };
        match command {
            Command::Turn(mut request) => {
                let owner = Owner::new(call, &request)?;
                let mut text = std::mem::take(&mut request.prompt);
                if let Some(schema) = &owner.schema {
                    text = schema.added_to(&clean_prompt("prompt", &text)?);
                }
                prompt(Goal::Turn(Box::new(owner)), When::InOrder, Message { text, images: request.images })
            }
            Command::SendPrompt(message) => prompt(Goal::Message, When::Now, message),
            Command::SendGuidance(message) if self.status == Status::Running && self.life.was_ready => {
                prompt(Goal::Message, When::Now, message)
            }
            Command::SendMessage(message) | Command::SendGuidance(message) => {
                prompt(Goal::Message, When::InOrder, message)
            }
            Command::RunCommand { text } => {
                let text = clean_prompt("command", &text)?;
                if !text.trim_start().starts_with('/') || !self.agent.takes_whole(&text) {
                    return Err(Error::invalid("command", "expected a slash command, such as \"/clear\""));
                }
                typed(Goal::Command, When::InOrder, text.trim())
            }
            Command::Compact(timeout) => {
                let goal = Goal::Compact(compact::Compaction::default());
                within(typed(goal, When::InOrder, "/compact"), timeout.timeout_ms, limits::COMPACT)
            }
            Command::ListModels(timeout) => models(None, None, timeout.timeout_ms),
            Command::SetModel { id, reasoning_effort, timeout_ms } => {
                crate::options::check_effort(self.kind, &reasoning_effort)?;
                models(Some(id.trim().to_lowercase()), reasoning_effort, timeout_ms)
            }
            Command::Login { method, timeout_ms } => {
                let unsupported = || {
                    Error::invalid(
                        "agent",
                        format!("Elwood cannot sign in to {}. {}", self.traits.title, self.traits.sign_in),
                    )
                };
                let screens = self.agent.login().ok_or_else(unsupported)?;
                within(
                    typed(Goal::Login(login::Login::new(screens, method)), When::Idle, screens.command()),
                    timeout_ms,
                    limits::LOGIN,
                )
            }
            _ => Err(self.life.not_running()),
        }
    }
}
