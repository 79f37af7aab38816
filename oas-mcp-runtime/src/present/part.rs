//! Takes the part of a reply that begins at a place and fits a result. Successive parts hold every item and every
//! byte once, and in order.
//!
//! A part of JSON is valid and has the reply's shape. A record repeats its small members in each part, so that ids,
//! counts and cursors stay beside the large members, which are read one after the other.

use oas_mcp_table::text::{abridged, prefix};
use serde_json::Value;

use super::place::{MAX_DEPTH, MAX_SMALL_BYTES, Place, holds, whole_characters};
use crate::response::{GAP_BYTES, MAX_ESCAPE_BYTES, Marker};
use crate::types::Content;
use crate::types::json::{items, members};

const MARKER: &str = Marker::Cut.text();

/// The quotes and markers around a piece of a string.
const FRAME_BYTES: usize = 2 * MARKER.len() + 2;
/// The fewest bytes in which a piece of any value fits.
const MIN_BUDGET: usize = FRAME_BYTES + MAX_ESCAPE_BYTES;
/// An object with more large members than this is a map, whose members are read as a list's items are.
const MAX_LARGE_MEMBERS: usize = 8;
const MAX_DESCRIBED: usize = 3;

pub(super) struct Part {
    pub content: Content,
    /// Where the next part begins, unless this one is the last.
    pub rest: Option<Place>,
    /// Says which part this is.
    pub description: String,
}

#[derive(Clone, Copy)]
pub(super) struct Rules<'j> {
    pub budget: usize,
    /// Whether a list or an object that is not whole gets the marker, as a string always does.
    pub marks_containers: bool,
    /// The list of a page. No page is the whole of its list, so this one is never marked.
    pub page: Option<&'j str>,
    /// A list, and the most items of it that the part may hold.
    pub max_items: Option<(&'j str, usize)>,
}

/// The content must have the place, as its [fingerprint](Place::fingerprint) shows.
pub(super) fn part_from<'j>(content: &'j Content, place: &Place, rules: Rules<'j>) -> Part {
    let of_text = |text, separator, kind| part_of_text(text, place.byte, rules.budget, separator, kind);
    match content {
        Content::Json(json) => {
            let mut writer = Writer { out: String::new(), rules, phrases: Vec::new() };
            let rest =
                writer.value(json, Start { path: &place.path, byte: place.byte }, rules.budget, "$", 0);
            Part { content: Content::Json(writer.out), rest, description: describe(writer.phrases) }
        }
        Content::Text(text) => of_text(text, "\n", Content::Text),
        Content::Lines(text) => of_text(text, "\n", Content::Lines),
        Content::Events(text) => of_text(text, "\n\n", Content::Events),
        other => Part { content: other.clone(), rest: None, description: String::new() },
    }
}

/// A part ends after a whole line or event, unless that would waste most of it.
fn part_of_text(
    text: &str,
    start: usize,
    budget: usize,
    separator: &str,
    kind: fn(String) -> Content,
) -> Part {
    let mut piece = prefix(&text[start..], budget.max(MIN_BUDGET));
    if start + piece.len() < text.len()
        && let Some(end) = piece.rfind(separator).map(|at| at + separator.len())
        && (end >= piece.len() / 2 || !matches!(kind(String::new()), Content::Text(_)))
    {
        piece = &piece[..end];
    }
    let end = start + piece.len();
    Part {
        content: kind(piece.to_owned()),
        rest: (end < text.len()).then_some(Place { path: Vec::new(), byte: end }),
        description: format!("these are {}", range("bytes", start, end, text.len())),
    }
}

fn range(unit: &str, start: usize, end: usize, total: usize) -> String {
    format!("{unit} {} to {end} of {total}", start + 1)
}

fn describe(mut phrases: Vec<String>) -> String {
    let more = phrases.len().saturating_sub(MAX_DESCRIBED);
    phrases.truncate(MAX_DESCRIBED);
    phrases.extend((more > 0).then(|| format!("and {more} more fields are not whole")));
    phrases.join("; ")
}

/// What is left of a place, seen from inside some value.
#[derive(Clone, Copy, Default)]
struct Start<'p> {
    path: &'p [usize],
    byte: usize,
}

impl Start<'_> {
    fn is_beginning(self) -> bool {
        self.path.is_empty() && self.byte == 0
    }

    fn index(self) -> usize {
        self.path.first().copied().unwrap_or(0)
    }

    /// Returns where reading starts in the item or member with this index.
    fn inside(self, index: usize) -> Self {
        match self.path {
            [first, path @ ..] if *first == index => Self { path, byte: self.byte },
            _ => Self::default(),
        }
    }
}

