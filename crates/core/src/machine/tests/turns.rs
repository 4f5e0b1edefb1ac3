//! When a turn is over, and whose answer each message is.

use super::rig::*;
use crate::{Event, TurnEvent};

fn text_only(prompt: &str) -> TurnRequest {
    TurnRequest { text_only: true, ..request(prompt) }
}

fn text(text: &str) -> TurnEvent {
    TurnEvent::Text { text: text.into() }
}

/// Claude shows its last message and stops, and the transcript has none of it yet.
fn stop_ahead_of_transcript(rig: &mut Rig, text: &str) {
    rig.display(text, 0, text, true);
    rig.stop(Some(text));
    rig.report(Report::Idle);
}

#[test]
fn a_turn_gives_its_events_in_order_and_settles_after_ready() {
    let test = |rig: &mut Rig| {
        let call = rig.begin(request("list"));
        rig.say("Looking.");
        rig.call_tool("a");
        rig.wait(ms(250));
        rig.post_tool("a");
        rig.record_result("a", "a.txt");
        rig.finish("One file.");
        let input = if rig.kind == Claude { r#"{"command":"ls"}"# } else { "ls" }.into();
        let (name, id) = (String::from("Bash"), String::from("a"));
        let tool = TurnEvent::ToolCall { name: name.clone(), input, tool_call_id: id.clone() };
        let result =
            TurnEvent::ToolResult { name: Some(name), output: "a.txt".into(), tool_call_id: id, is_error: false };
        assert_eq!(rig.progress(call), [text("Looking."), tool, result, text("One file.")]);
        assert_eq!((rig.text(call), rig.turn_result(call).duration_ms), ("Looking.\n\nOne file.", 250));
        assert_eq!(rig.statuses()[1..], [Status::Ready, Status::Running, Status::Ready]);
        assert!(matches!(rig.events.last(), Some(Event::Settled { .. })));
    };
    each(test);
    each_old(test);
}

#[test]
fn a_turn_with_no_text_ends_with_no_wait() {
    each(|rig| {
        let call = rig.begin(request("quiet"));
        rig.call_tool("a");
        rig.record_result("a", "");
        rig.stop(None);
        rig.record_end();
        rig.report(Report::Idle);
        assert_eq!((rig.text(call), rig.now), ("", Duration::ZERO));
    });
}

#[test]
fn a_last_record_that_lands_late_in_two_halves_is_the_answer_once() {
    each(|rig| {
        let (call, _) = (rig.begin(request("one")), rig.ask("two"));
        rig.stop(Some("Späte Antwort"));
        rig.report(Report::Idle);
        let line = format!("{}\n", rig.text_record("Späte Antwort"));
        let (head, tail) = line.as_bytes().split_at(line.find('ä').unwrap() + 1);
        for half in [head, tail] {
            rig.wait(ms(250));
            rig.assert_pending(call);
            assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Running));
            rig.append(half);
        }
        rig.record_end();
        assert_eq!((rig.text(call), rig.progress(call)), ("Späte Antwort", vec![text("Späte Antwort")]));
        assert_eq!(rig.written(), rig.submission("two"));
    });
}

#[test]
fn a_transcript_later_than_catch_up_fails_the_turn_and_is_not_given_to_the_next() {
    each(|rig| {
        let (late, next) = (rig.begin(TurnRequest { catch_up_ms: timeout(700), ..request("one") }), rig.ask("two"));
        rig.say("Early");
        rig.stop(Some("Late"));
        rig.report(Report::Idle);
        rig.wait(ms(699));
        rig.assert_pending(late);
        rig.wait(TICK);
        assert_eq!(rig.error(late).code, Code::WaitTimeout);
        assert_eq!(json!(rig.error(late).details), json!({ "catchUpMs": 700, "response": "Early" }));
        rig.say("Late");
        rig.record_end();
        rig.accept("two");
        rig.finish("Second");
        assert_eq!(rig.text(next), "Second");
    });
}

