//! Requests of both eras, with the headers that go with their bodies.

use super::catalog::Property;
use super::json::Member;
use super::{Generator, World};
use crate::reference::headers::{canonical, encoded};
use crate::reference::{Derive, Request, VERSION_KEY};

const METHODS: [(&str, &str); 14] = [
    ("prompts/get", "name"),
    ("resources/read", "uri"),
    ("resources/subscribe", "uri"),
    ("resources/unsubscribe", "uri"),
    ("tasks/get", "taskId"),
    ("tasks/update", "taskId"),
    ("tasks/cancel", "taskId"),
    ("tasks/result", "taskId"),
    ("initialize", "protocolVersion"),
    ("jobs/get", "jobId"),
    ("x/peek", "uri"),
    ("k", "Kind"),
    ("tools/list", "name"),
    ("notifications/cancelled", "requestId"),
];

/// The headers that mirror the body, as a conforming client would send them.
type Mirrors = Vec<(String, String)>;

impl Generator {
    pub fn request(&mut self, world: &World) -> Request {
        self.change_style();
        self.exact = world.config.after_rules;
        let derive = world.config.derive;
        let legacy = if derive == Derive::Off { self.slips() } else { self.one_in(3) };
        let version = match legacy {
            true => self.pick(&["2025-03-26", "2025-11-25", "2026-07-27"]).to_owned(),
            false => self.pick(&world.config.versions),
        };
        let version = self.mostly(&version, &["2026-07-29", "2025-11-25", "1999", "draft", ""]);

        let mut mirrors = Mirrors::new();
        let states_version = if legacy { self.one_in(8) } else { !self.one_in(20) };
        let message = self.message(world, states_version.then_some(&version), &mut mirrors);
        // Padding moves every token across the boundaries of the reader's blocks and window.
        let (mark, padding) = match self.simple {
            true => ("", 0),
            false => (self.pick(&["", "", "", "\u{feff}"]), self.pick(&[0, 64, 330])),
        };
        let padding = " ".repeat(self.rng.usize(..=padding));
        let mut body = format!("{mark}{padding}{message}{}", self.gap()).into_bytes();
        if self.slips() {
            self.damage(&mut body);
        }
        let mut method = self.mostly("POST", &["GET", "HEAD", "DELETE", "OPTIONS", "PUT", "post"]);
        if self.one_in(40) {
            body.clear();
            method = self.pick(&["POST", "POST", "GET", "HEAD", "DELETE", "OPTIONS"]).into();
        }

        if (legacy || derive == Derive::All) && !self.one_in(3) && self.is_lax() {
            mirrors.retain(|_| self.one_in(3));
        }
        if !legacy || !self.one_in(4) {
            let repeated = format!("{version}, {version}");
            mirrors.push((
                "MCP-Protocol-Version".into(),
                self.pick(&[&version, &version, &repeated]).clone(),
            ));
        }
        let mut headers = self.http_headers(body.len());
        for (name, value) in mirrors {
            self.send(&name, value, &mut headers);
        }
        self.rng.shuffle(&mut headers);
        Request { method, headers, body }
    }

    fn message(&mut self, world: &World, version: Option<&str>, mirrors: &mut Mirrors) -> String {
        let mut members: Vec<Member> = vec![("jsonrpc".into(), self.string("2.0"))];
        if !self.one_in(8) {
            let id = self.text();
            members.push((
                "id".into(),
                if self.rng.bool() { self.number() } else { self.string(&id) },
            ));
        }
        if self.one_in(25) {
            members.push((self.pick(&["result", "error"]).into(), self.value(2)));
            if self.slips() {
                mirrors.push((self.pick(&["Mcp-Method", "Mcp-Name"]).into(), "ping".into()));
            }
            return self.shaky_object(members);
        }

        let (method, field) =
            if self.one_in(3) { self.pick(&METHODS) } else { ("tools/call", "name") };
        // Without a version in the body, only this method gets far under a modern header.
        let method = if version.is_none() && self.one_in(8) { "initialize" } else { method };
        let mut params = self.params(world, method, field, mirrors);
        if let Some(version) = version {
            let meta = vec![(VERSION_KEY.into(), self.string(version))];
            params.push(("_meta".into(), self.shaky_object(meta)));
        }
        let method = match self.slips() {
            true if self.rng.bool() => self.near(method),
            true => self.mirrored_text(),
            false => method.into(),
        };
        members.push(("method".into(), self.string(&method)));
        members.push(("params".into(), self.shaky_object(params)));
        mirrors.push(("Mcp-Method".into(), method));
        self.shaky_object(members)
    }

    fn params(
        &mut self,
        world: &World,
        method: &str,
        field: &str,
        mirrors: &mut Mirrors,
    ) -> Vec<Member> {
        let known = !world.tools.is_empty() && (method == "tools/call" || self.rng.bool());
        let (name, arguments) = if known && !self.one_in(10) {
            let (name, properties) = &world.tools[self.rng.usize(..world.tools.len())];
            (name.clone(), self.arguments(properties, mirrors))
        } else {
            (self.mirrored_text(), self.value(3))
        };
        mirrors.push(("Mcp-Name".into(), self.header_text(&name)));
        vec![(field.into(), self.string(&name)), ("arguments".into(), arguments)]
    }

