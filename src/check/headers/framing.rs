//! The headers that say how to read the body.

use crate::header::{elements, is_mcp_header, trim};
use crate::words::equal_but_for_case;

#[derive(Default)]
pub struct Framing<'a> {
    pub content_type: &'a [u8],
    pub content_types: usize,
    pub content_length: Option<u64>,
    /// A content coding other than `identity`.
    pub encoding: Option<&'a [u8]>,
    /// An `Mcp-*` header that `Connection` names.
    pub hop_by_hop: Option<&'a [u8]>,
}

impl<'a> Framing<'a> {
    #[inline(always)]
    pub(super) fn add(&mut self, name: &[u8], value: &'a [u8]) {
        if equal_but_for_case(name, b"Content-Type") {
            (self.content_type, self.content_types) = (value, self.content_types + 1);
        } else if equal_but_for_case(name, b"Content-Length") {
            let length = parse_length(value).or_else(|| parse_length(trim(value)));
            self.content_length = self.content_length.max(length);
        } else if equal_but_for_case(name, b"Content-Encoding") {
            self.encoding = coding(value).or(self.encoding);
        } else if equal_but_for_case(name, b"Connection") && value != b"keep-alive" {
            self.hop_by_hop = self.hop_by_hop.or(mcp_option(value));
        }
    }
}

/// Framing is the caller's job, so a malformed length just tells us nothing.
#[inline]
fn parse_length(value: &[u8]) -> Option<u64> {
    value.first()?;
    value.iter().try_fold(0_u64, |sum, &digit| {
        Some(sum.min(u64::MAX / 16) * 10 + u64::from(char::from(digit).to_digit(10)?))
    })
}

#[inline(never)]
fn coding(value: &[u8]) -> Option<&[u8]> {
    Some(trim(value)).filter(|coding| !equal_but_for_case(coding, b"identity"))
}

#[inline(never)]
fn mcp_option(connection: &[u8]) -> Option<&[u8]> {
    elements(connection).find(|option| is_mcp_header(option))
}
