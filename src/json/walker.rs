//! Finds the watched members in valid blocks and hands their values to a [`Watcher`].
//!
//! It visits keys only, and only those of objects that the watcher chose to enter. A block that
//! stays deeper than those costs one comparison.

use fearless_simd::prelude::*;

use super::fold::KeyReader;
use super::keys::{KeyId, KeyTree, Match, ROOT};
use super::text::{self, Meaning, Piece};
use super::validator::Outline;
use super::{BLOCK, Window, strings};

/// How many objects can be entered, one within the other.
const MAX_ENTERED: usize = 20;

/// A key in one of the watcher's trees.
#[derive(Clone, Copy)]
pub struct Place {
    pub tree: u8,
    pub key: KeyId,
}

impl Place {
    /// The object that is the whole text.
    pub const TOP: Self = Self { tree: 0, key: ROOT };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

impl Kind {
    #[inline(always)]
    fn starting_with(byte: u8) -> Self {
        match byte {
            b'{' => Self::Object,
            b'"' => Self::String,
            b'[' => Self::Array,
            b't' | b'f' => Self::Boolean,
            b'n' => Self::Null,
            _ => Self::Number,
        }
    }
}

/// What a watcher wants of a value.
pub enum Interest {
    None,
    /// The members of this object, to be looked up among the children of that place.
    Enter(Place),
    /// The text of this string or scalar.
    Read,
}

/// Is told of the members that it watches, in the order of the text.
pub trait Watcher {
    fn tree(&self, index: u8) -> &KeyTree<'_>;

    /// The text as a whole is a value of this kind.
    fn top(&mut self, kind: Kind);

    fn look_alike(&mut self, of: Place);

    fn member(&mut self, place: Place, kind: Kind) -> Interest;

    /// Offers all of a value at once: a short string of ASCII without escapes. If the watcher
    /// does not take it, it comes in pieces like any other.
    fn take_plain(&mut self, text: &[u8]) -> bool;

    /// The pieces of a value follow.
    fn start(&mut self);

    /// Returns whether more of the value is wanted.
    fn piece(&mut self, piece: Piece<'_>) -> bool;

    /// No more pieces of this value follow.
    fn end(&mut self);
}

pub struct Walker<'a> {
    /// The entered objects, outermost first. Keys deeper than `depth` are of no interest.
    entered: [Place; MAX_ENTERED],
    depth: usize,
    /// What the end of the last block interrupted, and where in this block it goes on.
    pending: Option<(Task, usize)>,
    key: KeyReader<'a>,
}

#[derive(Clone, Copy)]
enum Task {
    FindTop,
    ReadKey(Place),
    FindValue(Place),
    ReadString,
    ReadScalar,
}

impl<'a> Walker<'a> {
    #[inline]
    pub fn new(key_space: &'a mut [u8]) -> Self {
        Self {
            entered: [Place::TOP; MAX_ENTERED],
            depth: 1,
            pending: Some((Task::FindTop, 0)),
            key: KeyReader::new(key_space),
        }
    }

    pub fn take_key_space(&mut self) -> &'a mut [u8] {
        self.key.take_space()
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.pending.is_none()
    }

    #[inline(always)]
    pub fn walk<S: Simd>(
        &mut self,
        simd: S,
        window: &Window,
        outline: Option<Outline<S>>,
        watcher: &mut impl Watcher,
    ) {
        match self.pending.take() {
            None => {}
            Some((Task::FindTop, _)) => self.find_top(window, watcher),
            Some((Task::ReadKey(object), at)) => self.read_key(simd, window, at, object, watcher),
            Some((Task::FindValue(place), at)) => self.find_value(simd, window, at, place, watcher),
            Some((Task::ReadString, at)) => self.read_string(window, at, watcher),
            Some((Task::ReadScalar, at)) => self.read_scalar(window, at, watcher),
        }
        let Some(outline) = outline.filter(|outline| outline.shallowest <= self.depth) else {
            return;
        };

        let mut depth_at_word = outline.depth_at_start;
        for word in 0..4 {
            let (openers, closers) = (outline.openers[word], outline.closers[word]);
            let depth_after = |bytes: u64| {
                depth_at_word + (openers & bytes).count_ones() as usize
                    - (closers & bytes).count_ones() as usize
            };
            let mut keys = outline.keys[word];
            while keys != 0 {
                let depth = depth_after(keys ^ (keys - 1));
                if depth <= self.depth {
                    let at = word * 64 + keys.trailing_zeros() as usize + 1;
                    self.visit_key(simd, window, at, depth, watcher);
                }
                keys &= keys - 1;
            }
            depth_at_word = depth_after(!0);
        }
    }

