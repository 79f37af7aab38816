//! Converts a string that holds JSON where the schema takes no string, `7` where it wants `"7"`, and
//! `7.0` where it wants `7`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cursor::Cursor;
use crate::kind::Kind;
use crate::number::{
    exact_integer, expose_rounding, may_be_rounded_integer, shortest_digits, significant_digits,
};
use crate::violation::{Location, Violation};

/// Strings inside strings could otherwise nest without end.
const MAX_DEPTH: usize = 128;

const TOO_MANY_DIGITS: &str = "has more digits than can be sent exactly; a number keeps about 16";
const TOO_LARGE_INTEGER: &str =
    "is too large to be sent exactly; an integer must fit 64 bits and have no exponent";
const ROUNDED: &str =
    "is too large to be sent exactly; beyond 64 bits, a number keeps at most 15 significant digits";

/// Whether the value holds a number such as `7.0`, which may need converting or refusing even though it is valid.
pub(crate) fn has_whole_float(value: &Value) -> bool {
    any_whole_float(value, &|_| true)
}

fn any_whole_float(value: &Value, test: &impl Fn(f64) -> bool) -> bool {
    match value {
        Value::Number(_) => whole_float(value).is_some_and(test),
        Value::Array(items) => items.iter().any(|item| any_whole_float(item, test)),
        Value::Object(members) => members.values().any(|member| any_whole_float(member, test)),
        _ => false,
    }
}

fn whole_float(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0)
}

/// What converting a value has met.
#[derive(Default)]
pub(crate) struct Found {
    /// There is one for each number that cannot be sent exactly.
    pub violations: Vec<Violation>,
    /// The root's members in which a number has become a string.
    pub stringified: BTreeSet<String>,
}

/// Converts the value in place. At the `trusted` paths the value is believed over the schema, so nothing there becomes
/// a string.
pub(crate) fn coerce(value: &mut Value, cursor: &Cursor<'_>, trusted: &[String]) -> Found {
    let mut found = Found::default();
    visit(value, cursor, &Location::Root, 0, trusted, &mut found);
    found
}

fn root_member<'l>(location: &'l Location<'_>) -> Option<&'l str> {
    match location {
        Location::Root => None,
        Location::Member(Location::Root, name) => Some(name),
        Location::Member(parent, _) | Location::Item(parent, _) => root_member(parent),
    }
}

fn visit(
    value: &mut Value,
    cursor: &Cursor<'_>,
    location: &Location<'_>,
    depth: usize,
    trusted: &[String],
    found: &mut Found,
) {
    if depth >= MAX_DEPTH {
        if any_whole_float(value, &may_be_rounded_integer) {
            found.violations.push(Violation::too_deep());
        }
        return;
    }
    if is_wanted_as_string(value, cursor)
        && !trusted.iter().any(|path| Violation::new(location, "").touches(path))
    {
        found.stringified.extend(root_member(location).filter(|_| value.is_number()).map(String::from));
        *value = value.to_string().into();
    }
    if let Err(problem) = convert_string(value, cursor).and_then(|()| convert_float(value, cursor)) {
        found.violations.push(Violation::new(location, problem));
    }
    if !value.is_object() && !value.is_array() {
        return;
    }
    let cursor = cursor.expand(value);
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                visit(
                    member,
                    &cursor.member(name),
                    &Location::Member(location, name),
                    depth + 1,
                    trusted,
                    found,
                );
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                visit(item, &cursor.item(index), &Location::Item(location, index), depth + 1, trusted, found);
            }
        }
        _ => {}
    }
}

/// A fraction is never converted, since `1.10` has lost a digit by now. A boolean is only where its word is listed.
fn is_wanted_as_string(value: &Value, cursor: &Cursor<'_>) -> bool {
    let kind = Kind::of(value);
    let lists_words =
        || cursor.expand(value).first_choice().is_some_and(|first| first == "true" || first == "false");
    (kind == Kind::Integer || kind == Kind::Boolean && lists_words())
        && cursor.refuses(kind)
        && cursor.takes(Kind::String)
}

