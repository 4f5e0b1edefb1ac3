//! Drives a sign-in around its one human step, trusting the screen as little as it can.

use super::queue::Goal;
use super::{ENTER, Machine, paste};
use crate::agents::{LoginScreens, MenuKind, View, readable};
use crate::{CallId, Code, LoginMethod, Progress, Reply, Result};

const LONGEST_CODE: usize = 4096;

pub struct Login {
    screens: &'static dyn LoginScreens,
    method: LoginMethod,
    /// The lines that were on screen before the command, which can drive nothing.
    baseline: Vec<String>,
    has_url: bool,
    code: CodeStep,
    succeeded: bool,
}

enum CodeStep {
    Unasked,
    Asked,
    Given(Result<String, String>),
    Pasted(String),
    Entered,
}

impl Login {
    pub fn new(screens: &'static dyn LoginScreens, method: LoginMethod) -> Self {
        Self { screens, method, baseline: Vec::new(), has_url: false, code: CodeStep::Unasked, succeeded: false }
    }

    pub fn set_baseline(&mut self, lines: &[String]) {
        self.baseline = readable(lines).lines().map(str::to_owned).collect();
    }

    /// Each line of the baseline cancels one equal line of `text`.
    fn new_part(&self, text: &str) -> String {
        let mut old: Vec<&str> = self.baseline.iter().map(String::as_str).collect();
        let is_new = |line: &&str| old.iter().position(|old| old == line).map(|index| old.swap_remove(index)).is_none();
        text.lines().filter(is_new).collect::<Vec<_>>().join("\n")
    }
}

impl Machine {
    pub(super) fn give_login_code(&mut self, code: Result<String, String>) {
        if let Some(Goal::Login(login)) = self.routine.as_mut().map(|routine| &mut routine.task.goal)
            && matches!(login.code, CodeStep::Asked)
        {
            login.code = CodeStep::Given(code);
        }
    }

    pub(super) fn advance_login(&mut self, call: CallId, login: &mut Login) -> Option<Result<Reply>> {
        let failed = |cause: &str| {
            Some(Err(Code::LoginFailed.error(format!("The sign-in failed: {cause}.")).with("cause", cause)))
        };
        let text = match self.screen.view.clone() {
            _ if !self.screen.fresh => return None,
            View::Menu(menu) if self.agent.classify(&menu) == MenuKind::SignIn => {
                let Some(row) = menu.find(&[login.screens.method_row(login.method)]) else {
                    return failed("that method is not offered");
                };
                self.choose(row, ENTER);
                return None;
            }
            View::Unknown(text) => text,
            View::Composer(_) => readable(&self.screen.lines),
            View::Menu(_) | View::Loading => return None,
        };
        let (screen, at_composer) = (login.screens.read(&login.new_part(&text)), self.screen.composer().is_some());
        match screen.outcome {
            Some(Err(cause)) => return failed(cause),
            Some(Ok(true)) if !at_composer => self.confirm_screen(),
            _ => {}
        }
        login.succeeded |= screen.outcome.is_some();
        if login.succeeded || at_composer {
            return (login.succeeded && at_composer && !self.turns.any_open()).then(|| {
                self.warned.remove("login_expired");
                Ok(Reply::Done)
            });
        }
        match screen.url {
            Some(Err(())) => return failed("the address on screen is not an https address of the vendor's"),
            // The prompt is drawn below the address, which is therefore whole.
            Some(Ok(url)) if screen.wants_code && !std::mem::replace(&mut login.has_url, true) => {
                self.progress(call, Progress::LoginUrl { url })
            }
            _ => {}
        }
        match &login.code {
            CodeStep::Unasked if screen.wants_code && login.has_url => {
                login.code = CodeStep::Asked;
                self.progress(call, Progress::LoginCodeWanted);
            }
            CodeStep::Given(Err(problem)) => return failed(&format!("provideCode failed ({problem})")),
            CodeStep::Given(Ok(code)) => {
                let code = code.trim_matches(' ');
                if code.is_empty() || code.len() > LONGEST_CODE || code.contains(char::is_control) {
                    return failed("the code is empty, over 4,096 bytes, or holds a control character");
                }
                if screen.wants_code && self.clock.passed(self.screen.since, self.traits.deaf) {
                    self.write(paste(code));
                    login.code = CodeStep::Pasted(text);
                }
            }
            CodeStep::Pasted(before) if screen.wants_code && *before != text => {
                login.code = CodeStep::Entered;
                self.write(ENTER);
            }
            _ => {}
        }
        None
    }
}