#[test]
fn a_text_only_turn_ends_from_stop_and_its_late_records_are_dropped() {
    for prompt_is_late in [false, true] {
        let mut rig = Rig::ready(Claude);
        let (first, second) = (rig.call(Command::Turn(text_only("one"))), rig.ask("two"));
        rig.take_input("one");
        rig.acknowledge("one");
        if !prompt_is_late {
            rig.record_prompt("one");
        }
        stop_ahead_of_transcript(&mut rig, "First");
        assert_eq!((rig.text(first), rig.now), ("First", Duration::ZERO));

        rig.take_input("two");
        rig.acknowledge("two");
        rig.turn = 1;
        if prompt_is_late {
            rig.record_prompt("one");
        }
        rig.say("First");
        rig.record_end();
        rig.turn = 2;
        rig.wait(ms(1000));
        rig.assert_pending(second);
        rig.record_prompt("two");
        rig.finish("Second");
        assert_eq!((rig.text(second), rig.progress(second)), ("Second", vec![text("Second")]));
    }
}

#[test]
fn a_text_only_turn_waits_while_an_earlier_message_is_unrecorded() {
    let mut rig = Rig::ready(Claude);
    let call = rig.begin(text_only("one"));
    rig.display("earlier", 0, "Looking.", true);
    stop_ahead_of_transcript(&mut rig, "Found.");
    rig.assert_pending(call);
    rig.say("Looking.");
    assert_eq!(rig.text(call), "Looking.\n\nFound.");
}

#[test]
fn a_turn_that_wants_events_takes_no_text_from_hooks() {
    let mut rig = Rig::ready(Claude);
    let call = rig.begin(request("one"));
    stop_ahead_of_transcript(&mut rig, "First");
    rig.assert_pending(call);
    rig.say("First");
    assert_eq!((rig.text(call), rig.progress(call)), ("First", vec![text("First")]));
}

#[test]
fn pieces_of_a_message_are_given_in_order_however_they_arrive() {
    let mut rig = Rig::ready(Claude);
    let call = rig.begin(TurnRequest { partial: true, ..request("one") });
    rig.display("m", 1, "b", false);
    rig.display("m", 0, "a", false);
    rig.display("m", 2, "c", true);
    assert_eq!(rig.progress(call), ["ab", "c"].map(|text| TurnEvent::TextDelta { text: text.into(), message: 0 }));
}

#[test]
fn the_same_prompt_twice_is_two_turns() {
    let test = |rig: &mut Rig| {
        let calls = [rig.ask("again"), rig.ask("again")];
        for (call, answer) in calls.into_iter().zip(["First", "Second"]) {
            rig.accept("again");
            rig.assert_pending(call);
            rig.finish(answer);
            assert_eq!(rig.text(call), answer);
        }
    };
    each(test);
    each_old(test);
}

#[test]
fn a_late_record_with_the_same_text_does_not_end_the_next_turn() {
    let mut rig = Rig::ready(Claude);
    let (first, second) = (rig.begin(text_only("again")), rig.ask("again"));
    stop_ahead_of_transcript(&mut rig, "Yes");
    rig.take_input("again");
    rig.acknowledge("again");
    stop_ahead_of_transcript(&mut rig, "Yes");
    rig.say("Yes");
    rig.record_end();
    rig.assert_pending(second);
    rig.record_prompt("again");
    rig.say("Yes");
    assert_eq!((rig.text(first), rig.text(second), rig.progress(second)), ("Yes", "Yes", vec![text("Yes")]));
}

#[test]
fn the_same_text_before_and_after_a_tool_is_kept_twice() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.say("Done");
        rig.call_tool("a");
        rig.post_tool("a");
        rig.stop(Some("Done"));
        rig.report(Report::Idle);
        rig.record_result("a", "");
        rig.assert_pending(call);
        rig.say("Done");
        rig.record_end();
        assert_eq!(rig.text(call), "Done\n\nDone");
    });
}

