//! The values that a proxy offers to rules and logs, under names that every proxy can spell.
//!
//! Values are printable ASCII. They stay bytes, which is what a proxy takes.

use super::Verdict;
use super::labels::{OTHER, method_label};
use crate::catalog::Tool;
use crate::header::PARAM_PREFIX;
use crate::{Era, Pass};

/// Is cut off a header's name to give the name of its variable.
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
    /// The request's `id` as a JSON token that is safe to put in a reply, or else `null`.
    Id,
    /// The name of a verified `tools/call`, and of nothing else.
    Tool,
    /// That tool's [hint](crate::Hints) that it changes nothing, `true` or `false`.
    ReadOnly,
    /// Its hint that it may delete or overwrite, `true` or `false`.
    Destructive,
    /// See [`method_label`].
    MethodLabel,
    /// The tool if the catalog has it, or else `_OTHER`.
    ToolLabel,
}

impl Variable {
    /// Every one of them, in the order of their declaration.
    pub const ALL: &[Self] = &[
        Self::Verdict,
        Self::Reason,
        Self::Era,
        Self::Version,
        Self::Method,
        Self::Name,
        Self::Id,
        Self::Tool,
        Self::ReadOnly,
        Self::Destructive,
        Self::MethodLabel,
        Self::ToolLabel,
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
            Self::Id => "id",
            Self::Tool => "tool",
            Self::ReadOnly => "read_only",
            Self::Destructive => "destructive",
            Self::MethodLabel => "method_label",
            Self::ToolLabel => "tool_label",
        }
    }

    /// The variable of this name, in any letter case.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| name.eq_ignore_ascii_case(known.name().as_bytes()))
    }

    /// Its value, if it is set.
    #[inline]
    pub fn value<'a>(self, verdict: &Verdict<'a>) -> Option<&'a [u8]> {
        let word = match (self, verdict) {
            (_, Ok(pass)) => return self.value_after(pass),
            (Self::Verdict, Err(_)) => "refuse",
            (Self::Reason, Err(refusal)) => refusal.reason().name(),
            (Self::Id, Err(_)) => "null",
            (_, Err(_)) => return None,
        };
        Some(word.as_bytes())
    }

    #[inline]
    fn value_after<'a>(self, pass: &Pass<'a>) -> Option<&'a [u8]> {
        let boolean = |is_true| if is_true { "true" } else { "false" };
        let word = match self {
            Self::Verdict => "pass",
            Self::Reason => return None,
            Self::Era if pass.era()? == Era::Modern => "modern",
            Self::Era => "legacy",
            Self::Version => return pass.version.filter(|_| pass.era() == Some(Era::Modern)),
            Self::Method => return pass.bytes(pass.method),
            Self::Name => return pass.bytes(pass.name),
            Self::Id => return pass.bytes(pass.id).or(Some(b"null")),
            Self::Tool => return pass.tool.and(pass.bytes(pass.name)),
            Self::ReadOnly => boolean(pass.hints()?.read_only),
            Self::Destructive => boolean(pass.hints()?.destructive),
            Self::MethodLabel => method_label(pass.bytes(pass.method)?),
            Self::ToolLabel if pass.is_listed() => return pass.bytes(pass.name),
            Self::ToolLabel => pass.tool.and(Some(OTHER))?,
        };
        Some(word.as_bytes())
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
/// assert_eq!(variable(&verdict, b"name"), Some(&b"greet"[..]));
/// assert_eq!(variable(&verdict, b"tool"), None);
/// ```
#[inline]
pub fn variable<'a>(verdict: &Verdict<'a>, name: &[u8]) -> Option<&'a [u8]> {
    match Variable::named(name) {
        Some(variable) => variable.value(verdict),
        None => params(verdict.as_ref().ok()?, |own| own.is(name)).next().map(|(_, value)| value),
    }
}

/// The `param_*` variables that are set and wanted.
#[inline]
pub(super) fn params<'a>(
    pass: &Pass<'a>,
    is_wanted: impl Fn(ParamName<'a>) -> bool,
) -> impl Iterator<Item = (ParamName<'a>, &'a [u8])> {
    let declared = || pass.tool.into_iter().flat_map(Tool::params);
    (0..pass.tool.map_or(0, Tool::param_count)).filter_map(move |index| {
        let param = pass.tool?.param(index)?;
        let name = Some(ParamName::of_header(param.header)).filter(|&name| is_wanted(name))?;
        let value = pass.param(index)?;
        owns_variable(param.header, declared().map(|other| other.header)).then_some((name, value))
    })
}

/// If `A-B` and `A_B` shared a variable, a client could choose which argument a rule sees. So of
/// such headers only the one with hyphens has it, whichever were sent.
#[inline]
pub(super) fn owns_variable<'a>(header: &[u8], declared: impl Iterator<Item = &'a [u8]>) -> bool {
    let token = header.get(PARAM_PREFIX.len()..).unwrap_or_default();
    token.iter().all(|&byte| SPELLING[usize::from(byte)] != b'_' || byte == b'-')
        || is_spelled_alone(header, declared)
}

#[cold]
fn is_spelled_alone<'a>(header: &[u8], mut declared: impl Iterator<Item = &'a [u8]>) -> bool {
    declared.all(|other| other == header || ParamName(other).bytes().ne(ParamName(header).bytes()))
}

/// How a variable's name spells each byte of a header's.
static SPELLING: [u8; 256] = {
    let (mut table, mut byte) = ([b'_'; 256], 0u8);
    while byte.is_ascii() {
        if byte.is_ascii_alphanumeric() {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

/// The name of any variable.
#[derive(Clone, Copy, Debug)]
pub enum VariableName<'a> {
    /// One that every request can have.
    Fixed(Variable),
    /// One that the called tool declares.
    Param(ParamName<'a>),
}

/// A `param_*` name, which is spelled out only on demand: `Mcp-Param-Dry-Run` is `param_dry_run`.
#[derive(Clone, Copy, Debug)]
pub struct ParamName<'a>(pub(super) &'a [u8]);

impl<'a> ParamName<'a> {
    #[inline]
    fn of_header(header: &'a [u8]) -> Self {
        Self(header.get(HEADER_PREFIX.len()..).unwrap_or_default())
    }

    /// Lower-case letters and digits, with `_` for anything else.
    #[inline]
    pub fn bytes(self) -> impl ExactSizeIterator<Item = u8> + use<'a> {
        self.0.iter().map(|&byte| SPELLING[usize::from(byte)])
    }

    #[inline]
    pub(super) fn is(self, name: &[u8]) -> bool {
        self.0.len() == name.len() && self.bytes().eq(name.iter().map(u8::to_ascii_lowercase))
    }
}
