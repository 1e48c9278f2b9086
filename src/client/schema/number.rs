//! Numbers by their mathematical value.

use std::cmp::Ordering;
use std::format;

use serde_json::{Number, Value};

/// Turns each `1.0` into `1`, so that equal values compare and hash as equal.
pub fn normalize(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0);
            if let Some(integer) = whole.and_then(|float| Number::from_i128(float as i128)) {
                *number = integer;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(members) => members.values_mut().for_each(normalize),
        _ => {}
    }
}

pub fn compare(a: &Number, b: &Number) -> Option<Ordering> {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

/// Divides in decimal, since in binary 19.99 is no multiple of 0.01.
pub fn is_multiple(number: &Number, divisor: &Number) -> Option<bool> {
    let ((digits, exponent), (divisor, divisor_exponent)) = (decimal(number)?, decimal(divisor)?);
    let Ok(shift) = u32::try_from(exponent - divisor_exponent) else {
        let scale = 10_u128.saturating_pow(exponent.abs_diff(divisor_exponent));
        return Some(digits.checked_rem(divisor.saturating_mul(scale))? == 0);
    };
    let remainder = (0..shift).fold(digits.checked_rem(divisor)?, |rest, _| rest * 10 % divisor);
    Some(remainder == 0)
}

/// The magnitude, as digits and a power of ten.
fn decimal(number: &Number) -> Option<(u128, i32)> {
    let text = match number.as_i128() {
        Some(integer) => format!("{:e}", integer.unsigned_abs()),
        None => format!("{:e}", number.as_f64()?.abs()),
    };
    let (mantissa, exponent) = text.split_once('e')?;
    let digits = mantissa.replace('.', "");
    Some((digits.parse().ok()?, exponent.parse::<i32>().ok()? + 1 - digits.len() as i32))
}
