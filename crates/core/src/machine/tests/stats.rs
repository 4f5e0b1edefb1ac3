//! A session's numbers, and the bound on a turn's tokens.

use std::num::NonZeroU64;

use super::rig::*;

/// Claude, with a turn that has ended ahead of its transcript, and a call for the numbers.
fn asking_ahead_of_the_transcript() -> (Rig, CallId) {
    let mut rig = Rig::ready(Claude);
    let turn = rig.begin(TurnRequest { text_only: true, ..request("one") });
    rig.display("message", 0, "First", true);
    rig.stop(Some("First"));
    rig.report(Report::Idle);
    assert_eq!(rig.text(turn), "First");
    let call = rig.call(Command::GetStats {});
    rig.assert_pending(call);
    (rig, call)
}

fn tokens(rig: &Rig, call: CallId) -> Option<u64> {
    if let Some(Ok(Reply::Stats(stats))) = rig.result(call) { Some(stats.usage.tokens()) } else { None }
}

#[test]
fn stats_wait_for_the_usage_of_a_text_only_turn() {
    let (mut rig, call) = asking_ahead_of_the_transcript();
    rig.record_usage(1, 40);
    assert_eq!(tokens(&rig, call), Some(40));
}

#[test]
fn stats_do_not_wait_for_a_record_that_never_comes() {
    let ends: [fn(&mut Rig); 2] = [|rig| rig.wait(limits::CUT_TURN_RECORD), |rig| rig.exit(1)];
    for end in ends {
        let (mut rig, call) = asking_ahead_of_the_transcript();
        end(&mut rig);
        assert_eq!(tokens(&rig, call), Some(0));
    }
}

#[test]
fn max_tokens_stops_a_turn_that_no_caller_waits_for_and_spares_the_next() {
    for kind in AgentKind::ALL {
        let mut rig = Rig::ready_with(kind, |setup| {
            (setup.options.max_tokens, setup.listeners.turns) = (NonZeroU64::new(100), true);
        });
        rig.send("one");
        rig.accept("one");
        rig.record_usage(1, 100);
        assert_eq!(rig.written(), "");
        rig.record_usage(2, 1);
        assert_eq!(rig.written(), ESCAPE);
        rig.obey_escape();
        rig.begin(request("two"));
        rig.record_usage(3, 100);
        rig.finish("Second");
        assert_eq!(rig.feed(), ["Api: one", "Api = BudgetExceeded", "Api: two", "Api = Second"]);
    }
}
