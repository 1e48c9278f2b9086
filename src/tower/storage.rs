//! The storage that a check borrows, reused so that a request neither allocates nor zeroes it.

use std::cell::RefCell;
use std::vec::Vec;

use arrayvec::ArrayVec;

const SPARES_PER_THREAD: usize = 8;

std::thread_local! {
    static SPARES: RefCell<ArrayVec<Vec<u8>, SPARES_PER_THREAD>> =
        const { RefCell::new(ArrayVec::new_const()) };
}

/// Holds what earlier checks left in it. A check reads only what it has written itself.
pub(super) struct Storage(pub Vec<u8>);

impl Storage {
    pub fn at_least(len: usize) -> Self {
        let spare = SPARES.with_borrow_mut(ArrayVec::pop).filter(|spare| spare.len() >= len);
        Self(spare.unwrap_or_else(|| std::vec![0; len]))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // When the thread has enough spares, or is ending, the buffer is simply freed.
        let _ = SPARES.try_with(|spares| spares.borrow_mut().try_push(std::mem::take(&mut self.0)));
    }
}
