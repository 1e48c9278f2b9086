//! Requests for tests to start from and to vary.

use crate::reference::Request;

pub const META: &str = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}"#;

/// A POST with no MCP headers.
pub fn post(body: impl Into<Vec<u8>>) -> Request {
    bodiless("POST").with("Content-Type", "application/json").body(body)
}

pub fn bodiless(method: &str) -> Request {
    Request { method: method.into(), headers: Vec::new(), body: Vec::new() }
}

/// A legacy request with the id 7. `params` is the members of an object, without the braces.
pub fn legacy(method: &str, params: &str) -> Request {
    post(format!(r#"{{"jsonrpc":"2.0","id":7,"method":"{method}","params":{{{params}}}}}"#))
}

/// The same in the modern era, without `Mcp-Name`.
pub fn modern(method: &str, params: &str) -> Request {
    legacy(method, format!("{params},{META}").trim_start_matches(','))
        .with("MCP-Protocol-Version", "2026-07-28")
        .with("Mcp-Method", method)
}

/// A modern call without `Mcp-Param-*`.
pub fn call(tool: &str, arguments: &str) -> Request {
    modern("tools/call", &format!(r#""name":"{tool}","arguments":{arguments}"#))
        .with("Mcp-Name", tool)
}

pub fn legacy_call(tool: &str, arguments: &str) -> Request {
    legacy("tools/call", &format!(r#""name":"{tool}","arguments":{arguments}"#))
}

/// A call that passes.
pub fn ping() -> Request {
    call("ping_host", "{}")
}

impl Request {
    /// Adds a header line.
    pub fn with(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.headers.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(found, _)| !found.eq_ignore_ascii_case(name));
        self
    }

    pub fn set(self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.without(name).with(name, value)
    }

    /// Applies the edits of a pass.
    pub fn edited(self, edits: &[(String, Option<String>)]) -> Self {
        edits.iter().fold(self, |request, edit| match edit {
            (name, Some(value)) => request.set(name, value),
            (name, None) => request.without(name),
        })
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Replaces the first `old` in the body.
    #[track_caller]
    pub fn edit(mut self, old: &str, new: impl AsRef<[u8]>) -> Self {
        let at = memchr::memmem::find(&self.body, old.as_bytes()).expect("the text to replace");
        self.body.splice(at..at + old.len(), new.as_ref().iter().copied());
        self
    }
}
