//! Gets one request through, in a version that the server speaks.
//!
//! A request is modern unless the client has a legacy session. A refusal can lead to three
//! detours, each at most once: another modern version, a handshake, and a fresh start when the
//! server has forgotten the session.

use std::borrow::ToOwned;
use std::boxed::Box;
use std::collections::BTreeMap;
use std::format;
use std::string::String;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::error::UNSUPPORTED_VERSION;
use super::session::{Handshake, LEGACY_VERSIONS, Session};
use super::{Client, Error, Reply, Request, ServerError};

pub(super) type Params = BTreeMap<String, Box<RawValue>>;

/// One method with its parameters, and the latest request that carries them.
pub(super) struct Message<'c> {
    pub client: &'c Client,
    method: String,
    params: Params,
    terms: Terms,
    request: Request,
    handshake: Option<Handshake>,
    has_renegotiated: bool,
    has_shaken_hands: bool,
    has_started_over: bool,
}

/// How a request is worded.
#[derive(Clone)]
pub(super) enum Terms {
    /// With the index of one of the client's versions.
    Modern(usize),
    Legacy(Arc<Session>),
}

impl<'c> Message<'c> {
    pub fn new(client: &'c Client, method: &str, params: Params) -> Result<Self, Error> {
        let terms = Terms::of(client);
        Ok(Self {
            client,
            request: terms.request(client, method, &params)?,
            method: method.to_owned(),
            params,
            terms,
            handshake: None,
            has_renegotiated: false,
            has_shaken_hands: false,
            has_started_over: false,
        })
    }

    pub fn request(&self) -> &Request {
        self.handshake.as_ref().map_or(&self.request, |handshake| &handshake.request)
    }

    /// Makes the request anew, with a fresh `id` and by all that the client now knows.
    pub fn rebuild(&mut self) -> Result<(), Error> {
        self.reword(Terms::of(self.client))
    }

    /// The result, or `None` if there is another request to send.
    pub fn receive(&mut self, reply: Reply) -> Result<Option<Box<RawValue>>, Error> {
        if let Some(handshake) = &mut self.handshake {
            if let Some(session) = handshake.receive(self.client, reply)? {
                self.handshake = None;
                self.reword(Terms::Legacy(session))?;
            }
            return Ok(None);
        }
        match reply.into_result() {
            Ok(result) => {
                self.client.sessions().is_known_modern = matches!(self.terms, Terms::Modern(_));
                Ok(Some(result))
            }
            Err(refusal) => self.take_detour(refusal).map(|()| None),
        }
    }

    fn reword(&mut self, terms: Terms) -> Result<(), Error> {
        self.request = terms.request(self.client, &self.method, &self.params)?;
        self.terms = terms;
        Ok(())
    }

    fn take_detour(&mut self, refusal: Error) -> Result<(), Error> {
        let is_about_version =
            matches!(&refusal, Error::Server(error) if error.code == UNSUPPORTED_VERSION);
        if self.has_shaken_hands || !(is_about_version || refusal.may_want_handshake()) {
            return Err(refusal);
        }
        match (self.terms.clone(), refusal) {
            (Terms::Legacy(session), _) if !self.has_started_over => self.start_over(&session),
            (Terms::Legacy(_), refusal) => Err(refusal),
            (Terms::Modern(refused), Error::Server(error)) if is_about_version => {
                self.renegotiate(refused, error)
            }
            (Terms::Modern(_), refusal) => {
                // From a modern server, one odd refusal is about the request. Two may be a rollback.
                let was_modern = std::mem::take(&mut self.client.sessions().is_known_modern);
                if was_modern {
                    Err(refusal)
                } else {
                    self.shake_hands(LEGACY_VERSIONS[0], refusal)
                }
            }
        }
    }

    /// The server has restarted or expired the session. It may even have become a modern one.
    fn start_over(&mut self, session: &Arc<Session>) -> Result<(), Error> {
        tracing::debug!("the server refuses the session: starting over");
        self.has_started_over = true;
        self.client.sessions().forget(session);
        self.rebuild()
    }

    fn renegotiate(&mut self, refused: usize, error: ServerError) -> Result<(), Error> {
        let supported = error.supported_versions();
        let is_supported = |version: &str| supported.iter().any(|other| other == version);
        let Some(version) = self.client.versions.iter().position(|v| is_supported(v)) else {
            return match LEGACY_VERSIONS.into_iter().find(|version| is_supported(version)) {
                Some(version) => self.shake_hands(version, Error::Server(error)),
                None => Err(Error::NoCommonVersion { supported }),
            };
        };
        if self.has_renegotiated || version == refused {
            return Err(Error::Server(error));
        }
        tracing::debug!(version = self.client.versions[version], "retrying in another version");
        self.has_renegotiated = true;
        self.client.version.store(version, Ordering::Relaxed);
        self.reword(Terms::Modern(version))
    }

    fn shake_hands(&mut self, version: &str, refusal: Error) -> Result<(), Error> {
        self.has_shaken_hands = true;
        // Another exchange may have made the handshake meanwhile.
        if let terms @ Terms::Legacy(_) = Terms::of(self.client) {
            return self.reword(terms);
        }
        self.handshake = Some(Handshake::new(self.client, version, refusal)?);
        Ok(())
    }
}

impl Terms {
    /// Those that the server is thought to accept.
    pub fn of(client: &Client) -> Self {
        match &client.sessions().current {
            Some(session) => Self::Legacy(session.clone()),
            None => Self::Modern(client.version.load(Ordering::Relaxed)),
        }
    }

    pub fn request(
        &self,
        client: &Client,
        method: &str,
        params: &Params,
    ) -> Result<Request, Error> {
        let call = |params: serde_json::Result<String>| {
            Request::call(client, method, &params.map_err(Error::Params)?)
        };
        match self {
            Self::Modern(version) => call(with_meta(client, params, &client.versions[*version])),
            Self::Legacy(session) => Ok(session.mark(call(serde_json::to_string(params))?)),
        }
    }
}

fn with_meta(client: &Client, params: &Params, version: &str) -> serde_json::Result<String> {
    let mut meta: Params = serde_json::from_str(params.get("_meta").map_or("{}", |m| m.get()))?;
    for (field, value) in [
        ("protocolVersion", &json!(version)),
        ("clientInfo", &client.info),
        ("clientCapabilities", &client.capabilities),
    ] {
        meta.insert(format!("io.modelcontextprotocol/{field}"), to_raw_value(value)?);
    }
    let mut params = params.clone();
    params.insert("_meta".into(), to_raw_value(&meta)?);
    serde_json::to_string(&params)
}
