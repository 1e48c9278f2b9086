//! Skips from a comma to a later comma, within a value that is not watched.
//!
//! A block is the 256 bytes that start with a comma. [`planes`] turns them into [`mask`]s, one bit
//! a byte. Arithmetic on those checks the strings, the [`scalars`] and the [`grammar`] without a
//! branch on any byte. Only [`brackets`] are visited one by one.
//!
//! If all is valid up to the block's last comma, the next block starts there. So no token spans two
//! blocks, and only the open brackets pass from one to the next.

mod brackets;
mod grammar;
mod mask;
mod planes;
mod scalars;

use fearless_simd::{prelude::*, u8x64};

use self::brackets::Brackets;
use self::grammar::Tokens;
use self::mask::{Mask, MaskOps, before};
use self::planes::Planes;
use super::escapes::Escapes;
use super::utf8::{self, LOOKBEHIND};
use crate::backend::{Accelerator, Backend, Kernel};
use crate::json::memory::Stack;
use crate::json::position::{PATIENCE, Position};
use crate::limits::MAX_DEPTH;

const BLOCK_LEN: usize = 256;

/// With less than this left of a chunk, the reader is quicker.
const SHORTEST_BLOCK: usize = 64;

type Block = [u8; BLOCK_LEN];

/// A block, and the bytes before it that the UTF-8 check needs.
type Piece = [u8; LOOKBEHIND + BLOCK_LEN];

/// Moves `position` from the comma at `start` to a later one, and returns the offset of that.
pub fn blocks(
    backend: Backend,
    chunk: &[u8],
    start: usize,
    position: &mut Position,
    stack: &mut Stack,
) -> usize {
    let is_worthwhile =
        chunk.len() - start >= SHORTEST_BLOCK && position.depth + Brackets::MOST <= MAX_DEPTH;
    if !is_worthwhile || !backend.uses(Accelerator::Blocks) {
        return start;
    }
    let mut open = Brackets::take(position, stack);
    let end = backend.run_on_vectors(SkipBlocks { chunk, start, open: &mut open }).unwrap_or(start);
    open.give_back(position, stack);
    // What stopped the blocks, such as a long string or the chunk's end, need not end the value.
    position.patience = if end - start >= SHORTEST_BLOCK { 2 } else { 2 * PATIENCE };
    end
}

struct SkipBlocks<'s> {
    chunk: &'s [u8],
    start: usize,
    open: &'s mut Brackets,
}

impl Kernel for SkipBlocks<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let (chunk, mut comma, mut padded) = (self.chunk, self.start, None);
        loop {
            let in_place =
                chunk.get(comma.wrapping_sub(LOOKBEHIND)..).and_then(<[u8]>::first_chunk);
            let piece = match (in_place, chunk.get(comma..)) {
                (Some(piece), _) => piece,
                (None, Some(rest)) if rest.len() >= SHORTEST_BLOCK => pad(rest, &mut padded),
                _ => return comma,
            };
            let Some(skipped) = skip_block(simd, piece, self.open) else { return comma };
            comma += usize::from(skipped.len);
            if skipped.is_last {
                return comma;
            }
        }
    }
}

/// A piece for the ends of a chunk.
#[inline(always)]
fn pad<'p>(text: &[u8], space: &'p mut Option<Piece>) -> &'p Piece {
    let (piece, text) = (space.insert([0; _]), text.get(..BLOCK_LEN).unwrap_or(text));
    piece[LOOKBEHIND..][..text.len()].copy_from_slice(text);
    piece
}

struct Skipped {
    len: u8,
    /// Whether another block would stop before its second comma.
    is_last: bool,
}

#[inline(always)]
fn skip_block<S: Simd>(simd: S, piece: &Piece, open: &mut Brackets) -> Option<Skipped> {
    let [_, _, _, block @ ..] = piece;
    let bytes = Planes::of(simd, block);
    if bytes.bit(7).any() && !is_utf8(simd, piece) {
        return None;
    }
    let (escaped, bad_escapes) = escapes(block, bytes.byte(b'\\'));
    let quotes = bytes.byte(b'"') & !escaped;
    let inside = quotes.between_pairs();
    let (tokens, bad_scalars) = tokens(&bytes, quotes & inside, !(inside | quotes));
    let bad_tokens = bad_escapes | (bytes.controls() & inside) | bad_scalars;

    let (mut commas, mut after, mut is_last) = (tokens.commas, *open, false);
    let (len, in_object) = loop {
        let len = commas.last().filter(|&len| len > 0)?;
        match after.follow(block, (tokens.openers | tokens.closers) & before(simd, len)) {
            Ok(in_object) => break (len, in_object),
            Err(bracket) => (commas, is_last) = (commas & before(simd, bracket), true),
        }
    };
    // What is missing before the comma shows at the comma.
    let checked = before(simd, len) | commas;
    if ((bad_tokens | grammar::errors(&tokens, in_object)) & checked).any() {
        return None;
    }
    *open = after;
    Some(Skipped { len, is_last })
}

#[inline(always)]
fn is_utf8<S: Simd>(simd: S, piece: &Piece) -> bool {
    let mut errors = u8x64::splat(simd, 0);
    for part in piece.windows(LOOKBEHIND + 64).step_by(64).filter_map(<[u8]>::first_chunk) {
        errors |= utf8::errors(simd, part);
    }
    errors.simd_eq(0).all_true()
}

/// The bytes that are inside an escape, and the errors among them.
#[inline(always)]
fn escapes<S: Simd>(block: &Block, backslashes: Mask<S>) -> (Mask<S>, Mask<S>) {
    let simd = backslashes.simd;
    if !backslashes.any() {
        return (backslashes, backslashes);
    }
    let (mut escapes, mut inside, mut errors) = (Escapes::default(), [0; 4], [0; 4]);
    for (word, bytes) in block.as_chunks().0.iter().enumerate() {
        let escaped = escapes.scan(u8x64::load_array_ref(simd, bytes), backslashes[word], 0);
        (inside[word], errors[word]) = (escaped.inside, escaped.errors);
    }
    (Mask::load_array(simd, inside), Mask::load_array(simd, errors))
}

/// Sorts the bytes `outside` strings into tokens. Also returns the errors in scalars.
#[inline(always)]
fn tokens<S: Simd>(bytes: &Planes<S>, strings: Mask<S>, outside: Mask<S>) -> (Tokens<S>, Mask<S>) {
    let openers = outside & bytes.either_case(b'{');
    let closers = outside & bytes.either_case(b'}');
    let colons = outside & bytes.byte(b':');
    let commas = outside & bytes.byte(b',');
    let spaces = bytes.byte(b' ') | bytes.byte(b'\t') | bytes.byte(b'\n') | bytes.byte(b'\r');

    let in_scalar = outside & !(openers | closers | colons | commas | spaces);
    let scalars = in_scalar & !in_scalar.after(1);
    let tokens = Tokens { openers, closers, curly: bytes.bit(5), colons, commas, strings, scalars };
    (tokens, scalars::errors(bytes, in_scalar, scalars))
}
