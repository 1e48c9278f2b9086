//! Tests that run the command line.

mod check;
mod request_files;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

const CALL: &str = include_str!("../../examples/call.http");
const TOOLS: [&str; 2] = ["--tools", "examples/tools.json"];

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn run(args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let mut child = Command::new(env!("CARGO_BIN_EXE_mcp-header-guard"))
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A wrong call ends before it reads its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Checks one request against the example catalog.
fn check(flags: &[&str], request: impl AsRef<[u8]>) -> Run {
    run(&[&["check", "-"], &TOOLS[..], flags].concat(), request)
}

/// The example without `Content-Length`, so that its body can be edited.
fn typed_call() -> String {
    let length = CALL.lines().find(|line| line.starts_with("Content-Length")).unwrap();
    CALL.replace(&format!("{length}\r\n"), "")
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
