//! How each CLI asks, and how a test answers.

use super::rig::*;
use crate::Event;
use crate::agents::Menu;

pub const TOUCH: &str = "touch one.txt";
pub const REMOVE: &str = "rm -r two";

/// Runs `test` on each agent, during a turn whose call it is given.
pub fn each_turn(decider: Option<Decider>, test: impl Fn(&mut Rig, CallId)) {
    for kind in AgentKind::ALL {
        let (mut rig, call) = Rig::in_turn(kind, decider.clone());
        test(&mut rig, call);
    }
}

pub fn function() -> Option<Decider> {
    Some(Decider::Function {})
}

pub fn slow_command(limit_ms: u32) -> Option<Decider> {
    Some(Decider::Command { command: "judge".into(), args: Vec::new(), timeout_ms: timeout(limit_ms) })
}

pub fn denial(text: &str) -> Value {
    json!({ "choiceId": "deny", "text": text })
}

/// A menu whose heading takes several lines of the screen.
pub fn tall_menu(lines: &[&str], rows: &[&str], selected: usize) -> View {
    let View::Menu(menu) = menu(&lines.join("\n"), rows, selected) else { unreachable!() };
    View::Menu(Menu { heading: lines.join(" "), ..menu })
}

pub fn codex_approval(reason: &str, command: &str, selected: usize) -> View {
    let lines = ["Would you like to run the following command?", &format!("Reason: {reason}"), &format!("$ {command}")];
    let always = format!("Yes, and don't ask again for commands that start with `{command}` (p)");
    tall_menu(&lines, &["Yes, proceed (y)", &always, "No, and tell Codex what to do differently (esc)"], selected)
}

pub fn approval(kind: AgentKind, command: &str, selected: usize) -> View {
    let rows = ["Yes", "Yes, and switch to auto mode", "No"];
    match kind {
        Claude => menu(&format!("Bash command {command} Do you want to proceed?"), &rows, selected),
        Codex => codex_approval("May I?", command, selected),
    }
}

pub fn mcp_trust(server: &str, selected: usize) -> View {
    let rows = ["Use this and all future MCP servers", "Use this MCP server", "Continue without using it"];
    menu(&format!("New MCP server found in .mcp.json: {server}"), &rows, selected)
}

pub fn update_offer(selected: usize) -> View {
    menu("Update available!", &["Update now", "Skip", "Skip until next version"], selected)
}

pub fn strange_menu(selected: usize) -> View {
    menu("Something new?", &["Sure", "Later"], selected)
}

/// Codex's question number `at` of `count`.
pub fn colours(at: usize, count: usize, selected: usize) -> View {
    menu(&format!("Question {at}/{count} Which colour?"), &["Red", "Green", "None of the above"], selected)
}

impl Rig {
    pub fn in_turn(kind: AgentKind, decider: Option<Decider>) -> (Self, CallId) {
        let mut rig = Self::ready_with(kind, |setup| setup.options.decider = decider);
        let call = rig.begin(request("one"));
        (rig, call)
    }

    /// A call passes `PreToolUse`. Gives its `PermissionRequest` hook, which does not name the call.
    pub fn request_tool(&mut self, id: &str, name: &str, input: Value) -> HookId {
        self.hook("PreToolUse", json!({ "tool_name": name, "tool_input": input, "tool_use_id": id }));
        self.hook("PermissionRequest", json!({ "tool_name": name, "tool_input": input }))
    }

    pub fn request_command(&mut self, id: &str, command: &str) -> HookId {
        self.request_tool(id, "Bash", json!({ "command": command }))
    }

    /// Shows a menu until it takes keys.
    pub fn show_menu(&mut self, view: View) {
        self.show(view);
        self.wait(self.kind.agent().traits().deaf);
    }

    pub fn draw_approval(&mut self, command: &str) {
        self.report(Report::Blocked);
        self.show_menu(approval(self.kind, command, 0));
    }

    /// A command's dialog, announced and drawn. Gives its hook and its id.
    pub fn prompt_for(&mut self, id: &str, command: &str) -> (HookId, String) {
        let hook = self.request_command(id, command);
        self.draw_approval(command);
        (hook, self.dialog().id)
    }

    /// Announces `count` questions about colours. Gives the hook that tells of them.
    pub fn ask_colours(&mut self, count: usize) -> HookId {
        let options = json!([{ "label": "Red" }, { "label": "Green (Recommended)" }]);
        let question = |at| json!({ "id": format!("q{at}"), "question": format!("Colour {at}?"), "options": options });
        let input = json!({ "questions": (1..=count).map(question).collect::<Vec<_>>() });
        match self.kind {
            Claude => self.request_tool("q", "AskUserQuestion", input),
            Codex => self.hook(
                "PreToolUse",
                json!({ "tool_name": "request_user_input", "tool_input": input, "tool_use_id": "q" }),
            ),
        }
    }

    /// The dialog goes, and the turn goes on.
    pub fn clear_dialog(&mut self) {
        self.show(empty());
        self.report(Report::Working);
    }

    /// The one open dialog.
    #[track_caller]
    pub fn dialog(&self) -> Dialog {
        assert_eq!(self.open.len(), 1, "{:?}", self.open);
        self.open[0].clone()
    }

    pub fn reply(&mut self, id: &str, answer: impl Into<Value>) -> CallId {
        self.call(Command::AnswerDialog { id: id.into(), answer: answer.into() })
    }

    pub fn verdict(&mut self, id: &str, answer: impl Into<Value>) {
        self.call(Command::Verdict { id: id.into(), result: Ok(answer.into()) });
    }

    /// What a `PermissionRequest` hook was told.
    #[track_caller]
    pub fn permission(&self, hook: HookId) -> Value {
        self.answer_json(hook)["hookSpecificOutput"]["decision"].clone()
    }

    /// Why each dialog closed.
    pub fn closings(&self) -> Vec<&'static str> {
        let reason = |event: &Event| if let Event::Dialog { reason, .. } = event { *reason } else { None };
        self.events.iter().filter_map(reason).collect()
    }

    /// Each decision, as "who: what".
    pub fn decisions(&self) -> Vec<String> {
        let decisions = self.events.iter().filter_map(|event| match event {
            Event::Activity(activity) if activity.kind == "decision" => {
                Some(format!("{}: {}", activity.fields["decidedBy"].as_str()?, activity.label))
            }
            _ => None,
        });
        decisions.collect()
    }
}
