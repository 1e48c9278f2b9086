//! Tests of the library through its public API, in one binary to keep linking short.

mod allocation;
mod api;
mod cases;
mod catalog;
mod catalog_size;
#[cfg(feature = "client")]
mod client;
mod generate;
mod mirror;
mod properties;
mod reader;
#[path = "../reference/mod.rs"]
mod reference;
mod requests;
mod rig;
mod rules;
mod settings;
mod static_catalog;
mod tool_lists;
#[cfg(feature = "tower")]
mod tower;

mod prelude {
    pub use serde_json::json;

    pub use crate::reference::headers::{canonical, encoded};
    pub use crate::reference::{Config, Derive, Request, VERSION_KEY, Verdict};
    pub use crate::requests::*;
    pub use crate::rig::Rig;

    pub const PARSE_ERROR: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL_ERROR: i32 = -32603;
    pub const MISMATCH: i32 = -32020;
    pub const UNSUPPORTED_VERSION: i32 = -32022;
}
