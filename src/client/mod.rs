//! The client's side of Streamable HTTP, without I/O.
//!
//! A [`Client`] knows one server's tools and version. Each operation is an [`Exchange`]: it offers
//! a [`Request`], you POST that with any HTTP library and hand back the [`Reply`], until there is
//! an outcome. Headers are derived from the finished body by the guard's own reader, so the two
//! cannot disagree. A server that turns out to be a legacy one gets its handshake on the way.
//!
//! ```
//! use mcp_header_guard::client::{Client, Error, Exchange};
//! use serde_json::json;
//!
//! let client = Client::new("example", "1.0");
//! let result = client.call_tool("ping", &json!({"host": "a"}))?.run(|request| {
//!     assert_eq!(request.headers["mcp-name"], "ping");
//!     // POST request.headers and request.body here, and read the answer into the reply.
//!     let mut reply = request.reply(200, "application/json");
//!     reply.feed(br#"{"jsonrpc": "2.0", "id": 1, "result": {"content": []}}"#);
//!     Ok::<_, Error>(reply)
//! })?;
//! assert_eq!(result.json.get(), r#"{"content": []}"#);
//! # Ok::<(), Error>(())
//! ```

mod call;
mod error;
mod json;
mod keys;
mod listing;
mod message;
mod output;
mod raw;
mod reply;
mod request;
mod session;
mod subscription;
mod tools;

use std::collections::HashSet;
use std::string::String;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::vec::Vec;

use arc_swap::ArcSwap;
use serde::Serialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

pub use self::call::{Call, CallResult};
pub use self::error::{Error, ServerError};
pub use self::listing::{ListTools, Listing};
use self::message::Params;
pub use self::reply::Reply;
pub use self::request::{Request, headers_for};
use self::session::Sessions;
pub use self::subscription::{Event, Subscription};
pub use self::tools::Tools;
use crate::{Derive, Settings, ToolList, UnknownTools};

/// The most that a reply, or all pages of a tool list together, may hold by default: 64 MiB.
pub const DEFAULT_REPLY_LIMIT: usize = 64 << 20;

/// How many names that the server does not list may each cause a listing.
const MISSED_TOOLS: usize = 256;

/// One operation, which takes one request or a few. Each retry happens at most once, so it ends.
pub trait Exchange {
    /// What the operation yields.
    type Output;

    /// The request to send next.
    fn request(&self) -> &Request;

    /// Takes the reply to that request. `None` means that there is another request to send.
    fn receive(&mut self, reply: Reply) -> Result<Option<Self::Output>, Error>;

    /// Runs the exchange to its end with a blocking `post`.
    fn run<E: From<Error>>(
        mut self,
        mut post: impl FnMut(&Request) -> Result<Reply, E>,
    ) -> Result<Self::Output, E>
    where
        Self: Sized,
    {
        loop {
            let reply = post(self.request())?;
            if let Some(output) = self.receive(reply)? {
                return Ok(output);
            }
        }
    }
}

/// What is known of one server under one credential. Exchanges can share it across threads.
pub struct Client {
    info: Value,
    capabilities: Value,
    reply_limit: usize,
    /// The modern versions that we speak, newest first.
    versions: Vec<String>,
    /// The index of the version that the server is thought to speak.
    version: AtomicUsize,
    next_id: AtomicU64,
    tools: ArcSwap<Tools>,
    /// Tools that a listing was made for, and that have not been offered since.
    missed: Mutex<HashSet<String>>,
    sessions: Mutex<Sessions>,
}

impl Client {
    /// A client with the default settings, which gives this name and version as its `clientInfo`.
    pub fn new(name: &str, version: &str) -> Self {
        Self::with_settings(name, version, Settings::default())
    }

