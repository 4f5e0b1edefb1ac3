//! All that is particular to one CLI, behind one trait. A third agent is a new folder and a line in [`AgentKind`].

mod claude;
mod codex;
mod dialogs;
mod fact;
mod view;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use dialogs::*;
pub(crate) use fact::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub(crate) use view::*;

use crate::dialog::{Picked, Resolution};
use crate::options::Posture;
use crate::process::environment::Environment;
use crate::process::executable::Version;
use crate::process::home::Home;
use crate::screen::{Grid, Report};
use crate::{Approval, Denial, Dialog, Hook, LoginMethod, ModelOption, Options, Result, Warning};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentKind {
    #[default]
    Claude,
    Codex,
}

impl AgentKind {
    /// In the order in which they are tried when none is chosen.
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    pub(crate) fn agent(self) -> &'static dyn Agent {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
        }
    }

    /// The name of its program, and of the agent in options and events.
    pub fn name(self) -> &'static str {
        self.agent().traits().program
    }

    /// A sentence that says how.
    pub fn sign_in(self) -> &'static str {
        self.agent().traits().sign_in
    }

    /// The words that an option can be. There are none for an option of another agent's.
    pub fn choices(self, option: &str) -> &'static [&'static str] {
        let traits = self.agent().traits();
        let choices = traits.choices.iter().find(|(name, _)| *name == option).map_or(&[][..], |(_, words)| words);
        if option == "reasoningEffort" { traits.efforts } else { choices }
    }

    pub fn posture(self, approval: Approval) -> Posture {
        self.agent().posture(approval)
    }

    /// The narrowest entries of `allowedTools` under which the call would have run. There may be none.
    pub fn rules_allowing(self, denial: &Denial) -> Vec<String> {
        self.agent().rules_allowing(denial)
    }

    /// The hooks that can have a handler.
    pub fn hook_names(self) -> impl Iterator<Item = &'static str> {
        self.agent().traits().hooks.iter().map(|&(name, _)| name)
    }
}

pub(crate) struct Traits {
    pub title: &'static str,
    pub program: &'static str,
    pub package: &'static str,
    pub minimum: Version,
    /// The options that only this agent takes.
    pub options: &'static [&'static str],
    pub efforts: &'static [&'static str],
    /// The other options that are one of a few words.
    pub choices: &'static [(&'static str, &'static [&'static str])],
    /// Each hook, and the oldest version that is known to accept it.
    pub hooks: &'static [(&'static str, Version)],
    pub tools: &'static [&'static str],
    /// The field of a hook's payload that names its turn.
    pub turn_field: &'static str,
    pub longest_hook: Duration,
    /// Whether `SessionStart` comes before the first prompt.
    pub greets: bool,
    /// Whether a prompt that was stopped before any answer comes back into the composer.
    pub returns_prompts: bool,
    /// Whether input during a turn is queued only after its receipt, which the transcript then records.
    pub records_queue: bool,
    /// Whether the transcript can be behind at `Stop`, so that the hook's last message says what to wait for.
    pub late_transcript: bool,
    /// Whether it prints warnings as it starts, which `notices` reads.
    pub prints_notices: bool,
    /// Start-up screens are only recognised at this width or more.
    pub startup_cols: u16,
    /// How long a new menu ignores keys.
    pub deaf: Duration,
    /// Whether an idle report comes after the frame in which a menu would open.
    pub reports_after_frame: bool,
    /// Whether a tool's dialog is drawn while its `PermissionRequest` hook waits.
    pub draws_while_held: bool,
    /// How the prompts start that the CLI gives itself.
    pub own_prompts: &'static [&'static str],
    /// Ends the commands that an interrupt leaves running.
    pub stop_command: Option<&'static str>,
    /// What the CLI prints when it has no conversation with the id to resume.
    pub no_conversation: &'static [&'static str],
    /// Set unless the environment has them.
    pub variables: &'static [(&'static str, &'static str)],
    pub permission_label: &'static str,
    pub sign_in: &'static str,
}

/// What an agent needs to know to build its command line.
pub(crate) struct Setup<'a> {
    pub options: &'a Options,
    pub cwd: &'a Path,
    pub version: Option<Version>,
    pub helper: &'a Path,
    pub home: &'a Home,
    pub environment: &'a Environment,
    /// The CLI's own id of the conversation to resume.
    pub conversation: Option<&'a str>,
    /// The hooks that have a handler at launch.
    pub handled: &'a [String],
}

