//! The screens of Claude Code's `/login`.

use crate::LoginMethod;
use crate::agents::{LoginScreen, LoginScreens};

const HOSTS: [&str; 4] = ["claude.ai", "claude.com", "platform.claude.com", "console.anthropic.com"];
const FAILURES: [(&str, &str); 5] = [
    ("look like the full code", "the code is incomplete"),
    ("Invalid code", "the code was refused"),
    ("OAuth error", "the sign-in service gave an error"),
    ("Login failed", "Claude Code reported a failure"),
    ("Login interrupted", "it was interrupted"),
];

pub struct Screens;

impl LoginScreens for Screens {
    fn command(&self) -> &'static str {
        "/login"
    }

    fn method_row(&self, method: LoginMethod) -> &'static str {
        match method {
            LoginMethod::Claudeai => "Claude account",
            LoginMethod::Console => "Anthropic Console",
            LoginMethod::ThirdParty => "3rd-party",
        }
    }

    fn read(&self, text: &str) -> LoginScreen {
        let failure = FAILURES.iter().find(|(sign, _)| text.contains(sign)).map(|&(_, cause)| Err(cause));
        // The code is echoed after `>`, and any other failure starts with a cross.
        let failure =
            failure.or(text.lines().any(|line| line.starts_with('✘')).then_some(Err("Claude Code reported a failure")));
        let success = text.contains("Login successful").then(|| Ok(text.to_lowercase().contains("enter to continue")));
        LoginScreen {
            url: address(text).map(approve),
            wants_code: text.contains("Paste code here"),
            outcome: failure.or(success),
        }
    }

    fn lapsed(&self, footer: &str) -> bool {
        footer.contains("/login") && ["Login expired", "Not logged in"].iter().any(|sign| footer.contains(sign))
    }
}

/// An address starts its line, and runs on over the lines that have no space.
fn address(text: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| !line.split(' ').next().is_some_and(|word| word.contains("://")));
    let first = lines.next()?.to_owned();
    Some(lines.take_while(|line| !line.contains(' ')).fold(first, |url, line| url + line))
}

/// The host must be followed by the path, which rules out credentials and ports.
fn approve(url: String) -> Result<String, ()> {
    let host = url.strip_prefix("https://").and_then(|rest| rest.split_once('/')).map(|(host, _)| host);
    let plain = url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (plain && host.is_some_and(|host| HOSTS.contains(&host))).then_some(url).ok_or(())
}

#[test]
fn only_the_vendors_own_addresses_pass() {
    let url = |text: &str| Screens.read(&format!("Use the URL below\n{text}\nPaste code here if prompted")).url;
    assert_eq!(
        url("https://claude.ai/oauth/authorize?a=1\n&b=2"),
        Some(Ok("https://claude.ai/oauth/authorize?a=1&b=2".into()))
    );
    for bad in
        ["http://claude.ai/x", "https://claude.ai.test/x", "https://claude.ai@a.test/x", "https://u:p@claude.ai/x"]
    {
        assert_eq!(url(bad), Some(Err(())), "{bad}");
    }
}
