//! Recurring prompts: their clocks, their limits, and what is kept of them.

use super::rig::*;
use crate::store::StoredLoop;
use crate::{Event, LoopMode, LoopRequest, LoopSnapshot};

const MINUTE: u64 = 60_000;
const IDLE: u64 = 5 * MINUTE;
const DAY: u64 = 24 * 60 * MINUTE;
const WEEK: u64 = 7 * DAY;

fn fixed(interval_ms: u64, message: &str) -> LoopRequest {
    LoopRequest { mode: LoopMode::Fixed, interval_ms: Some(interval_ms), message: message.into() }
}

fn idle(message: &str) -> LoopRequest {
    LoopRequest { mode: LoopMode::Idle, interval_ms: None, message: message.into() }
}

fn stored(id: &str, request: LoopRequest) -> StoredLoop {
    StoredLoop { id: id.into(), created_at: EPOCH_MS, request }
}

impl Rig {
    #[track_caller]
    fn create(&mut self, request: LoopRequest) -> LoopSnapshot {
        let call = self.call(Command::CreateLoop(request));
        match self.result(call) {
            Some(Ok(Reply::Loop(snapshot))) => snapshot.clone(),
            other => panic!("expected a loop, got {other:?}"),
        }
    }

    #[track_caller]
    fn list(&mut self) -> Vec<LoopSnapshot> {
        let call = self.call(Command::ListLoops {});
        match self.result(call) {
            Some(Ok(Reply::Loops(loops))) => loops.clone(),
            other => panic!("expected loops, got {other:?}"),
        }
    }

    #[track_caller]
    fn clock_of(&mut self, id: &str) -> (&'static str, Option<u64>) {
        self.list().into_iter().find(|found| found.id == id).map(|found| (found.state, found.next_due_at)).unwrap()
    }

    fn cancel(&mut self, id: &str) -> CallId {
        self.call(Command::CancelLoop { id: id.into() })
    }

    fn wait_until(&mut self, epoch_ms: u64) {
        self.wait(ms(epoch_ms - self.epoch_ms()));
    }

    /// Checks that `prompt` is typed at `epoch_ms` and no sooner, and starts its turn.
    #[track_caller]
    fn fires_at(&mut self, epoch_ms: u64, prompt: &str) {
        self.wait_until(epoch_ms - 1);
        assert_eq!(self.written(), "");
        self.wait(TICK);
        self.accept(prompt);
    }

    /// The loop events as callers get them.
    fn loop_events(&self) -> Vec<Value> {
        self.events.iter().filter(|event| matches!(event, Event::Loop(_))).map(|event| json!(event)).collect()
    }

    fn loop_kinds(&self) -> Vec<Value> {
        self.loop_events().iter().map(|event| event["kind"].clone()).collect()
    }
}

#[test]
fn a_fixed_loop_counts_from_each_submission() {
    each(|rig| {
        let created = rig.create(fixed(MINUTE, "check"));
        let period = MINUTE + created.jitter_ms;
        assert_eq!((created.state, created.next_due_at), ("scheduled", Some(EPOCH_MS + period)));
        assert_eq!((created.created_at, created.expires_at), (EPOCH_MS, EPOCH_MS + WEEK));
        for round in 1..=3 {
            rig.fires_at(EPOCH_MS + round * period, "check");
            assert_eq!(rig.clock_of(&created.id), ("submitted", None));
            rig.wait(ms(20_000));
            rig.finish("OK");
        }
        assert_eq!(rig.loop_kinds(), ["created", "fired", "fired", "fired"]);
    });
}

#[test]
fn a_callers_turn_does_not_move_a_fixed_clock() {
    each(|rig| {
        let created = rig.create(fixed(MINUTE, "check"));
        rig.begin(request("work"));
        rig.wait(ms(30_000));
        rig.finish("OK");
        rig.fires_at(EPOCH_MS + MINUTE + created.jitter_ms, "check");
    });
}

