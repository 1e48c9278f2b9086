//! When a call lists, retries and validates.

use mcp_header_guard::Settings;
use mcp_header_guard::client::{Call, CallResult};
use serde_json::value::RawValue;

use super::*;

const CALL: &str = "tools/call";
const LIST: &str = "tools/list";

fn call<'c>(client: &'c Client, tool: &str) -> Call<'c> {
    client.call_tool(tool, &json!({"region": "eu"})).unwrap()
}

fn done() -> Answer {
    result(json!({"content": []}))
}

fn mismatch() -> Answer {
    error(400, -32020, Value::Null)
}

fn listed(tool: Value) -> Answer {
    result(json!({"tools": [tool]}))
}

#[test]
fn what_a_listing_taught_serves_later_calls() {
    let client = Client::new("test", "1");
    let played = play(call(&client, "t"), [mismatch(), listed(tool("t", "Region")), done()]);
    assert_eq!(played.methods(), [CALL, LIST, CALL]);
    assert_ne!(played.sent[0]["id"], played.sent[2]["id"]);
    assert_eq!(call(&client, "t").request().headers["mcp-param-region"], "eu");
}

#[test]
fn the_same_headers_are_not_sent_twice() {
    let client = client_with(json!([tool("t", "Region")]));
    let played = play(call(&client, "t"), [mismatch(), listed(tool("t", "REGION"))]);
    assert!(matches!(played.outcome, Err(Error::Server(error)) if error.code == -32020));
}

#[test]
fn a_call_lists_only_once_whatever_the_causes() {
    let client = client_with(json!([tool("other", "A")]));
    let played = play(call(&client, "t"), [listed(tool("t", "Region")), mismatch()]);
    assert_eq!(played.methods(), [LIST, CALL]);
}

#[test]
fn a_tool_that_the_server_never_lists_costs_one_listing_in_all() {
    let client = client_with(json!([tool("other", "A")]));
    for hidden in ["a", "b"] {
        play(call(&client, hidden), [listed(tool("other", "A")), done()]).outcome.unwrap();
    }
    for hidden in ["a", "b"] {
        assert_eq!(play(call(&client, hidden), [done()]).methods(), [CALL]);
    }
}

#[test]
fn endless_unknown_names_do_not_cause_endless_listings() {
    let client = client_with(json!([tool("other", "A")]));
    let lists = |n: &u32| call(&client, &n.to_string()).request().headers["mcp-method"] == LIST;
    assert_eq!((0..1000).filter(lists).count(), 256);
}

#[test]
fn a_failed_listing_ends_only_a_call_that_was_refused() {
    let broken = || error(500, -32603, Value::Null);
    let client = client_with(json!([tool("other", "A")]));
    play(call(&client, "t"), [broken(), done()]).outcome.unwrap();
    let outcome = play(call(&client, "t"), [mismatch(), broken()]).outcome;
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains("-32020") && message.contains("-32603"), "{message}");
}

#[test]
fn an_invalid_tool_is_not_called_until_it_is_mended() {
    let client = client_with(json!([tool("t", "a b")]));
    let outcome = play(call(&client, "t"), [listed(tool("t", "a b"))]).outcome;
    assert!(matches!(outcome, Err(Error::InvalidTool(_))));
    assert!(matches!(client.call_tool("t", &json!({})), Err(Error::InvalidTool(_))));
    let client = client_with(json!([tool("t", "a b")]));
    play(call(&client, "t"), [listed(tool("t", "A")), done()]).outcome.unwrap();
}

#[test]
fn other_errors_go_to_the_caller() {
    let client = Client::new("test", "1");
    let needs = json!({"requiredCapabilities": {"elicitation": {}}});
    let outcome = play(call(&client, "t"), [error(400, -32021, needs.clone())]).outcome;
    let Err(Error::Server(error)) = outcome else { panic!("{outcome:?}") };
    assert_eq!((error.code, error.data.unwrap().get()), (-32021, &*needs.to_string()));
    let prompt = client.call("prompts/get", &json!({"name": "p"})).unwrap();
    assert!(matches!(play(prompt, [mismatch()]).outcome, Err(Error::Server(_))));
}

