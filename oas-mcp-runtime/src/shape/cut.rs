//! Cuts JSON to a size by its structure, so that it stays valid and as useful as it can be.

use super::json::{items, members};
use crate::text::{abridged, prefix};

/// Each level reads its part again, so this also bounds the time.
const MAX_DEPTH: usize = 16;
/// The least that is worth giving to a member that has to be cut.
const LEAST: usize = 48;
const MAX_NOTES: usize = 4;

/// The JSON within `budget` bytes, and what was left out of it.
pub(super) fn cut(json: &str, budget: usize) -> (String, String) {
    let mut cutter = Cutter { out: String::with_capacity(budget), losses: Vec::new() };
    cutter.value(json, budget, "$", 0);
    let Cutter { out, mut losses } = cutter;
    losses.sort_by_key(|(bytes, _)| std::cmp::Reverse(*bytes));
    let more = losses.len().saturating_sub(MAX_NOTES);
    let notes = losses
        .into_iter()
        .take(MAX_NOTES)
        .map(|(_, note)| note)
        .chain((more > 0).then(|| format!("and {more} smaller cuts")));
    (out, notes.collect::<Vec<_>>().join("; "))
}

struct Cutter {
    out: String,
    /// With the size of the value that each is about.
    losses: Vec<(usize, String)>,
}

impl Cutter {
    fn value(&mut self, json: &str, budget: usize, path: &str, depth: usize) {
        if json.len() <= budget {
            return self.out.push_str(json);
        }
        let loss = match json.as_bytes()[0] {
            b'[' if depth < MAX_DEPTH => self.array(json, budget, path, depth),
            b'{' if depth < MAX_DEPTH => self.object(json, budget, path, depth),
            b'"' => self.string(json, budget),
            _ => {
                self.out.push_str("\"…\"");
                Some("is left out".to_owned())
            }
        };
        self.losses.extend(loss.map(|loss| (json.len(), format!("{} {loss}", abridged(path, 80)))));
    }

    /// Whole items from the start. Only if not even one fits is the first one cut.
    fn array(&mut self, json: &str, budget: usize, path: &str, depth: usize) -> Option<String> {
        let (mut kept, mut length, mut total) = (0, 1, 0);
        for item in items(json) {
            if kept == total && length + item.len() < budget {
                (kept, length) = (kept + 1, length + item.len() + 1);
            }
            total += 1;
        }
        self.out.push_str(&json[..(length - 1).max(1)]);
        if let Some(first) = items(json).next().filter(|_| kept == 0 && budget >= LEAST) {
            self.value(first, budget - 2, &format!("{path}[0]"), depth + 1);
            kept = 1;
        }
        self.out.push(']');
        (kept < total).then(|| format!("has the first {kept} of {total} items"))
    }

    /// Small members stay whole, so that counts and cursors survive. The large ones share what is left.
    fn object(&mut self, json: &str, budget: usize, path: &str, depth: usize) -> Option<String> {
        let (mut kept, mut total, mut least, mut room) = (Vec::new(), 0, 1, budget - 1);
        for (key, value) in members(json) {
            let needs = key.len() + 2 + value.len().min(LEAST);
            if kept.len() == total && least + needs <= budget {
                (least, room) = (least + needs, room - key.len() - 2);
                kept.push((key, value));
            }
            total += 1;
        }
        let mut sizes: Vec<usize> = kept.iter().map(|(_, value)| value.len()).collect();
        sizes.sort_unstable();
        let mut share = usize::MAX;
        for (done, size) in sizes.iter().enumerate() {
            if *size > room / (sizes.len() - done) {
                share = room / (sizes.len() - done);
                break;
            }
            room -= size;
        }
        self.out.push('{');
        for (index, (key, value)) in kept.iter().enumerate() {
            self.out.extend([if index > 0 { "," } else { "" }, key, ":"]);
            self.value(value, share, &format!("{path}.{}", prefix(key.trim_matches('"'), 80)), depth + 1);
        }
        self.out.push('}');
        (kept.len() < total).then(|| format!("has the first {} of {total} members", kept.len()))
    }

    #[expect(clippy::unnecessary_wraps, reason = "it answers as its siblings do")]
    fn string(&mut self, json: &str, budget: usize) -> Option<String> {
        // An escape or a surrogate pair takes twelve bytes at most, so one of these ends is between two.
        let limit = budget - "…\"".len();
        let starts =
            (limit.saturating_sub(12).max(1)..=limit).rev().map(|end| format!("{}…\"", prefix(json, end)));
        let start = starts
            .into_iter()
            .find(|start| serde_json::from_str::<String>(start).is_ok())
            .unwrap_or_else(|| "\"…\"".to_owned());
        self.out.push_str(&start);
        Some(format!("has the first {} of {} bytes", start.len() - "\"…\"".len(), json.len() - 2))
    }
}
