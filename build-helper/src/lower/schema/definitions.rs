//! The schemas that tools share. Each target of a `$ref` becomes one definition.

use std::collections::{HashMap, HashSet};

use oas_mcp_table::{DEFINITION_PREFIX, FILE_DEFINITION};
use serde_json::{Value, json};

use crate::base::Place;
use crate::base::text::underscored;

const MAX_NAME_LENGTH: usize = 80;

pub(crate) struct Definition {
    /// What references call it. No other definition has this name.
    pub name: String,
    /// What the document calls it.
    pub component: String,
    pub schema: Value,
    pub place: Option<Place>,
    /// The index of the definition of which this is a copy with fewer fields, if it is one.
    pub narrowed_from: Option<usize>,
    /// The errors that make it unusable, by their indexes in the report.
    pub(super) errors: Vec<usize>,
}

/// The property that tells a union's branches apart.
pub(crate) struct Discriminator {
    pub property: String,
    /// The values that name each definition, with its index.
    pub(super) values: Vec<(usize, Vec<String>)>,
}

pub(crate) struct Definitions {
    pub(super) list: Vec<Definition>,
    by_name: HashMap<String, usize>,
    /// These are not in the schemas, which clients read. A union is known by the definitions that it lists.
    discriminators: HashMap<Vec<usize>, Discriminator>,
}

impl oas_mcp_schema::Definitions for Definitions {
    fn definition(&self, name: &str) -> Option<&Value> {
        self.by_name.get(name).map(|index| &self.list[*index].schema)
    }
}

impl Definitions {
    /// Starts with the definition of a file, so that no schema of the document can take its name.
    pub(super) fn new() -> Self {
        let mut definitions =
            Self { list: Vec::new(), by_name: HashMap::new(), discriminators: HashMap::new() };
        let file = definitions.add(FILE_DEFINITION, None);
        definitions.list[file].schema = json!({
            "type": "object",
            "description": "A file. Give its content as either `base64` or `text`.",
            "properties": {
                "base64": {"type": "string"},
                "text": {"type": "string"},
                "filename": {"type": "string"},
                "content_type": {"type": "string"},
            },
            "additionalProperties": false,
            "anyOf": [{"required": ["base64"]}, {"required": ["text"]}],
        });
        definitions
    }

    /// Returns the definition that a lowered schema's `$ref` names.
    pub fn target(&self, schema: &Value) -> Option<&Definition> {
        self.target_index(schema).map(|index| &self.list[index])
    }

    pub(super) fn target_index(&self, schema: &Value) -> Option<usize> {
        self.by_name.get(schema.get("$ref")?.as_str()?.strip_prefix(DEFINITION_PREFIX)?).copied()
    }

    /// Returns the index of the definition that a schema refers to, or of the one which that was narrowed from.
    pub(super) fn original_index(&self, schema: &Value) -> Option<usize> {
        self.target_index(schema).map(|index| self.original_of(index))
    }

    pub(super) fn original_of(&self, index: usize) -> usize {
        self.list[index].narrowed_from.unwrap_or(index)
    }

    pub(super) fn set_discriminator(&mut self, branches: &[Value], discriminator: Discriminator) {
        let key: Vec<usize> = branches.iter().filter_map(|branch| self.original_index(branch)).collect();
        if !key.is_empty() {
            self.discriminators.insert(key, discriminator);
        }
    }

    /// Returns the discriminator of the union that has these branches.
    pub fn discriminator(&self, branches: &[&Value]) -> Option<&Discriminator> {
        let key: Vec<usize> = branches.iter().filter_map(|branch| self.original_index(branch)).collect();
        self.discriminators.get(&key)
    }

