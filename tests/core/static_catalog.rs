//! Catalogs that are built from static data.

use mcp_header_guard::{
    Annotation, Catalog, Definition, DefinitionError, Guard, Hints, ParamType, ParamTypes, Settings,
};

use crate::allocation::allocations_in;
use crate::cases::{Case, cases};
use crate::requests::{call, legacy_call};
use crate::rig::whole;

const fn string<'a>(token: &'a str, path: &'a [&'a str]) -> Annotation<'a> {
    Annotation::new(token, path, ParamType::String)
}

const fn integer_or(other: ParamType) -> ParamTypes {
    ParamTypes::of(ParamType::Integer).union(ParamTypes::of(other))
}

/// The tools of tests/cases/tools.json.
static TOOLS: [Definition; 8] = [
    Definition::new("ping_host", &[]).with_hints(Hints { read_only: true, destructive: false }),
    Definition::new(
        "run_query",
        &[
            string("Region", &["region"]),
            Annotation::new("Shard", &["shard"], ParamType::Integer),
            Annotation::new("Dry-Run", &["dry_run"], ParamType::Boolean),
        ],
    ),
    Definition::new(
        "deploy",
        &[
            string("Zone", &["target", "zone"]),
            string("Odd", &["target", "a.b/c"]),
            string("Method", &["method"]),
            Annotation::new("Size", &["größe"], ParamType::Integer),
        ],
    ),
    Definition::new("twins", &[string("Key", &["key"])]).with_twins(&[&["Key"]]),
    Definition::new(
        "nullable",
        &[string("Owner", &["owner"]), Annotation::new("Team", &["team"], ParamType::Integer)],
    ),
    Definition::new(
        "wrapped",
        &[
            Annotation::new("Shard", &["shard"], ParamType::Integer),
            Annotation::new("Force", &["force"], ParamType::Boolean),
            Annotation::new("Level", &["level"], ParamType::Integer),
            Annotation::new("Ratio", &["ratio"], ParamType::Integer),
            Annotation::of_types("Key", &["key"], integer_or(ParamType::String)),
            Annotation::of_types("Flag", &["flag"], integer_or(ParamType::Boolean)),
        ],
    ),
    Definition::new("awkward", &[string("A-B", &["a"]), string("A_B", &["b"])]),
    Definition::new("検索", &[string("Lang", &["lang"])]),
];

#[test]
fn a_static_catalog_needs_no_heap_and_answers_like_a_loaded_one() {
    let mut memory = vec![0xaa; Catalog::memory_len(&TOOLS)];
    let build =
        || drop(Guard::new(Settings::default(), Catalog::build(&TOOLS, &mut memory).unwrap()));
    assert_eq!(allocations_in(build), 0);

    let catalog = Catalog::build(&TOOLS, &mut memory).unwrap();
    for Case { rig, request, .. } in cases() {
        let guard = Guard::new(rig.guard().settings().clone(), catalog.clone());
        assert_eq!(whole(&guard, &request), whole(rig.guard(), &request));
    }
}

#[test]
fn a_static_catalog_refuses_bad_definitions_and_short_memory() {
    let error = |tools: &[Definition]| Catalog::build(tools, &mut [0; 8192]).err();
    for (annotations, expected) in [
        (&[string("a b", &["a"])][..], DefinitionError::InvalidToken),
        (&[string("A", &["a"]), string("a", &["b"])], DefinitionError::RepeatedToken),
        (&[string("A", &["a"]), string("B", &["a"])], DefinitionError::RepeatedPath),
        (&[string("A", &[])], DefinitionError::PathLength),
        (&[string("A", &[r"a\", "b"])], DefinitionError::Backslash),
        (&[string("A", &["a"; 17])], DefinitionError::PathLength),
        (&[string("A", &["a"]); 33], DefinitionError::TooManyAnnotations),
    ] {
        assert_eq!(error(&[Definition::new("t", annotations)]), Some(expected));
    }
    assert_eq!(error(&[TOOLS[0]; 2]), Some(DefinitionError::RepeatedTool));
    for length in 0..Catalog::memory_len(&TOOLS) {
        let error = Catalog::build(&TOOLS, &mut vec![0; length]).err();
        assert_eq!(error, Some(DefinitionError::OutOfMemory), "{length}");
    }
}

#[test]
fn a_catalog_counts_its_tools_and_takes_little_memory_for_each() {
    let mut memory = vec![0; Catalog::memory_len(&TOOLS)];
    assert!(memory.len() < 400 * TOOLS.len(), "{}", memory.len());
    let catalog = Catalog::build(&TOOLS, &mut memory).unwrap();
    assert_eq!((catalog.len(), catalog.is_empty()), (8, false));
    assert_eq!((Catalog::default().len(), Catalog::default().is_empty()), (0, true));
}

#[test]
fn keys_are_compared_by_their_text() {
    let copy = String::from("a");
    let paths = [["a"], [&*copy]];
    let annotations = [string("A", &paths[0]), string("B", &paths[1])];
    let error = Catalog::build(&[Definition::new("t", &annotations)], &mut [0; 999]).err();
    assert_eq!(error.unwrap().to_string(), "a property has two annotations");
}

#[test]
fn an_argument_is_judged_by_the_set_of_its_types() {
    let [string, integer, boolean] =
        [ParamType::String, ParamType::Integer, ParamType::Boolean].map(ParamTypes::of);
    let values = [r#""07""#, r#""7""#, r#""true""#, "7", "7.0", "true"];
    for (types, passing) in [
        (ParamTypes::NONE, &[][..]),
        (string, &[r#""07""#, r#""7""#, r#""true""#, "7", "true"]),
        (integer, &[r#""7""#, "7", "7.0"]),
        (boolean, &[r#""true""#, "true"]),
        (string.union(integer), &[r#""07""#, r#""7""#, r#""true""#, "7", "7.0"]),
        (string.union(boolean), &[r#""07""#, r#""7""#, r#""true""#, "true"]),
        (integer.union(boolean), &["7", "7.0", "true"]),
        (ParamTypes::ALL, &values),
    ] {
        let (annotations, mut memory) = ([Annotation::of_types("A", &["a"], types)], [0; 999]);
        let catalog = Catalog::build(&[Definition::new("t", &annotations)], &mut memory).unwrap();
        let guard = Guard::new(Settings::default(), catalog);
        let passes = |request| whole(&guard, &request).code().is_none();
        for value in values {
            let arguments = format!(r#"{{"a":{value}}}"#);
            let sent = call("t", &arguments).with("Mcp-Param-A", value.trim_matches('"'));
            let verdicts = [passes(sent), passes(legacy_call("t", &arguments))];
            assert_eq!(verdicts, [passing.contains(&value); 2], "{value} for {types:?}");
        }
        assert!(passes(call("t", r#"{"a":null}"#)));
    }
}
