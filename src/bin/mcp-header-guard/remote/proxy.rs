//! Chooses a forward proxy from the environment, as curl's manual describes.

use std::env;

use anyhow::{Context, Result, bail};
use http::uri::Scheme;
use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;

/// curl's port for an `http://` proxy that names none.
const DEFAULT_PORT: u16 = 1080;

#[derive(Clone)]
pub struct Proxy {
    /// Without its credentials.
    pub url: Uri,
    /// The value of `Proxy-Authorization`.
    pub authorization: Option<HeaderValue>,
}

impl Proxy {
    /// The proxy for `url`, if there is one. One that we cannot use is an error, never bypassed.
    pub fn from_env(url: &Uri) -> Result<Option<Self>> {
        // There is no `HTTP_PROXY`, which a stranger's `Proxy` header would set under CGI.
        let names: &[_] = match url.scheme() == Some(&Scheme::HTTPS) {
            true => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
            false => &["http_proxy", "all_proxy", "ALL_PROXY"],
        };
        let Some((name, value)) = first_set(names).filter(|_| !is_exempt(url)) else {
            return Ok(None);
        };
        // The value stays out of the message, since it may hold a password.
        let unusable = || format!("{name} is unusable: change it, or add the host to NO_PROXY");
        Self::parse(value, url).map(Some).with_context(unusable)
    }

    fn parse(value: String, url: &Uri) -> Result<Self> {
        let proxy = Matcher::builder().all(value).build_lossy().intercept(url);
        let proxy = proxy.context("it is not http[s]://[USER:PASSWORD@]HOST[:PORT]")?;
        let url = match (proxy.uri().scheme_str(), proxy.uri().authority()) {
            (Some("http"), Some(host)) if host.as_str() == host.host() => {
                format!("http://{host}:{DEFAULT_PORT}").parse()?
            }
            (Some("http" | "https"), _) => proxy.uri().clone(),
            _ => bail!("SOCKS proxies are not supported"),
        };
        require_valid_port(&url)?;
        Ok(Self { url, authorization: proxy.basic_auth().cloned() })
    }
}

/// `Uri` takes a mistyped port for none, and the request would go to the default one.
pub fn require_valid_port(url: &Uri) -> Result<()> {
    match url.authority() {
        Some(authority) if authority.port().is_some() => Ok(()),
        Some(authority) if authority.as_str().ends_with(authority.host()) => Ok(()),
        _ => bail!("the port is not a number up to 65535"),
    }
}

fn first_set(names: &[&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|&name| {
        let value = env::var_os(name).filter(|value| !value.is_empty())?;
        Some((name, value.to_string_lossy().into_owned()))
    })
}

fn is_exempt(url: &Uri) -> bool {
    let Some((_, list)) = first_set(&["no_proxy", "NO_PROXY"]) else { return false };
    // To curl, `*` is every host only where it stands alone.
    let hosts: Vec<_> = list.split(',').filter(|host| host.trim() != "*").collect();
    let matcher = Matcher::builder().all("any-proxy").no(hosts.join(",")).build_lossy();
    list == "*" || matcher.intercept(url).is_none()
}