#[test]
fn the_newest_common_version_is_chosen_once_and_remembered() {
    let mut settings = Settings::default();
    settings.set("versions", "2026-07-28,2028-01-01,2027-01-01").unwrap();
    let client = Client::with_settings("test", "1", settings);
    let version = || call(&client, "t").request().headers["mcp-protocol-version"].clone();
    let only = |supported: &[&str]| error(400, -32022, json!({ "supported": supported }));
    assert_eq!(version(), "2028-01-01");
    play(call(&client, "t"), [only(&["2026-07-28", "2027-01-01"]), done()]).outcome.unwrap();
    assert_eq!(version(), "2027-01-01");
    let fickle = play(call(&client, "t"), [only(&["2026-07-28"]), only(&["2028-01-01"])]);
    assert!(matches!(fickle.outcome, Err(Error::Server(_))));
    let old = play(call(&client, "t"), [only(&["2026-01-01"])]);
    assert!(matches!(old.outcome, Err(Error::NoCommonVersion { .. })));
}

#[test]
fn the_callers_meta_and_capabilities_are_kept() {
    let client = Client::new("test", "1").capabilities(json!({"elicitation": {}}));
    let request = client.call("resources/list", &json!({"_meta": {"progressToken": 5}})).unwrap();
    assert_eq!(
        play(request, [done()]).sent[0]["params"]["_meta"],
        json!({
            "progressToken": 5,
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        })
    );
    assert!(matches!(client.call("a", &json!([])), Err(Error::Params(_))));
}

#[test]
fn no_key_is_sent_with_a_needless_escape() {
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    let schema = json!({"properties": {"où": {"properties": {"a/😀": region}}}});
    let params = r#"{"name":"t","\u0061rguments":{"o\u00f9" :{"a\/\ud83d\ude00":"\u0065u"},
        "\u0022\\":["\u0061", "\":", {"\ud83d":1e999,"\u000a":0}]}}"#;
    let arguments = r#""arguments":{"où" :{"a/😀":"\u0065u"},
        "\"\\":["\u0061", "\":", {"\ud83d":1e999,"\n":0}]}"#;
    let params = RawValue::from_string(params.into()).unwrap();
    let with_catalog = client_with(json!([{"name": "t", "inputSchema": schema}]));
    for (client, header) in [(with_catalog, Some("eu")), (Client::new("test", "1"), None)] {
        let call = client.call(CALL, &params).unwrap();
        let request = call.request();
        assert!(request.body.contains(arguments), "{}", request.body);
        assert_eq!(request.headers.get("mcp-param-region").map(|v| v.to_str().unwrap()), header);
    }
}

fn validate(schema: &str, result: &str) -> Result<CallResult, Error> {
    let client =
        client_with(format!(r#"[{{"name":"t","inputSchema":{{}},"outputSchema":{schema}}}]"#));
    play(call(&client, "t"), [(200, format!(r#""result":{result}"#))]).outcome
}

#[test]
fn only_a_tools_output_is_validated() {
    let schema = r#"{"type":["null","string"],"description":"cut \ud83d","maxLength":4}"#;
    for content in ["null", r#""\ud83d\ud83d\ude00\udc00\\""#] {
        let result = validate(schema, &format!(r#"{{"structuredContent":{content}}}"#));
        assert!(result.unwrap().validated, "{content}");
    }
    for result in [r#"{"isError":true}"#, r#"{"resultType":"input_required"}"#] {
        assert!(!validate(schema, result).unwrap().validated);
    }
    for result in ["{}", r#"{"structuredContent":1}"#, r#"{"structuredContent":"\\ud83d"}"#] {
        let outcome = validate(schema, result);
        assert!(matches!(outcome, Err(Error::Output { result: kept, .. }) if kept.get() == result));
    }
}

#[test]
fn a_schema_is_read_in_its_own_dialect() {
    let result = r#"{"structuredContent":[1]}"#;
    let tuple = r#""prefixItems":[{"type":"string"}]"#;
    validate(&format!("{{{tuple}}}"), result).unwrap_err();
    let draft7 = format!(r#"{{"$schema":"http://json-schema.org/draft-07/schema#",{tuple}}}"#);
    assert!(validate(&draft7, result).unwrap().validated);
    let unknown = validate(r#"{"$schema":"urn:unknown"}"#, result).unwrap_err();
    assert!(unknown.to_string().contains("urn:unknown"), "{unknown}");
}

#[test]
fn a_schema_with_exponentially_many_paths_is_judged_and_explained() {
    for keyword in ["anyOf", "oneOf", "allOf"] {
        let next = |level| json!({"$ref": format!("#/$defs/{}", level + 1)});
        let level = |n: u32| (n.to_string(), json!({keyword: [next(n), next(n)]}));
        let mut levels: Value = (0..40).map(level).collect();
        levels["40"] = json!({"type": "string"});
        let schema = json!({"$ref": "#/$defs/0", "$defs": levels}).to_string();
        let message = validate(&schema, r#"{"structuredContent":1}"#).unwrap_err().to_string();
        assert!(message.contains(if keyword == "allOf" { "string" } else { keyword }), "{message}");
    }
}
