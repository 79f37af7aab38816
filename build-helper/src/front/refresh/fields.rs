//! Finds the reply fields that an entry names and the document does not have.

use crate::front::inventory::Record;
use crate::lower::Definitions;
use crate::policy::{Entry, Spanned};

#[derive(Default)]
pub(super) struct MissingFields {
    /// The paths of `pick` and `image` that fit nothing. They are recorded, so that each is reported once.
    pub unlisted: Vec<String>,
    pub changes: Vec<String>,
    /// What is said of an entry from 0.1.0. That release let an entry pick a field which the document never had,
    /// so this need not be a change.
    pub remarks: Vec<String>,
}

pub(super) fn missing_fields(entry: &Entry, operation: &Record, definitions: &Definitions) -> MissingFields {
    let mut missing = MissingFields::default();
    if entry.enabled == Some(false) {
        return missing;
    }
    let is_missing = |path: &&Spanned<String>| operation.replies.missing_field(path, definitions).is_some();
    let sentence = |path: &str, key: &str| format!("the reply has no `{path}`, which `{key}` names");
    for (key, paths) in [("omit", &entry.omit), ("base64_text", &entry.base64_text.reply)] {
        let stale = paths.iter().filter(is_missing);
        missing.changes.extend(stale.map(|path| format!("{}; correct that by hand", sentence(path, key))));
    }
    for (key, paths) in [("pick", entry.picked()), ("image", entry.image.as_slice())] {
        for path in paths.iter().filter(is_missing) {
            missing.unlisted.push(path.value.clone());
            match &entry.seen {
                Some(seen) if seen.unlisted.contains(path) => {}
                Some(seen) if seen.tags.is_none() => missing.remarks.push(sentence(path, key)),
                _ => missing.changes.push(sentence(path, key)),
            }
        }
    }
    missing
}
