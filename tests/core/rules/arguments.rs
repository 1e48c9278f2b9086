//! Step 6, with the tools of tests/cases/tools.json.

use crate::prelude::*;

/// A call of `run_query` with one argument and its header.
fn query(key: &str, value: &str, header: &str) -> Request {
    call("run_query", &format!(r#"{{"{key}":{value}}}"#)).with(&param(key), header)
}

fn param(key: &str) -> String {
    format!("mcp-param-{}", key.replace('_', "-"))
}

/// Whether its header is sent or derived, the argument yields `expected`, or without it is refused.
#[track_caller]
fn assert_mirrors(rig: &Rig, key: &str, value: &str, header: &str, expected: Option<&str>) {
    let derived = legacy_call("run_query", &format!(r#"{{"{key}":{value}}}"#));
    for request in [query(key, value, header), derived] {
        match expected {
            Some(expected) => rig.yields(request, &param(key), expected),
            None => rig.refuses(request, MISMATCH),
        }
    }
}

#[test]
fn integers_in_the_body() {
    let rig = Rig::default();
    for (value, integer) in [
        ("-0", "0"),
        ("-0.0", "0"),
        ("0e99", "0"),
        ("0.0E-99", "0"),
        ("-9007199254740991", "-9007199254740991"),
        ("1E+02", "100"),
        ("4200e-2", "42"),
        ("0.042e3", "42"),
        ("42.0000000000000", "42"),
        ("0.00000000000001e14", "1"),
        ("9e15", "9000000000000000"),
        ("9.00719925474099e15", "9007199254740990"),
    ] {
        assert_mirrors(&rig, "shard", value, integer, Some(integer));
    }
    for (value, nearest) in [
        ("9007199254740992", "9007199254740992"),
        ("-9007199254740992", "-9007199254740992"),
        ("18446744073709551658", "42"),
        ("9.007199254741e15", "9007199254741000"),
        ("1e16", "10000000000000000"),
        ("1e64", "0"),
        ("1e-99", "0"),
        ("42e-1", "4"),
        ("1e002", "100"),
        ("0e100", "0"),
        ("42.00000000000000", "42"),
        ("1000000000000000e0", "1000000000000000"),
    ] {
        assert_mirrors(&rig, "shard", value, nearest, None);
    }
}

#[test]
fn integers_in_the_header() {
    let rig = Rig::default();
    let many_zeros = format!("42.{}", "0".repeat(500));
    for header in ["42.000", &many_zeros, " 42\t", "=?base64?NDI=?=", "=?base64?NDIuMA==?="] {
        rig.yields(query("shard", "42", header), "mcp-param-shard", "42");
    }
    rig.yields(query("shard", "0", "-0.0"), "mcp-param-shard", "0");
    for header in [
        "+42",
        "-42",
        "42.",
        "42.01",
        "42.0.0",
        "4.2e1",
        "42e0",
        "4 2",
        "4",
        "420",
        "18446744073709551658",
    ] {
        rig.refuses(query("shard", "42", header), MISMATCH);
    }
    for header in ["-", "00", ".0", "false"] {
        rig.refuses(query("shard", "0", header), MISMATCH);
    }
}

#[test]
fn booleans() {
    let rig = Rig::default();
    assert_mirrors(&rig, "dry_run", "true", "true", Some("true"));
    assert_mirrors(&rig, "dry_run", "false", &encoded(b"false"), Some("false"));
    for header in ["false", "1", "tru", "truee", ""] {
        rig.refuses(query("dry_run", "true", header), MISMATCH);
    }
}

#[test]
fn arguments_of_another_type_than_declared() {
    let rig = Rig::default();
    for (key, value, text) in [
        ("region", "42", "42"),
        ("region", "true", "true"),
        ("shard", r#""-7""#, "-7"),
        ("shard", r#""\u00342""#, "42"),
        ("dry_run", r#""false""#, "false"),
    ] {
        assert_mirrors(&rig, key, value, text, Some(text));
    }
    for (key, value, header) in [
        ("region", "42.0", "42"),
        ("region", "42.0", "42.0"),
        ("region", "1.5", "1.5"),
        ("region", "-0", "0"),
        ("region", "9007199254740992", "9007199254740992"),
        ("shard", r#""42.0""#, "42.0"),
        ("shard", r#""-0""#, "-0"),
        ("shard", r#""""#, ""),
        ("shard", r#""9007199254740992""#, "9007199254740992"),
        ("shard", "true", "true"),
        ("dry_run", r#""yes""#, "yes"),
        ("dry_run", r#""True""#, "True"),
        ("dry_run", "1", "1"),
    ] {
        assert_mirrors(&rig, key, value, header, None);
    }
    rig.refuses(query("shard", r#""42""#, "42.0"), MISMATCH);
    rig.refuses(query("region", "42", "42.0"), MISMATCH);
    rig.refuses(call("nullable", r#"{"team":"07"}"#).with("Mcp-Param-Team", "07"), MISMATCH);
}

#[test]
fn wrapped_types_count_like_plain_ones() {
    let rig = Rig::default();
    for (key, value, expected) in [
        ("shard", r#""7""#, Some("7")),
        ("shard", r#""007""#, None),
        ("force", r#""true""#, Some("true")),
        ("force", "1", None),
        ("level", r#"" 1""#, None),
        ("ratio", "2.0", Some("2")),
        ("ratio", r#""2.0""#, None),
        ("ratio", "0.5", None),
        ("key", r#""007""#, Some("007")),
        ("key", "true", None),
        ("flag", "1", Some("1")),
        ("flag", r#""1""#, None),
    ] {
        let request = legacy_call("wrapped", &format!(r#"{{"{key}":{value}}}"#));
        match expected {
            Some(expected) => rig.yields(request, &param(key), expected),
            None => rig.refuses(request, MISMATCH),
        }
    }
}

/// The Python server would run an optional enumeration with `None`.
#[test]
fn the_string_null_is_refused_where_an_enumeration_lacks_it() {
    for (schema, passes) in [
        (r#""anyOf":[{"type":"string","enum":["a"]},{"type":"null"}]"#, false),
        (r#""enum":["a",null]"#, false),
        (r#""const":"a""#, false),
        (r#""enum":["a","null"]"#, true),
        (r#""anyOf":[{"const":"a"},{"type":"string"}]"#, true),
        (r#""type":["string","null"]"#, true),
    ] {
        let property = format!(r#"{{"x-mcp-header":"A",{schema}}}"#);
        let tools =
            format!(r#"[{{"name":"t","inputSchema":{{"properties":{{"a":{property}}}}}}}]"#);
        // A mirror that is one with the annotation changes nothing.
        for mirror in ["", "t/a=A:string"] {
            let rig = Rig::new(Config {
                tools: tools.clone(),
                mirror: mirror.into(),
                ..Config::default()
            });
            for (text, passes) in
                [("null", passes), (" null\n", passes), ("Null", true), ("b", true)]
            {
                let arguments = json!({ "a": text }).to_string();
                let sent = call("t", &arguments).with("Mcp-Param-A", canonical(text.as_bytes()));
                for request in [sent, legacy_call("t", &arguments)] {
                    let answer = rig.agree(&request, &[]);
                    assert_eq!(answer.code().is_none(), passes, "{text:?} for {schema}");
                    assert!(passes || answer.reply.contains("one of the values"), "{answer:?}");
                }
            }
        }
    }
}

#[test]
fn arguments_that_no_header_can_mirror() {
    let rig = Rig::default();
    let too_long = "x".repeat(8193);
    for (value, header) in
        [("{}", "{}"), ("[]", "[]"), (r#""a\udc00""#, "a"), (&format!("\"{too_long}\""), &too_long)]
    {
        assert_mirrors(&rig, "region", value, header, None);
    }
    for arguments in
        ["[]", r#""{}""#, "1", "false", r#"{"target":[{"zone":"a"}]}"#, r#"{"target":0}"#]
    {
        rig.refuses(call("deploy", arguments), MISMATCH);
        rig.passes(call("ping_host", arguments));
    }
}

#[test]
fn an_absent_argument_has_no_header() {
    let rig = Rig::deriving(Derive::All);
    let arguments =
        ["null", "{}", r#"{"target":null}"#, r#"{"target":{}}"#, r#"{"target":{"zone":null}}"#];
    let elsewhere =
        [r#"{"zone":"a"}"#, r#"{"other":{"zone":"a"}}"#, r#"{"target":{},"x":{"zone":"a"}}"#];
    let requests = arguments.iter().chain(&elsewhere).map(|arguments| call("deploy", arguments));
    for request in requests.chain([call("deploy", "0").edit(r#""arguments":0,"#, "")]) {
        assert_eq!(rig.passes(request.clone()).len(), 2);
        for header in ["a", "", "null"] {
            rig.refuses(request.clone().with("Mcp-Param-Zone", header), MISMATCH);
        }
        rig.refuses(request.with("Mcp-Param_Zone", "a"), MISMATCH);
    }
}

#[test]
fn keys_on_an_annotated_path_are_deciding() {
    let rig = Rig::default();
    for arguments in [
        r#"{"target":null,"target":null}"#,
        r#"{"Target":{}}"#,
        r#"{"target":{"zone":"a","zon\u0065":"a"}}"#,
        r#"{"target":{"A.B/C":1}}"#,
        r#"{"GRÖßE":1}"#,
        r#"{"größe\u0000":1}"#,
        r#"{"method":[],"target":{"Zone":1}}"#,
        r#"{},"arguments":{}"#,
        r#"{},"argumentſ":{}"#,
    ] {
        rig.refuses(call("deploy", arguments), INVALID_REQUEST);
        rig.refuses(legacy_call("deploy", arguments), INVALID_REQUEST);
        rig.refuses(call("deploy", arguments).set("Mcp-Name", "other"), MISMATCH);
        rig.passes(call("ping_host", arguments));
    }
    rig.passes(call(
        "deploy",
        r#"{"GRÖSSE":1,"Zone":1,"target":{"Method":1,"target":1,"target":2}}"#,
    ));
    rig.passes(call("twins", r#"{"Key":"a","Key":"b"}"#));
    rig.refuses(call("twins", r#"{"KEY":"a"}"#), INVALID_REQUEST);
    rig.refuses(call("twins", r#"{"Key\ud800":"a"}"#), INVALID_REQUEST);
}

#[test]
fn only_declared_headers_of_a_call_are_checked() {
    let rig = Rig::default();
    let stray = |request: Request| request.with("Mcp-Param-Zone", "é").with("Mcp_Param_Zone", "b");
    assert_eq!(rig.passes(stray(call("run_query", "{}"))).len(), 2);
    let prompt = modern("prompts/get", r#""name":"deploy","arguments":{"target":1}"#);
    assert_eq!(rig.passes(stray(prompt.with("Mcp-Name", "deploy"))).len(), 2);

    rig.refuses(query("region", r#""eu""#, "eu").with("Mcp-Param-Region", "eu"), MISMATCH);
    rig.refuses(query("dry_run", "true", "true").with("Mcp-Param-Dry_Run", "true"), MISMATCH);
    rig.refuses(call("awkward", "{}").with("Mcp_Param-A_B", "1"), MISMATCH);
}

#[test]
fn deriving_checks_what_was_sent_and_fills_in_the_rest() {
    let arguments = r#"{"region":"eu","shard":1}"#;
    let all = Rig::deriving(Derive::All);
    for request in [call("run_query", arguments), legacy_call("run_query", arguments)] {
        all.yields(request.clone().with("Mcp-Param-Shard", "1"), "mcp-param-region", "eu");
        all.refuses(request.with("Mcp-Param-Shard", "2"), MISMATCH);
    }
    Rig::default().refuses(call("run_query", arguments).with("Mcp-Param-Shard", "1"), MISMATCH);
}

#[test]
fn keys_on_an_annotated_path_have_no_escapes() {
    let rig = Rig::default();
    let refusal = |request: &Request| {
        let answer = rig.examine(request);
        (answer.reason.unwrap().name(), answer.subject.unwrap())
    };
    for (arguments, reason, key) in [
        (r#"{"t\u0061rget":{"zone":"a"}}"#, "escaped_key", "target"),
        (r#"{"target":{"zon\u0065":null}}"#, "escaped_key", "zone"),
        (r#"{"target":{"a.b\/c":"a"}}"#, "escaped_key", "a.b/c"),
        (r#"{"gr\u00f6ße":1}"#, "escaped_key", r"gr\u00f6\u00dfe"),
        // In one key, ambiguity comes first. Otherwise the schema's order decides.
        (r#"{"m\u0065thod":"a","method":"a"}"#, "duplicate_key", "method"),
        (r#"{"m\u0065thod":"a","Method":"a"}"#, "look_alike_key", "method"),
        (r#"{"Method":"a","t\u0061rget":{}}"#, "escaped_key", "target"),
        (r#"{"m\u0065thod":"a","Target":{}}"#, "look_alike_key", "target"),
    ] {
        for request in [call("deploy", arguments), legacy_call("deploy", arguments)] {
            assert_eq!(refusal(&request), (reason, key.into()), "{arguments}");
        }
        rig.passes(call("ping_host", arguments));
    }
    let escaped = |request: Request| request.edit("arguments", r"argument\u0073");
    for (request, reason) in [
        (call("deploy", r#"{"Target":{}}"#), "escaped_key"),
        (legacy_call("deploy", "null"), "escaped_key"),
        (call("deploy", r#"{},"arguments":{}"#), "duplicate_key"),
    ] {
        assert_eq!(refusal(&escaped(request)), (reason, "arguments".into()));
    }
    rig.passes(escaped(ping()));
    rig.passes(escaped(legacy("prompts/get", r#""name":"deploy","arguments":{}"#)));
    rig.passes(call("twins", r#"{"K\u0065y":"a"}"#));
    rig.passes(
        call("deploy", r#"{"oth\u0065r":{"t\u0061rget":1}}"#).edit("params", r"p\u0061rams"),
    );
    rig.yields(legacy_call("deploy", r#"{"\u0061":1,"größe":1}"#), "mcp-param-size", "1");
}

#[test]
fn a_tool_that_the_catalog_lacks_is_refused() {
    let rig = Rig::default();
    rig.passes(ping());
    rig.passes(legacy_call("検索", "{}"));
    rig.passes(legacy("prompts/get", r#""name":"other""#));
    for tool in ["other", "Ping_Host", "ping_hos", "ping_host2"] {
        rig.refuses(call(tool, "{}"), INVALID_PARAMS);
        rig.refuses(legacy_call(tool, "{}"), INVALID_PARAMS);
    }
    rig.refuses(call("other", "{}").set("Mcp-Name", "ping_host"), MISMATCH);
}

#[test]
fn unknown_tools_pass_without_a_catalog_or_by_choice_and_always_get_their_headers() {
    for (tools, reject_unknown_tools, code) in [
        ("", None, None),
        ("[]", None, Some(INVALID_PARAMS)),
        ("[]", Some(false), None),
        ("", Some(true), Some(INVALID_PARAMS)),
    ] {
        let rig =
            Rig::new(Config { tools: tools.into(), reject_unknown_tools, ..Config::default() });
        assert_eq!(rig.agree(&ping(), &[]).code(), code, "{tools:?}, {reject_unknown_tools:?}");
        let mut storage = vec![0; rig.guard().storage_len()];
        let made = rig.guard().headers_for(&ping().body, &mut storage).unwrap();
        assert_eq!(made.name(), Some("ping_host"));
    }
}

#[test]
fn a_header_is_found_and_has_look_alikes_whatever_its_last_byte() {
    for (token, same, look_alike) in [("a-", "A-", "a_"), ("a_", "A_", "a-"), ("-z", "-Z", "_Z")] {
        let property = format!(r#""k":{{"type":"string","x-mcp-header":"{token}"}}"#);
        let tools = format!(r#"[{{"name":"t","inputSchema":{{"properties":{{{property}}}}}}}]"#);
        let rig = Rig::new(Config { tools, ..Config::default() });
        let request = call("t", r#"{"k":"v"}"#).with(&format!("Mcp-Param-{same}"), "v");
        rig.passes(request.clone());
        rig.refuses(request.with(&format!("Mcp-Param-{look_alike}"), "w"), MISMATCH);
    }
}
