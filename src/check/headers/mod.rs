//! The first stage: files the headers by name. It judges nothing.

mod framing;
mod line;

use arrayvec::ArrayVec;

pub use self::framing::Framing;
pub use self::line::{Line, Status};
use crate::catalog::Tool;
use crate::header::{Header, METHOD, NAME, PARAM_PREFIX, VERSION, resembles};
use crate::limits::MAX_ANNOTATIONS;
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
    first_param: usize,
}

/// A line for each annotation of a tool.
pub type Params<'a> = ArrayVec<Line<'a>, MAX_ANNOTATIONS>;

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
    pub fn file(headers: &'a [impl Header], settings: &Settings) -> (Self, Framing<'a>) {
        let (mut mirrored, mut framing) = (Self::NONE, Framing::default());
        for (index, header) in headers.iter().enumerate() {
            let name = header.name();
            match name.first().map_or(0, |first| first | 0x20) {
                b'm' => mirrored.add(index, name, header.value()),
                b'c' => framing.add(name, header.value()),
                b'u' => mirrored.has_upgrade |= equal_but_for_case(name, b"Upgrade"),
                _ => {}
            }
        }
        let version = &mut mirrored.version;
        if version.status == Status::Sent && settings.versions.contains(version.value) {
            mirrored.era = Some(Era::Modern);
        } else if version.status != Status::Absent {
            mirrored.is_version_restated = version.merge_versions(&mut values(headers, VERSION));
            mirrored.era =
                settings.versions.era(version.value).filter(|_| version.status == Status::Sent);
        }
        (mirrored, framing)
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

    /// Files the headers that `tool` declares, which has to wait until the tool is known.
    #[inline(always)]
    pub fn file_params(&self, headers: &'a [impl Header], tool: Tool<'_>, lines: &mut Params<'a>) {
        for _ in 0..tool.param_count() {
            _ = lines.try_push(Line::ABSENT);
        }
        // Clients tend to follow the schema's order, so each search starts after the last match.
        let mut next = 0;
        'headers: for header in headers.get(self.first_param..).unwrap_or_default() {
            if !may_be_param(header.name()) {
                continue;
            }
            for _ in 0..lines.len() {
                let index = if next < lines.len() { next } else { 0 };
                next = index + 1;
                if let Some((param, line)) = tool.param(index).zip(lines.get_mut(index))
                    && equal_but_for_case(header.name(), param.header)
                {
                    line.add(header.value());
                    continue 'headers;
                }
            }
            for (param, line) in tool.params().zip(&mut *lines) {
                line.note_look_alike(param.header, header.name());
            }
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