#[test]
fn an_idle_loop_counts_from_the_end_of_the_last_turn() {
    each(|rig| {
        let created = rig.create(idle("go on"));
        let period = IDLE + created.jitter_ms;
        rig.wait(ms(period - 1));
        rig.begin(request("work"));
        assert_eq!(rig.clock_of(&created.id), ("waiting", None));
        for _ in 0..2 {
            rig.wait(HOUR);
            rig.finish("OK");
            rig.fires_at(rig.epoch_ms() + period, "go on");
        }
    });
}

#[test]
fn a_dialog_restarts_an_idle_clock() {
    each(|rig| {
        let created = rig.create(idle("go on"));
        rig.open_permission_dialog();
        rig.wait(HOUR);
        rig.report(Report::Idle);
        rig.show(empty());
        rig.fires_at(rig.epoch_ms() + IDLE + created.jitter_ms, "go on");
    });
}

#[test]
fn one_loops_turn_leaves_the_other_clocks_alone() {
    each(|rig| {
        let others = [rig.create(idle("go on")), rig.create(fixed(10 * MINUTE, "rare"))];
        let often = rig.create(fixed(3 * MINUTE, "often"));
        rig.fires_at(often.next_due_at.unwrap(), "often");
        rig.wait(ms(10_000));
        rig.finish("OK");
        for other in &others {
            assert_eq!(rig.clock_of(&other.id), ("scheduled", other.next_due_at));
        }
        rig.fires_at(others[0].next_due_at.unwrap(), "go on");
    });
}

#[test]
fn guidance_during_a_loops_turn_restarts_idle_clocks() {
    each(|rig| {
        let (waits, often) = (rig.create(idle("go on")), rig.create(fixed(3 * MINUTE, "often")));
        rig.fires_at(often.next_due_at.unwrap(), "often");
        rig.steer("mine");
        rig.take_input("mine");
        rig.show(empty());
        rig.record_joined("mine");
        rig.finish("OK");
        assert_eq!(rig.clock_of(&waits.id), ("scheduled", Some(rig.epoch_ms() + IDLE + waits.jitter_ms)));
    });
}

#[test]
fn a_due_loop_waits_out_a_turn_a_dialog_or_a_draft_and_then_fires_once() {
    type Step = fn(&mut Rig);
    let obstacles: [(Step, Step); 3] = [
        (|rig| _ = rig.begin(request("work")), |rig| rig.finish("OK")),
        (|rig| rig.show(menu("Something new?", &["Sure", "Later"], 0)), |rig| rig.show(empty())),
        (
            |rig| {
                rig.keys("mine");
                rig.written();
                rig.show(draft("mine"));
            },
            |rig| rig.show(empty()),
        ),
    ];
    for (raise, clear) in obstacles {
        each(|rig| {
            let created = rig.create(fixed(MINUTE, "check"));
            raise(rig);
            rig.wait(HOUR);
            assert_eq!((rig.written().as_str(), rig.clock_of(&created.id)), ("", ("due", None)));
            clear(rig);
            rig.accept("check");
            rig.finish("OK");
            let fired = &rig.loop_events()[1];
            assert_eq!(fired["scheduledDueAt"], json!(created.next_due_at));
            assert_eq!(fired["submittedAt"], rig.epoch_ms());
            rig.fires_at(rig.epoch_ms() + MINUTE + created.jitter_ms, "check");
        });
    }
}

#[test]
fn waiting_messages_go_first_and_then_the_loop_that_has_been_due_longest() {
    each(|rig| {
        rig.create(fixed(20 * MINUTE, "second"));
        rig.create(fixed(10 * MINUTE, "first"));
        rig.begin(request("work"));
        rig.wait(HOUR);
        rig.send("mine");
        for prompt in ["mine", "first", "second"] {
            rig.finish("OK");
            rig.accept(prompt);
        }
        rig.finish("OK");
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Ready));
    });
}

#[test]
fn a_turn_longer_than_the_interval_is_followed_by_one_run() {
    each(|rig| {
        let created = rig.create(fixed(MINUTE, "check"));
        rig.fires_at(created.next_due_at.unwrap(), "check");
        rig.wait(HOUR);
        rig.finish("Slow");
        rig.accept("check");
        rig.finish("Quick");
        rig.fires_at(rig.epoch_ms() + MINUTE + created.jitter_ms, "check");
    });
}

