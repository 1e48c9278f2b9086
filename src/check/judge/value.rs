//! The text that stands for a value of the body, if every server will read it alike.

use super::fault::{Fault, Mirror, Subject};
use super::{Case, integer};
use crate::catalog::{ParamType, ParamTypes};
use crate::check::locate::envelope::ARGUMENTS;
use crate::json::{Kind, Slot, Span};
use crate::verdict::Reason;

/// Why no header can carry a value.
#[derive(Clone, Copy)]
pub enum Unfit {
    TooLong,
    NotPrintable,
    LoneSurrogate,
    OutOfRange,
    /// A fraction, or a spelling of an integer on which parsers disagree.
    NoPlainInteger,
    UnwantedString,
    UnwantedScalar,
    Container,
    /// The value in this slot stands where an object should.
    Parent(Slot),
}

impl Case<'_, '_> {
    /// Returns `None` for a value that is absent or null.
    #[inline]
    pub(super) fn body_text(
        &mut self,
        slot: Slot,
        types: ParamTypes,
    ) -> Result<Option<Span>, Unfit> {
        let value = self.found.value(slot);
        let own = match value.kind {
            Kind::Absent => return self.check_parents(slot).map(|()| None),
            Kind::Null => return Ok(None),
            Kind::Object | Kind::Array => return Err(Unfit::Container),
            Kind::Overlong => return Err(Unfit::TooLong),
            Kind::Broken => return Err(Unfit::LoneSurrogate),
            Kind::Plain | Kind::String => ParamType::String,
            Kind::Number => ParamType::Integer,
            Kind::Boolean => ParamType::Boolean,
        };
        let text = self.found.text(value.span);
        // Servers coerce a value of another type than declared, so its text must leave them no choice.
        let is_canonical = match (types.reading_of(own), own) {
            (None, _) => false,
            (Some(ParamType::Boolean), _) => matches!(text, b"true" | b"false"),
            (Some(ParamType::Integer), _) | (_, ParamType::Integer) => integer::is_canonical(text),
            _ => true,
        };
        if is_canonical {
            return Ok(Some(value.span));
        }
        let wants_integer = types.reading_of(own) == Some(ParamType::Integer);
        match own {
            _ if wants_integer && integer::is_out_of_range(text) => Err(Unfit::OutOfRange),
            ParamType::Integer if wants_integer => {
                let integer = integer::from_json(text).ok_or(Unfit::NoPlainInteger)?;
                Ok(Some(self.found.append(itoa::Buffer::new().format(integer).as_bytes())))
            }
            ParamType::String => Err(Unfit::UnwantedString),
            _ => Err(Unfit::UnwantedScalar),
        }
    }

    /// Some servers parse a string as JSON, and would find an argument in it.
    fn check_parents(&self, mut slot: Slot) -> Result<(), Unfit> {
        let tree = self.tool.arguments();
        while slot > ARGUMENTS && !self.found.has(slot) {
            slot = tree.key(slot).map_or(ARGUMENTS, |(parent, _)| parent);
        }
        match self.found.kind(slot) {
            Kind::Absent | Kind::Null | Kind::Object => Ok(()),
            _ => Err(Unfit::Parent(slot)),
        }
    }
}

impl Unfit {
    /// A model reads these, so each says which value is wrong and what it must be.
    #[cold]
    pub fn fault(self, mirror: Mirror, slot: Slot) -> Fault {
        let fault = |detail| Fault::new(Reason::ValueNotMirrorable, detail);
        let detail = match self {
            Self::Parent(parent) => {
                return fault("{path} must be an object").about(Subject::Key(parent));
            }
            Self::TooLong => {
                "{path} must have at most {number} bytes, or 6135 if it needs Base64 (for {subject})"
            }
            Self::NotPrintable => {
                "{path} must be printable ASCII with no space at either end, but is '{body}' (for {subject})"
            }
            Self::LoneSurrogate => {
                "{path} must be valid Unicode, but has a lone surrogate (for {subject})"
            }
            Self::OutOfRange => {
                "{path} must be an integer from -9007199254740991 to 9007199254740991, but is {body} (for {subject})"
            }
            Self::NoPlainInteger => {
                "{path} must be an integer in plain digits, with no fraction or exponent, but is {body} (for {subject})"
            }
            Self::UnwantedString => {
                "{path} must be {types}, but is the string '{body}' (for {subject})"
            }
            Self::UnwantedScalar => "{path} must be {types}, but is {body} (for {subject})",
            Self::Container => "{path} must be {types}, not an object or an array (for {subject})",
        };
        fault(detail).about(Subject::Header(mirror, slot))
    }
}