/// Returns a place inside an item or member as one in its holder.
fn within(index: usize, mut place: Place) -> Place {
    place.path.insert(0, index);
    place
}

/// Each method writes a value from its start on, and returns where it stopped if that is before the value's end. It
/// always gets ahead, even if that takes a few bytes more than its budget.
struct Writer<'j> {
    out: String,
    rules: Rules<'j>,
    phrases: Vec<String>,
}

impl<'j> Writer<'j> {
    fn value(
        &mut self,
        json: &'j str,
        start: Start<'_>,
        budget: usize,
        name: &str,
        depth: usize,
    ) -> Option<Place> {
        if start.is_beginning() && self.fits(json, budget) {
            self.out.push_str(json);
            return None;
        }
        let marks = if self.marks(json) { 2 * GAP_BYTES } else { 0 };
        let room = budget.saturating_sub(2 + marks);
        let may_enter = |key_bytes: usize| {
            !start.path.is_empty() || start.byte == 0 && depth < MAX_DEPTH && room >= key_bytes + MIN_BUDGET
        };
        match json.as_bytes()[0] {
            b'"' => self.string(&json[1..json.len() - 1], start.byte, budget, name),
            b'[' if may_enter(0) => {
                self.sequence(json, items(json).map(|item| ("", item)), start, room, name, depth)
            }
            b'{' => {
                let members: Vec<_> = members(json).collect();
                if !may_enter(members.iter().map(|(key, _)| key.len() + 1).max().unwrap_or(0)) {
                    return self.source_text(json, start.byte, budget, name);
                }
                match self.as_record(&members, start, room) {
                    Some(record) => self.record(&record, start, name, depth),
                    None => self.sequence(json, members.into_iter(), start, room, name, depth),
                }
            }
            _ => self.source_text(json, start.byte, budget, name),
        }
    }

    fn fits(&self, json: &str, budget: usize) -> bool {
        let has_too_many = |(list, most)| holds(json, list) && items(list).nth(most).is_some();
        json.len() <= budget && !self.rules.max_items.is_some_and(has_too_many)
    }

    fn marks(&self, json: &str) -> bool {
        self.rules.marks_containers && !self.is_page(json)
    }

    fn is_page(&self, json: &str) -> bool {
        self.rules.page.is_some_and(|page| std::ptr::eq(page, json))
    }

    /// Writes the items of a list, whose keys are empty, or the members of a map. One is split only if it does not
    /// fit by itself.
    fn sequence(
        &mut self,
        json: &'j str,
        mut entries: impl Iterator<Item = (&'j str, &'j str)>,
        start: Start<'_>,
        room: usize,
        name: &str,
        depth: usize,
    ) -> Option<Place> {
        let is_list = json.starts_with('[');
        let most = self.rules.max_items.filter(|(list, _)| std::ptr::eq(*list, json)).map(|(_, most)| most);
        let (first, phrases_before) = (start.index(), self.phrases.len());
        self.out.push_str(&json[..1]);
        let opened_at = self.out.len();
        let (mut end, mut total, mut rest) = (first, first, None);
        for (key, value) in entries.by_ref().skip(first) {
            total += 1;
            let left = room.saturating_sub(self.out.len() - opened_at + key.len() + usize::from(!is_list));
            if end > first && (Some(end - first) == most || !self.fits(value, left.saturating_sub(1))) {
                rest = Some(within(end, Place::default()));
                break;
            }
            self.out.extend([if end > first { "," } else { "" }, key, if is_list { "" } else { ":" }]);
            let inner_name = if is_list { format!("{name}[{end}]") } else { member_name(name, key) };
            rest = self
                .value(value, start.inside(end), left, &inner_name, depth + 1)
                .map(|place| within(end, place));
            end += 1;
            if rest.is_some() {
                break;
            }
        }
        total += entries.count();
        if end - first < total {
            if self.marks(json) {
                self.out.extend([",\"", MARKER, if is_list { "\"" } else { "\":null" }]);
            }
            let kept = range(if is_list { "items" } else { "members" }, first, end, total);
            let scope = if self.is_page(json) { " on this page" } else { "" };
            self.phrases.insert(phrases_before, format!("{} has {kept}{scope}", abridged(name, 60)));
        }
        self.out.push_str(&json[json.len() - 1..]);
        rest
    }

