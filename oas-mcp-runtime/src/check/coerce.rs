//! Converts a string that holds JSON where the schema cannot take a string, and `7.0` where it wants `7`.

use serde_json::Value;

use super::explain::{Fault, Place};
use super::guide::{Guide, kind_of};
use crate::typed::whole;

/// Strings inside strings could otherwise nest without end.
const MAX_DEPTH: usize = 128;

pub(super) fn has_whole_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64() && number.as_f64().is_some_and(|number| number.fract() == 0.0)
        }
        Value::Array(items) => items.iter().any(has_whole_float),
        Value::Object(members) => members.values().any(has_whole_float),
        _ => false,
    }
}

/// Returns the integers that lost digits on their way here, and so cannot be sent.
pub(super) fn coerce(arguments: &mut Value, guide: &Guide<'_>) -> Vec<Fault> {
    let mut faults = Vec::new();
    visit(arguments, guide, &Place::Root, 0, &mut faults);
    faults
}

fn visit(value: &mut Value, guide: &Guide<'_>, place: &Place<'_>, depth: usize, faults: &mut Vec<Fault>) {
    if depth >= MAX_DEPTH {
        return;
    }
    if let Value::String(text) = value
        && guide.takes("string") == Some(false)
        && let Some(parsed) = parse(text).filter(|parsed| !parsed.is_null() && !parsed.is_string())
        && (parsed.is_number() || guide.takes(kind_of(&parsed)) != Some(false))
    {
        if guide.takes("number") != Some(false)
            && parsed
                .as_f64()
                .is_some_and(|number| parsed.is_f64() && digits(text) != digits(&format!("{number:e}")))
        {
            return faults.push(Fault::new(
                place,
                "has more digits than can be sent exactly; a number keeps about 16",
            ));
        }
        *value = parsed;
    }
    if value.is_f64()
        && let Some(number) = value.as_f64().filter(|number| number.fract() == 0.0)
        && guide.takes("number") == Some(false)
        && guide.takes("integer") == Some(true)
    {
        match whole(number) {
            Some(integer) => *value = integer.into(),
            None => faults.push(Fault::new(
                place,
                "is too large to be sent exactly; an integer must fit 64 bits and have no exponent",
            )),
        }
    }
    let around = if value.is_object() || value.is_array() { guide.around(value) } else { return };
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                visit(member, &around.member(name), &Place::Member(place, name), depth + 1, faults);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                visit(item, &around.item(index), &Place::Item(place, index), depth + 1, faults);
            }
        }
        _ => {}
    }
}

fn parse(text: &str) -> Option<Value> {
    match text.trim() {
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        text => serde_json::from_str(text).ok(),
    }
}

/// A number's significant digits.
fn digits(number: &str) -> String {
    let all: String =
        number.split(['e', 'E']).next().unwrap_or(number).chars().filter(char::is_ascii_digit).collect();
    all.trim_matches('0').to_owned()
}
