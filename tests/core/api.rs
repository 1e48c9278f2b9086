//! Derived headers, storage, and calls in the wrong order.

use mcp_header_guard::{Catalog, Era, Guard, Outcome, Reason, Settings};

use crate::cases::{Case, cases};
use crate::prelude::*;
use crate::rig::{Answer, stream, whole};

#[test]
fn headers_made_for_a_body_pass_with_it() {
    let rig = Rig::default();
    for Case { request, .. } in cases() {
        let sent = whole(rig.guard(), &request);
        if request.body.is_empty() || sent.code().is_some() {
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
fn headers_are_made_for_an_accepted_version_only() {
    let guard = Guard::default();
    let mut storage = vec![0; guard.storage_len()];
    let mut era = |request: Request| {
        let made = guard.headers_for(&request.body, &mut storage);
        made.map(|pass| pass.era()).map_err(|refusal| refusal.reason())
    };
    assert_eq!(era(ping()), Ok(Some(Era::Modern)));
    assert_eq!(era(ping().edit("2026-07-28", "2099-01-01")), Err(Reason::UnsupportedVersion));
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
fn the_storage_for_a_request_does_not_trust_its_content_length() {
    let arguments = format!(r#"{{"region":"{}"}}"#, "é".repeat(3000));
    let request = legacy_call("run_query", &arguments).with("Content-Length", "1");
    assert_eq!(Rig::default().agree(&request, &[100]).code(), None);
}

#[test]
fn the_storage_for_a_modern_request_is_small() {
    let rig = Rig::default();
    assert!(rig.guard().storage_len_for(&ping().headers) < 24 << 10);
    assert!(Guard::default().storage_len() <= 112 << 10);
}

#[test]
fn headers_that_grow_when_respelled_fit_their_storage() {
    let rig = Rig::default();
    for length in [1, 500, 6000] {
        let value = format!("a\t{}", "b".repeat(length));
        let arguments = json!({ "region": value }).to_string();
        let request = call("run_query", &arguments).with("Mcp-Param-Region", &value);
        assert_eq!(rig.agree(&request, &[100]).code(), None);
    }
}

#[test]
fn a_pass_lists_the_headers_that_its_tool_declares() {
    let rig = Rig::default();
    let mut storage = vec![0; rig.guard().storage_len()];
    let mut declared = |request: Request| -> Vec<String> {
        let pass = stream(rig.guard(), &request, &[], &mut storage).unwrap();
        pass.declared().map(String::from).collect()
    };
    let of_query = ["Mcp-Param-Region", "Mcp-Param-Shard", "Mcp-Param-Dry-Run"];
    assert_eq!(declared(call("run_query", "{}")), of_query);
    // Until the method comes, the name is taken for that of a tool.
    let prompt = r#"{"params":{"name":"run_query"},"method":"prompts/get","jsonrpc":"2.0"}"#;
    assert!(declared(post(prompt)).is_empty());
}

#[test]
fn a_body_in_the_usual_order_is_read_once() {
    let rig = Rig::default();
    for request in [
        legacy_call("run_query", r#"{"region":"eu"}"#),
        legacy_call("ping_host", "{}").with("Mcp-Param-Region", "eu"),
        legacy("tools/call", r#""arguments":{},"name":"ping_host""#),
        legacy("resources/read", r#""uri":"a""#),
        post(r#"{"params":{"name":"ping_host"},"method":"tools/call","jsonrpc":"2.0"}"#),
    ] {
        let mut storage = vec![0; rig.guard().storage_len()];
        let mut check = rig.guard().begin("POST", &request.headers, &mut storage).unwrap();
        check.feed(&request.body).unwrap();
        assert!(matches!(check.finish(), Outcome::Pass(_)), "{request:?}");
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
    for second in [
        Vec::new(),
        first.body[..50].into(),
        other("run_query", "ping_host"),
        other("}}", "} }"),
        other("jsonrpc", "jsonrpx"),
    ] {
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
    let manual = include_str!("../../docs/troubleshooting.md");
    for reason in mcp_header_guard::Reason::ALL {
        let row = format!("| `{reason}` | {} | {} |", reason.status(), reason.code());
        assert!(manual.contains(&row), "{row}");
    }
}
