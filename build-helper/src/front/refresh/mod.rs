//! Brings a policy up to date with its document, and keeps everything that the user wrote.
//!
//! It never exposes more than before. An entry follows its operation when that has moved, and an operation is
//! turned off wherever that cannot be done with certainty.

mod compare;
mod exposure;
mod fields;
mod moves;
mod patterns;
mod unrecorded;

use std::collections::{HashMap, HashSet};

use exposure::Restrictions;
use moves::{Identity, Match, Renames};
use oas_mcp_table::Risk;
use patterns::{LoosePatterns, subject};
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike, Value};
use unrecorded::Unrecorded;

use super::edit::{self, set};
use super::init::{RelativePath, document_location};
use super::inventory::{self, Inventory, Record};
use crate::base::options::Options;
use crate::base::text::mark_invisible;
use crate::base::{Error, Report};
use crate::compile::with_policy;
use crate::document::Source;
use crate::policy::{Entry, Policy, RiskRules, normalize_key, policy_error};

/// A policy's new text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Refreshed {
    /// The whole file.
    pub text: String,
    /// One line for each thing that differs.
    pub changes: Vec<String>,
    /// One line for each thing that deserves a look, and may always have been so.
    pub remarks: Vec<String>,
    /// Whether the text is worth writing even if nothing differs, since it records for the first time the tags
    /// that the policy's patterns depend on.
    pub records_tags: bool,
    /// Whether it is worth writing because it lists for the first time the operations under `x-ms-paths`.
    pub lists_extension_paths: bool,
}

/// Compares the policy that `source` or `options` names with its document, or with `source` if that is another
/// document. `relative` makes a path relative to the policy's folder.
///
/// # Errors
/// If the policy or the document cannot be read.
pub fn refresh(source: &Source, options: &Options, relative: RelativePath<'_>) -> Result<Refreshed, Error> {
    let outcome = with_policy(source, options, |session, report| {
        let (policy, options) = (&session.policy, &session.options);
        let inventory = inventory::take(session, report)?;
        refuse_repeated_entries(&policy.operations, report);
        report.checkpoint()?;
        let mut update = Update {
            policy,
            options,
            inventory: &inventory,
            restrictions: Restrictions::new(policy, options),
            unrecorded: Unrecorded::new(policy, options, &inventory.operations),
            text: edit::parse(session.policy_text()),
            appended: String::new(),
            lists_extension_paths: false,
            changes: Vec::new(),
            remarks: Vec::new(),
        };
        // What was fetched for the policy itself may have come from where its URL redirects to.
        if source.as_policy().is_none() && !options.is_policys_document {
            update.set_document(report.ok(document_location(source, relative))?);
        }
        update.update_settings();
        update.update_operations();
        Some(update.finish(session.policy_text().contains("\r\n")))
    })?;
    Ok(outcome.value)
}

/// Only the author knows which of two entries for one operation is meant.
fn refuse_repeated_entries(entries: &[Entry], report: &mut Report) {
    let mut keys = HashSet::new();
    for entry in entries {
        if !keys.insert(normalize_key(&entry.key)) {
            report.add(policy_error(entry.place, format!("`{}` is listed twice", entry.key)));
        }
    }
}

/// A policy's text while it is edited. Decisions are made from `policy`, which stays as it was read.
struct Update<'u> {
    policy: &'u Policy,
    options: &'u Options,
    inventory: &'u Inventory,
    restrictions: Restrictions<'u>,
    unrecorded: Unrecorded<'u>,
    text: DocumentMut,
    /// What goes after the file's last comment.
    appended: String,
    lists_extension_paths: bool,
    changes: Vec<String>,
    remarks: Vec<String>,
}

