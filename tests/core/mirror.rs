//! The operator's own annotations: the `mirror` setting, and how it joins a catalog.

use mcp_header_guard::{
    Annotation, Catalog, Definition, DefinitionError, Guard, Hints, ParamType, ProblemKind, Reason,
    Settings, ToolList,
};

use crate::catalog::{many, marked, plain_tool, tool};
use crate::prelude::*;
use crate::rig::whole;

fn settings(mirror: &str) -> Settings {
    let mut settings = Settings::default();
    settings.set("mirror", mirror).unwrap();
    settings
}

fn loaded(tools: &[String]) -> Catalog<'static> {
    ToolList::parse(format!("[{}]", tools.join(",")).as_bytes()).unwrap().catalog()
}

/// The verified parameters, as `token=value`, or why the request is refused.
fn params(guard: &Guard<'_>, request: Request) -> Result<String, Reason> {
    let answer = whole(guard, &request);
    let Verdict::Pass(verified) = answer.verdict else { return Err(answer.reason.unwrap()) };
    let shown =
        |(name, value): (&String, _)| Some(format!("{}={value}", name.strip_prefix("mcp-param-")?));
    Ok(verified.iter().filter_map(shown).collect::<Vec<_>>().join(" "))
}

fn passes(params: &str) -> Result<String, Reason> {
    Ok(params.into())
}