    /// As [`new`](Self::new). Of the settings, `versions`, `named_methods` and `body_limit` apply.
    pub fn with_settings(name: &str, version: &str, settings: Settings) -> Self {
        let settings = settings.unknown_tools(UnknownTools::Pass).derive(Derive::Legacy);
        let mut versions: Vec<String> = settings.versions().map(String::from).collect();
        versions.sort_by(|a, b| b.cmp(a));
        Self {
            info: json!({"name": name, "version": version}),
            capabilities: json!({}),
            reply_limit: DEFAULT_REPLY_LIMIT,
            versions,
            version: AtomicUsize::new(0),
            next_id: AtomicU64::new(1),
            tools: ArcSwap::from_pointee(Tools::new(settings, ToolList::default())),
            missed: Mutex::default(),
            sessions: Mutex::default(),
        }
    }

    /// Sets the `clientCapabilities` of every modern request. There are none by default.
    #[must_use]
    pub fn capabilities(mut self, capabilities: Value) -> Self {
        self.capabilities = capabilities;
        self
    }

    /// Replaces [`DEFAULT_REPLY_LIMIT`].
    #[must_use]
    pub fn reply_limit(mut self, bytes: usize) -> Self {
        self.reply_limit = bytes;
        self
    }

    /// The tools as last listed or set. There are none at first.
    pub fn tools(&self) -> Arc<Tools> {
        self.tools.load_full()
    }

    /// Replaces the tools with a list from elsewhere, such as a file.
    pub fn set_tools(&self, list: ToolList) -> Arc<Tools> {
        let tools = Arc::new(Tools::new(self.tools.load().guard.settings().clone(), list));
        self.tools.store(tools.clone());
        self.missed().retain(|tool| !tools.offers(tool));
        tools
    }

    /// Lists the server's tools, page by page, and keeps them.
    pub fn list_tools(&self) -> Result<ListTools<'_>, Error> {
        ListTools::new(self)
    }

    /// Calls a tool. A [`RawValue`](serde_json::value::RawValue) is sent as it is written, but
    /// for needless escapes in its keys.
    pub fn call_tool(
        &self,
        name: &str,
        arguments: &(impl Serialize + ?Sized),
    ) -> Result<Call<'_>, Error> {
        let params = Params::from([
            ("name".into(), to_raw_value(name).map_err(Error::Params)?),
            ("arguments".into(), to_raw_value(arguments).map_err(Error::Params)?),
        ]);
        Call::new(self, "tools/call", params)
    }

    /// Makes any request; `params` is an object, to whose `_meta` the protocol's fields are added.
    /// A `tools/call`, say one with `inputResponses`, follows the same rules as in `call_tool`.
    pub fn call(
        &self,
        method: &str,
        params: &(impl Serialize + ?Sized),
    ) -> Result<Call<'_>, Error> {
        let params = serde_json::to_string(params).map_err(Error::Params)?;
        Call::new(self, method, serde_json::from_str(&params).map_err(Error::Params)?)
    }

    /// Asks to hear when the tools change. Make another request first, which finds the server's era.
    pub fn subscribe_to_tools(&self) -> Result<Subscription<'_>, Error> {
        Subscription::new(self)
    }

    /// The DELETE requests that end this client's sessions with a legacy server; none for a modern
    /// one. Their replies do not matter. The next exchange finds the server's era anew.
    #[must_use = "the sessions stay open until these requests are sent"]
    pub fn close(&self) -> Vec<Request> {
        std::mem::take(&mut *self.sessions()).into_farewells(self)
    }

    /// Whether to list before calling `tool`. A tool that the server hides costs one listing, not
    /// one for each call.
    fn claim_refresh(&self, tool: &str) -> bool {
        let tools = self.tools.load();
        if tools.is_empty() || tools.offers(tool) {
            return false;
        }
        let mut missed = self.missed();
        missed.len() < MISSED_TOOLS && missed.insert(tool.into())
    }

    fn missed(&self) -> MutexGuard<'_, HashSet<String>> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sessions(&self) -> MutexGuard<'_, Sessions> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }
}
