//! An HTTP request, whose headers are derived from its finished body.

use std::string::{String, ToString};
use std::{format, vec};

use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde_json::Value;

use super::keys::unescape_keys;
use super::{Client, Error, Reply};
use crate::{Edit, Guard};

/// Every header that a POST of `body` needs, by the guard's catalog: `Content-Type`, `Accept`,
/// the version, `Mcp-Method`, `Mcp-Name` and `Mcp-Param-*`.
///
/// A gateway that has changed a body removes the old `Mcp-*` mirrors and sends these.
///
/// ```
/// use mcp_header_guard::{Guard, client};
///
/// let body = r#"{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"café"}}"#;
/// let headers = client::headers_for(&Guard::default(), body.as_bytes())?;
/// assert_eq!(headers["mcp-name"], "=?base64?Y2Fmw6k=?=");
/// # Ok::<(), client::Error>(())
/// ```
pub fn headers_for(guard: &Guard<'_>, body: &[u8]) -> Result<HeaderMap, Error> {
    let mut storage = vec![0; guard.storage_len()];
    let pass = guard.headers_for(body, &mut storage).map_err(|refusal| Error::Unsendable {
        reason: refusal.reason(),
        message: refusal.message().to_string(),
    })?;
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    for edit in pass.edits() {
        if let Edit::Set(name, value) = edit {
            headers.insert(
                HeaderName::try_from(name).expect("the guard derives only tokens"),
                HeaderValue::try_from(value).expect("canonical values are printable ASCII"),
            );
        }
    }
    Ok(headers)
}

/// A request to send to the server's MCP endpoint.
#[derive(Debug, Clone)]
pub struct Request {
    /// POST, for every request of an [`Exchange`](super::Exchange).
    pub method: Method,
    /// The protocol's headers. Add your own, such as `Authorization`, as you send them.
    pub headers: HeaderMap,
    /// The JSON-RPC message of a POST, and otherwise empty.
    pub body: String,
    /// The `id` that the response will have, if one is due.
    pub(super) id: Option<u64>,
    pub(super) reply_limit: usize,
}

impl Request {
    /// Begins the reply to this request, from the response's status and headers.
    pub fn reply_with_headers(&self, status: u16, headers: &HeaderMap) -> Reply {
        let content_type = headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        self.reply(status, content_type.unwrap_or_default()).with_headers(headers)
    }

    /// Begins the reply from the status and `Content-Type` alone, which is enough for any server
    /// but a legacy one with sessions.
    pub fn reply(&self, status: u16, content_type: impl AsRef<[u8]>) -> Reply {
        Reply::new(self.id, status, content_type.as_ref(), self.reply_limit)
    }

    /// A JSON-RPC request with a fresh `id`.
    pub(super) fn call(client: &Client, method: &str, params: &str) -> Result<Self, Error> {
        let (id, method, params) = (client.next_id(), Value::from(method), unescape_keys(params));
        let body = format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{method},"params":{params}}}"#);
        Ok(Self { id: Some(id), ..Self::post(client, body)? })
    }

    pub(super) fn post(client: &Client, body: String) -> Result<Self, Error> {
        let headers = headers_for(&client.tools.load().guard, body.as_bytes())?;
        Ok(Self { body, ..Self::without_body(client, Method::POST, headers) })
    }

    pub(super) fn without_body(client: &Client, method: Method, mut headers: HeaderMap) -> Self {
        // Without this header, a server may choose any compression (RFC 9110, section 12.5.3).
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        Self { method, headers, body: String::new(), id: None, reply_limit: client.reply_limit }
    }
}