#[test]
fn a_header_is_derived_when_absent_and_checked_when_sent() {
    for derive in ["off", "legacy", "all"] {
        for catalog in [Catalog::default(), loaded(&[tool("t", "")])] {
            let mut settings = settings("t/org/id=Org:integer");
            settings.set("derive", derive).unwrap();
            let guard = Guard::new(settings, catalog);
            let request = || call("t", r#"{"org":{"id":7}}"#);
            let forged = |request: Request| params(&guard, request.with("Mcp-Param-Org", "8"));
            assert_eq!(params(&guard, request()), passes("org=7"));
            assert_eq!(params(&guard, request().with("Mcp-Param-Org", "7")), passes("org=7"));
            assert_eq!(params(&guard, call("t", "{}")), passes(""));
            assert_eq!(forged(request()), Err(Reason::HeaderMismatch));
            assert!(forged(call("t", "{}")).is_err());
            let coerced = legacy_call("t", r#"{"org":{"id":"07"}}"#);
            assert!(params(&guard, coerced).is_err());
            assert!(guard.problems().is_empty());
        }
    }
}

#[test]
fn a_mirror_makes_no_tool_known_and_no_catalog() {
    let mirrors = "*/all=All:string named/own=Own:boolean";
    let request = |tool| legacy_call(tool, r#"{"all":"x","own":true,"a":"1"}"#);
    let guard = Guard::new(settings(mirrors), Catalog::default());
    assert_eq!(params(&guard, request("named")), passes("all=x own=true"));
    assert_eq!(params(&guard, request("other")), passes("all=x"));
    assert!(guard.catalog().is_empty() && guard.problems().is_empty());

    let guard = Guard::new(settings(mirrors), loaded(&[plain_tool("listed")]));
    assert_eq!(params(&guard, request("listed")), passes("a=1 all=x"));
    assert_eq!(params(&guard, request("named")), Err(Reason::UnknownTool));
    assert_eq!(params(&guard, request("other")), Err(Reason::UnknownTool));
    assert_eq!(guard.catalog().len(), 1);
    let [problem] = guard.problems() else { panic!("{:?}", guard.problems()) };
    let facts = (problem.tool(), problem.kind(), problem.blocks_calls());
    assert_eq!(facts, ("named", ProblemKind::MirrorOfUnknownTool, false));

    let guard = Guard::new(settings(mirrors), loaded(&[]));
    assert_eq!(params(&guard, request("named")), Err(Reason::UnknownTool));
}

#[test]
fn the_same_annotation_in_the_catalog_is_one_with_it_and_derived() {
    let catalog = loaded(&[tool("t", &[marked("a", "A"), marked("b", "B")].join(","))]);
    let guard = Guard::new(settings("*/a=a:string t/a=A:string"), catalog);
    assert!(guard.catalog().headers("t").unwrap().eq(["Mcp-Param-A", "Mcp-Param-B"]));
    assert_eq!(params(&guard, call("t", r#"{"a":"1"}"#)), passes("a=1"));
    assert_eq!(params(&guard, call("t", r#"{"b":"1"}"#)), Err(Reason::HeaderMissing));
}

#[test]
fn a_conflict_with_the_catalog_is_reported_and_blocks_only_its_tool() {
    let nested = format!(r#""n":{{"properties":{{{}}}}}"#, marked("b", "B"));
    let either = r#""e":{"type":["string","integer"],"x-mcp-header":"E"}"#;
    let properties = [&marked("a", "A"), &nested, either].join(",");
    let full = many(32, |n| marked(&format!("k{n}"), &format!("H{n}")));
    let twins = many(65, |n| format!(r#""x\u0000{n}":{{}}"#));
    for (mirror, properties, cause) in [
        ("*/x=a:string", &properties, r#"property "x": an annotation has its mirror's token"#),
        ("*/a=A:integer", &properties, "differ in type"),
        ("*/e=E:string", &properties, "differ in type"),
        ("*/n/b=X:string", &properties, r#""n.b": its mirror and its annotation differ in token"#),
        ("*/n=X:string", &properties, "above or below"),
        ("*/a/x=X:string", &properties, "above or below"),
        ("*/x=X:string", &full, "with its mirrors, the tool has more than 32 annotations"),
        ("*/x=X:string", &twins, "more than 64 properties"),
    ] {
        let guard =
            Guard::new(settings(mirror), loaded(&[tool("t", properties), tool("good", "")]));
        let [problem] = guard.problems() else { panic!("{mirror}: {:?}", guard.problems()) };
        let message = problem.to_string();
        assert!(problem.blocks_calls() && message.starts_with(r#"tool "t""#), "{message}");
        assert!(
            message.contains(cause) && message.contains("calls to it are refused"),
            "{message}"
        );
        assert_eq!(params(&guard, call("t", "{}")), Err(Reason::ToolBlocked));
        assert_eq!(params(&guard, call("good", "{}")), passes(""));
    }
}

#[test]
fn only_a_look_alike_that_the_tool_declares_is_fine() {
    let declaring =
        r#""Id":true,"org":{"properties":{"ID":{}}},"x":{"properties":{"iD":{}}},"A":{}"#;
    let declaring = tool("t", &format!("{declaring},{}", marked("a", "A")));
    let catalog = loaded(&[tool("before", ""), declaring, tool("after", r#""iD":{}"#)]);
    let once = Guard::new(settings("*/id=Id:integer"), catalog);
    let guard = Guard::new(settings("*/org/id=Org:integer"), once.catalog().to_shared());
    let arguments = r#"{"id":1,"Id":2,"org":{"id":3,"ID":4},"A":5}"#;
    assert_eq!(params(&guard, call("t", arguments)), passes("id=1 org=3"));
    assert_eq!(params(&guard, call("after", r#"{"iD":1}"#)), passes(""));
    for (tool, arguments) in [
        ("t", r#"{"ID":1}"#),
        ("t", r#"{"iD":1}"#),
        ("t", r#"{"org":{"Id":1}}"#),
        ("t", r#"{"org":{"iD":1}}"#),
        ("before", r#"{"Id":1}"#),
        ("after", r#"{"Id":1}"#),
    ] {
        assert_eq!(
            whole(&guard, &call(tool, arguments)).code(),
            Some(INVALID_REQUEST),
            "{arguments}"
        );
    }
}

#[test]
fn a_static_catalog_keeps_all_that_it_had() {
    const HINTS: Hints = Hints { read_only: true, destructive: false };
    const ANNOTATIONS: &[Annotation] = &[
        Annotation::new("Zone", &["to", "zone"], ParamType::Integer),
        Annotation::new("Own", &["own"], ParamType::Any).derived(),
        Annotation::new("Rack", &["to", "rack"], ParamType::String),
    ];
    const TOOLS: &[Definition] = &[
        Definition::new("t", ANNOTATIONS).with_twins(&[&["to", "Zone"], &["TO"]]).with_hints(HINTS),
        Definition::blocked("blocked"),
        Definition::new("unlisted", &[]).unlisted(),
    ];
    let mut memory = vec![0; Catalog::memory_len(TOOLS)];
    let guard = Guard::new(settings("*/m=M:string"), Catalog::build(TOOLS, &mut memory).unwrap());

    let arguments = r#"{"m":"x","own":true,"TO":0,"to":{"zone":1,"Zone":2,"rack":"r"}}"#;
    let request = legacy_call("t", arguments);
    let mut storage = vec![0; guard.storage_len()];
    assert_eq!(guard.headers_for(&request.body, &mut storage).unwrap().hints(), Some(HINTS));
    assert_eq!(params(&guard, request), passes("m=x own=true rack=r zone=1"));
    assert_eq!(params(&guard, call("t", r#"{"own":1}"#)), passes("own=1"));
    for (request, reason) in [
        (call("t", r#"{"to":{"zone":1}}"#), Reason::HeaderMissing),
        (legacy_call("t", r#"{"to":{"zone":"x"}}"#), Reason::ValueNotMirrorable),
        (call("blocked", "{}"), Reason::ToolBlocked),
        (call("unlisted", "{}"), Reason::UnknownTool),
    ] {
        assert_eq!(params(&guard, request), Err(reason));
    }
}

#[test]
fn mirrors_that_outgrow_the_memory_limit_block_their_tools() {
    let mirrors = many(32, |n| format!("*/{n}{}=H{n}:string", "/k".repeat(15)));
    let tools = Vec::from_iter((0..20_000).map(|n| format!(r#"{{"name":"{n}"}}"#)));
    let guard = Guard::new(settings(&mirrors), loaded(&tools));
    assert_eq!(
        guard.problems()[0].kind(),
        ProblemKind::Unenforceable(DefinitionError::OutOfMemory)
    );
    assert_eq!(params(&guard, call("0", "{}")), Err(Reason::ToolBlocked));
}

#[test]
fn items_add_up_and_may_name_any_tool_and_key() {
    let mut settings = settings(" a~1b/c~1~01/%20%2c%=A:STRING,\r\n%2A/é=:=B:Integer ");
    for list in ["", "%2A/é=:=B:integer", "a~1b/0=C:boolean"] {
        settings.set("mirror", list).unwrap();
    }
    assert!(settings.mirrored_headers().eq(["Mcp-Param-A", "Mcp-Param-B", "Mcp-Param-C"]));
    let guard = Guard::new(settings, Catalog::default());
    let arguments = r#"{"c/~1":{" ,%":"x"},"0":true,"é=:":1}"#;
    assert_eq!(params(&guard, call("a/b", arguments)), passes("a=x c=true"));
    assert_eq!(params(&guard, call("*", arguments)), passes("b=1"));
    assert_eq!(params(&guard, call("other", arguments)), passes(""));
}

#[test]
fn a_bad_item_is_refused_with_its_cause_and_changes_nothing() {
    for (list, cause) in [
        ("tenant=Tenant:string", "TOOL/KEY=TOKEN:TYPE"),
        ("t/tenant", "TOOL/KEY=TOKEN:TYPE"),
        ("t/start date=Start:string", "TOOL/KEY=TOKEN:TYPE"),
        ("t/b=B", "needs :string"),
        ("t/b=B:number", "needs :string"),
        ("t/b=:string", "needs a token"),
        ("t/b=é:string", "needs a token"),
        ("get_*/b=B:string", "no other pattern"),
        ("/b=B:string", "empty tool name or key"),
        ("t/b/=B:string", "empty tool name or key"),
        ("t/b~=B:string", "bad escape"),
        ("t/%ff=B:string", "bad escape"),
        ("t/b%0a=B:string", "control character"),
        (&format!("t{}=B:string", "/b".repeat(17)), "16 keys"),
        ("*/b=a:string", "two different paths"),
        ("t/a=A:integer", "two different types"),
        ("*/a=B:string", "two different tokens"),
        ("t/a/b=B:string", "inside another"),
        (&many(31, |n| format!("*/{n}=H{n}:string")), "more than 32"),
        (&format!("u/{}=B:string", "b".repeat(4096)), "4,096 bytes"),
    ] {
        let mut settings = settings("t/a=A:string");
        let error = settings.set("mirror", &format!("t/z=Z:string,{list}")).unwrap_err().message();
        assert!(error.starts_with("mirror ") && error.contains(cause), "{list}: {error}");
        assert!(settings.mirrored_headers().eq(["Mcp-Param-A"]));
    }
}

#[test]
fn each_limit_of_the_setting_can_be_reached() {
    let count = |list: String| settings(&list).mirrored_headers().count();
    assert_eq!(count(format!("t{}=B:string", "/b".repeat(16))), 1);
    assert_eq!(count(format!("t/{}=B:string", "b".repeat(4096 - 12))), 1);
    assert_eq!(count(many(64, |n| format!("t{}/{n}=H{}:string", n / 32, n % 32))), 64);
}

#[test]
fn it_is_an_error_beside_after_rules_in_either_order() {
    let both = [("mirror", "t/a=A:string"), ("placement", "after-rules")];
    for [first, second] in [both, [both[1], both[0]]] {
        let mut settings = Settings::default();
        settings.set(first.0, first.1).unwrap();
        let error = settings.set(second.0, second.1).unwrap_err().message();
        assert!(error.contains("mirror") && error.contains("after-rules"), "{error}");
    }
}