impl Update<'_> {
    fn finish(self, uses_crlf: bool) -> Refreshed {
        let text = format!("{}{}", self.text, self.appended).replace("\r\n", "\n");
        let mut records = self.policy.operations.iter().filter_map(|entry| entry.seen.as_ref());
        Refreshed {
            records_tags: self.restrictions.depend_on_tags() && records.any(|seen| seen.tags.is_none()),
            lists_extension_paths: self.lists_extension_paths,
            text: if uses_crlf { text.replace('\n', "\r\n") } else { text },
            changes: self.changes.iter().map(|change| mark_invisible(change)).collect(),
            remarks: self.remarks.iter().map(|remark| mark_invisible(remark)).collect(),
        }
    }

    fn set_document(&mut self, location: String) {
        if self.text.get("document").and_then(Item::as_str) != Some(&location) {
            self.changes.push(format!("changed  the document is now {location}"));
            set(self.text.as_table_mut(), "document", location);
        }
    }

    /// Updates the top-level keys. Newer rules for risk are no change, and are written only along with one.
    fn update_settings(&mut self) {
        let (before, now) = (self.policy.seen.as_ref().map(|seen| &*seen.server), self.inventory.server);
        let is_new_server = before != Some(now);
        if before.unwrap_or_default() != now {
            self.changes
                .push(format!("changed  server {}", compare::transition(before.unwrap_or_default(), now)));
        }
        if is_new_server || self.policy.risk_rules() != RiskRules::CURRENT {
            set(self.text.as_table_mut(), "seen", self.inventory.seen());
        }
        if self.policy.unlisted.is_none() {
            self.changes.push("changed  unlisted = \"off\", so that new operations stay off".to_owned());
            set(self.text.as_table_mut(), "unlisted", "off");
        }
    }

    fn update_operations(&mut self) {
        let (entries, operations) = (&self.policy.operations, &self.inventory.operations);
        let mut has_entry = vec![false; operations.len()];
        let routes: HashSet<String> =
            operations.iter().map(|operation| moves::route(&operation.key)).collect();
        let mut removed_keys = HashSet::new();
        let mut new_keys = HashMap::new();
        let mut all_renames = Vec::new();
        // This is the key of an entry that restricted its operation, which may now be any unlisted one.
        let mut lost_restriction = None;
        for (entry, found) in entries.iter().zip(match_entries(entries, operations)) {
            if matches!(found, Match::Gone | Match::Ambiguous(_)) && entry.restricts() {
                lost_restriction.get_or_insert(&entry.key);
            }
            let (Match::Same(at) | Match::Ambiguous(at) | Match::Moved(at)) = found else {
                self.changes.push(format!("removed  {} (its entry is kept as a comment)", entry.key));
                removed_keys.insert(normalize_key(&entry.key));
                self.exclude_from_raw_requests(entry, &routes);
                continue;
            };
            has_entry[at] = true;
            let renames = moves::renamed_placeholders(&entry.key, &operations[at].key);
            self.revise_entry(entry, &operations[at], found, &renames);
            if found == Match::Moved(at) {
                self.exclude_from_raw_requests(entry, &routes);
                new_keys.insert(normalize_key(&entry.key), operations[at].key.clone());
                all_renames.extend(renames.pairs);
            }
        }
        for name in edit::ENTRY_TABLES {
            if let Some(table) = edit::entry_table(&mut self.text, name) {
                self.appended.push_str(&edit::comment_out(table, &removed_keys));
                edit::rename_keys(table, |key| new_keys.get(&normalize_key(key)).cloned());
            }
        }
        // Where unlisted operations are on, each may need an entry that turns it off.
        let watches_all = self.policy.watch.is_empty() || !self.policy.turns_unlisted_off();
        let watched = LoosePatterns::parse(&self.policy.watch);
        let is_watched =
            |operation: &Record| watches_all || watched.matches(&subject(&operation.key, operation));
        // A policy that lists none of `x-ms-paths` may be from before those were read, so they are no change.
        let knows_extension =
            operations.iter().zip(&has_entry).any(|(each, has_entry)| each.is_extension && *has_entry);
        let unlisted = operations
            .iter()
            .zip(has_entry)
            .filter(|(each, has_entry)| !has_entry && !each.is_filtered_out() && is_watched(each));
        for (operation, _) in unlisted {
            if operation.is_extension && !knows_extension {
                self.remarks
                    .push(format!("note     {}: it stands under `x-ms-paths`, and is off", operation.key));
                self.write_entry(operation, false);
                self.lists_extension_paths = true;
            } else {
                let doubt = match lost_restriction {
                    Some(key) => Some(format!("it may be what `{key}` was")),
                    None => self.unrecorded.doubt_about_unlisted(operation, &all_renames),
                };
                self.add_entry(operation, doubt.as_deref());
            }
        }
    }

    /// Appends an entry. Where unlisted operations were on, it writes down what holds already, unless there is
    /// a `doubt` that it did.
    fn add_entry(&mut self, operation: &Record, doubt: Option<&str>) {
        let would_be_on =
            !self.policy.turns_unlisted_off() && operation.left_out.is_none() && !operation.is_broken;
        let state = if !would_be_on {
            "off".to_owned()
        } else if let Some(doubt) = doubt {
            format!("off, since {doubt}")
        } else if self.unrecorded.has_restrictions() {
            "on, as it is now; check that no restriction was meant for it".to_owned()
        } else {
            "on, as it was".to_owned()
        };
        self.changes.push(format!("added    {} ({}, {state})", operation.key, operation.assessment.risk));
        self.write_entry(operation, would_be_on && doubt.is_none());
    }

    fn write_entry(&mut self, operation: &Record, enabled: bool) {
        match edit::entry_table(&mut self.text, "inventory") {
            Some(inventory) => inventory[&operation.key] = Item::Value(operation.line(enabled)),
            None => self.appended.push_str(&operation.entry(enabled)),
        }
    }

    /// The API may still answer at a route that the document has dropped, where a raw request would now reach it.
    fn exclude_from_raw_requests(&mut self, entry: &Entry, documented_routes: &HashSet<String>) {
        let key = normalize_key(&entry.key);
        let (method, path) = moves::split_key(&key);
        let by_raw_request =
            self.options.raw_requests == Some(true) && Risk::of_method(method) <= self.options.highest_risk();
        let by_link = !self.options.links.is_empty() && method == "GET";
        let is_reachable = path.starts_with('/') && (by_raw_request || by_link);
        let mut arguments = entry.seen.iter().flat_map(|seen| &seen.arguments);
        let was_restricted = entry.restricts()
            || arguments.any(|name| self.restrictions.is_withheld_by_top_level(name, entry));
        if !is_reachable || !was_restricted || documented_routes.contains(&moves::route(&key)) {
            return;
        }
        if let Some(patterns) = self.text.entry("exclude").or_insert(Array::new().into()).as_array_mut() {
            self.changes.push(format!("changed  exclude has `{key}`, so that no raw request reaches it"));
            patterns.push(key);
        }
    }

    /// Updates everything in an entry but its key, now that its operation is `operation`.
    fn revise_entry(&mut self, entry: &Entry, operation: &Record, found: Match, renames: &Renames) {
        let rules = self.policy.risk_rules();
        let mut changes = Vec::new();
        let is_riskier = match &entry.seen {
            Some(seen) => compare::risk(seen, operation, rules, &mut changes),
            None => false,
        };
        let doubt = match found {
            Match::Ambiguous(_) => Some("another operation may have taken its place".to_owned()),
            _ => self.restrictions.doubt_about_listed(entry, operation, renames),
        };
        let doubt = match entry.seen {
            Some(_) => doubt,
            None => doubt.or_else(|| self.unrecorded.doubt_about_listed(entry, operation, renames)),
        };
        let must_be_off = is_riskier || doubt.is_some();
        changes.extend(doubt);

        let inherited = self.inherited_rules(entry, renames);
        let Some(table) = edit::entry(&mut self.text, &entry.key) else { return };
        if must_be_off && entry.enabled != Some(false) {
            changes.push("so it is turned off".to_owned());
            set(table, "enabled", false);
        }
        rename_arguments(table, renames);
        for (name, rule) in inherited {
            changes.push(format!("`{name}` takes the top-level rule for its old name"));
            if let Some(rules) =
                table.entry("arguments").or_insert(InlineTable::new().into()).as_table_like_mut()
            {
                set(rules, &name, rule);
            }
        }
        if let Some(seen) = &entry.seen {
            compare::interface(seen, operation, &mut changes);
        }
        let missing = fields::missing_fields(entry, operation, &self.inventory.reply_definitions);
        changes.extend(missing.changes);
        self.remarks.extend(missing.remarks.iter().map(|remark| format!("note     {}: {remark}", entry.key)));
        let has_risk_by_newer_rules = operation.assessment.under(rules) != operation.assessment.risk;
        let is_record_outdated = entry.seen.as_ref().is_none_or(|seen| {
            seen.tags.is_none() || seen.aliases != operation.aliases() || operation.was_taken_literally(seen)
        });
        if !changes.is_empty() || has_risk_by_newer_rules || is_record_outdated {
            let mut seen = operation.seen();
            if !missing.unlisted.is_empty() {
                seen.insert("unlisted", missing.unlisted.iter().collect());
            }
            set(table, "seen", seen);
        }

        let details = if changes.is_empty() { String::new() } else { format!(": {}", changes.join("; ")) };
        if matches!(found, Match::Moved(_)) {
            self.changes.push(format!("moved    {} -> {}{details}", entry.key, operation.key));
        } else if !changes.is_empty() {
            self.changes.push(format!("changed  {}{details}", entry.key));
        } else if entry.seen.is_none() {
            self.changes.push(format!("recorded {} for the first time", entry.key));
        }
    }

    /// Returns a copy of each top-level rule that withheld a renamed placeholder, with the placeholder's new name.
    fn inherited_rules(&self, entry: &Entry, renames: &Renames) -> Vec<(String, InlineTable)> {
        let copy_of = |name: &str| {
            let rule = self.text.get("arguments")?.get(name)?.as_table_like()?;
            let mut copy: InlineTable =
                rule.iter().filter_map(|(key, item)| Some((key, item.clone().into_value().ok()?))).collect();
            // This drops the comments, which an inline table cannot hold.
            copy.fmt();
            Some(copy)
        };
        let inherited =
            renames.pairs.iter().filter(|(old, _)| self.restrictions.is_withheld_by_top_level(old, entry));
        inherited.filter_map(|(old, new)| Some((new.clone(), copy_of(old)?))).collect()
    }
}

