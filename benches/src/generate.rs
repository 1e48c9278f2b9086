//! Makes a corpus from a seed.

use std::fmt::Write;

use fastrand::Rng;

use crate::corpus::Shape;
use crate::request::Request;

const KIB: usize = 1024;
const VERSION: &str = "2026-07-28";
const REGION: &str = "eu-west4";
const WORDS: [&str; 16] = [
    "ledger",
    "queue",
    "tenant",
    "retry",
    "schema",
    "invoice",
    "shard",
    "cursor",
    "batch",
    "region_id",
    "event",
    "lease",
    "owner",
    "payload",
    "job",
    "snapshot",
];

/// JSON that keeps its members in order, so that it can be shuffled and laid out.
#[derive(Clone)]
enum Json {
    Token(String),
    Object(Vec<(&'static str, Json)>),
}

use Json::{Object, Token};

fn string(text: &str) -> Json {
    Token(serde_json::Value::from(text).to_string())
}

#[derive(Clone, Copy)]
enum Layout {
    Compact,
    Spaced,
    Indented(usize),
}

impl Json {
    fn text(&self, layout: Layout) -> String {
        let members = match self {
            Token(token) => return token.clone(),
            Object(members) if members.is_empty() => return "{}".into(),
            Object(members) => members,
        };
        let line = |level: usize| format!("\n{}", "  ".repeat(level));
        let (inner, open, comma, colon, close) = match layout {
            Layout::Compact => (layout, String::new(), ",".into(), ":", String::new()),
            Layout::Spaced => (layout, String::new(), ", ".into(), ": ", String::new()),
            Layout::Indented(level) => (
                Layout::Indented(level + 1),
                line(level + 1),
                format!(",{}", line(level + 1)),
                ": ",
                line(level),
            ),
        };
        let members: Vec<_> = members
            .iter()
            .map(|(key, value)| format!("\"{key}\"{colon}{}", value.text(inner)))
            .collect();
        format!("{{{open}{}{close}}}", members.join(&comma))
    }

    fn shuffle(&mut self, rng: &mut Rng) {
        if let Object(members) = self {
            rng.shuffle(members);
            members.iter_mut().for_each(|(_, value)| value.shuffle(rng));
        }
    }
}

type Members = Vec<(&'static str, Json)>;

fn message(id: Json, call: Option<(&str, Members)>, meta_first: bool) -> Json {
    let capabilities = call.iter().map(|_| ("sampling", Object(vec![("tools", Object(vec![]))])));
    let meta = Object(vec![
        ("io.modelcontextprotocol/protocolVersion", string(VERSION)),
        (
            "io.modelcontextprotocol/clientInfo",
            Object(vec![("name", string("bench-client")), ("version", string("3.2.1"))]),
        ),
        ("io.modelcontextprotocol/clientCapabilities", Object(capabilities.collect())),
    ]);
    let method = if call.is_some() { "tools/call" } else { "tools/list" };
    let mut params = call.map_or(vec![], |(tool, mut arguments)| {
        arguments.insert(0, ("region", string(REGION)));
        vec![("name", string(tool)), ("arguments", Object(arguments))]
    });
    params.insert(if meta_first { 0 } else { params.len() }, ("_meta", meta));
    Object(vec![
        ("jsonrpc", string("2.0")),
        ("id", id),
        ("method", string(method)),
        ("params", Object(params)),
    ])
}

fn request(tool: Option<&str>, body: &str) -> Request {
    let mut headers = vec![("MCP-Protocol-Version", VERSION), ("Mcp-Method", "tools/list")];
    if let Some(tool) = tool {
        headers[1].1 = "tools/call";
        headers.extend([("Mcp-Name", tool), ("Mcp-Param-Region", REGION)]);
    }
    Request::new(&headers, body.as_bytes())
}

/// A call of `tool` with true headers. `argument` is the raw text of one argument's value, and
/// may go on with more members.
pub fn call(tool: &str, argument: &str) -> Request {
    let message =
        message(Token("1".into()), Some((tool, vec![("input", Token(argument.into()))])), false);
    request(Some(tool), &message.text(Layout::Compact))
}

/// Makes items until they fill about `len` bytes.
fn fill(len: usize, separator: &str, mut item: impl FnMut() -> String) -> String {
    let mut text = item();
    while text.len() < len {
        text.push_str(separator);
        text.push_str(&item());
    }
    text
}

fn word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

fn words(rng: &mut Rng, count: usize) -> Vec<&'static str> {
    (0..count).map(|_| word(rng)).collect()
}

fn record(rng: &mut Rng) -> Members {
    let decimal = |rng: &mut Rng, scale: f64, places: usize| {
        Token(format!("{:.places$}", (rng.f64() - 0.4) * scale))
    };
    let (digits, labels) = (rng.u32(2..8), rng.usize(..3));
    vec![
        ("key", Token(rng.u32(..10_u32.pow(digits)).to_string())),
        ("code", string(&format!("{}-{}", word(rng), rng.u16(..9999)))),
        ("count", Token(rng.u8(..).to_string())),
        ("total", decimal(rng, 900.0, 2)),
        ("closed", Token(rng.bool().to_string())),
        ("memo", if rng.bool() { Token("null".into()) } else { string(&words(rng, 2).join(" ")) }),
        ("labels", Token(serde_json::Value::from(words(rng, labels)).to_string())),
        ("at", Object(vec![("x", decimal(rng, 150.0, 4)), ("y", decimal(rng, 300.0, 4))])),
    ]
}

fn records(rng: &mut Rng, len: usize) -> Json {
    Token(format!("[{}]", fill(len, ",", || Object(record(rng)).text(Layout::Compact))))
}

fn source_line(rng: &mut Rng) -> String {
    let (a, b, c) = (word(rng), word(rng), word(rng));
    let line = match rng.u8(..6) {
        0 => format!("fn {a}_{b}({c}: &str) {{"),
        1 => format!("let {a} = {b}.get(\"{c}\")?;"),
        2 => format!("println!(\"{a}:\\t{{{b}}}\\n\");"),
        3 => format!("let {a} = Regex::new(r\"\\d+\\.{b}\");"),
        4 => "}".into(),
        _ => String::new(),
    };
    "\t".repeat(rng.usize(..3)) + &line
}

fn sentence(rng: &mut Rng) -> String {
    let characters: String =
        (0..rng.usize(4..20)).map(|_| rng.char('\u{4e00}'..='\u{9fa5}')).collect();
    let end = match rng.u8(..100) {
        0 => "\u{1f680}",
        1..7 => " API ",
        7..15 => "。\n",
        _ => "，",
    };
    characters + end
}

fn ascii_only(text: &str) -> Json {
    let mut escaped = String::new();
    for unit in string(text).text(Layout::Compact).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) => escaped.push(byte.into()),
            Err(_) => _ = write!(escaped, "\\u{unit:04x}"),
        }
    }
    Token(escaped)
}

