//! Skips the inside of a string, 64 bytes at a time.

use fearless_simd::{prelude::*, u8x64};

use super::escapes::{Escaped, Escapes};
use super::utf8::{self, LOOKBEHIND};
use crate::backend::{Accelerator, Backend, Kernel};

/// 64 bytes, and those before them that the UTF-8 check needs.
type Piece = [u8; LOOKBEHIND + 64];

/// Moves `at` from the start of one character to that of a later one, with only valid text between
/// them. Unless an error or the end of the chunk is near, that is the closing quote.
#[inline]
pub fn text(backend: Backend, chunk: &[u8], at: usize) -> usize {
    let fits = chunk.len() >= size_of::<Piece>() && at < chunk.len();
    if fits && backend.uses(Accelerator::Text) {
        backend.run_on_vectors(SkipText { chunk, at }).unwrap_or(at)
    } else {
        at
    }
}

struct SkipText<'c> {
    chunk: &'c [u8],
    at: usize,
}

impl Kernel for SkipText<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Self { chunk, at: start } = self;
        // Only a piece with more text after it counts as whole.
        let whole_at = |at: usize| chunk.get(at.wrapping_sub(LOOKBEHIND)..at + 65)?.first_chunk();
        let (mut scan, mut at) = (Scan::default(), after_plain(simd, chunk, start));
        let (mut piece, mut padded);
        piece = whole_at(at);
        if let (..LOOKBEHIND, Some(first)) = (at, chunk.get(at..at + 64)) {
            padded = [0; size_of::<Piece>()];
            padded[LOOKBEHIND..].copy_from_slice(first);
            piece = Some(&padded);
        }
        let marks = loop {
            // The last piece overlaps the one before, so that nothing past the chunk is read.
            let Some(whole) = piece else {
                let (Some(last), true) = (chunk.last_chunk(), at < chunk.len()) else { return at };
                let skipped = (at + 64 - chunk.len()) as u32 % 64;
                let marks = scan.piece(simd, last, skipped);
                break Marks { stops: marks.stops | 1 << (63 - skipped), ..marks };
            };
            let marks = scan.piece(simd, whole, 0);
            if marks.stops != 0 {
                break marks;
            }
            at += 64;
            if marks.is_plain {
                at = after_plain(simd, chunk, at);
            }
            piece = whole_at(at);
        };
        let offset = marks.stops.trailing_zeros();
        let stop = at + offset as usize;
        let is_marked = |mask: u64| mask >> (offset % 64) & 1 == 1;
        let valid = chunk.get(start..stop).unwrap_or_default();
        // A character may be under way at the stop. The reader must see it from its first byte.
        let under_way = if is_marked(marks.in_escape) {
            valid.iter().rposition(|&byte| byte == b'\\')
        } else if is_marked(marks.bad_utf8) || matches!(chunk.get(stop), Some(0x80..0xc0)) {
            let first = valid.iter().enumerate().rfind(|(_, byte)| !matches!(byte, 0x80..0xc0));
            first.filter(|(_, byte)| !byte.is_ascii()).map(|(offset, _)| offset)
        } else {
            None
        };
        under_way.map_or(stop, |offset| start + offset)
    }
}

/// Moves `at` past ASCII without quotes, backslashes or controls, in steps of two vectors.
#[inline(always)]
fn after_plain<S: Simd>(simd: S, chunk: &[u8], mut at: usize) -> usize {
    for pair in chunk.get(at..).unwrap_or_default().as_chunks().0 {
        if !is_plain(simd, pair) {
            return at;
        }
        at += 128;
    }
    match chunk.last_chunk() {
        Some(pair) if is_plain(simd, pair) => chunk.len(),
        _ => at,
    }
}

#[inline(always)]
fn is_plain<S: Simd>(simd: S, pair: &[u8; 128]) -> bool {
    let (first, second) =
        (u8x64::from_slice(simd, &pair[..64]), u8x64::from_slice(simd, &pair[64..]));
    // As signed numbers, the bytes beyond ASCII are below the controls.
    let least = (first ^ 2).cast_signed().min((second ^ 2).cast_signed());
    (least.simd_le(0x20) | first.simd_eq(b'\\') | second.simd_eq(b'\\')).all_false()
}

/// What one piece hands to the next.
#[derive(Default)]
struct Scan {
    escapes: Escapes,
    /// 1 if it ended beyond ASCII.
    high: u64,
}

/// What a piece has. Masks are right up to the first stop.
struct Marks {
    /// The closing quote, and each error.
    stops: u64,
    in_escape: u64,
    bad_utf8: u64,
    is_plain: bool,
}

impl Scan {
    /// Checks a piece, less its first `skipped` bytes.
    #[inline(always)]
    fn piece<S: Simd>(&mut self, simd: S, piece: &Piece, skipped: u32) -> Marks {
        let [_, _, _, bytes @ ..] = piece;
        let bytes = u8x64::load_array_ref(simd, bytes);
        // Flipping bit 1 moves the quote to just above the controls.
        let quotes_and_controls = (bytes ^ 2).simd_le(0x20).to_bitmask() >> skipped;
        let backslashes = bytes.simd_eq(b'\\').to_bitmask() >> skipped;
        let high = bytes.cast_signed().simd_lt(0).to_bitmask() >> skipped;

        let (mut escaped, mut bad_utf8, mut is_plain) = (Escaped::default(), 0, true);
        if backslashes != 0 || self.escapes.is_pending() {
            (escaped, is_plain) = (self.escapes.scan(bytes, backslashes, skipped), false);
        }
        if high | self.high != 0 {
            bad_utf8 = utf8::errors(simd, piece).simd_ne(0).to_bitmask() >> skipped;
            (self.high, is_plain) = (high >> 63, false);
        }
        let stops = (quotes_and_controls & !escaped.inside) | escaped.errors | bad_utf8;
        Marks { stops, in_escape: escaped.inside, bad_utf8, is_plain }
    }
}
