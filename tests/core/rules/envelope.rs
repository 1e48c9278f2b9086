//! Step 3.

use crate::prelude::*;

#[test]
fn a_message_is_one_object_of_one_kind() {
    let rig = Rig::default();
    for body in [
        "[]",
        "7",
        "null",
        r#""ping""#,
        "{}",
        r#"{"method":"ping"}"#,
        r#"{"jsonrpc":2.0,"method":"ping"}"#,
        r#"{"jsonrpc":"2.00","method":"ping"}"#,
        r#"{"jsonrpc":"2.","method":"ping"}"#,
        r#"{"jsonrpc":["2.0"],"method":"ping"}"#,
        r#"{"jsonrpc":"2.0","id":7}"#,
        r#"{"jsonrpc":"2.0","method":null}"#,
        r#"{"jsonrpc":"2.0","method":["ping"]}"#,
        r#"{"jsonrpc":"2.0","method":1,"result":{}}"#,
        r#"{"jsonrpc":"2.0","method":"ping","error":null}"#,
        r#"{"jsonrpc":"2.0","result":null,"error":null}"#,
        r#"{"jsonrpc":"2.0","method":"ping","id":true}"#,
        r#"{"jsonrpc":"2.0","method":"ping","id":[7]}"#,
        r#"{"jsonrpc":"2.0","method":"ping","id":{}}"#,
        r#"{"jsonrpc":"2.0","method":"ping","params":"{}"}"#,
        r#"{"jsonrpc":"2.0","method":"ping","params":0}"#,
        r#"{"jsonrpc":"2.0","method":"ping","params":false}"#,
    ] {
        rig.refuses(post(body), INVALID_REQUEST);
    }
    for body in [
        r#"{"jsonrpc":"\u0032\u002e0","method":"ping"}"#,
        r#"{"jsonrpc":"2.0","method":"ping","params":null,"id":-1.5e300}"#,
        r#"{"jsonrpc":"2.0","method":"ping","id":"\ud800"}"#,
        r#"{"jsonrpc":"2.0","method":"ping","params":{"_meta":[1]}}"#,
        r#"{"jsonrpc":"2.0","id":null,"error":{"code":1}}"#,
        r#"{"jsonrpc":"2.0","result":null,"params":[]}"#,
    ] {
        rig.passes(post(body));
    }
}

/// Puts a member with the key `extra` before the member `key`.
fn beside(request: Request, key: &str, extra: &str) -> Request {
    request.edit(&format!(r#""{key}":"#), format!(r#""{extra}":null,"{key}":"#))
}

#[test]
fn every_deciding_key_must_be_unambiguous() {
    let rig = Rig::default();
    let keys = ["jsonrpc", "id", "method", "params", "_meta", VERSION_KEY, "name"];
    let others = [
        (post(r#"{"jsonrpc":"2.0","result":1}"#), "result"),
        (post(r#"{"jsonrpc":"2.0","error":1}"#), "error"),
        (legacy("resources/read", r#""uri":"a""#), "uri"),
        (legacy("resources/subscribe", r#""uri":"a""#), "uri"),
        (legacy("tasks/get", r#""taskId":"a""#), "taskId"),
    ];
    for (request, key) in keys.map(|key| (ping(), key)).into_iter().chain(others) {
        rig.passes(request.clone());
        rig.refuses(beside(request.clone(), key, key), INVALID_REQUEST);
        for alike in [key.to_uppercase(), format!("{key}\\u0000"), format!("\\udc00{key}")] {
            rig.refuses(beside(request.clone(), key, &alike), INVALID_REQUEST);
            let alone = request.clone().edit(&format!(r#""{key}":"#), format!(r#""{alike}":"#));
            rig.refuses(alone, INVALID_REQUEST);
        }
    }
    rig.refuses(beside(ping(), "id", "Result"), INVALID_REQUEST);
    rig.refuses(beside(ping(), "id", "ERROR"), INVALID_REQUEST);
}

#[test]
fn what_counts_as_a_look_alike() {
    let rig = Rig::default();
    let task = || legacy("tasks/get", r#""taskId":"a""#);
    let behind_surrogates = format!("{}taskId", r"\ud800".repeat(200));
    let long_after_nul = format!(r"taskId\u0000{}", "x".repeat(700));
    for key in [
        "taskid",
        "taſkId",
        "tas\u{212a}Id",
        r"tas\u212AId",
        "taskıd",
        "taskİd",
        r"task\ud83dId",
        r"taskId\ud83d",
        r"taskId\ude00\ud83d",
        r"TASKID\ud83d\u0000\ude00",
        &behind_surrogates,
        &long_after_nul,
    ] {
        rig.refuses(beside(task(), "taskId", key), INVALID_REQUEST);
    }
    for key in [
        "taskI",
        "taskIds",
        "task_id",
        "taskId ",
        r"\u0000taskId",
        r"task\u0000Id",
        r"taskId\\u0000",
        r"taskId\u0001",
        r"taskId\ud83d\ude00",
        "taskId\u{fffd}",
        "taski\u{307}d",
        "ｔaskId",
        "taßkId",
    ] {
        rig.passes(beside(task(), "taskId", key));
    }
    // These differ only in the bit that sets the case of a letter.
    rig.passes(beside(ping(), "_meta", "\u{7f}meta"));
    rig.passes(beside(ping(), VERSION_KEY, &VERSION_KEY.replace('.', r"\u000e")));
}

#[test]
fn keys_decide_only_in_their_own_place() {
    let rig = Rig::default();
    for (place, keys) in [
        ("id", &["name", "_meta", "arguments", VERSION_KEY][..]),
        ("name", &["id", "method", "params", "uri", "taskId", "arguments", VERSION_KEY]),
        (VERSION_KEY, &["name", "_meta", "method"]),
    ] {
        for key in keys {
            let twice = beside(beside(ping(), place, key), place, key);
            rig.passes(beside(twice, place, &key.to_uppercase()));
        }
    }
    rig.passes(modern("resources/subscribe", r#""uri":"a","uri":"b""#));
    rig.passes(post(r#"{"jsonrpc":"2.0","result":{"id":1,"id":2,"method":"a"}}"#));
}

#[test]
fn the_name_field_is_ambiguous_before_the_method_is_known() {
    let body =
        r#"{"params":{"uri":"a","URI":"b","name":"c"},"jsonrpc":"2.0","method":"prompts/get"}"#;
    let rig = Rig::default();
    rig.yields(post(body), "mcp-name", "c");
    rig.refuses(post(body).edit("prompts/get", "resources/read"), INVALID_REQUEST);
}

#[test]
fn an_envelope_fault_outranks_the_headers() {
    let request = beside(ping(), "name", "Name");
    let rig = Rig::default();
    rig.refuses(request.clone().set("Mcp-Method", "tools/list"), INVALID_REQUEST);
    rig.refuses(request.with("MCP-Protocol-Version", "other"), INVALID_REQUEST);
}

#[test]
fn two_ambiguities_of_one_key_do_not_cancel_out() {
    let request = ping().edit(r#""arguments""#, r#""name":"a","Name":"b","arguments""#);
    Rig::default().refuses(request, INVALID_REQUEST);
}