fn mixed_call(rng: &mut Rng) -> Request {
    let mut arguments = record(rng);
    rng.shuffle(&mut arguments);
    arguments.truncate(rng.usize(1..5));
    let count = rng.usize(1..13);
    arguments.push(("statement", string(&words(rng, count).join(" "))));
    let id = if rng.bool() {
        Token(rng.u16(..).to_string())
    } else {
        string(&format!("{:016x}", rng.u64(..)))
    };
    let mut message = message(id, Some(("execute_sql", arguments)), true);
    message.shuffle(rng);
    request(
        Some("execute_sql"),
        &message.text(if rng.u8(..4) == 0 { Layout::Spaced } else { Layout::Compact }),
    )
}

/// Small calls, source code, records, Chinese text, a blob and a vector, with `_meta` first and
/// last.
pub fn shapes() -> Vec<Shape> {
    let rng = &mut Rng::with_seed(7);
    let query = vec![
        ("statement", string("UPDATE jobs SET state = 'done' WHERE id = 4711")),
        ("rows", Token("25".into())),
    ];
    let chinese = fill(64 * KIB, "", || sentence(rng));
    let mut blob = vec![0; 768 * KIB];
    rng.fill(&mut blob);
    let vector =
        Token(format!("[{}]", fill(64 * KIB, ",", || format!("{:.9}", (rng.f64() - 0.5) / 8.0))));
    let calls = [
        ("call", "execute_sql", query.clone()),
        ("pretty", "execute_sql", query),
        ("code4k", "write_file", vec![("text", string(&fill(3500, "\n", || source_line(rng))))]),
        ("rows64k", "insert_rows", vec![("records", records(rng, 64 * KIB))]),
        ("cjk64k", "translate", vec![("text", string(&chinese))]),
        ("cjkesc", "translate", vec![("text", ascii_only(&chinese))]),
        (
            "blob1m",
            "upload",
            vec![("bytes", string(&base64_simd::STANDARD.encode_to_string(blob)))],
        ),
        ("nums64k", "vector_search", vec![("embedding", vector)]),
        ("rows1m", "insert_rows", vec![("records", records(rng, KIB * KIB))]),
    ];

    let mut shapes = Vec::new();
    for (name, call) in [("list", None)]
        .into_iter()
        .chain(calls.map(|(name, tool, members)| (name, Some((tool, members)))))
    {
        let layout = if name == "pretty" { Layout::Indented(0) } else { Layout::Compact };
        for place in ["first", "last"] {
            let body = message(Token("42".into()), call.clone(), place == "first").text(layout);
            let requests = vec![request(call.as_ref().map(|&(tool, _)| tool), &body)];
            shapes.push(Shape { name: format!("{name}.{place}"), requests });
        }
    }
    shapes
        .push(Shape { name: "mix".into(), requests: (0..2048).map(|_| mixed_call(rng)).collect() });
    shapes
}
