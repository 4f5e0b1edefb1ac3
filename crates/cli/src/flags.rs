//! The flags of the commands that start an agent. Those that have a key in the config are checked with it.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::Args;

use crate::settings::keys;

const OUTPUT: &str = "Output";
const PROMPT: &str = "Prompt";
const SESSION: &str = "Sessions";
const LIMITS: &str = "Limits";

#[derive(Args, Default)]
#[command(about = None, long_about = None)]
pub struct RunFlags {
    /// The prompt. Its words are joined with spaces, and piped input follows after a blank line
    #[arg(value_name = "PROMPT")]
    pub words: Vec<String>,
    /// Add this file's text to the prompt
    #[arg(long, value_name = "FILE", help_heading = PROMPT)]
    pub prompt_file: Option<PathBuf>,
    /// Attach an image, found from the workspace; repeatable
    #[arg(long, value_name = "FILE", help_heading = PROMPT)]
    pub image: Vec<PathBuf>,
    /// Run this as a turn of its own first, and discard the answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "resume", help_heading = PROMPT)]
    pub persona: Option<String>,
    /// Fail unless some text is piped in
    #[arg(long, help_heading = PROMPT)]
    pub require_stdin: bool,

    #[command(flatten)]
    pub session: SessionFlags,
    #[command(flatten)]
    pub decider: DeciderFlags,

    /// [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = keys::OUTPUT.words(), help_heading = OUTPUT)]
    pub output: Option<String>,
    /// Require an answer that fits this JSON Schema, and print only that
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub schema: Option<PathBuf>,
    /// Print text as it arrives; --no-stream turns a saved default off
    #[arg(long, overrides_with = "no_stream", help_heading = OUTPUT)]
    pub stream: bool,
    #[arg(long, hide = true)]
    pub no_stream: bool,
    /// Tell each step on stderr; --no-verbose turns a saved default off
    #[arg(long, overrides_with = "no_verbose", help_heading = OUTPUT)]
    pub verbose: bool,
    #[arg(long, hide = true)]
    pub no_verbose: bool,
    /// Also tell each hook, and the reason for each status
    #[arg(long, help_heading = OUTPUT)]
    pub debug: bool,
    /// Show the agent's own screen on stderr while it works
    #[arg(long, help_heading = OUTPUT)]
    pub head: bool,
    /// Append the run's records to this file, as JSON lines
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub log: Option<PathBuf>,
    /// Check and show the settings, and start nothing
    #[arg(long, help_heading = OUTPUT)]
    pub dry_run: bool,

    /// Keep the session, so that it can be resumed
    #[arg(long, conflicts_with_all = ["resume", "ephemeral"], help_heading = SESSION)]
    pub keep: bool,
    /// Go on with a kept session
    #[arg(long, value_name = "ID", conflicts_with = "cwd", help_heading = SESSION)]
    pub resume: Option<String>,
    /// Remove the resumed session afterwards
    #[arg(long, help_heading = SESSION)]
    pub ephemeral: bool,

    /// Stop after this long, such as 90s or 10m
    #[arg(long, value_name = "DURATION", help_heading = LIMITS)]
    pub timeout: Option<String>,
    /// Stop once the agent has done nothing new for this long
    #[arg(long, value_name = "DURATION", help_heading = LIMITS)]
    pub idle_timeout: Option<String>,
    /// Stop at the first dialog beyond this many
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub max_interactions: Option<String>,
    /// Stop once the turn has used more tokens than this
    #[arg(long, value_name = "N", value_parser = positive::<NonZeroU64>, help_heading = LIMITS)]
    pub max_tokens: Option<NonZeroU64>,
    /// Exit with 1 if any tool call was denied
    #[arg(long, help_heading = LIMITS)]
    pub fail_on_denied: bool,
}

#[derive(Args)]
pub struct ResumeFlags {
    /// The session, as `--keep` or `elwood sessions` gave it
    #[arg(conflicts_with_all = ["resume", "keep", "cwd", "persona"])]
    id: String,
    #[command(flatten)]
    run: RunFlags,
}

impl ResumeFlags {
    pub fn into_run(self) -> RunFlags {
        RunFlags { resume: Some(self.id), ..self.run }
    }
}

const AGENT: &str = "Agent";
const POSTURE: &str = "What the agent may do";
const SETUP: &str = "Set-up";

#[derive(Args, Default)]
pub struct SessionFlags {
    /// [default: the first that is installed]
    #[arg(long, value_parser = keys::AGENT.words(), help_heading = AGENT)]
    pub agent: Option<String>,
    /// The workspace
    #[arg(short = 'C', long, value_name = "DIR", help_heading = AGENT)]
    pub cwd: Option<PathBuf>,
    /// One that `elwood models` lists, or any other name that the agent takes
    #[arg(long, help_heading = AGENT)]
    pub model: Option<String>,
    /// Such as low, medium or high
    #[arg(long, value_name = "LEVEL", help_heading = AGENT)]
    pub reasoning_effort: Option<String>,

