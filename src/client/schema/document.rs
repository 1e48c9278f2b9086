//! Reads a schema: checks its form, compiles its patterns and resolves its references.

use std::collections::HashMap;
use std::format;
use std::string::{String, ToString};
use std::time::Duration;
use std::vec::Vec;

use corvus_regex_ecma262::{Flags, Regex};
use fluent_uri::{Iri, IriRef};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::dialect::Draft;

/// The base of a schema that has no `$id`.
const DEFAULT_URI: &str = "schema:/";
const MATCH_TIMEOUT: Duration = Duration::from_secs(1);

/// Tells equal values at different places apart.
pub type Address = *const Value;

#[derive(Default)]
pub struct Document<'s> {
    resources: Vec<Resource<'s>>,
    by_uri: HashMap<String, usize>,
    /// The resource that each subschema belongs to.
    owners: HashMap<Address, usize>,
    /// Each reference with its resource, until all resources and anchors are known.
    unresolved: Vec<(&'s Value, usize)>,
    targets: HashMap<Address, &'s Value>,
    patterns: HashMap<&'s str, Regex>,
    /// Whether the target of some reference depends on the way to it.
    pub is_dynamic: bool,
    /// Whether some keyword asks which children the others have looked at.
    pub has_unevaluated: bool,
}

/// The root, or a subschema with an `$id`.
pub struct Resource<'s> {
    pub draft: Draft,
    /// By name. A `$recursiveAnchor` has the empty name.
    pub dynamic_anchors: HashMap<&'s str, &'s Value>,
    anchors: HashMap<&'s str, &'s Value>,
    root: &'s Value,
    uri: String,
}

impl<'s> Document<'s> {
    pub fn read(root: &'s Value) -> Result<Self, String> {
        let mut document = Self::default();
        let resource = document.add_resource(DEFAULT_URI.into(), root, Draft::V2020)?;
        document.add_schema(root, resource)?;
        while let Some((reference, resource)) = document.unresolved.pop() {
            let found = document.find(reference.as_str().unwrap_or_default(), resource);
            let (target, resource) =
                found.ok_or_else(|| format!("{reference} is not found within the schema"))?;
            document.targets.insert(reference, target);
            // A pointer can lead under a keyword that we do not know.
            document.add_schema(target, resource)?;
        }
        Ok(document)
    }

    pub fn resource_of(&self, schema: &Value) -> &Resource<'s> {
        &self.resources[self.owners[&(schema as Address)]]
    }

    pub fn target(&self, reference: &Value) -> &'s Value {
        self.targets[&(reference as Address)]
    }

    pub fn matches(&self, pattern: &str, text: &str) -> Result<bool, String> {
        self.patterns[pattern].is_match(text).map_err(|error| format!("{pattern}: {error}"))
    }

    fn add_resource(
        &mut self,
        uri: String,
        root: &'s Value,
        outer: Draft,
    ) -> Result<usize, String> {
        let draft = match root.get("$schema") {
            Some(name) => (name.as_str().and_then(Draft::named))
                .ok_or_else(|| format!("the dialect {name} is not supported"))?,
            None => outer,
        };
        self.by_uri.insert(uri.clone(), self.resources.len());
        let (anchors, dynamic_anchors) = Default::default();
        self.resources.push(Resource { draft, dynamic_anchors, anchors, root, uri });
        Ok(self.resources.len() - 1)
    }

    fn add_schema(&mut self, schema: &'s Value, outer: usize) -> Result<(), String> {
        if schema.is_boolean() || self.owners.contains_key(&(schema as Address)) {
            return Ok(());
        }
        let keywords = schema.as_object().ok_or_else(|| format!("{schema} is no schema"))?;
        let resource = self.identify(schema, outer)?;
        self.owners.insert(schema, resource);
        for (keyword, value) in keywords {
            let Some(form) = self.resources[resource].draft.form(keyword) else { continue };
            if !form.admits(value) {
                return Err(format!("{keyword} cannot be {value}"));
            }
            self.add_keyword(schema, resource, keyword, value)?;
            for subschema in form.subschemas(value) {
                self.add_schema(subschema, resource)?;
            }
        }
        Ok(())
    }

    /// The resource of `schema`, which is a new one if it has an `$id`.
    fn identify(&mut self, schema: &'s Value, outer: usize) -> Result<usize, String> {
        let draft = self.resources[outer].draft;
        let id = schema[if draft == Draft::V4 { "id" } else { "$id" }].as_str();
        // Up to draft 7, a `$ref` hides its siblings, and an `$id` may end in an anchor.
        let Some(id) = id.filter(|_| draft > Draft::V7 || schema.get("$ref").is_none()) else {
            return Ok(outer);
        };
        let (path, anchor) = id.split_once('#').unwrap_or((id, ""));
        let mut resource = outer;
        if !path.is_empty() {
            let uri = self.absolute(path, outer).ok_or_else(|| format!("{id:?} is no URI"))?;
            resource = self.add_resource(uri, schema, draft)?;
        }
        self.resources[resource].anchors.insert(anchor, schema);
        Ok(resource)
    }

    fn add_keyword(
        &mut self,
        schema: &'s Value,
        resource: usize,
        keyword: &str,
        value: &'s Value,
    ) -> Result<(), String> {
        let Resource { anchors, dynamic_anchors, root, .. } = &mut self.resources[resource];
        let text = value.as_str().unwrap_or_default();
        match keyword {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                self.is_dynamic |= keyword != "$ref";
                self.unresolved.push((value, resource));
            }
            "$anchor" => anchors.extend([(text, schema)]),
            "$dynamicAnchor" => {
                anchors.insert(text, schema);
                dynamic_anchors.insert(text, schema);
            }
            "$recursiveAnchor" if value == true && std::ptr::eq(*root, schema) => {
                dynamic_anchors.insert("", schema);
            }
            "pattern" => self.add_pattern(text)?,
            "patternProperties" => {
                for (pattern, _) in value.as_object().into_iter().flatten() {
                    self.add_pattern(pattern)?;
                }
            }
            "unevaluatedItems" | "unevaluatedProperties" => self.has_unevaluated = true,
            _ => {}
        }
        Ok(())
    }

    fn add_pattern(&mut self, pattern: &'s str) -> Result<(), String> {
        let compile =
            |flags| Regex::with_timeout(pattern, Flags::parse(flags)?, Some(MATCH_TIMEOUT));
        // The specification asks for the flag `u`, under which the common `\-` and `\_` are errors.
        let regex = compile("u").or_else(|_| compile(""));
        self.patterns.insert(pattern, regex.map_err(|error| format!("{pattern}: {error}"))?);
        Ok(())
    }

    /// A reference's target, and the resource in which it was found.
    fn find(&self, reference: &str, from: usize) -> Option<(&'s Value, usize)> {
        let (path, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let index =
            if path.is_empty() { from } else { *self.by_uri.get(&self.absolute(path, from)?)? };
        let Resource { root, anchors, .. } = &self.resources[index];
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        Some((root.pointer(&fragment).or_else(|| anchors.get(&*fragment).copied())?, index))
    }

    fn absolute(&self, path: &str, resource: usize) -> Option<String> {
        let base = Iri::parse(self.resources[resource].uri.as_str()).ok()?;
        Some(IriRef::parse(path).ok()?.resolve_against(&base).ok()?.to_string())
    }
}
