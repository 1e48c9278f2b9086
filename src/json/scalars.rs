//! Checks numbers, `true`, `false` and `null` (RFC 8259, sections 3 and 6).
//!
//! A scalar is any run of bytes outside strings that holds no space and no punctuation. A mark
//! starts on each and is moved through its parts, on all scalars of the block at once:
//!
//! ```text
//! text            [-12.50,0,7e3]
//! first digit     ..1.....1.1...
//! after integer   ....1....1.1..
//! after fraction  .......1.1.1..    still inside a scalar: must be an exponent
//! ```

use fearless_simd::Simd;

use super::mask::{Carry, Mask, MaskOps};
use super::planes::Planes;

#[derive(Default)]
pub struct Scalars {
    scalar: Carry,
    number: Number,
    exponent: Exponent,
    /// The first letters of `true`, `false` and `null`.
    words: [Carry; 3],
}

#[derive(Default)]
struct Number {
    minus: Carry,
    zero: Carry,
    integer: Carry,
    point: Carry,
    fraction: Carry,
}

#[derive(Default)]
struct Exponent {
    letter: Carry,
    sign: Carry,
    digits: Carry,
}

impl Scalars {
    /// The first byte of each scalar.
    #[inline(always)]
    pub fn starts<S: Simd>(&mut self, scalars: Mask<S>) -> Mask<S> {
        scalars & !scalars.advance(&mut self.scalar)
    }

    #[inline(always)]
    pub fn errors<S: Simd>(
        &mut self,
        bytes: &Planes<S>,
        scalars: Mask<S>,
        starts: Mask<S>,
    ) -> Mask<S> {
        // Letters have bit 6, and digits and the minus sign do not.
        let (numbers, words) = (starts & !bytes.bit(6), starts & bytes.bit(6));
        let (mut errors, ends) = self.number.scan(bytes, numbers);
        let exponents = ends & scalars;
        if exponents.any() | self.exponent.is_pending() {
            errors |= self.exponent.errors(bytes, scalars, exponents);
        }
        if words.any() | (self.words[0] | self.words[1] | self.words[2]).is_set() {
            errors |= self.word_errors(bytes, scalars, words);
        }
        errors
    }

    #[inline(always)]
    fn word_errors<S: Simd>(
        &mut self,
        bytes: &Planes<S>,
        scalars: Mask<S>,
        starts: Mask<S>,
    ) -> Mask<S> {
        let [t, f, n] = &mut self.words;
        (starts & !(bytes.byte(b't') | bytes.byte(b'f') | bytes.byte(b'n')))
            | misspelled(bytes, scalars, starts, *b"true", t)
            | misspelled(bytes, scalars, starts, *b"false", f)
            | misspelled(bytes, scalars, starts, *b"null", n)
    }
}

/// Where the scalars that start like `word` depart from it.
#[inline(always)]
fn misspelled<S: Simd, const LEN: usize>(
    bytes: &Planes<S>,
    scalars: Mask<S>,
    starts: Mask<S>,
    word: [u8; LEN],
    carry: &mut Carry,
) -> Mask<S> {
    let first_letter = (starts & bytes.byte(word[0])).trail(carry);
    let mut errors = first_letter.after(LEN as u32) & scalars;
    for (distance, &letter) in word.iter().enumerate().skip(1) {
        errors |= first_letter.after(distance as u32) & !bytes.byte(letter);
    }
    errors
}

impl Number {
    /// Returns the errors, and the byte at which each number ends or its exponent starts.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, bytes: &Planes<S>, starts: Mask<S>) -> (Mask<S>, Mask<S>) {
        let (digits, minus, point) = (bytes.digits(), bytes.byte(b'-'), bytes.byte(b'.'));
        let integer = (starts & !minus) | (starts & minus).advance(&mut self.minus);
        let after_leading_zero = (integer & bytes.byte(b'0')).advance(&mut self.zero);
        let after_integer = integer.skip(digits, &mut self.integer);
        let fraction = (after_integer & point).advance(&mut self.point);
        let after_fraction = fraction.skip(digits, &mut self.fraction);

        let errors = ((integer | fraction) & !digits) | (after_leading_zero & digits);
        (errors, (after_integer & !point) | after_fraction)
    }
}

impl Exponent {
    #[inline(always)]
    fn is_pending(&self) -> bool {
        (self.letter | self.sign | self.digits).is_set()
    }

    #[inline(always)]
    fn errors<S: Simd>(&mut self, bytes: &Planes<S>, scalars: Mask<S>, starts: Mask<S>) -> Mask<S> {
        let (digits, signs) = (bytes.digits(), bytes.byte(b'+') | bytes.byte(b'-'));
        let after_letter = starts.advance(&mut self.letter);
        let first_digit = (after_letter & !signs) | (after_letter & signs).advance(&mut self.sign);
        let ends = first_digit.skip(digits, &mut self.digits);
        (starts & !bytes.either_case(b'e')) | (first_digit & !digits) | (ends & scalars)
    }
}
