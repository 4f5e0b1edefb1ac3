//! A hook's way from the agent through its handler and back, and the tool calls that hooks have let go ahead.

use serde_json::{Value, json};

use super::records::Conversation;
use super::text::Fingerprint;
use super::{Clock, Effect, Machine, Time};
use crate::agents::tool_subject;
use crate::json::Fields;
use crate::{Event, Hook, HookError, HookId, limits};

#[derive(Default)]
pub struct Hooks {
    held: Vec<Held>,
    tools: Vec<Tool>,
    pub greeted: bool,
    pub has_turn_ids: bool,
    pub conversation: Conversation,
}

struct Held {
    id: HookId,
    hook: Hook,
    since: Time,
    /// `None` while a handler decides.
    decision: Option<Decision>,
    dialog: Asking,
}

#[derive(PartialEq)]
enum Asking {
    NotYet,
    /// The hook waits for its dialog's answer.
    Open,
    Over,
}

#[derive(Default)]
struct Decision {
    reply: String,
    /// The reason, if the tool was denied or the step blocked.
    refusal: Option<String>,
}

/// A call that was let through and has not finished. It can raise a dialog at any moment.
struct Tool {
    id: String,
    name: Option<String>,
    /// A digest of what it acts on.
    subject: Fingerprint,
    subagent: Option<String>,
    since: Time,
}

fn subject_of(hook: &Hook) -> Fingerprint {
    Fingerprint::of(&tool_subject(&hook.payload["tool_input"]))
}

impl Hooks {
    pub fn is_running(&self, id: &str) -> bool {
        self.tools.iter().any(|tool| tool.id == id)
    }

    /// `PermissionRequest` does not name its call, so it is known only where just one fits.
    pub fn tool_id_of(&self, hook: &Hook) -> Option<String> {
        <[String; 1]>::try_from(self.tool_ids_of(hook)).ok().map(|[id]| id)
    }

    pub fn tool_ids_of(&self, hook: &Hook) -> Vec<String> {
        let named =
            || self.tools.iter().filter(|tool| tool.name == hook.tool && tool.subagent.as_deref() == hook.subagent());
        let (subject, alone) = (subject_of(hook), named().count() == 1);
        let fitting = named().filter(|tool| alone || tool.subject == subject).map(|tool| tool.id.clone());
        hook.payload.owned("tool_use_id").map_or_else(|| fitting.collect(), |id| vec![id])
    }

    pub fn held_since(&self, id: HookId) -> Option<Time> {
        self.held.iter().find(|held| held.id == id).map(|held| held.since)
    }

    pub fn is_deciding_permission(&self) -> bool {
        self.held.iter().any(|held| held.hook.is("PermissionRequest") && held.dialog == Asking::NotYet)
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn tool_may_ask(&self, clock: &Clock) -> bool {
        self.held.iter().any(|held| held.hook.is("PermissionRequest"))
            || self.tools.iter().any(|tool| tool.subagent.is_none() || !clock.passed(tool.since, limits::SUBAGENT_TOOL))
    }

    pub fn has_subagent_tools(&self) -> bool {
        self.tools.iter().any(|tool| tool.subagent.is_some())
    }

    pub fn finish_tool(&mut self, id: &str) {
        self.tools.retain(|tool| tool.id != id);
    }

    fn note_tools(&mut self, hook: &Hook) {
        match hook.name.as_str() {
            "PostToolUse" | "PostToolUseFailure" | "PermissionDenied" => {
                self.finish_tool(hook.payload.text("tool_use_id").unwrap_or_default());
            }
            "PostToolBatch" | "SubagentStop" => self.tools.retain(|tool| tool.subagent.as_deref() != hook.subagent()),
            _ => {}
        }
    }
}

impl Machine {
    /// `topic` is the name under which the hook was registered.
    pub fn handle_hook(&mut self, id: HookId, topic: &str, body: &[u8]) {
        let since = self.clock.now();
        let hook = match Hook::parse(body, self.traits.tools) {
            Ok(hook) => hook,
            Err(message) => {
                let name = self.kind.hook_names().find(|&name| name == topic).unwrap_or("Unknown").into();
                let hook = Hook { name, tool: None, payload: json!({}).into() };
                let decision = Some(self.fail_hook(&hook, "invalid_input", message));
                return self.hooks.held.push(Held { id, hook, since, decision, dialog: Asking::NotYet });
            }
        };
        self.report_hook(&hook);
        self.hooks.note_tools(&hook);
        self.count_hook(&hook);
        if hook.subagent().is_none() {
            self.hooks.greeted = true;
            self.note_numbers(&hook.payload);
            self.hooks.has_turn_ids |= self.turn_id(&hook).is_some();
            self.note_conversation(&hook);
            self.note_hook(&hook);
            if hook.is("PreCompact") || hook.is("PostCompact") {
                self.note_compaction(hook.is("PostCompact"));
            }
            self.reader.hook(&hook).into_iter().for_each(|fact| self.handle_fact(fact, &hook.payload));
        }
        let decision = if let Some(reason) =
            hook.is("PreToolUse").then(|| self.forbids(&hook, &hook.payload["tool_input"])).flatten()
        {
            Some(self.denial(&hook, &reason))
        } else if self.listeners.hooks.contains(&hook.name) {
            self.effects.push_back(Effect::CallHandler(id, hook.clone()));
            None
        } else {
            Some(self.decide(&hook, Value::Null))
        };
        self.hooks.held.push(Held { id, hook, since, decision, dialog: Asking::NotYet });
    }

