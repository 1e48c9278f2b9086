//! Tools as static data, and what makes such a definition unusable.

use core::{fmt, iter, ptr};

use super::{ParamType, ParamTypes};
use crate::header::is_token_byte;
use crate::limits::{MAX_ANNOTATIONS, MAX_PATH_LEN, MAX_TWINS};

/// One `x-mcp-header` annotation.
#[derive(Clone, Copy, Debug)]
pub struct Annotation<'a> {
    pub(super) token: &'a str,
    pub(super) path: &'a [&'a str],
    pub(super) types: ParamTypes,
    pub(super) is_derived: bool,
}

impl<'a> Annotation<'a> {
    /// The argument that the keys of `path` lead to is mirrored in `Mcp-Param-{token}`.
    pub const fn new(token: &'a str, path: &'a [&'a str], declared: ParamType) -> Self {
        Self::of_types(token, path, ParamTypes::of(declared))
    }

    /// The same for a property whose schema allows any set of types, as `anyOf` can.
    pub const fn of_types(token: &'a str, path: &'a [&'a str], types: ParamTypes) -> Self {
        Self { token, path, types, is_derived: false }
    }

    /// Makes it the operator's own annotation. No client knows of it, so its header is filled in
    /// whenever it is absent.
    #[must_use]
    pub const fn derived(self) -> Self {
        Self { is_derived: true, ..self }
    }
}

/// What a server says that a tool does. Nothing verifies it, so trust it as far as the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hints {
    /// It changes nothing.
    pub read_only: bool,
    /// It may delete or overwrite.
    pub destructive: bool,
}

impl Hints {
    const UNKNOWN: Self = Self { read_only: false, destructive: true };
}

/// The specification's defaults, which assume the worst.
impl Default for Hints {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

/// What the guard needs to know of one tool.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    pub(super) name: &'a str,
    pub(super) annotations: &'a [Annotation<'a>],
    pub(super) twins: &'a [&'a [&'a str]],
    pub(super) hints: Hints,
    pub(super) blocked: bool,
    pub(super) is_listed: bool,
}

impl<'a> Definition<'a> {
    /// A tool with these annotations, or none.
    pub const fn new(name: &'a str, annotations: &'a [Annotation<'a>]) -> Self {
        Self {
            name,
            annotations,
            twins: &[],
            hints: Hints::UNKNOWN,
            blocked: false,
            is_listed: true,
        }
    }

    /// A tool that cannot be checked, so that every call to it is refused.
    pub const fn blocked(name: &'a str) -> Self {
        Self { blocked: true, ..Self::new(name, &[]) }
    }

    /// Names the properties, by path, that look like a key on an annotated path (`Key` beside
    /// `key`) but are declared in their own right. Any other look-alike is refused.
    #[must_use]
    pub const fn with_twins(self, twins: &'a [&'a [&'a str]]) -> Self {
        Self { twins, ..self }
    }

    /// Gives the tool these hints in place of the defaults.
    #[must_use]
    pub const fn with_hints(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    /// Has its annotations enforced, but still counts as a tool that the catalog lacks.
    #[must_use]
    pub const fn unlisted(self) -> Self {
        Self { is_listed: false, ..self }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &'a [&'a str]> {
        self.annotations.iter().map(|annotation| annotation.path).chain(self.twins.iter().copied())
    }

    /// Each path, as the number of keys that it shares with the one before, and the other keys.
    pub(super) fn branches(&self) -> impl Iterator<Item = (usize, &'a [&'a str])> {
        self.paths().zip(iter::once(&[][..]).chain(self.paths())).map(|(path, before)| {
            let shared = path.iter().zip(before).take_while(|(a, b)| same_key(a, b)).count();
            (shared, path.get(shared..).unwrap_or_default())
        })
    }

    /// The keys on all paths. One that paths share counts once where they follow each other.
    pub(super) fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.branches().flat_map(|(_, keys)| keys).copied()
    }

    pub(super) fn validate(&self) -> Result<(), DefinitionError> {
        if self.annotations.len() > MAX_ANNOTATIONS {
            return Err(DefinitionError::TooManyAnnotations);
        }
        if self.twins.len() > MAX_TWINS {
            return Err(DefinitionError::TooManyTwins);
        }
        if self.paths().any(|path| !(1..=MAX_PATH_LEN).contains(&path.len())) {
            return Err(DefinitionError::PathLength);
        }
        // Node.js 23 to 26 can read `"a\u0041"` as the key `a\`, which the guard would not see.
        if self.annotations.iter().flat_map(|each| each.path).any(|key| key.contains('\\')) {
            return Err(DefinitionError::Backslash);
        }
        let mut rest = self.annotations;
        while let [annotation, later @ ..] = rest {
            if !is_token(annotation.token) {
                return Err(DefinitionError::InvalidToken);
            }
            if later.iter().any(|other| other.token.eq_ignore_ascii_case(annotation.token)) {
                return Err(DefinitionError::RepeatedToken);
            }
            if later.iter().any(|other| same_path(other.path, annotation.path)) {
                return Err(DefinitionError::RepeatedPath);
            }
            rest = later;
        }
        Ok(())
    }
}

/// The paths of a listed tool borrow a key that they share, however long, from one place.
fn same_key(a: &str, b: &str) -> bool {
    ptr::eq(a, b) || a == b
}

fn same_path(a: &[&str], b: &[&str]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_key(a, b))
}

pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(is_token_byte)
}

/// Why a [`Definition`] was not added to a catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DefinitionError {
    /// An annotation is empty or no RFC 9110 token.
    InvalidToken,
    /// Two annotations differ in letter case at most.
    RepeatedToken,
    /// Two annotations are on one property.
    RepeatedPath,
    /// The catalog has a tool of that name already.
    RepeatedTool,
    /// There are more than [`MAX_ANNOTATIONS`].
    TooManyAnnotations,
    /// There are more than [`MAX_TWINS`].
    TooManyTwins,
    /// A path is empty or longer than [`MAX_PATH_LEN`].
    PathLength,
    /// A key on an annotated path has a backslash.
    Backslash,
    /// The tool does not fit the catalog's memory.
    OutOfMemory,
}

impl DefinitionError {
    /// What is wrong, for a person to read.
    pub fn message(self) -> &'static str {
        match self {
            Self::InvalidToken => "x-mcp-header must be a non-empty HTTP token",
            Self::RepeatedToken => {
                "x-mcp-header must be unique in its schema, whatever the letter case"
            }
            Self::RepeatedPath => "a property has two annotations",
            Self::RepeatedTool => "the tool has two different definitions",
            Self::TooManyAnnotations => "the tool has more than 32 annotations",
            Self::TooManyTwins => "more than 64 properties look like a key on an annotated path",
            Self::PathLength => "the path to an annotated property must have 1 to 16 keys",
            Self::Backslash => "a key on an annotated path has a backslash",
            Self::OutOfMemory => "the tool does not fit the catalog's memory",
        }
    }
}

impl fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl core::error::Error for DefinitionError {}
