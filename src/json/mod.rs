//! Validates a JSON text as it streams by, and finds the values of chosen keys in it.
//!
//! # The reader
//!
//! One [`Reader`] is the whole parser. It alone sees keys, notes values and names errors. It is a
//! state machine that can stop after any byte, so a chunk may end anywhere.
//!
//! The caller names the keys to watch in a [`KeyTree`], which gives each a slot. When the reader
//! meets a watched key, it notes in that slot of [`Found`] what kind the value is and where its
//! text lies. It compares nothing and calls no one back.
//!
//! ```text
//! tree    id → slot 2, params → slot 3, params.name → slot 4
//! text    {"id":17,"params":{"name":"ping","rows":[1,2,3]}}
//! found   2: the number 17    3: an object    4: the string ping
//! ```
//!
//! # The window
//!
//! The reader copies the text into a [`window`], a few hundred bytes at a time. The same pass sets
//! a bit for each byte that a plain string cannot hold, so the end of a short string is one count
//! of zeros away:
//!
//! ```text
//! text    {"id":17,"name":"a\n"}
//! stops   .1..1....1....1.1.1.1.
//! ```
//!
//! A NUL follows the copy. No token can take it, so the reader's loop needs no test for the end.
//! Most messages fit one window, where their values then stay.
//!
//! # The accelerators
//!
//! What a valid token is stands in [`token`], [`string`] and [`number`], a character at a time.
//! Three accelerators in [`skip`] save most of those steps:
//!
//! | Accelerator | Skips                                                    | In steps of |
//! |-------------|----------------------------------------------------------|-------------|
//! | Tokens      | A plain string or a scalar that is whole in the window   | One token   |
//! | Text        | The inside of any other string that is not watched       | 64 bytes    |
//! | Blocks      | From comma to comma, within a value that is not watched  | 256 bytes   |
//!
//! An accelerator only skips text that it has proved valid, and leaves all else to the reader. So
//! it need not know where an error is, it cannot hide a key, and the reader gives the same answers
//! without it. The tests check that by turning each one off.

mod draft;
mod fold;
mod found;
mod keys;
mod memory;
mod number;
mod place;
mod position;
mod reader;
mod skip;
mod string;
mod structure;
mod token;
mod window;

pub use fold::{LOOK_ALIKE_FACTOR, fold};
pub use found::{Found, GRAFT, KeyFlaw, Kind, Slot, Span, TOP};
pub use keys::{KeyTree, KeyTreeBuilder};
pub use reader::{Limits, Reader};

const _: () = assert!(cfg!(target_endian = "little"), "masks are read as little-endian words");

/// Why a text is not JSON, and the offset of the first byte that shows it.
#[derive(Clone, Copy, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Utf8,
    String,
    Syntax,
    TooDeep,
    CutShort,
}

impl Error {
    fn moved_by(self, distance: u64) -> Self {
        Self { offset: self.offset + distance, ..self }
    }
}

impl ErrorKind {
    fn at(self, offset: usize) -> Error {
        Error { kind: self, offset: offset as u64 }
    }
}
