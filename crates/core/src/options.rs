//! What a caller chooses about a session.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{AgentKind, Code, Decider, Error, McpServer, Result, Size, limits};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Options {
    pub agent: AgentKind,
    pub cwd: Option<PathBuf>,
    pub state_dir: Option<PathBuf>,
    /// Resumes this session.
    pub elwood_session_id: Option<String>,
    pub resume: Option<Resume>,
    pub initial_size: Option<Size>,
    pub autotrust: bool,
    pub autoupdate: bool,
    pub strict_version_check: bool,
    pub hook_timeout_ms: Option<u32>,
    pub hook_failure: Option<HookFailure>,
    pub decider: Option<Decider>,
    /// Those of the session that is being resumed, which hold unless a rule decider brings its own.
    #[serde(skip)]
    pub stored_deny_patterns: Vec<String>,
    /// The most dialogs for tools in one turn.
    pub max_interactions: Option<u32>,
    /// The most tokens, in and out, of one turn.
    pub max_tokens: Option<std::num::NonZeroU64>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    pub persona: Option<String>,

    /// Added to the system prompt.
    pub instructions: Option<String>,
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub additional_directories: Vec<PathBuf>,
    /// Whether the workspace's own settings, hooks and MCP servers load.
    pub project_config: Option<bool>,
    /// The agent's own `HOME`.
    pub home: Option<PathBuf>,
    /// A folder in which to save the terminal, the hooks and the transcript.
    pub record: Option<PathBuf>,

    /// Laid over the environment last; `None` removes.
    pub env: BTreeMap<String, Option<String>>,
    pub inherit_env: Option<bool>,
    pub login_shell: Option<bool>,
    pub executable: Option<PathBuf>,
    pub args: Vec<String>,

    pub permission_mode: Option<String>,
    pub allowed_tools: Option<Vec<String>>,
    pub disallowed_tools: Option<Vec<String>>,
    pub tools: Option<Vec<String>>,
    pub name: Option<String>,
    pub settings_overrides: Option<Map<String, Value>>,

    pub sandbox: Option<String>,
    pub approval_policy: Option<String>,
    pub profile: Option<String>,
    pub config_overrides: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resume {
    /// Starts afresh under the same id when there is nothing to resume.
    IfPossible,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HookFailure {
    Open,
    Closed,
}

/// What the agent may do. It is stored, and comes back on resume.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Posture {
    pub permission_mode: Option<String>,
    pub allowed_tools: Option<Vec<String>>,
    pub disallowed_tools: Option<Vec<String>>,
    pub tools: Option<Vec<String>>,
    pub sandbox: Option<String>,
    pub approval_policy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_config: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny_patterns: Vec<String>,
}

/// A posture by name, which means the same on every agent. None gives the agent a free hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// The agent never asks, and what would need approval is denied.
    Auto,
    /// The agent asks.
    Gated,
    /// The agent can change nothing, and never asks.
    Readonly,
}

impl Options {
    pub(crate) fn posture(&self) -> Posture {
        Posture {
            permission_mode: self.permission_mode.clone(),
            allowed_tools: self.allowed_tools.clone(),
            disallowed_tools: self.disallowed_tools.clone(),
            tools: self.tools.clone(),
            sandbox: self.sandbox.clone(),
            approval_policy: self.approval_policy.clone(),
            project_config: self.project_config,
            deny_patterns: self.deny_patterns().into(),
        }
    }

    /// Takes from `stored` each part of the posture that the caller left out.
    pub(crate) fn restore(&mut self, stored: Posture) {
        self.permission_mode = self.permission_mode.take().or(stored.permission_mode);
        self.allowed_tools = self.allowed_tools.take().or(stored.allowed_tools);
        self.disallowed_tools = self.disallowed_tools.take().or(stored.disallowed_tools);
        self.tools = self.tools.take().or(stored.tools);
        self.sandbox = self.sandbox.take().or(stored.sandbox);
        self.approval_policy = self.approval_policy.take().or(stored.approval_policy);
        self.project_config = self.project_config.or(stored.project_config);
        self.stored_deny_patterns.extend(stored.deny_patterns);
    }

    pub(crate) fn deny_patterns(&self) -> &[String] {
        match &self.decider {
            Some(Decider::Rule { deny_patterns }) => deny_patterns,
            _ => &self.stored_deny_patterns,
        }
    }

    /// A tool that could not be checked against the patterns must not run, unless the caller says otherwise.
    pub(crate) fn fails_closed(&self) -> bool {
        self.hook_failure.map_or(!self.deny_patterns().is_empty(), |failure| failure == HookFailure::Closed)
    }

    pub(crate) fn hook_timeout(&self) -> Duration {
        let asked = self.hook_timeout_ms.map_or(limits::HOOK_HANDLER, |ms| Duration::from_millis(ms.into()));
        asked.min(self.agent.agent().traits().longest_hook)
    }

