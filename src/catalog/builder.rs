//! Builds a catalog in lent memory, one tool at a time.

use super::{Catalog, Census, Definition, DefinitionError, Link, Memory, bucket, find, record};

/// Builds a [`Catalog`] from definitions that are not all at hand at once.
///
/// Its memory must hold [`index_len`](Self::index_len), plus [`tool_len`](Self::tool_len) for
/// each tool.
///
/// ```
/// use mcp_header_guard::{CatalogBuilder, Definition};
///
/// let mut memory = [0; 256];
/// let mut builder = CatalogBuilder::new(2, &mut memory)?;
/// builder.add(&Definition::new("ping", &[]))?;
/// builder.add(&Definition::blocked("drop_table"))?;
/// assert_eq!(builder.finish().len(), 2);
/// # Ok::<(), mcp_header_guard::DefinitionError>(())
/// ```
pub struct CatalogBuilder<'m> {
    memory: &'m mut [u8],
    used: usize,
    census: Census,
}

impl<'m> CatalogBuilder<'m> {
    /// The bytes that the index of this many tools takes.
    pub fn index_len(tools: usize) -> usize {
        tools.checked_next_power_of_two().unwrap_or(usize::MAX).saturating_mul(size_of::<Link>())
    }

    /// The bytes that one tool takes.
    pub fn tool_len(tool: &Definition<'_>) -> usize {
        record::len(tool)
    }

    /// Starts a catalog for this many tools.
    ///
    /// # Errors
    ///
    /// The memory is too small for their index.
    pub fn new(tools: usize, memory: &'m mut [u8]) -> Result<Self, DefinitionError> {
        let used = Self::index_len(tools);
        memory.get_mut(..used).ok_or(DefinitionError::OutOfMemory)?.fill(0);
        let census =
            Census { is_given: true, buckets: used / size_of::<Link>(), ..Census::default() };
        Ok(Self { memory, used, census })
    }

    /// Adds a tool, copying its text.
    ///
    /// # Errors
    ///
    /// The definition is invalid or passes a limit, or the memory is too small. The catalog is
    /// then as it was.
    pub fn add(&mut self, tool: &Definition<'_>) -> Result<(), DefinitionError> {
        if find(self.memory, &self.census, tool.name.as_bytes()).is_some() {
            return Err(DefinitionError::RepeatedTool);
        }
        self.add_new(tool)
    }

    /// Adds a tool whose name is known to be new. Without a search, names that were chosen to
    /// share a bucket cannot slow it down.
    pub(super) fn add_new(&mut self, tool: &Definition<'_>) -> Result<(), DefinitionError> {
        let bucket = bucket(&self.census, tool.name.as_bytes());
        let next = self.memory.as_chunks().0.get(bucket).copied().unwrap_or_default();
        let link = self.append(tool, next)?;
        self.memory.as_chunks_mut().0.get_mut(bucket).into_iter().for_each(|first| *first = link);
        self.census.tools += usize::from(tool.is_listed);
        Ok(())
    }

    /// Adds the definition for each tool that has none of its own. Its name does not count, and
    /// such a tool is still one that the catalog lacks.
    ///
    /// # Errors
    ///
    /// As for [`add`](Self::add).
    pub fn add_fallback(&mut self, tool: &Definition<'_>) -> Result<(), DefinitionError> {
        self.census.fallback = self.append(&tool.unlisted(), Link::default())?;
        Ok(())
    }

    /// The catalog of the tools added.
    pub fn finish(self) -> Catalog<'m> {
        let memory: &[u8] = self.memory;
        Catalog {
            memory: Memory::Lent(memory.get(..self.used).unwrap_or(memory)),
            census: self.census,
            #[cfg(feature = "std")]
            outlines: None,
        }
    }

    fn append(&mut self, tool: &Definition<'_>, next: Link) -> Result<Link, DefinitionError> {
        tool.validate()?;
        let (start, len) = (self.used, record::len(tool));
        let write = |free: &mut [u8]| {
            record::write(tool, next, free.get_mut(..len)?)?;
            u32::try_from(start).ok()
        };
        let link =
            self.memory.get_mut(start..).and_then(write).ok_or(DefinitionError::OutOfMemory)?;
        self.used += len;

        let census = &mut self.census;
        census.most_annotations = census.most_annotations.max(tool.annotations.len());
        census.longest_key = tool.keys().map(str::len).fold(census.longest_key, usize::max);
        census.has_derived |= tool.annotations.iter().any(|annotation| annotation.is_derived);
        Ok(link.to_le_bytes())
    }
}
