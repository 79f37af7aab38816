//! Drops what a client adds to every call, as n8n does, from the calls of a lenient server's search and script tools.

use rmcp::model::{CallToolResponse, ContentBlock};
use serde_json::Value;

use super::handwritten::Answer;
use crate::call::{is_added_by_n8n, note_on_dropped, parsed};
use crate::registry::Registry;
use crate::types::Object;

/// Drops them from a call of a search tool, or of the `describe_tool` that goes with scripts. `known` names the
/// arguments that the tool takes. It returns the note on what was dropped.
pub(super) fn drop_added(arguments: &mut Object, known: &[&str], registry: &Registry) -> Option<String> {
    let called = arguments.get("name").and_then(Value::as_str).and_then(|name| registry.find_generated(name));
    let Some(called) = called.filter(|_| known.contains(&"arguments")) else {
        return drop_unknown(arguments, known, |_, _| true);
    };
    // An argument that belongs inside `arguments` is still refused, so that the call does not go without it.
    let outer = arguments.clone();
    let (inner, no_arguments) = (parsed(outer.get("arguments").unwrap_or(&Value::Null)), Object::new());
    let inner = inner.as_object().unwrap_or(&no_arguments);
    drop_unknown(arguments, known, |name, value| {
        called.is_lenient() && is_added_by_n8n(name, &outer) || called.drops(name, value, inner)
    })
}

/// Does the same for a tool that runs a script. One that may write must not ignore an argument such as `dryRun`.
#[cfg(feature = "scripts")]
pub(super) fn drop_added_to_script(
    arguments: &mut Object,
    known: &[&str],
    risk: oas_mcp_table::Risk,
) -> Option<String> {
    let given = arguments.clone();
    drop_unknown(arguments, known, |name, _| {
        risk == oas_mcp_table::Risk::Read || is_added_by_n8n(name, &given)
    })
}

fn drop_unknown(
    arguments: &mut Object,
    known: &[&str],
    may_drop: impl Fn(&str, &Value) -> bool,
) -> Option<String> {
    let is_added = |&(name, value): &(&String, &Value)| {
        !known.contains(&name.as_str()) && !name.starts_with('_') && may_drop(name, value)
    };
    let added: Vec<String> = arguments.iter().filter(is_added).map(|(name, _)| name.clone()).collect();
    arguments.retain(|name, _| !added.contains(name));
    note_on_dropped(&added)
}

pub(super) fn with_note(mut answer: Answer, note: Option<String>) -> Answer {
    if let Ok(CallToolResponse::Complete(result)) = &mut answer {
        result.content.extend(note.map(ContentBlock::text));
    }
    answer
}
