//! Takes a text chunk by chunk. It runs the [loop](super::structure) over the window, and deals
//! with whatever makes that stop.

use arrayvec::ArrayVec;
use fearless_simd::Simd;

use super::draft::Draft;
use super::fold::fold_in;
use super::found::{Found, GRAFT, KeyFlaw, Kind, Slot, Span, UNWATCHED};
use super::keys::{KeyTree, Match};
use super::memory::{FIXED_LEN, WINDOW_LEN};
use super::place::Place;
use super::position::{Next, PATIENCE, Position};
use super::structure::{Structure, Stuck, Trees};
use super::token::{Output, Token};
use super::window::{self, Window};
use super::{Error, ErrorKind, skip};
use crate::backend::{Accelerator, Backend, Kernel, run_portably};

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
    error: Option<Error>,
    limits: &'a Limits,
    backend: Backend,
}

/// The part of a chunk that is in the window.
#[derive(Clone, Copy, Default)]
struct View {
    /// What to add to an offset in the chunk to get that in the window.
    shift: usize,
    /// The offset in the chunk from which the window must be filled again.
    stale_from: usize,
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

    /// Why what was fed is not one JSON text.
    #[inline]
    pub fn error(&self) -> Option<Error> {
        self.error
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
            match (self.position.next, byte) {
                (Next::Key | Next::Value, b'"') => {
                    self.begin(Token::String(ArrayVec::new()));
                    at += 1;
                }
                (Next::Separator, b',') if self.position.depth > 0 => {
                    at = self.try_blocks(chunk, at)
                }
                (Next::Colon, b' ' | b'\t' | b'\n' | b'\r') => at += 1,
                (Next::Value, b'{') if self.awaits_graft() => at_graft(self),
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

    fn awaits_graft(&self) -> bool {
        self.position.value == Place::parent(GRAFT) && self.trees.graft.is_none()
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

    fn begin(&mut self, token: Token) {
        let Position { next, inside, value, .. } = self.position;
        let horizon = match next {
            Next::Key if inside.has_watched_keys() => self.limits.key_len + 1,
            Next::Value if value.slot() != UNWATCHED => self.limits.string_len + 1,
            _ => 0,
        };
        (self.token, self.draft) = (Some(token), Draft::up_to(horizon));
    }

    /// Reads to the end of the token or of the chunk, and returns the offset after that.
    #[inline(never)]
    fn read_token(&mut self, chunk: &[u8], at: usize) -> Result<usize, Error> {
        let Some(token) = &mut self.token else { return Ok(at) };
        let is_key = self.position.next == Next::Key;
        let is_verbatim = !is_key && self.position.value.slot() == self.limits.verbatim;
        // A kept value stands between quotes.
        let space = self.found.split().1.get_mut(1..).unwrap_or_default();
        let output = Output { draft: &mut self.draft, space, is_verbatim };
        let Some((end, kind)) = token.read(self.backend, chunk, at, output)? else {
            return Ok(chunk.len());
        };
        self.token = None;
        if is_key {
            self.end_key()
        } else {
            self.end_value(kind)
        }
        Ok(end)
    }

    fn end_value(&mut self, kind: Kind) {
        let kind = match kind {
            Kind::Absent => return,
            Kind::String if !self.draft.wants_more() => Kind::Overlong,
            Kind::String if self.draft.has_lone_surrogate() => Kind::Broken,
            other => other,
        };
        self.position.next = Next::Separator;
        let slot = self.position.value.slot();
        if slot == UNWATCHED {
            return;
        }
        let len = self.draft.len.min(self.found.value_limit);
        let quoted = self.found.keep(len + 2);
        if let Some([first, .., last]) = self.found.text_mut(quoted) {
            (*first, *last) = (b'"', b'"');
        }
        self.found.note(slot, kind, Span::new(quoted.start as usize + 1, len));
    }

    fn end_key(&mut self) {
        (self.position.next, self.position.value) = (Next::Colon, Place::UNWATCHED);
        if !self.position.inside.has_watched_keys() {
            return;
        }
        self.position.patience = PATIENCE;
        match self.find_key() {
            Match::None => {}
            Match::LookAlike(slot) => self.found.flag(slot, KeyFlaw::LookAlike),
            Match::Exact(place) => {
                let slot = place.slot();
                if slot == UNWATCHED {
                    return;
                } else if self.found.has(slot) {
                    return self.found.flag(slot, KeyFlaw::Duplicate);
                } else if self.draft.has_escapes {
                    self.found.flag(slot, KeyFlaw::Escaped);
                }
                self.position.value = place;
            }
        }
    }

    fn find_key(&mut self) -> Match {
        let (draft, object) = (self.draft, self.position.inside);
        let free = self.found.split().1.get_mut(1..).unwrap_or_default();
        let Some((name, space)) = free
            .get_mut(..2 * draft.horizon)
            .and_then(|free| free.split_at_mut_checked(draft.len.min(draft.horizon)))
        else {
            self.found.ran_out = true;
            return Match::None;
        };
        // A key past the horizon matters only if a NUL ends it early.
        let is_whole = draft.wants_more();
        let exact = (is_whole && !draft.has_lone_surrogate()).then_some(&*name);
        match fold_in(name, space) {
            Some(folded) if is_whole || name.contains(&0) => {
                self.trees.at(object).find(object, exact, folded)
            }
            _ => Match::None,
        }
    }
}

impl Reader<'_> {
    /// Runs the loop from `at`, over as many windows as it takes. Returns where it got stuck.
    #[inline]
    fn read_structure(&mut self, chunk: &[u8], mut at: usize, view: &mut View) -> usize {
        loop {
            let mut text = &[][..];
            if at >= view.stale_from {
                (text, *view) = self.next_view(chunk, at);
            }
            let (backend, start) = (self.backend, at.wrapping_add(view.shift));
            self.window_used = if backend.uses(Accelerator::Tokens) {
                backend.run(Read::<true> { reader: self, text, start })
            } else {
                run_portably(Read::<false> { reader: self, text, start })
            };
            at = self.window_used.wrapping_sub(view.shift);
            // Blocks come first, since they need no window.
            if at < view.stale_from || self.position.patience == 0 {
                return at;
            }
        }
    }

    /// What to copy next. It goes after the values in the window while there is room, so that those
    /// need not move.
    #[inline]
    fn next_view<'c>(&mut self, chunk: &'c [u8], at: usize) -> (&'c [u8], View) {
        /// Of a long text, more might be copied in vain, since an accelerator reads it in place.
        const PORTION: usize = 384;
        /// A token that starts this near to the end of the window may be cut.
        const MARGIN: usize = 64;

        let rest = chunk.get(at..).unwrap_or_default();
        let mut start = self.window_used.next_multiple_of(64);
        if start + rest.len() < WINDOW_LEN {
            return (rest, View { shift: start.wrapping_sub(at), stale_from: usize::MAX });
        } else if start + PORTION >= WINDOW_LEN {
            self.found.evacuate();
            start = 0;
        }
        let shift = start.wrapping_sub(at);
        match rest.split_at_checked(PORTION) {
            Some((portion, [_, ..])) => {
                (portion, View { shift, stale_from: at + PORTION - MARGIN })
            }
            _ => (rest, View { shift, stale_from: usize::MAX }),
        }
    }
}

/// Copies any `text` to `start` in the window, and runs the loop from there.
struct Read<'r, 'a, const FAST: bool> {
    reader: &'r mut Reader<'a>,
    text: &'r [u8],
    start: usize,
}

impl<const FAST: bool> Kernel for Read<'_, '_, FAST> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Reader { found, trees, position, .. } = self.reader;
        let Some((entries, memory, stack)) = found.workspace() else { return self.start };
        if !self.text.is_empty() {
            window::fill(simd, memory, self.start, self.text);
        }
        let (window, inside) = (Window(memory), position.inside);
        let mut structure = Structure::<FAST> { window, stack, entries, trees, position, inside };
        let Err(Stuck(at, next)) = structure.read(simd, self.start);
        position.next = next;
        at
    }
}
