//! Says what is wrong with arguments, so that a model can mend them all in one go. It repeats no value.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Write};

use serde_json::Value;

use super::guide::Guide;
use super::judge::{Breach, Judge, Step};
use super::rules::{Rule, Rules, SchemaId};
use super::wording;
use crate::text::{abridged, prefix};
use crate::{Failure, FailureKind};

const MAX_FAULTS: usize = 20;
/// The `anyOf`s inside one another that are looked into.
const MAX_NESTING: usize = 128;
const PLACE_BYTES: usize = 200;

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
        // Of a long path, the end says most.
        let place = place.to_string();
        let start = prefix(&place, place.len().saturating_sub(PLACE_BYTES)).len();
        Self(abridged(&format!("`{}{}` {what}", if start > 0 { "…" } else { "" }, &place[start..]), 600))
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
    let mut explainer =
        Explainer { judge: &judge, explained: HashSet::new(), nesting: 0, faults: Vec::new() };
    if judge.verdict(arguments) == Some(true) {
        return Vec::new();
    }
    for breach in judge.breaches(rules.root, arguments) {
        explainer.descend(&breach, &breach.path, arguments, &Guide::new(schema), &Place::Root);
    }
    // Only a judge that gave up finds no breach.
    if explainer.faults.is_empty() {
        return vec![Fault("a value nests too deeply to be checked".to_owned())];
    }
    explainer.faults
}

struct Explainer<'e, 'j> {
    judge: &'e Judge<'j>,
    /// Each `anyOf` that was looked into, with its value. Several ways may lead to one.
    explained: HashSet<(*const Rule, *const Value)>,
    nesting: usize,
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
        let Breach { rule, value, name, .. } = *breach;
        match (rule, name) {
            (Rule::AnyOf(branches), _) if self.explained.insert((rule, value)) => {
                self.choose(breach, branches, guide, place);
            }
            (Rule::AnyOf(_), _) => {}
            (_, Some(name)) => {
                self.add(&Place::Member(place, name), wording::of_member(self.judge, rule, name, guide));
            }
            (_, None) => self.add(place, wording::of_value(self.judge, rule, value)),
        }
    }

    /// Explains the branch that the caller most likely meant: of those for such a value, the one whose constants
    /// fit best, with the fewest faults.
    fn choose(&mut self, of: &Breach<'j>, branches: &[SchemaId], guide: &Guide<'_>, place: &Place<'_>) {
        let candidates: Vec<_> = candidates(self.judge, branches, of.value).collect();
        let is_choice = |breach: &&Breach<'_>| matches!(breach.rule, Rule::Choices(_));
        let likeliest = candidates.iter().min_by_key(|all| (all.iter().filter(is_choice).count(), all.len()));
        let Some(likeliest) = likeliest else {
            return self.add(place, wording::of_value(self.judge, of.rule, of.value));
        };
        let mut names = BTreeSet::new();
        if lack_only_a_member(self.judge, &candidates, &mut names, &mut HashSet::new()) && names.len() > 1 {
            self.add(place, format_args!("needs one of `{}`", Vec::from_iter(names).join("`, `")));
        } else if self.nesting == MAX_NESTING {
            self.add(place, wording::NO_FORM);
        } else {
            self.nesting += 1;
            for inner in likeliest {
                self.descend(inner, &inner.path, of.value, guide, place);
            }
            self.nesting -= 1;
        }
    }

    fn add(&mut self, place: &Place<'_>, what: impl fmt::Display) {
        let fault = Fault::new(place, what);
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }
}

/// The breaches of each branch whose types and choices take the value.
fn candidates<'j>(
    judge: &Judge<'j>,
    branches: &[SchemaId],
    value: &'j Value,
) -> impl Iterator<Item = Vec<Breach<'j>>> {
    let all = branches.iter().map(|branch| judge.breaches(*branch, value));
    all.filter(|breaches| !breaches.iter().any(|breach| rules_out(judge, breach)))
}

fn rules_out<'j>(judge: &Judge<'j>, breach: &Breach<'j>) -> bool {
    breach.path.is_empty()
        && match breach.rule {
            Rule::Types(_) | Rule::Choices(_) | Rule::Never => true,
            Rule::AnyOf(branches) => candidates(judge, branches, breach.value).next().is_none(),
            _ => false,
        }
}

/// Whether one more member would mend each of these branches. Those members join `names`.
fn lack_only_a_member<'j>(
    judge: &Judge<'j>,
    branches: &[Vec<Breach<'j>>],
    names: &mut BTreeSet<&'j str>,
    seen: &mut HashSet<*const Rule>,
) -> bool {
    branches.iter().all(|breaches| match &breaches[..] {
        [Breach { rule: Rule::Required { .. }, path, name: Some(name), .. }] if path.is_empty() => {
            names.insert(name);
            true
        }
        [Breach { rule: rule @ Rule::AnyOf(inner), path, value, .. }] if path.is_empty() => {
            !seen.insert(*rule)
                || lack_only_a_member(
                    judge,
                    &candidates(judge, inner, value).collect::<Vec<_>>(),
                    names,
                    seen,
                )
        }
        _ => false,
    })
}
