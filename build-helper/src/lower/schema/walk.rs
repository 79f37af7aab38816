//! Lowers one schema. The keywords that hold other schemas are handled here, except for `conditions`, and the rest
//! in `simple_keywords`.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::composition::Composition;
use super::direction::Direction;
use super::discriminator;
use super::hierarchy::Hierarchy;
use super::keywords::{Keywords, has_type, or_null, push_all_of};
use super::mistyped_enum;
use super::near_miss;
use super::pattern::Patterns;
use super::reading::Reading;
use super::registry::Registry;
use super::simple_keywords;
use crate::base::limits::{MAX_NESTING, MAX_SCHEMAS};
use crate::base::{Code, Finding, Report};
use crate::document::{Data, Document, Node, NodeId, is_closed_schema, report_repeated_keys};

/// This is a third of the limit on nesting, since a level of schema takes up to three levels of JSON.
const MAX_DEPTH: usize = MAX_NESTING / 3 - 2;
/// What [`Node::kind`] calls the two collections.
const LIST: &str = "a list";
const MAP: &str = "a map";

/// What lasts from one schema of a document to the next.
pub(super) struct State<'d> {
    pub direction: Direction,
    pub reading: Reading,
    pub registry: Registry<'d>,
    pub hierarchy: Hierarchy<'d>,
    patterns: Patterns,
    schemas_lowered: usize,
    /// These are counted apart, so that they cannot bring a document over the limit.
    lowered_for_subtypes: usize,
}

impl State<'_> {
    pub fn new(direction: Direction, reading: Reading) -> Self {
        Self {
            direction,
            reading,
            registry: Registry::new(),
            hierarchy: Hierarchy::default(),
            patterns: Patterns::new(reading),
            schemas_lowered: 0,
            lowered_for_subtypes: 0,
        }
    }

    /// Counts one more schema, and returns how many there are.
    fn count_schema(&mut self) -> usize {
        let count =
            if self.registry.is_quiet { &mut self.lowered_for_subtypes } else { &mut self.schemas_lowered };
        *count += 1;
        *count
    }
}

pub(super) struct Walked {
    pub schema: Value,
    /// The errors in it, by their indexes in the report.
    pub errors: Vec<usize>,
    /// Whether it combines a `type` with a union anywhere.
    pub combines: bool,
}

/// Lowers the schema of an argument or a reply.
pub(super) fn lower_value<'d>(
    document: &'d Document<'d>,
    state: &mut State<'d>,
    node: &'d Node,
    report: &mut Report,
) -> Walked {
    let mut walk = Walk::new(document, state, node, report);
    let schema = walk.child(node);
    Walked { schema, errors: walk.errors, combines: walk.combines }
}

/// Lowers the target of references. Others may inherit from it, so it gets no tag and no subtypes.
pub(super) fn lower_definition<'d>(
    document: &'d Document<'d>,
    state: &mut State<'d>,
    node: &'d Node,
    report: &mut Report,
) -> Walked {
    let mut walk = Walk::new(document, state, node, report);
    let schema = walk.member(node, &Composition::default());
    Walked { schema, errors: walk.errors, combines: walk.combines }
}

pub(super) struct Walk<'w, 'd> {
    pub document: &'d Document<'d>,
    pub state: &'w mut State<'d>,
    report: &'w mut Report,
    errors: Vec<usize>,
    /// The targets of the references that are being copied in place.
    inlining: Vec<NodeId>,
    pub depth: usize,
    /// How many constraints were left out. In a condition, leaving one out would refuse more, not less.
    pub dropped_constraints: usize,
    /// Inside a condition that is lowered exactly, how many more schemas it may have.
    pub room_in_condition: Option<usize>,
    combines: bool,
}

impl<'w, 'd> Walk<'w, 'd> {
    pub fn new(
        document: &'d Document<'d>,
        state: &'w mut State<'d>,
        root: &'d Node,
        report: &'w mut Report,
    ) -> Self {
        report_repeated_keys(document, root, report);
        Self {
            document,
            state,
            report,
            errors: Vec::new(),
            inlining: vec![root.id()],
            depth: 0,
            dropped_constraints: 0,
            room_in_condition: None,
            combines: false,
        }
    }

    pub fn is_mended(&self) -> bool {
        self.state.reading == Reading::Mended
    }

