//! Verdicts in words, for a person at a terminal.

use std::path::Path;

use mcp_header_guard::{Edit, Era, Pass, Refusal, is_mcp_header};
use unicode_width::UnicodeWidthStr;

use crate::request::{Body, Request};
use crate::terminal::printable;

/// How many bytes of the body are shown on each side of a fault.
const CONTEXT: usize = 32;

pub fn pass(path: &Path, pass: &Pass, request: &Request, body: &Body) -> String {
    let mut rows = Vec::new();
    for (name, value) in pass.verified() {
        rows.push(("verified", format!("{name}: {value}")));
    }
    let removed = || {
        pass.edits()
            .filter_map(|edit| if let Edit::Remove(name) = edit { Some(name) } else { None })
    };
    for (name, value) in request.headers.iter().filter(|(name, _)| can_mirror(name)) {
        if !pass
            .verified()
            .map(|(name, _)| name)
            .chain(removed())
            .any(|n| n.eq_ignore_ascii_case(name))
        {
            rows.push(("unchecked", format!("{name}: {}", printable(value))));
        }
    }
    rows.extend(pass.edits().map(|edit| match edit {
        Edit::Set(name, value) => ("proxy sets", format!("{name}: {value}")),
        Edit::Remove(name) => ("proxy drops", name.to_string()),
    }));
    for (name, _) in body.trailers.iter().filter(|(name, _)| is_mcp_header(name.as_bytes())) {
        rows.push(("proxy drops", format!("the trailer {name}")));
    }
    let era = match (pass.era(), pass.version()) {
        _ if request.method != "POST" => {
            format!("{}, so there is nothing to verify", request.method)
        }
        _ if body.bytes.is_empty() => "an empty POST, so there is nothing to verify".into(),
        (Some(Era::Modern), Some(version)) => format!("protocol {version}"),
        (_, Some(version)) => format!("legacy, claims protocol {version}"),
        (_, None) => "legacy".into(),
    };
    table(path, &format!("pass ({era})"), &rows)
}

fn can_mirror(header: &str) -> bool {
    let header = header.to_ascii_lowercase();
    header == "mcp-method" || header == "mcp-name" || header.starts_with("mcp-param-")
}

pub fn refusal(path: &Path, refusal: &Refusal, body: &Body) -> String {
    let mut rows = vec![("why", message(refusal))];
    if let Some((before, after)) =
        refusal.offset().and_then(|at| body.bytes.split_at_checked(at as usize))
    {
        rows.extend(point_at(before, after));
    }
    rows.extend(refusal.allow().map(|methods| ("allowed", methods.to_string())));
    rows.push(("what to do", refusal.reason().advice().to_string()));
    let (status, code, reason) = (refusal.status(), refusal.code(), refusal.reason().name());
    table(path, &format!("refused: {reason} (HTTP {status}, JSON-RPC {code})"), &rows)
}

/// The message without the escapes of JSON.
fn message(refusal: &Refusal) -> String {
    serde_json::from_str(&format!("\"{refusal}\"")).unwrap_or_else(|_| refusal.to_string())
}

/// The place between two parts of the body, with an excerpt of its line and a caret.
fn point_at(before: &[u8], after: &[u8]) -> [(&'static str, String); 3] {
    let line = 1 + memchr::memchr_iter(b'\n', before).count();
    let left = &before[memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)..];
    let right = &after[..memchr::memchr2(b'\r', b'\n', after).unwrap_or(after.len())];
    // Cut between characters.
    let is_start = |byte: &u8| byte & 0xc0 != 0x80;
    let left = &left[left.len().saturating_sub(CONTEXT)..];
    let left = printable(&left[left.iter().position(is_start).unwrap_or(0)..]);
    let overhang = right.iter().skip(CONTEXT).take(3).take_while(|byte| !is_start(byte)).count();
    let right = printable(&right[..right.len().min(CONTEXT + overhang)]);
    [
        ("where", format!("byte {} of the body, on its line {line}", before.len())),
        ("", format!("{left}{right}")),
        ("", format!("{}^", " ".repeat(left.width()))),
    ]
}

fn table(path: &Path, verdict: &str, rows: &[(&str, String)]) -> String {
    let title = format!("{}: {verdict}", path.display());
    let rows = rows.iter().map(|(label, text)| format!("  {label:<11}  {text}"));
    [title].into_iter().chain(rows).map(printable).collect::<Vec<_>>().join("\n")
}
