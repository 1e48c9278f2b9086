//! Arithmetic on masks: 256-bit numbers with one bit for each byte of a block.
//!
//! The first byte is the lowest bit, so shifts and additions move marks towards the end of the
//! text. What leaves one block enters the next through a [`Carry`].

use fearless_simd::{i64x4, prelude::*, u64x4};

pub type Mask<S> = u64x4<S>;

/// What one operation on masks hands from block to block.
#[derive(Clone, Copy, Default)]
pub struct Carry(u64);

impl Carry {
    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.0 != 0
    }
}

/// Whether the byte before the first block counts as marked.
impl From<bool> for Carry {
    #[inline(always)]
    fn from(marked: bool) -> Self {
        Self(marked.into())
    }
}

impl core::ops::BitOr for Carry {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A mask together with the marks just before it, ready to be shifted by several distances.
#[derive(Clone, Copy)]
pub struct Trail<S: Simd> {
    words: Mask<S>,
    words_before: Mask<S>,
}

impl<S: Simd> Trail<S> {
    /// The bytes that stand `distance` after a mark.
    #[inline(always)]
    pub fn after(self, distance: u32) -> Mask<S> {
        (self.words << distance) | (self.words_before >> (64 - distance))
    }
}

pub trait MaskOps<S: Simd>: Sized {
    fn any(self) -> bool;

    fn trail(self, carry: &mut Carry) -> Trail<S>;

    /// The byte after each mark.
    fn advance(self, carry: &mut Carry) -> Self;

    /// Adds the mask to `run`, which must contain it.
    fn add_to(self, run: Self, carry: &mut Carry) -> Self;

    /// The first byte past each `run` that a mark stands in.
    ///
    /// ```text
    /// text    [123,45]
    /// marks   .1...1..
    /// run     .111.11.
    /// sum     ....1..1    the carry ripples through the run
    /// ```
    fn skip(self, run: Self, carry: &mut Carry) -> Self;

    /// The first byte after each mark that is not in `gap`. No mark may be in `gap`.
    fn next_beyond(self, gap: Self, carry: &mut Carry) -> Self;

    /// The bytes from each odd mark up to, but without, the next one.
    ///
    /// ```text
    /// text    ["ab",""]
    /// marks   .1..1.11.
    /// result  .111..1..
    /// ```
    fn between_pairs(self, carry: &mut Carry) -> Self;
}

impl<S: Simd> MaskOps<S> for Mask<S> {
    #[inline(always)]
    fn any(self) -> bool {
        self.simd_eq(0).any_false()
    }

    #[inline(always)]
    fn trail(self, carry: &mut Carry) -> Trail<S> {
        let [a, b, c, last] = self.to_array();
        let words_before = Self::load_array(self.simd, [carry.0, a, b, c]);
        *carry = Carry(last);
        Trail { words: self, words_before }
    }

    #[inline(always)]
    fn advance(self, carry: &mut Carry) -> Self {
        let [a, b, c, last] = (self >> 63).to_array();
        let entering = Self::load_array(self.simd, [carry.0, a, b, c]);
        *carry = Carry(last);
        (self << 1) | entering
    }

    #[inline(always)]
    fn add_to(self, run: Self, carry: &mut Carry) -> Self {
        // The four words are added apart. A 4-bit addition then settles the carries between them.
        let sum = self + run;
        let overflowed = top_bits(self | (run & !sum));
        let full = sum.simd_eq(!0).to_bitmask();
        let entering = ((overflowed << 1 | carry.0) + full) ^ full;
        *carry = Carry(entering >> 4);
        sum - whole_words(self.simd, entering)
    }

    #[inline(always)]
    fn skip(self, run: Self, carry: &mut Carry) -> Self {
        (self & run).add_to(run, carry) & !run
    }

    #[inline(always)]
    fn next_beyond(self, gap: Self, carry: &mut Carry) -> Self {
        // Adding a mark to itself moves it by one, into the gap, where it ripples on.
        self.add_to(self | gap, carry) & !gap
    }

    #[inline(always)]
    fn between_pairs(self, carry: &mut Carry) -> Self {
        let mut parity = self;
        for distance in [1, 2, 4, 8, 16, 32] {
            parity ^= parity << distance;
        }
        let mut entering = top_bits(parity) << 1 | carry.0;
        for distance in [1, 2, 4] {
            entering ^= entering << distance;
        }
        *carry = Carry(entering >> 4 & 1);
        parity ^ whole_words(self.simd, entering)
    }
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

/// The offsets of a mask's marks, in order.
pub struct Marks<'m> {
    words: &'m [u64; 4],
    word: u64,
    start: usize,
}

impl<'m> Marks<'m> {
    #[inline(always)]
    pub fn of(words: &'m [u64; 4]) -> Self {
        Self { words, word: words[0], start: 0 }
    }
}

impl Iterator for Marks<'_> {
    type Item = u8;

    #[inline(always)]
    fn next(&mut self) -> Option<u8> {
        while self.word == 0 {
            self.start += 64;
            self.word = *self.words.get(self.start / 64)?;
        }
        let offset = self.start + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(offset as u8)
    }
}
