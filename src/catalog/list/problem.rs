//! What can be wrong with a listed tool.

use std::string::String;
use std::sync::Arc;
use std::vec::Vec;
use std::{fmt, format};

use crate::catalog::mirror::Conflict;
use crate::{DefinitionError, ParamType, ParamTypes};

/// One fault in a tool's definition.
///
/// It displays as a line that is safe for a log or a terminal, and gives the cause, what the guard
/// does about it, and the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    tool: Arc<str>,
    property: String,
    fault: Fault,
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
    /// The property has no plain `type` of `string`, `integer` or `boolean`.
    InvalidType,
    /// PowerShell saved a part of the schema as a string. Calls are refused.
    Flattened,
    /// A key on the annotation's path has a lone surrogate. Calls are refused.
    LoneSurrogate,
    /// A `$ref` that gives the property its type leads out of the schema, to nothing or in a
    /// circle. Calls are refused.
    BrokenReference,
    /// A `mirror` setting contradicts an annotation of the tool. Calls are refused.
    MirrorConflict,
    /// A `mirror` setting names a tool that the catalog lacks.
    MirrorOfUnknownTool,
    /// The definition passes a limit of the guard, or conflicts with another. Calls are refused.
    Unenforceable(DefinitionError),
}

/// A [`ProblemKind`], with what its message needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Plain(ProblemKind),
    /// With the types that are enforced all the same.
    Type(TypeFault, ParamTypes),
    Mirror(Conflict),
    /// The tool passes a limit only with its mirrors.
    MirrorLimit(DefinitionError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeFault {
    Missing,
    List,
    Other,
}

impl From<ProblemKind> for Fault {
    fn from(kind: ProblemKind) -> Self {
        Self::Plain(kind)
    }
}

impl Problem {
    pub(in crate::catalog) fn new(tool: &Arc<str>, fault: Fault) -> Self {
        Self { tool: tool.clone(), property: String::new(), fault }
    }

    pub(in crate::catalog) fn at(self, property: String) -> Self {
        Self { property, ..self }
    }

    pub(super) fn nameless(position: usize) -> Self {
        Self::new(&format!("#{position}").into(), ProblemKind::Nameless.into())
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
        match self.fault {
            Fault::Plain(kind) => kind,
            Fault::Mirror(_) => ProblemKind::MirrorConflict,
            Fault::MirrorLimit(error) => ProblemKind::Unenforceable(error),
            Fault::Type(..) => ProblemKind::InvalidType,
        }
    }

    /// Whether the guard refuses calls to the tool for it. Any other problem of a
    /// [`ToolList`](crate::ToolList) makes the definition invalid for clients.
    pub fn blocks_calls(&self) -> bool {
        use ProblemKind::{
            BrokenReference, Flattened, LoneSurrogate, MirrorConflict, Unenforceable,
        };
        matches!(
            self.kind(),
            Flattened | LoneSurrogate | BrokenReference | MirrorConflict | Unenforceable(_)
        )
    }
}

impl ProblemKind {
    fn cause_and_cure(self) -> (&'static str, &'static str) {
        match self {
            Self::Nameless => {
                ("the entry is no object with a name in valid Unicode", "name it or remove it")
            }
            Self::NoSchema => (
                "x-mcp-header is not in an object named inputSchema",
                "check that key and its value",
            ),
            Self::InvalidToken => (
                "x-mcp-header is not a non-empty HTTP token",
                "use a string of letters, digits and -",
            ),
            Self::RepeatedToken => (
                "another x-mcp-header of the tool has the same name, in some letter case",
                "give each its own",
            ),
            Self::Unreachable => (
                "x-mcp-header is not on a property that is reached through `properties` alone",
                "move it to one, and write out any $ref or anyOf above it",
            ),
            Self::InvalidType => (
                "the property's type is not string, integer or boolean",
                "make its `type` one of string, integer and boolean, or remove x-mcp-header",
            ),
            Self::Flattened => {
                ("ConvertTo-Json has cut off a part of the schema", "save the list with -Depth 100")
            }
            Self::LoneSurrogate => {
                ("a key on the annotation's path has a lone surrogate", "rename that property")
            }
            Self::BrokenReference => (
                "its type is behind a $ref that leads out of the schema, to nothing or in a circle",
                "point the $ref at a subschema, such as #/$defs/Name, or write the type out",
            ),
            Self::MirrorConflict => (
                "its mirror contradicts an annotation of the tool",
                "make the mirror setting agree with the annotation, or remove it",
            ),
            Self::MirrorOfUnknownTool => (
                "the mirror setting names it, but the catalog lacks it",
                "check its spelling, or refresh the catalog",
            ),
            Self::Unenforceable(error) => (
                error.message(),
                match error {
                    DefinitionError::RepeatedTool => {
                        "keep one, or give each server its own catalog"
                    }
                    DefinitionError::TooManyTwins => "rename some of them",
                    DefinitionError::PathLength => "annotate a property nearer the root",
                    DefinitionError::Backslash => "rename that property",
                    DefinitionError::OutOfMemory => "name the tools to mirror, in place of *",
                    _ => "annotate fewer properties",
                },
            ),
        }
    }
}

/// The cause alone.
impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cause_and_cure().0)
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
        let (cause, cure) = self.kind().cause_and_cure();
        let cause = match self.fault {
            Fault::Mirror(Conflict::OtherPath) => {
                "an annotation has its mirror's token on another property"
            }
            Fault::Mirror(Conflict::OtherType) => "its mirror and its annotation differ in type",
            Fault::Mirror(Conflict::OtherToken) => "its mirror and its annotation differ in token",
            Fault::Mirror(Conflict::Nested) => "its mirror is above or below an annotated property",
            _ => cause,
        };
        let effect = match self.fault {
            Fault::Type(fault, types) => return explain_type(fault, types, f),
            _ if self.blocks_calls() => "calls to it are refused",
            Fault::Plain(ProblemKind::Nameless) => "it is left out",
            Fault::Plain(ProblemKind::MirrorOfUnknownTool) => "the mirror may be of no use",
            _ => "the guard does not enforce it and clients drop the tool",
        };
        let when =
            if matches!(self.fault, Fault::MirrorLimit(_)) { "with its mirrors, " } else { "" };
        write!(f, ": {when}{cause}, so {effect}; {cure}")
    }
}

fn explain_type(fault: TypeFault, types: ParamTypes, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (other, cure) = ProblemKind::InvalidType.cause_and_cure();
    let cause = match fault {
        TypeFault::Missing => "the property has no `type` of its own",
        TypeFault::List => "the property's type is a list",
        TypeFault::Other => other,
    };
    write!(f, ": {cause}, so clients drop the tool, but the guard enforces it")?;
    let names = [
        (ParamType::String, "string"),
        (ParamType::Integer, "integer"),
        (ParamType::Boolean, "boolean"),
    ];
    let names: Vec<_> =
        names.iter().filter(|(one, _)| types.contains(*one)).map(|(_, name)| *name).collect();
    match names[..] {
        [] => write!(f, " and refuses every value but null; {cure}"),
        [only] => write!(f, " as {only}; make its `type` just \"{only}\""),
        _ => write!(f, " as {}; {cure}", names.join(" or ")),
    }
}
