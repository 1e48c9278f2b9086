//! Settings, as text and through their methods.

use mcp_header_guard::{Backend, Catalog, Guard, Placement, Reason, Settings, UnknownTools};

use crate::prelude::*;
use crate::rig::whole;

#[test]
fn settings_refuse_what_they_cannot_honour() {
    let fields = |count: usize| (0..count).map(|n| format!("m{n}=f{n},")).collect::<String>();
    for (name, value) in [
        ("colour", "red"),
        ("derive", ""),
        ("derive", "on"),
        ("unknown_tools", "deny"),
        ("placement", "after"),
        ("versions", ""),
        ("versions", "2026-07-28,2025-11-25"),
        ("body_limit", "0"),
        ("body_limit", "-1"),
        ("body_limit", "1.5m"),
        ("body_limit", "16x"),
        ("body_limit", "18014398509481984k"),
        ("named_methods", "jobs/get"),
        ("named_methods", "jobs/get="),
        ("named_methods", "tools/call=uri"),
        ("named_methods", "jobs/get=Name"),
        ("named_methods", &fields(6)),
    ] {
        let error = Settings::default().set(name, value).expect_err(value);
        let cause = if Settings::NAMES.contains(&name) { name } else { "no such setting" };
        assert!(error.message().contains(cause) && error.to_string() == error.message(), "{error}");
    }
    let mut settings = Settings::default();
    for (value, bytes) in [("100", 100), ("512k", 512 << 10), (" 16M\r\n", 16 << 20)] {
        settings.set("body_limit", value).unwrap();
        assert_eq!(settings.max_body_len(), bytes);
    }
}

#[test]
fn the_most_and_longest_name_fields_work() {
    let field = |n: usize| n.to_string().repeat(64);
    let named_methods = (0..5).map(|n| (format!("m{n}"), field(n))).collect();
    let rig = Rig::new(Config { named_methods, ..Config::default() });
    let params = format!(r#""{}":"a","{}":"b""#, field(3), field(4));
    rig.yields(legacy("m4", &params), "mcp-name", "b");
}

#[test]
fn each_method_sets_its_setting() {
    let reason =
        |settings, request| whole(&Guard::new(settings, Catalog::default()), &request).reason;
    let strict = Settings::default().derive(mcp_header_guard::Derive::Off);
    assert_eq!(reason(strict, legacy("ping", "")), Some(Reason::HeaderMissing));
    let behind = Settings::default().placement(Placement::AfterRules);
    assert_eq!(reason(behind, legacy("ping", "")), Some(Reason::HeaderUnverifiable));
    let closed = Settings::default().unknown_tools(UnknownTools::Reject);
    assert_eq!(reason(closed, ping()), Some(Reason::UnknownTool));
}

#[test]
fn naming_a_legacy_method_again_extends_it_to_modern_requests() {
    let named_methods = vec![("resources/subscribe".into(), "uri".into())];
    let rig = Rig::new(Config { named_methods, ..Config::default() });
    let request = modern("resources/subscribe", r#""uri":"a""#);
    rig.yields(request.clone().with("Mcp-Name", "a"), "mcp-name", "a");
    rig.refuses(request, MISMATCH);
}

/// All other tests rely on this to cover the vector code.
#[test]
fn each_back_end_of_this_cpu_is_offered_and_can_be_chosen() {
    let mut expected = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        expected.extend(is_x86_feature_detected!("avx2").then_some("avx2"));
        expected.extend(is_x86_feature_detected!("sse4.2").then_some("sse"));
    }
    expected.extend(cfg!(target_arch = "aarch64").then_some("neon"));
    expected.push("portable");
    let names: Vec<_> = Backend::available().map(Backend::name).collect();
    assert_eq!(names.strip_prefix(&["avx512"]).unwrap_or(&names), expected);

    for backend in Backend::available() {
        let guard = Guard::new(Settings::default().backend(backend), Catalog::default());
        assert!(format!("{guard:?}").contains(&format!("backend: {} ", backend.name())));
    }
}