    pub fn is_in_condition(&self) -> bool {
        self.room_in_condition.is_some()
    }

    fn error(&mut self, finding: Finding) {
        self.errors.push(self.report.add_indexed(self.state.direction.reported(finding)));
    }

    /// Warns that a malformed constraint is not enforced.
    fn drop_constraint(&mut self, node: &Node, message: impl Into<String>) {
        self.dropped_constraints += 1;
        self.report.add_at(Code::SloppyKeyword, node.place, message);
    }

    /// Lowers the schema of a value of its own, such as a property.
    pub fn child(&mut self, node: &'d Node) -> Value {
        let mut schema = self.member(node, &Composition::default());
        self.tell_of_value(node, &mut schema);
        schema
    }

    /// Lowers a schema of the value that `outer` describes too.
    pub fn member(&mut self, node: &'d Node, outer: &Composition<'d>) -> Value {
        if self.overflows_condition() {
            return json!({});
        }
        let count = self.state.count_schema();
        if self.depth > MAX_DEPTH {
            self.error(
                Finding::new(Code::Limit, format!("schemas nest more than {MAX_DEPTH} deep here"))
                    .at(node.place),
            );
            return json!({});
        }
        if count > MAX_SCHEMAS {
            self.error(Finding::new(Code::Limit, format!("the tools hold more than {MAX_SCHEMAS} schemas")));
            return json!({});
        }
        match &node.data {
            // Some clients refuse a bare `true` or `false` as a property's schema.
            Data::Bool(false) => json!({"not": {}}),
            Data::Bool(true) | Data::Null => json!({}),
            Data::Map(_) => {
                self.depth += 1;
                let keywords = self.keywords(node, outer);
                self.depth -= 1;
                Value::Object(keywords)
            }
            _ => {
                let message =
                    format!("a schema must be a map, not {}; any value is accepted here", node.kind());
                self.drop_constraint(node, message);
                json!({})
            }
        }
    }

    fn keywords(&mut self, node: &'d Node, outer: &Composition<'d>) -> Keywords {
        let has = |key: &str| node.get(key).is_some();
        let inherits = has("allOf") || has("$ref") && (has("properties") || has("required"));
        let composition = if inherits || !outer.is_empty() {
            outer.with(node, self.document)
        } else {
            Composition::alone(node)
        };

        near_miss::report_keywords(node, self.report);
        near_miss::report_required(node, &composition, self.report);
        let simple =
            simple_keywords::lower(node, self.state.direction, &mut self.state.patterns, self.report);
        self.dropped_constraints += usize::from(simple.has_dropped_constraint);
        let (mut out, has_mistyped_enum) = (simple.keywords, simple.has_mistyped_enum);
        // The validator does not enforce a format.
        self.dropped_constraints += usize::from(self.is_in_condition() && out.contains_key("format"));
        self.properties(node, &composition, &mut out);
        if self.state.direction == Direction::Request {
            self.other_properties(node, &composition, &mut out);
            self.dependencies(node, &composition, &mut out);
            self.array(node, &mut out);
            self.conditions(node, &composition, &mut out);
        } else {
            self.map_values(node, &mut out);
            self.array(node, &mut out);
        }
        self.combinations(node, &composition, &mut out);
        self.reference(node, &composition, &mut out);
        if has_mistyped_enum && self.is_mended() {
            out = mistyped_enum::with_members(out, node);
        }
        if node.is_set("nullable") || node.is_set("x-nullable") { or_null(out) } else { out }
    }

