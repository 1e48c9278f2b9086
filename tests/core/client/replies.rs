//! Reading replies, and telling a legacy server from a modern one.

use super::*;

const STREAM: &str = "text/event-stream";

fn read(status: u16, content_type: &str, body: &str, size: usize) -> Result<String, Error> {
    let result = Client::new("test", "1").call("a", &json!({}))?.run(|request| {
        let mut reply = request.reply(status, content_type);
        body.as_bytes().chunks(size).for_each(|chunk| reply.feed(chunk));
        Ok::<_, Error>(reply)
    })?;
    Ok(result.json.get().into())
}

#[test]
fn the_response_is_found_in_a_stream_at_every_chunk_size() {
    let stream = "\u{feff}: keep alive\n\nid: 0\ndata:\n\n\
        data: {\"method\":\"notifications/progress\"}\n\n\
        data: {\"id\":1,\"method\":\"ping\"}\n\n\
        data: {\"id\":2,\"result\":{}}\n\n\
        event: other\ndata: {\"id\":1,\"result\":{}}\n\n\
        event: message\ndata: {\"id\":1,\ndata:\"result\":{\"a\":\"é\"}}\n\n\
        data: {\"id\":1,\"result\":{}}\n\n";
    for line_end in ["\n", "\r\n", "\r"] {
        let stream = stream.replace('\n', line_end);
        for size in 1..=stream.len() {
            assert_eq!(read(200, STREAM, &stream, size).unwrap(), r#"{"a":"é"}"#);
        }
    }
}

#[test]
fn a_reply_without_our_response_is_an_error() {
    for (content_type, body) in [
        ("application/json", r#"{"id":2,"result":{}}"#),
        ("application/json", r#"{"id":1,"result":[]}"#),
        ("application/json", r#"{"id":1,"result":{}"#),
        ("text/html", "<html>"),
        (STREAM, "data: {\"method\":\"a\"}\n\n"),
    ] {
        assert!(
            matches!(read(200, content_type, body, 9), Err(Error::NoResponse { .. })),
            "{body}"
        );
    }
}

#[test]
fn only_a_refusal_without_a_modern_error_means_a_legacy_server() {
    let error = |code| json!({"id": null, "error": {"code": code, "message": "no"}}).to_string();
    let kind = |status, body: &str| match read(status, "application/json", body, 9) {
        Err(Error::Legacy { .. }) => "legacy",
        Err(Error::Server(_)) => "modern",
        Err(Error::Http { .. }) => "http",
        other => panic!("{other:?}"),
    };
    for body in ["", "Bad Request", "{}", &error(-32000), &error(-32600)] {
        assert_eq!((kind(400, body), kind(422, body)), ("legacy", "legacy"), "{body}");
    }
    for (status, code) in [(400, -32020), (400, -32021), (400, -32602), (404, -32601), (200, 1)] {
        assert_eq!(kind(status, &error(code)), "modern", "{code}");
    }
    for status in [401, 404, 429, 502] {
        assert_eq!(kind(status, "no"), "http");
    }
}

#[test]
fn an_error_shows_the_servers_text_short_and_escaped() {
    let message = read(502, "", &"a\x1b\n".repeat(9999), 99).unwrap_err().to_string();
    assert!(message.contains(r"502: a\u{1b}\na") && message.len() < 2000, "{message}");
}
