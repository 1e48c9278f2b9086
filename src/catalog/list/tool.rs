//! One tool of a list.
//!
//! A list may have half a million tools, and most users want only its catalog. So a tool keeps
//! little more than its text, and reads its schema again when it is asked for its annotations.

use std::boxed::Box;
use std::sync::OnceLock;
use std::vec::Vec;

use super::json::{Document, Value};
use super::problem::{Problem, ProblemKind};
use super::schema::{ListedAnnotation, Schema};
use crate::{CatalogBuilder, Definition, DefinitionError};

/// One tool of a [`ToolList`](crate::ToolList).
#[derive(Clone, Debug)]
pub struct ListedTool {
    /// Its name, then its definition.
    text: Box<str>,
    name_len: u32,
    has_annotations: bool,
    /// Set from the start if there are problems.
    details: OnceLock<Box<Details>>,
}

#[derive(Clone, Debug)]
struct Details {
    annotations: Vec<ListedAnnotation>,
    problems: Vec<Problem>,
}

impl ListedTool {
    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.text[..self.name_len as usize]
    }

    /// Its definition, as the server wrote it.
    pub fn json(&self) -> &str {
        &self.text[self.name_len as usize..]
    }

    /// The annotations that can be enforced: those that are reachable and have a valid, unique
    /// token.
    pub fn annotations(&self) -> &[ListedAnnotation] {
        if !self.has_annotations {
            return &[];
        }
        let read = |schema: &Schema<'_>| Details::new(schema, Vec::new());
        &self.details.get_or_init(|| self.with_schema(read)).annotations
    }

    /// What is wrong with it.
    pub fn problems(&self) -> &[Problem] {
        self.details.get().map_or(&[], |details| &details.problems)
    }

    /// Whether it breaks a rule of the specification, so that a client must drop it.
    pub fn is_invalid(&self) -> bool {
        self.problems().iter().any(|problem| !problem.blocks_calls())
    }

    /// Whether the guard cannot check calls to it, and so refuses them.
    pub fn is_blocked(&self) -> bool {
        self.problems().iter().any(Problem::blocks_calls)
    }

    /// Returns `None` for an entry that has no name.
    pub(super) fn new(entry: Value<'_>) -> Option<Self> {
        let name = entry.object()?.get("name")?.string()?;
        Some(Self {
            text: [&name, entry.text].concat().into(),
            name_len: name.len() as u32,
            has_annotations: false,
            details: OnceLock::new(),
        })
    }

    /// Finds the tool's problems, and returns the bytes that it will take in a catalog.
    pub(super) fn judge(&mut self, has_another_definition: bool) -> usize {
        let (has_annotations, details, len) = self.with_schema(|schema| {
            let mut problems = schema.problems(self.name());
            let len =
                schema.with_definition(self.name(), |definition| match definition.validate() {
                    _ if has_another_definition => Err(DefinitionError::RepeatedTool),
                    valid => valid.map(|()| CatalogBuilder::tool_len(&definition)),
                });
            let error = len.err().map(ProblemKind::Unenforceable);
            problems.extend(error.map(|kind| Problem::new(&self.name().into(), kind.into())));
            let details = (!problems.is_empty()).then(|| Details::new(schema, problems));
            (schema.has_annotations(), details, len)
        });
        self.has_annotations = has_annotations;
        self.details = details.map(OnceLock::from).unwrap_or_default();
        match len {
            Ok(len) if !self.is_blocked() => len,
            _ => self.with_definition(|blocked| CatalogBuilder::tool_len(&blocked)),
        }
    }

    /// What a catalog holds of a tool that has been [judged](Self::judge).
    pub(super) fn with_definition<T>(&self, use_it: impl FnOnce(Definition<'_>) -> T) -> T {
        if self.is_blocked() {
            use_it(Definition::blocked(self.name()))
        } else if self.has_annotations {
            self.with_schema(|schema| schema.with_definition(self.name(), use_it))
        } else {
            use_it(Definition::new(self.name(), &[]))
        }
    }

    fn with_schema<T>(&self, use_it: impl FnOnce(&Schema<'_>) -> T) -> T {
        let document = Document::new(self.json());
        let members = document.root().object().expect("it has a name");
        use_it(&Schema::of_tool(document.root(), &members))
    }
}

impl Details {
    fn new(schema: &Schema<'_>, problems: Vec<Problem>) -> Box<Self> {
        Box::new(Self { annotations: schema.annotations(), problems })
    }
}
