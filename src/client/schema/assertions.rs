//! The keywords that judge a value without a subschema.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::Value;

use super::dialect::one_or_many;
use super::number::{compare, is_multiple};

/// Whether `value` keeps the `rule` that `schema` gives for `keyword`. It is `None` where the
/// keyword is not one of these, or is about another type.
pub fn holds(schema: &Value, keyword: &str, rule: &Value, value: &Value) -> Option<bool> {
    let order = || compare(value.as_number()?, rule.as_number()?);
    // In draft 4, a flag beside the bound makes it exclusive.
    let within = |side: Ordering, flag: &str| {
        order().map(|order| order == side || (order.is_eq() && schema[flag] != true))
    };
    let characters = || Some(value.as_str()?.chars().count() as u64);
    let items = || Some(value.as_array()?.len() as u64);
    let properties = || Some(value.as_object()?.len() as u64);
    Some(match keyword {
        "type" => one_or_many(rule).iter().any(|name| has_type(value, name)),
        "enum" => rule.as_array()?.contains(value),
        "const" => rule == value,
        "minimum" => within(Ordering::Greater, "exclusiveMinimum")?,
        "maximum" => within(Ordering::Less, "exclusiveMaximum")?,
        "exclusiveMinimum" => order()?.is_gt(),
        "exclusiveMaximum" => order()?.is_lt(),
        "multipleOf" => is_multiple(value.as_number()?, rule.as_number()?)?,
        "minLength" => characters()? >= rule.as_u64()?,
        "maxLength" => characters()? <= rule.as_u64()?,
        "minItems" => items()? >= rule.as_u64()?,
        "maxItems" => items()? <= rule.as_u64()?,
        "minProperties" => properties()? >= rule.as_u64()?,
        "maxProperties" => properties()? <= rule.as_u64()?,
        "uniqueItems" if rule == true => {
            let mut seen = HashSet::new();
            value.as_array()?.iter().all(|item| seen.insert(item))
        }
        _ => return None,
    })
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
        Value::Number(number) => {
            name == "number"
                || (name == "integer" && number.as_f64().is_some_and(|n| n.fract() == 0.0))
        }
    }
}
