//! Cuts the references by which a schema applies itself to the same value, which would never end.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Definitions;
use crate::diagnostic::{Code, Finding, Report};
use crate::limits::MAX_REFERENCE_CHAIN;

/// The schemas that may apply to one value. Shared definitions can make that number exponential.
const MAX_WEIGHT: usize = 20_000;
const MAX_HEIGHT: usize = 4 * MAX_REFERENCE_CHAIN;

/// How many schemas a definition applies to its own value, and how deeply they nest.
#[derive(Clone, Copy)]
struct Extent {
    weight: usize,
    height: usize,
}

#[derive(Default)]
pub(super) struct Cycles {
    /// `None` while a definition is being visited.
    extents: HashMap<usize, Option<Extent>>,
    oversized: Vec<usize>,
}

impl Cycles {
    /// Returns whether all that this definition applies is within the limits.
    pub fn untangle(&mut self, definitions: &mut Definitions, number: usize, report: &mut Report) -> bool {
        self.definition(definitions, number, 0);
        let is_fine = self.oversized.is_empty();
        for number in self.oversized.drain(..) {
            let definition = &mut definitions.list[number];
            let message =
                "too many schemas apply to one value here, through `$ref`, `allOf`, `anyOf` and `oneOf`";
            let finding = Finding { place: definition.place, ..Finding::new(Code::Limit, message) };
            definition.errors.push(report.add(finding));
        }
        is_fine
    }

    fn definition(&mut self, definitions: &mut Definitions, number: usize, depth: usize) -> Option<Extent> {
        if let Some(known) = self.extents.get(&number) {
            return *known;
        }
        self.extents.insert(number, None);
        let mut schema = definitions.list[number].schema.take();
        let extent = (depth <= MAX_HEIGHT).then(|| self.schema(definitions, &mut schema, depth));
        let extent = extent
            .filter(|extent| extent.weight <= MAX_WEIGHT && extent.height <= MAX_HEIGHT)
            .unwrap_or_else(|| {
                self.oversized.push(number);
                schema = json!({});
                Extent { weight: 1, height: 1 }
            });
        definitions.list[number].schema = schema;
        self.extents.insert(number, Some(extent));
        Some(extent)
    }

    fn schema(&mut self, definitions: &mut Definitions, schema: &mut Value, depth: usize) -> Extent {
        let mut extents = Vec::new();
        let target = definitions.number(schema).map(|number| self.definition(definitions, number, depth + 1));
        let Value::Object(keywords) = schema else { return Extent { weight: 1, height: 1 } };
        match target {
            Some(None) => _ = keywords.shift_remove("$ref"),
            _ => extents.extend(target.flatten()),
        }
        for (key, value) in keywords {
            let members: Vec<&mut Value> = match (key.as_str(), value) {
                ("allOf" | "anyOf", Value::Array(members)) => members.iter_mut().collect(),
                ("dependentSchemas", Value::Object(members)) => members.values_mut().collect(),
                ("not" | "if" | "then" | "else", member) => vec![member],
                _ => continue,
            };
            extents.extend(members.into_iter().map(|member| self.schema(definitions, member, depth + 1)));
        }
        extents.iter().fold(Extent { weight: 1, height: 1 }, |all, one| Extent {
            weight: all.weight.saturating_add(one.weight),
            height: all.height.max(one.height + 1),
        })
    }
}
