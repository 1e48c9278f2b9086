//! What a pass says that a server will find in the body.

use mcp_header_guard::Era;
use serde_json::{Value, json};

use crate::reference::catalog::{Annotation, Tool};
use crate::reference::headers::{canonical, decoded};
use crate::reference::json::Json;
use crate::reference::{Config, Reference, Request, VERSION_KEY, Verdict};
use crate::rig::Answer;

#[derive(Debug)]
pub struct Claim {
    pub request: Request,
    /// The fields of a server's message type: nested objects, with `true` for a value to read and
    /// `false` for one that is only declared.
    pub shape: Value,
    /// Each path with its value in the canonical spelling, or none if it must be absent or null.
    values: Vec<(Vec<String>, Option<String>)>,
}

/// Where in a body each header's value stands, under one configuration.
pub struct Contract {
    reference: Reference,
}

impl Contract {
    pub fn new(config: &Config) -> Self {
        Self { reference: Reference::new(config) }
    }

    /// None unless the request has a body and passed.
    pub fn claim(&self, request: &Request, answer: &Answer) -> Option<Claim> {
        let Verdict::Pass(verified) = &answer.verdict else { return None };
        if request.body.is_empty() {
            return None;
        }
        let mut claim = Claim { request: request.clone(), shape: json!({}), values: Vec::new() };
        let (method, name) = (verified.get("mcp-method"), verified.get("mcp-name"));
        claim.add(&["method"], method.map(|method| canonical(method.as_bytes())));
        let (Some(method), Some(name)) = (method, name) else { return Some(claim) };

        let legacy = answer.era == Some(Era::Legacy);
        let field = self.reference.name_field(method.as_bytes(), legacy).unwrap();
        claim.add(&["params", field], Some(name.clone()));
        if !legacy {
            claim.add(&["params", "_meta", VERSION_KEY], answer.version.clone());
        }
        let tool = self.reference.tool(&decoded(name.as_bytes()).ok()?);
        if let ("tools/call", Tool::Usable(annotations)) = (&**method, tool) {
            for annotation in &annotations {
                claim.add_argument(annotation, verified.get(&annotation.header).cloned());
            }
        }
        Some(claim)
    }
}

impl Claim {
    pub fn value_count(&self) -> usize {
        self.values.iter().filter(|(_, value)| value.is_some()).count()
    }

    /// `reading` is what a parser found in the shape's fields.
    pub fn holds_in(&self, reading: Json) -> bool {
        self.values.iter().all(|(path, claimed)| find(path, reading).map(spelling) == *claimed)
    }

    /// Whether the method, the name and the version are there, whatever their values.
    pub fn has_envelope_in(&self, reading: Json) -> bool {
        let is_argument = |path: &[String]| path.get(1).is_some_and(|key| key == "arguments");
        let mut needed =
            self.values.iter().filter(|(path, claimed)| claimed.is_some() && !is_argument(path));
        needed.all(|(path, _)| find(path, reading).is_some())
    }

    fn add(&mut self, path: &[&str], value: Option<String>) {
        let field = self.field(path);
        if !field.is_object() {
            *field = true.into();
        }
        self.values.push((path.iter().map(|&key| key.into()).collect(), value));
    }

    /// Go matches a key to a field of another letter case only if none matches exactly, so the
    /// schema's other properties count.
    fn add_argument(&mut self, annotation: &Annotation, value: Option<String>) {
        let mut path = vec!["params", "arguments"];
        for step in &annotation.path {
            for property in &step.properties {
                self.field(&[&path[..], &[&String::from_utf8_lossy(property)]].concat());
            }
            path.push(str::from_utf8(&step.key).unwrap());
        }
        self.add(&path, value);
    }

    /// Declares the field if it is new.
    fn field(&mut self, path: &[&str]) -> &mut Value {
        path.iter().fold(&mut self.shape, |parent, &key| {
            if !parent.is_object() {
                *parent = json!({});
            }
            parent.as_object_mut().unwrap().entry(key).or_insert(false.into())
        })
    }
}

fn find<'a>(path: &[String], reading: Json<'a>) -> Option<Json<'a>> {
    path.iter().try_fold(reading, |parent, key| parent.get(key)).filter(|found| !found.is_null())
}

fn spelling(value: Json) -> String {
    match value.string() {
        Some(string) => canonical(&string),
        // Each integer that may pass is exact as a float. Adding zero turns minus zero into zero.
        None if value.is_number() => (value.0.parse::<f64>().unwrap() + 0.0).to_string(),
        None => value.0.into(),
    }
}
