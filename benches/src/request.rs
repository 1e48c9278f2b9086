//! A request to time. The peers' library includes this file, so both sides agree on its layout.

/// One header line.
pub type Line = (Vec<u8>, Vec<u8>);

/// The room after a body that simdjson may read.
const PADDING: usize = 64;

/// A POST to the MCP endpoint.
#[derive(Clone)]
#[repr(C)]
pub struct Request {
    /// As a client and a proxy would have them.
    pub headers: Vec<Line>,
    padded_body: Vec<u8>,
}

impl Request {
    /// A request with the usual headers, and these as well.
    pub fn new(mcp_headers: &[(&str, &str)], body: &[u8]) -> Self {
        let len = body.len().to_string();
        let usual = [
            ("Host", "mcp.example.com"),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("Content-Length", &len),
        ];
        let headers =
            usual.iter().chain(mcp_headers).map(|&(name, value)| (name.into(), value.into()));
        Self { headers: headers.collect(), padded_body: [body, &[0; PADDING]].concat() }
    }

    /// The body.
    pub fn body(&self) -> &[u8] {
        &self.padded_body[..self.padded_body.len() - PADDING]
    }

    /// The body, to change.
    pub fn body_mut(&mut self) -> &mut [u8] {
        let len = self.body().len();
        &mut self.padded_body[..len]
    }
}
