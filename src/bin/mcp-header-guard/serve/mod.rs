//! `serve`: a reverse proxy for one upstream, around the tower layer.
//!
//! A [`listener`] accepts a [`connection`], whose requests go to the [`proxy`]. That lets the guard
//! read each [`upload`], sends what passed [`upstream`], and streams the [`reply`] back.

mod admin;
mod catalog;
mod connection;
mod drain;
mod exchange;
mod hop_by_hop;
mod listener;
mod log;
mod metrics;
mod options;
mod pool;
mod protocol;
mod proxy;
mod reply;
mod trouble;
mod upload;
mod upstream;

use std::convert::Infallible;

use anyhow::Result;
use mcp_header_guard::host::Level;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::catalog::Ended;
use self::connection::Role;
use self::listener::Listener;
pub use self::options::Args;
use self::proxy::Proxy;
use crate::Status;
use crate::signal::stop_requested;

const MAX_ADMIN_CONNECTIONS: usize = 64;
/// Files that the process needs for itself: listeners, the log, the listing's connections.
const SPARE_FILES: u64 = 128;

pub fn run(args: &Args) -> Result<Status> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(args));
    // Dropping it would wait for a name look-up.
    runtime.shutdown_background();
    outcome.map(|()| Status::Success)
}

async fn serve(args: &Args) -> Result<()> {
    // It lives as long as the process, so no request has to count references to it.
    let proxy: &Proxy = Box::leak(Box::new(Proxy::new(args)?));
    allow_open_files(proxy);

    // Each `select!` takes the signals over first, so that none is missed or kills the process.
    let mut listing = None;
    tokio::select! {
        biased;
        stop = stop_requested() => stop?,
        error = listen(args, proxy, &mut listing) => match error? {},
    }
    let is_drained = tokio::select! {
        biased;
        _ = stop_requested() => false,
        drained = timeout(args.limits.drain_timeout, drain(proxy, listing)) => drained.is_ok(),
    };
    match is_drained {
        true => proxy.log.line(Level::Info, "stopped"),
        false => proxy.log.line(Level::Warning, "stopped before all connections had ended"),
    }
    Ok(())
}

/// Dropping this closes the listener for MCP. The other one stays, to say that it is not ready.
async fn listen(
    args: &Args,
    proxy: &'static Proxy,
    listing: &mut Option<Ended>,
) -> Result<Infallible> {
    static ADMIN_CONNECTIONS: Semaphore = Semaphore::const_new(MAX_ADMIN_CONNECTIONS);
    let admin = args.admin.map(|address| Listener::bind(address, Role::Admin)).transpose()?;
    let listener = Listener::bind(args.listen, Role::Mcp)?;
    if let Some(admin) = admin {
        tokio::spawn(admin.accept(proxy, &ADMIN_CONNECTIONS));
    }
    tokio::spawn(proxy.upstream.pool.sweep());
    *listing = Some(proxy.catalog.follow(proxy.log, &proxy.drain)?);
    Ok(listener.accept(proxy, &proxy.connections).await)
}

async fn drain(proxy: &Proxy, listing: Option<Ended>) {
    proxy.drain.begin();
    proxy.log.line(Level::Info, "draining");
    let _ = proxy.connections.acquire_many(proxy.limits.max_connections).await;
    if let Some(listing) = listing {
        let _ = listing.await;
    }
}

/// The usual soft limit of 1,024 files would be reached long before `--max-connections`.
fn allow_open_files(proxy: &Proxy) {
    let wanted = 2 * u64::from(proxy.limits.max_connections) + SPARE_FILES;
    let allowed = raise_file_limit(wanted);
    if allowed < wanted {
        let cure = "raise `ulimit -n` or lower --max-connections";
        let line = format!("only {allowed} open files are allowed, of {wanted} needed: {cure}");
        proxy.log.line(Level::Warning, &line);
    }
}

#[cfg(unix)]
fn raise_file_limit(wanted: u64) -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.unwrap_or(u64::MAX);
    let raised = current.max(wanted.min(limit.maximum.unwrap_or(u64::MAX)));
    let outcome = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
    outcome.map_or(current, |()| raised)
}

#[cfg(not(unix))]
fn raise_file_limit(wanted: u64) -> u64 {
    wanted
}
