//! The flags of every command that reaches a server.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::Uri;
use mcp_header_guard::client::DEFAULT_REPLY_LIMIT;

use super::proxy::require_valid_port;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Connection")]
pub struct RemoteOptions {
    /// A header for every request, or a file with one a line, which keeps a token out of `ps`
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'|@FILE")]
    pub headers: Vec<String>,

    /// The time allowed for a call or a listing, with all its requests
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,

    /// The largest reply or tool list
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_REPLY_LIMIT)]
    pub reply_limit: usize,

    /// Trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE")]
    pub cacert: Option<PathBuf>,

    /// The modern protocol versions to speak
    #[arg(long, value_name = "DATE,...")]
    pub versions: Option<String>,
}

pub fn seconds(text: &str) -> Result<Duration> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds: f64 = text.parse().context("not a number of seconds")?;
    ensure!((0.001..=YEAR).contains(&seconds), "not between a millisecond and a year");
    Ok(Duration::from_secs_f64(seconds))
}

/// Not for clap's `value_parser`, whose error would show a password in the URL.
pub fn parse_url(text: &str) -> Result<Uri> {
    let url: Uri = text.parse().context("the URL is malformed")?;
    ensure!(
        matches!(url.scheme_str(), Some("http" | "https")),
        "the URL must start with http:// or https://"
    );
    require_valid_port(&url).context("the URL is malformed")?;
    Ok(url)
}
