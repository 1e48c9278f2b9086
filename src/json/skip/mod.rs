//! The accelerators. Each skips text that it has proved valid, and leaves all else to the reader.

mod blocks;
mod escapes;
mod text;
mod tokens;
mod utf8;

pub use blocks::blocks;
use fearless_simd::{mask8x64, prelude::*, u8x64};
pub use text::text;
pub use tokens::{plain_string, scalar};

/// The bytes that a plain string cannot hold: quotes, backslashes, and all but printable ASCII.
#[inline(always)]
pub fn stops<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
    // Flipping bit 1 moves the quote to just above the controls. Beyond ASCII is negative.
    (bytes ^ 2).cast_signed().simd_lt(0x21) | bytes.simd_eq(b'\\') | bytes.simd_eq(0x7f)
}
