//! Brings a policy up to date with its document, and keeps everything that the user wrote.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use oas_mcp_table::Risk;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::survey::{Operation, Survey, survey};
use crate::compile::{Error, run};
use crate::load::Source;
use crate::options::Options;
use crate::select::operation_key;
use crate::text::visible;

/// A policy's new text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Refreshed {
    /// The whole file.
    pub text: String,
    /// One line for each thing that differs. If there is none, nothing needs to be written.
    pub changes: Vec<String>,
}

/// Compares the policy of `source` or `options` with its document, or with `source` if that is another one.
/// `relative` makes a path relative to the policy's folder.
///
/// # Errors
/// If the policy or the document cannot be read.
///
/// # Panics
/// If neither names a policy.
pub fn refresh(
    source: &Source,
    options: &Options,
    relative: &dyn Fn(&Path) -> String,
) -> Result<Refreshed, Error> {
    let run = run(source, options, |files, policy, options, report| {
        let written = policy.text(files);
        let survey = survey(files, source, policy, options, report)?;
        let mut edit = Edit {
            document: written.parse().expect("it was parsed before"),
            appended: String::new(),
            changes: Vec::new(),
        };
        // What was fetched for the policy itself may have come from where its URL redirects to.
        if source.as_policy().is_none() && !options.is_policys_document {
            edit.relocate(
                super::init::location(source, relative).map_err(|finding| report.add(finding)).ok()?,
            );
        }
        edit.update(&survey, policy.turns_unlisted_off());
        let text = format!("{}{}", edit.document, edit.appended).replace("\r\n", "\n");
        let text = if written.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        Some(Refreshed { text, changes: edit.changes.iter().map(|change| visible(change)).collect() })
    });
    run.map(|(refreshed, ..)| refreshed)
}

struct Edit {
    document: DocumentMut,
    /// What goes after the file's last comment.
    appended: String,
    changes: Vec<String>,
}

impl Edit {
    fn relocate(&mut self, location: String) {
        if self.document.get("document").and_then(Item::as_str) != Some(&location) {
            self.changes.push(format!("changed  the document is now {location}"));
            set(self.document.as_table_mut(), "document", location);
        }
    }

    fn update(&mut self, survey: &Survey, is_pinned: bool) {
        let before = self.document.get("seen").map(|seen| text_at(seen, "server").to_owned());
        if before.as_deref() != Some(survey.server) {
            self.changes
                .push(format!("changed  server {}", turned(&before.unwrap_or_default(), survey.server)));
            set(self.document.as_table_mut(), "seen", InlineTable::from_iter([("server", survey.server)]));
        }
        if !self.document.contains_key("unlisted") {
            self.changes.push("changed  unlisted = \"off\", so that new operations stay off".to_owned());
            set(self.document.as_table_mut(), "unlisted", "off");
        }
        let mut unlisted: HashMap<&str, &Operation> =
            survey.operations.iter().map(|operation| (&*operation.key, operation)).collect();
        self.revise_entries(&mut unlisted);
        let added =
            survey.operations.iter().filter(|new| unlisted.contains_key(&*new.key) && !new.is_filtered_out());
        for operation in added {
            // Where unlisted operations were on, this writes down what holds already.
            let is_on = !is_pinned && operation.left_out.is_none() && !operation.is_broken;
            let state = if is_on { "on, as it was" } else { "off" };
            self.changes.push(format!("added    {} ({}, {state})", operation.key, operation.risk));
            self.appended.push_str(&operation.entry(is_on));
        }
    }

