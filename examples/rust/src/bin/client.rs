//! A client on the `client` module and ureq. Given a URL, it tries all that the server offers:
//! it calls every tool, so do not point it at a server whose tools do harm.
//!
//! The official conformance suite drives it, and names the calls that it wants in a variable.

use std::error::Error;

use mcp_header_guard::client::{Client, Exchange, Reply, Request};
use serde_json::{Value, json};
use tracing_subscriber::filter::LevelFilter;
use ureq::http;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// All the I/O that the module needs.
fn send(agent: &ureq::Agent, url: &str, request: &Request) -> Result<Reply> {
    let mut outgoing =
        http::Request::builder().method(&request.method).uri(url).body(&request.body)?;
    outgoing.headers_mut().clone_from(&request.headers);
    let (head, body) = agent.run(outgoing)?.into_parts();
    let reply = request.reply_with_headers(head.status.as_u16(), &head.headers);
    Ok(reply.read_from(body.into_reader())?)
}

fn main() -> Result<()> {
    tracing_subscriber::fmt()
        .with_max_level(LevelFilter::DEBUG)
        .with_writer(std::io::stderr)
        .init();
    let url = std::env::args().nth(1).ok_or("usage: client URL")?;
    // Left to itself, ureq would send a plain request to the proxy in HTTPS_PROXY.
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent = config.build().new_agent();
    let send = |request: &Request| send(&agent, &url, request);
    let client = Client::new("example-client", "1.0.0");
    let outcome = try_everything(&client, &send);
    for request in client.close() {
        send(&request)?;
    }
    outcome
}

fn try_everything(client: &Client, send: &impl Fn(&Request) -> Result<Reply>) -> Result<()> {
    let call = |method: &str, params: &Value| -> Result<Value> {
        let result = client.call(method, params)?.run(send)?;
        println!("{method}: {:?}", result.json.get());
        Ok(serde_json::from_str(result.json.get())?)
    };

    let tools = client.list_tools()?.run(send)?.tools;
    let context = std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or_else(|_| "{}".into());
    let calls = match serde_json::from_str::<Value>(&context)?["toolCalls"].take() {
        Value::Array(calls) => calls,
        _ => tools.iter().map(|tool| json!({"name": tool.name(), "arguments": {}})).collect(),
    };
    for params in &calls {
        call("tools/call", params)?;
    }

    // A legacy server does not know this method.
    let Ok(discovered) = call("server/discover", &json!({})) else { return Ok(()) };
    let capabilities = &discovered["capabilities"];
    for (kind, verb, key) in [("resources", "read", "uri"), ("prompts", "get", "name")] {
        if capabilities[kind].is_object() {
            let list = call(&format!("{kind}/list"), &json!({}))?;
            for item in list[kind].as_array().into_iter().flatten() {
                call(&format!("{kind}/{verb}"), &json!({key: item[key]}))?;
            }
        }
    }
    Ok(())
}