    fn report_hook(&mut self, hook: &Hook) {
        let payload = &hook.payload;
        let (kind, label, text) = match hook.name.as_str() {
            "UserPromptSubmit" => ("user_message", "user", payload.text("prompt")),
            "Notification" => {
                ("notification", payload.text("notification_type").unwrap_or("notification"), payload.text("message"))
            }
            name => ("hook", name, None),
        };
        let fields = json!({
            "text": text,
            "hookEventName": hook.name,
            "turnId": self.turn_id(hook),
            "toolName": hook.tool,
            "toolUseId": payload.text("tool_use_id"),
        });
        self.emit(Event::Hook(payload.clone()));
        self.activity(("hook", kind), label, fields, Some(payload.clone()));
    }

    /// A result for a hook that is no longer waiting for one is dropped.
    pub(super) fn handle_hook_result(&mut self, id: HookId, result: Result<Value, String>) {
        let Some(index) = self.hooks.held.iter().position(|held| held.id == id && held.decision.is_none()) else {
            return;
        };
        let hook = self.hooks.held[index].hook.clone();
        self.hooks.held[index].decision = Some(match result {
            Ok(result) => self.decide(&hook, result),
            Err(message) => self.fail_hook(&hook, "handler_error", message),
        });
    }

    fn decide(&mut self, hook: &Hook, result: Value) -> Decision {
        if result.is_null() {
            self.report_result(hook, "no decision", result, false);
            return Decision::default();
        }
        if let Some(reason) = hook.guards_tool().then(|| self.forbids(hook, &result["updatedInput"])).flatten() {
            return self.denial(hook, &reason);
        }
        let reply = match self.agent.reply(hook, result.clone()) {
            Ok(reply) => reply.flat(),
            Err(message) => return self.fail_hook(hook, "invalid_response", message),
        };
        let word = ["permissionDecision", "behavior", "decision", "action"].iter().find_map(|name| result.owned(name));
        let labels = [("additionalContext", "context"), ("retry", "retry"), ("worktreePath", "worktree")];
        let other = labels.iter().find(|(field, _)| result.get(field).is_some()).map_or("response", |(_, label)| label);
        let label = word.unwrap_or_else(|| other.into());
        let refusal = ["deny", "block"].contains(&label.as_str()).then(|| result.owned("reason").unwrap_or_default());
        self.report_result(hook, &label, result, false);
        Decision { reply, refusal }
    }

    fn report_result(&mut self, hook: &Hook, label: &str, result: Value, failed_open: bool) {
        let raw = crate::event::known_fields(
            json!({ "hookEventName": hook.name, "result": result, "failedOpen": failed_open }),
        );
        let fields = json!({ "hookEventName": hook.name, "failedOpen": failed_open });
        self.activity(("hook", "hook_result"), label, fields, Some(Value::from(raw).into()));
    }

    fn fail_hook(&mut self, hook: &Hook, category: &'static str, message: String) -> Decision {
        let timeout_ms = (category == "timeout").then(|| self.options.hook_timeout().as_millis() as u64);
        let fields = json!({ "text": message, "hookEventName": hook.name });
        self.emit(Event::HookError(HookError { hook_event_name: hook.name.clone(), category, message, timeout_ms }));
        self.activity(("hook", "hook_error"), format!("{}:{category}", hook.name), fields, None);
        let closed = self.options.fails_closed() && hook.guards_tool();
        self.report_result(hook, "error", Value::Null, !closed);
        if closed {
            self.denial(hook, "The tool was denied because its policy check failed.")
        } else {
            Decision::default()
        }
    }

    fn denial(&self, hook: &Hook, reason: &str) -> Decision {
        let result = match hook.is("PreToolUse") {
            true => json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
            false => json!({ "behavior": "deny", "message": reason }),
        };
        Decision { reply: self.agent.reply(hook, result).unwrap_or_default().flat(), refusal: Some(reason.into()) }
    }

