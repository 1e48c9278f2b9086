//! The keys to watch: a tree of member names, stored as a hash table in plain bytes.
//!
//! ```text
//! buckets | keys | text
//! ```
//!
//! A key is hashed in its [folded](super::fold) form, so one look-up finds it or its look-alike.

use core::iter;

use fearless_simd::{prelude::*, u8x64};

use super::fold::fold;
use super::found::{GRAFT, Slot, Span, UNWATCHED};
use super::place::Place;
use crate::field::Field;
use crate::words::{self, rarely};

/// The index of the first key in each hash chain. An index past the last key ends a chain.
type Buckets = [[u8; 2]; 32];

/// Starts with a copy of a short ASCII name and its closing quote, for one vector comparison.
type Key = [u8; 64];

const COPY_LEN: usize = 40;
const NAME: Field<40, 4> = Field;
const NAME_LEN: Field<44, 4> = Field;
/// The folded name follows the name, unless that [serves as both](folds_by_case).
const FOLDED_LEN: Field<48, 4> = Field;
const FOLDS_BY_CASE: Field<52, 2> = Field;
const NEXT: Field<54, 2> = Field;
const PARENT: Field<56, 4> = Field;
const PLACE: Field<60, 4> = Field;

pub enum Match {
    None,
    Exact(Place),
    LookAlike(Slot),
}

pub enum Guess {
    /// Neither a watched key nor a look-alike.
    Other,
    Exact(Place),
    /// Only [`KeyTree::find`] can tell.
    Unsure,
}

#[derive(Clone, Copy)]
pub struct KeyTree<'a> {
    buckets: &'a Buckets,
    keys: &'a [Key],
    text: &'a [u8],
}

impl<'a> KeyTree<'a> {
    pub const EMPTY: Self = Self { buckets: &[[0; 2]; 32], keys: &[], text: &[] };

    /// The tree that a [`KeyTreeBuilder`] with room for this many keys wrote at the start of `bytes`.
    #[inline]
    pub fn read(bytes: &'a [u8], keys: usize) -> Option<Self> {
        let (buckets, rest) = bytes.split_at_checked(size_of::<Buckets>())?;
        let (keys, text) = rest.split_at_checked(keys * size_of::<Key>())?;
        Some(Self { buckets: buckets.as_chunks().0.first_chunk()?, keys: keys.as_chunks().0, text })
    }

    /// The most slots that its keys take.
    #[inline]
    pub fn slots(&self) -> usize {
        self.keys.len()
    }

    /// The parent and the name of a watched key.
    #[inline]
    pub fn key(&self, slot: Slot) -> Option<(Slot, &'a [u8])> {
        let index = slot.wrapping_sub(place(self.keys.first()?).slot());
        // The graft has the last key, and a slot that may be further on.
        let key =
            self.keys.get(index).or(self.keys.last()).filter(|key| place(key).slot() == slot)?;
        Some((parent(key).slot(), self.name(key)))
    }

    /// The parent and the name of each key that is only [allowed](KeyTreeBuilder::allow).
    #[cfg(feature = "std")]
    pub fn allowed(self) -> impl Iterator<Item = (Slot, &'a [u8])> {
        let keys = self.keys.iter().filter(|key| place(key).slot() == UNWATCHED);
        // Room that no key took is all zeros.
        keys.map(move |key| (parent(key).slot(), self.name(key))).filter(|key| key.0 != UNWATCHED)
    }

    /// Looks up a member of `parent`, whose `name` is `None` if it can equal no key. ASCII letters
    /// in `folded` may be of either case.
    ///
    /// An exact match wins over a look-alike, and an earlier look-alike over a later one.
    #[inline]
    pub(super) fn find(&self, object: Place, name: Option<&[u8]>, folded: &[u8]) -> Match {
        let mut found = Match::None;
        let first = self.chain(bucket_of(folded));
        for key in iter::successors(first, |key| self.keys.get(NEXT.get(key))) {
            if FOLDED_LEN.get(key) != folded.len() || parent(key) != object {
                continue;
            }
            if name.is_some_and(|name| words::equal(name, self.name(key))) {
                return Match::Exact(place(key));
            }
            let start =
                NAME.get(key) + if FOLDS_BY_CASE.get(key) == 0 { NAME_LEN.get(key) } else { 0 };
            if folded.eq_ignore_ascii_case(Span::new(start, folded.len()).of(self.text)) {
                found = Match::LookAlike(place(key).slot());
            }
        }
        found
    }

    /// A short cut for a name of `len` plain bytes at the start of `text`.
    #[inline(always)]
    pub(super) fn find_plain<S: Simd>(
        &self,
        object: Place,
        text: u8x64<S>,
        first: u8,
        last: u8,
        len: usize,
    ) -> Guess {
        let Some(mut key) = self.chain(bucket(first, last, len)) else { return Guess::Other };
        let mut has_rival = false;
        loop {
            if parent(key) == object {
                let copy = u8x64::load_array_ref(text.simd, key);
                if text.simd_eq(copy).to_bitmask().trailing_ones() as usize > len {
                    return Guess::Exact(place(key));
                }
                rarely();
                let alike =
                    (text | 0x20).simd_eq(copy | 0x20).to_bitmask().trailing_ones() as usize;
                has_rival |= FOLDED_LEN.get(key) == len && (alike > len || key[0] == 0);
            }
            rarely();
            match self.keys.get(NEXT.get(key)) {
                Some(next) => key = next,
                None if has_rival => return Guess::Unsure,
                None => return Guess::Other,
            }
        }
    }

    /// The latest key in a bucket, which starts its chain.
    #[inline]
    fn chain(&self, bucket: usize) -> Option<&'a Key> {
        self.keys.get(usize::from(u16::from_le_bytes(self.buckets[bucket % 32])))
    }

    #[inline]
    fn name(&self, key: &Key) -> &'a [u8] {
        Span::new(NAME.get(key), NAME_LEN.get(key)).of(self.text)
    }
}

#[inline]
fn place(key: &Key) -> Place {
    Place(PLACE.get(key) as u32)
}

#[inline]
fn parent(key: &Key) -> Place {
    Place(PARENT.get(key) as u32)
}

/// Hashes a name by its length and its ends. Bit 5, which tells the cases of an ASCII letter
/// apart, has no part in the result.
#[inline]
fn bucket(first: u8, last: u8, len: usize) -> usize {
    (2 * usize::from(first) + usize::from(last) + 8 * len) % 32
}

/// The ends of an empty name are its quotes, as in the text.
#[inline]
fn bucket_of(name: &[u8]) -> usize {
    bucket(*name.first().unwrap_or(&b'"'), *name.last().unwrap_or(&b'"'), name.len())
}

/// Writes a tree. Its methods return `None` when the memory runs out.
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
        if folds_by_case(name) && name.len() < COPY_LEN {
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
