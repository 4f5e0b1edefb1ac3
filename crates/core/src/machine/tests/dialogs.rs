//! A tool's dialog takes its content from the hook, gets one answer, and closes once.

use super::rig::*;

#[test]
fn a_permission_has_the_hooks_input_and_blocks() {
    each_turn(None, |rig, _| {
        rig.prompt_for("a", TOUCH);
        let expected = json!({
            "id": rig.dialog().id,
            "agent": rig.kind.name(),
            "kind": "permission",
            "text": "Bash: touch one.txt",
            "choices": [
                { "id": "allow", "label": "Allow once" },
                { "id": "allow_session", "label": "Allow for this session" },
                { "id": "deny", "label": "Deny" },
            ],
            "tool": { "name": "Bash", "input": { "command": TOUCH } },
        });
        assert_eq!((json!(rig.dialog()), rig.status()), (expected, Status::Blocked));
    });
}

#[test]
fn claudes_hook_waits_for_as_long_as_it_takes_and_carries_the_answer() {
    let answers = [
        (json!("allow"), json!({ "behavior": "allow" })),
        (json!("deny"), json!({ "behavior": "deny", "message": "The user denied this." })),
        (denial("Use git."), json!({ "behavior": "deny", "message": "Use git." })),
    ];
    for (answer, decision) in answers {
        let (mut rig, turn) = Rig::in_turn(Claude, None);
        let (hook, id) = rig.prompt_for("a", TOUCH);
        rig.wait(HOUR * 24 * 30);
        assert_eq!((rig.answer(hook), rig.status()), (None, Status::Blocked));
        let call = rig.reply(&id, answer);
        rig.assert_done(call);
        assert_eq!((rig.permission(hook), rig.closings()), (decision, vec!["answered"]));
        rig.clear_dialog();
        rig.finish("Done");
        assert_eq!((rig.written().as_str(), rig.text(turn)), ("", "Done"));
    }
}

#[test]
fn claudes_hook_is_released_empty_once_a_key_wins() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let (hook, _) = rig.prompt_for("a", TOUCH);
    rig.keys(DOWN);
    rig.show(approval(Claude, TOUCH, 1));
    rig.wait(HOUR);
    rig.keys("1");
    assert_eq!(rig.answer(hook), None);
    rig.clear_dialog();
    assert_eq!((rig.answer(hook), rig.closings(), rig.status()), (Some(""), vec!["answered"], Status::Running));
    assert_eq!(rig.decisions(), ["person: keys"]);
}

#[test]
fn claudes_dialog_outlasts_a_redraw_and_a_resize() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let (hook, id) = rig.prompt_for("a", TOUCH);
    for view in [View::Loading, empty(), View::Unknown("Bash".into()), approval(Claude, "touch…", 0)] {
        rig.show(view);
        rig.wait(ms(5000));
        assert_eq!((rig.dialog().id, rig.answer(hook), rig.status()), (id.clone(), None, Status::Blocked));
    }
}

#[test]
fn codexs_hook_is_not_held_for_a_caller_whose_answer_goes_by_keys() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let hook = rig.request_command("a", TOUCH);
    assert_eq!((rig.answer(hook), rig.open.len()), (Some(""), 0));
    rig.draw_approval(TOUCH);
    rig.wait(HOUR);
    let call = rig.reply(&rig.dialog().id, "allow");
    assert_eq!((rig.written().as_str(), rig.status()), (ENTER, Status::Blocked));
    rig.assert_pending(call);
    rig.clear_dialog();
    rig.assert_done(call);
    assert_eq!((rig.closings(), rig.decisions()), (vec!["answered"], vec!["caller: allow".into()]));
}

#[test]
fn codex_draws_nothing_ahead_of_a_hook_so_a_menu_that_is_there_already_is_not_its() {
    for age in [TICK, HOUR] {
        let (mut rig, _) = Rig::in_turn(Codex, None);
        rig.show(approval(Codex, TOUCH, 0));
        rig.wait(age);
        let hook = rig.request_command("a", TOUCH);
        rig.wait(limits::DIALOG_HOOK);
        assert_eq!((rig.dialog().tool, rig.answer(hook)), (None, None));
        rig.clear_dialog();
        assert_eq!((rig.written().as_str(), rig.answer(hook)), ("", Some("")));
    }
}

#[test]
fn claudes_menu_that_is_ahead_of_its_hook_waits_for_it() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    rig.hook("PreToolUse", json!({ "tool_name": "Bash", "tool_input": { "command": TOUCH }, "tool_use_id": "a" }));
    rig.show(approval(rig.kind, TOUCH, 0));
    rig.wait(limits::DIALOG_HOOK - TICK);
    assert_eq!(rig.open, []);
    rig.hook("PermissionRequest", json!({ "tool_name": "Bash", "tool_input": { "command": TOUCH } }));
    rig.wait(HOUR);
    assert_eq!((rig.dialog().text.as_str(), rig.closings()), ("Bash: touch one.txt", vec![]));
}

