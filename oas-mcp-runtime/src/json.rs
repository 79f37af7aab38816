//! Readings of a JSON value that several stages share.

use serde_json::Value;

/// The items of a list, or any other value as the only one.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
