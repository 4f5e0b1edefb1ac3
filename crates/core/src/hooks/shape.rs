//! Checks a handler's result against the shapes that its hook allows.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Flag,
    Number,
    Object,
    List,
    Any,
    Word(&'static [&'static str]),
    Exactly(bool),
}

/// Field names and kinds. A name that ends in `?` may be left out.
pub type Shape = &'static [(&'static str, Kind)];

pub const BLOCK: Shape =
    &[("decision", Kind::Word(&["block"])), ("reason", Kind::Text), ("additionalContext?", Kind::Text)];
pub const CONTEXT: Shape = &[("additionalContext", Kind::Text)];

impl Kind {
    pub fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Object => value.is_object(),
            Self::List => value.is_array(),
            Self::Any => true,
            Self::Word(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            Self::Exactly(flag) => *value == flag,
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Text => "string".into(),
            Self::Flag => "boolean".into(),
            Self::Number => "number".into(),
            Self::Object => "object".into(),
            Self::List => "array".into(),
            Self::Any => "unknown".into(),
            Self::Word(words) => words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" | "),
            Self::Exactly(flag) => flag.to_string(),
        }
    }
}

/// Returns the fields of `value` if it has one of the `shapes`, and otherwise says what `what` should have been.
pub fn check(what: &str, value: Value, shapes: &[Shape]) -> Result<Map<String, Value>, String> {
    let has_shape = |fields: &Map<String, Value>, shape: Shape| {
        let known = |key: &String| shape.iter().any(|(name, _)| name.trim_end_matches('?') == key);
        let met = |&(name, kind): &(&str, Kind)| {
            fields.get(name.trim_end_matches('?')).map_or(name.ends_with('?'), |value| kind.fits(value))
        };
        fields.keys().all(known) && shape.iter().all(met)
    };
    match value {
        Value::Object(fields) if shapes.iter().any(|shape| has_shape(&fields, shape)) => Ok(fields),
        _ => {
            let describe = |shape: &Shape| {
                let fields: Vec<_> = shape.iter().map(|(name, kind)| format!("{name}: {}", kind.describe())).collect();
                format!("{{ {} }}", fields.join(", "))
            };
            let allowed: Vec<_> = shapes.iter().map(describe).chain(["undefined".into()]).collect();
            Err(format!("{what} must be {}.", allowed.join(" or ")))
        }
    }
}