#[test]
fn a_very_late_hook_replaces_the_dialog_that_was_read_from_the_screen() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    rig.call_tool("a");
    rig.show(approval(rig.kind, "ls", 0));
    rig.wait(limits::DIALOG_HOOK);
    let first = rig.dialog();
    rig.hook("PermissionRequest", json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } }));
    assert_eq!((first.tool, rig.dialog().text.as_str(), rig.closings()), (None, "Bash: ls", vec!["replaced"]));
    let late = rig.reply(&first.id, "allow");
    assert_eq!((rig.error(late).code, rig.written().as_str()), (Code::DialogNotFound, ""));
}

#[test]
fn a_handlers_decision_raises_no_dialog() {
    each_turn(function(), |rig, _| {
        rig.handle(&["PermissionRequest"]);
        let hook = rig.request_command("a", TOUCH);
        if rig.kind == Claude {
            rig.draw_approval(TOUCH);
        }
        rig.wait(ms(1000));
        rig.decide(hook, json!({ "behavior": "allow" }));
        rig.wait(ms(50));
        rig.clear_dialog();
        assert_eq!(rig.permission(hook), json!({ "behavior": "allow" }));
        assert_eq!((rig.open.len(), rig.closings().len(), rig.consulted.len()), (0, 0, 0));
    });
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Who {
    Caller,
    Decider,
    Person,
}

/// Both CLIs with the hook held, and Codex once it has drawn the dialog; with the screen prompt, and behind.
#[test]
fn the_first_answer_wins_in_every_order() {
    use Who::*;
    let orders = [
        [Caller, Decider, Person],
        [Caller, Person, Decider],
        [Decider, Caller, Person],
        [Decider, Person, Caller],
        [Person, Caller, Decider],
        [Person, Decider, Caller],
    ];
    let ways = [(Claude, true), (Codex, true), (Codex, false)];
    for (order, (kind, held)) in orders.into_iter().flat_map(|order| ways.map(|way| (order, way))) {
        // While its hook waits, Codex shows a person nothing.
        let unseen = kind == Codex && held;
        for behind in [false, true].into_iter().filter(|_| !(unseen && order[0] == Person)) {
            println!("{order:?}, held: {held}, behind: {behind}");
            let (mut rig, _) = Rig::in_turn(kind, slow_command(60_000));
            let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
            rig.wait(if held { TICK } else { ms(30_000) });
            if !unseen {
                rig.draw_approval(TOUCH);
            }
            let mut call = 0;
            for who in order {
                // The first allows, and the others deny.
                let answer = if who == order[0] { "allow" } else { "deny" };
                match who {
                    Caller => call = rig.reply(&id, answer),
                    Decider => rig.verdict(&id, answer),
                    Person => _ = rig.keys("1"),
                }
                rig.wait(ms(20));
                if !behind {
                    rig.clear_dialog();
                }
            }
            rig.clear_dialog();
            rig.wait(HOUR);

            let winner = ["caller: allow", "command: allow", "person: keys"][order[0] as usize];
            assert_eq!((rig.decisions(), rig.closings()), (vec![winner.into()], vec!["answered"]));
            assert_eq!(rig.dismissed, [id]);
            match order[0] {
                Caller => rig.assert_done(call),
                _ => assert_eq!(rig.error(call).code, Code::DialogNotFound),
            }
            if held && order[0] != Person {
                assert_eq!(rig.permission(hook), json!({ "behavior": "allow" }));
            } else {
                assert_eq!(rig.answer(hook), Some(""));
            }
            assert_eq!(rig.written(), if held || order[0] == Person { "1" } else { "\r1" });
        }
    }
}

#[test]
fn of_two_callers_the_second_is_refused_at_once() {
    each_turn(None, |rig, _| {
        let (_, id) = rig.prompt_for("a", TOUCH);
        let (first, second) = (rig.reply(&id, "allow"), rig.reply(&id, "deny"));
        assert_eq!(rig.error(second).code, Code::DialogNotFound);
        rig.clear_dialog();
        rig.assert_done(first);
        assert_eq!(rig.decisions(), ["caller: allow"]);
    });
}

#[test]
fn a_persons_key_that_answers_nothing_only_delays_the_caller() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let (hook, id) = rig.prompt_for("a", TOUCH);
    rig.keys(DOWN);
    let call = rig.reply(&id, "allow");
    rig.show(approval(Claude, TOUCH, 1));
    rig.wait(limits::KEY_ECHO - TICK);
    rig.assert_pending(call);
    rig.wait(TICK);
    rig.assert_done(call);
    assert_eq!(rig.permission(hook), json!({ "behavior": "allow" }));
}

