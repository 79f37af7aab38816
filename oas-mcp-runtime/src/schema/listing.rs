//! Writes the input schema that is listed for a tool: self-contained, and small enough for a model to afford.
//!
//! A schema over the budget is listed with shorter descriptions, and then less deeply. What is listed only ever
//! accepts more than the full schema, against which calls are checked. `part` opens what was left out.

use std::collections::{BTreeMap, VecDeque};

use oas_mcp_schema::{SUBTYPES, SubschemaShape, TAG, Walker, branches, subschemas};
use oas_mcp_table::Tool;
use serde_json::{Value, json};

use super::library::{Library, root};
use super::outline::{NOT_LISTED, mark_of_variants, outline, shorten};
use super::plain;
use super::variants::{tell_tag, variants};
use crate::types::Object;
use oas_mcp_table::run::Schemas;

const BUDGET_BYTES: usize = 16_000;
/// A listed schema seldom takes fewer bytes than this, so an attempt with too many schemas can stop early.
const BYTES_PER_SCHEMA: usize = 16;
/// At most this many schemas are listed inside one another, since JSON parsers stop at 128 levels.
const MAX_NESTING: usize = 32;

/// How much of a schema is listed.
#[derive(Clone, Copy)]
struct Detail {
    /// The level of properties that is shown only in outline. The arguments are level 1.
    depth: usize,
    /// The longest description below the arguments, in bytes.
    prose: usize,
    /// A base with more subtypes than this is listed with only their names.
    subtypes: usize,
}

/// The levels of detail that are tried, in order.
const DETAILS: [Detail; 10] = [
    Detail { depth: 12, prose: usize::MAX, subtypes: usize::MAX },
    Detail { depth: 8, prose: 120, subtypes: usize::MAX },
    Detail { depth: 5, prose: 80, subtypes: usize::MAX },
    Detail { depth: 5, prose: 80, subtypes: FEW_SUBTYPES },
    Detail { depth: 4, prose: 80, subtypes: FEW_SUBTYPES },
    Detail { depth: 3, prose: 80, subtypes: FEW_SUBTYPES },
    Detail { depth: 3, prose: 0, subtypes: FEW_SUBTYPES },
    Detail { depth: 3, prose: 0, subtypes: 0 },
    Detail { depth: 2, prose: 120, subtypes: 0 },
    OWN_FIELDS,
];
const FEW_SUBTYPES: usize = 8;
/// Each argument with the names and the types of its own fields.
const OWN_FIELDS: Detail = Detail { depth: 2, prose: 0, subtypes: 0 };
const ARGUMENTS_ONLY: Detail = Detail { depth: 1, prose: 0, subtypes: 0 };

pub(crate) struct InputSchema {
    pub schema: Object,
    /// About how many bytes it takes as JSON.
    pub bytes: usize,
    /// Whether it says anywhere that something is not listed.
    pub is_partial: bool,
}

/// Returns the schema to list. The `filled` arguments are left out.
pub(crate) fn listed(library: &Library, tool: &Tool, filled: &[&str], form: Schemas) -> InputSchema {
    let root = root(tool, filled);
    let is_ready = || ["\"$ref\"", TAG].iter().all(|keyword| !tool.schema.contains(keyword));
    if form == Schemas::Standard && tool.schema.len() <= BUDGET_BYTES && is_ready() {
        return InputSchema { schema: into_object(root), bytes: tool.schema.len(), is_partial: false };
    }
    within_budget(Walker::new(library), &root, form, ARGUMENTS_ONLY)
}

/// Lists one part of a tool's schema as if it were an argument. Its own fields, or else the names of its variants, are
/// there whatever they take, so that a caller can always go on from it.
pub(super) fn listed_alone(walker: Walker<'_>, part: &Value, form: Schemas) -> InputSchema {
    let is_union = variants(walker, part, true).iter().any(|variant| variant.parent.get(SUBTYPES).is_none());
    let root = json!({"properties": {"part": part}});
    let listed = within_budget(walker, &root, form, if is_union { ARGUMENTS_ONLY } else { OWN_FIELDS });
    let mut root = listed.schema;
    let mut schema = into_object(root["properties"]["part"].take());
    schema.extend(root.into_iter().filter(|(keyword, _)| keyword == "$defs"));
    InputSchema { schema, ..listed }
}

