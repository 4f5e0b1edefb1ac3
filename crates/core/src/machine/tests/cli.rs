//! What each CLI shows, reports and records, in the shapes and the order seen in the recordings.

use super::rig::*;
use crate::agents::{Composer, Content, Menu};
use crate::screen::Sign;

pub fn empty() -> View {
    View::Composer(Composer::default())
}

pub fn draft(text: &str) -> View {
    View::Composer(Composer { content: Content::Draft, text: text.into(), ..Composer::default() })
}

pub fn menu(heading: &str, rows: &[&str], selected: usize) -> View {
    let (text, rows) = (format!("{heading}\n{}", rows.join("\n")), rows.iter().map(|&row| row.into()).collect());
    View::Menu(Menu { heading: heading.into(), rows, selected, text, ..Menu::default() })
}

impl Rig {
    /// The bytes that put a short `text` in the composer.
    pub fn paste(&self, text: &str) -> String {
        format!("\x1b[200~{}{text} \x1b[201~", if self.kind == Codex { " " } else { "" })
    }

    pub fn submission(&self, text: &str) -> String {
        self.paste(text) + ENTER
    }

    pub fn show(&mut self, view: View) {
        self.machine.handle_view(Some(view), Vec::new());
        self.act();
    }

    /// Output is unread, or a frame is half drawn.
    pub fn blur(&mut self) {
        self.machine.handle_view(None, Vec::new());
        self.act();
    }

    pub fn report(&mut self, report: Report) {
        let title = match (self.kind, report) {
            (Claude, Report::Working) => "◐ Claude Code",
            (Claude, _) => "✳ Claude Code",
            (Codex, Report::Idle) => "project",
            (Codex, _) => "⠋ project",
        };
        self.machine.handle_sign(if self.old { Sign::Title(title.into()) } else { Sign::Report(report) });
        self.act();
    }

    pub fn draw_permission_dialog(&mut self) {
        let heading = if self.kind == Claude { "Do you want to proceed?" } else { "Would you like to run it?" };
        self.show(menu(heading, &["Yes", "No"], 0));
        self.report(Report::Blocked);
    }

    /// A dialog that no hook tells of, left until it blocks.
    pub fn open_permission_dialog(&mut self) {
        self.draw_permission_dialog();
        self.wait(limits::MENU_STEADY);
        if self.status() != Status::Blocked {
            self.wait(limits::DIALOG_HOOK - limits::MENU_STEADY);
        }
        assert_eq!(self.status(), Status::Blocked);
    }

    pub fn turn_id(&self) -> String {
        format!("turn-{}", self.turn)
    }

    pub fn hook(&mut self, name: &str, mut payload: Value) -> HookId {
        payload["hook_event_name"] = name.into();
        payload["session_id"] = "conversation".into();
        payload["transcript_path"] = "/transcript.jsonl".into();
        if self.turn > 0 && !(self.old && self.kind == Claude) {
            payload[self.kind.agent().traits().turn_field] = self.turn_id().into();
        }
        let id = self.next_hook();
        self.machine.handle_hook(id, name, payload.to_string().as_bytes());
        self.act();
        id
    }

    /// Bytes that reach the transcript.
    pub fn append(&mut self, bytes: &[u8]) {
        self.transcript.feed(bytes, &mut |line| self.machine.handle_line(line));
        self.act();
    }

    pub fn record(&mut self, record: Value) {
        self.append(format!("{record}\n").as_bytes());
    }

    fn event(&self, mut payload: Value) -> Value {
        payload["turn_id"] = self.turn_id().into();
        json!({ "type": "event_msg", "payload": payload })
    }

    fn item(&self, kind: &str, text: &str) -> Value {
        self.event(json!({ "type": "item_completed", "item": { "type": kind, "content": [{ "text": text }] } }))
    }

    pub fn greet(&mut self) {
        if self.kind == Claude {
            self.hook("SessionStart", json!({ "source": "startup" }));
        }
    }

    pub fn boot(&mut self) {
        self.greet();
        self.show(empty());
        self.report(Report::Idle);
        if self.old {
            self.wait(limits::MENU_STEADY);
        }
    }

