//! A place in a reply, from which reading goes on.

use crc32fast::Hasher;

use crate::types::Content;
use crate::types::json::{items, members, offset_in};

/// The deepest nesting that is followed. Each level scans its value again, so this limit also bounds the time.
pub(super) const MAX_DEPTH: usize = 16;
/// The most bytes of a member that each part repeats.
pub(super) const MAX_SMALL_BYTES: usize = 512;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Place {
    /// The index of an item or a member at each level of JSON.
    pub path: Vec<usize>,
    /// How many bytes have been read of the text or the value there.
    pub byte: usize,
}

impl Place {
    /// Returns the place of an item of `list`, which is a part of `json`.
    pub fn of_item(json: &str, list: &str, index: usize) -> Self {
        if index == 0 {
            return Self::default();
        }
        let (mut path, mut holder) = (Vec::new(), json);
        while holder.len() > list.len()
            && let Some((step, (_, value))) =
                members(holder).enumerate().find(|(_, (_, value))| holds(value, list))
        {
            path.push(step);
            holder = value;
        }
        path.push(index);
        Self { path, byte: 0 }
    }

    /// Returns the index of the item of `list` that begins here, if one does.
    pub fn item_in(&self, json: &str, list: &str) -> Option<usize> {
        let index = self.path.last().copied().unwrap_or(0);
        (*self == Self::of_item(json, list, index)).then_some(index)
    }

    pub fn is_start(&self) -> bool {
        self.path.is_empty() && self.byte == 0
    }

    /// Returns a checksum of what leads up to this place, by which a later call sees that the reply has changed.
    /// It returns `None` if the content has no such place.
    pub fn fingerprint(&self, content: &Content) -> Option<u32> {
        if self.is_start() {
            return Some(0);
        }
        let (mut hasher, mut value) = (Hasher::new(), content.as_text()?);
        let is_json = matches!(content, Content::Json(_));
        if self.path.len() > if is_json { MAX_DEPTH } else { 0 } {
            return None;
        }
        for (depth, &index) in self.path.iter().enumerate() {
            if value.starts_with('{') && depth + 1 == self.path.len() && self.byte == 0 {
                hasher.update(member_before(value, index).as_bytes());
            }
            let (before, inner) = match value.as_bytes()[0] {
                b'{' => members(value).nth(index)?,
                b'[' => std::iter::once("").chain(items(value)).zip(items(value)).nth(index)?,
                _ => return None,
            };
            hasher.update(before.as_bytes());
            value = inner;
        }
        if is_json && value.starts_with('"') {
            value = &value[1..value.len() - 1];
            if whole_characters(value, self.byte) != self.byte {
                return None;
            }
        }
        hasher.update(value.get(..self.byte)?.as_bytes());
        Some(hasher.finalize())
    }
}

/// Returns the value that was delivered last before this member. A small one among large ones does not count, since it
/// is in every part, and may be a time that always differs.
fn member_before(object: &str, index: usize) -> &str {
    let earlier = || members(object).take(index).map(|(_, value)| value);
    let last_large = earlier().filter(|value| value.len() > MAX_SMALL_BYTES).last();
    last_large.or_else(|| earlier().last()).unwrap_or_default()
}

/// Whether `part` lies within `json`, as slices of one text.
pub(super) fn holds(json: &str, part: &str) -> bool {
    json.as_bytes().as_ptr_range().contains(&part.as_ptr())
        && offset_in(json, part) + part.len() <= json.len()
}

/// Returns how much of a JSON string's inside fits into `room` bytes without splitting a character or an escape.
pub(super) fn whole_characters(inside: &str, room: usize) -> usize {
    let mut at = 0;
    while let Some(character) = inside[at..].chars().next() {
        let length = match &inside.as_bytes()[at..] {
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _, b'\\', b'u', ..] => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => character.len_utf8(),
        };
        if at + length > room {
            break;
        }
        at += length;
    }
    at
}
