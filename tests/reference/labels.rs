//! What a verdict says of its request beside the headers, for replies, policies and logs.

use std::collections::BTreeMap;

use super::envelope::{id_to_echo, member};
use super::json::{Json, parse_body};
use super::{Reference, Request, Verdict, http};

/// The bytes of a text that a refusal shows.
const EXCERPT_LEN: usize = 64;

#[derive(Debug, Default, PartialEq)]
pub struct Labels {
    pub id: Option<String>,
    pub method: Option<String>,
    pub tool: Option<String>,
    /// Whether the request passed as a call of a tool that the catalog has.
    pub is_listed: bool,
    pub hints: Option<Hints>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
}

impl Hints {
    /// The specification gives `destructiveHint` a meaning only for a tool that is not read-only.
    fn of(definition: Json) -> Self {
        let hint = |name| Some(definition.get("annotations")?.get(name)?.0);
        let read_only = hint("readOnlyHint") == Some("true");
        Self { read_only, destructive: !read_only && hint("destructiveHint") != Some("false") }
    }
}

/// Reads a JSON array of tools that each have a name.
pub(super) fn hints(tools: &str) -> BTreeMap<Vec<u8>, Hints> {
    let entry = |tool: Json| Some((tool.get("name")?.string()?, Hints::of(tool)));
    Json::parse(tools).unwrap().items().into_iter().filter_map(entry).collect()
}

impl Reference {
    /// None where the rules leave open what a refusal shows.
    pub fn labels(&self, request: &Request, verdict: &Verdict) -> Option<Labels> {
        let (Ok(http::Carries::Message), Ok(body)) =
            (http::check(&self.config, request), parse_body(&request.body))
        else {
            return Some(Labels::default());
        };
        let string = |object, key| member(object, key, &[]).ok().flatten().and_then(Json::string);
        let (id, method) = (id_to_echo(body), string(Some(body), "method"));
        let tool = match method.as_deref() {
            Some(b"tools/call") => string(member(Some(body), "params", &[]).ok()?, "name"),
            _ => None,
        };
        let Verdict::Pass(verified) = verdict else {
            let has_lone_surrogate = |text: &Vec<u8>| str::from_utf8(text).is_err();
            return (!method.iter().chain(&tool).any(has_lone_surrogate)).then(|| Labels {
                id: id.map(|id| shown_id(&id)),
                method: method.as_deref().map(shown),
                tool: tool.as_deref().map(shown),
                ..Labels::default()
            });
        };
        Some(Labels {
            id: id.as_deref().map(printable),
            method: verified.get("mcp-method").cloned(),
            tool: tool.as_ref().map(|_| verified["mcp-name"].clone()),
            hints: tool
                .as_ref()
                .map(|tool| self.hints.get(tool).copied().unwrap_or(Hints::of(Json("{}")))),
            is_listed: tool.is_some_and(|tool| self.tools.contains_key(&tool)),
        })
    }
}

fn shown_id(token: &str) -> String {
    match token.strip_prefix('"') {
        Some(rest) => format!("\"{}\"", shown(&rest.as_bytes()[..rest.len() - 1])),
        None => shown(token.as_bytes()),
    }
}

/// The start of a text, as the inside of a JSON string.
fn shown(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(EXCERPT_LEN)]);
    let escaped = start.replace('\\', r"\\").replace('"', r#"\""#);
    printable(&escaped) + if text.len() > EXCERPT_LEN { "..." } else { "" }
}

fn printable(text: &str) -> String {
    let escaped = |unit| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escaped).collect()
}
