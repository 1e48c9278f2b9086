//! What a request has of one mirrored header.

use crate::header::{elements, resembles, trim};
use crate::limits::MAX_VALUE_LEN;
use crate::words::{equal_but_for_case, is_printable};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub value: &'a [u8],
    pub status: Status,
}

/// Of several that apply, the last in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Absent,
    Sent,
    NotPrintable,
    Repeated,
    TooLong,
    LookAlike,
}

impl<'a> Line<'a> {
    pub const ABSENT: Self = Self { value: &[], status: Status::Absent };

    /// Takes a header line if it has the `known` name, and notes one that only looks like it.
    #[inline(always)]
    pub fn offer(&mut self, known: &[u8], name: &[u8], value: &'a [u8]) {
        if equal_but_for_case(name, known) {
            self.add(value);
        } else if resembles(name, known) {
            self.status = Status::LookAlike;
        }
    }

    #[inline]
    pub fn add(&mut self, value: &'a [u8]) {
        let status = if self.status == Status::Absent { Status::Sent } else { Status::Repeated };
        (self.value, self.status) = (value, self.status.max(status));
    }

    /// Makes one version of all its `lines`. Real clients send it twice, so equal values count as
    /// one. Returns whether the header must be rewritten.
    #[inline(never)]
    pub fn merge_versions(&mut self, lines: &mut dyn Iterator<Item = &'a [u8]>) -> bool {
        if !matches!(self.status, Status::Sent | Status::Repeated) {
            return false;
        }
        let version = elements(self.value).next().unwrap_or_default();
        let is_restated = self.status == Status::Repeated || version.len() < self.value.len();
        let status_of = |line: &[u8]| match trim(line) {
            line if line.len() > MAX_VALUE_LEN => Status::TooLong,
            line if line != version && elements(line).any(|other| other != version) => {
                Status::Repeated
            }
            _ if !is_printable(version) => Status::NotPrintable,
            _ => Status::Sent,
        };
        (self.value, self.status) = (version, lines.map(status_of).fold(Status::Sent, Status::max));
        is_restated
    }
}
