//! Tells an argument that a model has put in the wrong place from one that a client adds to every call.
//!
//! Leniency drops the second kind. A write that lost the first could do harm, as a DELETE without its filter would.

use std::borrow::Cow;
use std::collections::HashSet;

use oas_mcp_schema::{Kind, View};
use oas_mcp_table::text::nearest;
use oas_mcp_table::{Risk, Tool};
use serde_json::Value;

use super::filters::may_change_many;
use super::reserved_arguments::names_credentials;
use crate::schema::ArgumentValidator;
use crate::types::Object;

/// n8n adds these to every call.
const ADDED_BY_N8N: [&str; 4] = ["action", "chatInput", "sessionId", "toolCallId"];

/// Whether a call comes from n8n, and this is one of the arguments that n8n adds.
pub(crate) fn is_added_by_n8n(name: &str, arguments: &Object) -> bool {
    ADDED_BY_N8N.contains(&name) && arguments.contains_key("toolCallId")
}

/// Whether a tool can do without an argument that it does not know.
pub(super) fn is_harmless_to_drop(
    name: &str,
    value: &Value,
    arguments: &Object,
    tool: &Tool,
    validator: &ArgumentValidator,
) -> bool {
    if tool.risk == Risk::Read || is_added_by_n8n(name, arguments) {
        return true;
    }
    // Any name at all may have been meant as a filter, a limit or a dry run.
    let could_lose_data =
        tool.risk == Risk::Destructive || tool.method == Tool::ANY_METHOD || may_change_many(tool);
    !could_lose_data && !seems_misplaced(name, value, arguments, tool, validator)
}

/// Whether an unknown argument seems to be meant for something that `arguments` lack.
fn seems_misplaced(
    name: &str,
    value: &Value,
    arguments: &Object,
    tool: &Tool,
    validator: &ArgumentValidator,
) -> bool {
    let value = parsed(value);
    // The schema omits what the server hides or fills, but a model may still try to set that.
    let withheld = tool
        .params
        .iter()
        .map(|param| param.argument)
        .filter(|argument| validator.argument(argument).is_none());
    let (mut absent_arguments, mut absent_fields): (Vec<&str>, Vec<&str>) = (withheld.collect(), Vec::new());
    for argument in validator.inner().property_names() {
        let Some(schema) = validator.argument(argument) else { continue };
        let fields = schema.possible_properties().into_iter().map(|(field, _)| field);
        match arguments.get(argument).unwrap_or(&Value::Null) {
            Value::Object(given) if !given.is_empty() => {
                absent_fields.extend(fields.filter(|field| given.get(*field).is_none_or(Value::is_null)));
            }
            Value::Null | Value::Object(_) if could_take_whole(&schema, &value) => return true,
            Value::Null | Value::Object(_) => {
                absent_arguments.push(argument);
                absent_fields.extend(fields);
            }
            // An object that is given as a string of JSON may lack any of its fields.
            Value::String(_) => absent_fields.extend(fields),
            _ => {}
        }
    }
    let absent: HashSet<String> =
        absent_arguments.iter().chain(&absent_fields).map(|name| name.to_lowercase()).collect();
    let is_absent = |name: &str| absent.contains(&name.to_lowercase()) || names_credentials(name);
    // Only arguments are matched loosely. Among a body's many fields, some name is close to almost any other.
    nearest(name, absent_arguments).is_some() || is_absent(name) || has_member(&value, &is_absent)
}

/// Models often write an object or a list as a string of JSON.
fn parsed(value: &Value) -> Cow<'_, Value> {
    let json = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    json.filter(|json| json.is_object() || json.is_array()).map_or(Cow::Borrowed(value), Cow::Owned)
}

/// Whether the schema could take this object or list, and has no names of fields to recognise it by.
fn could_take_whole(schema: &View<'_>, value: &Value) -> bool {
    let kind = match value {
        Value::Object(_) => Kind::Object,
        Value::Array(_) => Kind::Array,
        _ => return false,
    };
    let takes_anything = schema.any_branch(&|view| view.kinds().is_empty() && view.branches().is_empty());
    schema.possible_properties().is_empty() && (takes_anything || schema.may_be(kind))
}

/// Whether a member at any depth has a name that passes the test.
fn has_member(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Object(members) => members.iter().any(|(name, value)| test(name) || has_member(value, test)),
        Value::Array(items) => items.iter().any(|item| has_member(item, test)),
        _ => false,
    }
}
