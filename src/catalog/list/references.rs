//! Finds the subschema that a `$ref` names, within one tool's schema.

use std::borrow::Cow;
use std::collections::HashMap;
use std::format;
use std::string::String;
use std::vec::Vec;

use percent_encoding::percent_decode_str;

use super::json::{Object, Value};
use super::subschemas::Subschema;

pub struct References<'j> {
    root: Value<'j>,
    /// By address, for each subschema at or below an `$id`: the one that its `#` stands for.
    bases: HashMap<usize, Value<'j>>,
    /// Each `$id`, and each `$anchor` after a `#`. A name that two subschemas have names none.
    named: HashMap<Cow<'j, str>, Option<Value<'j>>>,
    /// By address, what pointers have passed through, since any number may pass the same way.
    opened: HashMap<usize, Option<Object<'j>>>,
}

impl<'j> References<'j> {
    /// The root comes first among the subschemas, and a parent before its children.
    pub fn new(subschemas: &[Subschema<'j>]) -> Self {
        let (mut bases, mut named) = (HashMap::new(), HashMap::new());
        for &Subschema { value, parent, .. } in subschemas {
            let Some(keywords) = value.object() else { continue };
            let [id, anchor] = ["$id", "$anchor"].map(|keyword| keywords.get(keyword)?.string());
            // Before draft 2019-09, an anchor was an `$id` that starts with `#`.
            let base = match &id {
                Some(id) if !id.starts_with('#') => Some(value),
                _ => bases.get(&subschemas[parent].value.address()).copied(),
            };
            bases.extend(base.map(|base| (value.address(), base)));
            for name in id.into_iter().chain(anchor.map(|anchor| format!("#{anchor}").into())) {
                named.entry(name).and_modify(|owner| *owner = None).or_insert(Some(value));
            }
        }
        Self { root: subschemas[0].value, bases, named, opened: HashMap::new() }
    }

    /// The target of `reference`, which is the `$ref` of the subschema `from`.
    pub fn follow(&mut self, from: Value<'j>, reference: &str) -> Option<Value<'j>> {
        let (id, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let pointer = percent_decode_str(fragment).decode_utf8().ok()?;
        let steps: Vec<_> = match pointer.strip_prefix('/') {
            Some(steps) => steps.split('/').collect(),
            None if pointer.is_empty() => Vec::new(),
            None => return *self.named.get(reference)?,
        };
        let start = match id {
            "" => self.bases.get(&from.address()).copied().unwrap_or(self.root),
            _ => (*self.named.get(id)?)?,
        };
        steps.into_iter().try_fold(start, |value, step| {
            let opened = self.opened.entry(value.address());
            opened.or_insert_with(|| value.members_or_items()).as_ref()?.get(&pointer_key(step))
        })
    }
}

/// A step of a JSON Pointer, unescaped in the order that RFC 6901 demands.
pub fn pointer_key(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}