    pub fn validate(&self) -> Result<()> {
        let traits = self.agent.agent().traits();
        let particular = [
            ("permissionMode", self.permission_mode.is_some()),
            ("allowedTools", self.allowed_tools.is_some()),
            ("disallowedTools", self.disallowed_tools.is_some()),
            ("tools", self.tools.is_some()),
            ("name", self.name.is_some()),
            ("settingsOverrides", self.settings_overrides.is_some()),
            ("sandbox", self.sandbox.is_some()),
            ("approvalPolicy", self.approval_policy.is_some()),
            ("profile", self.profile.is_some()),
            ("configOverrides", self.config_overrides.is_some()),
        ];
        if let Some((name, _)) = particular.iter().find(|(name, given)| *given && !traits.options.contains(name)) {
            return Err(Error::invalid(name, format!("{} has no such option", traits.title)));
        }
        check_effort(self.agent, &self.reasoning_effort)?;
        let worded = [
            ("permissionMode", &self.permission_mode),
            ("sandbox", &self.sandbox),
            ("approvalPolicy", &self.approval_policy),
        ];
        worded.into_iter().try_for_each(|(name, word)| one_of(name, word, self.agent.choices(name)))?;
        if self.hook_timeout_ms == Some(0) {
            return Err(Error::invalid("hookTimeoutMs", "expected a positive number of milliseconds"));
        }
        if let Some(size) = self.initial_size {
            size.validate("initialSize")?;
        }
        if let Some(id) = &self.elwood_session_id {
            crate::store::validate_id(id)?;
        }
        if let Some(persona) = &self.persona {
            crate::machine::clean_prompt("persona", persona)?;
        }
        crate::deciders::Patterns::new(self.deny_patterns())?;
        self.validate_words()?;
        self.validate_setup()?;
        self.agent.agent().validate(self)
    }

    fn validate_setup(&self) -> Result<()> {
        let instructions = self.instructions.as_deref().unwrap_or_default();
        if instructions.len() > limits::INSTRUCTIONS_BYTES {
            return Err(Error::invalid("instructions", format!("it is over {} KiB", limits::INSTRUCTIONS_BYTES >> 10)));
        }
        if instructions.contains(|c: char| c.is_ascii_control() && !"\t\n\r".contains(c)) {
            return Err(Error::invalid("instructions", "it holds a control character"));
        }
        if self.additional_directories.len() > limits::ADDITIONAL_DIRECTORIES {
            let problem = format!("expected at most {}", limits::ADDITIONAL_DIRECTORIES);
            return Err(Error::invalid("additionalDirectories", problem));
        }
        // An empty path would mean the current directory.
        let single = [("home", self.home.as_slice()), ("record", self.record.as_slice())];
        for (name, paths) in single.into_iter().chain([("additionalDirectories", &*self.additional_directories)]) {
            if paths.iter().any(|path| path.as_os_str().is_empty()) {
                return Err(Error::invalid(name, "a path is empty"));
            }
        }
        crate::mcp::validate(&self.mcp_servers)
    }

    /// Checks the text that becomes an argument or a variable.
    fn validate_words(&self) -> Result<()> {
        for (name, value) in &self.env {
            if name.is_empty() || name.contains(['=', '\0']) || value.as_ref().is_some_and(|v| v.contains('\0')) {
                return Err(Error::invalid("env", format!("{name:?} is not a variable that a process can have")));
            }
        }
        if self.args.iter().any(|arg| arg.contains('\0')) {
            return Err(Error::invalid("args", "an argument holds a NUL character"));
        }
        let single = [("model", &self.model), ("name", &self.name), ("profile", &self.profile)];
        let lists = [
            ("allowedTools", &self.allowed_tools),
            ("disallowedTools", &self.disallowed_tools),
            ("tools", &self.tools),
            ("configOverrides", &self.config_overrides),
        ];
        let single = single.map(|(name, word)| (name, word.as_slice()));
        let lists = lists.map(|(name, words)| (name, words.as_deref().unwrap_or_default()));
        for (name, words) in single.into_iter().chain(lists) {
            if words.iter().any(|word| word.trim().is_empty() || word.contains('\0')) {
                return Err(Error::invalid(name, "expected text that is not blank and holds no NUL character"));
            }
        }
        Ok(())
    }
}

pub(crate) fn check_effort(agent: AgentKind, effort: &Option<String>) -> Result<()> {
    one_of("reasoningEffort", effort, agent.choices("reasoningEffort"))
        .map_err(|error| Error { code: Code::InvalidReasoningEffort(agent), ..error })
}

fn one_of(option: &str, value: &Option<String>, allowed: &[&str]) -> Result<()> {
    match value {
        Some(value) if !allowed.contains(&value.as_str()) => {
            Err(Error::invalid(option, format!("expected one of {}, but got {value:?}", allowed.join(", "))))
        }
        _ => Ok(()),
    }
}