/// Lists `root` in as much detail as fits, and at the `least` detail if nothing does.
fn within_budget(walker: Walker<'_>, root: &Value, form: Schemas, least: Detail) -> InputSchema {
    let attempt = |detail: Detail, budget: usize| {
        let mut lister = Lister {
            walker,
            form,
            detail,
            usages: BTreeMap::new(),
            inlining: Vec::new(),
            room: budget / BYTES_PER_SCHEMA,
            room_for_text: budget,
        };
        let mut schema = lister.write_root(root)?;
        if form == Schemas::Plain {
            plain::simplify(&mut schema);
        }
        let text = schema.to_string();
        let (bytes, is_partial) = (text.len(), text.contains(NOT_LISTED));
        (bytes <= budget).then(|| InputSchema { schema: into_object(schema), bytes, is_partial })
    };
    // The names of the body's own fields are worth going over the budget.
    (DETAILS.into_iter().find_map(|detail| attempt(detail, BUDGET_BYTES)))
        .or_else(|| attempt(OWN_FIELDS, 3 * BUDGET_BYTES))
        .or_else(|| attempt(least, usize::MAX))
        .expect("the last attempt has no budget")
}

fn into_object(schema: Value) -> Object {
    if let Value::Object(object) = schema { object } else { Object::new() }
}

/// How a listing uses one definition.
#[derive(Clone, Copy)]
struct Usage<'l> {
    schema: &'l Value,
    references: usize,
    least_depth: usize,
}

impl Usage<'_> {
    /// Whether the definition is listed under `$defs`, and not written in place.
    fn is_shared(&self) -> bool {
        self.references > 1
    }
}

/// One attempt at a listing. Its methods return `None` once it has run out of room.
struct Lister<'l> {
    walker: Walker<'l>,
    form: Schemas,
    detail: Detail,
    usages: BTreeMap<&'l str, Usage<'l>>,
    /// The names of the definitions that are being written in place.
    inlining: Vec<&'l str>,
    /// The number of schemas that could still fit the budget.
    room: usize,
    /// The budget, less the names and descriptions of the properties so far. It ends a hopeless attempt early.
    room_for_text: usize,
}

/// Returns the level of the schemas under a keyword. Only an object's members are a level deeper.
fn depth_under(keyword: &str, depth: usize) -> usize {
    depth + usize::from(matches!(keyword, "properties" | "patternProperties" | "additionalProperties"))
}

impl<'l> Lister<'l> {
    fn write_root(&mut self, root: &'l Value) -> Option<Value> {
        if self.form == Schemas::Standard {
            self.count_usages(root)?;
        }
        let mut schema = self.write(root, 0, 0)?;
        for (name, usage) in self.usages.clone() {
            if usage.is_shared() {
                schema["$defs"][name] = self.write(usage.schema, usage.least_depth, 1)?;
            }
        }
        Some(schema)
    }

    /// Goes breadth first, so that each definition is first met at its least depth.
    fn count_usages(&mut self, root: &'l Value) -> Option<()> {
        let mut queue = VecDeque::from([(root, 0)]);
        let mut remaining = self.room;
        while let Some((schema, depth)) = queue.pop_front() {
            remaining = remaining.checked_sub(1)?;
            if depth >= self.detail.depth {
                continue;
            }
            for (keyword, inner) in subschemas(schema).filter(|(keyword, inner)| self.lists(keyword, inner)) {
                let inner_depth = depth_under(keyword, depth);
                if inner_depth > depth {
                    queue.push_back((inner, inner_depth));
                } else {
                    queue.push_front((inner, depth));
                }
            }
            if let Some(target) = self.walker.target(schema) {
                let unused = Usage { schema: target.schema, references: 0, least_depth: depth };
                let usage = self.usages.entry(target.name).or_insert(unused);
                usage.references += 1;
                if usage.references == 1 {
                    queue.push_front((target.schema, depth));
                }
            }
        }
        Some(())
    }