    fn find_top(&mut self, window: &Window, watcher: &mut impl Watcher) {
        // In a valid block, only a byte order mark starts beyond ASCII.
        match window[..BLOCK].iter().find(|byte| byte.is_ascii_graphic()) {
            Some(&byte) => watcher.top(Kind::starting_with(byte)),
            None => self.suspend(Task::FindTop, BLOCK),
        }
    }

    #[inline(always)]
    fn visit_key<S: Simd>(
        &mut self,
        simd: S,
        window: &Window,
        at: usize,
        depth: usize,
        watcher: &mut impl Watcher,
    ) {
        // Whatever was entered at or below an earlier key of this object has ended.
        self.depth = depth;
        let Some(&object) = self.entered.get(depth.wrapping_sub(1)) else { return };
        let Some(key) = plain_string(simd, window, at) else {
            self.key.start();
            return self.read_key(simd, window, at, object, watcher);
        };
        if let Some(place) = look_up(object, Some(key), key, watcher) {
            self.find_value(simd, window, at + key.len() + 1, place, watcher);
        }
    }

    #[inline(never)]
    fn read_key<S: Simd>(
        &mut self,
        simd: S,
        window: &Window,
        mut at: usize,
        object: Place,
        watcher: &mut impl Watcher,
    ) {
        loop {
            if at >= BLOCK {
                return self.suspend(Task::ReadKey(object), at);
            }
            match text::piece(window, at) {
                Some(piece) if self.key.push(piece) => at += piece.raw.len(),
                _ => break,
            }
        }
        // A key that was left early has no exact match, so `at` is its closing quote.
        if let Some((spelled, folded)) = self.key.key()
            && let Some(place) = look_up(object, spelled, folded, watcher)
        {
            self.find_value(simd, window, at + 1, place, watcher);
        }
    }

    #[inline(always)]
    fn find_value<S: Simd>(
        &mut self,
        simd: S,
        window: &Window,
        mut at: usize,
        place: Place,
        watcher: &mut impl Watcher,
    ) {
        let first = loop {
            match window[..BLOCK].get(at) {
                None => return self.suspend(Task::FindValue(place), at),
                Some(b':' | ..=b' ') => at += 1,
                Some(&byte) => break byte,
            }
        };
        let kind = Kind::starting_with(first);
        match watcher.member(place, kind) {
            Interest::None => {}
            Interest::Enter(object) => {
                if let Some(level) = self.entered.get_mut(self.depth) {
                    *level = object;
                    self.depth += 1;
                }
            }
            Interest::Read if kind != Kind::String => {
                watcher.start();
                self.read_scalar(window, at, watcher);
            }
            Interest::Read => {
                if !plain_string(simd, window, at + 1).is_some_and(|text| watcher.take_plain(text))
                {
                    watcher.start();
                    self.read_string(window, at + 1, watcher);
                }
            }
        }
    }

    #[inline(never)]
    fn read_string(&mut self, window: &Window, mut at: usize, watcher: &mut impl Watcher) {
        while at < BLOCK {
            match text::piece(window, at) {
                Some(piece) if watcher.piece(piece) => at += piece.raw.len(),
                _ => return watcher.end(),
            }
        }
        self.suspend(Task::ReadString, at);
    }

    #[inline(never)]
    fn read_scalar(&mut self, window: &Window, at: usize, watcher: &mut impl Watcher) {
        let rest = window.get(at..BLOCK).unwrap_or_default();
        let len = rest.iter().position(|byte| matches!(byte, b',' | b'}' | ..=b' '));
        let raw = len.and_then(|len| rest.get(..len)).unwrap_or(rest);
        if watcher.piece(Piece { raw, meaning: Meaning::Literal }) && len.is_none() {
            return self.suspend(Task::ReadScalar, BLOCK);
        }
        watcher.end();
    }

    #[inline(always)]
    fn suspend(&mut self, task: Task, at: usize) {
        self.pending = Some((task, at - BLOCK));
    }
}

/// Returns the member of `object` that a key names exactly, and reports a look-alike.
#[inline(always)]
fn look_up(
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

/// The text of the string whose inside starts at `at`, if it is short, ASCII and without escapes.
#[inline(always)]
fn plain_string<S: Simd>(simd: S, window: &Window, at: usize) -> Option<&[u8]> {
    let ahead = window.get(at..)?.first_chunk()?;
    let len = strings::stops(simd, ahead).to_bitmask().trailing_zeros() as usize;
    let (text, rest) = ahead.split_at_checked(len)?;
    rest.starts_with(b"\"").then_some(text)
}
