//! Falling back to a legacy server.

use mcp_header_guard::client::{CallResult, Request};

use super::*;

const HANDSHAKE: [&str; 2] = ["initialize", "notifications/initialized"];

fn done() -> Answer {
    result(json!({}))
}

fn refused(status: u16) -> Answer {
    (status, r#""text":"no""#.into())
}

fn ask(client: &Client, answers: impl IntoIterator<Item = Answer>) -> Played<CallResult> {
    play(client.call("a", &json!({"_meta": {"progressToken": 1}})).unwrap(), answers)
}

fn in_session() -> Client {
    let client = Client::new("test", "1");
    ask(&client, [handshake(), vec![done()]].concat()).outcome.unwrap();
    client
}

fn closed(client: &Client) -> Vec<String> {
    let describe = |request: Request| {
        format!("{} {}", request.method, request.headers["mcp-session-id"].to_str().unwrap())
    };
    client.close().into_iter().map(describe).collect()
}

#[test]
fn a_legacy_server_gets_one_handshake_and_then_its_own_version_and_session() {
    let client = Client::new("test", "1").capabilities(json!({"elicitation": {}}));
    let played = ask(&client, [handshake(), vec![done()]].concat());
    assert_eq!(played.methods(), ["a", HANDSHAKE[0], HANDSHAKE[1], "a"]);
    let info = json!({"name": "test", "version": "1"});
    assert_eq!(
        played.sent[1]["params"],
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info})
    );
    assert_eq!(played.sent[2].get("id"), None);
    assert_eq!(played.sent[3]["params"], json!({"_meta": {"progressToken": 1}}));
    assert_eq!(played.headers[1].get("mcp-protocol-version"), None);
    for headers in played.headers[2..].iter().chain(&ask(&client, [done()]).headers) {
        assert_eq!(headers["mcp-protocol-version"], "2025-06-18");
        assert_eq!(headers["mcp-session-id"], "2");
    }
    assert_eq!(closed(&client), ["DELETE 2"]);
    assert_eq!(closed(&client), [""; 0]);
    assert_eq!(ask(&client, [done()]).headers[0]["mcp-protocol-version"], "2026-07-28");
}

#[test]
fn only_a_4xx_without_a_modern_error_leads_to_a_handshake() {
    let coded = |status, code| error(status, code, Value::Null);
    let only_legacy = error(400, -32022, json!({"supported": ["2025-06-18"]}));
    for first in [refused(400), refused(404), refused(422), coded(400, -32600), only_legacy] {
        let answers = [vec![first], handshake().split_off(1), vec![done()]].concat();
        ask(&Client::new("test", "1"), answers).outcome.unwrap();
    }
    let modern = [(400, -32020), (400, -32021), (400, -32602), (404, -32601), (200, -32000)];
    let modern = modern.map(|(status, code)| coded(status, code));
    for first in [401, 403, 413, 429, 502].map(refused).into_iter().chain(modern) {
        ask(&Client::new("test", "1"), [first]).outcome.unwrap_err();
    }
}

#[test]
fn a_modern_server_is_doubted_only_at_its_second_odd_refusal() {
    let client = Client::new("test", "1");
    for _ in 0..2 {
        ask(&client, [done()]).outcome.unwrap();
        ask(&client, [refused(400)]).outcome.unwrap_err();
    }
    ask(&client, [handshake(), vec![done()]].concat()).outcome.unwrap();
}

#[test]
fn a_failed_handshake_gives_the_answer_that_tells_most() {
    let failure = |answers: &[Answer]| {
        let client = Client::new("test", "1");
        let outcome = ask(&client, [&[refused(400)], answers].concat()).outcome;
        (outcome.unwrap_err(), closed(&client).len())
    };
    assert!(matches!(failure(&[refused(404)]), (Error::Http { status: 400, .. }, 0)));
    assert!(matches!(failure(&[done()]), (Error::Http { status: 400, .. }, 0)));
    assert!(matches!(failure(&[refused(401)]), (Error::Http { status: 401, .. }, 0)));
    assert!(matches!(failure(&[initialized("1.0")]), (Error::NoCommonVersion { .. }, 1)));
    let half = failure(&[initialized("2025-11-25"), refused(400)]);
    assert!(matches!(half, (Error::Legacy { status: 400, .. }, 1)));
}

#[test]
fn a_lost_session_is_replaced_once() {
    let client = in_session();
    let played = ask(&client, [vec![refused(404)], handshake(), vec![refused(404)]].concat());
    assert!(matches!(played.outcome, Err(Error::Http { status: 404, .. })));
    assert_eq!(played.headers[2].get("mcp-session-id"), None);
    assert_eq!(closed(&client), [format!("DELETE {}", played.sent[2]["id"])]);
}

#[test]
fn a_server_that_has_become_modern_is_found_out() {
    for refusal in [refused(404), error(400, -32022, json!({"supported": ["2026-07-28"]}))] {
        let played = ask(&in_session(), [refusal, done()]);
        assert_eq!(played.headers[1]["mcp-protocol-version"], "2026-07-28");
        assert_eq!(played.headers[1].get("mcp-session-id"), None);
    }
}

#[test]
fn an_exchange_joins_the_session_that_another_has_opened() {
    let client = Client::new("test", "1");
    let late = client.call("b", &json!({})).unwrap();
    ask(&client, [handshake(), vec![done()]].concat()).outcome.unwrap();
    assert_eq!(play(late, [refused(400), done()]).methods(), ["b", "b"]);
}

#[test]
fn a_listing_and_its_call_share_a_session_and_mirror_as_ever() {
    let client = client_with(json!([tool("other", "A")]));
    let listed = result(json!({"tools": [tool("t", "Region")]}));
    let call = client.call_tool("t", &json!({"region": "eu"})).unwrap();
    let played = play(call, [handshake(), vec![listed, done()]].concat());
    assert_eq!(played.methods()[3..], ["tools/list", "tools/call"]);
    assert_eq!(played.headers[4]["mcp-session-id"], played.headers[3]["mcp-session-id"]);
    assert_eq!(played.headers[4]["mcp-param-region"], "eu");
}
