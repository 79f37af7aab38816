//! Tells an argument that a model has put in the wrong place from one that a client adds to every call.
//!
//! Leniency drops the second kind. A write that lost the first could do harm, as a DELETE without its filter would.

use std::borrow::Cow;
use std::collections::HashSet;

use oas_mcp_schema::{Kind, View};
use oas_mcp_table::text::nearest;
use serde_json::Value;

use super::reserved_arguments::names_credentials;
use crate::schema::ArgumentValidator;
use crate::types::Object;

/// Whether an unknown argument seems to be meant for something that `arguments` lack.
pub(super) fn seems_misplaced(
    name: &str,
    value: &Value,
    arguments: &Object,
    validator: &ArgumentValidator,
) -> bool {
    let (mut absent, mut lacking) = (Vec::new(), HashSet::new());
    let value = parsed(value);
    for argument in validator.inner().property_names() {
        let Some(schema) = validator.argument(argument) else { continue };
        let given = arguments.get(argument).unwrap_or(&Value::Null);
        if given.is_null() || given.as_object().is_some_and(Object::is_empty) {
            if could_take_whole(&schema, &value) {
                return true;
            }
            absent.push(argument);
            lacking.insert(argument.to_lowercase());
        }
        let fields = schema.possible_properties().into_iter().map(|(field, _)| field);
        lacking.extend(
            fields.filter(|field| given.get(field).is_none_or(Value::is_null)).map(str::to_lowercase),
        );
    }
    // Only arguments are matched loosely. Among a body's many fields, one is often close to a client's `action`.
    let is_lacking = |name: &str| lacking.contains(&name.to_lowercase()) || names_credentials(name);
    nearest(name, absent).is_some() || is_lacking(name) || has_member(&value, &is_lacking)
}

/// Models often write an object or a list as a string of JSON.
pub(crate) fn parsed(value: &Value) -> Cow<'_, Value> {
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
