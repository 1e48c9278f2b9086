//! The target for the command line's reader of request files.

use crate::request_reader::Request;

/// A method, headers and a body.
type Reading = (String, Vec<(String, Vec<u8>)>, Vec<u8>);

/// A file reads as httparse reads it, and the same again when saved or framed in another way.
pub fn request_file(file: &[u8]) {
    let Some(reading) = read(file) else { return };
    assert_httparse_agrees(file, &reading);
    if !file.starts_with("\u{feff}".as_bytes()) {
        let marked = ["\u{feff}\r\n# A comment\n".as_bytes(), file].concat();
        assert_eq!(read(&marked).as_ref(), Some(&reading));
    }

    let (method, mut headers, body) = reading;
    headers.retain(|(name, _)| !is_named(name, "Content-Length"));
    headers.retain(|(name, _)| !is_named(name, "Transfer-Encoding"));
    let chunks = body.chunks(7).chain([&[][..]]);
    let chunks =
        chunks.map(|data| [format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat());
    for (name, value, framed) in [
        ("Content-Length", body.len().to_string(), body.clone()),
        ("Transfer-Encoding", "chunked".into(), chunks.flatten().collect()),
    ] {
        let headers = [&headers[..], &[(name.into(), value.into())]].concat();
        let expected = (method.clone(), headers, body.clone());
        for line_end in [&b"\r\n"[..], b"\n"] {
            let saved = [&head(&expected, line_end), &framed, line_end].concat();
            assert_eq!(read(&saved).as_ref(), Some(&expected), "{}", saved.escape_ascii());
        }
    }
}

fn read(file: &[u8]) -> Option<Reading> {
    let request = Request::parse(file).ok()?;
    let body = request.body().ok()?.bytes;
    let headers = request.headers.iter().map(|&(name, value)| (name.into(), value.into()));
    Some((request.method.clone(), headers.collect(), body))
}

fn is_named(name: &str, wanted: &str) -> bool {
    name.eq_ignore_ascii_case(wanted)
}

fn head((method, headers, _): &Reading, line_end: &[u8]) -> Vec<u8> {
    let mut head = [method.as_bytes(), b" /mcp HTTP/1.1", line_end].concat();
    for (name, value) in headers {
        head.extend([name.as_bytes(), b": ", value, line_end].concat());
    }
    [&head, line_end].concat()
}

fn assert_httparse_agrees(file: &[u8], (method, headers, _): &Reading) {
    let mut room = [httparse::EMPTY_HEADER; 64];
    let mut strict = httparse::Request::new(&mut room);
    let is_complete = strict.parse(file).is_ok_and(|status| status.is_complete());
    // To httparse, a comment can be a method.
    if is_complete && !file.trim_ascii_start().starts_with(b"#") {
        let theirs = strict.headers.iter().map(|header| (header.name, header.value));
        let ours = headers.iter().map(|(name, value)| (&**name, value.trim_ascii_end()));
        assert_eq!((Some(&**method), Vec::from_iter(ours)), (strict.method, theirs.collect()));
    }
}
