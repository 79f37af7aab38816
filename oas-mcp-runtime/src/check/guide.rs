//! Follows a value through a schema, to tell what the schema expects at each place in it.

use std::collections::HashSet;

use oas_mcp_table::DEFINITION_PREFIX;
use serde_json::Value;

/// The schemas that may describe one place in the arguments.
pub(super) struct Guide<'s> {
    root: &'s Value,
    schemas: Vec<&'s Value>,
}

impl<'s> Guide<'s> {
    pub fn new(root: &'s Value) -> Self {
        Self { root, schemas: vec![root] }
    }

    fn target(&self, schema: &Value) -> Option<&'s Value> {
        self.root.get("$defs")?.get(schema.get("$ref")?.as_str()?.strip_prefix(DEFINITION_PREFIX)?)
    }

    /// The schemas that must hold wherever this one does.
    fn conjuncts(&self, schema: &'s Value) -> impl Iterator<Item = &'s Value> + use<'s> {
        self.target(schema).into_iter().chain(list(schema, "allOf"))
    }

    /// Every schema that applies to `value`, less the branches that its own members rule out.
    pub fn around(&self, value: &Value) -> Self {
        let (mut parts, mut pending) = (Vec::new(), self.schemas.clone());
        let mut seen = HashSet::new();
        while let Some(schema) = pending.pop() {
            if seen.insert(std::ptr::from_ref(schema)) {
                parts.push(schema);
                pending.extend(self.conjuncts(schema));
                pending
                    .extend(list(schema, "anyOf").iter().filter(|branch| !self.is_ruled_out(branch, value)));
                pending.extend(["then", "else"].into_iter().filter_map(|key| schema.get(key)));
            }
        }
        Self { root: self.root, schemas: parts }
    }

    /// Whether a member of `value`, such as a discriminator, is a word that the branch does not list.
    fn is_ruled_out(&self, branch: &'s Value, value: &Value) -> bool {
        let properties = branch.get("properties").and_then(Value::as_object).into_iter().flatten();
        let mut given = properties.filter_map(|(name, schema)| {
            Some((choices(self.target(schema).unwrap_or(schema)), value.get(name)?))
        });
        given.any(|(words, member)| {
            words.first().is_some_and(Value::is_string) && member.is_string() && !words.contains(member)
        }) || self.conjuncts(branch).any(|part| self.is_ruled_out(part, value))
    }

    pub fn member(&self, name: &str) -> Self {
        let inner = self.schemas.iter().flat_map(|part| {
            let named = part.get("properties").and_then(|properties| properties.get(name));
            let patterned = part
                .get("patternProperties")
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|all| all.values());
            named
                .into_iter()
                .chain(patterned.chain(part.get("additionalProperties")).filter(move |_| named.is_none()))
        });
        Self { root: self.root, schemas: inner.collect() }
    }

    pub fn item(&self, index: usize) -> Self {
        let inner =
            self.schemas.iter().filter_map(|part| list(part, "prefixItems").get(index).or(part.get("items")));
        Self { root: self.root, schemas: inner.collect() }
    }

    pub fn property_names(&self) -> impl Iterator<Item = &'s str> {
        self.schemas
            .iter()
            .filter_map(|part| part.get("properties")?.as_object())
            .flatten()
            .map(|(name, _)| name.as_str())
    }

    /// Whether a value of this type is taken here. `None` if no schema says.
    pub fn takes(&self, kind: &str) -> Option<bool> {
        self.schemas.iter().filter_map(|schema| self.schema_takes(schema, kind)).max()
    }

    fn schema_takes(&self, schema: &'s Value, kind: &str) -> Option<bool> {
        let is_kind = |name: &Value| name == kind || name == "number" && kind == "integer";
        let stated = schema.get("type").map(|stated| {
            stated.as_array().map_or_else(|| is_kind(stated), |names| names.iter().any(is_kind))
        });
        let listed = choices(schema).iter().map(|choice| kind_of(choice) == kind).max();
        let implied = (stated.is_none() && schema.get("properties").is_some()).then_some(kind == "object");
        let branches = list(schema, "anyOf").iter().map(|branch| self.schema_takes(branch, kind));
        let by_branches =
            branches.collect::<Option<Vec<bool>>>().and_then(|answers| answers.into_iter().max());
        let conjuncts = self.conjuncts(schema).map(|part| self.schema_takes(part, kind));
        [stated, listed, implied, by_branches].into_iter().chain(conjuncts).flatten().min()
    }

    /// Null for an optional argument, and for a required one an empty value of its type.
    pub fn stand_in(&self, name: &str) -> Value {
        if !list(self.root, "required").iter().any(|required| required == name) {
            return Value::Null;
        }
        let guide = self.member(name);
        let listed =
            guide.around(&Value::Null).schemas.into_iter().find_map(|part| choices(part).first().cloned());
        let empty = [Value::from(""), 0.into(), false.into(), Value::Array(Vec::new())];
        listed
            .or_else(|| empty.into_iter().find(|value| guide.takes(kind_of(value)) != Some(false)))
            .unwrap_or_default()
    }
}

fn list<'s>(schema: &'s Value, keyword: &str) -> &'s [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn choices(schema: &Value) -> &[Value] {
    schema.get("const").map_or(list(schema, "enum"), std::slice::from_ref)
}

pub(super) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
