//! What each fuzz target asserts. The targets share this library, so that it is compiled once.

extern crate guard as mcp_header_guard;

mod c_abi;
mod catalog;
mod checks;
pub mod input;
mod request_file;

pub use c_abi::c_abi;
pub use catalog::catalog;
pub use checks::{chunks, headers_for, json, output, verdict};
pub use request_file::request_file;

// Source that no library exports. The globs put its modules where its `crate::` paths expect them.
use self::{command_line::*, core_tests::*, ffi::*};

#[allow(dead_code)]
#[path = "../../tests/core"]
mod core_tests {
    pub mod generate;
    #[path = "../reference/mod.rs"]
    pub mod reference;
    pub mod requests;
    pub mod rig;
}

#[allow(dead_code, unused_imports)]
#[path = "../../src/bin/mcp-header-guard"]
mod command_line {
    #[path = "request/mod.rs"]
    pub mod request_reader;
    pub mod terminal;
}

#[allow(dead_code, non_camel_case_types, clippy::missing_safety_doc)]
#[path = "../../ffi/src"]
mod ffi {
    pub mod check;
    pub mod guard;
    pub mod memory;
    pub mod request;
    pub mod result;
    pub mod settings;
    pub mod settings_json;
    pub mod static_guard;
    pub mod text;
    pub mod variables;
    pub mod verdict;
}
