//! Types one operation into the composer, and sees it taken.
//!
//! Text is written once. Enter is pressed only on a composer that is on screen, and again only while the text is
//! still there.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::json;

use super::queue::{Caller, Goal, Operation, Task};
use super::routine::Routine;
use super::text::{Fingerprint, spill_notice};
use super::turns::Sender;
use super::{ENTER, Effect, Machine, Time, paste};
use crate::agents::{Entry, Withheld};
use crate::{Code, Error, HookId, Origin, Reply, Result, limits};

const OPEN_EDITOR: &str = "\x07";
const SPILL_HEAD_CHARS: usize = 2000;

pub struct Delivery {
    pub task: Task,
    text: String,
    /// The name of the command, if it is one.
    command: Option<String>,
    fingerprint: Option<Fingerprint>,
    bytes: usize,
    steps: VecDeque<Step>,
    waiting: Wait,
    /// When the present wait began, or was last excused.
    since: Time,
    mid_turn: bool,
    /// For the editor stand-in, for as long as it may ask.
    edit: Option<String>,
    saw_draft: bool,
    /// The last step found a dialog or a stale screen, during which no bound runs.
    excused: bool,
    /// A paste that has not shown yet, and whether a dialog has come since and may have swallowed it.
    unseen: Option<(String, bool)>,
}

enum Step {
    Text(Entry),
    Image(PathBuf),
    Enter,
}

#[derive(PartialEq)]
enum Wait {
    Staging,
    Nothing,
    Editor { asked: Time },
    Draft,
    Chip { before: (usize, String) },
    Receipt { first: Time, pressed: Time, presses: u32 },
}

impl Delivery {
    pub fn is_entered(&self) -> bool {
        matches!(self.waiting, Wait::Receipt { .. })
    }

    /// Whether the agent may already be working on it.
    pub fn has_begun(&self) -> bool {
        self.is_entered() && self.task.is_prompt()
    }

    pub fn is_in_editor(&self) -> bool {
        self.edit.is_some() && matches!(self.waiting, Wait::Editor { .. } | Wait::Draft)
    }

    pub fn owns_screen(&self) -> bool {
        self.is_in_editor() || (self.is_entered() && self.task.owns_screen())
    }

    pub fn leads_to_routine(&self) -> bool {
        !self.task.is_prompt()
    }
}

/// How many image chips the composer shows, and the last of them.
fn chips(text: &str) -> (usize, String) {
    let numbers: Vec<&str> = text.split("#").skip(1).filter_map(|rest| Some(rest.split_once(']')?.0)).collect();
    (numbers.len(), numbers.last().copied().unwrap_or_default().into())
}

impl Machine {
    pub(super) fn deliver(&mut self, operation: Operation) {
        let Operation { task, mut text, images, .. } = operation;
        self.loops.firing = matches!(task.caller, Caller::Loop(_));
        if !matches!(task.caller, Caller::Elwood(_)) {
            self.dialogs.between_turns = 0;
        }
        let mut spill = None;
        if !self.agent.takes_whole(&text) {
            let head = text.chars().take(SPILL_HEAD_CHARS).collect();
            spill = Some(std::mem::replace(&mut text, head));
        }
        self.delivery = Some(Delivery {
            command: text.split_whitespace().next().filter(|_| !task.is_prompt()).map(str::to_owned),
            task,
            bytes: text.len(),
            text,
            fingerprint: None,
            steps: VecDeque::new(),
            waiting: Wait::Staging,
            since: self.clock.now(),
            mid_turn: self.turns.any_open(),
            edit: None,
            saw_draft: false,
            excused: false,
            unseen: None,
        });
        if images.is_empty() && spill.is_none() {
            self.handle_staged(Ok((Vec::new(), None)));
        } else {
            self.effects.push_back(Effect::Stage { images, spill });
        }
    }

    /// The paths of the images, and of the file that holds the prompt if it was too long to type.
    pub fn handle_staged(&mut self, staged: Result<(Vec<PathBuf>, Option<PathBuf>)>) {
        let (images, spill) = match staged {
            Ok(staged) => staged,
            Err(error) => return self.fail_delivery(error),
        };
        if let Some(path) = &spill {
            let message = format!("The prompt is too long for {}, which was given it as a file.", self.traits.title);
            self.warn("lifecycle", "prompt_spilled", message, json!({ "path": path }));
        }
        let Some(delivery) = &mut self.delivery else { return };
        let text = std::mem::take(&mut delivery.text);
        let text = spill.map_or(text.clone(), |path| spill_notice(&path, &text));
        let entry = match delivery.task.is_prompt() {
            true => self.agent.enter_prompt(&text, self.version),
            false => self.agent.enter_command(&text),
        };
        delivery.fingerprint = Some(Fingerprint::of(&text));
        delivery.steps = images.into_iter().map(Step::Image).collect();
        match entry {
            _ if text.is_empty() => {}
            // A round trip through the editor drops images.
            Entry::Edit(_) => delivery.steps.push_front(Step::Text(entry)),
            Entry::Paste(_) => delivery.steps.push_back(Step::Text(entry)),
        }
        delivery.steps.push_back(Step::Enter);
        delivery.waiting = Wait::Nothing;
    }

