//! Loads a server's answer to `tools/list`, in whatever form it was saved.
//!
//! [`pages`] finds the entries in the file. For each [`tool`], [`subschemas`] finds the
//! annotations, [`schema`] judges them, and [`wrapped`] finds their types.

mod json;
mod pages;
mod problem;
mod references;
mod schema;
mod subschemas;
mod tool;
mod twins;
mod wrapped;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::iter;
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

pub use self::pages::LoadError;
pub use self::problem::{Problem, ProblemKind};
pub use self::schema::ListedAnnotation;
pub use self::tool::ListedTool;
use super::{Catalog, CatalogBuilder, Memory};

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
        let (mut tools, mut nameless, mut entries) = (Vec::new(), Vec::new(), 0);
        let mut first_entry = None;
        let next_cursor = pages::for_each_entry(bytes, |entry| {
            entries += 1;
            first_entry.get_or_insert_with(|| pages::excerpt(entry.text));
            match ListedTool::new(entry) {
                Some(tool) => tools.push(tool),
                None if nameless.len() == REPORTED_NAMELESS => {}
                None => nameless.push(Problem::nameless(entries)),
            }
        })?;
        if let Some(first_entry) = first_entry.filter(|_| tools.is_empty()) {
            return Err(LoadError::only_nameless(&first_entry));
        }

        let conflicts = remove_repeats(&mut tools);
        let records = tools.iter_mut().zip(conflicts).map(|(tool, conflict)| tool.judge(conflict));
        let records_len = records.sum();
        let catalog = build_catalog(&tools, records_len);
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

/// Keeps the first tool of each name, and tells for each whether another one differed from it.
fn remove_repeats(tools: &mut Vec<ListedTool>) -> Vec<bool> {
    let mut firsts = HashMap::with_capacity(tools.len());
    let mut repeats = BTreeMap::<usize, Vec<&str>>::new();
    let mut is_first = Vec::with_capacity(tools.len());
    for (at, tool) in tools.iter().enumerate() {
        let first = *firsts.entry(tool.name()).or_insert(at);
        is_first.push(first == at);
        if first != at {
            repeats.entry(first).or_default().push(tool.json());
        }
    }
    let conflicts = (0..tools.len())
        .filter(|&at| is_first[at])
        .map(|at| repeats.get(&at).is_some_and(|others| !same_value(tools[at].json(), others)));
    let conflicts = conflicts.collect();
    let mut is_first = is_first.into_iter();
    tools.retain(|_| is_first.next() == Some(true));
    conflicts
}

/// Whether the texts are all one value, whatever their spacing and the order of their members.
fn same_value(first: &str, others: &[&str]) -> bool {
    let value = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    let parsed = LazyCell::new(|| value(first));
    others.iter().all(|&other| other == first || (parsed.is_some() && value(other) == *parsed))
}

/// Writes the records straight into shared memory, since they can be larger than the list.
fn build_catalog(tools: &[ListedTool], records_len: usize) -> Catalog<'static> {
    let len = CatalogBuilder::index_len(tools.len()) + records_len;
    let mut memory: Arc<[u8]> = iter::repeat_n(0, len).collect();
    let unshared = Arc::get_mut(&mut memory).expect("it is new");
    let mut builder = CatalogBuilder::new(tools.len(), unshared).expect("the index was counted");
    for tool in tools {
        tool.with_definition(|definition| builder.add_new(&definition)).expect("it was judged");
    }
    let census = builder.finish().census;
    Catalog { memory: Memory::Shared(memory), census }
}
