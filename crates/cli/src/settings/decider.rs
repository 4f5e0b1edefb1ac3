//! Who answers dialogs, from the `--decider` flags or the config.

use elwood_core::{Decider, parse_argument};
use serde_json::{Value, json};

use super::keys::{self, DECIDERS};
use super::layers::{Layers, Setting, Source};
use crate::failure::{Failure, Outcome};
use crate::flags::DeciderFlags;

pub enum Answerer {
    /// The person at the terminal.
    Person,
    Decider(Decider),
}

/// A type's name alone stands for an object with only that type.
pub fn from_json(value: &Value) -> Result<Answerer, String> {
    let object = if value.is_object() { value.clone() } else { json!({ "type": value }) };
    keys::one_of(&object["type"], &DECIDERS)?;
    if object == json!({ "type": "ask" }) {
        return Ok(Answerer::Person);
    }
    let problem = |error: elwood_core::Error| format!("{}.", error.message.trim_start_matches("Invalid decider: "));
    parse_argument("decider", &object.to_string()).map(Answerer::Decider).map_err(problem)
}

/// The flags refine the saved decider if it is of their type, and otherwise replace it.
pub fn resolve(flags: &DeciderFlags, layers: &mut Layers) -> Outcome<Option<Answerer>> {
    let saved = layers.pick(&keys::DECIDER, None)?;
    let setting = from_flags(flags, &saved.value)?.map_or(saved, |value| Setting::new(value, Source::Flag));
    let value = Some(layers.show("decider", setting).value).filter(|value| !value.is_null());
    value.as_ref().map(from_json).transpose().map_err(|problem| Failure::usage(format!("Invalid --decider: {problem}")))
}

fn from_flags(flags: &DeciderFlags, saved: &Value) -> Outcome<Option<Value>> {
    let split = |line: &String| {
        let words = shlex::split(line).filter(|words| !words.is_empty());
        words.ok_or_else(|| Failure::usage("Invalid --decider-command: it is blank, or a quote is not closed."))
    };
    let command = flags.decider_command.as_ref().map(split).transpose()?;
    let timeout = flags.decider_timeout.as_deref().map(keys::duration).transpose();
    let timeout = timeout.map_err(|problem| Failure::usage(format!("Invalid --decider-timeout: {problem}")))?;
    let patterns = Some(&flags.deny_pattern).filter(|patterns| !patterns.is_empty());
    let mut given = vec![
        ("--deny-pattern", &["rule"][..], "denyPatterns", json!(patterns)),
        ("--decider-command", &["command"], "command", json!(command.as_ref().map(|words| &words[0]))),
        ("--decider-command", &["command"], "args", json!(command.as_ref().map(|words| &words[1..]))),
        ("--decider-url", &["api"], "url", json!(flags.decider_url)),
        ("--decider-model", &["api"], "model", json!(flags.decider_model)),
        ("--decider-max-tokens", &["api"], "maxTokens", json!(flags.decider_max_tokens)),
        ("--decider-api-key-env", &["api"], "apiKeyEnv", json!(flags.decider_api_key_env)),
        ("--decider-timeout", &["command", "api"], "timeoutMs", json!(timeout.map(|time| time.as_millis() as u64))),
    ];
    given.retain(|(.., value)| !value.is_null());
    let implied =
        given.first().map(|(_, types, ..)| *types.iter().find(|kind| saved["type"] == **kind).unwrap_or(&types[0]));
    let Some(kind) = flags.decider.as_deref().or(implied) else { return Ok(None) };
    // A saved key must not follow the task to another address.
    let refines = saved["type"] == kind && flags.decider_url.as_ref().is_none_or(|url| saved["url"] == **url);
    let mut decider = if refines { saved.clone() } else { json!({ "type": kind }) };
    for (flag, types, field, value) in given {
        if !types.contains(&kind) {
            return Err(Failure::usage(format!(
                "{flag} is for the {} decider, and this one is {kind}.",
                types.join(" or ")
            )));
        }
        match (&mut decider[field], value) {
            (Value::Array(saved), Value::Array(more)) if field == "denyPatterns" => saved.extend(more),
            (slot, value) => *slot = value,
        }
    }
    match [("command", "command"), ("api", "url")].iter().find(|(of, field)| *of == kind && decider[field].is_null()) {
        Some((_, field)) => Err(Failure::usage(format!("The {kind} decider needs --decider-{field}."))),
        None => Ok(Some(decider)),
    }
}
