//! A prompt is typed once, and Enter is pressed only on the composer.

use super::rig::*;
use crate::Image;

fn with_image(text: &str) -> TurnRequest {
    TurnRequest { images: vec![Image { path: Some("/a.png".into()), ..Image::default() }], ..request(text) }
}

#[test]
fn a_message_settles_at_its_receipt_and_at_no_other() {
    each_later(|rig| {
        let call = rig.send("hello");
        assert_eq!((rig.written(), rig.status()), (rig.submission("hello"), Status::Running));
        rig.turn += 1;
        rig.receipt("something else");
        rig.assert_pending(call);
        rig.receipt("hello");
        rig.assert_done(call);
    });
}

#[test]
fn for_a_first_prompt_and_without_status_reports_enter_waits_for_the_text_to_show() {
    let test = |rig: &mut Rig| {
        rig.ask("hello");
        rig.wait(ms(1000));
        assert_eq!(rig.written(), rig.paste("hello"));
        rig.show(draft("hello"));
        assert_eq!(rig.written(), ENTER);
    };
    each(test);
    each_old(|rig| {
        rig.begin(request("zero"));
        rig.finish("Ready");
        rig.show(empty());
        test(rig);
    });
}

#[test]
fn a_first_prompt_goes_with_its_enter_once_the_start_has_settled() {
    each(|rig| {
        rig.wait(limits::START_SETTLED);
        rig.ask("hello");
        assert_eq!(rig.written(), rig.submission("hello"));
    });
}

#[test]
fn codex_gets_paste_and_enter_together_only_once_its_idle_report_has_been_drawn() {
    let ended = || {
        let mut rig = Rig::ready(Codex);
        rig.begin(request("one"));
        rig.finish("First");
        rig
    };
    let (mut early, mut drawn, mut late) = (ended(), ended(), ended());
    early.wait(limits::REPORTED_FRAME - TICK);
    early.ask("two");
    assert_eq!(early.written(), early.paste("two"));
    drawn.show(empty());
    late.wait(limits::REPORTED_FRAME);
    for mut rig in [drawn, late] {
        rig.ask("two");
        assert_eq!(rig.written(), rig.submission("two"));
    }
}

#[test]
fn a_dialog_between_paste_and_enter_gets_no_key() {
    each(|rig| {
        rig.begin(request("one"));
        let call = rig.steer("two");
        assert_eq!(rig.written(), rig.paste("two"));
        rig.open_permission_dialog();
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.status()), ("", Status::Blocked));
        rig.report(Report::Working);
        rig.show(draft("two"));
        assert_eq!(rig.written(), ENTER);
        rig.receipt("two");
        rig.assert_done(call);
    });
}

#[test]
fn a_dialog_that_is_reported_and_not_yet_drawn_holds_back_enter() {
    each(|rig| {
        rig.begin(request("one"));
        rig.steer("two");
        rig.report(Report::Blocked);
        rig.show(draft("two"));
        rig.wait(ms(1000));
        assert_eq!(rig.written(), rig.paste("two"));
    });
}

#[test]
fn a_lost_enter_is_pressed_again_ever_more_slowly_and_nothing_is_pasted_again() {
    each_later(|rig| {
        let call = rig.ask("hello");
        assert_eq!(rig.written(), rig.submission("hello"));
        rig.show(draft("hello"));
        for times in [1, 2, 4] {
            rig.wait(limits::ENTER_EFFECT * times - TICK);
            assert_eq!(rig.written(), "");
            rig.wait(TICK);
            assert_eq!(rig.written(), ENTER);
        }
        rig.acknowledge("hello");
        rig.record_prompt("hello");
        rig.finish("Hi");
        rig.wait(HOUR);
        assert_eq!((rig.written().as_str(), rig.text(call)), ("", "Hi"));
    });
}

#[test]
fn a_command_that_is_slow_to_open_its_menu_gets_no_second_enter_to_answer_it() {
    each(|rig| {
        rig.call(Command::RunCommand { text: "/model".into() });
        rig.written();
        rig.show(draft("/model"));
        rig.wait(limits::COMMAND_ENTER_EFFECT - TICK);
        assert_eq!(rig.written(), ENTER);
        rig.wait(TICK);
        assert_eq!(rig.written(), ENTER);
    });
}

#[test]
fn enter_is_not_pressed_again_on_a_dialog_a_stale_screen_or_text_that_a_person_changed() {
    let changes: [fn(&mut Rig); 3] = [Rig::open_permission_dialog, Rig::blur, |rig| _ = rig.keys("x")];
    for change in changes {
        each_later(|rig| {
            rig.ask("hello");
            rig.show(draft("hello"));
            change(rig);
            rig.written();
            rig.wait(HOUR);
            assert_eq!(rig.written(), "");
        });
    }
}

#[test]
fn time_under_a_dialog_does_not_count_against_the_receipt() {
    each_later(|rig| {
        let call = rig.send("hello");
        rig.show(menu("Something new?", &["Sure", "Later"], 0));
        rig.wait(limits::RECEIPT + limits::MENU_STEADY - ms(10));
        rig.written();
        rig.show(draft("hello"));
        assert_eq!(rig.written(), ENTER);
        rig.wait(ms(50));
        rig.acknowledge("hello");
        rig.assert_done(call);
    });
}

