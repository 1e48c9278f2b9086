//! Exhaustive checks of the reader and its accelerators, against the reference.

use mcp_header_guard::Reason;

use crate::prelude::*;
use crate::rig::whole;

/// A notification whose params hold `value`, moved to the right by `padding`.
fn holding(value: &[u8], padding: usize) -> Request {
    let start = format!(r#"{{"jsonrpc":"2.0","method":"m","params":{{"a":{:padding$}"#, "");
    post([start.as_bytes(), value, b"}}"].concat())
}

/// Each text that has one byte replaced or added, with the place of that byte.
fn with_every_byte(text: &[u8]) -> impl Iterator<Item = (usize, Vec<u8>)> {
    let places = (0..text.len()).flat_map(|at| [(at, at), (at, at + 1)]);
    places.flat_map(move |(at, end)| {
        (0..=255).map(move |byte| (at, [&text[..at], &[byte], &text[end..]].concat()))
    })
}

#[test]
fn every_byte_in_every_position_of_a_value() {
    let rig = Rig::default();
    let value = r#"[ {"k" : -10.25e+30,"":[0,1E2]}, true,false,null,"a\n\\\u00e9é世😀" ]"#;
    for (count, (_, value)) in with_every_byte(value.as_bytes()).enumerate() {
        // A prime, so that each byte value comes to lie in each lane.
        rig.agree(&holding(&value, count % 67), &[]);
    }
}

#[test]
fn every_byte_in_every_position_of_a_value_of_plain_tokens() {
    let rig = Rig::default();
    for value in
        [r#"[ {"k" : -10.25,"":[0,12]}, true,false,null,"a",{},[]]"#, "-0.5", "null", r#""a""#]
    {
        for (_, value) in with_every_byte(value.as_bytes()) {
            rig.agree(&holding(&value, 0), &[]);
        }
    }
}

/// The fast path ends inside an unwatched object, which is as deep as an earlier, watched one.
#[test]
fn keys_count_only_in_their_own_object_wherever_the_fast_path_ends() {
    let rig = Rig::default();
    let version = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28""#;
    let decoys = format!(r#""name":"ping_host","region":"eu",{version}"#);
    for slow in [r#""\n""#, r#""é""#, "1e3"] {
        let stranger = format!(r#""x":{{"a":{slow},{decoys},"y":{{{decoys}}}}}"#);
        for (params, top) in
            [(format!(",{stranger}"), String::new()), (String::new(), format!(",{stranger}"))]
        {
            let after = |request: Request| request.edit("}}}", format!("}}{params}}}{top}}}"));
            let arguments_last = |arguments| {
                legacy(
                    "tools/call",
                    &format!(r#""name":"run_query",{META},"arguments":{arguments}"#),
                )
                .with("MCP-Protocol-Version", "2026-07-28")
                .with("Mcp-Method", "tools/call")
                .with("Mcp-Name", "run_query")
                .with("Mcp-Param-Region", "eu")
            };
            rig.passes(after(ping()));
            rig.passes(after(arguments_last(r#"{"region":"eu"}"#)));
            rig.refuses(after(arguments_last("{}")), -32020);
            rig.refuses(after(modern("tools/call", "").with("Mcp-Name", "ping_host")), -32020);
        }
    }
}

#[test]
fn every_byte_in_every_position_of_a_call() {
    let rig = Rig::default();
    let arguments = r#"{"region":"e\u00e9é","shard":-4.2e1,"dry_run":true}"#;
    let request = call("run_query", arguments)
        .with("Mcp-Param-Region", encoded("eéé".as_bytes()))
        .with("Mcp-Param-Shard", "-42")
        .with("Mcp-Param-Dry-Run", "true");
    rig.passes(request.clone());
    for (at, body) in with_every_byte(&request.body) {
        rig.agree(&request.clone().body(body), &[at]);
    }
    for (name, value) in &request.headers {
        for (_, value) in with_every_byte(value) {
            rig.agree(&request.clone().set(name, value), &[]);
        }
    }
}

#[test]
fn every_start_of_a_utf8_sequence() {
    let rig = Rig::default();
    for (count, [lead, second]) in (0x8000..=0xffff_u16).map(u16::to_be_bytes).enumerate() {
        let length = (lead.leading_ones() as usize).clamp(2, 4);
        let string = [b"\"", &[lead, second, 0x80, 0xbf][..length], b"\""].concat();
        rig.agree(&holding(&string, count % 67), &[]);
    }
}

#[test]
fn one_odd_byte_anywhere_in_a_long_string() {
    let rig = Rig::default();
    for at in 0..900 {
        for odd in
            [&b"\x1f"[..], b"\"", b"\\", b"\\\"", b"\\u12", b"\x80", b"\xe4\xb8", "世".as_bytes()]
        {
            let mut string = format!("\"{}\"", "x".repeat(900)).into_bytes();
            string.splice(at + 1..at + 1, odd.iter().copied());
            rig.agree(&holding(&string, 0), &[at]);
        }
    }
}

#[test]
fn runs_that_outlast_a_block() {
    let rig = Rig::default();
    for length in 0..700 {
        for (before, unit, after) in [
            ("\"", "\\", "\""),
            ("1.", "0", ""),
            ("1.", "0", ".0"),
            ("1e", "0", "e0"),
            ("[1", " ", "2]"),
            ("[1,", " ", "]"),
            ("{\"a\"", " ", ":1}"),
            ("{\"", "a", "\"}"),
            ("{\"a\":\"", "a", "\":1}"),
        ] {
            let value = [before, &unit.repeat(length), after].concat();
            rig.agree(&holding(value.as_bytes(), 0), &[length / 2]);
        }
    }
}

/// Plain text is skipped by one test, and text with escapes or UTF-8 by another.
#[test]
fn whatever_crosses_the_edge_of_a_skipped_block() {
    let rig = Rig::default();
    let apart = |one: &[u8], gap, other: &[u8]| [one, &b"x".repeat(gap), other].concat();
    // These have two marks that a wrong test would take for a pair, or let cancel out.
    let pairs = [
        apart(b"\xe4", 256, b"\xb8\x96"),
        apart(br"\x", 62, b"\x01"),
        apart(br"\u0041", 58, br#"\""#),
    ];
    let singles = [
        &br"\\"[..],
        br#"\""#,
        br"\x",
        b"\\\n",
        br"\u12",
        br"\u1234",
        b"\xe4\xb8",
        "😀".as_bytes(),
    ];
    for (length, first, rest) in
        [(260, "x", "x"), (600, "x", "x"), (600, "é", "é"), (600, r"é\n", r"x\n")]
    {
        for odd in singles.into_iter().chain(pairs.iter().map(Vec::as_slice)) {
            let (before, after) = (first.repeat(length / first.len()), rest.repeat(600));
            let string = [b"\"", before.as_bytes(), odd, after.as_bytes(), b"\""].concat();
            for padding in 0..256 {
                rig.agree(&holding(&string, padding), &[]);
            }
        }
    }
}

/// Short texts are compared a word at a time, and the words overlap in a way that the length sets.
#[test]
fn each_byte_of_a_name_counts_at_each_length() {
    let rig = Rig::default();
    for length in 1..=66 {
        let request = call(&"a".repeat(length), "{}");
        for at in 0..length {
            // Two changes at one place in their words must not cancel out.
            for places in [
                vec![at],
                vec![at, length - 1 - at],
                vec![at, (at + length - 8.min(length)) % length],
            ] {
                for (byte, reason) in
                    [(b'b', Reason::HeaderMismatch), (0x7f, Reason::HeaderMalformed)]
                {
                    let mut name = vec![b'a'; length];
                    places.iter().for_each(|&at| name[at] = byte);
                    let answer = whole(rig.guard(), &request.clone().set("Mcp-Name", name));
                    assert_eq!(answer.reason, Some(reason), "{length}: {places:?}");
                }
            }
        }
    }
}

/// A key is compared together with its closing quote, which a watched name may hold as well.
#[test]
fn a_watched_name_with_a_quote_does_not_match_across_the_end_of_a_key() {
    for name in [r#"a\":1,\"a"#, r#"a\""#, r#"a\":"#, r#"a\"bca"#] {
        let property = format!(r#""{name}":{{"type":"integer","x-mcp-header":"A"}}"#);
        let tools = format!(r#"[{{"name":"t","inputSchema":{{"properties":{{{property}}}}}}}]"#);
        let rig = Rig::new(Config { tools, ..Config::default() });
        rig.passes(call("t", r#"{"a":1,"a":2}"#));
        rig.refuses(call("t", r#"{"a":1,"a":2}"#).with("Mcp-Param-A", "1"), -32020);
    }
}

/// Values stay in the window until it is filled again. They must survive that, at any distance.
#[test]
fn watched_values_outlast_the_window() {
    let rig = Rig::default();
    for length in (0..2400).step_by(7) {
        for unit in [r#""k":1,"#, r#""k":"é","#, r#""k":[1,{}],"#, " "] {
            let filler = unit.repeat(length / unit.len());
            let arguments = format!(r#"{{"region":"eu",{filler}"shard":7,{filler}"q":0}}"#);
            let request = call("run_query", &arguments).with("Mcp-Param-Region", "eu");
            for shard in ["7", "8"] {
                let request = request.clone().with("Mcp-Param-Shard", shard);
                let answer = rig.agree(&request, &[length, length + 70]);
                assert_eq!(answer.reason.is_none(), shard == "7", "{request:?}");
            }
        }
    }
}

/// Blocks pad the end of a chunk, and hand the rest of a cut token back to the reader.
#[test]
fn a_chunk_may_end_anywhere_in_a_value_that_is_skipped_in_blocks() {
    let rig = Rig::default();
    let row = r#"{"id":-12.5e3,"tags":["a\"]","é",[]],"ok":true,"no":null},"#;
    for flaw in ["", "tru,", "01,", "{1},", "[},", r#""a":1,"#] {
        let rows = format!("[{}{flaw}{}0]", row.repeat(9), row.repeat(6));
        let request = holding(rows.as_bytes(), 0);
        for at in 0..request.body.len() {
            let answer = rig.agree(&request, &[at, request.body.len().min(at + 300)]);
            assert_eq!(answer.reason.is_none(), flaw.is_empty(), "{request:?}");
        }
    }
}
