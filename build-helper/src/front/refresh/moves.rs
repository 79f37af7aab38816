//! Works out which operation of a changed document each of a policy's entries was written for.

use std::collections::{HashMap, HashSet};

use crate::lower::sanitize_argument_name;
use crate::operations::PathKey;

/// What an entry or an operation can be recognised by.
pub(super) struct Identity<'n> {
    /// `METHOD /path`
    pub key: String,
    /// The tool name that its operationId gives it, if that is known.
    pub name: Option<&'n str>,
}

/// What has become of an entry's operation. The numbers are positions among the current operations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Match {
    /// It still has the entry's key.
    Same(usize),
    /// An operation has the entry's key, but names have changed places, so it may be another one.
    Ambiguous(usize),
    /// It surely has another key now.
    Moved(usize),
    /// No operation is surely the one.
    Gone,
}

/// Returns the match of each of the `entries`, in their order.
pub(super) fn match_entries(entries: &[Identity<'_>], operations: &[Identity<'_>]) -> Vec<Match> {
    let listed_keys: HashSet<&str> = entries.iter().map(|entry| &*entry.key).collect();
    let listed_names: HashSet<&str> = entries.iter().filter_map(|entry| entry.name).collect();
    let (mut by_key, mut by_name) = (HashMap::new(), HashMap::new());
    let mut unlisted_by_route = HashMap::<String, Vec<usize>>::new();
    for (at, operation) in operations.iter().enumerate() {
        by_key.insert(&*operation.key, at);
        by_name.extend(operation.name.map(|name| (name, at)));
        if !listed_keys.contains(&*operation.key) {
            unlisted_by_route.entry(route(&operation.key)).or_default().push(at);
        }
    }

    let match_entry = |entry: &Identity<'_>| {
        let namesake = entry.name.and_then(|name| by_name.get(name).copied());
        // Whether the names say that the operation at this position is not the entry's.
        let names_disagree = |at: usize| match namesake {
            Some(namesake) => namesake != at,
            None => operations[at].name.is_some_and(|name| listed_names.contains(name)),
        };
        if let Some(&at) = by_key.get(&*entry.key) {
            return if names_disagree(at) { Match::Ambiguous(at) } else { Match::Same(at) };
        }
        let on_route = unlisted_by_route.get(&route(&entry.key)).map_or(&[][..], Vec::as_slice);
        match (namesake, on_route) {
            (Some(at), []) if !listed_keys.contains(&*operations[at].key) => Match::Moved(at),
            (Some(at), _) if on_route.contains(&at) => Match::Moved(at),
            (None, &[at]) if !names_disagree(at) => Match::Moved(at),
            _ => Match::Gone,
        }
    };
    let mut matches: Vec<Match> = entries.iter().map(match_entry).collect();

    // An operation that two entries would move to belongs to neither.
    let mut arrivals = vec![0; operations.len()];
    for found in &matches {
        if let Match::Moved(at) = found {
            arrivals[*at] += 1;
        }
    }
    for found in &mut matches {
        if matches!(found, Match::Moved(at) if arrivals[*at] > 1) {
            *found = Match::Gone;
        }
    }
    matches
}

/// Returns the method and the path of `METHOD /path`.
pub(super) fn split_key(key: &str) -> (&str, &str) {
    key.split_once(' ').unwrap_or((key, ""))
}

/// Returns a key without the names of its placeholders and a final slash.
pub(super) fn route(key: &str) -> String {
    without_placeholder_names(key.trim_end_matches('/'))
}

/// Writes each placeholder of a path or a pattern as `{}`. A constraint stays, since routes differ by those.
pub(super) fn without_placeholder_names(text: &str) -> String {
    let mut rest = text;
    let mut blanked = String::new();
    while let Some((before, name, after)) = next_placeholder(rest) {
        blanked.extend([before, "{", name.find([':', '=']).map_or("", |start| &name[start..]), "}"]);
        rest = after;
    }
    blanked + rest
}

/// Returns the arguments that fill the placeholders of a key, in order.
pub(super) fn placeholders(key: &str) -> Vec<String> {
    // In a query such as `?q={text}`, the argument has the member's name and not the placeholder's.
    let plain = PathKey::read_alone(key).plain;
    let mut rest = plain.split(['?', '#']).next().unwrap_or_default();
    let mut names = Vec::new();
    while let Some((_, name, after)) = next_placeholder(rest) {
        names.push(sanitize_argument_name(name));
        rest = after;
    }
    names
}

/// Cuts the text around its first `{name}` or `/:name`, and returns the text before, the name and the rest.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    let start = [text.find('{'), text.find("/:").map(|slash| slash + 1)].into_iter().flatten().min()?;
    let (before, opened) = (&text[..start], &text[start + 1..]);
    let (name, after) = if text[start..].starts_with('{') {
        opened.split_once('}')?
    } else {
        opened.split_at(opened.find('/').unwrap_or(opened.len()))
    };
    Some((before, name, after))
}

/// How the placeholders of a moved operation have changed.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Renames {
    /// Each old name with its new one.
    pub pairs: Vec<(String, String)>,
    /// The old names for which it cannot be told which placeholder they are now.
    pub unsure: Vec<String>,
}

