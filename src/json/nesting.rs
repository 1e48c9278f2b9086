//! Follows the brackets, to tell which bytes are directly in an object.
//!
//! ```text
//! text        [{"a":[1]},2]
//! in object   ..11111..1...    a bracket still belongs to what came before it
//! ```
//!
//! This is the one check that needs a loop. Its stack is a register with two bits a level, and
//! the brackets' own bits drive it, without a branch:
//!
//! ```text
//!       7 6 5 4 3 2 1 0
//! [     0 1 0 1 1 0 1 1    bits 6 and 5 are pushed: 10 for an array, 11 for an object
//! {     0 1 1 1 1 0 1 1
//! ]     0 1 0 1 1 1 0 1    bit 2 is worth 4: a closer then pops itself and its opener
//! }     0 1 1 1 1 1 0 1
//! ```

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;

use super::mask::{Carry, Marks, Mask, MaskOps};
use super::{Block, ErrorKind, Flaw};
use crate::limits::MAX_DEPTH;

/// Up to [`LEVELS`](Self::LEVELS) open brackets, the last in the lowest bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stack(u64);

impl Stack {
    pub const EMPTY: Self = Self(0);
    pub const LEVELS: usize = 16;

    /// Pushes an opener or pops for a closer.
    #[inline(always)]
    pub fn step(self, bracket: u8) -> Self {
        Self((self.0 << 2 | u64::from(bracket >> 5)) >> (bracket & 4))
    }

    #[inline(always)]
    pub fn in_object(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub fn closer(self) -> u8 {
        b']' | u8::from(self.in_object()) << 5
    }

    #[inline(always)]
    fn len(self) -> usize {
        (u64::BITS - self.0.leading_zeros()) as usize / 2
    }

    #[inline(always)]
    pub fn is_empty_or_overfull(self) -> bool {
        self.0.wrapping_sub(1) >= u32::MAX.into()
    }
}

pub struct Nesting {
    /// Empty at the top level only.
    inner: Stack,
    /// Full stacks, outermost first.
    outer: ArrayVec<u32, { MAX_DEPTH / Stack::LEVELS - 1 }>,
    in_object: Carry,
}

/// What the brackets of a block showed.
pub struct Levels<S: Simd> {
    pub in_object: Mask<S>,
    /// No byte of the block is at a lesser depth than this.
    pub shallowest: usize,
    /// Past this offset, the rest means nothing.
    pub error: Option<Flaw>,
}

impl Nesting {
    #[inline(always)]
    pub fn new() -> Self {
        Self { inner: Stack::EMPTY, outer: ArrayVec::new(), in_object: Carry::default() }
    }

    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.outer.len() * Stack::LEVELS + self.inner.len()
    }

    #[inline(always)]
    pub fn start_in_objects(&mut self, depth: usize) {
        self.inner = (0..depth).fold(Stack::EMPTY, |stack, _| stack.step(b'{'));
        self.in_object = (depth > 0).into();
    }

    #[inline(always)]
    pub fn follow<S: Simd>(
        &mut self,
        block: &Block,
        brackets: Mask<S>,
        commas: Mask<S>,
    ) -> Levels<S> {
        let punctuation = (brackets | commas).to_array();
        let (mut inner, mut least) = (self.inner, self.inner);
        let mut error = if inner == Stack::EMPTY { stray(block, &punctuation, 0) } else { None };
        let mut into_object = [0; 4];
        for offset in Marks::of(&brackets).map(usize::from) {
            inner = inner.step(block[offset]);
            least = least.min(inner);
            if inner.is_empty_or_overfull() {
                error = error.or(match self.shift_group(&mut inner) {
                    None => Some((ErrorKind::TooDeep, offset)),
                    Some(()) if inner == Stack::EMPTY => stray(block, &punctuation, offset + 1),
                    Some(()) => None,
                });
            }
            into_object[offset / 64] |= u64::from(inner.in_object()) << (offset % 64);
        }
        self.inner = inner;
        let into_object = Mask::load_array(brackets.simd, into_object);
        let in_object =
            into_object.add_to(into_object | !brackets, &mut self.in_object) ^ !brackets;
        Levels { in_object, shallowest: least.len(), error }
    }

    /// Spills an overfull stack or refills an empty one. Fails past the limit.
    #[inline(always)]
    fn shift_group(&mut self, inner: &mut Stack) -> Option<()> {
        if *inner == Stack::EMPTY {
            *inner = Stack(self.outer.pop().unwrap_or(0).into());
            return Some(());
        }
        let spilled = self.outer.try_push((inner.0 >> 2) as u32);
        inner.0 &= 3;
        spilled.ok()
    }
}

/// Outside all brackets, the next bracket or comma must be an opener.
#[inline(always)]
fn stray(block: &Block, punctuation: &[u64; 4], from: usize) -> Option<Flaw> {
    let mut word = from / 64;
    let mut ahead = punctuation.get(word)? & (!0 << (from % 64));
    while ahead == 0 {
        word += 1;
        ahead = *punctuation.get(word)?;
    }
    let next = word * 64 + ahead.trailing_zeros() as usize;
    matches!(block.get(next)?, b',' | b']' | b'}').then_some((ErrorKind::Syntax, next))
}