#[test]
fn a_blocked_stop_keeps_the_turn_open_and_messages_waiting() {
    each(|rig| {
        rig.handle(&["Stop"]);
        let (call, _) = (rig.begin(request("one")), rig.send("two"));
        rig.say("Done");
        let stop = rig.stop(Some("Done"));
        rig.wait(ms(3000));
        rig.decide(stop, json!({ "decision": "block", "reason": "Run the tests." }));
        assert_eq!(rig.answer_json(stop), json!({ "decision": "block", "reason": "Run the tests." }));
        rig.record_stop();
        rig.wait(HOUR);

        // The second answer has the first one's text, and its record is late.
        let stop = rig.stop(Some("Done"));
        rig.decide(stop, Value::Null);
        rig.report(Report::Idle);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Running));
        rig.say("Done");
        rig.record_end();
        assert_eq!(rig.text(call), "Done\n\nDone");
        rig.take_input("two");
    });
}

#[test]
fn a_stop_that_the_persons_own_hook_blocks_does_not_end_the_turn() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.say("First");
        rig.stop(Some("First"));
        rig.record_stop();
        rig.wait(HOUR);
        rig.assert_pending(call);
        rig.finish("Second");
        assert_eq!(rig.text(call), "First\n\nSecond");
    });
}

#[test]
fn a_turn_that_the_persons_stop_hook_prolongs_survives_a_dialog_on_an_old_cli() {
    each_old(|rig| {
        let call = rig.begin(request("one"));
        rig.say("First");
        rig.stop(Some("First"));
        rig.record_stop();
        rig.call_tool("a");
        rig.open_permission_dialog();
        rig.wait(HOUR);
        rig.report(Report::Working);
        rig.show(empty());
        rig.record_result("a", "");
        rig.finish("Second");
        assert_eq!(rig.text(call), "First\n\nSecond");
    });
}

#[test]
fn an_api_error_fails_the_turn_with_its_category_and_the_next_turn_works() {
    let errors = [
        (400, "unknown", "unknown"),
        (401, "authentication_failed", "authentication"),
        (404, "model_not_found", "model_unavailable"),
        (429, "rate_limit", "rate_limited"),
        (500, "server_error", "network_or_api"),
    ];
    for (status, code, category) in errors {
        each(|rig| {
            let (failed, next) = (rig.begin(request("one")), rig.ask("two"));
            rig.say("Half");
            rig.fail(status, code);
            let error = rig.error(failed);
            assert_eq!(error.code, Code::TurnFailed);
            assert_eq!((&error.details["category"], &error.details["response"]), (&json!(category), &json!("Half")));
            rig.accept("two");
            rig.finish("Second");
            assert_eq!(rig.text(next), "Second");
        });
    }
}

#[test]
fn stop_failure_ends_the_turn_even_if_nothing_is_recorded() {
    let mut rig = Rig::ready(Claude);
    let call = rig.begin(request("one"));
    rig.hook("StopFailure", json!({ "error": "rate_limit" }));
    rig.report(Report::Idle);
    rig.wait(limits::CUT_TURN_RECORD);
    assert_eq!((&rig.error(call).details["category"], rig.status()), (&json!("rate_limited"), Status::Ready));
}

#[test]
fn a_prompt_that_a_hook_blocks_fails_and_is_not_glued_to_the_next() {
    each(|rig| {
        let (blocked, _) = (rig.ask("one"), rig.ask("two"));
        rig.take_input("one");
        rig.acknowledge("one");
        if rig.kind == Claude {
            let content = "UserPromptSubmit operation blocked by hook:\nNo.\n\nOriginal prompt: one";
            rig.record(json!({ "type": "system", "subtype": "informational", "content": content }));
            rig.show(draft("one"));
            rig.report(Report::Idle);
            rig.wait(limits::LEFTOVER);
            assert_eq!(rig.written(), CLEAR);
            rig.show(empty());
        } else {
            rig.record_end();
            rig.report(Report::Idle);
        }
        assert_eq!(rig.error(blocked).details["category"], "prompt_blocked");
        rig.take_input("two");
    });
}

