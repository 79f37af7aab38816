//! Restores what a pass through a struct loses: the order of members, and the digits that an `f64` cannot hold.

use std::collections::{BTreeMap, HashMap, HashSet};

use oas_mcp_schema::{exact_integer, significant_digits};
use serde_json::Value;

use crate::types::Object;
use crate::types::json::tokens;

/// A double tells apart all numbers that are written in this many bytes.
const MAX_EXACT_LENGTH: usize = 15;

/// Gives `after` the order of `before`, and its integers where a double stands in their place.
pub(crate) fn restore_order(before: &Value, after: &mut Value) {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => restore_members(before, after),
        (Value::Array(before), Value::Array(after)) => {
            before.iter().zip(after).for_each(|(before, after)| restore_order(before, after));
        }
        (Value::Number(before), Value::Number(after))
            if after.is_f64() && before.as_f64() == after.as_f64() =>
        {
            after.clone_from(before);
        }
        _ => {}
    }
}

fn restore_members(before: &Object, after: &mut Object) {
    let mut members: Vec<_> = std::mem::take(after).into_iter().collect();
    let order: BTreeMap<&String, usize> = before.keys().zip(0..).collect();
    members.sort_by_key(|(name, _)| order.get(name).copied().unwrap_or(usize::MAX));
    for (name, mut member) in members {
        if let Some(earlier) = before.get(&name) {
            restore_order(earlier, &mut member);
        }
        after.insert(name, member);
    }
}

/// Writes each double of `after` as `before` did. Both are compact JSON. Returns `None` if a double stands for two
/// numbers of `before`, so that its digits cannot be known.
pub(crate) fn restore_digits(before: &str, after: &str) -> Option<String> {
    // A whole double is written as an integer, so those integers stand for doubles too.
    let whole: HashSet<u64> =
        tokens(before).filter(|token| rounds_to_integer(token)).filter_map(double_bits).collect();
    let bits_of = |token: &str| {
        double_bits(token)
            .or_else(|| token.parse().ok().map(f64::to_bits).filter(|bits| whole.contains(bits)))
    };
    // If such an integer has become more frequent, the hook has written one, and it cannot be told from the others.
    if !whole.is_empty() {
        let mut left = HashMap::<u64, usize>::new();
        for bits in tokens(before).filter_map(bits_of) {
            *left.entry(bits).or_default() += 1;
        }
        for bits in tokens(after).filter_map(bits_of).filter(|bits| whole.contains(bits)) {
            let count = left.get_mut(&bits)?;
            *count = count.checked_sub(1)?;
        }
    }
    let may_be_rounded = |token: &&str| token.len() > MAX_EXACT_LENGTH || rounds_to_integer(token);
    let mut spellings: HashMap<u64, Option<&str>> = HashMap::new();
    for token in tokens(before).filter(may_be_rounded) {
        if let Some(bits) = bits_of(token) {
            let spelling = spellings.entry(bits).or_insert(Some(token));
            spelling.take_if(|earlier| *earlier != token);
        }
    }
    // A short number may be the same double as a long one, and differ from it by more than trailing zeros.
    if !spellings.is_empty() {
        for token in tokens(before).filter(|token| !may_be_rounded(token)) {
            if let Some(spelling) = bits_of(token).and_then(|bits| spellings.get_mut(&bits)) {
                spelling.take_if(|long| long.trim_end_matches('0') != token.trim_end_matches('0'));
            }
        }
    }
    let restored = |token| match bits_of(token).and_then(|bits| spellings.get(&bits)) {
        Some(spelling) => *spelling,
        None => Some(token),
    };
    if spellings.is_empty() { Some(after.to_owned()) } else { tokens(after).map(restored).collect() }
}

/// Whether a token is parsed as a whole double that differs from it, as `0.99999999999999999999` and `1e-400` are.
fn rounds_to_integer(token: &str) -> bool {
    let double = double_bits(token).map(f64::from_bits);
    double
        .and_then(exact_integer)
        .is_some_and(|integer| significant_digits(&integer.to_string()) != significant_digits(token))
}

/// Returns the double that a token is parsed as, unless it is no number or an integer of 64 bits.
fn double_bits(token: &str) -> Option<u64> {
    let is_integer = token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok();
    token.parse::<f64>().ok().filter(|_| !is_integer).map(f64::to_bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_number_keeps_its_digits_wherever_it_moves() {
        let before = "[0.12345678901234567891,123456789012345678901234567890,9007199254740993]";
        let after = "[9007199254740993,1.2345678901234568e29,0.12345678901234568,0.5]";
        let wanted = "[9007199254740993,123456789012345678901234567890,0.12345678901234567891,0.5]";
        assert_eq!(restore_digits(before, after).as_deref(), Some(wanted));
    }

    #[test]
    fn a_number_that_rounds_to_an_integer_keeps_its_digits() {
        let before = "[1.000000000000000001,1e-400,2.0,2,3e2]";
        assert_eq!(
            restore_digits(before, "[1,0,2,2,300]").as_deref(),
            Some("[1.000000000000000001,1e-400,2,2,300]")
        );
        assert_eq!(restore_digits("[1,0.99999999999999999999]", "[1,1]"), None);
        assert_eq!(restore_digits("[1.000000000000000001,5]", "[1,1]"), None);
    }

    #[test]
    fn digits_are_not_guessed() {
        let before = "[100000000000000000000001,100000000000000000000002]";
        assert_eq!(restore_digits(before, "[1.0000000000000001e23]"), None);
        assert_eq!(restore_digits("[0.1,0.10000000000000000001]", "[0.1,0.1]"), None);
        assert!(restore_digits("[1.5,1.50000000000000000000]", "[1.5,1.5]").is_some());
        assert_eq!(restore_digits(before, "[]").as_deref(), Some("[]"));
    }
}
