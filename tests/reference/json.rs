//! Step 2, and a view of JSON that hides nothing.
//!
//! serde_json's `RawValue` checks syntax without recursing or converting, so it takes any depth,
//! huge numbers and lone surrogates. A value is opened one level at a time, repeated keys and all.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

const DEPTH_LIMIT: usize = 1024;

pub enum Error {
    Syntax,
    TooDeep,
}

pub fn parse_body(body: &[u8]) -> Result<Json<'_>, Error> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    match first_bracket_too_deep(body) {
        Some(at) if could_go_on(&body[..=at]) => Err(Error::TooDeep),
        _ => str::from_utf8(body).ok().and_then(Json::parse).ok_or(Error::Syntax),
    }
}

fn first_bracket_too_deep(body: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    body.iter().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > DEPTH_LIMIT
    })
}

/// Whether a text that ends in a bracket is the start of some JSON.
fn could_go_on(start: &[u8]) -> bool {
    // Without four more bytes, serde_json takes a bad `\u` escape for an unfinished one.
    str::from_utf8(start).is_ok_and(|start| {
        serde_json::from_str::<&RawValue>(&format!("{start}    ")).is_err_and(|e| e.is_eof())
    })
}

/// The text of one valid value, without white space around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Json<'a>(pub &'a str);

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str::<&RawValue>(text).ok().map(|raw| Json(raw.get()))
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_number(self) -> bool {
        self.0.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    }

    /// A string, unescaped. A lone surrogate becomes three bytes that are not valid UTF-8.
    pub fn string(self) -> Option<Vec<u8>> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        self.0.starts_with('"').then(|| parser.deserialize_bytes(Bytes).unwrap())
    }

    /// The items of an array. Other values have none.
    pub fn items(self) -> Vec<Json<'a>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.0).unwrap_or_default();
        items.into_iter().map(|raw| Json(raw.get())).collect()
    }

    /// The members of an object, with their keys unescaped. Other values have none.
    pub fn members(self) -> Vec<(Vec<u8>, Json<'a>)> {
        self.raw_members().into_iter().map(|(key, value)| (key.string().unwrap(), value)).collect()
    }

    /// The same with each key as it was written.
    pub fn raw_members(self) -> Vec<(Json<'a>, Json<'a>)> {
        if !self.is_object() {
            return Vec::new();
        }
        serde_json::Deserializer::from_str(self.0).deserialize_map(Members).unwrap()
    }

    /// The last member with this key.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members()
            .into_iter()
            .rfind(|(found, _)| found == key.as_bytes())
            .map(|(_, value)| value)
    }
}

struct Bytes;

impl Visitor<'_> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(bytes.to_vec())
    }
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(Json<'a>, Json<'a>)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push((Json(key.get()), Json(value.get())));
        }
        Ok(members)
    }
}
