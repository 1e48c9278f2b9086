//! Reads any valid JSON in place, to any depth, in linear time.
//!
//! Real tool lists hold numbers that no float can, and strings cut inside an emoji, which
//! `serde_json::Value` refuses. So serde_json checks only the syntax, and each value stays text
//! until it is asked for. An index of the objects and arrays lets a reader step over one at once:
//!
//! ```text
//! text    {"a": [1, []], "b": {}}
//! index   23 bytes, 4 containers | 7 bytes, 2 containers | 2 bytes, 1 | 2 bytes, 1
//! ```

use std::borrow::Cow;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{fmt, iter};

use serde::de::{Deserializer, Visitor};

/// A JSON text with its index.
pub struct Document<'j> {
    text: &'j str,
    index: Vec<Extent>,
}

/// How far an object or array reaches, itself included.
#[derive(Clone, Copy)]
struct Extent {
    bytes: u32,
    containers: u32,
}

#[derive(Clone, Copy)]
pub struct Value<'j> {
    pub text: &'j str,
    index: &'j [Extent],
}

/// The unescaped bytes of a string: UTF-8, unless it has a lone surrogate.
pub type Name<'j> = Cow<'j, [u8]>;

/// Members, sorted by name. Of those with one name the last counts, as in Python and JavaScript.
pub struct Object<'j>(Vec<(Name<'j>, Value<'j>)>);

impl<'j> Document<'j> {
    /// `text` must be one valid value, under 4 GiB and with no space around it.
    pub fn new(text: &'j str) -> Self {
        let (mut index, mut open, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(byte) = text.as_bytes().get(at) {
            match byte {
                b'"' => at += string_len(&text.as_bytes()[at..]) - 1,
                b'{' | b'[' => {
                    open.push((index.len() as u32, at as u32));
                    index.push(Extent { bytes: 0, containers: 0 });
                }
                b'}' | b']' => {
                    let (own, start) = open.pop().expect("the text is valid");
                    let containers = index.len() as u32 - own;
                    index[own as usize] = Extent { bytes: at as u32 + 1 - start, containers };
                }
                _ => {}
            }
            at += 1;
        }
        Self { text, index }
    }

    pub fn root(&self) -> Value<'_> {
        Value { text: self.text, index: &self.index }
    }
}

impl<'j> Value<'j> {
    /// Tells the values of a document apart, and grows in the order of its text.
    pub fn address(self) -> usize {
        self.text.as_ptr().addr()
    }

    pub fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

    pub fn is_null(self) -> bool {
        self.text == "null"
    }

    /// A string, unless it has a lone surrogate.
    pub fn string(self) -> Option<Cow<'j, str>> {
        match self.text.strip_prefix('"')?.strip_suffix('"')? {
            inside if inside.contains('\\') => {
                serde_json::from_str::<String>(self.text).ok().map(Cow::from)
            }
            inside => Some(inside.into()),
        }
    }

    pub fn array(self) -> Option<impl Iterator<Item = Self>> {
        self.text.starts_with('[').then(|| self.children())
    }

    /// The items of an array, or else the value itself.
    pub fn each(self) -> impl Iterator<Item = Self> {
        let items = self.array();
        items.is_none().then_some(self).into_iter().chain(items.into_iter().flatten())
    }

    pub fn object(self) -> Option<Object<'j>> {
        let mut children = self.is_object().then(|| self.children())?;
        Some(iter::from_fn(|| Some((children.next()?.name(), children.next()?))).collect())
    }

    /// What a step of a JSON Pointer can lead to: an object's members, or an array's items.
    pub fn members_or_items(self) -> Option<Object<'j>> {
        let numbered = |(at, item): (usize, _)| (at.to_string().into_bytes().into(), item);
        self.object().or_else(|| Some(self.array()?.enumerate().map(numbered).collect()))
    }

    fn name(self) -> Name<'j> {
        match &self.text.as_bytes()[1..self.text.len() - 1] {
            inside if inside.contains(&b'\\') => {
                let mut reader = serde_json::Deserializer::from_str(self.text);
                reader.deserialize_bytes(Bytes).expect("the text is valid").into()
            }
            inside => inside.into(),
        }
    }

    /// The items of an array, or the names and values of an object in turn.
    fn children(self) -> impl Iterator<Item = Self> {
        let (mut rest, mut index) = (&self.text[1..self.text.len() - 1], &self.index[1..]);
        let divides = |byte| matches!(byte, b',' | b':' | ..=b' ');
        iter::from_fn(move || {
            rest = &rest[rest.bytes().position(|byte| !divides(byte))?..];
            let (len, containers) = match rest.as_bytes()[0] {
                b'{' | b'[' => (index[0].bytes as usize, index[0].containers as usize),
                b'"' => (string_len(rest.as_bytes()), 0),
                _ => (rest.bytes().position(divides).unwrap_or(rest.len()), 0),
            };
            let child = Self { text: &rest[..len], index: index.split_off(..containers)? };
            rest = &rest[len..];
            Some(child)
        })
    }
}

impl<'j> Object<'j> {
    pub fn get(&self, name: &str) -> Option<Value<'j>> {
        let found = self.0.binary_search_by(|(own, _)| order(own, name.as_bytes()));
        found.ok().map(|at| self.0[at].1)
    }

    /// The Python SDK's models save their fields in snake case unless told otherwise.
    pub fn get_spelled(&self, name: &str, in_snake_case: &str) -> Option<Value<'j>> {
        self.get(name).or_else(|| self.get(in_snake_case))
    }

    pub fn members(&self) -> &[(Name<'j>, Value<'j>)] {
        &self.0
    }
}

impl<'j> FromIterator<(Name<'j>, Value<'j>)> for Object<'j> {
    fn from_iter<I: IntoIterator<Item = (Name<'j>, Value<'j>)>>(members: I) -> Self {
        let mut members = Vec::from_iter(members);
        members.sort_unstable_by(|a, b| order(&a.0, &b.0).then(b.1.address().cmp(&a.1.address())));
        members.dedup_by(|a, b| a.0 == b.0);
        Self(members)
    }
}

/// Lengths first, since they tell most names apart.
fn order(a: &[u8], b: &[u8]) -> std::cmp::Ordering {
    a.len().cmp(&b.len()).then_with(|| a.cmp(b))
}

/// The length of the string that `text` starts with, quotes included.
fn string_len(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', &text[at..]).expect("the text is valid");
        if text[at] == b'"' {
            return at + 1;
        }
        at += 2;
    }
}

/// serde_json unescapes a lone surrogate only for a visitor that asks for bytes.
struct Bytes;

impl Visitor<'_> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}
