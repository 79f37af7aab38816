//! The value of `_next`: a page, and a place in it.
//!
//! Its checksum finds a token that was miscopied or belongs to another call. It is no signature, so whatever a token
//! holds is checked as if the caller had written it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use crc32fast::Hasher;
use serde_json::Value;

use super::place::Place;
use crate::call::{ACCEPT, ApiTool, Bookmark, NEXT, PICK, Position, Waypoint, is_per_call};
use crate::types::{Failure, Object};

/// The most pages that are read again to reach the one that a token names.
pub(super) const MAX_HOPS: usize = 500;
const MAX_TOKEN_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Token {
    pub bookmark: Bookmark,
    pub place: Place,
    /// The place's [fingerprint](Place::fingerprint) when the token was made.
    pub fingerprint: u32,
}

/// A list is shorter than an object, and the token is paid for in a model's output.
type Written = (Position, u64, u64, u32, u32, usize, Vec<usize>, usize, u32, u64);

impl Token {
    pub fn write(self, tool: ApiTool<'_>, arguments: &Object) -> String {
        let Self { bookmark: Bookmark { from, hops, total }, place, fingerprint } = self;
        let has_place = !place.is_start();
        let Waypoint { position, pages, items, previous_list, anchor, past_total: _ } = from;
        let total = total.unwrap_or(0);
        let written: Written =
            (position, pages, items, previous_list, anchor, hops, place.path, place.byte, fingerprint, total);
        let mut bytes = serde_json::to_vec(&written).expect("its keys are strings");
        bytes.extend(checksum(&bytes, tool, arguments, has_place));
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    pub fn read(text: &str, tool: ApiTool<'_>, arguments: &Object) -> Result<Self, Failure> {
        Self::parse(text.trim(), tool, arguments).ok_or_else(|| {
            Failure::argument(
                NEXT,
                "does not belong to this call; copy it exactly and give the same other arguments as before, `_pick` \
                 included, or leave it out to start again",
            )
        })
    }

    fn parse(text: &str, tool: ApiTool<'_>, arguments: &Object) -> Option<Self> {
        let bytes =
            BASE64_URL_SAFE_NO_PAD.decode(text).ok().filter(|bytes| bytes.len() <= MAX_TOKEN_BYTES)?;
        let (json, given_checksum) = bytes.split_last_chunk()?;
        let (position, pages, items, previous_list, anchor, hops, path, byte, fingerprint, total): Written =
            serde_json::from_slice(json).ok()?;
        let place = Place { path, byte };
        let is_valid = *given_checksum == checksum(json, tool, arguments, !place.is_start())
            && hops <= MAX_HOPS
            && position.may_come_from_caller(tool.api.table, tool.definition);
        let from = Waypoint { position, pages, items, previous_list, anchor, past_total: None };
        let total = Some(total).filter(|total| *total > 0);
        is_valid.then_some(Self { bookmark: Bookmark { from, hops, total }, place, fingerprint })
    }
}

/// A place is one in what `_pick` has left, so only between pages may that change.
fn checksum(token: &[u8], tool: ApiTool<'_>, arguments: &Object, has_place: bool) -> [u8; 4] {
    let mut hasher = Hasher::new();
    hasher.update(token);
    hasher.update(tool.definition.name.as_bytes());
    // What a client adds by itself, such as the call's id, differs each time.
    let counts = |name: &str, value: &Value| match name {
        ACCEPT => true,
        PICK if has_place => true,
        _ => !is_per_call(tool.definition, name) && !tool.drops(name, value, arguments),
    };
    hash_members(&mut hasher, arguments.iter().filter(|(name, value)| counts(name, value)));
    hasher.finalize().to_le_bytes()
}

/// A model may repeat its arguments in another order, with a null or a `""` more or less, or with a number in quotes.
fn hash_members<'a>(hasher: &mut Hasher, members: impl Iterator<Item = (&'a String, &'a Value)>) {
    let mut members: Vec<_> = members.filter(|(_, value)| !value.is_null() && **value != "").collect();
    members.sort_by_key(|(name, _)| *name);
    for (name, value) in members {
        hasher.update(name.as_bytes());
        hasher.update(b":");
        hash_value(hasher, value);
    }
}

fn hash_value(hasher: &mut Hasher, value: &Value) {
    match value {
        Value::Object(members) => hash_members(hasher, members.iter()),
        Value::Array(items) => items.iter().for_each(|item| hash_value(hasher, item)),
        Value::String(text) => hasher.update(text.as_bytes()),
        scalar => hasher.update(scalar.to_string().as_bytes()),
    }
    hasher.update(b",");
}
