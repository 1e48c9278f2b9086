//! What all peers share: finding the headers and the tool, and comparing.

use std::hint::black_box;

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
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Expected<'_>) -> Option<bool>;
}

/// What the headers say of a body.
pub struct Expected<'a> {
    pub values: Values<'a>,
    /// A legacy call has no mirrored headers. The peers must find their values, but are spared
    /// the tool's look-up and the writing of the headers.
    pub is_legacy: bool,
}

impl Expected<'_> {
    /// How many of the values a body must have.
    pub fn count(&self) -> usize {
        let Values { name, argument, .. } = self.values;
        if self.is_legacy { 4 } else { 3 + name.iter().count() + argument.iter().count() }
    }

    /// Whether one value of a body will do, where `sent` is that of its header.
    pub fn accepts_one(&self, sent: Option<&[u8]>, found: &[u8]) -> bool {
        sent.map_or_else(|| self.is_legacy && !black_box(found).is_empty(), |sent| sent == found)
    }

    pub fn accepts(&self, found: Values<'_>) -> bool {
        if !self.is_legacy {
            return found == self.values;
        }
        let derived = black_box([found.method, found.name, found.argument]);
        found.jsonrpc == self.values.jsonrpc && found.version.is_none() && !derived.contains(&None)
    }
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
    let is_legacy = match expected.version {
        Some(b"2026-07-28") => false,
        Some(b"2025-11-25") => true,
        _ => return false,
    };
    if is_legacy {
        (argument, expected.version) = ("region", None);
    }
    let expected = Expected { values: expected, is_legacy };
    content_type == Some(b"application/json")
        && parser.matches(request.body(), argument, &expected) == Some(true)
}
