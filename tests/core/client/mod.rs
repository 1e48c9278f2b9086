//! The client module, against scripted replies.

mod calls;
mod headers;
mod listings;
mod replies;
mod sessions;
mod subscriptions;

use http::HeaderMap;
use mcp_header_guard::ToolList;
use mcp_header_guard::client::{Client, Error, Exchange};
use serde_json::{Value, json};

/// A status, and the response's members beside its `id`.
type Answer = (u16, String);

fn result(result: Value) -> Answer {
    (200, format!(r#""result":{result}"#))
}

fn error(status: u16, code: i32, data: Value) -> Answer {
    (status, format!(r#""error":{}"#, json!({"code": code, "message": "no", "data": data})))
}

fn initialized(version: &str) -> Answer {
    result(json!({"protocolVersion": version}))
}

/// How a legacy server takes a first request, up to the point where it is sent again.
fn handshake() -> Vec<Answer> {
    vec![error(400, -32000, Value::Null), initialized("2025-06-18"), (202, String::new())]
}

fn tool(name: &str, header: &str) -> Value {
    let region = json!({"type": "string", "x-mcp-header": header});
    json!({"name": name, "inputSchema": {"type": "object", "properties": {"region": region}}})
}

fn client_with(tools: impl ToString) -> Client {
    let client = Client::new("test", "1");
    client.set_tools(ToolList::parse(tools.to_string().as_bytes()).unwrap());
    client
}

struct Played<T> {
    outcome: Result<T, Error>,
    sent: Vec<Value>,
    headers: Vec<HeaderMap>,
}

impl<T> Played<T> {
    fn methods(&self) -> Vec<&str> {
        self.sent.iter().map(|message| message["method"].as_str().unwrap()).collect()
    }
}

/// Runs an exchange, which must take exactly these answers. An `initialize` gets its `id` as the
/// session's.
#[track_caller]
fn play<E: Exchange>(exchange: E, answers: impl IntoIterator<Item = Answer>) -> Played<E::Output> {
    let (mut answers, mut sent, mut headers) = (answers.into_iter(), Vec::new(), Vec::new());
    let outcome = exchange.run(|request| {
        let message: Value = serde_json::from_str(&request.body).unwrap();
        let (status, members) = answers.next().expect("one request too many");
        let mut head = HeaderMap::new();
        if message["method"] == "initialize" {
            head.insert("mcp-session-id", message["id"].as_u64().unwrap().into());
        }
        let mut reply = request.reply_with_headers(status, &head);
        reply.feed(format!(r#"{{"id":{},{members}}}"#, message["id"]).as_bytes());
        sent.push(message);
        headers.push(request.headers.clone());
        Ok(reply)
    });
    assert_eq!(answers.next(), None, "a request too few");
    Played { outcome, sent, headers }
}