    /// Returns the values by which a discriminator names one of its union's branches.
    pub fn tag_values<'d>(&self, discriminator: &'d Discriminator, branch: &Value) -> &'d [String] {
        let index = self.original_index(branch);
        discriminator.values.iter().find(|(own, _)| Some(*own) == index).map_or(&[], |(_, values)| values)
    }

    /// Returns every definition that these schemas need, sorted by name.
    pub fn reached_from<'v>(&'v self, roots: impl IntoIterator<Item = &'v Value>) -> Vec<&'v Definition> {
        let mut references = Vec::new();
        for root in roots {
            self.add_references(root, &mut references);
        }
        self.reached_by(references)
    }

    /// Adds the index of each definition that a `$ref` inside this schema names.
    pub fn add_references(&self, schema: &Value, references: &mut Vec<usize>) {
        match schema {
            Value::Object(members) => {
                for (key, member) in members {
                    if key == "$ref" {
                        references.extend(self.target_index(schema));
                    }
                    self.add_references(member, references);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.add_references(item, references);
                }
            }
            _ => {}
        }
    }

    /// Returns the definitions with these indexes and all that they need, sorted by name.
    pub fn reached_by(&self, mut pending: Vec<usize>) -> Vec<&Definition> {
        let mut seen = HashSet::new();
        while let Some(index) = pending.pop() {
            if seen.insert(index) {
                self.add_references(&self.list[index].schema, &mut pending);
            }
        }
        let mut reached: Vec<&Definition> = seen.into_iter().map(|index| &self.list[index]).collect();
        reached.sort_by(|first, second| first.name.cmp(&second.name));
        reached
    }

    /// Returns these schemas, and every schema inside them or inside a definition that they need.
    pub fn all_schemas<'v>(&'v self, mut schemas: Vec<&'v Value>) -> Vec<&'v Value> {
        schemas.extend(self.reached_from(schemas.clone()).into_iter().map(|definition| &definition.schema));
        let mut next = 0;
        while let Some(schema) = schemas.get(next).copied() {
            schemas.extend(oas_mcp_schema::subschemas(schema).map(|(_, inner)| inner));
            next += 1;
        }
        schemas
    }

    /// Returns the value of a `$ref` to a definition.
    pub(super) fn reference_to(&self, index: usize) -> String {
        format!("{DEFINITION_PREFIX}{}", self.list[index].name)
    }

    /// Adds a definition whose schema is still to come, and returns its index. A name that is taken gets a number.
    pub(super) fn add(&mut self, wanted_name: &str, place: Option<Place>) -> usize {
        let index = self.list.len();
        let mut name = wanted_name.to_owned();
        let mut number = index;
        while self.by_name.contains_key(&name) {
            name = format!("{wanted_name}_{number}");
            number += 1;
        }
        self.by_name.insert(name.clone(), index);
        let component = wanted_name.to_owned();
        self.list.push(Definition {
            name,
            component,
            schema: Value::Null,
            place,
            narrowed_from: None,
            errors: Vec::new(),
        });
        index
    }
}

/// Returns the schema of a file that a caller uploads.
pub(crate) fn file_reference() -> Value {
    json!({"$ref": format!("{DEFINITION_PREFIX}{FILE_DEFINITION}")})
}

/// Names the target of a reference after its component, its file, or the distinctive steps of its pointer.
pub(crate) fn name_for(reference: &str) -> String {
    const GENERIC_STEPS: [&str; 8] =
        ["", "components", "schemas", "definitions", "$defs", "properties", "schema", "content"];
    let reference = percent_encoding::percent_decode_str(reference).decode_utf8_lossy();
    let (file, pointer) = reference.split_once('#').unwrap_or((&reference, ""));
    let mut steps: Vec<&str> = pointer.split('/').filter(|step| !GENERIC_STEPS.contains(step)).collect();
    if steps.is_empty() {
        let file_name = file.rsplit('/').next().unwrap_or_default();
        steps.push(file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem));
    }
    let joined = steps.join("_").replace("~1", "_");
    let name =
        underscored(&joined, |character| character.is_ascii_alphanumeric() || matches!(character, '.' | '-'));
    if name.is_empty() {
        "Schema".to_owned()
    } else {
        name[name.len().saturating_sub(MAX_NAME_LENGTH)..].to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_named_after_what_its_reference_points_at() {
        for (reference, name) in [
            ("#/components/schemas/Pet", "Pet"),
            ("models/pet%20store.yaml", "pet_store"),
            ("common.yaml#/definitions/Pet/properties/owner", "Pet_owner"),
            ("#", "Schema"),
        ] {
            assert_eq!(name_for(reference), name);
        }
    }

    #[test]
    fn two_definitions_never_share_a_name() {
        let mut definitions = Definitions::new();
        let indexes = ["Pet", "Pet_3", "Pet", FILE_DEFINITION].map(|name| definitions.add(name, None));
        assert_eq!(
            indexes.map(|index| &*definitions.list[index].name),
            ["Pet", "Pet_3", "Pet_4", "UploadedFile_4"]
        );
    }
}
