//! Where the reader is in the grammar.

use super::found::{TOP, UNWATCHED};
use super::keys::Member;
use crate::limits::MAX_DEPTH;

/// What the reader is directly inside: the slot of a watched object, or one of the constants.
pub type Level = u16;

pub const UNWATCHED_OBJECT: Level = UNWATCHED as Level;
pub const ARRAY: Level = Level::MAX - 1;
pub const OUTSIDE: Level = Level::MAX;

/// The levels around the current one, outermost first.
pub type Stack = [[u8; 2]; MAX_DEPTH];

/// The commas to read in a value that is not watched, before blocks are worth a try.
pub const PATIENCE: u8 = 6;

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
    /// Whose value comes next.
    pub member: Member,
    pub level: Level,
    pub depth: usize,
    pub patience: u8,
}

impl Position {
    pub const START: Self = Self {
        next: Next::Value,
        member: Member::new(TOP, TOP),
        level: OUTSIDE,
        depth: 0,
        patience: PATIENCE,
    };

    /// Enters an object or an array. Returns `None` if that is too deep.
    #[inline]
    pub fn open(&mut self, stack: &mut Stack, level: Level) -> Option<()> {
        *stack.get_mut(self.depth)? = self.level.to_ne_bytes();
        (self.level, self.depth) = (level, self.depth + 1);
        Some(())
    }

    #[inline]
    pub fn close(&mut self, stack: &Stack) {
        self.depth = self.depth.wrapping_sub(1);
        self.level = Level::from_ne_bytes(stack[self.depth % MAX_DEPTH]);
    }

    /// Whether it is inside a value that has no watched key.
    #[inline]
    pub fn is_unwatched(&self) -> bool {
        matches!(self.level, UNWATCHED_OBJECT | ARRAY)
    }

    /// Whether one whole value has been read.
    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.next == Next::Separator && self.level == OUTSIDE
    }
}
