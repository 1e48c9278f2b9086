//! Settings, static catalogs, derived headers, and calls in the wrong order.

use mcp_header_guard::{
    Annotation, Catalog, Definition, DefinitionError, Guard, Outcome, ParamType, Reason, Settings,
};

use crate::allocation::allocations_in;
use crate::cases::{Case, cases};
use crate::prelude::*;
use crate::rig::{Answer, whole};

#[test]
fn settings_refuse_what_they_cannot_honour() {
    let fields = |count: usize| (0..count).map(|n| format!("m{n}=f{n},")).collect::<String>();
    for (name, value) in [
        ("colour", "red"),
        ("derive", ""),
        ("derive", "on"),
        ("unknown_tools", "deny"),
        ("versions", ""),
        ("versions", "2026-07-28,2025-11-25"),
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
        assert!(Settings::default().set(name, value).is_err(), "{name} {value}");
    }
    let mut settings = Settings::default();
    for (value, bytes) in [("100", 100), ("512k", 512 << 10), (" 16M\r\n", 16 << 20)] {
        settings.set("body_limit", value).unwrap();
        assert_eq!(settings.max_body_len(), bytes);
    }
    let named_methods = (0..5).map(|n| (format!("m{n}"), format!("f{n}"))).collect();
    let rig = Rig::new(Config { named_methods, ..Config::default() });
    rig.yields(legacy("m4", r#""f3":"a","f4":"b""#), "mcp-name", "b");
}

const fn string<'a>(token: &'a str, path: &'a [&'a str]) -> Annotation<'a> {
    Annotation::new(token, path, ParamType::String)
}

/// The tools of tests/cases/tools.json.
static TOOLS: [Definition; 7] = [
    Definition::new("ping_host", &[]),
    Definition::new(
        "run_query",
        &[
            string("Region", &["region"]),
            Annotation::new("Shard", &["shard"], ParamType::Integer),
            Annotation::new("Dry-Run", &["dry_run"], ParamType::Boolean),
        ],
    ),
    Definition::new(
        "deploy",
        &[
            string("Zone", &["target", "zone"]),
            string("Odd", &["target", "a.b/c"]),
            string("Method", &["method"]),
            Annotation::new("Size", &["größe"], ParamType::Integer),
        ],
    ),
    Definition::new("twins", &[string("Key", &["key"])]).with_twins(&[&["Key"]]),
    Definition::new(
        "nullable",
        &[string("Owner", &["owner"]), Annotation::new("Team", &["team"], ParamType::Integer)],
    ),
    Definition::new("awkward", &[string("A-B", &["a"]), string("A_B", &["b"])]),
    Definition::new("検索", &[string("Lang", &["lang"])]),
];

#[test]
fn a_static_catalog_needs_no_heap_and_answers_like_a_loaded_one() {
    let mut memory = vec![0xaa; Catalog::memory_len(&TOOLS)];
    let build =
        || drop(Guard::new(Settings::default(), Catalog::build(&TOOLS, &mut memory).unwrap()));
    assert_eq!(allocations_in(build), 0);

    let catalog = Catalog::build(&TOOLS, &mut memory).unwrap();
    for Case { rig, request, .. } in cases() {
        let guard = Guard::new(rig.guard().settings().clone(), catalog.clone());
        assert_eq!(whole(&guard, &request), whole(rig.guard(), &request));
    }
}

#[test]
fn a_static_catalog_refuses_bad_definitions_and_short_memory() {
    let error = |tools: &[Definition]| Catalog::build(tools, &mut [0; 8192]).err();
    for (annotations, expected) in [
        (&[string("a b", &["a"])][..], DefinitionError::InvalidToken),
        (&[string("A", &["a"]), string("a", &["b"])], DefinitionError::RepeatedToken),
        (&[string("A", &["a"]), string("B", &["a"])], DefinitionError::RepeatedPath),
        (&[string("A", &[])], DefinitionError::PathLength),
        (&[string("A", &["a"; 17])], DefinitionError::PathLength),
        (&[string("A", &["a"]); 33], DefinitionError::TooManyAnnotations),
    ] {
        assert_eq!(error(&[Definition::new("t", annotations)]), Some(expected));
    }
    assert_eq!(error(&[TOOLS[0]; 2]), Some(DefinitionError::RepeatedTool));
    for length in 0..Catalog::memory_len(&TOOLS) {
        let error = Catalog::build(&TOOLS, &mut vec![0; length]).err();
        assert_eq!(error, Some(DefinitionError::OutOfMemory), "{length}");
    }
}