fn match_entries(entries: &[Entry], operations: &[Record]) -> Vec<Match> {
    let listed = entries.iter().map(|entry| Identity {
        key: normalize_key(&entry.key),
        name: entry.seen.as_ref().and_then(|seen| seen.name.as_deref()),
    });
    let current = operations.iter().map(|operation| Identity {
        key: normalize_key(&operation.key),
        name: operation.has_own_name.then_some(operation.name),
    });
    moves::match_entries(&listed.collect::<Vec<_>>(), &current.collect::<Vec<_>>())
}

/// Gives an entry's `arguments` and `exactly_one` the placeholders' new names.
fn rename_arguments(entry: &mut dyn TableLike, renames: &Renames) {
    if let Some(rules) = entry.get_mut("arguments").and_then(Item::as_table_like_mut) {
        // A rule that already has the new name would be overwritten, so then both stay as they are.
        let taken: Vec<String> = rules.iter().map(|(name, _)| name.to_owned()).collect();
        edit::rename_keys(rules, |old| renames.get(old).map(String::from).filter(|new| !taken.contains(new)));
    }
    let Some(groups) = entry.get_mut("exactly_one").and_then(Item::as_array_mut) else { return };
    for name in groups.iter_mut().filter_map(Value::as_array_mut).flat_map(Array::iter_mut) {
        if let Some(new) = name.as_str().and_then(|old| renames.get(old)) {
            let decor = name.decor().clone();
            *name = new.into();
            *name.decor_mut() = decor;
        }
    }
}
