//! Checks UTF-8 (RFC 3629, section 4), by Keiser and Lemire's method.
//!
//! Nearly every fault shows in two neighbouring bytes, and depends on three of their nibbles. Each
//! nibble looks up the faults that it could be part of, and one that all three name is real:
//!
//! ```text
//! bytes    ED A0        a surrogate
//! E        ...1.1.1     first byte, high nibble
//! D        11.11.11     first byte, low nibble
//! A        1.111.1.     second byte, high nibble
//! all      ...1....
//! ```

use arrayvec::ArrayVec;
use fearless_simd::{prelude::*, u8x16, u8x64, u32x16};

use super::{BLOCK, Block, load};

/// A set of nibbles.
const fn nibbles(first: u16, last: u16) -> u16 {
    (u16::MAX << first) & (u16::MAX >> (15 - last))
}

const fn only(nibble: u16) -> u16 {
    1 << nibble
}

const ANY: u16 = nibbles(0, 0xf);
const ASCII: u16 = nibbles(0, 7);
const CONTINUATION: u16 = nibbles(8, 0xb);
const LEAD: u16 = nibbles(0xc, 0xf);

/// The three nibbles of each fault.
#[rustfmt::skip]
const FAULTS: [[u16; 3]; 8] = [
    [LEAD, ANY, ASCII | LEAD],                       // cut short
    [ASCII, ANY, CONTINUATION],                      // no lead
    [only(0xe), only(0), nibbles(8, 9)],             // overlong, in three bytes
    [only(0xf), nibbles(4, 0xf), nibbles(9, 0xb)],   // past U+10FFFF
    [only(0xe), only(0xd), nibbles(0xa, 0xb)],       // a surrogate
    [only(0xc), nibbles(0, 1), CONTINUATION],        // overlong, in two bytes
    [only(0xf), only(0) | nibbles(5, 0xf), only(8)], // overlong in four, or past U+10FFFF
    [CONTINUATION, ANY, CONTINUATION],               // a fault unless a long lead is before it
];

/// For each of the three nibbles and each of its values, a bit for each fault.
const TABLES: [[u8; 16]; 3] = {
    let mut tables = [[0; 16]; 3];
    let mut cell = 0;
    while cell < 3 * 16 * 8 {
        let (table, value, fault) = (cell / 128, cell / 8 % 16, cell % 8);
        tables[table][value] |= ((FAULTS[fault][table] >> value) as u8 & 1) << fault;
        cell += 1;
    }
    tables
};

#[derive(Default)]
pub struct Utf8 {
    /// The last bytes of the block before, if they end inside a character. Otherwise zeros.
    pending: [u8; 4],
}

impl Utf8 {
    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        self.pending != [0; 4]
    }

    /// Moves past the block if it is valid so far.
    #[inline(always)]
    pub fn accepts<S: Simd>(&mut self, simd: S, block: &Block) -> bool {
        let before: u8x64<S> = u32x16::splat(simd, u32::from_ne_bytes(self.pending)).bitcast();
        let first = load(simd, block, 0);
        let mut found = faults([
            before.slide::<61>(first),
            before.slide::<62>(first),
            before.slide::<63>(first),
            first,
        ]);
        for at in [64, 128, 192] {
            found |= faults([
                load(simd, block, at - 3),
                load(simd, block, at - 2),
                load(simd, block, at - 1),
                load(simd, block, at),
            ]);
        }
        // A lead that no character has would only show in the next block.
        let last @ [_, a, b, c] =
            [block[BLOCK - 4], block[BLOCK - 3], block[BLOCK - 2], block[BLOCK - 1]];
        if found.simd_eq(0).any_false() || matches!(c, 0xc0 | 0xc1 | 0xf5..) {
            return false;
        }
        self.pending = if (a >= 0xf0) | (b >= 0xe0) | (c >= 0xc0) { last } else { [0; 4] };
        true
    }

    /// The offset of the first byte at fault in a block that was not accepted.
    #[cold]
    pub fn first_error(&self, block: &Block) -> usize {
        let lead = self.pending.iter().rposition(|&byte| byte >= 0xc0);
        let begun = lead.and_then(|lead| self.pending.get(lead..)).unwrap_or_default();
        let mut bytes = ArrayVec::<u8, { 4 + BLOCK }>::new();
        _ = bytes.try_extend_from_slice(begun).and(bytes.try_extend_from_slice(block));
        let Err(error) = str::from_utf8(&bytes) else { return 0 };
        let is_lead = matches!(bytes.get(error.valid_up_to()), Some(0xc2..=0xf4));
        let begun_well = error.error_len().filter(|_| is_lead).unwrap_or(0);
        (error.valid_up_to() + begun_well).saturating_sub(begun.len())
    }
}

/// Nonzero where the last of four bytes in a row cannot follow the others.
#[inline(always)]
fn faults<S: Simd>([third_before, second_before, before, bytes]: [u8x64<S>; 4]) -> u8x64<S> {
    let found = look_up(0, before >> 4) & look_up(1, before & 0xf) & look_up(2, bytes >> 4);
    let after_long_lead =
        second_before.saturating_sub(0xe0 - 0x80) | third_before.saturating_sub(0xf0 - 0x80);
    found ^ (after_long_lead & 0x80)
}

#[inline(always)]
fn look_up<S: Simd>(table: usize, nibbles: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::load_array(nibbles.simd, TABLES[table]))
        .swizzle_dyn_within_blocks(nibbles)
}
