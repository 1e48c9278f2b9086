//! Reads one HTTP request from a file, as people capture or type it.
//!
//! httparse judges the method, the header names and the chunk sizes. Header values reach the guard
//! unjudged, because some proxies let through control bytes that httparse would refuse.

mod body;
mod mistakes;

use anyhow::{Context, Result, bail, ensure};

pub use body::Body;

/// A header's name, and its value.
pub type Field<'f> = (&'f str, &'f [u8]);

pub struct Request<'f> {
    pub method: String,
    pub headers: Vec<Field<'f>>,
    /// Everything after the blank line.
    rest: &'f [u8],
}

impl<'f> Request<'f> {
    pub fn parse(file: &'f [u8]) -> Result<Self> {
        let mut rest = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let request_line = std::iter::from_fn(|| take_line(&mut rest))
            .map(<[u8]>::trim_ascii)
            .find(|line| !line.is_empty() && !is_comment(line))
            .context("there is no request in this file")?;
        mistakes::check_first_line(request_line)?;
        let method = method(request_line).with_context(|| {
            format!("expected a line such as `POST /mcp HTTP/1.1`, found `{}`", start(request_line))
        })?;
        let headers = take_fields(&mut rest)?;
        let request = Self { method, headers, rest };
        mistakes::check_rest(&request)?;
        Ok(request)
    }

    /// The values of a header that holds a list, from all its lines.
    fn list(&self, name: &str) -> Vec<&'f [u8]> {
        let lines = self.headers.iter().filter(|(found, _)| found.eq_ignore_ascii_case(name));
        let values = lines.flat_map(|(_, line)| line.split(|&byte| byte == b','));
        values.map(<[u8]>::trim_ascii).collect()
    }
}

/// Editors' `.http` files may have these above the request and among its headers.
fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"//")
}

fn method(line: &[u8]) -> Option<String> {
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let (method, target) = match words.collect::<Vec<_>>()[..] {
        [method, target, version] if version.starts_with(b"HTTP/") => (method, target),
        [method, target] if target.contains(&b'/') => (method, target),
        _ => return None,
    };
    // httparse knows only HTTP/1, and the version decides nothing here.
    let line = [method, b" ", target, b" HTTP/1.1\r\n"].concat();
    let mut request = httparse::Request::new(&mut []);
    request.parse(&line).ok()?;
    request.method.map(String::from)
}

/// Takes headers or trailers, up to a blank line or the end of the file.
fn take_fields<'f>(rest: &mut &'f [u8]) -> Result<Vec<Field<'f>>> {
    std::iter::from_fn(|| take_line(rest))
        .take_while(|line| !line.trim_ascii().is_empty())
        .filter(|line| !is_pseudo_header(line))
        // A header's name may start with `#`.
        .filter(|line| !is_comment(line) || field(line).is_ok())
        .map(|line| field(line).with_context(|| format!("in the line `{}`", start(line))))
        .collect()
}

/// What HTTP/2 sends in place of the request line.
fn is_pseudo_header(line: &[u8]) -> bool {
    let names = [":authority:", ":method:", ":path:", ":scheme:"];
    names.iter().any(|name| line.starts_with(name.as_bytes()))
}

fn field(line: &[u8]) -> Result<Field<'_>> {
    match line {
        [b' ' | b'\t', ..] => bail!("a header may not be indented, or continue on a second line"),
        [b'{' | b'[', ..] => bail!("a blank line must come between the headers and the body"),
        _ => {}
    }
    let colon = memchr::memchr(b':', line).context("expected `Name: value`")?;
    let (name, mut value) = (&line[..colon], &line[colon + 1..]);
    while let [b' ' | b'\t', rest @ ..] | [rest @ .., b' ' | b'\t'] = value {
        value = rest;
    }
    httparse::parse_headers(&[name, b":\r\n\r\n"].concat(), &mut [httparse::EMPTY_HEADER])?;
    // RFC 9110, section 5.5: a server refuses these, or reads them as something else.
    ensure!(
        memchr::memchr2(b'\0', b'\r', value).is_none(),
        "HTTP cannot carry a NUL or a lone carriage return in a header"
    );
    Ok((str::from_utf8(name)?, value))
}

/// Takes a line, and drops its LF or CRLF.
fn take_line<'f>(rest: &mut &'f [u8]) -> Option<&'f [u8]> {
    let line = rest.split_inclusive(|&byte| byte == b'\n').next()?;
    *rest = &rest[line.len()..];
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    Some(line.strip_suffix(b"\r").unwrap_or(line))
}

/// Enough of a line to find it by.
fn start(line: &[u8]) -> String {
    crate::terminal::printable(&line[..line.len().min(60)])
}
