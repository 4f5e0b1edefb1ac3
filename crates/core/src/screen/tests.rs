use super::*;

const SIZE: Size = Size { cols: 20, rows: 5 };

fn feed(screen: &mut Screen, bytes: impl AsRef<[u8]>) -> Fed {
    let mut fed = Fed::default();
    screen.feed(bytes.as_ref(), &mut fed);
    fed
}

/// Feeds `bytes` whole, cut in two at each place, and one at a time, and checks that all ways agree.
#[track_caller]
fn run(bytes: impl AsRef<[u8]>) -> (Screen, Fed) {
    let bytes = bytes.as_ref();
    let play = |chunks: &[&[u8]]| {
        let (mut screen, mut fed) = (Screen::new(SIZE, true), Fed::default());
        chunks.iter().for_each(|chunk| screen.feed(chunk, &mut fed));
        (screen, fed)
    };
    let (screen, fed) = play(&[bytes]);
    let halves = (1..bytes.len()).map(|at| vec![&bytes[..at], &bytes[at..]]);
    for chunks in halves.chain([bytes.chunks(1).collect()]) {
        let (other, got) = play(&chunks);
        assert_eq!((&got.output, &got.answers, &got.signs), (&fed.output, &fed.answers, &fed.signs), "{chunks:?}");
        assert_eq!((state(&other), other.end()), (state(&screen), screen.end()), "{chunks:?}");
    }
    (screen, fed)
}

/// All that a viewer would see or act on.
fn state(screen: &Screen) -> impl PartialEq + std::fmt::Debug + use<> {
    let (inner, signs) = (screen.parser.screen(), screen.parser.callbacks());
    let picture = (inner.contents_formatted(), inner.attributes_formatted(), inner.alternate_screen());
    let modes = (inner.input_mode_formatted(), inner.hide_cursor(), signs.modes.clone(), signs.margins.clone());
    (screen.snapshot(), picture, modes, screen.title().to_owned())
}

fn viewer_of(screen: &Screen) -> Screen {
    let (mut viewer, replay) = (Screen::new(screen.size(), true), screen.replay());
    assert!(replay.data.len() <= limits::REPLAY_BYTES);
    assert_eq!(replay.end, screen.end());
    assert_eq!(feed(&mut viewer, replay.data).answers, "");
    viewer
}

