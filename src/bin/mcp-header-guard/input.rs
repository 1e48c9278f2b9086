//! Text from the user: an argument that is a JSON text or says where to read one, and files.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::options;

/// The argument itself if it starts like an object or an array, or else the file that it names.
pub fn json(argument: &str, limit: u64) -> Result<String> {
    if argument.trim_start().starts_with(['{', '[']) {
        return Ok(argument.into());
    }
    let path = Path::new(argument.strip_prefix('@').unwrap_or(argument));
    let bytes = options::read(path, limit)
        .with_context(|| format!("{argument} is no JSON object, nor a readable file"))?;
    ensure!(bytes.len() as u64 <= limit, "{argument} is over the body limit of {limit} bytes");
    text(bytes, argument)
}

pub fn text(bytes: Vec<u8>, file: &str) -> Result<String> {
    String::from_utf8(bytes)
        .with_context(|| format!("{file} must be saved as UTF-8, not UTF-16 or a code page"))
}
