//! Picks out, in one pass, the headers that every request is judged by.

use super::http::{is_json, parse_length};
use crate::header::{self, Header, elements, is_mcp_header, is_named, resembles, trim};

/// The lines of one header.
#[derive(Clone, Copy, Default)]
pub struct Lines<'a> {
    /// The last one's value, untrimmed.
    pub value: Option<&'a [u8]>,
    pub repeated: bool,
    pub has_look_alike: bool,
}

impl<'a> Lines<'a> {
    #[inline]
    pub fn add(&mut self, value: &'a [u8]) {
        self.repeated = self.value.replace(value).is_some();
    }

    #[inline(always)]
    fn add_if_named(&mut self, known: &str, name: &[u8], value: &'a [u8]) {
        if is_named(name, known.as_bytes()) {
            self.add(value);
        } else {
            self.has_look_alike |= resembles(name, known.as_bytes());
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Head<'a> {
    pub version: Lines<'a>,
    pub method: Lines<'a>,
    pub name: Lines<'a>,
    pub content_type: Lines<'a>,
    pub content_length: Option<u64>,
    /// A content coding other than `identity`.
    pub encoding: Option<&'a [u8]>,
    /// An `Mcp-*` header that `Connection` names.
    pub hop_by_hop: Option<&'a [u8]>,
}

impl<'a> Head<'a> {
    #[inline]
    pub fn sort(headers: &'a [impl Header]) -> Self {
        let mut head = Self::default();
        for header in headers {
            match header.name() {
                name @ [b'm' | b'M', ..] => head.add_mirrored(name, header.value()),
                name @ [b'c' | b'C', ..] => head.add_framing(name, header.value()),
                _ => {}
            }
        }
        head
    }

    #[inline]
    pub fn has_json_type(&self) -> bool {
        !self.content_type.repeated && self.content_type.value.is_some_and(is_json)
    }

    #[inline(always)]
    fn add_mirrored(&mut self, name: &[u8], value: &'a [u8]) {
        if name.len() == header::METHOD.len() {
            self.method.add_if_named(header::METHOD, name, value);
        } else if name.len() == header::NAME.len() {
            self.name.add_if_named(header::NAME, name, value);
        } else if name.len() == header::VERSION.len() {
            self.version.add_if_named(header::VERSION, name, value);
        }
    }

    #[inline(always)]
    fn add_framing(&mut self, name: &[u8], value: &'a [u8]) {
        if is_named(name, b"Content-Type") {
            self.content_type.add(value);
        } else if is_named(name, b"Content-Length") {
            self.content_length = self.content_length.max(parse_length(trim(value)));
        } else if is_named(name, b"Content-Encoding")
            && !trim(value).eq_ignore_ascii_case(b"identity")
        {
            self.encoding = Some(trim(value));
        } else if is_named(name, b"Connection") {
            self.hop_by_hop =
                self.hop_by_hop.or(elements(value).find(|option| is_mcp_header(option)));
        }
    }
}
