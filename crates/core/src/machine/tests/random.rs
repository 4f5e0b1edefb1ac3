//! Commands, hooks, records, views and time in any order. The rig checks calls, hooks, dialogs, the feed and the end.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};

use super::Random;
use super::rig::*;
use crate::Listeners;

const RUNS: u64 = 3000;
const STEPS: usize = 30;
const COMMANDS: [&str; 2] = [TOUCH, REMOVE];

struct Run {
    rig: Rig,
    random: Random,
    approves_all: bool,
    /// The dialogs that a caller or a decider has given an answer other than a denial.
    accepted: HashSet<String>,
    /// The same, for the session, by their text.
    standing: HashSet<String>,
}

impl Run {
    fn new(seed: u64) -> Self {
        let (mut random, kind) = (Random::new(seed), AgentKind::ALL[seed as usize % 2]);
        let deciders = [None, None, function(), slow_command(60_000), Some(Decider::AlwaysApprove {})];
        let decider = deciders[random.below(deciders.len())].clone();
        let approves_all = matches!(decider, Some(Decider::AlwaysApprove {}));
        let mut rig = Rig::launch(kind, |setup| {
            setup.options.decider = decider;
            setup.listeners.turns = random.below(4) > 0;
            setup.options.max_interactions = (random.below(6) == 0).then_some(1);
            if random.below(4) == 0 {
                setup.version = Some(kind.agent().traits().minimum);
            }
        });
        let start = random.below(8);
        if start > 0 {
            rig.boot();
        }
        if start > 2 {
            rig.begin(request("one"));
        }
        Self { rig, random, approves_all, accepted: HashSet::new(), standing: HashSet::new() }
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.random.below(among.len())].clone()
    }

    fn step(&mut self) {
        // The machine knows a screen by when it came, and no two come at the same instant.
        self.rig.wait(Duration::from_nanos(1));
        // An agent that has gone says nothing more.
        match self.random.below(if self.rig.ended { 8 } else { 20 }) {
            0..2 => self.command(),
            2..5 => self.answer(),
            5..8 => {
                let time = self.pick(&[1, 120, 300, 1000, 2000, 3000, 30_000]);
                self.rig.wait(ms(time));
            }
            8..12 => self.view(),
            12..16 => self.tool(),
            16..19 => self.turn(),
            _ => match self.random.below(12) {
                0 => self.rig.exit(1),
                1 => _ = self.rig.call(Command::Stop {}),
                2..5 => self.rig.blur(),
                _ => {
                    let report = self.pick(&[Report::Idle, Report::Working, Report::Blocked]);
                    self.rig.report(report);
                }
            },
        }
        self.check_keys();
    }

    fn command(&mut self) {
        let (keys, number) = (self.pick(&["y", "2", DOWN, ESCAPE]), self.random.below(12) as u32);
        let rig = &mut self.rig;
        match self.random.below(15) {
            0 => rig.ask("one"),
            1 => rig.call(Command::Turn(TurnRequest { timeout_ms: timeout(900), ..request("one") })),
            2 => rig.send("one"),
            3 | 4 => rig.steer("two"),
            5 => rig.interrupt(),
            6 => rig.call(Command::Abort { call: number }),
            7 => rig.call(Command::Compact(Default::default())),
            8 => rig.call(Command::ListModels(Default::default())),
            9 => {
                let hooks = ["PermissionRequest", "PreToolUse"][..number as usize % 3].iter();
                let hooks = hooks.map(|&name| name.into()).collect();
                let turns = rig.machine.listeners.turns;
                rig.call(Command::Listen(Listeners { hooks, turns, attended: number < 6, ..Listeners::default() }))
            }
            10 => rig.call(Command::HookResult { id: number, result: Ok(json!({ "behavior": "allow" })) }),
            11 => rig.call(Command::GetStats {}),
            12 => rig.call(Command::Interrupt { timeout_ms: None, clear_queue: true }),
            _ => rig.keys(keys),
        };
    }

    fn answer(&mut self) {
        let dialog = self.rig.open.get(self.random.below(self.rig.open.len().max(1))).cloned();
        let id = dialog.as_ref().map_or("gone".into(), |dialog| dialog.id.clone());
        let accepting = ["allow", "allow", "allow_session", "1", "2"].map(Value::from);
        let others = [json!("deny"), denial("two"), json!("cancel"), json!(7), Value::Null];
        let answer = self.pick(&[&accepting[..], &others].concat());
        if accepting.contains(&answer) {
            self.accepted.insert(id.clone());
            self.standing.extend(dialog.filter(|_| answer == "allow_session").map(|dialog| dialog.text));
        }
        match self.random.below(3) {
            0 => self.rig.verdict(&id, answer),
            _ => _ = self.rig.reply(&id, answer),
        }
    }

    fn view(&mut self) {
        let (command, row) = (self.pick(&COMMANDS), self.pick(&[0, 0, 1]));
        let view = match self.random.below(14) {
            0..3 => empty(),
            3 => draft(self.pick(&["one", "two"])),
            4..8 => approval(self.rig.kind, command, row),
            8 => colours(1, 1, row),
            9 => mcp_trust(self.pick(&["files", "mail"]), row),
            10 => update_offer(row),
            11 => self.pick(&[strange_menu(row), menu("Select Model", &["Small", "Large"], row)]),
            12 => View::Unknown("Press Enter to go on".into()),
            _ => View::Loading,
        };
        self.rig.show(view);
    }

    fn tool(&mut self) {
        let (id, command) = (self.pick(&["a", "b", "q"]), self.pick(&COMMANDS));
        let mut call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
        let rig = &mut self.rig;
        match self.random.below(10) {
            0..3 => {
                rig.request_command(id, command);
                rig.draw_approval(command);
            }
            3 => _ = rig.request_command(id, command),
            4 => _ = rig.hook("PermissionRequest", call),
            5 => {
                call["agent_id"] = "helper".into();
                rig.hook("PermissionRequest", call);
            }
            6 => _ = rig.ask_colours(1),
            7 => _ = rig.call_tool(id),
            8 => _ = rig.post_tool(id),
            _ => rig.record_result(id, ""),
        }
    }

    fn turn(&mut self) {
        let (prompt, rig) = (self.pick(&["one", "two"]), &mut self.rig);
        match self.random.below(9) {
            0 | 1 => _ = rig.acknowledge(prompt),
            2 => _ = rig.receipt(prompt),
            3 => rig.record_prompt(prompt),
            4 => rig.record_joined(prompt),
            5 => _ = rig.stop(Some("Done")),
            6 => rig.finish("Done"),
            7 => rig.fail(429, "rate_limit"),
            _ => rig.obey_escape(),
        }
    }

    /// A menu gets no text, and Enter only for a dialog that somebody has accepted and that the menu is about.
    fn check_keys(&mut self) {
        for MenuKeys { keys, heading, open } in std::mem::take(&mut self.rig.menu_keys) {
            assert!(!keys.contains("\x1b[200~"), "{keys:?} was pasted into {heading:?}");
            let explains = |dialog: &Dialog| {
                let command = dialog.tool.as_ref().and_then(|tool| tool.input["command"].as_str());
                let accepted = self.accepted.contains(&dialog.id)
                    || self.standing.contains(&dialog.text)
                    || (self.approves_all && dialog.tool.is_some())
                    || dialog.kind == DialogKind::Update;
                accepted && command.is_none_or(|command| heading.contains(command))
            };
            assert!(!keys.contains(ENTER) || open.iter().any(explains), "Enter reached {heading:?} with {open:?}");
        }
    }
}

#[test]
fn no_order_of_events_gives_a_menu_a_key_that_nobody_meant() {
    let (progress, seeds) = mpsc::channel();
    let runs = std::thread::spawn(move || {
        for seed in 0..RUNS {
            progress.send(seed).unwrap();
            let mut run = Run::new(seed);
            (0..STEPS).for_each(|_| run.step());
        }
    });
    let mut seed = 0;
    loop {
        match seeds.recv_timeout(ms(20_000)) {
            Ok(next) => seed = next,
            Err(RecvTimeoutError::Timeout) => panic!("the machine never came to rest with seed {seed}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(runs.join().is_ok(), "seed {seed} failed");
}
