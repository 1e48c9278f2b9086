//! Goes member by member through the start of a text, for as long as all of it is simple.
//!
//! A block costs the same whatever it holds, and its keys must still be visited. A small message
//! is mostly keys, so skimming it takes about half the time. A cursor never refuses anything: at
//! an escape, a character beyond ASCII, a long value, an error or the end of the chunk, its
//! methods return `None`, and the blocks go on from the last punctuation that it passed for good.

use super::token::Tokens;
use super::watcher::{Entered, Place};

/// Its methods take an offset, and return the one after what they read.
pub struct Cursor<'t, 'e> {
    pub tokens: Tokens<'t>,
    /// Where the blocks would go on.
    pub(super) done: usize,
    /// Exactly the objects that are open there.
    entered: &'e mut Entered,
}

impl<'t, 'e> Cursor<'t, 'e> {
    /// Starts before the top object.
    #[inline(always)]
    pub(super) fn new(text: &'t [u8], entered: &'e mut Entered) -> Self {
        entered.pop();
        Self { tokens: Tokens::of(text), done: 0, entered }
    }

    /// Reads the object whose `{` is at `at`, calling `member` after each key's opening quote.
    #[inline(always)]
    pub fn object(
        &mut self,
        object: Place,
        at: usize,
        mut member: impl FnMut(&mut Self, usize) -> Option<usize>,
    ) -> Option<usize> {
        let tokens = self.tokens;
        self.enter(object, at);
        let (mut next, mut at) = tokens.next(at + 1);
        if next == b'"' {
            at += 1;
            loop {
                self.done = member(self, at)?;
                (next, at) = tokens.next(self.done);
                if next != b',' {
                    break;
                }
                at = tokens.punctuation(b'"', at + 1)?;
            }
        }
        if next != b'}' {
            return None;
        }
        self.entered.pop();
        self.done = at + 1;
        Some(at + 1)
    }

    /// Enters the object whose `{` is at `at`.
    #[inline(always)]
    pub fn enter(&mut self, object: Place, at: usize) {
        self.entered.push(object);
        self.done = at + 1;
    }

    /// Reads a key and its colon, if they are written just as `"name":`.
    #[inline(always)]
    pub fn known_key(&self, name: &str, at: usize) -> Option<usize> {
        self.tokens.literal(b"\":", self.tokens.literal(name.as_bytes(), at)?)
    }

    /// Reads any key and its colon.
    #[inline(always)]
    pub fn key(&self, at: usize) -> Option<(&'t [u8], usize)> {
        let (key, end) = self.tokens.string(at)?;
        Some((key, self.tokens.punctuation(b':', end)?))
    }

    /// Reads a value, from just after its colon, that the watcher has no further interest in.
    #[inline(always)]
    pub fn skip(&mut self, after_colon: usize) -> Option<usize> {
        self.done = after_colon;
        let (first, at) = self.tokens.next(after_colon);
        self.tokens.value(first, at)
    }
}
