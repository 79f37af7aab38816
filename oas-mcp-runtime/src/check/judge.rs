//! Applies rules to a value. What a rule demands is said once, for both the verdict and the list of breaches.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::Value;

use super::exact;
use super::guide::kind_of;
use super::rules::{Rule, Rules, SchemaId};
use crate::typed::Object;

/// Schemas that apply inside one another. Unoptimised, that many fit the 1 MiB stack of a Windows program.
const MAX_DEPTH: usize = 320;
/// A verdict that took fewer schemas is worked out again, since keeping them all would take too much memory.
const WORTH_KEEPING: usize = 256;
/// Enough to fill a message, and to tell which branch of an `anyOf` comes nearest.
const MAX_BREACHES: usize = 64;

/// From a value to one of its parts.
#[derive(Clone, Copy)]
pub(super) enum Step<'v> {
    Member(&'v str),
    Item(usize),
}

/// A rule that a value breaks.
pub(super) struct Breach<'j> {
    pub rule: &'j Rule,
    pub value: &'j Value,
    /// The way to the value from the one that was judged.
    pub path: Vec<Step<'j>>,
    /// The member that is missing or unwanted.
    pub name: Option<&'j str>,
}

enum Demand<'j> {
    /// The value, or the part of it at this step, must fit a schema.
    Fit(SchemaId, Option<Step<'j>>, &'j Value),
    /// The value breaks this rule, perhaps with one member.
    Broken(&'j Rule, Option<&'j str>),
}

type Each<'e, 'j> = &'e mut dyn FnMut(Demand<'j>) -> ControlFlow<()>;

/// Judges one value, which must stay as it is meanwhile: its lists and objects are known by their addresses.
pub(super) struct Judge<'j> {
    pub rules: &'j Rules,
    /// Without these, branches that lead to the same part would take time exponential in its depth.
    verdicts: RefCell<HashMap<(SchemaId, *const Value), bool>>,
    /// The schemas applied so far, a kept verdict counting as one.
    applied: Cell<usize>,
    depth: Cell<usize>,
    gave_up: Cell<bool>,
}

impl<'j> Judge<'j> {
    pub fn new(rules: &'j Rules) -> Self {
        Self {
            rules,
            verdicts: RefCell::default(),
            applied: Cell::new(0),
            depth: Cell::new(0),
            gave_up: Cell::new(false),
        }
    }

    /// `None` if the value nests too deeply to be judged.
    pub fn verdict(&self, value: &Value) -> Option<bool> {
        Some(self.fits(self.rules.root, value)).filter(|_| !self.gave_up.get())
    }

    fn fits(&self, schema: SchemaId, value: &Value) -> bool {
        let key = (value.is_object() || value.is_array()).then(|| (schema, std::ptr::from_ref(value)));
        let before = self.applied.replace(self.applied.get() + 1);
        if let Some(known) = key.and_then(|key| self.verdicts.borrow().get(&key).copied()) {
            return known;
        }
        let outcome = self.demands(schema, value, &mut |demand| match demand {
            Demand::Fit(schema, _, part) if self.fits(schema, part) => Continue(()),
            _ => Break(()),
        });
        if let Some(key) = key.filter(|_| self.applied.get() - before > WORTH_KEEPING) {
            self.verdicts.borrow_mut().insert(key, outcome.is_continue());
            self.applied.set(before + 1);
        }
        outcome.is_continue()
    }

    /// The first few. An `anyOf` that nothing fits is one breach.
    pub fn breaches(&self, schema: SchemaId, value: &'j Value) -> Vec<Breach<'j>> {
        let mut found = Vec::new();
        _ = self.collect(schema, value, &mut Vec::new(), &mut found);
        found
    }

    fn collect(
        &self,
        schema: SchemaId,
        value: &'j Value,
        path: &mut Vec<Step<'j>>,
        found: &mut Vec<Breach<'j>>,
    ) -> ControlFlow<()> {
        self.demands(schema, value, &mut |demand| match demand {
            Demand::Fit(schema, _, part) if self.fits(schema, part) => Continue(()),
            Demand::Fit(schema, step, part) => {
                let length = path.len();
                path.extend(step);
                let flow = self.collect(schema, part, path, found);
                path.truncate(length);
                flow
            }
            Demand::Broken(rule, name) => {
                found.push(Breach { rule, value, path: path.clone(), name });
                if found.len() < MAX_BREACHES { Continue(()) } else { Break(()) }
            }
        })
    }

    fn demands<'v>(&self, schema: SchemaId, value: &'v Value, each: Each<'_, 'v>) -> ControlFlow<()>
    where
        'j: 'v,
    {
        if self.gave_up.get() || self.depth.get() == MAX_DEPTH {
            self.gave_up.set(true);
            return Break(());
        }
        self.depth.set(self.depth.get() + 1);
        let flow = self.rules.of(schema).iter().try_for_each(|rule| {
            if !self.holds(rule, value) {
                return each(Demand::Broken(rule, None));
            }
            match (self.conjunct(rule, value), value) {
                (Some(other), _) => each(Demand::Fit(other, None, value)),
                (_, Value::Object(members)) => self.of_members(schema, rule, value, members, each),
                (_, Value::Array(items)) => self.of_items(schema, rule, value, items, each),
                _ => Continue(()),
            }
        });
        self.depth.set(self.depth.get() - 1);
        flow
    }

