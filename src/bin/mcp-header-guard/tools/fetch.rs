//! `tools fetch`: saves a server's tool list as a catalog, once or for as long as it runs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use mcp_header_guard::client::{Client, Listing};

use super::catalog_file;
use super::schedule::Schedule;
use crate::remote::{Remote, RemoteOptions, seconds};
use crate::{Status, terminal};

/// Saves a server's tool list as a catalog
#[derive(clap::Args)]
pub struct Args {
    /// The server's MCP endpoint
    url: String,

    /// Replace this file atomically, instead of printing the catalog
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Keep the file fresh, by the server's ttlMs, until stopped
    #[arg(long)]
    watch: bool,

    /// The least time between two listings of --watch
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    min_interval: Duration,

    #[command(flatten)]
    remote: RemoteOptions,
}

pub fn run(args: &Args) -> Result<Status> {
    let client = args.remote.client()?;
    let remote = args.remote.remote(&args.url)?;
    let file = args.output.as_deref().filter(|path| *path != Path::new("-"));
    if args.watch {
        watch(args, &client, file.context("--watch needs a file: give -o FILE")?);
    }
    let listing = match list(&client, &remote) {
        Ok(listing) => listing,
        Err(error) => {
            terminal::error(&error);
            return Ok(Status::Refused);
        }
    };
    match file {
        Some(path) => save(&listing, path)?,
        None => io::stdout().write_all(terminal::ascii_json(&listing.catalog_json).as_bytes())?,
    }
    warnings(&listing).iter().for_each(terminal::warn);
    Ok(Status::Success)
}

fn watch(args: &Args, client: &Client, path: &Path) -> ! {
    let mut schedule = Schedule::new(args.min_interval, fastrand::Rng::new());
    let mut warned = Vec::new();
    let mut refresh = || -> Result<Duration> {
        // Made anew, so that a token in a `-H @FILE` can be rotated.
        let listing = list(client, &args.remote.remote(&args.url)?)?;
        save(&listing, path)?;
        let warnings = warnings(&listing);
        if warnings != warned {
            warnings.iter().for_each(terminal::warn);
            warned = warnings;
        }
        Ok(listing.ttl)
    };
    loop {
        std::thread::sleep(match refresh() {
            Ok(ttl) => schedule.after_success(ttl),
            Err(error) => {
                let wait = schedule.after_failure();
                terminal::warn(format_args!("{error:#}; trying again in {wait:.1?}"));
                wait
            }
        });
    }
}

fn list(client: &Client, remote: &Remote) -> Result<Listing> {
    remote.run(client.list_tools()?).map_err(|error| remote.describe(&error))
}

fn save(listing: &Listing, path: &Path) -> Result<()> {
    let name = path.display();
    let json = terminal::ascii_json(&listing.catalog_json);
    if catalog_file::replace(path, &json).with_context(|| name.to_string())? {
        // A watch goes on, even if no one reads its messages any more.
        let _ = writeln!(io::stderr(), "wrote {}", terminal::printable(name.to_string()));
    }
    Ok(())
}

fn warnings(listing: &Listing) -> Vec<String> {
    let private = "the list is private to this credential: \
        others may see tools that this catalog lacks, or other definitions";
    let mut warnings: Vec<String> = listing.tools.warnings().map(ToString::to_string).collect();
    warnings.extend(listing.private.then(|| private.into()));
    warnings
}
