//! The target for the reader of tool lists.

use mcp_header_guard::{ListedTool, ParamType, ProblemKind, ToolList};
use serde_json::json;

use crate::reference::Config;
use crate::reference::catalog::{self, Tool};
use crate::reference::json::Json;
use crate::reference::types::Type;
use crate::requests::legacy;
use crate::rig::Rig;

/// A list that loads yields the reference's annotations, and the same in each form it is saved in.
pub fn catalog(data: &[u8]) {
    let list = match ToolList::parse(data) {
        Ok(list) => list,
        Err(error) => {
            assert!(!is_array_of_tools(data), "{error}");
            return assert_one_line(&error.to_string());
        }
    };
    list.problems().for_each(|problem| assert_one_line(&problem.to_string()));
    assert_eq!(list.catalog().len(), list.tools().len());

    let definitions: Vec<_> = list.tools().iter().map(ListedTool::json).collect();
    let array = format!("[{}]", definitions.join(","));
    let response = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"tools":{array}}}}}"#);
    let event = format!("event: message\r\ndata: {}\r\n\r\n", response.replace(['\r', '\n'], " "));
    for form in [format!("\u{feff}\r\n{array}\r\n"), response, event] {
        let again = ToolList::parse(form.as_bytes()).expect(&form);
        assert_eq!(outline(&again), outline(&list), "{form}");
    }
    list.tools().iter().filter(|tool| is_known_to_reference(tool)).for_each(assert_enforced);
}

fn is_array_of_tools(data: &[u8]) -> bool {
    let Some(json) = str::from_utf8(data).ok().and_then(Json::parse) else { return false };
    let name = |item: &Json| String::from_utf8(item.get("name")?.string()?).ok();
    json.0.starts_with('[') && json.items().iter().all(|item| name(item).is_some())
}

fn assert_one_line(message: &str) {
    assert!(!message.is_empty() && !message.contains(char::is_control), "{message:?}");
}

fn outline(list: &ToolList) -> Vec<impl PartialEq + std::fmt::Debug> {
    list.tools().iter().map(|tool| (tool.name().to_owned(), tool.annotations().to_vec())).collect()
}

/// The reference sees one definition at a time, and only in the specification's spelling and whole.
fn is_known_to_reference(tool: &ListedTool) -> bool {
    let repeated = ProblemKind::Unenforceable(mcp_header_guard::DefinitionError::RepeatedTool);
    Json(tool.json()).get("input_schema").is_none()
        && !["$id", "$anchor"].iter().any(|keyword| tool.json().contains(keyword))
        && tool
            .problems()
            .iter()
            .all(|problem| ![repeated, ProblemKind::Flattened].contains(&problem.kind()))
}

fn assert_enforced(tool: &ListedTool) {
    let tools = format!("[{}]", tool.json());
    let Tool::Usable(expected) = &catalog::load("", &tools)[tool.name().as_bytes()] else {
        return assert!(tool.is_blocked(), "{tool:?}");
    };
    assert!(!tool.is_blocked() && tool.annotations().len() == expected.len(), "{tool:?}");
    let rig = Rig::new(Config { tools, ..Config::default() });
    for found in tool.annotations() {
        let header = format!("mcp-param-{}", found.token().to_ascii_lowercase());
        let expected = expected.iter().find(|expected| expected.header == header).expect(&header);
        let keys = expected.path.iter().map(|step| &*step.key);
        assert!(keys.eq(found.path().iter().map(|key| key.as_bytes())), "{tool:?}");
        for (kind, named, value) in [
            (Type::String, ParamType::String, json!("é")),
            (Type::Integer, ParamType::Integer, json!(7)),
            (Type::Boolean, ParamType::Boolean, json!(true)),
        ] {
            assert_eq!(found.types().contains(named), expected.types.contains(&kind), "{tool:?}");
            let arguments = found.path().iter().rfold(value, |value, key| json!({ &**key: value }));
            let params = format!(r#""name":{},"arguments":{arguments}"#, json!(tool.name()));
            rig.agree(&legacy("tools/call", &params), &[]);
        }
    }
}
