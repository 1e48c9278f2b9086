//! The keys worth finding: a tree of member names, stored as a small hash table.
//!
//! A key and its look-alikes share a signature, so one look-up finds either. The tree is plain
//! data without pointers, which lets it live in any memory.

use bytemuck::{Pod, Zeroable};

use super::fold::fold;
use crate::words;

/// An index into a tree's keys.
pub type KeyId = u16;

/// The object that a tree describes. It is no one's child, so it also ends a chain of keys.
pub const ROOT: KeyId = 0;

/// The first key of each hash chain.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Slots([[u8; 2]; 64]);

/// A range of a tree's text.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Span {
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Key {
    signature: u32,
    parent: KeyId,
    next: KeyId,
    spelled: Span,
    folded: Span,
    /// Two sets of bits for the tree's owner: what this key's value is, and what lies below it.
    pub own: u32,
    pub below: u32,
}

#[derive(Clone, Copy)]
pub struct KeyTree<'a> {
    pub slots: &'a Slots,
    pub keys: &'a [Key],
    pub text: &'a [u8],
}

#[derive(Clone, Copy)]
pub enum Match {
    Exact(KeyId),
    LookAlike(KeyId),
}

impl<'a> KeyTree<'a> {
    pub const EMPTY: Self = Self { slots: &Slots([[0; 2]; 64]), keys: &[], text: &[] };

    /// Looks up a member of `parent`. ASCII letters in `folded` may be of either case.
    ///
    /// An exact match wins over a look-alike, and an earlier look-alike over a later one.
    #[inline(always)]
    pub fn find(&self, parent: KeyId, spelled: Option<&[u8]>, folded: &[u8]) -> Option<Match> {
        let signature = signature(folded);
        let mut id = KeyId::from_ne_bytes(self.slots.0[slot(parent, signature)]);
        let mut found = None;
        while id != ROOT {
            let key = self.key(id)?;
            if key.signature == signature && key.parent == parent {
                if let Some(spelled) = spelled
                    && words::equal(spelled, self.text(key.spelled))
                {
                    return Some(Match::Exact(id));
                }
                if folded.eq_ignore_ascii_case(self.text(key.folded)) {
                    found = Some(Match::LookAlike(id));
                }
            }
            id = key.next;
        }
        found
    }

    #[inline(always)]
    pub fn key(&self, id: KeyId) -> Option<&'a Key> {
        self.keys.get(usize::from(id))
    }

    pub fn name(&self, id: KeyId) -> &'a [u8] {
        self.key(id).map_or(&[], |key| self.text(key.spelled))
    }

    /// The names of the keys that lead from the root to `id`.
    pub fn path(self, id: KeyId) -> impl Iterator<Item = &'a [u8]> {
        let upwards = core::iter::successors(Some(id), move |&id| Some(self.key(id)?.parent))
            .take_while(|&id| id != ROOT);
        let depth = upwards.clone().count();
        (0..depth).rev().filter_map(move |up| upwards.clone().nth(up)).map(move |id| self.name(id))
    }

    #[inline(always)]
    pub fn text(&self, span: Span) -> &'a [u8] {
        let start = span.start as usize;
        self.text.get(start..start.wrapping_add(span.len as usize)).unwrap_or_default()
    }
}

/// A folded key's length and three of its bytes, less the bit that tells ASCII cases apart.
#[inline(always)]
fn signature(key: &[u8]) -> u32 {
    let (Some(&first), Some(&middle), Some(&last)) =
        (key.first(), key.get(key.len() / 2), key.last())
    else {
        return 0;
    };
    u32::from_le_bytes([key.len() as u8, first, middle, last]) | 0x2020_2000
}

#[inline(always)]
fn slot(parent: KeyId, signature: u32) -> usize {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    (signature.wrapping_add(parent.into()).wrapping_mul(GOLDEN_RATIO) >> 26) as usize
}

/// Fills zeroed memory with a tree. Its methods return `None` when that memory runs out.
pub struct KeyTreeBuilder<'a> {
    slots: &'a mut Slots,
    keys: &'a mut [Key],
    text: &'a mut [u8],
    last_key: KeyId,
    text_len: u32,
}

impl<'a> KeyTreeBuilder<'a> {
    pub fn new(slots: &'a mut Slots, keys: &'a mut [Key], text: &'a mut [u8]) -> Self {
        Self { slots, keys, text, last_key: ROOT, text_len: 0 }
    }

    /// Adds a member to `parent`, unless it is there. Ids count up from [`ROOT`].
    pub fn insert(&mut self, parent: KeyId, name: &str) -> Option<KeyId> {
        let text_len = self.text_len;
        let (spelled, folded) = (self.push_text(name.chars())?, self.push_text(fold(name))?);
        let tree = KeyTree { slots: self.slots, keys: self.keys, text: self.text };
        if let Some(Match::Exact(id)) = tree.find(parent, Some(name.as_bytes()), tree.text(folded))
        {
            self.text_len = text_len;
            return Some(id);
        }
        let signature = signature(tree.text(folded));
        let id = self.last_key.checked_add(1)?;
        let head = &mut self.slots.0[slot(parent, signature)];
        let next = KeyId::from_ne_bytes(*head);
        *self.keys.get_mut(usize::from(id))? =
            Key { signature, parent, next, spelled, folded, own: 0, below: 0 };
        (*head, self.last_key) = (id.to_ne_bytes(), id);
        Some(id)
    }

    pub fn key_mut(&mut self, id: KeyId) -> Option<&mut Key> {
        self.keys.get_mut(usize::from(id))
    }

    pub fn push_text(&mut self, text: impl Iterator<Item = char>) -> Option<Span> {
        let start = self.text_len;
        for character in text {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                *self.text.get_mut(self.text_len as usize)? = byte;
                self.text_len = self.text_len.checked_add(1)?;
            }
        }
        Some(Span { start, len: self.text_len - start })
    }
}
