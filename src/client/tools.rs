//! A server's tools as a client sees them: less those that it may not call.

use std::borrow::ToOwned;
use std::collections::HashMap;
use std::fmt;
use std::string::String;

use super::json::Object;
use super::output::OutputSchema;
use crate::{Guard, ListedTool, Problem, Settings, ToolList};

/// A tool list less its invalid definitions, and less those past the guard's limits.
pub struct Tools {
    pub(super) guard: Guard<'static>,
    list: ToolList,
    by_name: HashMap<String, Entry>,
}

struct Entry {
    problem: Option<Problem>,
    output_schema: Option<OutputSchema>,
}

impl Tools {
    pub(super) fn new(settings: Settings, list: ToolList) -> Self {
        for problem in list.problems() {
            tracing::warn!(%problem, "a tool is left out");
        }
        let entry = |tool: &ListedTool| {
            let schema = Object::parse(tool.json().as_bytes()).raw("outputSchema");
            let output_schema = schema.map(|schema| OutputSchema::new(schema.to_owned()));
            (tool.name().into(), Entry { problem: tool.problems().first().cloned(), output_schema })
        };
        let by_name = list.tools().iter().map(entry).collect();
        Self { guard: Guard::new(settings, list.catalog()), list, by_name }
    }

    /// The tools that may be offered and called, in the server's order.
    pub fn iter(&self) -> impl Iterator<Item = &ListedTool> {
        self.list.tools().iter().filter(|tool| tool.problems().is_empty())
    }

    /// Why each of the others is left out.
    pub fn warnings(&self) -> impl Iterator<Item = &Problem> {
        self.list.problems()
    }

    /// The whole list, with the tools that are left out.
    pub fn list(&self) -> &ToolList {
        &self.list
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub(super) fn offers(&self, tool: &str) -> bool {
        self.by_name.get(tool).is_some_and(|entry| entry.problem.is_none())
    }

    pub(super) fn problem(&self, tool: &str) -> Option<&Problem> {
        self.by_name.get(tool)?.problem.as_ref()
    }

    pub(super) fn output_schema(&self, tool: &str) -> Option<&OutputSchema> {
        self.by_name.get(tool)?.output_schema.as_ref()
    }
}

impl fmt::Debug for Tools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(ListedTool::name)).finish()
    }
}
