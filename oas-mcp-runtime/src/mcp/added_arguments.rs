//! Drops what a client adds to every call, as n8n does, from the calls of a lenient server's search and script tools.

use std::cell::OnceCell;

use rmcp::model::{CallToolResponse, ContentBlock};
use serde_json::Value;

use super::handwritten::Answer;
use super::search_tools::inner_arguments;
use crate::call::{drop_arguments, is_added_by_n8n};
use crate::registry::Registry;
use crate::types::Object;

/// Drops them from a call of a search tool, or of the `describe_tool` that goes with scripts. `known` names the
/// arguments that the tool takes. It returns the note on what was dropped.
pub(super) fn drop_added(arguments: &mut Object, known: &[&str], registry: &Registry) -> Option<String> {
    let called = arguments.get("name").and_then(Value::as_str).and_then(|name| registry.find_generated(name));
    let Some(called) = called.filter(|_| known.contains(&"arguments")) else {
        return drop_unknown(arguments, known, |_, _, _| true);
    };
    // An argument that belongs inside `arguments` is still refused, so that the call does not go without it.
    let inner = OnceCell::new();
    drop_unknown(arguments, known, |name, value, outer| {
        if called.is_lenient() && is_added_by_n8n(name, outer) {
            return true;
        }
        let read_inner = || outer.get("arguments").cloned().and_then(inner_arguments).unwrap_or_default();
        called.drops(name, value, inner.get_or_init(read_inner))
    })
}

/// Does the same for a tool that runs a script. One that may write must not ignore an argument such as `dryRun`.
#[cfg(feature = "scripts")]
pub(super) fn drop_added_to_script(
    arguments: &mut Object,
    known: &[&str],
    risk: oas_mcp_table::Risk,
) -> Option<String> {
    drop_unknown(arguments, known, |name, _, all| {
        risk == oas_mcp_table::Risk::Read || is_added_by_n8n(name, all)
    })
}

fn drop_unknown(
    arguments: &mut Object,
    known: &[&str],
    may_drop: impl Fn(&str, &Value, &Object) -> bool,
) -> Option<String> {
    drop_arguments(arguments, |name, value, all| {
        !known.contains(&name) && !name.starts_with('_') && may_drop(name, value, all)
    })
}

pub(super) fn with_note(mut answer: Answer, note: Option<String>) -> Answer {
    if let Ok(CallToolResponse::Complete(result)) = &mut answer {
        result.content.extend(note.map(ContentBlock::text));
    }
    answer
}
