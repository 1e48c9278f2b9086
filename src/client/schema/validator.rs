//! Walks a schema beside a value: references, and the keywords that combine subschemas.

use std::collections::{HashMap, HashSet};
use std::string::String;
use std::vec::Vec;
use std::{format, ptr};

use serde_json::Value;

use super::Failure;
use super::assertions::holds;
use super::dialect::{Draft, one_or_many};
use super::document::{Address, Document, Resource};

/// Four subschemas for each level that serde_json reads. It also ends a cycle of references.
const DEPTH_LIMIT: usize = 512;
/// How many subschemas may be applied to any value, and how many more for each of its bytes.
const STEPS: usize = 1_000_000;
const STEPS_PER_BYTE: usize = 100;

/// The items or properties that a schema has judged, which `unevaluated*` then leaves alone.
pub type Evaluated = HashSet<Address>;
pub type Outcome = Result<Evaluated, Failure>;

pub struct Validator<'s> {
    pub document: &'s Document<'s>,
    /// The resource of each subschema on the way here, outermost first.
    scope: Vec<&'s Resource<'s>>,
    /// By a reference's target and the value. Without it, nested unions take exponential time.
    pub outcomes: HashMap<(Address, Address), Outcome>,
    steps_left: usize,
}

impl<'s> Validator<'s> {
    pub fn new(document: &'s Document<'s>, text_len: usize) -> Self {
        let steps_left = text_len.saturating_mul(STEPS_PER_BYTE).saturating_add(STEPS);
        Self { document, scope: Vec::new(), outcomes: HashMap::new(), steps_left }
    }

    pub fn check(&mut self, schema: &'s Value, value: &Value) -> Outcome {
        if self.steps_left == 0 || self.scope.len() == DEPTH_LIMIT {
            return Err(Failure::Unusable("it nests too deeply or takes too many steps".into()));
        }
        self.steps_left -= 1;
        match schema {
            Value::Bool(true) => Ok(Evaluated::new()),
            Value::Bool(false) => Err(Failure::breach("is not allowed")),
            _ => {
                let resource = self.document.resource_of(schema);
                self.scope.push(resource);
                let outcome = self.check_keywords(schema, resource.draft, value);
                self.scope.pop();
                outcome
            }
        }
    }

    /// As `check`, where a breach is an answer like any other.
    pub fn fits(&mut self, schema: &'s Value, value: &Value) -> Result<Option<Evaluated>, Failure> {
        match self.check(schema, value) {
            Err(Failure::Breach { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    fn check_keywords(&mut self, schema: &'s Value, draft: Draft, value: &Value) -> Outcome {
        if let Some(reference) = schema.get("$ref").filter(|_| draft <= Draft::V7) {
            return self.follow(self.document.target(reference), value);
        }
        let mut evaluated = Evaluated::new();
        for (keyword, rule) in schema.as_object().into_iter().flatten() {
            if draft.form(keyword).is_some() {
                evaluated.extend(self.check_keyword(schema, keyword, rule, value)?);
            }
        }
        self.check_children(schema, draft, value, &mut evaluated)?;
        Ok(evaluated)
    }

    fn check_keyword(
        &mut self,
        schema: &'s Value,
        keyword: &str,
        rule: &'s Value,
        value: &Value,
    ) -> Outcome {
        let mut evaluated = Evaluated::new();
        let is_kept = match (keyword, value) {
            ("$ref", _) => return self.follow(self.document.target(rule), value),
            ("$dynamicRef" | "$recursiveRef", _) => {
                return self.follow(self.dynamic_target(rule), value);
            }
            ("allOf", _) => {
                for subschema in one_or_many(rule) {
                    evaluated.extend(self.check(subschema, value)?);
                }
                true
            }
            ("anyOf" | "oneOf", _) => return self.check_union(keyword, one_or_many(rule), value),
            ("not", _) => self.fits(rule, value)?.is_none(),
            ("if", _) => {
                let condition = self.fits(rule, value)?;
                if let Some(branch) = schema.get(if condition.is_some() { "then" } else { "else" })
                {
                    evaluated = self.check(branch, value)?;
                }
                evaluated.extend(condition.unwrap_or_default());
                true
            }
            ("required", Value::Object(_)) => return require(one_or_many(rule), value),
            ("dependencies" | "dependentRequired" | "dependentSchemas", Value::Object(members)) => {
                let dependencies = rule.as_object().into_iter().flatten();
                for (_, need) in dependencies.filter(|(name, _)| members.contains_key(*name)) {
                    evaluated.extend(match need {
                        Value::Array(names) => require(names, value)?,
                        subschema => self.check(subschema, value)?,
                    });
                }
                true
            }
            ("pattern", Value::String(text)) => {
                let pattern = rule.as_str().unwrap_or_default();
                self.document.matches(pattern, text).map_err(Failure::Unusable)?
            }
            _ => holds(schema, keyword, rule, value) != Some(false),
        };
        if is_kept { Ok(evaluated) } else { Err(Failure::breach(broken(keyword, rule))) }
    }

    fn check_union(&mut self, keyword: &str, branches: &'s [Value], value: &Value) -> Outcome {
        let mut fitting = Vec::new();
        for branch in branches {
            fitting.extend(self.fits(branch, value)?);
            if keyword == "anyOf" && !fitting.is_empty() && !self.document.has_unevaluated {
                break;
            }
        }
        match fitting.len() {
            0 => Err(Failure::breach(format!("fits no branch of {keyword}"))),
            2.. if keyword == "oneOf" => Err(Failure::breach("fits several branches of oneOf")),
            _ => Ok(fitting.into_iter().flatten().collect()),
        }
    }

    fn follow(&mut self, target: &'s Value, value: &Value) -> Outcome {
        let key = (target as Address, value as Address);
        if let Some(known) = self.outcomes.get(&key) {
            return known.clone();
        }
        let outcome = self.check(target, value);
        if !self.document.is_dynamic {
            self.outcomes.insert(key, outcome.clone());
        }
        outcome
    }

    /// If the usual target is a dynamic anchor, the outermost one of that name takes its place.
    fn dynamic_target(&self, reference: &Value) -> &'s Value {
        let usual = self.document.target(reference);
        let name = reference.as_str().and_then(|text| text.split_once('#')).map(|(_, name)| name);
        let anchor = |resource: &Resource<'s>| resource.dynamic_anchors.get(name?).copied();
        let is_anchor = usual.is_object()
            && anchor(self.document.resource_of(usual)).is_some_and(|own| ptr::eq(own, usual));
        let outermost = self.scope.iter().find_map(|resource| anchor(resource));
        outermost.filter(|_| is_anchor).unwrap_or(usual)
    }
}

fn require(names: &[Value], object: &Value) -> Outcome {
    match names.iter().filter_map(Value::as_str).find(|name| object.get(name).is_none()) {
        Some(name) => Err(Failure::breach(format!("lacks the property {name:?}"))),
        None => Ok(Evaluated::new()),
    }
}

/// Most breaches are branches that nobody reads about, so a rule that may be long is left out.
fn broken(keyword: &str, rule: &Value) -> String {
    match keyword {
        "enum" | "const" | "not" => format!("breaks its {keyword}"),
        _ => format!("breaks {keyword}: {rule}"),
    }
}
