//! What a broken rule wants, in words that follow the name of a place.

use std::collections::HashSet;

use serde_json::Value;

use super::guide::{Guide, kind_of};
use super::judge::Judge;
use super::rules::{Bound, Measure, Rule};
use crate::text::{abridged, nearest};

pub(super) const NO_FORM: &str = "fits none of the forms that its schema allows";

pub(super) fn of_value<'j>(judge: &Judge<'j>, rule: &Rule, value: &'j Value) -> String {
    match rule {
        Rule::Never => "must be left out".to_owned(),
        Rule::Types(_) => {
            let types = alternatives(judge, rule, value).join(" or ");
            format!("must be {types}, not {}", with_article(kind_of(value)))
        }
        Rule::Choices(_) | Rule::AnyOf(_) => one_of(&alternatives(judge, rule, value), value),
        Rule::Bound(bound, limit) => format!("must be {} {limit}", in_words(*bound)),
        Rule::MultipleOf(step) => format!("must be a multiple of {step}"),
        Rule::Size(measure, bound, limit) => {
            format!("must have {} {}", in_words(*bound), counted(*limit, *measure))
        }
        Rule::Pattern(pattern) => format!("must match the pattern {}", pattern.written),
        Rule::Unique => "must not hold the same item twice".to_owned(),
        Rule::Contains { least, most, .. } => {
            let lead = match most {
                None => "at least".to_owned(),
                Some(most) if most == least => "exactly".to_owned(),
                Some(_) => format!("from {least} to"),
            };
            let count = counted(most.unwrap_or(*least), Measure::Items);
            format!("must have {lead} {count} of the kind that its schema's `contains` describes")
        }
        Rule::Not(other) => match judge.rules.of(*other) {
            [Rule::Required { names, when_given: None }] if value.is_object() => {
                format!("must not have `{}`", names.join("` together with `"))
            }
            _ => "is not allowed with this value".to_owned(),
        },
        _ => NO_FORM.to_owned(),
    }
}

/// For a member that is missing or unwanted.
pub(super) fn of_member(judge: &Judge<'_>, rule: &Rule, name: &str, guide: &Guide<'_>) -> String {
    match rule {
        Rule::Required { when_given: None, .. } => "is required".to_owned(),
        Rule::Required { when_given: Some(given), .. } => format!("is required when `{given}` is given"),
        Rule::Names(schema) => {
            let (name, judge) = (Value::from(name), Judge::new(judge.rules));
            let breaches = judge.breaches(*schema, &name);
            match breaches.first().map(|breach| breach.rule) {
                Some(never @ Rule::Never) => of_value(&judge, never, &name),
                Some(rule) => format!("has a name that {}", of_value(&judge, rule, &name)),
                None => format!("has a name that {NO_FORM}"),
            }
        }
        _ if guide.property_names().any(|known| known == name) => {
            "belongs to a form of its object that does not fit; check its value, and what must come with it"
                .to_owned()
        }
        _ => format!("is not a known name; {}", advice(rule, name, guide)),
    }
}

fn advice(rule: &Rule, name: &str, guide: &Guide<'_>) -> String {
    if let Some(near) = nearest(name, guide.property_names()) {
        return format!("did you mean `{near}`?");
    }
    if guide.member("body").around(&Value::Null).property_names().any(|inner| inner == name) {
        return "it belongs inside `body`".to_owned();
    }
    let mut known: Vec<String> = guide.property_names().map(String::from).collect();
    if let Rule::Members { patterned, .. } = rule {
        known.extend(patterned.iter().map(|(pattern, _)| format!("those that match {}", pattern.written)));
    }
    if known.is_empty() {
        "none is taken here".to_owned()
    } else {
        format!("the known ones are {}", known.join(", "))
    }
}

/// What a `type`, an `enum` or a `const` wanted.
fn alternatives<'j>(judge: &Judge<'j>, rule: &Rule, value: &'j Value) -> Vec<String> {
    match rule {
        Rule::Types(names) => names.iter().map(|name| with_article(name)).collect(),
        Rule::Choices(choices) => choices.listed.iter().map(Value::to_string).collect(),
        Rule::AnyOf(branches) => {
            let of_branches = branches.iter().flat_map(|branch| {
                let mut own = judge.breaches(*branch, value);
                own.retain(|breach| breach.path.is_empty());
                // Beside its choices, a branch's type would promise more than it takes.
                let choices = own.iter().find(|breach| matches!(breach.rule, Rule::Choices(_)));
                let telling = choices.map_or(&own[..], std::slice::from_ref);
                telling.iter().flat_map(|breach| alternatives(judge, breach.rule, value)).collect::<Vec<_>>()
            });
            let mut seen = HashSet::new();
            of_branches.filter(|alternative| seen.insert(alternative.clone())).collect()
        }
        _ => Vec::new(),
    }
}

fn one_of(alternatives: &[String], value: &Value) -> String {
    let lead = match alternatives {
        [] => return NO_FORM.to_owned(),
        [_] => "",
        _ => "one of ",
    };
    let words = alternatives.iter().filter_map(|word| word.strip_prefix('"')?.strip_suffix('"'));
    let near = value.as_str().and_then(|given| nearest(given, words));
    let near = near.map(|near| format!("; did you mean \"{near}\"?")).unwrap_or_default();
    format!("must be {lead}{}{near}", abridged(&alternatives.join(", "), 400))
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
