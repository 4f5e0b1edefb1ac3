//! A session's end. The rig itself checks that every call settles exactly once.

use elwood_helper::order::{KILL, STOP};

use super::Random;
use super::rig::*;
use crate::{Event, START_CALL};

#[test]
fn an_idle_session_has_no_deadline() {
    let test = |rig: &mut Rig| {
        assert_eq!(rig.machine.deadline(), None);
        rig.begin(TurnRequest { timeout_ms: timeout(60_000), ..request("one") });
        rig.finish("First");
        assert_eq!(rig.machine.deadline(), None);
        rig.begin(request("two"));
        assert_eq!(rig.machine.deadline(), None, "a turn with no timeout needs none either");
        rig.interrupt();
        rig.obey_escape();
        assert_eq!((rig.status(), rig.machine.deadline()), (Status::Ready, None));
    };
    each(test);
    each_old(test);
}

#[test]
fn stop_asks_once_and_settles_when_the_agent_is_gone() {
    each(|rig| {
        let stops = [rig.call(Command::Stop {}), rig.call(Command::Stop {})];
        let refused = rig.send("hello");
        rig.wait(limits::STOP_GRACE - TICK);
        stops.iter().for_each(|&call| rig.assert_pending(call));
        rig.exit(143);
        stops.iter().for_each(|&call| rig.assert_done(call));
        assert_eq!((&rig.orders[..], rig.status()), (&[STOP][..], Status::Stopped));
        assert_eq!((rig.written().as_str(), rig.error(refused).code), ("", Code::SessionNotRunning));
    });
}

#[test]
fn stop_becomes_a_kill_after_its_grace() {
    each(|rig| {
        let call = rig.call(Command::Stop {});
        rig.wait(limits::STOP_GRACE);
        assert_eq!(rig.orders, [STOP, KILL]);
        rig.exit(137);
        rig.assert_done(call);
        assert_eq!(rig.status(), Status::Stopped);
    });
}

#[test]
fn kill_overtakes_stop() {
    each(|rig| {
        let calls = [rig.call(Command::Stop {}), rig.call(Command::Kill {})];
        assert_eq!(rig.orders, [STOP, KILL]);
        rig.exit(137);
        calls.iter().for_each(|&call| rig.assert_done(call));
        assert_eq!(rig.status(), Status::Killed);
    });
}

#[test]
fn an_agent_or_a_descendant_that_outlives_the_kill_fails_the_call() {
    each(|rig| {
        let stop = rig.call(Command::Stop {});
        rig.wait(limits::STOP_GRACE + limits::KILL - TICK);
        rig.assert_pending(stop);
        rig.wait(TICK);
        assert_eq!((rig.error(stop).code, rig.machine.deadline()), (Code::TerminationFailed, None));
        let kill = rig.call(Command::Kill {});
        rig.end(137, 2, &[]);
        assert_eq!((rig.error(kill).code, rig.warnings()), (Code::TerminationFailed, vec!["reap_failed"]));
    });
}

#[test]
fn teardown_removes_the_state_only_after_the_end_and_can_be_tried_again() {
    each(|rig| {
        rig.disk_full = true;
        let failed = rig.call(Command::Teardown {});
        rig.assert_pending(failed);
        rig.exit(143);
        assert_eq!((rig.error(failed).code, rig.status()), (Code::TeardownFailed, Status::Stopped));
        rig.disk_full = false;
        let call = rig.call(Command::Teardown {});
        rig.assert_done(call);
        assert_eq!((rig.state_removals, rig.status()), (1, Status::TornDown));
    });
}

#[test]
fn the_first_final_status_stays_and_nothing_is_signalled_after_the_end() {
    each(|rig| {
        rig.exit(0);
        for command in [Command::Stop {}, Command::Kill {}] {
            let call = rig.call(command);
            rig.assert_done(call);
        }
        assert_eq!(rig.statuses(), [Status::Running, Status::Ready, Status::Exited]);
        assert_eq!(rig.events.iter().filter(|event| matches!(event, Event::Exit(_))).count(), 1);
        assert!(rig.orders.is_empty());
    });
}

#[test]
fn an_exit_fails_everything_that_waits() {
    each(|rig| {
        let running = rig.begin(request("one"));
        rig.say("So far");
        let turns = [running, rig.ask("queued")];
        let others =
            [rig.steer("typed"), rig.send("queued"), rig.call(Command::Compact(Default::default())), rig.interrupt()];
        rig.exit(3);
        assert_eq!(turns.map(|call| rig.error(call).code), [Code::AgentExited; 2]);
        assert_eq!(json!(rig.error(running).details), json!({ "exitCode": 3, "response": "So far" }));
        assert_eq!(others.map(|call| rig.error(call).code), [Code::SessionNotRunning; 4]);
    });
}

#[test]
fn a_turn_whose_records_are_whole_survives_an_exit_ahead_of_the_idle_report() {
    each(|rig| {
        let call = rig.begin(request("one"));
        rig.say("Whole");
        rig.stop(Some("Whole"));
        rig.record_end();
        rig.assert_pending(call);
        rig.exit(0);
        assert_eq!(rig.text(call), "Whole");
    });
}

#[test]
fn an_agent_that_fails_as_it_starts_is_quoted() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::launch(kind, |_| {});
        let turn = rig.ask("hello");
        rig.end(2, 0, &["error: bad flag".into(), String::new()]);
        let error = rig.error(START_CALL);
        assert_eq!((error.code, &error.details["stderr"]), (Code::StartFailed(kind), &json!("error: bad flag")));
        assert_eq!(rig.error(turn), error);
    }
}

/// Whatever the order of commands and evidence, a menu gets no text and no Enter, and every call settles once.
#[test]
fn any_order_of_events_is_safe() {
    let steps: &[fn(&mut Rig)] = &[
        |rig| _ = rig.ask("one"),
        |rig| _ = rig.call(Command::Turn(TurnRequest { timeout_ms: timeout(900), text_only: true, ..request("one") })),
        |rig| _ = rig.send("one"),
        |rig| _ = rig.steer("two"),
        |rig| _ = rig.interrupt(),
        |rig| _ = rig.call(Command::Compact(Default::default())),
        |rig| _ = rig.call(Command::Abort { call: rig.turn + 2 }),
        |rig| _ = rig.acknowledge("one"),
        |rig| _ = rig.receipt("two"),
        |rig| rig.record_prompt("one"),
        |rig| rig.record_joined("two"),
        |rig| _ = rig.call_tool("a"),
        |rig| _ = rig.post_tool("a"),
        |rig| _ = rig.stop(Some("Done")),
        |rig| rig.finish("Done"),
        |rig| rig.fail(429, "rate_limit"),
        |rig| rig.report(Report::Idle),
        |rig| rig.report(Report::Working),
        |rig| rig.show(empty()),
        |rig| rig.show(draft("one")),
        |rig| rig.wait(ms(400)),
        |rig| rig.wait(ms(20_000)),
        Rig::obey_escape,
        Rig::draw_permission_dialog,
        Rig::blur,
    ];
    for seed in 0..200 {
        println!("seed {seed}");
        let (mut random, kind) = (Random::new(seed), AgentKind::ALL[seed as usize % 2]);
        let mut rig = if seed % 4 < 2 { Rig::ready(kind) } else { Rig::old(kind) };
        for _ in 0..60 {
            let had_composer = rig.machine.screen.composer().is_some();
            steps[random.below(steps.len())](&mut rig);
            let written = rig.written().replace(ESCAPE, "");
            assert!(written.is_empty() || had_composer || rig.machine.screen.composer().is_some(), "{written:?}");
        }
    }
}
