//! Step 2.

use crate::prelude::*;

fn argument(value: impl AsRef<[u8]>) -> Request {
    call("ping_host", r#"{"a":@}"#).edit("@", value)
}

#[test]
fn valid_values() {
    let rig = Rig::default();
    for value in [
        "[-0,0.0,-0e-0,1E+999999,1e05,123456789012345678901234567890123456789012345]",
        r#"["\udc00","\ud800\ud800","\ud800\n","\udc00\ud800","\u0000","\uFFFF"]"#,
        "\"\u{7f}\u{80}\u{7ff}\u{800}\u{d7ff}\u{e000}\u{feff}\u{ffff}\u{10000}\u{10ffff}\"",
        r#"["\\","\\\\","\\\"","\/\b\f\n\r\t","\\u12","]}"]"#,
        " [ \t{\r\n\"\" : [ ] } , true , false , null ] ",
    ] {
        rig.passes(argument(value));
    }
}

#[test]
fn invalid_values() {
    let rig = Rig::default();
    let values = r#"- +1 1. .5 -.5 1.e1 1e 1e+ 1e1.0 1.2.3 1e1e1 1-1 --1 -01 00 0x1 1_0 1a -Infinity
        tru truee True nul nulll falsy truefalse null1 1null 1"a" "a"1 "a""b" 'a' a \"a" "\u12" "\u12g4"
        "\U0041" "\a" "\" [,] [1,] [,1] [1,,2] [1:2] ["a":1] [}] {,} {"a"} {"a":} {"a",1} {"a"::1} {:1}
        {"a"] {"a":1,} {"a":1,"b"} {"a":1,2} {"a":1:2} {"a":"b":"c"} {1:2} {null:1} {[]:1} {{}} []{} {}1 1[]"#;
    for value in values.split_whitespace().chain(["1 2", "- 1", "t rue", "", "\u{c}1", "\u{a0}1"]) {
        rig.refuses(argument(value), PARSE_ERROR);
    }
}

#[test]
fn invalid_utf8() {
    let rig = Rig::default();
    for bytes in [
        &b"\x80"[..],
        b"\xc3",
        b"\xc1\xbf",
        b"\xc3\xa9\xa9",
        b"\xe0\x9f\xbf",
        b"\xe2\x82",
        b"\xe2\x82\\n",
        b"\xed\xa0\x80",
        b"\xf0\x8f\xbf\xbf",
        b"\xf0\x9f\x98",
        b"\xf4\x90\x80\x80",
        b"\xf8\x88\x80\x80\x80",
    ] {
        rig.refuses(argument([b"\"", bytes, b"\""].concat()), PARSE_ERROR);
    }
}

#[test]
fn only_one_leading_byte_order_mark_is_skipped() {
    let rig = Rig::default();
    let around = |before: &[u8], after: &[u8]| ping().body([before, &ping().body, after].concat());
    rig.passes(around(b"\xef\xbb\xbf \n", b"\r\n\t "));
    for before in
        [&b"\xef\xbb\xbf\xef\xbb\xbf"[..], b" \xef\xbb\xbf", b"\xef\xbb", b"\xef", b"\xef\xbb "]
    {
        rig.refuses(around(before, b""), PARSE_ERROR);
    }
    for after in [&b"\xef\xbb\xbf"[..], b"\0", b",", b"}", b"1", b"\"", b"\xc3"] {
        rig.refuses(around(b"", after), PARSE_ERROR);
    }
    for body in [&b"\xef"[..], b"\xef\xbb", b"\xef\xbb\xbf", b" "] {
        rig.refuses(ping().body(body), PARSE_ERROR);
    }
}

#[test]
fn a_body_is_one_value() {
    let rig = Rig::default();
    let message = String::from_utf8(ping().body).unwrap();
    for (first, second) in
        [(&*message, ",1"), (&message, ",{}"), (&message, "]"), ("1", ",2"), ("", "]")]
    {
        for gap in 0..300 {
            let request = ping().body(format!("{first}{:gap$}{second}", ""));
            let answer = rig.agree(&request, &[]);
            assert_eq!(answer.offset, Some((first.len() + gap) as u64), "{second}");
        }
    }
}

#[test]
fn a_body_that_ends_inside_a_token_is_called_short() {
    let rig = Rig::default();
    for body in ["\"abc", "tru", "[1.", r#""\u1"#] {
        let message = rig.examine(&post(body)).error()["message"].to_string();
        assert!(message.contains(&format!("ends too early, at byte {}", body.len())), "{message}");
    }
}

#[test]
fn the_offset_of_broken_utf8_does_not_depend_on_where_a_block_ends() {
    let rig = Rig::default();
    for begun in [&b"\xc3"[..], b"\xe4\xb8", b"\xf0\x9f\x98"] {
        for length in 240..270 {
            let start = [b"\"", &*b"x".repeat(length), begun].concat();
            let answer = rig.agree(&post([&*start, b"x\""].concat()), &[]);
            assert_eq!(answer.offset, Some(start.len() as u64));
        }
    }
}

#[test]
fn every_cut_short_body_is_refused() {
    let rig = Rig::default();
    let whole = argument(r#"[-1.5e+3,true,"é\u00e9😀",{"b":null}]"#);
    for length in 0..whole.body.len() {
        let request = whole.clone().body(&whole.body[..length]);
        assert_eq!(rig.agree(&request, &[length / 2]).code(), Some(PARSE_ERROR));
    }
}

#[test]
fn nesting() {
    let rig = Rig::default();
    // Three levels belong to the message, its params and their arguments.
    let mixed = |inside| format!("{}{inside}{}", r#"[{"a":"#.repeat(510), "}]".repeat(510));
    rig.passes(argument(mixed("[1]")));
    rig.passes(argument(mixed(r#"["[[{{"]"#)));
    rig.refuses(argument(mixed("[{}]")), INVALID_REQUEST);
    rig.refuses(argument(mixed("[1}")), PARSE_ERROR);
    rig.refuses(argument(mixed("[1]").replace("}]}]", "}]]}")), PARSE_ERROR);
}

#[test]
fn of_two_faults_the_earlier_byte_wins() {
    let rig = Rig::default();
    let deep = |rest: &[u8]| ping().body(["[".repeat(1024).as_bytes(), rest].concat());
    for rest in [&b"["[..], b"[!", b"{]", b"1,[\xff", b"[\"\n"] {
        rig.refuses(deep(rest), INVALID_REQUEST);
    }
    for rest in
        [&b""[..], b"![", b"1[", b",[", b"\"\xff\",[", b"\"\\x\",[", b"tru,[", b"01,[", b"\xc3["]
    {
        rig.refuses(deep(rest), PARSE_ERROR);
    }
}

#[test]
fn a_syntax_fault_outranks_all_that_came_before_it() {
    let rig = Rig::default();
    let broken = |request: Request| request.edit("}}}", "}},}");
    rig.refuses(broken(ping().edit("2.0", "1.0")), PARSE_ERROR);
    rig.refuses(broken(ping().edit(r#""id":7"#, r#""id":7,"id":8"#)), PARSE_ERROR);
    rig.refuses(broken(ping().set("Mcp-Method", "other")), PARSE_ERROR);
    rig.refuses(broken(ping().with("MCP-Protocol-Version", "other")), PARSE_ERROR);
    rig.refuses(ping().body("[{},]"), PARSE_ERROR);
}

#[test]
fn the_offset_is_where_the_json_broke() {
    let rig = Rig::default();
    // The fault stands just after the caret.
    for body in
        [r#"{"a":1,^}"#, r#"{"a" ^1}"#, "[1^}", "{} ^x", "[\"é^\n\"]", "\u{feff}[^,]", "[1,^"]
    {
        let request = post(body.replace('^', ""));
        assert_eq!(rig.examine(&request).offset, body.find('^').map(|at| at as u64), "{body}");
    }
}
