//! The catalog: each tool's `x-mcp-header` annotations, ready for a check to look up.
//!
//! It is one run of bytes without pointers, so that the heap and a caller's static memory serve
//! alike: a table of hash buckets, then a [`record`] for each tool.

mod builder;
#[cfg(feature = "std")]
mod declared;
mod definition;
#[cfg(feature = "std")]
pub(crate) mod list;
#[cfg(feature = "std")]
mod merge;
#[cfg(feature = "std")]
mod mirror;
mod record;
mod types;

use core::hash::BuildHasher;
#[cfg(feature = "std")]
use std::{iter, sync::Arc, vec::Vec};

pub use builder::CatalogBuilder;
pub use definition::{Annotation, Definition, DefinitionError, Hints};
pub(crate) use record::Tool;
pub use types::{ParamType, ParamTypes};
#[cfg(feature = "std")]
pub(crate) use {definition::is_token, merge::merge, mirror::Mirrors};

use crate::header::as_text;
use crate::words;

/// The offset of a record. Zero is none, since the buckets come first.
type Link = [u8; 4];

/// Maps a tool's name to its annotations, in a time that does not grow with the number of tools.
///
/// Load one with [`ToolList`](crate::ToolList), or [`build`](Self::build) it from static data.
/// Clones share their memory.
///
/// The default stands for no catalog, and any tool may be called. With any other, even an empty
/// one, a call of a tool that it lacks is refused: see [`UnknownTools`](crate::UnknownTools).
#[derive(Clone, Default)]
pub struct Catalog<'m> {
    memory: Memory<'m>,
    census: Census,
    /// Only a loaded catalog has them.
    #[cfg(feature = "std")]
    outlines: Option<Arc<declared::Outlines>>,
}

/// What a catalog holds, as far as look-ups and the storage of a check depend on it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census {
    /// False for the default, also once it has mirrors.
    is_given: bool,
    tools: usize,
    /// A power of two.
    buckets: usize,
    /// The record for each tool that has none of its own.
    fallback: Link,
    pub most_annotations: usize,
    pub longest_key: usize,
    pub has_derived: bool,
}

#[derive(Clone)]
enum Memory<'m> {
    Lent(&'m [u8]),
    #[cfg(feature = "std")]
    Shared(Arc<[u8]>),
}

impl Default for Memory<'_> {
    fn default() -> Self {
        Self::Lent(&[])
    }
}

impl<'m> Catalog<'m> {
    /// The bytes of memory that [`build`](Self::build) needs for these tools.
    pub fn memory_len(tools: &[Definition<'_>]) -> usize {
        let records = tools.iter().map(CatalogBuilder::tool_len);
        records.fold(CatalogBuilder::index_len(tools.len()), usize::saturating_add)
    }

    /// Builds a catalog in the caller's memory, without allocating.
    ///
    /// ```
    /// use mcp_header_guard::{Annotation, Catalog, Definition, ParamType};
    ///
    /// const REGION: Annotation = Annotation::new("Region", &["region"], ParamType::String);
    /// const TOOLS: &[Definition] = &[Definition::new("run_query", &[REGION])];
    ///
    /// let mut memory = [0; 512];
    /// assert!(Catalog::memory_len(TOOLS) <= memory.len());
    /// let catalog = Catalog::build(TOOLS, &mut memory)?;
    /// assert!(catalog.headers("run_query").unwrap().eq(["Mcp-Param-Region"]));
    /// # Ok::<(), mcp_header_guard::DefinitionError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A definition is invalid or passes a limit, or the memory is too small.
    pub fn build(tools: &[Definition<'_>], memory: &'m mut [u8]) -> Result<Self, DefinitionError> {
        let mut builder = CatalogBuilder::new(tools.len(), memory)?;
        tools.iter().try_for_each(|tool| builder.add(tool))?;
        Ok(builder.finish())
    }

    /// The number of tools.
    pub fn len(&self) -> usize {
        self.census.tools
    }

    /// Whether it has no tools.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The full names of the headers that are enforced for a tool, if the catalog has it.
    pub fn headers(&self, tool: &str) -> Option<impl Iterator<Item = &str>> {
        let tool = self.tool(tool.as_bytes());
        tool.is_listed().then(|| tool.params().map(|param| as_text(param.header)))
    }

    /// A copy that owns its memory.
    #[cfg(feature = "std")]
    pub fn to_shared(&self) -> Catalog<'static> {
        let memory = Memory::Shared(self.bytes().into());
        Catalog { memory, census: self.census, outlines: self.outlines.clone() }
    }

    /// Builds straight into shared memory, since a copy could take more than the list itself.
    /// `fill` must add only valid tools, whose records take `records_len` bytes.
    #[cfg(feature = "std")]
    fn build_shared(
        tools: usize,
        records_len: usize,
        fill: impl FnOnce(&mut CatalogBuilder<'_>) -> Result<(), DefinitionError>,
    ) -> Catalog<'static> {
        let len = CatalogBuilder::index_len(tools) + records_len;
        let mut memory: Arc<[u8]> = iter::repeat_n(0, len).collect();
        let unshared = Arc::get_mut(&mut memory).expect("it is new");
        let mut builder = CatalogBuilder::new(tools, unshared).expect("the index was counted");
        fill(&mut builder).expect("the tools were checked and counted");
        let census = builder.finish().census;
        Catalog { memory: Memory::Shared(memory), census, outlines: None }
    }

    /// The records, less the fallback, in the order in which they were added.
    #[cfg(feature = "std")]
    fn records(&self) -> impl Iterator<Item = record::Record<'_>> {
        let read = |link| record::read(self.bytes(), link);
        let firsts = self.bytes().as_chunks().0.iter().take(self.census.buckets);
        let chain = |&first| iter::successors(Some(first), move |&link| Some(read(link)?.next));
        let mut links = Vec::from_iter(firsts.flat_map(chain));
        links.sort_unstable_by_key(|&link| u32::from_le_bytes(link));
        links.into_iter().filter_map(read)
    }

    /// Whether it was built or loaded, and is not the default.
    pub(crate) fn is_given(&self) -> bool {
        self.census.is_given
    }

    #[inline]
    pub(crate) fn census(&self) -> &Census {
        &self.census
    }

    /// What applies to a call of this name, whether or not the catalog has the tool.
    #[inline(always)]
    pub(crate) fn tool(&self, name: &[u8]) -> Tool<'_> {
        self.find(name).unwrap_or_else(|| self.fallback())
    }

    #[inline]
    fn find(&self, name: &[u8]) -> Option<Tool<'_>> {
        find(self.bytes(), &self.census, name)
    }

    #[inline]
    fn fallback(&self) -> Tool<'_> {
        record::read(self.bytes(), self.census.fallback).map_or(Tool::UNKNOWN, |record| record.tool)
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        match &self.memory {
            Memory::Lent(bytes) => bytes,
            #[cfg(feature = "std")]
            Memory::Shared(bytes) => bytes,
        }
    }
}

impl core::fmt::Debug for Catalog<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Catalog").field("tools", &self.len()).finish_non_exhaustive()
    }
}

#[inline]
fn bucket(census: &Census, name: &[u8]) -> usize {
    rustc_hash::FxBuildHasher.hash_one(name) as usize & census.buckets.wrapping_sub(1)
}

#[inline(always)]
fn find<'m>(memory: &'m [u8], census: &Census, name: &[u8]) -> Option<Tool<'m>> {
    let mut record = record::read(memory, *memory.as_chunks().0.get(bucket(census, name))?)?;
    while !words::equal(record.name, name) {
        record = record::read(memory, record.next)?;
    }
    Some(record.tool)
}