impl Setup<'_> {
    /// A version that could not be read gets only what every supported one has.
    fn at_least(&self, version: Version) -> bool {
        self.version.unwrap_or(self.options.agent.agent().traits().minimum) >= version
    }

    fn hooks(&self) -> impl Iterator<Item = &'static str> {
        self.options
            .agent
            .agent()
            .traits()
            .hooks
            .iter()
            .filter(|(_, since)| self.at_least(*since))
            .map(|&(name, _)| name)
    }

    /// The helper's arguments for one hook.
    fn bridge_args(&self, hook: &str) -> [String; 4] {
        let failure = if self.options.fails_closed() { "closed" } else { "open" };
        ["hook", &self.home.path().to_string_lossy(), hook, failure].map(str::to_owned)
    }
}

/// A way to get text into the composer.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Entry {
    Paste(String),
    /// Through the stand-in for the person's editor.
    Edit(String),
}

/// How to switch models without touching the person's settings.
pub(crate) enum ModelSwitch {
    /// Press this on the picker's row.
    Key(&'static str),
    /// Close the picker and run this.
    Command(String),
}

pub(crate) trait Agent: Sync {
    fn traits(&self) -> &'static Traits;
    fn validate(&self, _options: &Options) -> Result<()> {
        Ok(())
    }
    fn posture(&self, approval: Approval) -> Posture;
    fn rules_allowing(&self, _denial: &Denial) -> Vec<String> {
        Vec::new()
    }
    /// The least that makes the agent ask, so that a decider has something to decide.
    fn asking(&self, options: &Options) -> Posture;
    fn never_asks(&self, options: &Options) -> bool;
    /// Makes a home of the agent's own ready for a start with no first-run screen. Others may be using it.
    fn prepare_home(&self, home: &Path) -> std::io::Result<()>;
    /// Adds the variables that the arguments rely on.
    fn set_variables(&self, options: &Options, environment: &mut Environment);
    /// Returns the arguments, and may write to the private home.
    fn launch(&self, setup: &Setup<'_>) -> Result<Vec<String>>;

    fn view(&self, grid: Grid<'_>) -> View;
    fn classify(&self, menu: &Menu) -> MenuKind;
    /// What the title says of the session, on a CLI that sends no status reports.
    fn read_title(&self, title: &str) -> Option<Report>;

    /// How to enter `text` so that the model gets it as text.
    fn enter_prompt(&self, text: &str, version: Option<Version>) -> Entry;
    fn enter_command(&self, text: &str) -> Entry;
    /// Why the command `name`, which has left the composer, has not run, if the screen's `lines` say.
    fn withholds(&self, _name: &str, _lines: &[String]) -> Option<Withheld> {
        None
    }
    /// Whether the CLI would pass `text` on whole.
    fn takes_whole(&self, text: &str) -> bool;
    /// Whether the agent has a tool that reads a file.
    fn reads_files(&self, options: &Options) -> bool;
    fn image_paste(&self, path: &Path) -> String;

    /// The dialog that a hook leads to if it gets no decision.
    fn dialog_from(&self, hook: &Hook) -> Option<Dialog>;
    /// The result of a `PermissionRequest` handler that gives this answer, which is not a denial.
    fn allowance(&self, _dialog: &Dialog, _resolution: &Resolution) -> Value {
        serde_json::json!({ "behavior": "allow" })
    }
    /// False if `menu` is certainly not `dialog`, which a subagent may have raised. The text on screen is partly the
    /// model's, so true proves nothing.
    fn may_show(&self, menu: &Menu, dialog: &Dialog, from_subagent: bool) -> bool;
    fn question_keys(&self, _menu: &Menu, _dialog: &Dialog, _picked: &[Picked], _typing: &mut Typing) -> Option<Keys> {
        None
    }

    fn model_option(&self, row: &str) -> ModelOption;
    /// `None` where this version can only switch by saving the choice.
    fn model_switch(
        &self,
        picker: &Menu,
        id: &str,
        effort: Option<&str>,
        version: Option<Version>,
    ) -> Option<ModelSwitch>;
    /// The effort that a picker shows for its selected row, where the arrow keys change it there.
    fn picker_effort(&self, _picker: &Menu) -> Option<&'static str> {
        None
    }
    /// What the screen says of a switch to `model`, if anything yet.
    fn model_switched(&self, lines: &[String], model: &ModelOption) -> Option<Result<(), String>>;

    /// `None` for an agent whose sign-in Elwood cannot drive.
    fn login(&self) -> Option<&'static dyn LoginScreens> {
        None
    }
    /// Warnings about what the CLI printed.
    fn notices(&self, _lines: &[String]) -> Vec<Warning> {
        Vec::new()
    }

