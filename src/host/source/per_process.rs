//! A lock that a fork cannot leave locked.

use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::{mem, process};

use arc_swap::ArcSwap;

/// A mutex whose value starts over as the default in the child of a fork.
///
/// The child has none of its parent's other threads, so a lock that one of them held would stay
/// locked for good.
#[derive(Default)]
pub(super) struct PerProcess<T: Default>(ArcSwap<Owned<T>>);

struct Owned<T: Default> {
    process: u32,
    value: Mutex<T>,
}

impl<T: Default> PerProcess<T> {
    pub fn lock<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> R {
        use_it(&mut self.own().value.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Does nothing if another thread has the lock.
    pub fn try_lock<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        match self.own().value.try_lock() {
            Ok(mut value) => Some(use_it(&mut value)),
            Err(TryLockError::Poisoned(value)) => Some(use_it(&mut value.into_inner())),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    fn own(&self) -> Arc<Owned<T>> {
        let found = self.0.load_full();
        if found.process == process::id() {
            return found;
        }
        self.0.compare_and_swap(&found, Arc::default());
        self.0.load_full()
    }
}

impl<T: Default> Default for Owned<T> {
    fn default() -> Self {
        Self { process: process::id(), value: Mutex::default() }
    }
}

impl<T: Default> Drop for Owned<T> {
    /// The parent's value may be half changed, or refer to its threads.
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(mem::take(&mut self.value));
        }
    }
}
