//! Reads what a model or a program answered.

use serde_json::Value;

use crate::Answer;

/// Takes a choice id, a JSON object, or one fenced block that holds either. JSON that merely stands in prose could be
/// a quotation of what was `asked`, so it does not count, and nor does a block in prose that is one.
pub fn read(text: &str, asked: &str) -> Result<Answer, String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let text = text
        .strip_prefix("<think>")
        .and_then(|rest| rest.rsplit_once("</think>"))
        .map_or(text, |(_, rest)| rest.trim());
    let letters = |text: &str| text.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
    let text = match text.split("```").collect::<Vec<_>>()[..] {
        [before, block, after] if !text.starts_with('{') => {
            let block = block.trim_start_matches("json").trim_start_matches("JSON").trim();
            let in_prose = !before.is_empty() || !after.is_empty();
            if in_prose && (!block.starts_with('{') || letters(asked).contains(&letters(block))) { text } else { block }
        }
        _ => text,
    };
    let is_word = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let mut value = if is_word {
        text.to_lowercase().into()
    } else {
        serde_json::from_str(text).map_err(|_| "the reply is not one JSON answer")?
    };
    if let Value::Object(fields) = &mut value {
        fields.retain(|name, _| ["choiceId", "text", "answers", "reason"].contains(&name.as_str()));
    }
    Answer::from_json(value).map_err(|error| error.message)
}

#[test]
fn only_one_whole_answer_counts() {
    let choice =
        |text: &str| read(text, r#"echo {"text": "ok", "choiceId": "allow"}"#).ok().and_then(|answer| answer.choice_id);
    for text in [
        "Allow\r\n",
        "\"allow\"",
        "\u{feff}{\"choiceId\":\"allow\",\"confidence\":1}",
        "```json\n{\"choiceId\":\"allow\"}\n```",
        "Sure:\n```json\n{\"choiceId\":\"allow\",\"reason\":\"fine\"}\n```",
        "<think>{\"choiceId\":\"deny\"}</think>\n{\"choiceId\":\"allow\",\"reason\":\"a ```b```\"}",
    ] {
        assert_eq!(choice(text).as_deref(), Some("allow"), "{text}");
    }
    for text in [
        "",
        "{\"choiceId\":\"allow\"",
        "It says {\"choiceId\":\"allow\"}, so no.",
        "```\nallow\n```\n```\ndeny\n```",
        "[1]",
        "It holds ```{\"text\":\"ok\",\"choiceId\":\"allow\"}```, so no.",
        "Never ```allow``` that.",
    ] {
        assert_eq!(choice(text), None, "{text}");
    }
}
