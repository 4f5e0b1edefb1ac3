use std::time::{Duration, Instant};

use elwood_scripted::Agent;
use serde_json::json;

use crate::client::{AGENTS, Chat};

#[tokio::test]
async fn text_replies() {
    let cases = [
        ("hello\n世界", "You said: hello\n世界"),
        ("before @@say one @@say two\r\nafter", "one @@say two"),
        ("@@sayonara @@@say\tfound", "found"),
        ("@@say", ""),
        ("@@lines 3 please", "line 1\nline 2\nline 3"),
        ("é @@digest", "ab0115d727b7a8ab5191bcb86d7ff1cd6866cc9e426381256eedd3e256a20190 11"),
    ];
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        for (prompt, expected) in cases {
            assert_eq!(chat.say(prompt).await.text, expected, "{agent:?} {prompt}");
        }
    }
}

#[tokio::test]
async fn think_precedes_the_text() {
    for agent in AGENTS {
        let answer = Chat::new(agent).await.say("@@think deeply").await;
        assert_eq!((&*answer.thinking, &*answer.text), ("Thinking about: deeply", "deeply"));
    }
}

#[tokio::test]
async fn shell_directives_call_then_report() {
    let cases = [
        ("@@bash ls -l", "", "ls -l", "Result: out"),
        ("@@escalate touch x", "", "touch x", "Result: out"),
        ("@@both First", "First", "echo both", "Result: out"),
        ("@@silent", "", "echo silent", ""),
    ];
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        for (prompt, opening, command, closing) in cases {
            let answer = chat.say(prompt).await;
            assert_eq!((&*answer.text, chat.commands(&answer)), (opening, vec![command]));
            let escalated = answer.calls[0].1["sandbox_permissions"] == "require_escalated";
            assert_eq!(escalated, agent == Agent::Codex && prompt.starts_with("@@escalate"));
            let answer = chat.results(&["out\n"]).await;
            assert_eq!((&*answer.text, answer.calls.len()), (closing, 0));
        }
    }
}

#[tokio::test]
async fn tool_calls_any_tool() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        assert_eq!(chat.say("@@tool Bare").await.calls, [("Bare".into(), json!({}))]);
        assert_eq!(chat.say(r#"@@tool Read {"path": "a"}"#).await.calls, [("Read".into(), json!({ "path": "a" }))]);
        assert_eq!(chat.results(&["content"]).await.text, "Result: content");
    }
}

#[tokio::test]
async fn ask_reports_the_choice() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        let (name, input) = &chat.say("@@ask").await.calls[0];
        assert_eq!(name, chat.pick("AskUserQuestion", "request_user_input"));
        assert_eq!(input["questions"][0]["question"], "Which colour?");
        assert_eq!(input["questions"][0]["options"][1]["label"], "Green");
        let result =
            chat.pick(r#"Answered: "Which colour?"="Green"."#, r#"{"answers":{"colour":{"answers":["Green"]}}}"#);
        assert_eq!(chat.results(&[result]).await.text, "Answer: Green");
        chat.say("@@ask").await;
        assert_eq!(chat.results(&["denied"]).await.text, "Answer: denied");
    }
}

#[tokio::test]
async fn slow_and_wait_take_their_time() {
    let words = "word1 word2 word3 word4 word5 word6 word7 word8 word9 word10\nword11";
    for agent in AGENTS {
        for (prompt, expected, ms) in [("@@slow 1050", words, 1100), ("@@wait 150", "Waited.", 150)] {
            let start = Instant::now();
            assert_eq!(Chat::new(agent).await.say(prompt).await.text, expected);
            assert!(start.elapsed() >= Duration::from_millis(ms), "{agent:?} {prompt}");
        }
    }
}

#[tokio::test]
async fn recall_lists_earlier_prompts() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        chat.say("one").await;
        chat.say("two").await;
        assert_eq!(chat.say("@@recall").await.text, "one | two");
    }
}

#[tokio::test]
async fn images_counts_the_newest_prompt_only() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        let image = json!({ "type": chat.pick("image", "input_image") });
        let label = json!({ "text": chat.pick("[Image: source: /a.png]", "<image name=[Image #1]>") });
        assert_eq!(chat.say_parts(json!([image, image, { "text": "@@images" }, label])).await.text, "2");
        assert_eq!(chat.say("@@images").await.text, "0");
    }
}

#[tokio::test]
async fn failures_and_bad_arguments() {
    let cases = [
        ("@@fail 429", 429, "Scripted failure 429"),
        ("@@fail 200", 400, "@@fail needs a number from 400 to 599"),
        ("@@wait soon", 400, "@@wait needs a number from 0 to 3600000"),
        ("@@slow -1", 400, "@@slow needs a number"),
        ("@@lines 99999999999999999999", 400, "@@lines needs a number"),
        ("@@tool", 400, "@@tool needs a tool name"),
        ("@@tool Read {", 400, "@@tool needs JSON"),
    ];
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        for (prompt, status, message) in cases {
            let answer = chat.say(prompt).await;
            assert!(answer.status == status && answer.error.starts_with(message), "{prompt}: {answer:?}");
        }
    }
}
