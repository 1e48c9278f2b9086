//! Keeps the window filled from a chunk, and runs the loop over it.

use fearless_simd::Simd;

use super::Reader;
use crate::backend::{Accelerator, Kernel, run_portably};
use crate::json::memory::WINDOW_LEN;
use crate::json::structure::{Structure, Stuck};
use crate::json::window::{self, Window};

/// The part of a chunk that is in the window.
#[derive(Clone, Copy, Default)]
pub struct View {
    /// What to add to an offset in the chunk to get that in the window.
    shift: usize,
    /// The offset in the chunk from which the window must be filled again.
    stale_from: usize,
}

impl Reader<'_> {
    /// Runs the loop from `at`, over as many windows as it takes. Returns where it got stuck.
    #[inline]
    pub(super) fn read_structure(&mut self, chunk: &[u8], mut at: usize, view: &mut View) -> usize {
        loop {
            let mut text = &[][..];
            if at >= view.stale_from {
                (text, *view) = self.next_view(chunk, at);
            }
            let (backend, start) = (self.backend, at.wrapping_add(view.shift));
            self.window_used = if backend.uses(Accelerator::Tokens) {
                backend.run(Read::<true> { reader: self, text, start })
            } else {
                run_portably(Read::<false> { reader: self, text, start })
            };
            at = self.window_used.wrapping_sub(view.shift);
            // Blocks come first, since they need no window.
            if at < view.stale_from || self.position.patience == 0 {
                return at;
            }
        }
    }

    /// What to copy next. It goes after the values in the window while there is room, so that those
    /// need not move.
    #[inline]
    fn next_view<'c>(&mut self, chunk: &'c [u8], at: usize) -> (&'c [u8], View) {
        /// Of a long text, more might be copied in vain, since an accelerator reads it in place.
        const PORTION: usize = 384;
        /// A token that starts this near to the end of the window may be cut.
        const MARGIN: usize = 64;

        let rest = chunk.get(at..).unwrap_or_default();
        let mut start = self.window_used.next_multiple_of(64);
        if start + rest.len() < WINDOW_LEN {
            return (rest, View { shift: start.wrapping_sub(at), stale_from: usize::MAX });
        } else if start + PORTION >= WINDOW_LEN {
            self.found.evacuate();
            start = 0;
        }
        let shift = start.wrapping_sub(at);
        match rest.split_at_checked(PORTION) {
            Some((portion, [_, ..])) => {
                (portion, View { shift, stale_from: at + PORTION - MARGIN })
            }
            _ => (rest, View { shift, stale_from: usize::MAX }),
        }
    }
}

/// Copies any `text` to `start` in the window, and runs the loop from there.
struct Read<'r, 'a, const FAST: bool> {
    reader: &'r mut Reader<'a>,
    text: &'r [u8],
    start: usize,
}

impl<const FAST: bool> Kernel for Read<'_, '_, FAST> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> usize {
        let Reader { found, trees, position, .. } = self.reader;
        let Some((entries, memory, stack)) = found.workspace() else { return self.start };
        if !self.text.is_empty() {
            window::fill(simd, memory, self.start, self.text);
        }
        let (window, inside) = (Window(memory), position.inside);
        let mut structure = Structure::<FAST> { window, stack, entries, trees, position, inside };
        let Err(Stuck(at, next)) = structure.read(simd, self.start);
        position.next = next;
        at
    }
}
