//! What a pass and a refusal yield.

use mcp_header_guard::{Era, Reason};

use crate::prelude::*;
use crate::rig::Answer;

const VERSION: &str = "mcp-protocol-version";

#[test]
fn edits() {
    let rig = Rig::default();
    let set = |name: &str, value: &str| vec![(name.to_owned(), Some(value.to_owned()))];
    let shard = |header| call("run_query", r#"{"shard":7}"#).with("Mcp-Param-Shard", header);
    let session =
        bodiless("GET").with("Mcp-Method", "a").with("MCP-NAME", "b").with("Mcp-Session-Id", "c");
    for (request, edits) in [
        (shard("7").with("Mcp-Param-Other", "=?base64?YQ==?="), vec![]),
        (shard("7.0"), set("mcp-param-shard", "7")),
        (ping().set("Mcp-Name", encoded(b"ping_host")), set("mcp-name", "ping_host")),
        (ping().set("Mcp-Name", "ping_host\t"), set("mcp-name", "ping_host")),
        (ping().with(VERSION, "2026-07-28"), set(VERSION, "2026-07-28")),
        (ping().set(VERSION, "2026-07-28,2026-07-28"), set(VERSION, "2026-07-28")),
        (legacy("ping", "").with("Mcp-Name", "a"), set("mcp-method", "ping")),
        (session, vec![("mcp-method".into(), None), ("mcp-name".into(), None)]),
        (bodiless("OPTIONS").with("Mcp-Name", "a"), vec![("mcp-name".into(), None)]),
        (bodiless("HEAD").with("Mcp_Name", "a"), vec![("mcp_name".into(), None)]),
        (bodiless("GET").with("upgrade", "websocket"), vec![("upgrade".into(), None)]),
        (ping().with("UPGRADE", "").with("Upgrade", "h2c"), vec![("upgrade".into(), None)]),
        (ping().with("Upgrade-Insecure-Requests", "1"), vec![]),
    ] {
        assert_eq!(rig.examine(&request).edits, edits, "{request:?}");
    }
}

#[test]
fn era_and_version() {
    let rig = Rig::default();
    for (request, era, version) in [
        (ping(), Some(Era::Modern), Some("2026-07-28")),
        (legacy("ping", "").with(VERSION, "2025-11-25"), Some(Era::Legacy), Some("2025-11-25")),
        (legacy("ping", ""), Some(Era::Legacy), None),
        (bodiless("OPTIONS"), None, None),
        (bodiless("HEAD"), None, None),
        (bodiless("POST").with("Content-Length", "0"), Some(Era::Legacy), None),
    ] {
        let answer = rig.examine(&request);
        assert_eq!((answer.era, answer.version.as_deref()), (era, version));
    }
}

#[test]
fn a_405_says_what_is_allowed() {
    let allow = |derive, request| Rig::deriving(derive).examine(&request).allow;
    assert_eq!(allow(Derive::Off, bodiless("GET")), Some("POST, HEAD, OPTIONS"));
    assert_eq!(
        allow(Derive::Legacy, bodiless("GET").body("a")),
        Some("POST, GET, HEAD, DELETE, OPTIONS")
    );
    assert_eq!(allow(Derive::Legacy, post("")), None);
}

#[test]
fn the_id_is_echoed_byte_for_byte_or_is_null() {
    let rig = Rig::default();
    let echo = |members: &str| {
        let request = post(format!(r#"{{"jsonrpc":"1.0","params":{{"id":1}},{members} }}"#));
        let Verdict::Refusal { id, .. } = rig.examine(&request).verdict else {
            panic!("{members}")
        };
        id
    };
    let (longest_string, longest_number) = (format!("\"{}\"", "é".repeat(127)), "9".repeat(256));
    for id in ["-0", "1.50E+3", r#""""#, r#""\u0041\/\ud800""#, &longest_string, &longest_number] {
        assert_eq!(echo(&format!(r#""\u0069d" : {id}"#)).as_deref(), Some(id));
    }
    for id in [
        "null",
        "true",
        "[1]",
        r#"1,"id":1"#,
        r#"1,"ID":1"#,
        &longest_string.replacen('é', "abc", 1),
        &format!("-{longest_number}"),
    ] {
        assert_eq!(echo(&format!(r#""id":{id}"#)), None, "{id}");
    }
    rig.passes(ping().edit(":7", format!(":{}", "7".repeat(300))));
}

#[test]
fn a_refusal_without_details_has_a_null_id() {
    for &reason in Reason::ALL {
        let answer = Answer::of(Err(reason.into()));
        answer.assert_well_formed();
        assert!(answer.reply.starts_with(r#"{"jsonrpc":"2.0","id":null,"error":"#), "{answer:?}");
    }
}

#[test]
fn each_fault_has_its_reason() {
    let name = |value: &str| ping().set("Mcp-Name", value);
    let tools = r#"[{"name":"ping_host"},{"name":"t","inputSchema":{"properties":{"a":{"x-mcp-header":"A"}}}}]"#;
    let rig = Rig::new(Config { tools: tools.into(), ..Config::default() });
    for (request, reason) in [
        (bodiless("PUT"), "method_not_allowed"),
        (bodiless("POST"), "unsupported_content_type"),
        (ping().with("Content-Encoding", "br"), "unsupported_content_encoding"),
        (ping().with("Connection", "mcp-name"), "hop_by_hop_header"),
        (ping().with("Content-Length", "99999999"), "body_too_large"),
        (post("{"), "invalid_json"),
        (post("[".repeat(1025)), "nesting_too_deep"),
        (post("[]"), "batch"),
        (post("{}"), "invalid_envelope"),
        (ping().edit("{", r#"{"id":1,"#), "duplicate_key"),
        (ping().edit("{", r#"{"ID":1,"#), "look_alike_key"),
        (call("t", r#"{"\u0061":1}"#), "escaped_key"),
        (ping().without("Mcp-Name"), "header_missing"),
        (name("other"), "header_mismatch"),
        (call("t", "{}").with("Mcp-Param-A", "1"), "header_unexpected"),
        (ping().with("Mcp-Name", "ping_host"), "header_repeated"),
        (ping().with("Mcp_Name", "ping_host"), "header_look_alike"),
        (name("=?base64?="), "header_malformed"),
        (name(&"x".repeat(8193)), "header_too_long"),
        (call("t", r#"{"a":[]}"#), "value_not_mirrorable"),
        (legacy("ping", "").with(VERSION, "next"), "unsupported_version"),
        (
            post(r#"{"jsonrpc":"2.0","result":1}"#).with(VERSION, "2026-07-28"),
            "unexpected_response",
        ),
        (ping().edit("_meta", "meta"), "invalid_body_version"),
        (legacy("tools/call", ""), "invalid_name"),
        (call("other", "{}"), "unknown_tool"),
    ] {
        assert_eq!(rig.agree(&request, &[]).reason.map(Reason::name), Some(reason), "{request:?}");
    }
}
