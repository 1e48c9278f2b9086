//! A thread that repeats a job, as a guest in a program that may fork and has its own signals.

use std::mem::{self, MaybeUninit};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, process, ptr};

/// Dropping it ends the thread, and waits for that.
pub(crate) struct Follower {
    process: u32,
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Follower {
    pub fn start(pause: Duration, job: impl Fn() + Send + 'static) -> io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let repeat = move || {
            job();
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                job();
            }
        };
        let thread = with_signals_blocked(|| {
            thread::Builder::new().name("mcp-guard-tools".into()).spawn(repeat)
        })?;
        Ok(Self { process: process::id(), running: Some((stop, thread)) })
    }

    /// False in the child of a fork, which has the memory but not the thread.
    pub fn is_running(&self) -> bool {
        self.process == process::id()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        match self.running.take() {
            Some((stop, thread)) if self.is_running() => {
                drop(stop);
                _ = thread.join();
            }
            parents => mem::forget(parents),
        }
    }
}

/// A new thread inherits the mask, and so never takes a signal that should wake an event loop.
fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is written before it is read, and the calls cannot fail on these arguments.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        spawned
    }
}
