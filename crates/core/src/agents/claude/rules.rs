//! Claude Code's permission rules.

use serde_json::Value;

use crate::Denial;
use crate::json::Fields;

pub fn allowing(denial: &Denial) -> Vec<String> {
    let input: Value = serde_json::from_str(&denial.input).unwrap_or_default();
    let file = input.text("file_path").or(input.text("notebook_path")).or(input.text("path"));
    let host = input.text("url").and_then(|url| url.split(['/', '?', '#']).nth(2)?.split(':').next());
    match (denial.name.as_str(), input.text("command"), file, host) {
        // These wait for a person whatever the rules say.
        ("AskUserQuestion" | "ExitPlanMode", ..) => Vec::new(),
        // No rule short of the whole tool covers a command whose words the shell has yet to work out.
        ("Bash", Some(command), ..) if command.contains(['*', '$', '`']) => Vec::new(),
        // The file that a command's output goes to is checked as an edit.
        ("Bash", Some(command), ..) => simple_commands(command)
            .map(|part| rule("Bash", part))
            .chain(redirections(command).map(|file| path_rule("Edit", file)))
            .collect(),
        ("Edit" | "Write" | "NotebookEdit", _, Some(file), _) => vec![path_rule("Edit", file)],
        ("Read", _, Some(file), _) => vec![path_rule("Read", file)],
        ("Grep" | "Glob", _, Some(folder), _) => vec![path_rule("Read", &format!("{folder}/**"))],
        ("WebFetch", .., Some(host)) => vec![rule("WebFetch", &format!("domain:{host}"))],
        (name, ..) => vec![name.into()],
    }
}

fn rule(tool: &str, subject: &str) -> String {
    format!("{tool}({})", subject.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)"))
}

/// In a rule, one leading slash means the folder of the settings, and two the root.
fn path_rule(tool: &str, path: &str) -> String {
    let path = path.replace('[', r"\[").replace(']', r"\]");
    rule(tool, &format!("{}{}", if path.starts_with('/') { "/" } else { "./" }, path.trim_start_matches("./")))
}

/// Each part of a list or a pipeline is checked by itself.
fn simple_commands(command: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut previous) = (None, ' ');
    let parts = command.split(move |c: char| {
        let before = std::mem::replace(&mut previous, c);
        if "'\"".contains(c) && before != '\\' {
            quote = if quote == Some(c) { None } else { quote.or(Some(c)) };
        }
        quote.is_none() && ";|&".contains(c) && !"\\>".contains(before)
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

fn redirections(command: &str) -> impl Iterator<Item = &str> {
    let targets =
        command.split('>').skip(1).filter_map(|rest| rest.trim_start().split([' ', ';', '|', '&', '\n']).next());
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    targets.filter(move |file| !file.is_empty() && !file.starts_with("/dev/") && file.chars().all(is_plain))
}

#[test]
fn a_rule_names_what_the_call_acts_on() {
    let rules = |name: &str, input: &str| {
        allowing(&Denial { name: name.into(), input: input.into(), tool_call_id: String::new(), reason: String::new() })
    };
    assert_eq!(
        rules("Bash", r#"{"command":"f (x) >> a 2>&1 >/dev/null"}"#),
        [r"Bash(f \(x\) >> a 2>&1 >/dev/null)", "Edit(./a)"]
    );
    assert_eq!(rules("Bash", r#"{"command":"a ';' && b | c"}"#), ["Bash(a ';')", "Bash(b)", "Bash(c)"]);
    assert_eq!(rules("Write", r#"{"file_path":"/w/a.txt"}"#), ["Edit(//w/a.txt)"]);
    assert_eq!(rules("WebFetch", r#"{"url":"https://example.com:8/x"}"#), ["WebFetch(domain:example.com)"]);
    assert_eq!(rules("mcp__a__b", "{}"), ["mcp__a__b"]);
    assert!(rules("AskUserQuestion", "{}").is_empty());
}
