//! Lowers the schemas that are asked as questions: `not`, `if`, and a `contains` that has a `maxContains`.
//!
//! Elsewhere a loose reading only accepts more, but here it could refuse more. So a condition is lowered exactly, with
//! its references copied in place. If that cannot be done, whatever depends on its answer is not enforced.

use serde_json::{Value, json};

use super::composition::Composition;
use super::keywords::{Keywords, push_all_of};
use super::walk::Walk;
use crate::document::Node;

const MAX_SCHEMAS: usize = 1000;
/// An exact `oneOf` takes seven levels of JSON, of the 128 that can be parsed.
const MAX_DEPTH: usize = 14;
/// The most text with which a `oneOf` is told from an `anyOf`. It grows with the square of the branches.
const MAX_OVERLAP_BYTES: usize = 16_000;

struct Condition {
    schema: Value,
    /// If it is not, the schema accepts more than the document's.
    is_exact: bool,
}

impl<'d> Walk<'_, 'd> {
    /// Lowers `not` and `if`.
    pub fn conditions(&mut self, node: &'d Node, composition: &Composition<'d>, out: &mut Keywords) {
        if let Some(negated) = node.get("not")
            && let Condition { schema, is_exact: true } = self.condition(negated)
        {
            out.insert("not".into(), schema);
        }
        let Some(asked) = node.get("if") else { return };
        let Condition { schema, is_exact } = self.condition(asked);
        if !is_exact && !self.is_mended() {
            return;
        }
        let [then, otherwise] =
            ["then", "else"].map(|key| node.get(key).map(|branch| self.consequence(branch, composition)));
        if is_exact {
            out.insert("if".into(), schema);
            out.extend(then.map(|then| ("then".to_owned(), then)));
            out.extend(otherwise.map(|otherwise| ("else".to_owned(), otherwise)));
        } else {
            // Either branch may be the one that applies, and `unevaluatedProperties` must know the fields of both.
            let [then, otherwise] = [then, otherwise].map(|branch| branch.unwrap_or_else(|| json!({})));
            out.insert("if".into(), json!({}));
            out.insert("then".into(), json!({"anyOf": [{"allOf": [schema, then]}, otherwise]}));
        }
    }

    /// Lowers what a condition or a dependency demands. It describes the same value as `composition` does, and so
    /// cannot require a property that is read-only there.
    pub fn consequence(&mut self, node: &'d Node, composition: &Composition<'d>) -> Value {
        if self.is_mended() && !self.is_in_condition() {
            self.member(node, &composition.for_consequence())
        } else {
            self.child(node)
        }
    }

    pub fn contains(&mut self, node: &'d Node, out: &mut Keywords) {
        let Some(item) = node.get("contains") else { return };
        let schema = if self.is_mended() && out.contains_key("maxContains") {
            let Condition { schema, is_exact } = self.condition(item);
            if !is_exact {
                out.shift_remove("maxContains");
            }
            schema
        } else {
            self.child(item)
        };
        out.insert("contains".into(), schema);
    }

    fn condition(&mut self, node: &'d Node) -> Condition {
        let is_outermost = self.is_mended() && !self.is_in_condition();
        if is_outermost {
            self.room_in_condition = Some(MAX_SCHEMAS);
        }
        let dropped_before = self.dropped_constraints;
        let schema = self.child(node);
        if is_outermost {
            self.room_in_condition = None;
        }
        Condition { schema, is_exact: self.dropped_constraints == dropped_before }
    }

    /// Takes room for one more schema in a condition, and returns whether there was none.
    pub fn overflows_condition(&mut self) -> bool {
        let Some(room) = &mut self.room_in_condition else { return false };
        let overflows = *room == 0 || self.depth > MAX_DEPTH;
        *room = room.saturating_sub(1);
        self.dropped_constraints += usize::from(overflows);
        overflows
    }

    /// Adds what a `oneOf` demands beyond an `anyOf`: that no two of its branches fit.
    pub fn forbid_overlap(&mut self, branches: &[Value], out: &mut Keywords) {
        let bytes: usize = branches.iter().map(|branch| branch.to_string().len()).sum();
        if bytes * branches.len() > MAX_OVERLAP_BYTES {
            self.dropped_constraints += 1;
            return;
        }
        let mut pairs = Vec::new();
        for (at, first) in branches.iter().enumerate() {
            pairs.extend(branches[at + 1..].iter().map(|second| json!({"allOf": [first, second]})));
        }
        if !pairs.is_empty() {
            push_all_of(out, json!({"not": {"anyOf": pairs}}));
        }
    }
}
