//! Step 5.

use crate::prelude::*;

fn read(uri: &str, header: impl AsRef<[u8]>) -> Request {
    modern("resources/read", &format!(r#""uri":"{uri}""#)).with("Mcp-Name", header)
}

#[test]
fn each_method_has_its_name_field() {
    let rows = [("jobs/get", "jobId"), ("x/peek", "uri")];
    let named_methods = rows.map(|(method, field)| (method.into(), field.into())).into();
    let rig = Rig::new(Config { named_methods, ..Config::default() });
    let params = r#""name":"name","uri":"uri","taskId":"taskId","jobId":"jobId""#;
    let built_in = [
        ("tools/call", "name"),
        ("prompts/get", "name"),
        ("resources/read", "uri"),
        ("tasks/get", "taskId"),
        ("tasks/update", "taskId"),
        ("tasks/cancel", "taskId"),
    ];
    for (method, field) in built_in.into_iter().chain(rows) {
        rig.yields(modern(method, params).with("Mcp-Name", field), "mcp-name", field);
        rig.yields(legacy(method, params), "mcp-name", field);
        rig.refuses(modern(method, params), MISMATCH);
        rig.refuses(modern(method, params).with("Mcp-Name", "other"), MISMATCH);
        rig.refuses(legacy(method, ""), INVALID_PARAMS);
        rig.refuses(legacy(method, &format!(r#""{field}":1"#)).with("Mcp-Name", "1"), MISMATCH);
        rig.refuses(legacy(method, &format!(r#"{params},"{field}":"b""#)), INVALID_REQUEST);
    }
    for (method, field) in [
        ("resources/subscribe", "uri"),
        ("resources/unsubscribe", "uri"),
        ("tasks/result", "taskId"),
    ] {
        rig.yields(legacy(method, params), "mcp-name", field);
        rig.refuses(legacy(method, params).with("Mcp-Name", "other"), MISMATCH);
    }
    for method in [
        "resources/subscribe",
        "tasks/result",
        "tools/cal",
        "tools/calls",
        "Tools/Call",
        "jobs/list",
    ] {
        let request = modern(method, params).with("Mcp-Name", "=?base64?=").with("Mcp-Name", "é");
        assert!(!rig.passes(request).contains_key("mcp-name"));
    }
}

#[test]
fn a_header_is_sent_once_and_has_no_look_alike() {
    let rig = Rig::deriving(Derive::All);
    for (name, value) in [("mcp-method", "tools/call"), ("mcp-name", "ping_host")] {
        let alike = name.replace('-', "_").to_uppercase();
        rig.yields(ping().without(name), name, value);
        rig.refuses(ping().with(name, value), MISMATCH);
        rig.refuses(ping().set(name, format!("{value}, {value}")), MISMATCH);
        rig.refuses(ping().set(name, ""), MISMATCH);
        rig.refuses(ping().with(&alike, value), MISMATCH);
        rig.refuses(ping().without(name).with(&alike, value), MISMATCH);
        rig.passes(ping().with(&format!("{name}s"), "a").with(&format!("x-{name}"), "a"));
    }
}

#[test]
fn a_header_holds_printable_ascii_and_tabs() {
    let rig = Rig::default();
    rig.yields(read(r"a\tb", "a\tb"), "mcp-name", "=?base64?YQli?=");
    rig.yields(read("a  b~", "a  b~"), "mcp-name", "a  b~");
    for (uri, header) in
        [(r"a\u0001", "a\x01"), ("a\x7f", "a\x7f"), (r"a\nb", "a\nb"), ("a", "a\x0b"), ("a", "a\r")]
    {
        rig.refuses(read(uri, header), MISMATCH);
    }
    rig.refuses(read("é", b"\xe9"), MISMATCH);
    rig.refuses(read(" a", " a"), MISMATCH);
    rig.refuses(read(r"\u0061", r"\u0061"), MISMATCH);
}

#[test]
fn values_that_no_header_can_carry() {
    let rig = Rig::default();
    for method in ["é", r"a\tb", r"a\r\nX: 1", " a", "a ", "a\x7f", r"a\ud800"] {
        rig.refuses(legacy(method, ""), MISMATCH);
    }
    rig.refuses(legacy(r"a\tb", "").with("Mcp-Method", "a\tb"), MISMATCH);
    for name in [r"\ud83d", r"\ude00", r"\ud83da", r"\ude00\ud83d", r"\ud83d\ud83d\ude00"] {
        rig.refuses(legacy("prompts/get", &format!(r#""name":"{name}""#)), MISMATCH);
    }
    rig.refuses(read(r"\ud83d", encoded("\u{fffd}".as_bytes())), MISMATCH);
    rig.refuses(read(r"\ud83d", encoded(b"\xed\xa0\xbd")), MISMATCH);
    rig.refuses(read(r"a\ud83d", "a"), MISMATCH);
}

#[test]
fn the_value_limit_applies_on_the_wire() {
    let rig = Rig::default();
    let derived = |uri: &str| legacy("resources/read", &format!(r#""uri":"{uri}""#));
    // With its markers, the Base64 of 6,135 bytes takes 8,191.
    for longest in ["x".repeat(8192), "é".to_owned() + &"x".repeat(6133)] {
        let header = canonical(longest.as_bytes());
        rig.yields(read(&longest, &header), "mcp-name", &header);
        rig.yields(derived(&longest), "mcp-name", &header);
        let over = longest + "x";
        rig.refuses(read(&over, canonical(over.as_bytes())), MISMATCH);
        rig.refuses(read(&over, &header), MISMATCH);
        rig.refuses(derived(&over), MISMATCH);
    }
    let plain = "x".repeat(7000);
    rig.refuses(read(&plain, encoded(plain.as_bytes())), MISMATCH);
    rig.yields(derived(&r"\u0078".repeat(7000)), "mcp-name", &plain);
    rig.passes(legacy(&"x".repeat(8192), ""));
    rig.refuses(legacy(&"x".repeat(8193), ""), MISMATCH);
}

#[test]
fn base64() {
    let rig = Rig::default();
    for text in ["a", "ab", "abc", "abcd", "???>>>"] {
        rig.yields(read(text, encoded(text.as_bytes())), "mcp-name", text);
        rig.refuses(read(&text[1..], encoded(text.as_bytes())), MISMATCH);
        rig.refuses(read(&format!("{text}a"), encoded(text.as_bytes())), MISMATCH);
    }
    for literal in [
        "=?base64?",
        "?=",
        "base64?YQ==?=",
        "=?Base64?YQ==?=",
        "=?base64?YQ==?",
        "x=?base64?YQ==?=",
    ] {
        rig.yields(read(literal, literal), "mcp-name", literal);
    }
    for (text, payload) in [
        ("a", "YQ"),
        ("a", "YQ="),
        ("a", "YQ==="),
        ("a", "YQ======"),
        ("a", "YR=="),
        ("a", "Y Q=="),
        ("aa", "YQ==YQ=="),
        ("???", "Pz8_"),
        ("", "===="),
    ] {
        rig.refuses(read(text, format!("=?base64?{payload}?=")), MISMATCH);
    }
    // Padding ends the text, wherever a decoder's blocks happen to end.
    for groups in 0..70 {
        let header = format!("=?base64?{}YQ==YWFh?=", "YWFh".repeat(groups));
        let request = read(&"a".repeat(3 * groups + 4), header);
        assert_eq!(rig.agree(&request, &[]).code(), Some(MISMATCH));
    }
    rig.refuses(read("", "=?base64?="), MISMATCH);
    rig.refuses(read("=?base64?=", "=?base64?="), MISMATCH);
    rig.yields(
        read("=?base64?=", encoded(b"=?base64?=")),
        "mcp-name",
        "=?base64?PT9iYXNlNjQ/PQ==?=",
    );
    rig.refuses(ping().set("Mcp-Method", encoded(b"tools/call")), MISMATCH);
}

#[test]
fn the_method_is_checked_before_the_name() {
    let nameless = || modern("tools/call", "");
    let rig = Rig::default();
    rig.refuses(nameless(), INVALID_PARAMS);
    rig.refuses(nameless().without("Mcp-Method"), MISMATCH);
    rig.refuses(nameless().set("Mcp-Method", "tools/list"), MISMATCH);
}

#[test]
fn the_name_field_follows_a_method_that_comes_last() {
    let rig = Rig::default();
    let request =
        post(r#"{"params":{"name":"a","uri":"b"},"method":"resources/read","jsonrpc":"2.0"}"#);
    rig.yields(request.clone(), "mcp-name", "b");
    rig.yields(request.clone().with("Mcp-Name", "b"), "mcp-name", "b");
    rig.refuses(request.with("Mcp-Name", "a"), MISMATCH);
}

#[test]
fn spaces_around_a_value_do_not_count_towards_its_limit() {
    let name = "n".repeat(8192);
    let request = read(&name, format!(" {name} "));
    assert_eq!(Rig::default().agree(&request, &[]).code(), None);
}
