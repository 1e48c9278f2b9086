//! One small call, and the same call changed in one way each.

use mcp_header_guard::{Annotation, Definition, Guard, ParamType, Settings};

use crate::request::Request;
use crate::{corpus, guard, guard_for};

/// A request, and the guard that checks it.
pub struct Variant {
    /// How it differs from the usual call.
    pub name: &'static str,
    /// The guard.
    pub guard: Guard<'static>,
    /// The request.
    pub request: Request,
    /// Whether it should pass.
    pub passes: bool,
}

const TOOL: &str = "execute_sql";
const QUERY: &str = r#""SELECT total FROM invoices WHERE tenant = 4711""#;

/// The usual call first.
pub fn all() -> Vec<Variant> {
    let usual = corpus::call(TOOL, QUERY);
    let passing = |name, guard, request| Variant { name, guard, request, passes: true };
    let plain = |name, request| passing(name, guard(Settings::default()), request);
    let with = |name: &str, value: &str| {
        let mut request = usual.clone();
        request.headers.retain(|(known, _)| known != name.as_bytes());
        request.headers.push((name.into(), value.into()));
        request
    };
    let mut crowded = usual.clone();
    crowded.headers.extend(
        (0..30).map(|index| (format!("X-Trace-{index}").into(), "0af7651916cd43dd".into())),
    );
    let legacy =
        |body: String| Request::new(&[("MCP-Protocol-Version", "2025-11-25")], body.as_bytes());
    let (name, arguments) = (
        format!(r#""name":"{TOOL}""#),
        format!(r#""arguments":{{"region":"eu-west4","input":{QUERY}}}"#),
    );
    let (wide_guard, wide_request) = thirty_two_annotations();
    vec![
        plain("usual", usual.clone()),
        plain(
            "escapes in an argument",
            corpus::call(TOOL, r#""SELECT total\nFROM \"invoices\" WHERE tenant = 4711""#),
        ),
        plain("30 more headers", crowded),
        plain("Base64 value", with("Mcp-Param-Region", "=?base64?ZXUtd2VzdDQ=?=")),
        passing("32 annotations", wide_guard, wide_request),
        passing("10,000 tools", ten_thousand_tools(), usual.clone()),
        Variant { passes: false, ..plain("refusal", with("Mcp-Param-Region", "us-east1")) },
        plain(
            "deriving",
            legacy(format!(
                r#"{{"method":"tools/call","params":{{{name},{arguments}}},"jsonrpc":"2.0","id":1}}"#
            )),
        ),
        plain(
            "deriving, read twice",
            legacy(format!(
                r#"{{"id":1,"jsonrpc":"2.0","params":{{{arguments},{name}}},"method":"tools/call"}}"#
            )),
        ),
    ]
}

const REGION: Annotation = Annotation::new("Region", &["region"], ParamType::String);

fn ten_thousand_tools() -> Guard<'static> {
    let names: Vec<_> =
        (1..10_000).map(|index| format!("tool_{index}")).chain([TOOL.into()]).collect();
    let tools: Vec<_> = names.iter().map(|name| Definition::new(name, &[REGION])).collect();
    guard_for(&tools, Settings::default())
}

fn thirty_two_annotations() -> (Guard<'static>, Request) {
    let names: Vec<_> = (1..32).map(|index| format!("field{index}")).collect();
    let paths: Vec<_> = names.iter().map(|name| [name.as_str()]).collect();
    let more = paths.iter().map(|path| Annotation::new(path[0], path, ParamType::String));
    let annotations: Vec<_> = [REGION].into_iter().chain(more).collect();

    let members: String = names.iter().map(|name| format!(r#","{name}":"value""#)).collect();
    let mut request = corpus::call(TOOL, &(QUERY.to_owned() + &members));
    request
        .headers
        .extend(names.iter().map(|name| (format!("mcp-param-{name}").into(), "value".into())));
    (guard_for(&[Definition::new(TOOL, &annotations)], Settings::default()), request)
}
