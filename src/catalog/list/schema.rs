//! Finds the `x-mcp-header` annotations in a tool's input schema, and judges each.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::string::{String, ToString};
use std::vec::Vec;
use std::{format, iter};

use serde_json::value::RawValue;

use super::problem::{Problem, ProblemKind};
use super::raw::{self, Object};
use crate::ParamType;
use crate::catalog::definition::is_token;
use crate::json::fold;
use crate::limits::{MAX_ANNOTATIONS, MAX_DEPTH, MAX_PATH_LEN};

pub const KEYWORD: &str = "x-mcp-header";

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

/// An annotation of a [`ListedTool`](crate::ListedTool).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedAnnotation {
    token: String,
    path: Vec<String>,
    declared: ParamType,
    has_default: bool,
}

impl ListedAnnotation {
    /// What follows `Mcp-Param-` in the header's name.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// The keys that lead from `arguments` to the value.
    pub fn path(&self) -> &[String] {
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

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub annotations: Vec<ListedAnnotation>,
    /// The paths of declared properties that look like a key on an annotated path.
    pub twins: Vec<Vec<String>>,
    pub problems: Vec<Problem>,
}

/// A subschema that may hold an annotation.
struct Node<'j> {
    schema: Object<'j>,
    step: Step,
    /// An index among the schema's nodes.
    parent: usize,
    depth: usize,
}

/// How a subschema is reached from its parent.
enum Step {
    Root,
    Property(String),
    /// A property whose name has a lone surrogate.
    BrokenProperty(String),
    Keyword(String),
}

impl Schema {
    pub fn read(tool: &str, root: Option<&RawValue>) -> Self {
        let mut schema = Self::default();
        let Some(nodes) = subschemas(root) else {
            schema.problems.push(Problem::new(tool, String::new(), ProblemKind::SchemaTooDeep));
            return schema;
        };
        let annotated =
            nodes.iter().filter_map(|node| Some((node, raw::string(node.schema.get(KEYWORD)?))));
        let mut uses = HashMap::new();
        for token in annotated.clone().filter_map(|(_, token)| token) {
            *uses.entry(token.to_ascii_lowercase()).or_insert(0) += 1;
        }

        let mut enforced = Vec::new();
        for (node, token) in annotated {
            let path = path_to(&nodes, node);
            let mut report = |kind| schema.problems.push(Problem::new(tool, path.join("."), kind));
            let (declared, is_permitted) = declared_type(&node.schema);
            let has_step =
                |wanted: fn(&Step) -> bool| ancestry(&nodes, node).any(|node| wanted(&node.step));
            match token.filter(|token| is_token(token)) {
                _ if node.depth == 0 || has_step(|step| matches!(step, Step::Keyword(_))) => {
                    report(ProblemKind::Unreachable);
                }
                None => report(ProblemKind::InvalidToken),
                Some(token) if uses[&token.to_ascii_lowercase()] > 1 => {
                    report(ProblemKind::RepeatedToken)
                }
                Some(_) if has_step(|step| matches!(step, Step::BrokenProperty(_))) => {
                    report(ProblemKind::LoneSurrogate)
                }
                Some(token) => {
                    if !is_permitted {
                        report(ProblemKind::InvalidType);
                    }
                    let has_default = node.schema.get("default").is_some();
                    schema.annotations.push(ListedAnnotation {
                        token,
                        path,
                        declared,
                        has_default,
                    });
                    enforced.push(node);
                }
            }
        }
        // A tool past the limits is blocked, and needs no twins.
        if enforced.len() <= MAX_ANNOTATIONS
            && enforced.iter().all(|node| node.depth <= MAX_PATH_LEN)
        {
            schema.twins = twins(&nodes, &enforced);
        }
        schema
    }
}

impl Step {
    fn label(&self) -> &str {
        match self {
            Self::Root => "",
            Self::Property(label) | Self::BrokenProperty(label) | Self::Keyword(label) => label,
        }
    }
}

