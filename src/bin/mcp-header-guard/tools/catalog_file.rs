//! Replaces a catalog file so that a proxy reads either the old one or the new one, whole.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Returns whether the file changed. An equal one is left alone, so that no proxy reloads it.
pub fn replace(path: &Path, contents: &str) -> Result<bool> {
    // A link stays a link: it is its target that is replaced.
    let (path, old) = match fs::canonicalize(path) {
        Ok(target) => (target, Some(fs::metadata(path)?)),
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error.into()),
    };
    if let Some(old) = &old {
        ensure!(old.is_file(), "not a regular file");
        if fs::read(&path)? == contents.as_bytes() {
            return Ok(false);
        }
    }
    // Unlike tempfile's own, this file gets the usual permissions, so that a proxy can read it.
    let folder = path.parent().context("not a regular file")?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = &old {
        inherit_access(file.as_file(), old)?;
    }
    file.write_all(contents.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map_err(|failure| failure.error)?;
    Ok(true)
}

fn inherit_access(file: &fs::File, old: &fs::Metadata) -> Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and others only to a group of their own.
        let _ = fchown(file, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(file, None, Some(old.gid())));
    }
    Ok(file.set_permissions(old.permissions())?)
}
