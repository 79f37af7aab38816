//! Checks a hand-written tool's arguments. Its schema is the app's, so it is first brought into the validator's dialect.

use std::collections::HashSet;

use oas_mcp_schema::{SubschemaShape, Validator, Walker, subschemas};
use oas_mcp_table::DEFINITION_PREFIX;
use serde_json::{Value, json};

use super::validation::{describe_unlisted, invalid};
use crate::types::{Failure, Object};

/// The root's name among the definitions. No Rust type has it.
const ROOT: &str = "(arguments)";

pub(crate) struct HandwrittenValidator(Validator);

impl HandwrittenValidator {
    /// An error names what cannot be checked without the risk of refusing a valid value.
    pub fn new(schema: &Object) -> Result<Self, String> {
        let mut schema = Value::Object(schema.clone());
        let mut found = Found::default();
        translate(&mut schema, &mut found);
        if found.has_one_of && found.has_negation {
            return Err("it has `oneOf` together with `not`, `if` or `maxContains`".to_owned());
        }
        if found.refers_to_root {
            let mut root = schema.clone();
            root.as_object_mut().and_then(|keywords| keywords.remove("$defs"));
            if schema.get("$defs").is_some_and(|definitions| !definitions.is_object()) {
                return Err("its `$defs` is not an object".to_owned());
            }
            schema["$defs"][ROOT] = root;
        }
        let mut names = schema["$defs"].as_object().into_iter().flat_map(Object::keys);
        if let Some(name) = names.find(|name| is_circular(name, &schema)) {
            return Err(format!("`{name}` is defined as itself"));
        }
        Validator::new(schema).map(Self)
    }

    /// Corrects what models commonly get wrong, and names any arguments that the schema does not list.
    pub fn check(&self, arguments: &mut Option<Object>) -> Result<Option<String>, Failure> {
        let given = Value::Object(arguments.clone().unwrap_or_default());
        let mut corrected = given.clone();
        let checked = match self.0.coerce_and_validate(&mut corrected) {
            Ok(()) => corrected,
            // Coercion also refuses a number that an API could not be sent exactly, which is no concern here.
            Err(_) if self.0.is_valid(&given) => given,
            Err(violations) => return Err(invalid(&violations)),
        };
        let unlisted = describe_unlisted("", self.0.unlisted(&checked));
        if let (Some(arguments), Value::Object(checked)) = (arguments, checked) {
            *arguments = checked;
        }
        Ok(unlisted)
    }
}

#[derive(Default)]
struct Found {
    refers_to_root: bool,
    /// `oneOf` becomes `anyOf`, which accepts more.
    has_one_of: bool,
    /// Whether a keyword may refuse a value because a schema inside it accepts more.
    has_negation: bool,
}

/// A keyword that this does not know stays, so that the validator refuses the schema.
fn translate(schema: &mut Value, found: &mut Found) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| match keyword.as_str() {
        "$schema" | "$comment" => false,
        "uniqueItems" => *value != false,
        _ => !keyword.starts_with("x-"),
    });
    if let Some(reference) = keywords.get_mut("$ref").filter(|reference| **reference == "#") {
        *reference = format!("{DEFINITION_PREFIX}{ROOT}").into();
        found.refers_to_root = true;
    }
    if let Some(branches) = keywords.remove("oneOf") {
        found.has_one_of = true;
        if !keywords.contains_key("anyOf") {
            keywords.insert("anyOf".to_owned(), branches);
        } else if let Value::Array(all) = keywords.entry("allOf").or_insert_with(|| json!([])) {
            all.push(json!({"anyOf": branches}));
        }
    }
    for (keyword, value) in keywords {
        found.has_negation |= matches!(keyword.as_str(), "not" | "if" | "maxContains");
        let shape = if keyword == "$defs" { Some(SubschemaShape::Map) } else { SubschemaShape::of(keyword) };
        match (shape, value) {
            (Some(SubschemaShape::One), inner) => translate(inner, found),
            (Some(SubschemaShape::List), Value::Array(list)) => {
                for inner in list {
                    translate(inner, found);
                }
            }
            (Some(SubschemaShape::Map), Value::Object(map)) => {
                for inner in map.values_mut() {
                    translate(inner, found);
                }
            }
            _ => {}
        }
    }
}

/// Whether a definition reaches itself without passing through a property or an item, which the dialect forbids.
fn is_circular(name: &str, root: &Value) -> bool {
    const SAME_VALUE: [&str; 7] = ["allOf", "anyOf", "not", "if", "then", "else", "dependentSchemas"];
    let (mut pending, mut seen) = (vec![&root["$defs"][name]], HashSet::new());
    while let Some(schema) = pending.pop() {
        let inner = subschemas(schema).filter(|(keyword, _)| SAME_VALUE.contains(keyword));
        pending.extend(inner.map(|(_, inner)| inner));
        let target = Walker::new(root).target(schema).filter(|target| seen.insert(target.name));
        pending.extend(target.map(|target| target.schema));
    }
    seen.contains(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn validator(schema: &Value) -> Result<HandwrittenValidator, String> {
        HandwrittenValidator::new(schema.as_object().unwrap())
    }

    #[test]
    fn a_translated_schema_accepts_what_its_original_does() {
        let validator = validator(&json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "properties": {
                "x-name": {"type": "string", "x-order": 1},
                "oneOf": {"oneOf": [{"const": 1}, {"const": 2}], "anyOf": [{"const": 2}, {"const": 3}]},
                "children": {"items": {"$ref": "#"}, "uniqueItems": false},
                "mass": {"type": "number"},
                "any": true,
            },
        }))
        .unwrap();
        let passes = |value: Value| validator.check(&mut value.as_object().cloned()).is_ok();
        assert!(passes(json!({"oneOf": 2, "children": [{}, {}], "mass": 2_f64.powi(70), "any": [1.0]})));
        for value in [json!({"oneOf": 1}), json!({"oneOf": 3}), json!({"children": [{"x-name": []}]})] {
            assert!(!passes(value.clone()), "{value}");
        }
    }

    #[test]
    fn a_schema_that_cannot_be_translated_safely_is_not_used() {
        for schema in [
            json!({"not": {"oneOf": [{}, {}]}}),
            json!({"properties": {"a": {"type": "string", "nullable": true}}}),
            json!({"anyOf": [{"$ref": "#"}]}),
            json!({"$defs": {"A": {"$ref": "#/$defs/B"}, "B": {"allOf": [{"$ref": "#/$defs/A"}]}}}),
        ] {
            assert!(validator(&schema).is_err(), "{schema}");
        }
    }
}
