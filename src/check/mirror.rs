//! One value that stands both in a header and in the body.

use super::encoding;
use super::storage::Arena;
use crate::header::{self, Header, elements, trim};
use crate::json::KeyId;
use crate::limits::MAX_VALUE_LEN;
use crate::settings::is_legacy;
use crate::words::{equal_but_for_case, is_printable};
use crate::{Era, Settings};

#[derive(Clone, Copy)]
pub struct Mirror<'a> {
    /// What the body's value must be. For a flawed header, what was sent.
    pub text: &'a [u8],
    /// The one spelling of that in a header, where it is not the text itself.
    pub respelled: Option<&'a [u8]>,
    /// Whether the header must be set to that spelling.
    pub changed: bool,
    pub source: Source,
    pub body: Body,
}

/// Where a mirror's text comes from, or what is wrong with its header.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Sent,
    Derived,
    Absent,
    Repeated,
    LookAlike,
    TooLong,
    NotPrintable,
    NotBase64,
}

/// What the body has in a mirror's place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Body {
    /// Nothing, or null.
    Absent,
    Equal,
    /// A value that the header does not have, if there is a header at all.
    Different,
    Unfit(Unfit),
}

/// Why no header can carry a value.
#[derive(Clone, Copy, PartialEq, Eq)]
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
    /// This key of the tool's tree has a value that is no object.
    ParentNoObject(KeyId),
}

impl<'a> Mirror<'a> {
    pub const ABSENT: Self = Self::new(Source::Absent, &[]);

    #[inline(always)]
    pub const fn new(source: Source, text: &'a [u8]) -> Self {
        Self { source, text, respelled: None, changed: false, body: Body::Absent }
    }

    #[inline(always)]
    pub fn has_text(&self) -> bool {
        matches!(self.source, Source::Sent | Source::Derived)
    }

    /// Whether header and body have the same value, or both have none.
    #[inline(always)]
    pub fn agrees(&self) -> bool {
        matches!(self.body, Body::Equal)
            || matches!((self.source, self.body), (Source::Absent, Body::Absent))
    }

    #[inline(always)]
    pub fn canonical(&self) -> Option<&'a [u8]> {
        self.has_text().then_some(self.respelled.unwrap_or(self.text))
    }

    /// Takes a line of this mirror's header. Once all are in, the mirror must be normalized.
    #[inline(always)]
    pub fn add_line(&mut self, value: &'a [u8]) {
        self.text = value;
        self.source = if self.source == Source::Absent {
            Source::Sent
        } else {
            self.source.max(Source::Repeated)
        };
    }

    /// For a header that must be plain text: `Mcp-Method`.
    #[inline(always)]
    pub fn normalize_literal(&mut self) {
        if self.needs_work() && self.trim() && !is_printable(self.text) {
            self.source = Source::NotPrintable;
        }
    }

    /// For a header that may be in the Base64 form: `Mcp-Name` or `Mcp-Param-*`.
    #[inline(always)]
    pub fn normalize_encodable(&mut self, arena: &mut Arena<'a>) {
        if self.needs_work() && self.trim() {
            self.source = self.respell(arena);
        }
    }

    /// For the version header. Real clients send it twice, so equal values count as one.
    #[inline(never)]
    pub fn normalize_version(&mut self, headers: &'a [impl Header]) {
        if !matches!(self.source, Source::Sent | Source::Repeated) {
            return;
        }
        let version = elements(self.text).next().unwrap_or_default();
        self.changed = self.source == Source::Repeated || version.len() < self.text.len();
        self.text = version;
        let lines = headers
            .iter()
            .filter(|line| equal_but_for_case(line.name(), header::VERSION.as_bytes()));
        let flaw = lines.map(|line| trim(line.value())).find_map(|line| match line {
            _ if line.len() > MAX_VALUE_LEN => Some(Source::TooLong),
            _ => (line != version && elements(line).any(|other| other != version))
                .then_some(Source::Repeated),
        });
        self.source =
            flaw.unwrap_or(if is_printable(version) { Source::Sent } else { Source::NotPrintable });
    }

    /// The era that a version claims. An unknown version claims none.
    pub fn era(&self, settings: &Settings) -> Option<Era> {
        match self.source {
            Source::Absent => Some(Era::Legacy),
            _ if !self.has_text() => None,
            _ if settings.versions.contains(self.text) => Some(Era::Modern),
            _ => is_legacy(self.text).then_some(Era::Legacy),
        }
    }

    /// Nearly all headers are absent, or sent once in their canonical spelling.
    #[inline(always)]
    fn needs_work(&self) -> bool {
        self.source == Source::Sent
            && !(self.text.len() <= MAX_VALUE_LEN && encoding::is_plain(self.text))
    }

    /// Returns whether what is left is within the limit.
    #[inline(never)]
    fn trim(&mut self) -> bool {
        let text = trim(self.text);
        (self.changed, self.text) = (text.len() < self.text.len(), text);
        if text.len() > MAX_VALUE_LEN {
            self.source = Source::TooLong;
        }
        self.has_text()
    }

    #[inline(never)]
    fn respell(&mut self, arena: &mut Arena<'a>) -> Source {
        let sent = self.text;
        if encoding::looks_encoded(sent) {
            let Some(text) = encoding::decode(sent, arena) else { return Source::NotBase64 };
            let is_plain = encoding::is_plain(text);
            (self.text, self.respelled) = (text, (!is_plain).then_some(sent));
            self.changed |= is_plain;
        } else if !encoding::is_plain(sent) {
            // A header may be empty or have a tab, but that is not canonical.
            if !sent.split(|&byte| byte == b'\t').all(is_printable) {
                return Source::NotPrintable;
            }
            let Some(encoded) = encoding::encode(sent, arena) else { return Source::TooLong };
            (self.respelled, self.changed) = (Some(encoded), true);
        }
        Source::Sent
    }
}
