//! The slowest bodies that we know how to make. Each repeats one piece to any length.

use mcp_header_guard::{Annotation, Definition, Guard, ParamType, Settings};

use crate::guard_for;
use crate::request::Request;

/// A guard whose tool has many keys of one length, and one beyond ASCII, which must be folded.
pub fn guard() -> Guard<'static> {
    let names: Vec<_> = (0..30)
        .map(|index| format!("p{index:02}"))
        .chain(["region".into(), "größe".into()])
        .collect();
    let tokens: Vec<_> = (0..names.len()).map(|index| format!("H{index}")).collect();
    let paths: Vec<_> = names.iter().map(|name| [name.as_str()]).collect();
    let annotations: Vec<_> = tokens
        .iter()
        .zip(&paths)
        .map(|(token, path)| Annotation::new(token, path, ParamType::String))
        .collect();
    guard_for(&[Definition::new("t", &annotations)], Settings::default())
}

/// Each body's name, and a request with about `len` bytes of it.
pub fn requests(len: usize) -> Vec<(&'static str, Request)> {
    let fill = |piece: &str| piece.repeat(len / piece.len());
    let request = |top: &str, arguments: &str| {
        let version = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28""#;
        let params =
            format!(r#""name":"t","_meta":{{{version}}},"arguments":{{{arguments}"z":0}}"#);
        // The space in front keeps the body from being skimmed, which would be faster.
        let body = format!(
            r#" {{{top}"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{{params}}}}}"#
        );
        let headers = [
            ("MCP-Protocol-Version", "2026-07-28"),
            ("Mcp-Method", "tools/call"),
            ("Mcp-Name", "t"),
        ];
        Request::new(&headers, body.as_bytes())
    };
    let at_top = |member: &str| request(&fill(member), "");
    let in_arguments = |member: &str| request("", &fill(member));
    let elements = |element: &str| request("", &format!(r#""a":[{}0],"#, fill(element)));
    let edge = format!(r#""a":{}{}0{},"#, "[".repeat(13), fill("[],"), "]".repeat(13));
    vec![
        ("deep brackets", elements(&format!("{}{},", "[".repeat(1000), "]".repeat(1000)))),
        ("brackets at the stack's edge", request("", &edge)),
        ("white space before a value", request("", &format!(r#""region":{}null,"#, fill(" ")))),
        ("digits", request("", &format!(r#""region":{},"#, fill("7")))),
        ("every kind of token", elements(r#"-1.5e3,true,"é\u00e9",{},"#)),
        ("empty keys", at_top(r#""":0,"#)),
        ("duplicate keys", at_top(r#""id":0,"#)),
        ("look-alike keys", at_top(r#""ID":0,"#)),
        ("escaped keys", at_top(r#""\n":0,"#)),
        ("keys of many escapes", at_top(&format!(r#""{}":0,"#, r"\n".repeat(60)))),
        ("escaped look-alikes", at_top(r#""I\u0044":0,"#)),
        ("keys with a NUL", at_top(r#""id\u0000":0,"#)),
        ("long keys", at_top(&format!(r#""{}\n":0,"#, "k".repeat(60)))),
        ("keys beyond ASCII", at_top(r#""é":0,"#)),
        ("keys like annotated ones", in_arguments(r#""q00":0,"#)),
        ("keys to fold", in_arguments(r#""ö":0,"#)),
        ("long keys to fold", in_arguments(&format!(r#""{}":0,"#, "Ж".repeat(30)))),
        ("look-alikes to fold", in_arguments(r#""GRÖßE":0,"#)),
    ]
}
