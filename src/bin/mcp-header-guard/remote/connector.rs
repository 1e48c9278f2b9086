//! Opens connections: plain or TLS, direct or through a forward proxy.
//!
//! Bodies and streams are boxed, so that hyper's client and rustls are compiled once for every
//! command and route.

use std::error::Error;
use std::io::{self, IoSlice};
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use bytes::Bytes;
use http::Uri;
use http::uri::Scheme;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tower_service::Service;

use super::proxy::Proxy;

/// Notices a peer that has vanished from under a silent event stream.
const KEEPALIVE: Duration = Duration::from_secs(60);

pub type BoxError = Box<dyn Error + Send + Sync>;
pub type Body = UnsyncBoxBody<Bytes, BoxError>;
pub type Connector = HttpsConnector<Route>;
pub type HttpClient = Client<Connector, Body>;

/// A connector for `url`, which trusts the certificates in `cacert` or else the system's.
pub fn connector(url: &Uri, proxy: Option<Proxy>, cacert: Option<&Path>) -> Result<Connector> {
    let uses_tls = is_https(url) || proxy.as_ref().is_some_and(|proxy| is_https(&proxy.url));
    let tls = Arc::new(tls_config(cacert, uses_tls)?);
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    let direct = Connector::from((Route::Direct(tcp), tls.clone()));
    Ok(match proxy {
        Some(proxy) => Connector::from((Route::Proxied(proxy, Box::new(direct)), tls)),
        None => direct,
    })
}

pub fn is_https(url: &Uri) -> bool {
    url.scheme() == Some(&Scheme::HTTPS)
}

fn tls_config(cacert: Option<&Path>, uses_tls: bool) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "ring is not post-quantum, but builds far faster than aws-lc")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let config =
        ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions()?;
    let config = match cacert {
        Some(path) => config
            .with_root_certificates(read_roots(path).with_context(|| path.display().to_string())?),
        None if uses_tls => config.with_platform_verifier().context("the system's certificates")?,
        // Plain HTTP must work in a container that has no certificates.
        None => config.with_root_certificates(RootCertStore::empty()),
    };
    Ok(config.with_no_client_auth())
}

fn read_roots(path: &Path) -> Result<RootCertStore> {
    let file = std::fs::read(path)?;
    let pem = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file);
    let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates?);
    ensure!(!roots.is_empty(), "the file holds no PEM certificate");
    Ok(roots)
}

/// The way to a server, beneath the server's own TLS.
#[derive(Clone)]
pub enum Route {
    Direct(HttpConnector),
    Proxied(Proxy, Box<Connector>),
}

impl Route {
    async fn open(self, url: Uri) -> Result<Stream, BoxError> {
        let (proxy, mut to_proxy) = match self {
            Self::Direct(mut tcp) => return Ok(Stream::new(tcp.call(url).await?, false)),
            Self::Proxied(proxy, to_proxy) => (proxy, *to_proxy),
        };
        let failed = |error: BoxError| {
            let cause = anyhow::Error::from_boxed(error);
            BoxError::from(format!("the proxy {}: {cause:#}", proxy.url))
        };
        if !is_https(&url) {
            return Ok(Stream::new(to_proxy.call(proxy.url.clone()).await.map_err(failed)?, true));
        }
        let mut tunnel = Tunnel::new(proxy.url.clone(), to_proxy);
        if let Some(authorization) = &proxy.authorization {
            tunnel = tunnel.with_auth(authorization.clone());
        }
        Ok(Stream::new(tunnel.call(url).await.map_err(|error| failed(error.into()))?, false))
    }
}

impl Service<Uri> for Route {
    type Response = Stream;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Stream, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        Box::pin(self.clone().open(url))
    }
}

trait Io: Read + Write + Send {}

impl<T: Read + Write + Send> Io for T {}

pub struct Stream {
    io: Pin<Box<dyn Io>>,
    /// Whether a proxy reads the requests, which then name the whole URL.
    ends_at_proxy: bool,
}

impl Stream {
    fn new(io: impl Io + 'static, ends_at_proxy: bool) -> Self {
        Self { io: Box::pin(io), ends_at_proxy }
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.ends_at_proxy)
    }
}

impl Read for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_read(context, buffer)
    }
}

impl Write for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
