//! Loads a server's answer to `tools/list`, in whatever form it was saved.
//!
//! [`pages`] finds the entries in the file. For each [`tool`], [`subschemas`] finds the
//! annotations, [`schema`] judges them, and [`wrapped`] finds their types. All read the text
//! through [`json`].

mod json;
mod pages;
mod problem;
mod references;
mod schema;
mod subschemas;
mod tool;
mod wrapped;

use std::string::String;
use std::vec::Vec;

pub use self::pages::LoadError;
pub(super) use self::problem::Fault;
pub use self::problem::{Problem, ProblemKind};
pub(crate) use self::references::pointer_key;
pub use self::schema::ListedAnnotation;
pub use self::tool::ListedTool;
use self::tool::Store;
use super::Catalog;

/// An entry without a name can be two bytes, and its report a line in a log.
const REPORTED_NAMELESS: usize = 100;

/// The tools that a server lists, with what is wrong with each.
///
/// ```
/// use mcp_header_guard::{Guard, Settings, ToolList};
///
/// let list = ToolList::parse(br#"{"tools": [{"name": "run_query", "inputSchema": {"properties": {
///     "region": {"type": "string", "x-mcp-header": "Region"}}}}]}"#)?;
/// for problem in list.problems() {
///     eprintln!("warning: {problem}");
/// }
/// let guard = Guard::new(Settings::default(), list.catalog());
/// assert_eq!(guard.catalog().len(), 1);
/// # Ok::<(), mcp_header_guard::LoadError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ToolList {
    tools: Vec<ListedTool>,
    /// About entries that have no name to call them by.
    nameless: Vec<Problem>,
    next_cursor: Option<String>,
    catalog: Catalog<'static>,
}

impl ToolList {
    /// Reads a `tools/list` response, its `result`, a bare array of tools, or a saved SSE reply.
    /// Several pages may follow each other, or stand in an array.
    ///
    /// # Errors
    ///
    /// The text is none of those, or it has entries but no tool among them. A bad tool is no
    /// error, but one of the [`problems`](Self::problems).
    pub fn parse(bytes: &[u8]) -> Result<Self, LoadError> {
        let (mut store, mut nameless, mut entries) = (Store::default(), Vec::new(), 0);
        let mut first_entry = None;
        let next_cursor = pages::for_each_entry(bytes, |entry| {
            entries += 1;
            first_entry.get_or_insert_with(|| pages::excerpt(entry.text));
            if store.push(entry).is_none() && nameless.len() < REPORTED_NAMELESS {
                nameless.push(Problem::nameless(entries));
            }
        })?;
        if let Some(first_entry) = first_entry.filter(|_| store.is_empty()) {
            return Err(LoadError::only_nameless(&first_entry));
        }

        let (tools, catalog) = store.finish();
        Ok(Self { tools, nameless, next_cursor, catalog })
    }

    /// The tools in their order, invalid ones too. One that is listed twice is here once.
    pub fn tools(&self) -> &[ListedTool] {
        &self.tools
    }

    /// All that is wrong with the tools.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.tools.iter().flat_map(ListedTool::problems).chain(&self.nameless)
    }

    /// The last page's `nextCursor`. If there is one, the list is not complete.
    pub fn next_cursor(&self) -> Option<&str> {
        self.next_cursor.as_deref()
    }

    /// The catalog for a guard. It enforces what it can of invalid definitions too.
    pub fn catalog(&self) -> Catalog<'static> {
        self.catalog.clone()
    }
}
