//! How one tool lies in a catalog's memory.
//!
//! ```text
//! head | name | params | tree     a tool with annotations
//! head | name                     a tool without
//! ```
//!
//! The [`KeyTree`] is that of its `arguments`. The tree's text also has the names of the headers.

#[cfg(feature = "std")]
use std::{iter, vec, vec::Vec};

use arrayvec::ArrayVec;

use super::{Definition, Hints, Link, ParamTypes};
use crate::field::Field;
use crate::header::PARAM_PREFIX;
#[cfg(feature = "std")]
use crate::header::as_text;
use crate::json::{GRAFT, KeyTree, KeyTreeBuilder, Slot, Span};
use crate::limits::MAX_PATH_LEN;

type Head = [u8; 12];

/// The next record in this bucket.
const NEXT: Field<0, 4> = Field;
const NAME_LEN: Field<4, 4> = Field;
const KEYS: Field<8, 2> = Field;
const PARAMS: Field<10, 1> = Field;
const FLAGS: Field<11, 1> = Field;

const LISTED: usize = 1;
const BLOCKED: usize = 2;
const READ_ONLY: usize = 4;
const HARMLESS: usize = 8;

type StoredParam = [u8; 12];

/// From the end of the name.
const HEADER: Field<0, 4> = Field;
const HEADER_LEN: Field<4, 4> = Field;
const SLOT: Field<8, 2> = Field;
const TYPES: Field<10, 1> = Field;
const IS_DERIVED: Field<11, 1> = Field;

pub struct Record<'m> {
    pub next: Link,
    pub name: &'m [u8],
    pub tool: Tool<'m>,
}

/// What a catalog has for the calls of one name.
#[derive(Clone, Copy)]
pub struct Tool<'m> {
    head: &'m Head,
    /// All that follows the name.
    rest: &'m [u8],
}

/// An annotated argument.
#[derive(Clone, Copy)]
pub struct Param<'m> {
    /// The full name of its header.
    pub header: &'m [u8],
    pub slot: Slot,
    pub types: ParamTypes,
    pub is_derived: bool,
}

#[inline]
pub fn read(memory: &[u8], link: Link) -> Option<Record<'_>> {
    let start = Some(u32::from_le_bytes(link) as usize).filter(|&start| start > 0)?;
    let (head, rest) = memory.get(start..)?.split_first_chunk()?;
    let (name, rest) = rest.split_at_checked(NAME_LEN.get(head))?;
    Some(Record { next: (NEXT.get(head) as u32).to_le_bytes(), name, tool: Tool { head, rest } })
}

impl<'m> Tool<'m> {
    pub const UNKNOWN: Self = Self { head: &[0; _], rest: &[] };

    /// Whether both come from one record.
    pub fn is(self, other: Self) -> bool {
        core::ptr::eq(self.head, other.head)
    }

    #[inline]
    pub fn is_listed(self) -> bool {
        FLAGS.get(self.head) & LISTED != 0
    }

    #[inline]
    pub fn is_blocked(self) -> bool {
        FLAGS.get(self.head) & BLOCKED != 0
    }

    #[inline]
    pub fn hints(self) -> Hints {
        let flags = FLAGS.get(self.head);
        Hints { read_only: flags & READ_ONLY != 0, destructive: flags & HARMLESS == 0 }
    }

    #[inline]
    pub fn param_count(self) -> usize {
        PARAMS.get(self.head)
    }

    #[inline]
    pub fn param(self, index: usize) -> Option<Param<'m>> {
        let stored: &StoredParam = self.rest.as_chunks().0.get(index)?;
        Some(Param {
            header: Span::new(HEADER.get(stored), HEADER_LEN.get(stored)).of(self.rest),
            slot: SLOT.get(stored),
            types: ParamTypes(TYPES.get(stored) as u8),
            is_derived: IS_DERIVED.get(stored) != 0,
        })
    }

    #[inline]
    pub fn params(self) -> impl Iterator<Item = Param<'m>> {
        (0..self.param_count()).map_while(move |index| self.param(index))
    }

    #[inline]
    pub fn arguments(self) -> KeyTree<'m> {
        let tree = self.rest.get(self.param_count() * size_of::<StoredParam>()..);
        tree.and_then(|tree| KeyTree::read(tree, KEYS.get(self.head))).unwrap_or(KeyTree::EMPTY)
    }
}

