//! What the reader has found: an entry for each watched key, and the text of the values.
//!
//! ```text
//! text    | window | kept values | free |
//! ```
//!
//! A value stays in the window until that is needed again, and is then moved behind it. A string
//! is unescaped, and stands between quotes.

use super::window;
use crate::field::Field;

/// The index of a watched key's entry.
pub type Slot = usize;

/// Takes all that is not watched, which saves the reader a branch.
pub const UNWATCHED: Slot = 0;

/// The text as a whole.
pub const TOP: Slot = 1;

/// The last slot of the first [`KeyTree`](super::KeyTree). The keys under it come from a second
/// tree, which may be chosen as late as when the reader gets there.
pub const GRAFT: Slot = 18;

pub type Entry = [u8; 8];

const START: Field<0, 4> = Field;
const LEN: Field<4, 2> = Field;
const KIND: Field<6, 1> = Field;
const KEY_FLAW: Field<7, 1> = Field;

#[derive(Clone, Copy, PartialEq, Eq)]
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
}

impl Kind {
    #[inline]
    pub fn is_string(self) -> bool {
        matches!(self, Self::Plain | Self::String | Self::Broken)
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
        text.get(start..start.wrapping_add(self.len as usize)).unwrap_or_default()
    }
}

/// The value of a watched key.
#[derive(Clone, Copy)]
pub struct Value {
    pub kind: Kind,
    /// As much of a string or a scalar as was kept.
    pub span: Span,
    /// Its whole length, up to `u16::MAX`.
    pub len: usize,
}

/// The entries and their text, to read.
#[derive(Clone, Copy, Default)]
pub struct Values<'a> {
    entries: &'a [Entry],
    pub text: &'a [u8],
}

impl<'a> Values<'a> {
    /// The text of a value that was kept whole.
    #[inline]
    pub fn text_of(&self, slot: Slot) -> Option<&'a [u8]> {
        let entry =
            self.entries.get(slot).filter(|entry| KIND.get(entry) > Kind::Array as usize)?;
        Some(Span::new(START.get(entry), LEN.get(entry)).of(self.text))
    }
}

pub struct Found<'a> {
    pub(super) entries: &'a mut [Entry],
    pub(super) text: &'a mut [u8],
    /// The slots that the trees so far have.
    slots: usize,
    /// Where the free part of the text starts.
    used: usize,
    /// The most bytes that are kept of a value.
    pub(super) value_limit: usize,
    /// Whether any key has a flaw.
    pub has_flaws: bool,
    /// Some text was lost for lack of memory.
    pub ran_out: bool,
}

impl<'a> Found<'a> {
    #[inline]
    pub(super) fn new(entries: &'a mut [Entry], text: &'a mut [u8], value_limit: usize) -> Self {
        let (slots, used) = (0, window::MEMORY_LEN);
        let mut found =
            Self { entries, text, slots, used, value_limit, has_flaws: false, ran_out: false };
        found.add_slots(GRAFT + 1);
        found
    }

    #[inline]
    pub(super) fn add_slots(&mut self, count: usize) {
        match self.entries.get_mut(self.slots..self.slots + count) {
            Some(added) => added.fill(Entry::default()),
            None => self.ran_out = true,
        }
        self.slots += count;
    }

    #[inline]
    pub fn kind(&self, slot: Slot) -> Kind {
        match self.entries.get(slot).map_or(0, |entry| KIND.get(entry)) {
            1 => Kind::Null,
            2 => Kind::Object,
            3 => Kind::Array,
            4 => Kind::Boolean,
            5 => Kind::Number,
            6 => Kind::Plain,
            7 => Kind::String,
            8 => Kind::Broken,
            _ => Kind::Absent,
        }
    }

    #[inline]
    pub fn has(&self, slot: Slot) -> bool {
        self.entries.get(slot).is_some_and(|entry| KIND.get(entry) != 0)
    }

