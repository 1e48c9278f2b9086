//! Sends a client's request on, as HTTP/1.1 over pooled connections.

use std::error::Error;
use std::io::Write;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use http::header::{CONTENT_LENGTH, COOKIE, EXPECT, HOST};
use http::request::Parts;
use http::uri::{Authority, Scheme};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri, Version};
use hyper::body::{Body as _, Incoming};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};

use super::hop_by_hop;
use super::options::Args;
use super::protocol::BUFFER_LEN;
use super::trouble::Trouble;
use crate::remote::connector::{Body, HttpClient, connector};
use crate::remote::parse_url;

/// Node.js and uvicorn close a connection after five idle seconds. A request that met that close
/// could not be sent again, since it may have run.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
static X_FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

/// The URL at which the tools are listed. One that has no path gets the SDKs' usual one.
pub fn endpoint(text: &str) -> Result<Uri> {
    let url = parse_url(text).context("--upstream")?;
    let has_path = url.path() != "/" || url.query().is_some() || text.ends_with('/');
    if has_path { Ok(url) } else { parse_url(&format!("{text}/mcp")) }
}

/// Refuses what the next hop might read otherwise than this one, and any tunnel.
pub fn require_forwardable<B>(request: &Request<B>) -> Result<(), Trouble> {
    if request.method() == Method::CONNECT || !request.uri().path().starts_with('/') {
        return Err(Trouble::BadTarget);
    }
    let mut hosts = request.headers().get_all(HOST).iter().map(HeaderValue::as_bytes);
    let (first, second) = (hosts.next(), hosts.next());
    let host = request.uri().authority().map(|authority| authority.as_str().as_bytes()).or(first);
    if second.is_some() || !host.map_or(request.version() == Version::HTTP_10, is_host) {
        return Err(Trouble::BadHost);
    }
    hop_by_hop::is_plainly_framed(request.headers()).then_some(()).ok_or(Trouble::TransferCoding)
}

/// Servers build URLs from it, so it may not bring a user, a path or a second host.
fn is_host(host: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b".-:_[]~%".contains(byte);
    !host.is_empty() && host.iter().all(is_allowed)
}

pub struct Upstream {
    client: HttpClient,
    scheme: Option<Scheme>,
    /// Without the URL's user and password. Like its query, they are for the listing alone.
    authority: Authority,
    host: Option<HeaderValue>,
}

impl Upstream {
    pub fn new(endpoint: &Uri, args: &Args) -> Result<Self> {
        let authority = endpoint.authority().and_then(|whole| whole.as_str().rsplit('@').next());
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_max_buf_size(BUFFER_LEN)
            .build(connector(endpoint, None, args.cacert.as_deref())?);
        Ok(Self {
            client,
            scheme: endpoint.scheme().cloned(),
            authority: authority.unwrap_or_default().parse().context("--upstream")?,
            host: args.upstream_host.clone(),
        })
    }

    pub async fn send(
        &self,
        request: Request<Body>,
        client: IpAddr,
    ) -> Result<Response<Incoming>, Trouble> {
        let (mut head, body) = request.into_parts();
        hop_by_hop::remove(&mut head.headers);
        // hyper has answered it.
        head.headers.remove(EXPECT);
        if head.version == Version::HTTP_2 {
            translate_http2(&mut head.headers, body.size_hint().exact());
        }
        self.address(&mut head, client).ok_or(Trouble::BadTarget)?;

        let mut response =
            self.client.request(Request::from_parts(head, body)).await.map_err(blame)?;
        if response.status().is_informational()
            || !hop_by_hop::is_plainly_framed(response.headers())
        {
            return Err(Trouble::Upstream(
                "an upgrade or a transfer coding that was not asked for".into(),
            ));
        }
        hop_by_hop::remove(response.headers_mut());
        *response.version_mut() = Version::HTTP_11;
        Ok(response)
    }

    /// The path and the query stay as they are, byte for byte. So does the client's `Host`, by
    /// which servers notice DNS rebinding. A target's own host outranks it (RFC 9112, 3.2.2).
    fn address(&self, head: &mut Parts, client: IpAddr) -> Option<()> {
        let mut target = std::mem::take(&mut head.uri).into_parts();
        let named = target.authority.replace(self.authority.clone());
        target.scheme.clone_from(&self.scheme);
        (head.uri, head.version) = (Uri::from_parts(target).ok()?, Version::HTTP_11);
        if let Some(host) = self.host.clone().or_else(|| named?.as_str().parse().ok()) {
            head.headers.insert(HOST, host);
        }
        let mut hops = joined(&head.headers, &X_FORWARDED_FOR, b", ");
        let comma = if hops.is_empty() { "" } else { ", " };
        write!(hops, "{comma}{client}").ok()?;
        head.headers.insert(&X_FORWARDED_FOR, hops.try_into().ok()?);
        Some(())
    }
}

/// In HTTP/2 a length frames nothing, so it is not trusted to frame the body in HTTP/1.1. And
/// cookies come in pieces there (RFC 9113, 8.2.3).
fn translate_http2(headers: &mut HeaderMap, len: Option<u64>) {
    if let (Some(_), Some(len)) = (headers.remove(CONTENT_LENGTH), len) {
        headers.insert(CONTENT_LENGTH, len.into());
    }
    if headers.contains_key(COOKIE)
        && let Ok(cookies) = joined(headers, &COOKIE, b"; ").try_into()
    {
        headers.insert(COOKIE, cookies);
    }
}

fn joined(headers: &HeaderMap, name: &HeaderName, separator: &[u8]) -> Vec<u8> {
    headers.get_all(name).iter().map(HeaderValue::as_bytes).collect::<Vec<_>>().join(separator)
}

/// A body that streams through may fail on its way, which is not the upstream's doing.
fn blame(error: impl Error + 'static) -> Trouble {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let root = causes.last().unwrap_or(&error);
    root.downcast_ref().cloned().unwrap_or_else(|| Trouble::Upstream(root.to_string()))
}
