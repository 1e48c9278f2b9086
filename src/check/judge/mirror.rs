//! Compares a header to its value in the body, or derives it from that value.
//!
//! Both take one path: the body's value has one canonical spelling, and the header either says the
//! same, or is missing where it may be. It then needs an edit unless it is that very spelling.

use super::case::Case;
use super::fault::{Fault, Mirror};
use super::integer;
use crate::catalog::ParamType;
use crate::check::headers::{Line, Status};
use crate::header::trim;
use crate::json::{Kind, Span};
use crate::limits::MAX_VALUE_LEN;
use crate::spelling;
use crate::verdict::{Pass, Reason};
use crate::words::{equal, is_printable};

/// The text that a header stands for.
#[derive(Clone, Copy)]
pub enum Sent<'a> {
    Literal(&'a [u8]),
    Decoded(Span),
}

impl<'a> Case<'_, 'a> {
    /// Returns the header's canonical value, unless both it and the body's are absent.
    #[inline(always)]
    pub(super) fn agree(
        &mut self,
        mirror: Mirror,
        derives: bool,
        pass: &mut Pass<'a>,
    ) -> Result<Option<Span>, Fault> {
        let (line, value) = (self.line(mirror), self.found.value(mirror.slot.into()));
        // A plain string is its own spelling, so a header that equals it needs no closer look.
        if value.kind == Kind::Plain
            && line.status == Status::Sent
            && equal(line.value, self.found.text(value.span))
            && spelling::stands_as_it_is(line.value)
            && mirror.types.contains(ParamType::String)
            && !mirror.types.forbids_as_null(line.value)
        {
            return Ok(Some(value.span));
        }
        let Some(spelling) = self.compare(mirror, line, derives)? else { return Ok(None) };
        let is_as_sent = line.status == Status::Sent && line.value == self.found.text(spelling);
        pass.edits |= u64::from(!is_as_sent) << (mirror.header % 64);
        Ok(Some(spelling))
    }

    #[inline(never)]
    fn compare(
        &mut self,
        mirror: Mirror,
        line: Line<'a>,
        derives: bool,
    ) -> Result<Option<Span>, Fault> {
        let sent = if line.status == Status::Absent { None } else { self.sent_text(mirror, line)? };
        match (sent, self.body_text(mirror)?) {
            (None, None) => Ok(None),
            (None, Some(text)) if derives => self.spell(mirror, text).map(Some),
            (Some(sent), Some(text)) if self.says_the_same(mirror, sent, text) => {
                self.spell(mirror, text).map(Some)
            }
            (None, Some(_)) => mirror
                .fault(Reason::HeaderMissing, "{subject} was not sent, but the body has '{body}'"),
            (Some(_), None) => mirror.fault(
                Reason::HeaderUnexpected,
                "{subject} is '{header}', but the body has no value",
            ),
            (Some(_), Some(_)) => mirror.fault(
                Reason::HeaderMismatch,
                "{subject} header value '{header}' does not match body value '{body}'",
            ),
        }
    }

    fn says_the_same(&self, mirror: Mirror, sent: Sent<'_>, text: Span) -> bool {
        let sent = match sent {
            Sent::Literal(sent) => sent,
            Sent::Decoded(span) => self.found.text(span),
        };
        let is_integer = self.found.kind(mirror.slot.into()) == Kind::Number
            && mirror.types.contains(ParamType::Integer);
        Some(self.found.text(text))
            == if is_integer { integer::from_header(sent) } else { Some(sent) }
    }

    /// Refuses a header that has nothing to mirror.
    #[cold]
    pub(super) fn unsent(&mut self, mirror: Mirror, detail: &'static str) -> Result<(), Fault> {
        let sent = self.sent_text(mirror, self.line(mirror))?;
        sent.map_or(Ok(()), |_| mirror.fault(Reason::HeaderUnexpected, detail))
    }

    /// What a header stands for, if it was sent. Fails if it is malformed.
    pub(super) fn sent_text(
        &mut self,
        mirror: Mirror,
        line: Line<'a>,
    ) -> Result<Option<Sent<'a>>, Fault> {
        let (value, is_encodable) = (trim(line.value), usize::from(mirror.header) >= Pass::NAME);
        let status = match line.status {
            Status::Sent if value.len() > MAX_VALUE_LEN => Status::TooLong,
            Status::Sent if is_encodable && spelling::looks_encoded(value) => {
                return self.decode(mirror, value).map(|text| Some(Sent::Decoded(text)));
            }
            Status::Sent if is_printable(value) => Status::Sent,
            Status::Sent
                if !is_encodable || !value.split(|&byte| byte == b'\t').all(is_printable) =>
            {
                Status::NotPrintable
            }
            // A header may have a tab, but its canonical spelling is then the Base64 form.
            Status::Sent if spelling::encoded_len(value.len()) > MAX_VALUE_LEN => Status::TooLong,
            other => other,
        };
        let (reason, detail) = match status {
            Status::Absent => return Ok(None),
            Status::Sent => return Ok(Some(Sent::Literal(value))),
            Status::NotPrintable => {
                (Reason::HeaderMalformed, "{subject} value '{header}' is not printable ASCII")
            }
            Status::Repeated => (Reason::HeaderRepeated, "{subject} has more than one value"),
            Status::TooLong => (Reason::HeaderTooLong, "{subject} takes more than {number} bytes"),
            Status::LookAlike => {
                (Reason::HeaderLookAlike, "another header differs from {subject} only in _ and -")
            }
        };
        mirror.fault(reason, detail)
    }

    #[inline(never)]
    fn decode(&mut self, mirror: Mirror, value: &[u8]) -> Result<Span, Fault> {
        self.found.ran_out |= self.found.split().1.len() < value.len();
        match spelling::decode(value, self.found.split().1).map(<[u8]>::len) {
            Some(len) => Ok(self.found.keep(len)),
            None => mirror.fault(
                Reason::HeaderMalformed,
                "{subject} value '{header}' is not canonical, padded Base64 of UTF-8",
            ),
        }
    }
}
