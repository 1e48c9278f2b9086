//! Validates JSON against a JSON Schema of draft 4, 6, 7, 2019-09 or 2020-12.
//!
//! The schema is first read into a [`document`], which checks its form by the [`dialect`] and
//! resolves its references. The [`validator`] then walks it beside the value. Both come from a
//! server, so the work is bounded and nothing is fetched. `format` is only an annotation.
//!
//! The validator crates either would be a quarter of the command line's build, or put no bound
//! on the time that a schema of 2 KB can take.

mod assertions;
mod children;
mod dialect;
mod document;
mod number;
mod validator;

use std::string::String;

use serde_json::Value;

use self::document::Document;
use self::validator::Validator;

/// Why a value is not known to fit.
#[derive(Clone)]
pub enum Failure {
    /// The value breaks the schema.
    Breach {
        /// A JSON Pointer to the place.
        at: String,
        rule: String,
    },
    /// The schema is malformed, needs another document, or takes too much work.
    Unusable(String),
}

impl Failure {
    fn breach(rule: impl Into<String>) -> Self {
        Self::Breach { at: String::new(), rule: rule.into() }
    }
}

/// `text_len` is the size of the value as JSON, by which the work is bounded.
pub fn validate(mut schema: Value, mut value: Value, text_len: usize) -> Result<(), Failure> {
    number::normalize(&mut schema);
    number::normalize(&mut value);
    let document = Document::read(&schema).map_err(Failure::Unusable)?;
    Validator::new(&document, text_len).check(&schema, &value).map(drop)
}