    /// The editor stand-in asks for text. With none, it runs the person's editor.
    pub fn handle_editor(&mut self, id: HookId) {
        let delivery = self.delivery.as_mut().filter(|delivery| delivery.edit.is_some());
        let text = delivery.and_then(|delivery| {
            if matches!(delivery.waiting, Wait::Editor { .. }) {
                delivery.waiting = Wait::Draft;
            }
            delivery.edit.clone()
        });
        self.effects.push_back(Effect::Answer(id, text.unwrap_or_default()));
    }

    pub(super) fn advance_delivery(&mut self) {
        let Some(mut delivery) = self.delivery.take() else { return };
        let outcome = self.step(&mut delivery);
        self.delivery = Some(delivery);
        match outcome {
            Ok(false) => {}
            Ok(true) => self.accept_without_receipt(),
            Err(error) => self.fail_delivery(error),
        }
    }

    /// Tells whether the screen shows that the CLI has taken the text.
    fn step(&mut self, delivery: &mut Delivery) -> Result<bool> {
        let (now, draft) = (self.clock.now(), self.screen.has_draft());
        delivery.saw_draft |= draft == Some(true);
        let excused = !self.dialogs.open.is_empty() || !self.screen.fresh;
        if excused | std::mem::replace(&mut delivery.excused, excused) {
            delivery.since = now;
        }
        delivery.unseen.take_if(|_| draft == Some(true));
        if let Some((_, swallowed)) = &mut delivery.unseen {
            *swallowed |= self.screen.menu().is_some();
        }
        // With no Enter pressed and nothing in the composer, nothing can go twice.
        let lost = |(_, swallowed): &mut (String, bool)| {
            *swallowed && draft == Some(false) && self.clock.passed(self.screen.since, limits::KEY_EFFECT)
        };
        if let Some((text, _)) = delivery.unseen.take_if(lost) {
            delivery.steps.push_front(Step::Text(Entry::Paste(text)));
            delivery.waiting = Wait::Nothing;
        }
        if let Goal::Turn(owner) = &delivery.task.goal
            && let Wait::Receipt { first, .. } = delivery.waiting
            && let Some(error) = owner.lateness(first, &self.clock)
        {
            return Err(error);
        }
        let enter_effect = if delivery.task.is_prompt() { limits::ENTER_EFFECT } else { limits::COMMAND_ENTER_EFFECT };
        match &mut delivery.waiting {
            Wait::Draft if draft == Some(true) => delivery.waiting = Wait::Nothing,
            Wait::Chip { before }
                if self.screen.composer().is_some_and(|composer| chips(&composer.text) != *before) =>
            {
                delivery.waiting = Wait::Nothing;
            }
            Wait::Chip { .. } if self.clock.passed(delivery.since, limits::IMAGE_CHIP) => {
                return Err(Code::ImageAttachFailed
                    .error(format!("{} did not attach the image. No text was sent.", self.traits.title)));
            }
            Wait::Editor { asked }
                if draft == Some(false) && self.may_type() && self.clock.passed(*asked, limits::EDITOR_OPEN) =>
            {
                *asked = now;
                self.write(OPEN_EDITOR);
            }
            Wait::Receipt { .. } if self.withholds(&delivery.command) == Some(Withheld::Queued) => {}
            Wait::Receipt { .. } if self.screen.fresh && !delivery.task.is_prompt() && draft != Some(true) => {
                return Ok(true);
            }
            Wait::Receipt { .. } if !delivery.task.is_prompt() && self.screen.holds_refused_command() => {
                return Err(self.no_such_command());
            }
            // Some versions give no receipt for queued input until the tool that is being held has run.
            Wait::Receipt { .. } if delivery.mid_turn && draft == Some(false) => return Ok(true),
            Wait::Receipt { pressed, presses, .. }
                if draft == Some(true)
                    && self.screen.composer_ours
                    && self.may_type()
                    && self.clock.passed(*pressed, enter_effect * (1 << *presses)) =>
            {
                (*pressed, *presses) = (now, (*presses + 1).min(10));
                self.write(ENTER);
            }
            _ => {}
        }
        if delivery.waiting == Wait::Nothing && self.may_type() {
            self.type_next(delivery);
        }
        let busy = delivery.is_entered() && self.screen.is_working() || self.hooks.tool_may_ask(&self.clock);
        let bound = if busy {
            limits::RECEIPT_BUSY
        } else {
            limits::RECEIPT + limits::RECEIPT_PER_KIB * (delivery.bytes >> 10) as u32
        };
        if !self.clock.passed(delivery.since, bound) {
            return Ok(false);
        }
        let title = self.traits.title;
        Err(Code::DeliveryUnknown.error(match delivery.waiting {
            Wait::Editor { .. } => {
                format!("{title} did not open its editor on Ctrl+G, which long text needs. Nothing was sent.")
            }
            Wait::Receipt { .. } => {
                format!("{title} did not acknowledge the prompt. It may have run, so it was not sent again.")
            }
            _ => format!("{title} did not show the prompt in its composer. Nothing was sent."),
        }))
    }

