//! The feed of every turn, whoever began it. The rig checks that starts and ends pair up.

use super::rig::*;
use crate::{LoopMode, LoopRequest};

fn each_fed(test: impl Fn(&mut Rig)) {
    for kind in AgentKind::ALL {
        test(&mut Rig::ready_with(kind, |setup| setup.listeners.turns = true));
    }
}

#[test]
fn a_turn_says_who_began_it() {
    each_fed(|rig| {
        rig.begin(request("one"));
        rig.finish("First");
        rig.keys("two\r");
        rig.written();
        rig.acknowledge("two");
        rig.record_prompt("two");
        rig.finish("Second");
        let request = LoopRequest { mode: LoopMode::Fixed, interval_ms: Some(60_000), message: "three".into() };
        let call = rig.call(Command::CreateLoop(request));
        let Some(Ok(Reply::Loop(created))) = rig.result(call) else { panic!("expected a loop") };
        rig.wait(ms(created.next_due_at.unwrap() - rig.epoch_ms()));
        rig.accept("three");
        rig.finish("Third");
        let expected = ["Api: one", "Api = First", "Person: two", "Person = Second", "Loop: three", "Loop = Third"];
        assert_eq!(rig.feed(), expected);
    });
}

#[test]
fn guidance_is_a_turn_of_its_own_only_if_the_cli_makes_it_one() {
    for joins in [true, false] {
        each_fed(|rig| {
            rig.begin(request("one"));
            rig.steer("two");
            rig.take_input("two");
            rig.show(empty());
            if joins {
                rig.receipt("two");
                rig.record_joined("two");
                rig.finish("Both");
                return assert_eq!(rig.feed(), ["Api: one", "Api = Both"]);
            }
            rig.finish("First");
            if rig.kind == Claude {
                // No hook tells of it.
                rig.turn += 1;
                rig.report(Report::Working);
            } else {
                rig.acknowledge("two");
            }
            rig.record_prompt("two");
            rig.finish("Second");
            assert_eq!(rig.feed(), ["Api: one", "Api = First", "Api: two", "Api = Second"]);
        });
    }
}

#[test]
fn a_turn_that_the_agents_exit_cuts_off_ends_with_its_callers_error() {
    each_fed(|rig| {
        let call = rig.begin(request("one"));
        rig.say("So far");
        rig.exit(1);
        assert_eq!(rig.feed(), ["Api: one".into(), format!("Api = {:?}", rig.error(call).code)]);
    });
}
