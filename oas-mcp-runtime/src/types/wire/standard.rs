//! The JSON forms of the types that are not generated.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use oas_mcp_schema::exact_integer;
use serde_json::{Number, Value, json};

use super::misfit::{Misfit, Step};
use super::{Reader, Source, Wire, Writer};
use crate::types::{File, Nullable, Object};

/// An object whose members all have one type.
pub type Dictionary<T> = BTreeMap<String, T>;

/// Implements [`Wire`] for types that `Value` has an accessor for.
macro_rules! plain {
    ($($type:ty, $wanted:literal, $read:expr;)*) => {$(
        impl Wire for $type {
            fn write(&self, _: &mut Writer) -> Option<Value> {
                Some(Value::from(Clone::clone(self)))
            }

            fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
                reader.expect(value.and_then($read), $wanted, value)
            }
        }
    )*};
}

plain! {
    String, "a string", |value| value.as_str().map(str::to_owned);
    bool, "a boolean", Value::as_bool;
    i64, "an integer of 64 bits", |value| value.as_i64().or_else(|| exact_integer(value.as_f64()?));
    u64, "an unsigned integer of 64 bits", |value| value.as_u64().or_else(|| exact_integer(value.as_f64()?)?.try_into().ok());
}

impl Wire for Value {
    fn write(&self, _: &mut Writer) -> Option<Value> {
        Some(self.clone())
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        reader.expect(value.cloned(), "a value", value)
    }

    /// This is the form in which an argument gives a file.
    fn for_binary(media_type: &str, data: &[u8]) -> Option<Self> {
        Some(json!({"base64": BASE64_STANDARD.encode(data), "content_type": media_type}))
    }
}

/// Writes the methods of [`Wire`] by which an empty collection stands in for null.
macro_rules! empty_for_null {
    () => {
        fn for_null() -> Option<Self> {
            Some(Self::new())
        }

        fn may_stand_for_null(&self) -> bool {
            self.is_empty()
        }
    };
}

impl Wire for Object {
    fn write(&self, _: &mut Writer) -> Option<Value> {
        Some(self.clone().into())
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        reader.expect(value.and_then(Value::as_object), "an object", value).cloned()
    }

    empty_for_null!();
}

impl Wire for f64 {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        let number = exact_integer(*self).map(Number::from).or_else(|| Number::from_f64(*self));
        number.map(Value::Number).or_else(|| writer.refuse(Misfit::new("is not a finite number")))
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        let number = reader.expect(value.and_then(Value::as_number), "a number", value)?;
        let double = number.as_f64()?;
        #[expect(clippy::cast_possible_truncation, reason = "a double that came from 64 bits fits 128")]
        let is_rounded = number.as_i128().is_some_and(|integer| integer != double as i128);
        // Such an integer is most likely an id. Only a hook's arguments get their digits back afterwards.
        if is_rounded && reader.source != Source::Arguments {
            return reader.refuse(Misfit::new("is an integer that `f64` would round"));
        }
        Some(double)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        self.as_ref()?.write(writer)
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        if value.is_some() { T::read(value, reader).map(Some) } else { Some(None) }
    }

    fn for_null() -> Option<Self> {
        Some(None)
    }
}

impl<T: Wire> Wire for Nullable<T> {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        match self {
            Self::Null => Some(Value::Null),
            Self::Value(inner) => inner.write(writer),
        }
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        if value.is_some_and(Value::is_null) {
            Some(Self::Null)
        } else {
            T::read(value, reader).map(Self::Value)
        }
    }
}

impl<T: Wire> Wire for Box<T> {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        T::write(self, writer)
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        T::read(value, reader).map(Self::new)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        Some(
            self.iter()
                .enumerate()
                .filter_map(|(index, item)| writer.part(|| Step::Item(index), item))
                .collect(),
        )
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        let mut items = reader.expect(value.and_then(Value::as_array), "a list", value)?.iter();
        let read = |(index, item)| reader.part(|| Step::Item(index), |reader| T::read(Some(item), reader));
        let typed = items.by_ref().enumerate().map(read).collect();
        // Items are left only if one did not fit.
        items.for_each(|item| reader.survey(item, T::read));
        typed
    }

    empty_for_null!();
}

impl<T: Wire> Wire for Dictionary<T> {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        let write = |(name, member): (&String, &T)| {
            Some((name.clone(), writer.part(|| Step::Member(name.clone()), member)?))
        };
        Some(self.iter().filter_map(write).collect())
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        let mut members = reader.expect(value.and_then(Value::as_object), "an object", value)?.iter();
        let read = |(name, member): (&String, &Value)| {
            let typed = reader.part(|| Step::Member(name.clone()), |reader| T::read(Some(member), reader))?;
            Some((name.clone(), typed))
        };
        let typed = members.by_ref().map(read).collect();
        // Members are left only if one did not fit.
        members.for_each(|(_, member)| reader.survey(member, T::read));
        typed
    }

    empty_for_null!();
}

impl Wire for File {
    fn write(&self, writer: &mut Writer) -> Option<Value> {
        let data = BASE64_STANDARD.encode(&self.data);
        writer.closed(&["base64", "filename", "content_type"], &[&data, &self.filename, &self.content_type])
    }

    fn read(value: Option<&Value>, reader: &mut Reader) -> Option<Self> {
        let argument = reader.expect(value, "a file", value)?;
        Self::from_argument(argument).map_or_else(|complaint| reader.refuse(Misfit::new(complaint)), Some)
    }
}
