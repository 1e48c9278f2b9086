//! A streaming JSON scanner that validates all of a text and reports chosen members of it.
//!
//! It knows nothing of MCP. After a [`cursor`] has taken the simple tokens at its start, the text
//! is cut into blocks, whatever chunks it came in, and each block goes through the same stages:
//!
//! 1. [`planes`] turns the bytes into [`mask`]s, one bit a byte.
//! 2. [`validator`] checks [`strings`], [`scalars`], [`nesting`] and [`grammar`] by arithmetic on
//!    those masks, and [`utf8`] by table look-ups. Only brackets are visited one by one.
//! 3. [`walker`] finds the keys of the few objects that a [`Watcher`] cares for in a [`KeyTree`].

mod cursor;
mod fold;
mod grammar;
mod keys;
mod mask;
mod nesting;
mod outline;
mod planes;
mod scalars;
mod scanner;
mod strings;
mod text;
mod token;
mod utf8;
mod validator;
mod walker;
mod watcher;

use fearless_simd::{prelude::*, u8x64};

pub(crate) use cursor::Cursor;
pub(crate) use fold::{fold, look_alike_capacity};
pub(crate) use keys::{Key, KeyId, KeyTree, KeyTreeBuilder, ROOT, Slots, Span};
pub(crate) use scanner::Scanner;
pub(crate) use text::{Meaning, Piece};
pub(crate) use token::Kind;
pub(crate) use watcher::{Interest, Place, Watcher, look_up};

const _: () = assert!(cfg!(target_endian = "little"), "masks are read as little-endian words");

/// The bytes validated in one step: as many as a 256-bit vector has bits.
const BLOCK: usize = 256;

/// The bytes after a block that are always at hand, so that a short token or an escape which
/// starts in the block can be read whole.
const LOOKAHEAD: usize = 64;

type Block = [u8; BLOCK];
type Window = [u8; BLOCK + LOOKAHEAD];

/// An error, and its offset in a block.
type Flaw = (ErrorKind, usize);

/// Why a text was refused, and the offset of the first byte that shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Error {
    pub kind: ErrorKind,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    Utf8,
    String,
    Syntax,
    TooDeep,
    CutShort,
}

/// The 64 bytes from `at`, which is a constant once loops are unrolled.
#[inline(always)]
fn load<S: Simd, const LEN: usize>(simd: S, bytes: &[u8; LEN], at: usize) -> u8x64<S> {
    debug_assert!(at <= LEN - 64);
    // Where a loop stays rolled, the bound still leaves no path to a panic.
    let at = at.min(LEN - 64);
    u8x64::from_slice(simd, &bytes[at..at + 64])
}

/// The block that `text` starts with and what follows it, if its whole window is there.
#[inline(always)]
fn next_block(text: &[u8]) -> Option<(&Window, &Block, &[u8])> {
    let (block, after) = text.split_first_chunk()?;
    Some((text.first_chunk()?, block, after))
}
