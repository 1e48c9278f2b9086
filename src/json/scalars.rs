//! Checks numbers, `true`, `false` and `null` (RFC 8259, sections 3 and 6).
//!
//! A scalar is any run of bytes outside strings that holds no space and no punctuation. Each rule
//! says what must follow a mark, and is checked on all scalars of the block at once:
//!
//! ```text
//! text            [-12.50,0,7e3]
//! first digit     ..1.....1.1...    must be a digit, and the last if it is 0
//! after a point   .....1........    must be a digit
//! after those     .......1......    must not be a second point
//! after digits    ....1..1.1.1.1    inside a scalar, must be a point or start an exponent
//! ```

use fearless_simd::Simd;

use super::mask::{Carry, Mask, MaskOps};
use super::planes::Planes;

#[derive(Default)]
pub struct Scalars {
    scalar: Carry,
    integer: Integer,
    fraction: Fraction,
    exponent: Exponent,
    /// The first letters of `true`, `false` and `null`.
    words: [Carry; 3],
}

#[derive(Default)]
struct Integer {
    minus: Carry,
    zero: Carry,
    digit: Carry,
}

#[derive(Default)]
struct Fraction {
    point: Carry,
    digits: Carry,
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
        let (mut errors, after_digits) = self.integer.scan(bytes, scalars, numbers);
        let points = after_digits & bytes.byte(b'.');
        if points.any() | (self.fraction.point | self.fraction.digits).is_set() {
            errors |= self.fraction.errors(bytes, points);
        }
        let exponents = after_digits & !points;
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

impl Integer {
    /// Returns the errors, and the bytes with which a scalar goes on after a run of digits.
    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        bytes: &Planes<S>,
        scalars: Mask<S>,
        starts: Mask<S>,
    ) -> (Mask<S>, Mask<S>) {
        let (digits, minus) = (bytes.digits(), bytes.byte(b'-'));
        let first_digit = (starts & !minus) | (starts & minus).advance(&mut self.minus);
        let after_leading_zero = (first_digit & bytes.byte(b'0')).advance(&mut self.zero);
        let errors = (first_digit & !digits) | (after_leading_zero & digits);
        (errors, (digits & scalars).advance(&mut self.digit) & scalars & !digits)
    }
}

impl Fraction {
    #[inline(always)]
    fn errors<S: Simd>(&mut self, bytes: &Planes<S>, points: Mask<S>) -> Mask<S> {
        let first_digit = points.advance(&mut self.point);
        let ends = first_digit.skip(bytes.digits(), &mut self.digits);
        (first_digit & !bytes.digits()) | (ends & points)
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
