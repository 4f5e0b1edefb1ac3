//! Answers by keys: Enter is pressed on a selection that has been seen, and only on the dialog that it is meant for.

use super::rig::*;
use crate::agents::Menu;

/// Codex, with an approval on screen whose selection a person has left on "don't ask again".
fn on_the_wrong_row() -> (Rig, String) {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.request_command("a", TOUCH);
    rig.show_menu(approval(Codex, TOUCH, 1));
    let id = rig.dialog().id;
    (rig, id)
}

#[test]
fn enter_waits_until_the_right_row_has_stayed_selected() {
    let (mut rig, id) = on_the_wrong_row();
    let call = rig.reply(&id, "allow");
    assert_eq!(rig.written(), UP);
    rig.show(approval(Codex, TOUCH, 0));
    rig.wait(limits::MENU_STEADY - TICK);
    // The selection snaps back.
    rig.show(approval(Codex, TOUCH, 1));
    rig.wait(limits::MENU_STEADY);
    assert_eq!(rig.written(), UP);
    rig.show(approval(Codex, TOUCH, 0));
    rig.wait(limits::MENU_STEADY - TICK);
    assert_eq!(rig.written(), "");
    rig.wait(TICK);
    assert_eq!(rig.written(), ENTER);
    rig.clear_dialog();
    rig.assert_done(call);
}

#[test]
fn no_key_is_pressed_on_a_stale_screen() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let (_, id) = rig.prompt_for("a", TOUCH);
    rig.blur();
    rig.reply(&id, "allow");
    rig.wait(ms(5000));
    assert_eq!(rig.written(), "");
    rig.show(approval(Codex, TOUCH, 1));
    assert_eq!(rig.written(), UP);
}

#[test]
fn a_dropped_key_is_pressed_again() {
    let (mut rig, id) = on_the_wrong_row();
    let call = rig.reply(&id, "allow");
    rig.wait(limits::KEY_EFFECT - TICK);
    assert_eq!(rig.written(), UP);
    rig.wait(TICK);
    assert_eq!(rig.written(), UP);
    rig.show_menu(approval(Codex, TOUCH, 0));
    rig.wait(limits::KEY_EFFECT - TICK);
    assert_eq!(rig.written(), ENTER);
    rig.wait(TICK);
    assert_eq!(rig.written(), ENTER);
    rig.clear_dialog();
    rig.assert_done(call);
    assert_eq!(rig.decisions(), ["caller: allow"]);
}

#[test]
fn a_dialog_that_never_goes_fails_the_call_and_can_be_answered_again() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let (_, id) = rig.prompt_for("a", TOUCH);
    let call = rig.reply(&id, "allow");
    rig.wait(limits::DIALOG_ANSWER - TICK);
    rig.assert_pending(call);
    rig.wait(HOUR);
    assert_eq!((rig.error(call).code, rig.written()), (Code::DialogAnswerFailed, ENTER.repeat(20)));
    assert_eq!((rig.status(), rig.closings(), rig.decisions()), (Status::Blocked, vec![], vec![]));
    let again = rig.reply(&id, "deny");
    rig.obey_escape();
    rig.assert_done(again);
    assert_eq!((rig.written().as_str(), rig.decisions()), (ESCAPE, vec!["caller: deny".into()]));
}

#[test]
fn allow_takes_no_row_that_grants_more() {
    let mut rig = Rig::ready(Claude);
    rig.show_menu(menu("Do you want to proceed?", &["Yes, and don't ask again", "No"], 0));
    let call = rig.reply(&rig.dialog().id, "allow");
    rig.wait(HOUR);
    assert_eq!((rig.error(call).code, rig.written().as_str()), (Code::DialogAnswerFailed, ""));
}

#[test]
fn an_unknown_menu_is_answered_by_row_once_it_listens() {
    each(|rig| {
        rig.show(strange_menu(0));
        rig.wait(limits::MENU_STEADY);
        assert_eq!(
            json!(rig.dialog().choices),
            json!([{ "id": "1", "label": "Sure" }, { "id": "2", "label": "Later" }])
        );
        let call = rig.reply(&rig.dialog().id, "2");
        if rig.kind == Claude {
            rig.wait(limits::DIALOG_DEAF - limits::MENU_STEADY - TICK);
            assert_eq!(rig.written(), "");
            rig.wait(TICK);
        }
        rig.show_menu(strange_menu(1));
        assert_eq!(rig.written(), [DOWN, ENTER].concat());
        rig.show(empty());
        rig.assert_done(call);
        assert_eq!(rig.status(), Status::Ready);
    });
}

