//! One value that stands both in a header and in the body.

use super::encoding;
use super::head::Lines;
use super::storage::Arena;
use crate::header::{self, Header, elements, is_named, is_printable, trim};
use crate::limits::MAX_VALUE_LEN;
use crate::settings::is_legacy;
use crate::{Era, Settings};

#[derive(Clone, Copy)]
pub struct Mirror<'a> {
    pub source: Source,
    /// What the body's value must be. For a flawed header, what was sent.
    pub text: &'a [u8],
    /// The one spelling of that in a header.
    pub canonical: &'a [u8],
    /// Whether the header must be set to that spelling.
    pub changed: bool,
    pub body: Body,
}

/// Where a mirror's text comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Absent,
    Sent,
    Derived,
    Flawed(Flaw),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    LookAlike,
    Repeated,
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
    NoSafeInteger,
    WrongType,
    Container,
    ParentNoObject,
}

impl<'a> Mirror<'a> {
    pub const ABSENT: Self = Self::new(Source::Absent, &[]);

    #[inline]
    pub const fn new(source: Source, text: &'a [u8]) -> Self {
        Self { source, text, canonical: text, changed: false, body: Body::Absent }
    }

    #[inline]
    pub fn has_text(&self) -> bool {
        matches!(self.source, Source::Sent | Source::Derived)
    }

    /// A header that must be plain text: `Mcp-Method`.
    #[inline]
    pub fn of_literal(lines: Lines<'a>) -> Self {
        let mirror = Self::of_line(lines);
        if mirror.has_text() && !is_printable(mirror.text) {
            mirror.flawed(Flaw::NotPrintable)
        } else {
            mirror
        }
    }

    /// A header that may be in the Base64 form: `Mcp-Name` or `Mcp-Param-*`.
    #[inline]
    pub fn of_encodable(lines: Lines<'a>, arena: &mut Arena<'a>) -> Self {
        let mirror = Self::of_line(lines);
        if mirror.has_text() && !encoding::is_plain(mirror.text) {
            mirror.respelled(arena)
        } else {
            mirror
        }
    }

    /// The version header, and the era that it claims. An unknown version claims none.
    #[inline]
    pub fn of_version(
        lines: Lines<'a>,
        headers: &'a [impl Header],
        settings: &Settings,
    ) -> (Self, Option<Era>) {
        let mut mirror = Self::of_line(lines);
        if mirror.has_text() && settings.versions.contains(mirror.text) {
            return (mirror, Some(Era::Modern));
        }
        if matches!(mirror.source, Source::Sent | Source::Flawed(Flaw::Repeated)) {
            mirror = Self::of_repeated_version(lines, headers);
        }
        (mirror, mirror.era(settings))
    }

    /// The era of a version mirror.
    pub fn era(&self, settings: &Settings) -> Option<Era> {
        match self.source {
            Source::Absent => Some(Era::Legacy),
            Source::Flawed(_) => None,
            _ if settings.versions.contains(self.text) => Some(Era::Modern),
            _ => is_legacy(self.text).then_some(Era::Legacy),
        }
    }

    /// Real clients send the version twice, so equal values count as one.
    fn of_repeated_version(lines: Lines<'a>, headers: &'a [impl Header]) -> Self {
        let last_line = lines.value.unwrap_or_default();
        let version = elements(last_line).next().unwrap_or_default();
        let changed = lines.repeated || version.len() < last_line.len();
        let mirror = Self { changed, ..Self::new(Source::Sent, version) };

        let all_lines =
            headers.iter().filter(|line| is_named(line.name(), header::VERSION.as_bytes()));
        for line in all_lines.map(|line| trim(line.value())) {
            if line.len() > MAX_VALUE_LEN {
                return mirror.flawed(Flaw::TooLong);
            }
            if elements(line).any(|other| other != version) {
                return mirror.flawed(Flaw::Repeated);
            }
        }
        if is_printable(version) { mirror } else { mirror.flawed(Flaw::NotPrintable) }
    }

    #[inline]
    fn of_line(lines: Lines<'a>) -> Self {
        let sent = lines.value.unwrap_or_default();
        let text = trim(sent);
        let source = match lines.value {
            _ if lines.has_look_alike => Source::Flawed(Flaw::LookAlike),
            _ if lines.repeated => Source::Flawed(Flaw::Repeated),
            _ if text.len() > MAX_VALUE_LEN => Source::Flawed(Flaw::TooLong),
            Some(_) => Source::Sent,
            None => Source::Absent,
        };
        Self { changed: text.len() < sent.len(), ..Self::new(source, text) }
    }

    /// Handles a value that is encoded, or that should have been.
    fn respelled(self, arena: &mut Arena<'a>) -> Self {
        if encoding::looks_encoded(self.text) {
            return match encoding::decode(self.text, arena) {
                Some(text) if encoding::is_plain(text) => {
                    Self { text, canonical: text, changed: true, ..self }
                }
                Some(text) => Self { text, ..self },
                None => self.flawed(Flaw::NotBase64),
            };
        }
        if !self.text.split(|&byte| byte == b'\t').all(is_printable) {
            return self.flawed(Flaw::NotPrintable);
        }
        match encoding::encode(self.text, arena) {
            Some(canonical) => Self { canonical, changed: true, ..self },
            None => self.flawed(Flaw::TooLong),
        }
    }

    fn flawed(self, flaw: Flaw) -> Self {
        Self { source: Source::Flawed(flaw), ..self }
    }
}
