//! Which annotations are enforced.

use std::collections::{BTreeMap, BTreeSet};

use super::envelope::folded;
use super::json::Json;
use super::mirror;
use super::types::{self, Type};

const ANNOTATION_LIMIT: usize = 32;
const PATH_LIMIT: usize = 16;
const TWIN_LIMIT: usize = 64;

/// Keywords whose value is a schema or an array of them.
pub const SCHEMA_KEYWORDS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Keywords beside `properties` whose value maps names to schemas.
pub const SCHEMA_MAP_KEYWORDS: [&str; 5] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties"];

#[derive(Clone)]
pub enum Tool {
    Usable(Vec<Annotation>),
    Unusable,
}

#[derive(Clone)]
pub struct Annotation {
    /// The whole name, in lower case.
    pub header: String,
    pub path: Vec<Step>,
    pub types: Vec<Type>,
    pub allows_null_text: bool,
    pub is_derived: bool,
}

#[derive(Clone)]
pub struct Step {
    pub key: Vec<u8>,
    /// All that the schema declares beside and including `key`.
    pub properties: Vec<Vec<u8>>,
}

/// Reads a JSON array of tools that each have a name.
pub fn load(mirror: &str, tools: &str) -> BTreeMap<Vec<u8>, Tool> {
    let definitions = Json::parse(tools).expect("the tools are JSON").items();
    let name = |definition: Json| definition.get("name").and_then(Json::string).expect("a name");
    let entry = |&definition: &Json| {
        let mut others = definitions.iter().filter(|&&other| other != definition);
        let conflict = others.any(|&other| name(other) == name(definition));
        (
            name(definition),
            if conflict { Tool::Unusable } else { tool(mirror, &name(definition), definition) },
        )
    };
    definitions.iter().map(entry).collect()
}

pub fn tool(mirror: &str, name: &[u8], definition: Json) -> Tool {
    let mut marks = Vec::new();
    let root = definition.get("inputSchema").unwrap_or(Json("{}"));
    find_marks(root, Some(Vec::new()), &mut marks);
    let is_unique =
        |mark: &Mark| marks.iter().filter(|other| other.token == mark.token).count() == 1;
    let enforced = marks.iter().filter(|mark| is_token(&mark.token) && is_unique(mark));
    let enforced = enforced.filter(|mark| mark.path.as_ref().is_some_and(|path| !path.is_empty()));
    let annotations: Option<Vec<_>> = enforced
        .map(|mark| {
            Some(Annotation {
                header: format!("mcp-param-{}", String::from_utf8_lossy(&mark.token)),
                path: mark.path.clone()?,
                types: types::allowed(mark.schema, root)?,
                allows_null_text: types::allows(mark.schema, root, Type::NullText)?,
                is_derived: false,
            })
        })
        .collect();
    let annotations = annotations.and_then(|own| mirror::merge(mirror, name, root, own));
    let Some(annotations) = annotations else { return Tool::Unusable };
    let too_deep = annotations.iter().any(|annotation| annotation.path.len() > PATH_LIMIT);
    let mut steps = annotations.iter().flat_map(|annotation| &annotation.path);
    let odd_key = steps.any(|step| str::from_utf8(&step.key).is_err() || step.key.contains(&b'\\'));
    let too_many = annotations.len() > ANNOTATION_LIMIT || twins(&annotations) > TWIN_LIMIT;
    if too_deep || odd_key || too_many {
        return Tool::Unusable;
    }
    Tool::Usable(annotations)
}

/// Counts the properties that look like a key on an annotated path, and are on none themselves.
fn twins(annotations: &[Annotation]) -> usize {
    let (mut deciding, mut alike) = (BTreeSet::new(), BTreeSet::new());
    for annotation in annotations {
        let mut above = Vec::new();
        for Step { key, properties } in &annotation.path {
            let whole = properties.iter().filter(|name| str::from_utf8(name).is_ok());
            let similar = whole.filter(|name| folded(name) == folded(key));
            alike.extend(similar.map(|name| (above.clone(), name)));
            deciding.insert((above.clone(), key));
            above.push(key);
        }
    }
    alike.difference(&deciding).count()
}

/// An `x-mcp-header`, valid or not.
struct Mark<'a> {
    token: Vec<u8>,
    /// None where `properties` alone does not lead to it.
    path: Option<Vec<Step>>,
    schema: Json<'a>,
}

fn find_marks<'a>(schema: Json<'a>, path: Option<Vec<Step>>, marks: &mut Vec<Mark<'a>>) {
    if let Some(token) = schema.get("x-mcp-header").and_then(Json::string) {
        let token = token.to_ascii_lowercase();
        marks.push(Mark { token, path: path.clone(), schema });
    }
    // Of members with one name, the last counts.
    let members =
        |keyword| BTreeMap::from_iter(schema.get(keyword).map(Json::members).unwrap_or_default());

    let properties: Vec<_> = members("properties").into_keys().collect();
    for (key, property) in members("properties") {
        let step = Step { key, properties: properties.clone() };
        find_marks(property, path.clone().map(|path| [path, vec![step]].concat()), marks);
    }
    for value in SCHEMA_KEYWORDS.iter().filter_map(|keyword| schema.get(keyword)) {
        for subschema in [vec![value], value.items()].concat() {
            find_marks(subschema, None, marks);
        }
    }
    for (_, subschema) in SCHEMA_MAP_KEYWORDS.into_iter().flat_map(members) {
        find_marks(subschema, None, marks);
    }
}

fn is_token(text: &[u8]) -> bool {
    let is_tchar = |byte: &u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte);
    !text.is_empty() && text.iter().all(is_tchar)
}
