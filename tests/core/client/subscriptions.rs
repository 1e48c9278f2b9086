//! Hearing that the tools have changed.

use http::header::CONTENT_TYPE;
use mcp_header_guard::client::Event;

use super::*;

const CHANGED: &str = r#"{"method":"notifications/tools/list_changed"}"#;
const STREAM: &str = "text/event-stream";

/// The events of a stream that comes byte by byte, with each answer as its body.
fn hear(client: &Client, status: u16, content_type: &str, messages: &[&str]) -> Vec<String> {
    let mut subscription = client.subscribe_to_tools().unwrap();
    let head = HeaderMap::from_iter([(CONTENT_TYPE, content_type.parse().unwrap())]);
    subscription.begin(status, &head);
    for message in messages {
        format!("data: {message}\n\n").bytes().for_each(|byte| subscription.feed(&[byte]));
    }
    let describe = |event| match event {
        Event::Answer(request) => request.body,
        other => format!("{other:?}"),
    };
    std::iter::from_fn(|| subscription.next_event()).map(describe).collect()
}

fn acknowledged(granted: Value) -> String {
    let params = json!({"notifications": granted});
    json!({"method": "notifications/subscriptions/acknowledged", "params": params}).to_string()
}

#[test]
fn a_modern_stream_opens_with_its_acknowledgment_and_ends_with_its_response() {
    let granted = acknowledged(json!({"toolsListChanged": true}));
    let overlong = format!("{CHANGED}{}", " ".repeat(1 << 20));
    let other = r#"{"method":"notifications/prompts/list_changed"}"#;
    let messages = [&granted, other, &overlong, CHANGED, r#"{"id":1,"result":{}}"#];
    let events = hear(&Client::new("test", "1"), 200, STREAM, &messages);
    assert_eq!(events, ["Opened", "ToolsChanged", "Ended"]);
}

#[test]
fn a_server_can_decline_in_three_ways() {
    let client = Client::new("test", "1");
    assert_eq!(hear(&client, 405, STREAM, &[]), ["Ended"]);
    assert_eq!(hear(&client, 200, "application/json", &[]), ["Ended"]);
    assert_eq!(hear(&client, 200, STREAM, &[&acknowledged(json!({}))]), ["Ended"]);
}

#[test]
fn a_legacy_stream_is_a_get_whose_requests_are_answered() {
    let client = Client::new("test", "1");
    let answers = [handshake(), vec![result(json!({"tools": []}))]].concat();
    play(client.list_tools().unwrap(), answers).outcome.unwrap();
    let request = client.subscribe_to_tools().unwrap().request().clone();
    assert_eq!((request.method.as_str(), request.body.as_str()), ("GET", ""));
    assert_eq!(request.headers["mcp-session-id"], "2");

    let messages = [r#"{"id":"p","method":"ping"}"#, r#"{"id":7,"method":"roots/list"}"#, CHANGED];
    assert_eq!(
        hear(&client, 200, STREAM, &messages),
        [
            "Opened",
            r#"{"jsonrpc":"2.0","id":"p","result":{}}"#,
            r#"{"jsonrpc":"2.0","id":7,"error":{"code":-32601,"message":"Method not found"}}"#,
            "ToolsChanged",
        ]
    );
}