    #[inline]
    pub fn value(&self, slot: Slot) -> Value {
        let entry = self.entries.get(slot).unwrap_or(&[0; _]);
        let len = LEN.get(entry);
        let span = Span::new(START.get(entry), len.min(self.value_limit));
        Value { kind: self.kind(slot), span, len }
    }

    #[inline]
    pub fn text(&self, span: Span) -> &[u8] {
        span.of(self.text)
    }

    pub fn key_flaw(&self, slot: Slot) -> Option<KeyFlaw> {
        let flaw = KEY_FLAW.get(self.entries.get(slot)?);
        [KeyFlaw::Escaped, KeyFlaw::LookAlike, KeyFlaw::Duplicate]
            .get(flaw.checked_sub(1)?)
            .copied()
    }

    /// Makes other text stand for a value.
    #[inline]
    pub fn replace(&mut self, slot: Slot, span: Span) {
        note(self.entries, slot, Kind::String, span);
    }

    /// The text so far, and the free memory after it.
    #[inline]
    pub fn split(&mut self) -> (&[u8], &mut [u8]) {
        let (text, free) = self.text.split_at_mut_checked(self.used).unwrap_or_default();
        (text, free)
    }

    /// Adds the first `len` bytes of the free memory to the text.
    #[inline]
    pub fn keep(&mut self, len: usize) -> Span {
        let span = Span::new(self.used, len);
        self.ran_out |= self.used + len > self.text.len();
        self.used = self.text.len().min(self.used + len);
        span
    }

    /// Adds a copy of `bytes` to the text.
    pub fn append(&mut self, bytes: &[u8]) -> Span {
        if let Some(space) = self.split().1.get_mut(..bytes.len()) {
            space.copy_from_slice(bytes);
        }
        self.keep(bytes.len())
    }

    pub fn values(&self) -> Values<'_> {
        Values { entries: self.entries, text: self.text }
    }

    /// Ends all changes. Also returns the free memory.
    #[inline]
    pub fn freeze(&mut self) -> (Values<'a>, &'a mut [u8]) {
        let text = core::mem::take(&mut self.text);
        let (text, free) = text.split_at_mut_checked(self.used).unwrap_or_default();
        let entries: &mut [Entry] = core::mem::take(&mut self.entries);
        (Values { entries, text }, free)
    }

    /// Moves the values out of the window, so that it can be filled again.
    #[inline(never)]
    pub(super) fn evacuate(&mut self) {
        for slot in TOP..self.slots {
            let Value { kind, span, .. } = self.value(slot);
            if kind as usize > Kind::Array as usize && (span.start as usize) < window::MEMORY_LEN {
                let quote = usize::from(kind.is_string());
                let (text, free) = self.split();
                let token = if kind.is_string() { span.quoted() } else { span }.of(text);
                let len = token.len();
                if let Some(space) = free.get_mut(..len) {
                    space.copy_from_slice(token);
                }
                let start = self.keep(len).start as usize + quote;
                self.entries.get_mut(slot).into_iter().for_each(|entry| START.set(entry, start));
            }
        }
    }
}

/// Notes the kind of a value, and where it is.
#[inline]
pub fn note(entries: &mut [Entry], slot: Slot, kind: Kind, span: Span) {
    if let Some(entry) = entries.get_mut(slot) {
        START.set(entry, span.start as usize);
        LEN.set(entry, span.len as usize);
        KIND.set(entry, kind as usize);
    }
}

/// Whether the key of this slot has had a value already.
#[inline]
pub fn is_taken(entries: &[Entry], slot: Slot) -> bool {
    entries.get(slot).is_none_or(|entry| KIND.get(entry) != 0)
}

impl Found<'_> {
    pub(super) fn flag(&mut self, slot: Slot, flaw: KeyFlaw) {
        if let Some(entry) = self.entries.get_mut(slot) {
            KEY_FLAW.set(entry, KEY_FLAW.get(entry).max(flaw as usize));
            self.has_flaws = true;
        }
    }
}
