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

use fearless_simd::prelude::*;

use super::Block;
use super::mask::{Mask, MaskOps};
use crate::json::memory::Stack;
use crate::json::place::Place;
use crate::json::position::Position;

/// The innermost brackets that are open, the last in the lowest bits.
#[derive(Clone, Copy)]
pub struct Brackets(u64);

impl Brackets {
    pub const MOST: usize = 30;

    /// Takes the innermost levels that are not watched off the reader's stack.
    pub fn take(position: &mut Position, stack: &Stack) -> Self {
        let mut brackets = 0;
        for index in 0..Self::MOST / 2 {
            if position.is_unwatched() {
                brackets |=
                    if position.inside == Place::ARRAY { 0b10 } else { 0b11 } << (2 * index);
                position.close(stack);
            } else {
                break;
            }
        }
        Self(brackets)
    }

    /// Puts the levels back on the reader's stack, which must have room for [`MOST`](Self::MOST).
    pub fn give_back(self, position: &mut Position, stack: &mut Stack) {
        for index in (0..(u64::BITS - self.0.leading_zeros()) / 2).rev() {
            let is_object = self.0 >> (2 * index) & 1 == 1;
            position.open(stack, if is_object { Place::UNWATCHED } else { Place::ARRAY });
        }
    }

    /// Moves past the `brackets` of a block that starts with a comma, and returns the bytes that
    /// are directly in an object.
    ///
    /// Fails with the offset of a bracket that closes the last level or opens one too many.
    #[inline(always)]
    pub fn follow<S: Simd>(&mut self, block: &Block, brackets: Mask<S>) -> Result<Mask<S>, u8> {
        let (mut open, mut into_object) = (self.0, [0; 4]);
        for (word, mut rest) in brackets.to_array().into_iter().enumerate() {
            let mut marks = if word == 0 { open & 1 } else { 0 };
            while rest != 0 {
                let offset = rest.trailing_zeros() as usize;
                let bracket = block[64 * word + offset];
                open = (open << 2 | u64::from(bracket >> 5)) >> (bracket & 4);
                if !(1..1 << (2 * Self::MOST)).contains(&open) {
                    return Err((64 * word + offset) as u8);
                }
                marks |= (open & 1) << offset;
                rest &= rest - 1;
            }
            into_object[word] = marks;
        }
        self.0 = open;
        let into_object = Mask::load_array(brackets.simd, into_object);
        let between = !(brackets | Mask::load_array(brackets.simd, [1, 0, 0, 0]));
        Ok(into_object.add_to(into_object | between) ^ between)
    }
}
