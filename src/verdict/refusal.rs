//! A refused request's answer.

use core::fmt;

use super::Reason;
use crate::header::as_text;

/// The answer to a request that must not be forwarded.
///
/// Send [`status`](Self::status) with [`reply`](Self::reply) as `application/json`, and an `Allow`
/// header where [`allow`](Self::allow) has one.
///
/// ```
/// use mcp_header_guard::Guard;
///
/// let guard = Guard::default();
/// let mut storage = vec![0; guard.storage_len()];
/// let headers = [("Content-Type", "application/json"), ("Mcp-Method", "tools/list")];
/// let body = br#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#;
/// let refusal = guard.check("POST", &headers, body, &mut storage).unwrap_err();
/// assert_eq!((refusal.status(), refusal.subject()), (400, Some("Mcp-Method")));
/// assert!(refusal.reply().starts_with(r#"{"jsonrpc":"2.0","id":7,"error":{"code":-32020,"#));
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Refusal<'a> {
    pub(super) reason: Reason,
    /// The reply, and after it the excerpts for a log. Each part is a range of this.
    pub(super) text: &'a [u8],
    pub(super) reply: Part,
    pub(super) message: Part,
    pub(super) subject: Option<Part>,
    pub(super) method: Option<Part>,
    pub(super) tool: Option<Part>,
    pub(super) id: Option<Part>,
    pub(super) offset: Option<u64>,
    pub(super) allows_sessions: bool,
}

pub(super) type Part = [u16; 2];

impl<'a> Refusal<'a> {
    /// Why it was refused.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.reason.status()
    }

    /// The JSON-RPC error code.
    pub fn code(&self) -> i32 {
        self.reason.code()
    }

    /// The JSON-RPC error response.
    pub fn reply(&self) -> &'a str {
        self.part(self.reply)
    }

    /// The reply's message, still escaped, so that it is printable ASCII.
    ///
    /// It quotes the request's values, which may be secret: log [`subject`](Self::subject) instead.
    pub fn message(&self) -> &'a str {
        self.part(self.message)
    }

    /// The name of the header or key at fault, in printable ASCII. It is never a value.
    pub fn subject(&self) -> Option<&'a str> {
        self.subject.map(|part| self.part(part)).filter(|subject| !subject.is_empty())
    }

    /// The body's method, cut and escaped as in a JSON string, for a log. Nothing has verified it.
    pub fn method(&self) -> Option<&'a str> {
        self.method.map(|part| self.part(part))
    }

    /// Likewise the tool, if the method is `tools/call`.
    pub fn tool(&self) -> Option<&'a str> {
        self.tool.map(|part| self.part(part))
    }

    /// Likewise the `id` of the reply, unless that is null. A string has its quotes.
    pub fn id(&self) -> Option<&'a str> {
        self.id.map(|part| self.part(part))
    }

    /// The offset in the body at which its JSON broke, counted from 0.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }

    /// The value of the `Allow` header that a 405 must have.
    pub fn allow(&self) -> Option<&'static str> {
        let methods = if self.allows_sessions {
            "POST, GET, HEAD, DELETE, OPTIONS"
        } else {
            "POST, HEAD, OPTIONS"
        };
        (self.reason == Reason::MethodNotAllowed).then_some(methods)
    }

    fn part(&self, [start, end]: Part) -> &'a str {
        as_text(self.text.get(start.into()..end.into()).unwrap_or_default())
    }
}

/// A refusal without details, for a cause that only the caller knows, such as a full buffer.
impl From<Reason> for Refusal<'_> {
    fn from(reason: Reason) -> Self {
        let (text, end) = (reason.bare_reply().as_bytes(), reason.bare_reply().len() as u16);
        let message_end = end - r#""}}"#.len() as u16;
        Self {
            reason,
            text,
            reply: [0, end],
            message: [message_end - reason.summary().len() as u16, message_end],
            subject: None,
            method: None,
            tool: None,
            id: None,
            offset: None,
            allows_sessions: false,
        }
    }
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Refusal")
            .field("reason", &self.reason)
            .field("reply", &self.reply())
            .finish()
    }
}

impl core::error::Error for Refusal<'_> {}
