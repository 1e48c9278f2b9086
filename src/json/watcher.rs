//! How the scanner and its user talk about the members of a text.

use super::cursor::Cursor;
use super::keys::{KeyId, KeyTree, Match, ROOT};
use super::text::Piece;
use super::token::Kind;

/// How many objects can be entered, one within the other.
const MAX_ENTERED: usize = 20;

/// A key in one of the watcher's trees.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(4))]
pub struct Place {
    pub tree: u16,
    pub key: KeyId,
}

impl Place {
    /// The object that is the whole text.
    pub const TOP: Self = Self { tree: 0, key: ROOT };
}

/// What a watcher wants of a value.
#[derive(Clone, Copy)]
pub enum Interest {
    None,
    /// The members of this object, to be looked up among the children of that place.
    Enter(Place),
    /// The text of this string or scalar, in pieces.
    Read,
}

/// Is told of the members that it watches, in the order of the text.
pub trait Watcher {
    fn tree(&self, index: u16) -> &KeyTree<'_>;

    /// Steers the cursor through as much of the top object as it can.
    fn skim(&mut self, cursor: &mut Cursor<'_, '_>);

    /// The text as a whole is a value of this kind.
    fn top(&mut self, kind: Kind);

    /// `whole` is the value's text where that is at hand: a scalar, or the inside of a string of
    /// ASCII without escapes.
    fn member(&mut self, place: Place, kind: Kind, whole: Option<&[u8]>) -> Interest;

    /// May be told of one key more than once.
    fn look_alike(&mut self, of: Place);

    /// The key of the next member is written with an escape.
    fn escaped(&mut self, key: Place);

    /// The next part of the value being read. Returns whether more of it is wanted.
    fn piece(&mut self, piece: Piece<'_>) -> bool;

    /// No more pieces of this value follow.
    fn end(&mut self);
}

/// The objects that the watcher has entered, outermost first.
pub struct Entered {
    objects: [Place; MAX_ENTERED],
    depth: usize,
}

impl Entered {
    pub const TOP: Self = Self { objects: [Place::TOP; MAX_ENTERED], depth: 1 };

    /// Whether keys at this depth can be of interest.
    #[inline(always)]
    pub fn reaches(&self, depth: usize) -> bool {
        depth <= self.depth
    }

    /// Moves on to a key at this depth, and returns its object if that was entered.
    #[inline(always)]
    pub fn next_key(&mut self, depth: usize) -> Option<Place> {
        if !self.reaches(depth) {
            return None;
        }
        // Whatever was entered at an earlier key of this object has ended.
        self.depth = depth;
        self.objects.get(depth.wrapping_sub(1)).copied()
    }

    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.depth -= 1;
    }

    /// Enters the value of the last key.
    #[inline(always)]
    pub fn push(&mut self, object: Place) {
        if let Some(level) = self.objects.get_mut(self.depth) {
            *level = object;
            self.depth += 1;
        }
    }
}

/// Returns the member of `object` that a key names exactly, and reports a look-alike.
#[inline(always)]
pub fn look_up(
    object: Place,
    spelled: Option<&[u8]>,
    folded: &[u8],
    watcher: &mut impl Watcher,
) -> Option<Place> {
    match watcher.tree(object.tree).find(object.key, spelled, folded)? {
        Match::Exact(key) => Some(Place { key, ..object }),
        Match::LookAlike(key) => {
            watcher.look_alike(Place { key, ..object });
            None
        }
    }
}
