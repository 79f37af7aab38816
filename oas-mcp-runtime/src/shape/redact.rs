//! Takes credentials out of whatever comes back: raw, percent-encoded, JSON-escaped or inside base64.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use secrecy::{ExposeSecret, SecretString};

use super::json;
use crate::Failure;
use crate::encode::Escape;

const MARK: &str = "[REDACTED]";
/// Anything shorter is no secret, and would match all over an ordinary reply.
const SHORTEST: usize = 4;
const SHORTEST_BASE64: usize = 5;

#[derive(Clone, Default)]
pub(crate) struct Redactor(Option<Arc<Needles>>);

struct Needles {
    /// The longest first.
    texts: Vec<String>,
    /// The bytes at which a match can begin.
    openers: [bool; 256],
}

impl Redactor {
    pub fn with<'s>(&self, secrets: impl IntoIterator<Item = &'s SecretString>) -> Self {
        let mut texts: Vec<String> =
            secrets.into_iter().flat_map(|secret| forms(secret.expose_secret())).collect();
        if texts.is_empty() {
            return self.clone();
        }
        texts.extend(self.0.iter().flat_map(|needles| needles.texts.iter().cloned()));
        texts.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        texts.dedup();
        let mut openers = [false; 256];
        for byte in texts.iter().filter_map(|text| text.bytes().next()).chain(*b"%\\&") {
            openers[usize::from(byte)] = true;
        }
        Self(Some(Arc::new(Needles { texts, openers })))
    }

    /// The most bytes that one secret can take in any spelling.
    pub fn reach(&self) -> usize {
        self.0.as_ref().map_or(0, |needles| needles.texts[0].len() * 12)
    }

    fn find(&self, haystack: &[u8], from: usize) -> Option<Range<usize>> {
        let Needles { texts, openers } = self.0.as_deref()?;
        (from..haystack.len()).filter(|at| openers[usize::from(haystack[*at])]).find_map(|at| {
            let length = texts.iter().find_map(|text| spelled(text, &haystack[at..]))?;
            Some(at..at + length)
        })
    }

    pub fn bytes(&self, data: Vec<u8>) -> Vec<u8> {
        let (mut clean, mut from) = (Vec::new(), 0);
        while let Some(found) = self.find(&data, from) {
            clean.extend_from_slice(&data[from..found.start]);
            clean.extend_from_slice(MARK.as_bytes());
            from = found.end;
        }
        if from == 0 {
            return data;
        }
        clean.extend_from_slice(&data[from..]);
        clean
    }

    pub fn text(&self, text: String) -> String {
        String::from_utf8(self.bytes(text.into_bytes())).expect("a match is whole characters")
    }

    /// Keeps compact JSON valid, by changing whole strings and numbers only.
    pub fn json(&self, json: String) -> String {
        if self.find(json.as_bytes(), 0).is_none() {
            return json;
        }
        let cleaned = json::tokens(&json).map(|token| {
            if self.find(token.as_bytes(), 0).is_none() || matches!(token, "true" | "false" | "null") {
                return Cow::Borrowed(token);
            }
            // A number, or a string with a lone surrogate, is taken as it is written.
            let text =
                serde_json::from_str::<String>(token).unwrap_or_else(|_| token.trim_matches('"').to_owned());
            Cow::Owned(serde_json::Value::from(self.text(text)).to_string())
        });
        cleaned.collect()
    }

    pub fn failure(&self, mut failure: Failure) -> Failure {
        failure.message = self.text(failure.message);
        failure
    }
}

