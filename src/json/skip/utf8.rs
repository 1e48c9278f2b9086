//! Checks UTF-8 (RFC 3629, section 4), by Keiser and Lemire's method.
//!
//! Nearly every error shows in two neighbouring bytes, and depends on three of their nibbles. Each
//! nibble looks up the errors that it could be part of, and one that all three name is real:
//!
//! ```text
//! bytes    ED A0        a surrogate
//! E        ...1.1.1     first byte, high nibble
//! D        11.11.11     first byte, low nibble
//! A        1.111.1.     second byte, high nibble
//! all      ...1....
//! ```

use fearless_simd::{prelude::*, u8x16, u8x64};

/// Whether a byte is valid depends on this many before it.
pub const LOOKBEHIND: usize = 3;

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

/// The three nibbles of each error.
#[rustfmt::skip]
const ERRORS: [[u16; 3]; 8] = [
    [LEAD, ANY, ASCII | LEAD],                       // cut short
    [ASCII, ANY, CONTINUATION],                      // no lead
    [only(0xe), only(0), nibbles(8, 9)],             // overlong, in three bytes
    [only(0xf), nibbles(4, 0xf), nibbles(9, 0xb)],   // past U+10FFFF
    [only(0xe), only(0xd), nibbles(0xa, 0xb)],       // a surrogate
    [only(0xc), nibbles(0, 1), CONTINUATION],        // overlong, in two bytes
    [only(0xf), only(0) | nibbles(5, 0xf), only(8)], // overlong in four, or past U+10FFFF
    [CONTINUATION, ANY, CONTINUATION],               // an error unless a long lead is before it
];

/// For each of the three nibbles and each of its values, a bit for each error.
const TABLES: [[u8; 16]; 3] = {
    let mut tables = [[0; 16]; 3];
    let mut cell = 0;
    while cell < 3 * 16 * 8 {
        let (table, value, error) = (cell / 128, cell / 8 % 16, cell % 8);
        tables[table][value] |= ((ERRORS[error][table] >> value) as u8 & 1) << error;
        cell += 1;
    }
    tables
};

/// Is not zero for each of the last 64 bytes that cannot follow those before it.
#[inline(always)]
pub fn errors<S: Simd>(simd: S, piece: &[u8; LOOKBEHIND + 64]) -> u8x64<S> {
    let third_before = u8x64::from_slice(simd, &piece[..64]);
    let second_before = u8x64::from_slice(simd, &piece[1..65]);
    let before = u8x64::from_slice(simd, &piece[2..66]);
    let bytes = u8x64::from_slice(simd, &piece[3..]);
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
