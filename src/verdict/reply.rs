//! Writes the JSON-RPC error for a fault. Whatever came from the request is cut and escaped.

use core::ops::Range;

use arrayvec::ArrayVec;

use super::{Reason, Refusal};
use crate::json::{KeyId, KeyTree};
use crate::limits::EXCERPT_LEN;
use crate::{Derive, ParamType, ParamTypes, Settings};

/// The parts of a request's own `id` token.
pub type Id<'f> = [&'f [u8]; 3];

/// What a step found wrong.
///
/// In `detail`, `{subject}`, `{header}`, `{body}`, `{number}`, `{path}` and `{types}` stand for the
/// fields of those names, and `{versions}` for the supported versions.
#[derive(Clone, Copy)]
pub struct Fault<'f> {
    reason: Reason,
    detail: &'static str,
    subject: &'f [u8],
    header: &'f [u8],
    body: &'f [u8],
    number: u64,
    path: Option<Path<'f>>,
    types: ParamTypes,
}

/// Where a value stands in the body: a key of a tree, and the name of that tree's root, if any.
#[derive(Clone, Copy)]
pub struct Path<'f> {
    pub root: &'static str,
    pub tree: &'f KeyTree<'f>,
    pub key: KeyId,
}

impl<'f> Fault<'f> {
    #[cold]
    pub fn new(reason: Reason, detail: &'static str) -> Self {
        Self {
            reason,
            detail,
            subject: &[],
            header: &[],
            body: &[],
            number: 0,
            path: None,
            types: ParamTypes::NONE,
        }
    }

    /// Names the header or key at fault.
    pub fn subject(self, subject: &'f (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { subject: subject.as_ref(), ..self }
    }

    pub fn header(self, header: &'f [u8]) -> Self {
        Self { header, ..self }
    }

    pub fn body(self, body: &'f [u8]) -> Self {
        Self { body, ..self }
    }

    pub fn number(self, number: u64) -> Self {
        Self { number, ..self }
    }

    /// Names the value at fault. Unless a header is named too, this is the subject.
    pub fn path(self, path: Path<'f>) -> Self {
        Self { path: Some(path), ..self }
    }

    pub fn types(self, types: ParamTypes) -> Self {
        Self { types, ..self }
    }

    /// Writes the reply into `space`.
    pub fn refusal<'a>(
        &self,
        id: Option<Id<'_>>,
        settings: &Settings,
        space: &'a mut [u8],
    ) -> Refusal<'a> {
        let mut reply = Reply { space, len: 0, subject: 0..0 };
        reply.push(br#"{"jsonrpc":"2.0","id":"#);
        id.unwrap_or([b"", b"null", b""]).into_iter().for_each(|part| reply.push(part));
        reply.push(br#","error":{"code":"#);
        reply.push(itoa::Buffer::new().format(self.reason.code()).as_bytes());
        reply.push(br#","message":""#);
        let message = reply.message(self, settings);
        reply.push(b"\"");
        if self.reason == Reason::UnsupportedVersion {
            reply.push(br#","data":{"supported":[""#);
            reply.versions(settings, br#"",""#);
            reply.push(br#""],"requested":""#);
            reply.excerpt(self.header);
            reply.push(br#""}"#);
        }
        reply.push(b"}}");

        let space: &[u8] = reply.space;
        let Some(written) = space.get(..reply.len) else { return Reason::StorageTooSmall.into() };
        Refusal {
            reason: self.reason,
            reply: written,
            message: written.get(message).unwrap_or_default(),
            subject: written.get(reply.subject).unwrap_or_default(),
            offset: matches!(self.reason, Reason::InvalidJson | Reason::NestingTooDeep)
                .then_some(self.number),
            allows_sessions: settings.derive != Derive::Off,
        }
    }
}

struct Reply<'a> {
    space: &'a mut [u8],
    /// Goes on counting when the space has run out.
    len: usize,
    subject: Range<usize>,
}

impl Reply<'_> {
    #[inline]
    fn push(&mut self, bytes: &[u8]) {
        if let Some(free) =
            self.space.get_mut(self.len..).and_then(|free| free.get_mut(..bytes.len()))
        {
            free.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }

    fn message(&mut self, fault: &Fault<'_>, settings: &Settings) -> Range<usize> {
        let start = self.len;
        self.push(fault.reason.bare_reply().1.as_bytes());
        self.push(b": ");
        // Split at the braces, the parts alternate between text and placeholders.
        let mut parts = fault.detail.as_bytes().split(|byte| matches!(byte, b'{' | b'}'));
        while let Some(text) = parts.next() {
            self.push(text);
            match parts.next() {
                Some(b"subject") => self.subject = self.excerpt(fault.subject),
                Some(b"header") => _ = self.excerpt(fault.header),
                Some(b"body") => _ = self.excerpt(fault.body),
                Some(b"number") => self.push(itoa::Buffer::new().format(fault.number).as_bytes()),
                Some(b"path") => self.subject = fault.path.map_or(0..0, |path| self.path(path)),
                Some(b"types") => self.push(in_words(fault.types).as_bytes()),
                Some(b"versions") => self.versions(settings, b", "),
                other => debug_assert!(other.is_none(), "no such placeholder"),
            }
        }
        start..self.len
    }

    fn path(&mut self, Path { root, tree, key }: Path<'_>) -> Range<usize> {
        let root = Some(root.as_bytes()).filter(|root| !root.is_empty());
        let dotted = root.into_iter().chain(tree.path(key)).flat_map(|name| [b".", name]).skip(1);
        // One extra byte lets the excerpt know when to add an ellipsis.
        let mut text = ArrayVec::<u8, { EXCERPT_LEN + 1 }>::new();
        _ = dotted.flatten().try_for_each(|&byte| text.try_push(byte));
        self.excerpt(&text)
    }

    fn versions(&mut self, settings: &Settings, separator: &[u8]) {
        for (index, version) in settings.versions().enumerate() {
            self.push(if index == 0 { b"" } else { separator });
            self.excerpt(version.as_bytes());
        }
    }

    /// Writes the start of `text` as the inside of a JSON string, in printable ASCII.
    fn excerpt(&mut self, text: &[u8]) -> Range<usize> {
        let start = self.len;
        let shown = text.get(..EXCERPT_LEN).unwrap_or(text);
        if shown.iter().fold(true, |all, &byte| all & stands_for_itself(byte)) {
            self.push(shown);
        } else {
            for chunk in shown.utf8_chunks() {
                let broken = chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER);
                chunk.valid().chars().chain(broken).for_each(|character| self.escaped(character));
            }
        }
        if shown.len() < text.len() {
            self.push(b"...");
        }
        start..self.len
    }

    fn escaped(&mut self, character: char) {
        match u8::try_from(character) {
            Ok(byte) if stands_for_itself(byte) => self.push(&[byte]),
            Ok(byte @ (b'"' | b'\\')) => self.push(&[b'\\', byte]),
            _ => {
                for &mut unit in character.encode_utf16(&mut [0; 2]) {
                    let digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 15)];
                    self.push(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
                }
            }
        }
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

fn stands_for_itself(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')
}
