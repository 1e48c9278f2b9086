//! The legacy era: the `initialize` handshake, and the sessions that it opens.

use std::string::ToString;
use std::sync::Arc;
use std::vec;
use std::vec::Vec;

use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde_json::json;

use super::json::Object;
use super::{Client, Error, Reply, Request};

pub(super) const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// Newest first. The last had another transport, but servers still name it on this one.
pub(super) const LEGACY_VERSIONS: [&str; 4] =
    ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// Past this number, the oldest sessions are left for the server to expire.
const UNCLOSED_SESSIONS: usize = 64;

/// What a handshake has settled.
#[derive(Debug)]
pub(super) struct Session {
    version: &'static str,
    /// A stateless server gives none.
    id: Option<HeaderValue>,
}

impl Session {
    /// Makes `request` a part of this session.
    pub fn mark(&self, mut request: Request) -> Request {
        request.headers.insert(PROTOCOL_VERSION, HeaderValue::from_static(self.version));
        request.headers.extend(self.id.clone().map(|id| (SESSION_ID, id)));
        request
    }
}

/// A client's sessions. Exchanges that begin at once may each open one.
#[derive(Default)]
pub(super) struct Sessions {
    /// The one for new requests. Without it, they try the modern era.
    pub current: Option<Arc<Session>>,
    /// Whether the latest result came in the modern era, with no doubtful refusal since.
    pub is_known_modern: bool,
    unclosed: Vec<Arc<Session>>,
}

impl Sessions {
    fn remember(&mut self, session: &Arc<Session>) {
        if self.unclosed.len() == UNCLOSED_SESSIONS {
            self.unclosed.remove(0);
        }
        self.unclosed.extend(session.id.is_some().then(|| session.clone()));
    }

    /// Drops a session that the server no longer honors.
    pub fn forget(&mut self, session: &Arc<Session>) {
        self.current.take_if(|current| Arc::ptr_eq(current, session));
        self.unclosed.retain(|other| !Arc::ptr_eq(other, session));
    }

    /// The DELETE for each.
    pub fn into_farewells(self, client: &Client) -> Vec<Request> {
        let delete = || Request::without_body(client, Method::DELETE, HeaderMap::new());
        self.unclosed.iter().map(|session| session.mark(delete())).collect()
    }
}

/// `initialize`, and then `notifications/initialized`.
pub(super) struct Handshake {
    pub request: Request,
    /// The refusal that suggested a legacy server. It stands unless the server proves to be one.
    refusal: Option<Error>,
    /// Known after the first step.
    session: Option<Arc<Session>>,
}

impl Handshake {
    pub fn new(client: &Client, version: &str, refusal: Error) -> Result<Self, Error> {
        // A legacy server uses a capability by sending requests, which an exchange cannot answer.
        let params =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client.info});
        let request = Request::call(client, "initialize", &params.to_string())?;
        Ok(Self { request, refusal: Some(refusal), session: None })
    }

    /// The session, or `None` if there is another request to send.
    pub fn receive(
        &mut self,
        client: &Client,
        reply: Reply,
    ) -> Result<Option<Arc<Session>>, Error> {
        let Some(session) = &self.session else {
            return self.receive_terms(client, reply).map(|()| None);
        };
        reply.into_acceptance()?;
        client.sessions().current = Some(session.clone());
        Ok(Some(session.clone()))
    }

    fn receive_terms(&mut self, client: &Client, reply: Reply) -> Result<(), Error> {
        let id = reply.session_id.clone();
        let result = reply.into_result().map_err(|error| match error.status() {
            // These say what stands in the way. Any other answer adds nothing to the first.
            Some(401 | 403 | 429 | 500..) | None => error,
            Some(_) => self.first_refusal(error),
        })?;
        let Some(offered) = Object::of(&result).text("protocolVersion") else {
            return Err(self.first_refusal(Error::NoResponse { text: result.to_string() }));
        };
        let version = LEGACY_VERSIONS.into_iter().find(|&version| version == offered);
        // Even a session that we cannot use is ours to close.
        let session = Arc::new(Session { version: version.unwrap_or(LEGACY_VERSIONS[0]), id });
        client.sessions().remember(&session);
        if version.is_none() {
            return Err(Error::NoCommonVersion { supported: vec![offered] });
        }
        tracing::debug!(version, "the server is a legacy one");
        let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        self.request = session.mark(Request::post(client, initialized.to_string())?);
        self.session = Some(session);
        Ok(())
    }

    fn first_refusal(&mut self, otherwise: Error) -> Error {
        self.refusal.take().unwrap_or(otherwise)
    }
}
