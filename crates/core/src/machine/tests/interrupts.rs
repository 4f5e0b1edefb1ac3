//! Interrupts, aborts and timeouts, in each phase of a turn.

use super::rig::*;

fn abort(rig: &mut Rig, call: CallId) {
    rig.call(Command::Abort { call });
}

#[track_caller]
fn interrupted(rig: &Rig, call: CallId) -> &str {
    assert_eq!(rig.turn_result(call).outcome, Outcome::Interrupted);
    &rig.turn_result(call).text
}

#[test]
fn interrupts_share_one_escape_and_the_turn_keeps_its_text() {
    let test = |rig: &mut Rig| {
        let (call, next) = (rig.begin(request("one")), rig.ask("two"));
        rig.say("So far");
        rig.call_tool("a");
        let interrupts = [rig.interrupt(), rig.interrupt()];
        assert_eq!(rig.written(), ESCAPE);
        interrupts.iter().for_each(|&call| rig.assert_pending(call));
        rig.obey_escape();
        rig.obey_clean_up();
        interrupts.iter().for_each(|&call| rig.assert_done(call));
        assert_eq!(interrupted(rig, call), "So far");
        rig.accept("two");
        rig.finish("Second");
        assert_eq!(rig.text(next), "Second");
    };
    each(test);
    each_old(test);
}

#[test]
fn an_interrupt_with_nothing_to_stop_writes_nothing() {
    for kind in AgentKind::ALL {
        for mut rig in [Rig::launch(kind, |_| {}), Rig::ready(kind)] {
            let call = rig.interrupt();
            rig.assert_done(call);
            assert_eq!(rig.written(), "");
        }
    }
}

#[test]
fn partial_text_that_is_recorded_after_the_hook_is_waited_for() {
    let mut rig = Rig::ready(Claude);
    let call = rig.begin(request("one"));
    rig.interrupt();
    rig.hook("Interrupt", json!({}));
    rig.report(Report::Idle);
    rig.wait(ms(100));
    rig.say("word1 word2");
    rig.record_interrupt();
    assert_eq!(interrupted(&rig, call), "word1 word2");
}

#[test]
fn going_idle_is_enough_after_escape_and_there_is_no_second_press() {
    let test = |rig: &mut Rig| {
        let (call, interrupt) = (rig.begin(request("one")), rig.interrupt());
        rig.wait(ms(1000));
        rig.report(Report::Idle);
        rig.wait(limits::CUT_TURN_RECORD);
        rig.assert_done(interrupt);
        assert_eq!((rig.written().as_str(), interrupted(rig, call)), (ESCAPE, ""));
    };
    each(test);
    each_old(test);
}

#[test]
fn a_prompt_that_comes_back_is_cleared_before_the_next() {
    for mut rig in [Rig::ready(Claude), Rig::old(Claude)] {
        let (call, _, _) = (rig.begin(request("one")), rig.ask("two"), rig.interrupt());
        rig.wait(ms(30));
        if !rig.old {
            rig.hook("Interrupt", json!({}));
        }
        rig.report(Report::Idle);
        rig.show(draft("one"));
        assert_eq!((rig.written().as_str(), interrupted(&rig, call)), (ESCAPE, ""));
        // A second Ctrl+C in this time would end the CLI.
        rig.wait(limits::LEFTOVER + limits::CLEAR_GAP - TICK);
        assert_eq!(rig.written(), CLEAR);
        rig.show(empty());
        rig.take_input("two");
    }
}

#[test]
fn a_persons_escape_interrupts_the_turn() {
    let test = |rig: &mut Rig| {
        let call = rig.begin(request("one"));
        rig.keys("\x1b");
        rig.obey_escape();
        assert_eq!((interrupted(rig, call), rig.status()), ("", Status::Ready));
    };
    each(test);
    each_old(test);
}

#[test]
fn an_interrupt_leaves_a_dialog_by_escape_once_it_listens() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.call_tool("a");
        rig.draw_permission_dialog();
        let interrupt = rig.interrupt();
        assert_eq!(rig.written(), "");
        rig.wait(rig.kind.agent().traits().deaf);
        assert_eq!(rig.written(), ESCAPE);
        rig.obey_escape();
        rig.assert_done(interrupt);
        assert_eq!((rig.written().as_str(), interrupted(rig, call)), ("", ""));
    });
}

