//! Drops what a client adds to every call, as n8n does, from the calls of a lenient server's search and script tools.

use rmcp::model::{CallToolResponse, ContentBlock};
use serde_json::Value;

use super::handwritten::Answer;
use crate::call::{note_on_dropped, parsed};
use crate::registry::Registry;
use crate::types::Object;

/// Returns the note on what was dropped. `known` names the arguments that the tool takes.
pub(super) fn drop_added(arguments: &mut Object, known: &[&str], registry: &Registry) -> Option<String> {
    // An argument that belongs inside `arguments` is still refused, so that the call does not go without it.
    let called = arguments.get("name").and_then(Value::as_str).and_then(|name| registry.find_generated(name));
    let called = called.filter(|_| known.contains(&"arguments"));
    let (inner, no_arguments) = (parsed(arguments.get("arguments").unwrap_or(&Value::Null)), Object::new());
    let inner = inner.as_object().unwrap_or(&no_arguments);
    let is_added = |&(name, value): &(&String, &Value)| {
        !known.contains(&name.as_str())
            && !name.starts_with('_')
            && called.is_none_or(|tool| tool.drops(name, value, inner))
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
