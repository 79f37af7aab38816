//! Answers questions about a lowered schema, looking through `$ref` and `allOf`.

use serde_json::Value;

use super::Definitions;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Array,
    Null,
}

impl Kind {
    fn named(name: &Value) -> Option<Self> {
        Some(match name.as_str()? {
            "string" => Self::String,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "boolean" => Self::Boolean,
            "object" => Self::Object,
            "array" => Self::Array,
            _ => Self::Null,
        })
    }

    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_f64() => Self::Number,
            Value::Number(_) => Self::Integer,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }
}

/// The schemas that all apply to one value.
pub(crate) struct View<'v> {
    parts: Vec<&'v Value>,
    definitions: &'v Definitions,
}

impl<'v> View<'v> {
    pub fn of(schema: &'v Value, definitions: &'v Definitions) -> Self {
        Self::of_all(&[schema], definitions)
    }

    pub fn of_all(schemas: &[&'v Value], definitions: &'v Definitions) -> Self {
        let mut parts = Vec::new();
        let mut seen = std::collections::HashSet::new();
        let mut pending: Vec<&Value> = schemas.iter().rev().copied().collect();
        while let Some(part) = pending.pop() {
            parts.push(part);
            pending.extend(part.get("allOf").and_then(Value::as_array).into_iter().flatten().rev());
            pending.extend(
                definitions.target(part).filter(|target| seen.insert(&target.name)).map(|t| &t.schema),
            );
        }
        Self { parts, definitions }
    }

    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'v Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn first(&self, keyword: &str) -> Option<&'v Value> {
        self.all(keyword).next()
    }

    pub fn text(&self, keyword: &str) -> Option<&'v str> {
        self.first(keyword)?.as_str()
    }

    /// The only values allowed, if they are listed.
    pub fn choices(&self) -> Option<&'v [Value]> {
        (self.first("const").map(std::slice::from_ref)).or_else(|| Some(self.first("enum")?.as_array()?))
    }

    pub fn branches(&self) -> &'v [Value] {
        self.first("anyOf").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The types that it states or implies, leaving its branches aside. Empty if it says nothing.
    pub fn kinds(&self) -> Vec<Kind> {
        let stated = self.all("type").map(|names| match names {
            Value::Array(names) => names.iter().filter_map(Kind::named).collect(),
            name => Kind::named(name).into_iter().collect::<Vec<_>>(),
        });
        let common = stated.reduce(|all, next| {
            let narrow = |kind: &Kind| match kind {
                _ if next.contains(kind) => Some(*kind),
                Kind::Integer | Kind::Number
                    if next.contains(&Kind::Integer) || next.contains(&Kind::Number) =>
                {
                    Some(Kind::Integer)
                }
                _ => None,
            };
            all.iter().filter_map(narrow).collect()
        });
        let implied = || match self.choices() {
            Some(choices) => choices.iter().map(Kind::of).collect(),
            None if self.first("properties").or(self.first("additionalProperties")).is_some() => {
                vec![Kind::Object]
            }
            None if self.first("items").is_some() => vec![Kind::Array],
            None => Vec::new(),
        };
        let mut kinds = Vec::new();
        for kind in common.unwrap_or_else(implied) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds
    }

    /// Whether it, or one of its branches, is said to be of this kind.
    pub fn may_be(&self, kind: Kind) -> bool {
        self.any_branch(&|view| view.kinds().contains(&kind))
    }

    pub fn any_branch(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.branches().iter().any(|branch| Self::of(branch, self.definitions).any_branch(test))
    }

    /// Each property's name with all its declarations, in the order of the first.
    pub fn properties(&self) -> Vec<(&'v str, Vec<&'v Value>)> {
        let mut properties: Vec<(&str, Vec<&Value>)> = Vec::new();
        let mut positions = std::collections::HashMap::new();
        for (name, schema) in self.all("properties").filter_map(Value::as_object).flatten() {
            let position = *positions.entry(name).or_insert(properties.len());
            match properties.get_mut(position) {
                Some((_, declarations)) => declarations.push(schema),
                None => properties.push((name, vec![schema])),
            }
        }
        properties
    }

    /// Each declaration of a property, in any branch too.
    pub fn possible_properties(&self) -> Vec<(&'v str, &'v Value)> {
        let own = self
            .all("properties")
            .filter_map(Value::as_object)
            .flatten()
            .map(|(name, schema)| (name.as_str(), schema));
        let branches = self.all("anyOf").filter_map(Value::as_array).flatten();
        own.chain(branches.flat_map(|branch| Self::of(branch, self.definitions).possible_properties()))
            .collect()
    }

    /// Whether a value has a type, choice, bound and length that this allows. What is inside an object is not judged.
    pub fn may_hold(&self, value: &Value) -> bool {
        let (kinds, kind) = (self.kinds(), Kind::of(value));
        let length = value.as_str().map(|text| text.chars().count()).or(value.as_array().map(Vec::len));
        let length = length.map(Value::from).unwrap_or_default();
        let keeps = |measure: &Value, keys: &[&str], holds: fn(&f64, &f64) -> bool| {
            keys.iter()
                .flat_map(|key| self.all(key))
                .filter_map(Value::as_f64)
                .all(|bound| measure.as_f64().is_none_or(|own| holds(&own, &bound)))
        };
        let inner = |schema: &'v Value| Self::of(schema, self.definitions);
        (kinds.is_empty() || kinds.contains(&kind) || kind == Kind::Integer && kinds.contains(&Kind::Number))
            && self.choices().is_none_or(|choices| choices.contains(value))
            && keeps(value, &["minimum"], f64::ge)
            && keeps(value, &["maximum"], f64::le)
            && keeps(value, &["exclusiveMinimum"], f64::gt)
            && keeps(value, &["exclusiveMaximum"], f64::lt)
            && keeps(&length, &["minLength", "minItems"], f64::ge)
            && keeps(&length, &["maxLength", "maxItems"], f64::le)
            && self
                .all("items")
                .all(|items| value.as_array().into_iter().flatten().all(|item| inner(items).may_hold(item)))
            && (self.branches().is_empty()
                || self.branches().iter().any(|branch| inner(branch).may_hold(value)))
    }

    pub fn required(&self) -> std::collections::HashSet<&'v str> {
        self.all("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str).collect()
    }

    /// Raw bytes, as 3.0 (`format: binary`) or 3.1 (a media type and no encoding) says it.
    pub fn is_binary(&self) -> bool {
        let is_opaque = |media: &str| !media.starts_with("text/") && !media.contains("json");
        let has_media =
            self.text("contentMediaType").is_some_and(|media| is_opaque(media) || self.kinds().is_empty());
        matches!(self.text("format"), Some("binary" | "file"))
            || has_media && self.first("contentEncoding").is_none()
    }
}
