//! Finds the Rust type of each lowered schema.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::model::{Item, Member, Shape, Type};
use crate::emit::ident::Namespace;
use crate::lower::Lowered;
use crate::schema::{Definitions, FILE, Kind, View};

/// Lists of lists of lists need no name, so only a limit ends a recursive one.
const MAX_ANONYMOUS_DEPTH: usize = 16;
/// A larger choice, such as of time zones, is no pleasure as an enum and slow to compile.
const MAX_VARIANTS: usize = 256;

pub(super) fn items(lowered: &Lowered) -> Vec<Item> {
    let definitions = &lowered.definitions;
    let mut inference = Inference {
        definitions,
        items: Vec::new(),
        names: Namespace::default(),
        known: HashMap::new(),
        structs: VecDeque::new(),
    };
    let mut tool_names = Namespace::reserving(&["TABLE"]);
    for (tool, input) in lowered.table.tools.iter().zip(&lowered.inputs) {
        inference.structs.push_back((inference.items.len(), View::of(input, definitions)));
        let (name, doc) = (tool_names.upper_camel(tool.name), tool.description.to_owned());
        inference.items.push(Item { name, doc, tool: Some(tool.name), shape: Shape::Strings(Vec::new()) });
    }
    // Structs are filled from a queue, so a long chain of them takes no stack.
    while let Some((item, view)) = inference.structs.pop_front() {
        inference.items[item].shape = inference.members(item, &view);
    }
    inference.items
}

struct Inference<'v> {
    definitions: &'v Definitions,
    items: Vec<Item>,
    names: Namespace,
    /// The type of each list of schemas that was met, by their addresses.
    known: HashMap<Vec<*const Value>, Type>,
    structs: VecDeque<(usize, View<'v>)>,
}

impl<'v> Inference<'v> {
    fn members(&mut self, item: usize, view: &View<'v>) -> Shape {
        let (owner, required) = (self.items[item].name.to_string(), view.required());
        let members = view.properties().into_iter().map(|(name, schemas)| Member {
            name: name.to_owned(),
            doc: View::of_all(&schemas, self.definitions).text("description").unwrap_or(name).to_owned(),
            required: required.contains(name),
            of: self.type_of(&schemas, &format!("{owner} {name}"), 0),
        });
        let is_closed = view.all("additionalProperties").any(|rest| rest == false)
            && view.first("patternProperties").is_none();
        Shape::Struct { members: members.collect(), open: !is_closed }
    }

