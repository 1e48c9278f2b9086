//! Recognizes the simplest tokens whole. Whatever is not recognized may still be valid.
//!
//! Tokens are short, so these use the vectors that every CPU of the target has.

use fearless_simd::{prelude::*, u8x16};

use super::nesting::Stack;
use super::strings;
use crate::backend::{BASELINE, Baseline};
use crate::words;

/// Blocks are faster on longer strings, and on longer objects and arrays.
const MAX_STRING_LEN: usize = 2048;
const MAX_CONTAINER_LEN: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

impl Kind {
    #[inline(always)]
    pub fn starting_with(byte: u8) -> Self {
        match byte {
            b'"' => Self::String,
            b'{' => Self::Object,
            b'[' => Self::Array,
            b't' | b'f' => Self::Boolean,
            b'n' => Self::Null,
            _ => Self::Number,
        }
    }
}

/// A text to read tokens from. Its methods take an offset, and return the one after what they read.
#[derive(Clone, Copy)]
pub struct Tokens<'t>(&'t [u8]);

impl<'t> Tokens<'t> {
    const MAX_LEN: usize = 1 << 15;

    /// The tokens at the start of `text`.
    #[inline(always)]
    pub fn of(text: &'t [u8]) -> Self {
        Self(text.get(..Self::MAX_LEN).unwrap_or(text))
    }

    /// The byte at `at`. Past the end it is NUL, which no token has.
    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.0.get(at).copied().unwrap_or(0)
    }

    /// The first byte from `at` on that is no white space, and its offset.
    #[inline(always)]
    pub fn next(self, at: usize) -> (u8, usize) {
        match self.byte(at) {
            byte @ b'!'.. => (byte, at),
            b' ' if self.byte(at + 1) > b' ' => (self.byte(at + 1), at + 1),
            _ => {
                let at = self.indent(at);
                (self.byte(at), at)
            }
        }
    }

    /// Reads `byte` as the next token.
    #[inline(always)]
    pub fn punctuation(self, byte: u8, at: usize) -> Option<usize> {
        if self.byte(at) == byte {
            return Some(at + 1);
        }
        let (next, at) = self.next(at);
        (next == byte).then_some(at + 1)
    }

    /// Reads exactly these bytes.
    #[inline(always)]
    pub fn literal(self, literal: &[u8], at: usize) -> Option<usize> {
        let text = self.bytes(at, literal.len())?;
        // For more than two vectors, `==` would call `memcmp`.
        let is_equal =
            if literal.len() <= 32 { text == literal } else { words::equal(text, literal) };
        is_equal.then_some(at + literal.len())
    }

    /// Reads the inside of a string and its closing quote, if it is ASCII without escapes.
    #[inline(always)]
    pub fn string(self, start: usize) -> Option<(&'t [u8], usize)> {
        let mut at = start;
        let mut stops = self.stops(at);
        while stops == 0 {
            at += 16;
            stops = self.stops(at) | u64::from(at == start + MAX_STRING_LEN);
        }
        let end = at + stops.trailing_zeros() as usize;
        if self.byte(end) == b'"' { Some((self.0.get(start..end)?, end + 1)) } else { None }
    }

    /// Reads a literal, or a number without an exponent.
    #[inline(always)]
    pub fn scalar(self, start: usize) -> Option<(&'t [u8], usize)> {
        let end = self.scalar_end(start)?;
        Some((self.0.get(start..end)?, end))
    }

    #[inline(never)]
    fn scalar_end(self, at: usize) -> Option<usize> {
        let end = match self.byte(at) {
            b't' => self.literal(b"true", at),
            b'f' => self.literal(b"false", at),
            b'n' => self.literal(b"null", at),
            first => self.decimal(at + usize::from(first == b'-')),
        }?;
        matches!(self.byte(end), b',' | b'}' | b']' | b' ' | b'\n' | b'\r').then_some(end)
    }

    /// Reads any of the tokens above, or a short object or array of them.
    #[inline(always)]
    pub fn value(self, first: u8, at: usize) -> Option<usize> {
        match first {
            b'"' => Some(self.string(at + 1)?.1),
            b'{' | b'[' => self.container(first, at),
            _ => self.scalar_end(at),
        }
    }

    #[inline(never)]
    fn container(self, mut first: u8, mut at: usize) -> Option<usize> {
        let limit = at + MAX_CONTAINER_LEN;
        let mut stack = Stack::EMPTY;
        while at < limit {
            // A value, or an opener that an item follows.
            let mut has_ended = true;
            at = match first {
                b'"' => self.string(at + 1)?.1,
                b'{' | b'[' if self.byte(at + 1) == first + 2 => at + 2,
                b'{' | b'[' => {
                    stack =
                        Some(stack.step(first)).filter(|stack| !stack.is_empty_or_overfull())?;
                    has_ended = false;
                    at + 1
                }
                _ => self.scalar_end(at)?,
            };
            // The closers after a value, up to a comma.
            while has_ended {
                if stack == Stack::EMPTY {
                    return Some(at);
                }
                let (next, found) = self.next(at);
                at = found + 1;
                match next {
                    b',' => has_ended = false,
                    _ if next == stack.closer() => stack = stack.step(next),
                    _ => return None,
                }
            }
            if stack.in_object() {
                at = self.punctuation(b':', self.string(self.punctuation(b'"', at)?)?.1)?;
            }
            (first, at) = self.next(at);
        }
        None
    }

    #[inline(always)]
    fn decimal(self, at: usize) -> Option<usize> {
        let digits = (self.vector(at) - b'0').simd_le(9).to_bitmask();
        let whole = digits.trailing_ones() as usize;
        if whole == 0 || (whole > 1 && self.byte(at) == b'0') {
            return None;
        }
        if self.byte(at + whole) != b'.' {
            return Some(at + whole);
        }
        let fraction = (digits >> (whole + 1)).trailing_ones() as usize;
        (fraction > 0).then_some(at + whole + 1 + fraction)
    }

    /// Reads up to 16 bytes of white space.
    #[inline(never)]
    fn indent(self, at: usize) -> usize {
        let bytes = self.vector(at);
        let spaces = bytes.simd_eq(b' ')
            | bytes.simd_eq(b'\n')
            | bytes.simd_eq(b'\r')
            | bytes.simd_eq(b'\t');
        at + spaces.to_bitmask().trailing_ones() as usize
    }

    #[inline(always)]
    fn stops(self, at: usize) -> u64 {
        strings::stops(self.vector(at).cast_signed()).to_bitmask()
    }

    /// The 16 bytes from `at`, with NULs past the end.
    #[inline(always)]
    fn vector(self, at: usize) -> u8x16<Baseline> {
        match self.bytes(at, 16).and_then(<[u8]>::first_chunk) {
            Some(bytes) => u8x16::load_array_ref(BASELINE, bytes),
            None => u8x16::load_array(BASELINE, self.tail(at).to_le_bytes()),
        }
    }

    #[inline(always)]
    fn bytes(self, at: usize, len: usize) -> Option<&'t [u8]> {
        // Offsets are small. Saying so spares the check for overflow.
        let at = at % (2 * Self::MAX_LEN);
        self.0.get(at..at + len)
    }

    #[cold]
    #[inline(never)]
    fn tail(self, at: usize) -> u128 {
        match self.0.last_chunk() {
            Some(last) => {
                u128::from_le_bytes(*last).unbounded_shr(8 * (at + 16 - self.0.len()) as u32)
            }
            None => 0,
        }
    }
}
