//! Lists the subschemas of a JSON schema, without recursion, since it may nest to any depth.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::string::String;
use std::vec::Vec;
use std::{format, iter, vec};

use super::json::{Name, Object, Value};
use crate::limits::MAX_PATH_LEN;

pub const KEYWORD: &str = "x-mcp-header";

/// How the strings start that PowerShell's `ConvertTo-Json` writes for objects past its depth.
const FLATTENED: [&str; 2] = ["\"@{", "\"System.Collections."];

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

#[derive(Default)]
pub struct Subschemas<'j> {
    /// In the order of the text, from the root.
    pub all: Vec<Subschema<'j>>,
    /// The index and the keywords of each that has a [`KEYWORD`].
    pub annotated: Vec<(usize, Object<'j>)>,
    /// Whether one was [`FLATTENED`], and any annotation in it lost.
    pub has_lost_some: bool,
}

pub struct Subschema<'j> {
    pub value: Value<'j>,
    /// The last step to it: a property's name, or a keyword.
    pub label: Cow<'j, str>,
    /// How the root leads to it: the worst kind of step on the way.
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

impl<'j> Subschemas<'j> {
    pub fn of(root: Value<'j>) -> Self {
        let mut found = Self::default();
        let (label, route) = (Cow::default(), Route::Property);
        let mut waiting = vec![Subschema { value: root, label, route, parent: 0, depth: 0 }];
        while let Some(subschema) = waiting.pop() {
            let (own, others) = (found.all.len(), waiting.len());
            if let Some(keywords) = subschema.value.object() {
                for_each_step(&keywords, |label, route, value| {
                    let (route, depth) = (subschema.route.max(route), subschema.depth + 1);
                    waiting.push(Subschema { value, label, route, parent: own, depth });
                });
                waiting[others..].sort_unstable_by_key(|child| Reverse(child.value.address()));
                if keywords.get(KEYWORD).is_some() {
                    found.annotated.push((own, keywords));
                }
            }
            found.has_lost_some |= FLATTENED.iter().any(|s| subschema.value.text.starts_with(s));
            found.all.push(subschema);
        }
        found
    }

    /// The labels from a subschema up to the root.
    fn labels_up(&self, from: usize) -> impl Iterator<Item = &str> {
        let ancestry = iter::successors(self.all.get(from), |child| self.all.get(child.parent));
        ancestry.take_while(|step| step.depth > 0).map(|step| &*step.label)
    }

    pub fn path(&self, to: usize) -> Vec<&str> {
        let mut path: Vec<_> = self.labels_up(to).collect();
        path.reverse();
        path
    }

    /// The path as text. Of a long one only the end, since each report below it repeats it.
    pub fn location(&self, of: usize) -> String {
        let steps = self.labels_up(of).flat_map(|label| iter::once('.').chain(label.chars().rev()));
        let mut backwards = steps.skip(1);
        let shown: Vec<char> = backwards.by_ref().take(SHOWN_CHARS).collect();
        backwards.next().map_or("", |_| "...").chars().chain(shown.into_iter().rev()).collect()
    }

    /// The depth and name of each property that an argument's path can reach, parents first.
    pub fn properties(&self) -> impl Iterator<Item = (usize, &str)> {
        let properties = self.all.iter().skip(1).filter(|found| found.route == Route::Property);
        let within_limit = properties.filter(|property| property.depth <= MAX_PATH_LEN);
        within_limit.map(|property| (property.depth, &*property.label))
    }
}

/// Visits a schema's own subschemas.
fn for_each_step<'j>(keywords: &Object<'j>, mut visit: impl FnMut(Cow<'j, str>, Route, Value<'j>)) {
    for (name, value) in keywords.members() {
        let among =
            |known: &[&'static str]| known.iter().copied().find(|k| k.as_bytes() == &**name);
        if let Some(keyword) = among(&SUBSCHEMAS) {
            value.each().for_each(|to| visit(keyword.into(), Route::Keyword, to));
        } else if let Some(keyword) = among(&["properties"]).or_else(|| among(&NAMED_SUBSCHEMAS)) {
            let Some(named) = value.object() else {
                // It may be flattened.
                visit(keyword.into(), Route::Keyword, *value);
                continue;
            };
            for (name, to) in named.members() {
                match (keyword, label(name)) {
                    ("properties", (label, route)) => visit(label, route, *to),
                    (_, (label, _)) => {
                        visit(format!("{keyword}.{label}").into(), Route::Keyword, *to)
                    }
                }
            }
        }
    }
}

fn label<'j>(name: &Name<'j>) -> (Cow<'j, str>, Route) {
    match (name, String::from_utf8_lossy(name)) {
        (_, Cow::Owned(mended)) => (mended.into(), Route::BrokenProperty),
        (Cow::Borrowed(name), _) => (String::from_utf8_lossy(name), Route::Property),
        (Cow::Owned(_), Cow::Borrowed(name)) => (String::from(name).into(), Route::Property),
    }
}
