//! Loading a tool list, in each form that it can be saved in.

use mcp_header_guard::{Guard, Hints, ListedTool, Settings, ToolList, UnknownTools};

use crate::catalog::{marked, plain_tool, tool};
use crate::prelude::*;
use crate::rig::whole;

#[test]
fn a_list_saved_by_the_python_sdk_is_enforced() {
    let tool = plain_tool("t").replace("inputSchema", "input_schema");
    let saved = format!(r#"{{"next_cursor":"c","tools":[{tool}]}}"#);
    let list = ToolList::parse(saved.as_bytes()).unwrap();
    assert!(list.catalog().headers("t").unwrap().eq(["Mcp-Param-A"]));
    assert_eq!(list.next_cursor(), Some("c"));
}

#[test]
fn hints_have_the_defaults_and_the_meaning_of_the_specification() {
    for (hints, read_only, destructive) in [
        ("null", false, true),
        ("{}", false, true),
        (r#"{"readOnlyHint":true}"#, true, false),
        (r#"{"readOnlyHint":true,"destructiveHint":true}"#, true, false),
        (r#"{"readOnlyHint":false,"destructiveHint":false}"#, false, false),
        (r#"{"readOnlyHint":"true","destructiveHint":0}"#, false, true),
        (r#"{"read_only_hint":true,"destructive_hint":null}"#, true, false),
        (r#"{"read_only_hint":null,"destructive_hint":false}"#, false, false),
    ] {
        let expected = Hints { read_only, destructive };
        for tool in [tool("t", ""), plain_tool("t")] {
            let file = format!(r#"[{{"annotations":{hints},{}]"#, &tool[1..]);
            let list = ToolList::parse(file.as_bytes()).unwrap();
            assert_eq!(list.tools()[0].hints(), expected, "{file}");
            let guard = Guard::new(Settings::default(), list.catalog());
            let mut storage = vec![0; guard.storage_len()];
            let pass = guard.headers_for(&call("t", "{}").body, &mut storage).unwrap();
            assert_eq!(pass.hints(), Some(expected), "{file}");
        }
    }
}

#[test]
fn an_error_names_its_cause() {
    for (file, cause) in [
        (&b"// our tools\n[]"[..], r#"neither JSON nor an SSE reply: it starts with "// our"#),
        (b"\r\n", "is empty"),
        (b"\xff\xfe[\0]\0", "not UTF-16"),
        (b"data: []\n\ndata: [\n\n", "event 2 of the tool list is not valid JSON"),
        (b"data: []\n\n[]", "line 3 lacks its `data:`"),
        (b"data: []\n\n\xef\xbb\xbf[]", "line 3 lacks its `data:`"),
        (
            br#"{"result":null,"error":{"code":1,"message":"log in"}}"#,
            r#"error, not a tool list: "log in""#,
        ),
    ] {
        let error = ToolList::parse(file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_list_may_have_64_mib() {
    let mut list = vec![b' '; 64 << 20];
    list[..2].copy_from_slice(b"[]");
    assert!(ToolList::parse(&list).is_ok());
    list.push(b' ');
    assert!(ToolList::parse(&list).unwrap_err().to_string().contains("larger than 64 MiB"));
}

#[test]
fn a_listed_tool_tells_what_its_server_wrote() {
    let tools = [
        tool("valid", r#""a":{"type":"string","default":"","x-mcp-heade\u0072":"A"}"#),
        tool("invalid", &[marked("a", "A"), marked("b", "")].join(",")),
        tool("blocked", &[marked("a", "A"), marked(r"b\ud800", "B")].join(",")),
        // The members of a response do not make a tool one.
        plain_tool("odd").replacen('{', r#"{"result":1,"#, 1),
    ];
    let list = ToolList::parse(format!("[{}]", tools.join(",")).as_bytes()).unwrap();
    assert!(list.tools().iter().map(ListedTool::json).eq(&tools));
    let facts = list.tools().iter().map(|tool| {
        (tool.name(), tool.is_invalid(), tool.is_blocked(), tool.annotations()[0].has_default())
    });
    assert!(facts.eq([
        ("valid", false, false, true),
        ("invalid", true, false, false),
        ("blocked", false, true, false),
        ("odd", false, false, false),
    ]));
    assert!(list.tools()[2].problems()[0].property().starts_with("b\u{fffd}"));
}

#[test]
fn every_form_of_a_list_loads() {
    let (one, two) = (plain_tool("one"), plain_tool("two"));
    let result = |tools: &str| format!(r#"{{"nextCursor":"c","tools":[{tools}]}}"#);
    let response =
        |tools: &str| format!(r#"{{"jsonrpc":"2.0","id":1,"result":{}}}"#, result(tools));
    let both = format!("{one},{two}");
    let pages = [response(&one), response(&two)];
    let notification = r#"{"jsonrpc":"2.0","method":"notifications/message","params":{}}"#;
    for form in [
        response(&both),
        result(&both),
        format!("[{both}]"),
        pages.join("\n"),
        pages.concat(),
        pages.join("\u{feff}"),
        format!("data: {}\n\n\u{feff}data: {}\n\n", pages[0], pages[1]),
        format!("[{}]", pages.join(",")),
        format!("[{},{}]", result(&one), result(&two)),
        format!("{}\n{}", response(&both), response(&two)),
        format!("event: message\ndata: {}\n\n", response(&both)),
        format!("data:{}", response(&both)),
        format!("data: {}\n\n", response(&both).replace(",\"", ",\ndata: \"")),
        format!(
            ": ping\n\nid: 1\nretry: 5\ndata:\n\ndata: {notification}\n\ndata: {}\n\ndata: {}\n\n",
            pages[0], pages[1]
        ),
    ] {
        for file in
            [form.replace('\n', "\r\n"), format!("\u{feff}{form}"), format!("\n\n{form}\n\n"), form]
        {
            let list = ToolList::parse(file.as_bytes()).unwrap_or_else(|e| panic!("{e}: {file}"));
            assert_eq!(list.problems().count(), 0, "{file}");
            let guard = Guard::new(Settings::default(), list.catalog());
            for name in ["one", "two"] {
                let request = call(name, r#"{"a":"1"}"#);
                assert_eq!(whole(&guard, &request).code(), Some(MISMATCH), "{file}");
                assert_eq!(whole(&guard, &request.with("Mcp-Param-A", "1")).code(), None);
            }
        }
    }
}

#[test]
fn what_is_no_list_is_an_error_and_not_an_empty_catalog() {
    let list = format!(r#"{{"tools":[{}]}}"#, plain_tool("one"));
    for file in [
        "",
        "null",
        "{}",
        "<html>",
        r#"{"tools":{}}"#,
        r#"{"jsonrpc":"2.0","id":1,"result":{"prompts":[]}}"#,
        r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}"#,
        ": ping\n\n",
        &list[..list.len() - 1],
        &format!("{list}\n{}", &list[..20]),
        &format!("data: {list}\n\ndata: {}", &list[..20]),
    ] {
        assert!(ToolList::parse(file.as_bytes()).is_err(), "{file}");
    }
    for file in ["[]", r#"{"tools":[]}"#] {
        assert_eq!(ToolList::parse(file.as_bytes()).unwrap().problems().count(), 0);
    }
}

#[test]
fn a_list_that_has_entries_but_no_tool_is_an_error() {
    for (file, first) in [
        ("[null]", "null"),
        ("[[],[7,{}]]", "7"),
        ("[[[]]]", "[]"),
        (r#"{"tools":[{"Name":"t"}]}"#, "Name"),
        (r#"{"tools":["@{name=t}"]}"#, "@{name=t}"),
        (r#"[{"error":{"code":1}}]"#, "error"),
        (r#"{"tools":[]} {"result":{"tools":[{"name":null}]}}"#, "name"),
        ("data: [false]", "false"),
    ] {
        let error = ToolList::parse(file.as_bytes()).unwrap_err().to_string();
        let (cause, shown) = error.split_once(':').unwrap();
        assert!(cause.contains("has entries, but none") && shown.contains(first), "{error}");
    }
}

#[test]
fn no_entry_keeps_the_others_from_loading() {
    let deep = r#"{"items":"#.repeat(5000) + "{}" + &"}".repeat(5000);
    for entry in [
        "null",
        "7",
        "{}",
        r#"{"name":7}"#,
        r#"{"name":"\ud800"}"#,
        r#"{"name":"t"}"#,
        r#"{"name":"t","inputSchema":[]}"#,
        &format!(r#"{{"name":"t","inputSchema":{deep}}}"#),
    ] {
        let file = format!(r#"{{"tools":[{entry},{}]}}"#, plain_tool("good"));
        let guard =
            Guard::new(Settings::default(), ToolList::parse(file.as_bytes()).unwrap().catalog());
        assert_eq!(whole(&guard, &call("good", r#"{"a":"1"}"#)).code(), Some(MISMATCH));
    }
}

#[test]
fn two_spellings_of_one_definition_are_one() {
    let file = r#"[{"name":"t","inputSchema":{"type":"object"}}, {"inputSchema": {"type": "object"}, "name": "t"}]"#;
    let list = ToolList::parse(file.as_bytes()).unwrap();
    assert_eq!((list.tools().len(), list.problems().count()), (1, 0));
}

#[test]
fn each_of_many_tools_is_found() {
    let tools: Vec<_> =
        (0..5000).map(|n| tool(&format!("t{n}"), &marked("a", &format!("H{n}")))).collect();
    let list = ToolList::parse(format!("[{}]", tools.join(",")).as_bytes()).unwrap();
    let guard = Guard::new(Settings::default().unknown_tools(UnknownTools::Pass), list.catalog());
    for n in 0..6000 {
        let request = call(&format!("t{n}"), r#"{"a":"1"}"#).with(&format!("Mcp-Param-H{n}"), "1");
        let Verdict::Pass(verified) = whole(&guard, &request).verdict else { panic!("t{n}") };
        assert_eq!(verified.contains_key(&format!("mcp-param-h{n}")), n < 5000);
    }
}
