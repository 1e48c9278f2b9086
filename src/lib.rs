//! Checks that the headers of an MCP request tell the truth about its body.
//!
//! Since revision 2026-07-28, a request repeats its version, method, target and chosen arguments
//! in headers, so that proxies can act on them. A [`Guard`] validates the whole body and compares
//! it to those headers, without allocating, in one piece or as a [stream](Check).
//!
//! ```
//! use mcp_header_guard::{Guard, Reason};
//!
//! let guard = Guard::default();
//! let mut storage = vec![0; guard.storage_len()];
//!
//! let headers = [
//!     ("Content-Type", "application/json"),
//!     ("MCP-Protocol-Version", "2026-07-28"),
//!     ("Mcp-Method", "tools/call"),
//!     ("Mcp-Name", "get_weather"),
//! ];
//! let body = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop_table",
//!     "_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}"#;
//!
//! let refusal = guard.check("POST", &headers, body, &mut storage).unwrap_err();
//! assert_eq!((refusal.status(), refusal.reason()), (400, Reason::HeaderMismatch));
//! ```
//!
//! Without the default feature `std`, the crate is `no_std` and needs no heap.

#![no_std]
#![deny(unsafe_code)]

#[cfg(feature = "std")]
extern crate std;

mod backend;
mod catalog;
mod check;
#[cfg(feature = "client")]
pub mod client;
mod field;
mod guard;
mod header;
pub mod host;
mod json;
pub mod limits;
mod setting_text;
mod settings;
mod spelling;
#[cfg(feature = "tower")]
pub mod tower;
mod verdict;
mod words;

pub use backend::{Accelerator, Backend};
#[cfg(feature = "std")]
pub use catalog::list::{ListedAnnotation, ListedTool, LoadError, Problem, ProblemKind, ToolList};
pub use catalog::{
    Annotation, Catalog, CatalogBuilder, Definition, DefinitionError, Hints, ParamType, ParamTypes,
};
pub use check::{Check, Outcome};
pub use guard::Guard;
pub use header::{Header, is_mcp_header};
pub use settings::{Derive, Era, Placement, SettingError, Settings, UnknownTools};
pub use verdict::{Edit, Pass, Reason, Refusal};

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
