//! What the reader knows of a value from where it stands, in one register.

use super::found::{GRAFT, Slot, UNWATCHED};

/// The lowest byte is the bracket that would close the value, so one comparison checks a closing
/// bracket. Flags and the slot follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place(pub u32);

const HAS_WATCHED_KEYS: u32 = 1 << 8;
const IN_GRAFT: u32 = 1 << 9;

impl Place {
    pub const UNWATCHED: Self = Self::of(UNWATCHED);

    /// No key in an array is watched.
    pub const ARRAY: Self = Self(b']' as u32);

    /// Around the text as a whole. A comma is never taken for a closing bracket.
    pub const OUTSIDE: Self = Self(b',' as u32);

    /// A value that has no watched keys under it.
    pub const fn of(slot: Slot) -> Self {
        Self((slot as u32) << 22 | if slot >= GRAFT { IN_GRAFT } else { 0 } | b'}' as u32)
    }

    /// A value whose keys are looked up.
    pub const fn parent(slot: Slot) -> Self {
        Self(Self::of(slot).0 | HAS_WATCHED_KEYS)
    }

    #[inline]
    pub fn slot(self) -> Slot {
        (self.0 >> 22) as Slot
    }

    #[inline]
    pub fn closer(self) -> u8 {
        self.0 as u8
    }

    #[inline]
    pub fn has_watched_keys(self) -> bool {
        self.0 & HAS_WATCHED_KEYS != 0
    }

    /// Whether its keys are in the tree under [`GRAFT`].
    #[inline]
    pub fn is_in_graft(self) -> bool {
        self.0 & IN_GRAFT != 0
    }
}
