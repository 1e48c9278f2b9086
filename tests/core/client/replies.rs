//! Reading replies.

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
fn a_refusal_is_reported_as_it_came_and_not_blamed_on_the_era() {
    let error = json!({"id": null, "error": {"code": -32000, "message": "no"}}).to_string();
    for status in [400, 401, 404, 422, 429, 502] {
        let plain = read(status, "text/plain", "Invalid Host header", 9).unwrap_err();
        assert!(matches!(&plain, Error::Http { text, .. } if text == "Invalid Host header"));
        assert!(!plain.to_string().contains("legacy") || status == 404, "{plain}");
        assert!(matches!(read(status, "application/json", &error, 9), Err(Error::Server(_))));
    }
}

#[test]
fn compression_is_declined_and_named() {
    let gzip = b"\x1f\x8b\x08\0\0\0\0\0\0\x03";
    let failure = |status, encoding: &str| {
        let client = Client::new("test", "1");
        let outcome = client.call("a", &json!({})).unwrap().run(|request| {
            assert_eq!(request.headers["accept-encoding"], "identity");
            let head = [(http::header::CONTENT_ENCODING, encoding.parse().unwrap())];
            let mut reply = request.reply_with_headers(status, &HeaderMap::from_iter(head));
            reply.feed(gzip);
            Ok::<_, Error>(reply)
        });
        outcome.unwrap_err().to_string()
    };
    assert!(failure(200, "gzip").ends_with("its Content-Encoding: gzip"));
    assert!(failure(502, "br").ends_with("HTTP 502: (a body compressed with br)"));
    assert!(failure(200, "Identity").ends_with("(10 bytes of binary)"));
}

#[test]
fn an_error_shows_the_servers_text_short_and_escaped() {
    let message = read(502, "", &"a\x1b\n".repeat(9999), 99).unwrap_err().to_string();
    assert!(message.contains(r"502: a\u{1b}\na") && message.len() < 2000, "{message}");
}
