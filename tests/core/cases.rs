//! The requests of tests/cases/, which the proxies' tests replay too.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::prelude::*;

pub struct Case {
    pub rig: Rig,
    pub request: Request,
    line: Value,
}

/// Those that need no setting but `derive`.
pub fn cases() -> impl Iterator<Item = Case> {
    read(include_str!("../cases/cases.jsonl"))
}

pub fn all_cases() -> impl Iterator<Item = Case> {
    let others = [
        include_str!("../cases/settings/mirror.jsonl"),
        include_str!("../cases/settings/placement.jsonl"),
    ];
    cases().chain(others.into_iter().flat_map(read))
}

fn read(lines: &str) -> impl Iterator<Item = Case> {
    lines.lines().map(|line| {
        let line: Value = serde_json::from_str(line).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let latin1 = |value| text(value).chars().map(|c| u8::try_from(c).unwrap()).collect();
        let headers = line["headers"].as_array().unwrap().iter();
        let mut request = Request {
            method: text(&line["http"]),
            headers: headers.map(|pair| (text(&pair[0]), latin1(&pair[1]))).collect(),
            body: match line.get("body_base64") {
                Some(encoded) => BASE64_STANDARD.decode(text(encoded)).unwrap(),
                None => text(&line["body"]).into(),
            },
        };
        // A case leaves framing to its sender. Only this length can change an outcome.
        if request.body.is_empty() {
            request = request.with("Content-Length", "0");
        }
        let derive = match &*text(&line["derive"]) {
            "off" => Derive::Off,
            "legacy" => Derive::Legacy,
            "all" => Derive::All,
            other => panic!("derive: {other}"),
        };
        let after_rules = line["settings"]["placement"] == "after-rules";
        let mirror = line["settings"]["mirror"].as_str().unwrap_or_default().into();
        Case {
            rig: Rig::new(Config { derive, mirror, after_rules, ..Rig::config() }),
            request,
            line,
        }
    })
}

#[test]
fn on_every_back_end_at_every_chunk_size_and_split_point() {
    for Case { rig, request, line } in all_cases() {
        let answer = rig.examine_splits(&request, 1);
        rig.assert_edits_settle(&request, &answer);
        let outcome = match answer.verdict {
            Verdict::Pass(verified) => json!({ "verified": verified }),
            Verdict::Refusal { status, code, id } => {
                let id = id.map(|id| serde_json::from_str::<Value>(&id).unwrap());
                json!({ "status": status, "code": code, "id": id })
            }
        };
        assert_eq!(outcome, line["expect"], "{}", line["name"]);
    }
}

#[test]
fn at_every_alignment() {
    for Case { rig, request, .. } in cases() {
        for padding in 0..=384 {
            let body = [" ".repeat(padding).as_bytes(), &request.body].concat();
            rig.agree(&request.clone().body(body), &[]);
        }
    }
}