#[test]
fn an_answer_that_does_not_fit_leaves_the_dialog_open() {
    each_turn(None, |rig, _| {
        let (_, id) = rig.prompt_for("a", TOUCH);
        for answer in [json!("2"), json!("cancel"), json!(1), json!({}), json!({ "answers": [] })] {
            let call = rig.reply(&id, answer);
            assert_eq!(rig.error(call).code, Code::InvalidArgument);
        }
        let stranger = rig.reply("another", "allow");
        rig.wait(HOUR);
        assert_eq!((rig.error(stranger).code, rig.dialog().id), (Code::DialogNotFound, id));
        assert_eq!(rig.written(), "");
    });
}

#[test]
fn an_allowance_for_the_session_covers_the_same_command_and_no_other() {
    each_turn(None, |rig, _| {
        let (_, id) = rig.prompt_for("a", TOUCH);
        rig.reply(&id, "allow_session");
        // The row that Codex saves to disk is not the one that is pressed.
        assert_eq!(rig.written(), if rig.kind == Codex { ENTER } else { "" });
        rig.clear_dialog();
        rig.post_tool("a");
        let again = rig.request_command("b", TOUCH);
        assert_eq!(rig.permission(again), json!({ "behavior": "allow" }));
        rig.post_tool("b");
        rig.prompt_for("c", "touch one.txt; rm -r two");
        assert_eq!(rig.decisions(), ["caller: allow_session", "session: allow"]);
        assert_eq!(rig.status(), Status::Blocked);
    });
}

#[test]
fn claudes_questions_and_plans_are_answered_by_hook_with_their_input() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let hook = rig.ask_colours(2);
    let answers = json!([{ "questionId": "q2", "text": "Teal" }, { "questionId": "q1", "optionIds": ["1"] }]);
    rig.reply(&rig.dialog().id, json!({ "answers": answers }));
    let input = &rig.permission(hook)["updatedInput"];
    assert_eq!(input["answers"], json!({ "Colour 1?": "Red", "Colour 2?": "Teal" }));
    assert_eq!(input["questions"][1]["question"], "Colour 2?");

    let hook = rig.request_tool("p", "ExitPlanMode", json!({ "plan": "1. Paint" }));
    assert_eq!((rig.dialog().kind, rig.dialog().text.as_str()), (DialogKind::Plan, "1. Paint"));
    rig.reply(&rig.dialog().id, "allow");
    assert_eq!(rig.permission(hook), json!({ "behavior": "allow", "updatedInput": { "plan": "1. Paint" } }));
    assert_eq!(rig.written(), "");
}

#[test]
fn a_denial_by_keys_is_followed_by_its_text_and_the_caller_gets_that_answer() {
    // The turn can be seen to end before the dialog is seen to go.
    for ends_first in [false, true] {
        let (mut rig, turn) = Rig::in_turn(Codex, None);
        let next = rig.ask("two");
        let (_, id) = rig.prompt_for("a", TOUCH);
        let call = rig.reply(&id, denial("Use git."));
        assert_eq!(rig.written(), ESCAPE);
        if ends_first {
            rig.record_interrupt();
            rig.report(Report::Idle);
            rig.show(empty());
        } else {
            rig.obey_escape();
        }
        rig.assert_done(call);
        rig.accept("Use git.");
        rig.assert_pending(turn);
        rig.finish("Used git");
        assert_eq!((rig.text(turn), rig.closings()), ("Used git", vec!["answered"]));
        rig.accept("two");
        rig.finish("Second");
        assert_eq!(rig.text(next), "Second");
    }
}

#[test]
fn a_denial_by_keys_is_listed_though_the_call_is_recorded_as_aborted_or_has_no_result() {
    for result in [Some("aborted by user after 0.4s"), None] {
        let (mut rig, turn) = Rig::in_turn(Codex, None);
        let call = json!({ "type": "function_call", "call_id": "a", "name": "exec_command" });
        rig.record(json!({ "type": "response_item", "payload": call }));
        let (_, id) = rig.prompt_for("a", TOUCH);
        rig.reply(&id, "deny");
        result.into_iter().for_each(|output| rig.record_result("a", output));
        rig.obey_escape();
        let denied: Vec<_> = rig.turn_result(turn).denials.iter().map(|denial| &denial.tool_call_id).collect();
        assert_eq!(denied, ["a"]);
    }
}

