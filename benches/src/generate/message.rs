//! The envelope around a call's arguments, and the headers that go with it.

use super::json::Json::{self, Object};
use super::json::{Layout, Members, string, token};
use crate::request::Request;

const VERSION: &str = "2026-07-28";
const LEGACY_VERSION: &str = "2025-11-25";
const REGION: &str = "eu-west4";

/// A `tools/call`, or a `tools/list` if it has no tool.
#[derive(Clone)]
pub struct Message {
    pub tool: Option<&'static str>,
    pub id: Json,
    /// With the mirrored `region`.
    pub arguments: Members,
    pub meta: Members,
    pub is_meta_first: bool,
    /// The TypeScript SDK writes `jsonrpc` and `id` last. The others write them first.
    pub is_id_last: bool,
    is_legacy: bool,
}

impl Message {
    pub fn list() -> Self {
        Self::new(None, vec![], vec![])
    }

    pub fn call(tool: &'static str, mut arguments: Members) -> Self {
        arguments.insert(0, ("region", string(REGION)));
        let capabilities = vec![("sampling", Object(vec![("tools", Object(vec![]))]))];
        Self::new(Some(tool), arguments, capabilities)
    }

    fn new(tool: Option<&'static str>, arguments: Members, capabilities: Members) -> Self {
        let client = vec![("name", string("bench-client")), ("version", string("3.2.1"))];
        let meta = vec![
            ("io.modelcontextprotocol/protocolVersion", string(VERSION)),
            ("io.modelcontextprotocol/clientInfo", Object(client)),
            ("io.modelcontextprotocol/clientCapabilities", Object(capabilities)),
        ];
        let (is_meta_first, is_id_last, is_legacy) = (false, false, false);
        Self { tool, id: token(42), arguments, meta, is_meta_first, is_id_last, is_legacy }
    }

    /// The same as a client of an earlier revision sends it, with no mirrored headers.
    pub fn legacy(self) -> Self {
        Self { meta: vec![], is_legacy: true, ..self }
    }

    fn method(&self) -> &'static str {
        if self.tool.is_some() { "tools/call" } else { "tools/list" }
    }

    pub fn json(&self) -> Json {
        let mut params = self.tool.map_or(vec![], |tool| {
            vec![("name", string(tool)), ("arguments", Object(self.arguments.clone()))]
        });
        if !self.meta.is_empty() {
            let place = if self.is_meta_first { 0 } else { params.len() };
            params.insert(place, ("_meta", Object(self.meta.clone())));
        }
        let mut members = vec![
            ("jsonrpc", string("2.0")),
            ("id", self.id.clone()),
            ("method", string(self.method())),
            ("params", Object(params)),
        ];
        members.rotate_left(if self.is_id_last { 2 } else { 0 });
        Object(members)
    }

    pub fn request(&self, layout: Layout) -> Request {
        self.request_with(&self.json().text(layout))
    }

    /// Its headers, with a body that spells it in some other way.
    pub fn request_with(&self, body: &str) -> Request {
        if self.is_legacy {
            return Request::new(&[("MCP-Protocol-Version", LEGACY_VERSION)], body.as_bytes());
        }
        let mut headers = vec![("MCP-Protocol-Version", VERSION), ("Mcp-Method", self.method())];
        if let Some(tool) = self.tool {
            headers.extend([("Mcp-Name", tool), ("Mcp-Param-Region", REGION)]);
        }
        Request::new(&headers, body.as_bytes())
    }
}
