//! The text that stands for a value of the body, if every server will read it alike, and its one
//! spelling in a header.
//!
//! A model reads these refusals, so each says which value is wrong and what it must be.

use super::case::Case;
use super::fault::{Fault, Mirror, Subject};
use super::integer;
use crate::catalog::ParamType;
use crate::check::locate::envelope::ARGUMENTS;
use crate::header::trim;
use crate::json::{Kind, Slot, Span};
use crate::limits::MAX_VALUE_LEN;
use crate::spelling;
use crate::verdict::{Pass, Reason};
use crate::words::is_printable;

const TOO_LONG: &str =
    "{path} must have at most {number} bytes, or 6135 if it needs Base64 (for {subject})";
const NOT_PRINTABLE: &str =
    "{path} must be printable ASCII with no space at either end, but is '{body}' (for {subject})";
const BROKEN: &str = "{path} must be valid Unicode, but has a lone surrogate (for {subject})";
const OUT_OF_RANGE: &str = "{path} must be an integer from -9007199254740991 to \
    9007199254740991, but is {body} (for {subject})";
const NOT_PLAIN: &str = "{path} must be an integer in plain digits, with no fraction or \
    exponent, but is {body} (for {subject})";
const WRONG_STRING: &str = "{path} must be {types}, but is the string '{body}' (for {subject})";
const WRONG_SCALAR: &str = "{path} must be {types}, but is {body} (for {subject})";
const NULL_TEXT: &str = "{path} must be one of the values that its schema lists, but is the \
    string '{body}' (for {subject})";
const CONTAINER: &str = "{path} must be {types}, not an object or an array (for {subject})";

impl Case<'_, '_> {
    /// Returns `None` for a value that is absent or null.
    #[inline]
    pub(super) fn body_text(&mut self, mirror: Mirror) -> Result<Option<Span>, Fault> {
        let unfit = |detail| mirror.fault(Reason::ValueNotMirrorable, detail);
        let value = self.found.value(mirror.slot.into());
        let own = match value.kind {
            Kind::Absent => return self.check_parents(mirror.slot.into()).map(|()| None),
            Kind::Null => return Ok(None),
            Kind::Object | Kind::Array => return unfit(CONTAINER),
            Kind::Overlong => return unfit(TOO_LONG),
            Kind::Broken => return unfit(BROKEN),
            Kind::Plain | Kind::String => ParamType::String,
            Kind::Number => ParamType::Integer,
            Kind::Boolean => ParamType::Boolean,
        };
        // Servers coerce a value of another type than declared, so its text must leave no choice.
        let (text, reading) = (self.found.text(value.span), mirror.types.reading_of(own));
        let is_canonical = match (reading, own) {
            (None, _) => false,
            (Some(ParamType::Boolean), _) => matches!(text, b"true" | b"false"),
            (Some(ParamType::Integer), _) | (_, ParamType::Integer) => integer::is_canonical(text),
            _ => true,
        };
        match (reading, own) {
            (Some(ParamType::String), _) if mirror.types.forbids_as_null(text) => unfit(NULL_TEXT),
            _ if is_canonical => Ok(Some(value.span)),
            (Some(ParamType::Integer), _) if integer::is_out_of_range(text) => unfit(OUT_OF_RANGE),
            (Some(ParamType::Integer), ParamType::Integer) => {
                let Some(integer) = integer::from_json(text) else { return unfit(NOT_PLAIN) };
                Ok(Some(self.found.append(itoa::Buffer::new().format(integer).as_bytes())))
            }
            (_, ParamType::String) => unfit(WRONG_STRING),
            _ => unfit(WRONG_SCALAR),
        }
    }

    /// Some servers parse a string as JSON, and would find an argument in it.
    fn check_parents(&self, mut slot: Slot) -> Result<(), Fault> {
        while slot > ARGUMENTS && !self.found.has(slot) {
            slot = self.tool.arguments().key(slot).map_or(ARGUMENTS, |(parent, _)| parent);
        }
        match self.found.kind(slot) {
            Kind::Absent | Kind::Null | Kind::Object => Ok(()),
            _ => Subject::Key(slot).fault(Reason::ValueNotMirrorable, "{path} must be an object"),
        }
    }

    /// The canonical spelling of the `text` that stands for a mirror's value.
    pub(super) fn spell(&mut self, mirror: Mirror, text: Span) -> Result<Span, Fault> {
        let value = self.found.value(mirror.slot.into());
        // A value that fills its limit may have been cut.
        self.found.ran_out |= value.span.len as usize >= self.found.value_limit;
        let (kept, free) = self.found.split();
        let (bytes, encoded_len) = (text.of(kept), spelling::encoded_len(text.len as usize));
        let is_printable = value.kind != Kind::String || is_printable(bytes);
        match usize::from(mirror.header) >= Pass::NAME {
            false if is_printable && trim(bytes).len() == bytes.len() => Ok(text),
            false => mirror.fault(Reason::ValueNotMirrorable, NOT_PRINTABLE),
            true if is_printable && spelling::stands_as_it_is(bytes) => Ok(text),
            true if encoded_len > MAX_VALUE_LEN => {
                mirror.fault(Reason::ValueNotMirrorable, TOO_LONG)
            }
            true => {
                spelling::encode(bytes, free);
                Ok(self.found.keep(encoded_len))
            }
        }
    }
}