/// A credential, its secret parts (`Bearer x`, `token=x`, `user:x`), and how each looks inside base64.
fn forms(secret: &str) -> Vec<String> {
    let last_word = secret.rsplit(' ').next().unwrap_or(secret);
    let mut parts: Vec<String> = vec![secret.into(), last_word.into()];
    let values = secret.split(';').filter_map(|pair| pair.trim_end_matches('=').split_once('='));
    parts.extend(
        values
            .map(|(_, value)| value.trim_matches('"').to_owned())
            .filter(|value| value.len() >= 2 * SHORTEST),
    );
    let basic = secret
        .strip_prefix("Basic ")
        .and_then(|encoded| BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok());
    let pair =
        basic.map_or_else(|| secret.to_owned(), |decoded| String::from_utf8_lossy(&decoded).into_owned());
    if let Some((user, password)) = pair.split_once(':') {
        // Some APIs take the key as the user's name, with nothing or a fixed word for a password.
        let is_key = password.len() < SHORTEST || user.len() >= 3 * SHORTEST && !user.contains('@');
        parts.extend([password.to_owned()].into_iter().chain(is_key.then(|| user.to_owned())));
        parts.push(format!("{}:{}", Escape::Unreserved.apply(user), Escape::Unreserved.apply(password)));
    }
    parts.retain(|part| part.len() >= SHORTEST);
    parts.sort();
    parts.dedup();

    let mut encoded = Vec::new();
    for (part, shift) in parts.iter().flat_map(|part| (0..3).map(move |shift| (part, shift))) {
        let whole = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..shift], part.as_bytes()].concat());
        // The digits at either end also depend on the bytes around the secret.
        let core = &whole[(shift * 4).div_ceil(3)..(shift + part.len()) * 4 / 3];
        encoded.extend([core.to_owned(), core.replace('+', "-").replace('/', "_")]);
        encoded.extend((shift == 0).then_some(whole));
    }
    parts.extend(encoded.into_iter().filter(|core| core.len() >= SHORTEST_BASE64));
    parts
}

/// The length of `needle` at the start of `text`, where any of its characters may be escaped.
fn spelled(needle: &str, text: &[u8]) -> Option<usize> {
    let exact = text.starts_with(needle.as_bytes()).then_some(needle.len());
    exact.or_else(|| needle.chars().try_fold(0, |at, sign| Some(at + spelling(sign, &text[at..])?)))
}

fn spelling(sign: char, text: &[u8]) -> Option<usize> {
    let escaped = match text.first()? {
        b'%' => percent_encoded(sign, text),
        b'\\' => backslashed(sign, text),
        b'&' => entity(sign, text),
        b'+' if sign == ' ' => Some(1),
        _ => None,
    };
    escaped.or_else(|| text.starts_with(sign.encode_utf8(&mut [0; 4]).as_bytes()).then_some(sign.len_utf8()))
}

fn has_hex(text: &[u8], value: u32, digits: usize) -> bool {
    let written = text.get(..digits).and_then(|hex| {
        hex.iter().try_fold(0, |all, digit| Some(all * 16 + char::from(*digit).to_digit(16)?))
    });
    written == Some(value)
}

/// Once, or twice as in a URL inside a URL.
fn percent_encoded(sign: char, text: &[u8]) -> Option<usize> {
    sign.encode_utf8(&mut [0; 4]).bytes().try_fold(0, |at, byte| {
        let ends =
            |lead: &&[u8]| text[at..].strip_prefix(*lead).is_some_and(|rest| has_hex(rest, byte.into(), 2));
        [&b"%"[..], b"%25"].into_iter().find(ends).map(|lead| at + lead.len() + 2)
    })
}

/// As in JSON, also inside a JSON string.
fn backslashed(sign: char, text: &[u8]) -> Option<usize> {
    let slashes = |text: &[u8]| text.iter().take(3).take_while(|byte| **byte == b'\\').count();
    let unicode = sign.encode_utf16(&mut [0; 2]).iter().try_fold(0, |at, unit| {
        let digits = at + slashes(&text[at..]) + 1;
        (digits > at + 1
            && text.get(digits - 1) == Some(&b'u')
            && has_hex(&text[digits..], (*unit).into(), 4))
        .then_some(digits + 4)
    });
    let at = if sign == '\\' { 1 } else { slashes(text) };
    unicode.or_else(|| {
        (matches!(sign, '"' | '/' | '\\') && text.get(at).map(|byte| char::from(*byte)) == Some(sign))
            .then_some(at + 1)
    })
}

/// As in an HTML error page.
fn entity(sign: char, text: &[u8]) -> Option<usize> {
    let end = text.iter().take(10).position(|byte| *byte == b';')?;
    let meant = match std::str::from_utf8(&text[1..end]).ok()? {
        "amp" => u32::from('&'),
        "lt" => u32::from('<'),
        "gt" => u32::from('>'),
        "quot" => u32::from('"'),
        name => match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        },
    };
    (meant == u32::from(sign)).then_some(end + 1)
}
