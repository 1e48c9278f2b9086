//! The types that a schema allows. It follows JSON Pointers only, and knows no `$id` or `$anchor`.

use std::collections::BTreeMap;

use super::json::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    String,
    Integer,
    Boolean,
    /// The strings that are JSON for null. They count as strings too.
    NullText,
}

/// None if a `$ref` on the way cannot be followed.
pub fn allowed(schema: Json, root: Json) -> Option<Vec<Type>> {
    let mut types = Vec::new();
    for wanted in [Type::String, Type::Integer, Type::Boolean] {
        if allows(schema, root, wanted)? {
            types.push(wanted);
        }
    }
    Some(types)
}

pub fn allows(schema: Json, root: Json, wanted: Type) -> Option<bool> {
    Question { root, wanted, answers: BTreeMap::new() }.allows(schema)
}

/// Whether a schema admits some value of one type.
struct Question<'a> {
    root: Json<'a>,
    wanted: Type,
    /// For each `$ref` met so far. One that is still being followed has no answer.
    answers: BTreeMap<Vec<u8>, Option<bool>>,
}

impl Question<'_> {
    fn allows(&mut self, schema: Json) -> Option<bool> {
        let list =
            |keyword| schema.get(keyword).filter(|value| value.0.starts_with('[')).map(Json::items);
        let mut demands = vec![schema.0 != "false"];

        let wanted_name = if self.wanted == Type::NullText { Type::String } else { self.wanted };
        let one_name = schema.get("type").filter(|name| name.string().is_some());
        let names = list("type").or(one_name.map(|name| vec![name]));
        demands.extend(names.map(|names| {
            names
                .into_iter()
                .any(|name| name.string().as_deref().and_then(named) == Some(wanted_name))
        }));
        let is_wanted = |value| match self.wanted {
            Type::NullText => is_null_text(value),
            wanted => type_of(value) == Some(wanted),
        };
        demands.extend(list("enum").map(|values| values.into_iter().any(is_wanted)));
        demands.extend(schema.get("const").map(is_wanted));

        for choices in [list("anyOf"), list("oneOf")].into_iter().flatten() {
            demands.push(self.each_allows(choices)?.contains(&true));
        }
        demands.extend(self.each_allows(list("allOf").unwrap_or_default())?);
        if let Some(reference) = schema.get("$ref") {
            demands.push(self.target_allows(reference.string()?)?);
        }
        Some(!demands.contains(&false))
    }

    fn each_allows(&mut self, schemas: Vec<Json>) -> Option<Vec<bool>> {
        schemas.into_iter().map(|schema| self.allows(schema)).collect()
    }

    fn target_allows(&mut self, reference: Vec<u8>) -> Option<bool> {
        if !self.answers.contains_key(&reference) {
            self.answers.insert(reference.clone(), None);
            let answer = self.allows(target(self.root, &reference)?);
            self.answers.insert(reference.clone(), answer);
        }
        self.answers[&reference]
    }
}

pub fn named(name: &[u8]) -> Option<Type> {
    match name {
        b"string" => Some(Type::String),
        b"integer" | b"number" => Some(Type::Integer),
        b"boolean" => Some(Type::Boolean),
        _ => None,
    }
}

pub fn is_null_text(value: Json) -> bool {
    value.string().is_some_and(|text| text.trim_ascii() == b"null")
}

pub fn type_of(value: Json) -> Option<Type> {
    match value.0 {
        "true" | "false" => Some(Type::Boolean),
        _ if value.is_number() => Some(Type::Integer),
        _ => value.string().map(|_| Type::String),
    }
}

fn target<'a>(root: Json<'a>, reference: &[u8]) -> Option<Json<'a>> {
    let fragment = if reference.is_empty() { reference } else { reference.strip_prefix(b"#")? };
    let keys = pointer_keys(fragment).filter(|keys| keys[0].is_empty())?;
    let found = keys[1..].iter().try_fold(root, |parent, key| {
        let item = parent.items().into_iter().zip(0..).find(|(_, index)| index.to_string() == *key);
        item.map(|(item, _)| item).or(parent.get(key))
    })?;
    (found.is_object() || type_of(found) == Some(Type::Boolean)).then_some(found)
}

/// RFC 6901, section 6. The first is what stands before the pointer.
pub fn pointer_keys(text: &[u8]) -> Option<Vec<String>> {
    let pointer = String::from_utf8(percent_decoded(text)).ok()?;
    Some(pointer.split('/').map(|key| key.replace("~1", "/").replace("~0", "~")).collect())
}

fn percent_decoded(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        match (byte, text.first_chunk().map(|pair: &[u8; 2]| pair.map(digit))) {
            (b'%', Some([Some(high), Some(low)])) => {
                bytes.push((16 * high + low) as u8);
                text = &text[2..];
            }
            _ => bytes.push(byte),
        }
    }
    bytes
}
