//! The input schema that is listed for a tool: self-contained, and small enough for a model to afford.
//!
//! A schema over the budget is listed with shorter descriptions, then less deeply. What is listed only ever
//! accepts more than the full schema, against which calls are checked.

use std::collections::{BTreeMap, VecDeque};

use oas_mcp_table::Tool;
use serde_json::{Value, json};

use super::{LISTS, Library, MAPS, SINGLE, plain, root, subschemas};
use crate::Schemas;
use crate::json::one_or_many;
use crate::text::abridged;
use crate::typed::Object;

const BUDGET: usize = 16_000;
/// Schemas inside each other, however they nest. JSON parsers stop at 128 levels.
const MAX_NESTING: usize = 32;
const UNLISTED: &str = "(Its fields are not listed.)";

/// The level of properties that is shown only in outline, the arguments being the first, and the bytes of a
/// description below the arguments.
#[derive(Clone, Copy)]
struct Detail {
    depth: usize,
    prose: usize,
}

const DETAILS: [Detail; 8] = [
    Detail { depth: 12, prose: usize::MAX },
    Detail { depth: 8, prose: 120 },
    Detail { depth: 5, prose: 80 },
    Detail { depth: 4, prose: 80 },
    Detail { depth: 3, prose: 80 },
    Detail { depth: 3, prose: 0 },
    Detail { depth: 2, prose: 120 },
    Detail { depth: 2, prose: 0 },
];

/// The schema and its size in bytes.
pub(crate) fn listed(library: &Library, tool: &Tool, filled: &[&str], form: Schemas) -> (Object, usize) {
    let root = root(tool, filled);
    let into_object = |schema: Value| if let Value::Object(object) = schema { object } else { Object::new() };
    if form == Schemas::Standard && tool.schema.len() <= BUDGET && !tool.schema.contains("\"$ref\"") {
        return (into_object(root), tool.schema.len());
    }
    let attempt = |detail: Detail, budget: usize| {
        let mut lister =
            Lister { library, form, detail, uses: BTreeMap::new(), open: Vec::new(), fuel: budget / 16 };
        let schema = lister.whole(&root)?;
        let size = schema.to_string().len();
        (size <= budget).then(|| (into_object(schema), size))
    };
    // The names of the body's own fields are worth some excess, and the arguments any.
    (DETAILS.into_iter().find_map(|detail| attempt(detail, BUDGET)))
        .or_else(|| attempt(Detail { depth: 2, prose: 0 }, 3 * BUDGET))
        .or_else(|| attempt(Detail { depth: 1, prose: 0 }, usize::MAX))
        .expect("the last attempt has no budget")
}

struct Lister<'l> {
    library: &'l Library,
    form: Schemas,
    detail: Detail,
    /// How often each definition is shown, and the least depth at which.
    uses: BTreeMap<&'static str, (usize, usize, &'l Value)>,
    /// The definitions that are being written in place.
    open: Vec<&'static str>,
    /// How many more schemas could still fit the budget.
    fuel: usize,
}

fn depth_under(keyword: &str, depth: usize) -> usize {
    depth + usize::from(matches!(keyword, "properties" | "patternProperties" | "additionalProperties"))
}

impl<'l> Lister<'l> {
    fn whole(&mut self, root: &'l Value) -> Option<Value> {
        if self.form == Schemas::Standard {
            self.count_uses(root)?;
        }
        let mut schema = self.write(root, 0, 0)?;
        let shared: Vec<_> =
            self.uses.iter().filter(|(_, uses)| uses.0 > 1).map(|(name, uses)| (*name, *uses)).collect();
        for (name, (_, depth, definition)) in shared {
            schema["$defs"][name] = self.write(definition, depth, 1)?;
        }
        Some(schema)
    }

    /// Breadth first, so that a definition is first met at its least depth.
    fn count_uses(&mut self, root: &'l Value) -> Option<()> {
        let (mut queue, mut fuel) = (VecDeque::from([(root, 0)]), self.fuel);
        while let Some((schema, depth)) = queue.pop_front() {
            fuel = fuel.checked_sub(1)?;
            if depth >= self.detail.depth {
                continue;
            }
            for (keyword, inner) in subschemas(schema) {
                match depth_under(keyword, depth) {
                    deeper if deeper > depth => queue.push_back((inner, deeper)),
                    _ => queue.push_front((inner, depth)),
                }
            }
            if let Some((name, target)) = self.library.target(schema) {
                let uses = self.uses.entry(name).or_insert((0, depth, target));
                uses.0 += 1;
                if uses.0 == 1 {
                    queue.push_front((target, depth));
                }
            }
        }
        Some(())
    }

    fn write(&mut self, schema: &'l Value, depth: usize, nesting: usize) -> Option<Value> {
        self.fuel = self.fuel.checked_sub(1)?;
        let recurs = self.library.target(schema).is_some_and(|(name, _)| self.open.contains(&name));
        let is_cut = depth >= self.detail.depth || nesting >= MAX_NESTING || recurs;
        let out = if is_cut { self.outline(schema, true) } else { self.in_full(schema, depth, nesting)? };
        Some(self.finished(out, depth > 1))
    }

