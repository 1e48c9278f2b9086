//! What the reader has found: an entry for each watched key, and the text of the values.
//!
//! A value stays in the window until that is needed again, and is then moved to the free
//! [memory]. A string is unescaped, and stands between quotes.

use super::memory::{self, Entries, Entry, SCRATCH_LEN, Stack, WINDOW_LEN, WindowMemory};
use crate::field::Field;
use crate::words::rarely;

/// The index of a watched key's entry.
pub type Slot = usize;

/// Takes the values of all keys that are not watched, which saves the reader a branch.
pub const UNWATCHED: Slot = 0;

/// The text as a whole.
pub const TOP: Slot = 1;

/// The last slot of the first [`KeyTree`](super::KeyTree). The keys under it come from a second
/// tree, which may be chosen as late as when the reader gets there.
pub const GRAFT: Slot = 18;

const START: Field<0, 4> = Field;
const LEN: Field<4, 2> = Field;
const KIND: Field<6, 1> = Field;
const KEY_FLAW: Field<7, 1> = Field;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Kind {
    Absent,
    Null,
    Object,
    Array,
    Boolean,
    Number,
    /// A string that is known to be printable ASCII without escapes.
    Plain,
    String,
    /// A string with a lone surrogate, which its text leaves out.
    Broken,
    /// A string past the length at which the reader stops to look at it.
    Overlong,
}

impl Kind {
    #[inline]
    fn of(entry: &Entry) -> Self {
        use Kind::*;
        static KINDS: [Kind; 16] = {
            let mut kinds = [Absent; 16];
            *kinds.first_chunk_mut().unwrap() =
                [Absent, Null, Object, Array, Boolean, Number, Plain, String, Broken, Overlong];
            kinds
        };
        KINDS[KIND.get(entry) % 16]
    }

    #[inline]
    pub fn is_string(self) -> bool {
        self >= Self::Plain
    }

    #[inline]
    fn has_text(self) -> bool {
        self >= Self::Boolean
    }
}

/// Why parsers might disagree on a key's value. Of several, the last in this order is noted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum KeyFlaw {
    Escaped = 1,
    LookAlike,
    Duplicate,
}

/// A range of the text.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, len: usize) -> Self {
        Self { start: start as u32, len: len as u32 }
    }

    /// A string's span, with its quotes.
    #[inline]
    pub fn quoted(self) -> Self {
        Self { start: self.start.wrapping_sub(1), len: self.len + 2 }
    }

    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        let start = self.start as usize;
        text.get(start..start.wrapping_add(self.len as usize)).unwrap_or_else(|| {
            rarely();
            &[]
        })
    }
}

/// The value of a watched key.
#[derive(Clone, Copy)]
pub struct Value {
    pub kind: Kind,
    /// As much of a string or a scalar as was kept.
    pub span: Span,
}

pub struct Found<'a> {
    entries: &'a mut Entries,
    /// The scratch, the kept values and the free memory.
    text: &'a mut [u8],
    /// Where the free memory starts.
    used: usize,
    /// The slots that the trees so far have.
    slots: usize,
    /// The most bytes that are kept of a value.
    pub value_limit: usize,
    /// Whether any key has a flaw.
    pub has_flaws: bool,
    /// Some text was lost for lack of memory.
    pub ran_out: bool,
}

impl<'a> Found<'a> {
    /// The entries that are emptied in advance, since that takes only a few wide stores.
    const READY: usize = 24;

    #[inline]
    pub(super) fn new(memory: &'a mut [u8]) -> Option<Self> {
        let (entries, text) = memory::divide(memory)?;
        let mut found = Self {
            entries,
            text,
            used: 0,
            slots: 0,
            value_limit: 0,
            has_flaws: false,
            ran_out: false,
        };
        found.clear();
        Some(found)
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.entries[..Self::READY].fill(Entry::default());
        (self.used, self.slots, self.has_flaws) = (SCRATCH_LEN, GRAFT + 1, false);
    }

    /// Adds the slots of the tree under [`GRAFT`].
    #[inline]
    pub(super) fn add_slots(&mut self, count: usize) {
        self.slots = GRAFT + 1 + count;
        if let Some(more @ [_, ..]) = self.entries.get_mut(Self::READY..self.slots) {
            more.fill(Entry::default());
        }
    }

    #[inline]
    pub(super) fn workspace(&mut self) -> Option<(&mut Entries, &mut WindowMemory, &mut Stack)> {
        memory::scratch(self.text).map(|(window, stack)| (&mut *self.entries, window, stack))
    }

