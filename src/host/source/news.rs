//! What a source tells its host about a tools file.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{format, format_args};

use crate::host::variables::owns_variable;
use crate::{Guard, Problem, ToolList};

/// A host may log on the thread that serves requests, which a flood of lines would stall.
const MAX_LINES: usize = 100;

/// How much a line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Requests are refused that should pass, or the catalog is out of date.
    Error,
    /// A tool's definition has a fault.
    Warning,
    /// A catalog was loaded.
    Info,
}

/// How a source talks to its host. Any `Fn(Level, &str)` is one.
pub trait Listener {
    /// Takes a line without control characters.
    fn log(&self, level: Level, line: &str);

    /// Is asked about each annotated header of a new catalog. If the host would drop that header,
    /// it returns the setting that cures this.
    fn cure_for_header(&self, _header: &str) -> Option<String> {
        None
    }
}

impl<F: Fn(Level, &str)> Listener for F {
    fn log(&self, level: Level, line: &str) {
        self(level, line);
    }
}

pub(super) type Lines = Vec<(Level, String)>;

/// All that an operator should know of a tool list, which is far larger and need not be kept.
pub(super) struct Report {
    lines: Lines,
    /// Each annotated header once, with the first tool that has it.
    headers: Vec<(String, String)>,
}

impl Report {
    pub fn of(list: &ToolList) -> Self {
        let catalog = list.catalog();
        let declared = |tool| catalog.headers(tool).into_iter().flatten();
        let headers = || {
            let tools = list.tools().iter().map(|tool| tool.name());
            tools.flat_map(|tool| declared(tool).map(move |header| (header, tool)))
        };

        let clashes = headers().filter(|&(header, tool)| {
            !owns_variable(header.as_bytes(), declared(tool).map(str::as_bytes))
        });
        let clashes = clashes.map(|(header, tool)| {
            let why = "gets no variable, as another header has its name";
            (Level::Warning, format!("tool {tool:?}: {header} {why}"))
        });
        let mut lines = capped(gravest_first(|| list.problems()).chain(clashes));
        if list.next_cursor().is_some() {
            let line = "it ends with a nextCursor, so some tools are missing";
            lines.push((Level::Warning, line.into()));
        }
        lines.push((Level::Info, format!("loaded, tools: {}", catalog.len())));

        let mut seen = HashSet::new();
        let distinct = headers().filter(|&(header, _)| seen.insert(header));
        Self {
            lines,
            headers: distinct.map(|(header, tool)| (header.into(), tool.into())).collect(),
        }
    }

    pub fn log(&self, file: &Path, listener: &dyn Listener) {
        log(&self.lines, Some(file), listener);
    }

    pub fn log_dropped_headers(&self, file: &Path, listener: &dyn Listener) {
        let dropped = self.headers.iter().filter_map(|(header, tool)| {
            let cure = listener.cure_for_header(header)?;
            let line = format_args!("tool {tool:?}: the proxy drops the header {header}");
            Some((Level::Error, format!("{line}; set `{cure}`")))
        });
        log(&capped(dropped), Some(file), listener);
    }
}

pub(super) fn conflicts_of(guard: &Guard<'_>) -> Lines {
    capped(gravest_first(|| guard.problems().iter()))
}

fn gravest_first<'a, I: Iterator<Item = &'a Problem>>(
    problems: impl Fn() -> I,
) -> impl Iterator<Item = (Level, String)> {
    let errors = problems().filter(|problem| problem.blocks_calls());
    let warnings = problems().filter(|problem| !problem.blocks_calls());
    let lines = errors.map(|problem| (Level::Error, problem.to_string()));
    lines.chain(warnings.map(|problem| (Level::Warning, problem.to_string())))
}

fn capped(mut lines: impl Iterator<Item = (Level, String)>) -> Lines {
    let mut first: Vec<_> = lines.by_ref().take(MAX_LINES).collect();
    let more = format!("only the first {MAX_LINES} such faults are logged");
    first.extend(lines.next().map(|(level, _)| (level, more)));
    first
}

pub(super) fn log(lines: &Lines, file: Option<&Path>, listener: &dyn Listener) {
    for (level, line) in lines {
        match file {
            Some(file) => listener.log(*level, &about(file, line)),
            None => listener.log(*level, &line.replace(char::is_control, " ")),
        }
    }
}

/// A line of news about the tools file.
pub(super) fn about(file: &Path, news: impl Display) -> String {
    format!("tools file {file:?}: {news}").replace(char::is_control, " ")
}
