//! A passed request's verified headers.

use core::fmt;

use crate::Era;
use crate::catalog::Tool;
use crate::check::{Findings, Mirror, Slot};
use crate::header::{METHOD, NAME, VERSION, as_text};

/// A request that may be forwarded, once its [`edits`](Self::edits) are applied.
///
/// Each value has one spelling, in printable ASCII: an integer is a plain decimal, and a string
/// is in the Base64 form exactly when it cannot stand in a header as it is.
///
/// ```
/// use mcp_header_guard::{Edit, Guard};
///
/// let guard = Guard::default();
/// let mut storage = vec![0; guard.storage_len()];
/// let headers = [("Content-Type", "application/json"), ("Mcp-Name", "=?base64?ZHJvcA==?=")];
/// let body = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop"}}"#;
/// let pass = guard.check("POST", &headers, body, &mut storage).unwrap();
/// assert_eq!(pass.name(), Some("drop"));
/// assert!(pass.edits().eq([Edit::Set("Mcp-Method", "tools/call"), Edit::Set("Mcp-Name", "drop")]));
/// ```
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    era: Option<Era>,
    tool: Tool<'a>,
    /// The values of `FIXED`.
    fixed: [Option<&'a [u8]>; 3],
    /// A line for each of the tool's params, empty if it has no value.
    params: &'a [u8],
    /// A bit for each of those values that was not sent just so.
    changed: u64,
    /// Whether each of `REMOVABLE` must go.
    removed: [bool; 5],
}

const FIXED: [&str; 3] = [VERSION, METHOD, NAME];

/// Every request loses this, since nothing that followed a switch of protocols would be checked.
const UPGRADE: &str = "Upgrade";

/// What a request without a body must lose, since nothing can vouch for it.
const REMOVABLE: [&str; 5] = [METHOD, NAME, "Mcp_Method", "Mcp_Name", UPGRADE];

/// A change to make to a request's headers before rules or the server see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit<'a> {
    /// Replace every line of this name, in any letter case, by one with this value.
    Set(&'a str, &'a str),
    /// Remove every line of this name, in any letter case.
    Remove(&'a str),
}

impl<'a> Pass<'a> {
    /// The headers of a request that has passed the steps. Fails if its storage is used up.
    #[inline(always)]
    pub(crate) fn of_message(
        findings: &mut Findings<'a>,
        was_sent: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let named = findings.named_method();
        let Findings { mirrors, era, tool, arena, .. } = findings;
        let (version, method) = (mirrors.get(Slot::VERSION), mirrors.get(Slot::METHOD));
        let name = if named.is_some() { mirrors.get(Slot::NAME) } else { &Mirror::ABSENT };
        let mut changed = u64::from(version.changed)
            | u64::from(method.changed) << 1
            | u64::from(name.changed) << 2;

        let (tool, params) = match named {
            Some(method) if method.calls_tool => (*tool, mirrors.params()),
            _ => (Tool::UNANNOTATED, &[][..]),
        };
        let mut len = 0;
        for (index, mirror) in (FIXED.len()..).zip(params) {
            let value = mirror.canonical().unwrap_or_default();
            arena.draft(len, value);
            arena.draft(len + value.len(), b"\n");
            len += value.len() + 1;
            changed |= u64::from(mirror.changed) << index;
        }
        let fixed = [version.canonical(), method.canonical(), name.canonical()];
        Some(Self {
            era: *era,
            tool,
            fixed,
            params: arena.take(len)?,
            changed,
            removed: [false, false, false, false, was_sent(UPGRADE)],
        })
    }

    pub(crate) fn without_body(era: Option<Era>, was_sent: impl Fn(&str) -> bool) -> Self {
        let removed = REMOVABLE.map(was_sent);
        Self { era, tool: Tool::UNANNOTATED, fixed: [None; 3], params: &[], changed: 0, removed }
    }

    /// The request's era. `OPTIONS` and `HEAD` have none.
    pub fn era(&self) -> Option<Era> {
        self.era
    }

    /// The version header's value. For a [`Legacy`](Era::Legacy) request it is only a claim.
    pub fn version(&self) -> Option<&'a str> {
        self.fixed[0].map(as_text)
    }

    /// The verified `Mcp-Method`.
    pub fn method(&self) -> Option<&'a str> {
        self.fixed[1].map(as_text)
    }

    /// The verified `Mcp-Name`.
    pub fn name(&self) -> Option<&'a str> {
        self.fixed[2].map(as_text)
    }

    /// The name and value of each verified header: `Mcp-Method`, `Mcp-Name`, then `Mcp-Param-*`.
    pub fn verified(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.headers().skip(1).filter_map(as_texts)
    }

    /// The name of each `Mcp-Param-*` that the called tool declares, whether or not it has a value.
    pub fn declared(&self) -> impl Iterator<Item = &'a str> {
        self.tool.headers().map(as_text)
    }

    /// What must change in the request's headers. For most requests, nothing.
    ///
    /// An `Upgrade` header is always removed: it would open a tunnel past the guard.
    pub fn edits(&self) -> impl Iterator<Item = Edit<'a>> {
        let up_to_last_change = self.headers().zip(0..u64::BITS - self.changed.leading_zeros());
        let changed = up_to_last_change.filter(|(_, index)| self.changed >> index & 1 == 1);
        let set = changed
            .filter_map(|(header, _)| as_texts(header))
            .map(|(name, value)| Edit::Set(name, value));
        let removed = REMOVABLE.into_iter().zip(self.removed);
        set.chain(removed.filter_map(|(name, was_sent)| was_sent.then_some(Edit::Remove(name))))
    }

    /// Each header that could have a value, from the version on.
    fn headers(&self) -> impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)> {
        let lines = self.params.split(|&byte| byte == b'\n');
        let params =
            self.tool.headers().zip(lines.map(|line| Some(line).filter(|line| !line.is_empty())));
        FIXED.map(str::as_bytes).into_iter().zip(self.fixed).chain(params)
    }
}

fn as_texts<'a>((name, value): (&'a [u8], Option<&'a [u8]>)) -> Option<(&'a str, &'a str)> {
    value.map(|value| (as_text(name), as_text(value)))
}

impl fmt::Debug for Pass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pass({:?}, {:?}) ", self.era, self.version())?;
        f.debug_map().entries(self.verified()).finish()
    }
}
