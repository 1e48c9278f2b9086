//! The parsers. The program for each takes a line for each request: a shape, a tab, and the body in
//! Base64. It answers with a line of JSON that holds what it read in those fields, or an empty one.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use simd_json::BorrowedValue;
use simd_json::prelude::Writable;

use crate::claim::Claim;
use crate::reference::json::Json;

#[derive(Debug, PartialEq)]
pub enum Reader {
    Python,
    Node,
    Go,
    SerdeJson,
    SimdJson,
}

pub const READERS: [Reader; 5] =
    [Reader::Python, Reader::Node, Reader::Go, Reader::SerdeJson, Reader::SimdJson];

impl Reader {
    /// A reading of each body, or none where the parser failed.
    pub fn read(&self, claims: &[Claim]) -> Vec<Option<String>> {
        match self {
            Self::Python => run("python3", &["tests/parsers/read.py"], claims),
            Self::Node => {
                let readings =
                    run("node", &["tests/parsers/read.mjs"], claims).into_iter().zip(claims);
                // It can lose an escaped key, and a server fails on a request that lacks its envelope.
                readings
                    .map(|(reading, claim)| {
                        reading.filter(|found| claim.has_envelope_in(Json(found)))
                    })
                    .collect()
            }
            Self::Go => run("go", &["run", "tests/parsers/read.go"], claims),
            Self::SerdeJson => claims.iter().map(read_with_serde_json).collect(),
            Self::SimdJson => claims.iter().map(read_with_simd_json).collect(),
        }
    }
}

fn run(program: &str, arguments: &[&str], claims: &[Claim]) -> Vec<Option<String>> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}"));
    let line = |claim: &Claim| {
        format!("{}\t{}\n", claim.shape, BASE64_STANDARD.encode(&claim.request.body))
    };
    let (mut stdin, lines) =
        (child.stdin.take().unwrap(), String::from_iter(claims.iter().map(line)));
    thread::spawn(move || stdin.write_all(lines.as_bytes()));

    let output = child.wait_with_output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && lines.lines().count() == claims.len(), "{program} failed");
    lines.lines().map(|line| (!line.is_empty()).then(|| line.into())).collect()
}

fn read_with_serde_json(claim: &Claim) -> Option<String> {
    let body = serde_json::from_slice(&claim.request.body).ok()?;
    Some(project(&body, &claim.shape).to_string())
}

fn project(value: &Value, shape: &Value) -> Value {
    let (Some(fields), true) = (shape.as_object(), value.is_object()) else { return value.clone() };
    let wanted = fields.iter().filter(|(_, shape)| **shape != false);
    wanted.map(|(key, shape)| (key, project(&value[key], shape))).collect()
}

fn read_with_simd_json(claim: &Claim) -> Option<String> {
    let mut body = claim.request.body.clone();
    Some(project_borrowed(&simd_json::to_borrowed_value(&mut body).ok()?, &claim.shape))
}

/// Its objects keep repeated keys, so the look-up must be its own.
fn project_borrowed(value: &BorrowedValue, shape: &Value) -> String {
    let (Some(fields), BorrowedValue::Object(object)) = (shape.as_object(), value) else {
        return value.encode();
    };
    let wanted = fields.iter().filter(|(_, shape)| **shape != false);
    let members = wanted.filter_map(|(key, shape)| {
        Some(format!("{}:{}", Value::from(&**key), project_borrowed(object.get(&**key)?, shape)))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}
