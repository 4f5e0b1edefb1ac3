//! Claude Code. Behaviour that is noted here was seen in 2.1.358, unless another version is named.

mod dialogs;
mod history;
mod home;
mod hooks;
mod launch;
mod login;
mod prompt;
mod rules;
mod screen;
mod stats;
mod transcript;

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::*;
use crate::limits;

pub struct Claude;

const OLDEST: Version = Version(2, 1, 144);

static TRAITS: Traits = Traits {
    title: "Claude Code",
    program: "claude",
    package: "@anthropic-ai/claude-code",
    minimum: OLDEST,
    options: &["permissionMode", "allowedTools", "disallowedTools", "tools", "name", "settingsOverrides"],
    efforts: &["low", "medium", "high", "xhigh", "max"],
    choices: &[("permissionMode", &["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"])],
    hooks: hooks::NAMES,
    tools: hooks::TOOLS,
    turn_field: "prompt_id",
    longest_hook: Duration::MAX,
    greets: true,
    returns_prompts: true,
    records_queue: true,
    late_transcript: true,
    prints_notices: false,
    startup_cols: 100,
    deaf: limits::DIALOG_DEAF,
    reports_after_frame: true,
    draws_while_held: true,
    own_prompts: &["<task-notification>"],
    stop_command: None,
    no_conversation: &["No conversation found with session ID"],
    // Left to choose its renderer, it counts a young session that was killed as a crash, and after two it changes the
    // person's own.
    variables: &[("CLAUDE_CODE_NO_FLICKER", "1")],
    permission_label: "claude-permission-dialog",
    sign_in: "Run `claude` and sign in with /login, or set ANTHROPIC_API_KEY.",
};

impl Agent for Claude {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    fn posture(&self, approval: Approval) -> Posture {
        let mode = if approval == Approval::Gated { "default" } else { "dontAsk" };
        // No mode is read-only: an allow rule in any settings file would still let a command write.
        let tools = (approval == Approval::Readonly).then(|| ["Read", "Grep", "Glob"].map(String::from).into());
        Posture { permission_mode: Some(mode.into()), tools, ..Posture::default() }
    }

    fn rules_allowing(&self, denial: &Denial) -> Vec<String> {
        rules::allowing(denial)
    }

    fn asking(&self, _: &Options) -> Posture {
        self.posture(Approval::Gated)
    }

    fn never_asks(&self, options: &Options) -> bool {
        matches!(options.permission_mode.as_deref(), Some("dontAsk" | "bypassPermissions"))
    }

    fn prepare_home(&self, home: &Path) -> std::io::Result<()> {
        home::prepare(home)
    }

    fn set_variables(&self, options: &Options, environment: &mut Environment) {
        if options.home.is_some() {
            home::move_key(environment);
        }
    }

    fn launch(&self, setup: &Setup<'_>) -> Result<Vec<String>> {
        launch::arguments(setup)
    }

    fn view(&self, grid: Grid<'_>) -> View {
        screen::view(grid)
    }

    fn classify(&self, menu: &Menu) -> MenuKind {
        screen::classify(menu)
    }

    fn read_title(&self, title: &str) -> Option<Report> {
        match title.chars().next()? {
            '✳' => Some(Report::Idle),
            '◐'..='◓' | '\u{2800}'..='\u{28ff}' => Some(Report::Working),
            _ => None,
        }
    }

    fn enter_prompt(&self, text: &str, _: Option<Version>) -> Entry {
        prompt::enter(&prompt::guard(text))
    }

    fn enter_command(&self, text: &str) -> Entry {
        prompt::enter(text)
    }

    fn takes_whole(&self, text: &str) -> bool {
        text.len() <= prompt::WHOLE_BYTES
    }

    fn reads_files(&self, options: &Options) -> bool {
        let lists = |tools: &[String], name: &str| tools.iter().any(|tool| tool.split(',').any(|tool| tool == name));
        options.tools.as_ref().is_none_or(|tools| lists(tools, "Read") || lists(tools, "default"))
            && !options.disallowed_tools.as_ref().is_some_and(|tools| lists(tools, "Read"))
    }

    fn image_paste(&self, path: &Path) -> String {
        path.to_string_lossy().into_owned()
    }

    fn dialog_from(&self, hook: &Hook) -> Option<Dialog> {
        dialogs::from_hook(hook)
    }

    fn may_show(&self, menu: &Menu, _: &Dialog, from_subagent: bool) -> bool {
        // The title, which names a subagent, can be out of sight on a small screen.
        let title = menu.text.lines().next().unwrap_or_default();
        let names_subagent = title.contains("from the ") || title.contains(" agent");
        let is_ours =
            !matches!(screen::classify(menu), MenuKind::ModelPicker | MenuKind::SignIn | MenuKind::Trust { .. });
        is_ours && (from_subagent || !names_subagent || menu.text.contains("more line"))
    }

    fn allowance(&self, dialog: &Dialog, resolution: &Resolution) -> Value {
        dialogs::allowance(dialog, resolution)
    }

    fn model_option(&self, row: &str) -> ModelOption {
        let (marked, description) = label_and_description(row);
        let label = marked.trim_end_matches(['✔', ' ']);
        let id = label.trim_end_matches(" (recommended)").to_lowercase();
        let (is_current, is_default) = (marked.contains('✔'), id == "default");
        ModelOption { id, label: label.into(), description, is_current, is_default, raw: row.into() }
    }

    fn model_switch(&self, picker: &Menu, _: &str, _: Option<&str>, _: Option<Version>) -> Option<ModelSwitch> {
        // Enter and the digits save the choice in the person's settings.
        picker.footer.contains("s to use").then_some(ModelSwitch::Key("s"))
    }

    fn picker_effort(&self, picker: &Menu) -> Option<&'static str> {
        let footer = picker.footer.to_lowercase().replace("extra high", "xhigh");
        let shown = footer.split_once(" effort")?.0.rsplit(' ').next()?;
        TRAITS.efforts.iter().copied().find(|effort| *effort == shown)
    }

    fn model_switched(&self, _: &[String], _: &ModelOption) -> Option<Result<(), String>> {
        Some(Ok(()))
    }

    fn login(&self) -> Option<&'static dyn LoginScreens> {
        Some(&login::Screens)
    }

    fn reply(&self, hook: &Hook, result: Value) -> Result<Value, String> {
        hooks::reply(hook, result)
    }

    fn read_stats(&self, source: &Value, stats: &mut crate::Stats) {
        stats::read(source, stats);
    }

    fn history_reader(&self) -> Box<dyn Reader> {
        Box::new(history::History)
    }

    fn foothold(&self, record: &Value) -> Option<super::Foothold> {
        history::foothold(record)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(transcript::Transcript)
    }
}
