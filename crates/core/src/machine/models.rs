//! Reads the model picker, and switches models for this session only.

use super::{DOWN, ENTER, Machine, Time, paste};
use crate::agents::{Entry, MenuKind, ModelSwitch};
use crate::{Code, ModelOption, Reply, Result, limits};

const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";

pub struct Picker {
    wanted: Option<String>,
    effort: Option<String>,
    /// In the order met, from the row that was selected at first.
    seen: Vec<ModelOption>,
    /// Where in `seen` the top of the list is.
    top: usize,
    last_row: Option<usize>,
    stage: Stage,
}

enum Stage {
    Reading,
    Choosing(ModelOption, &'static str),
    Closing(ModelOption, String),
    Typed(ModelOption),
    Confirming(ModelOption, Time),
}

impl Picker {
    pub fn new(wanted: Option<String>, effort: Option<String>) -> Self {
        Self { wanted, effort, seen: Vec::new(), top: 0, last_row: None, stage: Stage::Reading }
    }
}

impl Machine {
    pub(super) fn advance_picker(&mut self, picker: &mut Picker) -> Option<Result<Reply>> {
        let now = self.clock.now();
        let menu = self.screen.menu().cloned();
        let kind = menu.as_ref().map(|menu| self.agent.classify(menu));
        let selected = menu
            .as_ref()
            .filter(|_| kind == Some(MenuKind::ModelPicker))
            .map(|menu| self.agent.model_option(&menu.rows[menu.selected]));
        match (&picker.stage, selected) {
            (Stage::Reading, Some(model)) if self.menu_listens() => return self.read_row(picker, model),
            (Stage::Choosing(wanted, key), Some(model)) if self.menu_listens() => {
                let rank = |effort: &str| self.traits.efforts.iter().position(|known| *known == effort);
                let (asked, shown) =
                    (picker.effort.as_deref().and_then(rank), self.agent.picker_effort(&menu?).and_then(rank));
                self.press(match (asked, shown) {
                    _ if model.id != wanted.id => DOWN,
                    (Some(_), None) => {
                        return Some(Err(
                            Code::ModelAutomationFailed.error(format!("{} takes no reasoning effort.", model.label))
                        ));
                    }
                    (Some(asked), Some(shown)) if asked > shown => RIGHT,
                    (Some(asked), Some(shown)) if asked < shown => LEFT,
                    _ => key,
                });
            }
            (Stage::Choosing(..), _) if kind == Some(MenuKind::ModelSwitch) => {
                _ = self.choose(menu?.find(&["Yes"])?, ENTER)
            }
            (Stage::Choosing(model, _), _) if self.screen.composer().is_some() => {
                picker.stage = Stage::Confirming(model.clone(), now)
            }
            (Stage::Closing(model, command), _) if self.screen.has_draft() == Some(false) => {
                let (Entry::Paste(text) | Entry::Edit(text)) = self.agent.enter_command(command);
                picker.stage = Stage::Typed(model.clone());
                self.write(paste(&text));
            }
            (Stage::Closing(..), _) => _ = self.escape_screen(),
            (Stage::Typed(model), _) if self.screen.has_draft() == Some(true) => {
                picker.stage = Stage::Confirming(model.clone(), now);
                self.write(ENTER);
            }
            (Stage::Confirming(..), _) if kind == Some(MenuKind::ModelSwitch) => {
                _ = self.choose(menu?.find(&["Yes"])?, ENTER)
            }
            // A confirmation can follow the picker after a frame or two.
            (Stage::Confirming(model, since), _)
                if self.screen.has_draft() == Some(false)
                    && !self.hooks.is_holding()
                    && self.clock.passed(self.screen.since.max(*since), limits::MENU_STEADY) =>
            {
                let switched = self.agent.model_switched(&self.screen.lines, model)?;
                return Some(
                    switched.map(|()| Reply::Done).map_err(|problem| Code::ModelAutomationFailed.error(problem)),
                );
            }
            _ => {}
        }
        None
    }

    /// The list scrolls and wraps, so it is walked until a row comes round again.
    fn read_row(&mut self, picker: &mut Picker, model: ModelOption) -> Option<Result<Reply>> {
        let menu = self.screen.menu()?.clone();
        let known = picker.seen.iter().position(|seen| seen.id == model.id);
        if picker.last_row.replace(menu.selected).is_some_and(|last| menu.selected == 0 && last > 0) {
            picker.top = known.unwrap_or(picker.seen.len());
        }
        if known != Some(0) || picker.seen.len() == 1 && menu.rows.len() > 1 {
            picker.seen.extend(known.is_none().then_some(model));
            self.press(DOWN);
            return None;
        }
        let mut models = std::mem::take(&mut picker.seen);
        models.rotate_left(picker.top);
        if let Some(first) = models.iter().all(|model| !model.is_default).then(|| models.first_mut()).flatten() {
            first.is_default = true;
        }
        let Some(wanted) = &picker.wanted else { return Some(Ok(Reply::Models(models))) };
        let available: Vec<&str> = models.iter().map(|model| model.id.as_str()).collect();
        let failed =
            |message: String| Some(Err(Code::ModelAutomationFailed.error(message).with("available", &available)));
        let Some(model) = models.iter().find(|model| model.id == *wanted).cloned() else {
            return failed(format!("There is no model {wanted:?}. The choices are {}.", available.join(", ")));
        };
        picker.stage = match self.agent.model_switch(&menu, &model.id, picker.effort.as_deref(), self.version) {
            _ if model.is_current && picker.effort.is_none() => return Some(Ok(Reply::Done)),
            Some(ModelSwitch::Key(key)) => Stage::Choosing(model, key),
            Some(ModelSwitch::Command(command)) => Stage::Closing(model, command),
            None => {
                return failed(format!(
                    "This {} saves every switch as the default. Resume with `model` instead.",
                    self.traits.title
                ));
            }
        };
        self.advance_picker(picker)
    }
}
