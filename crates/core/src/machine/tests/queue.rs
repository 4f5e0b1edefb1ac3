//! The order of waiting input, and how much of it may wait.

use super::rig::*;

#[test]
fn the_persona_goes_first_and_then_one_message_for_each_ready() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |setup| setup.options.persona = Some("Be brief.".into()));
        rig.send("one");
        rig.ask("two");
        rig.steer("three");
        rig.boot();
        for prompt in ["Be brief.", "one", "two", "three"] {
            rig.accept(prompt);
            assert_eq!(rig.written(), "");
            rig.finish("OK");
        }
        assert_eq!(rig.status(), Status::Ready);
    }
}

#[test]
fn a_resumed_session_is_not_given_its_persona_again() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::ready_with(kind, |setup| {
            (setup.options.persona, setup.started.resumed) = (Some("Be brief.".into()), true);
        });
        assert_eq!(rig.written(), "");
    }
}

#[test]
fn prompts_pass_waiting_messages_and_never_interleave() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.send("later");
        rig.call(Command::SendPrompt(message("now")));
        rig.call(Command::SendPrompt(message("now")));
        for _ in 0..2 {
            rig.take_input("now");
            rig.receipt("now");
            rig.show(empty());
        }
        rig.record_joined("now");
        rig.record_joined("now");
        rig.finish("Steered");
        assert_eq!(rig.text(call), "Steered");
        rig.take_input("later");
    });
}

#[test]
fn guidance_that_meets_the_end_of_a_turn_waits_for_ready() {
    each(|rig| {
        rig.begin(request("one"));
        rig.say("First");
        rig.stop(Some("First"));
        rig.steer("two");
        rig.record_end();
        assert_eq!(rig.written(), "");
        rig.report(Report::Idle);
        rig.take_input("two");
    });
}

#[test]
fn compaction_holds_the_queue_until_it_is_done() {
    each(|rig| {
        let (call, _) = (rig.call(Command::Compact(Default::default())), rig.send("after"));
        rig.show(draft("/compact"));
        rig.show(empty());
        rig.report(Report::Working);
        rig.hook("PreCompact", json!({}));
        rig.wait(ms(30_000));
        assert_eq!((rig.written().as_str(), rig.status()), ("\x1b[200~/compact \x1b[201~\r", Status::Running));
        rig.hook("PostCompact", json!({}));
        rig.report(Report::Idle);
        rig.assert_done(call);
        rig.take_input("after");
    });
}

#[test]
fn the_queue_holds_1024_operations_and_has_room_again_once_one_leaves() {
    let mut rig = Rig::launch(Claude, |_| {});
    let calls: Vec<_> = (0..1024).map(|_| rig.send("x")).collect();
    let refused = rig.send("x");
    assert_eq!(rig.error(refused).code, Code::InputQueueFull);
    calls.iter().for_each(|&call| rig.assert_pending(call));
    rig.call(Command::Abort { call: calls[7] });
    let admitted = rig.send("x");
    rig.assert_pending(admitted);
}

#[test]
fn the_queue_holds_8_mib_of_text() {
    let mut rig = Rig::launch(Claude, |_| {});
    // Characters of four bytes are the quickest to check.
    let fills = rig.send(&"😀".repeat(2 << 20));
    let refused = rig.send("x");
    rig.assert_pending(fills);
    assert_eq!(rig.error(refused).code, Code::InputQueueFull);
}

#[test]
fn a_prompt_that_cannot_be_sent_fails_at_once() {
    each(|rig| {
        let calls = [rig.ask(" \n\u{200b}\x1b"), rig.ask(&"x".repeat((8 << 20) + 1))];
        assert_eq!(calls.map(|call| rig.error(call).code), [Code::InvalidArgument, Code::PromptTooLarge]);
        assert_eq!(rig.written(), "");
    });
}
