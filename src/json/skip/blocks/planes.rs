//! Turns a block on its side: eight masks, each holding one bit of every byte.
//!
//! ```text
//! text    {"a":1}
//! bit 0   1.1..11
//! bit 1   11.11..
//! ...
//! bit 6   1.1...1
//! ```
//!
//! From there, any class of bytes is a few ANDs and ORs away, for 256 bytes at once. The
//! compiler shares the terms that classes have in common.

use fearless_simd::{prelude::*, u8x16, u8x32};

use super::Block;
use super::mask::Mask;

#[derive(Clone, Copy)]
pub struct Planes<S: Simd>([Mask<S>; 8]);

impl<S: Simd> Planes<S> {
    #[inline(always)]
    pub fn of(simd: S, block: &Block) -> Self {
        let mut rows = deal_bytes(simd, block);
        swap_bits(&mut rows, 1, 0x55);
        swap_bits(&mut rows, 2, 0x33);
        swap_bits(&mut rows, 4, 0x0f);
        Self(rows)
    }

    /// The bytes that have bit `index` set.
    #[inline(always)]
    pub fn bit(&self, index: usize) -> Mask<S> {
        self.0[index]
    }

    #[inline(always)]
    pub fn byte(&self, value: u8) -> Mask<S> {
        self.high_nibble(value) & self.low_nibble(value)
    }

    /// The bytes that equal `value` in all but bit 5, which tells `e` from `E` and `{` from `[`.
    #[inline(always)]
    pub fn either_case(&self, value: u8) -> Mask<S> {
        self.pair(6, value) & self.like(4, value) & self.low_nibble(value)
    }

    /// The bytes below the space.
    #[inline(always)]
    pub fn controls(&self) -> Mask<S> {
        self.pair(6, 0) & !self.bit(5)
    }

    #[inline(always)]
    pub fn digits(&self) -> Mask<S> {
        let past_nine = self.bit(3) & (self.bit(2) | self.bit(1));
        self.high_nibble(b'0') & !past_nine
    }

    #[inline(always)]
    fn high_nibble(&self, value: u8) -> Mask<S> {
        self.pair(6, value) & self.pair(4, value)
    }

    #[inline(always)]
    fn low_nibble(&self, value: u8) -> Mask<S> {
        self.pair(2, value) & self.pair(0, value)
    }

    #[inline(always)]
    fn pair(&self, index: usize, value: u8) -> Mask<S> {
        self.like(index, value) & self.like(index + 1, value)
    }

    /// The bytes that agree with `value` in bit `index`.
    #[inline(always)]
    fn like(&self, index: usize, value: u8) -> Mask<S> {
        if value >> index & 1 == 1 { self.bit(index) } else { !self.bit(index) }
    }
}

/// Deals the bytes out to eight rows like cards: row `r` gets bytes `r`, `r + 8`, `r + 16`...
///
/// Four riffles do that to 128 bytes. Each half of the block stays in its own half of the
/// vectors, where shuffles are cheap.
#[inline(always)]
fn deal_bytes<S: Simd>(simd: S, block: &Block) -> [Mask<S>; 8] {
    let (pieces, _) = block.as_chunks::<16>();
    let mut rows = [u8x32::splat(simd, 0); 8];
    for (index, row) in rows.iter_mut().enumerate() {
        let front = u8x16::load_array_ref(simd, &pieces[index]);
        *row = front.combine(u8x16::load_array_ref(simd, &pieces[index + 8]));
    }
    // Unrolled, this would be compiled to twice as many shuffles of half the width.
    for _ in 0..4 {
        // As a loop, these four would go through memory in a build with LTO.
        let deck = rows;
        (rows[0], rows[1]) = riffle(deck[0], deck[4]);
        (rows[2], rows[3]) = riffle(deck[1], deck[5]);
        (rows[4], rows[5]) = riffle(deck[2], deck[6]);
        (rows[6], rows[7]) = riffle(deck[3], deck[7]);
    }
    let mut masks = [Mask::splat(simd, 0); 8];
    for (mask, row) in masks.iter_mut().zip(rows) {
        *mask = row.bitcast();
    }
    masks
}

/// Interleaves the bytes of two rows, within each 128-bit half.
#[inline(always)]
fn riffle<S: Simd>(a: u8x32<S>, b: u8x32<S>) -> (u8x32<S>, u8x32<S>) {
    // The compiler turns each of the two results into one instruction.
    let mut results = [[0; 32]; 2];
    for (side, result) in results.iter_mut().enumerate() {
        for pair in 0..16 {
            let source = pair / 8 * 16 + side * 8 + pair % 8;
            (result[2 * pair], result[2 * pair + 1]) = (a[source], b[source]);
        }
    }
    (u8x32::load_array(a.simd, results[0]), u8x32::load_array(a.simd, results[1]))
}

/// One of the three rounds that transpose each 8 by 8 square of bits, a byte from each row.
///
/// Rows that are `distance` apart trade the bits that are `distance` apart.
#[inline(always)]
fn swap_bits<S: Simd>(rows: &mut [Mask<S>; 8], distance: usize, lower_bits: u8) {
    let lower_bits = u64::from_ne_bytes([lower_bits; 8]);
    for upper in 0..8 {
        if upper & distance == 0 {
            let lower = upper | distance;
            let differing = ((rows[upper] >> distance as u32) ^ rows[lower]) & lower_bits;
            rows[lower] ^= differing;
            rows[upper] ^= differing << distance as u32;
        }
    }
}
