//! Hands out the guard for the latest good content of a tools file.
//!
//! Guards are counted and swapped whole, so that a request keeps the one it began with, and never
//! waits for a file to be read.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{path, ptr};

use ::guard::{Catalog, Guard};
use arc_swap::ArcSwap;

use crate::follower::Follower;
use crate::guard::mhg_guard;
use crate::host::{MHG_LOG_ERROR, about, mhg_host};
use crate::result::*;
use crate::settings::{Options, mhg_settings};
use crate::text::{self, mhg_buffer};
use crate::tools_file::ToolsFile;

/// The milliseconds between two looks at the tools file.
pub const MHG_REFRESH_MS: u32 = 500;

/// Yields the guard for the latest good content of the `tools` file. Threads may share it.
pub struct mhg_source {
    catalogs: Arc<Catalogs>,
    follower: Mutex<Option<Follower>>,
}

struct Catalogs {
    options: Options,
    file: Option<Mutex<ToolsFile>>,
    current: ArcSwap<mhg_guard>,
}

impl Catalogs {
    fn open(options: &Options, host: &mhg_host) -> Result<Self, String> {
        let current = ArcSwap::new(counted_guard(options, Catalog::default()));
        let mut catalogs = Self { options: options.clone(), file: None, current };
        if !options.tools.is_empty() {
            let given = OsStr::from_bytes(&options.tools).as_ref();
            // A daemon leaves its working directory after it has read its configuration.
            let mut file =
                ToolsFile::new(path::absolute(given).map_err(|cause| about(given, cause))?);
            catalogs.load(&mut file, host).map_err(|cause| about(file.path(), cause))?;
            catalogs.file = Some(Mutex::new(file));
        }
        Ok(catalogs)
    }

    fn load(&self, file: &mut ToolsFile, host: &mhg_host) -> Result<(), String> {
        if let Some(list) = file.news().transpose()? {
            self.current.store(counted_guard(&self.options, list.catalog()));
            host.announce(file.path(), &list);
        }
        Ok(())
    }

    /// Leaves the job to another thread that is already at it.
    fn refresh(&self, host: &mhg_host) {
        if let Some(Ok(mut file)) = self.file.as_ref().map(Mutex::try_lock)
            && let Err(cause) = self.load(&mut file, host)
        {
            host.say(
                MHG_LOG_ERROR,
                file.path(),
                format_args!("{cause}; the last good catalog stays"),
            );
        }
    }
}

fn counted_guard(options: &Options, catalog: Catalog<'static>) -> Arc<mhg_guard> {
    let core = Guard::new(options.core.clone(), catalog);
    Arc::new(mhg_guard { core, policy: options.policy, is_counted: true })
}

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
        let host = host.copied().unwrap_or_default();
        let catalogs = Catalogs::open(required(settings)?.options()?, &host).map_err(|cause| {
            // SAFETY: the header's contract.
            unsafe { text::write(error, cause.bytes()) };
            MHG_ERROR_CATALOG
        })?;
        *source = Box::into_raw(Box::new(mhg_source {
            catalogs: catalogs.into(),
            follower: None.into(),
        }));
        Ok(MHG_OK)
    })
}

/// Loads the file if it has changed; if not, this costs one stat(). A broken or missing file
/// leaves the last good catalog, and is logged once. Call it every MHG_REFRESH_MS from a timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_refresh(
    source: Option<&mhg_source>,
    host: Option<&mhg_host>,
) -> mhg_result {
    code_of(|| {
        required(source)?.catalogs.refresh(&host.copied().unwrap_or_default());
        Ok(MHG_OK)
    })
}

/// Starts a thread that refreshes the source until it is closed, unless this process has one.
/// Threads do not survive fork(), so call it afterwards. `host` is copied: its callbacks must be
/// able to run on that thread, and its context must last as long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_follow(
    source: Option<&mhg_source>,
    host: Option<&mhg_host>,
) -> mhg_result {
    code_of(|| {
        let source = required(source)?;
        let mut follower = source.follower.lock().or(Err(MHG_ERROR_SYSTEM))?;
        if source.catalogs.file.is_some() && !follower.as_ref().is_some_and(Follower::is_running) {
            let (catalogs, host) =
                (Arc::clone(&source.catalogs), host.copied().unwrap_or_default());
            let pause = Duration::from_millis(MHG_REFRESH_MS.into());
            *follower = Some(
                Follower::start(pause, move || catalogs.refresh(&host))
                    .or(Err(MHG_ERROR_SYSTEM))?,
            );
        }
        Ok(MHG_OK)
    })
}

/// Stops the thread and frees the source, which may be NULL. Its guards last until released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_source_close(source: Option<Box<mhg_source>>) {
    drop(source);
}

/// The current guard, or NULL for NULL. Release it once, when its checks are no longer used.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_source_acquire(source: Option<&mhg_source>) -> *const mhg_guard {
    source.map_or(ptr::null(), |source| Arc::into_raw(source.catalogs.current.load_full()))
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
