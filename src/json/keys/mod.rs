//! The keys to watch: a tree of member names, stored as a hash table in plain bytes.
//!
//! ```text
//! buckets | keys | text
//! ```
//!
//! A key is hashed in its [folded](super::fold()) form, so one look-up finds it or its look-alike.

mod builder;

use core::iter;

use fearless_simd::{prelude::*, u8x64};

pub use self::builder::KeyTreeBuilder;
use super::found::{Slot, Span};
use super::memory::PADDING;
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
/// The folded name follows the name, unless that serves as both.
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
        let keys = self.keys.iter().filter(|key| place(key) == Place::UNWATCHED);
        keys.map(move |key| (parent(key).slot(), self.name(key)))
    }

    /// Looks up a member of `object`, whose `name` is `None` if it can equal no key. ASCII letters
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

    /// A short cut for a plain name of `len` bytes, which `text` starts with between quotes.
    /// Returns `None` where only [`find`](Self::find) can tell.
    #[inline(always)]
    pub(super) fn find_plain<S: Simd>(
        &self,
        simd: S,
        object: Place,
        text: &[u8; PADDING],
        len: usize,
    ) -> Option<Match> {
        let Some(mut key) = self.chain(bucket(text[1], text[len % 64], len)) else {
            return Some(Match::None);
        };
        let (name, mut has_rival) = (u8x64::from_slice(simd, &text[1..65]), false);
        loop {
            if parent(key) == object {
                let copy = u8x64::load_array_ref(simd, key);
                if name.simd_eq(copy).to_bitmask().trailing_ones() as usize > len {
                    return Some(Match::Exact(place(key)));
                }
                rarely();
                let alike = (name | 0x20).simd_eq(copy | 0x20).to_bitmask().trailing_ones();
                has_rival |= FOLDED_LEN.get(key) == len && (alike as usize > len || key[0] == 0);
            }
            rarely();
            let Some(next) = self.keys.get(NEXT.get(key)) else { break };
            key = next;
        }
        (!has_rival).then_some(Match::None)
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
