//! What the guard vouches for, as a request extension.

use std::string::String;
use std::{fmt, format};

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use serde_json::Value;

use crate::header::{METHOD, NAME, PARAM_PREFIX};
use crate::host::{OTHER, method_label};
use crate::{Era, Hints, Pass};

const USUAL_LEN: usize = 160;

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
    hints: Option<Hints>,
    is_listed: bool,
    /// The version, the id, then each name and its value, a line each.
    lines: String,
}

impl Verified {
    pub(super) fn new(pass: &Pass<'_>) -> Self {
        let version = pass.version().filter(|_| pass.era() == Some(Era::Modern));
        let first = [version.unwrap_or_default(), pass.id().unwrap_or("null")];
        let mut lines = String::with_capacity(USUAL_LEN);
        for line in first.into_iter().chain(pass.verified().flat_map(<[&str; 2]>::from)) {
            lines.extend([line, "\n"]);
        }
        Self { era: pass.era(), hints: pass.hints(), is_listed: pass.is_listed(), lines }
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

    /// The name of a `tools/call`, and of nothing else.
    pub fn tool(&self) -> Option<&str> {
        self.hints.and_then(|_| self.name())
    }

    /// The hints of the called tool, which are the defaults unless the catalog has others.
    pub fn hints(&self) -> Option<Hints> {
        self.hints
    }

    /// The request's `id` as a JSON token that is safe to put in a reply, or else `null`.
    pub fn id(&self) -> &str {
        self.lines.lines().nth(1).unwrap_or_default()
    }

    /// The method if MCP defines it, or else `_OTHER`: a label that no client can add values to.
    pub fn method_label(&self) -> Option<&'static str> {
        self.method().map(|method| method_label(method.as_bytes()))
    }

    /// Likewise the tool if the catalog has it, or else `_OTHER`.
    pub fn tool_label(&self) -> Option<&str> {
        self.tool().map(|tool| if self.is_listed { tool } else { OTHER })
    }

    /// An answer that denies the request in words that every client shows.
    ///
    /// A tool call gets a tool error, which the model reads. Any other request gets `status`, such
    /// as 403 or 429, and a JSON-RPC error with that code.
    pub fn denial(&self, status: StatusCode, words: &str) -> Response<String> {
        let (id, code, words) = (self.id(), status.as_u16(), Value::from(words));
        let (status, outcome) = match self.tool() {
            Some(_) => {
                let content = format!(r#""content":[{{"type":"text","text":{words}}}]"#);
                let result =
                    format!(r#""result":{{"resultType":"complete","isError":true,{content}}}"#);
                (StatusCode::OK, result)
            }
            None => (status, format!(r#""error":{{"code":{code},"message":{words}}}"#)),
        };
        let mut response = Response::new(format!(r#"{{"jsonrpc":"2.0","id":{id},{outcome}}}"#));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }

    /// The `Mcp-Param-*` of the annotation with this token, such as `Region`, in any letter case.
    pub fn param(&self, token: &str) -> Option<&str> {
        self.find(|name| {
            name.strip_prefix(PARAM_PREFIX).is_some_and(|own| own.eq_ignore_ascii_case(token))
        })
    }

    /// The name and value of each verified header: `Mcp-Method`, `Mcp-Name`, then `Mcp-Param-*`.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut lines = self.lines.lines().skip(2);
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
