//! The keywords that hold other schemas.

use serde_json::{Map, Value, json};

use super::family::{Family, is_closed};
use super::{Schemas, leaves};
use crate::diagnostic::{Code, Finding, Report};
use crate::limits::{MAX_NESTING, MAX_SCHEMAS};
use crate::load::{Data, Node, NodeId};
use crate::resolve::report_repeats;

pub(super) type Keywords = Map<String, Value>;

/// The lowered schema, and the numbers of the errors in it.
pub(super) fn lower<'d>(
    schemas: &mut Schemas<'d>,
    node: &'d Node,
    report: &mut Report,
) -> (Value, Vec<usize>) {
    report_repeats(schemas.document, node, report);
    let mut walk =
        Walk { schemas, report, errors: Vec::new(), copying: vec![node.id()], depth: 0, loosened: 0 };
    (walk.part(node), walk.errors)
}

struct Walk<'w, 'd> {
    schemas: &'w mut Schemas<'d>,
    report: &'w mut Report,
    errors: Vec<usize>,
    /// The targets of references that are being copied in place.
    copying: Vec<NodeId>,
    depth: usize,
    /// How many constraints were left out. Under `not` or `if`, leaving one out would refuse more.
    loosened: usize,
}

impl<'d> Walk<'_, 'd> {
    fn fail(&mut self, finding: Finding) {
        self.errors.push(self.report.add(finding));
    }

    fn sloppy(&mut self, node: &Node, message: String) {
        self.loosened += 1;
        self.report.flag(Code::SloppyKeyword, node.place, message);
    }

    /// A schema for a value of its own, such as a property.
    fn part(&mut self, node: &'d Node) -> Value {
        self.member(node, &Family::default())
    }

    /// A schema for the value that `outer` describes too.
    fn member(&mut self, node: &'d Node, outer: &Family<'d>) -> Value {
        // A third of the nesting limit, since a level of schema takes up to three levels of JSON.
        const DEEPEST: usize = MAX_NESTING / 3 - 2;
        self.schemas.lowered += 1;
        if self.depth > DEEPEST || self.schemas.lowered > MAX_SCHEMAS {
            let finding = if self.depth > DEEPEST {
                Finding::new(Code::Limit, format!("schemas nest more than {DEEPEST} deep here"))
                    .at(node.place)
            } else {
                Finding::new(Code::Limit, format!("the tools' inputs hold more than {MAX_SCHEMAS} schemas"))
            };
            self.fail(finding);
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
                self.sloppy(
                    node,
                    format!("a schema must be a map, not {}; any value is accepted here", node.kind()),
                );
                json!({})
            }
        }
    }

    fn keywords(&mut self, node: &'d Node, outer: &Family<'d>) -> Keywords {
        let inherits = node.get("allOf").is_some()
            || node.get("$ref").is_some()
                && (node.get("properties").is_some() || node.get("required").is_some());
        let family = if inherits || !outer.is_empty() {
            outer.with(node, self.schemas.document)
        } else {
            Family::alone(node)
        };

        let leaves = leaves::lower(node, &mut self.schemas.patterns, self.report);
        self.loosened += usize::from(leaves.loosened);
        let mut out = leaves.keywords;
        self.object(node, &family, &mut out);
        self.array(node, &mut out);
        self.conditions(node, &mut out);
        self.combinations(node, &family, &mut out);
        self.reference(node, &family, &mut out);
        if node.is_set("nullable") || node.is_set("x-nullable") { admit_null(out) } else { out }
    }

    /// A keyword's list or map, which some documents also put behind a `$ref`.
    fn collection(&mut self, node: &'d Node, key: &str, wanted: &str) -> Option<&'d Node> {
        let mut value = node.get(key)?;
        if value.str_at("$ref").is_some() {
            value = self.schemas.document.follow(value).map_err(|finding| self.fail(finding)).ok()?;
        }
        if value.kind() != wanted {
            self.sloppy(value, format!("`{key}` must be {wanted}, not {}; it is ignored", value.kind()));
            return None;
        }
        Some(value)
    }

    fn object(&mut self, node: &'d Node, family: &Family<'d>, out: &mut Keywords) {
        let document = self.schemas.document;
        let mut required: Vec<String> = match node.get("required") {
            // A boolean belongs to the parent, or to the Swagger parameter that this node also is.
            Some(flag) if flag.truth().is_some() => Vec::new(),
            Some(name) if name.as_str().is_some() => {
                self.report.flag(
                    Code::SloppyKeyword,
                    name.place,
                    "`required` must be a list; it is read as a list of one",
                );
                names([name])
            }
            _ => self
                .collection(node, "required", "a list")
                .map(|list| names(list.children()))
                .unwrap_or_default(),
        };
        if let Some(properties) = self.collection(node, "properties", "a map") {
            let mut lowered = Keywords::new();
            for (name, property) in properties.entries() {
                if let Some((flag, is_set)) =
                    property.get("required").and_then(|flag| Some((flag, flag.truth()?)))
                {
                    let message =
                        "`required` on a property belongs in its object's list; it is read as if it were";
                    self.report.flag(Code::RequiredOnProperty, flag.place, message);
                    required.extend(is_set.then(|| name.to_owned()));
                }
                lowered.insert(name.to_owned(), self.part(property));
            }
            out.insert("properties".into(), lowered.into());
        }
        let mut seen = std::collections::HashSet::new();
        required.retain(|name| seen.insert(name.clone()) && !family.is_read_only(name, document));
        if !required.is_empty() {
            out.insert("required".into(), required.into());
        }

        let knows_every_name = self.pattern_properties(node, out);
        for key in ["additionalProperties", "unevaluatedProperties"] {
            let Some(rest) = node.get(key).filter(|_| knows_every_name) else { continue };
            if key == "additionalProperties" && is_closed(node) && family.outgrows(node, document) {
                self.loosened += 1;
            } else {
                out.insert(key.into(), rest.truth().map_or_else(|| self.part(rest), Value::Bool));
            }
        }
        self.dependencies(node, out);
    }

    /// Returns whether every pattern could be kept.
    fn pattern_properties(&mut self, node: &'d Node, out: &mut Keywords) -> bool {
        let Some(patterns) = self.collection(node, "patternProperties", "a map") else { return true };
        let mut lowered = Keywords::new();
        for (pattern, schema) in patterns.entries() {
            if let Some(pattern) = self.schemas.patterns.portable(pattern, schema.place, self.report) {
                lowered.insert(pattern, self.part(schema));
            }
        }
        let whole = lowered.len() == patterns.entries().count();
        self.loosened += usize::from(!whole);
        out.insert("patternProperties".into(), lowered.into());
        whole
    }

    /// Draft 7's `dependencies` is both of the later keywords.
    fn dependencies(&mut self, node: &'d Node, out: &mut Keywords) {
        for key in ["dependencies", "dependentRequired", "dependentSchemas"] {
            for (name, dependency) in self.collection(node, key, "a map").into_iter().flat_map(Node::entries)
            {
                let (keyword, lowered) = match dependency.as_list() {
                    Some(list) => (
                        "dependentRequired",
                        names(list)
                            .into_iter()
                            .collect::<std::collections::BTreeSet<_>>()
                            .into_iter()
                            .collect(),
                    ),
                    None => ("dependentSchemas", self.part(dependency)),
                };
                out.entry(keyword).or_insert_with(|| json!({}))[name] = lowered;
            }
        }
    }

    fn array(&mut self, node: &'d Node, out: &mut Keywords) {
        let mut prefix = self.collection(node, "prefixItems", "a list").and_then(Node::as_list);
        let items = match node.get("items").map(|items| (items, items.as_list())) {
            None | Some((_, Some([]))) => None,
            Some((items, None)) => Some(self.part(items)),
            // With `additionalItems` a list is draft 4's tuple. Without, authors mean "any of these".
            Some((_, Some(tuple))) if node.get("additionalItems").is_some() => {
                prefix = Some(tuple);
                node.get("additionalItems").map(|rest| self.part(rest))
            }
            Some((items, Some(choices))) => {
                self.sloppy(
                    items,
                    "`items` must be one schema, not a list; an item may fit any of them".to_owned(),
                );
                Some(json!({"anyOf": choices.iter().map(|choice| self.part(choice)).collect::<Value>()}))
            }
        };
        if let Some(prefix) = prefix.filter(|prefix| !prefix.is_empty()) {
            out.insert("prefixItems".into(), prefix.iter().map(|item| self.part(item)).collect());
        }
        let unevaluated = node.get("unevaluatedItems").map(|rest| self.part(rest));
        // Providers refuse an array without `items`. Alone in a schema, the two keywords mean the same.
        let stands_alone =
            ["$ref", "allOf", "anyOf", "oneOf", "contains"].iter().all(|key| node.get(key).is_none());
        let implied = || unevaluated.clone().filter(|_| stands_alone).unwrap_or_else(|| json!({}));
        if let Some(items) = items.or_else(|| leaves::admits(out, "array").then(implied)) {
            out.insert("items".into(), items);
        } else if let Some(unevaluated) = unevaluated {
            out.insert("unevaluatedItems".into(), unevaluated);
        }
        for key in ["contains", "propertyNames", "contentSchema"] {
            if let Some(inner) = node.get(key) {
                out.insert(key.into(), self.part(inner));
            }
        }
    }

    fn conditions(&mut self, node: &'d Node, out: &mut Keywords) {
        for (key, branches) in [("not", &[][..]), ("if", &["then", "else"])] {
            let Some(condition) = node.get(key) else { continue };
            let before = self.loosened;
            let lowered = self.part(condition);
            if self.loosened == before {
                out.insert(key.into(), lowered);
                for (key, branch) in branches.iter().filter_map(|key| Some((*key, node.get(key)?))) {
                    out.insert(key.into(), self.part(branch));
                }
            }
        }
    }

    fn combinations(&mut self, node: &'d Node, family: &Family<'d>, out: &mut Keywords) {
        let has_chosen = family.has_chosen(node, self.schemas.document);
        for key in ["allOf", "anyOf", "oneOf"].into_iter().filter(|key| *key == "allOf" || !has_chosen) {
            let Some(list) = self.collection(node, key, "a list") else { continue };
            let members: Vec<Value> = list.children().map(|member| self.member(member, family)).collect();
            match key {
                _ if members.is_empty() => {}
                "allOf" => members.into_iter().for_each(|member| also(out, member)),
                // Branches overlap in most real documents, and the API takes a value that fits two.
                _ if out.contains_key("anyOf") => also(out, json!({"anyOf": members})),
                _ => _ = out.insert("anyOf".into(), members.into()),
            }
        }
    }

    fn reference(&mut self, node: &'d Node, family: &Family<'d>, out: &mut Keywords) {
        let document = self.schemas.document;
        let Some(reference) = ["$ref", "$dynamicRef", "$recursiveRef"].iter().find_map(|key| node.get(key))
        else {
            return;
        };
        let target = match document.follow(node).and_then(|_| document.target(reference)) {
            Ok(target) if target.id() == document.root().id() && node.get("$ref").is_none() => return,
            Ok(target) => target,
            Err(finding) => return self.fail(finding),
        };
        if !matches!(target.data, Data::Map(_) | Data::Bool(_) | Data::Null) {
            let message = format!("this refers to {}, not to a schema", target.kind());
            return self.fail(Finding::new(Code::BadSchema, message).at(reference.place));
        }
        // Before 3.1 a `$ref`'s siblings meant nothing, so generators wrote `type: object` beside any.
        let is_other = |(own, theirs): (&str, &str)| {
            own != theirs && ![own, theirs].iter().all(|kind| matches!(*kind, "integer" | "number"))
        };
        if node.str_at("type").zip(target.str_at("type")).is_some_and(is_other) {
            out.shift_remove("type");
        }
        if family.alters(target, document) && !self.copying.contains(&target.id()) {
            self.copying.push(target.id());
            let outer = self.report.trace([self.report.via(), &[reference.place]].concat());
            let copy = self.member(target, family);
            self.report.trace(outer);
            self.copying.pop();
            return if out.is_empty() {
                *out = copy.as_object().cloned().unwrap_or_default();
            } else {
                also(out, copy);
            };
        }
        match self.schemas.refer(reference, target, self.report) {
            Ok(lowered) => _ = out.insert("$ref".into(), lowered.into()),
            Err(finding) => self.fail(finding),
        }
    }
}

fn names<'n>(list: impl IntoIterator<Item = &'n Node>) -> Vec<String> {
    list.into_iter().filter_map(Node::text).map(String::from).collect()
}

fn also(out: &mut Keywords, member: Value) {
    if let Value::Array(members) = out.entry("allOf").or_insert_with(|| json!([])) {
        members.push(member);
    }
}

fn admit_null(mut schema: Keywords) -> Keywords {
    const ANNOTATIONS: [&str; 7] =
        ["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"];
    if ["$ref", "allOf", "const", "not", "if"].iter().any(|key| schema.contains_key(*key)) {
        let (mut outer, inner): (Keywords, Keywords) =
            schema.into_iter().partition(|(key, _)| ANNOTATIONS.contains(&&**key));
        outer.insert("anyOf".into(), json!([inner, {"type": "null"}]));
        return outer;
    }
    leaves::add_type(&mut schema, "null");
    for (key, null) in [("enum", Value::Null), ("anyOf", json!({"type": "null"}))] {
        if let Some(Value::Array(choices)) = schema.get_mut(key)
            && !choices.contains(&null)
        {
            choices.push(null);
        }
    }
    schema
}
