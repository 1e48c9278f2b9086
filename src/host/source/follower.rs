//! One [`ToolsFile`] and at most one thread for each path, for as long as a source names it.

use std::io;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::vec::Vec;

use arc_swap::ArcSwapOption;

use super::per_process::PerProcess;
use super::tools_file::ToolsFile;

/// The time between two looks at a tools file.
pub const REFRESH_INTERVAL: Duration = Duration::from_millis(500);

static OPEN_FILES: ArcSwapOption<Vec<(PathBuf, Weak<SharedFile>)>> = ArcSwapOption::const_empty();

pub(super) struct SharedFile {
    file: Arc<ToolsFile>,
    follower: PerProcess<Option<Follower>>,
}

struct Follower {
    /// Dropping it ends the thread.
    keep_going: Sender<()>,
    thread: JoinHandle<()>,
}

impl SharedFile {
    /// Links are not resolved, since two that lead to one file today may part tomorrow.
    pub fn at(path: PathBuf) -> Arc<Self> {
        let file = Arc::new(ToolsFile::new(path.clone()));
        let fresh = Arc::new(Self { file, follower: PerProcess::default() });
        let mut known = None;
        OPEN_FILES.rcu(|files| {
            let files = || files.iter().flat_map(|files| files.iter());
            known = files().filter(|(own, _)| *own == path).find_map(|(_, file)| file.upgrade());
            let added = known.is_none().then(|| (path.clone(), Arc::downgrade(&fresh)));
            let open = files().filter(|(_, file)| file.strong_count() > 0);
            Some(Arc::new(open.cloned().chain(added).collect()))
        });
        known.unwrap_or(fresh)
    }

    pub fn follow(&self) -> io::Result<()> {
        self.follower.lock(|follower| {
            if follower.is_none() {
                *follower = Some(Follower::start(Arc::clone(&self.file))?);
            }
            Ok(())
        })
    }
}

impl Deref for SharedFile {
    type Target = ToolsFile;

    fn deref(&self) -> &ToolsFile {
        &self.file
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        let Some(Follower { keep_going, thread }) = self.follower.lock(Option::take) else {
            return;
        };
        drop(keep_going);
        // This thread may serve requests, so a load is left to end on its own.
        if !self.file.is_loading() {
            _ = thread.join();
        }
    }
}

impl Follower {
    fn start(file: Arc<ToolsFile>) -> io::Result<Self> {
        let (keep_going, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("mcp-guard-tools".into()).spawn(move || {
            loop {
                file.refresh();
                file.notify_subscribers();
                if stopped.recv_timeout(REFRESH_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        })?;
        Ok(Self { keep_going, thread })
    }
}