#[test]
fn a_dialog_that_closes_ahead_of_the_turns_end_gets_no_second_escape() {
    each_old(|rig| {
        rig.begin(request("one"));
        rig.call_tool("a");
        rig.open_permission_dialog();
        rig.wait(ms(1000));
        rig.interrupt();
        assert_eq!(rig.written(), ESCAPE);
        rig.wait(ms(20));
        rig.obey_escape();
        assert_eq!(rig.written(), "");
    });
}

#[test]
fn a_no_on_a_dialog_that_stood_for_long_interrupts_the_turn() {
    each_old(|rig| {
        let call = rig.begin(request("one"));
        rig.call_tool("a");
        rig.open_permission_dialog();
        rig.wait(ms(30_000));
        rig.keys("2");
        rig.show(empty());
        rig.wait(ms(100));
        rig.obey_escape();
        assert_eq!(interrupted(rig, call), "");
    });
}

#[test]
fn an_ignored_escape_is_repeated_until_the_interrupt_fails() {
    each(|rig| {
        let call = rig.begin(request("one"));
        let interrupt = rig.call(Command::Interrupt { timeout_ms: timeout(5000), clear_queue: false });
        rig.wait(ms(4999));
        rig.assert_pending(interrupt);
        rig.wait(HOUR);
        assert_eq!((rig.error(interrupt).code, rig.written()), (Code::InterruptFailed, ESCAPE.repeat(3)));
        rig.finish("Went on");
        assert_eq!(rig.text(call), "Went on");
    });
}

#[test]
fn an_interrupt_that_meets_the_turns_end_spares_the_next_turn() {
    each(|rig| {
        let (call, next, interrupt) = (rig.begin(request("one")), rig.ask("two"), rig.interrupt());
        assert_eq!(rig.written(), ESCAPE);
        rig.finish("Made it");
        rig.assert_done(interrupt);
        rig.accept("two");
        rig.wait(HOUR);
        rig.finish("Second");
        assert_eq!((rig.written().as_str(), rig.text(call), rig.text(next)), ("", "Made it", "Second"));
    });
}

#[test]
fn an_abort_in_the_queue_types_nothing() {
    each(|rig| {
        let (running, queued) = (rig.begin(request("one")), rig.ask("two"));
        abort(rig, queued);
        assert_eq!(rig.error(queued).code, Code::Aborted);
        rig.finish("First");
        assert_eq!((rig.written().as_str(), rig.text(running)), ("", "First"));
    });
}

#[test]
fn an_abort_between_paste_and_enter_leaves_nothing_for_the_next_prompt() {
    each_old(|rig| {
        let (call, _) = (rig.ask("one"), rig.ask("two"));
        abort(rig, call);
        assert_eq!((rig.error(call).code, rig.written()), (Code::Aborted, rig.paste("one")));
        rig.wait(ms(20));
        rig.show(draft("one"));
        rig.wait(limits::KEY_ECHO);
        assert_eq!(rig.written(), CLEAR);
        rig.show(empty());
        rig.take_input("two");
    });
}

#[test]
fn an_abort_after_enter_interrupts_once_the_prompt_has_arrived() {
    each_later(|rig| {
        let call = rig.ask("one");
        abort(rig, call);
        rig.accept("one");
        assert_eq!(rig.written(), ESCAPE);
        rig.assert_pending(call);
        rig.obey_escape();
        assert_eq!((rig.error(call).code, rig.status()), (Code::Aborted, Status::Ready));
    });
}

#[test]
fn an_abort_during_the_turn_rejects_with_the_text_so_far() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.say("So far");
        abort(rig, call);
        assert_eq!(rig.written(), ESCAPE);
        rig.obey_escape();
        assert_eq!((rig.error(call).code, &rig.error(call).details["response"]), (Code::Aborted, &json!("So far")));
    });
}

#[test]
fn an_abort_that_the_cli_ignores_still_settles() {
    each(|rig| {
        let call = rig.begin(request("one"));
        abort(rig, call);
        rig.wait(limits::INTERRUPT);
        assert_eq!((rig.error(call).code, rig.status()), (Code::InterruptFailed, Status::Running));
    });
}

