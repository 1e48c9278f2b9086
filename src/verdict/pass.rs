//! A passed request's verified headers.

use core::fmt;

use arrayvec::ArrayVec;

use crate::Era;
use crate::catalog::Tool;
use crate::check::{Findings, Mirror, Slot};
use crate::header::{METHOD, NAME, VERSION, as_text};
use crate::limits::MAX_ANNOTATIONS;

/// A request that may be forwarded, once its [`edits`](Self::edits) are applied.
///
/// Each value has one spelling, in printable ASCII: an integer is a plain decimal, and a string
/// is in the Base64 form exactly when it cannot stand in a header as it is.
#[derive(Clone)]
pub struct Pass<'a> {
    era: Option<Era>,
    tool: Tool<'a>,
    /// The values of `FIXED`, and of the tool's params.
    fixed: [Option<&'a [u8]>; 3],
    params: ArrayVec<Option<&'a [u8]>, MAX_ANNOTATIONS>,
    /// A bit for each of those values that was not sent just so.
    changed: u64,
    /// Whether each of `UNCHECKED` was sent.
    removed: [bool; 4],
}

const FIXED: [&str; 3] = [VERSION, METHOD, NAME];

/// What a request without a body must lose, since nothing can vouch for it.
const UNCHECKED: [&str; 4] = [METHOD, NAME, "Mcp_Method", "Mcp_Name"];

/// A change to make to a request's headers before rules or the server see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit<'a> {
    /// Replace every line of this name, in any letter case, by one with this value.
    Set(&'a str, &'a str),
    /// Remove every line of this name, in any letter case.
    Remove(&'a str),
}

impl<'a> Pass<'a> {
    /// The headers of a request that has passed the steps.
    #[inline(always)]
    pub(crate) fn of_message(findings: &Findings<'a>) -> Self {
        let Findings { mirrors, era, tool, .. } = findings;
        let named = findings.named_method();
        let name = if named.is_some() { mirrors.get(Slot::NAME) } else { &Mirror::ABSENT };
        let fixed = [mirrors.get(Slot::VERSION), mirrors.get(Slot::METHOD), name];
        let (tool, params) = match named {
            Some(method) if method.calls_tool => (tool, mirrors.params()),
            _ => (&Tool::UNANNOTATED, &[][..]),
        };
        let changed = u64::from(fixed[0].changed)
            | u64::from(fixed[1].changed) << 1
            | u64::from(fixed[2].changed) << 2;
        let mut pass = Self {
            era: *era,
            tool: *tool,
            fixed: fixed.map(Mirror::canonical),
            params: ArrayVec::new(),
            changed,
            removed: [false; 4],
        };
        for mirror in params {
            pass.changed |= u64::from(mirror.changed) << (FIXED.len() + pass.params.len());
            _ = pass.params.try_push(mirror.canonical());
        }
        pass
    }

    pub(crate) fn without_body(era: Option<Era>, was_sent: impl Fn(&str) -> bool) -> Self {
        let removed = UNCHECKED.map(was_sent);
        Self {
            era,
            tool: Tool::UNANNOTATED,
            fixed: [None; 3],
            params: ArrayVec::new(),
            changed: 0,
            removed,
        }
    }

    /// The request's era. A CORS preflight has none.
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
        (1..FIXED.len() + self.params.len()).filter_map(|index| self.header(index))
    }

    /// The name of each `Mcp-Param-*` that the called tool declares, whether or not it has a value.
    pub fn declared(&self) -> impl Iterator<Item = &'a str> {
        self.tool.headers().map(as_text)
    }

    /// What must change in the request's headers. For most requests, nothing.
    pub fn edits(&self) -> impl Iterator<Item = Edit<'a>> {
        let changed = (0..u64::BITS - self.changed.leading_zeros())
            .filter(|index| self.changed >> index & 1 == 1);
        let set = changed
            .filter_map(|index| self.header(index as usize))
            .map(|(name, value)| Edit::Set(name, value));
        let removed = UNCHECKED.into_iter().zip(self.removed);
        set.chain(removed.filter_map(|(name, was_sent)| was_sent.then_some(Edit::Remove(name))))
    }

    fn header(&self, index: usize) -> Option<(&'a str, &'a str)> {
        match index.checked_sub(FIXED.len()) {
            Some(param) => {
                Some((as_text(self.tool.header(param)), self.params.get(param)?.map(as_text)?))
            }
            None => Some((FIXED.get(index)?, self.fixed.get(index)?.map(as_text)?)),
        }
    }
}

impl fmt::Debug for Pass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pass({:?}, {:?}) ", self.era, self.version())?;
        f.debug_map().entries(self.verified()).finish()
    }
}
