//! Hands out the guard for the latest good content of a tools file.
//!
//! Guards are counted and swapped whole, so a request keeps the one that it began with and never
//! waits for a load. All sources of one path subscribe to one [`ToolsFile`], which has the catalog
//! and the thread.
//!
//! A host may fork at any moment. So whatever a child needs is swapped in atomically, and each lock
//! is a [`PerProcess`], which the child makes anew.

mod changes;
mod follower;
mod news;
mod per_process;
mod tools_file;

use std::boxed::Box;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, io};

use arc_swap::{ArcSwap, ArcSwapOption};

pub use self::follower::REFRESH_INTERVAL;
use self::follower::SharedFile;
use self::news::Lines;
pub use self::news::{Level, Listener};
use self::per_process::PerProcess;
use self::tools_file::{State, Subscriber, ToolsFile};
use crate::{Catalog, Guard, Settings, UnknownTools};

/// Yields the current guard, or the `G` that a host wraps it in. Threads may share it.
///
/// A broken or missing file leaves the last good catalog. Sources that name the same path share
/// one copy of the catalog and one thread, and a line about the file is logged once for all.
///
/// ```
/// use mcp_header_guard::host::{Level, Source};
/// use mcp_header_guard::{Catalog, Settings};
///
/// let log = |level: Level, line: &str| eprintln!("{level:?}: {line}");
/// let source = Source::new(Settings::default(), Catalog::default())
///     .with_file("examples/tools.json".as_ref(), &log)?;
/// source.follow(Some(Box::new(log)))?;
/// assert!(source.current().catalog().headers("run_query").is_some());
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Source<G = Guard<'static>> {
    subscription: Arc<Subscription<G>>,
    file: Option<Arc<SharedFile>>,
}

/// The part of a source that the file's thread can reach.
struct Subscription<G> {
    current: ArcSwap<G>,
    wrap: Box<dyn Fn(Guard<'static>) -> G + Send + Sync>,
    settings: Settings,
    /// The number of the load that `current` has.
    applied: AtomicU64,
    /// The number of the load whose headers the host was last asked about.
    reviewed: AtomicU64,
    /// What is wrong between `mirror` and the catalog of `current`, until it is logged.
    conflicts: ArcSwapOption<Lines>,
    listener: PerProcess<Option<Box<dyn Listener + Send>>>,
}

impl Source {
    /// A source that has this catalog until it gets another.
    pub fn new(settings: Settings, catalog: Catalog<'static>) -> Self {
        Self::wrapping(settings, catalog, |guard| guard)
    }
}

impl<G: Send + Sync + 'static> Source<G> {
    /// Like [`new`](Source::new), for a host that keeps state of its own beside each guard.
    pub fn wrapping(
        settings: Settings,
        catalog: Catalog<'static>,
        wrap: impl Fn(Guard<'static>) -> G + Send + Sync + 'static,
    ) -> Self {
        let guard = Guard::new(settings.clone(), catalog);
        let subscription = Subscription {
            conflicts: ArcSwapOption::from_pointee(news::conflicts_of(&guard)),
            current: ArcSwap::from_pointee(wrap(guard)),
            wrap: Box::new(wrap),
            settings,
            applied: AtomicU64::default(),
            reviewed: AtomicU64::default(),
            listener: PerProcess::default(),
        };
        Self { subscription: Arc::new(subscription), file: None }
    }

    /// Takes the catalog from a file, and logs what is wrong with its tools. It starts no thread.
    ///
    /// # Errors
    ///
    /// The file is missing or broken. The message names it and the cause.
    pub fn with_file(mut self, path: &Path, listener: &dyn Listener) -> io::Result<Self> {
        let named = |cause: io::Error| io::Error::new(cause.kind(), news::about(path, cause));
        // A daemon leaves its working directory after it has read its configuration.
        let file = SharedFile::at(std::path::absolute(path).map_err(named)?);
        file.subscribe(Arc::downgrade(&self.subscription) as _, listener)?;
        self.file = Some(file);
        self.deliver_news(listener);
        Ok(self)
    }

    /// The guard for a request that begins now. This takes no lock.
    #[inline]
    pub fn current(&self) -> Arc<G> {
        self.subscription.current.load_full()
    }

    /// Replaces the catalog, until the file next changes if there is one.
    pub fn set_catalog(&self, catalog: Catalog<'static>) {
        self.subscription.set(self.subscription.settings.clone(), catalog);
    }

    /// Starts a thread that looks at the file every [`REFRESH_INTERVAL`], unless this process has
    /// one. A thread does not survive a fork, so call this in the child.
    ///
    /// The listener runs on that thread. Without one, the lines wait for
    /// [`deliver_news`](Self::deliver_news).
    ///
    /// # Errors
    ///
    /// The thread could not be started.
    pub fn follow(&self, listener: Option<Box<dyn Listener + Send>>) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        self.subscription.listener.lock(|own| *own = own.take().or(listener));
        file.follow()
    }

    /// Loads the file on this thread if it has changed, unless another thread is at it.
    pub fn refresh(&self) {
        self.file.iter().for_each(|file| file.refresh());
    }

    /// Loads the file on this thread, in a worker that was forked long after the source was made.
    ///
    /// The inherited catalog may be older than the last good one. So if the file is broken, every
    /// tool call is refused until it is repaired.
    pub fn catch_up(&self) {
        self.file.iter().for_each(|file| file.catch_up());
    }

    /// Logs what has happened to the catalog since the last call. It neither reads nor waits.
    pub fn deliver_news(&self, listener: &dyn Listener) {
        self.subscription.deliver_news(self.file.as_ref().map(|file| &***file), listener);
    }
}

impl<G> Drop for Source<G> {
    /// Waits for a listener that is running, since its host may now free what it uses.
    fn drop(&mut self) {
        self.subscription.listener.lock(Option::take);
    }
}

impl<G> fmt::Debug for Source<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.file.as_ref().map(|file| file.path());
        f.debug_struct("Source").field("file", &path).finish_non_exhaustive()
    }
}

impl<G> Subscription<G> {
    fn set(&self, settings: Settings, catalog: Catalog<'static>) {
        let guard = Guard::new(settings, catalog);
        let conflicts = news::conflicts_of(&guard);
        self.current.store(Arc::new((self.wrap)(guard)));
        self.conflicts.store(Some(Arc::new(conflicts)));
    }

    fn deliver_news(&self, file: Option<&ToolsFile>, listener: &dyn Listener) {
        if let Some(file) = file
            && let Some(load) = file.deliver_news(listener)
            && self.reviewed.fetch_max(load.number, Relaxed) < load.number
        {
            load.report.log_dropped_headers(file.path(), listener);
        }
        if let Some(conflicts) = self.conflicts.swap(None) {
            news::log(&conflicts, file.map(ToolsFile::path), listener);
        }
    }
}

impl<G: Send + Sync> Subscriber for Subscription<G> {
    fn apply(&self, state: &State) {
        let number = state.load.as_ref().map_or(state.number, |load| load.number);
        if self.applied.load(Relaxed) == number {
            return;
        }
        let settings = self.settings.clone();
        match &state.load {
            Some(load) => self.set(settings, load.catalog.clone()),
            None => self.set(settings.unknown_tools(UnknownTools::Reject), Catalog::default()),
        }
        self.applied.store(number, Relaxed);
    }

    fn notify(&self, file: &ToolsFile) {
        self.listener.lock(|own| own.iter().for_each(|own| self.deliver_news(Some(file), &**own)));
    }
}
