//! Turns a place into a line, a column and the text to quote.

use std::ops::Range;

use crate::base::source_map::{Place, SourceMap};
use crate::base::text::mark_invisible;

/// How many characters are quoted on each side of a place in a long line, such as a whole minified document.
const BEFORE: usize = 40;
const AFTER: usize = 80;

#[derive(Debug, Clone)]
pub(super) struct Excerpt {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub text: String,
    /// The bytes of `text` to underline.
    pub span: Range<usize>,
}

impl Excerpt {
    pub fn new(sources: &SourceMap, place: Place) -> Self {
        let file = sources.get(place.file);
        let source = file.text.trim_end();
        let mut offset = (place.offset as usize).min(source.len());
        while !source.is_char_boundary(offset) {
            offset -= 1;
        }
        // A string's place is after its opening quote, which should be underlined too.
        let may_precede_string =
            |text: &str| text.is_empty() || text.ends_with([' ', '\t', '\n', '{', '[', ',', ':']);
        if source[..offset].strip_suffix(['"', '\'']).is_some_and(may_precede_string) {
            offset -= 1;
        }
        let before = source[..offset].rsplit('\n').next().unwrap_or_default();
        let after = source[offset..].lines().next().unwrap_or_default();

        let is_long = before.chars().nth_back(AFTER).is_some();
        let lead = match before.char_indices().nth_back(BEFORE) {
            Some((start, _)) if is_long => format!("...{}", mark_invisible(&before[start..])),
            _ => mark_invisible(before),
        };
        let (rest, tail) = match after.char_indices().nth(AFTER) {
            Some((end, _)) => (&after[..end], "..."),
            None => (after, ""),
        };
        let rest = mark_invisible(rest);
        Self {
            file: mark_invisible(&file.name),
            line: memchr::memchr_iter(b'\n', &source.as_bytes()[..offset]).count() + 1,
            column: before.chars().count() + 1,
            span: lead.len()..lead.len() + member_length(&rest),
            text: format!("{lead}{rest}{tail}"),
        }
    }

    /// Returns `file:line:column` with the column counted within the quoted text.
    pub fn position_in_window(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.text[..self.span.start].chars().count() + 1)
    }

    pub fn position(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Returns the length of the key at the start of `text`, with its value if that is a scalar.
fn member_length(text: &str) -> usize {
    let key = scalar_length(text);
    let Some(value) = text[key..].trim_start().strip_prefix(':').map(str::trim_start) else { return key };
    match scalar_length(value) {
        0 => key,
        length => text.len() - value.len() + length,
    }
}

/// Returns the length of the JSON or YAML scalar at the start of `text`, with its quotes.
fn scalar_length(text: &str) -> usize {
    match text.chars().next() {
        None | Some('{' | '[' | '|' | '>' | '#') => 0,
        Some(quote @ ('"' | '\'')) => text[1..].find(quote).map_or(text.len(), |end| end + 2),
        Some(first) => {
            // A path may hold braces and commas.
            let stops: &[&str] = if first == '/' { &[": ", " #"] } else { &[": ", " #", ",", "}", "]"] };
            let end = stops.iter().filter_map(|stop| text.find(stop)).min().unwrap_or(text.len());
            text[..end].trim_end().trim_end_matches(':').len()
        }
    }
}
