//! Arithmetic on masks: 256-bit numbers with one bit for each byte of a block.
//!
//! The first byte is the lowest bit, so shifts and additions move marks towards the end of the
//! text.

use fearless_simd::{i64x4, prelude::*, u64x4};

pub type Mask<S> = u64x4<S>;

pub trait MaskOps<S: Simd>: Sized {
    fn any(self) -> bool;

    /// The byte that stands `distance` after each mark.
    fn after(self, distance: u32) -> Self;

    /// Adds the mask to `run`, which must contain it.
    fn add_to(self, run: Self) -> Self;

    /// The first byte past each `run` that a mark stands in.
    ///
    /// ```text
    /// text    [123,45]
    /// marks   .1...1..
    /// run     .111.11.
    /// sum     ....1..1    the carry ripples through the run
    /// ```
    fn skip(self, run: Self) -> Self;

    /// The first byte after each mark that is not in `gap`. No mark may be in `gap`.
    fn next_beyond(self, gap: Self) -> Self;

    /// The bytes from each odd mark up to, but without, the next one.
    ///
    /// ```text
    /// text    ["ab",""]
    /// marks   .1..1.11.
    /// result  .111..1..
    /// ```
    fn between_pairs(self) -> Self;

    /// The offset of the last mark.
    fn last(self) -> Option<u8>;
}

impl<S: Simd> MaskOps<S> for Mask<S> {
    #[inline(always)]
    fn any(self) -> bool {
        self.simd_eq(0).any_false()
    }

    #[inline(always)]
    fn after(self, distance: u32) -> Self {
        let [a, b, c, _] = self.to_array();
        (self << distance) | (Self::load_array(self.simd, [0, a, b, c]) >> (64 - distance))
    }

    #[inline(always)]
    fn add_to(self, run: Self) -> Self {
        // The four words are added apart. A 4-bit addition then settles the carries between them.
        let sum = self + run;
        let overflowed = top_bits(self | (run & !sum));
        let full = sum.simd_eq(!0).to_bitmask();
        sum - whole_words(self.simd, ((overflowed << 1) + full) ^ full)
    }

    #[inline(always)]
    fn skip(self, run: Self) -> Self {
        (self & run).add_to(run) & !run
    }

    #[inline(always)]
    fn next_beyond(self, gap: Self) -> Self {
        // Adding a mark to itself moves it by one, into the gap, where it ripples on.
        self.add_to(self | gap) & !gap
    }

    #[inline(always)]
    fn between_pairs(self) -> Self {
        let mut parity = self;
        for distance in [1, 2, 4, 8, 16, 32] {
            parity ^= parity << distance;
        }
        let mut entering = top_bits(parity) << 1;
        for distance in [1, 2] {
            entering ^= entering << distance;
        }
        parity ^ whole_words(self.simd, entering)
    }

    #[inline(always)]
    fn last(self) -> Option<u8> {
        let words = self.to_array();
        let word = words.iter().rposition(|&word| word != 0)?;
        Some((64 * word as u32 + words[word % 4].checked_ilog2()?) as u8)
    }
}

/// The bytes before `offset`.
#[inline(always)]
pub fn before<S: Simd>(simd: S, offset: u8) -> Mask<S> {
    let word = 1 << (offset / 64);
    let part = whole_words(simd, word) & ((1 << (offset % 64)) - 1);
    whole_words(simd, word - 1) | part
}

/// The highest bit of each of the four words.
#[inline(always)]
fn top_bits<S: Simd>(mask: Mask<S>) -> u64 {
    mask.bitcast::<i64x4<S>>().simd_lt(0).to_bitmask()
}

/// Widens each of the four lowest bits to a word.
#[inline(always)]
fn whole_words<S: Simd>(simd: S, bits: u64) -> Mask<S> {
    static WORDS: [[u64; 4]; 16] = {
        let mut table = [[0; 4]; 16];
        let mut cell = 0;
        while cell < 64 {
            let (bits, word) = (cell / 4, cell % 4);
            table[bits][word] = u64::MAX * (bits as u64 >> word & 1);
            cell += 1;
        }
        table
    };
    Mask::load_array_ref(simd, &WORDS[(bits % 16) as usize])
}