    /// The type of a value that fits all of `schemas`. A new item would be called `hint`.
    fn type_of(&mut self, schemas: &[&'v Value], hint: &str, depth: usize) -> Type {
        let mut shaping: Vec<&Value> =
            schemas.iter().copied().filter(|schema| shapes(schema).next().is_some()).collect();
        shaping.dedup();
        if depth > MAX_ANONYMOUS_DEPTH {
            return Type::Value;
        }
        if let [only] = shaping[..] {
            // `type` beside a `$ref` repeats what the target says.
            let is_alias = |key: &str| shapes(only).all(|other| other == key || other == "type");
            if let Some(target) = self.definitions.target(only).filter(|_| is_alias("$ref")) {
                return if target.name == FILE {
                    Type::File
                } else {
                    self.type_of(&[&target.schema], &target.name, depth + 1)
                };
            }
            if let Some(members) = only.get("allOf").and_then(Value::as_array).filter(|_| is_alias("allOf"))
                && members.iter().filter(|member| shapes(member).next().is_some()).count() == 1
            {
                return self.type_of(&members.iter().collect::<Vec<_>>(), hint, depth + 1);
            }
        }
        let key: Vec<*const Value> = shaping.iter().map(|schema| std::ptr::from_ref(*schema)).collect();
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        // Until it is known, as for a list that holds itself.
        self.known.insert(key.clone(), Type::Value);
        let inferred = self.infer(&shaping, &key, hint, depth + 1);
        self.known.insert(key, inferred.clone());
        inferred
    }

    fn infer(&mut self, schemas: &[&'v Value], key: &[*const Value], hint: &str, depth: usize) -> Type {
        let view = View::of_all(schemas, self.definitions);
        let mut kinds = view.kinds();
        let is_null = |branch: &&Value| View::of(branch, self.definitions).kinds() == [Kind::Null];
        let (nulls, branches): (Vec<&Value>, Vec<&Value>) = view.branches().iter().partition(is_null);
        let nullable = if kinds.is_empty() { !nulls.is_empty() } else { kinds.contains(&Kind::Null) };
        kinds.retain(|kind| *kind != Kind::Null);
        let wrap = |inner: Type| match inner {
            Type::Value | Type::Nullable(_) => inner,
            _ if nullable => Type::Nullable(Box::new(inner)),
            _ => inner,
        };

        let branches_decide = !branches.is_empty()
            && (kinds.is_empty() || kinds == [Kind::Object])
            && view.properties().is_empty()
            && branches.iter().all(|branch| shapes(branch).any(|key| key != "required"));
        let variants = if branches_decide { branches.len() } else { kinds.len() };
        wrap(match (branches_decide, variants) {
            (true, 1) => self.type_of(&branches, hint, depth),
            (false, 1) => self.of_kind(kinds[0], schemas, hint, depth),
            (_, 2..=MAX_VARIANTS) => {
                let item = self.add(hint, &view, Shape::Union(Vec::new()));
                self.known.insert(key.to_vec(), wrap(Type::Named(item)));
                let types: Vec<(String, Type)> = if branches_decide {
                    branches.iter().map(|branch| self.variant(branch, hint, depth)).collect()
                } else {
                    let of_kind = |kind: &Kind| {
                        (
                            format!("{kind:?}"),
                            self.of_kind(*kind, schemas, &format!("{hint} {kind:?}"), depth),
                        )
                    };
                    kinds.iter().map(of_kind).collect()
                };
                let mut names = Namespace::default();
                let mut variants: Vec<(_, Type)> = Vec::new();
                for (label, of) in types {
                    if variants.iter().all(|(_, other)| *other != of) {
                        variants.push((names.upper_camel(&label), of));
                    }
                }
                self.items[item].shape = Shape::Union(variants);
                Type::Named(item)
            }
            _ => Type::Value,
        })
    }

    /// A variant is named after its component, its title, the constant that tells it apart, or its kind.
    fn variant(&mut self, branch: &'v Value, union: &str, depth: usize) -> (String, Type) {
        let view = View::of(branch, self.definitions);
        let tag = || {
            let constant = |(_, schemas): (_, Vec<&'v Value>)| match View::of_all(&schemas, self.definitions)
                .choices()?
            {
                [only] => only.as_str(),
                _ => None,
            };
            view.properties().into_iter().find_map(constant)
        };
        let label = (self.definitions.target(branch).map(|target| target.name.as_str()))
            .or(view.text("title"))
            .or_else(tag);
        let kind = || view.kinds().first().map_or("Other".to_owned(), |kind| format!("{kind:?}"));
        let label = label.map_or_else(kind, str::to_owned);
        let of = self.type_of(&[branch], &format!("{union} {label}"), depth);
        (label, of)
    }

    fn of_kind(&mut self, kind: Kind, schemas: &[&'v Value], hint: &str, depth: usize) -> Type {
        let view = View::of_all(schemas, self.definitions);
        match kind {
            Kind::Null => Type::Value,
            Kind::Boolean => Type::Bool,
            Kind::Number => Type::F64,
            // `format` is not enforced, so `int32` promises nothing.
            Kind::Integer if view.text("format") == Some("uint64") => Type::U64,
            Kind::Integer => Type::I64,
            Kind::String => {
                let choices = view.choices().unwrap_or_default().iter().filter_map(Value::as_str);
                match choices.map(str::to_owned).collect::<Vec<_>>() {
                    words if (1..=MAX_VARIANTS).contains(&words.len()) => {
                        Type::Named(self.add(hint, &view, Shape::Strings(words)))
                    }
                    _ => Type::String,
                }
            }
            Kind::Array if view.first("prefixItems").is_some() => Type::List(Box::new(Type::Value)),
            Kind::Array => Type::List(Box::new(self.type_of(
                &view.all("items").collect::<Vec<_>>(),
                &format!("{hint} item"),
                depth,
            ))),
            Kind::Object if view.properties().is_empty() => {
                let rest: Vec<&Value> = view
                    .all("additionalProperties")
                    .filter(|_| view.first("patternProperties").is_none())
                    .collect();
                match self.type_of(&rest, &format!("{hint} value"), depth) {
                    Type::Value => Type::Object,
                    values => Type::Map(Box::new(values)),
                }
            }
            Kind::Object => {
                let item = self.add(hint, &view, Shape::Strings(Vec::new()));
                self.structs.push_back((item, view));
                Type::Named(item)
            }
        }
    }

    fn add(&mut self, hint: &str, view: &View<'_>, shape: Shape) -> usize {
        let doc = view.text("description").or(view.text("title")).unwrap_or(hint).to_owned();
        self.items.push(Item { name: self.names.upper_camel(hint), doc, tool: None, shape });
        self.items.len() - 1
    }
}

/// The keywords of a schema that bear on its Rust type.
fn shapes(schema: &Value) -> impl Iterator<Item = &'static str> {
    const SHAPING: [&str; 10] = [
        "$ref",
        "type",
        "allOf",
        "anyOf",
        "enum",
        "const",
        "properties",
        "required",
        "additionalProperties",
        "items",
    ];
    schema
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(key, _)| SHAPING.into_iter().find(|shaping| shaping == key))
}
