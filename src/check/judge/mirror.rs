//! Compares a header to its value in the body, or derives it from that value.
//!
//! Both take one path: the body's value has one canonical spelling, and the header either says the
//! same, or is missing where it may be. It then needs an edit unless it is that very spelling.

use super::fault::{Fault, Mirror, Subject};
use super::value::Unfit;
use super::{Case, integer};
use crate::catalog::{ParamType, ParamTypes};
use crate::check::headers::{Line, Status};
use crate::header::trim;
use crate::json::{Kind, Slot, Span};
use crate::limits::MAX_VALUE_LEN;
use crate::spelling;
use crate::verdict::{Pass, Reason};
use crate::words::{equal, is_printable};

/// What a header can carry.
#[derive(Clone, Copy)]
pub enum Form {
    /// Only a string that can stand in it as it is.
    Literal,
    Encodable(ParamTypes),
}

/// The text that a header stands for.
#[derive(Clone, Copy)]
pub enum Sent<'a> {
    Literal(&'a [u8]),
    Decoded(Span),
}

impl<'a> Case<'_, 'a> {
    #[inline(always)]
    pub(super) fn line(&self, mirror: Mirror) -> Line<'a> {
        match mirror {
            Mirror::Version => self.mirrored.version,
            Mirror::Method => self.mirrored.method,
            Mirror::Name => self.mirrored.name,
            Mirror::Param(index) => {
                let known = self.tool.param(index.into()).map_or(&[][..], |param| param.header);
                self.headers.param(self.mirrored.first_param, known, &self.tool)
            }
        }
    }

    /// Returns the header's canonical value, unless both it and the body's are absent.
    #[inline(always)]
    pub(super) fn agree(
        &mut self,
        mirror: Mirror,
        slot: Slot,
        form: Form,
        derives: bool,
        pass: &mut Pass<'a>,
    ) -> Result<Option<Span>, Fault> {
        let (line, value) = (self.line(mirror), self.found.value(slot));
        // A plain string is its own spelling, so a header that equals it needs no closer look.
        if value.kind == Kind::Plain
            && line.status == Status::Sent
            && equal(line.value, self.found.text(value.span))
            && spelling::stands_as_it_is(line.value)
            && form.types().contains(ParamType::String)
        {
            return Ok(Some(value.span));
        }
        let Some(spelling) = self.compare(mirror, line, slot, form, derives)? else {
            return Ok(None);
        };
        if line.status == Status::Absent || line.value != self.found.text(spelling) {
            pass.edits |= mirror.edit();
        }
        Ok(Some(spelling))
    }

    #[inline(never)]
    fn compare(
        &mut self,
        mirror: Mirror,
        line: Line<'a>,
        slot: Slot,
        form: Form,
        derives: bool,
    ) -> Result<Option<Span>, Fault> {
        let fault =
            |reason, detail| Err(Fault::new(reason, detail).about(Subject::Header(mirror, slot)));
        let sent = match line.status {
            Status::Absent => None,
            _ => self.sent_text(mirror, slot)?,
        };
        let text = self.body_text(slot, form.types()).map_err(|unfit| unfit.fault(mirror, slot))?;
        let text = match (sent, text) {
            (None, None) => return Ok(None),
            (None, Some(text)) if derives => text,
            (Some(sent), Some(text)) if self.says_the_same(sent, text, slot, form) => text,
            (None, Some(_)) => {
                return fault(
                    Reason::HeaderMissing,
                    "{subject} was not sent, but the body has '{body}'",
                );
            }
            (Some(_), None) => {
                return fault(
                    Reason::HeaderUnexpected,
                    "{subject} is '{header}', but the body has no value",
                );
            }
            (Some(_), Some(_)) => {
                let detail = "{subject} header value '{header}' does not match body value '{body}'";
                return fault(Reason::HeaderMismatch, detail);
            }
        };
        self.spell(text, slot, form).map(Some).map_err(|unfit| unfit.fault(mirror, slot))
    }

    fn says_the_same(&self, sent: Sent<'_>, text: Span, slot: Slot, form: Form) -> bool {
        let sent = match sent {
            Sent::Literal(sent) => sent,
            Sent::Decoded(span) => self.found.text(span),
        };
        let is_integer =
            self.found.kind(slot) == Kind::Number && form.types().contains(ParamType::Integer);
        let sent = if is_integer { integer::from_header(sent) } else { Some(sent) };
        sent == Some(self.found.text(text))
    }

    /// What a header stands for, if it was sent. Fails if it is malformed.
    #[inline]
    pub(super) fn sent_text(
        &mut self,
        mirror: Mirror,
        slot: Slot,
    ) -> Result<Option<Sent<'a>>, Fault> {
        let fault =
            |reason, detail| Err(Fault::new(reason, detail).about(Subject::Header(mirror, slot)));
        let Line { value, status } = self.line(mirror);
        let (value, is_encodable) =
            (trim(value), !matches!(mirror, Mirror::Version | Mirror::Method));
        let status = match status {
            Status::Sent if value.len() > MAX_VALUE_LEN => Status::TooLong,
            Status::Sent if is_encodable && spelling::looks_encoded(value) => {
                let Some(text) = self.decode(value) else {
                    let detail =
                        "{subject} value '{header}' is not canonical, padded Base64 of UTF-8";
                    return fault(Reason::HeaderMalformed, detail);
                };
                return Ok(Some(Sent::Decoded(text)));
            }
            Status::Sent if is_printable(value) => Status::Sent,
            // A header may have a tab, but its canonical spelling is then the Base64 form.
            Status::Sent
                if is_encodable && value.split(|&byte| byte == b'\t').all(is_printable) =>
            {
                if spelling::encoded_len(value.len()) > MAX_VALUE_LEN {
                    Status::TooLong
                } else {
                    Status::Sent
                }
            }
            Status::Sent => Status::NotPrintable,
            other => other,
        };
        match status {
            Status::Absent => Ok(None),
            Status::Sent => Ok(Some(Sent::Literal(value))),
            Status::NotPrintable => {
                fault(Reason::HeaderMalformed, "{subject} value '{header}' is not printable ASCII")
            }
            Status::Repeated => fault(Reason::HeaderRepeated, "{subject} has more than one value"),
            Status::TooLong => {
                fault(Reason::HeaderTooLong, "{subject} takes more than {number} bytes")
            }
            Status::LookAlike => fault(
                Reason::HeaderLookAlike,
                "another header differs from {subject} only in _ and -",
            ),
        }
    }

    #[inline(never)]
    fn decode(&mut self, value: &[u8]) -> Option<Span> {
        let (_, free) = self.found.split();
        let has_room = free.len() >= value.len();
        let len = spelling::decode(value, free).map(<[u8]>::len);
        self.found.ran_out |= !has_room;
        Some(self.found.keep(len?))
    }

    /// The canonical spelling of the `text` that the value in `slot` has.
    #[inline]
    fn spell(&mut self, text: Span, slot: Slot, form: Form) -> Result<Span, Unfit> {
        let value = self.found.value(slot);
        // A value that fills its limit may have been cut.
        self.found.ran_out |= value.span.len as usize >= self.found.value_limit;
        let (kept, free) = self.found.split();
        let bytes = text.of(kept);
        let is_printable = value.kind != Kind::String || is_printable(bytes);
        match form {
            Form::Literal if is_printable && trim(bytes).len() == bytes.len() => Ok(text),
            Form::Literal => Err(Unfit::NotPrintable),
            Form::Encodable(_) if is_printable && spelling::stands_as_it_is(bytes) => Ok(text),
            Form::Encodable(_) => {
                let len = spelling::encoded_len(bytes.len());
                if len > MAX_VALUE_LEN {
                    return Err(Unfit::TooLong);
                }
                spelling::encode(bytes, free);
                Ok(self.found.keep(len))
            }
        }
    }
}

impl Form {
    #[inline]
    fn types(self) -> ParamTypes {
        match self {
            Self::Literal => ParamTypes::of(ParamType::String),
            Self::Encodable(types) => types,
        }
    }
}