#[test]
fn each_query_is_answered_once_and_reaches_no_viewer() {
    let queries = [
        ("\x1b[c", "\x1b[?62;22c"),
        ("\x1b[0c", "\x1b[?62;22c"),
        ("\x1b[>c", "\x1b[>0;276;0c"),
        ("\x1b[>0q", "\x1bP>|elwood\x1b\\"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[6n", "\x1b[1;2R"),
        ("\x1b[?6n", "\x1b[?1;2R"),
        ("\x1b[18t", "\x1b[8;5;20t"),
        ("\x1b[?2026$p", "\x1b[?2026;2$y"),
        ("\x1b[?1007$p", "\x1b[?1007;0$y"),
        ("\x1b[8$p", "\x1b[8;0$y"),
        ("\x1b]7501;?\x07", "\x1b]7501;?\x07"),
        ("\x1b]10;?\x1b\\", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x1b\\"),
        ("\x1b[?u", ""),
        ("\x1b[16t", ""),
        ("\x1b]4;1;?\x07", ""),
        ("\x1bP+q544e\x1b\\", ""),
        ("\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\", ""),
    ];
    for (query, answer) in queries {
        let (screen, fed) = run(format!("é{query}b"));
        assert_eq!((fed.output.as_str(), fed.answers.as_str()), ("éb", answer), "{query:?}");
        assert_eq!((screen.replay().data.as_str(), screen.end()), ("éb", 3));
    }
}

#[test]
fn answers_keep_their_order_and_tell_the_state_at_the_query() {
    let (_, fed) = run("\x1b[6n\x1b[3;7H\x1b[6n\x1b[?2004$p\x1b[?2004h\x1b[?2004$p\x1b[c");
    assert_eq!(fed.answers, "\x1b[1;1R\x1b[3;7R\x1b[?2004;2$y\x1b[?2004;1$y\x1b[?62;22c");
    assert_eq!(run(format!("{}\x1b[6n", "x".repeat(20))).1.answers, "\x1b[1;20R");
}

#[test]
fn sequences_that_only_resemble_queries_pass() {
    let text = "[c\x1b[>7u\x1b[<u\x1b[2 q\x1b[!p\x1b]11;#000\x07\x1b]8;;http://a/?\x1b\\x\x1b(B\x1b[1\x1b[m";
    let (_, fed) = run(text);
    assert_eq!((fed.output.as_str(), fed.answers.as_str()), (text, ""));
}

#[test]
fn a_query_that_cuts_a_sequence_short_is_still_answered() {
    for cut in ["\x1b", "\x1b[1;", "\x1b]0;title"] {
        assert_eq!(run(format!("{cut}\x1b[5n")).1.answers, "\x1b[0n", "{cut:?}");
    }
}

#[test]
fn characters_stay_whole() {
    let (screen, fed) = run("aé日本😀éz");
    assert_eq!((fed.output.as_str(), screen.grid().line(0).as_str()), ("aé日本😀éz", "aé日本😀éz"));
    assert_eq!(screen.grid().cursor(), (0, 10));
}

#[test]
fn bytes_that_are_not_utf8_cost_one_cell_each() {
    let (screen, fed) = run(b"a\xffb\xe6\x97c\xe6\x1b[md");
    assert_eq!(fed.output, "a\u{fffd}b\u{fffd}c\u{fffd}\x1b[md");
    assert_eq!(screen.grid().line(0), "a?b?c?d");
}

#[test]
fn what_is_unfinished_at_the_end_is_let_out() {
    for (tail, rest) in [(&b"a\xe6\x97"[..], "\u{fffd}"), (b"a\x1b[3", "\x1b[3")] {
        let (mut screen, mut fed) = run(tail);
        assert_eq!(fed.output, "a");
        screen.finish(&mut fed);
        assert_eq!(fed.output, format!("a{rest}"));
    }
}

#[test]
fn an_emoji_selector_at_the_right_edge_keeps_the_picture() {
    for width in 17..=20 {
        let line = format!("{}⚠\u{fe0f}", "x".repeat(width));
        let (screen, fed) = run(format!("top\r\n{line}z"));
        assert_eq!(screen.grid().lines().concat(), format!("top{}⚠z", "x".repeat(width)));
        assert_eq!(fed.output, format!("top\r\n{line}z"));
    }
}

fn endless_title() -> Screen {
    let mut screen = Screen::new(SIZE, true);
    let mut sent = "\x1b]0;".len();
    feed(&mut screen, "\x1b]0;");
    for _ in 0..1024 {
        feed(&mut screen, [b'x'; 1024]);
        sent += 1024;
        assert!(sent as u64 - screen.end() <= 4096, "too much is held back");
    }
    screen
}

#[test]
fn an_endless_osc_is_passed_on_and_the_screen_recovers() {
    let mut screen = endless_title();
    assert!(screen.replay().data.len() <= limits::REPLAY_BYTES);
    let fed = feed(&mut screen, "\x07ok\x1b[6n");
    assert_eq!((screen.grid().line(0).as_str(), fed.answers.as_str()), ("ok", "\x1b[1;3R"));
}

#[test]
fn an_endless_osc_is_not_kept() {
    let mut screen = endless_title();
    feed(&mut screen, "\x07");
    assert!(screen.title().len() <= 64 << 10, "{} bytes were kept", screen.title().len());
    viewer_of(&screen);
}

#[test]
fn a_title_may_hold_semicolons() {
    let (screen, fed) = run("\x1b]0;✳ plain\x07\x1b]2;a; b;;c\x1b\\\x1b]0;x;y\x07");
    assert_eq!(fed.signs, ["✳ plain", "a; b;;c", "x;y"].map(|title| Sign::Title(title.into())));
    assert_eq!(screen.title(), "x;y");
}

#[test]
fn only_reports_about_the_session_count() {
    let states = ["working", "blocked:kind=permission", "blocked:id=startup/trust", "clear", "done", "error:msg=aWQ9"];
    let reports = states.map(|state| format!("\x1b]7501;state={state}:app=codex\x1b\\")).concat();
    let expected = [Report::Working, Report::Blocked, Report::Idle, Report::Idle];
    assert_eq!(run(&reports).1.signs, expected.map(Sign::Report));

    let fed = feed(&mut Screen::new(SIZE, false), reports + "\x1b]7501;?\x07");
    assert_eq!((fed.signs, fed.answers), (vec![], String::new()));
}

#[test]
fn moves_that_vt100_lacks_are_made() {
    let moves = [
        ("\x1b[a", (1, 4)),
        ("\x1b[3a", (1, 6)),
        ("\x1b[99a", (1, 19)),
        ("\x1b[2e", (3, 3)),
        ("\x1b[I", (1, 8)),
        ("\x1b[2I", (1, 16)),
        ("\x1b[65535I", (1, 19)),
        ("\x1b[Z", (1, 0)),
        ("\x1b[17G\x1b[Z", (1, 8)),
        ("\x1b[18G\x1b[2Z", (1, 8)),
        ("\x1b[s\x1b[H\x1b[u", (1, 3)),
        ("\x1bD", (2, 3)),
        ("\x1bE", (2, 0)),
        // The keyboard protocol's push and pop do not restore the cursor.
        ("\x1b[>1u\x1b[<u", (1, 3)),
    ];
    for (sequence, cursor) in moves {
        assert_eq!(run(format!("\x1b[2;4H{sequence}")).0.grid().cursor(), cursor, "{sequence:?}");
    }
    assert_eq!(run("main\x1b[?1047hother\x1b[?1047l").0.grid().line(0), "main");
}

#[test]
fn a_synchronized_frame_is_open_until_its_end() {
    let (mut screen, fed) = run("\x1b[?2026hhalf\x1b[?2026$p");
    assert_eq!((screen.in_frame(), fed.answers.as_str()), (true, "\x1b[?2026;1$y"));
    feed(&mut screen, "\x1b[?2026");
    assert!(screen.in_frame());
    feed(&mut screen, "l");
    assert!(!screen.in_frame());
    assert!(run("\x1b[?25;2026h").0.in_frame());
}

const MODES: &str = "\x1b[?1049h\x1b[?2004h\x1b[?1h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[?2031h\x1b[?1007h\x1b[?1007l\
                     \x1b]0;a;b\x07\x1b[?25l";
const PICTURE: &str = "\x1b[2J\x1b[H\x1b[1;31mred\x1b[m 日本\r\n\x1b[2mdim\x1b[m\x1b[2;4r\x1b[4;3H\x1b[44m";

#[test]
fn a_replay_is_the_output_itself_for_as_long_as_that_fits() {
    let mut screen = Screen::new(SIZE, true);
    let output = format!("{MODES}{}{PICTURE}", "x".repeat(limits::REPLAY_BYTES - MODES.len() - PICTURE.len()));
    feed(&mut screen, &output);
    assert!(screen.replay().data == output);
    assert_eq!(state(&viewer_of(&screen)), state(&screen));
    feed(&mut screen, "x");
    assert!(screen.replay().data.len() < 1000);
}

#[test]
fn a_longer_history_is_replayed_as_the_same_screen_and_modes() {
    let mut screen = Screen::new(SIZE, true);
    feed(&mut screen, format!("{MODES}{}{PICTURE}", "line\r\n".repeat(limits::REPLAY_BYTES / 5)));
    let mut viewer = viewer_of(&screen);
    assert_eq!(state(&viewer), state(&screen));
    assert!(viewer.grid().interactive() && viewer.grid().dim(1, 0) && !viewer.grid().cursor_visible());
    assert_eq!(viewer.parser.callbacks().modes, [1004, 2031].into());
    // What follows depends on the scroll region and the colour that were in force.
    for screen in [&mut screen, &mut viewer] {
        feed(screen, "a\nb\nc");
    }
    assert_eq!(viewer.grid().lines(), ["red 日本", "  a", "   b", "    c", ""]);
    assert_eq!(state(&viewer), state(&screen));
}

#[test]
fn after_a_resize_the_replay_is_for_the_new_size() {
    let (mut screen, _) = run(format!("{MODES}{}{PICTURE}", "x".repeat(30)));
    screen.resize(Size { cols: 12, rows: 6 });
    feed(&mut screen, "\x1b[6;1Hlast");
    assert_eq!(state(&viewer_of(&screen)), state(&screen));
}

#[test]
fn a_picture_too_rich_for_a_replay_keeps_its_text_and_modes() {
    let mut screen = Screen::new(Size { cols: 189, rows: 48 }, true);
    let cell = |at: u32| format!("\x1b[38;2;{};{};100m{}", 100 + at % 100, 100 + at / 100, at % 10);
    feed(&mut screen, MODES.to_owned() + &(0..189 * 48 - 1).map(cell).collect::<String>());
    let viewer = viewer_of(&screen);
    assert_eq!((viewer.snapshot(), viewer.grid().interactive()), (screen.snapshot(), true));
}

#[test]
fn a_replay_in_the_middle_of_a_sequence_joins_up_with_live_output() {
    let (mut screen, _) = run("a\x1b[3");
    let mut viewer = viewer_of(&screen);
    feed(&mut viewer, feed(&mut screen, "1mb").output);
    assert_eq!((viewer.grid().line(0).as_str(), state(&viewer)), ("ab", state(&screen)));
}
