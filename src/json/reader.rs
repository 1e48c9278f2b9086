//! Takes a text chunk by chunk. It runs the [loop](super::structure) over the window, and deals
//! with whatever makes that stop.

use fearless_simd::Simd;

use super::draft::Draft;
use super::fold::fold_in;
use super::found::{Entry, Found, GRAFT, KeyFlaw, Kind, Slot, Span, UNWATCHED, is_taken, note};
use super::keys::{KeyTree, Match, Member};
use super::position::{Level, Next, PATIENCE, Position, Stack, UNWATCHED_OBJECT};
use super::scalar::Scalar;
use super::string::{Character, Step};
use super::structure::{Structure, Trees};
use super::window::{self, Window};
use super::{Error, ErrorKind, skip};
use crate::backend::{Accelerator, Backend, Kernel};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How much a reader keeps.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The most keys that a tree under [`GRAFT`] has.
    pub grafted_keys: usize,
    /// The bytes of the longest key that can look like a watched one.
    pub key_len: usize,
    /// The bytes of a value.
    pub value_len: usize,
    /// The one slot whose string is kept with its escapes.
    pub verbatim: Slot,
}

impl Limits {
    /// The memory that a reader needs, if this many watched keys have a string or a scalar.
    pub fn memory_len(&self, values: usize) -> usize {
        let entries = (GRAFT + 1 + self.grafted_keys) * size_of::<Entry>();
        let text = window::MEMORY_LEN + values * (self.value_len + 2) + 2 * (self.key_len + 2);
        size_of::<Stack>() + entries + text
    }
}

pub struct Reader<'a> {
    pub found: Found<'a>,
    stack: &'a mut Stack,
    trees: Trees<'a>,
    position: Position,
    token: Token,
    draft: Draft,
    /// The offset in the window before which values may lie.
    window_used: usize,
    /// The offset of the next chunk in the text.
    offset: u64,
    error: Option<Error>,
    limits: Limits,
    backend: Backend,
}

