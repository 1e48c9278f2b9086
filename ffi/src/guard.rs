//! A guard, and what a proxy asks of it before a check.

use ::guard::Guard;
use ::guard::host::{Policy, Selection};

use crate::request::mhg_request;
use crate::settings::{MHG_MODE_ON, number_of};

/// Settings and one catalog. It never changes, so threads share it without a lock.
pub struct mhg_guard {
    pub(crate) core: Guard<'static>,
    pub(crate) policy: Policy,
    pub(crate) selection: Selection,
    /// Whether it came from a source, rather than living in the caller's memory.
    #[cfg(feature = "std")]
    pub(crate) is_counted: bool,
}

/// One of MHG_MODE_*. It is MHG_MODE_ON for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_guard_mode(guard: Option<&mhg_guard>) -> u32 {
    guard.map_or(MHG_MODE_ON, |guard| number_of(guard.policy.mode))
}

/// The most bytes that a body may have, or 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_guard_body_limit(guard: Option<&mhg_guard>) -> u64 {
    guard.map_or(0, |guard| guard.core.settings().max_body_len())
}

/// The bytes of storage that a check of this request needs, or of any request if `request` is
/// NULL. It is 0 if `guard` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_guard_storage_len(
    guard: Option<&mhg_guard>,
    request: Option<&mhg_request>,
) -> usize {
    let Some(guard) = guard else { return 0 };
    // SAFETY: the header's contract.
    match request.map(|request| unsafe { request.parts() }) {
        Some(Ok((_, headers))) => guard.core.storage_len_for(headers),
        _ => guard.core.storage_len(),
    }
}
