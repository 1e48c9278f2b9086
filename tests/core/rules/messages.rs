//! What a refusal says.

use mcp_header_guard::{
    Annotation, Catalog, Definition, Guard, ParamType, ParamTypes, Reason, Settings,
};

use crate::prelude::*;
use crate::rig::{stream, whole};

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
        (query(r#"{"\u0072egion":1}"#), "'region' must be written without backslash escapes"),
        (call("other", "{}"), "'other' is not in the guard's catalog"),
        (call("other", "{}"), "must refresh the catalog, or set unknown_tools to pass"),
        (two_lies, "Mcp-Param-Region was not sent, but the body has 'first'"),
    ] {
        let message = rig.agree(&request, &[]).error()["message"].to_string();
        assert!(message.contains(detail), "{message}");
    }
}

/// Asserts the message of a `value_not_mirrorable`, less its summary, and its subject.
#[track_caller]
fn assert_invalid(rig: &Rig, request: Request, text: &str, subject: &str) {
    let answer = rig.examine(&request);
    let source =
        if subject.starts_with("arguments") { "".into() } else { format!(" (for {subject})") };
    assert_eq!(answer.error()["message"], format!("Invalid value: {text}{source}"));
    assert_eq!(answer.reason, Some(Reason::ValueNotMirrorable));
    assert_eq!(answer.subject.as_deref(), Some(subject));
}

#[test]
fn an_invalid_argument_is_named_with_what_it_must_be() {
    const IN_RANGE: &str = "an integer from -9007199254740991 to 9007199254740991";
    const PLAIN: &str = "an integer in plain digits, with no fraction or exponent";
    let rig = Rig::default();
    let too_long = format!("\"{}\"", "x".repeat(8193));
    for (key, value, demand) in [
        ("shard", "9007199254740992", format!("be {IN_RANGE}, but is 9007199254740992")),
        ("shard", r#""-9007199254740992""#, format!("be {IN_RANGE}, but is -9007199254740992")),
        ("shard", "1.5", format!("be {PLAIN}, but is 1.5")),
        ("shard", "1e16", format!("be {PLAIN}, but is 1e16")),
        ("shard", "42.00000000000000", format!("be {PLAIN}, but is 42.00000000000000")),
        ("shard", r#""007""#, "be an integer, but is the string '007'".into()),
        ("shard", "true", "be an integer, but is true".into()),
        ("dry_run", r#""yes""#, "be a boolean, but is the string 'yes'".into()),
        ("dry_run", "1", "be a boolean, but is 1".into()),
        ("region", "1.5", "be a string, but is 1.5".into()),
        ("region", "{}", "be a string, not an object or an array".into()),
        ("shard", "[1]", "be an integer, not an object or an array".into()),
        ("region", r#""a\ud800""#, "be valid Unicode, but has a lone surrogate".into()),
        ("region", &too_long, "have at most 8192 bytes, or 6135 if it needs Base64".into()),
    ] {
        let header = match key {
            "shard" => "Mcp-Param-Shard",
            "region" => "Mcp-Param-Region",
            _ => "Mcp-Param-Dry-Run",
        };
        let arguments = format!(r#"{{"{key}":{value}}}"#);
        let sent = call("run_query", &arguments).with(header, "1");
        for request in [sent, call("run_query", &arguments), legacy_call("run_query", &arguments)] {
            assert_invalid(&rig, request, &format!("arguments.{key} must {demand}"), header);
        }
    }
}

#[test]
fn an_invalid_value_is_named_by_its_path() {
    let rig = Rig::default();
    let needs_base64 = format!(r#""uri":"{}""#, "é".repeat(3068));
    for (request, text, subject) in [
        (call("deploy", "[]"), "arguments must be an object", "arguments"),
        (call("deploy", r#""{}""#), "arguments must be an object", "arguments"),
        (
            call("deploy", r#"{"target":7}"#),
            "arguments.target must be an object",
            "arguments.target",
        ),
        (
            call("deploy", r#"{"target":{"zone":[]}}"#),
            "arguments.target.zone must be a string, not an object or an array",
            "Mcp-Param-Zone",
        ),
        (
            call("deploy", r#"{"größe":"x"}"#),
            "arguments.größe must be an integer, but is the string 'x'",
            "Mcp-Param-Size",
        ),
        (
            legacy("resources/read", &needs_base64),
            "params.uri must have at most 8192 bytes, or 6135 if it needs Base64",
            "Mcp-Name",
        ),
        (
            legacy("ping ", ""),
            "method must be printable ASCII with no space at either end, but is 'ping '",
            "Mcp-Method",
        ),
    ] {
        assert_invalid(&rig, request, text, subject);
    }
}

#[test]
fn each_set_of_types_is_put_in_words_and_a_long_path_is_cut() {
    let [string, integer, boolean] =
        [ParamType::String, ParamType::Integer, ParamType::Boolean].map(ParamTypes::of);
    let key = "k".repeat(60);
    for (types, words) in [
        (ParamTypes::NONE, "null or left out"),
        (string.union(integer), "a string or an integer"),
        (string.union(boolean), "a string or a boolean"),
        (integer.union(boolean), "an integer or a boolean"),
        (ParamTypes::ALL, "a string, an integer or a boolean"),
    ] {
        let (path, mut memory) = ([&*key], [0; 999]);
        let annotations = [Annotation::of_types("A", &path, types)];
        let catalog = Catalog::build(&[Definition::new("t", &annotations)], &mut memory).unwrap();
        let request = call("t", &format!(r#"{{"{key}":[]}}"#));
        let error = whole(&Guard::new(Settings::default(), catalog), &request).error();
        let expected = format!(" arguments.{}... must be {words}, not an", &key[..54]);
        assert!(error["message"].as_str().unwrap().contains(&expected), "{error}");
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
