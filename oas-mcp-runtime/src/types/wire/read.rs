//! Reads JSON into the generated types. What the document does not describe is kept wherever a type has room for it.

use std::collections::HashMap;
use std::ptr;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Wire;
use super::choices::{self, Choices};
use super::misfit::{Misfit, Path, Step};
use super::write::{Put, Written, write};
use crate::types::Object;

/// Unions may try each value this many times on average. Nested ones could otherwise take exponential time.
const TRIES_PER_VALUE: usize = 64;
const MIN_TRIES: usize = 100_000;
const NOT_LISTED: &str = "is none of the values that the document lists here";

/// Where the JSON comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Arguments that have passed their check, on their way through a hook.
    Arguments,
    /// What an API has sent.
    Reply,
    /// A reply that a hook is about to change, perhaps to hide a field.
    Edit,
    /// Another generated type, of which only the parts that have a place are wanted.
    Conversion,
}

/// The names of the fields of each struct in a value that is converted, by the address of its JSON.
type OriginNames = HashMap<*const Value, &'static [&'static str]>;

pub(crate) fn read<T: Wire>(value: Option<&Value>, source: Source) -> Result<T, Misfit> {
    read_with(value, source, OriginNames::new())
}

/// Reads what another generated type has written.
pub(super) fn read_converted<T: Wire>(Written { value, structs, .. }: &Written) -> Result<T, Misfit> {
    let located = |(path, names): &(Path, _)| Some((ptr::from_ref(path.find(value.as_ref()?)?), *names));
    read_with(value.as_ref(), Source::Conversion, structs.iter().filter_map(located).collect())
}

fn read_with<T: Wire>(value: Option<&Value>, source: Source, origins: OriginNames) -> Result<T, Misfit> {
    let tries_left = MIN_TRIES + TRIES_PER_VALUE * value.map_or(0, count_values);
    let mut reader = Reader {
        source,
        misfit: None,
        drift: Drift::default(),
        listed: None,
        editable: Vec::new(),
        surveys: HashMap::new(),
        origins,
        tries_left,
    };
    let typed = T::read(value, &mut reader);
    if reader.tries_left == 0 {
        return Err(Misfit::new("has too many unions inside one another to be read"));
    }
    typed.ok_or_else(|| reader.misfit.unwrap_or_else(|| Misfit::new("does not fit")))
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(members) => members.values().map(count_values).sum(),
        _ => 0,
    }
}

/// How much of a value its type does not describe.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Drift {
    /// The values that are none of their listed choices.
    pub choices: usize,
    /// The members that have no field.
    pub members: usize,
}

/// The state of one conversion from JSON.
#[derive(Debug)]
pub struct Reader {
    pub(super) source: Source,
    /// Why the last value that did not fit did not.
    pub(super) misfit: Option<Misfit>,
    /// The drift of what was read so far. A union compares its variants by this and by `listed`.
    pub(super) drift: Drift,
    /// How many of its object's members the first struct that was read has a field for.
    pub(super) listed: Option<usize>,
    /// In an edit, the addresses of the members so far that a struct has a field for, unless they are null.
    pub(super) editable: Vec<*const Value>,
    /// What each [survey](Self::survey) found, by its value and its function. Variants often share a field, and nested
    /// ones would take exponential time if each surveyed it again.
    surveys: HashMap<(*const Value, *const ()), Vec<*const Value>>,
    origins: OriginNames,
    tries_left: usize,
}

