//! Finds the types that a property's schema allows, through whatever wraps them.
//!
//! pydantic writes `Optional[int]` as an `anyOf` and an enum as a `$ref`, and then coerces `"007"`
//! to the integer inside. Each subschema is read once, however many `$ref`s lead to it, and
//! without recursion, since a chain of them may have any length.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::vec;
use std::vec::Vec;

use super::json::{Object, Value};
use super::references::References;
use super::subschemas::Subschema;
use crate::{ParamType, ParamTypes};

pub struct TypeFinder<'s, 'j> {
    subschemas: &'s [Subschema<'j>],
    /// Made for the first `$ref`.
    references: Option<References<'j>>,
    /// By address. `None` until a subschema's parts are known, so that a cycle ends in `None` too.
    known: HashMap<usize, Option<ParamTypes>>,
}

/// What one subschema demands: one of its own types, and a match in each group of alternatives.
struct Demands<'j> {
    own: ParamTypes,
    groups: Vec<Vec<Value<'j>>>,
}

enum Task<'j> {
    Open(Value<'j>),
    Close(Value<'j>, Demands<'j>),
}

impl<'s, 'j> TypeFinder<'s, 'j> {
    pub fn new(subschemas: &'s [Subschema<'j>]) -> Self {
        Self { subschemas, references: None, known: HashMap::new() }
    }

    /// Returns `None` if a `$ref` on the way leads to no subschema, or in a circle.
    pub fn types(&mut self, schema: Value<'j>, keywords: &Object<'j>) -> Option<ParamTypes> {
        let demands = self.demands(schema, keywords)?;
        let mut tasks: Vec<_> = demands.parts().map(Task::Open).collect();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Open(part) => self.open(part, &mut tasks),
                Task::Close(part, demands) => {
                    self.known.insert(part.address(), self.combine(&demands));
                }
            }
        }
        self.combine(&demands)
    }

    fn open(&mut self, schema: Value<'j>, tasks: &mut Vec<Task<'j>>) {
        let Entry::Vacant(unknown) = self.known.entry(schema.address()) else { return };
        let Some(keywords) = schema.object() else {
            let types = if schema.text == "false" { ParamTypes::NONE } else { ParamTypes::ALL };
            unknown.insert(Some(types));
            return;
        };
        unknown.insert(None);
        if let Some(demands) = self.demands(schema, &keywords) {
            let parts: Vec<_> = demands.parts().map(Task::Open).collect();
            tasks.push(Task::Close(schema, demands));
            tasks.extend(parts);
        }
    }

    fn demands(&mut self, schema: Value<'j>, keywords: &Object<'j>) -> Option<Demands<'j>> {
        let array = |keyword| keywords.get(keyword)?.array();
        let names = keywords.get("type").filter(|names| names.text.starts_with(['"', '[']));
        let own = [
            names.map(|names| union(names.each().map(named_type))),
            array("enum").map(|values| union(values.map(type_of))),
            keywords.get("const").map(type_of),
        ];
        let own = own.into_iter().flatten().fold(ParamTypes::ALL, ParamTypes::intersection);

        let choices = ["anyOf", "oneOf"].into_iter().filter_map(array).map(Vec::from_iter);
        let each = array("allOf").into_iter().flatten().map(|part| vec![part]);
        let mut groups: Vec<_> = choices.chain(each).collect();
        if let Some(reference) = keywords.get("$ref") {
            let references =
                self.references.get_or_insert_with(|| References::new(self.subschemas));
            let target = references.follow(schema, &reference.string()?);
            groups.push(vec![target.filter(|target| target.text.starts_with(['{', 't', 'f']))?]);
        }
        Some(Demands { own, groups })
    }

    fn combine(&self, demands: &Demands<'j>) -> Option<ParamTypes> {
        let add = |any: ParamTypes, part: &Value<'_>| Some(any.union(self.known[&part.address()]?));
        demands.groups.iter().try_fold(demands.own, |all, group| {
            Some(all.intersection(group.iter().try_fold(ParamTypes::NONE, add)?))
        })
    }
}

impl<'j> Demands<'j> {
    fn parts(&self) -> impl Iterator<Item = Value<'j>> {
        self.groups.iter().flatten().copied()
    }
}

fn union(each: impl Iterator<Item = ParamTypes>) -> ParamTypes {
    each.fold(ParamTypes::NONE, ParamTypes::union)
}

fn named_type(name: Value<'_>) -> ParamTypes {
    match name.string().as_deref() {
        Some("string") => ParamTypes::of(ParamType::String),
        Some("integer" | "number") => ParamTypes::of(ParamType::Integer),
        Some("boolean") => ParamTypes::of(ParamType::Boolean),
        _ => ParamTypes::NONE,
    }
}

fn type_of(value: Value<'_>) -> ParamTypes {
    match value.text.as_bytes()[0] {
        b'"' => ParamTypes::of_string(value.string().unwrap_or_default().as_bytes()),
        b'-' | b'0'..=b'9' => ParamTypes::of(ParamType::Integer),
        b't' | b'f' => ParamTypes::of(ParamType::Boolean),
        _ => ParamTypes::NONE,
    }
}
