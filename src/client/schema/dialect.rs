//! The keywords of each draft, and the form of their values.

use std::vec;
use std::vec::Vec;

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Any,
    Array,
    Boolean,
    Count,
    Names,
    Number,
    Positive,
    Text,
    Types,
    Schema,
    Schemas,
    SchemaOrSchemas,
    SchemasByName,
    /// For each property, the names that it requires or a schema.
    Dependencies,
}

impl Draft {
    /// The draft that a `$schema` names.
    pub fn named(uri: &str) -> Option<Self> {
        match uri.trim_end_matches('#').split_once("://json-schema.org/")?.1 {
            "draft-04/schema" => Some(Self::V4),
            "draft-06/schema" => Some(Self::V6),
            "draft-07/schema" => Some(Self::V7),
            "draft/2019-09/schema" => Some(Self::V2019),
            "draft/2020-12/schema" | "schema" => Some(Self::V2020),
            _ => None,
        }
    }

    /// The form of a keyword's value, or `None` if it has no effect in this draft.
    pub fn form(self, keyword: &str) -> Option<Form> {
        use Draft::*;
        let (first_draft, form) = match keyword {
            "$ref" | "pattern" => (V4, Form::Text),
            "type" => (V4, Form::Types),
            "enum" => (V4, Form::Array),
            "const" => (V6, Form::Any),
            "minimum" | "maximum" => (V4, Form::Number),
            "exclusiveMinimum" | "exclusiveMaximum" if self == V4 => (V4, Form::Boolean),
            "exclusiveMinimum" | "exclusiveMaximum" => (V6, Form::Number),
            "multipleOf" => (V4, Form::Positive),
            "minLength" | "maxLength" | "minItems" | "maxItems" => (V4, Form::Count),
            "minProperties" | "maxProperties" => (V4, Form::Count),
            "uniqueItems" => (V4, Form::Boolean),
            "required" => (V4, Form::Names),
            "allOf" | "anyOf" | "oneOf" => (V4, Form::Schemas),
            "not" | "additionalProperties" => (V4, Form::Schema),
            "properties" | "patternProperties" | "definitions" | "$defs" => {
                (V4, Form::SchemasByName)
            }
            "dependencies" => (V4, Form::Dependencies),
            "items" if self < V2020 => (V4, Form::SchemaOrSchemas),
            "additionalItems" if self < V2020 => (V4, Form::Schema),
            "contains" | "propertyNames" => (V6, Form::Schema),
            "if" | "then" | "else" => (V7, Form::Schema),
            "dependentRequired" | "dependentSchemas" => (V2019, Form::Dependencies),
            "minContains" | "maxContains" => (V2019, Form::Count),
            "unevaluatedItems" | "unevaluatedProperties" => (V2019, Form::Schema),
            "$anchor" => (V2019, Form::Text),
            "$recursiveRef" if self == V2019 => (V2019, Form::Text),
            "$recursiveAnchor" if self == V2019 => (V2019, Form::Boolean),
            "$dynamicRef" | "$dynamicAnchor" => (V2020, Form::Text),
            "prefixItems" => (V2020, Form::Schemas),
            "items" => (V2020, Form::Schema),
            _ => return None,
        };
        (self >= first_draft).then_some(form)
    }
}

impl Form {
    /// Whether `value` has this form. Its subschemas are judged on their own.
    pub fn admits(self, value: &Value) -> bool {
        const TYPES: [&str; 7] =
            ["null", "boolean", "object", "array", "number", "string", "integer"];
        let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
        match self {
            Self::Any | Self::Schema | Self::SchemaOrSchemas => true,
            Self::Array | Self::Schemas => value.is_array(),
            Self::Boolean => value.is_boolean(),
            Self::Count => value.is_u64(),
            Self::Names => value.as_array().is_some_and(|names| names.iter().all(Value::is_string)),
            Self::Number => value.is_number(),
            Self::Positive => value.as_f64().is_some_and(|number| number > 0.0),
            Self::Text => value.is_string(),
            Self::Types => one_or_many(value).iter().all(is_type),
            Self::SchemasByName | Self::Dependencies => value.is_object(),
        }
    }

    pub fn subschemas(self, value: &Value) -> Vec<&Value> {
        let members = value.as_object().into_iter().flat_map(|members| members.values());
        match self {
            Self::Schema => vec![value],
            Self::Schemas | Self::SchemaOrSchemas => one_or_many(value).iter().collect(),
            Self::SchemasByName => members.collect(),
            Self::Dependencies => members.filter(|member| !Self::Names.admits(member)).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
