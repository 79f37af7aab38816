//! Applies rules to a value. Each rule is written once, for both the verdict and the list of broken rules.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::{Map, Value};

use crate::compare;
use crate::kind::Kind;
use crate::rules::{Rule, Rules, SchemaId};

/// At most this many schemas apply inside one another. Unoptimised, they fit the 1 MiB stack of a Windows program.
const MAX_DEPTH: usize = 320;
/// A verdict is cached only if it took more schemas than this, since caching them all would take too much memory.
const WORTH_CACHING: usize = 256;
/// This many are enough to fill a message, and to tell which branch of an `anyOf` comes nearest.
pub(crate) const MAX_BROKEN_RULES: usize = 64;

/// A step from a value to one of its parts.
#[derive(Clone, Copy)]
pub(crate) enum Step<'v> {
    Member(&'v str),
    Item(usize),
}

/// A rule, and the value that breaks it.
pub(crate) struct BrokenRule<'r> {
    pub rule: &'r Rule,
    pub value: &'r Value,
    /// The steps that lead to `value` from the one that was evaluated.
    pub path: Vec<Step<'r>>,
    /// The name of the member that is missing or unwanted, if the rule is about one.
    pub member: Option<&'r str>,
}

/// What applying one rule to a value leaves to be done.
enum Finding<'r> {
    /// `part` must fit `schema` too. It is the value itself, or else `step` leads to it.
    MustFit { schema: SchemaId, step: Option<Step<'r>>, part: &'r Value },
    /// The value breaks `rule`, perhaps through one member.
    Broken { rule: &'r Rule, member: Option<&'r str> },
}

/// Takes each finding, and says whether to go on.
type Visitor<'e, 'r> = &'e mut dyn FnMut(Finding<'r>) -> ControlFlow<()>;

/// Evaluates one value, which must not change meanwhile, because its arrays and objects are known by their addresses.
pub(crate) struct Evaluator<'r> {
    pub rules: &'r Rules,
    /// Without this cache, branches that lead to the same part would take time exponential in its depth.
    verdicts: RefCell<HashMap<(SchemaId, *const Value), bool>>,
    /// The number of schemas applied so far. A cached verdict counts as one.
    applied: Cell<usize>,
    depth: Cell<usize>,
    gave_up: Cell<bool>,
}