    pub(super) fn withholds(&self, command: &Option<String>) -> Option<Withheld> {
        self.agent.withholds(command.as_deref()?, &self.screen.lines)
    }

    pub(super) fn no_such_command(&self) -> Error {
        Error::invalid("command", format!("{} has no such command", self.traits.title))
    }

    fn type_next(&mut self, delivery: &mut Delivery) {
        let now = self.clock.now();
        let entered = Wait::Receipt { first: now, pressed: now, presses: 0 };
        // With the CLI's word that nothing is at work, no dialog can open between the text and its Enter, and a frame is saved.
        let at_once = delivery.task.is_prompt() && !delivery.mid_turn && !delivery.saw_draft && self.is_at_rest();
        (delivery.since, self.screen.composer_ours) = (now, true);
        let (keys, waiting) = match delivery.steps.pop_front() {
            Some(Step::Text(Entry::Paste(text))) if at_once => (paste(&text) + ENTER, entered),
            Some(Step::Text(Entry::Paste(text))) => (paste(&delivery.unseen.insert((text, false)).0), Wait::Draft),
            Some(Step::Text(Entry::Edit(text))) => {
                delivery.edit = Some(text);
                (OPEN_EDITOR.into(), Wait::Editor { asked: now })
            }
            Some(Step::Image(path)) => {
                let before = chips(self.screen.composer().map_or("", |composer| &composer.text));
                self.turns.has_images = true;
                (paste(&self.agent.image_paste(&path)), Wait::Chip { before })
            }
            Some(Step::Enter) | None => {
                if let Goal::Login(login) = &mut delivery.task.goal {
                    login.set_baseline(&self.screen.lines);
                }
                (ENTER.into(), entered)
            }
        };
        delivery.waiting = waiting;
        self.write(keys);
    }

    fn is_at_rest(&self) -> bool {
        let drawn = self.traits.reports_after_frame
            || self.screen.drawn_since_report
            || self.clock.now() >= self.screen.report_since + limits::REPORTED_FRAME;
        // A start-up dialog can open even after the first idle report.
        let idle_since = self.screen.since.max(self.screen.report_since);
        let has_started = self.hooks.greeted || !self.traits.greets;
        let has_settled =
            self.turns.any_begun || (has_started && self.clock.now() >= idle_since + limits::START_SETTLED);
        drawn
            && has_settled
            && !self.turns.any_open()
            && self.screen.has_reports
            && self.screen.is_idle()
            && !self.hooks.has_subagent_tools()
    }

    fn accept_without_receipt(&mut self) {
        let Some(delivery) = self.delivery.take_if(|delivery| delivery.leads_to_routine()) else {
            if let Some((fingerprint, sender)) = self.take_delivery() {
                self.turns.expect(fingerprint, sender, self.clock.now());
            }
            return;
        };
        self.routine = Some(Routine::new(delivery.task, delivery.command, self.clock.now()));
    }

    /// Ends the delivery if `text` is its prompt.
    pub(super) fn claim_receipt(&mut self, text: &Fingerprint) -> Option<Sender> {
        self.delivery
            .as_ref()
            .filter(|delivery| delivery.has_begun() && delivery.fingerprint.as_ref() == Some(text))?;
        self.take_delivery().map(|(_, sender)| sender)
    }

    fn take_delivery(&mut self) -> Option<(Fingerprint, Sender)> {
        let Delivery { task, fingerprint, since, .. } = self.delivery.take()?;
        let origin = if matches!(task.caller, Caller::Loop(_)) { Origin::Loop } else { Origin::Api };
        let owner = match task.goal {
            Goal::Turn(owner) => Some(owner.submitted(since)),
            _ => {
                self.answer(task.caller, Ok(Reply::Done));
                None
            }
        };
        Some((fingerprint?, Sender { origin, owner }))
    }

    /// Whatever was typed stays in the composer, and is cleared when the composer is next needed.
    pub(super) fn fail_delivery(&mut self, error: Error) {
        if let Some(delivery) = self.delivery.take() {
            // The text may be on its way to the screen yet.
            self.screen.person_typed = Some(self.clock.now()).filter(|_| delivery.waiting != Wait::Staging);
            self.answer(delivery.task.caller, Err(error));
        }
    }
}
