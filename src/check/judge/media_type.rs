//! Reads `Content-Type`.

use crate::header::{is_token_byte, trim};

/// Whether a media type is JSON in UTF-8 (RFC 9110, section 8.3.1).
#[inline]
pub fn is_json(value: &[u8]) -> bool {
    const JSON: &[u8; 16] = b"application/json";
    value == JSON
        || trim(value).split_first_chunk::<16>().is_some_and(|(name, rest)| {
            name.eq_ignore_ascii_case(JSON) && check_parameters(rest).is_some()
        })
}

#[inline(never)]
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
