//! The fields of a form or a multipart body.

use oas_mcp_table::{Field, Style};
use serde_json::Value;

use super::style;

/// Returns how the field with this name is written.
pub(super) fn field<'f>(fields: &'f [Field], name: &str) -> &'f Field {
    let named = |name: &str| fields.iter().find(|field| field.name == name);
    named(name).or_else(|| named("*")).unwrap_or(&Field::DEFAULT)
}

/// Writes a field's value, as JSON if its content type or its shape calls for that. A form has no null, so null
/// becomes empty text.
pub(super) fn field_text(field: &Field, value: &Value) -> Result<String, &'static str> {
    if has_json_type(field) {
        return Ok(value.to_string());
    }
    match value {
        Value::Object(_) | Value::Array(_) if essence(field).ends_with("xml") => {
            Err("is sent as XML; give that as a string")
        }
        Value::Null => Ok(String::new()),
        _ => Ok(style::text(value).into_owned()),
    }
}

/// Whether a form writes this member as JSON, or as a list of JSON objects.
pub(crate) fn is_sent_as_json(fields: &[Field], name: &str, value: &Value) -> bool {
    let field = field(fields, name);
    let has_objects =
        value.is_object() || value.as_array().is_some_and(|items| items.iter().any(Value::is_object));
    match field.encoding {
        Some(encoding) => encoding.style == Style::Json,
        None => has_json_type(field) || has_objects,
    }
}

fn has_json_type(field: &Field) -> bool {
    essence(field).ends_with("/json") || essence(field).ends_with("+json")
}

fn essence(field: &Field) -> &str {
    field.content_type.split(';').next().unwrap_or_default().trim()
}
