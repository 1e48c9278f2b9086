//! An argument that is a JSON text, or says where to read one.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::options;

/// The argument itself if it starts like an object or an array, or else the file that it names.
pub fn json(argument: &str, limit: u64) -> Result<Vec<u8>> {
    if argument.trim_start().starts_with(['{', '[']) {
        return Ok(argument.into());
    }
    let path = Path::new(argument.strip_prefix('@').unwrap_or(argument));
    let bytes = options::read(path, limit)
        .with_context(|| format!("{argument} is no JSON object, nor a readable file"))?;
    ensure!(bytes.len() as u64 <= limit, "{argument} is over the body limit of {limit} bytes");
    str::from_utf8(&bytes)
        .with_context(|| format!("{argument} must be saved as UTF-8, not UTF-16 or a code page"))?;
    Ok(bytes)
}
