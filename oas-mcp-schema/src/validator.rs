//! The entry point for checking values.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::cursor::Cursor;
use crate::evaluate::{Evaluator, MAX_BROKEN_RULES};
use crate::example::{self, NoExample};
use crate::kind::Kind;
use crate::rules::{Rules, SharedSchemas};
use crate::unlisted::{self, Unlisted};
use crate::view::View;
use crate::violation::{Violation, Violations};
use crate::walk::{Definitions, list};
use crate::{coerce, explain};

/// A schema, compiled for checking values.
pub struct Validator {
    schema: Value,
    rules: Rules,
}

impl fmt::Debug for Validator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Validator").field("schema", &self.schema).finish_non_exhaustive()
    }
}

impl Validator {
    /// Compiles a schema that has each definition that it needs under its `$defs`.
    ///
    /// # Errors
    /// If a keyword is outside the dialect, or has a value that means nothing.
    pub fn new(schema: Value) -> Result<Self, String> {
        let shared = SharedSchemas::within(&schema);
        Self::sharing(schema, shared)
    }

    /// Compiles a schema whose references name the `shared` definitions.
    ///
    /// # Errors
    /// As for [`new`](Self::new), in the schema or in a definition that it reaches.
    pub fn sharing(schema: Value, shared: Arc<SharedSchemas>) -> Result<Self, String> {
        Ok(Self { rules: Rules::new(&schema, shared)?, schema })
    }

    /// What the references in the schema name.
    pub fn definitions(&self) -> &dyn Definitions {
        &*self.rules.shared.definitions
    }

    /// Whether the value fits the schema. One that nests too deeply to be checked does not.
    pub fn is_valid(&self, value: &Value) -> bool {
        Evaluator::new(&self.rules).is_valid(value)
    }

    /// Returns the first few members of one property's value that the schema lets through without listing them.
    pub fn unlisted_in(&self, property: &str, value: &Value) -> Vec<Unlisted> {
        unlisted::find(&self.schema["properties"][property], self.definitions(), value)
    }

    /// Does what [`unlisted_in`](Self::unlisted_in) does, for a whole value.
    pub fn unlisted(&self, value: &Value) -> Vec<Unlisted> {
        unlisted::find(&self.schema, self.definitions(), value)
    }

    /// Checks a value as it is.
    ///
    /// # Errors
    /// If it does not fit the schema.
    pub fn validate(&self, value: &Value) -> Result<(), Violations> {
        Violations::check(explain::violations(&self.rules, &self.schema, value))
    }

    /// Checks a value after converting each string that holds JSON where the schema takes no string, `7`
    /// where it wants `"7"`, and `7.0` where it wants `7`.
    ///
    /// # Errors
    /// If it still does not fit the schema, or holds a number that cannot be sent exactly.
    pub fn coerce_and_validate(&self, value: &mut Value) -> Result<(), Violations> {
        self.coerce_and_validate_except(value, &[]).map(drop)
    }

    /// Does what [`coerce_and_validate`](Self::coerce_and_validate) does, but lets the values at these paths break
    /// the schema. A path is written as `body.items[0].name`. Returns the root's members in which a number has become a
    /// string.
    ///
    /// # Errors
    /// If another part does not fit the schema, or any part holds a number that cannot be sent exactly.
    pub fn coerce_and_validate_except(
        &self,
        value: &mut Value,
        paths: &[String],
    ) -> Result<BTreeSet<String>, Violations> {
        if !coerce::has_whole_float(value) && self.is_valid(value) {
            return Ok(BTreeSet::new());
        }
        let mut found = coerce::coerce(value, &Cursor::new(&self.schema, self.definitions()), paths);
        let violations = explain::violations(&self.rules, &self.schema, value).into_iter();
        found
            .violations
            .extend(violations.filter(|violation| !paths.iter().any(|path| violation.touches(path))));
        Violations::check(found.violations).map(|()| found.stringified)
    }

    /// Returns a small value that fits the schema. It has the property `wanted`, if one is named.
    ///
    /// # Errors
    /// If there is none, or none was found.
    pub fn example(&self, wanted: Option<&str>) -> Result<Value, NoExample> {
        example::find(&self.rules, wanted)
    }