    /// auto never asks, and denies what would need approval; gated asks [default: auto, or gated with a decider]
    #[arg(long, value_name = "MODE", value_parser = keys::APPROVAL.words(), help_heading = POSTURE)]
    pub approval: Option<String>,
    /// Claude Code's tools or rules to allow, such as 'Bash(npm test:*),Edit'; repeatable
    #[arg(long, value_name = "LIST", help_heading = POSTURE)]
    pub allowed_tools: Vec<String>,
    /// The same, to forbid
    #[arg(long, value_name = "LIST", help_heading = POSTURE)]
    pub disallowed_tools: Vec<String>,
    /// [default: dontAsk]
    #[arg(long, value_name = "MODE", value_parser = keys::PERMISSION_MODE.words(), help_heading = POSTURE)]
    pub claude_permission_mode: Option<String>,
    /// [default: workspace-write]
    #[arg(long, value_name = "MODE", value_parser = keys::SANDBOX.words(), help_heading = POSTURE)]
    pub codex_sandbox: Option<String>,
    /// [default: never]
    #[arg(long, value_name = "POLICY", value_parser = keys::APPROVAL_POLICY.words(), help_heading = POSTURE)]
    pub codex_approval_policy: Option<String>,
    /// Let the agent use this folder as it does the workspace; repeatable
    #[arg(long, value_name = "DIR", help_heading = POSTURE)]
    pub add_dir: Vec<PathBuf>,
    /// Accept the agent's trust dialog for the workspace (the default)
    #[arg(long, overrides_with = "no_trust", help_heading = POSTURE)]
    pub trust: bool,
    /// Do not accept it
    #[arg(long, help_heading = POSTURE)]
    pub no_trust: bool,
    /// Load none of the workspace's own settings, hooks or MCP servers
    #[arg(long, help_heading = POSTURE)]
    pub no_project_config: bool,

    /// Add this file's text to the system prompt
    #[arg(long, value_name = "FILE", help_heading = SETUP)]
    pub instructions_file: Option<PathBuf>,
    /// A JSON file of MCP servers; repeatable
    #[arg(long, value_name = "FILE", help_heading = SETUP)]
    pub mcp_config: Vec<PathBuf>,
    /// A home of the agent's own. With an API key, an empty one is enough
    #[arg(long, value_name = "DIR", conflicts_with = "scripted", help_heading = SETUP)]
    pub home: Option<PathBuf>,
    /// The agent's program, if it is not the one on PATH
    #[arg(long, value_name = "FILE", help_heading = SETUP)]
    pub executable: Option<PathBuf>,
    /// Pass this argument to the agent's program; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, help_heading = SETUP)]
    pub agent_arg: Vec<String>,
    /// Where kept sessions are [default: ~/.local/state/elwood]
    #[arg(long, value_name = "DIR", help_heading = SETUP)]
    pub state_dir: Option<String>,
    /// Ignore the config file and the ELWOOD_* settings
    #[arg(long, help_heading = SETUP)]
    pub no_defaults: bool,
    /// Do not read the environment of your login shell
    #[arg(long, help_heading = SETUP)]
    pub no_login_shell: bool,
    /// Talk to a scripted model from a scratch home, with no account and at no cost
    #[arg(long, help_heading = SETUP)]
    pub scripted: bool,
    /// A JSON file of replies for the scripted model
    #[arg(long, value_name = "FILE", requires = "scripted", help_heading = SETUP)]
    pub rules: Option<PathBuf>,
    /// Save the screen, the hooks and the transcript here, for a bug report
    #[arg(long, value_name = "DIR", help_heading = SETUP)]
    pub record: Option<PathBuf>,
}

const DIALOGS: &str = "Who answers the agent's dialogs";

#[derive(Args, Default)]
pub struct DeciderFlags {
    /// ask is you, at the terminal. The other flags here imply their type [default: nobody]
    #[arg(long, value_name = "TYPE", value_parser = keys::DECIDERS, help_heading = DIALOGS)]
    pub decider: Option<String>,
    /// rule: deny a tool call whose input matches; repeatable
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = DIALOGS)]
    pub deny_pattern: Vec<String>,
    /// command: a program and its arguments, such as 'claude -p'
    #[arg(long, value_name = "COMMAND", help_heading = DIALOGS)]
    pub decider_command: Option<String>,
    /// api: an OpenAI-compatible chat completions endpoint
    #[arg(long, value_name = "URL", help_heading = DIALOGS)]
    pub decider_url: Option<String>,
    /// api: the model to ask
    #[arg(long, value_name = "MODEL", help_heading = DIALOGS)]
    pub decider_model: Option<String>,
    /// api: the most tokens of a reply
    #[arg(long, value_name = "N", value_parser = positive::<NonZeroU32>, help_heading = DIALOGS)]
    pub decider_max_tokens: Option<NonZeroU32>,
    /// api: the variable that holds the key
    #[arg(long, value_name = "NAME", help_heading = DIALOGS)]
    pub decider_api_key_env: Option<String>,
    /// command and api: deny after this long
    #[arg(long, value_name = "DURATION", help_heading = DIALOGS)]
    pub decider_timeout: Option<String>,
}

fn positive<T: std::str::FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "expected a positive whole number")
}

/// A switch and its `--no-` form, as the word that a variable would hold.
pub fn switch(on: bool, off: bool) -> Option<&'static str> {
    if on { Some("true") } else { off.then_some("false") }
}
