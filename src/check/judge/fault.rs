//! What the judge found wrong, in a form that is cheap to return. [`explain`](super::explain) turns
//! it into a reply.

use crate::catalog::{ParamType, ParamTypes};
use crate::json::{self, ErrorKind, KeyFlaw, Slot};
use crate::verdict::Reason;

#[derive(Clone, Copy)]
pub struct Fault {
    pub reason: Reason,
    /// A template for a [`Message`](crate::verdict::Message).
    pub detail: &'static str,
    pub subject: Subject,
}

/// What a fault is about, which fills in its template.
#[derive(Clone, Copy)]
pub enum Subject {
    None,
    Offset(u64),
    Key(Slot),
    /// The header line with this index.
    Line(usize),
    Mirror(Mirror),
}

/// A header, and the value in the body that it mirrors.
#[derive(Clone, Copy)]
pub struct Mirror {
    /// Counted as in a pass: the version, the method, the name, then the params.
    pub header: u8,
    pub slot: u16,
    pub types: ParamTypes,
}

impl Mirror {
    pub const fn of_string(header: usize, slot: Slot) -> Self {
        Self { header: header as u8, slot: slot as u16, types: ParamTypes::of(ParamType::String) }
    }

    pub fn fault<T>(self, reason: Reason, detail: &'static str) -> Result<T, Fault> {
        Subject::Mirror(self).fault(reason, detail)
    }
}

impl Subject {
    #[cold]
    pub fn fault<T>(self, reason: Reason, detail: &'static str) -> Result<T, Fault> {
        Err(Fault { reason, detail, subject: self })
    }
}

pub fn of_key(slot: Slot, flaw: KeyFlaw) -> Result<(), Fault> {
    let (reason, detail) = match flaw {
        KeyFlaw::Duplicate => (Reason::DuplicateKey, "'{subject}' appears more than once"),
        KeyFlaw::LookAlike => (Reason::LookAlikeKey, "another key could be read as '{subject}'"),
        KeyFlaw::Escaped => {
            (Reason::EscapedKey, "'{subject}' must be written without backslash escapes")
        }
    };
    Subject::Key(slot).fault(reason, detail)
}

/// Step 2.
pub fn of_json(error: json::Error) -> Result<(), Fault> {
    let detail = match error.kind {
        ErrorKind::Utf8 => "invalid UTF-8 at byte {number}",
        ErrorKind::String => "bad escape or control character at byte {number}",
        ErrorKind::Syntax => "unexpected character at byte {number}",
        ErrorKind::CutShort => "the body ends too early, at byte {number}",
        ErrorKind::TooDeep => "the bracket at byte {number} opens level 1025",
    };
    let is_too_deep = error.kind == ErrorKind::TooDeep;
    let reason = if is_too_deep { Reason::NestingTooDeep } else { Reason::InvalidJson };
    Subject::Offset(error.offset).fault(reason, detail)
}
