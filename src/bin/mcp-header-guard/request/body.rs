//! Finds the body that a server would read. Where the headers and the file disagree on its end,
//! that is an error: a verdict on part of a file would mislead.

use anyhow::{Context, Result, bail, ensure};

use super::{Field, Request, start, take_fields, take_line};

#[derive(Default)]
pub struct Body<'f> {
    pub bytes: Vec<u8>,
    pub trailers: Vec<Field<'f>>,
}

impl<'f> Request<'f> {
    pub fn body(&self) -> Result<Body<'f>> {
        let bytes = match (&self.list("transfer-encoding")[..], &self.list("content-length")[..]) {
            ([], []) => trim_end(self.rest).to_vec(),
            ([], [length, others @ ..]) => {
                ensure!(
                    others.iter().all(|other| other == length),
                    "the Content-Length values differ"
                );
                with_length(self.rest, parse_length(length)?)?
            }
            ([coding], []) if coding.eq_ignore_ascii_case(b"chunked") => return chunked(self.rest),
            (_, []) => bail!("the only Transfer-Encoding that can be read is `chunked`"),
            _ => bail!("Transfer-Encoding and Content-Length exclude each other: delete one"),
        };
        Ok(Body { bytes, trailers: Vec::new() })
    }
}

fn parse_length(text: &[u8]) -> Result<usize> {
    let digits = str::from_utf8(text).ok().filter(|text| !text.starts_with('+'));
    let length = digits.and_then(|digits| digits.parse().ok());
    length.with_context(|| format!("the Content-Length `{}` is not a number of bytes", start(text)))
}

/// Editors add blank lines and convert line ends. The length tells what the body was before that.
fn with_length(rest: &[u8], length: usize) -> Result<Vec<u8>> {
    let fitted = |text: &[u8]| {
        let (body, after) = text.split_at_checked(length)?;
        trim_end(after).is_empty().then(|| body.to_vec())
    };
    let with_line_ends = |end: &[u8]| {
        let mut rest = rest;
        let lines = std::iter::from_fn(|| take_line(&mut rest)).skip_while(|line| line.is_empty());
        lines.flat_map(|line| [line, end]).collect::<Vec<_>>().concat()
    };
    fitted(rest)
        .or_else(|| fitted(&with_line_ends(b"\n")))
        .or_else(|| fitted(&with_line_ends(b"\r\n")))
        .with_context(|| {
            format!(
                "Content-Length is {length}, but the body in the file has {} bytes: \
                 correct the header, or delete it",
                trim_end(rest).len()
            )
        })
}

fn chunked(mut rest: &[u8]) -> Result<Body<'_>> {
    let mut bytes = Vec::new();
    rest = rest.trim_ascii_start();
    loop {
        let line = take_line(&mut rest).context("the chunked body lacks its last chunk, `0`")?;
        let size = chunk_size(line).with_context(|| {
            format!(
                "expected the size of a chunk, found `{}`: \
                 if the body is not in chunks, delete the Transfer-Encoding header",
                start(line)
            )
        })?;
        if size == 0 {
            break;
        }
        let data = rest.split_off(..size).filter(|_| matches!(take_line(&mut rest), Some([])));
        bytes.extend(data.with_context(|| {
            format!("the chunk after the line `{}` does not have {size} bytes", start(line))
        })?);
    }
    let trailers = take_fields(&mut rest)?;
    ensure!(trim_end(rest).is_empty(), "more follows the chunked body: a file holds one request");
    Ok(Body { bytes, trailers })
}

fn chunk_size(line: &[u8]) -> Option<usize> {
    match httparse::parse_chunk_size(&[line, b"\r\n"].concat()) {
        Ok(httparse::Status::Complete((_, size))) if line.first()?.is_ascii_hexdigit() => {
            size.try_into().ok()
        }
        _ => None,
    }
}

/// Drops only what JSON counts as white space.
fn trim_end(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t' | b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}
