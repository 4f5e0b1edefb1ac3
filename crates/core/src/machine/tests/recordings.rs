//! Replays what the real CLIs wrote against the `.expected` file beside each recording. See `recordings/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Random;
use crate::agents::{MenuKind, View};
use crate::json::{Fields, parse_lossy};
use crate::screen::{Fed, Screen, Sign};
use crate::transcript::{Line, Lines};
use crate::{AgentKind, Hook, Size};

const REWRITE: &str = "ELWOOD_REWRITE_EXPECTED";

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// The agent that the `record` option names a file after.
fn recorded_by(path: &Path) -> Option<AgentKind> {
    AgentKind::ALL.into_iter().find(|kind| name(path).starts_with(&format!("{}-", kind.name())))
}

fn recordings(kind: AgentKind, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings");
    let mut paths = files(&root);
    paths.retain(|path| recorded_by(path).map_or(path.starts_with(root.join(kind.name())), |by| by == kind));
    paths.retain(|path| wanted(name(path)));
    assert!(!paths.is_empty());
    paths.sort();
    paths
}

fn compare(recording: &Path, actual: &[String]) {
    let path = recording.with_extension("expected");
    if std::env::var_os(REWRITE).is_some() || (recorded_by(recording).is_some() && !path.exists()) {
        return fs::write(path, actual.iter().flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
    }
    let (expected, actual) = (fs::read_to_string(&path).unwrap_or_default(), actual.join("\n"));
    let (mut expected, mut actual) = (expected.lines(), actual.lines());
    for number in 1.. {
        match (expected.next(), actual.next()) {
            (None, None) => break,
            (old, new) => assert_eq!(old, new, "{}:{number}; {REWRITE}=1 rewrites it", path.display()),
        }
    }
}

/// `bytes` one at a time, in short pieces, and in pieces as long as a read.
fn splits(bytes: &[u8]) -> [Vec<&[u8]>; 3] {
    [1, 16, 4096].map(|longest| {
        let (mut random, mut rest) = (Random::new(longest as u64), bytes);
        std::iter::from_fn(|| rest.split_off(..(1 + random.below(longest)).min(rest.len().max(1)))).collect()
    })
}

struct Cast {
    size: Size,
    /// Seconds, `o` for output, `i` for input or `r` for a new size, and the text.
    events: Vec<(f64, String, String)>,
}

impl Cast {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let mut lines = text.lines();
        let header: Value = serde_json::from_str(lines.next().unwrap()).unwrap();
        let size = Size { cols: header.count("width") as u16, rows: header.count("height") as u16 };
        Self { size, events: lines.map(|line| serde_json::from_str(line).unwrap()).collect() }
    }

    fn output(&self) -> impl Iterator<Item = &[u8]> {
        self.events.iter().filter(|(_, kind, _)| kind == "o").map(|(_, _, text)| text.as_bytes())
    }
}

fn describe(kind: AgentKind, view: &View) -> String {
    match view {
        View::Loading => "loading".into(),
        View::Composer(composer) if composer.text.is_empty() => format!("composer {:?}", composer.content),
        View::Composer(composer) => format!("composer {:?} {:?}", composer.content, composer.text),
        View::Unknown(text) => format!("unknown, ending {:?}", text.lines().last().unwrap_or_default()),
        View::Menu(menu) => {
            let class = match kind.agent().classify(menu) {
                MenuKind::Trust { label, allow: rows, .. }
                | MenuKind::Nuisance { label, decline: rows }
                | MenuKind::Offer { label, decline: rows } => format!("{label}, answered by row {:?}", menu.find(rows)),
                MenuKind::Permission { allow } => format!("Permission, allowed by row {:?}", menu.find_alone(allow)),
                MenuKind::Plan { allow } => format!("Plan, allowed by row {:?}", menu.find_alone(allow)),
                other => format!("{other:?}"),
            };
            let row = |(index, row): (usize, &String)| {
                let words: Vec<_> = row.split_whitespace().collect();
                format!("\n          {} {}", if index == menu.selected { '>' } else { '-' }, words.join(" "))
            };
            let heading = menu.heading.split(' ').filter(|word| !word.starts_with('╌')).collect::<Vec<_>>().join(" ");
            format!("menu {class}: {heading}{}", menu.rows.iter().enumerate().map(row).collect::<String>())
        }
    }
}

/// The keys that were pressed, and each change in what the agent makes of the terminal between frames.
fn timeline(kind: AgentKind, cast: &Cast) -> Vec<String> {
    let (mut screen, mut lines) = (Screen::new(cast.size, true), Vec::new());
    let (mut last_view, mut last_title) = (String::new(), None);
    for (time, direction, text) in &cast.events {
        let mut note = |line: String| lines.push(format!("{time:6.3}  {line}"));
        if let Some((cols, rows)) = text.split_once('x').filter(|_| direction == "r") {
            screen.resize(Size { cols: cols.parse().unwrap(), rows: rows.parse().unwrap() });
            continue;
        }
        if direction != "o" {
            let is_answer = ["\x1b]", "\x1bP", "\x1b[?"].iter().any(|start| text.starts_with(start))
                || (text.starts_with("\x1b[") && text.ends_with(['R', 'y']));
            if !is_answer {
                note(format!("keys {:?}", text.replace('\x1b', "␛")));
            }
            continue;
        }
        let mut fed = Fed::default();
        screen.feed(text.as_bytes(), &mut fed);
        for sign in fed.signs {
            match sign {
                Sign::Report(report) => note(format!("report {report:?}")),
                Sign::Title(title) => {
                    let report = kind.agent().read_title(&title);
                    if let Some(report) = report.filter(|&report| last_title.replace(report) != Some(report)) {
                        note(format!("title {report:?}"));
                    }
                }
            }
        }
        if !screen.in_frame() {
            let view = describe(kind, &kind.agent().view(screen.grid()));
            if view != last_view {
                note(view.clone());
                last_view = view;
            }
        }
    }
    lines
}

