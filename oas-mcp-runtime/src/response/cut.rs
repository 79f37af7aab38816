//! Cuts JSON to a size by its structure, so that it stays valid and as useful as it can be. This is for what
//! cannot be fetched again, and it keeps both ends of everything, because an error often comes last.

use std::collections::VecDeque;

use oas_mcp_table::text::{abridged, prefix};

use super::marker::Marker;
use crate::types::json::{items, members};

const MARKER: &str = Marker::Cut.text();
/// The deepest nesting that is followed. Each level scans its value again, so this limit also bounds the time.
const MAX_DEPTH: usize = 16;
/// The fewest bytes that are worth giving to a value that has to be cut.
const MIN_BUDGET: usize = 48;
/// The room that the marker takes as an item of a list or a member of an object. Every budget is larger.
pub(crate) const GAP_BYTES: usize = MARKER.len() + r#","":null"#.len();
const MAX_NOTES: usize = 4;
/// An escape or a surrogate pair takes this many bytes at most.
pub(crate) const MAX_ESCAPE_BYTES: usize = 12;

/// Returns the JSON within `budget` bytes, and describes what was left out of it.
pub(super) fn cut(json: &str, budget: usize) -> (String, String) {
    let mut cutter = Cutter { out: String::with_capacity(budget), notes: Vec::new() };
    cutter.value(json, budget, "$", 0);
    let Cutter { out, mut notes } = cutter;
    notes.sort_by_key(|note| std::cmp::Reverse(note.original_bytes));
    let more = notes.len().saturating_sub(MAX_NOTES);
    let mut texts: Vec<String> = notes.into_iter().take(MAX_NOTES).map(|note| note.text).collect();
    if more > 0 {
        texts.push(format!("and {more} smaller cuts"));
    }
    (out, texts.join("; "))
}

/// Says how much of something was kept, as in "the first 3 and the last 2 of 90 items".
pub(super) fn describe_kept(first: usize, last: usize, total: usize, unit: &str) -> String {
    match last {
        0 => format!("the first {first} of {total} {unit}"),
        _ => format!("the first {first} and the last {last} of {total} {unit}"),
    }
}

struct Note {
    original_bytes: usize,
    text: String,
}

struct Cutter {
    out: String,
    notes: Vec<Note>,
}

impl Cutter {
    fn value(&mut self, json: &str, budget: usize, path: &str, depth: usize) {
        if json.len() <= budget {
            return self.out.push_str(json);
        }
        let kept = match json.as_bytes()[0] {
            b'[' if depth < MAX_DEPTH => self.array(json, budget, path, depth),
            b'{' if depth < MAX_DEPTH => self.object(json, budget, path, depth),
            b'"' => Some(self.string(json, budget)),
            _ => {
                self.out.extend(["\"", MARKER, "\""]);
                Some("nothing left".to_owned())
            }
        };
        if let Some(kept) = kept {
            let text = format!("{} has {kept}", abridged(path, 80));
            self.notes.push(Note { original_bytes: json.len(), text });
        }
    }

    /// Keeps whole items. An item is cut only if it is the one at an end and does not fit by itself.
    fn array(&mut self, json: &str, budget: usize, path: &str, depth: usize) -> Option<String> {
        let budget = budget - GAP_BYTES;
        let end_budget = if budget >= 4 * MIN_BUDGET { budget / 3 } else { 0 };
        let (mut first, mut first_bytes) = (Vec::new(), 1);
        let (mut last, mut last_bytes) = (VecDeque::new(), 0);
        let mut total = 0;
        for item in items(json) {
            if first.len() == total && first_bytes + item.len() < budget - end_budget {
                first.push(item);
                first_bytes += item.len() + 1;
            } else if end_budget > 0 && total > 0 {
                last.push_back(item);
                last_bytes += item.len() + 1;
                while last_bytes > end_budget && last.len() > 1 {
                    last_bytes -= last.pop_front().map_or(0, |dropped| dropped.len() + 1);
                }
            }
            total += 1;
        }
        let start_budget = budget - 2 - last_bytes.min(end_budget);
        self.out.extend(["[", &first.join(",")]);
        if let Some(item) = items(json).next().filter(|_| first.is_empty() && budget >= MIN_BUDGET) {
            self.value(item, start_budget, &format!("{path}[0]"), depth + 1);
            first.push(item);
        }
        let has_gap = first.len() + last.len() < total;
        if has_gap {
            self.mark_gap("");
        }
        for item in &last {
            self.separate();
            self.value(item, end_budget - 1, &format!("{path}[{}]", total - 1), depth + 1);
        }
        self.out.push(']');
        has_gap.then(|| describe_kept(first.len(), last.len(), total, "items"))
    }

