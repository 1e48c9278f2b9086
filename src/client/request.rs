//! Builds a request's body, derives its headers from it, and settles on a protocol version.

use std::borrow::ToOwned;
use std::boxed::Box;
use std::collections::BTreeMap;
use std::string::{String, ToString};
use std::sync::atomic::Ordering;
use std::{format, vec};

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::error::{Error, UNSUPPORTED_VERSION};
use super::{Client, Reply};
use crate::{Edit, Guard};

pub(super) type Params = BTreeMap<String, Box<RawValue>>;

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

/// A POST to send to the server's MCP endpoint.
#[derive(Debug, Clone)]
pub struct Request {
    /// The protocol's headers. Add your own, such as `Authorization`, as you send them.
    pub headers: HeaderMap,
    /// The JSON-RPC request.
    pub body: String,
    id: u64,
    reply_limit: usize,
}

impl Request {
    /// Begins the reply to this request, from the response's status and `Content-Type`.
    pub fn reply(&self, status: u16, content_type: impl AsRef<[u8]>) -> Reply {
        Reply::new(self.id, status, content_type.as_ref(), self.reply_limit)
    }
}

/// One method with its parameters, and the latest request that carries them.
pub(super) struct Message<'c> {
    pub client: &'c Client,
    pub request: Request,
    method: String,
    params: Params,
    version: usize,
    renegotiated: bool,
}

impl<'c> Message<'c> {
    pub fn new(client: &'c Client, method: &str, mut params: Params) -> Result<Self, Error> {
        let version = client.version.load(Ordering::Relaxed);
        let request = build(client, method, &mut params, version)?;
        Ok(Self {
            client,
            request,
            method: method.to_owned(),
            params,
            version,
            renegotiated: false,
        })
    }

    /// Makes the request anew, with a fresh `id` and by the client's present tools.
    pub fn rebuild(&mut self) -> Result<(), Error> {
        self.request = build(self.client, &self.method, &mut self.params, self.version)?;
        Ok(())
    }

    /// The result, or `None` if the request is to be sent again in another version.
    pub fn receive(&mut self, reply: Reply) -> Result<Option<Box<RawValue>>, Error> {
        let error = match reply.into_result() {
            Err(Error::Server(error)) if error.code == UNSUPPORTED_VERSION => error,
            other => return other.map(Some),
        };
        let supported = error.supported_versions();
        let Some(version) = self.client.versions.iter().position(|v| supported.contains(v)) else {
            return Err(Error::NoCommonVersion { supported });
        };
        if self.renegotiated || version == self.version {
            return Err(Error::Server(error));
        }
        tracing::debug!(version = self.client.versions[version], "retrying in another version");
        self.client.version.store(version, Ordering::Relaxed);
        (self.version, self.renegotiated) = (version, true);
        self.rebuild().map(|()| None)
    }
}

fn build(
    client: &Client,
    method: &str,
    params: &mut Params,
    version: usize,
) -> Result<Request, Error> {
    let id = client.next_id();
    let params = with_meta(client, params, &client.versions[version]).map_err(Error::Params)?;
    let method = Value::from(method);
    let body = format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{method},"params":{params}}}"#);
    let headers = headers_for(&client.tools.load().guard, body.as_bytes())?;
    Ok(Request { headers, body, id, reply_limit: client.reply_limit })
}

fn with_meta(client: &Client, params: &mut Params, version: &str) -> serde_json::Result<String> {
    let mut meta: Params = serde_json::from_str(params.get("_meta").map_or("{}", |m| m.get()))?;
    for (field, value) in [
        ("protocolVersion", &json!(version)),
        ("clientInfo", &client.info),
        ("clientCapabilities", &client.capabilities),
    ] {
        meta.insert(format!("io.modelcontextprotocol/{field}"), to_raw_value(value)?);
    }
    params.insert("_meta".into(), to_raw_value(&meta)?);
    serde_json::to_string(params)
}