impl<'r> Evaluator<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            verdicts: RefCell::default(),
            applied: Cell::new(0),
            depth: Cell::new(0),
            gave_up: Cell::new(false),
        }
    }

    /// Whether the value fits the root schema. One that nests too deeply to be evaluated does not.
    pub fn is_valid(&self, value: &Value) -> bool {
        self.fits(self.rules.root, value) && !self.gave_up.get()
    }

    pub fn fits(&self, schema: SchemaId, value: &Value) -> bool {
        let key = (value.is_object() || value.is_array()).then(|| (schema, std::ptr::from_ref(value)));
        let before = self.applied.replace(self.applied.get() + 1);
        if let Some(known) = key.and_then(|key| self.verdicts.borrow().get(&key).copied()) {
            return known;
        }
        let outcome = self.apply(schema, value, &mut |finding| match finding {
            Finding::MustFit { schema, part, .. } if self.fits(schema, part) => Continue(()),
            _ => Break(()),
        });
        if let Some(key) = key.filter(|_| self.applied.get() - before > WORTH_CACHING) {
            self.verdicts.borrow_mut().insert(key, outcome.is_continue());
            self.applied.set(before + 1);
        }
        outcome.is_continue()
    }

    /// Returns the first few rules that the value breaks. An `anyOf` with no fitting branch counts as one.
    pub fn broken_rules(&self, schema: SchemaId, value: &'r Value) -> Vec<BrokenRule<'r>> {
        let mut found = Vec::new();
        _ = self.collect(schema, value, &mut Vec::new(), &mut found);
        found
    }

    fn collect(
        &self,
        schema: SchemaId,
        value: &'r Value,
        path: &mut Vec<Step<'r>>,
        found: &mut Vec<BrokenRule<'r>>,
    ) -> ControlFlow<()> {
        self.apply(schema, value, &mut |finding| match finding {
            Finding::MustFit { schema, part, .. } if self.fits(schema, part) => Continue(()),
            Finding::MustFit { schema, step, part } => {
                let length = path.len();
                path.extend(step);
                let flow = self.collect(schema, part, path, found);
                path.truncate(length);
                flow
            }
            Finding::Broken { rule, member } => {
                found.push(BrokenRule { rule, value, path: path.clone(), member });
                if found.len() < MAX_BROKEN_RULES { Continue(()) } else { Break(()) }
            }
        })
    }

    /// Applies a schema's own rules to the value, and gives each finding to `visit`.
    fn apply<'v>(&self, schema: SchemaId, value: &'v Value, visit: Visitor<'_, 'v>) -> ControlFlow<()>
    where
        'r: 'v,
    {
        if self.gave_up.get() || self.depth.get() == MAX_DEPTH {
            self.gave_up.set(true);
            return Break(());
        }
        self.depth.set(self.depth.get() + 1);
        // Unoptimised, each iterator adapter would add frames to every level of the recursion, so this is a plain loop.
        let mut flow = Continue(());
        for rule in self.rules.of(schema) {
            flow = if self.holds(rule, value) {
                match (self.conjunct(rule, value), value) {
                    (Some(other), _) => visit(Finding::MustFit { schema: other, step: None, part: value }),
                    (_, Value::Object(members)) => self.apply_to_members(schema, rule, value, members, visit),
                    (_, Value::Array(items)) => self.apply_to_items(schema, rule, value, items, visit),
                    _ => Continue(()),
                }
            } else {
                visit(Finding::Broken { rule, member: None })
            };
            if flow.is_break() {
                break;
            }
        }
        self.depth.set(self.depth.get() - 1);
        flow
    }

    /// Whether the value as a whole meets the rule. A rule about its parts always holds here.
    fn holds(&self, rule: &Rule, value: &Value) -> bool {
        match (rule, value) {
            (Rule::Never, _) => false,
            (Rule::Types(kinds), _) => kinds.iter().any(|kind| has_type(value, *kind)),
            (Rule::Choices(choices), _) => choices.contains(value),
            (Rule::Bound(bound, limit), Value::Number(number)) => {
                bound.admits(compare::compare_numbers(number, limit))
            }
            (Rule::MultipleOf(step), Value::Number(number)) => compare::is_multiple(number, step),
            (Rule::Size(measure, bound, limit), _) => {
                measure.of(value).is_none_or(|size| bound.admits(size.cmp(limit)))
            }
            (Rule::Pattern(pattern), Value::String(text)) => pattern.regex.is_match(text),
            (Rule::Unique, Value::Array(items)) => !compare::has_repeats(items),
            (Rule::Contains { item, least, most }, Value::Array(items)) => {
                let count = items.iter().filter(|given| self.fits(*item, given)).count();
                (*least..=most.unwrap_or(usize::MAX)).contains(&count)
            }
            (Rule::AnyOf(branches), _) => branches.iter().any(|branch| self.fits(*branch, value)),
            (Rule::Not(other), _) => !self.fits(*other, value),
            _ => true,
        }
    }

    /// Returns the further schema that a rule makes the same value fit.
    fn conjunct(&self, rule: &Rule, value: &Value) -> Option<SchemaId> {
        match *rule {
            Rule::Also(other) => Some(other),
            Rule::If { condition, then, .. } if self.fits(condition, value) => then,
            Rule::If { otherwise, .. } => otherwise,
            Rule::Dependent(ref name, other) => value.get(name).map(|_| other),
            _ => None,
        }
    }

    /// Each kind of rule has a function of its own, so that the recursion keeps only one small frame for each level.
    fn apply_to_members<'v>(
        &self,
        schema: SchemaId,
        rule: &'v Rule,
        value: &Value,
        members: &'v Map<String, Value>,
        visit: Visitor<'_, 'v>,
    ) -> ControlFlow<()> {
        match rule {
            Rule::Members { .. } => self.apply_by_name(rule, members, visit),
            Rule::UnevaluatedMembers(rest) => {
                let others = self.sibling_rules(schema, rule, value);
                self.apply_to_unevaluated(rule, *rest, &others, members, visit)
            }
            _ => self.apply_to_names(rule, members, visit),
        }
    }

    fn apply_by_name<'v>(
        &self,
        rule: &'v Rule,
        members: &'v Map<String, Value>,
        visit: Visitor<'_, 'v>,
    ) -> ControlFlow<()> {
        for (name, member) in members {
            for schema in schemas_for(rule, name) {
                visit(self.member_must_fit(rule, schema, name, member))?;
            }
        }
        Continue(())
    }

    /// Applies `rest` to the members that none of the `others` evaluates.
    fn apply_to_unevaluated<'v>(
        &self,
        rule: &'v Rule,
        rest: SchemaId,
        others: &[&Rule],
        members: &'v Map<String, Value>,
        visit: Visitor<'_, 'v>,
    ) -> ControlFlow<()> {
        for (name, member) in members {
            let evaluates = |other: &&Rule| {
                matches!(other, Rule::UnevaluatedMembers(_)) || schemas_for(other, name).next().is_some()
            };
            if !others.iter().any(evaluates) {
                visit(self.member_must_fit(rule, rest, name, member))?;
            }
        }
        Continue(())
    }

    /// `additionalProperties: false` gets a message about the member's name, not about its value.
    fn member_must_fit<'v>(
        &self,
        rule: &'v Rule,
        schema: SchemaId,
        name: &'v str,
        part: &'v Value,
    ) -> Finding<'v> {
        let is_for_the_rest = match rule {
            Rule::Members { rest: Some(rest), .. } | Rule::UnevaluatedMembers(rest) => *rest == schema,
            _ => false,
        };
        if is_for_the_rest && matches!(self.rules.of(schema), [Rule::Never]) {
            Finding::Broken { rule, member: Some(name) }
        } else {
            Finding::MustFit { schema, step: Some(Step::Member(name)), part }
        }
    }

    fn apply_to_names<'v>(
        &self,
        rule: &'v Rule,
        members: &'v Map<String, Value>,
        visit: Visitor<'_, 'v>,
    ) -> ControlFlow<()> {
        match rule {
            Rule::Required { names, when_given }
                if when_given.as_ref().is_none_or(|name| members.contains_key(name)) =>
            {
                for name in names.iter().filter(|name| !members.contains_key(*name)) {
                    visit(Finding::Broken { rule, member: Some(name) })?;
                }
            }
            Rule::Names(schema) => {
                for name in members.keys().filter(|name| !self.fits(*schema, &name.as_str().into())) {
                    visit(Finding::Broken { rule, member: Some(name) })?;
                }
            }
            _ => {}
        }
        Continue(())
    }

    fn apply_to_items<'v>(
        &self,
        schema: SchemaId,
        rule: &Rule,
        value: &Value,
        items: &'v [Value],
        visit: Visitor<'_, 'v>,
    ) -> ControlFlow<()> {
        let others = match rule {
            Rule::Items { .. } => Vec::new(),
            Rule::UnevaluatedItems(_) => self.sibling_rules(schema, rule, value),
            _ => return Continue(()),
        };
        for (index, item) in items.iter().enumerate() {
            let evaluates = |other: &&Rule| match other {
                Rule::Contains { item: wanted, .. } => self.fits(*wanted, item),
                _ => schema_at(other, index).is_some(),
            };
            if let Some(schema) = schema_at(rule, index).filter(|_| !others.iter().any(evaluates)) {
                visit(Finding::MustFit { schema, step: Some(Step::Item(index)), part: item })?;
            }
        }
        Continue(())
    }

    /// Returns the rules besides `own` that apply to the value through this schema. They decide what is unevaluated.
    fn sibling_rules(&self, schema: SchemaId, own: &Rule, value: &Value) -> Vec<&'r Rule> {
        let mut found = Vec::new();
        let mut pending = vec![schema];
        let mut seen = HashSet::new();
        while let Some(schema) = pending.pop() {
            if !seen.insert(schema) {
                continue;
            }
            for rule in self.rules.of(schema).iter().filter(|rule| !std::ptr::eq(*rule, own)) {
                let tried = match rule {
                    Rule::AnyOf(branches) => branches,
                    Rule::If { condition, .. } => std::slice::from_ref(condition),
                    _ => &[],
                };
                // If no branch fits, only that is reported. The members that the branches name are not called unknown too.
                let no_branch_fits = matches!(rule, Rule::AnyOf(_)) && !self.holds(rule, value);
                pending.extend(tried.iter().filter(|other| no_branch_fits || self.fits(**other, value)));
                pending.extend(self.conjunct(rule, value));
                found.push(rule);
            }
        }
        found
    }
}

