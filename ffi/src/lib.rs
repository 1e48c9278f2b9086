//! The C ABI. It converts arguments and decides nothing about a request.
//!
//! The comments on public items become the C header, whose first lines (in header/cbindgen.toml)
//! are the safety contract of every function.

#![cfg_attr(not(feature = "std"), no_std)]
#![allow(non_camel_case_types, reason = "the types have their C names")]
#![allow(clippy::missing_safety_doc, reason = "the header states the contract once")]

mod memory;
mod result;
mod text;

mod settings;
#[cfg(feature = "std")]
mod settings_json;

#[cfg(feature = "std")]
mod host;
#[cfg(feature = "std")]
mod signals;
#[cfg(feature = "std")]
mod source;

mod guard;
mod static_guard;

mod check;
mod request;
mod verdict;

mod variables;

use text::mhg_str;

/// The version of this header. Before 1.0, each minor version may change the ABI.
pub const MHG_VERSION_MAJOR: u32 = 0;
/// See MHG_VERSION_MAJOR.
pub const MHG_VERSION_MINOR: u32 = 2;
/// See MHG_VERSION_MAJOR.
pub const MHG_VERSION_PATCH: u32 = 0;

/// The version of the library, such as "0.2.0". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_version() -> mhg_str {
    env!("CARGO_PKG_VERSION").into()
}

/// Nothing defines the function that this calls, so a program links only if it cannot panic.
#[cfg(not(feature = "std"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn mhg_a_panic_is_reachable() -> !;
    }
    mhg_a_panic_is_reachable()
}