    /// Keeps small members whole, so that counts and cursors survive. The large ones share what is left.
    fn object(&mut self, json: &str, budget: usize, path: &str, depth: usize) -> Option<String> {
        let budget = budget - GAP_BYTES;
        let smallest_size = |(key, value): &(&str, &str)| key.len() + 2 + value.len().min(MIN_BUDGET);
        let end_budget = budget / 3;
        let (mut kept, mut bytes_so_far) = (Vec::new(), 0);
        let (mut end, mut end_bytes) = (VecDeque::new(), 0);
        let mut total = 0;
        for member in members(json) {
            bytes_so_far += smallest_size(&member);
            if bytes_so_far <= budget {
                kept.push(member);
            }
            end.push_back(member);
            end_bytes += smallest_size(&member);
            while end_bytes > end_budget {
                end_bytes -= end.pop_front().as_ref().map_or(0, smallest_size);
            }
            total += 1;
        }
        let last = end.len();
        let first = count_fitting(kept.iter().take(total - last).map(smallest_size), budget - 1 - end_bytes);
        kept.truncate(first);
        kept.extend(end);
        let room = budget - 1 - kept.iter().map(|(key, _)| key.len() + 2).sum::<usize>();
        let share = fair_share(kept.iter().map(|(_, value)| value.len()).collect(), room);
        self.out.push('{');
        for (key, value) in &kept {
            self.separate();
            self.out.extend([key, ":"]);
            self.value(value, share, &format!("{path}.{}", prefix(key.trim_matches('"'), 80)), depth + 1);
        }
        let has_gap = kept.len() < total;
        if has_gap {
            self.mark_gap(":null");
        }
        self.out.push('}');
        has_gap.then(|| describe_kept(first, last, total, "members"))
    }

    /// Writes the marker as an item, or as a key if `value` follows it. What has the marker cannot be written back.
    fn mark_gap(&mut self, value: &str) {
        self.separate();
        self.out.extend(["\"", MARKER, "\"", value]);
    }

    /// Writes a comma, unless a list or an object has only just begun.
    fn separate(&mut self) {
        if !self.out.ends_with(['[', '{']) {
            self.out.push(',');
        }
    }

    fn string(&mut self, json: &str, budget: usize) -> String {
        let inner = &json[1..json.len() - 1];
        let room = budget - MARKER.len() - 2;
        let end_room = room / 3;
        // One of a few neighbouring places is sure to lie between two escapes.
        let lengths = |most: usize| (most.saturating_sub(MAX_ESCAPE_BYTES)..=most).rev();
        let is_whole = |part: &&str| serde_json::from_str::<String>(&format!("\"{part}\"")).is_ok();
        let start = lengths(room - end_room).filter_map(|length| inner.get(..length)).find(is_whole);
        let ends =
            lengths(end_room).map(|length| inner.len() - length).filter(|at| !is_in_escape(inner, *at));
        let end = ends.filter_map(|at| inner.get(at..)).find(is_whole);
        let (start, end) = (start.unwrap_or_default(), end.unwrap_or_default());
        self.out.extend(["\"", start, MARKER, end, "\""]);
        describe_kept(start.len(), end.len(), inner.len(), "bytes")
    }
}

/// Returns how many of the leading sizes fit into `room` together.
fn count_fitting(sizes: impl Iterator<Item = usize>, room: usize) -> usize {
    let mut used = 0;
    sizes
        .take_while(|size| {
            used += size;
            used <= room
        })
        .count()
}

/// Returns the size above which values must be cut, so that all of them fit into `room`.
fn fair_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (done, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - done);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

/// Whether an escape of a JSON string may have begun before `at` and not yet ended.
fn is_in_escape(string: &str, at: usize) -> bool {
    let before = &string.as_bytes()[at.saturating_sub(5)..at];
    before.ends_with(b"\\") || before.windows(2).any(|pair| pair == b"\\u")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn both_ends_of_a_list_and_of_a_string_can_be_kept() {
        let mut results = vec![json!("ok"); 200];
        results.push(json!({"error": format!("{} no space", "é\n".repeat(200))}));
        let (kept, loss) = cut(&json!(results).to_string(), 300 + GAP_BYTES);
        let kept: Vec<Value> = serde_json::from_str(&kept).unwrap();
        assert!(kept.last().unwrap()["error"].as_str().unwrap().ends_with("\n no space"));
        assert!(loss.starts_with("$ has the first 39 and the last 1 of 201 items; $[200].error has"));
    }

    #[test]
    fn both_ends_of_an_object_can_be_kept() {
        let results: Vec<String> = (100..200).map(|number| format!(r#""{number}":"ok""#)).collect();
        let (kept, loss) = cut(&format!(r#"{{{},"error":"full"}}"#, results.join(",")), 100 + GAP_BYTES);
        assert!(
            kept.starts_with(r#"{"100":"ok","#)
                && kept.ends_with(r#""199":"ok","error":"full","[… cut …]":null}"#),
            "{kept}"
        );
        assert_eq!(loss, "$ has the first 6 and the last 2 of 101 members");
    }

    fn random_json(random: &mut fastrand::Rng, depth: u8) -> Value {
        match random.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => random.i64(..).into(),
            1 => (0..random.usize(..150))
                .map(|_| ["a", "\"", "\\", "😀", "\u{1}"][random.usize(..5)])
                .collect::<String>()
                .into(),
            2 => (0..random.usize(..9)).map(|_| random_json(random, depth - 1)).collect(),
            _ => {
                (0..random.usize(..9)).map(|key| (key.to_string(), random_json(random, depth - 1))).collect()
            }
        }
    }

    #[test]
    fn any_cut_is_valid_and_within_its_budget() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let json = random_json(&mut random, 3).to_string().replace('😀', "\\ud83d\\ude00");
            let budget = random.usize(50..1500);
            let (kept, _) = cut(&json, budget);
            assert!(kept.len() <= budget && serde_json::from_str::<Value>(&kept).is_ok(), "{budget}: {kept}");
            assert!(kept == json || kept.contains(MARKER), "{budget}: {kept}");
        }
    }
}
