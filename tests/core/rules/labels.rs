//! What a verdict says of its request for replies, policies and logs. The rig compares it with the
//! reference in every test.

use mcp_header_guard::{Catalog, Definition, Guard, Hints, Settings, UnknownTools};

use crate::prelude::*;
use crate::reference::json::Json;
use crate::rig::stream;

fn with_id(request: Request, id: &str) -> Request {
    request.edit(r#""id":7"#, format!(r#""id":{id}"#))
}

#[test]
fn the_id_of_a_pass_is_a_printable_token_of_the_same_value() {
    let rig = Rig::default();
    let (widest, widest_shown) = ("\x7f".repeat(254), r"\u007f".repeat(254));
    for (id, token) in [
        ("-1.50E+3", "-1.50E+3"),
        (r#""""#, r#""""#),
        (r#""\",\"result\":{}""#, r#""\",\"result\":{}""#),
        (r#""\r\nX: $host %s %[src]""#, r#""\r\nX: $host %s %[src]""#),
        ("\"é😀\u{2028}\x7f\"", r#""\u00e9\ud83d\ude00\u2028\u007f""#),
        (r#""\\é\ud800""#, r#""\\\u00e9\ud800""#),
        (&format!("\"{widest}\""), &format!("\"{widest_shown}\"")),
    ] {
        assert_eq!(Json(id).string(), Json(token).string());
        for request in [ping(), legacy_call("run_query", r#"{"region":"é"}"#)] {
            assert_eq!(rig.examine(&with_id(request, id)).labels.id.as_deref(), Some(token));
        }
    }
}

#[test]
fn a_pass_has_no_id_that_a_reply_could_not_repeat() {
    let rig = Rig::default();
    for request in [
        with_id(ping(), &"7".repeat(257)),
        with_id(ping(), &format!("\"{}\"", "x".repeat(255))),
        ping().edit(r#""id":7,"#, ""),
        post(r#"{"jsonrpc":"2.0","id":{"a":"\""},"result":1}"#),
        post(r#"{"jsonrpc":"2.0","id":null,"error":1}"#),
        bodiless("GET"),
    ] {
        let answer = rig.examine(&request);
        assert_eq!((answer.code(), answer.labels.id), (None, None), "{request:?}");
    }
}

#[test]
fn only_a_call_has_a_tool_and_hints() {
    let harmless = Hints { read_only: true, destructive: false };
    let (tools, mut memory) = ([Definition::new("read", &[]).with_hints(harmless)], [0; 256]);
    let settings = Settings::default().unknown_tools(UnknownTools::Pass);
    let guard = Guard::new(settings, Catalog::build(&tools, &mut memory).unwrap());
    let mut storage = vec![0; guard.storage_len()];
    let worst = Hints { read_only: false, destructive: true };
    for (request, tool, hints, is_listed) in [
        (call("read", "{}"), Some("read"), Some(harmless), true),
        (legacy_call("é", "{}"), Some("=?base64?w6k=?="), Some(worst), false),
        (legacy("prompts/get", r#""name":"read""#), None, None, false),
        (legacy("ping", r#""name":"read""#).with("Mcp-Name", "read"), None, None, false),
        (
            bodiless("GET").with("Mcp-Method", "tools/call").with("Mcp-Name", "read"),
            None,
            None,
            false,
        ),
    ] {
        let pass = stream(&guard, &request, &[], &mut storage).unwrap();
        assert_eq!((pass.tool(), pass.hints(), pass.is_listed()), (tool, hints, is_listed));
    }
}

#[test]
fn a_refusal_shows_the_body_s_method_tool_and_id_and_no_other_value() {
    let rig = Rig::default();
    let (long, cut) = ("9".repeat(200), "9".repeat(64) + "...");
    let secret = legacy("resources/read", r#""uri":"secret","name":"secret""#);
    for (request, expected) in [
        (ping().set("Mcp-Name", "lie").set("Mcp-Method", "lie"), ["tools/call", "ping_host", "7"]),
        (secret.with("Mcp-Name", "lie"), ["resources/read", "", "7"]),
        (
            with_id(legacy_call(r#"\"\n\u001b[2Jé"#, "{}"), "\"a b\u{202e}\""),
            ["tools/call", r#"\"\u000a\u001b[2J\u00e9"#, r#""a b\u202e""#],
        ),
        (with_id(legacy_call(&long, "{}"), &long), ["tools/call", &cut, &cut]),
        (legacy(r"a\r\nb", ""), [r"a\u000d\u000ab", "", "7"]),
        (ping().edit(r#""name""#, r#""Name":"x","name""#), ["tools/call", "", "7"]),
        (ping().edit("{", r#"{"method":"x","id":1,"#), ["", "", ""]),
        (ping().edit("}}}", "}}"), ["", "", ""]),
    ] {
        let answer = rig.examine(&request);
        assert!(answer.code().is_some(), "{request:?}");
        let labels = [answer.labels.method, answer.labels.tool, answer.labels.id];
        assert_eq!(labels.map(Option::unwrap_or_default), expected);
    }
}
