//! Gives the shared library its soname, and keeps it loaded.

use std::env;

fn main() {
    // Before 1.0, each minor version may change the ABI.
    let abi = match env!("CARGO_PKG_VERSION_MAJOR") {
        "0" => concat!("0.", env!("CARGO_PKG_VERSION_MINOR")),
        major => major,
    };
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor != "apple") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libmcp_header_guard.so.{abi}");
        // The thread that follows a file may still be loading it when the last source is closed.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