/// What is being read a byte at a time.
#[derive(Clone, Copy)]
enum Token {
    None,
    /// A key or a value, as the position tells.
    String(Character),
    Scalar(Scalar),
    /// With the bytes that it still lacks.
    ByteOrderMark(&'static [u8]),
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
        limits: Limits,
        backend: Backend,
        memory: &'a mut [u8],
    ) -> Option<Self> {
        let (stack, rest) = memory.split_at_mut_checked(size_of::<Stack>())?;
        let entries_len = (GRAFT + 1 + limits.grafted_keys) * size_of::<Entry>();
        let (entries, text) = rest.split_at_mut_checked(entries_len)?;
        (text.len() >= window::MEMORY_LEN).then_some(())?;
        Some(Self {
            found: Found::new(entries.as_chunks_mut().0, text, limits.value_len),
            stack: stack.as_chunks_mut().0.first_chunk_mut()?,
            trees: Trees { both: [tree, KeyTree::EMPTY], graft: None },
            position: Position::START,
            token: Token::None,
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
        let (entries, text) = (&mut self.found.entries, &mut self.found.text);
        self.found =
            Found::new(core::mem::take(entries), core::mem::take(text), self.limits.value_len);
        (self.position, self.token, self.trees.graft) = (Position::START, Token::None, None);
        (self.window_used, self.offset, self.error) = (0, 0, None);
    }

    /// Watches the keys of `tree` under [`GRAFT`].
    #[inline]
    pub fn graft(&mut self, tree: KeyTree<'a>) {
        self.found.add_slots(tree.slots());
        self.trees.both[1] = tree;
        self.trees.graft = Some(if tree.slots() == 0 { UNWATCHED } else { GRAFT } as Level);
    }

    /// Reads the next chunk. After an error, the rest of the text is ignored.
    ///
    /// `at_graft` must call [`graft`](Self::graft). It runs if the reader gets there without a tree.
    #[inline]
    pub fn feed(&mut self, chunk: &[u8], at_graft: impl FnMut(&mut Self)) {
        if self.error.is_none()
            && let Err(error) = self.read(chunk, at_graft)
        {
            self.error = Some(Error { offset: self.offset + error.offset, ..error });
        }
        self.offset += chunk.len() as u64;
    }

    /// Says whether all that was fed is one JSON text.
    #[inline]
    pub fn finish(&mut self) -> Result<(), Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        if let Token::Scalar(scalar) = self.token {
            self.end_scalar(scalar);
        }
        match self.token {
            Token::None if self.position.is_at_end() => Ok(()),
            _ => Err(Error { kind: ErrorKind::CutShort, offset: self.offset }),
        }
    }

    #[inline]
    fn read(&mut self, chunk: &[u8], mut at_graft: impl FnMut(&mut Self)) -> Result<(), Error> {
        let (mut at, mut view) = (0, View::default());
        while at < chunk.len() {
            match self.token {
                Token::None => {}
                Token::String(character) => at = self.read_string(character, chunk, at)?,
                Token::Scalar(scalar) => at = self.read_scalar(scalar, chunk, at)?,
                Token::ByteOrderMark(lacking) => at = self.read_mark(lacking, chunk, at)?,
            }
            if at == chunk.len() {
                break;
            }
            at = self.backend.run(ReadStructure { reader: self, chunk, at, view: &mut view });
            let Some(&byte) = chunk.get(at) else { break };
            match (self.position.next, byte) {
                (Next::Key | Next::Value, b'"') => {
                    self.start_string();
                    at += 1;
                }
                (Next::Separator, b',') if self.position.depth > 0 => {
                    at = self.try_blocks(chunk, at)
                }
                (Next::Value, b'{') if self.awaits_graft() => at_graft(self),
                (Next::Value, b'{' | b'[') => return Err(ErrorKind::TooDeep.at(at)),
                (Next::Value, 0xef) if self.offset == 0 && at == 0 => {
                    self.token = Token::ByteOrderMark(BYTE_ORDER_MARK);
                }
                (Next::Value, _) => {
                    (self.token, self.draft) = (Token::Scalar(Scalar::Start), self.value_draft());
                }
                _ => return Err(ErrorKind::Syntax.at(at)),
            }
        }
        Ok(())
    }

    fn awaits_graft(&self) -> bool {
        usize::from(self.position.member.inside) == GRAFT && self.trees.graft.is_none()
    }

    #[inline(never)]
    fn try_blocks(&mut self, chunk: &[u8], comma: usize) -> usize {
        self.position.patience = PATIENCE;
        if !self.position.is_unwatched() || !self.backend.uses(Accelerator::Blocks) {
            return comma;
        }
        skip::blocks(self.backend, chunk, comma, &mut self.position, self.stack)
    }

    #[cold]
    fn read_mark(
        &mut self,
        lacking: &'static [u8],
        chunk: &[u8],
        at: usize,
    ) -> Result<usize, Error> {
        let mut rest = lacking;
        for (at, byte) in chunk.iter().enumerate().skip(at).take(lacking.len()) {
            rest = rest.strip_prefix(&[*byte]).ok_or(ErrorKind::Syntax.at(at))?;
        }
        self.token = if rest.is_empty() { Token::None } else { Token::ByteOrderMark(rest) };
        Ok(at + lacking.len() - rest.len())
    }

    #[inline(never)]
    fn read_scalar(&mut self, mut scalar: Scalar, chunk: &[u8], at: usize) -> Result<usize, Error> {
        let (mut draft, (_, space)) = (self.draft, self.found.split());
        let mut end = at;
        while let Some((&byte, further)) =
            chunk.get(end).and_then(|byte| Some((byte, scalar.step(*byte)?)))
        {
            if draft.wants_more() {
                draft.push(byte, space);
            }
            (scalar, end) = (further, end + 1);
        }
        (self.token, self.draft) = (Token::Scalar(scalar), draft);
        if end < chunk.len() {
            self.end_scalar(scalar).ok_or(ErrorKind::Syntax.at(end))?;
        }
        Ok(end)
    }

    fn end_scalar(&mut self, scalar: Scalar) -> Option<()> {
        scalar.kind().map(|kind| self.end_value(kind))
    }

    fn start_string(&mut self) {
        self.token = Token::String(Character::Start);
        self.draft = match self.position.next {
            Next::Key if self.position.level == UNWATCHED_OBJECT => Draft::default(),
            Next::Key => Draft::up_to(self.limits.key_len + 1),
            _ => self.value_draft(),
        };
    }

    fn value_draft(&self) -> Draft {
        let is_watched = usize::from(self.position.member.slot) != UNWATCHED;
        // An escape adds up to four bytes, and the length must fit its entry.
        Draft::up_to(if is_watched { usize::from(u16::MAX) - 4 } else { 0 })
    }

    /// Reads to the end of the string or of the chunk, and returns the offset after that.
    #[inline(never)]
    fn read_string(
        &mut self,
        mut character: Character,
        chunk: &[u8],
        mut at: usize,
    ) -> Result<usize, Error> {
        let is_key = self.position.next == Next::Key;
        let is_verbatim = !is_key && usize::from(self.position.member.slot) == self.limits.verbatim;
        let (mut draft, (_, free)) = (self.draft, self.found.split());
        // The first byte is for the opening quote.
        let space = free.get_mut(1..).unwrap_or_default();
        let is_closed = loop {
            if !draft.wants_more() && character == Character::Start {
                at = skip::text(self.backend, chunk, at);
            }
            let Some(&byte) = chunk.get(at) else { break false };
            let step = character.step(byte).map_err(|kind| kind.at(at))?;
            at += 1;
            match step {
                Step::ClosingQuote => break true,
                _ if !draft.wants_more() => {}
                _ if is_verbatim => draft.push(byte, space),
                Step::Byte(byte) => draft.push(byte, space),
                Step::Escape(unit) => draft.push_escape(unit, space),
                Step::Nothing => {}
            }
        };
        (self.token, self.draft) = (Token::String(character), draft);
        match (is_closed, is_key) {
            (false, _) => {}
            (true, true) => self.end_key(),
            (true, false) if draft.has_lone_surrogate() => self.end_value(Kind::Broken),
            (true, false) => self.end_value(Kind::String),
        }
        Ok(at)
    }

    fn end_value(&mut self, kind: Kind) {
        (self.token, self.position.next) = (Token::None, Next::Separator);
        let slot = self.position.member.slot.into();
        if slot == UNWATCHED {
            return;
        }
        let quote = usize::from(kind.is_string());
        let len = self.draft.len.min(self.limits.value_len) + 2 * quote;
        if let (true, Some([first, .., last])) =
            (kind.is_string(), self.found.split().1.get_mut(..len))
        {
            (*first, *last) = (b'"', b'"');
        }
        let start = self.found.keep(len).start as usize + quote;
        note(self.found.entries, slot, kind, Span::new(start, self.draft.len));
    }

    fn end_key(&mut self) {
        (self.token, self.position.next) = (Token::None, Next::Colon);
        self.position.member = Member::UNWATCHED;
        if self.position.level == UNWATCHED_OBJECT {
            return;
        }
        self.position.patience = PATIENCE;
        match self.find_key() {
            Match::None => {}
            Match::LookAlike(slot) => self.found.flag(slot, KeyFlaw::LookAlike),
            Match::Exact(member) => {
                let slot = member.slot.into();
                if is_taken(self.found.entries, slot) {
                    return self.found.flag(slot, KeyFlaw::Duplicate);
                } else if self.draft.has_escapes {
                    self.found.flag(slot, KeyFlaw::Escaped);
                }
                self.position.member = member;
            }
        }
    }

    fn find_key(&mut self) -> Match {
        let (draft, level) = (self.draft, self.position.level);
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
                self.trees.at(level).find(level.into(), exact, folded)
            }
            _ => Match::None,
        }
    }
}

