//! A copy of part of the text, with a NUL after it and a bit for each byte that stops a plain
//! string.

use fearless_simd::{prelude::*, u8x64};

use super::skip::stops;

/// A copy and its NUL end before this offset.
pub const LEN: usize = 1024;

/// A vector can be loaded from any offset.
const PADDED_LEN: usize = LEN + 64;

const STOPS_LEN: usize = PADDED_LEN / 8;

pub const MEMORY_LEN: usize = PADDED_LEN + STOPS_LEN;

#[derive(Clone, Copy)]
pub struct Window<'w>(pub &'w [u8; MEMORY_LEN]);

/// Copies `text` to `start`, which is a multiple of 64.
#[inline(always)]
pub fn fill<S: Simd>(
    simd: S,
    memory: &mut [u8; MEMORY_LEN],
    start: usize,
    text: &[u8],
    extra_stops: u64,
) -> Option<()> {
    let (bytes, words) = memory.split_at_mut(PADDED_LEN);
    let bytes = bytes.get_mut(start..)?;
    let words = words.as_chunks_mut::<8>().0.get_mut(start / 64..)?;
    let (blocks, tail) = text.as_chunks::<64>();
    for ((block, copy), word) in blocks.iter().zip(bytes.as_chunks_mut().0).zip(&mut *words) {
        let block = u8x64::load_array_ref(simd, block);
        *copy = block.to_array();
        *word = (stops(block).to_bitmask() | extra_stops).to_le_bytes();
    }

    let (copy, padding) = bytes.split_at_mut_checked(text.len())?;
    *padding.first_chunk_mut()? = [0; 64];
    let tail_stops = if let Some((last, space)) = text.last_chunk().zip(copy.last_chunk_mut()) {
        *space = *last;
        stops(u8x64::load_array_ref(simd, last)).to_bitmask() >> 1 >> (63 - tail.len())
    } else {
        copy.copy_from_slice(text);
        stops(u8x64::load_array_ref(simd, bytes.first_chunk()?)).to_bitmask()
    };
    let last_word = tail_stops | extra_stops | u64::MAX << tail.len();
    *words.get_mut(blocks.len()..)?.first_chunk_mut()? = [last_word.to_le_bytes(), [u8::MAX; 8]];
    Some(())
}

impl<'w> Window<'w> {
    #[inline(always)]
    pub fn bytes<const N: usize>(self, at: usize) -> &'w [u8; N] {
        self.0[at % LEN..].first_chunk().unwrap_or(&[0; N])
    }

    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.0[at % LEN]
    }

    /// The offset of the first stop from `at` on.
    #[inline(always)]
    pub fn next_stop(self, mut at: usize) -> usize {
        loop {
            let word = self.0[PADDED_LEN + at % LEN / 8..].first_chunk().unwrap_or(&[1; 8]);
            let ahead = u64::from_le_bytes(*word) >> (at % 8);
            if ahead != 0 {
                return at + ahead.trailing_zeros() as usize;
            }
            at += 56;
        }
    }

    /// The offset of the first byte from `at` on that is no white space.
    #[inline(always)]
    pub fn after_spaces(self, mut at: usize) -> usize {
        while matches!(self.byte(at), b' ' | b'\t' | b'\n' | b'\r') {
            let others = u64::from_le_bytes(*self.bytes(at + 1)) ^ u64::from_le_bytes([b' '; 8]);
            at += 1 + others.trailing_zeros() as usize / 8;
        }
        at
    }
}