#[test]
fn an_abort_stops_a_prompt_that_a_busy_cli_takes_much_later() {
    each_later(|rig| {
        let call = rig.ask("one");
        rig.take_input("one");
        rig.report(Report::Working);
        abort(rig, call);
        rig.wait(limits::INTERRUPT + ms(1000));
        // The CLI was busy starting its MCP servers, and only now takes the prompt.
        rig.acknowledge("one");
        rig.record_prompt("one");
        assert_eq!(rig.written(), ESCAPE);
    });
}

#[test]
fn an_abort_after_the_end_leaves_the_next_turn_alone() {
    each(|rig| {
        let done = rig.begin(request("one"));
        rig.finish("First");
        let next = rig.begin(request("two"));
        abort(rig, done);
        rig.finish("Second");
        assert_eq!((rig.written().as_str(), rig.text(next)), ("", "Second"));
    });
}

#[test]
fn a_timeout_fails_the_caller_and_the_next_turn_still_waits_for_the_agent() {
    each(|rig| {
        let (late, next) = (rig.begin(TurnRequest { timeout_ms: timeout(500), ..request("one") }), rig.ask("two"));
        rig.say("So far");
        rig.wait(ms(499));
        rig.assert_pending(late);
        rig.wait(TICK);
        assert_eq!(rig.error(late).code, Code::WaitTimeout);
        assert_eq!(json!(rig.error(late).details), json!({ "timeoutMs": 500, "response": "So far" }));
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Running));
        rig.finish("First");
        rig.accept("two");
        rig.finish("Second");
        assert_eq!(rig.text(next), "Second");
    });
}

#[test]
fn a_timeout_does_not_count_time_behind_other_turns() {
    each(|rig| {
        rig.begin(request("one"));
        let call = rig.call(Command::Turn(TurnRequest { timeout_ms: timeout(500), ..request("two") }));
        rig.wait(HOUR);
        rig.finish("First");
        rig.accept("two");
        rig.wait(ms(499));
        rig.finish("Second");
        assert_eq!(rig.text(call), "Second");
    });
}

#[test]
fn a_timeout_runs_under_a_dialog_and_while_the_transcript_is_late() {
    let phases: [fn(&mut Rig); 2] = [Rig::open_permission_dialog, |rig| _ = rig.stop(Some("Late"))];
    for phase in phases {
        each(|rig| {
            let call = rig.begin(TurnRequest { timeout_ms: timeout(500), ..request("one") });
            phase(rig);
            rig.wait(ms(500));
            assert_eq!(rig.error(call).details["timeoutMs"], 500);
        });
    }
}

#[test]
fn a_timeout_runs_while_the_receipt_is_awaited() {
    each(|rig| {
        let call = rig.call(Command::Turn(TurnRequest { timeout_ms: timeout(500), ..request("one") }));
        rig.take_input("one");
        rig.report(Report::Working);
        rig.wait(ms(500));
        assert_eq!(rig.error(call).code, Code::WaitTimeout);
    });
}

#[test]
fn a_command_that_times_out_in_the_queue_is_never_typed() {
    each(|rig| {
        rig.begin(request("one"));
        let limit = crate::Timeout { timeout_ms: timeout(500) };
        let calls = [rig.call(Command::Compact(limit)), rig.call(Command::ListModels(limit))];
        rig.wait(ms(500));
        assert_eq!(calls.map(|call| rig.error(call).code), [Code::CompactFailed, Code::ModelAutomationFailed]);
        rig.finish("First");
        assert_eq!(rig.written(), "");
    });
}

#[test]
fn an_interrupt_during_the_launch_settles_the_first_turn_only() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |_| {});
        let (first, _, interrupt) = (rig.ask("one"), rig.ask("two"), rig.interrupt());
        rig.assert_done(interrupt);
        assert_eq!(interrupted(&rig, first), "");
        rig.boot();
        rig.take_input("two");
    }
}

#[test]
fn escape_waits_for_a_persons_key_to_show() {
    each(|rig| {
        rig.begin(request("one"));
        rig.keys("x");
        rig.interrupt();
        rig.wait(limits::KEY_ECHO - TICK);
        assert_eq!(rig.written(), "x");
        rig.wait(TICK);
        assert_eq!(rig.written(), ESCAPE);
    });
}