    /// Takes the operations that the policy lists out of `unlisted`.
    fn revise_entries(&mut self, unlisted: &mut HashMap<&str, &Operation>) {
        let Some((mut key, item)) = self.document.get_key_value_mut("operations") else { return };
        let above = key.leaf_decor().prefix().cloned().unwrap_or_default();
        if item.is_value() {
            key.leaf_decor_mut().clear();
        }
        // No table can be added to an inline one.
        let beside = item.as_value().and_then(|inline| inline.decor().suffix().cloned());
        let Ok(mut table) = std::mem::take(item).into_table() else { return };
        if let Some(beside) = beside {
            table.decor_mut().set_suffix(beside);
            table.decor_mut().set_prefix(above);
        }
        let Item::Table(entries) = item.or_insert(Item::Table(table)) else { return };
        let keys: Vec<String> = entries.iter().map(|(key, _)| key.to_owned()).collect();
        for (at, key) in keys.iter().enumerate() {
            if let Some(operation) = unlisted.remove(&*operation_key(key)) {
                let change = entries[key].as_table_like_mut().and_then(|entry| revise(entry, operation));
                self.changes.extend(change.map(|change| format!("changed  {key}: {change}")));
            } else if let Some((key, entry)) = entries.remove_entry(key) {
                self.changes.push(format!("removed  {} (its entry is kept as a comment)", key.get()));
                let comment = as_comment(&key, entry);
                // It stays where it was, under whatever heading stood above it.
                match keys
                    .get(at + 1)
                    .and_then(|next| entries[next].as_table_mut())
                    .filter(|next| !next.is_implicit() && !next.is_dotted())
                {
                    Some(next) => {
                        let own =
                            next.decor().prefix().and_then(|own| own.as_str()).unwrap_or_default().to_owned();
                        next.decor_mut().set_prefix(comment + &own);
                    }
                    None => self.appended.push_str(&comment),
                }
            }
        }
    }
}

/// Returns what changed, if anything did.
fn revise(entry: &mut dyn TableLike, operation: &Operation) -> Option<String> {
    let Some(seen) = entry.get("seen").cloned() else {
        set(entry, "seen", operation.seen());
        return Some("recorded for the first time".to_owned());
    };
    let mut changes = Vec::new();
    let risk = Risk::from_word(text_at(&seen, "risk")).unwrap_or_default();
    let is_newly_disabled =
        operation.is_disabled && seen.get("disabled").and_then(Item::as_bool) != Some(true);
    if risk != operation.risk {
        changes.push(format!("risk {risk} -> {}", operation.risk));
    }
    if is_newly_disabled {
        changes.push("the document disables it".to_owned());
    }
    if (operation.risk > risk || is_newly_disabled)
        && entry.get("enabled").and_then(Item::as_bool) != Some(false)
    {
        changes.push("so it is turned off".to_owned());
        set(entry, "enabled", false);
    }
    if text_at(&seen, "name") != operation.name {
        changes.push(format!("name {}", turned(text_at(&seen, "name"), operation.name)));
    }
    let before: Vec<&str> = seen
        .get("arguments")
        .and_then(Item::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let now: Vec<&str> = operation.arguments.iter().map(String::as_str).collect();
    let added = now.iter().filter(|name| !before.contains(name)).map(|name| format!("+{name}"));
    let names: Vec<String> = added
        .chain(before.iter().filter(|name| !now.contains(name)).map(|name| format!("-{name}")))
        .collect();
    if !names.is_empty() {
        changes.push(format!("arguments {}", names.join(" ")));
    } else if text_at(&seen, "shape") != operation.shape {
        changes.push("the types or constraints of its arguments".to_owned());
    }
    if text_at(&seen, "server") != operation.server {
        changes.push(format!("server {}", turned(text_at(&seen, "server"), operation.server)));
    }
    (!changes.is_empty()).then(|| {
        set(entry, "seen", operation.seen());
        changes.join("; ")
    })
}

fn text_at<'i>(item: &'i Item, key: &str) -> &'i str {
    item.get(key).and_then(Item::as_str).unwrap_or_default()
}

fn turned(before: &str, now: &str) -> String {
    [before, now].map(|text| if text.is_empty() { "(none)" } else { text }).join(" -> ")
}

/// Replaces a value, and leaves the comments above and beside it.
pub(super) fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    let mut value = value.into();
    match (table.get_mut(key), &value) {
        (Some(Item::Value(old)), _) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        (Some(Item::Table(old)), Value::InlineTable(new)) => {
            old.retain(|key, _| new.contains_key(key));
            new.iter().for_each(|(key, member)| set(old, key, member.clone()));
        }
        _ => _ = table.insert(key, Item::Value(value)),
    }
}

fn as_comment(key: &toml_edit::Key, entry: Item) -> String {
    let mut operations = Table::new();
    operations.set_implicit(true);
    operations.insert_formatted(key, entry);
    let mut alone = DocumentMut::new();
    alone.insert("operations", Item::Table(operations));
    let (mut comment, mut notice) = (String::new(), Some("# No longer in the document:\n"));
    for line in alone.to_string().lines() {
        let is_inert = line.trim().is_empty() || line.trim_start().starts_with('#');
        let lead = if is_inert { String::new() } else { format!("{}# ", notice.take().unwrap_or_default()) };
        _ = writeln!(comment, "{lead}{line}");
    }
    comment
}
