//! Hooks that are held, and input during a turn, which must never meet a tool's dialog.

use super::rig::*;
use crate::HookFailure;

fn permission(rig: &Rig, hook: HookId) -> Value {
    rig.answer_json(hook)["hookSpecificOutput"]["permissionDecision"].clone()
}

#[test]
fn a_tool_is_held_from_the_paste_until_the_cli_has_queued_the_text() {
    let signs: [fn(&mut Rig); 2] = [|rig| _ = rig.receipt("two"), |rig| rig.show(empty())];
    for sign in signs {
        each(|rig| {
            rig.begin(request("one"));
            let call = rig.steer("two");
            let tool = rig.call_tool("a");
            rig.show(draft("two"));
            assert_eq!((rig.written(), rig.answer(tool)), (rig.submission("two"), None));
            sign(rig);
            rig.assert_done(call);
            assert_eq!(rig.answer(tool).is_none(), rig.kind == Claude);
            rig.record_enqueued("two");
            assert_eq!(rig.answer(tool), Some(""));
        });
    }
}

#[test]
fn a_held_tool_goes_on_when_claude_never_queues_the_text() {
    let mut rig = Rig::ready(Claude);
    rig.begin(request("one"));
    rig.steer("two");
    let tool = rig.call_tool("a");
    rig.take_input("two");
    rig.receipt("two");
    rig.wait(limits::QUEUE_RECORD - TICK);
    assert_eq!(rig.answer(tool), None);
    rig.wait(TICK);
    assert_eq!(rig.answer(tool), Some(""));
}

#[test]
fn a_held_tool_goes_on_when_the_delivery_fails() {
    each(|rig| {
        rig.begin(request("one"));
        let call = rig.steer("two");
        let tool = rig.call_tool("a");
        rig.wait(limits::RECEIPT);
        assert_eq!((rig.error(call).code, rig.answer(tool)), (Code::DeliveryUnknown, Some("")));
    });
}

#[test]
fn nothing_is_typed_while_any_released_tool_is_unfinished() {
    each(|rig| {
        rig.begin(request("one"));
        let tools = [rig.call_tool("a"), rig.call_tool("b")];
        assert_eq!(tools.map(|tool| rig.answer(tool)), [Some(""); 2]);
        rig.steer("two");
        let first = rig.post_tool("a");
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.answer(first)), ("", Some("")));
        let last = rig.post_tool("b");
        assert_eq!((rig.written(), rig.answer(last)), (rig.paste("two"), None));
    });
}

#[test]
fn a_tool_result_that_comes_during_a_redraw_waits_for_the_input_that_is_to_join_it() {
    let redraws: [fn(&mut Rig); 2] = [Rig::blur, |rig| rig.show(View::Unknown("half a frame".into()))];
    for redraw in redraws {
        each(|rig| {
            rig.begin(request("one"));
            rig.call_tool("a");
            rig.steer("two");
            redraw(rig);
            let result = rig.post_tool("a");
            assert_eq!((rig.written().as_str(), rig.answer(result)), ("", None));
            rig.show(empty());
            assert_eq!((rig.written(), rig.answer(result)), (rig.paste("two"), None));
        });
    }
}

#[test]
fn a_screen_that_stays_unknown_does_not_keep_a_tool_result() {
    each(|rig| {
        rig.begin(request("one"));
        rig.call_tool("a");
        rig.steer("two");
        rig.show(View::Unknown("a pager".into()));
        let result = rig.post_tool("a");
        rig.wait(limits::UNKNOWN_SCREEN);
        assert_eq!((rig.written().as_str(), rig.answer(result)), ("", Some("")));
    });
}

#[test]
fn a_tool_that_ends_with_no_hook_is_finished_by_its_record() {
    each(|rig| {
        rig.begin(request("one"));
        rig.call_tool("a");
        rig.steer("two");
        rig.record_result("a", "denied");
        assert_eq!(rig.written(), rig.paste("two"));
    });
}