fn has_type(value: &Value, kind: Kind) -> bool {
    match (kind, value) {
        (Kind::Number, Value::Number(_)) => true,
        (Kind::Integer, Value::Number(number)) => compare::is_whole(number),
        _ => Kind::of(value) == kind,
    }
}

/// Returns the schemas that a rule applies to the member with this name.
pub(crate) fn schemas_for(rule: &Rule, name: &str) -> impl Iterator<Item = SchemaId> {
    let (own, patterned, rest) = match rule {
        Rule::Members { named, patterned, rest } => (named.get(name).copied(), &patterned[..], *rest),
        _ => (None, &[][..], None),
    };
    let matching = patterned.iter().filter(|(pattern, _)| pattern.regex.is_match(name));
    let mut schemas = own.into_iter().chain(matching.map(|(_, schema)| *schema));
    schemas.next().or(rest).into_iter().chain(schemas)
}

/// Returns the schema that a rule applies to the item at this index.
pub(crate) fn schema_at(rule: &Rule, index: usize) -> Option<SchemaId> {
    match rule {
        Rule::Items { prefix, rest } => prefix.get(index).copied().or(*rest),
        Rule::UnevaluatedItems(rest) => Some(*rest),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::SharedSchemas;

    #[test]
    fn each_keyword_takes_one_value_and_refuses_another() {
        let closed = json!({"anyOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false});
        for (schema, valid, invalid) in [
            (json!({"type": "integer"}), json!(1.0), json!(1.5)),
            (json!({"enum": [1, "a"]}), json!(1.0), json!("1")),
            (json!({"exclusiveMinimum": 0}), json!("no number"), json!(0)),
            (json!({"maxLength": 1}), json!("😀"), json!("ab")),
            (json!({"pattern": "^\\d+$"}), json!("12"), json!("١٢")),
            (json!({"prefixItems": [{}], "items": false}), json!([1]), json!([1, 2])),
            (json!({"contains": {"const": 1}, "maxContains": 1}), json!([1, 2]), json!([1, 1])),
            (json!({"if": {"minimum": 0}, "then": {"multipleOf": 2}}), json!(-1), json!(1)),
            (json!({"dependentSchemas": {"a": {"required": ["b"]}}}), json!({}), json!({"a": 1})),
            (closed, json!({"a": 1}), json!({"b": 1})),
        ] {
            let rules = Rules::new(&schema, SharedSchemas::within(&schema)).unwrap();
            assert!(Evaluator::new(&rules).is_valid(&valid), "{schema} refuses {valid}");
            assert!(!Evaluator::new(&rules).is_valid(&invalid), "{schema} takes {invalid}");
        }
    }
}
