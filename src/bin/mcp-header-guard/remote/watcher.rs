//! Follows a server's tool list.
//!
//! Two loops run side by side. One lists the tools, by the [`Schedule`] or when it is asked to.
//! The other holds a stream open for the server's notifications, and does nothing but ask. So a
//! server that offers no stream, or a notification that is lost, only delays the next list.

use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use http_body_util::BodyExt;
use mcp_header_guard::client::{Event, Listing};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::Remote;
use super::losses::losses;
use super::schedule::Schedule;

/// A stream that ends sooner counts as a failure, so that it is reopened ever less often.
const STEADY_STREAM: Duration = Duration::from_secs(10);

/// Where a watch delivers.
pub trait Sink {
    /// Takes each good list, changed or not. An error counts as a failed look.
    fn accept(&mut self, listing: &Listing) -> Result<()>;

    /// Takes a line for the operator. It holds no credential, but may hold any of a server's text.
    fn warn(&mut self, message: &str);
}

/// Share it between the thread that runs it and those that ask about it.
pub struct Watcher {
    remote: Remote,
    min_interval: Duration,
    look_wanted: Notify,
    /// Wakes the listening loop, which needs the era and the session that a look has found.
    listed: Notify,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    last_success: Option<Instant>,
    failure: Option<String>,
}

impl Watcher {
    /// Two looks are at least `min_interval` apart. The first list is compared with the tools that
    /// the remote's client holds.
    pub fn new(remote: Remote, min_interval: Duration) -> Self {
        let (look_wanted, listed) = (Notify::new(), Notify::new());
        Self { remote, min_interval, look_wanted, listed, health: Mutex::default() }
    }

    /// Watches until `stop` ends, and then closes a legacy server's session. Reading a long list
    /// blocks the thread, so no request should be served on it.
    pub async fn run<T>(&self, sink: &mut dyn Sink, stop: impl Future<Output = T>) -> T {
        let output = tokio::select! {
            output = stop => output,
            never = self.keep_looking(sink) => match never {},
            never = self.keep_listening() => match never {},
        };
        self.remote.close().await;
        output
    }

    /// Asks for a look as soon as `min_interval` allows. It never waits, and many asks make one.
    pub fn look_now(&self) {
        self.look_wanted.notify_one();
    }

    /// The time since the last good list, if there has been one.
    pub fn age(&self) -> Option<Duration> {
        self.health().last_success.map(|time| time.elapsed())
    }

    /// Why the latest look failed, if it did.
    pub fn failure(&self) -> Option<String> {
        self.health().failure.clone()
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn keep_looking(&self, sink: &mut dyn Sink) -> Infallible {
        let mut schedule = Schedule::new(self.min_interval, fastrand::Rng::new());
        let mut known = self.remote.client.tools();
        let mut warned = Vec::new();
        loop {
            let wait = match self.look(sink).await {
                Ok(listing) => {
                    let lost = losses(known.list(), listing.tools.list());
                    let warnings = warnings(&listing);
                    let news = warnings.iter().filter(|_| warnings != warned);
                    lost.iter().chain(news).for_each(|line| sink.warn(line));
                    (known, warned) = (listing.tools, warnings);
                    match lost.is_empty() {
                        true => schedule.after_success(listing.ttl),
                        false => schedule.after_loss(),
                    }
                }
                Err(failure) => {
                    let wait = schedule.after_failure();
                    let age = self.age().map(|age| format!("; the catalog is {age:.0?} old"));
                    let age = age.unwrap_or_default();
                    sink.warn(&format!("{failure}{age}; trying again in {wait:.1?}"));
                    // The session, or the era itself, may be what has failed.
                    self.remote.close().await;
                    wait
                }
            };
            sleep(self.min_interval).await;
            let rest = wait.saturating_sub(self.min_interval);
            let _ = timeout(rest, self.look_wanted.notified()).await;
        }
    }

    async fn look(&self, sink: &mut dyn Sink) -> Result<Listing, String> {
        let delivered = async {
            self.remote.read_credentials()?;
            let listing = self.remote.list().await?;
            sink.accept(&listing).map(|()| listing)
        };
        let outcome = delivered.await.map_err(|error| format!("{error:#}"));
        let mut health = self.health();
        health.failure = outcome.as_ref().err().cloned();
        if outcome.is_ok() {
            health.last_success = Some(Instant::now());
            self.listed.notify_one();
        }
        outcome
    }

    async fn keep_listening(&self) -> Infallible {
        let mut schedule = Schedule::new(self.min_interval, fastrand::Rng::new());
        loop {
            self.listed.notified().await;
            let mut opened = None;
            // Many servers offer no stream, and any real trouble shows in the next look.
            let _ = self.listen(&mut opened).await;
            if opened.is_some() {
                // A stream ends when its server is replaced, perhaps by one with other tools.
                self.look_now();
            }
            sleep(match opened.is_some_and(|time: Instant| time.elapsed() >= STEADY_STREAM) {
                true => schedule.after_success(Duration::ZERO),
                false => schedule.after_failure(),
            })
            .await;
        }
    }

    /// Hears one stream to its end, and notes when the server began to report changes on it.
    async fn listen(&self, opened: &mut Option<Instant>) -> Result<()> {
        let patience = self.remote.options.timeout;
        let mut subscription = self.remote.client.subscribe_to_tools()?;
        let response = timeout(patience, self.remote.send(subscription.request())).await??;
        let (head, mut body) = response.into_parts();
        subscription.begin(head.status.as_u16(), &head.headers);
        loop {
            while let Some(event) = subscription.next_event() {
                match event {
                    // A change since the last look has gone unreported.
                    Event::Opened => {
                        opened.get_or_insert_with(Instant::now);
                        self.look_now();
                    }
                    Event::ToolsChanged => self.look_now(),
                    Event::Answer(answer) => {
                        timeout(patience, self.remote.send(&answer)).await??;
                    }
                    Event::Ended => return Ok(()),
                }
            }
            let Some(frame) = body.frame().await else { return Ok(()) };
            subscription.feed(&frame?.into_data().unwrap_or_default());
        }
    }
}

/// What an operator should know of a list.
pub fn warnings(listing: &Listing) -> Vec<String> {
    let private = "the list is private to this credential: \
        others may see tools that this catalog lacks, or other definitions";
    let mut warnings: Vec<String> = listing.tools.warnings().map(ToString::to_string).collect();
    warnings.extend(listing.private.then(|| private.into()));
    warnings
}