fn check_views(kind: AgentKind) {
    for path in recordings(kind, |name| name.ends_with(".cast")) {
        compare(&path, &timeline(kind, &Cast::read(&path)));
    }
}

fn check_splits(kind: AgentKind) {
    for path in recordings(kind, |name| name.ends_with(".cast")) {
        let cast = Cast::read(&path);
        let recorded: Vec<_> = cast.output().collect();
        // A CLI wipes its screen as it exits, so the screens are also compared along the way.
        let parts: Vec<_> = recorded.chunks(recorded.len().div_ceil(5).max(1)).collect();
        let mut screens = [(); 4].map(|()| Screen::new(cast.size, true));
        for part in parts {
            let bytes = part.concat();
            let ways = [part.to_vec()].into_iter().chain(splits(&bytes));
            let mut results = screens.iter_mut().zip(ways).map(|(screen, chunks)| {
                let mut fed = Fed::default();
                chunks.into_iter().for_each(|chunk| screen.feed(chunk, &mut fed));
                (fed.output, fed.answers, fed.signs, screen.snapshot(), kind.agent().view(screen.grid()))
            });
            let as_recorded = results.next().unwrap();
            results.for_each(|result| assert_eq!(result, as_recorded, "{}", path.display()));
        }
    }
}

#[test]
fn claudes_screens_are_recognised() {
    check_views(AgentKind::Claude);
}

#[test]
fn codexs_screens_are_recognised() {
    check_views(AgentKind::Codex);
}

#[test]
fn claudes_output_reads_the_same_however_it_is_split() {
    check_splits(AgentKind::Claude);
}

#[test]
fn codexs_output_reads_the_same_however_it_is_split() {
    check_splits(AgentKind::Codex);
}

fn hooks(kind: AgentKind, path: &Path) -> Vec<Hook> {
    let parse = |line: &str| Hook::parse(line.as_bytes(), kind.agent().traits().tools).unwrap();
    fs::read_to_string(path).unwrap().lines().map(parse).collect()
}

#[test]
fn every_hook_parses_and_has_a_name_that_is_registered() {
    for kind in AgentKind::ALL {
        for path in recordings(kind, |name| name.ends_with("hooks.jsonl")) {
            let describe = |hook: &Hook| {
                assert!(kind.hook_names().any(|name| name == hook.name), "{}", hook.name);
                let facts = kind.agent().reader().hook(hook).into_iter().map(|fact| format!("{fact:?}"));
                let words = [
                    Some(hook.name.clone()),
                    hook.payload.owned("tool_name"),
                    hook.payload.text(kind.agent().traits().turn_field).map(|_| "(in a turn)".into()),
                    hook.subagent().map(|_| "(of a subagent)".into()),
                ];
                words.into_iter().flatten().chain(facts).collect::<Vec<_>>().join(" ")
            };
            compare(&path, &hooks(kind, &path).iter().map(describe).collect::<Vec<_>>());
        }
    }
}

/// Each hook is given to the reader just ahead of the first record that names its tool call.
fn facts(kind: AgentKind, chunks: &[&[u8]], hooks: &[Hook]) -> Vec<String> {
    let (mut reader, mut lines, mut hooks, mut facts) =
        (kind.agent().reader(), Lines::default(), hooks.to_vec(), Vec::new());
    let mut take = |line: Line<'_>| {
        let Line::Whole(line) = line else { panic!("a line was oversized") };
        let text = str::from_utf8(line).unwrap();
        for hook in hooks.extract_if(.., |hook| hook.payload.text("tool_use_id").is_some_and(|id| text.contains(id))) {
            facts.extend(reader.hook(&hook));
        }
        facts.extend(reader.record(&parse_lossy(line).unwrap()));
    };
    chunks.iter().for_each(|chunk| lines.feed(chunk, &mut take));
    facts.iter().map(|fact| format!("{fact:?}")).collect()
}

#[test]
fn transcripts_give_the_same_facts_however_they_are_split() {
    for kind in AgentKind::ALL {
        let hook_files = recordings(kind, |name| name.ends_with("hooks.jsonl"));
        let hooks: Vec<_> = hook_files.iter().flat_map(|path| hooks(kind, path)).collect();
        for path in recordings(kind, |name| name.ends_with(".jsonl") && !name.ends_with("hooks.jsonl")) {
            let bytes = fs::read(&path).unwrap();
            let whole = facts(kind, &[&bytes], &hooks);
            compare(&path, &whole);
            splits(&bytes).iter().for_each(|chunks| assert_eq!(facts(kind, chunks, &hooks), whole));
        }
    }
}
