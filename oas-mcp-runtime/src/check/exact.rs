//! Compares JSON values as JSON Schema does: numbers by what they denote, with nothing lost to rounding.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use crate::typed::Object;

/// A total order in which `1` equals `1.0`, and the order of an object's members does not count.
pub(super) fn compare(a: &Value, b: &Value) -> Ordering {
    fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => compare_numbers(a, b),
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Array(a), Value::Array(b)) => {
            a.len().cmp(&b.len()).then_with(|| first_difference(a.iter().zip(b).map(|(a, b)| compare(a, b))))
        }
        (Value::Object(a), Value::Object(b)) => a.len().cmp(&b.len()).then_with(|| {
            let pairs = by_name(a).into_iter().zip(by_name(b));
            first_difference(pairs.map(|(a, b)| a.0.cmp(b.0).then_with(|| compare(a.1, b.1))))
        }),
        _ => rank(a).cmp(&rank(b)),
    }
}

fn by_name(object: &Object) -> Vec<(&String, &Value)> {
    let mut members = Vec::from_iter(object);
    members.sort_unstable_by_key(|(name, _)| *name);
    members
}

fn rank(value: &Value) -> u8 {
    match value {
        Value::Null => 0,
        Value::Bool(_) => 1,
        Value::Number(_) => 2,
        Value::String(_) => 3,
        Value::Array(_) => 4,
        Value::Object(_) => 5,
    }
}

pub(super) fn has_repeats(items: &[Value]) -> bool {
    let mut sorted = Vec::from_iter(items);
    sorted.sort_unstable_by(|a, b| compare(a, b));
    sorted.windows(2).any(|pair| compare(pair[0], pair[1]).is_eq())
}

pub(super) fn compare_numbers(a: &Number, b: &Number) -> Ordering {
    // Rounding keeps order, so only numbers that round to the same float need a second look.
    #[expect(clippy::cast_possible_truncation, reason = "a float that equals an integer has no fraction")]
    let whole = |number: &Number| number.as_i128().unwrap_or_else(|| float(number) as i128);
    float(a).partial_cmp(&float(b)).filter(|order| order.is_ne()).unwrap_or_else(|| whole(a).cmp(&whole(b)))
}

/// Infinite only if the program turns on `serde_json`'s `arbitrary_precision`.
fn float(number: &Number) -> f64 {
    let infinite = || if number.to_string().starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY };
    number.as_f64().unwrap_or_else(infinite)
}

pub(super) fn is_whole(number: &Number) -> bool {
    float(number).fract() == 0.0
}

/// In decimal, as the numbers are written: in binary, 19.99 is no multiple of 0.01.
pub(super) fn is_multiple(number: &Number, step: &Number) -> bool {
    let (Some((digits, exponent)), Some((step @ 1.., step_exponent))) = (decimal(number), decimal(step))
    else {
        return false;
    };
    let shift = exponent.abs_diff(step_exponent);
    if exponent >= step_exponent {
        (0..shift).fold(digits % step, |rest, _| rest * 10 % step) == 0
    } else {
        let step = 10_u128.checked_pow(shift).and_then(|scale| scale.checked_mul(step));
        step.map_or(digits, |step| digits % step) == 0
    }
}

/// A number's magnitude as `digits` × 10^`exponent`.
fn decimal(number: &Number) -> Option<(u128, i32)> {
    if let Some(integer) = number.as_i128() {
        return Some((integer.unsigned_abs(), 0));
    }
    let text = format!("{:e}", float(number).abs());
    let (mantissa, exponent) = text.split_once('e')?;
    let digits = mantissa.replace('.', "");
    Some((digits.parse().ok()?, exponent.parse::<i32>().ok()? + 1 - i32::try_from(digits.len()).ok()?))
}