/// The nodes in the order of the text, unless they nest too deeply.
fn subschemas(root: Option<&RawValue>) -> Option<Vec<Node<'_>>> {
    let mut nodes: Vec<Node<'_>> = Vec::new();
    let mut waiting = Vec::from_iter(root.map(|root| (Step::Root, root, 0, 0)));
    while let Some((step, value, parent, depth)) = waiting.pop() {
        // Most subschemas can be passed over unread. An escape could spell the keyword too.
        let may_be_annotated = value.get().contains(KEYWORD) || value.get().contains("\\u00");
        let Some(schema) = may_be_annotated.then(|| Object::of(value)).flatten() else { continue };
        if depth > MAX_DEPTH {
            return None;
        }
        let index = nodes.len();
        waiting.extend(
            children(&schema)
                .into_iter()
                .rev()
                .map(|(step, child)| (step, child, index, depth + 1)),
        );
        nodes.push(Node { schema, step, parent, depth });
    }
    Some(nodes)
}

fn children<'j>(schema: &Object<'j>) -> Vec<(Step, &'j RawValue)> {
    let mut children = Vec::new();
    for (keyword, value) in schema.members() {
        let keyword = keyword.exact().unwrap_or_default();
        if SUBSCHEMAS.contains(&keyword) {
            let each = raw::array(value).unwrap_or_else(|| [value].into());
            children
                .extend(each.into_iter().map(|child| (Step::Keyword(keyword.to_string()), child)));
        } else if (keyword == "properties" || NAMED_SUBSCHEMAS.contains(&keyword))
            && let Some(named) = Object::of(value)
        {
            children.extend(named.members().into_iter().map(|(name, child)| match name.exact() {
                _ if keyword != "properties" => {
                    (Step::Keyword(format!("{keyword}.{}", name.lossy())), child)
                }
                Some(name) => (Step::Property(name.to_string()), child),
                None => (Step::BrokenProperty(name.lossy()), child),
            }));
        }
    }
    children
}

/// A node and those above it, less the root.
fn ancestry<'n, 'j>(
    nodes: &'n [Node<'j>],
    node: &'n Node<'j>,
) -> impl Iterator<Item = &'n Node<'j>> {
    iter::successors(Some(node), |node| nodes.get(node.parent)).take(node.depth)
}

fn path_to(nodes: &[Node<'_>], node: &Node<'_>) -> Vec<String> {
    let mut path: Vec<_> =
        ancestry(nodes, node).map(|node| node.step.label().to_string()).collect();
    path.reverse();
    path
}

/// The type to enforce, and whether the specification permits what is declared.
fn declared_type(schema: &Object<'_>) -> (ParamType, bool) {
    let by_name = |name: &RawValue| match raw::string(name)?.as_str() {
        "string" => Some(ParamType::String),
        "integer" => Some(ParamType::Integer),
        "boolean" => Some(ParamType::Boolean),
        _ => None,
    };
    let Some(declared) = schema.get("type") else { return (ParamType::Any, false) };
    let Some(mut names) = raw::array(declared) else {
        return by_name(declared).map_or((ParamType::Any, false), |declared| (declared, true));
    };
    names.retain(|name| raw::string(name).as_deref() != Some("null"));
    match names[..] {
        [only] => (by_name(only).unwrap_or(ParamType::Any), false),
        _ => (ParamType::Any, false),
    }
}

fn twins(nodes: &[Node<'_>], enforced: &[&Node<'_>]) -> Vec<Vec<String>> {
    let mut keys_by_parent: BTreeMap<usize, HashSet<&str>> = BTreeMap::new();
    for node in enforced.iter().flat_map(|node| ancestry(nodes, node)) {
        keys_by_parent.entry(node.parent).or_default().insert(node.step.label());
    }
    let mut twins = Vec::new();
    for (parent, keys) in keys_by_parent {
        for (step, _) in children(&nodes[parent].schema) {
            if let Step::Property(name) = step
                && !keys.contains(&*name)
                && keys.iter().any(|key| fold(key).eq(fold(&name)))
            {
                twins.push(path_to(nodes, &nodes[parent]).into_iter().chain([name]).collect());
            }
        }
    }
    twins
}
