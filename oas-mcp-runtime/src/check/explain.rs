//! Says what is wrong with arguments, so that a model can mend them all in one go. It repeats no value.

use std::collections::HashSet;
use std::fmt::{self, Write};

use serde_json::Value;

use super::guide::{Guide, kind_of};
use super::judge::{Breach, Judge, Step};
use super::rules::{Bound, Measure, Rule, Rules, SchemaId};
use crate::text::{abridged, nearest};
use crate::{Failure, FailureKind};

const MAX_FAULTS: usize = 20;
/// The `anyOf`s that are looked into, which may each lie inside the last.
const MAX_EXPLAINED: usize = 128;

/// A place in the arguments, written as `body.items[0].name`.
pub(super) enum Place<'p> {
    Root,
    Member(&'p Place<'p>, &'p str),
    Item(&'p Place<'p>, usize),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Member(Self::Root, name) => f.write_str(&abridged(name, 80)),
            Self::Member(parent, name) => write!(f, "{parent}.{}", abridged(name, 80)),
            Self::Item(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

#[derive(PartialEq)]
pub(super) struct Fault(String);

impl Fault {
    pub fn new(place: &Place<'_>, what: impl fmt::Display) -> Self {
        Self(abridged(&format!("`{place}` {what}"), 600))
    }
}

pub(super) fn failure(faults: &[Fault]) -> Failure {
    let mut message =
        "Nothing was sent, because the arguments are not valid. Correct these and call again:".to_owned();
    for Fault(fault) in faults.iter().take(MAX_FAULTS) {
        _ = write!(message, "\n- {fault}");
    }
    if faults.len() > MAX_FAULTS {
        message.push_str("\n- and more");
    }
    Failure::of(FailureKind::Arguments, message)
}

/// Empty only if the arguments are valid.
pub(super) fn faults(rules: &Rules, schema: &Value, arguments: &Value) -> Vec<Fault> {
    let judge = Judge::new(rules);
    let mut explainer = Explainer { judge: &judge, explained: HashSet::new(), faults: Vec::new() };
    if judge.verdict(arguments) == Some(true) {
        return Vec::new();
    }
    for breach in judge.breaches(rules.root, arguments) {
        explainer.descend(&breach, &breach.path, arguments, &Guide::new(schema), &Place::Root);
    }
    // Only a judge that gave up finds no breach.
    if explainer.faults.is_empty() {
        return vec![Fault("they nest too deeply to be checked".to_owned())];
    }
    explainer.faults
}

struct Explainer<'e, 'j> {
    judge: &'e Judge<'j>,
    /// Each `anyOf` that was looked into, with its value. Several ways may lead to one.
    explained: HashSet<(*const Rule, *const Value)>,
    faults: Vec<Fault>,
}

impl<'j> Explainer<'_, 'j> {
    fn descend(
        &mut self,
        breach: &Breach<'j>,
        steps: &[Step<'_>],
        value: &Value,
        guide: &Guide<'_>,
        place: &Place<'_>,
    ) {
        if self.faults.len() > MAX_FAULTS {
            return;
        }
        let around = guide.around(value);
        match steps.split_first() {
            Some((&Step::Item(index), rest)) => {
                self.descend(breach, rest, &value[index], &around.item(index), &Place::Item(place, index));
            }
            Some((&Step::Member(name), rest)) => {
                self.descend(breach, rest, &value[name], &around.member(name), &Place::Member(place, name));
            }
            None => self.explain(breach, &around, place),
        }
    }

    fn explain(&mut self, breach: &Breach<'j>, guide: &Guide<'_>, place: &Place<'_>) {
        if let Rule::AnyOf(branches) = breach.rule {
            if !self.explained.insert((breach.rule, breach.value)) {
                return;
            }
            if self.explained.len() <= MAX_EXPLAINED
                && let Some(meant) = self.likeliest(branches, breach.value)
            {
                return meant
                    .iter()
                    .for_each(|inner| self.descend(inner, &inner.path, breach.value, guide, place));
            }
        }
        let fault = match breach.name {
            Some(name) => Fault::new(&Place::Member(place, name), about_member(breach.rule, name, guide)),
            None => Fault::new(place, self.expectation(breach.rule, breach.value)),
        };
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    /// The breaches of the branch that the caller most likely meant: one of the right type, whose constants fit,
    /// with the fewest faults. `None` if the value is of no branch's type or choices.
    fn likeliest(&self, branches: &[SchemaId], value: &'j Value) -> Option<Vec<Breach<'j>>> {
        let is_choice = |breach: &&Breach<'_>| matches!(breach.rule, Rule::Choices(_));
        let rules_out = |breach: &Breach<'_>| {
            breach.path.is_empty() && matches!(breach.rule, Rule::Types(_) | Rule::Choices(_))
        };
        (branches.iter().map(|branch| self.judge.breaches(*branch, value)))
            .filter(|breaches| !breaches.iter().any(rules_out))
            .min_by_key(|breaches| (breaches.iter().filter(is_choice).count(), breaches.len()))
    }

    /// What a `type`, an `enum` or a `const` wanted.
    fn alternatives(&self, rule: &Rule, value: &'j Value) -> Vec<String> {
        match rule {
            Rule::Types(names) => names.iter().map(|name| with_article(name)).collect(),
            Rule::Choices(choices) => choices.listed.iter().map(Value::to_string).collect(),
            Rule::AnyOf(branches) => {
                let breaches = branches.iter().flat_map(|branch| self.judge.breaches(*branch, value));
                let own = breaches.filter(|breach| breach.path.is_empty());
                let mut seen = HashSet::new();
                own.flat_map(|breach| self.alternatives(breach.rule, value))
                    .filter(|alternative| seen.insert(alternative.clone()))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn expectation(&self, rule: &Rule, value: &'j Value) -> String {
        let all = self.alternatives(rule, value);
        match rule {
            Rule::Types(_) => format!("must be {}, not {}", all.join(" or "), with_article(kind_of(value))),
            Rule::Choices(_) | Rule::AnyOf(_) if !all.is_empty() => {
                let words = all.iter().filter_map(|word| word.strip_prefix('"')?.strip_suffix('"'));
                let near = value
                    .as_str()
                    .and_then(|given| nearest(given, words))
                    .map(|near| format!("; did you mean \"{near}\"?"));
                let lead = if all.len() > 1 { "one of " } else { "" };
                format!("must be {lead}{}{}", abridged(&all.join(", "), 400), near.unwrap_or_default())
            }
            Rule::Bound(bound, limit) => format!("must be {} {limit}", in_words(*bound)),
            Rule::MultipleOf(step) => format!("must be a multiple of {step}"),
            Rule::Size(measure, bound, limit) => {
                format!("must have {} {}", in_words(*bound), counted(*limit, *measure))
            }
            Rule::Pattern(pattern) => format!("must match the pattern {}", pattern.written),
            Rule::Unique => "must not hold the same item twice".to_owned(),
            Rule::Contains { least, most, .. } => {
                let count = match most {
                    Some(most) => format!("from {least} to {}", counted(*most, Measure::Items)),
                    None => format!("at least {}", counted(*least, Measure::Items)),
                };
                format!("must have {count} of the kind that its schema's `contains` describes")
            }
            _ => "is not allowed with this value".to_owned(),
        }
    }
}

fn about_member(rule: &Rule, name: &str, guide: &Guide<'_>) -> String {
    let is_in_body = || guide.member("body").around(&Value::Null).property_names().any(|inner| inner == name);
    match rule {
        Rule::Required(None, _) => "is required".to_owned(),
        Rule::Required(Some(given), _) => format!("is required when `{given}` is given"),
        Rule::Names(_) => "is not a name that its object's `propertyNames` allows".to_owned(),
        _ => {
            let known: Vec<&str> = guide.property_names().collect();
            let advice = match nearest(name, known.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None if is_in_body() => "it belongs inside `body`".to_owned(),
                None if known.is_empty() => "none is taken here".to_owned(),
                None => format!("the known ones are {}", known.join(", ")),
            };
            format!("is not a known name; {advice}")
        }
    }
}

fn in_words(bound: Bound) -> &'static str {
    match bound {
        Bound::AtLeast => "at least",
        Bound::AtMost => "at most",
        Bound::Above => "above",
        Bound::Below => "below",
    }
}

fn counted(count: usize, measure: Measure) -> String {
    let unit = match measure {
        Measure::Characters => "character",
        Measure::Items => "item",
        Measure::Members => "member",
    };
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

fn with_article(kind: &str) -> String {
    match kind {
        "null" => kind.to_owned(),
        "integer" | "object" | "array" => format!("an {kind}"),
        _ => format!("a {kind}"),
    }
}
