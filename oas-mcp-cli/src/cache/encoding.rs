//! A table as bytes. Only the build that wrote them reads them, so the format has no version.
//!
//! serde cannot make the `&'static` slices that a table consists of, so postcard encodes only the scalars. A type that
//! gains a field or a variant stops compiling here until that is listed, unless it is non-exhaustive.

use oas_mcp_runtime::__private::table::{
    Body, BodyFormat, Curation, Definition, Encoding, Field, Fill, Flow, FlowKind, Links, Location, Paging,
    Param, Reason, Risk, Rule, Scheme, SchemeKind, Security, Segment, Skipped, Style, Table, Tool,
};

pub(super) trait Encoded: Sized + 'static {
    fn encode(&self, output: &mut Vec<u8>) -> Option<()>;

    /// Takes one value from the start of `input`.
    fn decode(input: &mut &'static [u8]) -> Option<Self>;
}

macro_rules! scalars {
    ($($name:ty),*) => {$(
        impl Encoded for $name {
            fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
                postcard::to_io(self, output).ok().map(drop)
            }

            fn decode(input: &mut &'static [u8]) -> Option<Self> {
                let (value, rest) = postcard::take_from_bytes(input).ok()?;
                *input = rest;
                Some(value)
            }
        }
    )*};
}

macro_rules! structs {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Encoded for $name {
            fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
                $(self.$field.encode(output)?;)*
                Some(())
            }

            fn decode(input: &mut &'static [u8]) -> Option<Self> {
                Some(Self { $($field: Encoded::decode(input)?),* })
            }
        }
    )*};
}

/// A variant is written as its name and then its fields. A non-exhaustive enum ends in `=> _`.
macro_rules! enums {
    ($($name:ident { $($variant:ident $(($($item:ident),*))? $({ $field:ident })?),* } $(=> $other:tt)?)*) => {$(
        impl Encoded for $name {
            fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
                match self {
                    $(Self::$variant $(($($item),*))? $({ $field })? => {
                        stringify!($variant).encode(output)?;
                        $($($item.encode(output)?;)*)?
                        $($field.encode(output)?;)?
                    })*
                    $($other => return None,)?
                }
                Some(())
            }

            fn decode(input: &mut &'static [u8]) -> Option<Self> {
                match <&str>::decode(input)? {
                    $(stringify!($variant) => {
                        $($(let $item = Encoded::decode(input)?;)*)?
                        $(let $field = Encoded::decode(input)?;)?
                        Some(Self::$variant $(($($item),*))? $({ $field })?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

scalars!(bool, char, u16, usize, &'static str);

structs! {
    Table {
        title, version, instructions, env_prefix, base_url, replaced_base_url, base_url_is_foreign, tools, definitions,
        reply_definitions, output_schemas, schemes, skipped, excluded, links, notice, defaults, warnings, access
    }
    Tool {
        name, title, description, method, path, route, route_pattern, tags, risk, deprecated, schema, server, segments,
        query, params, body, accept, reply_types, security, reply_headers, redirects, reply, outline, paging, curation
    }
    Definition { name, schema }
    Skipped { method, path, route, route_pattern, query, reason, name, title }
    Links { paths, servers }
    Rule { scope, role, allow, tools }
    Param { name, argument, location, encoding, constant, multi_segment, quoted, fields }
    Encoding { style, explode, allow_reserved, inner_delimiter }
    Body { media_type, format, fields, file_types, bytes_type, item_prefix }
    Field { name, encoding, content_type, file, file_types }
    Scheme { name, variable, kind, description, flows }
    Flow { kind, url, token_url, refresh_url, has_offline_scope }
    Security { alternatives, incomplete, certificate, keys, public }
    Paging {
        enabled, items, next, cursor, item_id, offset, first_offset, page, first_page, page_number, has_more, is_last,
        total_items, total_pages
    }
    Curation {
        withheld, exactly_one, pick, unlisted, omit, omit_routes, omitted_names, image, text_in_body, text_in_reply,
        notice, retries, lenient, idempotent, open_world, only_adds
    }
}

enums! {
    Risk { Read, Write, Destructive }
    Reason {
        Needs(risk), HandsOutCredential, SeemsToRead, NotIncluded, Excluded, Disabled, Unlisted, Riskier(risk), Withheld
    } => _
    Segment { Text(text), Value(index) }
    Location { Path, Query, Querystring, Header, Cookie }
    Style {
        Simple, Label, Matrix, Form, SpaceDelimited, PipeDelimited, TabDelimited, DeepObject, Brackets, Cookie, Json, Text
    }
    BodyFormat { Json, Form, Multipart, Text, Binary }
    SchemeKind { Basic, Authorization(word), ApiKey(location, name), ClientCredentials(token_url) }
    FlowKind { AuthorizationCode, Device, Password, Implicit, Discovery }
    Fill { Hidden, Constant(value), Variable(name), Token { is_sent } }
}

impl<T: Encoded> Encoded for &'static [T] {
    fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
        self.len().encode(output)?;
        self.iter().try_for_each(|item| item.encode(output))
    }

    fn decode(input: &mut &'static [u8]) -> Option<Self> {
        let items: Box<[T]> = (0..usize::decode(input)?).map(|_| T::decode(input)).collect::<Option<_>>()?;
        Some(Box::leak(items))
    }
}

impl<T: Encoded> Encoded for &'static T {
    fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
        T::encode(self, output)
    }

    fn decode(input: &mut &'static [u8]) -> Option<Self> {
        Some(Box::leak(Box::new(T::decode(input)?)))
    }
}

impl<T: Encoded> Encoded for Option<T> {
    fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
        self.is_some().encode(output)?;
        self.iter().try_for_each(|value| value.encode(output))
    }

    fn decode(input: &mut &'static [u8]) -> Option<Self> {
        if bool::decode(input)? { T::decode(input).map(Some) } else { Some(None) }
    }
}

impl<A: Encoded, B: Encoded> Encoded for (A, B) {
    fn encode(&self, output: &mut Vec<u8>) -> Option<()> {
        self.0.encode(output)?;
        self.1.encode(output)
    }

    fn decode(input: &mut &'static [u8]) -> Option<Self> {
        Some((A::decode(input)?, B::decode(input)?))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use oas_mcp_build::front::{self, Options, Source};

    use super::*;

    #[test]
    fn a_policy_with_every_key_comes_back_equal() {
        let policy = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/policy-v1.toml");
        let table = front::compile(&Source::File(policy), &Options::default()).unwrap().table();
        let mut bytes = Vec::new();
        table.encode(&mut bytes).unwrap();
        let mut input = &*bytes.leak();
        assert_eq!(Table::decode(&mut &input[..input.len() - 1]), None);
        assert_eq!(Table::decode(&mut input), Some(table));
        assert!(input.is_empty());
    }
}
