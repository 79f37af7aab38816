//! Says what is wrong with arguments, so that a model can mend them all in one go. It repeats no value.

use std::fmt::{self, Write};

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::paths::LocationSegment;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::guide::{Guide, kind_of};
use crate::text::{abridged, nearest};
use crate::{Failure, FailureKind};

const MAX_FAULTS: usize = 20;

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

pub(super) fn faults(validator: &Validator, schema: &Value, arguments: &Value) -> Vec<Fault> {
    let mut explainer = Explainer { schema, arguments, faults: Vec::new() };
    for error in validator.iter_errors(arguments).take(MAX_FAULTS + 1) {
        let before = explainer.faults.len();
        explainer.explain(&error);
        // Whatever the wording comes to, arguments with an error must never pass.
        if before == 0 && explainer.faults.is_empty() {
            explainer.faults.push(Fault(error.masked().to_string()));
        }
    }
    explainer.faults
}

struct Explainer<'e> {
    schema: &'e Value,
    arguments: &'e Value,
    faults: Vec<Fault>,
}

impl Explainer<'_> {
    fn explain(&mut self, error: &ValidationError<'_>) {
        if let Kind::AnyOf { context } = error.kind()
            && let Some(meant) = likeliest(context, error)
        {
            return meant.iter().take(MAX_FAULTS).for_each(|inner| self.explain(inner));
        }
        let steps: Vec<String> = (error.instance_path().iter())
            .map(|step| match step {
                LocationSegment::Property(name) => name.into_owned(),
                LocationSegment::Index(index) => index.to_string(),
            })
            .collect();
        self.descend(error, &steps, self.arguments, &Guide::new(self.schema), &Place::Root);
    }

    fn descend(
        &mut self,
        error: &ValidationError<'_>,
        steps: &[String],
        value: &Value,
        guide: &Guide<'_>,
        place: &Place<'_>,
    ) {
        let guide = guide.around(value);
        match (steps.split_first(), value) {
            (Some((step, rest)), Value::Array(items)) => {
                let index = step.parse().unwrap_or_default();
                self.descend(
                    error,
                    rest,
                    items.get(index).unwrap_or(value),
                    &guide.item(index),
                    &Place::Item(place, index),
                );
            }
            (Some((step, rest)), _) => {
                self.descend(error, rest, &value[step], &guide.member(step), &Place::Member(place, step));
            }
            (None, _) => self.describe(error, value, &guide, place),
        }
    }

    fn describe(&mut self, error: &ValidationError<'_>, value: &Value, guide: &Guide<'_>, place: &Place<'_>) {
        let mut add = |fault: Fault| {
            if !self.faults.contains(&fault) {
                self.faults.push(fault);
            }
        };
        let unexpected: Vec<&String> = match (error.kind(), value) {
            (Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected }, _) => {
                unexpected.iter().collect()
            }
            // How the validator reports a closed object that lists no property.
            (Kind::FalseSchema, Value::Object(members)) if !members.is_empty() => members.keys().collect(),
            (Kind::Required { property }, _) => {
                return add(Fault::new(
                    &Place::Member(place, property.as_str().unwrap_or_default()),
                    "is required",
                ));
            }
            _ => return add(Fault::new(place, expectation(error, value))),
        };
        for name in unexpected.into_iter().take(MAX_FAULTS + 1) {
            let advice = match nearest(name, guide.property_names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None if guide
                    .member("body")
                    .around(&Value::Null)
                    .property_names()
                    .any(|inner| inner == name) =>
                {
                    "it belongs inside `body`".to_owned()
                }
                None if guide.property_names().next().is_none() => "none is taken here".to_owned(),
                None => {
                    format!("the known ones are {}", guide.property_names().collect::<Vec<_>>().join(", "))
                }
            };
            add(Fault::new(&Place::Member(place, name), format_args!("is not a known name; {advice}")));
        }
    }
}

/// The branch of an `anyOf` that the caller most likely meant: one of the right type, whose constants fit,
/// with the fewest faults. `None` if the value is of no branch's type or choices.
fn likeliest<'c>(
    branches: &'c [Vec<ValidationError<'static>>],
    of: &ValidationError<'_>,
) -> Option<&'c [ValidationError<'static>]> {
    let is_choice =
        |error: &&ValidationError<'_>| matches!(error.kind(), Kind::Constant { .. } | Kind::Enum { .. });
    let rules_out = |error: &ValidationError<'_>| {
        error.instance_path() == of.instance_path()
            && (matches!(error.kind(), Kind::Type { .. }) || is_choice(&error))
    };
    let candidates = branches.iter().filter(|errors| !errors.iter().any(rules_out));
    candidates.min_by_key(|errors| (errors.iter().filter(is_choice).count(), errors.len())).map(Vec::as_slice)
}

/// What a `type`, an `enum` or a `const` wanted.
fn alternatives(error: &ValidationError<'_>) -> Vec<String> {
    match error.kind() {
        Kind::Type { kind: TypeKind::Single(only) } => vec![with_article(&only.to_string())],
        Kind::Type { kind: TypeKind::Multiple(several) } => {
            several.iter().map(|kind| with_article(&kind.to_string())).collect()
        }
        Kind::Enum { options } => options.as_array().into_iter().flatten().map(Value::to_string).collect(),
        Kind::Constant { expected_value } => vec![expected_value.to_string()],
        Kind::AnyOf { context } => {
            let own = context.iter().flatten().filter(|inner| inner.instance_path() == error.instance_path());
            let mut seen = std::collections::HashSet::new();
            own.flat_map(alternatives).filter(|alternative| seen.insert(alternative.clone())).collect()
        }
        _ => Vec::new(),
    }
}

fn expectation(error: &ValidationError<'_>, value: &Value) -> String {
    match error.kind() {
        Kind::Type { .. } => {
            format!("must be {}, not {}", alternatives(error).join(" or "), with_article(kind_of(value)))
        }
        Kind::Enum { .. } | Kind::Constant { .. } | Kind::AnyOf { .. } => {
            let all = alternatives(error);
            let words = all.iter().filter_map(|word| word.strip_prefix('"')?.strip_suffix('"'));
            let near = value
                .as_str()
                .and_then(|given| nearest(given, words))
                .map(|near| format!("; did you mean \"{near}\"?"));
            let lead = if all.len() > 1 { "one of " } else { "" };
            format!("must be {lead}{}{}", abridged(&all.join(", "), 400), near.unwrap_or_default())
        }
        Kind::Minimum { limit } => format!("must be at least {limit}"),
        Kind::Maximum { limit } => format!("must be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("must be above {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("must be below {limit}"),
        Kind::Pattern { pattern } => format!("must match the pattern {pattern}"),
        Kind::Not { .. } | Kind::FalseSchema => "is not allowed with this value".to_owned(),
        _ => error.masked_with("").to_string().trim().to_owned(),
    }
}

fn with_article(kind: &str) -> String {
    match kind {
        "null" => kind.to_owned(),
        "integer" | "object" | "array" => format!("an {kind}"),
        _ => format!("a {kind}"),
    }
}
