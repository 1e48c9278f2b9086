//! All the mirrors of one request, and which header belongs to which.

use arrayvec::ArrayVec;

use super::mirror::{Mirror, Source};
use super::storage::Arena;
use crate::catalog::Tool;
use crate::header::{self, Header, resembles};
use crate::limits::MAX_ANNOTATIONS;
use crate::words::equal_but_for_case;
use crate::{Era, Settings};

/// Names a mirror. Slots are ordered as the steps judge them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u8);

impl Slot {
    /// It has no header, but is compared like the others: to `2.0`.
    pub const JSONRPC: Self = Self(0);
    pub const VERSION: Self = Self(1);
    pub const METHOD: Self = Self(2);
    pub const NAME: Self = Self(3);
    const FIRST_PARAM: usize = 4;

    #[inline(always)]
    pub fn of_param(param: usize) -> Self {
        Self((Self::FIRST_PARAM + param) as u8)
    }

    #[inline(always)]
    pub fn param(self) -> Option<usize> {
        usize::from(self.0).checked_sub(Self::FIRST_PARAM)
    }

    pub fn header<'m>(self, tool: &Tool<'m>) -> &'m [u8] {
        match self.param() {
            Some(param) => tool.header(param),
            None if self == Self::VERSION => header::VERSION.as_bytes(),
            None if self == Self::METHOD => header::METHOD.as_bytes(),
            None => header::NAME.as_bytes(),
        }
    }
}

pub struct Mirrors<'a> {
    fixed: [Mirror<'a>; Slot::FIRST_PARAM],
    params: ArrayVec<Mirror<'a>, MAX_ANNOTATIONS>,
}

impl<'a> Mirrors<'a> {
    #[inline(always)]
    pub fn new() -> Self {
        const FIXED: [Mirror; Slot::FIRST_PARAM] =
            [Mirror::new(Source::Sent, b"2.0"), Mirror::ABSENT, Mirror::ABSENT, Mirror::ABSENT];
        Self { fixed: FIXED, params: ArrayVec::new() }
    }

    /// Gives the version, the method and the name their headers. Returns the era that the
    /// version claims, and the headers from the first that may be a param.
    #[inline(always)]
    pub fn bind_fixed<H: Header>(
        &mut self,
        headers: &'a [H],
        settings: &Settings,
    ) -> (Option<Era>, &'a [H]) {
        let [_, version, method, name] = &mut self.fixed;
        let mut params = None;
        let mut rest = headers;
        while let [header, later @ ..] = rest {
            if let known @ [b'm' | b'M', ..] = header.name() {
                if known.len() == header::NAME.len() {
                    bind(name, header::NAME, header);
                } else if known.len() == header::METHOD.len() {
                    bind(method, header::METHOD, header);
                } else if header::may_be_param(known) {
                    params.get_or_insert(rest);
                } else if known.len() == header::VERSION.len() {
                    bind(version, header::VERSION, header);
                }
            }
            rest = later;
        }
        let params = params.unwrap_or_default();
        if version.source == Source::Sent && settings.versions.contains(version.text) {
            return (Some(Era::Modern), params);
        }
        version.normalize_version(headers);
        (version.era(settings), params)
    }

    /// Replaces the params by those of `tool`. A header that it does not declare is ignored.
    #[inline(always)]
    pub fn bind_params(
        &mut self,
        tool: &Tool<'a>,
        headers: &'a [impl Header],
        arena: &mut Arena<'a>,
    ) {
        self.params.clear();
        for _ in 0..tool.param_count() {
            _ = self.params.try_push(Mirror::ABSENT);
        }
        let params = self.params.as_mut_slice();
        // Clients tend to follow the schema's order, so each search starts after the last match.
        let mut next = 0;
        'headers: for header in headers {
            if !header::may_be_param(header.name()) {
                continue;
            }
            for _ in 0..params.len() {
                let param = if next < params.len() { next } else { 0 };
                next = param + 1;
                if equal_but_for_case(header.name(), tool.header(param))
                    && let Some(mirror) = params.get_mut(param)
                {
                    mirror.add_line(header.value());
                    continue 'headers;
                }
            }
            for (mirror, known) in params.iter_mut().zip(tool.headers()) {
                note_look_alike(mirror, known, header.name());
            }
        }
        for mirror in params {
            mirror.normalize_encodable(arena);
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> &Mirror<'a> {
        match slot.param() {
            Some(param) => self.params.get(param),
            None => self.fixed.get(usize::from(slot.0)),
        }
        .unwrap_or(&Mirror::ABSENT)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Mirror<'a>> {
        match slot.param() {
            Some(param) => self.params.get_mut(param),
            None => self.fixed.get_mut(usize::from(slot.0)),
        }
    }

    #[inline(always)]
    pub fn params(&self) -> &[Mirror<'a>] {
        &self.params
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Mirror<'a>> {
        self.fixed.iter_mut().chain(&mut self.params)
    }
}

#[inline(always)]
fn bind<'a>(mirror: &mut Mirror<'a>, known: &str, header: &'a impl Header) {
    if equal_but_for_case(header.name(), known.as_bytes()) {
        mirror.add_line(header.value());
    } else {
        note_look_alike(mirror, known.as_bytes(), header.name());
    }
}

#[inline(never)]
fn note_look_alike(mirror: &mut Mirror<'_>, known: &[u8], name: &[u8]) {
    if resembles(name, known) {
        mirror.source = Source::LookAlike;
    }
}
