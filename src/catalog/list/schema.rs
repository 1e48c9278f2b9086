//! Judges each `x-mcp-header` annotation in a tool's input schema.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

use serde_json::value::RawValue;

use super::problem::{Problem, ProblemKind};
use super::raw;
use super::subschemas::{FLATTENED, KEYWORD, Route, Subschema, Subschemas};
use super::tree::{Tree, Value};
use crate::ParamType;
use crate::catalog::definition::is_token;
use crate::json::fold;
use crate::limits::{MAX_ANNOTATIONS, MAX_PATH_LEN, MAX_TWINS};

/// An annotation of a [`ListedTool`](crate::ListedTool).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedAnnotation {
    token: String,
    path: Vec<Arc<str>>,
    declared: ParamType,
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

    /// The type that the guard holds the value to.
    pub fn declared(&self) -> ParamType {
        self.declared
    }

    /// Whether the property has a `default`, which a server applies without any header showing it.
    pub fn has_default(&self) -> bool {
        self.has_default
    }
}

/// Of annotations and of twins it keeps one more than a tool may have, which is enough to block it.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub annotations: Vec<ListedAnnotation>,
    /// The paths of declared properties that look like a key on an annotated path.
    pub twins: Vec<Vec<Arc<str>>>,
    pub problems: Vec<Problem>,
}

impl Schema {
    pub fn read(tool: &Arc<str>, json: &RawValue) -> Self {
        let mut schema = Self::default();
        // Most schemas can be passed over unread. An escape could spell the keyword too.
        if ![KEYWORD, "\\u00"].iter().chain(&FLATTENED).any(|sign| json.get().contains(sign)) {
            return schema;
        }
        let tree = Tree::of(json);
        let all = Subschemas::of(tree.root());
        if all.has_lost_some {
            schema.problems.push(Problem::new(tool, ProblemKind::Flattened));
        }
        let annotated = all
            .kept
            .iter()
            .filter_map(|marked| Some((marked, string(marked.keywords.get(KEYWORD)?))));
        let mut uses = HashMap::new();
        for token in annotated.clone().filter_map(|(_, token)| token) {
            *uses.entry(token.to_ascii_lowercase()).or_insert(0) += 1;
        }

        let mut enforced = Vec::new();
        for (marked, token) in annotated {
            let mut report =
                |kind| schema.problems.push(Problem::new(tool, kind).at(all.location(marked)));
            match token.filter(|token| is_token(token)) {
                _ if marked.depth == 0 || marked.route == Route::Keyword => {
                    report(ProblemKind::Unreachable);
                }
                None => report(ProblemKind::InvalidToken),
                Some(token) if uses[&token.to_ascii_lowercase()] > 1 => {
                    report(ProblemKind::RepeatedToken);
                }
                Some(_) if marked.route == Route::BrokenProperty => {
                    report(ProblemKind::LoneSurrogate);
                }
                Some(token) => {
                    let (declared, is_permitted) = declared_type(marked);
                    if !is_permitted {
                        report(ProblemKind::InvalidType);
                    }
                    if enforced.len() <= MAX_ANNOTATIONS {
                        let path = all.path(marked);
                        let has_default = marked.keywords.get("default").is_some();
                        schema.annotations.push(ListedAnnotation {
                            token,
                            path,
                            declared,
                            has_default,
                        });
                        enforced.push(marked);
                    }
                }
            }
        }
        // A longer path blocks the tool, which then needs no twins.
        enforced.retain(|marked| marked.depth <= MAX_PATH_LEN);
        schema.twins = twins(&all, &enforced).take(MAX_TWINS + 1).collect();
        schema
    }
}

fn string(value: Value<'_>) -> Option<String> {
    raw::string(value.leaf()?)
}

/// The type to enforce, and whether the specification permits what is declared.
fn declared_type(marked: &Subschema<'_>) -> (ParamType, bool) {
    let by_name = |name| match string(name)?.as_str() {
        "string" => Some(ParamType::String),
        "integer" => Some(ParamType::Integer),
        "boolean" => Some(ParamType::Boolean),
        _ => None,
    };
    let Some(declared) = marked.keywords.get("type") else { return (ParamType::Any, false) };
    let Some(mut names) = declared.array() else {
        return by_name(declared).map_or((ParamType::Any, false), |declared| (declared, true));
    };
    names.retain(|&name| string(name).as_deref() != Some("null"));
    match names[..] {
        [only] => (by_name(only).unwrap_or(ParamType::Any), false),
        _ => (ParamType::Any, false),
    }
}

fn twins<'s, 't>(
    all: &'s Subschemas<'t>,
    enforced: &[&'s Subschema<'t>],
) -> impl Iterator<Item = Vec<Arc<str>>> {
    let mut keys_by_parent: BTreeMap<usize, Vec<&Arc<str>>> = BTreeMap::new();
    for step in enforced.iter().flat_map(|marked| all.ancestry(marked)) {
        keys_by_parent.entry(step.parent).or_default().push(&step.label);
    }
    keys_by_parent.into_iter().flat_map(move |(parent, mut keys)| {
        keys.dedup();
        let folded: HashSet<String> = keys.iter().map(|key| fold(key).collect()).collect();
        let steps = all.kept[parent].steps().into_iter();
        let twins = steps.filter(move |step| {
            step.route == Route::Property
                && !keys.contains(&&step.label)
                && folded.contains(&fold(&step.label).collect::<String>())
        });
        twins.map(move |twin| all.path(&all.kept[parent]).into_iter().chain([twin.label]).collect())
    })
}
