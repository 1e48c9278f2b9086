//! Where the reader is in the grammar.

use super::found::TOP;
use super::memory::Stack;
use super::place::Place;
use crate::limits::MAX_DEPTH;

/// The commas to read in a value that is not watched, before blocks are worth a try.
pub const PATIENCE: u8 = 5;

/// What must come next, after any white space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Key,
    Colon,
    Value,
    /// The first item of an object or an array, or its closing bracket.
    FirstItem,
    /// A comma or a closing bracket.
    Separator,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub next: Next,
    /// The value that comes next.
    pub value: Place,
    /// The object or array that the reader is directly in.
    pub inside: Place,
    /// Those around that one are on the stack, outermost first.
    pub depth: usize,
    pub patience: u8,
}

impl Position {
    pub const START: Self = Self {
        next: Next::Value,
        value: Place::parent(TOP),
        inside: Place::OUTSIDE,
        depth: 0,
        patience: PATIENCE,
    };

    /// Enters an object or an array. Returns `None` if that is too deep.
    #[inline]
    pub fn open(&mut self, stack: &mut Stack, inside: Place) -> Option<()> {
        *stack.get_mut(self.depth)? = self.inside.0.to_ne_bytes();
        (self.inside, self.depth) = (inside, self.depth + 1);
        Some(())
    }

    /// Leaves it, and returns the one around it.
    #[inline]
    pub fn close(&mut self, stack: &Stack) -> Place {
        self.depth = self.depth.wrapping_sub(1) % MAX_DEPTH;
        self.inside = Place(u32::from_ne_bytes(stack[self.depth]));
        self.inside
    }

    /// Whether it is inside a value that has no watched key.
    #[inline]
    pub fn is_unwatched(&self) -> bool {
        !self.inside.has_watched_keys() && self.depth > 0
    }

    /// Whether one whole value has been read.
    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.next == Next::Separator && self.depth == 0
    }
}
