//! Chooses the variant of a union that a JSON value is.

use std::cmp::Reverse;
use std::collections::HashSet;

use oas_mcp_schema::scalar_text;
use serde_json::Value;

use super::misfit::{Misfit, Step};
use super::read::{Drift, Reader, Source};

/// The property that tells a union's variants apart, and for each variant the text of the values that name it.
pub type Tag = (&'static str, &'static [&'static [&'static str]]);

/// Reads one variant of a union.
pub type Variant<T> = fn(Option<&Value>, &mut Reader) -> Option<T>;

/// How a value compares with one variant.
#[derive(Clone, Default)]
struct Likeness {
    /// Why it does not fit, unless it does.
    misfit: Option<Misfit>,
    drift: Drift,
    /// How many of its members the variant lists, if that has a struct.
    listed: Option<usize>,
    /// See [`Reader::editable`].
    editable: Vec<*const Value>,
}

impl Likeness {
    /// Less is better. A value outside a field's choices tells variants apart better than an unknown member does.
    fn rank(&self) -> impl Ord + use<> {
        (self.drift.choices, Reverse(self.listed), self.drift.members)
    }

    /// Whether this variant, which fits, should be taken in place of an earlier one that fits too.
    fn beats(&self, earlier: &Self) -> bool {
        if earlier.drift == Drift::default() {
            // Free-form data fits exactly, but would keep this variant's fields from an edit.
            self.editable.len() > earlier.editable.len()
                || self.listed.unwrap_or(0) > earlier.listed.unwrap_or(0)
        } else {
            self.rank() < earlier.rank()
        }
    }

    /// More is nearer, and 0 means that the variant is for another sort of value.
    fn nearness(&self) -> usize {
        let fails_inside = self.misfit.as_ref().is_some_and(|misfit| !misfit.path.is_empty());
        self.listed.unwrap_or(fails_inside.into())
    }

    fn into_misfit(self) -> Misfit {
        self.misfit.unwrap_or_else(|| Misfit::new("is not clearly one of the forms that the document lists"))
    }
}

impl Reader {
    /// Reads the variant that the value's tag names, or else the one that fits best, or else the one for any value.
    pub fn union<T>(
        &mut self,
        value: Option<&Value>,
        variants: &[Variant<T>],
        tag: Option<Tag>,
        undocumented: Option<fn(Value) -> T>,
    ) -> Option<T> {
        let json = self.expect(value, "a value", value)?;
        // Null is left to the field, which reads it as `None`. A struct that is converted must not escape its check.
        let undocumented = undocumented.filter(|_| !json.is_null() && self.origin_names(json).is_none());
        let stated = tag.and_then(|tag| Some((tag, scalar_text(json.get(tag.0)?)?)));
        let Some(((property, values), stated)) = stated else {
            let typed = self.untagged(json, variants, undocumented)?;
            return Some(self.empty_as_text(json, variants).unwrap_or(typed));
        };
        let those_with = |test: &dyn Fn(&[&str]) -> bool| -> Vec<Variant<T>> {
            variants.iter().zip(values).filter(|(_, own)| test(own)).map(|(variant, _)| *variant).collect()
        };
        // A tag that defaults to its schema's name is often sent in another case.
        let named = those_with(&|own| own.iter().any(|value| value.eq_ignore_ascii_case(&stated)));
        if self.source == Source::Arguments {
            // The check of arguments ignores discriminators, and a hook must see whatever has passed it.
            let typed = self.best_fit(json, &named, false).ok();
            return typed.or_else(|| self.untagged(json, variants, undocumented));
        }
        if !named.is_empty() {
            let fit = self.best_fit(json, &named, self.is_strict(false));
            return match fit {
                Ok(typed) => Some(typed),
                Err(nearest) => {
                    self.editable.extend(&nearest.editable);
                    self.refuse(nearest.into_misfit())
                }
            };
        }
        // A variant without a tag of its own may be a union that knows this one.
        let typed = self.untagged(json, &those_with(&|own| own.is_empty()), undocumented);
        if typed.is_some() || undocumented.is_some() {
            return typed;
        }
        // Without a mapping, a discriminator's values are only guessed from the names of the schemas.
        self.untagged(json, variants, None).or_else(|| {
            let misfit = Misfit::new("names none of the variants that the document lists here");
            self.refuse(misfit.inside(Step::Member(property.to_owned())))
        })
    }

    /// Whether a value that nearly fits a variant is an error. Otherwise a hook would miss the field that it hides, and
    /// a conversion would send fields unchecked.
    fn is_strict(&self, has_undocumented: bool) -> bool {
        self.source == Source::Edit || self.source == Source::Conversion && !has_undocumented
    }

    fn untagged<T>(
        &mut self,
        json: &Value,
        variants: &[Variant<T>],
        undocumented: Option<fn(Value) -> T>,
    ) -> Option<T> {
        let is_strict = self.is_strict(undocumented.is_some());
        let nearest = match self.best_fit(json, variants, is_strict) {
            Ok(typed) => return Some(typed),
            Err(nearest) => nearest,
        };
        let is_near = nearest.nearness() > 0 || !nearest.editable.is_empty();
        if let Some(variant) = undocumented.filter(|_| !(is_strict && is_near)) {
            self.drift.members += 1;
            return Some(variant(json.clone()));
        }
        self.listed = self.listed.or(nearest.listed);
        self.editable.extend(&nearest.editable);
        self.refuse(if is_near {
            nearest.into_misfit()
        } else {
            Misfit::expected("one of the forms that the document lists", Some(json))
        })
    }

