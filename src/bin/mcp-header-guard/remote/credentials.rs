//! Reads `-H`, and keeps what it holds out of messages.

use anyhow::{Context, Result, ensure};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use mcp_header_guard::is_mcp_header;
use percent_encoding::percent_decode_str;

use crate::input;

/// Anything shorter is no secret, and hiding it would garble ordinary words.
const SHORTEST: usize = 4;
/// So many bytes of a secret do not appear in a message by chance.
const TELLTALE: usize = 8;

/// An error says where the faulty header is, never what it holds.
pub fn read_headers(arguments: &[String]) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (argument, position) in arguments.iter().zip(1..) {
        let Some(path) = argument.strip_prefix('@') else {
            add(&mut headers, argument).with_context(|| format!("-H number {position}"))?;
            continue;
        };
        let text = input::text(std::fs::read(path).with_context(|| path.to_owned())?, path)?;
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            if !line.trim().is_empty() {
                add(&mut headers, line).with_context(|| format!("{path}, line {number}"))?;
            }
        }
    }
    Ok(headers)
}

fn add(headers: &mut HeaderMap, line: &str) -> Result<()> {
    let (name, value) = line.split_once(':').context("a header is written 'Name: value'")?;
    let name = HeaderName::try_from(name.trim())?;
    ensure!(
        !is_mcp_header(name.as_str().as_bytes())
            && ![CONTENT_TYPE, CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name),
        "{name} cannot be given: it follows from the body"
    );
    let mut value = HeaderValue::try_from(value.trim())?;
    value.set_sensitive(true);
    headers.try_append(name, value)?;
    Ok(())
}

/// The `Authorization` that a URL's `user:password@` stands for.
pub fn basic_authorization(url: &Uri) -> Option<HeaderValue> {
    let userinfo = userinfo(url)?;
    let colon = if userinfo.contains(':') { "" } else { ":" };
    let pair: Vec<u8> = percent_decode_str(userinfo).chain(colon.bytes()).collect();
    format!("Basic {}", base64_simd::STANDARD.encode_to_string(pair)).try_into().ok()
}

pub fn without_userinfo(url: &Uri) -> Result<Uri> {
    let mut parts = url.clone().into_parts();
    let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
    parts.authority = host.map(str::parse).transpose()?;
    Ok(Uri::from_parts(parts)?)
}

fn userinfo(url: &Uri) -> Option<&str> {
    Some(url.authority()?.as_str().rsplit_once('@')?.0)
}

/// Servers like to quote a token that they refuse. Any header value may be one, as may the URL's
/// password and query.
pub fn redact(message: &str, headers: &HeaderMap, url: &Uri) -> String {
    let values = headers.values().filter_map(|value| value.to_str().ok());
    let fields =
        values.chain(userinfo(url)).chain(url.query()).flat_map(|value| value.split([';', '&']));
    // The last word and any long one, which leaves `Bearer`, `user:` and `key=` readable.
    let secrets = fields.flat_map(|field| {
        let words = field.rsplit([' ', ':', '=']).filter(|word| !word.is_empty()).enumerate();
        words.filter(|(place, word)| *place == 0 || word.len() >= TELLTALE).map(|(_, word)| word)
    });
    secrets.fold(message.to_owned(), |message, secret| redact_one(&message, secret))
}

/// Hides the start of a secret too, since a long quotation is cut short.
fn redact_one(message: &str, secret: &str) -> String {
    let start = secret.get(..secret.len().min(TELLTALE)).filter(|start| start.len() >= SHORTEST);
    let Some(start) = start else { return message.to_owned() };
    let (mut shown, mut rest) = (String::new(), message);
    while let Some(at) = rest.find(start) {
        let common = rest[at..].chars().zip(secret.chars()).take_while(|(a, b)| a == b);
        shown.extend([&rest[..at], "[redacted]"]);
        rest = &rest[at + common.map(|(char, _)| char.len_utf8()).sum::<usize>()..];
    }
    shown + rest
}
