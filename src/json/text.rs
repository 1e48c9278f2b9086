//! Reads the inside of a string, piece by piece.
//!
//! A piece starts in the block and may end in its lookahead, so it never splits a character, an
//! escape or a surrogate pair. The lookahead is not validated yet: what is read from a broken one
//! is wrong but harmless, since the next block refuses the text.

use super::{BLOCK, Window};

/// Part of a string or a scalar.
#[derive(Clone, Copy)]
pub struct Piece<'w> {
    /// As it stands in the text.
    pub raw: &'w [u8],
    pub meaning: Meaning,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    /// The raw bytes stand for themselves.
    Literal,
    Escaped(char),
    /// Legal in JSON, but no character.
    LoneSurrogate,
}

/// The piece of a string at `at`, which is in the block. There is none at the closing quote.
#[inline(always)]
pub fn piece(window: &Window, at: usize) -> Option<Piece<'_>> {
    let rest = window.get(at..)?;
    let (len, meaning) = match *rest {
        [b'"', ..] => return None,
        [b'\\', b'u', ..] => unicode_escape(rest),
        [b'\\', letter, ..] => (2, Meaning::Escaped(short_escape(letter))),
        _ => (literal_len(window, at), Meaning::Literal),
    };
    Some(Piece { raw: rest.get(..len)?, meaning })
}

#[inline(always)]
fn literal_len(window: &Window, at: usize) -> usize {
    let (block, lookahead) = window.split_at(BLOCK);
    let rest = block.get(at..).unwrap_or_default();
    // A search costs more than a look at the few bytes that most runs between escapes have.
    let near = rest.iter().take(4).position(|byte| matches!(byte, b'"' | b'\\'));
    near.or_else(|| memchr::memchr2(b'"', b'\\', rest)).unwrap_or_else(|| {
        let continues = |byte: &&u8| (0x80..0xc0).contains(*byte);
        rest.len() + lookahead.iter().take(3).take_while(continues).count()
    })
}

#[inline(always)]
fn short_escape(letter: u8) -> char {
    match letter {
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        other => char::from(other),
    }
}

#[inline(always)]
fn unicode_escape(text: &[u8]) -> (usize, Meaning) {
    let first = code_unit(text).unwrap_or_default();
    if let Some(character) = char::from_u32(first.into()) {
        return (6, Meaning::Escaped(character));
    }
    let second = text.get(6..).and_then(code_unit).unwrap_or_default();
    match char::decode_utf16([first, second]).next() {
        Some(Ok(character)) => (12, Meaning::Escaped(character)),
        _ => (6, Meaning::LoneSurrogate),
    }
}

/// The value of the `\uXXXX` that `text` starts with.
#[inline]
fn code_unit(text: &[u8]) -> Option<u16> {
    let [b'\\', b'u', digits @ ..] = text.first_chunk::<6>()? else { return None };
    // Letters have bit 6, and 1 in the low nibble of `a` and `A`.
    let value = |digit: u8| u16::from((digit & 0xf) + 9 * (digit >> 6));
    Some(digits.iter().fold(0, |unit, &digit| unit << 4 | value(digit)))
}
