//! `tools fetch`: saves a server's tool list as a catalog, once or for as long as it runs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use mcp_header_guard::client::Listing;

use super::catalog_file;
use crate::remote::{self, Remote, RemoteOptions, Sink, Watcher, seconds};
use crate::{Status, options, signal, terminal};

/// Saves a server's tool list as a catalog
#[derive(clap::Args)]
pub struct Args {
    /// The server's MCP endpoint
    url: String,

    /// Replace this file atomically, instead of printing the catalog
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Keep the file current, by the server's notifications and ttlMs, until stopped
    #[arg(long)]
    watch: bool,

    /// The least time between two listings of --watch
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    min_interval: Duration,

    /// After each good listing, write its time to this file as a Prometheus metric
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,

    #[command(flatten)]
    remote: RemoteOptions,
}

pub fn run(args: &Args) -> Result<Status> {
    let remote = Remote::new(&args.url, &args.remote)?;
    let catalog = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let mut output = Output { catalog, metrics: args.metrics.as_deref() };
    ensure!(catalog.is_none() || catalog != output.metrics, "--metrics needs a file of its own");
    if !args.watch {
        return remote::block_on(fetch_once(&remote, &mut output));
    }
    let path = catalog.context("--watch needs a file: give -o FILE")?;
    // What went while nothing was watching is reported too. A broken file is simply replaced.
    if path.is_file()
        && let Ok(saved) = options::read_tools(path)
    {
        remote.client.set_tools(saved);
    }
    let watcher = Watcher::new(remote, args.min_interval);
    remote::block_on(async {
        watcher.run(&mut output, signal::stop_requested()).await?;
        Ok(Status::Success)
    })
}

async fn fetch_once(remote: &Remote, output: &mut Output<'_>) -> Result<Status> {
    let outcome = remote.list().await;
    remote.close().await;
    let listing = match outcome {
        Ok(listing) => listing,
        Err(error) => {
            terminal::error(&error);
            return Ok(Status::Refused);
        }
    };
    output.accept(&listing)?;
    remote::warnings(&listing).iter().for_each(terminal::warn);
    Ok(Status::Success)
}

struct Output<'a> {
    /// Without a file, the catalog is printed.
    catalog: Option<&'a Path>,
    metrics: Option<&'a Path>,
}

impl Sink for Output<'_> {
    fn accept(&mut self, listing: &Listing) -> Result<()> {
        let json = terminal::ascii_json(&listing.catalog_json);
        match self.catalog {
            Some(path) if replace(path, &json)? => {
                let name = terminal::printable(path.display().to_string());
                // A watch goes on, even if no one reads its messages any more.
                let _ = writeln!(io::stderr(), "wrote {name}");
            }
            Some(_) => {}
            None => io::stdout().write_all(json.as_bytes())?,
        }
        if let Some(path) = self.metrics {
            replace(path, &metrics(self.catalog.unwrap_or(Path::new("-")))?)?;
        }
        Ok(())
    }

    fn warn(&mut self, message: &str) {
        terminal::warn(message);
    }
}

fn replace(path: &Path, contents: &str) -> Result<bool> {
    catalog_file::replace(path, contents).with_context(|| path.display().to_string())
}

/// Prometheus's text format. The label tells apart the watches that share one collector.
fn metrics(catalog: &Path) -> Result<String> {
    const NAME: &str = "mcp_guard_catalog_last_success_timestamp_seconds";
    let catalog = catalog.to_string_lossy();
    let label = catalog.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
    let now = UNIX_EPOCH.elapsed()?.as_secs_f64();
    Ok(format!(
        "# HELP {NAME} When the catalog last matched the server's list.\n\
         # TYPE {NAME} gauge\n\
         {NAME}{{catalog=\"{label}\"}} {now:.3}\n"
    ))
}
