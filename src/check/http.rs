//! Step 1: what HTTP alone decides.

use super::head::Head;
use crate::header::{is_token_byte, trim};
use crate::verdict::Fault;
use crate::{Derive, Era, Reason, Settings};

/// What a request's HTTP method makes of it.
#[derive(Clone, Copy)]
pub enum Route {
    Message,
    /// A CORS preflight, or a legacy session's GET or DELETE.
    WithoutBody(Option<Era>),
}

#[inline]
pub fn route<'f>(
    method: &'f [u8],
    head: &Head<'f>,
    settings: &Settings,
) -> Result<Route, Fault<'f>> {
    let route = match method {
        b"POST" => check_representation(head).map(|()| Route::Message)?,
        b"OPTIONS" => Route::WithoutBody(None),
        b"GET" | b"DELETE" if settings.derive != Derive::Off => {
            Route::WithoutBody(Some(Era::Legacy))
        }
        _ => {
            return Err(Fault::new(Reason::MethodNotAllowed, "'{header}' is not served here")
                .header(method));
        }
    };
    check_length(route, head.content_length.unwrap_or(0), settings)?;
    Ok(route)
}

#[inline]
pub fn check_length(route: Route, len: u64, settings: &Settings) -> Result<(), Fault<'static>> {
    match route {
        Route::WithoutBody(_) if len > 0 => {
            Err(Fault::new(Reason::MethodNotAllowed, "only POST may have a body"))
        }
        Route::Message if len > settings.body_limit => {
            Err(Fault::new(Reason::BodyTooLarge, "the limit is {number} bytes")
                .number(settings.body_limit))
        }
        _ => Ok(()),
    }
}

/// A server that decodes UTF-7, gzip or a form would read another body than we do, and one behind
/// a hop that strips a header would see other headers.
#[inline]
fn check_representation<'f>(head: &Head<'f>) -> Result<(), Fault<'f>> {
    if !head.has_json_type() {
        let detail = match head.content_type.value {
            None => "{subject} is missing",
            Some(_) if head.content_type.repeated => "{subject} was sent more than once",
            Some(_) => "{subject} is '{header}', not application/json in UTF-8",
        };
        let sent = trim(head.content_type.value.unwrap_or_default());
        return Err(Fault::new(Reason::UnsupportedContentType, detail)
            .subject("Content-Type")
            .header(sent));
    }
    if let Some(encoding) = head.encoding {
        let fault = Fault::new(Reason::UnsupportedContentEncoding, "{subject} is '{header}'");
        return Err(fault.subject("Content-Encoding").header(encoding));
    }
    match head.hop_by_hop {
        Some(name) => Err(Fault::new(Reason::HopByHopHeader, "{subject}").subject(name)),
        None => Ok(()),
    }
}

/// A `Content-Length`. Framing is the caller's job, so a malformed one just tells us nothing.
#[inline]
pub fn parse_length(value: &[u8]) -> Option<u64> {
    value.first()?;
    value.iter().try_fold(0_u64, |sum, &digit| {
        Some(sum.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)?.into()))
    })
}

/// Whether a media type is JSON in UTF-8 (RFC 9110, section 8.3.1).
#[inline]
pub fn is_json(value: &[u8]) -> bool {
    const JSON: &[u8; 16] = b"application/json";
    value == JSON
        || trim(value).split_first_chunk::<16>().is_some_and(|(name, rest)| {
            name.eq_ignore_ascii_case(JSON) && check_parameters(rest).is_some()
        })
}

fn check_parameters(mut rest: &[u8]) -> Option<()> {
    while !rest.is_empty() {
        rest = trim(trim(rest).strip_prefix(b";")?);
        if matches!(rest, [] | [b';', ..]) {
            continue;
        }
        let name = take_token(&mut rest)?;
        rest = rest.strip_prefix(b"=")?;
        let value =
            if rest.starts_with(b"\"") { take_quoted(&mut rest) } else { take_token(&mut rest) }?;

        // Parsers that know RFC 2231 also take a charset from `charset*` and `charset*0`.
        let mut name_parts = name.split(|&byte| byte == b'*');
        if name_parts.next()?.eq_ignore_ascii_case(b"charset")
            && !(name_parts.next().is_none() && is_utf8(value))
        {
            return None;
        }
    }
    Some(())
}

fn is_utf8(charset: &[u8]) -> bool {
    let unquoted = || {
        let mut bytes = charset.iter();
        core::iter::from_fn(move || match bytes.next()? {
            b'\\' => bytes.next(),
            byte => Some(byte),
        })
    };
    ["utf-8", "utf8"]
        .into_iter()
        .any(|name| unquoted().map(u8::to_ascii_lowercase).eq(name.bytes()))
}

fn take_token<'v>(rest: &mut &'v [u8]) -> Option<&'v [u8]> {
    let len = rest.iter().take_while(|&&byte| is_token_byte(byte)).count();
    rest.split_off(..len).filter(|token| !token.is_empty())
}

/// Returns what stands between the quotes.
fn take_quoted<'v>(rest: &mut &'v [u8]) -> Option<&'v [u8]> {
    let is_text = |byte: u8| byte == b'\t' || !byte.is_ascii_control();
    let inside = rest.get(1..)?;
    let mut unread = inside;
    loop {
        unread = match unread {
            [b'"', after @ ..] => {
                *rest = after;
                return inside.get(..inside.len() - unread.len());
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] if is_text(*byte) => after,
            _ => return None,
        };
    }
}
