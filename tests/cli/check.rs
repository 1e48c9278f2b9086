//! Flags, output and exit statuses.

use serde_json::json;

use crate::{CALL, assert_contains, check, run, typed_call};

const LEGACY_CALL: &str = r#"POST /mcp HTTP/1.1
Content-Type: application/json

{"params":{"arguments":{"region":"süd"},"name":"run_query"},"jsonrpc":"2.0","method":"tools/call"}"#;

fn false_region() -> String {
    CALL.replace("Region: eu", "Region: us")
}

#[test]
fn the_first_command_of_the_readme() {
    let run = run(&["check", "--tools", "examples/tools.json", "examples/call.http"], "");
    let expected = "\
examples/call.http: pass (protocol 2026-07-28)
  verified     Mcp-Method: tools/call
  verified     Mcp-Name: run_query
  verified     Mcp-Param-Region: eu
";
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, expected, ""));
}

#[test]
fn json_lines() {
    let verified = r#"{"mcp-method":"tools/call","mcp-name":"run_query","mcp-param-region":"eu"}"#;
    let expected = format!("{{\"verdict\":\"pass\",\"verified\":{verified}}}\n");
    assert_eq!(check(&["--json"], CALL).stdout, expected);

    let run = check(&["--json"], false_region());
    assert!(run.stdout.starts_with(r#"{"verdict":"reject","status":400,"reason":""#));
    let response = &run.json()[0]["response"];
    assert_eq!((&response["id"], &response["error"]["code"]), (&json!(3), &json!(-32020)));
}

#[test]
fn the_worst_file_gives_the_exit_status() {
    for (files, status, verdicts) in [
        (&["examples/call.http"; 2][..], 0, &["pass", "pass"][..]),
        (&["-", "examples/call.http"], 1, &["reject", "pass"]),
        (&["missing.http", "-", "examples/call.http"], 2, &["error", "reject", "pass"]),
        (&["examples", "examples/tools.json"], 2, &["error", "error"]),
    ] {
        let args = [&["check", "--json"], &crate::TOOLS[..], files].concat();
        let run = run(&args, false_region());
        let found: Vec<_> = run.json().iter().map(|line| line["verdict"].clone()).collect();
        assert_eq!((run.status, json!(found)), (status, json!(verdicts)));
    }
}

#[test]
fn wrong_calls_name_their_cause() {
    for (args, cause) in [
        ("", "Usage"),
        ("check", "FILE"),
        ("check - --fast", "--fast"),
        ("check - --chunk 0", "--chunk"),
        ("check - --derive on", "--derive on"),
        ("check - --versions 2025-11-25", "--versions 2025-11-25"),
        ("check - --unknown-tools deny", "--unknown-tools deny"),
        ("check - --placement after", "--placement after"),
        ("check - --placement after-rules --derive all", "derive cannot be all"),
        ("check - --mirror a/b=B", "--mirror a/b=B"),
        ("check - --placement after-rules --mirror a/b=B:string", "after-rules"),
        ("check - --body-limit big", "--body-limit big"),
        ("check - --named-methods jobs/get", "--named-methods jobs/get"),
        ("check - --tools missing.json", "missing.json"),
        ("check - --tools examples/call.http", "examples/call.http"),
        ("check missing.http", "missing.http"),
    ] {
        let run = run(&args.split_whitespace().collect::<Vec<_>>(), CALL);
        assert_eq!((run.status, &*run.stdout), (2, ""), "{args}");
        assert_contains(&run.stderr, &[cause]);
    }
}

#[test]
fn each_setting_has_a_flag() {
    let renamed = |old, new| typed_call().replace(old, new);
    for (flags, request, status_without) in [
        ("--derive off", LEGACY_CALL.into(), 0),
        ("--derive all", renamed("mcp-name", "x-name"), 1),
        ("--versions 2026-07-28,2027-01-01", renamed("2026-07-28", "2027-01-01"), 1),
        ("--unknown-tools pass", renamed("run_query", "other"), 1),
        ("--placement after-rules", LEGACY_CALL.into(), 0),
        ("--body-limit 100", typed_call(), 0),
        ("--named-methods a=b --named-methods c=d", renamed("tools/call", "a"), 0),
    ] {
        let flags: Vec<_> = flags.split(' ').collect();
        let statuses = (check(&[], &request).status, check(&flags, &request).status);
        assert_eq!(statuses, (status_without, 1 - status_without), "{flags:?}");
    }
}

#[test]
fn spaces_at_the_end_of_a_line_are_no_part_of_a_header() {
    let spaced = CALL.replace("Region: eu", "Region: eu \t");
    assert_eq!(check(&["--placement", "after-rules"], spaced).stdout, check(&[], CALL).stdout);
}

#[test]
fn a_mirror_needs_no_catalog_and_a_conflict_with_one_is_reported() {
    let flags = ["--mirror", "*/region=Place:string", "--mirror", "other/a=A:string"];
    let derived = run(&[&["check", "-"], &flags[..]].concat(), CALL);
    assert_contains(
        &derived.stdout,
        &["verified     Mcp-Param-Place: eu", "proxy sets   Mcp-Param-Place: eu"],
    );
    assert_eq!(derived.stderr, "");

    let blocked = check(&["--mirror", "run_query/zone=Region:string,absent/a=A:string"], CALL);
    assert_contains(&blocked.stdout, &["tool_blocked"]);
    assert_contains(&blocked.stderr, &["warning: ", "run_query", "absent"]);
}

#[test]
fn chunks_change_nothing() {
    for request in [CALL, LEGACY_CALL, &false_region(), &CALL.replace(":3,", ":3;")] {
        for size in ["1", "7", "100000"] {
            assert_eq!(check(&["--chunk", size], request).stdout, check(&[], request).stdout);
        }
    }
}

#[test]
fn a_pass_says_what_is_unchecked_and_what_a_proxy_would_change() {
    let without_catalog = run(&["check", "-"], CALL).stdout;
    assert_contains(&without_catalog, &["unchecked    Mcp-Param-Region: eu"]);
    let derived = check(&[], LEGACY_CALL).stdout;
    assert_contains(&derived, &["(legacy)", "proxy sets   Mcp-Param-Region: =?base64?c8O8ZA==?="]);
    let stream = check(&[], "GET /mcp HTTP/1.1\nMcp-Name: a\n").stdout;
    assert_contains(&stream, &["nothing to verify", "proxy drops  Mcp-Name"]);
    assert!(!stream.contains("unchecked"), "{stream}");
    let probe = check(&[], "POST /mcp HTTP/1.1\nContent-Length: 0\nUpgrade: h2c\n").stdout;
    assert_contains(&probe, &["an empty POST", "proxy drops  Upgrade"]);
}

#[test]
fn a_refusal_names_the_header_and_both_values() {
    let request = typed_call().replace("Region: eu", "Region: west").replace("\"eu\"", "\"east\"");
    let explanation = check(&[], request).stdout.to_lowercase();
    assert_contains(&explanation, &["refused", "mcp-param-region", "west", "east", "what to do"]);
}

#[test]
fn broken_json_is_pointed_at() {
    let request = "POST / HTTP/1.1\nContent-Type: application/json\n\n{\n\t\"世界\": [1,],\n}";
    let expected = r#"
  where        byte 16 of the body, on its line 2
               \t"世界": [1,],
                            ^
"#;
    assert_contains(&check(&[], request).stdout, &[expected]);
}

#[test]
fn catalog_problems_are_warnings() {
    let tools = r#"[{"name":"run_query"},{"name":"bad\u001b[2J","inputSchema":{"properties":{"size":{"type":"number","x-mcp-header":"S"}}}}]"#;
    let run = run(&["check", "--json", "--tools", "-", "examples/call.http"], tools);
    assert_eq!((run.status, run.json().len()), (0, 1));
    assert_contains(&run.stderr, &["warning: ", "bad", "size"]);
    assert!(!run.stderr.contains('\x1b'));
}

#[test]
fn a_catalog_that_lacks_its_last_page_gets_a_warning() {
    let run =
        run(&["check", "--tools", "-", "examples/call.http"], r#"{"tools":[],"nextCursor":"2"}"#);
    assert_contains(&run.stderr, &["warning: ", "nextCursor"]);
}

#[test]
fn request_text_cannot_steer_the_terminal() {
    let attack = "\x1b[2J\x07\x7f\u{9b}\u{202e}\u{2028}";
    let call = typed_call();
    for request in [
        call.replace("Region: eu", &format!("Region: {attack}")),
        call.replace("Region: eu", &format!("Region: eu\r\nMcp-Param-Other: {attack}")),
        call.replace("Region: eu", &format!("Region{attack}: eu")),
        call.replace("\"eu\"", &json!(attack).to_string()),
        call.replace("\"eu\"", attack),
        call.replace(":3,", &format!(":{},\"method\":1,", json!(attack))),
        attack.into(),
    ] {
        for flags in [&[][..], &["--json"], &[attack]] {
            let run = check(flags, &request);
            let output = run.stdout + &run.stderr;
            assert!(
                !output.contains(|c: char| c != '\n' && !(' '..='~').contains(&c)),
                "{output:?}"
            );
        }
    }
}