    fn in_full(&mut self, schema: &'l Value, depth: usize, nesting: usize) -> Option<Object> {
        let keywords = schema.as_object()?;
        if subschemas(schema).next().is_none() && keywords.keys().all(|key| key != "$ref") {
            return Some(keywords.clone());
        }
        let mut out = Object::with_capacity(keywords.len());
        for (key, value) in keywords {
            let mut inner = |value: &'l Value| self.write(value, depth_under(key, depth), nesting + 1);
            let written = match value {
                Value::Object(_) if SINGLE.contains(&&**key) => inner(value)?,
                Value::Array(list) if LISTS.contains(&&**key) => {
                    list.iter().map(inner).collect::<Option<_>>()?
                }
                Value::Object(map) if MAPS.contains(&&**key) => map
                    .iter()
                    .map(|(name, value)| Some((name.clone(), inner(value)?)))
                    .collect::<Option<_>>()?,
                _ => value.clone(),
            };
            out.insert(key.clone(), written);
        }
        drop_inexact_conditions(&mut out, schema);
        let unshared =
            self.library.target(schema).filter(|(name, _)| self.uses.get(name).is_none_or(|uses| uses.0 < 2));
        if let Some((name, definition)) = unshared {
            self.open.push(name);
            let inlined = self.write(definition, depth, nesting + 1);
            self.open.pop();
            out.retain(|key, _| key != "$ref");
            out.entry("allOf").or_insert_with(|| json!([])).as_array_mut()?.push(inlined?);
        }
        Some(unwrapped(out))
    }

    fn finished(&self, mut schema: Object, is_nested: bool) -> Value {
        if is_nested && self.detail.prose < usize::MAX {
            shorten(&mut schema, self.detail.prose);
        }
        if self.form == Schemas::Plain {
            plain::simplify(&mut schema);
        }
        schema.into()
    }

    /// What can be said of a value in a line: its types, and its own keywords if it is a scalar.
    fn outline(&self, schema: &'l Value, with_items: bool) -> Object {
        let mut own = schema;
        while let Some((_, target)) = self.library.target(own) {
            own = target;
        }
        let is_scalar = subschemas(own).next().is_none()
            && own.get("enum").and_then(Value::as_array).is_none_or(|all| all.len() < 64);
        let mut out = own.as_object().filter(|_| is_scalar).cloned().unwrap_or_default();
        let types = self.types(schema);
        if !is_scalar && let Some(types) = &types {
            out.insert(
                "type".into(),
                if let [only] = types[..] { only.into() } else { types.clone().into() },
            );
            if types.contains(&"array") {
                let items = own.get("items").filter(|_| with_items && own.get("prefixItems").is_none());
                out.insert(
                    "items".into(),
                    self.finished(items.map(|items| self.outline(items, false)).unwrap_or_default(), true),
                );
            }
        }
        let described = schema.get("description").or(own.get("description")).and_then(Value::as_str);
        let hides_fields = !is_scalar && types.is_none_or(|types| types.contains(&"object"));
        let parts: Vec<&str> = described.into_iter().chain(hides_fields.then_some(UNLISTED)).collect();
        if !parts.is_empty() {
            out.insert("description".into(), parts.join(" ").into());
        }
        out
    }

    /// The types that a value may have, if the schema says.
    fn types(&self, schema: &'l Value) -> Option<Vec<&'l str>> {
        if let Some(stated) = schema.get("type") {
            return Some(one_or_many(stated).iter().filter_map(Value::as_str).collect());
        }
        let members = |keyword: &str| schema.get(keyword).and_then(Value::as_array);
        let target = self.library.target(schema).map(|(_, target)| target);
        target
            .into_iter()
            .chain(members("allOf").into_iter().flatten())
            .find_map(|part| self.types(part))
            .or_else(|| {
                let mut types = members("anyOf")?
                    .iter()
                    .map(|branch| self.types(branch))
                    .collect::<Option<Vec<_>>>()?
                    .concat();
                types.sort_unstable();
                types.dedup();
                Some(types)
            })
    }
}

/// Keeps the opening of the description, and drops the other annotations.
fn shorten(schema: &mut Object, limit: usize) {
    let text = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    let (text, mark) = text.strip_suffix(UNLISTED).map_or((text, ""), |text| (text, UNLISTED));
    let opening =
        text.split_inclusive(". ").next().and_then(|sentence| sentence.lines().next()).unwrap_or_default();
    let short = if limit == 0 { String::new() } else { abridged(opening.trim(), limit) };
    let short = format!("{short} {mark}").trim().to_owned();
    schema.retain(|key, _| {
        !matches!(key.as_str(), "title" | "examples") && (key != "description" || !short.is_empty())
    });
    if !short.is_empty() {
        schema.insert("description".into(), short.into());
    }
}

/// A looser schema under `not` or `if` would make the whole stricter, so those stay only if they are unchanged.
fn drop_inexact_conditions(written: &mut Object, original: &Value) {
    for (condition, dependent) in
        [("not", &["not"][..]), ("if", &["if", "then", "else"]), ("contains", &["maxContains"])]
    {
        let is_exact =
            |value: &Value| Some(value) == original.get(condition) && !value.to_string().contains("\"$ref\"");
        if written.get(condition).is_some_and(|value| !is_exact(value)) {
            written.retain(|key, _| !dependent.contains(&key.as_str()) && key != "unevaluatedProperties");
        }
    }
}

/// Lifts the only member of an `allOf` into its parent, where that changes no meaning.
fn unwrapped(mut schema: Object) -> Object {
    const ANNOTATIONS: [&str; 8] =
        ["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "format"];
    let Some([Value::Object(only)]) = schema.get("allOf").and_then(Value::as_array).map(Vec::as_slice) else {
        return schema;
    };
    if !schema
        .iter()
        .all(|(key, value)| key == "allOf" || ANNOTATIONS.contains(&&**key) || only.get(key) == Some(value))
    {
        return schema;
    }
    let Some(Value::Object(mut lifted)) = schema.get_mut("allOf").map(|members| members[0].take()) else {
        return schema;
    };
    lifted.extend(schema.into_iter().filter(|(key, _)| key != "allOf"));
    lifted
}
