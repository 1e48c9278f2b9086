//! Step 1.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::headers::Headers;
use super::{Config, Derive, Fault, INVALID_REQUEST, Request, require};

pub(super) enum Carries {
    Nothing,
    Message,
}

pub(super) fn check(config: &Config, request: &Request) -> Result<Carries, Fault> {
    let headers = Headers(&request.headers);
    let declared = headers.lines("content-length").into_iter();
    let declared = declared.filter(|line| !line.is_empty() && line.iter().all(u8::is_ascii_digit));
    let declared =
        declared.map(|digits| str::from_utf8(digits).unwrap().parse().unwrap_or(u128::MAX));
    let declared: Option<u128> = declared.max();
    let length = declared.unwrap_or(0).max(request.body.len() as u128);

    let derives = config.derive != Derive::Off;
    let passes_without_body = match &*request.method {
        "OPTIONS" | "HEAD" => true,
        "GET" | "DELETE" => derives,
        "POST" => derives && declared == Some(0),
        _ => false,
    };
    if passes_without_body || request.method != "POST" {
        require(passes_without_body && length == 0, Fault(405, -32600))?;
        return Ok(Carries::Nothing);
    }

    let json = matches!(headers.lines("content-type")[..], [line] if is_utf8_json(line));
    let codings = headers.lines("content-encoding");
    let plain = codings.iter().all(|coding| coding.eq_ignore_ascii_case(b"identity"));
    require(json && plain, Fault(415, -32600))?;

    let options = headers.list("connection");
    let mut names = options.iter().map(|name| String::from_utf8_lossy(name).to_ascii_lowercase());
    require(!names.any(|name| name.replace('_', "-").starts_with("mcp-")), INVALID_REQUEST)?;

    require(length <= config.body_limit as u128, Fault(413, -32600))?;
    Ok(Carries::Message)
}

/// One `parameter` of RFC 9110, section 5.6.6, with the semicolon before it.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    let token = "[-!#$%&'*+.^_`|~0-9a-z]+";
    let quoted = r#""((?:[^"\\\x00-\x08\x0a-\x1f\x7f]|\\[^\x00-\x08\x0a-\x1f\x7f])*)""#;
    Regex::new(&format!("^[ \t]*;[ \t]*(?:({token})=(?:({token})|{quoted}))?")).unwrap()
});

static QUOTED_PAIR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(.)").unwrap());

fn is_utf8_json(content_type: &[u8]) -> bool {
    let content_type = String::from_utf8_lossy(content_type).to_ascii_lowercase();
    let Some(mut rest) = content_type.strip_prefix("application/json") else {
        return false;
    };
    while let Some(parameter) = PARAMETER.captures(rest) {
        let part = |group| parameter.get(group).map(|found| found.as_str());
        // RFC 2231 has other ways to write a parameter, such as `charset*0`.
        if part(1).is_some_and(|name| name.starts_with("charset*")) {
            return false;
        }
        let value = QUOTED_PAIR.replace_all(part(2).or(part(3)).unwrap_or_default(), "$1");
        if part(1) == Some("charset") && value != "utf-8" && value != "utf8" {
            return false;
        }
        rest = &rest[parameter[0].len()..];
    }
    rest.is_empty()
}
