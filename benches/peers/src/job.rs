//! What all peers share: finding the headers and the tool, and comparing.

use rustc_hash::FxHashMap;

use crate::request::Request;

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// The mirrored values, of the headers or of a body.
#[derive(Default, PartialEq)]
pub struct Values<'a> {
    pub jsonrpc: Option<&'a [u8]>,
    pub method: Option<&'a [u8]>,
    pub name: Option<&'a [u8]>,
    pub version: Option<&'a [u8]>,
    pub argument: Option<&'a [u8]>,
}

pub trait Parser {
    /// Whether `body` is valid and has the `expected` values, `argument` naming the last.
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Values<'_>) -> Option<bool>;
}

/// Each tool's annotated argument and its header.
pub struct Catalog(FxHashMap<&'static [u8], (&'static str, &'static [u8])>);

impl Catalog {
    pub fn new() -> Self {
        let tools =
            ["execute_sql", "write_file", "insert_rows", "translate", "upload", "vector_search"];
        Self(
            tools
                .map(|tool| (tool.as_bytes(), ("region", &b"mcp-param-region"[..])))
                .into_iter()
                .collect(),
        )
    }
}

pub fn passes(parser: &mut impl Parser, catalog: &Catalog, request: &Request) -> bool {
    let mut expected = Values { jsonrpc: Some(b"2.0"), ..Values::default() };
    let mut content_type = None;
    for (name, value) in &request.headers {
        if name.eq_ignore_ascii_case(b"mcp-method") {
            expected.method = Some(value);
        } else if name.eq_ignore_ascii_case(b"mcp-name") {
            expected.name = Some(value);
        } else if name.eq_ignore_ascii_case(b"mcp-protocol-version") {
            expected.version = Some(value);
        } else if name.eq_ignore_ascii_case(b"content-type") {
            content_type = Some(&value[..]);
        }
    }
    let mut argument = "";
    if let Some(&(key, header)) = expected.name.and_then(|tool| catalog.0.get(tool)) {
        let line = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(header));
        (argument, expected.argument) = (key, line.map(|(_, value)| &value[..]));
    }
    content_type == Some(b"application/json")
        && expected.version == Some(b"2026-07-28")
        && parser.matches(request.body(), argument, &expected) == Some(true)
}
