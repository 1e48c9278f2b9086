//! The parsers. The program for each takes a line for each request: a shape, a tab, and the body in
//! Base64. It answers with a line of JSON that holds what it read in those fields, or an empty one.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::claim::Claim;

#[derive(Debug, PartialEq)]
pub enum Reader {
    Python,
    Node,
    Go,
    SerdeJson,
}

pub const READERS: [Reader; 4] = [Reader::Python, Reader::Node, Reader::Go, Reader::SerdeJson];

impl Reader {
    /// A reading of each body, or none where the parser failed.
    pub fn read(&self, claims: &[Claim]) -> Vec<Option<String>> {
        match self {
            Self::Python => run("python3", &["tests/parsers/read.py"], claims),
            Self::Node => run("node", &["tests/parsers/read.mjs"], claims),
            Self::Go => run("go", &["run", "tests/parsers/read.go"], claims),
            Self::SerdeJson => claims.iter().map(read_with_serde_json).collect(),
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
