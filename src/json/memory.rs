//! The reader's memory, which is one run of the caller's bytes.
//!
//! ```text
//! entries | window | stops | stack | kept values | free
//! ```
//!
//! All but the last two parts have fixed sizes. A small text touches only the start of each.

use crate::limits::{MAX_ANNOTATIONS, MAX_DEPTH, MAX_PATH_LEN};

/// The most keys that can be watched.
const MAX_SLOTS: usize = 32 + MAX_ANNOTATIONS * MAX_PATH_LEN;

/// What is known of a watched key.
pub type Entry = [u8; 8];
pub type Entries = [Entry; MAX_SLOTS];

/// The text in the window ends before this offset.
pub const WINDOW_LEN: usize = 1024;

/// From any offset in the window, this many more bytes can be read.
pub const PADDING: usize = 128;

pub const STOPS: usize = WINDOW_LEN + PADDING;

/// The window and its stops.
pub type WindowMemory = [u8; STOPS + STOPS / 8];

/// The places of the objects and arrays around the innermost one.
pub type Stack = [[u8; 4]; MAX_DEPTH];

/// The parts between the entries and the kept values.
pub const SCRATCH_LEN: usize = size_of::<WindowMemory>() + size_of::<Stack>();

pub const FIXED_LEN: usize = size_of::<Entries>() + SCRATCH_LEN;

/// Returns the entries and all the rest, if there is room for the fixed parts.
#[inline]
pub fn divide(memory: &mut [u8]) -> Option<(&mut Entries, &mut [u8])> {
    let (entries, rest) = memory.split_at_mut_checked(size_of::<Entries>())?;
    Some((entries.as_chunks_mut().0.first_chunk_mut()?, rest))
        .filter(|(_, rest)| rest.len() >= SCRATCH_LEN)
}

/// The window and the stack, which the rest starts with.
#[inline]
pub fn scratch(rest: &mut [u8]) -> Option<(&mut WindowMemory, &mut Stack)> {
    let (window, stack) = rest.first_chunk_mut::<SCRATCH_LEN>()?.split_first_chunk_mut()?;
    Some((window, stack.as_chunks_mut().0.first_chunk_mut()?))
}
