//! Reduces a key to what lenient parsers make of it.
//!
//! Go's `encoding/json` matches keys whatever their case, C parsers end them at a NUL, and some
//! parsers drop lone surrogates. Keys that are equal after all three are look-alikes.

/// The characters of `key` up to its first NUL, each in one case.
pub fn fold(key: &str) -> impl Iterator<Item = char> {
    key.chars().take_while(|&character| character != '\0').map(fold_case)
}

/// A look-alike, folded or not, is at most this many times as long as its key: the Kelvin sign
/// takes three bytes for the one of `k`.
pub const LOOK_ALIKE_FACTOR: usize = 3;

/// Folds a key of valid UTF-8, all but the case of its ASCII letters. The result is in `space` if
/// that takes any change, and `None` if it does not fit.
#[inline]
pub fn fold_in<'k>(key: &'k [u8], space: &'k mut [u8]) -> Option<&'k [u8]> {
    let ascii_len = key.iter().take_while(|byte| (1..0x80).contains(*byte)).count();
    let (ascii, mut rest) = key.split_at_checked(ascii_len)?;
    if matches!(rest, [] | [0, ..]) {
        return Some(ascii);
    }
    space.iter_mut().zip(ascii).for_each(|(copy, &byte)| *copy = byte);
    let mut len = ascii.len();
    while let Some((character @ '\u{1}'.., after)) = split_character(rest) {
        let free: &mut [u8; 4] = space.get_mut(len..)?.first_chunk_mut()?;
        (len, rest) = (len + fold_case(character).encode_utf8(free).len(), after);
    }
    space.get(..len)
}

/// `str::chars` would validate the key once more, which takes as long as all the rest.
#[inline]
fn split_character(text: &[u8]) -> Option<(char, &[u8])> {
    let join = |lead: u8, others: &[u8]| {
        others.iter().fold(u32::from(lead), |code, &byte| code << 6 | u32::from(byte & 0x3f))
    };
    let (code, rest) = match *text {
        [byte @ ..0x80, ref rest @ ..] => (byte.into(), rest),
        [lead @ ..0xe0, b, ref rest @ ..] => (join(lead & 0x1f, &[b]), rest),
        [lead @ ..0xf0, b, c, ref rest @ ..] => (join(lead & 0x0f, &[b, c]), rest),
        [lead, b, c, d, ref rest @ ..] => (join(lead & 0x07, &[b, c, d]), rest),
        _ => return None,
    };
    Some((char::from_u32(code)?, rest))
}

// For each character, how far away it folds to. See `src/build.rs`.
include!(concat!(env!("OUT_DIR"), "/fold.rs"));

#[inline]
fn fold_case(character: char) -> char {
    let code = character as usize;
    let page = PAGE_INDEX.get(code / PAGE_LEN).and_then(|&page| PAGES.get(usize::from(page)));
    let distance = page.map_or(0, |page| page[code % PAGE_LEN]);
    char::from_u32(u32::from(character).wrapping_add_signed(distance)).unwrap_or(character)
}
