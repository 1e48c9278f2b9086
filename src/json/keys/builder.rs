//! Writes a [`KeyTree`].

use super::*;
use crate::json::fold::fold;
use crate::json::found::{GRAFT, UNWATCHED};

/// Its methods return `None` when the memory runs out.
pub struct KeyTreeBuilder<'a> {
    root: Slot,
    buckets: &'a mut Buckets,
    keys: &'a mut [Key],
    text: &'a mut [u8],
    key_count: usize,
    text_len: usize,
}

impl<'a> KeyTreeBuilder<'a> {
    /// The bytes before the text, in a tree with room for this many keys.
    pub const fn text_offset(keys: usize) -> usize {
        size_of::<Buckets>() + keys * size_of::<Key>()
    }

    /// The bytes that a key adds to the text.
    pub fn text_len(name: &str) -> usize {
        name.len() + if folds_by_case(name) { 0 } else { fold(name).map(char::len_utf8).sum() }
    }

    /// Starts a tree with room for this many keys. Their slots count up from `root`.
    pub fn new(root: Slot, keys: usize, memory: &'a mut [u8]) -> Option<Self> {
        let (buckets, rest) = memory.split_at_mut_checked(size_of::<Buckets>())?;
        let (keys, text) = rest.split_at_mut_checked(keys * size_of::<Key>())?;
        buckets.fill(u8::MAX);
        keys.fill(0);
        let (buckets, keys) =
            (buckets.as_chunks_mut().0.first_chunk_mut()?, keys.as_chunks_mut().0);
        Some(Self { root, buckets, keys, text, key_count: 0, text_len: 0 })
    }

    /// Watches a member of `parent`, unless that is watched already. Returns its slot.
    pub fn watch(&mut self, parent: Slot, name: &str) -> Option<Slot> {
        self.open(parent);
        self.insert(parent, name, self.root + 1 + self.key_count)
    }

    /// Watches the member of `parent` whose own members come from another tree. It must come last.
    pub fn watch_graft(&mut self, parent: Slot, name: &str) -> Option<Slot> {
        self.insert(parent, name, GRAFT).inspect(|&slot| self.open(slot))
    }

    /// Watches the members of a key's value.
    fn open(&mut self, slot: Slot) {
        if let Some(key) = self.keys.iter_mut().find(|key| place(key) == Place::of(slot)) {
            PLACE.set(key, Place::parent(slot).0 as usize);
        }
    }

    /// Lets a member of `parent` pass although it looks like a watched one, and returns its slot if
    /// it is watched itself. All keys to watch must have been added.
    pub fn allow(&mut self, parent: Slot, name: &str) -> Option<Slot> {
        if parent == UNWATCHED { Some(UNWATCHED) } else { self.insert(parent, name, UNWATCHED) }
    }

    fn insert(&mut self, parent: Slot, name: &str, slot: Slot) -> Option<Slot> {
        let text_len = self.text_len;
        let spelled = self.push_text(name.chars())?;
        let folded = if folds_by_case(name) { spelled } else { self.push_text(fold(name))? };
        let tree = KeyTree { buckets: self.buckets, keys: self.keys, text: self.text };
        if let Match::Exact(known) =
            tree.find(Place::parent(parent), Some(name.as_bytes()), folded.of(tree.text))
        {
            self.text_len = text_len;
            return Some(known.slot());
        }
        let len = folded.len as usize;
        let first = &mut self.buckets[bucket_of(folded.of(self.text))];
        let key = self.keys.get_mut(self.key_count)?;
        if folds_by_case(name) && name.len() < COPY_LEN && !name.contains('"') {
            key.iter_mut().zip(name.bytes().chain([b'"'])).for_each(|(copy, byte)| *copy = byte);
        }
        NAME.set(key, spelled.start as usize);
        NAME_LEN.set(key, name.len());
        FOLDS_BY_CASE.set(key, folds_by_case(name).into());
        FOLDED_LEN.set(key, len);
        PARENT.set(key, Place::parent(parent).0 as usize);
        NEXT.set(key, u16::from_le_bytes(*first).into());
        PLACE.set(key, Place::of(slot).0 as usize);
        *first = u16::try_from(self.key_count).ok()?.to_le_bytes();
        self.key_count += 1;
        Some(slot)
    }

    pub fn push_text(&mut self, text: impl Iterator<Item = char>) -> Option<Span> {
        let start = self.text_len;
        for character in text {
            let free = self.text.get_mut(self.text_len..self.text_len + character.len_utf8())?;
            self.text_len += character.encode_utf8(free).len();
        }
        u32::try_from(self.text_len).ok()?;
        Some(Span::new(start, self.text_len - start))
    }
}

/// Whether folding changes no more than the case of ASCII letters.
fn folds_by_case(name: &str) -> bool {
    name.is_ascii() && !name.contains('\0')
}
