//! A table's schemas, which travel as text, as values.

mod listing;
mod plain;

use std::sync::OnceLock;

pub(crate) use listing::listed;
use oas_mcp_table::{DEFINITION_PREFIX, FILE_DEFINITION, Table, Tool};
use serde_json::{Value, json};

use crate::check::Checker;
use crate::typed::Object;

/// The keywords whose value is a schema, a list of schemas, or a map of them.
const SINGLE: [&str; 11] = [
    "items",
    "additionalProperties",
    "propertyNames",
    "contains",
    "not",
    "if",
    "then",
    "else",
    "unevaluatedProperties",
    "unevaluatedItems",
    "contentSchema",
];
const LISTS: [&str; 3] = ["allOf", "anyOf", "prefixItems"];
const MAPS: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];

/// The shared definitions, each parsed when it is first needed.
pub(crate) struct Library {
    table: &'static Table,
    parsed: Box<[OnceLock<Box<Value>>]>,
    /// A file may be given by its path too.
    takes_paths: bool,
}

impl Library {
    pub fn new(table: &'static Table, takes_paths: bool) -> Self {
        Self { table, takes_paths, parsed: table.definitions.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The name and schema of the definition that `schema` refers to.
    pub fn target(&self, schema: &Value) -> Option<(&'static str, &Value)> {
        let name = schema.get("$ref")?.as_str()?.strip_prefix(DEFINITION_PREFIX)?;
        let index = self.table.definitions.binary_search_by(|definition| definition.name.cmp(name)).ok()?;
        let definition = &self.table.definitions[index];
        let parsed = self.parsed[index].get_or_init(|| {
            let schema = parse(definition.schema);
            Box::new(if self.takes_paths && name == FILE_DEFINITION { with_path(schema) } else { schema })
        });
        Some((definition.name, parsed))
    }

    /// `root` with every definition that it needs.
    pub fn self_contained(&self, mut root: Value) -> Value {
        let mut definitions = Object::new();
        let mut pending = vec![&root];
        while let Some(schema) = pending.pop() {
            pending.extend(subschemas(schema).map(|(_, inner)| inner));
            if let Some((name, target)) =
                self.target(schema).filter(|(name, _)| !definitions.contains_key(*name))
            {
                definitions.insert(name.to_owned(), target.clone());
                pending.push(target);
            }
        }
        if !definitions.is_empty() {
            root["$defs"] = definitions.into();
        }
        root
    }
}

fn with_path(mut file: Value) -> Value {
    file["description"] =
        "A file. Give its `path` in the server's upload folder, or its content as `base64` or `text`.".into();
    file["properties"]["path"] = json!({"type": "string"});
    file["anyOf"] = ["path", "base64", "text"].map(|key| json!({"required": [key]})).into();
    file
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("the compiler writes JSON that is not too deep to parse")
}

/// A tool's own schema, less the arguments that the server fills.
pub(crate) fn root(tool: &Tool, filled: &[&str]) -> Value {
    let mut root = parse(tool.schema);
    if let Some(properties) = root.get_mut("properties").and_then(Value::as_object_mut) {
        properties.retain(|name, _| !filled.contains(&name.as_str()));
    }
    if let Some(required) = root.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| !filled.iter().any(|filled| name == filled));
    }
    root
}

/// Each schema directly inside this one, with its keyword.
fn subschemas(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    schema.as_object().into_iter().flatten().flat_map(|(key, value)| {
        let key = key.as_str();
        let single = Some(value).filter(|value| value.is_object() && SINGLE.contains(&key));
        let list = value.as_array().filter(|_| LISTS.contains(&key)).into_iter().flatten();
        let map = value.as_object().filter(|_| MAPS.contains(&key)).into_iter().flat_map(Object::values);
        single.into_iter().chain(list).chain(map).map(move |inner| (key, inner))
    })
}

/// Prepares every tool's argument check, as its first call would, and returns each failure with the tool's name.
pub fn build_validators(table: &'static Table) -> Vec<(&'static str, String)> {
    let library = Library::new(table, false);
    table
        .tools
        .iter()
        .filter_map(|tool| Some((tool.name, Checker::new(&library, tool, &[]).err()?)))
        .collect()
}
