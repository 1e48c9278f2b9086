//! Behind the rules. tests/cases/settings/ has a request for each cause.

use mcp_header_guard::{Reason, Settings};

use crate::cases::{Case, cases};
use crate::prelude::*;

fn behind_rules() -> Rig {
    Rig::new(Config { after_rules: true, ..Rig::config() })
}

#[test]
fn it_only_turns_passes_into_refusals_and_leaves_nothing_to_repair() {
    let behind = behind_rules();
    let (before, mut kept) = (Rig::default(), 0);
    for Case { mut request, .. } in cases() {
        request.headers.iter_mut().for_each(|(_, value)| *value = value.trim_ascii().into());
        let (usual, answer) = (before.agree(&request, &[]), behind.agree(&request, &[]));
        if answer.reason != Some(Reason::HeaderUnverifiable) {
            assert_eq!(answer, usual);
            kept += usize::from(answer.code().is_none());
        } else {
            assert_eq!(usual.code(), None, "{request:?}");
        }
        let is_notification = answer.labels.id.is_none();
        let is_harmless = |name: &str| {
            name == "mcp-protocol-version" || (name == "mcp-method" && is_notification)
        };
        assert!(answer.edits.iter().all(|(name, _)| is_harmless(name)), "{request:?}");
    }
    assert!(kept > 20, "{kept}");
}

#[test]
fn the_refusal_names_the_header_and_the_cause() {
    let rig = behind_rules();
    for (request, subject, cause) in [
        (legacy_call("ping_host", "{}"), "Mcp-Method", "was not sent"),
        (ping().set("Mcp-Name", encoded(b"ping_host")), "Mcp-Name", "plainest spelling"),
        (ping().set("Mcp-Name", "ping_host\t"), "Mcp-Name", "plainest spelling"),
        (ping().with("mcp_param_x", "1"), "mcp_param_x", "mirrors nothing"),
        (bodiless("GET").with("Mcp-Param-\"", "1"), r#"Mcp-Param-\""#, "mirrors nothing"),
    ] {
        let answer = rig.examine(&request);
        assert_eq!(answer.reason, Some(Reason::HeaderUnverifiable), "{request:?}");
        assert!(answer.reply.contains(cause), "{answer:?}");
        assert_eq!(answer.subject.as_deref(), Some(subject));
    }
}

#[test]
fn headers_are_still_made_for_a_client_and_upgrade_is_still_removed() {
    let rig = behind_rules();
    let (request, mut storage) = (ping(), vec![0; rig.guard().storage_len()]);
    assert_eq!(rig.guard().headers_for(&request.body, &mut storage).unwrap().edits().count(), 3);
    rig.passes(request.with("Upgrade", "h2c"));
}

#[test]
fn deriving_all_beside_it_is_an_error_in_either_order() {
    let pair = [("placement", "After-Rules"), ("derive", "all")];
    for [(first, value), (second, other)] in [pair, [pair[1], pair[0]]] {
        let mut settings = Settings::default();
        settings.set(first, value).unwrap();
        let error = settings.set(second, other).unwrap_err();
        assert!(error.message().contains("derive") && error.message().contains("placement"));
    }
}