    /// Whether the schema under a keyword is listed as a schema. If not, it is told in words.
    fn lists(&self, keyword: &str, inner: &'l Value) -> bool {
        match keyword {
            TAG => false,
            // The last branch is for any other value.
            SUBTYPES => branches(self.walker.resolve(inner)).len().saturating_sub(1) <= self.detail.subtypes,
            _ => true,
        }
    }

    /// `depth` counts the levels of properties above the schema, and `nesting` counts all the schemas above it.
    fn write(&mut self, schema: &'l Value, depth: usize, nesting: usize) -> Option<Value> {
        self.room = self.room.checked_sub(1)?;
        let recurs = self.walker.target(schema).is_some_and(|target| self.inlining.contains(&target.name));
        let written = if depth >= self.detail.depth || nesting >= MAX_NESTING || recurs {
            outline(self.walker, schema, &|items| self.finish(items, true))
        } else {
            self.write_in_full(schema, depth, nesting)?
        };
        Some(self.finish(written, depth > 1))
    }

    fn write_in_full(&mut self, schema: &'l Value, depth: usize, nesting: usize) -> Option<Object> {
        let keywords = schema.as_object()?;
        if subschemas(schema).next().is_none() && keywords.keys().all(|keyword| keyword != "$ref") {
            return Some(keywords.clone());
        }
        let mut out = Object::with_capacity(keywords.len());
        for (keyword, value) in
            keywords.iter().filter(|(keyword, _)| ![TAG, SUBTYPES].contains(&keyword.as_str()))
        {
            let mut write = |inner: &'l Value| self.write(inner, depth_under(keyword, depth), nesting + 1);
            let written = match (SubschemaShape::of(keyword), value) {
                (Some(SubschemaShape::One), Value::Object(_)) => write(value)?,
                (Some(SubschemaShape::List), Value::Array(list)) => {
                    list.iter().map(write).collect::<Option<_>>()?
                }
                (Some(SubschemaShape::Map), Value::Object(map)) => map
                    .iter()
                    .map(|(name, inner)| Some((name.clone(), write(inner)?)))
                    .collect::<Option<_>>()?,
                _ => value.clone(),
            };
            if keyword == "properties" {
                self.room_for_text = self.room_for_text.checked_sub(text_bytes(&written))?;
            }
            out.insert(keyword.clone(), written);
        }
        drop_inexact_conditions(&mut out, schema);
        if let Some(target) = self.walker.target(schema)
            && !self.usages.get(target.name).is_some_and(Usage::is_shared)
        {
            self.inlining.push(target.name);
            let inlined = self.write(target.schema, depth, nesting + 1)?;
            self.inlining.pop();
            out.retain(|keyword, _| keyword != "$ref");
            out.entry("allOf").or_insert_with(|| json!([])).as_array_mut()?.push(inlined);
        }
        let mut out = lift_single_all_of(out);
        tell_tag(self.walker, schema, &mut out);
        match schema.get(SUBTYPES) {
            Some(subtypes) if self.lists(SUBTYPES, subtypes) => {
                add_subtypes(&mut out, self.write(subtypes, depth, nesting + 1)?);
            }
            Some(_) => {
                let mark =
                    mark_of_variants(self.walker, schema, "further fields of each").unwrap_or_default();
                let description = out.get("description").and_then(Value::as_str).unwrap_or_default();
                out.insert("description".into(), format!("{description} {mark}").trim().into());
            }
            None => {}
        }
        Some(out)
    }

    /// Applies the limit on descriptions.
    fn finish(&self, mut schema: Object, is_below_arguments: bool) -> Value {
        if is_below_arguments && self.detail.prose < usize::MAX {
            shorten(&mut schema, self.detail.prose);
        }
        schema.into()
    }
}

