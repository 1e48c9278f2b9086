//! Finds the strings and checks what is in them (RFC 8259, section 7).

use fearless_simd::{mask8x64, prelude::*, u8x64};

use super::mask::{Carry, Mask, MaskOps};
use super::planes::Planes;
use super::{BLOCK, Window, load};

#[derive(Default)]
pub struct Strings {
    inside: Carry,
    backslash: Carry,
    odd_run: Carry,
    unicode_escape: Carry,
}

/// The quotes of a block that are not escaped.
pub struct Quotes<S: Simd> {
    pub quotes: Mask<S>,
    pub has_escapes: bool,
    pub errors: Mask<S>,
}

impl Strings {
    /// Whether the last block ended inside a string.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.inside.is_set()
    }

    /// Whether the last block may have ended inside an escape.
    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        (self.backslash | self.unicode_escape).is_set()
    }

    #[inline(always)]
    pub fn quotes<S: Simd>(&mut self, simd: S, bytes: &Planes<S>) -> Quotes<S> {
        let (quotes, backslashes) = (bytes.byte(b'"'), bytes.byte(b'\\'));
        if !(backslashes.any() | self.is_pending()) {
            return Quotes { quotes, has_escapes: false, errors: Mask::splat(simd, 0) };
        }
        let escaped = self.escaped(backslashes);
        let errors = self.escape_errors(bytes, escaped & !quotes);
        Quotes { quotes: quotes & !escaped, has_escapes: true, errors }
    }

    /// Each string from its opening quote up to, but without, its closing one.
    #[inline(always)]
    pub fn inside<S: Simd>(&mut self, quotes: Mask<S>) -> Mask<S> {
        quotes.between_pairs(&mut self.inside)
    }

    /// The bytes that follow an odd number of backslashes.
    ///
    /// A run is odd when it starts at an odd offset and ends at an even one, or the reverse.
    ///
    /// ```text
    /// text          a\n\\b\"
    /// odd offsets   .1.1.1.1
    /// ends          ..1..1.1
    /// began at odd  ..1..1..
    /// escaped       ..1....1    the ends where the two rows above differ
    /// ```
    #[inline(always)]
    fn escaped<S: Simd>(&mut self, backslashes: Mask<S>) -> Mask<S> {
        const ODD_OFFSETS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let after_backslash = backslashes.advance(&mut self.backslash);
        let starts = backslashes & !after_backslash;
        let ends = after_backslash & !backslashes;
        let began_at_odd = (starts & ODD_OFFSETS).add_to(backslashes, &mut self.odd_run);
        ends & (began_at_odd ^ ODD_OFFSETS)
    }

    #[inline(always)]
    fn escape_errors<S: Simd>(&mut self, bytes: &Planes<S>, escaped: Mask<S>) -> Mask<S> {
        let unicode = escaped & bytes.byte(b'u');
        let known = unicode
            | bytes.byte(b'/')
            | bytes.byte(b'b')
            | bytes.byte(b'f')
            | bytes.byte(b'n')
            | bytes.byte(b'r')
            | bytes.byte(b't');
        let mut errors = escaped & !known;
        if unicode.any() | self.unicode_escape.is_set() {
            let u = unicode.trail(&mut self.unicode_escape);
            errors |= (u.after(1) | u.after(2) | u.after(3) | u.after(4)) & !bytes.hex_digits();
        }
        errors
    }
}

/// Quotes, backslashes, controls and bytes beyond ASCII.
#[inline(always)]
pub fn stops<S: Simd, V: SimdInt<S, Element = i8>>(bytes: V) -> V::Mask {
    // Flipping bit 1 moves the quote to just above the controls. Beyond ASCII is negative.
    (bytes ^ 2).simd_lt(0x21) | bytes.simd_eq(b'\\'.cast_signed())
}

/// Whether a block has no [`stops`].
#[inline(always)]
pub fn is_plain<S: Simd>(simd: S, window: &Window) -> bool {
    let mut found = mask8x64::splat(simd, false);
    for at in (0..BLOCK).step_by(64) {
        found |= stops(load(simd, window, at).cast_signed());
    }
    found.all_false()
}

/// Whether a block has no quote, no control and no escape but `\n`.
#[inline(always)]
pub fn is_prose<S: Simd>(simd: S, window: &Window) -> bool {
    let (mut least, mut others) = (u8x64::splat(simd, 0xff), mask8x64::splat(simd, false));
    for at in (0..BLOCK).step_by(64) {
        let bytes = load(simd, window, at);
        least = least.min(bytes ^ 2);
        others |= bytes.simd_eq(b'\\') & !load(simd, window, at + 1).simd_eq(b'n');
    }
    (least.simd_le(0x20) | others).all_false()
}
