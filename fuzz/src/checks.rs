//! The targets that check a request through the Rust API.

use base64::prelude::{BASE64_STANDARD, Engine};
use mcp_header_guard::Reason;
use mcp_header_guard::limits::{MAX_REPLY_LEN, MAX_VALUE_LEN};

use crate::input::Input;
use crate::reference::headers::canonical;
use crate::reference::json::parse_body;
use crate::reference::{VERSION_KEY, Verdict};
use crate::requests::{legacy_call, post};
use crate::rig::{Answer, stream, whole};

/// The reader takes for JSON just what serde_json does, wherever in a body the text stands.
pub fn json(data: &[u8]) {
    let mut input = Input::new(data);
    let rig = input.rig();
    // The reader follows the keys of some objects, and only validates the others.
    let request = match input.pick(&[None, Some("@"), Some(r#"{"a":@}"#), Some(r#"{"target":@}"#)])
    {
        Some(place) => legacy_call("deploy", place),
        None => post("@"),
    };
    let padding = " ".repeat(input.choice() % 64 * 5);
    let request = request.edit("@", [padding.as_bytes(), input.rest].concat());
    rig.agree(&request, &input.cuts(&request.body));
}

/// Each way through a body gives the identical reply. Without the reference, this is the fastest.
pub fn chunks(data: &[u8]) {
    let mut input = Input::new(data);
    let (rig, request) = (input.rig(), input.request());
    let (size, len) = (input.choice().max(1), request.body.len());
    let even = (size..len).step_by(size).collect();
    // No cut, an empty first chunk, one of a byte, chunks of one size, and the input's own cuts.
    let chunkings = [vec![], vec![0], vec![len.min(1)], even, input.cuts(&request.body)];

    let expected = whole(rig.guard(), &request);
    let mut storage = vec![0x55; rig.guard().storage_len_for(&request.headers)];
    for guard in &rig.guards {
        for cuts in &chunkings {
            let answer = Answer::of(stream(guard, &request, cuts, &mut storage));
            assert_eq!(answer, expected, "{guard:?}, cut at {cuts:?}:\n{request:?}");
        }
    }
    if request.body.starts_with(b"{") && (len as u64) < rig.guard().settings().max_body_len() {
        let spaced = request.clone().body([b" ", &*request.body].concat());
        assert_eq!(whole(rig.guard(), &spaced), moved_by_one(expected), "spaced:\n{request:?}");
    }
}

fn moved_by_one(mut answer: Answer) -> Answer {
    if let Some(offset) = &mut answer.offset {
        let (old, new) = (format!("byte {offset}"), format!("byte {}", *offset + 1));
        answer.reply = answer.reply.replace(&old, &new);
        *offset += 1;
    }
    answer
}

/// The verdict is the reference's, and a request that passed needs no edits after its own.
pub fn verdict(data: &[u8]) {
    let mut input = Input::new(data);
    let (rig, request) = (input.rig(), input.request());
    let answer = rig.agree(&request, &input.cuts(&request.body));
    rig.assert_edits_settle(&request, &answer);
}

/// The headers made for a body pass as they are. A body for which none can be made never passes.
pub fn headers_for(data: &[u8]) {
    let mut input = Input::new(data);
    let (rig, sent) = (input.rig(), input.request());
    let mut storage = vec![0; rig.guard().storage_len()];
    let made = Answer::of(rig.guard().headers_for(&sent.body, &mut storage));
    made.assert_well_formed();
    if made.code().is_none() {
        let request = post(sent.body).edited(&made.edits);
        let answer = rig.agree(&request, &[]);
        // A client may call a tool that its catalog lacks.
        if answer.reason != Some(Reason::UnknownTool) {
            assert_eq!((answer.verdict, answer.edits), (made.verdict, vec![]), "{request:?}");
        }
    } else if let Some(version) = whole(rig.guard(), &sent).version {
        // Only a header can say that a body without a version is modern.
        assert!(!states_version(&sent.body), "it passes as {version}:\n{sent:?}\n{made:?}");
    } else {
        let request = post(sent.body);
        assert!(rig.agree(&request, &[]).code().is_some(), "{request:?}\n{made:?}");
    }
}

fn states_version(body: &[u8]) -> bool {
    let body = parse_body(body).ok();
    body.and_then(|body| body.get("params")?.get("_meta")?.get(VERSION_KEY)).is_some()
}

/// A reply is a short, printable JSON-RPC error. A header that we write cannot end its line, lose
/// its ends to trimming, or have a second spelling.
pub fn output(data: &[u8]) {
    let mut input = Input::new(data);
    let (rig, request) = (input.rig(), input.request());
    let mut storage = vec![0; rig.guard().storage_len()];
    let made = Answer::of(rig.guard().headers_for(&request.body, &mut storage));
    for answer in [whole(rig.guard(), &request), made] {
        answer.assert_well_formed();
        assert!(answer.reply.len() <= MAX_REPLY_LEN, "{answer:?}");
        let Verdict::Pass(verified) = &answer.verdict else { continue };
        let set = answer.edits.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        for (name, value) in set.chain(verified) {
            assert_safe(name, value);
        }
        for (name, value) in verified.iter().filter(|(name, _)| *name != "mcp-method") {
            assert_eq!(&canonical(&decoded(value)), value, "{name}");
        }
    }
}

fn assert_safe(name: &str, value: &str) {
    let line = format!("{name}: {value}\r\n\r\n");
    let mut headers = [httparse::EMPTY_HEADER];
    httparse::parse_headers(line.as_bytes(), &mut headers).expect(&line);
    assert_eq!((headers[0].name, headers[0].value), (name, value.as_bytes()));
    assert!(is_printable(value.as_bytes()) && value.len() <= MAX_VALUE_LEN, "{line:?}");
}

pub(crate) fn is_printable(text: &[u8]) -> bool {
    text.iter().all(|byte| (b' '..=b'~').contains(byte))
}

fn decoded(value: &str) -> Vec<u8> {
    let payload = value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="));
    payload.map_or(value.into(), |payload| BASE64_STANDARD.decode(payload).expect(value))
}