/// Runs the loop from `at`, over as many windows as it takes, and gives the offset where it stops.
struct ReadStructure<'r, 'a> {
    reader: &'r mut Reader<'a>,
    chunk: &'r [u8],
    at: usize,
    view: &'r mut View,
}

impl Kernel for ReadStructure<'_, '_> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Self { reader, chunk, mut at, view } = self;
        loop {
            if at >= view.stale_from {
                *view = reader.fill_window(simd, chunk, at);
            }
            let Some(memory) = reader.found.text.first_chunk() else { return at };
            let mut structure = Structure {
                window: Window(memory),
                stack: reader.stack,
                entries: reader.found.entries,
                trees: &reader.trees,
                position: reader.position,
                at: at.wrapping_add(view.shift),
                skips_scalars: reader.backend.uses(Accelerator::Tokens),
            };
            structure.read(simd);
            (reader.position, reader.window_used) = (structure.position, structure.at);
            at = structure.at.wrapping_sub(view.shift);
            if at < view.stale_from {
                return at;
            }
        }
    }
}

impl Reader<'_> {
    /// Adds to the window while that has room, so that the values in it need not move.
    #[inline(always)]
    fn fill_window<S: Simd>(&mut self, simd: S, chunk: &[u8], at: usize) -> View {
        /// Of a long text, more might be copied in vain, since an accelerator reads it in place.
        const PORTION: usize = 384;
        /// A token that starts this near to the end of the window may be cut.
        const MARGIN: usize = 64;

        let rest = chunk.get(at..).unwrap_or_default();
        let mut start = self.window_used.next_multiple_of(64);
        if start + rest.len().min(PORTION) >= window::LEN {
            self.found.evacuate();
            start = 0;
        }
        let (text, stale_from) = match rest.get(..PORTION) {
            Some(portion) if start + rest.len() >= window::LEN => (portion, at + PORTION - MARGIN),
            _ => (rest, usize::MAX),
        };
        let extra_stops = if self.backend.uses(Accelerator::Tokens) { 0 } else { u64::MAX };
        let memory = self.found.text.first_chunk_mut();
        let filled = memory.and_then(
            #[inline(always)]
            |memory| window::fill(simd, memory, start, text, extra_stops),
        );
        debug_assert!(filled.is_some());
        View { shift: start.wrapping_sub(at), stale_from }
    }
}
