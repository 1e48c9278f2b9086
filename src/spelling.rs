//! The two spellings of a string in a header: as it is, or as `=?base64?...?=`.

use base64_simd::{AsOut, STANDARD};

const PREFIX: &[u8; 9] = b"=?base64?";
const SUFFIX: &[u8; 2] = b"?=";

/// Whether a value has both markers, even if they overlap.
#[inline]
pub fn looks_encoded(value: &[u8]) -> bool {
    value.first_chunk() == Some(PREFIX) && value.last_chunk() == Some(SUFFIX)
}

/// Whether a header carries `printable` ASCII as it is.
#[inline]
pub fn stands_as_it_is(printable: &[u8]) -> bool {
    match printable {
        [] | [b' ', ..] | [.., b' '] => false,
        [b'=', ..] => !looks_encoded(printable),
        _ => true,
    }
}

pub fn encoded_len(text_len: usize) -> usize {
    PREFIX.len() + text_len.div_ceil(3) * 4 + SUFFIX.len()
}

/// Writes the Base64 form of `text`, if `space` has its [`encoded_len`].
pub fn encode(text: &[u8], space: &mut [u8]) -> Option<()> {
    let (prefix, rest) = space.get_mut(..encoded_len(text.len()))?.split_first_chunk_mut()?;
    let (encoded, suffix) = rest.split_last_chunk_mut()?;
    (*prefix, *suffix) = (*PREFIX, *SUFFIX);
    _ = STANDARD.encode(text, encoded.get_mut(..STANDARD.encoded_length(text.len()))?.as_out());
    Some(())
}

/// The text between the markers, if that is canonical, padded Base64 of UTF-8. `space` must be as
/// long as the value.
pub fn decode<'s>(value: &[u8], space: &'s mut [u8]) -> Option<&'s [u8]> {
    let encoded = value.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?;
    let space = space.get_mut(..encoded.len())?;
    space.copy_from_slice(encoded);
    let text: &[u8] = STANDARD.decode_inplace(space).ok()?;
    str::from_utf8(text).is_ok().then_some(text)
}