impl Renames {
    pub fn get(&self, old: &str) -> Option<&str> {
        self.pairs.iter().find(|(other, _)| other == old).map(|(_, new)| &**new)
    }
}

pub(super) fn renamed_placeholders(old_key: &str, new_key: &str) -> Renames {
    let (before, now) = (placeholders(old_key), placeholders(new_key));
    let mut renames = Renames::default();
    if route(split_key(old_key).1) == route(split_key(new_key).1) {
        for (old, new) in before.iter().zip(&now).filter(|(old, new)| old != new) {
            // If names have changed places, either the names or the positions were wrong before.
            if now.contains(old) || before.contains(new) {
                renames.unsure.push(old.clone());
            } else {
                renames.pairs.push((old.clone(), new.clone()));
            }
        }
        return renames;
    }
    let lost: Vec<String> = before.iter().filter(|old| !now.contains(old)).cloned().collect();
    let gained: Vec<&String> = now.iter().filter(|new| !before.contains(new)).collect();
    let position = |names: &[String], name: &String| names.iter().position(|other| other == name);
    match (&lost[..], &gained[..]) {
        ([old], [new]) if position(&before, old) == position(&now, new) => {
            renames.pairs.push((old.clone(), (*new).clone()));
        }
        _ => renames.unsure = lost,
    }
    // Names may also change places while the path moves. Where one is added or removed, only their order can tell.
    let is_compared =
        |name: &&String| before.len() == now.len() || before.contains(name) && now.contains(name);
    let places = before.iter().filter(is_compared).zip(now.iter().filter(is_compared));
    let moved = places.filter(|(old, new)| old != new && now.contains(old));
    renames.unsure.extend(moved.map(|(old, _)| old.clone()));
    renames
}

#[cfg(test)]
mod tests {
    use Match::{Ambiguous, Gone, Moved, Same};

    use super::*;

    /// Each line is `METHOD /path`, perhaps followed by `=name`.
    fn matches(entries: &[&'static str], operations: &[&'static str]) -> Vec<Match> {
        let read = |lines: &[&'static str]| -> Vec<Identity<'static>> {
            let parts = lines.iter().map(|line| line.split('='));
            parts
                .map(|mut parts| Identity { key: parts.next().unwrap().into(), name: parts.next() })
                .collect()
        };
        match_entries(&read(entries), &read(operations))
    }

    #[test]
    fn an_operation_is_followed_by_its_route_or_its_name() {
        assert_eq!(matches(&["GET /a=old"], &["GET /a=new"]), [Same(0)]);
        assert_eq!(matches(&["GET /a/{x}"], &["PUT /a/{y}", "GET /a/{y}/"]), [Moved(1)]);
        assert_eq!(matches(&["GET /a/:x"], &["GET /a/{y}"]), [Moved(0)]);
        assert_eq!(matches(&["GET /a=one"], &["GET /b=two", "POST /c=one"]), [Moved(1)]);
        let entries = ["GET /a/{x}=one", "GET /a/{y}=two"];
        assert_eq!(matches(&entries, &["GET /a/{p}=two", "GET /a/{q}=one"]), [Moved(1), Moved(0)]);
    }

    #[test]
    fn nothing_is_followed_on_a_guess() {
        assert_eq!(matches(&["GET /a"], &["GET /b=one"]), [Gone]);
        assert_eq!(matches(&["GET /a/{x}"], &["GET /a/{y}", "GET /a/{z}"]), [Gone]);
        assert_eq!(matches(&["GET /a/{x}", "GET /a/{y}"], &["GET /a/{z}"]), [Gone, Gone]);
        assert_eq!(matches(&["GET /a/{x}=one"], &["GET /a/{y}=two", "GET /b=one"]), [Gone]);
        assert_eq!(matches(&["GET /a=one", "GET /b=two"], &["GET /b=one"]), [Gone, Ambiguous(0)]);
        let swapped = matches(&["GET /a=one", "GET /b=two"], &["GET /a=two", "GET /b=one"]);
        assert_eq!(swapped, [Ambiguous(0), Ambiguous(1)]);
    }

    #[test]
    fn a_placeholder_is_renamed_only_where_that_is_sure() {
        let renamed = |old, new| {
            let Renames { pairs, unsure } = renamed_placeholders(old, new);
            let pairs = pairs.into_iter().map(|(old, new)| format!("{old}>{new}"));
            pairs.chain(unsure.into_iter().map(|old| format!("{old}?"))).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(renamed("GET /{a}/{b}", "GET /{x}/{y}"), "a>x b>y");
        assert_eq!(renamed("GET /{a}/{b}", "GET /{b}/{a}"), "a? b?");
        assert_eq!(renamed("GET /{a}/{b}", "GET /v2/{a}/{y}"), "b>y");
        assert_eq!(renamed("GET /{a}/{b}", "GET /v2/{x}/{y}"), "a? b?");
        assert_eq!(renamed("GET /{a}/{b}", "GET /v2/{b}/{a}"), "a? b?");
        assert_eq!(renamed("GET /{a}/{b}", "GET /v2/{y}/{a}"), "b? a?");
        assert_eq!(renamed("GET /{a}/{b}", "GET /{version}/{b}/{a}"), "a? b?");
        assert_eq!(renamed("GET /{a}/{b}", "GET /{version}/{a}/x/{b}"), "");
    }
}
