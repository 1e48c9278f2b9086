//! Reads JSON one level at a time, leaving each value as text until it is asked for.
//!
//! Real replies hold numbers that no float can and strings cut inside an emoji. simd-json
//! refuses both, and so does `serde_json::Value`. serde_json's `RawValue` checks only the syntax.

use std::borrow::Cow;
use std::fmt;
use std::vec::Vec;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A JSON object. Of members with one name the last counts, as in Python and JavaScript.
pub struct Object<'j>(Vec<(Name<'j>, &'j RawValue)>);

/// A member's name: UTF-8, or that with lone surrogates in it.
struct Name<'j>(Cow<'j, [u8]>);

impl<'j> Object<'j> {
    pub fn of(value: &'j RawValue) -> Option<Self> {
        value.get().starts_with('{').then(|| serde_json::from_str(value.get()).ok())?
    }

    pub fn get(&self, name: &str) -> Option<&'j RawValue> {
        self.0.iter().rev().find(|(own, _)| own.0 == name.as_bytes()).map(|&(_, value)| value)
    }
}

impl<'j> Deserialize<'j> for Object<'j> {
    fn deserialize<D: Deserializer<'j>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'j> Visitor<'j> for Object<'j> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl<'j> Deserialize<'j> for Name<'j> {
    fn deserialize<D: Deserializer<'j>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self(Cow::default()))
    }
}

impl<'j> Visitor<'j> for Name<'j> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'j [u8]) -> Result<Self, E> {
        Ok(Self(bytes.into()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.to_vec().into()))
    }
}
