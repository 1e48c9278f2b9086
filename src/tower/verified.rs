//! What the guard vouches for, as a request extension.

use std::fmt;
use std::string::String;

use crate::header::{METHOD, NAME, PARAM_PREFIX};
use crate::{Era, Pass};

/// The verified values of a request that passed. Find it in the request's extensions.
///
/// Values are in the one spelling that [`Pass`] describes, so a string that is not plain ASCII is
/// in the Base64 form.
///
/// ```
/// use mcp_header_guard::tower::Verified;
///
/// fn may_run<B>(request: &http::Request<B>) -> bool {
///     let verified = request.extensions().get::<Verified>();
///     verified.is_some_and(|verified| verified.param("Region") == Some("eu"))
/// }
/// // A header alone proves nothing.
/// assert!(!may_run(&http::Request::post("/mcp").header("Mcp-Param-Region", "eu").body(())?));
/// # Ok::<(), http::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Verified {
    era: Option<Era>,
    /// The version, then each name and its value, a line each, which takes one allocation.
    lines: String,
}

impl Verified {
    pub(super) fn new(pass: &Pass<'_>) -> Self {
        let version = pass.version().filter(|_| pass.era() == Some(Era::Modern));
        let lines = || {
            let headers = pass.verified().flat_map(<[&str; 2]>::from);
            [version.unwrap_or_default()].into_iter().chain(headers)
        };
        let mut text = String::with_capacity(lines().map(|line| line.len() + 1).sum());
        text.extend(lines().flat_map(|line| [line, "\n"]));
        Self { era: pass.era(), lines: text }
    }

    /// The request's era. A CORS preflight has none, nor has `HEAD`.
    pub fn era(&self) -> Option<Era> {
        self.era
    }

    /// The protocol version of a modern request. A legacy request's is only a claim.
    pub fn version(&self) -> Option<&str> {
        self.lines.lines().next().filter(|version| !version.is_empty())
    }

    /// `Mcp-Method`.
    pub fn method(&self) -> Option<&str> {
        self.find(|name| name == METHOD)
    }

    /// `Mcp-Name`.
    pub fn name(&self) -> Option<&str> {
        self.find(|name| name == NAME)
    }

    /// The `Mcp-Param-*` of the annotation with this token, such as `Region`, in any letter case.
    pub fn param(&self, token: &str) -> Option<&str> {
        self.find(|name| {
            name.strip_prefix(PARAM_PREFIX).is_some_and(|own| own.eq_ignore_ascii_case(token))
        })
    }

    /// The name and value of each verified header: `Mcp-Method`, `Mcp-Name`, then `Mcp-Param-*`.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut lines = self.lines.lines().skip(1);
        std::iter::from_fn(move || Some((lines.next()?, lines.next()?)))
    }

    fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
        self.iter().find_map(|(name, value)| is_wanted(name).then_some(value))
    }
}

impl fmt::Debug for Verified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verified({:?}, {:?}) ", self.era, self.version())?;
        f.debug_map().entries(self.iter()).finish()
    }
}
