//! `tools lint`: shows a catalog's headers, and what is wrong or risky about its annotations.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use mcp_header_guard::{ListedAnnotation, ListedTool, ParamType, ToolList};

use crate::terminal::{self, printable};
use crate::{Status, options};

/// What a browser's MCP client sends to any server, in either era.
const STANDARD_HEADERS: &str = "Authorization, Content-Type, Last-Event-ID, \
    MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id";

const KEYWORD: &str = r#""x-mcp-header""#;

/// Shows each tool's headers, and each invalid or risky annotation
#[derive(clap::Args)]
pub struct Args {
    /// The catalog, or - for standard input
    file: PathBuf,

    /// Print only the value for Access-Control-Allow-Headers
    #[arg(long)]
    cors: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let list = options::read_tools(&args.file)?;
    let mut out = io::stdout().lock();
    if args.cors {
        writeln!(out, "{}", allow_list(&list))?;
        list.problems().for_each(terminal::warn);
    } else {
        for line in report(&list) {
            writeln!(out, "{}", printable(line))?;
        }
    }
    Ok(if list.problems().next().is_some() { Status::Refused } else { Status::Success })
}

fn header(annotation: &ListedAnnotation) -> String {
    format!("Mcp-Param-{}", annotation.token())
}

fn allow_list(list: &ToolList) -> String {
    let headers = list.tools().iter().flat_map(ListedTool::annotations).map(header);
    let distinct: BTreeMap<_, _> = headers.map(|name| (name.to_ascii_lowercase(), name)).collect();
    distinct.values().fold(STANDARD_HEADERS.into(), |list, name| list + ", " + name)
}

fn report(list: &ToolList) -> Vec<String> {
    let (mut lines, mut warnings) = (Vec::new(), Vec::new());
    for tool in list.tools() {
        let none = if tool.annotations().is_empty() { ": no Mcp-Param-* headers" } else { "" };
        lines.push(format!("{}{none}", tool.name()));
        warnings.extend(misspelled_keyword(tool).map(|key| {
            format!("warning: tool {:?}: {key} is no annotation; write {KEYWORD}", tool.name())
        }));
        for annotation in tool.annotations() {
            let (header, path) = (header(annotation), annotation.path().join("."));
            lines.push(format!("  {header}: {path} ({})", types(annotation)));
            let warn = |risk| format!("warning: tool {:?}, {header}: {risk}", tool.name());
            warnings.extend(risks(annotation, tool).map(warn));
        }
    }
    let errors = list.problems().map(|problem| format!("error: {problem}"));
    let summary = format!(
        "tools: {}, errors: {}, warnings: {}",
        list.tools().len(),
        list.problems().count(),
        warnings.len()
    );
    lines.into_iter().chain(warnings).chain(errors).chain([summary]).collect()
}

fn types(annotation: &ListedAnnotation) -> String {
    let all = [ParamType::String, ParamType::Integer, ParamType::Boolean];
    let allowed = all.into_iter().filter(|&one| annotation.types().contains(one));
    let names: Vec<_> = allowed.map(|one| format!("{one:?}").to_lowercase()).collect();
    if names.is_empty() { "null only".into() } else { names.join(" or ") }
}

/// JSON Schema ignores a keyword that it does not know, and so must the guard.
fn misspelled_keyword(tool: &ListedTool) -> Option<&str> {
    let plain = tool.json().to_ascii_lowercase().replace('_', "-");
    let mut found =
        plain.match_indices(KEYWORD).map(|(at, _)| &tool.json()[at..at + KEYWORD.len()]);
    found.find(|&spelled| spelled != KEYWORD)
}

fn risks(annotation: &ListedAnnotation, tool: &ListedTool) -> impl Iterator<Item = String> {
    let token = annotation.token();
    let odd = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    let dropped = token.contains(odd).then(|| {
        let cure = match token.chars().all(|c| c == '_' || !odd(c)) {
            true => "underscores_in_headers on",
            false => "ignore_invalid_headers off",
        };
        format!("nginx drops this name without `{cure}`; use only letters, digits and -")
    });
    // CGI and WSGI turn `-` into `_`; PHP and proxies' variables do so with other marks too.
    let merged = |token: &str| token.replace(odd, "-").to_ascii_lowercase();
    let mut others = tool.annotations().iter().filter(|other| other.token() != token);
    let twin = others.find(|other| merged(other.token()) == merged(token));
    let twin = twin.map(|twin| format!("CGI, WSGI or a proxy may merge it with {}", header(twin)));
    let default = annotation.has_default().then(|| {
        "the property has a default, which a call gets without sending the header; \
         rules on it must cover its absence"
            .into()
    });
    let escaped = annotation.path().iter().filter_map(|key| escape_risk(key));
    [dropped, twin, default].into_iter().flatten().chain(escaped)
}

/// The guard refuses a call that writes a key of an annotated path with an escape.
fn escape_risk(key: &str) -> Option<String> {
    let cure = "rename it with ASCII letters, digits and _";
    if let Some(c) = key.chars().find(|&c| matches!(c, '"' | ..' ')) {
        return Some(format!(
            "JSON cannot spell the {c:?} in the key {key:?} without an escape, \
             so every call that has the key is refused; {cure}"
        ));
    }
    let (c, serializers) = key.chars().find_map(|c| Some((c, escapers(c)?)))?;
    Some(format!(
        "the {c:?} in the key {key:?} is escaped by {serializers}, \
         and such a call is refused; {cure}"
    ))
}

/// The well-known serializers that escape a character by default, though JSON does not demand it.
fn escapers(character: char) -> Option<&'static str> {
    match character {
        '<' | '>' | '&' => Some("Go, Gson and .NET"),
        '\'' => Some("Gson and .NET"),
        '=' => Some("Gson"),
        '+' | '`' => Some(".NET"),
        '/' => Some("PHP"),
        '\x7f' => Some("Python's json and .NET"),
        '\u{80}'.. => Some("Python's json, PHP and .NET"),
        _ => None,
    }
}
