//! Changes a policy's TOML, and keeps its comments, order and layout.

use std::collections::HashSet;
use std::fmt::Write;

use toml_edit::{DocumentMut, Item, Key, Table, TableLike, Value};

use crate::policy::normalize_key;

/// Parses the text of a policy that has been read before, and so is valid TOML.
pub(super) fn parse(policy: &str) -> DocumentMut {
    policy.parse().expect("the policy was parsed before")
}

/// The tables that hold operations' entries. Where both have one for an operation, the first counts.
pub(super) const ENTRY_TABLES: [&str; 2] = ["operations", "inventory"];

/// Returns the entry under this key.
pub(super) fn entry<'p>(policy: &'p mut DocumentMut, key: &str) -> Option<&'p mut dyn TableLike> {
    let holder = ENTRY_TABLES
        .into_iter()
        .find(|name| policy.get(name).is_some_and(|table| table.get(key).is_some()))?;
    policy.get_mut(holder)?.as_table_like_mut()?.get_mut(key)?.as_table_like_mut()
}

/// Returns the table that declares the tool of this name.
pub(super) fn declared_tool<'p>(policy: &'p mut DocumentMut, name: &str) -> Option<&'p mut dyn TableLike> {
    policy.get_mut("tools")?.as_table_like_mut()?.get_mut(name)?.as_table_like_mut()
}

/// Replaces a value, and leaves the comments above and beside it.
pub(super) fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    let mut value = value.into();
    match (table.get_mut(key), &value) {
        (Some(Item::Value(old)), _) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        // The user has spread an inline table over several lines, and it stays that way.
        (Some(Item::Table(old)), Value::InlineTable(new)) => {
            old.retain(|key, _| new.contains_key(key));
            for (key, member) in new {
                set(old, key, member.clone());
            }
        }
        _ => {
            table.insert(key, Item::Value(value));
        }
    }
}

/// Renames keys where they stand. `new_name` gives `None` for a key that stays.
pub(super) fn rename_keys(table: &mut dyn TableLike, new_name: impl Fn(&str) -> Option<String>) {
    if table.iter().all(|(key, _)| new_name(key).is_none()) {
        return;
    }
    // A table cannot change a key in place, so it is filled again in the same order.
    let members = table.iter().filter_map(|(key, item)| Some((table.key(key)?.clone(), item.clone())));
    let members: Vec<(Key, Item)> = members.collect();
    table.clear();
    for (old, item) in members {
        let key = match new_name(old.get()) {
            Some(name) => Key::new(name)
                .with_leaf_decor(old.leaf_decor().clone())
                .with_dotted_decor(old.dotted_decor().clone()),
            None => old,
        };
        table.entry_format(&key).or_insert(item);
    }
}

/// Returns one of the [`ENTRY_TABLES`]. If that is an inline table it becomes a full one, to which tables can be added.
pub(super) fn entry_table<'p>(policy: &'p mut DocumentMut, name: &str) -> Option<&'p mut Table> {
    let (mut key, item) = policy.get_key_value_mut(name)?;
    if let Some(inline) = item.as_value() {
        let above = key.leaf_decor().prefix().cloned().unwrap_or_default();
        let beside = inline.decor().suffix().cloned().unwrap_or_default();
        key.leaf_decor_mut().clear();
        let mut table = std::mem::take(item).into_table().ok()?;
        table.decor_mut().set_prefix(above);
        table.decor_mut().set_suffix(beside);
        *item = Item::Table(table);
    }
    item.as_table_mut()
}

/// Turns the entries with these normalized keys into comments. Each stays where the entry was if a table follows it. The others
/// are returned, to go at the end of the file.
pub(super) fn comment_out(operations: &mut Table, keys: &HashSet<String>) -> String {
    let (mut waiting, mut at_end) = (String::new(), String::new());
    let all: Vec<Key> = operations.iter().filter_map(|(key, _)| operations.key(key).cloned()).collect();
    for key in &all {
        let entry = &mut operations[key.get()];
        let is_removed = keys.contains(&normalize_key(key.get()));
        match entry.as_table_mut().filter(|table| !table.is_implicit() && !table.is_dotted()) {
            None => at_end.push_str(&std::mem::take(&mut waiting)),
            Some(table) if !is_removed && !waiting.is_empty() => {
                waiting.push_str(table.decor().prefix().and_then(|own| own.as_str()).unwrap_or_default());
                table.decor_mut().set_prefix(std::mem::take(&mut waiting));
            }
            Some(_) => {}
        }
        if is_removed {
            waiting.push_str(&as_comment(key, std::mem::take(entry)));
        }
    }
    operations.retain(|key, _| !keys.contains(&normalize_key(key)));
    at_end + &waiting
}

/// Returns an operation's entry as comment lines, under a line that says why.
fn as_comment(key: &Key, entry: Item) -> String {
    let mut operations = Table::new();
    operations.set_implicit(true);
    operations.insert_formatted(key, entry);
    let mut alone = DocumentMut::new();
    alone.insert("operations", Item::Table(operations));

    let mut comment = String::new();
    let mut heading = "# No longer in the document:\n";
    for line in alone.to_string().lines() {
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            _ = writeln!(comment, "{line}");
        } else {
            _ = writeln!(comment, "{heading}# {line}");
            heading = "";
        }
    }
    comment
}
