//! What the judge found wrong, in a form that is cheap to return. [`explain`](super::explain) turns
//! it into a reply.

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
    /// A header, and the slot of its value in the body.
    Header(Mirror, Slot),
}

/// A header that mirrors a value of the body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mirror {
    Version,
    Method,
    Name,
    /// That of the tool's annotation with this index.
    Param(u8),
}

impl Mirror {
    /// Its bit among the edits of a pass.
    #[inline]
    pub fn edit(self) -> u64 {
        1 << match self {
            Self::Version => 0,
            Self::Method => 1,
            Self::Name => 2,
            Self::Param(index) => 3 + index % 32,
        }
    }
}

impl Fault {
    #[cold]
    pub fn new(reason: Reason, detail: &'static str) -> Self {
        Self { reason, detail, subject: Subject::None }
    }

    #[inline]
    pub fn about(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    pub fn of_key(slot: Slot, flaw: KeyFlaw) -> Self {
        let (reason, detail) = match flaw {
            KeyFlaw::Duplicate => (Reason::DuplicateKey, "'{subject}' appears more than once"),
            KeyFlaw::LookAlike => {
                (Reason::LookAlikeKey, "another key could be read as '{subject}'")
            }
            KeyFlaw::Escaped => {
                (Reason::EscapedKey, "'{subject}' must be written without backslash escapes")
            }
        };
        Self::new(reason, detail).about(Subject::Key(slot))
    }

    pub fn out_of_storage() -> Self {
        Self::new(Reason::StorageTooSmall, "no room for the request's values")
    }
}

/// Step 2.
impl From<json::Error> for Fault {
    fn from(error: json::Error) -> Self {
        let detail = match error.kind {
            ErrorKind::Utf8 => "invalid UTF-8 at byte {number}",
            ErrorKind::String => "bad escape or control character at byte {number}",
            ErrorKind::Syntax => "unexpected character at byte {number}",
            ErrorKind::CutShort => "the body ends too early, at byte {number}",
            ErrorKind::TooDeep => "the bracket at byte {number} opens level 1025",
        };
        let is_too_deep = error.kind == ErrorKind::TooDeep;
        let reason = if is_too_deep { Reason::NestingTooDeep } else { Reason::InvalidJson };
        Self::new(reason, detail).about(Subject::Offset(error.offset))
    }
}
