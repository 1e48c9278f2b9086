//! A JSON value whose every level can be reached without reading its text again.
//!
//! [`raw`](super::raw) reads all that lies below a level to get past it, which for a deep schema
//! would take time by the square. Here a value is a run of tokens, and the first knows its length:
//!
//! ```text
//! text     {"a": [1, 2], "b": null}
//! tokens   Object(7) "a" Array(3) 1 2 "b" null
//! ```

use std::iter;
use std::vec::Vec;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::raw::Object;

pub struct Tree<'j>(Vec<Token<'j>>);

enum Token<'j> {
    Leaf(&'j RawValue),
    Array(usize),
    Object(usize),
}

#[derive(Clone, Copy)]
pub struct Value<'t>(&'t [Token<'t>]);

impl<'j> Tree<'j> {
    /// A `RawValue` is valid JSON, so only its brackets need following.
    pub fn of(json: &'j RawValue) -> Self {
        let (mut tokens, mut open) = (Vec::new(), Vec::new());
        let mut rest = json.get();
        while let Some(first) = rest.bytes().next() {
            let mut len = 1;
            match first {
                b'{' | b'[' => {
                    open.push(tokens.len());
                    tokens.push(Token::Array(0));
                }
                b'}' | b']' => {
                    let start = open.pop().expect("the text is valid");
                    let container = if first == b'}' { Token::Object } else { Token::Array };
                    tokens[start] = container(tokens.len() - start);
                }
                b',' | b':' | ..=b' ' => {}
                _ => {
                    let mut reader = serde_json::Deserializer::from_str(rest);
                    let leaf = <&RawValue>::deserialize(&mut reader).expect("the text is valid");
                    tokens.push(Token::Leaf(leaf));
                    len = leaf.get().len();
                }
            }
            rest = &rest[len..];
        }
        Self(tokens)
    }

    pub fn root(&self) -> Value<'_> {
        Value(&self.0)
    }
}

impl<'t> Value<'t> {
    /// The text of a string, a number, `true`, `false` or `null`.
    pub fn leaf(self) -> Option<&'t RawValue> {
        if let [Token::Leaf(text)] = self.0 { Some(text) } else { None }
    }

    pub fn array(self) -> Option<Vec<Self>> {
        let [Token::Array(_), inside @ ..] = self.0 else { return None };
        Some(values(inside).collect())
    }

    pub fn object(self) -> Option<Object<'t, Self>> {
        let [Token::Object(_), inside @ ..] = self.0 else { return None };
        let mut values = values(inside);
        let member = || {
            let name = serde_json::from_str(values.next()?.leaf()?.get()).ok()?;
            Some((name, values.next()?))
        };
        Some(Object(iter::from_fn(member).collect()))
    }
}

fn values<'t>(mut tokens: &'t [Token<'t>]) -> impl Iterator<Item = Value<'t>> {
    iter::from_fn(move || {
        let len = match *tokens.first()? {
            Token::Leaf(_) => 1,
            Token::Array(len) | Token::Object(len) => len,
        };
        tokens.split_off(..len).map(Value)
    })
}
