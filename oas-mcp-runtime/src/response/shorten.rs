//! Cuts any content to a size.

use oas_mcp_table::text::prefix;

use super::cut::{cut, describe_kept};
use super::marker::Marker;
use crate::types::Content;

/// Cuts content to `budget` bytes, and describes what is left. It keeps both ends, because a failure is told at the end.
pub(crate) fn shorten(content: &mut Content, budget: usize) -> String {
    let (shortened, loss) = match &*content {
        Content::Json(json) => cut(json, budget),
        Content::Text(text) => cut_middle(text, budget, Unit::Lines),
        Content::Lines(text) => cut_middle(text, budget, Unit::Events { separator: "\n" }),
        Content::Events(text) => cut_middle(text, budget, Unit::Events { separator: "\n\n" }),
        Content::Empty | Content::Bytes { .. } => return String::new(),
    };
    if let Content::Json(text) | Content::Text(text) | Content::Lines(text) | Content::Events(text) = content
    {
        *text = shortened;
    }
    loss
}

/// What a text is made of.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Lines,
    /// Whole events are kept with no mark between them, so that each can still be parsed.
    Events {
        separator: &'static str,
    },
}

/// Keeps two thirds of the budget from the start, and one from the end.
fn cut_middle(text: &str, budget: usize, unit: Unit) -> (String, String) {
    let marked_gap = format!("\n{}\n", Marker::Cut.text());
    let (separator, name, gap) = match unit {
        Unit::Lines => ("\n", "lines", marked_gap.as_str()),
        Unit::Events { separator } => (separator, "events", separator),
    };
    let room = budget - marked_gap.len();
    let start = prefix(text, room - room / 3);
    // A character boundary lies at most three bytes before any place.
    let end = &text[prefix(text, text.len() - room / 3 + 3).len()..];
    // A text with very long lines is cut by bytes, since whole lines would leave little of it.
    let is_enough = |part: &str, of: &str| unit != Unit::Lines || part.len() >= of.len() / 2;
    let whole_start =
        start.rsplit_once(separator).map(|(whole, _)| whole).filter(|whole| is_enough(whole, start));
    let whole_end = end.split_once(separator).map(|(_, whole)| whole);
    let whole_end = whole_end.filter(|whole| !whole.trim().is_empty() && is_enough(whole, end));
    let (shortened, kept) = if let (Some(start), Some(end)) = (whole_start, whole_end) {
        let count = |part: &str| part.trim_end().matches(separator).count() + 1;
        ([start, gap, end].concat(), describe_kept(count(start), count(end), count(text), name))
    } else {
        ([start, &marked_gap, end].concat(), describe_kept(start.len(), end.len(), text.len(), "bytes"))
    };
    (shortened, format!("these are {kept}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_whole_lines_at_both_ends_and_marks_the_gap() {
        let mut content = Content::Text((100..200).map(|number| number.to_string() + "\n").collect());
        let loss = shorten(&mut content, 60);
        assert_eq!(content.as_text(), Some("100\n101\n102\n103\n104\n105\n106\n[… cut …]\n198\n199\n"));
        assert_eq!(loss, "these are the first 7 and the last 2 of 100 lines");
    }

    #[test]
    fn one_long_line_is_cut_between_characters_and_within_the_budget() {
        for budget in 50..60 {
            let mut content = Content::Lines("😀".repeat(100));
            assert!(shorten(&mut content, budget).ends_with("of 400 bytes"));
            assert!(content.as_text().unwrap().len() <= budget);
        }
    }
}