#[test]
fn jitter_only_delays_by_at_most_a_tenth_and_30_seconds() {
    for (request, most) in [(fixed(MINUTE, "x"), 6000), (fixed(DAY, "x"), 30_000), (idle("x"), 30_000)] {
        let loops = (0..50).map(|number| stored(&format!("loop-{number}"), request.clone())).collect();
        let listed = Rig::ready_with(Claude, |setup| setup.loops = loops).list();
        for entry in &listed {
            assert_eq!(entry.next_due_at, Some(EPOCH_MS + request.interval_ms.unwrap_or(IDLE) + entry.jitter_ms));
        }
        let jitters = || listed.iter().map(|entry| entry.jitter_ms);
        assert!(jitters().min().unwrap() < most / 4);
        assert!((most * 3 / 4..=most).contains(&jitters().max().unwrap()));
    }
}

#[test]
fn jitter_comes_from_the_id_alone() {
    // SHA-256 of "abc" begins with ba7816bf.
    let mut rig = Rig::ready_with(Codex, |setup| setup.loops = vec![stored("abc", fixed(MINUTE, "x"))]);
    assert_eq!(rig.list()[0].jitter_ms, 0xba78_16bf % 6001);
}

#[test]
fn a_resume_keeps_ids_and_jitter_and_starts_fresh_clocks_at_the_first_ready() {
    each(|first| {
        let created = [first.create(fixed(MINUTE, "check")), first.create(idle("go on"))];
        first.call(Command::Stop {});
        first.exit(143);

        let mut rig = Rig::launch(first.kind, |setup| setup.loops = first.stored.clone());
        rig.slept_ms = DAY;
        rig.wait(ms(30_000));
        assert_eq!(created.each_ref().map(|entry| rig.clock_of(&entry.id)), [("waiting", None); 2]);
        rig.boot();
        for (entry, cadence) in created.iter().zip([MINUTE, IDLE]) {
            let expected =
                LoopSnapshot { next_due_at: Some(rig.epoch_ms() + cadence + entry.jitter_ms), ..entry.clone() };
            assert!(rig.list().contains(&expected), "{expected:?}");
        }
        assert_eq!((rig.written().as_str(), rig.loop_events()), ("", vec![]));
    });
}

#[test]
fn a_loop_expires_at_seven_days_even_if_it_is_due() {
    each(|rig| {
        let created = rig.create(fixed(DAY, "check"));
        rig.begin(request("work"));
        rig.wait(ms(WEEK - 1));
        assert_eq!(rig.clock_of(&created.id), ("due", None));
        rig.wait(TICK);
        assert_eq!(rig.loop_events()[1..], [json!({ "kind": "expired", "loopId": created.id, "at": EPOCH_MS + WEEK })]);
        rig.finish("OK");
        assert_eq!((rig.written().as_str(), rig.list().len(), rig.stored.len()), ("", 0, 0));
        assert_eq!(rig.machine.deadline(), None);
    });
}

#[test]
fn a_loop_that_expired_during_a_suspend_does_not_fire() {
    each(|rig| {
        rig.create(fixed(MINUTE, "check"));
        rig.slept_ms = WEEK;
        rig.wait(HOUR);
        assert_eq!(rig.loop_kinds(), ["created", "expired"]);
        assert_eq!(rig.written(), "");
    });
}

#[test]
fn a_resume_prunes_what_has_expired() {
    let old = StoredLoop { created_at: EPOCH_MS - WEEK, ..stored("old", idle("x")) };
    let mut rig = Rig::launch(Claude, |setup| setup.loops = vec![old, stored("new", idle("x"))]);
    assert_eq!(rig.list().len(), 1);
    rig.boot();
    assert_eq!(rig.stored, [stored("new", idle("x"))]);
    assert_eq!(rig.loop_kinds(), ["expired"]);
}

