//! What can be wrong with a listed tool.

use std::string::String;
use std::sync::Arc;
use std::{fmt, format};

use crate::DefinitionError;

/// One fault in a tool's definition. It displays as a line that is safe for a log or a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    tool: Arc<str>,
    property: String,
    kind: ProblemKind,
}

/// The reason for a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The entry is no object with a name, so nothing can call it. A list reports its first 100.
    Nameless,
    /// The tool has annotations, but no `inputSchema` object that they could be in.
    NoSchema,
    /// The annotation is no string, is empty, or is no RFC 9110 token.
    InvalidToken,
    /// Another annotation of the schema has the same token, in some letter case.
    RepeatedToken,
    /// The annotation is not reached from the root through `properties` alone.
    Unreachable,
    /// The property's type is not `string`, `integer` or `boolean`.
    InvalidType,
    /// PowerShell saved a part of the schema as a string. Calls are refused.
    Flattened,
    /// A key on the annotation's path has a lone surrogate. Calls are refused.
    LoneSurrogate,
    /// The definition passes a limit of the guard, or conflicts with another. Calls are refused.
    Unenforceable(DefinitionError),
}

impl Problem {
    pub(super) fn new(tool: &Arc<str>, kind: ProblemKind) -> Self {
        Self { tool: tool.clone(), property: String::new(), kind }
    }

    pub(super) fn at(self, property: String) -> Self {
        Self { property, ..self }
    }

    pub(super) fn nameless(position: usize) -> Self {
        Self::new(&format!("#{position}").into(), ProblemKind::Nameless)
    }

    /// The tool's name or, where it has none, `#` and its position from 1.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Where the annotation is, such as `target.zone` or `tags.items`. Empty for the whole tool.
    /// A very long path loses its start.
    pub fn property(&self) -> &str {
        &self.property
    }

    /// The reason.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// Whether the guard refuses calls to the tool for it. Any other problem makes the
    /// definition invalid for clients.
    pub fn blocks_calls(&self) -> bool {
        matches!(
            self.kind,
            ProblemKind::Flattened | ProblemKind::LoneSurrogate | ProblemKind::Unenforceable(_)
        )
    }
}

impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nameless => "a tool must be an object with a name in valid Unicode",
            Self::NoSchema => "x-mcp-header must be in an object named inputSchema",
            Self::InvalidToken => DefinitionError::InvalidToken.message(),
            Self::RepeatedToken => DefinitionError::RepeatedToken.message(),
            Self::Unreachable => {
                "x-mcp-header must be on a property that is reached through `properties` alone"
            }
            Self::InvalidType => {
                "x-mcp-header must be on a property whose type is string, integer or boolean, and not a list"
            }
            Self::Flattened => "ConvertTo-Json without -Depth 100 has cut off a part of the schema",
            Self::LoneSurrogate => "the name of an annotated property has a lone surrogate",
            Self::Unenforceable(error) => error.message(),
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The specification advises names of at most 128 characters.
        let name: String = self.tool.chars().take(128).collect();
        write!(f, "tool {name:?}{}", if name.len() < self.tool.len() { "..." } else { "" })?;
        if !self.property.is_empty() {
            write!(f, ", property {:?}", self.property)?;
        }
        write!(f, ": {}", self.kind)?;
        if self.blocks_calls() { f.write_str(", so calls to it are refused") } else { Ok(()) }
    }
}
