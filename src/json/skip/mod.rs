//! The accelerators. Each skips text that it has proved valid, and leaves all else to the reader.

mod blocks;
mod escapes;
mod text;
mod tokens;
mod utf8;

pub use blocks::blocks;
pub use text::text;
pub use tokens::{plain_len, plain_string, scalar};
