//! A passed request's verified headers.

use core::fmt;

use crate::catalog::{Hints, Tool};
use crate::field::Field;
use crate::header::{METHOD, NAME, VERSION, as_text};
use crate::json::Span;
use crate::settings::Era;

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
    pub(crate) era: Option<Era>,
    pub(crate) version: Option<&'a [u8]>,
    /// What the spans are ranges of.
    pub(crate) text: &'a [u8],
    /// A list with the span of each param's value, which is empty if it has none.
    pub(crate) params: Span,
    pub(crate) method: Option<Span>,
    pub(crate) name: Option<Span>,
    pub(crate) id: Option<Span>,
    /// Only a `tools/call` has one.
    pub(crate) tool: Option<Tool<'a>>,
    /// A bit for each header to set.
    pub(crate) edits: u64,
    /// A bit for each of `REMOVABLE` that must go.
    pub(crate) removals: u8,
}

/// Every request loses the first, since nothing that followed a switch of protocols would be
/// checked. One without a body also loses the rest, since nothing can vouch for them.
const REMOVABLE: [&str; 5] = ["Upgrade", METHOD, NAME, "Mcp_Method", "Mcp_Name"];

/// An item of the list of params.
const START: Field<0, 4> = Field;
const LEN: Field<4, 4> = Field;

/// A change to make to a request's headers before rules or the server see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit<'a> {
    /// Replace every line of this name, in any letter case, by one with this value.
    Set(&'a str, &'a str),
    /// Remove every line of this name, in any letter case.
    Remove(&'a str),
}

impl<'a> Pass<'a> {
    /// How headers are counted. The other params follow the first.
    pub(crate) const VERSION: usize = 0;
    pub(crate) const METHOD: usize = 1;
    pub(crate) const NAME: usize = 2;
    pub(crate) const FIRST_PARAM: usize = 3;

    /// A pass that verifies nothing yet.
    #[inline]
    pub(crate) fn new(has_upgrade: bool) -> Self {
        let (params, removals) = (Span::default(), has_upgrade.into());
        Self {
            era: None,
            version: None,
            text: &[],
            params,
            method: None,
            name: None,
            id: None,
            tool: None,
            edits: 0,
            removals,
        }
    }

    /// The bytes of the list for this many params.
    #[inline]
    pub(crate) fn list_len(params: usize) -> usize {
        8 * params
    }

    #[inline]
    pub(crate) fn write_item(list: Option<&mut [u8]>, index: usize, value: Option<Span>) {
        if let Some(item) = list.and_then(|list| list.as_chunks_mut::<8>().0.get_mut(index)) {
            let Span { start, len } = value.unwrap_or_default();
            START.set(item, start as usize);
            LEN.set(item, len as usize);
        }
    }

    /// Makes it the pass of a request without a body, whose headers have these `names`.
    pub(crate) fn lose_unverified(
        &mut self,
        era: Option<Era>,
        names: &mut dyn Iterator<Item = &'a [u8]>,
    ) {
        self.era = era;
        for name in names {
            let index =
                REMOVABLE.iter().position(|known| name.eq_ignore_ascii_case(known.as_bytes()));
            self.removals |= index.map_or(0, |index| 1 << index);
        }
    }

    /// The request's era. `OPTIONS` and `HEAD` have none.
    #[inline]
    pub fn era(&self) -> Option<Era> {
        self.era
    }

    /// The version header's value. For a [`Legacy`](Era::Legacy) request it is only a claim.
    pub fn version(&self) -> Option<&'a str> {
        self.version.map(as_text)
    }

    /// The verified `Mcp-Method`.
    pub fn method(&self) -> Option<&'a str> {
        self.bytes(self.method).map(as_text)
    }

    /// The verified `Mcp-Name`.
    pub fn name(&self) -> Option<&'a str> {
        self.bytes(self.name).map(as_text)
    }

    /// The verified `Mcp-Name` of a `tools/call`, and of nothing else.
    pub fn tool(&self) -> Option<&'a str> {
        self.tool.and_then(|_| self.name())
    }

    /// The hints of the called tool, which are the defaults unless the catalog has others.
    #[inline]
    pub fn hints(&self) -> Option<Hints> {
        self.tool.map(Tool::hints)
    }

    /// Whether this is a call of a tool that the catalog has.
    #[inline]
    pub fn is_listed(&self) -> bool {
        self.tool.is_some_and(Tool::is_listed)
    }

    /// The request's `id` as a JSON token in printable ASCII, which is safe to put in a reply. There
    /// is none if it is absent or longer than [`MAX_ID_LEN`](crate::limits::MAX_ID_LEN).
    pub fn id(&self) -> Option<&'a str> {
        self.bytes(self.id).map(as_text)
    }

    /// The name and value of each verified header: `Mcp-Method`, `Mcp-Name`, then `Mcp-Param-*`.
    pub fn verified(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.verified_bytes().map(|(name, value)| (as_text(name), as_text(value)))
    }

    /// The name of each `Mcp-Param-*` that the called tool declares, whether or not it has a value.
    pub fn declared(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.tool.into_iter().flat_map(Tool::params).map(|param| as_text(param.header))
    }

    /// What must change in the request's headers. For most requests, nothing.
    ///
    /// An `Upgrade` header is always removed: it would open a tunnel past the guard.
    #[inline]
    pub fn edits(&self) -> impl Iterator<Item = Edit<'a>> {
        let set = bits(self.edits).filter_map(|index| self.header(index));
        let removed = bits(self.removals.into()).filter_map(|index| REMOVABLE.get(index).copied());
        set.map(|(name, value)| Edit::Set(as_text(name), as_text(value)))
            .chain(removed.map(Edit::Remove))
    }

    #[inline]
    pub(crate) fn bytes(&self, span: Option<Span>) -> Option<&'a [u8]> {
        span.map(|span| span.of(self.text))
    }

    #[inline]
    pub(crate) fn verified_bytes(self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        (Self::METHOD..Self::FIRST_PARAM + self.tool.map_or(0, Tool::param_count))
            .filter_map(move |index| self.header(index))
    }

    #[inline]
    fn header(&self, index: usize) -> Option<(&'a [u8], &'a [u8])> {
        let value = match index {
            Self::VERSION => self.version,
            Self::METHOD => self.bytes(self.method),
            Self::NAME => self.bytes(self.name),
            _ => self.param(index - Self::FIRST_PARAM),
        };
        Some((Self::header_name(self.tool.unwrap_or(Tool::UNKNOWN), index), value?))
    }

    #[inline]
    pub(crate) fn header_name(tool: Tool<'a>, index: usize) -> &'a [u8] {
        match [VERSION, METHOD, NAME].get(index) {
            Some(name) => name.as_bytes(),
            None => tool.param(index - Self::FIRST_PARAM).map_or(&[], |param| param.header),
        }
    }

    /// The value of the tool's param with this index.
    #[inline]
    pub(crate) fn param(&self, index: usize) -> Option<&'a [u8]> {
        let item = self.params.of(self.text).as_chunks::<8>().0.get(index)?;
        Some(Span::new(START.get(item), LEN.get(item)).of(self.text))
            .filter(|value| !value.is_empty())
    }
}

/// The index of each bit that is set.
#[inline]
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let index = core::num::NonZero::new(set)?.trailing_zeros();
        set &= set - 1;
        Some(index as usize)
    })
}

impl fmt::Debug for Pass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pass({:?}, {:?}) ", self.era, self.version())?;
        f.debug_map().entries(self.verified()).finish()
    }
}