    /// Returns a keyword's value if it is of this kind. Some documents put even that behind a `$ref`.
    fn collection(&mut self, node: &'d Node, key: &str, kind: &str) -> Option<&'d Node> {
        let mut value = node.get(key)?;
        if value.str_at("$ref").is_some() {
            value = self.document.follow(value).map_err(|finding| self.error(finding)).ok()?;
        }
        if value.kind() != kind {
            self.drop_constraint(
                value,
                format!("`{key}` must be {kind}, not {}; it is ignored", value.kind()),
            );
            return None;
        }
        Some(value)
    }

    /// Lowers `properties` and `required`. A request need not hold a `readOnly` property, even a required one, nor
    /// a reply a `writeOnly` one.
    fn properties(&mut self, node: &'d Node, composition: &Composition<'d>, out: &mut Keywords) {
        let mut required = self.required_names(node);
        if let Some(properties) = self.collection(node, "properties", MAP) {
            let mut lowered = Keywords::with_capacity(properties.entries().count());
            for (name, property) in properties.entries() {
                if let Some(misplaced) = property.get("required")
                    && let Some(is_required) = misplaced.as_bool()
                {
                    let message =
                        "`required` on a property belongs in its object's list; it is read as if it were";
                    self.report.add_at(Code::RequiredOnProperty, misplaced.place, message);
                    if is_required {
                        required.push(name.to_owned());
                    }
                }
                lowered.insert(name.to_owned(), self.child(property));
            }
            out.insert("properties".into(), lowered.into());
        }
        let mut seen = HashSet::new();
        let direction = self.state.direction;
        // In a condition, `required` asks whether the property is there, and demands nothing.
        let is_question = self.is_in_condition();
        required.retain(|name| {
            seen.insert(name.clone())
                && (is_question || !composition.is_absent(name, direction, self.document))
        });
        if !required.is_empty() {
            out.insert("required".into(), required.into());
        }
    }

    fn required_names(&mut self, node: &'d Node) -> Vec<String> {
        let Some(required) = node.get("required") else { return Vec::new() };
        // A boolean belongs to the parent, or to the Swagger parameter that this node also is.
        if required.as_bool().is_some() {
            return Vec::new();
        }
        if let Some(name) = required.as_str() {
            self.report.add_at(
                Code::SloppyKeyword,
                required.place,
                "`required` must be a list; it is read as a list of one",
            );
            return vec![name.to_owned()];
        }
        self.collection(node, "required", LIST)
            .map(|list| names(list.children()).collect())
            .unwrap_or_default()
    }

    /// Lowers the keywords about the properties that `properties` does not list.
    fn other_properties(&mut self, node: &'d Node, composition: &Composition<'d>, out: &mut Keywords) {
        // Without one of the patterns, the names that it covers would wrongly count as additional.
        if !self.pattern_properties(node, out) {
            // This keeps an outer `unevaluatedProperties` from refusing them too.
            if self.is_mended() {
                out.insert("additionalProperties".into(), true.into());
            }
            return;
        }
        for key in ["additionalProperties", "unevaluatedProperties"] {
            let Some(rest) = node.get(key) else { continue };
            if key == "additionalProperties"
                && is_closed_schema(node)
                && composition.extends(node, self.document)
            {
                self.dropped_constraints += 1;
            } else {
                out.insert(key.into(), rest.as_bool().map_or_else(|| self.child(rest), Value::Bool));
            }
        }
    }

    /// Of a reply's unlisted properties only their type matters, and patterns would give them several.
    fn map_values(&mut self, node: &'d Node, out: &mut Keywords) {
        if node.get("patternProperties").is_some() {
            out.insert("additionalProperties".into(), true.into());
        } else if let Some(rest) = node.get("additionalProperties") {
            out.insert(
                "additionalProperties".into(),
                rest.as_bool().map_or_else(|| self.child(rest), Value::Bool),
            );
        }
    }

    /// Returns whether every pattern could be kept.
    fn pattern_properties(&mut self, node: &'d Node, out: &mut Keywords) -> bool {
        let Some(patterns) = self.collection(node, "patternProperties", MAP) else { return true };
        let mut lowered = Keywords::new();
        for (pattern, schema) in patterns.entries() {
            if let Some(pattern) = self.state.patterns.portable(pattern, schema.place, self.report) {
                lowered.insert(pattern, self.child(schema));
            }
        }
        let kept_all = lowered.len() == patterns.entries().count();
        self.dropped_constraints += usize::from(!kept_all);
        out.insert("patternProperties".into(), lowered.into());
        kept_all
    }

    /// Draft 7's `dependencies` does the work of both of the later keywords.
    fn dependencies(&mut self, node: &'d Node, composition: &Composition<'d>, out: &mut Keywords) {
        for key in ["dependencies", "dependentRequired", "dependentSchemas"] {
            let Some(dependencies) = self.collection(node, key, MAP) else { continue };
            for (name, dependency) in dependencies.entries() {
                let (keyword, lowered) = match dependency.as_list() {
                    Some(list) => {
                        let mut required: BTreeSet<String> = names(list).collect();
                        if self.is_mended() && !self.is_in_condition() {
                            required.retain(|name| {
                                !composition.is_absent(name, Direction::Request, self.document)
                            });
                        }
                        ("dependentRequired", json!(required))
                    }
                    None => ("dependentSchemas", self.consequence(dependency, composition)),
                };
                out.entry(keyword).or_insert_with(|| json!({}))[name] = lowered;
            }
        }
    }

    fn array(&mut self, node: &'d Node, out: &mut Keywords) {
        let mut prefix = self.collection(node, "prefixItems", LIST).and_then(Node::as_list);
        let mut items = None;
        if let Some(written) = node.get("items") {
            match (written.as_list(), node.get("additionalItems")) {
                (None, _) => items = Some(self.item(written)),
                (Some([]), _) => {}
                // With `additionalItems`, a list is draft 4's tuple.
                (Some(tuple), Some(rest)) => {
                    prefix = Some(tuple);
                    items = Some(self.child(rest));
                }
                // Without it, authors mean "any of these".
                (Some(choices), None) => {
                    self.drop_constraint(
                        written,
                        "`items` must be one schema, not a list; an item may fit any of them",
                    );
                    items = Some(json!({"anyOf": self.children(choices)}));
                }
            }
        }
        if let Some(prefix) = prefix.filter(|prefix| !prefix.is_empty()) {
            out.insert("prefixItems".into(), self.children(prefix));
        }
        let unevaluated = node.get("unevaluatedItems").map(|rest| self.child(rest));
        if let Some(items) = items {
            out.insert("items".into(), items);
        } else if has_type(out, "array") {
            // Providers refuse an array without `items`. Alone in a schema, `unevaluatedItems` means the same.
            let has_any = |keys: &[&str]| keys.iter().any(|key| node.get(key).is_some());
            let has_others = has_any(&["$ref", "allOf", "anyOf", "oneOf", "contains"])
                || self.is_mended() && has_any(&["$dynamicRef", "$recursiveRef", "if"]);
            out.insert("items".into(), unevaluated.filter(|_| !has_others).unwrap_or_else(|| json!({})));
        } else if let Some(unevaluated) = unevaluated {
            out.insert("unevaluatedItems".into(), unevaluated);
        }
        self.contains(node, out);
        for key in ["propertyNames", "contentSchema"] {
            if let Some(inner) = node.get(key) {
                out.insert(key.into(), self.child(inner));
            }
        }
    }

    fn item(&mut self, node: &'d Node) -> Value {
        let lowered = self.child(node);
        let target = self.is_mended().then(|| self.document.follow(node).ok()).flatten();
        target.and_then(|target| mistyped_enum::as_items(target, &lowered)).unwrap_or(lowered)
    }

    fn children(&mut self, nodes: &'d [Node]) -> Value {
        nodes.iter().map(|node| self.child(node)).collect()
    }

    /// Lowers `allOf`, `anyOf` and `oneOf`. The last becomes `anyOf`, because branches overlap in most real
    /// documents, and the API takes a value that fits two.
    fn combinations(&mut self, node: &'d Node, composition: &Composition<'d>, out: &mut Keywords) {
        let is_choice_made = composition.has_subtype_of(node, self.document);
        for member in self.members(node, "allOf", composition) {
            push_all_of(out, member);
        }
        if is_choice_made {
            self.dropped_constraints += usize::from(self.is_in_condition());
            return;
        }
        for key in ["anyOf", "oneOf"] {
            let dropped_before = self.dropped_constraints;
            let mut branches = self.members(node, key, composition);
            if branches.is_empty() {
                continue;
            }
            if key == "oneOf" && self.is_in_condition() && self.dropped_constraints == dropped_before {
                self.forbid_overlap(&branches, out);
            }
            self.tell_of_branches(node, key, composition, &mut branches);
            discriminator::record(node, key, &branches, &mut self.state.registry.definitions);
            if out.contains_key("anyOf") {
                push_all_of(out, json!({"anyOf": branches}));
            } else {
                out.insert("anyOf".into(), branches.into());
            }
        }
    }

    fn members(&mut self, node: &'d Node, key: &str, composition: &Composition<'d>) -> Vec<Value> {
        let Some(list) = self.collection(node, key, LIST) else { return Vec::new() };
        self.combines |= key != "allOf" && node.get("type").is_some();
        list.children().map(|member| self.member(member, composition)).collect()
    }

    fn reference(&mut self, node: &'d Node, composition: &Composition<'d>, out: &mut Keywords) {
        let document = self.document;
        let Some(reference) = ["$ref", "$dynamicRef", "$recursiveRef"].iter().find_map(|key| node.get(key))
        else {
            return;
        };
        // Following the whole chain finds the loops that one step would not.
        let target = match document.follow(node).and_then(|_| document.target(reference)) {
            Ok(target) => target,
            Err(finding) => return self.error(finding),
        };
        // A dynamic reference that finds no schema ends at the document itself.
        if target.id() == document.root().id() && node.get("$ref").is_none() {
            return;
        }
        if !matches!(target.data, Data::Map(_) | Data::Bool(_) | Data::Null) {
            let message = format!("this refers to {}, not to a schema", target.kind());
            return self.error(Finding::new(Code::BadSchema, message).at(reference.place));
        }
        // Before 3.1 a `$ref`'s siblings meant nothing, so generators wrote `type: object` beside any reference.
        if types_conflict(node, target) {
            out.shift_remove("type");
            self.dropped_constraints += usize::from(self.is_in_condition());
        }
        if composition.is_of_base(target) {
            return;
        }
        if self.is_mended()
            && node.get("$ref").is_none()
            && self.any_dynamic_target(reference, target, composition, out)
        {
            return;
        }
        // A shared definition may be looser than what was written, and holds all that it inherits.
        if self.is_in_condition() || composition.is_beside_base() {
            if self.inlining.contains(&target.id()) {
                self.dropped_constraints += 1;
            } else {
                self.inline(reference, target, composition, out);
            }
            return;
        }
        if composition.changes_meaning_of(target, self.state.direction, document)
            && !self.inlining.contains(&target.id())
        {
            self.inline(reference, target, composition, out);
            return;
        }
        match self.state.registry.refer(reference, target, self.report.references()) {
            Ok(lowered) => {
                out.insert("$ref".into(), lowered.into());
            }
            Err(finding) => self.error(finding),
        }
    }

    /// Accepts what fits any schema that a dynamic reference could lead to. Returns false if there is only `target`.
    fn any_dynamic_target(
        &mut self,
        reference: &Node,
        target: &Node,
        composition: &Composition<'d>,
        out: &mut Keywords,
    ) -> bool {
        let targets = self.document.dynamic_targets(reference, target);
        if targets.len() < 2 {
            return false;
        }
        self.dropped_constraints += 1;
        if !composition.is_beside_base() {
            let refer = |target| self.state.registry.refer(reference, target, self.report.references());
            match targets.into_iter().map(refer).collect::<Result<Vec<_>, _>>() {
                Ok(references) => {
                    let branches: Value = references.into_iter().map(|each| json!({"$ref": each})).collect();
                    push_all_of(out, json!({"anyOf": branches}));
                }
                Err(finding) => self.error(finding),
            }
        }
        true
    }

    /// Lowers a reference's target in place, in view of the schemas that it is composed with.
    fn inline(
        &mut self,
        reference: &Node,
        target: &'d Node,
        composition: &Composition<'d>,
        out: &mut Keywords,
    ) {
        self.inlining.push(target.id());
        let outer = self.report.replace_references([self.report.references(), &[reference.place]].concat());
        let copy = self.member(target, composition);
        self.report.replace_references(outer);
        self.inlining.pop();
        match copy {
            Value::Object(keywords) if out.is_empty() => *out = keywords,
            copy => push_all_of(out, copy),
        }
    }
}

fn types_conflict(first: &Node, second: &Node) -> bool {
    let (Some(first), Some(second)) = (first.str_at("type"), second.str_at("type")) else { return false };
    let is_numeric = |name| matches!(name, "integer" | "number");
    first != second && !(is_numeric(first) && is_numeric(second))
}

fn names<'n>(list: impl IntoIterator<Item = &'n Node>) -> impl Iterator<Item = String> {
    list.into_iter().filter_map(Node::text).map(String::from)
}
