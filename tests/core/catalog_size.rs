//! Tool lists that are shaped to take more memory, or to fill a log faster, than their size.

use mcp_header_guard::{ProblemKind, ToolList};

use crate::allocation::bytes_allocated_in;
use crate::catalog::{many, marked, tool};

/// Puts properties under so many objects with this key.
fn under(levels: usize, key: &str, properties: &str) -> String {
    format!(r#""{key}":{{"properties":{{"#).repeat(levels) + properties + &"}}".repeat(levels)
}

/// A tool with `n` annotations of the type `$defs/0`, among `n` more subschemas.
fn referring(n: usize, subschema: impl Fn(usize) -> String) -> String {
    let property = |at| format!(r##""a{at}":{{"$ref":"#/$defs/0","x-mcp-header":"A{at}"}}"##);
    let targets = many(n, |at| format!(r#""{at}":{}"#, subschema(at)));
    let schema =
        format!(r#""properties":{{{}}},"$defs":{{{targets},"{n}":{{}}}}"#, many(n, property));
    format!(r#"{{"name":"t","inputSchema":{{{schema}}}}}"#)
}

fn reference(to: usize) -> String {
    format!(r##"{{"$ref":"#/$defs/{to}"}}"##)
}

/// Each has two things that grow with `n`, so that a cost by their product would show.
fn shapes(n: usize) -> Vec<(&'static str, String)> {
    let long = "k".repeat(10 * n);
    let valid = |count| many(count, |at| marked(&format!("a{at}"), &format!("A{at}")));
    let invalid = many(n, |at| marked(&format!("a{at}"), ""));
    let twins = marked("a", "A") + "," + &many(n, |at| format!(r#""a\u0000{at}":{{}}"#));
    let padded = format!(r#"{{"name":"t","x":[{}]{}}}"#, many(9, |_| "0".into()), " ".repeat(n));
    vec![
        ("depth", tool("t", &under(n, "k", &valid(1)))),
        ("deep annotations", tool("t", &under(n, "k", &valid(n)))),
        ("deep problems", tool("t", &under(n, "k", &invalid))),
        ("annotations under a long key", tool("t", &under(1, &long, &valid(n)))),
        ("problems under a long key", tool("t", &under(1, &long, &invalid))),
        ("problems of a long name", tool(&long, &invalid)),
        ("twins under a long key", tool("t", &under(1, &long, &twins))),
        ("a chain of references", referring(n, |at| reference(at + 1))),
        ("a circle of references", referring(n, |at| reference((at + 1) % n))),
        ("diamonds", referring(n, |at| format!(r#"{{"anyOf":[{0},{0}]}}"#, reference(at + 1)))),
        ("repeats", padded.clone() + "," + &many(n, |_| padded.replace(' ', ""))),
    ]
}

/// The bytes that loading and reporting allocate, for each byte of the list.
fn cost(tools: &str) -> f64 {
    let list = format!("[{tools}]");
    let bytes = bytes_allocated_in(|| {
        let loaded = ToolList::parse(list.as_bytes()).unwrap();
        assert_eq!(loaded.catalog().len(), 1);
        assert!(loaded.tools()[0].annotations().len() <= 33);
        assert!(loaded.problems().all(|problem| problem.to_string().len() < 600));
    });
    bytes as f64 / list.len() as f64
}

#[test]
fn ten_times_the_size_takes_ten_times_the_memory() {
    for ((name, small), (_, large)) in shapes(200).into_iter().zip(shapes(2000)) {
        let (small, large) = (cost(&small), cost(&large));
        // A vector that doubles may have up to twice the room that it needs.
        assert!(large < 2.0 * small, "{name}: {small:.0}, then {large:.0} bytes a byte");
    }
}

#[test]
fn annotations_share_the_keys_above_them() {
    let key = "k".repeat(500_000);
    let [one, all] = [1, 32].map(|count| {
        let annotations = many(count, |at| marked(&format!("a{at}"), &format!("A{at}")));
        cost(&tool("t", &under(1, &key, &annotations)))
    });
    assert!(all < 1.1 * one, "{one:.0}, then {all:.0} bytes a byte");
}

#[test]
fn a_report_shows_the_start_of_a_long_name_and_the_end_of_a_long_path() {
    let (name, key) = ("n".repeat(129), "k".repeat(300));
    let list = format!("[{}]", tool(&name, &under(1, &key, &marked("culprit", ""))));
    let list = ToolList::parse(list.as_bytes()).unwrap();
    let problem = list.problems().next().unwrap();
    let property = format!("...{}.culprit", &key[..192]);
    assert_eq!((problem.tool(), problem.property()), (&*name, &*property));
    let start = format!(r#"tool "{}"..., property "{property}": "#, &name[..128]);
    assert!(problem.to_string().starts_with(&start), "{problem}");
}

#[test]
fn the_first_100_entries_without_a_name_are_reported() {
    let list = format!("[{},{}]", tool("t", ""), many(500, |_| "0".into()));
    let list = ToolList::parse(list.as_bytes()).unwrap();
    assert!(list.problems().all(|problem| problem.kind() == ProblemKind::Nameless));
    let positions: Vec<_> = list.problems().map(|problem| problem.tool()).collect();
    assert_eq!((positions.len(), positions[0], positions[99]), (100, "#2", "#101"));
}
