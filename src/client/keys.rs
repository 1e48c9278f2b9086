//! Takes needless escapes out of a JSON text's keys, and leaves all else as it was written.
//!
//! A guard refuses an escape in a key on an annotated path, since some parsers lose such a key.
//! Python writes one for each character beyond ASCII. Every key is mended, since the server's
//! guard may know annotations that we do not.

use std::string::{String, ToString};

use serde_json::Value;

/// `json` must be valid. A key keeps only the escapes that JSON demands.
pub(super) fn unescape_keys(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('"') {
        let (before, from_quote) = rest.split_at(start);
        let (string, after) = from_quote.split_at(string_len(from_quote.as_bytes()));
        let is_escaped_key = after.trim_ascii_start().starts_with(':') && string.contains('\\');
        // A key with a lone surrogate has no other spelling, and fails to parse.
        let key = is_escaped_key.then(|| serde_json::from_str::<Value>(string).ok()).flatten();
        let plain = key.map(|key| key.to_string());
        mended.extend([before, plain.as_deref().unwrap_or(string)]);
        rest = after;
    }
    mended + rest
}

/// The length of the string that starts `json`, with its quotes.
fn string_len(json: &[u8]) -> usize {
    let mut at = 1;
    while json[at] != b'"' {
        at += if json[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}