#[test]
fn input_goes_ahead_of_a_tool_that_its_handler_is_still_deciding() {
    each(|rig| {
        rig.handle(&["PreToolUse"]);
        rig.begin(request("one"));
        let tool = rig.call_tool("a");
        rig.steer("two");
        rig.decide(tool, Value::Null);
        assert_eq!(rig.answer(tool), None);
        rig.take_input("two");
        rig.receipt("two");
        rig.record_enqueued("two");
        assert_eq!(rig.answer(tool), Some(""));
    });
}

#[test]
fn a_denied_tool_does_not_hold_up_input() {
    each(|rig| {
        rig.handle(&["PreToolUse"]);
        rig.begin(request("one"));
        let tool = rig.call_tool("a");
        rig.decide(tool, json!({ "permissionDecision": "deny", "permissionDecisionReason": "No." }));
        let reply =
            json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "No." });
        assert_eq!(rig.answer_json(tool), json!({ "hookSpecificOutput": reply }));
        rig.steer("two");
        assert_eq!(rig.written(), rig.paste("two"));
    });
}

#[test]
fn a_subagents_tool_holds_up_input_only_while_it_could_raise_its_dialog() {
    each(|rig| {
        rig.hook("PreToolUse", json!({ "agent_id": "helper", "tool_name": "Bash", "tool_use_id": "a" }));
        rig.ask("hello");
        rig.wait(limits::SUBAGENT_TOOL - TICK);
        assert_eq!(rig.written(), "");
        rig.wait(TICK);
        assert_eq!(rig.written(), rig.paste("hello"));
    });
}

#[test]
fn hooks_still_held_when_the_turn_ends_are_denied_and_a_late_allow_is_dropped() {
    let endings: [fn(&mut Rig); 3] = [|rig| rig.finish("Done"), Rig::obey_escape, |rig| rig.fail(500, "server_error")];
    for end in endings {
        each(|rig| {
            rig.handle(&["PreToolUse", "PermissionRequest"]);
            rig.begin(request("one"));
            let tool = rig.call_tool("a");
            let asked = rig.hook("PermissionRequest", json!({ "tool_name": "Bash" }));
            end(rig);
            rig.decide(tool, json!({ "permissionDecision": "allow" }));
            assert_eq!(permission(rig, tool), "deny");
            assert_eq!(rig.answer_json(asked)["hookSpecificOutput"]["decision"]["behavior"], "deny");
            assert_eq!((rig.status(), rig.machine.deadline()), (Status::Ready, None));
        });
    }
}

#[test]
fn a_handler_that_fails_lets_the_tool_run_unless_hooks_fail_closed() {
    type Fault = fn(&mut Rig, HookId);
    let faults: [(&str, Fault); 3] = [
        ("timeout", |rig, _| rig.wait(TICK)),
        ("handler_error", |rig, id| _ = rig.call(Command::HookResult { id, result: Err("thrown".into()) })),
        ("invalid_response", |rig, id| rig.decide(id, json!({ "permissionDecision": "perhaps" }))),
    ];
    for (kind, failure) in AgentKind::ALL.into_iter().flat_map(|k| [(k, HookFailure::Open), (k, HookFailure::Closed)]) {
        for (category, fault) in faults {
            let mut rig = Rig::ready_with(kind, |setup| setup.options.hook_failure = Some(failure));
            rig.handle(&["PreToolUse"]);
            rig.begin(request("one"));
            let tool = rig.call_tool("a");
            rig.wait(limits::HOOK_HANDLER - TICK);
            assert_eq!(rig.answer(tool), None);
            fault(&mut rig, tool);
            assert_eq!(rig.activities("hook_error"), [format!("PreToolUse:{category}")]);
            match failure {
                HookFailure::Open => assert_eq!(rig.answer(tool), Some("")),
                HookFailure::Closed => assert_eq!(permission(&rig, tool), "deny"),
            }
        }
    }
}

#[test]
fn a_payload_that_is_not_json_is_reported_and_answered() {
    each(|rig| {
        let id = rig.next_hook();
        rig.machine.handle_hook(id, "Stop", b"{");
        rig.act();
        assert_eq!((rig.activities("hook_error"), rig.answer(id)), (vec!["Stop:invalid_input"], Some("")));
    });
}
