//! The entry point: settings and a catalog, prepared once and shared by all requests.

use crate::check::{Check, Request, Rules, storage};
use crate::{Catalog, Header, Pass, Refusal, Settings};

/// Checks requests. It never changes, so threads share it without a lock.
///
/// A check allocates nothing. What it must write (the watched values, the reply) goes to
/// `storage`, which the caller lends and can use again once the verdict is dropped.
///
/// ```
/// use mcp_header_guard::{Catalog, Derive, Guard, Reason, Settings};
///
/// let guard = Guard::new(Settings::default().derive(Derive::Off), Catalog::default());
/// let mut storage = vec![0; guard.storage_len()];
/// let headers = [("Content-Type", "application/json")];
/// let legacy = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
/// let verdict = guard.check("POST", &headers, legacy, &mut storage);
/// assert_eq!(verdict.unwrap_err().reason(), Reason::HeaderMissing);
/// ```
#[derive(Clone)]
pub struct Guard<'m> {
    rules: Rules<'m>,
    #[cfg(feature = "std")]
    problems: std::vec::Vec<crate::Problem>,
}

impl<'m> Guard<'m> {
    /// A guard with these settings that enforces the annotations in `catalog`.
    ///
    /// If `mirror` is set, it makes a copy of the catalog on the heap, with the mirrors in it.
    pub fn new(settings: Settings, catalog: Catalog<'m>) -> Self {
        #[cfg(feature = "std")]
        let (catalog, problems) = match &settings.mirrors {
            none if none.is_empty() => (catalog, std::vec::Vec::new()),
            mirrors => crate::catalog::merge(&catalog, mirrors),
        };
        Self {
            rules: Rules::new(settings, catalog),
            #[cfg(feature = "std")]
            problems,
        }
    }

    /// What is wrong between the `mirror` setting and the catalog, for the operator's log.
    #[cfg(feature = "std")]
    pub fn problems(&self) -> &[crate::Problem] {
        &self.problems
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.rules.settings
    }

    /// Its catalog, with the mirrors in it.
    pub fn catalog(&self) -> &Catalog<'m> {
        &self.rules.catalog
    }

    /// The bytes of storage that are enough for any request.
    pub fn storage_len(&self) -> usize {
        storage::len_for_any(&self.rules)
    }

    /// The bytes of storage that are enough for a request with these headers. Unless headers are
    /// derived, this is far less than [`storage_len`](Self::storage_len), which suits storage made
    /// for one request.
    pub fn storage_len_for(&self, headers: &[impl Header]) -> usize {
        storage::len_for(&self.rules, headers)
    }

    /// Checks a request whose whole body is at hand.
    ///
    /// # Errors
    ///
    /// The request must not be forwarded, and the refusal is its answer.
    pub fn check<'a>(
        &'a self,
        method: impl AsRef<[u8]>,
        headers: &'a [impl Header],
        body: &[u8],
        storage: &'a mut [u8],
    ) -> Result<Pass<'a>, Refusal<'a>> {
        let mut request = Request::new(&self.rules, headers, storage)?;
        request.begin(method.as_ref())?;
        request.read_whole(body)
    }

    /// Starts to check a request whose body comes in chunks.
    ///
    /// # Errors
    ///
    /// The method and headers alone rule the request out, so its body need not be read.
    #[inline(always)]
    pub fn begin<'a, H: Header>(
        &'a self,
        method: impl AsRef<[u8]>,
        headers: &'a [H],
        storage: &'a mut [u8],
    ) -> Result<Check<'a, H>, Refusal<'a>> {
        Check::begin(&self.rules, method.as_ref(), headers, storage)
    }

    /// Makes the headers that go with a body, for a client or a gateway. Each is an
    /// [`Edit::Set`](crate::Edit::Set), the version among them if the body has one.
    ///
    /// ```
    /// use mcp_header_guard::{Edit, Guard};
    ///
    /// let guard = Guard::default();
    /// let mut storage = vec![0; guard.storage_len()];
    /// let body = br#"{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{
    ///     "_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}"#;
    /// let pass = guard.headers_for(body, &mut storage).unwrap();
    /// assert!(pass.edits().eq([
    ///     Edit::Set("MCP-Protocol-Version", "2026-07-28"),
    ///     Edit::Set("Mcp-Method", "tools/list"),
    /// ]));
    /// ```
    ///
    /// # Errors
    ///
    /// This guard would refuse the body with those headers. One that has no version counts as
    /// legacy, so [`Derive::Off`](crate::Derive::Off) refuses it. A tool that the catalog lacks
    /// is never refused here, and gets no `Mcp-Param-*`.
    pub fn headers_for<'a>(
        &'a self,
        body: &[u8],
        storage: &'a mut [u8],
    ) -> Result<Pass<'a>, Refusal<'a>> {
        let mut request = Request::<(&str, &str)>::new(&self.rules, &[], storage)?;
        request.begin_for_client();
        request.read_whole(body)
    }
}

/// Default settings and no catalog.
impl Default for Guard<'_> {
    fn default() -> Self {
        Self::new(Settings::default(), Catalog::default())
    }
}

impl core::fmt::Debug for Guard<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Guard")
            .field("settings", &self.rules.settings)
            .field("catalog", &self.rules.catalog)
            .finish_non_exhaustive()
    }
}