    /// Returns the variant that describes the most of the value, or else how the nearest one compares. With
    /// `is_strict`, no variant is taken if another lists more of the value's members. For an edit, it is enough that
    /// another has a field for one member that it lacks, since the hook may be there to hide that field. That holds
    /// for nested members too.
    fn best_fit<T>(
        &mut self,
        value: &Value,
        variants: &[Variant<T>],
        is_strict: bool,
    ) -> Result<T, Likeness> {
        let mut best: Option<(T, Likeness)> = None;
        let mut nearest: Option<Likeness> = None;
        let mut rivals = Vec::new();
        for variant in variants {
            let (typed, likeness) = self.attempt(value, *variant);
            let is_exact = typed.is_some() && likeness.drift == Drift::default();
            // An edit goes on while a later variant could have a field for a member that this one lacks.
            let is_final =
                is_exact && (self.source != Source::Edit || likeness.editable.len() == count_members(value));
            if !likeness.editable.is_empty() {
                rivals.push(likeness.clone());
            }
            if nearest.as_ref().is_none_or(|nearest| likeness.nearness() > nearest.nearness()) {
                nearest = Some(likeness.clone());
            }
            if let Some(typed) = typed
                && best.as_ref().is_none_or(|(_, best)| likeness.beats(best))
            {
                best = Some((typed, likeness));
            }
            if is_final {
                break;
            }
        }
        let nearest = nearest.unwrap_or_default();
        // A union around this one must learn of the fields of every variant, and not only of the nearest.
        let refusal = |reason: &Likeness| {
            let editable: HashSet<_> = rivals.iter().flat_map(|rival| &rival.editable).copied().collect();
            Err(Likeness { editable: editable.into_iter().collect(), ..reason.clone() })
        };
        let Some((typed, likeness)) = best else {
            let is_far = nearest.nearness() == 0;
            return refusal(rivals.first().filter(|_| is_far).unwrap_or(&nearest));
        };
        if is_strict && nearest.listed.unwrap_or(0) > likeness.listed.unwrap_or(0) {
            return refusal(&nearest);
        }
        let editable: HashSet<_> = likeness.editable.iter().collect();
        let has_other_field =
            |rival: &&Likeness| rival.editable.iter().any(|member| !editable.contains(member));
        if let Some(rival) = rivals.iter().find(has_other_field) {
            return refusal(rival);
        }
        self.editable.extend(&likeness.editable);
        self.drift.choices += likeness.drift.choices;
        self.drift.members += likeness.drift.members;
        self.listed = self.listed.or(likeness.listed);
        Ok(typed)
    }

    /// Reads one variant, and leaves the reader's counts as they were.
    fn attempt<T>(&mut self, value: &Value, variant: Variant<T>) -> (Option<T>, Likeness) {
        let (drift, listed) = (std::mem::take(&mut self.drift), self.listed.take());
        let start = self.editable.len();
        let typed = self.spend_try().and_then(|()| variant(Some(value), self));
        let misfit = self.misfit.take().filter(|_| typed.is_none());
        let likeness = Likeness {
            misfit,
            drift: self.drift,
            listed: self.listed,
            editable: self.editable.split_off(start),
        };
        (self.drift, self.listed) = (drift, listed);
        (typed, likeness)
    }

    /// A form cannot express an empty list or object, so Stripe's unions list `""` for that. A conversion takes it.
    fn empty_as_text<T>(&mut self, json: &Value, variants: &[Variant<T>]) -> Option<T> {
        let is_empty = json.as_array().is_some_and(Vec::is_empty)
            || json.as_object().is_some_and(serde_json::Map::is_empty);
        if self.source != Source::Conversion || !is_empty {
            return None;
        }
        let mut as_choice = |text: &str, variant| {
            let (typed, likeness) = self.attempt(&text.into(), variant);
            typed.filter(|_| likeness.drift == Drift::default())
        };
        // A variant that takes any string says nothing about the empty one.
        variants
            .iter()
            .find_map(|variant| as_choice("", *variant).filter(|_| as_choice("?", *variant).is_none()))
    }
}

/// Counts the members of objects at any depth, unless they are null.
fn count_members(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_members).sum(),
        Value::Object(members) => {
            members.values().filter(|member| !member.is_null()).map(|member| 1 + count_members(member)).sum()
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::types::wire::{Wire, Writer, read};

    /// A union of two structs, each with 100 optional fields.
    struct Wide;

    impl Wire for Wide {
        fn write(&self, _: &mut Writer) -> Option<Value> {
            None
        }

        fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
            let variant: Variant<Self> = |value, reader| {
                let mut fields = reader.open(value, &["absent"; 100])?;
                (0..100).try_for_each(|_| fields.take::<Option<i64>>().map(drop))?;
                fields.rest();
                Some(Self)
            };
            reader.union(value, &[variant; 2], None, None)
        }
    }

    #[test]
    fn absent_fields_do_not_use_up_the_tries() {
        let list = json!(vec![json!({"other": 1}); 2000]);
        assert_eq!(read::<Vec<Wide>>(Some(&list), Source::Edit).ok().map(|items| items.len()), Some(2000));
    }
}
