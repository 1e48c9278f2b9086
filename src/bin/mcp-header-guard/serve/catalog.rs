//! Keeps the layer's catalog current, from `--tools` or from the upstream's own list.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use http::Uri;
use mcp_header_guard::client::{DEFAULT_REPLY_LIMIT, Listing};
use mcp_header_guard::host::{Level, Mode, Source, Verdict};
use mcp_header_guard::tower::GuardLayer;
use mcp_header_guard::{Reason, Settings};
use tokio::sync::oneshot;

use super::drain::Drain;
use super::log::Log;
use super::options::Args;
use super::trouble::Trouble;
use crate::remote::{self, Remote, RemoteOptions, Sink, Watcher};

const LISTING_TIMEOUT: Duration = Duration::from_secs(60);

/// Ends once the thread that lists has, which first closes a legacy server's session.
pub type Ended = oneshot::Receiver<()>;

pub struct Catalog {
    pub layer: GuardLayer,
    source: Arc<Source>,
    origin: Origin,
}

enum Origin {
    /// With the time of its latest load.
    File(Arc<Mutex<Instant>>),
    Upstream {
        watcher: Box<Watcher>,
        has_list: AtomicBool,
    },
    /// `--mode off` needs no catalog.
    Nowhere,
}

impl Catalog {
    pub fn new(settings: Settings, endpoint: Uri, args: &Args, log: Log) -> Result<Self> {
        let versions = settings.versions().collect::<Vec<_>>().join(",");
        let mut source = Source::new(settings, mcp_header_guard::Catalog::default());
        let origin = if let Some(path) = &args.guard.tools {
            let loaded = Arc::new(Mutex::new(Instant::now()));
            let origin = Origin::File(loaded.clone());
            let listener = move |level, line: &str| {
                if level == Level::Info {
                    *loaded.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
                }
                log.line(level, line);
            };
            source = source.with_file(path, &listener)?;
            source.follow(Some(Box::new(listener)))?;
            origin
        } else if args.policy().mode == Mode::Off {
            Origin::Nowhere
        } else {
            let host = args.upstream_host.iter().filter_map(|host| host.to_str().ok());
            let mut headers = args.listing.headers.clone();
            headers.extend(host.map(|host| format!("Host: {host}")));
            let options = RemoteOptions {
                headers,
                timeout: LISTING_TIMEOUT,
                reply_limit: DEFAULT_REPLY_LIMIT,
                cacert: args.cacert.clone(),
                versions: Some(versions),
            };
            // It has a client and a pool of its own, so its credentials cannot join a request.
            let remote = Remote::with_proxy(endpoint, None, &options)?;
            let watcher = Box::new(Watcher::new(remote, args.listing.min_interval));
            Origin::Upstream { watcher, has_list: AtomicBool::new(false) }
        };
        let source = Arc::new(source);
        let layer = GuardLayer::from(source.clone()).report(!args.policy().enforces());
        Ok(Self { layer, source, origin })
    }

    /// Lists the upstream's tools on a thread of its own, until the drain.
    pub fn follow(&'static self, log: Log, drain: &'static Drain) -> Result<Ended> {
        let (running, ended) = oneshot::channel();
        if let Origin::Upstream { watcher, has_list } = &self.origin {
            let mut sink = Update { source: &self.source, has_list, log, json: String::new() };
            std::thread::Builder::new().name("listing".into()).spawn(move || {
                let _running = running;
                let watch = async {
                    watcher.run(&mut sink, drain.begun()).await;
                    Ok(())
                };
                if let Err(error) = remote::block_on(watch) {
                    log.line(Level::Error, &format!("cannot list the tools: {error}"));
                }
            })?;
        }
        Ok(ended)
    }

    pub fn has_list(&self) -> bool {
        !matches!(&self.origin, Origin::Upstream { has_list, .. } if !has_list.load(Acquire))
    }

    /// Whether a list of tools could have changed this verdict.
    pub fn decides(verdict: &Verdict<'_>) -> bool {
        match verdict {
            Ok(pass) => pass.tool().is_some(),
            Err(refusal) => {
                refusal.tool().is_some()
                    && matches!(refusal.reason(), Reason::UnknownTool | Reason::HeaderUnverifiable)
            }
        }
    }

    /// It never waits, and `--min-interval` bounds how often the upstream is asked.
    pub fn look_again(&self) {
        if let Origin::Upstream { watcher, .. } = &self.origin {
            watcher.look_now();
        }
    }

    pub fn no_list(&self) -> Trouble {
        let failure = match &self.origin {
            Origin::Upstream { watcher, .. } => watcher.failure(),
            _ => None,
        };
        let cause = failure.as_deref().map_or("the first listing is under way", for_strangers);
        Trouble::NoToolList(cause.into())
    }

    pub fn age(&self) -> Option<Duration> {
        match &self.origin {
            Origin::File(loaded) => {
                Some(loaded.lock().unwrap_or_else(PoisonError::into_inner).elapsed())
            }
            Origin::Upstream { watcher, .. } => watcher.age(),
            Origin::Nowhere => None,
        }
    }
}

/// A failure reads `PLACE: CAUSE: DETAIL`. Only the log gets the upstream's address or a file's
/// name, and whatever the server said to the listing's credentials.
fn for_strangers(failure: &str) -> &str {
    let cause = failure.split(": ").nth(1).unwrap_or("see the guard's log");
    let cause = cause.split(['"', ';']).next().unwrap_or_default();
    // A redirect names its target.
    if cause.starts_with("HTTP 3") { "the server answered with a redirect" } else { cause }
}

struct Update {
    source: &'static Source,
    has_list: &'static AtomicBool,
    log: Log,
    /// The list in force.
    json: String,
}

impl Sink for Update {
    fn accept(&mut self, listing: &Listing) -> Result<()> {
        if listing.catalog_json != self.json {
            let catalog = listing.tools.list().catalog();
            let line = format!("listed the upstream's tools: {}", catalog.len());
            self.source.set_catalog(catalog);
            self.has_list.store(true, Release);
            self.json.clone_from(&listing.catalog_json);
            self.source.deliver_news(&|level, line: &str| self.log.line(level, line));
            self.log.line(Level::Info, &line);
        }
        Ok(())
    }

    fn warn(&mut self, message: &str) {
        self.log.line(Level::Warning, &format!("listing the tools: {message}"));
    }
}