    pub fn receipt(&mut self, prompt: &str) -> HookId {
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }))
    }

    /// A new turn begins, as far as its receipt.
    pub fn acknowledge(&mut self, prompt: &str) -> HookId {
        self.turn += 1;
        self.show(empty());
        self.report(Report::Working);
        if self.kind == Codex {
            self.record(self.event(json!({ "type": "task_started" })));
        }
        self.receipt(prompt)
    }

    pub fn record_prompt(&mut self, prompt: &str) {
        self.record(match self.kind {
            Claude => json!({ "type": "user", "promptId": self.turn_id(), "message": { "content": prompt } }),
            Codex => self.item("UserMessage", prompt),
        });
    }

    pub fn record_enqueued(&mut self, prompt: &str) {
        if self.kind == Claude {
            self.record(json!({ "type": "queue-operation", "operation": "enqueue", "content": prompt }));
        }
    }

    /// Input joins the running turn.
    pub fn record_joined(&mut self, prompt: &str) {
        self.record(match self.kind {
            Claude => json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": prompt } }),
            Codex => self.item("UserMessage", prompt),
        });
    }

    /// Checks that exactly `prompt` was typed and entered, and starts its turn.
    #[track_caller]
    pub fn accept(&mut self, prompt: &str) {
        self.take_input(prompt);
        self.acknowledge(prompt);
        self.record_prompt(prompt);
    }

    /// Checks that exactly `prompt` was typed and entered, echoing it if Enter waits for that.
    #[track_caller]
    pub fn take_input(&mut self, prompt: &str) {
        let mut written = self.written();
        if written == self.paste(prompt) {
            self.show(draft(prompt));
            written += &self.written();
        }
        assert_eq!(written, self.submission(prompt));
    }

    /// A caller's turn that is under way.
    #[track_caller]
    pub fn begin(&mut self, request: TurnRequest) -> CallId {
        let prompt = request.prompt.clone();
        let call = self.call(Command::Turn(request));
        self.accept(&prompt);
        call
    }

    pub fn text_record(&self, text: &str) -> Value {
        match self.kind {
            Claude => json!({ "type": "assistant", "message": { "content": [{ "type": "text", "text": text }] } }),
            Codex => self.item("AgentMessage", text),
        }
    }

    pub fn say(&mut self, text: &str) {
        self.record(self.text_record(text));
    }

    /// The model's `response` number has cost `tokens`.
    pub fn record_usage(&mut self, response: u64, tokens: u64) {
        let usage = json!({ "output_tokens": tokens });
        let info = json!({ "total_token_usage": { "total_tokens": response }, "last_token_usage": usage });
        self.record(match self.kind {
            Claude => json!({ "type": "assistant", "message": { "id": response.to_string(), "usage": usage } }),
            Codex => self.event(json!({ "type": "token_count", "info": info })),
        });
    }

    /// One piece of Claude's `MessageDisplay`.
    pub fn display(&mut self, message: &str, index: u32, delta: &str, last: bool) {
        self.hook("MessageDisplay", json!({ "message_id": message, "index": index, "delta": delta, "final": last }));
    }

    pub fn stop(&mut self, last_text: Option<&str>) -> HookId {
        self.hook("Stop", json!({ "last_assistant_message": last_text }))
    }

    /// What Claude records after each `Stop`.
    pub fn record_stop(&mut self) {
        if self.kind == Claude {
            self.record(json!({ "type": "system", "subtype": "stop_hook_summary" }));
        }
    }

    pub fn record_end(&mut self) {
        self.record_stop();
        self.record(match self.kind {
            Claude => json!({ "type": "system", "subtype": "turn_duration" }),
            Codex => self.event(json!({ "type": "task_complete" })),
        });
    }

    /// The turn ends with `text`, and nothing is late.
    pub fn finish(&mut self, text: &str) {
        self.say(text);
        self.stop(Some(text));
        self.record_end();
        self.report(Report::Idle);
    }

    pub fn record_interrupt(&mut self) {
        let marker = json!([{ "type": "text", "text": "[Request interrupted by user]" }]);
        self.record(match self.kind {
            Claude => json!({ "type": "user", "message": { "content": marker } }),
            Codex => self.event(json!({ "type": "turn_aborted" })),
        });
    }

    pub fn obey_escape(&mut self) {
        if !self.old {
            self.hook("Interrupt", json!({}));
        }
        self.show(empty());
        self.record_interrupt();
        self.report(Report::Idle);
    }

    /// Checks that Codex is told to end the command that an interrupt left running, and takes that.
    #[track_caller]
    pub fn obey_clean_up(&mut self) {
        if self.kind == Codex {
            assert_eq!(self.written(), "\x1b[200~/stop \x1b[201~");
            self.show(draft("/stop"));
            assert_eq!(self.written(), ENTER);
            self.show(empty());
            self.wait(limits::COMMAND_START);
        }
    }

    /// The API answers with `status`, which Claude calls `code`.
    pub fn fail(&mut self, status: u32, code: &str) {
        let text = format!("API Error: {status}");
        if self.kind == Claude {
            self.hook("StopFailure", json!({ "error": code, "last_assistant_message": text }));
            let mut record = self.text_record(&text);
            record["isApiErrorMessage"] = true.into();
            self.record(record);
        } else {
            let error = json!({ "message": text, "codex_error_info": { "http": { "http_status_code": status } } });
            self.record(self.event(json!({ "type": "task_complete", "error": error })));
        }
        // Claude goes on reporting a lapsed sign-in as blocked, with its composer on screen.
        self.report(if self.kind == Claude && status == 401 { Report::Blocked } else { Report::Idle });
    }

    /// The model calls a tool. Gives its `PreToolUse` hook.
    pub fn call_tool(&mut self, id: &str) -> HookId {
        let input = json!({ "command": "ls" });
        let block = json!({ "type": "tool_use", "id": id, "name": "Bash", "input": input });
        let item = json!({ "type": "function_call", "call_id": id, "name": "exec_command", "arguments": "{}" });
        self.record(match self.kind {
            Claude => json!({ "type": "assistant", "message": { "content": [block] } }),
            Codex => json!({ "type": "response_item", "payload": item }),
        });
        self.hook("PreToolUse", json!({ "tool_name": "Bash", "tool_input": input, "tool_use_id": id }))
    }

    pub fn post_tool(&mut self, id: &str) -> HookId {
        self.hook("PostToolUse", json!({ "tool_name": "Bash", "tool_use_id": id }))
    }

    pub fn record_result(&mut self, id: &str, output: &str) {
        let item = json!({ "type": "function_call_output", "call_id": id, "output": output });
        self.record(match self.kind {
            Claude => json!({ "type": "user", "message": { "content": [{ "tool_use_id": id, "content": output }] } }),
            Codex => json!({ "type": "response_item", "payload": item }),
        });
    }
}
