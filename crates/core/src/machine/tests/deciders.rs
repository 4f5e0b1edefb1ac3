//! What a decider is asked, how long it has, and what its silence means.

use super::rig::*;

const NO_DECISION: &str = "Denied, because no decision could be had.";

fn denied(message: &str) -> Value {
    json!({ "behavior": "deny", "message": message })
}

#[test]
fn a_verdict_goes_by_hook_and_the_session_never_blocks() {
    each_turn(function(), |rig, turn| {
        let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
        assert_eq!(rig.consulted, [(id.clone(), "one".into())]);
        rig.wait(limits::HOOK_HANDLER - TICK);
        assert_eq!(rig.answer(hook), None);
        rig.verdict(&id, denial("Use git."));
        assert_eq!((rig.permission(hook), rig.decisions()), (denied("Use git."), vec!["function: deny".into()]));
        rig.finish("Done");
        assert_eq!((rig.written().as_str(), rig.text(turn)), ("", "Done"));
        assert!(!rig.statuses().contains(&Status::Blocked));
    });
}

#[test]
fn a_decider_that_runs_out_of_time_denies_and_its_late_allow_is_dropped() {
    for (decider, limit) in [(function(), limits::HOOK_HANDLER), (slow_command(500), ms(500))] {
        each_turn(decider, |rig, _| {
            let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
            rig.wait(limit - TICK);
            assert_eq!(rig.answer(hook), None);
            rig.wait(TICK);
            assert_eq!((rig.permission(hook), &rig.dismissed), (denied(NO_DECISION), &vec![id.clone()]));
            // The model tries again.
            rig.record_result("a", "");
            let again = rig.request_command("b", TOUCH);
            rig.verdict(&id, "allow");
            assert_eq!((rig.answer(again), rig.closings()), (None, vec!["answered"]));
        });
    }
}

#[test]
fn a_decider_that_fails_or_answers_nonsense_denies() {
    let nonsense = [json!("yes"), json!(true), json!({}), json!({ "choiceId": "allow", "extra": 1 }), json!(["allow"])];
    for result in nonsense.map(Ok).into_iter().chain([Err("It threw.".to_owned())]) {
        each_turn(function(), |rig, _| {
            let hook = rig.request_command("a", TOUCH);
            rig.call(Command::Verdict { id: rig.dialog().id, result: result.clone() });
            assert_eq!((rig.permission(hook), rig.decisions()), (denied(NO_DECISION), vec!["function: deny".into()]));
        });
    }
}

#[test]
fn a_decider_with_no_opinion_leaves_the_dialog_to_a_person() {
    each_turn(function(), |rig, _| {
        let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
        rig.verdict(&id, Value::Null);
        assert_eq!(rig.answer(hook), (rig.kind == Codex).then_some(""));
        rig.draw_approval(TOUCH);
        rig.verdict(&id, "allow");
        rig.wait(HOUR);
        assert_eq!((rig.dialog().id, rig.status(), rig.written().as_str()), (id, Status::Blocked, ""));
    });
}

#[test]
fn codexs_hook_is_released_within_30_s_and_a_slower_verdict_goes_by_keys() {
    let (mut rig, _) = Rig::in_turn(Codex, slow_command(60_000));
    let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
    rig.wait(ms(26_999));
    assert_eq!(rig.answer(hook), None);
    rig.wait(TICK);
    assert_eq!(rig.answer(hook), Some(""));
    rig.verdict(&id, "allow");
    rig.wait(ms(1000));
    assert_eq!(rig.written(), "");
    rig.draw_approval(TOUCH);
    assert_eq!(rig.written(), ENTER);
    rig.clear_dialog();
    assert_eq!((rig.closings(), rig.decisions()), (vec!["answered"], vec!["command: allow".into()]));
}

#[test]
fn a_slow_decider_that_never_answers_denies_by_hook_on_claude_and_by_keys_on_codex() {
    each_turn(slow_command(60_000), |rig, _| {
        let hook = rig.request_command("a", TOUCH);
        rig.wait(ms(30_000));
        rig.show(approval(rig.kind, TOUCH, 0));
        rig.wait(ms(30_000));
        if rig.kind == Claude {
            return assert_eq!((rig.permission(hook), rig.written().as_str()), (denied(NO_DECISION), ""));
        }
        assert_eq!(rig.written(), ESCAPE);
        rig.obey_escape();
        rig.take_input(NO_DECISION);
    });
}

#[test]
fn a_turn_that_ends_while_a_decider_thinks_has_its_tool_denied() {
    each_turn(function(), |rig, _| {
        let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
        rig.finish("Went on");
        rig.verdict(&id, "allow");
        assert_eq!(rig.permission(hook), denied("The turn ended before the tool was allowed."));
        assert_eq!((rig.closings(), &rig.dismissed), (vec!["cancelled"], &vec![id]));
    });
}