    /// A late allow would run its tool with no turn around it, so a hook that is still held is denied.
    pub(super) fn end_turn_hooks(&mut self, turn: Option<&str>, completed: bool) {
        // Cutting a turn short ends its subagents too, with no hook to say so.
        let followed = !self.turns.open.is_empty();
        self.hooks.tools.retain(|tool| followed || (completed && tool.subagent.is_some()));
        for index in 0..self.hooks.held.len() {
            let hook = &self.hooks.held[index].hook;
            let ended = if hook.subagent().is_some() { !completed } else { self.turn_id(hook) == turn };
            if ended && hook.guards_tool() && self.hooks.held[index].dialog != Asking::Open {
                self.hooks.held[index].decision =
                    Some(self.denial(hook, "The turn ended before the tool was allowed."));
            }
        }
    }

    /// Gives a hook that waits for its dialog the answer, as a handler's result.
    pub(super) fn answer_held(&mut self, id: HookId, hook: &Hook, result: Value) {
        let refusal = (result["behavior"] == "deny").then(String::new);
        let decided = |reply: Value| Decision { reply: reply.flat(), refusal };
        let decision = self.agent.reply(hook, result).map_or_else(|problem| self.denial(hook, &problem), decided);
        self.release_unanswered(id);
        if let Some(held) = self.hooks.held.iter_mut().find(|held| held.id == id) {
            held.decision = Some(decision);
        }
    }

    pub(super) fn release_unanswered(&mut self, id: HookId) {
        self.hooks.held.iter_mut().filter(|held| held.id == id).for_each(|held| held.dialog = Asking::Over);
    }

    /// A permission that no handler decided becomes a dialog.
    fn ask_permission(&mut self, index: usize) {
        let held = &mut self.hooks.held[index];
        let Some(decision) =
            held.decision.as_ref().filter(|_| held.dialog == Asking::NotYet && held.hook.is("PermissionRequest"))
        else {
            return;
        };
        let (id, hook, decided) = (held.id, held.hook.clone(), !decision.reply.is_empty());
        self.dialogs.lingering = decided.then(|| self.clock.now()).or(self.dialogs.lingering);
        let waits = !decided && self.life.is_live() && self.open_from_hook(id, &hook);
        self.hooks.held[index].dialog = if waits { Asking::Open } else { Asking::Over };
    }

    pub(super) fn release_hooks(&mut self) {
        // While Elwood types, the next tool waits, and with it any dialog.
        let typing = (self.delivery.is_some() || self.input_awaits_frame() || self.input_awaits_queue())
            && !self.is_blocked()
            && self.life.is_live();
        let mut index = 0;
        while let Some(held) = self.hooks.held.get(index) {
            let limit = self.options.hook_timeout();
            if held.decision.is_none() && self.clock.passed(held.since, limit) {
                let (hook, message) =
                    (held.hook.clone(), format!("The handler did not answer within {} ms.", limit.as_millis()));
                self.hooks.held[index].decision = Some(self.fail_hook(&hook, "timeout", message));
            }
            self.ask_permission(index);
            let held = &self.hooks.held[index];
            let paces_tools =
                held.hook.is("PreToolUse") || held.hook.is("PostToolUse") || held.hook.is("PostToolUseFailure");
            if held.decision.is_none()
                || held.dialog == Asking::Open
                || (typing && paces_tools && !self.hooks.tool_may_ask(&self.clock))
            {
                index += 1;
                continue;
            }
            let Held { id, hook, decision, .. } = self.hooks.held.remove(index);
            let too_late =
                hook.is("PreToolUse") && hook.subagent().is_none() && self.is_being_interrupted(self.turn_id(&hook));
            let decision = too_late.then(|| self.denial(&hook, "The user interrupted the turn.")).or(decision);
            let Decision { reply, refusal } = decision.unwrap_or_default();
            let subagent = hook.subagent().map(str::to_owned);
            if subagent.is_none() {
                self.note_release(&hook, refusal.as_deref());
            }
            if hook.is("PreToolUse") && refusal.is_none() && (subagent.is_some() || self.turns.any_open()) {
                let call = hook.payload.owned("tool_use_id").unwrap_or_default();
                self.hooks.tools.push(Tool {
                    id: call,
                    name: hook.tool.clone(),
                    subject: subject_of(&hook),
                    subagent,
                    since: self.clock.now(),
                });
                self.open_from_hook(id, &hook);
            }
            self.effects.push_back(Effect::Answer(id, reply));
        }
    }
}
