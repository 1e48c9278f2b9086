//! Carries the client's requests to a server, on hyper.

pub mod connector;
mod credentials;
mod losses;
mod options;
mod proxy;
mod schedule;
mod watcher;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use arc_swap::ArcSwap;
use http::header::{
    AUTHORIZATION, CONTENT_LENGTH, LOCATION, PROXY_AUTHORIZATION, TRANSFER_ENCODING, USER_AGENT,
};
use http::{HeaderMap, HeaderValue, Response, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy;
use hyper_util::rt::TokioExecutor;
use mcp_header_guard::Settings;
use mcp_header_guard::client::{Client, Exchange, Listing, Reply, Request};

use self::connector::{HttpClient, connector, is_https};
use self::credentials::{basic_authorization, read_headers, redact, without_userinfo};
pub use self::options::{RemoteOptions, parse_url, seconds};
pub use self::proxy::Proxy;
pub use self::watcher::{Sink, Watcher, warnings};

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Node.js and uvicorn close a connection after five idle seconds, just as a watch would reuse it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(2);
/// Ending a session is a courtesy, which must not hold up an exit.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs a future on this thread, in a runtime of its own.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(future);
    // Dropping it would wait for a name look-up that has already timed out.
    runtime.shutdown_background();
    output
}

/// A server, the credentials for it, and what is known of it.
pub struct Remote {
    pub client: Client,
    http: HttpClient,
    url: Uri,
    options: RemoteOptions,
    /// The headers of every request, unless `-H` replaces them.
    default_headers: HeaderMap,
    headers: ArcSwap<HeaderMap>,
}

impl Remote {
    /// Goes through the proxy that the environment names.
    pub fn new(url: &str, options: &RemoteOptions) -> Result<Self> {
        let url = parse_url(url)?;
        let proxy = Proxy::from_env(&url)?;
        Self::with_proxy(url, proxy, options)
    }

    pub fn with_proxy(url: Uri, proxy: Option<Proxy>, options: &RemoteOptions) -> Result<Self> {
        let mut settings = Settings::default();
        if let Some(versions) = &options.versions {
            settings.set("versions", versions).context("--versions")?;
        }
        // Inside a tunnel it is the server that would read the proxy's password.
        let reading_proxy = proxy.as_ref().filter(|_| !is_https(&url));
        let default_headers = [
            (USER_AGENT, Some(HeaderValue::try_from(format!("{NAME}/{VERSION}"))?)),
            (AUTHORIZATION, basic_authorization(&url)),
            (PROXY_AUTHORIZATION, reading_proxy.and_then(|proxy| proxy.authorization.clone())),
        ];
        let remote = Self {
            client: Client::with_settings(NAME, VERSION, settings).reply_limit(options.reply_limit),
            http: legacy::Client::builder(TokioExecutor::new())
                .pool_idle_timeout(IDLE_TIMEOUT)
                .build(connector(&url, proxy, options.cacert.as_deref())?),
            url,
            options: options.clone(),
            default_headers: (default_headers.into_iter())
                .filter_map(|(name, value)| Some((name, value?)))
                .collect(),
            headers: ArcSwap::default(),
        };
        remote.read_credentials()?;
        Ok(remote)
    }

    /// Reads each `-H @FILE` anew, so that a token can be rotated.
    fn read_credentials(&self) -> Result<()> {
        let mut headers = self.default_headers.clone();
        headers.extend(read_headers(&self.options.headers)?);
        self.headers.store(Arc::new(headers));
        Ok(())
    }

    /// Runs an exchange to its end. Show its error only through [`Self::describe`].
    pub async fn run<E: Exchange>(&self, mut exchange: E) -> Result<E::Output> {
        let timeout = self.options.timeout;
        let to_the_end = async {
            loop {
                let reply = self.reply_to(exchange.request()).await?;
                if let Some(output) = exchange.receive(reply)? {
                    return Ok(output);
                }
            }
        };
        let outcome = tokio::time::timeout(timeout, to_the_end).await;
        outcome.map_err(|_| anyhow!("no result within {timeout:?} (--timeout)"))?
    }

    /// Lists the tools. The error is fit to be shown.
    pub async fn list(&self) -> Result<Listing> {
        self.run(self.client.list_tools()?).await.map_err(|error| self.describe(&error))
    }

    /// Ends the session with a legacy server, if there is one. The server is free to refuse.
    pub async fn close(&self) {
        for request in self.client.close() {
            let timeout = self.options.timeout.min(CLOSE_TIMEOUT);
            let _ = tokio::time::timeout(timeout, self.send(&request)).await;
        }
    }

    /// Names the server and the failure, less any credential that the server has echoed.
    pub fn describe(&self, error: &anyhow::Error) -> anyhow::Error {
        let port = self.url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host = self.url.host().unwrap_or_default();
        let mut secrets = HeaderMap::clone(&self.headers.load());
        secrets.remove(USER_AGENT);
        anyhow!("{host}{port}: {}", redact(&format!("{error:#}"), &secrets, &self.url))
    }

    async fn reply_to(&self, request: &Request) -> Result<Reply> {
        let (head, mut body) = self.send(request).await?.into_parts();
        let mut reply = request.reply_with_headers(head.status.as_u16(), &head.headers);
        // Such a body ends with its connection, and many servers drop that without closing TLS.
        // One that is cut short still fails, as JSON.
        let is_unframed = !head.headers.contains_key(CONTENT_LENGTH)
            && !head.headers.contains_key(TRANSFER_ENCODING);
        while !reply.is_complete()
            && let Some(frame) = body.frame().await
        {
            match frame {
                Ok(frame) => reply.feed(&frame.into_data().unwrap_or_default()),
                Err(_) if is_unframed => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(reply)
    }

    async fn send(&self, request: &Request) -> Result<Response<Incoming>> {
        let body = Full::from(request.body.clone()).map_err(Into::into).boxed_unsync();
        let url = without_userinfo(&self.url)?;
        let mut outgoing = http::Request::builder().method(&request.method).uri(url).body(body)?;
        outgoing.headers_mut().clone_from(&request.headers);
        outgoing.headers_mut().extend(HeaderMap::clone(&self.headers.load()));

        // The layers above the cause only say that a request failed.
        let cause = |error| anyhow!("{}", anyhow::Error::new(error).root_cause());
        let response = self.http.request(outgoing).await.map_err(cause)?;
        // Any -H may be a credential, and the arguments are meant for this server alone.
        if response.status().is_redirection() {
            let location = response.headers().get(LOCATION).map(HeaderValue::as_bytes);
            let location = String::from_utf8_lossy(location.unwrap_or_default());
            let location = location.split(['?', '#']).next().unwrap_or_default();
            bail!("HTTP {} to {location}; redirects are not followed", response.status());
        }
        Ok(response)
    }
}
