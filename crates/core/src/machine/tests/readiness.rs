//! Nothing is typed without proof of an empty composer.

use super::rig::*;
use crate::agents::{Composer, Content};
use crate::{HookFailure, Listeners, START_CALL};

fn trust_dialog(kind: AgentKind, selected: usize) -> View {
    match kind {
        Claude => menu("Trust this folder?", &["No, exit", "Yes, I trust this folder"], selected),
        Codex => menu("Trust this folder?", &["Back", "Trust and continue"], selected),
    }
}

#[test]
fn a_composer_is_not_enough_until_the_cli_has_spoken() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |_| {});
        rig.ask("hello");
        rig.greet();
        rig.show(empty());
        rig.wait(limits::SILENT_START - TICK);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Starting));
        rig.report(Report::Idle);
        rig.take_input("hello");
        assert_eq!(rig.statuses(), [Status::Running, Status::Ready, Status::Running]);
    }
}

#[test]
fn a_report_is_not_enough_without_a_composer() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |_| {});
        rig.ask("hello");
        rig.greet();
        rig.report(Report::Idle);
        rig.wait(limits::LOADING - TICK);
        assert_eq!(rig.status(), Status::Running);
        rig.wait(TICK);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Blocked));
        rig.show(empty());
        rig.take_input("hello");
    }
}

#[test]
fn a_silent_cli_is_ready_once_its_composer_has_stayed() {
    let mut rig = Rig::launch(Codex, |_| {});
    rig.ask("hello");
    rig.show(empty());
    rig.wait(limits::SILENT_START);
    assert_eq!(rig.written(), rig.paste("hello"));
}

#[test]
fn claude_without_hooks_starts_with_a_warning_or_is_refused_if_hooks_must_hold() {
    let start = |failure| {
        let mut rig = Rig::launch(Claude, |setup| setup.options.hook_failure = Some(failure));
        let call = rig.ask("hello");
        rig.show(empty());
        rig.report(Report::Idle);
        rig.wait(limits::FIRST_HOOK - TICK);
        assert_eq!(rig.written(), "");
        rig.wait(TICK);
        (rig, call)
    };
    let (mut open, _) = start(HookFailure::Open);
    assert_eq!((open.written(), open.warnings()), (open.paste("hello"), vec!["initial_ready_fallback"]));

    let (mut closed, call) = start(HookFailure::Closed);
    closed.exit(143);
    assert_eq!((closed.written().as_str(), closed.error(call).code), ("", Code::HookBridgeFailed));
}

#[test]
fn a_trust_dialog_that_follows_the_first_composer_gets_no_key() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |_| {});
        let call = rig.ask("hello");
        rig.show(empty());
        rig.wait(ms(40));
        rig.show(trust_dialog(kind, 1));
        rig.wait(HOUR);
        rig.assert_pending(call);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Blocked));
        assert_eq!(rig.activities("attention"), [format!("{}-workspace_trust-prompt", kind.name())]);
    }
}

#[test]
fn autotrust_confirms_only_once_the_right_row_has_stayed_selected() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |setup| setup.options.autotrust = true);
        rig.ask("hello");
        rig.show(trust_dialog(kind, 0));
        rig.wait(kind.agent().traits().deaf - TICK);
        assert_eq!(rig.written(), "");
        rig.wait(TICK);
        assert_eq!(rig.written(), "\x1b[B");
        // The selection moves, and snaps back.
        rig.show(trust_dialog(kind, 1));
        rig.wait(limits::MENU_STEADY - TICK);
        rig.show(trust_dialog(kind, 0));
        assert_eq!(rig.written(), "\x1b[B");
        rig.show(trust_dialog(kind, 1));
        rig.wait(limits::MENU_STEADY);
        assert_eq!(rig.written(), ENTER);
        rig.boot();
        rig.take_input("hello");
        assert_eq!(rig.activities("startup_prompt"), ["workspace_trust"]);
        assert!(!rig.statuses().contains(&Status::Blocked));
    }
}

#[test]
fn autotrust_answers_nothing_once_the_model_has_spoken() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::ready_with(kind, |setup| setup.options.autotrust = true);
        rig.begin(request("hello"));
        rig.show(trust_dialog(kind, 1));
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Blocked));
    }
}

#[test]
fn a_sign_in_menu_fails_the_start() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |_| {});
        rig.show(menu("Select login method:", &["Sign in with ChatGPT", "Use a key"], 0));
        rig.wait(limits::MENU_STEADY);
        rig.exit(143);
        assert_eq!((rig.written().as_str(), rig.error(START_CALL).code), ("", Code::NotAuthenticated(kind)));
    }
}

