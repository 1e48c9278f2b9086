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
    pub(super) reply: &'a [u8],
    pub(super) message: &'a [u8],
    pub(super) subject: &'a [u8],
    pub(super) offset: Option<u64>,
    pub(super) allows_sessions: bool,
}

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
        as_text(self.reply)
    }

    /// The reply's message, still escaped, so that it is printable ASCII.
    ///
    /// It quotes the request's values, which may be secret: log [`subject`](Self::subject) instead.
    pub fn message(&self) -> &'a str {
        as_text(self.message)
    }

    /// The name of the header or key at fault, in printable ASCII. It is never a value.
    pub fn subject(&self) -> Option<&'a str> {
        Some(as_text(self.subject)).filter(|subject| !subject.is_empty())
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
}

/// A refusal without details, for a cause that only the caller knows, such as a full buffer.
impl From<Reason> for Refusal<'_> {
    fn from(reason: Reason) -> Self {
        let (reply, message) = reason.bare_reply();
        let (reply, message) = (reply.as_bytes(), message.as_bytes());
        Self { reason, reply, message, subject: &[], offset: None, allows_sessions: false }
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