    /// Checks a handler's result, and gives the JSON that the CLI acts on.
    fn reply(&self, hook: &Hook, result: Value) -> Result<Value, String>;
    /// Takes what it can from a record, or from a hook's payload.
    fn read_stats(&self, source: &Value, stats: &mut crate::Stats);
    fn reader(&self) -> Box<dyn Reader>;
    /// A reader that gets no hooks. It gives `Opened` for the turn, and `Prompt` for what `UserPromptSubmit` reported.
    fn history_reader(&self) -> Box<dyn Reader>;
    fn foothold(&self, record: &Value) -> Option<Foothold>;
}

pub(crate) trait LoginScreens: Sync {
    fn command(&self) -> &'static str;
    /// The start of the method's row in the menu.
    fn method_row(&self, method: LoginMethod) -> &'static str;
    /// Reads text that has appeared since the command.
    fn read(&self, text: &str) -> LoginScreen;
    /// Whether the composer's footer says that the sign-in has lapsed.
    fn lapsed(&self, footer: &str) -> bool;
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct LoginScreen {
    /// An error if the address is not one of the vendor's.
    pub url: Option<Result<String, ()>>,
    pub wants_code: bool,
    /// `Ok(true)` is a success that waits for Enter.
    pub outcome: Option<Result<bool, &'static str>>,
}

/// Turns one session's hooks and transcript records into facts.
pub(crate) trait Reader: Send {
    fn hook(&mut self, _: &Hook) -> Vec<Fact> {
        Vec::new()
    }
    fn record(&mut self, record: &Value) -> Vec<Fact>;
    /// What the transcript alone knows a call of this turn by, where that is not its id.
    fn call_key(&self, _id: &str) -> Option<&str> {
        None
    }
}

/// A record from which a new history reader can go on.
pub(crate) enum Foothold {
    Turn,
    Step,
}

/// `hookSpecificOutput`, as both CLIs read it.
fn specific(hook: &Hook, fields: Map<String, Value>) -> Value {
    let mut output = Map::from_iter([("hookEventName".into(), hook.name.clone().into())]);
    output.extend(fields);
    serde_json::json!({ "hookSpecificOutput": output })
}

/// Lays a handler's partial `updatedInput` over the tool's input, since the CLIs replace the input whole.
fn complete_input(hook: &Hook, result: &mut Map<String, Value>) {
    if let (Some(Value::Object(update)), Some(input)) =
        (result.get_mut("updatedInput"), hook.payload["tool_input"].as_object())
    {
        *update = input.clone().into_iter().chain(std::mem::take(update)).collect();
    }
}

/// Whether a CLI could take pasted `text` for the path of an image.
fn names_image(text: &str) -> bool {
    let path = PathBuf::from(text.trim().trim_end_matches(['"', '\'']).to_ascii_lowercase());
    path.extension().is_some_and(|found| crate::images::EXTENSIONS.iter().any(|known| found == *known))
}

fn push_option(args: &mut Vec<String>, flag: &str, value: Option<&str>) {
    // One word, so that a value which starts with a dash stays a value.
    args.extend(value.map(|value| format!("{flag}={value}")));
}

/// For a hook that has no place for `additionalContext`, and whose reason the model reads.
fn context_in_reason(mut result: Map<String, Value>) -> Value {
    let context = result.remove("additionalContext");
    let key = if result.contains_key("reason") { "reason" } else { "stopReason" };
    if let (Some(Value::String(reason)), Some(Value::String(context))) = (result.get_mut(key), context) {
        *reason += &format!("\n\n{context}");
    }
    result.into()
}
