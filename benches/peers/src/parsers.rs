//! Each parser, used in the fastest way that still validates the whole body.

use std::{mem, ptr, slice};

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta};
use serde::Deserialize;
use simd_json::prelude::ValueIntoString;

use crate::job::{Expected, Parser, VERSION_KEY, Values};

pub struct Simdjson;

#[derive(Clone, Copy)]
#[repr(C)]
struct Text(*const u8, usize);

unsafe extern "C" {
    safe fn simdjson_kernel() -> Text;
    fn simdjson_read(body: Text, argument: Text, out: &mut [Text; 5]) -> bool;
}

impl Simdjson {
    /// Its name with that of its kernel, such as `simdjson/icelake` for AVX-512.
    pub fn name() -> &'static str {
        let Text(start, len) = simdjson_kernel();
        // SAFETY: the text is static.
        let kernel = unsafe { slice::from_raw_parts(start, len) };
        format!("simdjson/{}", kernel.escape_ascii()).leak()
    }
}

impl Parser for Simdjson {
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Expected<'_>) -> Option<bool> {
        let mut out = [Text(ptr::null(), 0); 5];
        let (body, argument) =
            (Text(body.as_ptr(), body.len()), Text(argument.as_ptr(), argument.len()));
        // SAFETY: a request's body is padded, and one thread uses the parser.
        let valid = unsafe { simdjson_read(body, argument, &mut out) };
        let [jsonrpc, method, name, version, argument] = out.map(|Text(start, len)| {
            // SAFETY: a text that is not null lies in the parser's buffer until the next call.
            (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, len) })
        });
        Some(valid && expected.accepts(Values { jsonrpc, method, name, version, argument }))
    }
}

/// A borrowed struct, which has the annotated argument's name compiled in.
#[derive(Deserialize)]
struct Message<'a> {
    jsonrpc: &'a str,
    method: &'a str,
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    name: Option<&'a str>,
    arguments: Option<Arguments<'a>>,
    #[serde(rename = "_meta")]
    meta: Option<Meta<'a>>,
}

#[derive(Deserialize)]
struct Arguments<'a> {
    region: &'a str,
}

#[derive(Deserialize)]
struct Meta<'a> {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<&'a str>,
}

impl<'a> Message<'a> {
    fn values(self) -> Values<'a> {
        let Params { name, arguments, meta } = self.params;
        let argument = arguments.map(|arguments| arguments.region);
        let version = meta.and_then(|meta| meta.version);
        values([Some(self.jsonrpc), Some(self.method), name, version, argument])
    }
}

fn values(texts: [Option<&str>; 5]) -> Values<'_> {
    let [jsonrpc, method, name, version, argument] = texts.map(|text| text.map(str::as_bytes));
    Values { jsonrpc, method, name, version, argument }
}

pub struct Sonic;

impl Parser for Sonic {
    fn matches(&mut self, body: &[u8], _: &str, expected: &Expected<'_>) -> Option<bool> {
        Some(expected.accepts(sonic_rs::from_slice::<Message>(body).ok()?.values()))
    }
}

pub struct SerdeJson;

impl Parser for SerdeJson {
    fn matches(&mut self, body: &[u8], _: &str, expected: &Expected<'_>) -> Option<bool> {
        // It does not check the UTF-8 of strings that it skips.
        let text = simdutf8::basic::from_utf8(body).ok()?;
        Some(expected.accepts(serde_json::from_str::<Message>(text).ok()?.values()))
    }
}

#[derive(Default)]
pub struct SimdJson {
    /// It parses in place, and a proxy must keep the body.
    copy: Vec<u8>,
    buffers: simd_json::Buffers,
    tape: Option<simd_json::Tape<'static>>,
}

impl Parser for SimdJson {
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Expected<'_>) -> Option<bool> {
        body.clone_into(&mut self.copy);
        let mut tape = self.tape.take().unwrap_or_else(simd_json::Tape::null).reset();
        simd_json::fill_tape(&mut self.copy, &mut self.buffers, &mut tape).ok()?;
        let message = tape.as_value();
        let params = message.get("params")?;
        let found = [
            message.get("jsonrpc"),
            message.get("method"),
            params.get("name"),
            params.get("_meta").and_then(|meta| meta.get(VERSION_KEY)),
            params.get("arguments").and_then(|arguments| arguments.get(argument)),
        ];
        let matches = expected.accepts(values(found.map(|value| value?.into_string())));
        self.tape = Some(tape.reset());
        Some(matches)
    }
}

#[derive(Default)]
pub struct Jiter {
    tape: Vec<u8>,
}

impl Parser for Jiter {
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Expected<'_>) -> Option<bool> {
        // It does not check the UTF-8 of strings that it skips.
        simdutf8::basic::from_utf8(body).ok()?;
        let mut walk = Walk {
            jiter: jiter::Jiter::with_tape(body, mem::take(&mut self.tape)),
            argument,
            expected,
        };
        let equal = walk.object(Level::Message)?;
        walk.jiter.finish().ok()?;
        self.tape = walk.jiter.into_tape();
        Some(equal == expected.count())
    }
}

#[derive(Clone, Copy)]
enum Level {
    Message,
    Params,
    Meta,
    Arguments,
}

struct Walk<'a> {
    jiter: jiter::Jiter<'a>,
    argument: &'a str,
    expected: &'a Expected<'a>,
}

impl Walk<'_> {
    /// Counts the values in this object that are as expected.
    fn object(&mut self, level: Level) -> Option<usize> {
        let (sent, mut equal) = (&self.expected.values, 0);
        let mut next = self.jiter.next_object().ok()?;
        while let Some(key) = next {
            equal += match (level, key) {
                (Level::Message, "jsonrpc") => self.string(sent.jsonrpc),
                (Level::Message, "method") => self.string(sent.method),
                (Level::Message, "params") => self.object(Level::Params),
                (Level::Params, "name") => self.string(sent.name),
                (Level::Params, "_meta") => self.object(Level::Meta),
                (Level::Params, "arguments") => self.object(Level::Arguments),
                (Level::Meta, VERSION_KEY) => self.string(sent.version),
                (Level::Arguments, key) if key == self.argument => self.string(sent.argument),
                _ => self.jiter.next_skip().ok().map(|()| 0),
            }?;
            next = self.jiter.next_key().ok()?;
        }
        Some(equal)
    }

    fn string(&mut self, sent: Option<&[u8]>) -> Option<usize> {
        Some(usize::from(self.expected.accepts_one(sent, self.jiter.next_str().ok()?.as_bytes())))
    }
}

/// The official Rust SDK's message type, as its server parses it.
pub struct Rmcp;

impl Parser for Rmcp {
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Expected<'_>) -> Option<bool> {
        let ClientJsonRpcMessage::Request(message) = serde_json::from_slice(body).ok()? else {
            return None;
        };
        let request = &message.request;
        let (name, argument) = match request {
            ClientRequest::CallToolRequest(call) => {
                (Some(&*call.params.name), call.params.arguments.as_ref()?.get(argument)?.as_str())
            }
            _ => (None, None),
        };
        let version = request.get_meta().get(VERSION_KEY).and_then(|version| version.as_str());
        Some(expected.accepts(values([
            Some("2.0"),
            Some(request.method()),
            name,
            version,
            argument,
        ])))
    }
}