#[test]
fn an_unknown_screen_can_only_be_cancelled() {
    each(|rig| {
        rig.show(View::Unknown("Press Enter to go on".into()));
        rig.wait(limits::UNKNOWN_SCREEN);
        let (refused, call) = (rig.reply(&rig.dialog().id, "allow"), rig.reply(&rig.dialog().id, "cancel"));
        rig.show(empty());
        rig.assert_done(call);
        assert_eq!((rig.error(refused).code, rig.written().as_str()), (Code::InvalidArgument, ESCAPE));
    });
}

#[test]
fn codexs_offers_are_raised_and_then_declined() {
    let migration = |selected| menu("Meet the new model", &["Try new model", "Use existing model"], selected);
    let offers: [fn(usize) -> View; 2] = [update_offer, migration];
    for (offer, label) in offers.into_iter().zip(["update", "model_migration"]) {
        let mut rig = Rig::launch(Codex, |setup| setup.listeners.attended = false);
        rig.ask("hello");
        rig.show_menu(offer(0));
        rig.wait(limits::DIALOG_DEAF - TICK);
        assert_eq!((rig.dialog().kind, rig.written().as_str()), (DialogKind::Update, ""));
        rig.wait(TICK);
        rig.show_menu(offer(1));
        assert_eq!(rig.written(), [DOWN, ENTER].concat());
        rig.boot();
        rig.take_input("hello");
        assert_eq!((rig.decisions(), rig.activities("startup_prompt")), (vec!["elwood: 2".into()], vec![label]));
        assert!(!rig.statuses().contains(&Status::Blocked));
    }
}

#[test]
fn a_caller_who_is_quick_can_accept_an_offer() {
    let mut rig = Rig::launch(Codex, |_| {});
    rig.show_menu(update_offer(0));
    let call = rig.reply(&rig.dialog().id, "1");
    rig.wait(limits::DIALOG_DEAF * 2);
    rig.boot();
    rig.assert_done(call);
    assert_eq!((rig.written().as_str(), rig.decisions()), (ENTER, vec!["caller: 1".into()]));
}

#[test]
fn one_answer_is_for_one_of_two_dialogs_that_look_the_same() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.request_command("a", TOUCH);
    let (_, first) = rig.prompt_for("b", TOUCH);
    let call = rig.reply(&first, "allow");
    rig.clear_dialog();
    rig.show(approval(Codex, TOUCH, 0));
    rig.wait(HOUR);
    rig.assert_done(call);
    assert_eq!((rig.written().as_str(), rig.status()), (ENTER, Status::Blocked));
    assert_ne!(rig.dialog().id, first);
}

#[test]
fn trusting_one_mcp_server_does_not_trust_the_next() {
    let mut rig = Rig::launch(Claude, |_| {});
    rig.show_menu(mcp_trust("files", 1));
    let call = rig.reply(&rig.dialog().id, "allow");
    rig.show(mcp_trust("mail", 1));
    rig.wait(HOUR);
    rig.assert_done(call);
    assert_eq!((rig.written().as_str(), rig.dialog().kind), (ENTER, DialogKind::Trust));
    assert!(rig.dialog().text.contains("mail"));
}

#[test]
fn an_answer_that_a_person_overtakes_does_not_reach_the_next_mcp_server() {
    let mut rig = Rig::launch(Claude, |_| {});
    rig.show_menu(mcp_trust("files", 1));
    rig.keys("3");
    let call = rig.reply(&rig.dialog().id, "allow");
    rig.show(mcp_trust("mail", 1));
    rig.wait(HOUR);
    assert_eq!((rig.error(call).code, rig.written().as_str()), (Code::DialogNotFound, "3"));
    assert!(rig.dialog().text.contains("mail"));
}

