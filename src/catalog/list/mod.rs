//! Loads a server's answer to `tools/list`, in whatever form it was saved.

mod pages;
mod problem;
pub(crate) mod raw;
mod schema;
mod subschemas;
mod tree;

use std::collections::HashMap;
use std::string::String;
use std::sync::Arc;
use std::vec;
use std::vec::Vec;

use serde_json::value::RawValue;

pub use self::pages::LoadError;
pub use self::problem::{Problem, ProblemKind};
pub use self::schema::ListedAnnotation;
use self::schema::Schema;
use super::{Annotation, Catalog, CatalogBuilder, Definition, DefinitionError};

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

/// One tool of a [`ToolList`].
#[derive(Clone, Debug)]
pub struct ListedTool {
    name: Arc<str>,
    json: String,
    schema: Schema,
}

impl ToolList {
    /// Reads a `tools/list` response, its `result`, a bare array of tools, or a saved SSE reply.
    /// Several pages may follow each other, or stand in an array.
    ///
    /// # Errors
    ///
    /// The text is none of those. A bad tool is no error, but one of the
    /// [`problems`](Self::problems).
    pub fn parse(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut list = Self::default();
        let mut repeats: HashMap<Arc<str>, Vec<String>> = HashMap::new();
        let mut entries = 0;
        list.next_cursor = pages::for_each_tool(bytes, |json| {
            entries += 1;
            match ListedTool::read(json) {
                Some(tool) => match repeats.get_mut(&tool.name) {
                    Some(texts) => texts.push(tool.json),
                    None => {
                        repeats.insert(tool.name.clone(), Vec::new());
                        list.tools.push(tool);
                    }
                },
                None if list.nameless.len() == REPORTED_NAMELESS => {}
                None => list.nameless.push(Problem::nameless(entries)),
            }
        })?;
        for tool in &mut list.tools {
            if !raw::same_value(&tool.json, &repeats[&tool.name]) {
                tool.block(DefinitionError::RepeatedTool);
            }
        }
        list.catalog = list.build_catalog();
        Ok(list)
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

    fn build_catalog(&mut self) -> Catalog<'static> {
        let lens = self.tools.iter().map(|tool| tool.with_definition(CatalogBuilder::tool_len));
        let mut memory = vec![0; CatalogBuilder::index_len(self.tools.len()) + lens.sum::<usize>()];
        let mut builder =
            CatalogBuilder::new(self.tools.len(), &mut memory).expect("the index was counted");
        for tool in &mut self.tools {
            if let Err(error) = tool.with_definition(|definition| builder.add_new(definition)) {
                tool.block(error);
                builder
                    .add_new(&Definition::blocked(&tool.name))
                    .expect("a blocked tool takes no more room");
            }
        }
        builder.finish().to_shared()
    }
}

impl ListedTool {
    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its definition, as the server wrote it.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The annotations that can be enforced: those that are reachable and have a valid, unique
    /// token.
    pub fn annotations(&self) -> &[ListedAnnotation] {
        &self.schema.annotations
    }

    /// What is wrong with it.
    pub fn problems(&self) -> &[Problem] {
        &self.schema.problems
    }

    /// Whether it breaks a rule of the specification, so that a client must drop it.
    pub fn is_invalid(&self) -> bool {
        self.problems().iter().any(|problem| !problem.blocks_calls())
    }

    /// Whether the guard cannot check calls to it, and so refuses them.
    pub fn is_blocked(&self) -> bool {
        self.problems().iter().any(Problem::blocks_calls)
    }

    fn read(json: &RawValue) -> Option<Self> {
        let tool = raw::Object::of(json)?;
        let name = raw::string(tool.get("name")?)?.into();
        let root = tool.get_spelled("inputSchema", "input_schema");
        let mut schema = root.map(|root| Schema::read(&name, root)).unwrap_or_default();
        if root.is_none_or(|root| !root.get().starts_with('{'))
            && json.get().contains(subschemas::KEYWORD)
        {
            schema.problems.push(Problem::new(&name, ProblemKind::NoSchema));
        }
        Some(Self { name, json: json.get().into(), schema })
    }

    fn block(&mut self, error: DefinitionError) {
        self.schema.problems.push(Problem::new(&self.name, ProblemKind::Unenforceable(error)));
    }

    fn with_definition<T>(&self, use_it: impl FnOnce(&Definition<'_>) -> T) -> T {
        if self.is_blocked() {
            return use_it(&Definition::blocked(&self.name));
        }
        fn borrowed(path: &[Arc<str>]) -> Vec<&str> {
            path.iter().map(Arc::as_ref).collect()
        }
        let paths: Vec<_> =
            self.annotations().iter().map(|annotation| borrowed(annotation.path())).collect();
        let annotations: Vec<_> = (self.annotations().iter().zip(&paths))
            .map(|(annotation, path)| {
                Annotation::new(annotation.token(), path, annotation.declared())
            })
            .collect();
        let twins: Vec<_> = self.schema.twins.iter().map(|path| borrowed(path)).collect();
        let twins: Vec<_> = twins.iter().map(Vec::as_slice).collect();
        use_it(&Definition::new(&self.name, &annotations).with_twins(&twins))
    }
}
