//! Walks a JSON schema, and keeps the subschemas on the way to an `x-mcp-header`.

use std::string::String;
use std::sync::Arc;
use std::vec::Vec;
use std::{format, iter};

use serde_json::value::RawValue;

use super::raw::Object;
use super::tree::Value;

pub const KEYWORD: &str = "x-mcp-header";

/// How the strings start that PowerShell's `ConvertTo-Json` writes for objects past its depth.
pub const FLATTENED: [&str; 2] = ["\"@{", "\"System.Collections."];

/// Keywords that map names to subschemas, beside `properties`.
const NAMED_SUBSCHEMAS: [&str; 5] =
    ["patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

/// Keywords that hold a subschema or an array of them. What any other keyword holds is data.
#[rustfmt::skip]
const SUBSCHEMAS: [&str; 16] = [
    "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
    "additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema",
    "oneOf", "anyOf", "allOf", "not", "if", "then", "else",
];

/// The characters of a path that a report shows.
const SHOWN_CHARS: usize = 200;

pub struct Subschemas<'t> {
    /// In the order of the text, from the root.
    pub kept: Vec<Subschema<'t>>,
    /// Whether one was [`FLATTENED`], and any annotation in it lost.
    pub has_lost_some: bool,
}

pub struct Subschema<'t> {
    pub keywords: Object<'t, Value<'t>>,
    /// The last step to it. All the paths through it share this text.
    pub label: Arc<str>,
    /// The worst step to it.
    pub route: Route,
    /// An index among the subschemas.
    pub parent: usize,
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Property,
    /// A property whose name has a lone surrogate.
    BrokenProperty,
    Keyword,
}

pub struct Step<'t> {
    pub label: Arc<str>,
    pub route: Route,
    to: Value<'t>,
}

impl<'t> Subschemas<'t> {
    pub fn of(root: Value<'t>) -> Self {
        let (mut kept, mut has_lost_some) = (Vec::<Subschema<'_>>::new(), false);
        let mut waiting = Vec::from([(Step::new("", Route::Property, root), 0, 0)]);
        while let Some((Step { label, route, to }, parent, depth)) = waiting.pop() {
            let Some(keywords) = to.object() else {
                let text = to.leaf().map_or("", RawValue::get);
                has_lost_some |= FLATTENED.iter().any(|start| text.starts_with(start));
                continue;
            };
            // Those after the parent have been walked, so the last is a dead end unless annotated.
            while kept.len() > parent + 1
                && kept.pop_if(|last| last.keywords.get(KEYWORD).is_none()).is_some()
            {}
            let route = kept.get(parent).map_or(route, |parent| parent.route.max(route));
            let subschema = Subschema { keywords, label, route, parent, depth };
            let steps = subschema.steps().into_iter().rev();
            waiting.extend(steps.map(|step| (step, kept.len(), depth + 1)));
            kept.push(subschema);
        }
        Self { kept, has_lost_some }
    }

    /// A subschema and those above it, less the root.
    pub fn ancestry<'s>(
        &'s self,
        of: &'s Subschema<'t>,
    ) -> impl Iterator<Item = &'s Subschema<'t>> {
        iter::successors(Some(of), |child| self.kept.get(child.parent)).take(of.depth)
    }

    pub fn path(&self, to: &Subschema<'t>) -> Vec<Arc<str>> {
        let mut path: Vec<_> = self.ancestry(to).map(|step| step.label.clone()).collect();
        path.reverse();
        path
    }

    /// The path as text. Of a long one only the end, since each report below it repeats it.
    pub fn location(&self, of: &Subschema<'t>) -> String {
        let steps =
            self.ancestry(of).flat_map(|step| iter::once('.').chain(step.label.chars().rev()));
        let mut backwards = steps.skip(1);
        let shown: Vec<char> = backwards.by_ref().take(SHOWN_CHARS).collect();
        backwards.next().map_or("", |_| "...").chars().chain(shown.into_iter().rev()).collect()
    }
}

impl<'t> Subschema<'t> {
    /// The steps to its own subschemas.
    pub fn steps(&self) -> Vec<Step<'t>> {
        let mut steps = Vec::new();
        for (keyword, value) in self.keywords.members() {
            let keyword = keyword.exact().unwrap_or_default();
            if SUBSCHEMAS.contains(&keyword) {
                let each = value.array().unwrap_or_else(|| [value].into());
                steps.extend(each.into_iter().map(|to| Step::new(keyword, Route::Keyword, to)));
            } else if keyword == "properties" || NAMED_SUBSCHEMAS.contains(&keyword) {
                let Some(named) = value.object() else {
                    steps.push(Step::new(keyword, Route::Keyword, value));
                    continue;
                };
                steps.extend(named.members().into_iter().map(|(name, to)| match name.exact() {
                    _ if keyword != "properties" => {
                        Step::new(&format!("{keyword}.{}", name.lossy()), Route::Keyword, to)
                    }
                    Some(name) => Step::new(name, Route::Property, to),
                    None => Step::new(&name.lossy(), Route::BrokenProperty, to),
                }));
            }
        }
        steps
    }
}

impl<'t> Step<'t> {
    fn new(label: &str, route: Route, to: Value<'t>) -> Self {
        Self { label: label.into(), route, to }
    }
}
