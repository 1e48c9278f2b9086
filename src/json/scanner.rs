//! Cuts a stream of chunks into blocks, and runs the validator and the walker over them.
//!
//! Blocks are read in place. Only the few that span two chunks, and the last, are put together
//! in a small buffer, so nothing points into an earlier chunk.

use arrayvec::ArrayVec;
use fearless_simd::Simd;

use super::cursor::Cursor;
use super::validator::Validator;
use super::walker::Walker;
use super::watcher::Watcher;
use super::{BLOCK, Error, ErrorKind, Kind, LOOKAHEAD, Window, next_block};
use crate::backend::{Backend, Kernel};

const WINDOW: usize = size_of::<Window>();

pub struct Scanner<'a> {
    /// Between calls, less than a window that has not been scanned yet.
    held: ArrayVec<u8, { 2 * WINDOW }>,
    blocks: Blocks<'a>,
}

struct Blocks<'a> {
    backend: Backend,
    validator: Validator,
    walker: Walker<'a>,
    /// The offset of the next block in the text.
    offset: u64,
    error: Option<Error>,
}

impl<'a> Scanner<'a> {
    /// `key_space` must hold twice the `look_alike_capacity` of each key that is watched.
    #[inline(always)]
    pub fn new(backend: Backend, key_space: &'a mut [u8]) -> Self {
        let (validator, walker) = (Validator::new(), Walker::new(key_space));
        Self {
            held: ArrayVec::new(),
            blocks: Blocks { backend, validator, walker, offset: 0, error: None },
        }
    }

    /// Makes ready for another text.
    #[inline(never)]
    pub fn restart(&mut self) {
        *self = Self::new(self.blocks.backend, self.blocks.walker.take_key_space());
    }

    /// Scans what it can of the next chunk. After an error, the rest of the text is ignored.
    #[inline(always)]
    pub fn feed(&mut self, mut chunk: &[u8], watcher: &mut impl Watcher) {
        let held = self.held.len();
        if held == 0 && self.blocks.offset == 0 {
            chunk = self.blocks.skim(chunk, watcher);
        }
        if chunk.is_empty() {
            return;
        }
        if held > 0 {
            let wanted = held.next_multiple_of(BLOCK) + LOOKAHEAD - held;
            self.hold(chunk.get(..wanted).unwrap_or(chunk));
            let scanned = self.blocks.scan(&self.held, watcher);
            let Some(rest) = scanned.checked_sub(held).and_then(|used| chunk.get(used..)) else {
                return self.release(scanned);
            };
            self.held.clear();
            chunk = rest;
        }
        // The tail goes first, so that its stores have landed by the time that it is scanned.
        self.hold(chunk.get(scannable(chunk)..).unwrap_or_default());
        self.blocks.scan(chunk, watcher);
    }

    /// Scans the rest, and says whether all that was fed is one JSON text.
    #[inline(always)]
    pub fn finish(&mut self, watcher: &mut impl Watcher) -> Result<(), Error> {
        let len = self.blocks.offset + self.held.len() as u64;
        if !self.held.is_empty() {
            self.hold(&[b' '; WINDOW]);
            self.blocks.scan(&self.held, watcher);
        }
        match self.blocks.error {
            Some(error) if error.offset < len => Err(error),
            None if self.blocks.validator.is_complete() => Ok(()),
            _ => Err(Error { kind: ErrorKind::CutShort, offset: len }),
        }
    }

    #[inline]
    fn hold(&mut self, bytes: &[u8]) {
        let fitted = self.held.try_extend_from_slice(bytes);
        debug_assert!(fitted.is_ok(), "less than a window is held, and at most one is added");
    }

    fn release(&mut self, scanned: usize) {
        if (1..=self.held.len()).contains(&scanned) {
            self.held.drain(..scanned);
        }
    }
}

impl Blocks<'_> {
    /// Lets the watcher skim the first chunk, and returns what is left of it.
    #[inline(always)]
    fn skim<'c>(&mut self, chunk: &'c [u8], watcher: &mut impl Watcher) -> &'c [u8] {
        if !chunk.starts_with(b"{") {
            return chunk;
        }
        let mut cursor = Cursor::new(chunk, &mut self.walker.entered);
        watcher.top(Kind::Object);
        watcher.skim(&mut cursor);
        let Cursor { tokens, done, .. } = cursor;
        self.validator.start_after(tokens.byte(done - 1), self.walker.entered.depth());
        self.walker.skip_top();
        self.offset = done as u64;
        chunk.get(done..).unwrap_or_default()
    }

    /// Scans what is scannable of `bytes`, and returns its length.
    #[inline]
    fn scan(&mut self, bytes: &[u8], watcher: &mut impl Watcher) -> usize {
        let len = scannable(bytes);
        if len > 0 && self.error.is_none() {
            self.backend.run(&mut Scan { blocks: self, bytes, watcher });
        }
        self.offset += len as u64;
        len
    }
}

/// The length of the blocks in `bytes` that have their lookahead there too.
#[inline(always)]
fn scannable(bytes: &[u8]) -> usize {
    bytes.len().saturating_sub(LOOKAHEAD) / BLOCK * BLOCK
}

struct Scan<'s, 'a, W> {
    blocks: &'s mut Blocks<'a>,
    bytes: &'s [u8],
    watcher: &'s mut W,
}

impl<W: Watcher> Kernel for Scan<'_, '_, W> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S) {
        let Blocks { validator, walker, offset, error, .. } = &mut *self.blocks;
        let (bytes, watcher) = (self.bytes, &mut *self.watcher);
        let mut rest = bytes;
        loop {
            if walker.is_idle() {
                rest = validator.skip_text(simd, rest);
            }
            let Some((window, block, after)) = next_block(rest) else { return };
            let block_offset = *offset + (bytes.len() - rest.len()) as u64;
            rest = after;
            if !walker.is_idle() {
                walker.resume(window, watcher);
            }
            let checked = validator.check(
                simd,
                block,
                block_offset,
                #[inline(always)]
                |outline| walker.visit_keys(window, outline, watcher),
            );
            if let Err(first) = checked {
                return *error = Some(first);
            }
        }
    }
}
