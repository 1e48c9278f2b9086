//! The catalog: each tool's `x-mcp-header` annotations, ready for the scanner.
//!
//! It is one run of bytes without pointers, so that the heap and a caller's static memory serve
//! alike: a table of hash buckets, then a [`record`] for each tool.

mod builder;
mod definition;
#[cfg(feature = "std")]
pub(crate) mod list;
mod record;
mod types;

use core::hash::BuildHasher;

pub use builder::CatalogBuilder;
pub use definition::{Annotation, Definition, DefinitionError, Hints};
pub(crate) use record::Tool;
pub use types::{ParamType, ParamTypes};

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
}

/// What a catalog holds, as far as look-ups and the storage of a check depend on it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census {
    tools: usize,
    /// A power of two.
    buckets: usize,
    /// The record for each tool that has none of its own.
    fallback: Link,
    pub most_annotations: usize,
    pub most_keys: usize,
    pub longest_key: usize,
    pub has_derived: bool,
}

#[derive(Clone)]
enum Memory<'m> {
    Lent(&'m [u8]),
    #[cfg(feature = "std")]
    Shared(std::sync::Arc<[u8]>),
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
        Catalog { memory: Memory::Shared(self.bytes().into()), census: self.census }
    }

    /// Whether it was built or loaded, and is not the default.
    pub(crate) fn is_given(&self) -> bool {
        self.census.buckets > 0
    }

    #[inline]
    pub(crate) fn census(&self) -> &Census {
        &self.census
    }

    /// What applies to a call of this name, whether or not the catalog has the tool.
    #[inline]
    pub(crate) fn tool(&self, name: &[u8]) -> Tool<'_> {
        let memory = self.bytes();
        let fallback = || record::read(memory, self.census.fallback).map(|record| record.tool);
        find(memory, &self.census, name).or_else(fallback).unwrap_or(Tool::UNKNOWN)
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

#[inline]
fn find<'m>(memory: &'m [u8], census: &Census, name: &[u8]) -> Option<Tool<'m>> {
    let mut record = record::read(memory, *memory.as_chunks().0.get(bucket(census, name))?)?;
    while !words::equal(record.name, name) {
        record = record::read(memory, record.next)?;
    }
    Some(record.tool)
}
