//! Writes the JSON-RPC error of a refusal.

use super::refusal::Part;
use super::writer::{MAX_EXCERPT_LEN, Writer};
use super::{Reason, Refusal};
use crate::catalog::{ParamType, ParamTypes};
use crate::limits::MAX_REPLY_LEN;
use crate::settings::{Derive, Settings};

/// The space for a reply, and for its request's [`Identity`].
pub const MAX_REFUSAL_LEN: usize = MAX_REPLY_LEN + 3 * MAX_EXCERPT_LEN;

/// What a body says of itself, as far as that is beyond doubt.
#[derive(Clone, Copy, Default)]
pub struct Identity<'m> {
    /// The token as it was written.
    pub id: Option<&'m [u8]>,
    pub method: Option<&'m [u8]>,
    pub tool: Option<&'m [u8]>,
}

/// What a refusal says.
///
/// In `detail`, the name of another field in braces stands for that field, and `{versions}` for the
/// supported versions.
#[derive(Clone, Copy)]
pub struct Message<'m> {
    reason: Reason,
    detail: &'static str,
    /// The name of the header or key at fault.
    pub subject: &'m [u8],
    /// The header's value, and the body's.
    pub header: &'m [u8],
    pub body: &'m [u8],
    /// Where the body's value stands. It is the subject, unless the detail names one.
    pub path: &'m [u8],
    pub types: ParamTypes,
    pub number: u64,
}

impl<'m> Message<'m> {
    #[cold]
    pub fn new(reason: Reason, detail: &'static str) -> Self {
        let (none, types) = (&[][..], ParamTypes::NONE);
        Self {
            reason,
            detail,
            subject: none,
            header: none,
            body: none,
            path: none,
            types,
            number: 0,
        }
    }

    pub fn subject(self, subject: &'m (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { subject: subject.as_ref(), ..self }
    }

    pub fn header(self, header: &'m [u8]) -> Self {
        Self { header, ..self }
    }

    pub fn number(self, number: u64) -> Self {
        Self { number, ..self }
    }

    /// Writes the refusal into `space`.
    pub fn refusal<'a>(
        &self,
        request: Identity<'_>,
        settings: &Settings,
        space: &'a mut [u8],
    ) -> Refusal<'a> {
        let (mut out, mut subject) = (Writer { space, len: 0 }, None);
        out.push(br#"{"jsonrpc":"2.0","id":"#);
        out.push(request.id.unwrap_or(b"null"));
        out.push(br#","error":{"code":"#);
        out.push(itoa::Buffer::new().format(self.reason.code()).as_bytes());
        out.push(br#","message":""#);
        let message = out.part(|out| subject = self.write(out, settings));
        out.push(b"\"");
        if self.reason == Reason::UnsupportedVersion {
            out.push(br#","data":{"supported":[""#);
            write_versions(&mut out, settings, br#"",""#);
            out.push(br#""],"requested":""#);
            out.excerpt(self.header);
            out.push(br#""}"#);
        }
        out.push(b"}}");
        let reply = [0, out.len as u16];

        let [method, tool] = [request.method, request.tool]
            .map(|text| text.map(|text| out.part(|out| out.excerpt(text))));
        let id = request.id.map(|id| out.part(|out| write_id(out, id)));
        let Some(text) = out.space.get(..out.len) else { return Reason::StorageTooSmall.into() };
        let has_offset = matches!(self.reason, Reason::InvalidJson | Reason::NestingTooDeep);
        Refusal {
            reason: self.reason,
            text,
            reply,
            message,
            subject,
            method,
            tool,
            id,
            offset: has_offset.then_some(self.number),
            allows_sessions: settings.derive != Derive::Off,
        }
    }

    /// Fills in the detail, and returns where its subject stands.
    fn write(&self, out: &mut Writer<'_>, settings: &Settings) -> Option<Part> {
        let mut subject = None;
        out.push(self.reason.summary().as_bytes());
        out.push(b": ");
        // Split at the braces, the parts alternate between text and placeholders.
        let mut parts = self.detail.as_bytes().split(|byte| matches!(byte, b'{' | b'}'));
        while let Some(text) = parts.next() {
            out.push(text);
            match parts.next() {
                Some(b"subject") => subject = Some(out.part(|out| out.excerpt(self.subject))),
                Some(b"path") => _ = subject.get_or_insert(out.part(|out| out.excerpt(self.path))),
                Some(b"header") => out.excerpt(self.header),
                Some(b"body") => out.excerpt(self.body),
                Some(b"types") => out.push(in_words(self.types).as_bytes()),
                Some(b"number") => out.push(itoa::Buffer::new().format(self.number).as_bytes()),
                Some(b"versions") => write_versions(out, settings, b", "),
                other => debug_assert!(other.is_none(), "no such placeholder"),
            }
        }
        subject
    }
}

fn write_id(out: &mut Writer<'_>, id: &[u8]) {
    let [b'"', inside @ .., _] = id else { return out.excerpt(id) };
    out.push(b"\"");
    out.excerpt(inside);
    out.push(b"\"");
}

fn write_versions(out: &mut Writer<'_>, settings: &Settings, separator: &[u8]) {
    for (index, version) in settings.versions().enumerate() {
        out.push(if index == 0 { b"" } else { separator });
        out.excerpt(version.as_bytes());
    }
}

fn in_words(types: ParamTypes) -> &'static str {
    match [ParamType::String, ParamType::Integer, ParamType::Boolean].map(|one| types.contains(one))
    {
        [false, false, false] => "null or left out",
        [true, false, false] => "a string",
        [false, true, false] => "an integer",
        [false, false, true] => "a boolean",
        [true, true, false] => "a string or an integer",
        [true, false, true] => "a string or a boolean",
        [false, true, true] => "an integer or a boolean",
        [true, true, true] => "a string, an integer or a boolean",
    }
}