/// Returns the length of the names and the descriptions in the value of `properties`.
fn text_bytes(properties: &Value) -> usize {
    let length =
        |(name, schema): (&String, &Value)| name.len() + schema["description"].as_str().map_or(0, str::len);
    properties.as_object().into_iter().flatten().map(length).sum()
}

/// Adds to a base the `anyOf` of its subtypes, or the reference to that.
fn add_subtypes(base: &mut Object, mut subtypes: Value) {
    if let Some(branches) = subtypes.get_mut("anyOf").filter(|_| !base.contains_key("anyOf")) {
        base.insert("anyOf".into(), branches.take());
    } else if let Value::Array(members) = base.entry("allOf").or_insert_with(|| json!([])) {
        members.push(subtypes);
    }
}

/// A looser schema under `not`, `if` or `contains` could make the whole stricter. So where such a condition was
/// changed, the keywords that depend on it are dropped.
fn drop_inexact_conditions(written: &mut Object, original: &Value) {
    for (condition, dependents) in plain::CONDITIONS {
        let Some(listed) = written.get(condition) else { continue };
        let is_exact = Some(listed) == original.get(condition) && !listed.to_string().contains("\"$ref\"");
        if !is_exact {
            written.retain(|keyword, _| {
                !dependents.contains(&keyword.as_str()) && keyword != "unevaluatedProperties"
            });
        }
    }
}

/// Lifts the only member of an `allOf` into its parent, where that changes no meaning.
fn lift_single_all_of(mut schema: Object) -> Object {
    const ANNOTATIONS: [&str; 8] =
        ["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "format"];
    let Some([Value::Object(only)]) = schema.get("allOf").and_then(Value::as_array).map(Vec::as_slice) else {
        return schema;
    };
    let adds_no_rule = schema.iter().all(|(keyword, value)| {
        keyword == "allOf" || ANNOTATIONS.contains(&keyword.as_str()) || only.get(keyword) == Some(value)
    });
    if !adds_no_rule {
        return schema;
    }
    let mut lifted = into_object(schema["allOf"][0].take());
    lifted.extend(schema.into_iter().filter(|(keyword, _)| keyword != "allOf"));
    lifted
}

#[cfg(test)]
mod tests {
    use oas_mcp_table::{Definition, Table};

    use super::*;

    static TABLE: Table =
        Table { definitions: &[Definition { name: "Id", schema: r#"{"type":"integer"}"# }], ..Table::EMPTY };

    fn list(schema: &Value, form: Schemas) -> Value {
        let tool = Tool { schema: schema.to_string().leak(), ..Tool::DEFAULT };
        listed(&Library::new(&TABLE, false), &tool, &[], form).schema.into()
    }

    #[test]
    fn a_definition_is_shared_only_if_it_is_used_twice() {
        let (id, integer) = (json!({"$ref": "#/$defs/Id"}), json!({"type": "integer"}));
        let twice = json!({"properties": {"a": id, "b": id}});
        assert_eq!(
            list(&json!({"properties": {"a": id}}), Schemas::Standard),
            json!({"properties": {"a": integer}})
        );
        assert_eq!(
            list(&twice, Schemas::Standard),
            json!({"properties": {"a": id, "b": id}, "$defs": {"Id": integer}})
        );
        assert_eq!(list(&twice, Schemas::Plain), json!({"properties": {"a": integer, "b": integer}}));
    }

    #[test]
    fn a_schema_over_the_budget_loses_prose_below_its_arguments() {
        let long = format!("Short. {}", "x".repeat(BUDGET_BYTES));
        let with = |text: &str| json!({"properties": {"body": {"properties": {"a": {"description": text}}}}});
        assert_eq!(list(&with(&long), Schemas::Standard), with("Short."));
    }

    #[test]
    fn a_condition_that_was_rewritten_is_dropped() {
        let schema = json!({"if": {"$ref": "#/$defs/Id"}, "then": {"minimum": 1}, "not": {"const": 2}});
        assert_eq!(list(&schema, Schemas::Standard), json!({"not": {"const": 2}}));
    }
}
