//! The keywords that apply subschemas to an array's items or an object's properties.

use std::fmt::Display;
use std::string::{String, ToString};
use std::{format, mem};

use serde_json::{Map, Value};

use super::Failure;
use super::dialect::Draft;
use super::document::Address;
use super::validator::{Evaluated, Validator};

/// A schema's keywords, less those that its draft does not have.
#[derive(Clone, Copy)]
struct Keywords<'s>(&'s Value, Draft);

impl<'s> Keywords<'s> {
    fn get(self, keyword: &str) -> Option<&'s Value> {
        self.0.get(keyword).filter(|_| self.1.form(keyword).is_some())
    }
}

impl<'s> Validator<'s> {
    /// Comes after all other keywords, since `unevaluated*` needs what they have `evaluated`.
    pub fn check_children(
        &mut self,
        schema: &'s Value,
        draft: Draft,
        value: &Value,
        evaluated: &mut Evaluated,
    ) -> Result<(), Failure> {
        let keywords = Keywords(schema, draft);
        match value {
            Value::Array(items) => {
                self.check_contains(keywords, items, evaluated)?;
                self.check_items(keywords, items, evaluated)
            }
            Value::Object(members) => {
                self.check_names(keywords, members)?;
                self.check_properties(keywords, members, evaluated)
            }
            _ => Ok(()),
        }
    }

    fn check_items(
        &mut self,
        keywords: Keywords<'s>,
        items: &[Value],
        evaluated: &mut Evaluated,
    ) -> Result<(), Failure> {
        let (tuple, others) = match keywords.get("items") {
            Some(tuple @ Value::Array(_)) => (Some(tuple), keywords.get("additionalItems")),
            others => (keywords.get("prefixItems"), others),
        };
        let last_resort = keywords.get("unevaluatedItems");
        for (index, item) in items.iter().enumerate() {
            let last_resort = last_resort.filter(|_| !evaluated.contains(&(item as Address)));
            if let Some(schema) =
                tuple.and_then(|tuple| tuple.get(index)).or(others).or(last_resort)
            {
                self.check_child(schema, &index, item, evaluated)?;
            }
        }
        Ok(())
    }

    fn check_contains(
        &mut self,
        keywords: Keywords<'s>,
        items: &[Value],
        evaluated: &mut Evaluated,
    ) -> Result<(), Failure> {
        let Some(schema) = keywords.get("contains") else { return Ok(()) };
        let mut count = 0;
        for item in items {
            if self.fits(schema, item)?.is_some() {
                count += 1;
                evaluated.extend((keywords.1 == Draft::V2020).then_some(item as Address));
            }
        }
        let bound = |keyword| keywords.get(keyword).and_then(Value::as_u64);
        let allowed = bound("minContains").unwrap_or(1)..=bound("maxContains").unwrap_or(u64::MAX);
        match allowed.contains(&count) {
            true => Ok(()),
            false => Err(Failure::breach(format!("has {count} items that fit its contains"))),
        }
    }

    fn check_properties(
        &mut self,
        keywords: Keywords<'s>,
        members: &Map<String, Value>,
        evaluated: &mut Evaluated,
    ) -> Result<(), Failure> {
        let named = keywords.get("properties");
        let patterns = keywords.get("patternProperties").and_then(Value::as_object);
        let others = keywords.get("additionalProperties");
        let last_resort = keywords.get("unevaluatedProperties");
        for (name, member) in members {
            let mut is_declared = false;
            if let Some(schema) = named.and_then(|named| named.get(name)) {
                self.check_child(schema, name, member, evaluated)?;
                is_declared = true;
            }
            for (pattern, schema) in patterns.into_iter().flatten() {
                if self.document.matches(pattern, name).map_err(Failure::Unusable)? {
                    self.check_child(schema, name, member, evaluated)?;
                    is_declared = true;
                }
            }
            let last_resort = last_resort.filter(|_| !evaluated.contains(&(member as Address)));
            if let Some(schema) = others.or(last_resort).filter(|_| !is_declared) {
                self.check_child(schema, name, member, evaluated)?;
            }
        }
        Ok(())
    }

    fn check_names(
        &mut self,
        keywords: Keywords<'s>,
        members: &Map<String, Value>,
    ) -> Result<(), Failure> {
        let Some(schema) = keywords.get("propertyNames") else { return Ok(()) };
        for name in members.keys() {
            // Outcomes are kept by address, and the next name will have this one's.
            let outcomes = mem::take(&mut self.outcomes);
            let fit = self.fits(schema, &Value::from(name.as_str()));
            self.outcomes = outcomes;
            fit?.ok_or_else(|| Failure::breach(format!("may not have the property {name:?}")))?;
        }
        Ok(())
    }

    fn check_child(
        &mut self,
        schema: &'s Value,
        key: &dyn Display,
        child: &Value,
        evaluated: &mut Evaluated,
    ) -> Result<(), Failure> {
        let mut outcome = self.check(schema, child).map(drop);
        if let Err(Failure::Breach { at, .. }) = &mut outcome {
            *at = format!("/{}{at}", key.to_string().replace('~', "~0").replace('/', "~1"));
        }
        evaluated.extend(self.document.has_unevaluated.then_some(child as Address));
        outcome
    }
}
