//! Why an exchange ended without a result. Fields hold the server's text as it came; `Display`
//! cuts it short and escapes it, so that it is safe for a log or a terminal.

use std::borrow::ToOwned;
use std::boxed::Box;
use std::fmt;
use std::string::String;
use std::vec::Vec;

use serde_json::value::RawValue;

use super::json::Object;
use crate::{Problem, Reason};

pub(super) const HEADER_MISMATCH: i64 = -32020;
pub(super) const UNSUPPORTED_VERSION: i64 = -32022;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;

/// Why an exchange ended without a result.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The parameters, or their `_meta`, are not a JSON object.
    Params(serde_json::Error),
    /// No headers can mirror this body, so it was not sent.
    Unsendable {
        /// The rule that the body breaks.
        reason: Reason,
        /// The guard's account of it.
        message: String,
    },
    /// The tool's definition is invalid, so a client may not call it.
    InvalidTool(Problem),
    /// The server answered with a JSON-RPC error that no retry can cure.
    Server(ServerError),
    /// The server refused the headers, and then its tools could not be listed.
    Relisting {
        /// The server's answer to the call.
        refusal: ServerError,
        /// Why the listing failed.
        cause: Box<Error>,
    },
    /// The server supports none of the client's versions.
    NoCommonVersion {
        /// The versions that the server offers.
        supported: Vec<String>,
    },
    /// A legacy server answered `initialize`, and then refused the rest of the handshake.
    Legacy {
        /// The HTTP status.
        status: u16,
        /// The reply's body.
        text: String,
    },
    /// An HTTP failure without a JSON-RPC error, such as 401 or 502.
    Http {
        /// The HTTP status.
        status: u16,
        /// The reply's body.
        text: String,
    },
    /// A successful reply that holds no response to the request.
    NoResponse {
        /// The reply's body, unless it was an event stream.
        text: String,
    },
    /// The reply is compressed, although the request asked that it not be.
    Compressed {
        /// Its `Content-Encoding`.
        encoding: String,
    },
    /// A reply, or all pages of a list together, went over the limit.
    TooLarge {
        /// The limit in bytes.
        limit: usize,
    },
    /// The tool list is malformed, or never ends.
    ToolList(String),
    /// The tool ran, but its result does not fit its `outputSchema`, or that schema is unusable.
    Output {
        /// The result, so that the work is not lost.
        result: Box<RawValue>,
        /// What is wrong, and where.
        problem: String,
    },
}

impl Error {
    /// The HTTP status, if this is the server's refusal.
    pub(super) fn status(&self) -> Option<u16> {
        match self {
            Self::Server(ServerError { status, .. }) | Self::Http { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether a legacy server may answer so when it misses its session. The SDKs choose 400, 404
    /// or 422, and the specification allows any 4xx without a modern error.
    pub(super) fn may_want_handshake(&self) -> bool {
        let is_modern = matches!(self, Self::Server(error) if error.is_modern());
        match self.status() {
            // These are about credentials, size or load.
            Some(401 | 403 | 407 | 408 | 413 | 429) => false,
            Some(400..500) => !is_modern,
            _ => false,
        }
    }
}

/// A JSON-RPC error from the server.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ServerError {
    /// The HTTP status that it came with.
    pub status: u16,
    /// The error's `code`.
    pub code: i64,
    /// The error's `message`.
    pub message: String,
    /// The error's `data`.
    pub data: Option<Box<RawValue>>,
}

impl ServerError {
    pub(super) fn parse(status: u16, error: &Object<'_>) -> Option<Self> {
        Some(Self {
            status,
            code: error.get("code")?,
            message: error.text("message").unwrap_or_default(),
            data: error.raw("data").map(ToOwned::to_owned),
        })
    }

    /// The codes that MCP reserves, and the two of JSON-RPC's that it pairs with an HTTP error.
    /// Legacy servers refuse a request without a session with -32600 or -32000.
    fn is_modern(&self) -> bool {
        matches!(self.code, -32099..=HEADER_MISMATCH | METHOD_NOT_FOUND | INVALID_PARAMS)
    }

    pub(super) fn supported_versions(&self) -> Vec<String> {
        let data = self.data.as_deref().map(Object::of);
        data.and_then(|data| data.get("supported")).unwrap_or_default()
    }
}

impl fmt::Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { status, code, message, data } = self;
        write!(f, "the server answered error {code} (HTTP {status}){}", Quote(message))?;
        data.as_ref().map_or(Ok(()), |data| write!(f, "; data{}", Quote(data.get())))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Params(error) => write!(f, "the parameters must be a JSON object: {error}"),
            Self::Unsendable { message, .. } => write!(f, "the request cannot be sent: {message}"),
            Self::InvalidTool(problem) => write!(f, "an invalid tool is never called: {problem}"),
            Self::Server(error) => error.fmt(f),
            Self::Relisting { refusal, cause } => {
                write!(f, "{refusal}; then its tools could not be listed: {cause}")
            }
            Self::NoCommonVersion { supported } => write!(
                f,
                "the server supports none of our protocol versions, only{}",
                Quote(&supported.join(", "))
            ),
            Self::Legacy { status, text } => write!(
                f,
                "the legacy server answered initialize, and then refused \
                 notifications/initialized with HTTP {status}{}",
                Quote(text)
            ),
            Self::Http { status: status @ (404 | 405), text } => write!(
                f,
                "the URL is no MCP endpoint, or a legacy HTTP+SSE one: \
                 it answered HTTP {status}{}",
                Quote(text)
            ),
            Self::Http { status, text } => {
                write!(f, "the server answered HTTP {status}{}", Quote(text))
            }
            Self::NoResponse { text } => {
                write!(f, "the reply holds no JSON-RPC response to the request{}", Quote(text))
            }
            Self::Compressed { encoding } => write!(
                f,
                "the reply is compressed, which the client cannot read; its Content-Encoding{}",
                Quote(encoding)
            ),
            Self::TooLarge { limit } => write!(f, "the reply is over the limit of {limit} bytes"),
            Self::ToolList(problem) => write!(f, "the tool list is unusable{}", Quote(problem)),
            Self::Output { problem, .. } => {
                write!(f, "the result fails the tool's outputSchema{}", Quote(problem))
            }
        }
    }
}

impl std::error::Error for ServerError {}

impl std::error::Error for Error {}

/// A colon and the start of a server's text, with all that a terminal would act on escaped.
struct Quote<'a>(&'a str);

impl fmt::Display for Quote<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_CHARS: usize = 400;
        if !self.0.is_empty() {
            f.write_str(": ")?;
        }
        let mut chars = self.0.chars();
        for char in chars.by_ref().take(SHOWN_CHARS) {
            match char {
                '"' | '\'' | '\\' => write!(f, "{char}")?,
                _ => write!(f, "{}", char.escape_debug())?,
            }
        }
        chars.next().map_or(Ok(()), |_| f.write_str("..."))
    }
}
