//! Reduces a key to what lenient parsers make of it.
//!
//! Go's `encoding/json` matches keys whatever their case, C parsers end them at a NUL, and some
//! parsers drop lone surrogates. Keys that are equal after all three are look-alikes.

use super::text::{Meaning, Piece};

/// The characters of `key` up to its first NUL, each in one case.
pub fn fold(key: &str) -> impl Iterator<Item = char> {
    key.chars().take_while(|&character| character != '\0').map(fold_case)
}

/// Enough bytes for `key` and for its folded form, in which two bytes can become three.
pub const fn folded_capacity(key: &str) -> usize {
    key.len() + key.len() / 2
}

#[inline]
fn fold_case(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    let mut upper = character.to_uppercase();
    let upper = if upper.len() == 1 { upper.next() } else { None };
    upper.unwrap_or(character).to_lowercase().next().unwrap_or(character)
}

/// Collects a key that has escapes, or is long or not ASCII, both as spelled and as folded.
pub struct KeyReader<'a> {
    /// One half for each form.
    space: &'a mut [u8],
    /// The length of each form, while it can still equal a watched key.
    spelled: Option<usize>,
    folded: Option<usize>,
    past_nul: bool,
}

impl<'a> KeyReader<'a> {
    #[inline]
    pub fn new(space: &'a mut [u8]) -> Self {
        Self { space, spelled: None, folded: None, past_nul: false }
    }

    pub fn take_space(&mut self) -> &'a mut [u8] {
        core::mem::take(&mut self.space)
    }

    #[inline]
    pub fn start(&mut self) {
        (self.spelled, self.folded, self.past_nul) = (Some(0), Some(0), false);
    }

    /// Returns whether the rest of the key still matters.
    #[inline]
    pub fn push(&mut self, piece: Piece<'_>) -> bool {
        match piece.meaning {
            Meaning::Literal => {
                let text = str::from_utf8(piece.raw).unwrap_or_default();
                text.chars().all(|character| self.push_char(character))
            }
            Meaning::Escaped(character) => self.push_char(character),
            Meaning::LoneSurrogate => {
                self.spelled = None;
                !self.past_nul
            }
        }
    }

    /// The key as spelled, if that can be a watched one, and as folded.
    #[inline]
    pub fn key(&self) -> Option<(Option<&[u8]>, &[u8])> {
        let (spelled, folded) = self.space.split_at(self.space.len() / 2);
        Some((self.spelled.and_then(|len| spelled.get(..len)), folded.get(..self.folded?)?))
    }

    #[inline]
    fn push_char(&mut self, character: char) -> bool {
        let (spelled, folded) = self.space.split_at_mut(self.space.len() / 2);
        self.spelled = append(spelled, self.spelled, character);
        self.past_nul |= character == '\0';
        if self.past_nul {
            return self.spelled.is_some();
        }
        self.folded = append(folded, self.folded, fold_case(character));
        self.folded.is_some()
    }
}

#[inline]
fn append(space: &mut [u8], len: Option<usize>, character: char) -> Option<usize> {
    let end = len? + character.len_utf8();
    character.encode_utf8(space.get_mut(len?..end)?);
    Some(end)
}