    /// Sorts an object's members into small and large, unless it is a map.
    fn as_record(&self, members: &[(&'j str, &'j str)], start: Start<'_>, room: usize) -> Option<Record<'j>> {
        if members.len() > room {
            return None;
        }
        let small_bytes = (room / 8).clamp(MIN_BUDGET / 2, MAX_SMALL_BYTES);
        let lists = [self.rules.page, self.rules.max_items.map(|(list, _)| list)];
        let is_large = |index: usize, value: &str| {
            value.len() > small_bytes
                || !start.inside(index).is_beginning()
                || lists.iter().flatten().any(|list| holds(value, list))
        };
        let members: Vec<Member<'j>> = (members.iter().enumerate())
            .map(|(index, (key, value))| Member { key, value, is_large: is_large(index, value) })
            .collect();
        let outline_bytes: usize = members.iter().map(Member::outline_bytes).sum();
        let is_record = outline_bytes <= room / 2
            && room - outline_bytes >= MIN_BUDGET
            && members.iter().filter(|member| member.is_large).count() <= MAX_LARGE_MEMBERS;
        is_record.then(|| Record { members, room: room - outline_bytes })
    }

    fn record(&mut self, record: &Record<'j>, start: Start<'_>, name: &str, depth: usize) -> Option<Place> {
        let (mut left, mut rest, mut absent) = (record.room, None, Vec::new());
        self.out.push('{');
        for (index, member) in record.members.iter().enumerate() {
            self.out.extend([if index > 0 { "," } else { "" }, member.key, ":"]);
            if !member.is_large {
                self.out.push_str(member.value);
                continue;
            }
            let is_due = index >= start.index() && rest.is_none();
            // With little room left, a member would be split where it need not be.
            if is_due && (left >= (record.room / 2).max(MIN_BUDGET) || self.fits(member.value, left)) {
                let (before, name) = (self.out.len(), member_name(name, member.key));
                let stop = self.value(member.value, start.inside(index), left, &name, depth + 1);
                rest = stop.map(|place| within(index, place));
                left = left.saturating_sub(self.out.len() - before);
                continue;
            }
            if is_due {
                rest = Some(within(index, Place::default()));
            }
            self.out.push_str(&member.stand_in());
            absent.push(abridged(&member_name(name, member.key), 60));
        }
        if !absent.is_empty() {
            if self.rules.marks_containers {
                self.out.extend([",\"", MARKER, "\":null"]);
            }
            self.phrases.push(format!("another part has the real {}", abridged(&absent.join(", "), 100)));
        }
        self.out.push('}');
        rest
    }

    fn string(&mut self, inside: &str, start: usize, budget: usize, name: &str) -> Option<Place> {
        let end = start + whole_characters(&inside[start..], budget.max(MIN_BUDGET) - FRAME_BYTES);
        self.piece(&inside[start..end], [start, end, inside.len()], name, "bytes")
    }

    /// Writes a piece of a value's JSON as a string. That is the only way through a value which is nested too deeply
    /// for the budget, or has a key or a number that is longer than a result.
    fn source_text(&mut self, json: &str, start: usize, budget: usize, name: &str) -> Option<Place> {
        // Escaping at most doubles the length of JSON.
        let piece = prefix(&json[start..], (budget.max(MIN_BUDGET) - FRAME_BYTES) / 2);
        let quoted = Value::from(piece).to_string();
        let bounds = [start, start + piece.len(), json.len()];
        if piece.len() == json.len() {
            self.out.push_str(json);
            return None;
        }
        self.piece(&quoted[1..quoted.len() - 1], bounds, name, "its JSON as a string, bytes")
    }

    fn piece(
        &mut self,
        escaped: &str,
        [start, end, total]: [usize; 3],
        name: &str,
        unit: &str,
    ) -> Option<Place> {
        let marker_if = |is_cut: bool| if is_cut { MARKER } else { "" };
        self.out.extend(["\"", marker_if(start > 0), escaped, marker_if(end < total), "\""]);
        self.phrases.push(format!("{} has {}", abridged(name, 60), range(unit, start, end, total)));
        (end < total).then_some(Place { path: Vec::new(), byte: end })
    }
}

struct Record<'j> {
    members: Vec<Member<'j>>,
    /// The bytes that are left for the large members.
    room: usize,
}

struct Member<'j> {
    key: &'j str,
    value: &'j str,
    is_large: bool,
}

impl Member<'_> {
    /// Returns what stands for a large member in the parts that hold nothing of it.
    fn stand_in(&self) -> String {
        match self.value.as_bytes()[0] {
            b'[' => "[]".to_owned(),
            b'{' => "{}".to_owned(),
            _ => format!("\"{MARKER}\""),
        }
    }

    /// Returns the bytes that it takes in every part.
    fn outline_bytes(&self) -> usize {
        self.key.len() + 2 + if self.is_large { self.stand_in().len() } else { self.value.len() }
    }
}

fn member_name(holder: &str, key: &str) -> String {
    format!("{holder}.{}", prefix(key.trim_matches('"'), 60))
}
