//! What a double can keep of a number.

use std::borrow::Cow;

/// Returns the integer that a double stands for, if it can stand for no other.
#[inline]
#[expect(clippy::cast_possible_truncation, reason = "it is whole and within range")]
pub fn exact_integer(number: f64) -> Option<i64> {
    /// From 2^53 on, not every integer has a double of its own.
    const FIRST_INEXACT: f64 = 9_007_199_254_740_992.0;
    (number.fract() == 0.0 && number.abs() < FIRST_INEXACT).then_some(number as i64)
}

/// Returns the significant digits of a number's text, so `-1.50e3` gives `15`.
pub fn significant_digits(text: &str) -> String {
    let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').to_owned()
}

/// Returns the fewest significant digits that identify a double.
pub(crate) fn shortest_digits(number: f64) -> String {
    significant_digits(&format!("{number:e}"))
}

/// Whether a double may be what a parser made of an integer beyond 64 bits.
///
/// A double keeps any 15 significant digits. So one that needs no more, such as `6.02e23`, is taken to be what was
/// written, and one that needs more may have been rounded.
pub(crate) fn may_be_rounded_integer(number: f64) -> bool {
    const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;
    let is_beyond_64_bits = number <= -TWO_TO_THE_63 || number >= 2.0 * TWO_TO_THE_63;
    is_beyond_64_bits && shortest_digits(number).len() > f64::DIGITS as usize
}

/// Prepares JSON text for parsing, so that a [`Validator`](crate::Validator) refuses every integer that gets rounded.
///
/// `100000000000000000001` parses as `1e20`, which looks exact. Such an integer is replaced with the next double,
/// which does not. Any other text is returned as it is.
pub fn expose_rounding(json: &[u8]) -> Cow<'_, [u8]> {
    /// Every integer with fewer digits fits 64 bits.
    const FEWEST_DIGITS: usize = 19;
    let mut changed = Vec::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(first) = json.get(at) {
        let length = match first {
            b'"' => string_length(&json[at..]),
            b'0'..=b'9' | b'-' => {
                json[at..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count()
            }
            _ => 1,
        };
        if length >= FEWEST_DIGITS
            && *first != b'"'
            && let Some(number) = rounded_unnoticed(&json[at..at + length])
        {
            changed.extend_from_slice(&json[copied..at]);
            changed.extend_from_slice(format!("{:e}", number.next_up()).as_bytes());
            copied = at + length;
        }
        at += length;
    }
    if copied == 0 {
        return Cow::Borrowed(json);
    }
    changed.extend_from_slice(&json[copied..]);
    Cow::Owned(changed)
}

/// Returns the length of the leading JSON string, including its quotes.
#[inline]
pub fn string_length(json: &[u8]) -> usize {
    let mut at = 1;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += offset;
        if json[at] == b'"' {
            return at + 1;
        }
        at += 2;
    }
    json.len()
}

/// Returns the double that an integer's text parses as, if it loses digits and does not show that.
fn rounded_unnoticed(token: &[u8]) -> Option<f64> {
    if !token.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') {
        return None;
    }
    let parsed: serde_json::Number = serde_json::from_slice(token).ok()?;
    let number = parsed.as_f64().filter(|_| parsed.is_f64())?;
    let lost_digits = significant_digits(std::str::from_utf8(token).ok()?) != shortest_digits(number);
    (lost_digits && !may_be_rounded_integer(number)).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_integer_that_would_look_exact_is_replaced() {
        let exposed = |json: &str| String::from_utf8(expose_rounding(json.as_bytes()).into_owned()).unwrap();
        assert_eq!(exposed(r#"["\\",100000000000000000001,1]"#), r#"["\\",1.0000000000000002e20,1]"#);
        for same in [
            r#""\" 100000000000000000001""#,
            r#""unfinished\"#,
            "[100000000000000000000, 10000000000000000001, -9223372036854775808]",
            "[0.100000000000000000001, 1e-100000000000000000001, 0100000000000000000001]",
        ] {
            assert_eq!(exposed(same), same);
        }
    }

    #[test]
    fn a_double_is_an_integer_only_where_integers_are_exact() {
        let found = [-7.0, 7.5, 9_007_199_254_740_991.0, 9_007_199_254_740_992.0].map(exact_integer);
        assert_eq!(found, [Some(-7), None, Some(9_007_199_254_740_991), None]);
    }
}