    /// The rules that a value meets or breaks as a whole.
    fn holds(&self, rule: &Rule, value: &Value) -> bool {
        match (rule, value) {
            (Rule::Never, _) => false,
            (Rule::Types(names), _) => names.iter().any(|name| has_type(value, name)),
            (Rule::Choices(choices), _) => choices.contains(value),
            (Rule::Bound(bound, limit), Value::Number(number)) => {
                bound.admits(exact::compare_numbers(number, limit))
            }
            (Rule::MultipleOf(step), Value::Number(number)) => exact::is_multiple(number, step),
            (Rule::Size(measure, bound, limit), _) => {
                measure.of(value).is_none_or(|size| bound.admits(size.cmp(limit)))
            }
            (Rule::Pattern(pattern), Value::String(text)) => pattern.regex.is_match(text),
            (Rule::Unique, Value::Array(items)) => !exact::has_repeats(items),
            (Rule::Contains { item, least, most }, Value::Array(items)) => {
                let count = items.iter().filter(|each| self.fits(*item, each)).count();
                (*least..=most.unwrap_or(usize::MAX)).contains(&count)
            }
            (Rule::AnyOf(branches), _) => branches.iter().any(|branch| self.fits(*branch, value)),
            (Rule::Not(other), _) => !self.fits(*other, value),
            _ => true,
        }
    }

    /// The further schema that a rule makes the same value fit.
    fn conjunct(&self, rule: &Rule, value: &Value) -> Option<SchemaId> {
        match *rule {
            Rule::Also(other) => Some(other),
            Rule::If { condition, then, .. } if self.fits(condition, value) => then,
            Rule::If { otherwise, .. } => otherwise,
            Rule::Dependent(ref name, other) => value.get(name).map(|_| other),
            _ => None,
        }
    }

    fn of_members<'v>(
        &self,
        schema: SchemaId,
        rule: &'v Rule,
        value: &Value,
        members: &'v Object,
        each: Each<'_, 'v>,
    ) -> ControlFlow<()> {
        let fit = |schema, name, member| {
            let is_rest = matches!(rule, Rule::Members { rest: Some(rest), .. } | Rule::UnevaluatedMembers(rest) if *rest == schema);
            match self.rules.of(schema) {
                [Rule::Never] if is_rest => Demand::Broken(rule, Some(name)),
                _ => Demand::Fit(schema, Some(Step::Member(name)), member),
            }
        };
        match rule {
            Rule::Required { names, when_given }
                if when_given.as_ref().is_none_or(|name| members.contains_key(name)) =>
            {
                for name in names.iter().filter(|name| !members.contains_key(*name)) {
                    each(Demand::Broken(rule, Some(name)))?;
                }
            }
            Rule::Members { .. } => {
                for (name, member) in members {
                    for schema in schemas_for(rule, name) {
                        each(fit(schema, name, member))?;
                    }
                }
            }
            Rule::Names(schema) => {
                for name in members.keys().filter(|name| !self.fits(*schema, &name.as_str().into())) {
                    each(Demand::Broken(rule, Some(name)))?;
                }
            }
            Rule::UnevaluatedMembers(rest) => {
                let others = self.beside(schema, rule, value);
                for (name, member) in members {
                    let evaluates = |other: &&Rule| {
                        matches!(other, Rule::UnevaluatedMembers(_))
                            || schemas_for(other, name).next().is_some()
                    };
                    if !others.iter().any(evaluates) {
                        each(fit(*rest, name, member))?;
                    }
                }
            }
            _ => {}
        }
        Continue(())
    }

    fn of_items<'v>(
        &self,
        schema: SchemaId,
        rule: &Rule,
        value: &Value,
        items: &'v [Value],
        each: Each<'_, 'v>,
    ) -> ControlFlow<()> {
        let others = match rule {
            Rule::Items { .. } => Vec::new(),
            Rule::UnevaluatedItems(_) => self.beside(schema, rule, value),
            _ => return Continue(()),
        };
        for (index, item) in items.iter().enumerate() {
            let evaluates = |other: &&Rule| match other {
                Rule::Contains { item: wanted, .. } => self.fits(*wanted, item),
                _ => schema_at(other, index).is_some(),
            };
            if let Some(schema) = schema_at(rule, index).filter(|_| !others.iter().any(evaluates)) {
                each(Demand::Fit(schema, Some(Step::Item(index)), item))?;
            }
        }
        Continue(())
    }

    /// The other rules that apply to the value from this schema on, which decide what is left unevaluated.
    fn beside(&self, schema: SchemaId, own: &Rule, value: &Value) -> Vec<&'j Rule> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![schema], HashSet::new());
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
                // Where no branch fits, that is the fault, and what the branches name is not unknown as well.
                let is_lost = matches!(rule, Rule::AnyOf(_)) && !self.holds(rule, value);
                pending.extend(tried.iter().filter(|other| is_lost || self.fits(**other, value)));
                pending.extend(self.conjunct(rule, value));
                found.push(rule);
            }
        }
        found
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match (name, value) {
        ("number", Value::Number(_)) => true,
        ("integer", Value::Number(number)) => exact::is_whole(number),
        _ => kind_of(value) == name,
    }
}

/// What a rule demands of the member with this name.
fn schemas_for(rule: &Rule, name: &str) -> impl Iterator<Item = SchemaId> {
    let (own, patterned, rest) = match rule {
        Rule::Members { named, patterned, rest } => (named.get(name).copied(), &patterned[..], *rest),
        _ => (None, &[][..], None),
    };
    let matching = patterned.iter().filter(|(pattern, _)| pattern.regex.is_match(name));
    let mut schemas = own.into_iter().chain(matching.map(|(_, schema)| *schema));
    schemas.next().or(rest).into_iter().chain(schemas)
}

/// What a rule demands of the item at this index.
fn schema_at(rule: &Rule, index: usize) -> Option<SchemaId> {
    match rule {
        Rule::Items { prefix, rest } => prefix.get(index).copied().or(*rest),
        Rule::UnevaluatedItems(rest) => Some(*rest),
        _ => None,
    }
}
