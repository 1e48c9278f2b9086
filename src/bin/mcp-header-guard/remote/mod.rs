//! POSTs the client's requests to a server, for `call` and `tools fetch`.

mod credentials;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use mcp_header_guard::Settings;
use mcp_header_guard::client::{Client, DEFAULT_REPLY_LIMIT, Exchange, Reply, Request};
use ureq::Agent;
use ureq::http::header::{CONTENT_TYPE, LOCATION};
use ureq::http::{self, HeaderMap, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use self::credentials::{read_headers, redact};

const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct RemoteOptions {
    /// A header for every request, or a file with one a line, which keeps a token out of `ps`
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'|@FILE")]
    headers: Vec<String>,

    /// The time allowed for a call or a listing, with all its requests
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,

    /// The largest reply or tool list
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_REPLY_LIMIT)]
    reply_limit: usize,

    /// Trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,

    /// The modern protocol versions to speak
    #[arg(long, value_name = "DATE,...")]
    versions: Option<String>,
}

impl RemoteOptions {
    pub fn client(&self) -> Result<Client> {
        let mut settings = Settings::default();
        if let Some(versions) = &self.versions {
            settings.set("versions", versions).context("--versions")?;
        }
        Ok(Client::with_settings(NAME, VERSION, settings).reply_limit(self.reply_limit))
    }

    pub fn remote(&self, url: &str) -> Result<Remote> {
        let url: Uri = url.parse().context("the URL is malformed")?;
        ensure!(
            matches!(url.scheme_str(), Some("http" | "https")),
            "the URL must start with http:// or https://"
        );
        let roots = match &self.cacert {
            Some(path) => read_roots(path).with_context(|| path.display().to_string())?,
            None => RootCerts::PlatformVerifier,
        };
        #[allow(deprecated, reason = "ring is not post-quantum, but builds far faster than aws-lc")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(crypto);
        let agent = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(format!("{NAME}/{VERSION}"))
            .http_status_as_error(false)
            // Any -H may be a credential, and the arguments are meant for this server alone.
            .max_redirects(0)
            .build()
            .new_agent();
        Ok(Remote { agent, url, headers: read_headers(&self.headers)?, timeout: self.timeout })
    }
}

pub fn seconds(text: &str) -> Result<Duration> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds: f64 = text.parse().context("not a number of seconds")?;
    ensure!((0.001..=YEAR).contains(&seconds), "not between a millisecond and a year");
    Ok(Duration::from_secs_f64(seconds))
}

fn read_roots(path: &Path) -> Result<RootCerts> {
    let mut certificates = Vec::new();
    for item in parse_pem(&std::fs::read(path)?) {
        if let PemItem::Certificate(certificate) = item? {
            certificates.push(certificate);
        }
    }
    ensure!(!certificates.is_empty(), "the file holds no PEM certificate");
    Ok(RootCerts::new_with_certs(&certificates))
}

/// A server, and the credentials for it.
pub struct Remote {
    agent: Agent,
    url: Uri,
    headers: HeaderMap,
    timeout: Duration,
}

impl Remote {
    /// Runs an exchange to its end. Show its error only through [`Self::describe`].
    pub fn run<E: Exchange>(&self, exchange: E) -> Result<E::Output> {
        let deadline = Instant::now() + self.timeout;
        exchange.run(|request| self.post(request, deadline))
    }

    /// Names the server and the failure, less any credential that the server has echoed.
    pub fn describe(&self, error: &anyhow::Error) -> anyhow::Error {
        let port = self.url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host = self.url.host().unwrap_or_default();
        anyhow!("{host}{port}: {}", redact(&format!("{error:#}"), &self.headers, &self.url))
    }

    fn post(&self, request: &Request, deadline: Instant) -> Result<Reply> {
        let mut post = http::Request::post(&self.url).body(request.body.as_bytes())?;
        post.headers_mut().clone_from(&request.headers);
        post.headers_mut().extend(self.headers.clone());
        let time_left = deadline.checked_duration_since(Instant::now());
        let time_left = time_left.ok_or_else(|| self.timed_out())?;
        let post = self.agent.configure_request(post).timeout_global(Some(time_left)).build();

        let (head, body) = self.agent.run(post).map_err(|e| self.failure(e))?.into_parts();
        let header = |name| head.headers.get(name).map_or(&b""[..], |value| value.as_bytes());
        if head.status.is_redirection() {
            let location = String::from_utf8_lossy(header(LOCATION));
            let location = location.split(['?', '#']).next().unwrap_or_default();
            bail!("HTTP {} to {location}; redirects are not followed", head.status);
        }
        let reply = request.reply(head.status.as_u16(), header(CONTENT_TYPE));
        reply.read_from(body.into_reader()).map_err(|error| self.failure(error.into()))
    }

    fn failure(&self, error: ureq::Error) -> anyhow::Error {
        match error {
            ureq::Error::Timeout(_) => self.timed_out(),
            ureq::Error::Io(error) => error.into(),
            other => other.into(),
        }
    }

    fn timed_out(&self) -> anyhow::Error {
        anyhow!("no result within {:?} (--timeout)", self.timeout)
    }
}
