//! Integers in bodies and headers, compared exactly and never as floats.

/// The largest integer that every JSON parser reads exactly.
const MAX_SAFE: u64 = (1 << 53) - 1;

/// The value of a valid JSON number, if it is a safe integer that all parsers agree on.
///
/// With a fraction or an exponent, that takes at most 15 digits before the exponent and 2 in it.
pub fn from_json(number: &[u8]) -> Option<i64> {
    let (negative, mut rest) = split_sign(number);
    let whole = take_digits(&mut rest);
    if rest.is_empty() {
        return signed(negative, value(whole)?);
    }
    let fraction = match rest.strip_prefix(b".") {
        Some(after_point) => {
            rest = after_point;
            take_digits(&mut rest)
        }
        None => &[],
    };
    let (shrinks, exponent) = split_sign(rest.get(1..).unwrap_or_default());
    if whole.len() + fraction.len() > 15 || exponent.len() > 2 {
        return None;
    }
    let digits = value(whole.iter().chain(fraction))?;
    let scale = signed(shrinks, value(exponent)?)? - fraction.len() as i64;
    if digits == 0 {
        return Some(0);
    }
    let factor = 10_u64.checked_pow(scale.unsigned_abs() as u32)?;
    let magnitude = match scale {
        0.. => digits.checked_mul(factor)?,
        _ if digits.checked_rem(factor)? == 0 => digits.checked_div(factor)?,
        _ => return None,
    };
    signed(negative, magnitude)
}

/// The canonical spelling of a safe integer in a header, which must match `-?(0|[1-9][0-9]*)(\.0+)?`.
pub fn from_header(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text.strip_prefix(b"-").unwrap_or(text);
    let digits = take_digits(&mut rest);
    let ends_well = match rest {
        [b'.', zeros @ ..] => !zeros.is_empty() && zeros.iter().all(|&digit| digit == b'0'),
        other => other.is_empty(),
    };
    match digits {
        _ if !ends_well => None,
        b"0" => Some(digits),
        [b'1'..=b'9', ..] if value(digits)? <= MAX_SAFE => text.get(..text.len() - rest.len()),
        _ => None,
    }
}

/// Whether `text` is a safe integer as a plain decimal.
pub fn is_canonical(text: &[u8]) -> bool {
    from_header(text).is_some_and(|canonical| canonical.len() == text.len())
}

/// Whether `text` is a plain decimal, but of no safe integer.
pub fn is_out_of_range(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    matches!(digits, [b'1'..=b'9', ..])
        && digits.iter().all(u8::is_ascii_digit)
        && !is_canonical(text)
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn take_digits<'t>(rest: &mut &'t [u8]) -> &'t [u8] {
    let len = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    rest.split_off(..len).unwrap_or_default()
}

fn value<'t>(digits: impl IntoIterator<Item = &'t u8>) -> Option<u64> {
    digits
        .into_iter()
        .try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit & 15).into()))
}

fn signed(negative: bool, magnitude: u64) -> Option<i64> {
    let magnitude = (magnitude <= MAX_SAFE).then_some(magnitude as i64)?;
    Some(if negative { -magnitude } else { magnitude })
}