#[test]
fn loops_are_listed_by_age_and_then_id() {
    let older = StoredLoop { created_at: EPOCH_MS - 1, ..stored("c", idle("x")) };
    let loops = vec![stored("b", idle("x")), stored("a", idle("x")), older];
    let listed = Rig::ready_with(Claude, |setup| setup.loops = loops).list();
    assert_eq!(listed.iter().map(|entry| &entry.id).collect::<Vec<_>>(), ["c", "a", "b"]);
}

#[test]
fn a_session_has_at_most_50_loops() {
    let mut rig = Rig::ready(Claude);
    let created: Vec<_> = (0..50).map(|_| rig.create(idle("x"))).collect();
    let refused = rig.call(Command::CreateLoop(idle("x")));
    assert_eq!((rig.error(refused).code, rig.stored.len()), (Code::LoopLimitReached, 50));
    rig.cancel(&created[0].id);
    rig.create(idle("x"));
}

#[test]
fn requests_are_checked_at_their_edges() {
    let mut rig = Rig::ready(Claude);
    let invalid = [
        fixed(MINUTE - 1, "x"),
        fixed(WEEK, "x"),
        idle(""),
        idle(" \n"),
        idle(&("é".repeat(32_768) + "x")),
        LoopRequest { interval_ms: None, ..fixed(MINUTE, "x") },
        LoopRequest { interval_ms: Some(MINUTE), ..idle("x") },
    ];
    for request in invalid {
        let call = rig.call(Command::CreateLoop(request));
        assert_eq!(rig.error(call).code, Code::InvalidLoop);
    }
    for request in [fixed(MINUTE, "x"), fixed(WEEK - 1, "x"), idle(&"é".repeat(32_768))] {
        rig.create(request);
    }
    assert_eq!(rig.stored.len(), 3);
}

#[test]
fn a_cancelled_loop_never_fires_even_if_it_was_due() {
    each(|rig| {
        let created = rig.create(fixed(MINUTE, "check"));
        rig.begin(request("work"));
        rig.wait(HOUR);
        let (call, again) = (rig.cancel(&created.id), rig.cancel(&created.id));
        rig.assert_done(call);
        assert_eq!(rig.error(again).code, Code::LoopNotFound);
        let event = json!({ "kind": "cancelled", "loopId": created.id, "at": rig.epoch_ms(), "reason": "caller" });
        assert_eq!(rig.loop_events()[1..], [event]);
        rig.finish("OK");
        assert_eq!((rig.written().as_str(), rig.stored.len(), rig.machine.deadline()), ("", 0, None));
    });
}

#[test]
fn a_change_that_cannot_be_stored_has_no_effect() {
    each(|rig| {
        let kept = rig.create(fixed(MINUTE, "check"));
        rig.disk_full = true;
        let calls = [rig.call(Command::CreateLoop(idle("lost"))), rig.cancel(&kept.id)];
        assert_eq!(calls.map(|call| rig.error(call).code), [Code::LoopPersistenceFailed; 2]);
        let failed = &rig.loop_events()[1];
        assert_eq!([&failed["kind"], &failed["phase"]], ["failed", "persistence"]);
        rig.fires_at(kept.next_due_at.unwrap(), "check");
        assert_eq!(rig.list().len(), 1);
    });
}

#[test]
fn a_loop_expires_even_if_that_cannot_be_stored() {
    let mut rig = Rig::ready(Claude);
    rig.create(idle("x"));
    rig.begin(request("work"));
    rig.disk_full = true;
    rig.wait(ms(2 * WEEK));
    assert_eq!(rig.loop_kinds(), ["created", "failed", "expired"]);
}

#[test]
fn a_failed_submission_is_reported_and_waits_a_whole_interval() {
    each(|rig| {
        let created = rig.create(fixed(MINUTE, "check"));
        rig.wait_until(created.next_due_at.unwrap());
        rig.take_input("check");
        rig.show(empty());
        rig.wait(limits::RECEIPT);
        let failed = &rig.loop_events()[1];
        assert_eq!([&failed["phase"], &failed["code"]], ["submission", "loop_submission_failed"]);
        rig.fires_at(rig.epoch_ms() + MINUTE + created.jitter_ms, "check");
    });
}

