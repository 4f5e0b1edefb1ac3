//! Says which tool calls were denied, and the least that would allow each.

use std::path::Path;

use elwood_core::{Denial, Options};
use elwood_helper::shell_quote;

use super::narrate::subject_of;
use crate::output::Report;
use crate::output::plain::brief;
use crate::settings::posture::tool_of;

const MOST_TOLD: usize = 10;
/// Nobody would type a longer flag, and the next run would not repeat the call to the letter.
const LONGEST_RULE: usize = 300;
const ASK: &str = "--approval gated --decider ask";

/// `decided` says that a person or a decider, and not the posture, made the call.
pub fn tell(report: &mut Report, options: &Options, decided: bool) {
    let mut told = Vec::new();
    for denial in &report.summary.denials {
        let call = format!("{} {}", denial.name, brief(&subject_of(&denial.input), 80));
        let message =
            format!("Denied: {}.{}", call.trim_end(), if decided { String::new() } else { cure(denial, options) });
        if told.len() < MOST_TOLD && !told.contains(&message) {
            told.push(message);
        }
    }
    told.iter().for_each(|message| report.warn("tool_denied", message));
}

fn cure(denial: &Denial, options: &Options) -> String {
    let is_named = options.disallowed_tools.iter().flatten().any(|rule| tool_of(rule) == denial.name);
    if is_named && !denial.reason.contains("don't ask mode") {
        return " See --disallowed-tools, which names that tool.".into();
    }
    if denial.reason.contains("PreToolUse") {
        return " A hook in the agent's settings refused it, or a --deny-pattern.".into();
    }
    let rules = options.agent.rules_allowing(denial);
    let mut flags: Vec<String> = rules.iter().map(|rule| format!("--allowed-tools {}", shell_quote(rule))).collect();
    if options.sandbox.as_deref() == Some("read-only") {
        flags.push("--approval auto".into());
    }
    // A sandbox is left only by asking, so no folder helps a call that tried to.
    let folder = outside(denial, options).filter(|_| !denial.reason.contains("escalated permissions"));
    flags.extend(folder.map(|folder| format!("--add-dir {}", shell_quote(&folder))));
    let is_hopeless = rules.is_empty() && options.sandbox.is_none();
    if is_hopeless || flags.is_empty() || rules.iter().any(|rule| rule.len() > LONGEST_RULE || rule.contains('\n')) {
        return format!(" To decide on it yourself: {ASK}");
    }
    format!(" To allow it: {}", flags.join(" "))
}

/// The folder of the first path in the call that lies outside the workspace.
fn outside(denial: &Denial, options: &Options) -> Option<String> {
    let subject = subject_of(&denial.input);
    // The first word is the program.
    let paths =
        subject.split([' ', '\n', '\'', '"', '=', '>', ';']).skip(1).map(Path::new).filter(|path| path.is_absolute());
    let mut paths =
        paths.filter(|path| !path.starts_with("/dev") && options.cwd.iter().all(|cwd| !path.starts_with(cwd)));
    let folder = paths.next()?.ancestors().find(|folder| folder.is_dir())?;
    folder.parent().map(|_| folder.to_string_lossy().into_owned())
}
