//! Settings, and tools with valid and invalid annotations.

use super::Generator;
use super::json::Member;
use crate::reference::catalog::{SCHEMA_KEYWORDS, SCHEMA_MAP_KEYWORDS};
use crate::reference::{Config, Derive};

/// Twins, keys that mean something elsewhere, and letters whose case is not simple.
const KEYS: [&str; 24] = [
    "region",
    "Region",
    "key",
    "Key",
    "\u{212a}ey",
    "size",
    "ſize",
    "größe",
    "GRÖẞE",
    "ς",
    "Σ",
    "ǅ",
    "𐐨",
    "İd",
    "a.b/c",
    "a\"\\",
    "a",
    "a\0b",
    "",
    "name",
    "_meta",
    "arguments",
    "properties",
    "x-mcp-header",
];

pub struct World {
    pub config: Config,
    pub(super) tools: Vec<(String, Vec<Property>)>,
}

pub(super) struct Property {
    pub key: String,
    pub token: Option<String>,
    /// The `type` that an argument normally has.
    pub kind: &'static str,
    pub children: Vec<Property>,
}

impl Generator {
    pub fn world(&mut self) -> World {
        self.care = 25;
        let long_name = "long_".repeat(self.rng.usize(12..80));
        let names = ["run_query", "run_quer", "Run_Query", "検索", "a b\"", " x", &long_name];
        let mut tools = Vec::new();
        for name in names {
            if !self.one_in(3) {
                tools.push((name.to_owned(), self.properties(3, &mut 0)));
            }
        }
        let definitions: Vec<_> = tools.iter().map(|(name, p)| self.definition(name, p)).collect();

        let rows =
            [("jobs/get", "jobId"), ("jobs/stop", "jobId"), ("x/peek", "uri"), ("k", "Kind")];
        let rows = rows[..self.rng.usize(..=rows.len())].iter();
        let versions = self.pick(&["2026-07-28", "2026-07-28,2027-01-01", "2027-01-01"]);
        let derive = self.pick(&[Derive::Off, Derive::Legacy, Derive::All]);
        let after_rules = derive != Derive::All && self.one_in(5);
        let mirror =
            if !after_rules && self.one_in(3) { self.mirror(&mut tools) } else { String::new() };
        let config = Config {
            versions: versions.split(',').map(String::from).collect(),
            tools: if self.one_in(12) {
                String::new()
            } else {
                format!("[{}]", definitions.join(","))
            },
            reject_unknown_tools: self.pick(&[
                None,
                None,
                None,
                Some(true),
                Some(false),
                Some(false),
            ]),
            derive,
            after_rules,
            mirror,
            body_limit: if self.one_in(10) { 1500 } else { 16 << 20 },
            named_methods: rows.map(|&(method, field)| (method.into(), field.into())).collect(),
        };
        World { config, tools }
    }

    fn properties(&mut self, depth: u32, tokens: &mut u32) -> Vec<Property> {
        let mut keys: Vec<String> = KEYS.map(String::from).into();
        keys.push("long".repeat(self.rng.usize(15..90)));
        // Neighbours in the list are twins, and should often meet.
        keys.rotate_left(self.rng.usize(..KEYS.len()));
        self.rng.shuffle(&mut keys[..8]);
        keys.truncate(if self.slips() { 20 } else { self.rng.usize(..6) });
        keys.into_iter().map(|key| self.property(key, depth, tokens)).collect()
    }

    fn property(&mut self, key: String, depth: u32, tokens: &mut u32) -> Property {
        let nests = depth > 0 && self.one_in(4);
        let marked = if nests { self.slips() } else { !self.one_in(4) };
        *tokens += 1;
        let fresh = format!("{}{}", self.pick(&["P", "Tenant-", "x_", "!#$%&'*+.^`|~"]), tokens);
        let token = self.mostly(&fresh, &["", "a b", "é", "A-B", "a-b", "A_B", "A-B", "A_B"]);
        Property {
            key,
            token: marked.then_some(token),
            kind: if nests {
                "object"
            } else {
                self.pick(&["string", "string", "integer", "boolean"])
            },
            children: if nests { self.properties(depth - 1, tokens) } else { Vec::new() },
        }
    }

    fn definition(&mut self, name: &str, properties: &[Property]) -> String {
        let mut definitions = Vec::new();
        let mut schema = self.schema("object", None, properties, &mut definitions);
        schema.retain(|(keyword, _)| keyword != "$defs");
        schema.push(("$defs".into(), self.object(definitions)));
        let members = vec![
            ("name".into(), self.string(name)),
            ("inputSchema".into(), self.object(schema)),
            ("annotations".into(), self.hints()),
            ("_meta".into(), self.value(2)),
        ];
        self.object(members)
    }

    fn hints(&mut self) -> String {
        let mut members = Vec::new();
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint"] {
            if self.rng.bool() {
                let value = self.rng.bool().to_string();
                members.push((hint.into(), self.mostly(&value, &["null", "1", r#""true""#])));
            }
        }
        self.object(members)
    }

    fn schema(
        &mut self,
        kind: &str,
        token: Option<&str>,
        properties: &[Property],
        definitions: &mut Vec<Member>,
    ) -> Vec<Member> {
        let mut members = self.typed(kind, definitions);
        if let Some(token) = token {
            members.push(("x-mcp-header".into(), self.string(token)));
        }
        if kind == "object" {
            let schemas = properties.iter().map(|p| {
                let schema = self.schema(p.kind, p.token.as_deref(), &p.children, definitions);
                (p.key.clone(), self.object(schema))
            });
            let schemas = schemas.collect();
            members.push(("properties".into(), self.object(schemas)));
        }
        if self.slips() {
            let token = self.pick(&["Stray", "A-B"]);
            let stray = format!(r#"{{"type":"string","x-mcp-header":"{token}"}}"#);
            members.push(match self.rng.u8(..3) {
                0 => (self.pick(&SCHEMA_KEYWORDS).into(), stray),
                1 => (self.pick(&SCHEMA_MAP_KEYWORDS).into(), format!(r#"{{"a":{stray}}}"#)),
                _ => (
                    self.pick(&["default", "const", "enum", "examples"]).into(),
                    format!("[{stray}]"),
                ),
            });
        }
        members
    }
}
