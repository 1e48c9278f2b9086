//! The values that a proxy offers to rules and logs, under names that every proxy can spell.

use super::{Verdict, method_label};
use crate::header::PARAM_PREFIX;
use crate::{Era, Pass};

/// What a header's name loses to become a variable's.
const HEADER_PREFIX: &str = "Mcp-";

/// A variable other than `param_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variable {
    /// `pass` or `refuse`.
    Verdict,
    /// The name of a refusal's reason.
    Reason,
    /// `modern` or `legacy`.
    Era,
    /// The version of a modern request. A legacy request's is only a claim.
    Version,
    /// The verified `Mcp-Method`.
    Method,
    /// The verified `Mcp-Name`.
    Name,
    /// The name of a verified `tools/call`, and of nothing else.
    Tool,
    /// See [`method_label`].
    MethodLabel,
}

impl Variable {
    /// Every one of them.
    pub const ALL: &[Self] = &[
        Self::Verdict,
        Self::Reason,
        Self::Era,
        Self::Version,
        Self::Method,
        Self::Name,
        Self::Tool,
        Self::MethodLabel,
    ];

    /// Its name, to which each proxy adds a prefix.
    #[inline]
    pub fn name(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Reason => "reason",
            Self::Era => "era",
            Self::Version => "version",
            Self::Method => "method",
            Self::Name => "name",
            Self::Tool => "tool",
            Self::MethodLabel => "method_label",
        }
    }

    /// The variable of this name, in any letter case.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| name.eq_ignore_ascii_case(known.name().as_bytes()))
    }

    /// Its value, if it is set.
    pub fn value<'a>(self, verdict: &Verdict<'a>) -> Option<&'a str> {
        match (self, verdict) {
            (Self::Verdict, Ok(_)) => Some("pass"),
            (Self::Verdict, Err(_)) => Some("refuse"),
            (Self::Reason, Err(refusal)) => Some(refusal.reason().name()),
            (Self::Reason, Ok(_)) | (_, Err(_)) => None,
            (Self::Era, Ok(pass)) => pass.era().map(|era| match era {
                Era::Modern => "modern",
                Era::Legacy => "legacy",
            }),
            (Self::Version, Ok(pass)) => pass.version().filter(|_| pass.era() == Some(Era::Modern)),
            (Self::Method, Ok(pass)) => pass.method(),
            (Self::Name, Ok(pass)) => pass.name(),
            (Self::Tool, Ok(pass)) => pass.name().filter(|_| pass.method() == Some("tools/call")),
            (Self::MethodLabel, Ok(pass)) => method_label(pass),
        }
    }
}

/// The value of the variable with this name, in any letter case, if it is set.
///
/// ```
/// use mcp_header_guard::Guard;
/// use mcp_header_guard::host::variable;
///
/// let guard = Guard::default();
/// let mut storage = vec![0; guard.storage_len()];
/// let body = br#"{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"greet"}}"#;
/// let verdict = guard.check("POST", &[("Content-Type", "application/json")], body, &mut storage);
/// assert_eq!(variable(&verdict, b"name"), Some("greet"));
/// assert_eq!(variable(&verdict, b"tool"), None);
/// ```
#[inline]
pub fn variable<'a>(verdict: &Verdict<'a>, name: &[u8]) -> Option<&'a str> {
    match Variable::named(name) {
        Some(variable) => variable.value(verdict),
        None => params(verdict.as_ref().ok()?, |own| own.is(name)).next().map(|(_, value)| value),
    }
}

/// The `param_*` variables that are set and wanted.
pub(super) fn params<'a>(
    pass: &Pass<'a>,
    is_wanted: impl Fn(VariableName<'a>) -> bool,
) -> impl Iterator<Item = (VariableName<'a>, &'a str)> {
    pass.verified().filter_map(move |(header, value)| {
        let name = VariableName::of_header(header);
        let is_param = header.starts_with(PARAM_PREFIX);
        (is_param && is_wanted(name) && owns_variable(header, pass.declared()))
            .then_some((name, value))
    })
}

/// If `A-B` and `A_B` shared a variable, a client could choose which argument a rule sees. So of
/// such headers only the one with hyphens has it, whichever were sent.
pub(super) fn owns_variable<'a>(header: &str, mut declared: impl Iterator<Item = &'a str>) -> bool {
    let spelling = |header| VariableName::of_header(header).bytes();
    header.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        || declared.all(|other| other == header || spelling(other).ne(spelling(header)))
}

/// A variable's name, which is spelled out only on demand: `Mcp-Param-Dry-Run` is `param_dry_run`.
#[derive(Clone, Copy, Debug)]
pub struct VariableName<'a>(pub(super) &'a [u8]);

impl<'a> VariableName<'a> {
    fn of_header(header: &'a str) -> Self {
        Self(header.as_bytes().get(HEADER_PREFIX.len()..).unwrap_or_default())
    }

    /// Lower-case letters and digits, with `_` for anything else.
    #[inline]
    pub fn bytes(self) -> impl ExactSizeIterator<Item = u8> + use<'a> {
        self.0.iter().map(|byte| match byte.to_ascii_lowercase() {
            kept @ (b'a'..=b'z' | b'0'..=b'9') => kept,
            _ => b'_',
        })
    }

    #[inline]
    pub(super) fn is(self, name: &[u8]) -> bool {
        self.0.len() == name.len() && self.bytes().eq(name.iter().map(u8::to_ascii_lowercase))
    }
}

impl From<Variable> for VariableName<'_> {
    #[inline]
    fn from(variable: Variable) -> Self {
        Self(variable.name().as_bytes())
    }
}
