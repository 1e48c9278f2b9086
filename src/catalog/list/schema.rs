//! Judges each `x-mcp-header` annotation in a tool's input schema.

use std::borrow::Cow;
use std::collections::HashMap;
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

use super::json::{Object, Value};
use super::problem::{Fault, Problem, ProblemKind, TypeFault};
use super::subschemas::{KEYWORD, Route, Subschemas};
use super::wrapped::TypeFinder;
use crate::catalog::declared::twins;
use crate::catalog::is_token;
use crate::limits::MAX_ANNOTATIONS;
use crate::{Annotation, Definition, ParamType, ParamTypes};

/// An annotation of a [`ListedTool`](crate::ListedTool).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedAnnotation {
    token: String,
    path: Vec<Arc<str>>,
    types: ParamTypes,
    has_default: bool,
}

impl ListedAnnotation {
    /// What follows `Mcp-Param-` in the header's name.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// The keys that lead from `arguments` to the value.
    pub fn path(&self) -> &[Arc<str>] {
        &self.path
    }

    /// The types that its schema allows, which the guard holds the value to.
    pub fn types(&self) -> ParamTypes {
        self.types
    }

    /// The only one of its [`types`](Self::types), or else [`Any`](ParamType::Any).
    pub fn declared(&self) -> ParamType {
        let mut single = [ParamType::String, ParamType::Integer, ParamType::Boolean].into_iter();
        single.find(|&only| self.types == ParamTypes::of(only)).unwrap_or(ParamType::Any)
    }

    /// Whether the property has a `default`, which a server applies without any header showing it.
    pub fn has_default(&self) -> bool {
        self.has_default
    }
}

#[derive(Default)]
pub struct Schema<'j> {
    subschemas: Subschemas<'j>,
    /// At most one more than a tool may have, which is enough to block it.
    enforced: Vec<Enforced<'j>>,
    /// Each with the index of its subschema.
    faults: Vec<(usize, Fault)>,
}

struct Enforced<'j> {
    subschema: usize,
    token: Cow<'j, str>,
    types: ParamTypes,
    has_default: bool,
}

impl<'j> Schema<'j> {
    pub fn of_tool(tool: Value<'j>) -> Self {
        let root = tool.object().and_then(|tool| tool.get_spelled("inputSchema", "input_schema"));
        let mut schema = root.map(Self::read).unwrap_or_default();
        if !root.is_some_and(Value::is_object) && tool.text.contains(KEYWORD) {
            schema.faults.push((0, ProblemKind::NoSchema.into()));
        }
        schema
    }

    fn read(root: Value<'j>) -> Self {
        let subschemas = Subschemas::of(root);
        let (mut enforced, mut faults) = (Vec::new(), Vec::new());
        if subschemas.has_lost_some {
            faults.push((0, ProblemKind::Flattened.into()));
        }
        let token_of = |keywords: &Object<'j>| keywords.get(KEYWORD)?.string();
        let tokens = subschemas.annotated.iter().filter_map(|(_, keywords)| token_of(keywords));
        let mut uses = HashMap::new();
        if subschemas.annotated.len() > 1 {
            tokens.for_each(|token| *uses.entry(token.to_ascii_lowercase()).or_insert(0) += 1);
        }
        let is_repeated = |token: &str| !uses.is_empty() && uses[&token.to_ascii_lowercase()] > 1;

        let mut finder = TypeFinder::new(&subschemas.all);
        for &(subschema, ref keywords) in &subschemas.annotated {
            let found = &subschemas.all[subschema];
            let fault = match token_of(keywords).filter(|token| is_token(token)) {
                _ if found.depth == 0 || found.route == Route::Keyword => {
                    Some(ProblemKind::Unreachable.into())
                }
                None => Some(ProblemKind::InvalidToken.into()),
                Some(token) if is_repeated(&token) => Some(ProblemKind::RepeatedToken.into()),
                _ if found.route == Route::BrokenProperty => {
                    Some(ProblemKind::LoneSurrogate.into())
                }
                Some(token) => match finder.types(found.value, keywords) {
                    None => Some(ProblemKind::BrokenReference.into()),
                    Some(types) => {
                        if enforced.len() <= MAX_ANNOTATIONS {
                            let has_default = keywords.get("default").is_some();
                            enforced.push(Enforced { subschema, token, types, has_default });
                        }
                        type_fault(keywords).map(|fault| Fault::Type(fault, types))
                    }
                },
            };
            faults.extend(fault.map(|fault| (subschema, fault)));
        }
        Self { subschemas, enforced, faults }
    }

    pub fn problems(&self, tool: &str) -> Vec<Problem> {
        let mut name = None;
        let problem = |&(subschema, fault)| {
            let name = name.get_or_insert_with(|| tool.into());
            Problem::new(name, fault).at(self.subschemas.location(subschema))
        };
        self.faults.iter().map(problem).collect()
    }

    pub fn annotations(&self) -> Vec<ListedAnnotation> {
        // Paths share the text of a key that they have in common, however long it is.
        let mut keys = HashMap::<*const str, Arc<str>>::new();
        let mut shared = |key: &str| keys.entry(key).or_insert_with(|| key.into()).clone();
        let listed = |found: &Enforced<'_>| ListedAnnotation {
            token: String::from(&*found.token),
            path: self.subschemas.path(found.subschema).into_iter().map(&mut shared).collect(),
            types: found.types,
            has_default: found.has_default,
        };
        self.enforced.iter().map(listed).collect()
    }

    pub fn properties(&self) -> impl Iterator<Item = (usize, &str)> {
        self.subschemas.properties()
    }

    pub fn has_annotations(&self) -> bool {
        !self.enforced.is_empty()
    }

    pub fn with_definition<T>(&self, name: &str, use_it: impl FnOnce(Definition<'_>) -> T) -> T {
        let paths: Vec<_> =
            self.enforced.iter().map(|found| self.subschemas.path(found.subschema)).collect();
        let annotations: Vec<_> = (self.enforced.iter().zip(&paths))
            .map(|(found, path)| Annotation::of_types(&found.token, path, found.types))
            .collect();
        let twins = twins(self.properties(), &annotations);
        let twins: Vec<_> = twins.iter().map(Vec::as_slice).collect();
        use_it(Definition::new(name, &annotations).with_twins(&twins))
    }
}

/// The specification permits only a plain `type` of `string`, `integer` or `boolean`.
fn type_fault(keywords: &Object<'_>) -> Option<TypeFault> {
    let Some(declared) = keywords.get("type") else { return Some(TypeFault::Missing) };
    match declared.string().as_deref() {
        Some("string" | "integer" | "boolean") => None,
        _ if declared.array().is_some() => Some(TypeFault::List),
        _ => Some(TypeFault::Other),
    }
}
