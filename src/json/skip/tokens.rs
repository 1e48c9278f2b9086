//! Skips a plain string or a scalar in one step, if all of it is in the window.

use fearless_simd::{prelude::*, u8x32};

use crate::json::found::Kind;
use crate::json::window::{Ahead, REACH, Window};
use crate::words::{self, rarely};

/// The offset in the window of the closing quote, if the string at `offset` in `text` is plain.
#[inline(always)]
pub fn plain_string(window: Window<'_>, mut text: Ahead<'_>, offset: usize) -> Option<usize> {
    let stop = text.next_pair();
    if stop < 64 && text.bytes[stop] == b'"' {
        return Some(text.at + stop);
    }
    rarely();
    let mut text = window.ahead(text.at + offset + 1)?;
    while text.stops == 0 {
        text = window.ahead(text.at + REACH)?;
    }
    let stop = text.stops.trailing_zeros() as usize;
    (text.bytes[stop] == b'"').then_some(text.at + stop)
}

/// How many of the first eight bytes are plain, up to the first that is not.
#[inline]
pub fn plain_len(text: &[u8]) -> usize {
    text.first_chunk().map_or(0, |&word| words::plain_len(word))
}

/// The kind and the length of the scalar at `offset` in `text`.
#[inline(always)]
pub fn scalar<S: Simd>(simd: S, text: Ahead<'_>, offset: usize) -> Option<(Kind, usize)> {
    let text: &[u8; 64] = text.bytes.get(offset..)?.first_chunk()?;
    if text[0] <= b'9' {
        number_len(simd, text).map(|len| (Kind::Number, len))
    } else if text.starts_with(b"null") {
        Some((Kind::Null, 4))
    } else {
        // Without a branch, since the two words come in any order.
        let is_false = usize::from(text[0] == b'f');
        let last_four = [b"true", b"alse"][is_false];
        text[is_false..].starts_with(last_four).then_some((Kind::Boolean, 4 + is_false))
    }
}

#[inline(always)]
fn number_len<S: Simd>(simd: S, text: &[u8; 64]) -> Option<usize> {
    let front = u8x32::load_array_ref(simd, text.first_chunk()?);
    let digits = (front - b'0').simd_le(9).to_bitmask();
    let byte = |at: usize| text[at % 64];
    let after_digits = |start: usize| {
        let count = (digits >> (start % 64)).trailing_ones() as usize;
        (count > 0).then_some(start + count)
    };

    let sign = usize::from(text[0] == b'-');
    let mut end = after_digits(sign)?;
    if (text[sign] == b'0') & (end > sign + 1) {
        return None;
    }
    if byte(end) == b'.' {
        end = after_digits(end + 1)?;
    }
    if byte(end) | 0x20 == b'e' {
        end = after_digits(end + 1 + usize::from(matches!(byte(end + 1), b'+' | b'-')))?;
    }
    // Past the vector or at the window's NUL, the number may go on.
    (end < 32 && byte(end) != 0).then_some(end)
}
