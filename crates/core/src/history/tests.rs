use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::pages::Pages;
use crate::json::Fields;
use crate::{Activity, AgentKind};

fn transcript(records: impl IntoIterator<Item = Value>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    for (index, mut record) in records.into_iter().enumerate() {
        record["uuid"] = index.into();
        file.write_all(format!("{record}\n").as_bytes()).unwrap();
    }
    file
}

fn prompt(turn: usize) -> Value {
    json!({ "type": "user", "promptId": turn.to_string(), "message": { "content": "go on" } })
}

fn answer(text: &str) -> Value {
    json!({ "type": "assistant", "message": { "content": [{ "type": "text", "text": text }] } })
}

fn turns(count: usize) -> NamedTempFile {
    transcript((0..count).flat_map(|turn| [prompt(turn), answer("done")]))
}

fn steps(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|step| {
        let result = json!({ "tool_use_id": step.to_string(), "content": "x".repeat(10_000) });
        json!({ "type": "user", "promptId": "0", "message": { "content": [result] } })
    })
}

/// Everything, oldest first, and the number of lines that it took.
fn walk(agent: AgentKind, path: &Path, limit: usize) -> (Vec<Activity>, usize) {
    let (mut pages, mut all) = (Pages::open(agent, path).unwrap(), Vec::<Activity>::new());
    loop {
        let page = pages.page(limit, all.first().map(|first| &*first.id)).unwrap().unwrap();
        if page.is_empty() {
            return (all, pages.lines);
        }
        all.splice(..0, page);
    }
}

fn field<'a>(all: &'a [Activity], name: &str) -> Vec<&'a str> {
    all.iter().filter_map(|activity| activity.fields.get(name)?.as_str()).collect()
}

#[test]
fn pages_of_any_size_add_up_to_the_same_history() {
    for (agent, name) in [(AgentKind::Claude, "claude/transcript.jsonl"), (AgentKind::Codex, "codex/rollout.jsonl")] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings").join(name);
        let whole = walk(agent, &path, 1000).0;
        assert!(whole.len() > 10 && whole.iter().all(|activity| activity.at > 1_700_000_000_000));
        assert_eq!(whole.iter().map(|activity| &activity.id).collect::<HashSet<_>>().len(), whole.len());
        for limit in [1, 2, 3, 7] {
            assert_eq!(json!(walk(agent, &path, limit).0), json!(whole));
        }
    }
}

#[test]
fn the_last_page_reads_only_its_own_lines_and_all_pages_read_each_about_once() {
    let file = turns(2000);
    let mut pages = Pages::open(AgentKind::Claude, file.path()).unwrap();
    assert_eq!((pages.page(100, None).unwrap().unwrap().len(), pages.lines), (100, 100));
    let (all, lines) = walk(AgentKind::Claude, file.path(), 100);
    assert!(all.len() == 4000 && lines < 4200, "{lines}");
}

#[test]
fn a_long_turn_is_read_in_part() {
    let file = transcript([prompt(0)].into_iter().chain(steps(300)));
    let mut pages = Pages::open(AgentKind::Claude, file.path()).unwrap();
    assert_eq!(field(&pages.page(2, None).unwrap().unwrap(), "turnId"), ["0", "0"]);
    assert!(pages.lines < 30);
    assert_eq!(walk(AgentKind::Claude, file.path(), 40).0.len(), 301);
}

#[test]
fn a_prompt_repeated_far_apart_in_one_turn_has_an_id_for_each_time() {
    let again = || [json!({ "type": "queue-operation", "operation": "enqueue", "content": "go on" })];
    let file = transcript([prompt(0)].into_iter().chain(again()).chain(steps(60)).chain(again()));
    let all = walk(AgentKind::Claude, file.path(), 25).0;
    assert_eq!(all.iter().map(|activity| &activity.id).collect::<HashSet<_>>().len(), 63);
}

#[test]
fn an_id_is_found_with_no_bookmark_or_a_stale_one() {
    let file = turns(10);
    let mut pages = Pages::open(AgentKind::Claude, file.path()).unwrap();
    let last = pages.page(4, None).unwrap().unwrap();
    assert_eq!(json!(pages.page(2, Some(&last[2].id)).unwrap()), json!(last[..2]));
    let moved = format!("{}{}", "{}\n".repeat(200), std::fs::read_to_string(file.path()).unwrap());
    std::fs::write(file.path(), moved).unwrap();
    assert_eq!(pages.page(100, Some(&last[0].id)).unwrap().unwrap().len(), 16);
    assert!(pages.page(100, Some("unknown")).unwrap().is_none());
}

#[test]
fn damaged_and_unfinished_lines_are_left_out_and_long_ones_are_whole() {
    let long = "é".repeat(200_000);
    let mut file = transcript([prompt(0), answer(&long)]);
    write!(file, "\n{{broken\n7\n{}\n{}", answer("after"), answer("unfinished")).unwrap();
    assert_eq!(field(&walk(AgentKind::Claude, file.path(), 1).0, "text"), ["go on", &long, "after"]);
    assert!(walk(AgentKind::Claude, transcript([]).path(), 1).0.is_empty());
}

#[test]
fn a_command_that_outlives_its_script_is_one_call() {
    let item = |payload| json!({ "type": "response_item", "payload": payload });
    let script = |id, input| item(json!({ "type": "custom_tool_call", "name": "exec", "call_id": id, "input": input }));
    let output = |id| item(json!({ "type": "custom_tool_call_output", "call_id": id, "output": "" }));
    let ended = |command| {
        let item = json!({ "type": "CommandExecution", "id": command, "command": ["bash", "-lc", command] });
        json!({ "type": "event_msg", "payload": { "type": "item_completed", "turn_id": "t", "item": item } })
    };
    let file = transcript([
        json!({ "type": "event_msg", "payload": { "type": "task_started", "turn_id": "t" } }),
        script("a", r#"await tools.exec_command({ cmd: "make \"all\"", yield_time_ms: 10 })"#),
        output("a"),
        script("b", r#"await tools.exec_command({ cmd: "ls" })"#),
        ended("make \"all\""),
        ended("ls"),
        output("b"),
        script("c", "for (const cmd of list) await tools.exec_command({ cmd })"),
        ended("pwd"),
        output("c"),
    ]);
    let all = walk(AgentKind::Codex, file.path(), 100).0;
    assert_eq!(field(&all, "toolInput"), ["make \"all\"", "ls", "pwd"]);
    assert_eq!(json!(all[2]).text("label"), Some("CommandExecution"));
}