#[test]
fn nothing_follows_a_denial_with_no_text_or_one_whose_turn_is_interrupted() {
    for (answer, interrupts) in [(json!("deny"), false), (denial(" \n"), false), (denial("Use git."), true)] {
        let (mut rig, turn) = Rig::in_turn(Codex, None);
        let (_, id) = rig.prompt_for("a", TOUCH);
        rig.reply(&id, answer);
        if interrupts {
            rig.interrupt();
        }
        rig.obey_escape();
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.turn_result(turn).outcome), (ESCAPE, Outcome::Interrupted));
    }
}

#[test]
fn an_interrupt_cancels_the_dialog_and_a_late_allow_finds_none() {
    each_turn(None, |rig, _| {
        let (hook, id) = rig.prompt_for("a", TOUCH);
        rig.interrupt();
        rig.obey_escape();
        let late = rig.reply(&id, "allow");
        assert_eq!((rig.error(late).code, rig.closings()), (Code::DialogNotFound, vec!["cancelled"]));
        match rig.kind {
            Claude => assert_eq!(rig.permission(hook)["behavior"], "deny"),
            Codex => assert_eq!(rig.answer(hook), Some("")),
        }
        assert_eq!((rig.written().as_str(), rig.status()), (ESCAPE, Status::Ready));
    });
}

#[test]
fn a_dialog_closes_with_its_tool() {
    each_turn(None, |rig, _| {
        let (hook, _) = rig.prompt_for("a", TOUCH);
        rig.post_tool("a");
        assert_eq!((rig.answer(hook), rig.closings(), rig.decisions()), (Some(""), vec!["cleared"], vec![]));
    });
}

#[test]
fn an_exit_closes_the_dialog_and_settles_the_answer_that_was_on_its_way() {
    each_turn(None, |rig, turn| {
        let (_, id) = rig.prompt_for("a", TOUCH);
        rig.keys(DOWN);
        let early = rig.reply(&id, "allow");
        rig.exit(1);
        let late = rig.reply(&id, "allow");
        rig.wait(HOUR);
        assert_eq!([early, late].map(|call| rig.error(call).code), [Code::DialogNotFound; 2]);
        assert_eq!((rig.error(turn).code, rig.closings()), (Code::AgentExited, vec!["unavailable"]));
        assert_eq!((rig.written().as_str(), rig.decisions(), rig.status()), (DOWN, vec![], Status::Exited));
    });
}

#[test]
fn an_answer_after_stop_allows_nothing() {
    each_turn(function(), |rig, _| {
        let (hook, id) = (rig.request_command("a", TOUCH), rig.dialog().id);
        rig.call(Command::Stop {});
        let call = rig.reply(&id, "allow");
        rig.wait(ms(1000));
        rig.exit(143);
        assert_eq!((rig.answer(hook), rig.error(call).code), (None, Code::DialogNotFound));
        assert_eq!((rig.closings(), &rig.dismissed), (vec!["unavailable"], &vec![id]));
    });
}

#[test]
fn a_slow_handlers_decision_raises_no_dialog_and_fails_no_turn() {
    let (mut rig, turn) = Rig::in_turn(Claude, None);
    rig.call(Command::Listen(crate::Listeners { hooks: vec!["PermissionRequest".into()], ..Default::default() }));
    let hook = rig.request_command("a", TOUCH);
    rig.draw_approval(TOUCH);
    rig.wait(limits::DIALOG_HOOK);
    rig.decide(hook, json!({ "behavior": "allow" }));
    rig.assert_pending(turn);
    assert_eq!(rig.open, []);
}

#[test]
fn a_persons_answer_wins_while_the_screen_is_still_unread() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let (hook, id) = rig.prompt_for("a", TOUCH);
    rig.keys("1");
    rig.blur();
    let call = rig.reply(&id, "deny");
    rig.wait(ms(1000));
    rig.clear_dialog();
    assert_eq!((rig.decisions(), rig.answer(hook)), (vec!["person: keys".into()], Some("")));
    assert_eq!(rig.error(call).code, Code::DialogNotFound);
}

#[test]
fn a_person_who_only_moved_the_selection_has_not_answered() {
    each_turn(None, |rig, _| {
        rig.prompt_for("a", TOUCH);
        rig.keys(DOWN);
        rig.show(approval(rig.kind, TOUCH, 1));
        rig.wait(HOUR);
        rig.interrupt();
        rig.obey_escape();
        assert_eq!((rig.closings(), rig.decisions()), (vec!["cancelled"], vec![]));
    });
}

#[test]
fn a_person_can_answer_while_a_decider_thinks_and_guidance_is_half_typed() {
    let (mut rig, _) = Rig::in_turn(Claude, function());
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": TOUCH }, "agent_id": "helper" });
    rig.steer("two");
    assert_eq!(rig.written(), rig.paste("two"));
    rig.hook("PermissionRequest", call);
    rig.draw_approval(TOUCH);
    rig.keys("3");
    assert_eq!(rig.written(), "3");
}
