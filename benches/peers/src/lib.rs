//! The guard's job, done with each of the fastest parsers that check all syntax and UTF-8.
//!
//! They get the easy part only: no peer looks for duplicate keys, look-alikes or Base64.

mod job;
mod parsers;
#[path = "../../src/request.rs"]
mod request;
mod yyjson;

use std::hint::black_box;

use job::{Catalog, Parser};
use request::Request;

/// Checks the requests in turn, and returns how many passed.
pub type Checker = Box<dyn FnMut(&[Request]) -> usize>;

/// Each peer's name and checker. The caller must be built by the same compiler.
#[unsafe(no_mangle)]
pub fn peers() -> Vec<(&'static str, Checker)> {
    vec![
        (parsers::Simdjson::name(), checker(parsers::Simdjson)),
        ("yyjson", checker(yyjson::Yyjson::default())),
        ("sonic-rs", checker(parsers::Sonic)),
        ("simd-json", checker(parsers::SimdJson::default())),
        ("jiter", checker(parsers::Jiter::default())),
        ("serde_json", checker(parsers::SerdeJson)),
        ("rmcp", checker(parsers::Rmcp)),
    ]
}

fn checker(mut parser: impl Parser + 'static) -> Checker {
    let catalog = Catalog::new();
    Box::new(move |requests| {
        requests
            .iter()
            .filter(|request| job::passes(&mut parser, &catalog, black_box(request)))
            .count()
    })
}
