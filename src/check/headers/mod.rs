//! The first stage: files the headers by name. It judges nothing.

mod framing;
mod line;

pub use self::framing::Framing;
pub use self::line::{Line, Status};
use crate::catalog::Tool;
use crate::header::{Header, METHOD, NAME, PARAM_PREFIX, VERSION, resembles};
use crate::settings::{Era, Settings};
use crate::words::equal_but_for_case;

/// The headers that the body must agree with.
#[derive(Clone, Copy)]
pub struct Mirrored<'a> {
    pub version: Line<'a>,
    pub method: Line<'a>,
    pub name: Line<'a>,
    /// The era that the version claims. An unknown version claims none.
    pub era: Option<Era>,
    /// Whether the version was sent in any other way than as one bare value.
    pub is_version_restated: bool,
    pub has_upgrade: bool,
    /// The length of the longest value that might be mirrored.
    pub longest: usize,
    /// No header before this index is an `Mcp-Param-*`.
    pub first_param: usize,
}

/// All of a request's headers, for the few questions that filing cannot answer in advance.
pub trait Headers<'a> {
    fn name(&self, index: usize) -> Option<&'a [u8]>;

    /// What was sent, from the line `first` on, of the header of `tool`'s param with this index.
    fn param(&self, first: usize, tool: &Tool<'_>, index: usize) -> Line<'a>;
}

impl<'a, H: Header> Headers<'a> for &'a [H] {
    fn name(&self, index: usize) -> Option<&'a [u8]> {
        self.get(index).map(Header::name)
    }

    fn param(&self, first: usize, tool: &Tool<'_>, index: usize) -> Line<'a> {
        let (mut line, known) =
            (Line::ABSENT, tool.param(index).map_or(&[][..], |param| param.header));
        for header in self.get(first..).unwrap_or_default() {
            if !may_resemble(header.name(), known) {
                continue;
            } else if equal_but_for_case(header.name(), known) {
                line.add(header.value());
            } else if is_look_alike(header.name(), known, tool) {
                line.status = Status::LookAlike;
            }
        }
        line
    }
}

/// A quick test of the length and the last byte, which tells most of a tool's headers apart.
#[inline]
fn may_resemble(name: &[u8], known: &[u8]) -> bool {
    let merged = |&last: &u8| if last == b'_' { b'-' } else { last | 0x20 };
    name.len() == known.len() && name.last().map(merged) == known.last().map(merged)
}

/// A header that the tool declares in its own right is none.
#[inline(never)]
fn is_look_alike(name: &[u8], known: &[u8], tool: &Tool<'_>) -> bool {
    resembles(name, known) && !tool.params().any(|param| name.eq_ignore_ascii_case(param.header))
}

impl<'a> Mirrored<'a> {
    pub const NONE: Self = Self {
        version: Line::ABSENT,
        method: Line::ABSENT,
        name: Line::ABSENT,
        era: Some(Era::Legacy),
        is_version_restated: false,
        has_upgrade: false,
        longest: 0,
        first_param: usize::MAX,
    };

    /// Goes through the headers once.
    #[inline(always)]
    pub fn file(&mut self, headers: &'a [impl Header], settings: &Settings) -> Framing<'a> {
        let mut framing = Framing::default();
        for (index, header) in headers.iter().enumerate() {
            let name = header.name();
            match name.first().map_or(0, |first| first | 0x20) {
                b'm' => self.add(index, name, header.value()),
                b'c' => framing.add(name, header.value()),
                b'u' => self.has_upgrade |= equal_but_for_case(name, b"Upgrade"),
                _ => {}
            }
        }
        let version = &mut self.version;
        if version.status == Status::Sent && settings.versions.contains(version.value) {
            self.era = Some(Era::Modern);
        } else if version.status != Status::Absent {
            self.is_version_restated = version.merge_versions(&mut values(headers, VERSION));
            self.era =
                settings.versions.era(version.value).filter(|_| version.status == Status::Sent);
        }
        framing
    }

    #[inline(always)]
    fn add(&mut self, index: usize, name: &[u8], value: &'a [u8]) {
        self.longest = self.longest.max(value.len());
        if name.len() == NAME.len() {
            self.name.offer(NAME.as_bytes(), name, value);
        } else if name.len() == METHOD.len() {
            self.method.offer(METHOD.as_bytes(), name, value);
        } else if may_be_param(name) {
            self.first_param = self.first_param.min(index);
        } else if name.len() == VERSION.len() {
            self.version.offer(VERSION.as_bytes(), name, value);
        }
    }
}

/// The value of each line with this name.
pub fn values<'a>(headers: &'a [impl Header], name: &str) -> impl Iterator<Item = &'a [u8]> {
    let lines = headers.iter().filter(|line| equal_but_for_case(line.name(), name.as_bytes()));
    lines.map(Header::value)
}

/// Whether a name is `Mcp-Method`, `Mcp-Name` or `Mcp-Param-*`, or looks like one.
pub fn mirrors_the_body(name: &[u8]) -> bool {
    let start = name.get(..PARAM_PREFIX.len()).unwrap_or_default();
    [(name, METHOD), (name, NAME), (start, PARAM_PREFIX)]
        .into_iter()
        .any(|(name, known)| resembles(name, known.as_bytes()))
}

/// A quick test, which errs towards yes.
#[inline]
fn may_be_param(name: &[u8]) -> bool {
    matches!(name, [b'm' | b'M', _, _, _, _, _, _, _, _, b'-' | b'_', _, ..])
}