fn convert_string(value: &mut Value, cursor: &Cursor<'_>) -> Result<(), &'static str> {
    let Some(text) = value.as_str().filter(|_| cursor.refuses(Kind::String)) else { return Ok(()) };
    let Some(parsed) = parse(text) else { return Ok(()) };
    let kind = Kind::of(&parsed);
    let is_wanted = match kind {
        Kind::Null | Kind::String => false,
        // A number is converted even if it is of the wrong sort, since the message about it is then clearer.
        Kind::Integer | Kind::Number => true,
        Kind::Boolean | Kind::Object | Kind::Array => !cursor.refuses(kind),
    };
    if !is_wanted {
        return Ok(());
    }
    let lost_digits = |number| significant_digits(text) != shortest_digits(number);
    if kind == Kind::Number && !cursor.refuses(Kind::Number) && parsed.as_f64().is_some_and(lost_digits) {
        return Err(TOO_MANY_DIGITS);
    }
    *value = parsed;
    Ok(())
}

fn convert_float(value: &mut Value, cursor: &Cursor<'_>) -> Result<(), &'static str> {
    let Some(number) = whole_float(value) else { return Ok(()) };
    if cursor.refuses(Kind::Number) && cursor.takes(Kind::Integer) {
        *value = exact_integer(number).ok_or(TOO_LARGE_INTEGER)?.into();
    } else if may_be_rounded_integer(number) {
        return Err(ROUNDED);
    }
    Ok(())
}

/// Parses JSON, and Python's booleans, which models write too.
fn parse(text: &str) -> Option<Value> {
    match text.trim() {
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        text => serde_json::from_slice(&expose_rounding(text.as_bytes())).ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Returns the coerced value as text, or the first violation.
    fn coerced(schema: &Value, given: &str) -> String {
        let root = json!({"properties": {"a": schema}});
        let mut value = json!({"a": serde_json::from_str::<Value>(given).unwrap()});
        let found = coerce(&mut value, &Cursor::new(&root, &root), &[]).violations;
        found.first().map_or_else(|| value["a"].to_string(), ToString::to_string)
    }

    #[test]
    fn a_value_is_converted_only_where_its_own_type_is_refused() {
        for (schema, given, wanted) in [
            (json!({"type": "integer"}), r#"" 7 ""#, "7"),
            (json!({"type": "integer"}), "7.0", "7"),
            (json!({"type": "number"}), "7.0", "7.0"),
            (json!({"type": "boolean"}), r#""True""#, "true"),
            (json!({"type": "array", "items": {"type": "integer"}}), r#""[\"1\"]""#, "[1]"),
            (json!({"type": ["integer", "string"]}), r#""7""#, r#""7""#),
            (json!({"type": ["integer", "null"]}), r#""null""#, r#""null""#),
            (json!({}), r#""7""#, r#""7""#),
            (json!({"type": "string"}), "-18446744073709551", r#""-18446744073709551""#),
            (json!({"items": {"enum": ["1", "2"]}}), "[2]", r#"["2"]"#),
            (json!({"type": "string"}), "1.10", "1.1"),
            (json!({"type": ["string", "number"]}), "7", "7"),
            (json!({"enum": ["true", "false"]}), "false", r#""false""#),
            (json!({"type": "string"}), "false", "false"),
        ] {
            assert_eq!(coerced(&schema, given), wanted, "{schema} {given}");
        }
    }

    #[test]
    fn an_integer_beyond_64_bits_is_refused_wherever_it_stands() {
        for huge in ["18446744073709551616", "-9223372036854775809", "123456789012345678901"] {
            assert_eq!(coerced(&json!({"type": "number"}), huge), format!("`a` {ROUNDED}"));
            assert_eq!(coerced(&json!({}), &format!(r#"{{"b": [{huge}]}}"#)), format!("`a.b[0]` {ROUNDED}"));
        }
        let in_a_string = coerced(&json!({"type": "array"}), r#""[100000000000000000001]""#);
        assert_eq!(in_a_string, format!("`a[0]` {ROUNDED}"));
        for exact in ["18446744073709551615", "-9223372036854775808", "6.02e23", "1e21", "-1.5e300"] {
            let wanted: Value = exact.parse().unwrap();
            assert_eq!(coerced(&json!({"type": "number"}), exact), wanted.to_string());
        }
        let mut deep = (0..2 * MAX_DEPTH).fold(json!(2_f64.powi(64)), |inner, _| json!([inner]));
        assert_eq!(
            coerce(&mut deep, &Cursor::new(&json!({}), &Value::Null), &[]).violations,
            [Violation::too_deep()]
        );
    }

    #[test]
    fn a_number_that_becomes_a_string_is_reported_although_a_string_becomes_a_number() {
        let body = json!({"properties": {"zip": {"type": "string"}, "count": {"type": "integer"}}});
        let root = json!({"properties": {"body": body, "page": {"type": "integer"}}});
        let mut value = json!({"body": {"zip": 1234, "count": "7"}, "page": "2"});
        assert_eq!(
            coerce(&mut value, &Cursor::new(&root, &root), &[]).stringified,
            ["body".to_owned()].into()
        );
    }

    #[test]
    fn a_conversion_never_loses_digits() {
        assert!(
            coerced(&json!({"type": "number"}), r#""0.12345678901234567891""#).ends_with(TOO_MANY_DIGITS)
        );
        assert!(coerced(&json!({"type": "integer"}), "1e18").ends_with(TOO_LARGE_INTEGER));
    }
}
