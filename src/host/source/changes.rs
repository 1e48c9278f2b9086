//! Notices each change of a file once, be it to a good, a broken or a missing one.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::path::Path;
use std::string::{String, ToString};
use std::time::{Duration, SystemTime};
use std::vec::Vec;

use crate::limits::MAX_TOOL_LIST_LEN;

/// Within one tick of the file system's clock, a file can change and keep its stamp.
const COARSEST_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub(super) struct Changes {
    /// While the file has this stamp, it need not be read.
    settled: Option<Stamp>,
    /// The hash of what was last read, or why nothing could be.
    seen: Option<Result<u64, String>>,
}

#[derive(Clone, PartialEq)]
struct Stamp {
    identity: (u64, u64),
    len: u64,
    changed: SystemTime,
}

impl Stamp {
    #[cfg(unix)]
    fn of(file: &Metadata) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        // Unlike the modification time, `cp -p` cannot set this back.
        let changed = Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
        let changed = SystemTime::UNIX_EPOCH + changed;
        Ok(Self { identity: (file.dev(), file.ino()), len: file.len(), changed })
    }

    #[cfg(not(unix))]
    fn of(file: &Metadata) -> io::Result<Self> {
        Ok(Self { identity: (0, 0), len: file.len(), changed: file.modified()? })
    }

    fn is_settled(&self) -> bool {
        self.changed.elapsed().unwrap_or_else(|ahead| ahead.duration()) > COARSEST_TICK
    }
}

impl Changes {
    /// The file's content, or why it has none, if that has changed since the last call.
    pub fn next(&mut self, path: &Path) -> Option<Result<Vec<u8>, String>> {
        let content = self.read_unless_settled(path).transpose()?;
        let content = content.map_err(|cause| cause.to_string());
        let seen = Some(content.as_deref().map(hash).map_err(String::clone));
        if self.seen == seen {
            return None;
        }
        self.seen = seen;
        Some(content)
    }

    fn read_unless_settled(&mut self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let settled = self.settled.take();
        let metadata = fs::metadata(path)?;
        let stamp = Stamp::of(&metadata)?;
        if settled.as_ref() == Some(&stamp) {
            self.settled = settled;
            return Ok(None);
        }
        // Opening a pipe would wait for its writer.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }

        let stamp = stamp.is_settled().then_some(stamp);
        // Reads one extra byte, so that the parser can tell that the file is over the limit.
        let most = MAX_TOOL_LIST_LEN as u64 + 1;
        let mut bytes = Vec::with_capacity(metadata.len().min(most) as usize);
        File::open(path)?.take(most).read_to_end(&mut bytes)?;
        self.settled = stamp;
        Ok(Some(bytes))
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
