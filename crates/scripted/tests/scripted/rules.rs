use std::fs;
use std::time::{Duration, Instant};

use elwood_scripted::{Error, Rules};
use serde_json::json;

use crate::client::{AGENTS, Chat};

fn rules() -> Rules {
    let rules = json!({ "version": 1, "rules": [
        { "match": "(?i)^build", "replies": [
            { "thinking": "Plan", "text": "Starting", "bash": "make" },
            { "text": "Got {{result}}", "tools": [{ "bash": "lint" }, { "name": "Read", "input": { "path": "a" } }] },
            { "text": "{{prompt}}: {{result}}" },
        ] },
        { "match": "build|open", "replies": [{ "tool": { "name": "Open" } }] },
        { "match": "break", "replies": [{ "bash": "true" }, { "fail": 503, "delayMs": 100 }] },
    ] });
    Rules::parse(&rules.to_string()).unwrap()
}

#[tokio::test]
async fn replies_follow_tool_results_and_restart_with_each_prompt() {
    for agent in AGENTS {
        let mut chat = Chat::with_rules(agent, rules()).await;
        for _ in 0..2 {
            let first = chat.say("Build {{result}} @@say no").await;
            assert_eq!((&*first.thinking, &*first.text, chat.commands(&first)), ("Plan", "Starting", vec!["make"]));
            let second = chat.results(&["made"]).await;
            assert_eq!((&*second.text, chat.commands(&second)), ("Got made", vec!["lint"]));
            assert_eq!(second.calls[1], ("Read".into(), json!({ "path": "a" })));
            let third = chat.results(&["clean", "{{prompt}}"]).await;
            assert_eq!(third.text, "Build {{result}} @@say no: clean\n{{prompt}}");
        }
    }
}

#[tokio::test]
async fn first_match_wins_and_no_match_falls_to_directives() {
    for agent in AGENTS {
        let mut chat = Chat::with_rules(agent, rules()).await;
        assert_eq!(chat.say("build").await.text, "Starting");
        assert_eq!(chat.say("rebuild").await.calls, [("Open".into(), json!({}))]);
        assert_eq!(chat.results(&["opened"]).await.text, "Result: opened");
        assert_eq!(chat.say("@@say other").await.text, "other");
    }
}

#[tokio::test]
async fn a_later_reply_can_fail_after_a_delay() {
    for agent in AGENTS {
        let mut chat = Chat::with_rules(agent, rules()).await;
        assert_eq!(chat.say("break").await.status, 200);
        let start = Instant::now();
        assert_eq!(chat.results(&[""]).await.status, 503);
        assert!(start.elapsed() >= Duration::from_millis(100));
    }
}

#[test]
fn bad_rules_name_the_cause() {
    let second = |rule: &str| format!("{{\"rules\":[\n{{\"match\":\"a\",\"replies\":[{{}}]}},\n{rule}]}}");
    let replies = |replies: &str| second(&format!(r#"{{"match":"a","replies":[{replies}]}}"#));
    let cases = [
        (String::new(), "EOF while parsing a value at line 1"),
        ("[1, []]".into(), "expected an object"),
        ("{}".into(), "missing field `rules`"),
        (r#"{"version":2,"scripts":[]}"#.into(), "version 2; only version 1"),
        (second(r#"{"match":"(","replies":[{}]}"#), "rules[1].match is not a valid regular expression"),
        (replies(""), "rules[1].replies is empty"),
        (replies(r#"{"txt":"a"}"#), "unknown field `txt`"),
        (replies(r#"{"delayMs":-1}"#), "at line 3"),
        (replies(r#"{"delayMs":3600001}"#), "rules[1].replies[0] has a `delayMs` of more than an hour"),
        (replies(r#"{"fail":200}"#), "outside 400 to 599"),
        (replies(r#"{"fail":500,"text":"a"}"#), "goes only with `delayMs`"),
        (replies(r#"{"tool":{"input":{}}}"#), "needs either `name` or `bash`"),
        (replies(r#"{"text":"a"},{"text":"b"}"#), "rules[1].replies[1] is never sent"),
    ];
    for (text, expected) in cases {
        let message = Rules::parse(&text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[tokio::test]
async fn files_load_or_give_a_typed_error() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("rules.json");
    assert!(matches!(Rules::load(&path), Err(Error::Read { .. })));
    let load = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        Rules::load(&path)
    };
    assert!(matches!(load(b"{\r\n\"rules\": [,]}"), Err(Error::Syntax { line: 2, .. })));
    assert!(matches!(load(b"{\n\xff"), Err(Error::Encoding { line: 2 })));
    assert!(matches!(load(&vec![b' '; (8 << 20) + 1]), Err(Error::TooLarge)));

    let windows = "\u{feff}{\r\n\"rules\": [{\"match\": \"\", \"replies\": [{\"text\": \"ok\"}]}]\r\n}\r\n";
    let mut chat = Chat::with_rules(AGENTS[0], load(windows.as_bytes()).unwrap()).await;
    assert_eq!(chat.say("anything").await.text, "ok");
}