#[test]
fn a_resize_does_not_make_a_menu_another() {
    let mut rig = Rig::launch(Claude, |_| {});
    rig.show_menu(mcp_trust("files", 1));
    let id = rig.dialog().id;
    rig.show_menu(mcp_trust("fi…", 1));
    assert_eq!((rig.dialog().id, rig.closings()), (id, vec![]));
}

#[test]
fn a_menu_that_stays_after_its_hooks_answer_is_no_new_dialog() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let (_, id) = rig.prompt_for("a", TOUCH);
    rig.wait(HOUR);
    rig.reply(&id, "allow");
    rig.steer("two");
    rig.wait(limits::DIALOG_HOOK - TICK);
    assert_eq!(rig.open, []);
    rig.post_tool("a");
    let (hook, _) = rig.prompt_for("b", REMOVE);
    rig.wait(HOUR);
    assert_eq!((rig.dialog().text.as_str(), rig.answer(hook)), ("Bash: rm -r two", None));
    assert_eq!((rig.written().as_str(), rig.closings()), ("", vec!["answered"]));
}

#[test]
fn claudes_parallel_dialogs_are_answered_each_by_its_own_hook() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    let ((touch, _), remove) = (rig.prompt_for("a", TOUCH), rig.request_command("b", REMOVE));
    rig.reply(&rig.open[1].id.clone(), denial("No."));
    assert_eq!((rig.answer(touch), rig.permission(remove)), (None, json!({ "behavior": "deny", "message": "No." })));
    assert_eq!((rig.dialog().text.as_str(), rig.status()), ("Bash: touch one.txt", Status::Blocked));
}

#[test]
fn codexs_parallel_approvals_are_let_go_one_at_a_time() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let hooks = [rig.request_command("a", TOUCH), rig.request_command("b", REMOVE)];
    rig.draw_approval(TOUCH);
    assert_eq!(rig.dialog().text, "Bash: touch one.txt");
    let call = rig.reply(&rig.dialog().id, "allow");
    assert_eq!(hooks.map(|hook| rig.answer(hook)), [Some(""), None]);
    rig.clear_dialog();
    assert_eq!((rig.answer(hooks[1]), rig.open.len()), (Some(""), 0));
    rig.draw_approval(REMOVE);
    rig.wait(HOUR);
    rig.assert_done(call);
    assert_eq!((rig.written().as_str(), rig.dialog().text.as_str()), (ENTER, "Bash: rm -r two"));
}

#[test]
fn an_answer_waits_while_codex_shows_another_approval() {
    let (mut rig, _) = Rig::in_turn(Codex, function());
    rig.request_command("a", TOUCH);
    rig.verdict(&rig.dialog().id, Value::Null);
    let call = rig.reply(&rig.open[0].id.clone(), "allow");
    // Its hook was lost.
    rig.draw_approval(REMOVE);
    rig.wait(ms(5000));
    assert_eq!(rig.written(), "");
    rig.keys("y");
    rig.draw_approval(TOUCH);
    rig.wait(limits::KEY_ECHO);
    rig.clear_dialog();
    rig.assert_done(call);
    assert_eq!(rig.written(), "y\r");
    assert_eq!(rig.decisions(), ["person: keys", "caller: allow"]);
}

#[test]
fn a_reason_or_a_comment_that_quotes_another_command_does_not_pass_for_it() {
    let cases = [
        ("Only $ touch one.txt", REMOVE),
        ("Only\n$ touch one.txt", REMOVE),
        ("May I?", "rm -r two # $ touch one.txt"),
        ("", "touch one.txt; rm x"),
    ];
    for (reason, command) in cases {
        let (mut rig, _) = Rig::in_turn(Codex, None);
        rig.request_command("b", command);
        let quoted = rig.request_command("a", TOUCH);
        rig.show_menu(codex_approval(reason, command, 0));
        assert_eq!((rig.dialog().text, rig.answer(quoted)), (format!("Bash: {command}"), None));
    }
}

#[test]
fn an_approval_that_fits_two_calls_is_given_to_the_one_that_was_let_go() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.request_command("b", "echo a; rm b");
    let quoted = rig.request_command("a", "echo 'a; rm b'");
    rig.draw_approval("echo a; rm b");
    rig.wait(limits::DIALOG_HOOK);
    assert_eq!((rig.dialog().text.as_str(), rig.answer(quoted)), ("Bash: echo a; rm b", None));
}

