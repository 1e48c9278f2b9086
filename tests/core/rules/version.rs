//! Step 4.

use mcp_header_guard::Era;

use crate::prelude::*;

const HEADER: &str = "MCP-Protocol-Version";

fn claiming(version: &str) -> Request {
    ping().set(HEADER, version).edit("2026-07-28", version)
}

#[test]
fn the_header_has_one_value() {
    let rig = Rig::default();
    rig.passes(ping().with("mcp-protocol-version", "\t2026-07-28,2026-07-28 "));
    for value in
        ["2026-07-28, 2025-11-25", "2025-11-25,2026-07-28", "2026-07-28\x7f", "2026-07-28é"]
    {
        rig.refuses(claiming(value), MISMATCH);
        rig.refuses(legacy("ping", "").with(HEADER, value), MISMATCH);
    }
    rig.refuses(ping().with(HEADER, ""), MISMATCH);
    rig.refuses(legacy("ping", "").with(HEADER, "2025-11-25, 2025-06-18"), MISMATCH);
    rig.refuses(ping().with("MCP_Protocol-Version", "2026-07-28"), MISMATCH);
    rig.refuses(legacy("ping", "").with("mcp_protocol_version", "2026-07-28"), MISMATCH);
}

#[test]
fn the_body_must_agree() {
    let rig = Rig::deriving(Derive::All);
    rig.passes(ping().edit("2026-07-28", r"2026\u002d07-2\u0038"));
    rig.refuses(ping().without(HEADER), MISMATCH);
    for version in
        ["2026-07-2", "2026-07-288", " 2026-07-28", r"2026-07-28\u0000", r"2026-07-28\ud800", ""]
    {
        rig.refuses(ping().edit("2026-07-28", version), MISMATCH);
    }
    let twice = "2026-07-28, 2026-07-28";
    rig.refuses(claiming(twice), MISMATCH);
    rig.refuses(ping().set(HEADER, encoded(b"2026-07-28")), MISMATCH);
    for value in ["null", "true", r#"["2026-07-28"]"#, "{}"] {
        let request = ping().edit(r#""2026-07-28""#, value);
        rig.refuses(request.clone().without(HEADER), INVALID_PARAMS);
        rig.refuses(request.with(HEADER, "other"), MISMATCH);
    }
    for meta in [
        r#""_meta":null"#,
        r#""_meta":"2026-07-28""#,
        r#""_meta":{"protocolVersion":"2026-07-28"}"#,
    ] {
        rig.refuses(ping().edit(META, meta), INVALID_PARAMS);
    }
}

#[test]
fn only_an_earlier_date_is_legacy() {
    let rig = Rig::default();
    for version in ["2024-11-05", "2025-11-25", "2026-07-27"] {
        rig.yields(claiming(version).without("Mcp-Name"), "mcp-name", "ping_host");
        rig.refuses(claiming(version).set("Mcp-Name", "other"), MISMATCH);
        Rig::deriving(Derive::Off).refuses(claiming(version), UNSUPPORTED_VERSION);
    }
    for version in [
        "2026-07-29",
        "",
        "1",
        "2025",
        "2025-11-2",
        "2025-11-25x",
        "2025/11/25",
        "2025-1a-25",
        "2025-02-29",
    ] {
        rig.refuses(claiming(version), UNSUPPORTED_VERSION);
    }
}

#[test]
fn initialize_is_legacy_under_any_date() {
    let (rig, strict) = (Rig::default(), Rig::deriving(Derive::Off));
    let initialize = |version| legacy("initialize", "").with(HEADER, version);
    for version in ["2025-11-25", "2026-07-28", "2099-12-31"] {
        for request in [
            initialize(version),
            initialize(version).with("Mcp-Method", "initialize"),
            initialize(version).edit("init", r"\u0069nit"),
        ] {
            rig.yields(request.clone(), "mcp-method", "initialize");
            let answer = rig.agree(&request, &[]);
            assert_eq!((answer.era, answer.version.as_deref()), (Some(Era::Legacy), Some(version)));
        }
        rig.refuses(initialize(version).with("Mcp-Method", "ping"), MISMATCH);
    }
    for version in ["draft", "2099-02-30", ""] {
        rig.refuses(initialize(version), UNSUPPORTED_VERSION);
    }
    strict.refuses(initialize("2026-07-28"), INVALID_PARAMS);
    strict.refuses(initialize("2099-12-31"), UNSUPPORTED_VERSION);
    // The body decides, both by its method and by having no version.
    let ping = legacy("ping", "").with(HEADER, "2026-07-28");
    rig.refuses(ping.with("Mcp-Method", "initialize"), INVALID_PARAMS);
    rig.refuses(modern("initialize", "").without("Mcp-Method"), MISMATCH);
    assert_eq!(rig.agree(&modern("initialize", ""), &[]).era, Some(Era::Modern));
}

#[test]
fn versions_can_be_set() {
    let accepting = |versions: &[&str]| {
        Rig::new(Config {
            versions: versions.iter().map(|&v| v.into()).collect(),
            ..Config::default()
        })
    };
    let rig = accepting(&["2026-07-28", "2027-01-01"]);
    rig.passes(ping());
    rig.passes(claiming("2027-01-01"));
    rig.refuses(ping().set(HEADER, "2027-01-01"), MISMATCH);
    let data = &rig.examine(&claiming("2028-01-01")).error()["data"];
    assert_eq!(
        data,
        &json!({"supported": ["2026-07-28", "2027-01-01"], "requested": "2028-01-01"})
    );

    accepting(&["2027-01-01"]).refuses(ping(), UNSUPPORTED_VERSION);
}

#[test]
fn a_missing_header_is_told_the_supported_versions() {
    let error = Rig::deriving(Derive::Off).examine(&legacy("initialize", "")).error();
    assert!(error["message"].as_str().unwrap().contains("2026-07-28"), "{error}");
}

#[test]
fn responses() {
    let response = || post(r#"{"jsonrpc":"2.0","id":7,"error":{}}"#);
    let rig = Rig::default();
    assert!(rig.passes(response()).is_empty());
    rig.refuses(response().with(HEADER, "2026-07-28"), INVALID_REQUEST);
    rig.refuses(response().with(HEADER, "2030-01-01"), UNSUPPORTED_VERSION);
    rig.refuses(response().with("Mcp-Method", "tools/list"), MISMATCH);
    rig.refuses(response().with("Mcp-Name", ""), MISMATCH);
    rig.refuses(response().with("Mcp_Name", "a"), MISMATCH);
    Rig::deriving(Derive::Off).refuses(response(), MISMATCH);
}

#[test]
fn notifications() {
    let rig = Rig::deriving(Derive::Off);
    let bare = |method| legacy(method, "").edit(r#""id":7,"#, "").with(HEADER, "2026-07-28");
    rig.yields(bare("notifications/progress"), "mcp-method", "notifications/progress");
    rig.yields(bare("tools/list"), "mcp-method", "tools/list");
    rig.refuses(bare("notifications/progress").without(HEADER), MISMATCH);
    rig.refuses(bare("notifications/progress").with("Mcp_Method", "a"), MISMATCH);
    for method in ["tools/call", "prompts/get", "resources/read", "tasks/update"] {
        rig.refuses(bare(method).with("Mcp-Method", method), INVALID_PARAMS);
    }
    rig.passes(ping().edit(r#""id":7,"#, ""));
    rig.refuses(modern("notifications/progress", "").without("Mcp-Method"), MISMATCH);
}

#[test]
fn only_a_day_of_the_calendar_is_a_legacy_version() {
    let rig = Rig::default();
    let days = |year: u32, month: u32| {
        let dated = |day| {
            legacy("ping", "").with("MCP-Protocol-Version", format!("{year}-{month:02}-{day:02}"))
        };
        (0..33).filter(|&day| rig.agree(&dated(day), &[]).code().is_none()).count()
    };
    let months: Vec<_> = (0..14).map(|month| days(2025, month)).collect();
    assert_eq!(months, [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0]);
    assert_eq!([1900, 2000, 2024].map(|year| days(year, 2)), [28, 29, 29]);
}