#[test]
fn stop_and_an_exit_keep_loops_which_can_still_be_listed_and_cancelled() {
    for stops in [true, false] {
        each(|rig| {
            let created = rig.create(fixed(MINUTE, "check"));
            if stops {
                rig.call(Command::Stop {});
            }
            rig.exit(1);
            assert_eq!((rig.stored.len(), rig.clock_of(&created.id)), (1, ("waiting", None)));
            assert_eq!(rig.machine.deadline(), None);
            let (refused, cancelled) = (rig.call(Command::CreateLoop(idle("x"))), rig.cancel(&created.id));
            rig.assert_done(cancelled);
            assert_eq!((rig.error(refused).code, rig.stored.len()), (Code::SessionNotRunning, 0));
        });
    }
}

#[test]
fn kill_and_teardown_clear_loops_whether_or_not_the_agent_still_runs() {
    for (reason, has_exited) in [("kill", false), ("kill", true), ("teardown", false), ("teardown", true)] {
        let mut rig = Rig::ready(Codex);
        let created = rig.create(idle("x"));
        if has_exited {
            rig.exit(1);
        }
        rig.call(if reason == "kill" { Command::Kill {} } else { Command::Teardown {} });
        let event = json!({ "kind": "cancelled", "loopId": created.id, "at": EPOCH_MS, "reason": reason });
        assert_eq!((&rig.loop_events()[1..], rig.stored.len()), (&[event][..], 0));
    }
}

#[test]
fn a_kill_that_cannot_clear_the_loops_does_not_report_success() {
    let mut rig = Rig::ready(Codex);
    rig.create(idle("x"));
    rig.disk_full = true;
    let call = rig.call(Command::Kill {});
    rig.exit(137);
    assert_eq!((rig.error(call).code, rig.status()), (Code::LoopPersistenceFailed, Status::Killed));
}

#[test]
fn no_event_holds_the_message() {
    let mut rig = Rig::ready(Claude);
    let (first, second) = (rig.create(fixed(MINUTE, "secret")), rig.create(fixed(DAY, "secret")));
    assert_eq!(first.message.as_deref(), Some("secret"));
    rig.fires_at(first.next_due_at.unwrap(), "secret");
    rig.finish("OK");
    rig.wait(ms(MINUTE + first.jitter_ms) + limits::RECEIPT);
    rig.cancel(&first.id);
    rig.open_permission_dialog();
    rig.wait_until(second.expires_at);
    assert_eq!(rig.loop_kinds(), ["created", "created", "fired", "failed", "cancelled", "expired"]);
    assert!(!json!(rig.loop_events()).to_string().contains("secret"));
}

#[test]
fn a_loop_command_is_parsed() {
    let parsed = [
        ("/loop 5m check the deployment", fixed(5 * MINUTE, "check the deployment")),
        ("  /loop\t60s\n two\nlines \n", fixed(MINUTE, "two\nlines")),
        ("/loop 2h x", fixed(120 * MINUTE, "x")),
        ("/loop 6d x", fixed(6 * DAY, "x")),
        ("/loop check every 5m", idle("check every 5m")),
        ("/loop 5 things", idle("5 things")),
        ("/loop 1.5h x", idle("1.5h x")),
        ("/loop -5m x", idle("-5m x")),
        ("/loop m x", idle("m x")),
        ("/loop 五m x", idle("五m x")),
    ];
    for (text, request) in parsed {
        assert_eq!(LoopRequest::parse(text), Some(Ok(request)), "{text}");
    }
    for text in ["/loop", "/loop 5m", "/loop 59s x", "/loop 0m x", "/loop 7d x", "/loop 99999999999999999999999d x"] {
        assert_eq!(LoopRequest::parse(text).unwrap().unwrap_err().code, Code::InvalidLoop, "{text}");
    }
    for text in ["", "loop 5m x", "/loops", "/loop5m x", "say /loop 5m x"] {
        assert_eq!(LoopRequest::parse(text), None, "{text}");
    }
}
