//! `check --strict`: the flaws in parts of a document that no tool uses.

use std::collections::HashSet;

use crate::diagnostic::Report;
use crate::load::{Document, Node};
use crate::resolve::report_own_repeats;

/// Their values are data or prose, where a `$ref` is no reference that we could follow.
const OPAQUE: [&str; 7] = ["example", "default", "enum", "const", "value", "dataValue", "description"];
/// Their keys are names that the author chose, and not keywords.
const NAMED: [&str; 6] = ["properties", "responses", "schemas", "definitions", "parameters", "headers"];

/// Follows every reference of the document, in every file that they reach.
pub(crate) fn audit(document: &Document<'_>, report: &mut Report) {
    let mut pending: Vec<(&Node, bool)> = vec![(document.root(), false)];
    let mut seen = HashSet::new();
    while let Some((node, keys_are_names)) = pending.pop() {
        if !seen.insert(node.id()) {
            continue;
        }
        report_own_repeats(node, report);
        if let Some(reference) = node.get("$ref").filter(|reference| reference.as_str().is_some()) {
            match document.follow(node).and_then(|_| document.target(reference)) {
                Ok(target) => pending.push((target, false)),
                Err(finding) => _ = report.add(finding),
            }
        }
        let is_opaque = |key: &str, value: &Node| {
            OPAQUE.contains(&key) || key.starts_with("x-") || key == "examples" && value.as_list().is_some()
        };
        let members = node.entries().filter(|(key, value)| keys_are_names || !is_opaque(key, value));
        let members = members.map(|(key, value)| (value, !keys_are_names && NAMED.contains(&key)));
        let first = pending.len();
        pending.extend(members.chain(node.as_list().unwrap_or_default().iter().map(|item| (item, false))));
        pending[first..].reverse();
    }
}
