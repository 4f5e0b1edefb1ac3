//! Why the command failed, what to do about it, and its exit status.

use elwood_core::{Code, Error};

pub type Outcome<T> = Result<T, Failure>;

/// What the library's options are called on the command line.
const FLAGS: [(&str, &str); 20] = [
    ("additionalDirectories", "--add-dir"),
    ("allowedTools", "--allowed-tools"),
    ("approvalPolicy", "--codex-approval-policy"),
    ("args", "--agent-arg"),
    ("cwd", "--cwd"),
    ("decider.apiKeyEnv", "--decider-api-key-env"),
    ("decider.command", "--decider-command"),
    ("decider.denyPatterns", "--deny-pattern"),
    ("decider.url", "--decider-url"),
    ("disallowedTools", "--disallowed-tools"),
    ("elwoodSessionId", "session id"),
    ("executable", "--executable"),
    ("home", "--home"),
    ("instructions", "--instructions-file"),
    ("maxTokens", "--max-tokens"),
    ("mcpServers", "--mcp-config server"),
    ("model", "--model"),
    ("persona", "--persona"),
    ("record", "--record"),
    ("schema", "--schema"),
];

#[derive(Debug, Clone)]
pub struct Failure {
    pub status: u8,
    pub code: String,
    pub message: String,
}

impl Failure {
    pub const USAGE: u8 = 2;
    pub const TIMEOUT: u8 = 124;
    /// A signal's number is added to this.
    pub const SIGNAL: u8 = 128;

    pub fn new(status: u8, code: impl ToString, message: impl Into<String>) -> Self {
        Self { status, code: code.to_string(), message: message.into() }
    }

    pub fn runtime(message: impl Into<String>) -> Self {
        Self::new(1, "runtime_error", message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Self::USAGE, "invalid_arguments", message)
    }

    pub fn config(message: impl Into<String>) -> Self {
        Self::new(Self::USAGE, "invalid_config", message)
    }

    pub fn timeout(message: String) -> Self {
        Self::new(Self::TIMEOUT, "timeout", message)
    }

    pub fn signal(number: i32) -> Self {
        let name = signal_hook::low_level::signal_name(number).unwrap_or("a signal");
        Self::new(Self::SIGNAL + number as u8, "interrupted", format!("Interrupted by {name}."))
    }

    /// Stops the run, and is no failure: a reader that has closed the pipe has all that it wanted.
    pub fn reader_gone() -> Self {
        Self::new(0, "output_closed", "The reader of standard output has closed it.")
    }

    pub fn with_cure(self, cure: &str) -> Self {
        Self { message: format!("{}\n{cure}", self.message), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let detail = |name: &str| error.details.get(name).and_then(|value| value.as_str()).unwrap_or_default();
        let message = FLAGS.iter().fold(
            error.message.replace("`loginShell: false` (--no-login-shell)", "--no-login-shell"),
            |message, (option, flag)| {
                let named =
                    message.strip_prefix(&format!("Invalid {option}")).map(|rest| format!("Invalid {flag}{rest}"));
                named.unwrap_or(message).replace(&format!("`{option}`"), flag)
            },
        );
        let cure = match error.code {
            Code::InvalidArgument => return Self::usage(message),
            Code::InvalidImage => {
                return Self::usage(format!("Invalid --image:{}", message.split_once(':').unwrap_or_default().1));
            }
            Code::BlockedPrompt => return blocked(detail("kind"), detail("text")),
            Code::StateNotFound => "`elwood sessions` lists the kept ones. To send a prompt, use `elwood run …`.",
            Code::ResumeUnavailable if !detail("stderr").is_empty() => "If it ran with --home, give that again.",
            Code::BudgetExceeded if error.details.contains_key("maxInteractions") => {
                "Raise --max-interactions, or allow the tools in advance."
            }
            Code::DeliveryUnknown | Code::HookBridgeFailed | Code::InternalError | Code::ModelAutomationFailed => {
                "Run `elwood doctor` to check this version of the agent."
            }
            _ => "",
        };
        Self::new(1, error.code, format!("{message} {cure}").trim_end())
    }
}

fn blocked(kind: &str, text: &str) -> Failure {
    let cure = match kind {
        "trust" => "Pass --trust, or run the agent there once and accept it.",
        "permission" | "question" | "plan" => "Pass `--decider ask` to answer it yourself, or another --decider.",
        _ => "Pass `--decider ask`, or run the agent there once and answer it.",
    };
    Failure::new(
        1,
        Code::BlockedPrompt,
        format!("The agent is waiting at a dialog ({kind}) that nobody can answer. {cure}\n\n{text}"),
    )
}

/// " Did you mean …?" for the word among `known` that `given` looks like, or nothing.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let last = |word: &str| word.rsplit('.').next().unwrap_or(word).to_lowercase();
    let likeness = |word: &str| {
        strsim::jaro(&given.to_lowercase(), &word.to_lowercase()).max(strsim::jaro(&last(given), &last(word)) - 0.05)
    };
    let alike = known.into_iter().filter(|_| given.len() < 100).map(|word| (likeness(word), word));
    let best = alike.filter(|(likeness, _)| *likeness > 0.75).min_by(|a, b| b.0.total_cmp(&a.0));
    best.map_or_else(String::new, |(_, word)| format!(" Did you mean {word}?"))
}
