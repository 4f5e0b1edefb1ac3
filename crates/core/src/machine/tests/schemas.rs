//! An answer that does not fit its schema is asked for again, for as long as its caller wants it.

use super::rig::*;

fn ask_for_number(rig: &mut Rig) -> CallId {
    rig.call(Command::Turn(TurnRequest { schema: Some(json!({ "type": "integer" })), ..request("Count") }))
}

/// Checks that a prompt with the schema was typed, and starts its turn.
#[track_caller]
fn accept(rig: &mut Rig, start: &str) {
    let mut written = rig.written();
    if written == "\x07" {
        let editor = rig.next_hook();
        rig.machine.handle_editor(editor);
        rig.show(View::Loading);
        written = rig.answer(editor).unwrap().into();
    }
    if !written.ends_with(ENTER) {
        rig.show(draft(start));
        assert_eq!(rig.written(), ENTER);
    }
    let prompt = written.trim_end().trim_start_matches("\x1b[200~").trim_end_matches("\x1b[201~").trim();
    assert!(prompt.starts_with(start) && prompt.ends_with(r#"{"type":"integer"}"#), "{prompt:?}");
    rig.acknowledge(prompt);
    rig.record_prompt(prompt);
}

const AGAIN: &str = "That answer cannot be used";

#[test]
fn an_answer_is_asked_for_twice_more_ahead_of_the_queue() {
    for last in ["7", "seven"] {
        each(|rig| {
            let (call, _) = (ask_for_number(rig), rig.ask("two"));
            for (prompt, answer) in [("Count", "Many"), (AGAIN, "1.5"), (AGAIN, last)] {
                accept(rig, prompt);
                rig.finish(answer);
            }
            match last {
                "7" => assert_eq!((rig.text(call), &rig.turn_result(call).json), ("7", &Some(json!(7)))),
                _ => assert_eq!(rig.error(call).code, Code::InvalidOutput),
            }
            rig.take_input("two");
        });
    }
}

#[test]
fn an_abort_stops_the_turn_that_asks_again() {
    each(|rig| {
        let call = ask_for_number(rig);
        accept(rig, "Count");
        rig.finish("Many");
        accept(rig, AGAIN);
        rig.call(Command::Abort { call });
        rig.obey_escape();
        rig.wait(HOUR);
        assert_eq!((rig.error(call).code, rig.written().as_str()), (Code::Aborted, ESCAPE));
    });
}

#[test]
fn an_abort_or_a_cleared_queue_withdraws_a_question_that_is_not_yet_typed() {
    let ends: [fn(CallId) -> Command; 2] =
        [|call| Command::Abort { call }, |_| Command::Interrupt { timeout_ms: None, clear_queue: true }];
    for end in ends {
        each(|rig| {
            let call = ask_for_number(rig);
            accept(rig, "Count");
            rig.blur();
            rig.finish("Many");
            rig.call(end(call));
            rig.show(empty());
            rig.wait(HOUR);
            assert_eq!((rig.error(call).code, rig.written().as_str()), (Code::Aborted, ""));
        });
    }
}

#[test]
fn an_interrupt_that_meets_the_turns_end_asks_nothing_again() {
    for clear_queue in [true, false] {
        each(|rig| {
            let call = ask_for_number(rig);
            accept(rig, "Count");
            rig.call(Command::Interrupt { timeout_ms: None, clear_queue });
            rig.finish("Many");
            assert_eq!(rig.written(), ESCAPE);
            assert_eq!(rig.turn_result(call).outcome, Outcome::Interrupted);
        });
    }
}
