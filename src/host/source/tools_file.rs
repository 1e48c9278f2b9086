//! The latest good catalog of one file, and the sources that subscribe to it.

use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::vec::Vec;
use std::{format_args, io};

use arc_swap::ArcSwap;

use super::changes::Changes;
use super::news::{self, Level, Listener, Report};
use super::per_process::PerProcess;
use crate::{Catalog, ToolList};

pub(super) struct ToolsFile {
    path: PathBuf,
    /// Held while the file is looked at. It alone allows `state` and `subscribers` to be replaced.
    turn: PerProcess<()>,
    state: ArcSwap<State>,
    subscribers: ArcSwap<Vec<Weak<dyn Subscriber>>>,
    /// Numbers the changes, from 1. It is not in `state`, so a fork cannot use a number twice.
    counter: AtomicU64,
    /// The number of the last change that was logged.
    logged: AtomicU64,
}

#[derive(Clone, Default)]
pub(super) struct State {
    changes: Changes,
    /// The number of the last change.
    pub number: u64,
    /// The last good catalog, if it is known.
    pub load: Option<Arc<Load>>,
    /// Why the file cannot be loaded as it is now.
    fault: Option<String>,
}

pub(super) struct Load {
    /// The number of the change that brought it.
    pub number: u64,
    pub catalog: Catalog<'static>,
    pub report: Report,
}

pub(super) trait Subscriber: Send + Sync {
    /// Takes up the state's catalog, if that is new to it.
    fn apply(&self, state: &State);

    /// Gives the news to the listener that the subscriber has for the file's thread.
    fn notify(&self, file: &ToolsFile);
}

impl ToolsFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            turn: PerProcess::default(),
            state: ArcSwap::default(),
            subscribers: ArcSwap::default(),
            counter: AtomicU64::default(),
            logged: AtomicU64::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the file is broken now, even where earlier subscribers still have a good catalog.
    pub fn subscribe(&self, new: Weak<dyn Subscriber>, listener: &dyn Listener) -> io::Result<()> {
        let state = self.turn.lock(|()| {
            let known = self.subscribers.load_full();
            let open = known.iter().filter(|subscriber| subscriber.strong_count() > 0);
            self.subscribers.store(Arc::new(open.cloned().chain([new]).collect()));
            self.publish(self.look())
        });
        if let Some(cause) = &state.fault {
            return Err(io::Error::other(news::about(&self.path, cause)));
        }
        self.logged.fetch_max(state.number, Relaxed);
        state.load.iter().for_each(|load| load.report.log(&self.path, listener));
        Ok(())
    }

    /// Leaves the job to another thread that is already at it.
    pub fn refresh(&self) {
        self.turn.try_lock(|()| self.publish(self.look()));
    }

    pub fn catch_up(&self) {
        self.turn.lock(|()| {
            let mut state = self.look();
            if state.fault.is_some() && state.load.take().is_some() {
                state.number = self.next_number();
            }
            self.publish(state)
        });
    }

    pub fn is_loading(&self) -> bool {
        self.turn.try_lock(|()| ()).is_none()
    }

    pub fn notify_subscribers(&self) {
        self.each_subscriber(|subscriber| subscriber.notify(self));
    }

    /// Logs what no listener has had yet, and returns the load that is in force.
    pub fn deliver_news(&self, listener: &dyn Listener) -> Option<Arc<Load>> {
        let state = self.state.load_full();
        let logged = self.logged.fetch_max(state.number, Relaxed);
        if let Some(load) = state.load.as_ref().filter(|load| load.number > logged) {
            load.report.log(&self.path, listener);
        }
        if let Some(cause) = state.fault.as_ref().filter(|_| state.number > logged) {
            let effect = match state.load {
                Some(_) => "the last good catalog stays",
                None => "this new process refuses every tool call until the file is repaired",
            };
            listener.log(Level::Error, &news::about(&self.path, format_args!("{cause}; {effect}")));
        }
        state.load.clone()
    }

    fn next_number(&self) -> u64 {
        self.counter.fetch_add(1, Relaxed) + 1
    }

    fn look(&self) -> State {
        let mut state = State::clone(&self.state.load());
        if let Some(content) = state.changes.next(&self.path) {
            state.number = self.next_number();
            let parse = |bytes: Vec<u8>| ToolList::parse(&bytes).map_err(|cause| cause.to_string());
            match content.and_then(parse) {
                Ok(list) => {
                    let (catalog, report) = (list.catalog(), Report::of(&list));
                    state.load = Some(Arc::new(Load { number: state.number, catalog, report }));
                    state.fault = None;
                }
                Err(cause) => state.fault = Some(cause),
            }
        }
        state
    }

    /// Subscribers come first, so that no line is logged before it is true. They get even a state
    /// that has not changed, in case a fork cut the last round short.
    fn publish(&self, state: State) -> Arc<State> {
        self.each_subscriber(|subscriber| subscriber.apply(&state));
        let state = Arc::new(state);
        self.state.store(Arc::clone(&state));
        state
    }

    fn each_subscriber(&self, visit: impl Fn(&dyn Subscriber)) {
        let subscribers = self.subscribers.load_full();
        subscribers.iter().filter_map(Weak::upgrade).for_each(|subscriber| visit(&*subscriber));
    }
}
