//! All the mirrors of one request, and which header belongs to which.

use arrayvec::ArrayVec;

use super::head::Lines;
use super::mirror::Mirror;
use super::storage::Arena;
use crate::catalog::Tool;
use crate::header::{self, Header, is_mcp_header, is_named, resembles};
use crate::limits::MAX_ANNOTATIONS;
use crate::{Derive, Era, Settings};

/// Names a mirror. Slots are ordered as the steps judge them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u8);

impl Slot {
    pub const VERSION: Self = Self(0);
    pub const METHOD: Self = Self(1);
    pub const NAME: Self = Self(2);
    const FIRST_PARAM: usize = 3;
    pub const COUNT: usize = Self::FIRST_PARAM + MAX_ANNOTATIONS;

    #[inline]
    pub fn at(index: usize) -> Self {
        Self(index as u8)
    }

    #[inline]
    pub fn of_param(param: usize) -> Self {
        Self::at(Self::FIRST_PARAM + param)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn param(self) -> Option<usize> {
        self.index().checked_sub(Self::FIRST_PARAM)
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

/// Whether a request that claims this era has its missing headers filled in.
#[inline]
pub fn derives(era: Option<Era>, settings: &Settings) -> bool {
    match settings.derive {
        Derive::Off => false,
        Derive::Legacy => era == Some(Era::Legacy),
        Derive::All => true,
    }
}

#[derive(Default)]
pub struct Mirrors<'a>(ArrayVec<Mirror<'a>, { Slot::COUNT }>);

impl<'a> Mirrors<'a> {
    /// Adds the mirror of the next slot.
    #[inline]
    pub fn push(&mut self, mirror: Mirror<'a>) {
        let fitted = self.0.try_push(mirror);
        debug_assert!(fitted.is_ok());
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> &Mirror<'a> {
        self.0.get(slot.index()).unwrap_or(&Mirror::ABSENT)
    }

    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Mirror<'a>> {
        self.0.get_mut(slot.index())
    }

    #[inline]
    pub fn all_mut(&mut self) -> &mut [Mirror<'a>] {
        &mut self.0
    }

    /// Replaces the params by those of `tool`. A header that it does not declare is ignored.
    #[inline]
    pub fn bind_params(
        &mut self,
        tool: &Tool<'a>,
        headers: &'a [impl Header],
        arena: &mut Arena<'a>,
    ) {
        self.0.truncate(Slot::FIRST_PARAM);
        let mut lines: ArrayVec<Lines<'a>, MAX_ANNOTATIONS> = ArrayVec::new();
        for _ in 0..tool.param_count().min(MAX_ANNOTATIONS) {
            lines.push(Lines::default());
        }
        if !lines.is_empty() {
            sort_params(tool, headers, &mut lines);
        }
        for &lines in &lines {
            self.push(Mirror::of_encodable(lines, arena));
        }
    }
}

#[inline]
pub fn may_be_param(name: &[u8]) -> bool {
    is_mcp_header(name) && matches!(name, [_, _, _, _, b'p' | b'P', _, _, _, _, b'-' | b'_', _, ..])
}

#[inline]
fn sort_params<'a>(tool: &Tool<'a>, headers: &'a [impl Header], lines: &mut [Lines<'a>]) {
    // Clients tend to follow the schema's order, so each search starts after the last match.
    let mut expected = 0;
    for header in headers.iter().filter(|header| may_be_param(header.name())) {
        let mut params = (expected..lines.len()).chain(0..expected);
        let declared = params.find(|&param| is_named(header.name(), tool.header(param)));
        if let Some(param) = declared
            && let Some(lines) = lines.get_mut(param)
        {
            lines.add(header.value());
            expected = param + 1;
            continue;
        }
        for (lines, known) in lines.iter_mut().zip(tool.headers()) {
            lines.has_look_alike |= resembles(header.name(), known);
        }
    }
}