    /// Converts a value as [`coerce_and_validate`](Self::coerce_and_validate) does, and returns how it still breaks the
    /// schema. Nothing at the `trusted` paths becomes a string.
    ///
    /// # Errors
    /// If it holds a number that cannot be sent exactly, or nests too deeply to be checked.
    pub fn coerce_leniently(
        &self,
        value: &mut Value,
        trusted: &[String],
    ) -> Result<Option<Violations>, Violations> {
        if !coerce::has_whole_float(value) && self.is_valid(value) {
            return Ok(None);
        }
        Violations::check(
            coerce::coerce(value, &Cursor::new(&self.schema, self.definitions()), trusted).violations,
        )?;
        let found = explain::violations(&self.rules, &self.schema, value);
        let is_unchecked = found.contains(&Violation::too_deep());
        match Violations::check(found) {
            Err(violations) if is_unchecked => Err(violations),
            checked => Ok(checked.err()),
        }
    }

    /// Whether one property of the root would take this value.
    pub fn takes_in(&self, property: &str, value: &Value) -> bool {
        let whole = Value::from_iter([(property, value.clone())]);
        let broken = Evaluator::new(&self.rules).broken_rules(self.rules.root, &whole);
        // What the root itself finds is that other properties are missing. A list that is full may hide more.
        broken.len() < MAX_BROKEN_RULES && broken.iter().all(|broken| broken.path.is_empty())
    }

    /// Returns the JSON pointer of each object in a value for which `test` gives something, with that. `test` also gets
    /// every schema that may apply to the object.
    pub fn find_objects<T>(
        &self,
        value: &Value,
        test: &dyn Fn(&Value, &[&Value]) -> Option<T>,
    ) -> Vec<(String, T)> {
        let mut found = Vec::new();
        let mut pending = vec![(String::new(), value, Cursor::new(&self.schema, self.definitions()))];
        while let Some((pointer, value, cursor)) = pending.pop() {
            let cursor = cursor.expand(value);
            let has_parts = |part: &Value| part.is_object() || part.is_array();
            if let Some(result) = value.is_object().then(|| test(value, cursor.schemas())).flatten() {
                found.push((pointer, result));
                continue;
            }
            for (name, member) in
                value.as_object().into_iter().flatten().filter(|(_, member)| has_parts(member))
            {
                let step = name.replace('~', "~0").replace('/', "~1");
                pending.push((format!("{pointer}/{step}"), member, cursor.member(name)));
            }
            for (at, item) in
                value.as_array().into_iter().flatten().enumerate().filter(|(_, item)| has_parts(item))
            {
                pending.push((format!("{pointer}/{at}"), item, cursor.item(at)));
            }
        }
        found
    }

    /// Returns the names of the root's properties.
    pub fn property_names(&self) -> impl Iterator<Item = &str> {
        self.schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }

    /// Returns the schema of one property of the root.
    pub fn property(&self, name: &str) -> Option<View<'_>> {
        Some(View::of(self.schema["properties"].get(name)?, self.definitions()))
    }

    /// Returns a shared schema that references may lead to.
    pub fn definition(&self, name: &str) -> Option<&Value> {
        self.definitions().definition(name)
    }

    /// Whether the root of the schema requires this property.
    pub fn requires(&self, property: &str) -> bool {
        requires(&self.schema, property)
    }
}

fn requires(schema: &Value, property: &str) -> bool {
    list(schema, "required").iter().any(|name| name == property)
}

/// Returns a value to stand for a property of a schema. It is null if the property is optional, and
/// otherwise its first choice or an empty value of its type.
pub fn placeholder(schema: &Value, definitions: &dyn Definitions, property: &str) -> Value {
    if !requires(schema, property) {
        return Value::Null;
    }
    let cursor = Cursor::new(schema, definitions).member(property);
    if let Some(choice) = cursor.expand(&Value::Null).first_choice() {
        return choice.clone();
    }
    let empty = [Value::from(""), 0.into(), false.into(), Value::Array(Vec::new())];
    empty.into_iter().find(|value| !cursor.refuses(Kind::of(value))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_placeholder_fits_its_property() {
        let schema = json!({
            "required": ["text", "count", "state"],
            "properties": {"text": {}, "count": {"type": "number"}, "state": {"$ref": "#/$defs/State"}, "spare": {}},
            "$defs": {"State": {"enum": ["open", "closed"]}},
        });
        let found = ["text", "count", "state", "spare"].map(|name| placeholder(&schema, &schema, name));
        assert_eq!(found, [json!(""), json!(0), json!("open"), Value::Null]);
    }
}
