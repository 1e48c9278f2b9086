//! Output that stays text, whatever a request, a catalog or a file name holds.

use std::fmt::Display;
use std::io::{self, Write};

/// Escapes what a terminal would obey or hide: controls, direction marks and invalid UTF-8.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\'' | '\\' => text.push(c),
                _ => text.extend(c.escape_debug()),
            }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

/// The same JSON in ASCII alone. Outside its strings, `json` is ASCII already.
pub fn ascii_json(json: &str) -> String {
    let escape = |unit| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}

pub fn warn(message: impl Display) {
    report("warning", message);
}

/// Says nothing of a closed pipe, since the reader has chosen to stop.
pub fn error(error: &anyhow::Error) {
    let kind = error.downcast_ref().map(io::Error::kind);
    if kind != Some(io::ErrorKind::BrokenPipe) {
        report("error", format_args!("{error:#}"));
    }
}

fn report(level: &str, message: impl Display) {
    // With standard error gone, there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{level}: {}", printable(message.to_string()));
}