#[test]
fn no_decider_answers_trust_an_update_an_unknown_menu_or_a_permission_with_no_hook() {
    let trust = menu("Trust this folder?", &["Trust and continue", "Yes, I trust this folder"], 0);
    for decider in [function(), Some(Decider::AlwaysApprove {})] {
        for kind in AgentKind::ALL {
            let views = [
                (trust.clone(), DialogKind::Trust),
                (strange_menu(0), DialogKind::Unknown),
                (approval(kind, TOUCH, 0), DialogKind::Permission),
            ];
            for (view, expected) in views {
                let mut rig = Rig::launch(kind, |setup| setup.options.decider = decider.clone());
                rig.show_menu(view);
                rig.verdict(&rig.dialog().id, "allow");
                rig.wait(HOUR);
                assert_eq!((rig.dialog().kind, rig.status()), (expected, Status::Blocked));
                assert_eq!((rig.written().as_str(), rig.consulted.len()), ("", 0));
            }
        }
        let mut rig = Rig::launch(Codex, |setup| setup.options.decider = decider.clone());
        rig.show_menu(update_offer(0));
        rig.verdict(&rig.dialog().id, "1");
        rig.wait(limits::DIALOG_DEAF);
        assert_eq!((rig.written().as_str(), rig.consulted.len()), (DOWN, 0));
    }
}

#[test]
fn the_rule_denies_a_pattern_before_any_dialog_and_approves_the_rest() {
    each_turn(Some(Decider::Rule { deny_patterns: vec![r"rm\s+-r".into()] }), |rig, _| {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": REMOVE }, "tool_use_id": "a" });
        let forbidden = rig.hook("PreToolUse", call);
        assert_eq!(rig.answer_json(forbidden)["hookSpecificOutput"]["permissionDecision"], "deny");
        let allowed = rig.request_command("b", TOUCH);
        assert_eq!(rig.permission(allowed), json!({ "behavior": "allow" }));
        assert_eq!(rig.decisions(), ["rule: deny", "rule: allow"]);

        let question = rig.ask_colours(1);
        if rig.kind == Claude {
            assert_eq!(
                rig.permission(question)["updatedInput"]["answers"],
                json!({ "Colour 1?": "Green (Recommended)" })
            );
        } else {
            rig.show_menu(colours(1, 1, 0));
            rig.show_menu(colours(1, 1, 1));
            assert_eq!(rig.written(), [DOWN, ENTER].concat());
        }
    });
}

#[test]
fn a_dialog_past_max_interactions_is_denied_and_stops_the_turn() {
    // The session's limit, the turn's, and the one that holds.
    for (session, own, limit) in [(Some(2), None, 2), (Some(5), Some(1), 1), (None, Some(0), 0)] {
        for kind in AgentKind::ALL {
            let mut rig = Rig::ready_with(kind, |setup| {
                (setup.options.decider, setup.options.max_interactions) = (Some(Decider::AlwaysApprove {}), session);
            });
            // Each turn is counted afresh.
            for _ in 0..2 {
                let turn = rig.begin(TurnRequest { max_interactions: own, ..request("one") });
                for _ in 0..limit {
                    let hook = rig.request_command("a", TOUCH);
                    assert_eq!(rig.permission(hook), json!({ "behavior": "allow" }));
                    rig.post_tool("a");
                }
                let hook = rig.request_command("a", TOUCH);
                assert_eq!((&rig.permission(hook)["behavior"], rig.written().as_str()), (&json!("deny"), ESCAPE));
                rig.obey_escape();
                rig.obey_clean_up();
                let error = rig.error(turn);
                assert_eq!((error.code, &error.details["maxInteractions"]), (Code::BudgetExceeded, &json!(limit)));
            }
        }
    }
}

#[test]
fn max_interactions_is_counted_on_through_a_denials_follow_up() {
    let mut rig = Rig::ready(Codex);
    let turn = rig.begin(TurnRequest { max_interactions: Some(1), ..request("one") });
    let (_, id) = rig.prompt_for("a", TOUCH);
    rig.reply(&id, denial("Use git."));
    assert_eq!(rig.written(), ESCAPE);
    rig.obey_escape();
    rig.accept("Use git.");
    rig.prompt_for("b", TOUCH);
    rig.obey_escape();
    rig.wait(HOUR);
    assert_eq!((rig.written().as_str(), rig.error(turn).code), (ESCAPE, Code::BudgetExceeded));
}

#[test]
fn a_handlers_time_counts_towards_codexs_30_s() {
    let (mut rig, _) = Rig::in_turn(Codex, function());
    rig.handle(&["PermissionRequest"]);
    let hook = rig.request_command("a", TOUCH);
    rig.wait(ms(20_000));
    rig.decide(hook, Value::Null);
    rig.wait(ms(9_999));
    assert_eq!(rig.answer(hook), Some(""));
}