/// Reads back what a definition gave.
#[cfg(feature = "std")]
impl<'m> Tool<'m> {
    /// The keys from `arguments` to a watched one.
    pub(super) fn path(self, to: Slot) -> Vec<&'m str> {
        let tree = self.arguments();
        let upwards = iter::successors(tree.key(to), |&(parent, _)| tree.key(parent));
        let mut path = Vec::from_iter(upwards.map(|(_, name)| as_text(name)));
        path.reverse();
        path
    }

    pub(super) fn twins(self) -> impl Iterator<Item = Vec<&'m str>> {
        let path = move |(parent, name)| [self.path(parent), vec![as_text(name)]].concat();
        self.arguments().allowed().map(path)
    }
}

pub fn len(tool: &Definition<'_>) -> usize {
    let bare = size_of::<Head>() + tool.name.len();
    if tool.annotations.is_empty() {
        return bare;
    }
    let params = tool.annotations.iter();
    let params =
        params.map(|param| size_of::<StoredParam>() + PARAM_PREFIX.len() + param.token.len());
    let tables = KeyTreeBuilder::text_offset(tool.keys().count());
    params
        .chain(tool.keys().map(KeyTreeBuilder::text_len))
        .fold(bare + tables, usize::saturating_add)
}

/// Writes a valid definition into [`len`] bytes.
pub fn write(tool: &Definition<'_>, next: Link, record: &mut [u8]) -> Option<()> {
    u32::try_from(record.len()).ok()?;
    let keys = if tool.annotations.is_empty() { 0 } else { tool.keys().count() };
    let flags = [
        (LISTED, tool.is_listed),
        (BLOCKED, tool.blocked),
        (READ_ONLY, tool.hints.read_only),
        (HARMLESS, !tool.hints.destructive),
    ];
    let (head, rest): (&mut Head, _) = record.split_first_chunk_mut()?;
    NEXT.set(head, u32::from_le_bytes(next) as usize);
    NAME_LEN.set(head, tool.name.len());
    KEYS.set(head, keys);
    PARAMS.set(head, tool.annotations.len());
    FLAGS.set(head, flags.iter().map(|&(flag, is_set)| flag * usize::from(is_set)).sum());
    let (name, rest) = rest.split_at_mut_checked(tool.name.len())?;
    name.copy_from_slice(tool.name.as_bytes());
    if keys == 0 { Some(()) } else { write_params(tool, keys, rest) }
}

/// The twins come last, so that the keys which decide have the lowest slots.
fn write_params(tool: &Definition<'_>, keys: usize, memory: &mut [u8]) -> Option<()> {
    let params_len = tool.annotations.len() * size_of::<StoredParam>();
    let (params, tree) = memory.split_at_mut_checked(params_len)?;
    let text_start = params_len + KeyTreeBuilder::text_offset(keys);
    let mut tree = KeyTreeBuilder::new(GRAFT, keys, tree)?;
    let mut params = tool.annotations.iter().zip(params.as_chunks_mut().0);
    let mut path = ArrayVec::<Slot, MAX_PATH_LEN>::new();
    for (shared, names) in tool.branches() {
        let param: Option<(_, &mut StoredParam)> = params.next();
        path.truncate(shared);
        for name in names {
            let parent = path.last().copied().unwrap_or(GRAFT);
            let slot =
                if param.is_some() { tree.watch(parent, name) } else { tree.allow(parent, name) };
            path.try_push(slot?).ok()?;
        }
        if let Some((annotation, param)) = param {
            let header = tree.push_text(PARAM_PREFIX.chars().chain(annotation.token.chars()))?;
            HEADER.set(param, text_start + header.start as usize);
            HEADER_LEN.set(param, header.len as usize);
            SLOT.set(param, *path.last()?);
            TYPES.set(param, annotation.types.0.into());
            IS_DERIVED.set(param, annotation.is_derived.into());
        }
    }
    Some(())
}