#[test]
fn nothing_is_typed_into_a_menu_or_an_unknown_screen() {
    let screens = [
        (menu("Something new?", &["Sure", "Later"], 0), limits::MENU_STEADY),
        (View::Unknown("Press Enter to go on".into()), limits::UNKNOWN_SCREEN),
    ];
    for (view, bound) in screens {
        each(|rig| {
            rig.show(view.clone());
            rig.call(Command::SendPrompt(message("hello")));
            rig.wait(bound - TICK);
            assert_eq!(rig.status(), Status::Ready);
            rig.wait(TICK);
            assert_eq!(rig.status(), Status::Blocked);
            assert_eq!(rig.activities("attention"), [format!("{}-unrecognized-dialog", rig.kind.name())]);
            rig.wait(HOUR);
            assert_eq!(rig.written(), "");
            rig.show(empty());
            rig.take_input("hello");
        });
    }
}

#[test]
fn nothing_is_typed_on_a_stale_screen() {
    each(|rig| {
        rig.blur();
        rig.ask("hello");
        rig.wait(HOUR);
        assert_eq!(rig.written(), "");
        rig.show(empty());
        rig.take_input("hello");
    });
}

#[test]
fn a_persons_draft_is_neither_added_to_nor_cleared() {
    let cursor_at_start = View::Composer(Composer { content: Content::Unsure, ..Composer::default() });
    for view in [draft("mine"), cursor_at_start] {
        each(|rig| {
            rig.keys("mine");
            assert_eq!(rig.written(), "mine");
            rig.ask("hello");
            rig.wait(limits::TEXT_ECHO - TICK);
            rig.show(view.clone());
            rig.wait(HOUR);
            assert_eq!((rig.written().as_str(), rig.warnings()), ("", vec!["draft_in_composer"]));
            rig.show(empty());
            rig.take_input("hello");
        });
    }
}

#[test]
fn a_viewers_focus_and_mouse_reports_are_no_draft() {
    each_later(|rig| {
        rig.keys("\x1b[I\x1b[<35;10;5M");
        rig.ask("hello");
        assert_eq!(rig.written(), format!("\x1b[I\x1b[<35;10;5M{}", rig.submission("hello")));
    });
}

#[test]
fn a_dialog_that_nobody_can_answer_fails_turns_and_keeps_messages() {
    each(|rig| {
        rig.call(Command::Listen(Listeners::default()));
        let (running, queued, kept) = (rig.begin(request("one")), rig.ask("two"), rig.send("three"));
        rig.say("So far");
        rig.open_permission_dialog();
        let error = rig.error(running);
        assert_eq!(error.code, Code::BlockedPrompt);
        assert_eq!((&error.details["kind"], &error.details["response"]), (&json!("permission"), &json!("So far")));
        assert_eq!(rig.error(queued).code, Code::BlockedPrompt);
        rig.assert_pending(kept);
        assert_eq!(rig.written(), "");
    });
}

#[test]
fn a_dialog_that_closes_during_a_turn_gives_running_and_messages_still_wait() {
    each(|rig| {
        rig.begin(request("one"));
        rig.send("two");
        rig.open_permission_dialog();
        rig.show(empty());
        rig.report(Report::Working);
        assert_eq!(rig.statuses()[2..], [Status::Running, Status::Blocked, Status::Running]);
        assert_eq!(rig.written(), "");
    });
}

#[test]
fn keys_that_leave_the_composer_empty_hold_a_prompt_only_for_a_bound() {
    let cases = [
        (&["?"][..], limits::TEXT_ECHO),
        (&["\x1b[200~ \x1b[201~"], limits::TEXT_ECHO),
        (&["a", "\x7f"], limits::KEY_ECHO),
        (&[UP], limits::KEY_ECHO),
    ];
    for (keys, bound) in cases {
        each(|rig| {
            keys.iter().for_each(|key| _ = rig.keys(key));
            rig.ask("hello");
            rig.wait(bound - TICK);
            assert_eq!(rig.written(), keys.concat());
            rig.wait(TICK);
            rig.take_input("hello");
        });
    }
}

#[test]
fn a_prompt_waits_for_the_turn_that_a_persons_enter_is_about_to_start() {
    for starts_turn in [true, false] {
        each(|rig| {
            rig.keys("mine");
            rig.show(draft("mine"));
            rig.ask("hello");
            rig.keys(ENTER);
            rig.show(empty());
            rig.wait(limits::PERSONS_TURN - TICK);
            assert_eq!(rig.written(), "mine\r");
            if starts_turn {
                rig.acknowledge("mine");
                rig.record_prompt("mine");
                rig.wait(TICK);
                assert_eq!(rig.written(), "");
                rig.finish("Yours");
            }
            rig.wait(TICK);
            rig.take_input("hello");
        });
    }
}
