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

use super::mask::{Mask, MaskOps};
use super::planes::Planes;

/// `starts` has the first byte of each of the `scalars`.
#[inline(always)]
pub fn errors<S: Simd>(bytes: &Planes<S>, scalars: Mask<S>, starts: Mask<S>) -> Mask<S> {
    // Letters have bit 6, and digits and the minus sign do not.
    let (numbers, words) = (starts & !bytes.bit(6), starts & bytes.bit(6));
    let mut errors = number_errors(bytes, scalars, numbers);
    if words.any() {
        errors |= (words & !(bytes.byte(b't') | bytes.byte(b'f') | bytes.byte(b'n')))
            | misspelled(bytes, scalars, words, *b"true")
            | misspelled(bytes, scalars, words, *b"false")
            | misspelled(bytes, scalars, words, *b"null");
    }
    errors
}

#[inline(always)]
fn number_errors<S: Simd>(bytes: &Planes<S>, scalars: Mask<S>, starts: Mask<S>) -> Mask<S> {
    let (digits, minus) = (bytes.digits(), bytes.byte(b'-'));
    let first_digit = (starts & !minus) | (starts & minus).after(1);
    let after_leading_zero = (first_digit & bytes.byte(b'0')).after(1);
    let mut errors = (first_digit & !digits) | (after_leading_zero & digits);

    let after_digits = (digits & scalars).after(1) & scalars & !digits;
    let points = after_digits & bytes.byte(b'.');
    if points.any() {
        let first_digit = points.after(1);
        errors |= (first_digit & !digits) | (first_digit.skip(digits) & points);
    }

    let exponents = after_digits & !points;
    if exponents.any() {
        let (after_e, signs) = (exponents.after(1), bytes.byte(b'+') | minus);
        let first_digit = (after_e & !signs) | (after_e & signs).after(1);
        errors |= (exponents & !bytes.either_case(b'e'))
            | (first_digit & !digits)
            | (first_digit.skip(digits) & scalars);
    }
    errors
}

/// Where the scalars that start like `word` depart from it.
#[inline(always)]
fn misspelled<S: Simd, const LEN: usize>(
    bytes: &Planes<S>,
    scalars: Mask<S>,
    starts: Mask<S>,
    word: [u8; LEN],
) -> Mask<S> {
    let first_letter = starts & bytes.byte(word[0]);
    let mut errors = first_letter.after(LEN as u32) & scalars;
    for (distance, &letter) in word.iter().enumerate().skip(1) {
        errors |= first_letter.after(distance as u32) & !bytes.byte(letter);
    }
    errors
}
