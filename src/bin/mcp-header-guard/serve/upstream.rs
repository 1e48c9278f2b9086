//! Turns a client's request into one for the upstream, in HTTP/1.1, and the response back.

use std::error::Error;
use std::io::Write;
use std::net::IpAddr;

use anyhow::{Context, Result};
use http::header::{CONTENT_LENGTH, COOKIE, EXPECT, HOST};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri, Version};
use hyper::body::{Body as _, Incoming};

use super::hop_by_hop;
use super::options::Args;
use super::pool::Pool;
use super::trouble::Trouble;
use crate::remote::connector::{Body, BoxError, connector};
use crate::remote::parse_url;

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
    pub pool: Pool,
    /// The URL's, for an HTTP/1.0 request that has none.
    own_host: HeaderValue,
    forced_host: Option<HeaderValue>,
}

impl Upstream {
    pub fn new(endpoint: &Uri, args: &Args) -> Result<Self> {
        // The URL's user, password and query are for the listing alone.
        let authority = endpoint.authority().and_then(|whole| whole.as_str().rsplit('@').next());
        let (scheme, host) = (endpoint.scheme_str(), authority.unwrap_or_default());
        let url = format!("{}://{host}", scheme.unwrap_or_default()).parse()?;
        Ok(Self {
            pool: Pool::new(connector(&url, None, args.cacert.as_deref())?, url),
            own_host: host.parse()?,
            forced_host: args.upstream_host.clone(),
        })
    }

    /// The path and the query stay as they are, byte for byte. So does the client's `Host`, by
    /// which servers notice DNS rebinding. A target's own host outranks it (RFC 9112, 3.2.2).
    pub fn prepare(&self, request: &mut Request<Body>, client: IpAddr) -> Result<(), Trouble> {
        let mut host = self.forced_host.clone();
        if let Some(named) = request.uri().authority() {
            host = host.or_else(|| named.as_str().parse().ok());
            let path = request.uri().path_and_query().ok_or(Trouble::BadTarget)?;
            // An absolute target may leave its path out before a query.
            *request.uri_mut() = path.to_string().parse().or(Err(Trouble::BadTarget))?;
        }
        let version = std::mem::replace(request.version_mut(), Version::HTTP_11);
        let len = request.body().size_hint().exact();
        let headers = request.headers_mut();
        hop_by_hop::remove(headers);
        // hyper has answered it.
        headers.remove(EXPECT);
        match version {
            Version::HTTP_2 => translate_http2(headers, len),
            Version::HTTP_10 => _ = headers.entry(HOST).or_insert(self.own_host.clone()),
            _ => {}
        }
        if let Some(host) = host {
            headers.insert(HOST, host);
        }
        add_hop(headers, client);
        Ok(())
    }
}

/// Makes the upstream's answer fit for the client.
pub fn relay(response: &mut Response<Incoming>) -> Result<(), Trouble> {
    if response.status().is_informational() || !hop_by_hop::is_plainly_framed(response.headers()) {
        return Err(Trouble::Upstream("an upgrade or a coding that was not asked for".into()));
    }
    hop_by_hop::remove(response.headers_mut());
    *response.version_mut() = Version::HTTP_11;
    Ok(())
}

fn add_hop(headers: &mut HeaderMap, client: IpAddr) {
    let mut hops = Vec::with_capacity(64);
    for hop in headers.get_all(&X_FORWARDED_FOR) {
        hops.extend([hop.as_bytes(), b", "].into_iter().flatten());
    }
    if let (Ok(()), Ok(hops)) = (write!(hops, "{client}"), HeaderValue::from_bytes(&hops)) {
        headers.insert(&X_FORWARDED_FOR, hops);
    }
}

/// In HTTP/2 a length frames nothing, so it is not trusted to frame the body in HTTP/1.1. And
/// cookies come in pieces there (RFC 9113, 8.2.3).
fn translate_http2(headers: &mut HeaderMap, len: Option<u64>) {
    if let (Some(_), Some(len)) = (headers.remove(CONTENT_LENGTH), len) {
        headers.insert(CONTENT_LENGTH, len.into());
    }
    let cookies: Vec<_> = headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect();
    if cookies.len() > 1
        && let Ok(joined) = cookies.join(&b"; "[..]).try_into()
    {
        headers.insert(COOKIE, joined);
    }
}

/// A body that streams through may fail on its way, which is not the upstream's doing.
pub fn blame(error: BoxError) -> Trouble {
    let error: &(dyn Error + 'static) = &*error;
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    root.downcast_ref().cloned().unwrap_or_else(|| Trouble::Upstream(root.to_string()))
}