#[test]
fn codexs_countdown_is_stopped_once_and_the_question_waits() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let hook = rig.ask_colours(1);
    rig.wait(ms(1000));
    rig.show(colours(1, 1, 0));
    rig.wait(limits::COUNTDOWN - TICK);
    assert_eq!((rig.written().as_str(), rig.answer(hook)), ("", Some("")));
    rig.wait(HOUR);
    assert_eq!((rig.written(), rig.dialog().kind), ([DOWN, UP].concat(), DialogKind::Question));
    let call = rig.reply(&rig.dialog().id, "1");
    rig.clear_dialog();
    rig.assert_done(call);
    assert_eq!(rig.written(), ENTER);
}

#[test]
fn there_is_no_countdown_to_stop_on_claude_or_after_a_persons_key() {
    each_turn(None, |rig, _| {
        rig.ask_colours(1);
        rig.show_menu(colours(1, 1, 0));
        if rig.kind == Codex {
            rig.keys(DOWN);
            rig.written();
        }
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Blocked));
    });
}

#[test]
fn codexs_questions_are_answered_in_turn_and_a_note_is_seen_before_enter() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.ask_colours(2);
    rig.show_menu(colours(1, 2, 0));
    let answers = json!([{ "questionId": "q1", "optionIds": ["2"] }, { "questionId": "q2", "text": "Teal" }]);
    let call = rig.reply(&rig.dialog().id, json!({ "answers": answers }));
    assert_eq!(rig.written(), DOWN);
    let noted = |note: &str| {
        let View::Menu(menu) = colours(2, 2, 2) else { unreachable!() };
        View::Menu(Menu {
            footer: format!("{note} tab to clear notes"),
            text: format!("{}\n{note}", menu.text),
            ..menu
        })
    };
    let steps = [
        (colours(1, 2, 1), ENTER),
        (colours(2, 2, 0), DOWN),
        (colours(2, 2, 1), DOWN),
        (colours(2, 2, 2), "\t"),
        (noted(""), "\x1b[200~Teal\x1b[201~"),
    ];
    for (view, keys) in steps {
        rig.show_menu(view);
        assert_eq!(rig.written(), keys);
    }
    rig.wait(ms(5000));
    assert_eq!(rig.written(), "");
    rig.show(noted("Teal"));
    assert_eq!(rig.written(), ENTER);
    rig.clear_dialog();
    rig.assert_done(call);
    assert_eq!((rig.closings(), rig.decisions()), (vec!["answered"], vec!["caller: answers".into()]));
}

#[test]
fn a_paste_that_a_menu_swallowed_is_made_again_and_one_that_it_only_hid_is_not() {
    for swallowed in [true, false] {
        each_turn(None, |rig, _| {
            let call = rig.steer("two");
            assert_eq!(rig.written(), rig.paste("two"));
            rig.show(strange_menu(0));
            rig.wait(HOUR);
            rig.show(empty());
            rig.wait(limits::KEY_EFFECT - TICK);
            assert_eq!(rig.written(), "");
            if swallowed {
                rig.wait(TICK);
                assert_eq!(rig.written(), rig.paste("two"));
            }
            rig.show(draft("two"));
            rig.receipt("two");
            rig.show(empty());
            rig.wait(HOUR);
            rig.assert_done(call);
            assert_eq!(rig.written(), ENTER);
        });
    }
}

#[test]
fn enter_does_not_reach_a_next_command_that_differs_only_in_punctuation() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let (_, id) = rig.prompt_for("a", "rm -r ./build");
    let next = rig.request_command("b", "rm -r /build");
    let call = rig.reply(&id, "allow");
    assert_eq!(rig.answer(next), None);
    rig.clear_dialog();
    rig.draw_approval("rm -r /build");
    rig.wait(limits::KEY_EFFECT);
    assert_eq!((rig.written().as_str(), rig.dialog().text.as_str()), (ENTER, "Bash: rm -r /build"));
    rig.assert_done(call);
}