#[test]
fn a_cli_that_goes_idle_with_no_word_fails_the_turn() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.report(Report::Idle);
        rig.wait(limits::CATCH_UP - TICK);
        rig.assert_pending(call);
        rig.wait(TICK);
        assert_eq!((rig.error(call).code, rig.status()), (Code::TurnFailed, Status::Ready));
    });
}

#[test]
fn the_last_turns_idle_report_does_not_end_the_next() {
    each(|rig| {
        let (first, second) = (rig.begin(request("one")), rig.ask("two"));
        rig.say("First");
        rig.stop(Some("First"));
        rig.record_end();
        rig.wait(limits::IDLE_AFTER_TURN);
        assert_eq!(rig.text(first), "First");
        rig.take_input("two");
        rig.report(Report::Idle);
        rig.acknowledge("two");
        rig.record_prompt("two");
        rig.wait(HOUR);
        rig.finish("Second");
        assert_eq!(rig.text(second), "Second");
    });
}

const NOTIFICATION: &str = "<task-notification>done</task-notification>";

#[test]
fn a_prompt_waits_for_a_turn_that_began_by_itself() {
    each(|rig| {
        rig.acknowledge(NOTIFICATION);
        rig.record_prompt(NOTIFICATION);
        let call = rig.ask("mine");
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Running));
        rig.finish("Background");
        rig.accept("mine");
        rig.finish("Answer");
        assert_eq!(rig.text(call), "Answer");
    });
}

/// A background turn begins just as a prompt is entered, so that the CLI queues the prompt.
fn race(rig: &mut Rig) -> CallId {
    let call = rig.ask("mine");
    rig.take_input("mine");
    rig.acknowledge(NOTIFICATION);
    rig.record_prompt(NOTIFICATION);
    rig.receipt("mine");
    call
}

#[test]
fn a_prompt_that_loses_a_race_gets_the_turn_after() {
    for mut rig in [Rig::ready(Claude), Rig::old(Claude)] {
        let call = race(&mut rig);
        rig.finish("Background");
        rig.assert_pending(call);
        rig.turn += 1;
        rig.report(Report::Working);
        rig.record_prompt("mine");
        rig.finish("Answer");
        assert_eq!((rig.text(call), rig.progress(call)), ("Answer", vec![text("Answer")]));
        assert_eq!(rig.statuses()[2..], [Status::Running, Status::Ready]);
    }
}

#[test]
fn a_prompt_that_loses_a_race_gets_the_turn_after_when_hooks_run_ahead_of_the_transcript() {
    let mut rig = Rig::ready(Claude);
    let call = race(&mut rig);
    rig.stop(Some("Background"));
    rig.turn += 1;
    stop_ahead_of_transcript(&mut rig, "Answer");
    rig.say("Background");
    rig.record_end();
    rig.record_prompt("mine");
    rig.say("Answer");
    rig.record_end();
    assert_eq!(rig.text(call), "Answer");
}

#[test]
fn a_prompt_that_joins_a_background_turn_gets_only_what_follows() {
    each(|rig| {
        let call = race(rig);
        rig.say("Background");
        rig.record_joined("mine");
        rig.finish("Answer");
        assert_eq!(rig.text(call), "Answer");
    });
}

#[test]
fn a_queued_prompt_that_no_turn_takes_up_is_not_sent_again() {
    each(|rig| {
        let call = race(rig);
        rig.finish("Background");
        rig.wait(limits::QUEUED_START);
        assert_eq!((rig.written().as_str(), rig.error(call).code), ("", Code::DeliveryUnknown));
        assert_eq!(rig.status(), Status::Ready);
    });
}

#[test]
fn a_record_that_is_not_json_costs_one_warning_and_no_turn() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.append(b"{\"cut\n\xff\n[]\n");
        rig.finish("Whole");
        assert_eq!((rig.text(call), rig.warnings()), ("Whole", vec!["transcript_records_dropped"]));
    });
}
