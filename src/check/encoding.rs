//! The two spellings of a string in a header: as it is, or as `=?base64?...?=`.

use base64_simd::{AsOut, STANDARD};

use super::storage::Arena;
use crate::limits::MAX_VALUE_LEN;
use crate::words::is_printable;

const PREFIX: &[u8; 9] = b"=?base64?";
const SUFFIX: &[u8; 2] = b"?=";

/// Whether a value has both markers, even if they overlap.
#[inline(always)]
pub fn looks_encoded(value: &[u8]) -> bool {
    value.first() == Some(&b'=') && value.starts_with(PREFIX) && value.ends_with(SUFFIX)
}

/// Whether a header carries `text` as it is.
#[inline(always)]
pub fn is_plain(text: &[u8]) -> bool {
    !matches!(text, [] | [b' ', ..] | [.., b' ']) && is_printable(text) && !looks_encoded(text)
}

/// The text between the markers, if that is canonical, padded Base64 of UTF-8.
pub fn decode<'a>(value: &[u8], arena: &mut Arena<'a>) -> Option<&'a [u8]> {
    let encoded = value.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?;
    let space = arena.take(encoded.len())?;
    space.copy_from_slice(encoded);
    let text: &[u8] = STANDARD.decode_inplace(space).ok()?;
    str::from_utf8(text).is_ok().then_some(text)
}

/// The Base64 form of `text`, if that is within the limit.
pub fn encode<'a>(text: &[u8], arena: &mut Arena<'a>) -> Option<&'a [u8]> {
    let encoded_len = STANDARD.encoded_length(text.len());
    let len = PREFIX.len() + encoded_len + SUFFIX.len();
    if len > MAX_VALUE_LEN {
        return None;
    }
    let value = arena.take(len)?;
    let (prefix, rest) = value.split_first_chunk_mut()?;
    let (encoded, suffix) = rest.split_last_chunk_mut()?;
    (*prefix, *suffix) = (*PREFIX, *SUFFIX);
    _ = STANDARD.encode(text, encoded.get_mut(..encoded_len)?.as_out());
    Some(value)
}
