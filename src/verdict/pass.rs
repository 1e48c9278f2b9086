//! A passed request's verified headers.

use core::fmt;

use arrayvec::ArrayVec;

use crate::Era;
use crate::catalog::Tool;
use crate::check::Slot;
use crate::header::{METHOD, NAME, as_text};

/// A request that may be forwarded, once its [`edits`](Self::edits) are applied.
///
/// Each value has one spelling, in printable ASCII: an integer is a plain decimal, and a string
/// is in the Base64 form exactly when it cannot stand in a header as it is.
#[derive(Clone)]
pub struct Pass<'a> {
    era: Option<Era>,
    tool: Tool<'a>,
    /// By slot, from the version on.
    values: ArrayVec<Option<&'a [u8]>, { Slot::COUNT }>,
    /// A bit for each value that was not sent just so.
    changed: u64,
    /// Whether each of `UNCHECKED` was sent.
    removed: [bool; 4],
}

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
    #[inline]
    pub(crate) fn new(era: Option<Era>, tool: Tool<'a>) -> Self {
        Self { era, tool, values: ArrayVec::new(), changed: 0, removed: [false; 4] }
    }

    pub(crate) fn without_body(era: Option<Era>, was_sent: impl Fn(&str) -> bool) -> Self {
        Self { removed: UNCHECKED.map(was_sent), ..Self::new(era, Tool::UNANNOTATED) }
    }

    /// Records the next slot's value.
    #[inline]
    pub(crate) fn push(&mut self, value: Option<&'a [u8]>, changed: bool) {
        self.changed |= u64::from(changed) << self.values.len();
        let fitted = self.values.try_push(value);
        debug_assert!(fitted.is_ok());
    }

    /// The request's era. A CORS preflight has none.
    pub fn era(&self) -> Option<Era> {
        self.era
    }

    /// The version header's value. For a [`Legacy`](Era::Legacy) request it is only a claim.
    pub fn version(&self) -> Option<&'a str> {
        self.value(Slot::VERSION)
    }

    /// The verified `Mcp-Method`.
    pub fn method(&self) -> Option<&'a str> {
        self.value(Slot::METHOD)
    }

    /// The verified `Mcp-Name`.
    pub fn name(&self) -> Option<&'a str> {
        self.value(Slot::NAME)
    }

    /// The name and value of each verified header: `Mcp-Method`, `Mcp-Name`, then `Mcp-Param-*`.
    pub fn verified(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.slots(Slot::METHOD).filter_map(|slot| self.header(slot))
    }

    /// What must change in the request's headers. For most requests, nothing.
    pub fn edits(&self) -> impl Iterator<Item = Edit<'a>> {
        let changed =
            self.slots(Slot::VERSION).filter(|slot| self.changed >> slot.index() & 1 == 1);
        let set = changed
            .filter_map(|slot| self.header(slot))
            .map(|(name, value)| Edit::Set(name, value));
        let removed = UNCHECKED.into_iter().zip(self.removed);
        set.chain(removed.filter_map(|(name, was_sent)| was_sent.then_some(Edit::Remove(name))))
    }

    fn slots(&self, first: Slot) -> impl Iterator<Item = Slot> {
        (first.index()..self.values.len()).map(Slot::at)
    }

    fn value(&self, slot: Slot) -> Option<&'a str> {
        self.values.get(slot.index())?.map(as_text)
    }

    fn header(&self, slot: Slot) -> Option<(&'a str, &'a str)> {
        let value = self.value(slot)?;
        Some((as_text(slot.header(&self.tool)), value))
    }
}

impl fmt::Debug for Pass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pass({:?}, {:?}) ", self.era, self.version())?;
        f.debug_map().entries(self.verified()).finish()
    }
}
