//! Reads JSON one level at a time, leaving each value as text until it is asked for.
//!
//! Real tool lists hold numbers that no float can and strings cut inside an emoji. simd-json
//! refuses both, and so does `serde_json::Value`. serde_json's `RawValue` checks only the syntax.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::fmt;
use std::string::String;
use std::vec::Vec;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A JSON object. Of members with one name the last counts, as in Python and JavaScript.
pub struct Object<'j, V = &'j RawValue>(pub(super) Vec<(Name<'j>, V)>);

/// A member's name: UTF-8, or that with lone surrogates in it.
pub struct Name<'j>(Cow<'j, [u8]>);

impl<'j> Object<'j> {
    pub fn of(value: &'j RawValue) -> Option<Self> {
        value.get().starts_with('{').then(|| serde_json::from_str(value.get()).ok())?
    }
}

impl<'j, V: Copy> Object<'j, V> {
    pub fn get(&self, name: &str) -> Option<V> {
        self.0.iter().rev().find(|(own, _)| own.0 == name.as_bytes()).map(|&(_, value)| value)
    }

    /// The Python SDK's models save their fields in snake case unless told otherwise.
    pub fn get_spelled(&self, name: &str, in_snake_case: &str) -> Option<V> {
        self.get(name).or_else(|| self.get(in_snake_case))
    }

    pub fn members(&self) -> Vec<(&Name<'j>, V)> {
        let mut seen = HashSet::new();
        let last_first = self.0.iter().rev().filter(|(name, _)| seen.insert(&name.0));
        let mut members: Vec<_> = last_first.map(|(name, value)| (name, *value)).collect();
        members.reverse();
        members
    }
}

impl Name<'_> {
    /// The name, unless it has a lone surrogate.
    pub fn exact(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

pub fn array(value: &RawValue) -> Option<Vec<&RawValue>> {
    value.get().starts_with('[').then(|| serde_json::from_str(value.get()).ok())?
}

/// A string, unless it has a lone surrogate.
pub fn string(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok()
}

/// Whether the texts are all one value, whatever their spacing and the order of their members.
pub fn same_value(first: &str, others: &[String]) -> bool {
    let value = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    let parsed = LazyCell::new(|| value(first));
    others.iter().all(|other| other == first || (parsed.is_some() && value(other) == *parsed))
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