#[test]
fn with_no_receipt_and_no_text_delivery_is_unknown_and_the_next_prompt_goes() {
    each_later(|rig| {
        let (lost, next) = (rig.ask("one"), rig.ask("two"));
        rig.wait(limits::RECEIPT - TICK);
        rig.assert_pending(lost);
        rig.wait(TICK);
        assert_eq!((rig.error(lost).code, rig.written()), (Code::DeliveryUnknown, rig.submission("one")));
        rig.wait(limits::KEY_ECHO);
        rig.accept("two");
        rig.finish("Second");
        assert_eq!(rig.text(next), "Second");
    });
}

#[test]
fn a_busy_cli_has_longer_for_its_receipt() {
    each_later(|rig| {
        let call = rig.ask("hello");
        rig.report(Report::Working);
        rig.wait(limits::RECEIPT_BUSY - TICK);
        rig.assert_pending(call);
        rig.wait(TICK);
        assert_eq!((rig.error(call).code, rig.written()), (Code::DeliveryUnknown, rig.submission("hello")));
    });
}

#[test]
fn a_paste_that_never_shows_gets_no_enter() {
    each_old(|rig| {
        let call = rig.ask("hello");
        rig.wait(HOUR);
        assert_eq!((rig.error(call).code, rig.written()), (Code::DeliveryUnknown, rig.paste("hello")));
    });
}

#[test]
fn a_persons_keys_wait_until_enter() {
    each_old(|rig| {
        rig.ask("hello");
        rig.keys("x");
        assert_eq!(rig.written(), rig.paste("hello"));
        rig.show(draft("hello"));
        assert_eq!(rig.written(), "\rx");
    });
}

#[test]
fn controls_in_a_prompt_cannot_end_the_paste() {
    each_later(|rig| {
        rig.ask("a\x1b[201~\r\nb\x03\u{9b}");
        assert_eq!(rig.written(), rig.submission("a[201~\nb"));
    });
}

#[test]
fn text_that_claude_would_change_goes_through_the_editor() {
    let mut rig = Rig::ready(Claude);
    let call = rig.send("all:\n\tmake");
    assert_eq!(rig.written(), "\x07");
    let editor = rig.next_hook();
    rig.machine.handle_editor(editor);
    rig.show(View::Loading);
    assert_eq!((rig.written().as_str(), rig.answer(editor)), ("", Some("all:\n\tmake ")));
    rig.show(draft("all:"));
    assert_eq!(rig.written(), ENTER);
    rig.acknowledge("all:\n\tmake");
    rig.assert_done(call);
}

#[test]
fn text_follows_an_image_only_once_its_chip_shows() {
    each(|rig| {
        let call = rig.call(Command::Turn(with_image("look")));
        let path = if rig.kind == Claude { "/a.png" } else { "\"/a.png\"" };
        assert_eq!(rig.written(), format!("\x1b[200~{path}\x1b[201~"));
        rig.show(draft("[Image #1]"));
        rig.show(draft("[Image #1] look"));
        assert_eq!(rig.written(), rig.submission("look"));
        rig.acknowledge("[Image #1] look");
        rig.record_prompt("[Image #1] look");
        rig.finish("A cat");
        assert_eq!(rig.text(call), "A cat");
    });
}

#[test]
fn an_image_that_stays_text_or_cannot_be_staged_sends_nothing() {
    each(|rig| {
        rig.disk_full = true;
        let unstaged = rig.call(Command::Turn(with_image("look")));
        assert_eq!((rig.written().as_str(), rig.error(unstaged).code), ("", Code::InvalidImage));
        rig.disk_full = false;
        let call = rig.call(Command::Turn(with_image("look")));
        rig.written();
        rig.show(draft("/a.png"));
        rig.wait(limits::IMAGE_CHIP);
        assert_eq!((rig.written().as_str(), rig.error(call).code), ("", Code::ImageAttachFailed));
    });
}

#[test]
fn a_prompt_over_the_clis_limit_goes_whole_into_a_file() {
    let (mut rig, prompt) = (Rig::ready(Codex), "x".repeat(1 << 20));
    rig.ask(&prompt);
    let written = rig.written();
    assert!(written.contains("/private/prompt.txt") && written.len() < 3000);
    assert!(rig.spilled == Some(prompt));
    assert_eq!(rig.warnings(), ["prompt_spilled"]);
}

#[test]
fn a_command_that_codex_queues_settles_only_once_it_has_been_run_or_refused() {
    let show = |rig: &mut Rig, above: &[&str]| {
        let lines = above.iter().chain(&["", "› Ask Codex to do anything"]).map(|&line| line.into());
        rig.machine.handle_view(Some(empty()), lines.collect());
        rig.act();
    };
    for refused in ["/mine", "/earlier"] {
        let mut rig = Rig::ready(Codex);
        let call = rig.call(Command::RunCommand { text: "/mine now".into() });
        rig.show(draft("/mine now"));
        show(&mut rig, &["• Queued follow-up inputs", "  ↳ /mine now", "    shift+← edit last queued message"]);
        rig.written();
        rig.wait(limits::COMMAND_START * 10);
        show(&mut rig, &[]);
        rig.assert_pending(call);
        show(&mut rig, &[&format!("• Unrecognized command '{refused}'. Type \"/\" for a list of supported commands.")]);
        rig.wait(limits::COMMAND_START);
        match refused {
            "/mine" => assert_eq!(rig.error(call).code, Code::InvalidArgument),
            _ => rig.assert_done(call),
        }
        assert_eq!(rig.written(), "");
    }
}
