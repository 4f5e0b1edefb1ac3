//! Codex. Behaviour that is noted here was seen in 0.177.4, unless another version is named.

mod dialogs;
mod history;
mod home;
mod hooks;
mod launch;
mod mcp;
mod rollout;
mod screen;
mod stats;

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::*;

pub struct Codex;

const OLDEST: Version = Version(0, 124, 0);
/// The oldest version known to have the daemon, hook trust, and `/model NAME`.
const RECENT: Version = Version(0, 177, 0);
const LONGEST_MESSAGE_CHARS: usize = 1 << 20;

static TRAITS: Traits = Traits {
    title: "Codex",
    program: "codex",
    package: "@openai/codex",
    minimum: OLDEST,
    options: &["sandbox", "approvalPolicy", "profile", "configOverrides"],
    efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"],
    choices: &[
        ("sandbox", &["read-only", "workspace-write", "danger-full-access"]),
        ("approvalPolicy", &["untrusted", "on-request", "never"]),
    ],
    hooks: hooks::NAMES,
    tools: &["Bash", "apply_patch"],
    turn_field: "turn_id",
    // After about 30 s the model goes on without the hook's answer.
    longest_hook: Duration::from_secs(27),
    greets: false,
    returns_prompts: false,
    records_queue: false,
    late_transcript: false,
    prints_notices: true,
    startup_cols: 1,
    deaf: crate::limits::MENU_STEADY,
    reports_after_frame: false,
    draws_while_held: false,
    own_prompts: &["<subagent_notification>"],
    stop_command: Some("/stop"),
    // The second comes when its index still lists a transcript that is gone.
    no_conversation: &["No saved session found with ID", "no rollout found for thread id"],
    variables: &[],
    permission_label: "codex-approval-dialog",
    sign_in: "Run `codex login`.",
};

impl Agent for Codex {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    fn validate(&self, options: &Options) -> Result<()> {
        launch::validate_overrides(options)
    }

    fn posture(&self, approval: Approval) -> Posture {
        let (sandbox, policy) = match approval {
            Approval::Auto => ("workspace-write", "never"),
            Approval::Gated => ("workspace-write", "on-request"),
            Approval::Readonly => ("read-only", "never"),
        };
        Posture { sandbox: Some(sandbox.into()), approval_policy: Some(policy.into()), ..Posture::default() }
    }

    fn asking(&self, options: &Options) -> Posture {
        let named = options
            .config_overrides
            .iter()
            .flatten()
            .any(|setting| setting.trim_start().starts_with("approval_policy"));
        Posture { approval_policy: (!named).then(|| "on-request".into()), ..Posture::default() }
    }

    fn never_asks(&self, options: &Options) -> bool {
        options.approval_policy.as_deref() == Some("never")
    }

    fn prepare_home(&self, home: &Path) -> std::io::Result<()> {
        home::prepare(home)
    }

    fn set_variables(&self, options: &Options, environment: &mut Environment) {
        let variables = mcp::Servers::of(options).variables;
        environment.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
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
        Some(match title.chars().next()? {
            '\u{2800}'..='\u{28ff}' => Report::Working,
            '[' if title.get(5..).is_some_and(|rest| rest.starts_with(" Action Required")) => Report::Blocked,
            _ => Report::Idle,
        })
    }

    fn enter_prompt(&self, text: &str, version: Option<Version>) -> Entry {
        // 0.124.0 runs ` !command` despite the space.
        let guard = if text.trim_start().starts_with('!') && version.is_none_or(|version| version < RECENT) {
            "\\"
        } else {
            ""
        };
        // The first space makes `/` and `!` literal, and the last keeps Enter from picking a completion.
        let padded = format!(" {guard}{text} ");
        // A paste that is only an image's path becomes an attachment, unless it comes in two parts.
        let middle = padded.rfind('.').filter(|_| names_image(text));
        Entry::Paste(
            middle.map_or_else(|| padded.clone(), |at| [&padded[..at], &padded[at..]].join("\x1b[201~\x1b[200~")),
        )
    }

    fn enter_command(&self, text: &str) -> Entry {
        Entry::Paste(format!("{text} "))
    }

    fn withholds(&self, name: &str, lines: &[String]) -> Option<Withheld> {
        screen::withholds(name, lines)
    }

    fn takes_whole(&self, text: &str) -> bool {
        text.chars().count() + 2 <= LONGEST_MESSAGE_CHARS
    }

    fn reads_files(&self, options: &Options) -> bool {
        let no_shell = |setting: &String| setting.replace(' ', "") == "features.shell_tool=false";
        !options.config_overrides.iter().flatten().any(no_shell)
    }

    fn image_paste(&self, path: &Path) -> String {
        format!("\"{}\"", path.display())
    }

    fn dialog_from(&self, hook: &Hook) -> Option<Dialog> {
        dialogs::from_hook(hook)
    }

    fn may_show(&self, menu: &Menu, dialog: &Dialog, _: bool) -> bool {
        dialogs::may_show(menu, dialog)
    }

    fn question_keys(&self, menu: &Menu, dialog: &Dialog, picked: &[Picked], typing: &mut Typing) -> Option<Keys> {
        dialogs::answer(menu, dialog, picked, typing)
    }

    fn model_option(&self, row: &str) -> ModelOption {
        let (marked, description) = label_and_description(row);
        let label = marked.replace(" (current)", "").replace(" (default)", "");
        let (is_current, is_default) = (marked.contains("(current)"), marked.contains("(default)"));
        ModelOption {
            id: label.to_lowercase().replace(' ', "-"),
            label,
            description,
            is_current,
            is_default,
            raw: row.into(),
        }
    }

    fn model_switch(&self, _: &Menu, id: &str, effort: Option<&str>, version: Option<Version>) -> Option<ModelSwitch> {
        let effort = effort.map(|effort| format!(" --reasoning={effort}")).unwrap_or_default();
        // The picker saves the choice in config.toml.
        (version >= Some(RECENT)).then(|| ModelSwitch::Command(format!("/model {id}{effort}")))
    }

    fn model_switched(&self, lines: &[String], model: &ModelOption) -> Option<Result<(), String>> {
        let notice = lines.iter().rfind(|line| line.starts_with("• Model changed to ") || line.starts_with("■ "))?;
        let names_it = notice.split([' ', '\'', '`']).any(|word| word.trim_end_matches(['.', ':']) == model.id);
        names_it.then(|| notice.strip_prefix("■ ").map_or(Ok(()), |problem| Err(problem.into())))
    }

    fn notices(&self, lines: &[String]) -> Vec<Warning> {
        screen::notices(lines)
    }

    fn reply(&self, hook: &Hook, result: Value) -> Result<Value, String> {
        hooks::reply(hook, result)
    }

    fn read_stats(&self, source: &Value, stats: &mut crate::Stats) {
        stats::read(source, stats);
    }

    fn history_reader(&self) -> Box<dyn Reader> {
        Box::<history::History>::default()
    }

    fn foothold(&self, record: &Value) -> Option<super::Foothold> {
        history::foothold(record)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<rollout::Rollout>::default()
    }
}
