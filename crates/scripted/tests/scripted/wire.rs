//! What is particular to each agent's requests.

use elwood_scripted::Agent;
use serde_json::{Value, json};

use crate::client::{AGENTS, Chat, events, post};

#[tokio::test]
async fn text_added_by_the_agent_is_not_a_prompt() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        chat.say("@@bash ls").await;
        chat.results(&["a"]).await;
        let injected = chat.pick(
            ["\n<task-notification>x", "<local-command-stdout>x", "[Request interrupted by user]"],
            ["<subagent_notification>x", "<environment_context>x", "# AGENTS.md instructions"],
        );
        for text in injected {
            assert_eq!(chat.say(text).await.text, "Noted.", "{text}");
        }
        assert_eq!(chat.say("<b>@@recall").await.text, "@@bash ls");
    }
}

#[tokio::test]
async fn wrapped_prompts_are_unwrapped() {
    let cases = [
        (Agent::Claude, "The user sent a new message while you were working:\na\n\nb\n\nAddress it."),
        (Agent::Claude, "<system-reminder>\nStop hook feedback:\na\n\nb\n</system-reminder>"),
        (Agent::Codex, "<hook_prompt id=\"1\">a\n\nb</hook_prompt>"),
    ];
    for (agent, text) in cases {
        assert_eq!(Chat::new(agent).await.say(text).await.text, "You said: a\n\nb");
    }
}

#[tokio::test]
async fn results_lose_the_agents_framing() {
    for agent in AGENTS {
        let mut chat = Chat::new(agent).await;
        chat.say("@@bash ls").await;
        let framed =
            chat.pick("a\n<system-reminder>x</system-reminder>", "Script completed\nWall time 1\nOutput:\na\n");
        assert_eq!(chat.results(&[framed]).await.text, "Result: a");
    }
}

#[tokio::test]
async fn side_requests_ignore_directives() {
    let title = json!({ "format": { "schema": { "properties": { "title": {} } } } });
    let user = |text| json!([{ "role": "user", "content": text }]);
    let failing = user("@@fail 500");
    let compaction = "x-codex-turn-metadata: {\"request_kind\":\"compaction\"}\r\n";
    let cases = [
        ("/v1/messages/count_tokens", "", json!({ "messages": failing }), "count", "input_tokens"),
        ("/v1/messages", "", json!({ "messages": failing }), "side", r#""content":[{"type":"text","text":"ok"}]"#),
        ("/v1/messages", "", json!({ "messages": failing, "output_config": title }), "title", "Scripted title"),
        ("/v1/messages", "", json!({ "messages": user("[SUGGESTION MODE") }), "suggestion", r#""content":[]"#),
        (
            "/v1/messages",
            "",
            json!({ "messages": user("create a detailed summary of <summary>") }),
            "compaction",
            "summary.",
        ),
        ("/v1/responses", "", json!({ "input": failing, "text": title }), "title", "Scripted title"),
        ("/v1/responses", "", json!({ "input": failing, "text": { "format": {} } }), "structured", r#""delta":"{}""#),
        ("/v1/responses", compaction, json!({ "input": failing }), "compaction", "A scripted summary."),
    ];
    let mut chat = Chat::new(Agent::Claude).await;
    for (path, headers, body, kind, expected) in cases {
        let (status, response) = post(&chat.model, path, headers, &body.to_string()).await;
        assert!(status == 200 && response.contains(expected), "{kind}: {response}");
        assert_eq!(chat.observed.try_recv().unwrap().kind, kind);
    }
}

#[tokio::test]
async fn codex_calls_take_the_form_of_the_offered_tools() {
    let chat = Chat::new(Agent::Codex).await;
    let call = async |prompt: &str| -> Value {
        let tools = json!([{ "type": "namespace", "name": "space", "tools": [
            { "type": "custom", "name": "exec" }, { "type": "function", "name": "direct" },
        ] }]);
        let body = json!({ "input": [{ "tools": tools }, { "role": "user", "content": prompt }] });
        let item = events(&post(&chat.model, "/v1/responses", "", &body.to_string()).await.1)[1]["item"].take();
        json!([item["type"], item["namespace"], item["name"], item.get("input").unwrap_or(&item["arguments"])])
    };
    let script = r#"const r = await tools.exec_command({"cmd":"ls"}); text(r?.output ?? r);"#;
    assert_eq!(call("@@bash ls").await, json!(["custom_tool_call", "space", "exec", script]));
    assert_eq!(call(r#"@@tool exec "text(1)""#).await, json!(["custom_tool_call", "space", "exec", "text(1)"]));
    assert_eq!(call("@@tool direct").await, json!(["function_call", "space", "direct", "{}"]));
    assert_eq!(call("@@tool other.name").await, json!(["function_call", "other", "name", "{}"]));
}
