//! A copy of part of the text, with a NUL after it and a bit for each byte that stops a plain
//! string.

use fearless_simd::{mask8x64, prelude::*, u8x64};

use super::memory::{PADDING, STOPS, WINDOW_LEN, WindowMemory};

/// The most bytes that one look at the stops covers.
pub const REACH: usize = 56;

/// Copies `text` to `start`, which is a multiple of 64. It must end before `WINDOW_LEN`.
#[inline(always)]
pub fn fill<S: Simd>(simd: S, memory: &mut WindowMemory, mut start: usize, text: &[u8]) {
    let (blocks, tail) = text.as_chunks::<64>();
    for block in blocks {
        start %= WINDOW_LEN;
        let block = u8x64::load_array_ref(simd, block);
        write(memory, start, block.to_array());
        write(memory, STOPS + start / 8, stops(block).to_bitmask().to_le_bytes());
        start += 64;
    }

    start %= WINDOW_LEN;
    let end = start + tail.len() % 64;
    write(memory, end, [0; 64]);
    let tail_stops = if let Some(last) = text.last_chunk() {
        write(memory, end.wrapping_sub(64), *last);
        stops(u8x64::load_array_ref(simd, last)).to_bitmask() >> 1 >> (63 - tail.len() % 64)
    } else {
        memory[start..end].iter_mut().zip(tail).for_each(|(copy, &byte)| *copy = byte);
        stops(u8x64::from_slice(simd, &memory[start..start + 64])).to_bitmask()
    };
    write(memory, STOPS + start / 8, (tail_stops | u64::MAX << (tail.len() % 64)).to_le_bytes());
    write(memory, STOPS + start / 8 + 8, [u8::MAX; 8]);
}

/// The bytes that a plain string cannot hold: quotes, backslashes, and all but printable ASCII.
#[inline(always)]
fn stops<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
    // Flipping bit 1 moves the quote to just above the controls. Beyond ASCII is negative.
    (bytes ^ 2).cast_signed().simd_lt(0x21) | bytes.simd_eq(b'\\') | bytes.simd_eq(0x7f)
}

#[inline(always)]
fn write<const N: usize>(memory: &mut WindowMemory, at: usize, bytes: [u8; N]) {
    if let Some(space) = memory.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
        *space = bytes;
    }
}

/// The text from some offset on, as far as one member of an object usually reaches.
#[derive(Clone, Copy)]
pub struct Ahead<'w> {
    pub at: usize,
    pub bytes: &'w [u8; PADDING],
    /// A bit for each of at least [`REACH`] bytes.
    pub stops: u64,
}

impl Ahead<'_> {
    /// Takes the first stop for an opening quote. Returns the offset of the next, or 64 if that is
    /// out of reach, and forgets both.
    #[inline(always)]
    pub fn next_pair(&mut self) -> usize {
        let second = self.stops & self.stops.wrapping_sub(1);
        self.stops = second & second.wrapping_sub(1);
        second.trailing_zeros() as usize
    }
}

#[derive(Clone, Copy)]
pub struct Window<'w>(pub &'w WindowMemory);

impl<'w> Window<'w> {
    #[inline(always)]
    pub fn ahead(self, at: usize) -> Option<Ahead<'w>> {
        (at < WINDOW_LEN).then_some(())?;
        let stops = u64::from_le_bytes(*self.0[STOPS + at / 8..].first_chunk()?) >> (at % 8);
        Some(Ahead { at, bytes: self.0[at..].first_chunk()?, stops })
    }

    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.0[at % WINDOW_LEN]
    }

    /// The offset of the first byte from `at` on that is no white space.
    #[inline(always)]
    pub fn after_spaces(self, mut at: usize) -> usize {
        while matches!(self.byte(at), b' ' | b'\t' | b'\n' | b'\r') {
            let next = self.0[at % WINDOW_LEN + 1..].first_chunk().unwrap_or(&[0; 8]);
            let others = u64::from_le_bytes(*next) ^ u64::from_le_bytes([b' '; 8]);
            at += 1 + others.trailing_zeros() as usize / 8;
        }
        at
    }
}