#[test]
fn a_reason_that_quotes_a_long_command_does_not_pass_for_it() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.request_command("a", "cargo test --workspace --all-features");
    // Its own hook was lost.
    rig.show_menu(codex_approval("Only $ cargo test --workspace --all", REMOVE, 0));
    rig.wait(limits::DIALOG_HOOK);
    assert_eq!(rig.dialog().tool, None);
}

#[test]
fn an_answer_does_not_reach_another_approval_that_took_its_place_with_no_key() {
    let patch = |file: &str| json!({ "command": format!("*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch") });
    let edits = |file: &str| {
        let rows = ["Yes, proceed (y)", "Yes, and don't ask again for these files (a)", "No (esc)"];
        tall_menu(&["Would you like to make the following edits?", &format!("Destination: {file}")], &rows, 0)
    };
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.request_tool("a", "apply_patch", patch("notes.txt"));
    rig.show_menu(edits("notes.txt"));
    let id = rig.dialog().id;
    rig.request_tool("b", "apply_patch", patch(".bashrc"));
    rig.show_menu(edits(".bashrc"));
    rig.reply(&id, "allow");
    assert_eq!(rig.written(), "");
}

#[test]
fn a_commands_approval_does_not_pass_for_another_tools() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    rig.request_tool("a", "mcp__notes__read", json!({ "title": "todo" }));
    // Its own hook is late, or was lost.
    rig.draw_approval(REMOVE);
    rig.wait(limits::DIALOG_HOOK);
    assert_eq!(rig.dialog().tool, None);
}

#[test]
fn claudes_twin_dialogs_both_close_when_a_person_answers_them() {
    let (mut rig, _) = Rig::in_turn(Claude, None);
    for id in ["a", "b"] {
        rig.hook("PreToolUse", json!({ "tool_name": "Bash", "tool_input": { "command": TOUCH }, "tool_use_id": id }));
    }
    let request = json!({ "tool_name": "Bash", "tool_input": { "command": TOUCH } });
    let hooks = [(); 2].map(|()| rig.hook("PermissionRequest", request.clone()));
    for _ in hooks {
        rig.draw_approval(TOUCH);
        rig.keys("1");
    }
    rig.clear_dialog();
    rig.post_tool("a");
    rig.post_tool("b");
    rig.wait(HOUR);
    assert_eq!((rig.status(), hooks.map(|hook| rig.answer(hook))), (Status::Running, [Some(""); 2]));
}

#[test]
fn an_approval_that_waits_too_long_behind_another_is_denied() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let ((_, id), second) = (rig.prompt_for("a", TOUCH), rig.request_command("b", REMOVE));
    rig.wait(limits::DIALOG_QUEUED - TICK);
    assert_eq!((rig.answer(second), rig.dialog().id), (None, id.clone()));
    rig.wait(TICK);
    assert_eq!((&rig.permission(second)["behavior"], rig.decisions()), (&json!("deny"), vec!["elwood: deny".into()]));
    assert_eq!((rig.dialog().id, rig.written().as_str()), (id, ""));
}

#[test]
fn an_approval_is_let_go_only_onto_a_composer() {
    let changes: [fn(&mut Rig); 3] = [Rig::blur, |rig| rig.show(View::Loading), |rig| rig.show(strange_menu(0))];
    for change in changes {
        let (mut rig, _) = Rig::in_turn(Codex, None);
        change(&mut rig);
        let hook = rig.request_command("a", TOUCH);
        rig.wait(ms(5000));
        assert_eq!(rig.answer(hook), None);
        rig.show(empty());
        assert_eq!(rig.answer(hook), Some(""));
    }
}

#[test]
fn an_approval_keeps_its_call_when_a_resize_cuts_the_command_off() {
    let (mut rig, _) = Rig::in_turn(Codex, None);
    let ((_, id), second) = (rig.prompt_for("a", TOUCH), rig.request_command("b", REMOVE));
    rig.show_menu(menu("Would you like to run the following command?", &["Yes, proceed (y)", "No (esc)"], 0));
    rig.reply(&id, "allow");
    assert_eq!((rig.written().as_str(), rig.dialog().id, rig.answer(second)), (ENTER, id, None));
}
