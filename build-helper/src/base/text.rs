//! Makes a document's text safe and short enough to show, and finds what a user probably meant.

pub(crate) use oas_mcp_table::text::nearest;

/// Whether a person who reviews the text would not see this character, or it would steer a terminal.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
            | '\u{E0000}'..='\u{E0FFF}')
}

/// Returns the text without invisible characters, in at most `limit` bytes. A cut ends in an ellipsis.
pub(crate) fn prose(text: &str, limit: usize) -> String {
    let text = text.trim();
    // Most text is plain from its start, often to its end, and that part is copied at once.
    let plain = text.bytes().take(limit).take_while(|byte| matches!(byte, b' '..=b'~' | b'\n')).count();
    let mut clean = text[..plain].to_owned();
    if plain == text.len() {
        return clean;
    }
    for character in text[plain..].chars() {
        match character {
            '\n' | '\u{2028}' | '\u{2029}' => clean.push('\n'),
            '\t' => clean.push(' '),
            _ if is_invisible(character) => {}
            _ => clean.push(character),
        }
        if clean.len() > limit {
            return with_ellipsis(clean, limit);
        }
    }
    clean.trim().to_owned()
}

/// Shortens the text to make room for an ellipsis, at the end of a word if one ends nearby.
fn with_ellipsis(mut text: String, limit: usize) -> String {
    const NEARBY: usize = 40;
    while !text.is_empty() && text.len() + '…'.len_utf8() > limit {
        text.pop();
    }
    let word_end = text.rfind(char::is_whitespace).filter(|end| end + NEARBY > text.len());
    format!("{}…", text[..word_end.unwrap_or(text.len())].trim_end())
}

/// Does what [`prose`] does, and joins the result into one line.
pub(crate) fn line(text: &str, limit: usize) -> String {
    prose(text, limit).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns the first paragraph of a text as a [`line`].
pub(crate) fn first_paragraph(text: &str, limit: usize) -> String {
    let text = text.trim_start();
    // Most are one short line already, and the general way is slow in the unoptimised macro.
    if text.len() <= limit && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.trim_end().to_owned();
    }
    line(text.split("\n\n").next().unwrap_or(text), limit)
}

/// Puts one mark in place of each invisible character, so that a quoted line stays one line and keeps its columns.
/// Policies store argument names in this form, so the rule cannot change.
pub(crate) fn mark_invisible(text: &str) -> String {
    let shown = |character: char| match character {
        '\t' => ' ',
        _ if is_invisible(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// Replaces each run of characters that `keep` refuses with one `_`, and leaves none at either end.
pub(crate) fn underscored(text: &str, keep: impl Fn(char) -> bool) -> String {
    let words: Vec<&str> = text.split(|character| !keep(character)).filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// Writes `mark` in the place of each `{name}`. An unmatched brace is no error, since the text may be unchecked.
pub(crate) fn replace_placeholders(text: &str, mark: &str) -> String {
    let fixed_parts: Vec<&str> =
        text.split('{').map(|part| part.rsplit('}').next().unwrap_or(part)).collect();
    fixed_parts.join(mark)
}

/// Writes a number with its noun, as in "1 tool" and "2 tools".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_cut_at_a_word_and_loses_what_is_invisible() {
        assert_eq!(prose(" one\u{200B}\ttwo\n", 20), "one two");
        assert_eq!(prose("one two three", 12), "one two…");
        assert_eq!(prose("ééééé", 8), "éé…");
        assert_eq!(line("one\n\ntwo", 20), "one two");
    }

    #[test]
    fn each_invisible_character_keeps_its_column() {
        assert_eq!(mark_invisible("a\u{1b}\tb"), "a\u{FFFD} b");
    }
}
