//! Names the usual mistakes in saving a request, which would otherwise be blamed on its sender.

use anyhow::{Result, bail, ensure};

use super::{Request, field, method, start, take_line};

pub fn check_first_line(line: &[u8]) -> Result<()> {
    ensure!(!line.contains(&0), "the file has NUL bytes, as UTF-16 does: save it as UTF-8");
    ensure!(!line.contains(&b'\r'), "lines must end in CRLF or LF, not in CR alone");
    ensure!(
        !matches!(line.split(u8::is_ascii_whitespace).next(), Some(b"*" | b">" | b"curl")),
        "`{}` is curl's log or command: save the request line, the headers, a blank line and \
         the body, which curl -v does not show",
        start(line)
    );
    Ok(())
}

/// No line of JSON looks like a header or starts a message. A length that fits still makes such
/// lines the body.
pub fn check_rest(request: &Request) -> Result<()> {
    let has = |name| !request.list(name).is_empty();
    if (has("content-length") || has("transfer-encoding")) && request.body().is_ok() {
        return Ok(());
    }
    let mut rest = request.rest.trim_ascii_start();
    let mut lines = std::iter::from_fn(|| take_line(&mut rest)).peekable();
    if let Some(line) = lines.next_if(|line| field(line).is_ok()) {
        bail!("a blank line ends the headers, but `{}` comes after one", start(line));
    }
    if let Some(line) = lines.find(|line| starts_another_message(line)) {
        bail!("a file holds one request: delete `{}` and all that follows it", start(line));
    }
    Ok(())
}

/// An editor's divider, a response or a request.
fn starts_another_message(line: &[u8]) -> bool {
    line.starts_with(b"###")
        || line.starts_with(b"HTTP/")
        || line.first().is_some_and(u8::is_ascii_uppercase) && method(line).is_some()
}