    fn arguments(&mut self, properties: &[Property], mirrors: &mut Mirrors) -> String {
        let mut members = Vec::new();
        for property in properties {
            let kind = self.mostly(property.kind, &["string", "integer", "boolean", "object"]);
            let (value, header) = match &*kind {
                _ if self.one_in(6) => continue,
                _ if self.one_in(10) => ("null".into(), self.slips().then(|| "null".into())),
                "object" => (self.arguments(&property.children, mirrors), None),
                _ => {
                    let (value, header) = self.primitive(&kind);
                    (value, Some(header))
                }
            };
            members.push((property.key.clone(), value));
            let name = property.token.as_ref().map(|token| format!("Mcp-Param-{token}"));
            mirrors.extend(name.zip(header));
        }
        self.shaky_object(members)
    }

    /// An argument's JSON text, and its header.
    fn primitive(&mut self, kind: &str) -> (String, String) {
        if kind == "string" {
            let text = self.mirrored_text();
            return (self.string(&text), self.header_text(&text));
        }
        let (value, header) = if kind == "boolean" {
            (self.rng.bool().to_string(), None)
        } else if self.slips() {
            (self.number(), None)
        } else {
            let magnitude = match self.rng.u8(..12) {
                0 => (1 << 53) - self.rng.i64(-1..6),
                1 => self.rng.i64(0..100) * 10i64.pow(self.rng.u32(..15)),
                _ => self.rng.i64(0..1 << 53) >> self.rng.u32(..54),
            };
            let integer = magnitude * self.pick(&[1, 1, -1]);
            let suffix = if self.is_lax() { self.pick(&["", "", "", ".0", ".000"]) } else { "" };
            let suffix = self.mostly(suffix, &[".", ".01", "e0", "0"]);
            (self.spelled(integer), Some(format!("{integer}{suffix}")))
        };
        let header = self.header_text(header.as_ref().unwrap_or(&value));
        (if self.one_in(15) { self.string(&value) } else { value }, header)
    }

    fn mirrored_text(&mut self) -> String {
        match self.rng.u8(..100) {
            // As long as a header can carry, as text or as Base64, give or take a little.
            0 => "x".repeat(self.rng.usize(8190..8195)),
            1 => self.pick(&["é", "a\t"]).to_owned() + &"x".repeat(self.rng.usize(6130..6137)),
            12..15 => self.pick(&["null", " null\n", "Null"]).into(),
            2..12 => self
                .pick(&[
                    "42",
                    "042",
                    "-0",
                    "true",
                    "null",
                    "=?base64?eA==?=",
                    "=?base64?=",
                    "=?base64?",
                ])
                .into(),
            _ => self.text(),
        }
    }

    fn header_text(&mut self, text: &str) -> String {
        match self.rng.u8(..8) {
            _ if self.slips() => text.into(),
            0 if self.is_lax() => encoded(text.as_bytes()),
            _ => canonical(text.as_bytes()),
        }
    }

    /// Adds a header, or after a slip something like it.
    fn send(&mut self, name: &str, value: String, headers: &mut Vec<(String, Vec<u8>)>) {
        let name = self.recased(name);
        let margin = if self.is_lax() { self.pick(&["", "", "", " ", "\t "]) } else { "" };
        let mut bytes = format!("{margin}{value}{margin}").into_bytes();
        if self.slips() {
            let hyphens: Vec<_> = name.match_indices(['-', '_']).collect();
            let (at, old) = self.pick(&hyphens);
            let mut alike = name.clone();
            alike.replace_range(at..=at, if old == "-" { "_" } else { "-" });
            match self.rng.u8(..8) {
                0 => return,
                1 => return headers.push((alike, bytes)),
                2 => headers.push((alike, bytes.clone())),
                3 => headers.push((name.clone(), bytes.clone())),
                4 => headers.push((name.clone(), b"other".into())),
                5 => bytes = self.near(&value).into(),
                _ => self.damage(&mut bytes),
            }
        }
        headers.push((name, bytes));
    }

    fn http_headers(&mut self, length: usize) -> Vec<(String, Vec<u8>)> {
        let parameters = ["", "", "; charset=utf-8", ";CHARSET=\"UTF8\"", "; a=\"b;\\\"\" ;; c=d"];
        let mut content_type = ["application/json", self.pick(&parameters)].concat().into_bytes();
        if self.slips() {
            self.damage(&mut content_type);
        }
        let mut headers = vec![("Content-Type".to_owned(), content_type)];
        for (name, value) in [
            ("Content-Length", self.mostly(&length.to_string(), &["0", "00", ""])),
            ("Content-Encoding", self.mostly("identity", &["gzip", "identity, br"])),
            ("Connection", self.mostly("keep-alive", &["close, MCP-Name", "mcp-param-p1"])),
            ("Mcp-Session-Id", "s1".into()),
            ("Mcp-Param-Undeclared", "=?base64?!?=".into()),
        ] {
            if self.rng.bool() && (!name.starts_with("Mcp-Param") || self.is_lax()) {
                headers.push((self.recased(name), value.into()));
            }
        }
        if self.one_in(20) {
            headers.push((self.recased("Upgrade"), "websocket".into()));
        }
        headers
    }
}
