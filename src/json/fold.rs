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

/// Folds all but the case of ASCII letters, in `space` if that takes any change. Returns `None`
/// if the result does not fit.
#[inline]
pub fn fold_in<'k>(key: &'k [u8], space: &'k mut [u8]) -> Option<&'k [u8]> {
    if key.iter().all(|byte| (1..0x80).contains(byte)) {
        return Some(key);
    }
    let mut len = 0;
    for character in fold(key.utf8_chunks().next()?.valid()) {
        let free = space.get_mut(len..len + character.len_utf8())?;
        len += character.encode_utf8(free).len();
    }
    space.get(..len)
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