#[test]
fn headers_made_for_a_body_pass_with_it() {
    let rig = Rig::default();
    for Case { request, .. } in cases() {
        let sent = whole(rig.guard(), &request);
        if request.method != "POST" || sent.code().is_some() {
            continue;
        }
        let mut storage = vec![0; rig.guard().storage_len()];
        let made = Answer::of(rig.guard().headers_for(&request.body, &mut storage));
        assert_eq!(made.verdict, sent.verdict, "{request:?}");
        // A notification's body need not name its version.
        let version = sent.version.iter().map(|v| ("mcp-protocol-version".into(), Some(v.clone())));
        let edits: Vec<_> = version.chain(made.edits).collect();
        let again = whole(rig.guard(), &post(request.body).edited(&edits));
        assert_eq!((again.verdict, again.edits), (sent.verdict, vec![]));
    }
}

#[test]
fn too_little_storage_changes_no_answer_but_into_a_refusal() {
    for Case { rig, request, .. } in cases() {
        let (guard, expected) = (rig.guard(), whole(rig.guard(), &request));
        let enough = guard.storage_len_for(&request.headers);
        for length in (0..enough).step_by(1 + enough / 200) {
            let mut storage = vec![0; length];
            let answer = Answer::of(guard.check(
                &request.method,
                &request.headers,
                &request.body,
                &mut storage,
            ));
            answer.assert_well_formed();
            let as_expected = answer.verdict == expected.verdict;
            assert!(
                as_expected || answer.reason == Some(Reason::StorageTooSmall),
                "{length}: {answer:?}"
            );
        }
    }
}

#[test]
fn a_refusal_sticks() {
    let guard = Guard::new(Settings::default().body_limit(1000), Catalog::default());
    let (request, mut storage) = (ping(), vec![0; guard.storage_len()]);
    let mut check = guard.begin("POST", &request.headers, &mut storage).unwrap();
    check.feed(&request.body).unwrap();
    let refusal = check.feed(&[b' '; 1000]).unwrap_err();
    assert_eq!((refusal.status(), check.feed(b"")), (413, Err(refusal)));
    for _ in 0..2 {
        assert!(matches!(check.finish(), Outcome::Refusal(again) if again == refusal));
    }
}

#[test]
fn nothing_can_be_added_after_a_pass() {
    let guard = Guard::default();
    let (request, mut storage) = (ping(), vec![0; guard.storage_len()]);
    let mut check = guard.begin("POST", &request.headers, &mut storage).unwrap();
    check.feed(&request.body).unwrap();
    assert!(matches!(check.finish(), Outcome::Pass(_)));
    assert_eq!(check.feed(b"{}").map_err(|refusal| refusal.reason()), Err(Reason::Internal));
}

#[test]
fn a_second_reading_must_be_of_the_same_body() {
    let rig = Rig::default();
    let first = legacy("tools/call", r#""arguments":{"region":"eu"},"name":"run_query""#);
    let other = |old, new| first.clone().edit(old, new).body;
    for second in
        [Vec::new(), first.body[..50].into(), other("run_query", "ping_host"), other("}}", "} }")]
    {
        let mut storage = vec![0; rig.guard().storage_len()];
        let mut check = rig.guard().begin("POST", &first.headers, &mut storage).unwrap();
        check.feed(&first.body).unwrap();
        assert!(matches!(check.finish(), Outcome::FeedAgain));
        let refused = check.feed(&second).is_err() || matches!(check.finish(), Outcome::Refusal(_));
        assert!(refused, "{}", second.escape_ascii());
    }
}

#[test]
fn the_manual_lists_each_reason_with_its_status_and_code() {
    let manual = include_str!("../../docs/rules.md");
    for reason in mcp_header_guard::Reason::ALL {
        let row = format!("| `{reason}` | {} | {} |", reason.status(), reason.code());
        assert!(manual.contains(&row), "{row}");
    }
}
