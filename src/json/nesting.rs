//! Follows the brackets, to tell which bytes are directly in an object.
//!
//! ```text
//! text        [{"a":[1]},2]
//! in object   ..11111..1...    a bracket still belongs to what came before it
//! top level   1............
//! ```

use core::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::mask::Mask;
use crate::limits::MAX_DEPTH;

#[derive(Default)]
pub struct Nesting {
    depth: usize,
    /// A bit for each of the innermost levels, set for an object. The lowest is the innermost.
    inner: u64,
    /// What `inner` held on the way into each group of 64 levels.
    outer: [u64; MAX_DEPTH / 64],
}

pub struct Levels<S: Simd> {
    pub in_object: Mask<S>,
    pub top_level: Mask<S>,
    /// The least depth anywhere in the block.
    pub shallowest: usize,
    /// The offset of the bracket that passed the limit. The masks mean nothing beyond it.
    pub too_deep: Option<usize>,
}

impl Nesting {
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth
    }

    #[inline(always)]
    pub fn follow<S: Simd>(
        &mut self,
        brackets: Mask<S>,
        openers: Mask<S>,
        curly: Mask<S>,
    ) -> Levels<S> {
        let (mut depth, mut inner) = (self.depth, self.inner);
        let (mut in_object, mut top_level) = ([0; 4], [0; 4]);
        let (mut shallowest, mut too_deep) = (depth, None);
        for word in 0..4 {
            in_object[word] = (inner & 1).wrapping_neg();
            top_level[word] = u64::from(depth == 0).wrapping_neg();
            let mut rest = brackets[word];
            while rest != 0 {
                let beyond = rest ^ rest.wrapping_neg();
                let offset = rest.trailing_zeros();
                rest &= rest - 1;

                let opens = openers[word] >> offset & 1 == 1;
                let before = inner;
                let outside = depth.wrapping_sub(usize::from(!opens));
                inner =
                    select_unpredictable(opens, inner << 1 | curly[word] >> offset & 1, inner >> 1);
                depth = outside.wrapping_add(usize::from(opens));
                shallowest = shallowest.min(depth);

                // A stray closer takes `depth` below zero. It is an error at the top level, and
                // what follows an error does not matter.
                if outside % 64 == 0 {
                    match self.outer.get_mut(outside / 64) {
                        Some(saved) if opens => *saved = before,
                        Some(saved) => inner = *saved,
                        None => too_deep = too_deep.or(Some(word * 64 + offset as usize)),
                    }
                    if outside == 0 {
                        top_level[word] ^= beyond;
                    }
                }
                in_object[word] ^= ((before ^ inner) & 1).wrapping_neg() & beyond;
            }
        }
        (self.depth, self.inner) = (depth, inner);
        Levels {
            in_object: Mask::load_array(brackets.simd, in_object),
            top_level: Mask::load_array(brackets.simd, top_level),
            shallowest,
            too_deep,
        }
    }
}
