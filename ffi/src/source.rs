//! Hands out the guard for the latest good content of a tools file.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::Arc;

use ::guard::Catalog;
use ::guard::host::{REFRESH_INTERVAL, Source};

use crate::guard::mhg_guard;
use crate::host::{listener, mhg_host};
use crate::result::*;
use crate::settings::mhg_settings;
use crate::signals::with_signals_blocked;
use crate::text::{self, mhg_buffer};

/// The milliseconds between two looks at the tools file.
pub const MHG_REFRESH_MS: u32 = 500;

const _: () = assert!(MHG_REFRESH_MS as u128 == REFRESH_INTERVAL.as_millis());

/// Yields the guard for the latest good content of the `tools` file. Threads may share it.
///
/// Sources that name the same path share one copy of the catalog and one thread, and a change of
/// the file is logged once for all of them.
pub struct mhg_source(Source<mhg_guard>);

/// Copies the settings, and loads their `tools` file if there is one. It starts no thread. If the
/// file is missing or broken, the result is MHG_ERROR_CATALOG and `error` names the cause.
/// `*source` is NULL after any failure. `host` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_open(
    settings: Option<&mhg_settings>,
    host: Option<&mhg_host>,
    source: Option<&mut MaybeUninit<*mut mhg_source>>,
    error: Option<&mut mhg_buffer>,
) -> mhg_result {
    code_of(|| {
        let source = required(source)?.write(ptr::null_mut());
        let options = required(settings)?.options()?;
        let (policy, selection) = (options.policy, options.selection.clone());
        let wrap =
            move |core| mhg_guard { is_counted: true, policy, selection: selection.clone(), core };
        let mut opened = Source::wrapping(options.core.clone(), Catalog::default(), wrap);
        if !options.tools.is_empty() {
            let path = OsStr::from_bytes(&options.tools).as_ref();
            opened =
                opened.with_file(path, &host.copied().unwrap_or_default()).map_err(|cause| {
                    // SAFETY: the header's contract.
                    unsafe { text::write(error, cause.to_string().bytes()) };
                    MHG_ERROR_CATALOG
                })?;
        }
        *source = Box::into_raw(Box::new(mhg_source(opened)));
        Ok(MHG_OK)
    })
}

/// Starts a thread that looks at the file every MHG_REFRESH_MS, unless this process has one. A
/// broken or missing file leaves the last good catalog, and is logged once. Threads do not survive
/// fork(), so call it afterwards.
///
/// `host` is copied: its callbacks must be able to run on that thread, and its context must last
/// until the source is closed. If it is NULL, the log lines wait for mhg_source_news.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_follow(
    source: Option<&mhg_source>,
    host: Option<&mhg_host>,
) -> mhg_result {
    code_of(|| {
        let (source, host) = (required(source)?, listener(host).map(|&host| Box::new(host) as _));
        with_signals_blocked(|| source.0.follow(host)).or(Err(MHG_ERROR_SYSTEM))?;
        Ok(MHG_OK)
    })
}

/// Logs, on your thread, what has happened to the file since the last call. It neither reads nor
/// waits, so an event loop can call it from a timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_news(
    source: Option<&mhg_source>,
    host: Option<&mhg_host>,
) -> mhg_result {
    code_of(|| {
        let source = required(source)?;
        listener(host).into_iter().for_each(|host| source.0.deliver_news(host));
        Ok(MHG_OK)
    })
}

/// Takes one look at the file and logs, for a program that can have no thread of ours. An unchanged
/// file costs one stat(), but a large new one takes a second or so to load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_refresh(
    source: Option<&mhg_source>,
    host: Option<&mhg_host>,
) -> mhg_result {
    source.inspect(|source| source.0.refresh());
    // SAFETY: the header's contract.
    unsafe { mhg_source_news(source, host) }
}

/// Like mhg_source_refresh, for a worker that was forked long after mhg_source_open, before it
/// serves. The catalog that it inherits may be older than the last good one. So if the file is
/// broken, every tool call is refused until it is repaired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_catch_up(
    source: Option<&mhg_source>,
    host: Option<&mhg_host>,
) -> mhg_result {
    source.inspect(|source| source.0.catch_up());
    // SAFETY: the header's contract.
    unsafe { mhg_source_news(source, host) }
}

/// Frees the source, which may be NULL. Its guards last until released. The file's thread ends
/// with its last source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_close(source: Option<Box<mhg_source>>) {
    drop(source);
}

/// The current guard, or NULL for NULL. Release it once, when its checks are no longer used.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_source_acquire(source: Option<&mhg_source>) -> *const mhg_guard {
    source.map_or(ptr::null(), |source| Arc::into_raw(source.0.current()))
}

/// Gives back an acquired guard, on any thread. It does nothing for NULL or a static guard.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_guard_release(guard: *const mhg_guard) {
    // SAFETY: a counted guard comes from `mhg_source_acquire`, and is released once.
    unsafe {
        if guard.as_ref().is_some_and(|guard| guard.is_counted) {
            Arc::decrement_strong_count(guard);
        }
    }
}
