//! How one tool lies in a catalog's memory.
//!
//! ```text
//! head | name | params | slots | keys | text     a tool with annotations
//! head | name                                    a tool without
//! ```
//!
//! The slots, keys and text are the [`KeyTree`] of its `arguments`. In that tree, bit `n` of a
//! key's sets stands for the `n`th param.

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};

use super::{Definition, Link, ParamTypes};
use crate::header::PARAM_PREFIX;
use crate::json::{Key, KeyId, KeyTree, KeyTreeBuilder, ROOT, Slots, Span, look_alike_capacity};
use crate::limits::MAX_PATH_LEN;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Head {
    /// The next record in this bucket.
    pub next: Link,
    pub name_len: u32,
    keys: u32,
    text_len: u32,
    params: u8,
    blocked: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Param {
    header: Span,
    types: u8,
}

/// A tool of a catalog.
#[derive(Clone, Copy)]
pub struct Tool<'m> {
    pub arguments: KeyTree<'m>,
    params: &'m [Param],
    pub blocked: bool,
}

#[inline]
pub fn split_head(record: &[u8]) -> Option<(&Head, &[u8])> {
    let (head, rest) = record.split_first_chunk::<{ size_of::<Head>() }>()?;
    Some((bytemuck::must_cast_ref(head), rest))
}

impl<'m> Tool<'m> {
    pub const UNANNOTATED: Self = Self { arguments: KeyTree::EMPTY, params: &[], blocked: false };

    /// Reads what follows a record's name.
    #[inline]
    pub fn read(head: &Head, mut rest: &'m [u8]) -> Option<Self> {
        if head.params == 0 {
            return Some(Self { blocked: head.blocked != 0, ..Self::UNANNOTATED });
        }
        let params = take(&mut rest, head.params.into())?;
        let slots = take(&mut rest, 1)?.first()?;
        let keys = take(&mut rest, head.keys as usize)?;
        let text = take(&mut rest, head.text_len as usize)?;
        Some(Self { arguments: KeyTree { slots, keys, text }, params, blocked: false })
    }

    #[inline]
    pub fn param_count(&self) -> usize {
        self.params.len()
    }

    /// The full name of a param's header.
    #[inline]
    pub fn header(&self, param: usize) -> &'m [u8] {
        self.params.get(param).map_or(&[], |param| self.arguments.text(param.header))
    }

    #[inline]
    pub fn headers(self) -> impl Iterator<Item = &'m [u8]> {
        (0..self.param_count()).map(move |param| self.header(param))
    }

    #[inline]
    pub fn types(&self, param: usize) -> ParamTypes {
        self.params.get(param).map_or(ParamTypes::NONE, |param| ParamTypes(param.types))
    }
}

/// Room for a tool's tree. A key that paths share counts once where they follow each other.
fn keys_and_text_len(tool: &Definition<'_>) -> (usize, usize) {
    let keys = || tool.branches().flat_map(|(_, keys)| keys);
    let headers =
        tool.annotations.iter().map(|annotation| PARAM_PREFIX.len() + annotation.token.len());
    let text_len = keys()
        .map(|key| key.len() + look_alike_capacity(key))
        .chain(headers)
        .fold(0, usize::saturating_add);
    (1 + keys().count(), text_len)
}

pub fn len(tool: &Definition<'_>) -> usize {
    let bare = size_of::<Head>() + tool.name.len();
    if tool.annotations.is_empty() {
        return bare;
    }
    let (keys, text_len) = keys_and_text_len(tool);
    let tables =
        tool.annotations.len() * size_of::<Param>() + size_of::<Slots>() + keys * size_of::<Key>();
    text_len.saturating_add(bare + tables)
}

/// Writes a valid definition into [`len`] zeroed bytes.
pub fn write(tool: &Definition<'_>, next: Link, mut record: &mut [u8]) -> Option<()> {
    let (keys, text_len) = keys_and_text_len(tool);
    *take_mut(&mut record, 1)?.first_mut()? = Head {
        next,
        name_len: tool.name.len().try_into().ok()?,
        keys: keys.try_into().ok()?,
        text_len: text_len.try_into().ok()?,
        params: tool.annotations.len().try_into().ok()?,
        blocked: tool.blocked.into(),
    };
    record.split_off_mut(..tool.name.len())?.copy_from_slice(tool.name.as_bytes());
    if tool.annotations.is_empty() {
        return Some(());
    }

    let params = take_mut::<Param>(&mut record, tool.annotations.len())?;
    let slots = take_mut(&mut record, 1)?.first_mut()?;
    let mut tree = KeyTreeBuilder::new(slots, take_mut(&mut record, keys)?, record);
    for (annotation, param) in tool.annotations.iter().zip(params) {
        let header = tree.push_text(PARAM_PREFIX.chars().chain(annotation.token.chars()))?;
        *param = Param { header, types: annotation.types.0 };
    }
    write_keys(tool, &mut tree)
}

/// The twins come last, so that the keys which decide have the lowest ids.
fn write_keys(tool: &Definition<'_>, tree: &mut KeyTreeBuilder<'_>) -> Option<()> {
    let mut path = ArrayVec::<KeyId, { 1 + MAX_PATH_LEN }>::new();
    path.try_push(ROOT).ok()?;
    for (index, (shared, names)) in tool.branches().enumerate() {
        path.truncate(1 + shared);
        for name in names {
            path.try_push(tree.insert(*path.last()?, name)?).ok()?;
        }
        if index < tool.annotations.len() {
            let (&own, above) = path.split_last()?;
            tree.key_mut(own)?.own = 1 << index;
            for &key in above {
                tree.key_mut(key)?.below |= 1 << index;
            }
        }
    }
    Some(())
}

#[inline]
fn take<'m, T: Pod>(bytes: &mut &'m [u8], count: usize) -> Option<&'m [T]> {
    bytemuck::try_cast_slice(bytes.split_off(..count.checked_mul(size_of::<T>())?)?).ok()
}

fn take_mut<'m, T: Pod>(bytes: &mut &'m mut [u8], count: usize) -> Option<&'m mut [T]> {
    bytemuck::try_cast_slice_mut(bytes.split_off_mut(..count.checked_mul(size_of::<T>())?)?).ok()
}
