//! The raw request tools, one for each risk so that a client's approval prompts still mean something.

use oas_mcp_table::{Risk, Security, Tool};
use serde_json::{Value, json};

use super::leak;

pub(super) fn tool(name: &str, risk: Risk, security: &'static Security) -> (Tool, Value) {
    let (title, methods): (_, &[&str]) = match risk {
        Risk::Read => ("Read any path", &["GET", "HEAD", "OPTIONS"]),
        Risk::Write => ("Write to any path", &["POST", "PUT", "PATCH", "GET"]),
        Risk::Destructive => ("Delete at any path", &["DELETE", "POST", "PUT", "PATCH", "GET"]),
    };
    let mut schema = json!({
        "type": "object",
        "properties": {
            "method": {"type": "string", "enum": methods},
            "path": {"type": "string", "description": "What follows the base URL, from its `/`, with no query."},
            "query": {"type": "object", "description": "A list repeats its name."},
        },
        "required": ["method", "path"],
        "additionalProperties": false,
    });
    if risk != Risk::Read {
        schema["properties"]["body"] = json!({"description": "Sent as JSON."});
    }
    let tool = Tool {
        name: leak(name),
        title,
        description: leak(format!("Sends a {risk} request to a path of the API that no other tool covers.")),
        method: Tool::ANY_METHOD,
        path: "/*",
        risk,
        security,
        ..Tool::DEFAULT
    };
    (tool, schema)
}

/// A pattern is written over the document's paths, and a raw request has values in place of their placeholders.
pub(super) fn for_any_value(pattern: &str) -> String {
    if pattern.starts_with("re:") {
        return pattern.to_owned();
    }
    let pieces = pattern.split('{').map(|piece| piece.rsplit('}').next().unwrap_or(piece));
    pieces.collect::<Vec<_>>().join("*")
}
