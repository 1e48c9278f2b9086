//! Reduces a key to what lenient parsers make of it.
//!
//! Go's `encoding/json` matches keys whatever their case, C parsers end them at a NUL, and some
//! parsers drop lone surrogates. Keys that are equal after all three are look-alikes.

use super::text::{Meaning, Piece};

/// The characters of `key` up to its first NUL, each in one case.
pub fn fold(key: &str) -> impl Iterator<Item = char> {
    key.chars().take_while(|&character| character != '\0').map(fold_case)
}

/// Enough bytes for any key that folds like `key`, folded or not: the Kelvin sign takes three for
/// the one of `k`.
pub const fn look_alike_capacity(key: &str) -> usize {
    3 * key.len()
}

// For each character, how far away it folds to. See `src/build.rs`.
include!(concat!(env!("OUT_DIR"), "/fold.rs"));

#[inline(always)]
fn fold_case(character: char) -> char {
    let code = character as usize;
    let page = PAGE_INDEX.get(code / PAGE_LEN).and_then(|&page| PAGES.get(usize::from(page)));
    let distance = page.map_or(0, |page| page[code % PAGE_LEN]);
    char::from_u32(u32::from(character).wrapping_add_signed(distance)).unwrap_or(character)
}

/// Collects a key that has escapes, is not ASCII or spans blocks.
pub struct KeyReader<'a> {
    /// One half for the key less its lone surrogates, and one for its folded form.
    space: &'a mut [u8],
    len: usize,
    /// Where its first NUL is.
    nul: Option<usize>,
    /// Whether nothing was left out.
    is_exact: bool,
    overflowed: bool,
    pub has_escape: bool,
}

impl<'a> KeyReader<'a> {
    #[inline(always)]
    pub fn new(space: &'a mut [u8]) -> Self {
        Self { space, len: 0, nul: None, is_exact: true, overflowed: false, has_escape: false }
    }

    pub fn take_space(&mut self) -> &'a mut [u8] {
        core::mem::take(&mut self.space)
    }

    #[inline(always)]
    pub fn start(&mut self) {
        (self.len, self.nul, self.is_exact, self.overflowed) = (0, None, true, false);
        self.has_escape = false;
    }

    /// Returns whether the rest of the key still matters.
    #[inline(always)]
    pub fn push(&mut self, piece: Piece<'_>) -> bool {
        let (spelled, _) = self.space.split_at_mut(self.space.len() / 2);
        let free = spelled.get_mut(self.len..).unwrap_or_default();
        let added = match piece.meaning {
            Meaning::Literal => copy(piece.raw, free),
            Meaning::Escaped(character) => {
                self.has_escape = true;
                self.nul = self.nul.or((character == '\0').then_some(self.len));
                encode(character, free)
            }
            Meaning::LoneSurrogate => {
                self.is_exact = false;
                Some(0)
            }
        };
        self.len += added.unwrap_or(0);
        self.overflowed = added.is_none();
        !self.overflowed
    }

    /// The key as spelled, if that can be a watched one, and as folded but for ASCII's case.
    #[inline(always)]
    pub fn key(&mut self) -> Option<(Option<&[u8]>, &[u8])> {
        let (spelled, folded) = self.space.split_at_mut(self.space.len() / 2);
        let significant = spelled.get(..self.nul.or((!self.overflowed).then_some(self.len))?)?;
        let exact = spelled.get(..self.len).filter(|_| self.is_exact && !self.overflowed);
        if significant.is_ascii() {
            return Some((exact, significant));
        }
        let mut len = 0;
        for character in significant.utf8_chunks().next()?.valid().chars() {
            len += encode(fold_case(character), folded.get_mut(len..)?)?;
        }
        Some((exact, folded.get(..len)?))
    }
}

#[inline(always)]
fn copy(text: &[u8], free: &mut [u8]) -> Option<usize> {
    match (text, free) {
        ([byte], [first, ..]) => *first = *byte,
        (_, free) => free.get_mut(..text.len())?.copy_from_slice(text),
    }
    Some(text.len())
}

#[inline(always)]
fn encode(character: char, free: &mut [u8]) -> Option<usize> {
    let len = character.len_utf8();
    Some(character.encode_utf8(free.get_mut(..len)?).len())
}