    #[inline]
    pub fn kind(&self, slot: Slot) -> Kind {
        self.value(slot).kind
    }

    #[inline]
    pub fn has(&self, slot: Slot) -> bool {
        is_taken(self.entries, slot)
    }

    #[inline]
    pub fn value(&self, slot: Slot) -> Value {
        let entry = self.entries.get(slot).unwrap_or(&[0; _]);
        Value { kind: Kind::of(entry), span: Span::new(START.get(entry), LEN.get(entry)) }
    }

    #[inline]
    pub fn text(&self, span: Span) -> &[u8] {
        span.of(self.text)
    }

    pub fn key_flaw(&self, slot: Slot) -> Option<KeyFlaw> {
        let flaws = [KeyFlaw::Escaped, KeyFlaw::LookAlike, KeyFlaw::Duplicate];
        flaws.get(KEY_FLAW.get(self.entries.get(slot)?).checked_sub(1)?).copied()
    }

    pub(super) fn flag(&mut self, slot: Slot, flaw: KeyFlaw) {
        if let Some(entry) = self.entries.get_mut(slot) {
            KEY_FLAW.set(entry, KEY_FLAW.get(entry).max(flaw as usize));
        }
        self.has_flaws = true;
    }

    /// Keeps a value of `len` bytes, which stands in the free memory after room for a quote.
    pub(super) fn keep_value(&mut self, slot: Slot, kind: Kind, len: usize) {
        let len = len.min(self.value_limit);
        let quoted = self.keep(len + 2);
        if let Some([first, .., last]) = self.text_mut(quoted) {
            (*first, *last) = (b'"', b'"');
        }
        note(self.entries, slot, kind, Span::new(quoted.start as usize + 1, len));
    }

    pub fn kept(&self) -> &[u8] {
        self.text
    }

    /// The memory in use, and the free memory after it.
    #[inline]
    pub fn split(&mut self) -> (&[u8], &mut [u8]) {
        let (used, free) = self.text.split_at_mut_checked(self.used).unwrap_or_default();
        (used, free)
    }

    /// Takes the first `len` bytes of the free memory into use.
    #[inline]
    pub fn keep(&mut self, len: usize) -> Span {
        let span = Span::new(self.used, len);
        self.ran_out |= self.used + len > self.text.len();
        self.used = self.text.len().min(self.used + len);
        span
    }

    /// Keeps a copy of `bytes`.
    pub fn append(&mut self, bytes: &[u8]) -> Span {
        let span = self.keep(bytes.len());
        self.text_mut(span).into_iter().flatten().zip(bytes).for_each(|(copy, &byte)| *copy = byte);
        span
    }

    /// The kept bytes of `span`, to change.
    #[inline]
    pub fn text_mut(&mut self, span: Span) -> Option<&mut [u8]> {
        self.text.get_mut(span.start as usize..span.start as usize + span.len as usize)
    }

    /// Gives up the memory in use, and the free memory after it.
    #[inline]
    pub fn freeze(&mut self) -> (&'a [u8], &'a mut [u8]) {
        let text = core::mem::take(&mut self.text);
        let (used, free) = text.split_at_mut_checked(self.used).unwrap_or_default();
        (used, free)
    }

    /// Moves the values out of the window, so that it can be filled again.
    #[inline(never)]
    pub(super) fn evacuate(&mut self) {
        for slot in TOP..self.slots {
            let Value { kind, span } = self.value(slot);
            if kind.has_text() && (span.start as usize) < WINDOW_LEN {
                let (used, free) = self.split();
                let bytes = span.of(used);
                let len = bytes.len().min(free.len().saturating_sub(1));
                if let Some((space, bytes)) = free.get_mut(1..=len).zip(bytes.get(..len)) {
                    space.copy_from_slice(bytes);
                }
                self.keep_value(slot, kind, span.len as usize);
            }
        }
    }
}

#[inline]
pub fn note(entries: &mut Entries, slot: Slot, kind: Kind, span: Span) {
    if let Some(entry) = entries.get_mut(slot) {
        KIND.set(entry, kind as usize);
        if kind.has_text() {
            START.set(entry, span.start as usize);
            LEN.set(entry, span.len as usize);
        }
    }
}

/// Whether the key of this slot has had a value already.
#[inline]
pub fn is_taken(entries: &Entries, slot: Slot) -> bool {
    entries.get(slot).is_some_and(|entry| KIND.get(entry) != 0)
}
