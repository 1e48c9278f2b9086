//! Notices each change of a tools file once, be it to a good, a broken or a missing one.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use ::guard::ToolList;
use ::guard::limits::MAX_TOOL_LIST_LEN;

/// Within one tick of the file system's clock, a file can change and keep its stamp.
const COARSEST_TICK_SECONDS: u64 = 2;

pub(crate) struct ToolsFile {
    path: PathBuf,
    /// While the file has this stamp, it need not be read.
    settled: Option<Stamp>,
    /// The hash of what was last read, or why nothing could be.
    seen: Option<Result<u64, String>>,
}

#[derive(PartialEq)]
struct Stamp {
    identity: (u64, u64),
    len: u64,
    /// Unlike the modification time, `cp -p` cannot set this back.
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self {
            identity: (file.dev(), file.ino()),
            len: file.len(),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }

    fn is_settled(&self) -> bool {
        let age = |now: std::time::Duration| now.as_secs().cast_signed().abs_diff(self.changed.0);
        UNIX_EPOCH.elapsed().is_ok_and(|now| age(now) > COARSEST_TICK_SECONDS)
    }
}

impl ToolsFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, settled: None, seen: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's tools, or why it has none, if it has changed since the last call.
    pub fn news(&mut self) -> Option<Result<ToolList, String>> {
        let content = self.read_unless_settled().map_err(|cause| cause.to_string()).transpose()?;
        let seen = Some(content.as_deref().map(hash).map_err(String::clone));
        if self.seen == seen {
            return None;
        }
        self.seen = seen;
        Some(content.and_then(|bytes| ToolList::parse(&bytes).map_err(|cause| cause.to_string())))
    }

    fn read_unless_settled(&mut self) -> io::Result<Option<Vec<u8>>> {
        let settled = self.settled.take();
        let metadata = fs::metadata(&self.path)?;
        let stamp = Stamp::of(&metadata);
        if settled.as_ref() == Some(&stamp) {
            self.settled = settled;
            return Ok(None);
        }
        // Opening a pipe would wait for its writer.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }

        let stamp = stamp.is_settled().then_some(stamp);
        // One byte more lets the parser see that the file is over the limit.
        let most = MAX_TOOL_LIST_LEN as u64 + 1;
        let mut bytes = Vec::with_capacity(metadata.len().min(most) as usize);
        File::open(&self.path)?.take(most).read_to_end(&mut bytes)?;
        self.settled = stamp;
        Ok(Some(bytes))
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
