//! What a refusal says.

use crate::prelude::*;
use crate::rig::stream;

const VERSION: &str = "mcp-protocol-version";

#[test]
fn the_message_names_the_header_and_both_values_and_the_subject_neither() {
    let rig = Rig::default();
    let region = call("run_query", r#"{"region":"in-body"}"#).with("Mcp-Param-Region", "in-header");
    for (request, header) in [
        (ping().set(VERSION, "in-header").edit("2026-07-28", "in-body"), "MCP-Protocol-Version"),
        (modern("in-body", "").set("Mcp-Method", "in-header"), "Mcp-Method"),
        (call("in-body", "{}").set("Mcp-Name", "in-header"), "Mcp-Name"),
        (region, "Mcp-Param-Region"),
    ] {
        let answer = rig.examine(&request);
        let message = answer.error()["message"].to_string();
        assert!(
            [header, "in-header", "in-body"].iter().all(|part| message.contains(part)),
            "{message}"
        );
        assert_eq!(answer.subject.as_deref(), Some(header));
    }
}

#[test]
fn values_in_the_message_are_cut_to_a_fixed_length() {
    let rig = Rig::default();
    for unit in ["x", "é", "😀", r"\\", r"\u0000", r"\ud800"] {
        let reply = |count| {
            let request = call(&unit.repeat(count), "{}").set("Mcp-Name", "\"".repeat(count));
            rig.agree(&request, &[count]).reply
        };
        assert_eq!(reply(1000), reply(2000));
    }
}

#[test]
fn values_in_the_message_are_escaped_and_a_cut_is_marked() {
    let rig = Rig::default();
    let mut storage = vec![0; rig.guard().storage_len()];
    for (name, shown) in [
        (r#"a\"\\\né😀"#.into(), r#"a\"\\\u000a\u00e9\ud83d\ude00"#.into()),
        ("x".repeat(64), "x".repeat(64)),
        ("x".repeat(65), "x".repeat(64) + "..."),
    ] {
        let request = call(&name, "{}").set("Mcp-Name", "n");
        let refusal = stream(rig.guard(), &request, &[], &mut storage).unwrap_err();
        let expected = format!(
            "Header mismatch: Mcp-Name header value 'n' does not match body value '{shown}'"
        );
        assert_eq!((refusal.message(), refusal.to_string()), (&*expected, expected.clone()));
    }
}

#[test]
fn the_message_tells_faults_of_one_reason_apart() {
    let rig = Rig::default();
    let query = |arguments| call("run_query", arguments);
    let two_lies = query(r#"{"shard":1,"region":"first","dry_run":true}"#);
    for (request, detail) in [
        (ping().without("Content-Type"), "Content-Type is missing"),
        (ping().set("Content-Type", "text/plain"), "Content-Type is 'text/plain', not"),
        (ping().with("Content-Type", "application/json"), "sent more than once"),
        (ping().edit(r#""tools/call""#, "7"), "method must be a string"),
        (post(r#"{"jsonrpc":"2.0","method":"m","params":[]}"#), "params must be an object"),
        (ping().edit(":7", ":[]"), "id must be a string or a number"),
        (ping().edit(r#""ping_host""#, "7"), "'ping_host', but params.name is absent"),
        (ping().set("Mcp-Method", "tools/\x01"), "is not printable ASCII"),
        (ping().set("Mcp-Method", "m".repeat(8193)), "Mcp-Method takes more than 8192 bytes"),
        (ping().set(VERSION, "2".repeat(8193)), "Version takes more than 8192 bytes"),
        (ping().set(VERSION, "2".repeat(9000)), "Version takes more than 8192 bytes"),
        (ping().set(VERSION, "2".repeat(8192)), "does not match"),
        (query(r#"{"region":{}}"#), "is an object or an array"),
        (query(r#"{"region":"a\ud800"}"#), "has a lone surrogate after 'a'"),
        (query(r#"{"shard":1.5}"#), "'1.5' for Mcp-Param-Shard is not an integer"),
        (query(r#"{"dry_run":"yes"}"#), "is not of the declared type"),
        (query("7"), "is under a value that is not an object"),
        (two_lies, "Mcp-Param-Region was not sent, but the body has 'first'"),
    ] {
        let message = rig.agree(&request, &[]).error()["message"].to_string();
        assert!(message.contains(detail), "{message}");
    }
}

#[test]
fn the_longest_reply_fits_its_storage() {
    let versions = ('0'..'8').map(|last| format!("{}{last}", "\"".repeat(31))).collect();
    let rig = Rig::new(Config { versions, ..Config::default() });
    let request = legacy("ping", "").with(VERSION, "\"".repeat(99)).edit("7", "7".repeat(256));
    let answer = rig.agree(&request, &[]);
    assert_eq!((answer.code(), answer.reply.len() > 1500), (Some(UNSUPPORTED_VERSION), true));
}
