//! Validating a tool's result. tests/clients/schema_suite.py runs the official suite.

use mcp_header_guard::client::CallResult;

use super::*;

fn validate(schema: &str, result: &str) -> Result<CallResult, Error> {
    let client =
        client_with(format!(r#"[{{"name":"t","inputSchema":{{}},"outputSchema":{schema}}}]"#));
    play(client.call_tool("t", &json!({})).unwrap(), [(200, format!(r#""result":{result}"#))])
        .outcome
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

/// What is wrong with `content`, or nothing.
fn problem(schema: &str, content: &str) -> String {
    match validate(schema, &format!(r#"{{"structuredContent":{content}}}"#)) {
        Ok(result) if result.validated => String::new(),
        Err(Error::Output { problem, .. }) => problem,
        other => panic!("{other:?}"),
    }
}

/// A schema, a value that fits it, and one that does not.
const KEYWORDS: &str = r##"
    {"type":["integer","null"]} | 1.0 | 1.5
    {"enum":[[1],"a"]} | [1.0] | [true]
    {"const":{"a":0}} | {"a":-0.0} | {"a":false}
    {"minimum":9007199254740993} | 9007199254740993 | 9007199254740992
    {"maximum":1.5} | 1.5 | 2
    {"exclusiveMinimum":1,"exclusiveMaximum":2} | 1.5 | 2
    {"multipleOf":0.01} | 19.99 | 19.991
    {"multipleOf":20} | 1e40 | 30
    {"minLength":2,"maxLength":2} | "😀é" | "😀"
    {"pattern":"^(?!\\.)[\\w\\-\\_.]+$"} | "a.b" | ".b"
    {"pattern":"^\\p{L}\\d$"} | "é1" | "é١"
    {"format":"email","type":"string"} | "no address" | 1
    {"minItems":1,"maxItems":1} | [1] | [1,2]
    {"uniqueItems":true} | [1,true] | [{"a":1},{"a":1.0}]
    {"prefixItems":[{"const":1}],"items":{"const":2}} | [1,2] | [1,1]
    {"contains":{"const":1},"minContains":2,"maxContains":2} | [1,2,1] | [1,1,1]
    {"contains":{"const":1},"unevaluatedItems":false} | [1,1] | [1,2]
    {"minProperties":1,"maxProperties":1} | {"a":1} | {}
    {"required":["a"]} | {"a":null} | {"b":1}
    {"patternProperties":{"^a":true},"additionalProperties":false} | {"ab":1} | {"ba":1}
    {"propertyNames":{"$ref":"#/x"},"x":{"maxLength":1}} | {"a":1} | {"a":1,"bb":1}
    {"dependentRequired":{"a":["b"]}} | {"b":1} | {"a":1}
    {"dependentSchemas":{"a":{"required":["b"]}}} | {"a":1,"b":1} | {"a":1}
    {"anyOf":[true,{"properties":{"a":{"const":1}}}],"unevaluatedProperties":false} | {"a":1} | {"a":2}
    {"oneOf":[{"minimum":1},{"maximum":2}]} | 3 | 2
    {"allOf":[{"minimum":1}],"not":{"const":2}} | 1 | 2
    {"if":{"minimum":0},"then":{"const":1},"else":{"const":-1}} | -1 | 2
    {"$ref":"#/$defs/a~1%20b","$defs":{"a/ b":{"const":1}}} | 1 | 2
    {"$id":"https://a.test/b/c","$ref":"../d#e","$defs":{"d":{"$id":"/d","$anchor":"e","const":1}}} | 1 | 2
    {"type":"array","items":{"$ref":"#"}} | [[[]]] | [[1]]
    {"$ref":"list","$defs":{"a":{"$dynamicAnchor":"t","const":1},"b":{"$id":"list","$dynamicAnchor":"t","items":{"$dynamicRef":"#t"}}}} | [1] | [2]
    {"$schema":"https://json-schema.org/draft/2019-09/schema","$recursiveAnchor":true,"maxItems":1,"$ref":"b","$defs":{"b":{"$id":"b","$recursiveAnchor":true,"items":{"$recursiveRef":"#"}}}} | [[1]] | [[1,2]]
    {"$schema":"http://json-schema.org/draft-07/schema#","items":[true],"additionalItems":false} | [1] | [1,2]
    {"$schema":"http://json-schema.org/draft-06/schema#","$ref":"#a","const":2,"definitions":{"a":{"$id":"#a","const":1}}} | 1 | 2
    {"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true,"const":0} | 2 | 1
"##;

#[test]
fn each_keyword_admits_and_refuses() {
    for line in KEYWORDS.trim().lines() {
        let [schema, fits, breaks] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!(problem(schema, fits), "", "{line}");
        assert!(problem(schema, breaks).starts_with("structuredContent"), "{line}");
    }
}

#[test]
fn a_breach_names_its_place_and_its_rule() {
    let schema = r#"{"additionalProperties":{"items":{"type":"object","required":["id"]}}}"#;
    assert_eq!(
        problem(schema, r#"{"a/b":[1]}"#),
        r#"structuredContent/a~1b/0 breaks type: "object""#
    );
    assert_eq!(
        problem(schema, r#"{"a":[{}]}"#),
        r#"structuredContent/a/0 lacks the property "id""#
    );
}

#[test]
fn a_schema_that_is_malformed_or_endless_is_unusable_whatever_the_value() {
    let next = |level| json!({"$dynamicRef": format!("#/$defs/{}", level + 1)});
    let level = |n: u32| (n.to_string(), json!({"allOf": [next(n), next(n)]}));
    let mut levels: Value = (0..40).map(level).collect();
    levels["40"] = json!(true);
    let exponential = json!({"$ref": "#/$defs/0", "$defs": levels}).to_string();
    for (schema, cause) in [
        (r#"{"items":{"type":"int"}}"#, r#"type cannot be "int""#),
        (r#"{"properties":{"a":7}}"#, "7 is no schema"),
        (r#"{"multipleOf":0}"#, "multipleOf cannot be 0"),
        (r#"{"pattern":"("}"#, "(: "),
        (r##"{"items":{"$ref":"#/gone"}}"##, "not found"),
        (r##"{"not":{"$ref":"#"}}"##, "nests too deeply"),
        (&exponential, "too many steps"),
    ] {
        let problem = problem(schema, "1");
        assert!(
            problem.starts_with("the schema is unusable") && problem.contains(cause),
            "{problem}"
        );
    }
}
