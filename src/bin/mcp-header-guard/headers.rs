//! `headers`: prints the headers that a body needs.

use std::io::{self, Write};

use anyhow::Result;
use mcp_header_guard::client::headers_for;

use crate::options::GuardOptions;
use crate::{Status, input, terminal};

/// Prints the headers for a request body, as `curl -H @FILE` takes them
#[derive(clap::Args)]
pub struct Args {
    /// A file with one JSON-RPC message, the message itself, or - for standard input
    body: String,

    #[command(flatten)]
    options: GuardOptions,
}

pub fn run(args: &Args) -> Result<Status> {
    let guard = args.options.guard()?;
    let body = input::json(&args.body, guard.settings().max_body_len())?;
    let headers = match headers_for(&guard, body.as_bytes()) {
        Ok(headers) => headers,
        Err(error) => {
            terminal::error(&error.into());
            return Ok(Status::Refused);
        }
    };
    if !headers.contains_key("mcp-protocol-version") {
        terminal::warn("the body's _meta has no protocol version, so this is a legacy request");
    }
    // No canonical value is empty, which curl would take as an order to leave the header out.
    let mut out = io::stdout().lock();
    for (name, value) in &headers {
        writeln!(out, "{name}: {}", value.to_str()?)?;
    }
    Ok(Status::Success)
}
