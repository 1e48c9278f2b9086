//! Step 6.

use super::catalog::Annotation;
use super::envelope::member;
use super::headers::{Headers, decoded, spelling};
use super::json::Json;
use super::types::{Type, is_null_text, type_of};
use super::{Fault, INVALID_REQUEST, MISMATCH, Verified, require};

const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;

pub(super) fn check(
    annotations: &[Annotation],
    headers: Headers,
    params: Option<Json>,
    derive: bool,
) -> Result<Verified, Fault> {
    // An ambiguous key on any path outranks a mismatch on an earlier one.
    let arguments = annotations.iter().map(|annotation| argument(annotation, params));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;

    let declared: Vec<&str> = annotations.iter().map(|annotation| &*annotation.header).collect();
    let mut verified = Verified::new();
    for (annotation, argument) in annotations.iter().zip(arguments) {
        let sent = headers.checked(&annotation.header, &declared)?.map(decoded).transpose()?;
        match argument {
            Argument::Absent => require(sent.is_none(), MISMATCH)?,
            Argument::UnderNonObject => return Err(MISMATCH),
            Argument::Present(value) => {
                require(sent.is_some() || derive || annotation.is_derived, MISMATCH)?;
                require(annotation.allows_null_text || !is_null_text(value), MISMATCH)?;
                let text = mirrored_text(value, &annotation.types, sent.as_deref())?;
                verified.insert(annotation.header.clone(), spelling(&text)?);
            }
        }
    }
    Ok(verified)
}

enum Argument<'a> {
    Absent,
    UnderNonObject,
    Present(Json<'a>),
}

fn argument<'a>(annotation: &Annotation, params: Option<Json<'a>>) -> Result<Argument<'a>, Fault> {
    let mut value = unescaped_member(params, b"arguments", &[])?;
    for step in &annotation.path {
        if value.is_some_and(|parent| !parent.is_null() && !parent.is_object()) {
            return Ok(Argument::UnderNonObject);
        }
        value = unescaped_member(value, &step.key, &step.properties)?;
    }
    Ok(value.filter(|value| !value.is_null()).map_or(Argument::Absent, Argument::Present))
}

fn unescaped_member<'a>(
    object: Option<Json<'a>>,
    key: &[u8],
    declared: &[Vec<u8>],
) -> Result<Option<Json<'a>>, Fault> {
    for (written, _) in object.map(Json::raw_members).unwrap_or_default() {
        require(written.string().unwrap() != key || !written.0.contains('\\'), INVALID_REQUEST)?;
    }
    member(object, key, declared)
}

/// The text that stands for an argument, provided that what was sent agrees with it.
fn mirrored_text(value: Json, allowed: &[Type], sent: Option<&[u8]>) -> Result<Vec<u8>, Fault> {
    let own = type_of(value).ok_or(MISMATCH)?;
    let written = value.string().unwrap_or(value.0.into());
    let declared = match *allowed {
        _ if allowed.contains(&own) => own,
        [only] => only,
        _ => return Err(MISMATCH),
    };
    if (own, declared) == (Type::Integer, Type::Integer) {
        let integer = body_integer(value.0).ok_or(MISMATCH)?;
        require(sent.is_none_or(|sent| header_integer(sent) == Some(integer)), MISMATCH)?;
        return Ok(integer.to_string().into());
    }
    require(is_canonical(&written, own) && is_canonical(&written, declared), MISMATCH)?;
    require(sent.is_none_or(|sent| sent == written), MISMATCH)?;
    Ok(written)
}

fn is_canonical(text: &[u8], kind: Type) -> bool {
    match kind {
        Type::String | Type::NullText => true,
        Type::Boolean => text == b"true" || text == b"false",
        Type::Integer => header_integer(text).is_some_and(|n| n.to_string().as_bytes() == text),
    }
}

fn safe(integer: i128) -> Option<i128> {
    (integer.unsigned_abs() <= MAX_SAFE_INTEGER).then_some(integer)
}

fn body_integer(number: &str) -> Option<i128> {
    if !number.contains(['.', 'e', 'E']) {
        return safe(number.parse().ok()?);
    }
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    if digits(mantissa) > 15 || digits(exponent) > 2 {
        return None;
    }
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let shift = exponent.parse::<i32>().ok()? - decimals as i32;
    let mut integer: i128 = mantissa.replace('.', "").parse().ok()?;
    for _ in 0..shift {
        integer = safe(integer * 10)?;
    }
    for _ in shift..0 {
        integer = (integer % 10 == 0).then_some(integer / 10)?;
    }
    Some(integer)
}

/// `-?(0|[1-9][0-9]*)(\.0+)?`
fn header_integer(text: &[u8]) -> Option<i128> {
    let text = str::from_utf8(text).ok()?;
    let (whole, zeros) = text.split_once('.').unwrap_or((text, "0"));
    let integer: i128 = whole.parse().ok()?;
    let plain = whole == integer.to_string() || whole == "-0";
    (plain && !zeros.is_empty() && zeros.bytes().all(|b| b == b'0')).then_some(safe(integer)?)
}
