//! Words the question that the user is asked.

use oas_mcp_table::secret::looks_secret;
use oas_mcp_table::text::{abridged, visible};
use serde_json::Value;

use crate::types::Object;
use crate::upstream::ArgumentCredentials;

/// The most of one value that a question shows.
const MAX_VALUE_BYTES: usize = 500;

pub(super) fn question(tool: &str, arguments: &Object, credentials: &ArgumentCredentials) -> String {
    let mut lines = vec![format!("Allow {tool}? It may not be possible to undo.")];
    describe_members("", arguments, &mut lines);
    for (name, value) in &credentials.headers {
        let shown = if looks_secret(name, value) {
            "(a secret)".to_owned()
        } else {
            abridged(value, MAX_VALUE_BYTES)
        };
        lines.push(format!("{name}: {shown}"));
    }
    for (scheme, _) in &credentials.schemes {
        lines.push(format!("With the call's own credential for {scheme}."));
    }
    visible(&lines.join("\n"))
}

/// Each argument, and each field of a large one, has its own line and limit, so that a long one cannot push
/// another out of sight.
fn describe_members(parent_path: &str, members: &Object, lines: &mut Vec<String>) {
    for (name, value) in members {
        let path = format!("{parent_path}{}", abridged(&name.replace('\n', " "), 80));
        let text = value.to_string();
        if text.len() <= MAX_VALUE_BYTES {
            lines.push(format!("{path}: {text}"));
        } else if let Value::Object(inner) = value {
            describe_members(&format!("{path}."), inner, lines);
        } else {
            lines.push(format!("{path}: {} ({} bytes in all)", abridged(&text, MAX_VALUE_BYTES), text.len()));
        }
    }
}
