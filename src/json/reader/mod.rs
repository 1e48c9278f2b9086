//! Takes a text chunk by chunk. It runs the [loop](super::structure) over the window, and deals
//! with whatever makes that stop.

mod refill;
mod slow;

use arrayvec::ArrayVec;

use self::refill::View;
use super::draft::Draft;
use super::found::{Found, GRAFT, Kind, Slot};
use super::keys::KeyTree;
use super::memory::FIXED_LEN;
use super::place::Place;
use super::position::{Next, PATIENCE, Position};
use super::structure::Trees;
use super::token::Token;
use super::{Error, ErrorKind, skip};
use crate::backend::Backend;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How much a reader keeps.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The bytes of the longest key that can look like a watched one.
    pub key_len: usize,
    /// The length past which a string is [`Overlong`](Kind::Overlong).
    pub string_len: usize,
    /// The one slot whose string is kept with its escapes.
    pub verbatim: Slot,
}

impl Limits {
    /// The memory that a reader needs, to keep this many values of this length.
    pub fn memory_len(&self, values: usize, value_limit: usize) -> usize {
        FIXED_LEN + values * (value_limit + 2) + 2 * (self.key_len + 2)
    }
}

pub struct Reader<'a> {
    pub found: Found<'a>,
    trees: Trees<'a>,
    position: Position,
    token: Option<Token>,
    draft: Draft,
    /// The offset in the window before which values may lie.
    window_used: usize,
    /// The offset of the next chunk in the text.
    offset: u64,
    /// Why what was fed is not one JSON text.
    pub error: Option<Error>,
    limits: &'a Limits,
    backend: Backend,
}

impl<'a> Reader<'a> {
    /// Returns `None` if `memory` is too small for any text.
    #[inline(always)]
    pub fn new(
        tree: KeyTree<'a>,
        limits: &'a Limits,
        backend: Backend,
        memory: &'a mut [u8],
    ) -> Option<Self> {
        Some(Self {
            found: Found::new(memory)?,
            trees: Trees { first: tree, grafted: KeyTree::EMPTY, graft: None },
            position: Position::START,
            token: None,
            draft: Draft::default(),
            window_used: 0,
            offset: 0,
            error: None,
            limits,
            backend,
        })
    }

    /// Makes ready to read a text from its start, with no tree under [`GRAFT`].
    pub fn restart(&mut self) {
        self.found.clear();
        (self.position, self.token, self.trees.graft) = (Position::START, None, None);
        (self.window_used, self.offset, self.error) = (0, 0, None);
    }

    /// Watches the keys of `tree` under [`GRAFT`].
    #[inline(always)]
    pub fn graft(&mut self, tree: KeyTree<'a>) {
        self.found.add_slots(tree.slots());
        self.trees.grafted = tree;
        self.trees.graft =
            Some(if tree.slots() == 0 { Place::of(GRAFT) } else { Place::parent(GRAFT) });
    }

    /// Reads the next chunk. After an error, the rest of the text is ignored.
    ///
    /// `at_graft` must call [`graft`](Self::graft). It runs if the reader gets there without a tree.
    #[inline]
    pub fn feed(&mut self, chunk: &[u8], at_graft: impl FnMut(&mut Self)) {
        if self.error.is_none()
            && let Err(error) = self.read(chunk, at_graft)
        {
            self.error = Some(error.moved_by(self.offset));
        }
        self.offset += chunk.len() as u64;
    }

    /// Ends the text.
    #[inline]
    pub fn finish(&mut self) {
        if let Some(kind) = self.token.as_ref().and_then(Token::kind_at_end) {
            self.end_value(kind);
        }
        if !self.position.is_at_end() {
            self.error.get_or_insert(Error { kind: ErrorKind::CutShort, offset: self.offset });
        }
    }

    #[inline]
    fn read(&mut self, chunk: &[u8], mut at_graft: impl FnMut(&mut Self)) -> Result<(), Error> {
        let (mut at, mut view) = (0, View::default());
        while at < chunk.len() {
            if self.token.is_some() {
                at = self.read_token(chunk, at)?;
                if at == chunk.len() {
                    break;
                }
            }
            at = self.read_structure(chunk, at, &mut view);
            let Some(&byte) = chunk.get(at) else { break };
            let awaits_graft =
                self.trees.graft.is_none() && self.position.value == Place::parent(GRAFT);
            match (self.position.next, byte) {
                (Next::Key | Next::Value, b'"') => {
                    self.begin(Token::String(ArrayVec::new()));
                    at += 1;
                }
                (Next::Separator, b',') if self.position.depth > 0 => {
                    at = self.try_blocks(chunk, at)
                }
                (Next::Colon, b' ' | b'\t' | b'\n' | b'\r') => at += 1,
                (Next::Value, b'{') if awaits_graft => at_graft(self),
                (Next::Value, b'{' | b'[') => return Err(ErrorKind::TooDeep.at(at)),
                (Next::Value, 0xef) if self.offset == 0 && at == 0 => {
                    self.token = Some(Token::Word(Kind::Absent, BYTE_ORDER_MARK));
                }
                (Next::Value, _) => self.begin(Token::scalar(byte)),
                _ => return Err(ErrorKind::Syntax.at(at)),
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn try_blocks(&mut self, chunk: &[u8], comma: usize) -> usize {
        self.position.patience = PATIENCE;
        match self.found.workspace() {
            Some((_, _, stack)) if self.position.is_unwatched() => {
                skip::blocks(self.backend, chunk, comma, &mut self.position, stack)
            }
            _ => comma,
        }
    }
}
