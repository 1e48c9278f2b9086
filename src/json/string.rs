//! The inside of a string, a character at a time (RFC 8259, section 7; RFC 3629, section 4).

use super::{Error, ErrorKind};

/// The bytes of the longest character, which is a `\u` escape.
pub const MAX_CHARACTER_LEN: usize = 6;

#[derive(Clone, Copy)]
pub enum Character {
    /// This many bytes that stand for themselves.
    Literal(usize),
    /// This many bytes that stand for a UTF-16 code unit.
    Escape(usize, u16),
    ClosingQuote,
    /// The text ends before the character does, and is valid so far.
    Cut,
}

/// The character that `text` starts with.
#[inline(always)]
pub fn character(text: &[u8]) -> Result<Character, Error> {
    match *text {
        [b'"', ..] => Ok(Character::ClosingQuote),
        [] | [b'\\'] => Ok(Character::Cut),
        [b'\\', b'u', ref digits @ ..] => unicode_escape(digits),
        [b'\\', letter, ..] => short_escape(letter).ok_or(ErrorKind::String.at(1)),
        [..0x20, ..] => Err(ErrorKind::String.at(0)),
        [..0x80, ..] => Ok(Character::Literal(1)),
        [lead, ref others @ ..] => utf8_sequence(lead, others),
    }
}

#[inline(always)]
fn short_escape(letter: u8) -> Option<Character> {
    let byte = match letter {
        b'"' | b'\\' | b'/' => letter,
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        _ => return None,
    };
    Some(Character::Escape(2, byte.into()))
}

#[inline(always)]
fn unicode_escape(digits: &[u8]) -> Result<Character, Error> {
    let mut unit = 0;
    for index in 0..4 {
        let Some(&digit) = digits.get(index) else { return Ok(Character::Cut) };
        if !(digit.is_ascii_digit() | matches!(digit | 0x20, b'a'..=b'f')) {
            return Err(ErrorKind::String.at(2 + index));
        }
        // Letters have bit 6, and 1 in the low nibble of `a` and `A`.
        unit = unit << 4 | u16::from((digit & 0xf) + 9 * (digit >> 6));
    }
    Ok(Character::Escape(6, unit))
}

#[inline(always)]
fn utf8_sequence(lead: u8, others: &[u8]) -> Result<Character, Error> {
    // The narrow ranges rule out overlong forms, surrogates and all that is past U+10FFFF.
    let mut range = match lead {
        ..0xc2 | 0xf5.. => return Err(ErrorKind::Utf8.at(0)),
        0xe0 => 0xa0..0xc0,
        0xed => 0x80..0xa0,
        0xf0 => 0x90..0xc0,
        0xf4 => 0x80..0x90,
        _ => 0x80..0xc0,
    };
    let len = lead.leading_ones() as usize;
    for index in 1..len {
        match others.get(index - 1) {
            Some(byte) if range.contains(byte) => range = 0x80..0xc0,
            Some(_) => return Err(ErrorKind::Utf8.at(index)),
            None => return Ok(Character::Cut),
        }
    }
    Ok(Character::Literal(len))
}
