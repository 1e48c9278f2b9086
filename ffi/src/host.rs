//! What a source tells the program that it runs in.

use std::ffi::c_void;

use ::guard::host::{Level, Listener};

use crate::text::mhg_str;

/// Requests are refused that should pass, or the catalog is out of date.
pub const MHG_LOG_ERROR: u32 = 1;
/// A tool's definition has a fault.
pub const MHG_LOG_WARNING: u32 = 2;
/// A catalog was loaded.
pub const MHG_LOG_INFO: u32 = 3;

/// How a source talks to your program. Either callback may be NULL.
///
/// They run only inside the function that is given the host, or for mhg_source_follow on its
/// thread. They must return (no longjmp), and neither close nor follow the source. Their text lasts
/// for the call.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mhg_host {
    pub context: *mut c_void,
    /// Takes one of MHG_LOG_*, and a line without control characters.
    pub log: Option<unsafe extern "C" fn(context: *mut c_void, level: u32, line: mhg_str)>,
    /// Is asked about each annotated header whenever a catalog loads. If your proxy would drop it,
    /// return the cure as static text, which is logged with the tool. Or else return empty text.
    pub cure_for_header:
        Option<unsafe extern "C" fn(context: *mut c_void, header: mhg_str) -> mhg_str>,
}

// SAFETY: `mhg_source_follow` requires callbacks that can run on its thread.
unsafe impl Send for mhg_host {}

/// A host that has no log is no listener, and must not take lines from one that has.
pub(crate) fn listener(host: Option<&mhg_host>) -> Option<&mhg_host> {
    host.filter(|host| host.log.is_some())
}

impl Listener for mhg_host {
    fn log(&self, level: Level, line: &str) {
        let level = match level {
            Level::Error => MHG_LOG_ERROR,
            Level::Warning => MHG_LOG_WARNING,
            Level::Info => MHG_LOG_INFO,
        };
        if let Some(log) = self.log {
            // SAFETY: the header's contract.
            unsafe { log(self.context, level, line.into()) };
        }
    }

    fn cure_for_header(&self, header: &str) -> Option<String> {
        // SAFETY: the header's contract.
        let cure = unsafe { self.cure_for_header?(self.context, header.into()).bytes() }.ok()?;
        (!cure.is_empty()).then(|| cure.escape_ascii().to_string())
    }
}
