//! The rules on annotations, and the tools that cannot be enforced.

use mcp_header_guard::{Guard, ParamType, ParamTypes, ProblemKind, Settings, ToolList};

use crate::prelude::*;
use crate::reference::catalog::{SCHEMA_KEYWORDS, SCHEMA_MAP_KEYWORDS};
use crate::rig::whole;

/// A tool with these members of `properties`.
pub fn tool(name: &str, properties: &str) -> String {
    format!(
        r#"{{"name":"{name}","inputSchema":{{"type":"object","properties":{{{properties}}}}}}}"#
    )
}

pub fn marked(key: &str, token: &str) -> String {
    format!(r#""{key}":{{"type":"string","x-mcp-header":"{token}"}}"#)
}

pub fn plain_tool(name: &str) -> String {
    tool(name, &marked("a", "A"))
}

/// So many numbered items, with commas between them.
pub fn many(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect::<Vec<_>>().join(",")
}

/// Loads the tools beside a good one, which must work whatever they are. Gives the problems too.
fn load(tools: &str) -> (Rig, Vec<String>) {
    let tools = format!("[{tools},{}]", plain_tool("good"));
    let list = ToolList::parse(tools.as_bytes()).unwrap();
    let problems = list.problems().map(|problem| problem.to_string()).collect();
    let rig = Rig::new(Config { tools, ..Config::default() });
    assert_eq!(enforced(&rig, "good", r#"{"a":"1"}"#), ["a"]);
    (rig, problems)
}

/// The tokens of the headers that a call's arguments yield.
#[track_caller]
fn enforced(rig: &Rig, tool: &str, arguments: &str) -> Vec<String> {
    let Verdict::Pass(verified) = rig.agree(&legacy_call(tool, arguments), &[]).verdict else {
        panic!("{tool} refuses {arguments}");
    };
    verified.keys().filter_map(|name| name.strip_prefix("mcp-param-")).map(String::from).collect()
}

#[track_caller]
fn assert_reported(problems: &[String], parts: &[&str]) {
    let names_all = |problem: &String| parts.iter().all(|part| problem.contains(part));
    assert!(problems.iter().any(names_all), "{parts:?} in {problems:?}");
}

#[test]
fn annotations_outside_an_input_schema_are_reported() {
    let (_, problems) = load(&plain_tool("t").replace("inputSchema", "inputschema"));
    assert_reported(&problems, &["\"t\"", "inputSchema"]);
}

#[test]
fn a_schema_that_powershell_cut_off_blocks_its_tool() {
    for schema in [
        r#""@{type=object; properties=}""#,
        r#"{"properties":"@{region=; query=}"}"#,
        r#"{"properties":{"region":"@{type=string; x-mcp-header=Region}"}}"#,
        r#"{"properties":{"region":"System.Collections.Hashtable"}}"#,
    ] {
        let list = format!(r#"[{{"name":"t","inputSchema":{schema}}}]"#);
        let list = ToolList::parse(list.as_bytes()).unwrap();
        let problems: Vec<_> = list.problems().map(ToString::to_string).collect();
        assert_reported(&problems, &["\"t\"", "ConvertTo-Json", "calls to it are refused"]);
        let guard = Guard::new(Settings::default(), list.catalog());
        assert_eq!(whole(&guard, &call("t", "{}")).code(), Some(INTERNAL_ERROR));
    }
    let (_, problems) = load(&tool("t", r#""a":{"default":"@{x=1}"},"b":"string""#));
    assert!(problems.is_empty(), "{problems:?}");
}

#[test]
fn of_members_with_one_name_the_last_counts() {
    let (rig, problems) = load(&tool("t", &[marked("a", "First"), marked("a", "Last")].join(",")));
    assert_eq!((enforced(&rig, "t", r#"{"a":"1"}"#), problems), (vec!["last".into()], vec![]));
}

#[test]
fn any_valid_json_loads() {
    let deep = "[".repeat(5000) + &"]".repeat(5000);
    let odd = format!(
        r#""b":{{"description":"cut \ud83d","maximum":1e999,"minimum":-{},"default":{deep},"\udc00":1}},
           "\ud800":true,"c":{{"properties":7,"type":{{}}}},{}"#,
        "9".repeat(400),
        marked(r"\u0061", r"\u0041"),
    );
    let (rig, problems) = load(&tool("odd", &odd));
    assert_eq!((enforced(&rig, "odd", r#"{"a":"1"}"#), problems), (vec!["a".into()], vec![]));
}

#[test]
fn a_token_must_be_valid_and_unique() {
    for token in [
        r#""""#,
        r#""a b""#,
        r#""a:b""#,
        r#""é""#,
        r#""a\r\n""#,
        r#""\ud800""#,
        "7",
        "null",
        r#"["B"]"#,
    ] {
        let bad = format!(r#""culprit":{{"type":"string","x-mcp-header":{token}}}"#);
        let (rig, problems) = load(&tool("flawed", &format!("{bad},{}", marked("a", "A"))));
        assert_reported(&problems, &["flawed", "culprit"]);
        assert_eq!(enforced(&rig, "flawed", r#"{"a":"1","culprit":[]}"#), ["a"]);
    }

    let nested = format!(r#""n":{{"properties":{{{}}}}}"#, marked("culprit", "TWIN"));
    let (rig, problems) =
        load(&tool("flawed", &[marked("a", "A"), marked("b", "Twin"), nested].join(",")));
    assert_reported(&problems, &["flawed", "culprit"]);
    assert_eq!(enforced(&rig, "flawed", r#"{"a":"1","b":"2","n":{"culprit":"3"}}"#), ["a"]);

    let (rig, problems) = load(&tool("t", &marked("a", "!#$%&'*+-.^_`|~0z")));
    assert_eq!(enforced(&rig, "t", r#"{"a":"1"}"#), ["!#$%&'*+-.^_`|~0z"]);
    assert!(problems.is_empty());
}

#[test]
fn an_annotation_must_be_reached_through_properties_alone() {
    let inner = format!(r#"{{"properties":{{{}}}}}"#, marked("b", "B"));
    let direct = SCHEMA_KEYWORDS.map(|keyword| match keyword {
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => format!(r#""{keyword}":[true,{inner}]"#),
        _ => format!(r#""{keyword}":{inner}"#),
    });
    let named = SCHEMA_MAP_KEYWORDS.map(|keyword| format!(r#""{keyword}":{{"default":{inner}}}"#));
    for member in direct.iter().chain(&named) {
        let (rig, problems) =
            load(&tool("flawed", &format!(r#"{},"n":{{{member}}}"#, marked("a", "A"))));
        assert_reported(&problems, &["flawed"]);
        assert_eq!(enforced(&rig, "flawed", r#"{"a":"1","b":"2","n":{"b":"3"}}"#), ["a"]);
    }
    let (rig, problems) =
        load(r#"{"name":"flawed","inputSchema":{"type":"string","x-mcp-header":"A"}}"#);
    assert_reported(&problems, &["flawed"]);
    assert!(enforced(&rig, "flawed", r#""1""#).is_empty());
}

#[test]
fn data_and_property_names_are_not_keywords() {
    let data = format!(r#"{{"x-mcp-header":"A","properties":{{{}}}}}"#, marked("b", "B"));
    let properties = [
        format!(r#""n":{{"default":{data},"const":{data},"enum":[{data}],"examples":[{data}]}}"#),
        marked("x-mcp-header", "A"),
        marked("items", "B"),
        marked("default", "C"),
        marked("properties", "D"),
    ];
    let (rig, problems) = load(&tool("t", &properties.join(",")));
    let arguments = r#"{"n":{"b":[]},"x-mcp-header":"","items":"","default":"","properties":""}"#;
    assert_eq!(enforced(&rig, "t", arguments), ["a", "b", "c", "d"]);
    assert!(problems.is_empty(), "{problems:?}");
}

const STRING: ParamTypes = ParamTypes::of(ParamType::String);
const INTEGER: ParamTypes = ParamTypes::of(ParamType::Integer);
const BOOLEAN: ParamTypes = ParamTypes::of(ParamType::Boolean);

/// A tool whose property `a` has these keywords and an annotation, beside targets for a `$ref`.
fn wrapping(keywords: &str) -> ToolList {
    let targets = r##"{
        "Int": {"type": "integer"}, "Alias": {"$ref": "#/$defs/Int"}, "Never": false,
        "a/b~1 é%": {"type": "boolean"}, "": {"type": "string"},
        "Either": {"anyOf": [{"type": "boolean"}, {"$ref": "#/$defs/Int"}]},
        "Tree": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#/$defs/Tree"}}]},
        "Loop": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/Loop"}]},
        "Anchored": {"$anchor": "flag", "type": "boolean"}, "Old": {"$id": "#old", "type": "string"},
        "Own": {"$id": "Own", "allOf": [{"$ref": "#/$defs/Int"}], "$defs": {"Int": {"const": true}}},
        "One": {"$anchor": "twice"}, "Two": {"$anchor": "twice"}
    }"##;
    let properties = format!(r#"{{"a":{{"x-mcp-header":"A",{keywords}}}}}"#);
    let schema = format!(r#"{{"type":"object","$defs":{targets},"properties":{properties}}}"#);
    ToolList::parse(format!(r#"[{{"name":"t","inputSchema":{schema}}}]"#).as_bytes()).unwrap()
}

#[test]
fn types_are_found_through_whatever_wraps_them() {
    for (keywords, types) in [
        (r#""title":"A""#, ParamTypes::ALL),
        (r#""type":"number""#, INTEGER),
        (r#""type":"object""#, ParamTypes::NONE),
        (r#""type":["integer","null"]"#, INTEGER),
        (r#""type":["integer","boolean"]"#, INTEGER.union(BOOLEAN)),
        (r#""enum":[-1.5,"a",null,[true]]"#, INTEGER.union(STRING)),
        (r#""const":false"#, BOOLEAN),
        (r#""type":["string","integer"],"enum":[1,true]"#, INTEGER),
        (r#""anyOf":[{"type":"integer"},{"type":"null"}]"#, INTEGER),
        (r#""anyOf":[{"type":"integer"},true]"#, ParamTypes::ALL),
        (r#""oneOf":[{"const":"a"},{"const":1},false]"#, INTEGER.union(STRING)),
        (r#""anyOf":[{"const":1},{"const":""}],"oneOf":[{"const":1},{"const":true}]"#, INTEGER),
        (r#""allOf":[{"minimum":0},{"enum":[1,""]},{"enum":[1,true]}]"#, INTEGER),
        (r#""type":7,"enum":7,"anyOf":{},"allOf":[7]"#, ParamTypes::ALL),
        (r##""$ref":"#/$defs/Alias""##, INTEGER),
        (r##""$ref":"#/$defs/Either","enum":[true,""]"##, BOOLEAN),
        (r##""allOf":[{"$ref":"#/$defs/Either"},{"$ref":"#/$defs/Alias"}]"##, INTEGER),
        (r##""$ref":"#/$defs/Either/anyOf/0""##, BOOLEAN),
        (r##""$ref":"#\/%24defs/a~1b~01%20%C3%a9%25""##, BOOLEAN),
        (r##""$ref":"#/$defs/""##, STRING),
        (r##""$ref":"#/$defs/Tree""##, STRING),
        (r##""$ref":"#/$defs/Never""##, ParamTypes::NONE),
        (r##""$ref":"#""##, ParamTypes::NONE),
        (r##""$ref":"#flag""##, BOOLEAN),
        (r##""$ref":"#old""##, STRING),
        (r##""$ref":"Own""##, BOOLEAN),
        (r##""$ref":"Own#/$defs/Int""##, BOOLEAN),
    ] {
        let list = wrapping(keywords);
        let kinds: Vec<_> = list.problems().map(|problem| problem.kind()).collect();
        assert_eq!(kinds, [ProblemKind::InvalidType], "{keywords}");
        assert_eq!(list.tools()[0].annotations()[0].types(), types, "{keywords}");
    }
}

#[test]
fn a_value_that_the_server_would_coerce_is_refused() {
    let list = wrapping(r##""anyOf":[{"$ref":"#/$defs/Int"},{"type":"null"}]"##);
    let guard = Guard::new(Settings::default(), list.catalog());
    let codes = ["7", r#""7""#, "null", r#""007""#, "true"]
        .map(|value| whole(&guard, &legacy_call("t", &format!(r#"{{"a":{value}}}"#))).code());
    assert_eq!(codes, [None, None, None, Some(MISMATCH), Some(MISMATCH)]);
}

#[test]
fn a_reference_that_cannot_be_followed_blocks_its_tool() {
    for reference in [
        r##""#/$defs/Missing""##,
        r##""#/$defs/int""##,
        r##""#/$defs/Loop""##,
        r##""#/properties/a""##,
        r##""#/$defs/Int/type""##,
        r##""#/$defs/Either/anyOf""##,
        r##""#/$defs/Either/anyOf/00""##,
        r##""#/$defs/Either/anyOf/2""##,
        r##""#/$defs/%ff""##,
        r##""#twice""##,
        r##""other.json#/$defs/Int""##,
        "7",
    ] {
        let direct = format!(r#""type":"string","$ref":{reference}"#);
        for keywords in [direct, format!(r#""anyOf":[true,{{"$ref":{reference}}}]"#)] {
            let list = wrapping(&keywords);
            let kinds: Vec<_> = list.problems().map(|problem| problem.kind()).collect();
            assert_eq!(kinds, [ProblemKind::BrokenReference], "{keywords}");
            let guard = Guard::new(Settings::default(), list.catalog());
            assert_eq!(whole(&guard, &call("t", "{}")).code(), Some(INTERNAL_ERROR));
        }
    }
    let elsewhere = r##""b":{"$ref":"#/nowhere"}"##;
    let (_, problems) = load(&tool("t", &format!("{},{elsewhere}", marked("a", "A"))));
    assert!(problems.is_empty(), "{problems:?}");
}

#[test]
fn a_problem_gives_its_cause_what_is_enforced_and_the_cure() {
    let message = |keywords| wrapping(keywords).problems().next().unwrap().to_string();
    assert_eq!(
        message(r#""anyOf":[{"type":"integer"},{"type":"null"}]"#),
        "tool \"t\", property \"a\": the property has no `type` of its own, so clients drop the \
         tool, but the guard enforces it as integer; make its `type` just \"integer\""
    );
    for (keywords, parts) in [
        (r#""type":["string","boolean"]"#, ["is a list", "it as string or boolean", "make its"]),
        (r#""type":"number""#, ["is not string, integer or boolean", "it as integer", "make its"]),
        (r#""type":"array""#, ["is not string", "refuses every value but null", "or remove"]),
        (r#""x-mcp-header":"a b""#, ["HTTP token", "does not enforce it", "letters, digits"]),
        (r#""type":"string","$ref":"b""#, ["$ref", "calls to it are refused", "point the $ref"]),
    ] {
        let message = message(keywords);
        assert_eq!(message.contains("list"), keywords.contains('['), "{message}");
        assert_reported(&[message], &parts);
    }
}

#[track_caller]
fn assert_unusable(tools: &str) {
    let (rig, problems) = load(tools);
    assert_reported(&problems, &["flawed"]);
    rig.refuses_with(call("flawed", "{}"), 500, INTERNAL_ERROR);
    rig.refuses_with(legacy_call("flawed", "{}"), 500, INTERNAL_ERROR);
    rig.refuses(call("flawed", "{}").set("Mcp-Name", "good"), MISMATCH);
    rig.refuses(call("good", "{}").set("Mcp-Name", "flawed"), MISMATCH);
    rig.passes(legacy("prompts/get", r#""name":"flawed""#));
}

/// Properties that put `leaf` under so many objects, and arguments that do the same with `value`.
fn nested(levels: usize, key: &str, leaf: String, value: String) -> (String, String) {
    (0..levels).fold((leaf, value), |(properties, arguments), _| {
        (
            format!(r#""{key}":{{"properties":{{{properties}}}}}"#),
            format!(r#""{key}":{{{arguments}}}"#),
        )
    })
}

#[test]
fn the_largest_tool_works_with_the_longest_values() {
    let value = "v".repeat(8192);
    let (properties, arguments): (Vec<_>, Vec<_>) = (0..32)
        .map(|n| {
            nested(15, &format!("k{n}"), marked("a", &format!("H{n}")), format!(r#""a":"{value}""#))
        })
        .unzip();
    let (rig, problems) = load(&tool("t", &properties.join(",")));
    assert!(problems.is_empty(), "{problems:?}");
    let request = legacy_call("t", &format!("{{{}}}", arguments.join(",")));
    let answer = rig.agree(&request, &[100_000]);
    assert_eq!(answer.edits.len(), 34);
    rig.assert_edits_settle(&request, &answer);
}

#[test]
fn a_tool_past_a_limit_cannot_be_called() {
    let properties: Vec<_> = (0..33).map(|n| marked(&format!("k{n}"), &format!("H{n}"))).collect();
    assert_unusable(&tool("flawed", &properties.join(",")));
    assert_unusable(&tool("flawed", &marked(r"\ud800", "A")));
    assert_unusable(&tool("flawed", &marked(r"a\\", "A")));
    assert_unusable(&tool("flawed", &nested(16, "k", marked("a", "A"), String::new()).0));
    assert_unusable(&with_twins("flawed", 65));
}

/// A key ends at a NUL for some parsers, so each of these looks like `a`.
fn with_twins(name: &str, twins: usize) -> String {
    let twins: Vec<_> = (0..twins).map(|n| format!(r#""a\u0000{n}":{{}}"#)).collect();
    tool(name, &format!("{},{}", marked("a", "A"), twins.join(",")))
}

#[test]
fn a_tool_may_declare_64_look_alikes() {
    let (rig, problems) = load(&with_twins("t", 64));
    assert!(problems.is_empty(), "{problems:?}");
    assert_eq!(enforced(&rig, "t", r#"{"a":"1","a\u00000":2,"a\u000063":3}"#), ["a"]);
    rig.refuses(legacy_call("t", r#"{"a":"1","a\u000064":2}"#), INVALID_REQUEST);
}

/// The Kelvin sign takes three bytes for the one of `k`.
#[test]
fn the_longest_look_alike_of_a_long_key_is_found() {
    let (rig, _) = load(&tool("t", &marked(&"k".repeat(500), "A")));
    let arguments = format!(r#"{{"{}":"1"}}"#, "\u{212a}".repeat(500));
    rig.refuses(legacy_call("t", &arguments), INVALID_REQUEST);

    let named_methods = vec![("m".into(), "k".repeat(64))];
    let rig = Rig::new(Config { named_methods, ..Config::default() });
    rig.refuses(legacy("m", &format!(r#""{}":"1""#, "\u{212a}".repeat(64))), INVALID_REQUEST);
}

#[test]
fn a_tool_with_two_definitions_cannot_be_called() {
    let first = plain_tool("flawed");
    for second in [
        tool("flawed", ""),
        tool("flawed", &marked("a", "B")),
        tool(r"flawe\u0064", &marked("b", "A")),
    ] {
        assert_unusable(&format!("{first},{second}"));
        assert_unusable(&format!("{first},{second},{first}"));
    }
    let (rig, problems) = load(&format!("{first},{first}"));
    assert_eq!((enforced(&rig, "flawed", r#"{"a":"1"}"#), problems), (vec!["a".into()], vec![]));
}
