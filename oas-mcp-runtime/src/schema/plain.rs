//! What [`Schemas::Plain`](crate::Schemas::Plain) changes in one schema, besides writing references in place.

use serde_json::{Value, json};

use crate::typed::Object;

/// Gemini refuses a tool whose `maxItems` add up to much.
const MAX_LISTED_ITEMS: u64 = 20;

pub(super) fn simplify(schema: &mut Object) {
    schema.retain(|key, value| key != "maxItems" || value.as_u64() <= Some(MAX_LISTED_ITEMS));
    let Some(Value::Array(types)) = schema.get("type").cloned() else { return };
    if schema.contains_key("anyOf") {
        return schema.retain(|key, _| key != "type");
    }
    let mut branches: Vec<Value> = types.iter().map(|name| json!({"type": name})).collect();
    schema.retain(|key, value| {
        let owner = match key.as_str() {
            "type" => return false,
            "items" | "prefixItems" => "array",
            "properties" | "required" | "additionalProperties" | "patternProperties" => "object",
            _ => return true,
        };
        let Some(branch) = branches.iter_mut().find(|branch| branch["type"] == owner) else { return true };
        branch[key] = value.take();
        false
    });
    schema.insert("anyOf".into(), branches.into());
}
