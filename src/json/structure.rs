//! The reader's loop: brackets, punctuation, and the tokens that need no second look.
//!
//! A turn of the loop takes one item, and the brackets and the comma after it. A step that meets
//! anything else, the window's NUL included, ends the loop without taking it. The loop can be
//! resumed at any step.

use core::convert::Infallible;

use fearless_simd::Simd;

use super::found::{self, GRAFT, Kind, Span};
use super::keys::{KeyTree, Match};
use super::memory::{Entries, Stack};
use super::place::Place;
use super::position::{Next, PATIENCE, Position};
use super::skip;
use super::window::{Ahead, Window};
use crate::words::rarely;

/// The keys to watch.
pub struct Trees<'a> {
    pub first: KeyTree<'a>,
    pub grafted: KeyTree<'a>,
    /// The object at [`GRAFT`], once its tree has been chosen.
    pub graft: Option<Place>,
}

impl<'a> Trees<'a> {
    #[inline]
    pub fn at(&self, object: Place) -> &KeyTree<'a> {
        if object.is_in_graft() { &self.grafted } else { &self.first }
    }
}

/// The offset at which the loop ended, and what must come there.
pub struct Stuck(pub usize, pub Next);

#[inline(always)]
fn stuck<T>(at: usize, next: Next) -> Result<T, Stuck> {
    rarely();
    Err(Stuck(at, next))
}

/// `FAST` is whether the accelerator for tokens is on.
pub struct Structure<'s, 'a, const FAST: bool> {
    pub window: Window<'s>,
    pub stack: &'s mut Stack,
    pub entries: &'s mut Entries,
    pub trees: &'s Trees<'a>,
    pub position: &'s mut Position,
    /// A copy of the position's, which can stay in a register.
    pub inside: Place,
}

impl<'s, const FAST: bool> Structure<'s, '_, FAST> {
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, mut at: usize) -> Result<Infallible, Stuck> {
        // The bracket that ends the items to come. A value whose key is past is read as in an array.
        let mut closer = if self.position.next == Next::Key { b'}' } else { b']' };
        match self.position.next {
            Next::Key | Next::Value => {}
            Next::Colon => {
                at = self.window.after_spaces(at) + 1;
                if self.window.byte(at - 1) != b':' {
                    return stuck(at - 1, Next::Colon);
                }
            }
            Next::FirstItem | Next::Separator => {
                at = self.next_item(at, self.position.next == Next::FirstItem)?;
                (closer, self.position.value) = (self.inside.closer(), Place::UNWATCHED);
            }
        }
        loop {
            let mut text = self.ahead(at)?;
            let (offset, place) = if closer == b'}' {
                self.key(simd, &mut text)?
            } else if closer == b']' {
                (0, core::mem::replace(&mut self.position.value, Place::UNWATCHED))
            } else {
                return stuck(at.wrapping_sub(1), Next::Separator);
            };
            let (end, has_opened) = self.value(simd, text, offset, place)?;
            at = self.next_item(end, has_opened)?;
            closer = self.inside.closer();
        }
    }

    /// Takes a key and its colon. Returns the offset in `text` after them, and the value's place.
    #[inline(always)]
    fn key<S: Simd>(&mut self, simd: S, text: &mut Ahead<'s>) -> Result<(usize, Place), Stuck> {
        if text.bytes[0] != b'"' {
            rarely();
            *text = self.ahead(self.window.after_spaces(text.at))?;
            if text.bytes[0] != b'"' {
                return stuck(text.at, Next::Key);
            }
        }
        // The value must start within the reach of `text`.
        let end = text.next_pair();
        if !FAST || end > 60 || text.bytes[end] != b'"' {
            return stuck(text.at, Next::Key);
        }
        let mut place = Place::UNWATCHED;
        if self.inside.has_watched_keys() {
            let tree = self.trees.at(self.inside);
            match tree.find_plain(simd, self.inside, text.bytes, end.wrapping_sub(1)) {
                Some(Match::None) => {}
                Some(Match::Exact(key)) if !found::is_taken(self.entries, key.slot()) => {
                    place = key
                }
                _ => return stuck(text.at, Next::Key),
            }
            self.position.patience = PATIENCE;
        }
        if text.bytes[end + 1] != b':' {
            self.position.value = place;
            return stuck(text.at + end + 1, Next::Colon);
        }
        Ok((end + 2, place))
    }

    /// Takes the value at `offset` in `text`, or only its opening bracket. Returns the offset in
    /// the window after that, and whether it was a bracket.
    #[inline(always)]
    fn value<S: Simd>(
        &mut self,
        simd: S,
        mut text: Ahead<'s>,
        mut offset: usize,
        place: Place,
    ) -> Result<(usize, bool), Stuck> {
        offset %= 64;
        if text.bytes[offset] <= b' ' {
            rarely();
            if text.bytes[offset] == b' ' && text.bytes[offset + 1] > b' ' {
                offset += 1;
            } else {
                (text, offset) = (self.ahead(self.window.after_spaces(text.at + offset))?, 0);
            }
        }
        let (start, first) = (text.at + offset, text.bytes[offset]);
        if first == b'"' {
            if FAST && let Some(end) = skip::plain_string(self.window, text, offset) {
                self.note(place, Kind::Plain, Span::new(start + 1, end.wrapping_sub(start + 1)));
                return Ok((end + 1, false));
            }
        } else if first | 0x20 == b'{' {
            let (kind, inside) = match first {
                b'[' => (Kind::Array, Some(Place::ARRAY)),
                _ if place == Place::parent(GRAFT) => (Kind::Object, self.trees.graft),
                _ => (Kind::Object, Some(place)),
            };
            if let Some(inside) = inside
                && self.position.open(self.stack, inside).is_some()
            {
                self.inside = inside;
                self.note(place, kind, Span::default());
                return Ok((start + 1, true));
            }
        } else if FAST && let Some((kind, len)) = skip::scalar(simd, text, offset) {
            self.note(place, kind, Span::new(start, len));
            return Ok((start + len, false));
        }
        self.position.value = place;
        stuck(start, Next::Value)
    }

    /// Takes any closing brackets, and a comma unless this is the first item.
    #[inline(always)]
    fn next_item(&mut self, mut at: usize, is_first: bool) -> Result<usize, Stuck> {
        let window = self.window;
        if is_first {
            if window.byte(at) <= b' ' {
                rarely();
                at = window.after_spaces(at);
                if window.byte(at) < b' ' {
                    return stuck(at, Next::FirstItem);
                }
            }
            if window.byte(at) != self.inside.closer() {
                return Ok(at);
            }
        }
        while window.byte(at) != b',' {
            if window.byte(at) == self.inside.closer() {
                (at, self.inside) = (at + 1, self.position.close(self.stack));
            } else {
                rarely();
                let before = at;
                at = window.after_spaces(at);
                if at == before {
                    return stuck(at, Next::Separator);
                }
            }
        }
        self.position.patience = self.position.patience.wrapping_sub(1);
        if self.position.patience == 0 { stuck(at, Next::Separator) } else { Ok(at + 1) }
    }

    /// Never fails, since the loop stops at the window's NUL. But from here on the compiler knows
    /// that all is in bounds.
    #[inline(always)]
    fn ahead(&self, at: usize) -> Result<Ahead<'s>, Stuck> {
        self.window.ahead(at).map_or_else(|| stuck(at, Next::Colon), Ok)
    }

    #[inline(always)]
    fn note(&mut self, place: Place, kind: Kind, span: Span) {
        found::note(self.entries, place.slot(), kind, span);
    }
}