impl Reader {
    /// Returns the names of the fields of the struct that wrote this value, if a conversion has it from one.
    pub(super) fn origin_names(&self, value: &Value) -> Option<&'static [&'static str]> {
        self.origins.get(&ptr::from_ref(value)).copied()
    }

    pub(super) fn refuse<T>(&mut self, misfit: Misfit) -> Option<T> {
        self.misfit = Some(misfit);
        None
    }

    /// Returns what was made of a value, and notes that the value should be `wanted` if that is nothing.
    pub(super) fn expect<T>(&mut self, made: Option<T>, wanted: &str, value: Option<&Value>) -> Option<T> {
        made.or_else(|| self.refuse(Misfit::expected(wanted, value)))
    }

    /// Reads a member or an item. If it does not fit, `step` joins the path of the misfit.
    pub(super) fn part<T>(
        &mut self,
        step: impl FnOnce() -> Step,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.spend_try()?;
        self.free_part(step, read)
    }

    /// Does the same without spending a try.
    fn free_part<T>(
        &mut self,
        step: impl FnOnce() -> Step,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let typed = read(self);
        if let (None, Some(misfit)) = (&typed, &mut self.misfit) {
            misfit.path.prepend(step());
        }
        typed
    }

    /// Notes which members of a value a type has fields for, and changes nothing else. An edit must know them all, even
    /// in a union's variant that the value has already failed to fit.
    pub(super) fn survey<T>(&mut self, value: &Value, read: fn(Option<&Value>, &mut Self) -> Option<T>) {
        if self.source != Source::Edit || !(value.is_object() || value.is_array()) {
            return;
        }
        let key = (ptr::from_ref(value), read as *const ());
        if !self.surveys.contains_key(&key) {
            let (misfit, drift, listed) = (self.misfit.take(), self.drift, self.listed);
            let start = self.editable.len();
            read(Some(value), self);
            self.surveys.insert(key, self.editable.split_off(start));
            (self.misfit, self.drift, self.listed) = (misfit, drift, listed);
        }
        self.editable.extend(&self.surveys[&key]);
    }

    pub(super) fn spend_try(&mut self) -> Option<()> {
        self.tries_left = self.tries_left.checked_sub(1)?;
        Some(())
    }

    /// Starts to read a struct whose fields have these names, and which keeps the other members too.
    pub fn open<'f>(
        &'f mut self,
        value: Option<&'f Value>,
        names: &'static [&'static str],
    ) -> Option<Fields<'f>> {
        let object = self.expect(value.and_then(Value::as_object), "an object", value)?;
        self.listed.get_or_insert_with(|| names.iter().filter(|name| object.contains_key(**name)).count());
        if self.source == Source::Edit {
            let members = names.iter().filter_map(|name| object.get(*name));
            self.editable.extend(members.filter(|member| !member.is_null()).map(ptr::from_ref));
        }
        let origin_names = self.origin_names(value?).unwrap_or_default();
        Some(Fields {
            reader: self,
            object,
            names,
            origin_names,
            next: 0,
            found: 0,
            nulls: Vec::new(),
            has_misfit: false,
        })
    }

    /// Starts to read a struct that has no room for other members. Only a conversion may drop them.
    pub fn closed<'f>(
        &'f mut self,
        value: Option<&'f Value>,
        names: &'static [&'static str],
    ) -> Option<Fields<'f>> {
        let keys = value.and_then(Value::as_object).into_iter().flat_map(Object::keys);
        for unlisted in keys.filter(|name| !names.contains(&name.as_str())) {
            if self.source != Source::Conversion {
                let misfit = Misfit::new("is not a field of this type");
                self.listed.get_or_insert(0);
                return self.refuse(misfit.inside(Step::Member(unlisted.clone())));
            }
            self.drift.members += 1;
        }
        self.open(value, names)
    }

    /// Reads the member of a string enum that is written as `value`, or else the variant for any other string.
    pub fn choice<T: Clone>(
        &mut self,
        value: Option<&Value>,
        members: &[T],
        as_str: fn(&T) -> &str,
        undocumented: Option<fn(String) -> T>,
    ) -> Option<T> {
        let text = self.expect(value.and_then(Value::as_str), "a string", value)?;
        if let Some(member) = members.iter().find(|member| as_str(member) == text) {
            return Some(member.clone());
        }
        self.drift.choices += 1;
        undocumented.map(|variant| variant(text.to_owned())).or_else(|| self.refuse(Misfit::new(NOT_LISTED)))
    }

    /// Reads a type that holds one of the app's own. An absent value is read as null.
    pub fn serde<T: DeserializeOwned>(&mut self, value: Option<&Value>) -> Option<T> {
        // serde's message may quote the value, so it is left out.
        T::deserialize(value.unwrap_or(&Value::Null)).ok().or_else(|| {
            let complaint = format!("cannot be read as `{}`", std::any::type_name::<T>());
            self.refuse(if value.is_some() { Misfit::new(complaint) } else { Misfit::new("is missing") })
        })
    }
}

