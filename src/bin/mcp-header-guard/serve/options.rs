//! The flags of `serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::HeaderValue;
use http::uri::{Authority, PathAndQuery};
use mcp_header_guard::Settings;
use mcp_header_guard::host::{self, Policy};

use super::log::Format;
use crate::options::GuardOptions;
use crate::remote::seconds;

const CHOOSE_A_PLACEMENT: &str = "--placement is required, since neither choice is a safe guess. \
    Give after-rules if a proxy or load balancer in front of this one routes, denies or limits by \
    Mcp-* headers: requests whose headers need repair are then refused, as are most legacy \
    clients. Give before-rules if all such rules come behind it, or there are none: headers are \
    then repaired, which a rule in front would not see";

/// Guards a server as a reverse proxy
#[derive(clap::Args)]
pub struct Args {
    /// Where clients connect, with HTTP/1.1 or HTTP/2
    #[arg(long, value_name = "ADDR:PORT")]
    pub listen: SocketAddr,

    /// The server's MCP endpoint. Each request goes to its host, and keeps its own path
    #[arg(long, value_name = "URL")]
    pub upstream: String,

    /// Forward requests for exactly this path unchecked, such as /token
    #[arg(long, value_name = "PATH", value_parser = exact_path)]
    pub exempt: Vec<String>,

    /// Send this Host instead of the client's. The server can then no longer see DNS rebinding
    #[arg(long, value_name = "HOST", value_parser = host)]
    pub upstream_host: Option<HeaderValue>,

    /// Trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE")]
    pub cacert: Option<PathBuf>,

    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, value_name = "ADDR:PORT")]
    pub admin: Option<SocketAddr>,

    /// Whether verdicts are enforced
    #[arg(long, value_enum, ignore_case = true, default_value = "on")]
    mode: Mode,

    /// The form of the lines on standard error
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub log_format: Format,

    /// Log each refusal's message, which quotes the request's values
    #[arg(long)]
    log_values: bool,

    #[command(flatten)]
    pub guard: GuardOptions,

    #[command(flatten)]
    pub listing: Listing,

    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    On,
    /// Log refusals, but forward every request as it is
    Report,
    /// Check nothing
    Off,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Listing the upstream's tools, unless --tools is given")]
pub struct Listing {
    /// A header for the listing alone, or a file with one a line, which keeps a token out of `ps`
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'|@FILE")]
    #[arg(conflicts_with = "tools")]
    pub headers: Vec<String>,

    /// The least time between two listings
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    pub min_interval: Duration,
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The most connections from clients, and the most requests under way
    #[arg(long, value_name = "NUMBER", default_value = "8192")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    pub max_connections: u32,

    /// The most bytes of all the bodies that are held at once
    #[arg(long, value_name = "SIZE", default_value = "256m", value_parser = size)]
    pub body_budget: u64,

    /// The time for a connection to deliver its first request's head
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub head_timeout: Duration,

    /// The time for a request's whole body
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub body_timeout: Duration,

    /// The time from the end of a response until the next head is whole
    #[arg(long, value_name = "SECONDS", default_value = "130", value_parser = seconds)]
    pub idle_timeout: Duration,

    /// The time that requests under way get after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value = "25", value_parser = seconds)]
    pub drain_timeout: Duration,
}

impl Args {
    pub fn settings(&self) -> Result<Settings> {
        ensure!(self.guard.placement.is_some(), CHOOSE_A_PLACEMENT);
        let settings = self.guard.settings()?;
        ensure!(
            settings.max_body_len() <= self.limits.body_budget,
            "--body-budget must hold at least one body of --body-limit ({} bytes)",
            settings.max_body_len()
        );
        Ok(settings)
    }

    pub fn policy(&self) -> Policy {
        let mode = match self.mode {
            Mode::On => host::Mode::On,
            Mode::Report => host::Mode::Report,
            Mode::Off => host::Mode::Off,
        };
        Policy { mode, log_values: self.log_values }
    }
}

fn exact_path(text: &str) -> Result<String> {
    let is_path = text.parse::<PathAndQuery>().is_ok_and(|parsed| parsed.path() == text);
    ensure!(is_path && text.starts_with('/'), "give a path that starts with /, without a query");
    ensure!(!text.contains(['*', ',']), "a path is matched exactly: give --exempt once for each");
    Ok(text.into())
}

fn host(text: &str) -> Result<HeaderValue> {
    ensure!(text.parse::<Authority>().is_ok() && !text.contains('@'), "give HOST or HOST:PORT");
    Ok(text.parse()?)
}

/// A size is written as for `--body-limit`.
fn size(text: &str) -> Result<u64> {
    let mut settings = Settings::default();
    settings.set("body_limit", text).ok().context("give bytes, or a size such as 512k or 1g")?;
    Ok(settings.max_body_len())
}