/// An object that is being read into a struct, which takes its fields in order.
#[derive(Debug)]
pub struct Fields<'f> {
    reader: &'f mut Reader,
    object: &'f Object,
    names: &'static [&'static str],
    /// The fields of the struct that is converted into this one. They are dropped unless this one has them too.
    origin_names: &'static [&'static str],
    next: usize,
    /// How many of the object's members have met their field.
    found: usize,
    /// The members that were null, and whose fields cannot say so.
    nulls: Vec<&'static str>,
    /// Whether an earlier field did not fit.
    has_misfit: bool,
}

#[expect(
    clippy::option_option,
    reason = "the outer one says whether the field fits, and the inner one is the field"
)]
impl Fields<'_> {
    /// Compares fields with their listed values. Only a struct that replies hold takes any other.
    pub fn choices(&mut self, choices: Choices, is_received: bool) -> Option<()> {
        for name in choices::outside(choices, self.object) {
            if !is_received && self.reader.source != Source::Arguments {
                return self.reader.refuse(Misfit::new(NOT_LISTED).inside(Step::Member(name.to_owned())));
            }
            self.reader.drift.choices += 1;
        }
        Some(())
    }

    /// Reads the next field. Where an empty value stands in for null, [`rest`](Self::rest) keeps the null.
    pub fn take<T: Wire>(&mut self) -> Option<T> {
        let typed = self.field(T::read, T::for_null)?;
        if self.is_emptied(&typed) { T::for_null().or(Some(typed)) } else { Some(typed) }
    }

    /// Whether the last field held only nulls, all of which a conversion has left out. It then goes as they did.
    fn is_emptied(&self, typed: &dyn Put) -> bool {
        self.reader.source == Source::Conversion
            && self.object.get(self.names[self.next - 1]).is_some_and(has_only_nulls)
            && write(typed).is_ok_and(|written| written.value == Some(Object::new().into()))
    }

    /// Reads the next field, which is required and is `None` for null.
    pub fn or_null<T: Wire>(&mut self) -> Option<Option<T>> {
        self.field(|value, reader| Wire::read(value.filter(|value| !value.is_null()), reader), || None)
    }

    /// Reads the next field, which is required and holds one of the app's own types.
    pub fn serde<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.field(|value, reader| reader.serde(value), || None)
    }

    /// Reads the next field, which is optional and holds one of the app's own types.
    pub fn optional_serde<T: DeserializeOwned>(&mut self) -> Option<Option<T>> {
        self.field(
            |value, reader| if value.is_some() { reader.serde(value).map(Some) } else { Some(None) },
            || Some(None),
        )
    }

    fn field<T>(
        &mut self,
        read: fn(Option<&Value>, &mut Reader) -> Option<T>,
        for_null: fn() -> Option<T>,
    ) -> Option<T> {
        let name = *self.names.get(self.next)?;
        let value = self.object.get(name);
        self.next += 1;
        if self.has_misfit {
            self.reader.survey(value?, read);
            return None;
        }
        // An absent field costs no try, or a union of wide structs would use them all up on small values.
        if value.is_some() {
            self.found += 1;
            self.reader.spend_try()?;
        }
        let mut typed = self.reader.free_part(|| Step::Member(name.to_owned()), |reader| read(value, reader));
        if typed.is_none() && value.is_some_and(Value::is_null) {
            self.nulls.push(name);
            typed = for_null();
        }
        self.has_misfit = typed.is_none();
        typed
    }

    /// Returns the members that the fields do not hold.
    pub fn rest(&mut self) -> Object {
        let mut rest = Object::new();
        if self.found < self.object.len() {
            let unlisted = self.object.iter().filter(|(name, _)| !self.names.contains(&name.as_str()));
            let kept = unlisted.filter(|(name, _)| !self.origin_names.contains(&name.as_str()));
            rest.extend(kept.map(|(name, value)| (name.clone(), value.clone())));
            self.reader.drift.members += self.object.len() - self.found;
        }
        if self.reader.source != Source::Conversion {
            rest.extend(self.nulls.iter().map(|name| ((*name).to_owned(), Value::Null)));
        }
        rest
    }
}

fn has_only_nulls(value: &Value) -> bool {
    value.as_object().is_some_and(|members| {
        !members.is_empty() && members.values().all(|member| member.is_null() || has_only_nulls(member))
    })
}
