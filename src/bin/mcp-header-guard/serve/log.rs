//! Lines on standard error, as text or JSON. No line has a path, a query or a header's value,
//! unless `--log-values` asks for a refusal's message.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::net::IpAddr;
use std::time::UNIX_EPOCH;

use mcp_header_guard::Refusal;
use mcp_header_guard::host::{Level, Policy};
use serde_json::Value;

use super::trouble::Trouble;
use crate::terminal::{ascii_json, printable};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy)]
pub struct Log(Format);

impl Log {
    pub fn new(format: Format) -> Self {
        Self(format)
    }

    pub fn line(self, level: Level, message: &str) {
        self.event(level, message, &[]);
    }

    pub fn refusal(self, refusal: &Refusal<'_>, policy: Policy, client: IpAddr) {
        let client = ("client", Some(quoted(&client.to_string())));
        let mut line = String::new();
        policy.write_log_line(refusal, |part| line += part);
        if let Format::Text = self.0 {
            return self.event(Level::Warning, &line, &[client]);
        }
        // The guard has escaped these as the insides of JSON strings.
        let string = |inside: Option<&str>| inside.map(|inside| format!("\"{inside}\""));
        let fields = [
            ("reason", string(Some(refusal.reason().name()))),
            ("status", Some(refusal.status().to_string())),
            ("method", string(refusal.method())),
            ("tool", string(refusal.tool())),
            // Once cut, a long number is no JSON.
            ("id", refusal.id().map(quoted)),
            ("subject", string(refusal.subject())),
            ("offset", refusal.offset().map(|offset| offset.to_string())),
            ("detail", string(policy.log_values.then(|| refusal.message()))),
            client,
        ];
        self.event(Level::Warning, line.split(':').next().unwrap_or_default(), &fields);
    }

    pub fn trouble(self, trouble: &Trouble, client: IpAddr) {
        let (message, reason) = match self.0 {
            Format::Text => ("failed:", trouble.name().into()),
            Format::Json => ("failed", quoted(trouble.name())),
        };
        let fields = [
            ("reason", Some(reason)),
            ("status", Some(trouble.status().as_str().into())),
            ("cause", trouble.cause().map(quoted)),
            ("client", Some(quoted(&client.to_string()))),
        ];
        let level = if let Trouble::Upstream(_) = trouble { Level::Error } else { Level::Warning };
        self.event(level, message, &fields);
    }

    /// Each field's value is ready to be written.
    fn event(self, level: Level, message: &str, fields: &[(&str, Option<String>)]) {
        let level = match level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Info => "info",
        };
        let mut line = match self.0 {
            Format::Text => format!("{level}: {}", printable(message)),
            Format::Json => {
                let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
                format!(r#"{{"time":{time:.3},"level":"{level}","message":{}"#, quoted(message))
            }
        };
        for (name, value) in fields {
            let _ = match (self.0, value) {
                (_, None) => continue,
                (Format::Text, Some(value)) => write!(line, " {name}={value}"),
                (Format::Json, Some(value)) => write!(line, r#","{name}":{value}"#),
            };
        }
        line += if let Format::Json = self.0 { "}\n" } else { "\n" };
        // The proxy goes on, even if no one reads its log any more.
        let _ = io::stderr().write_all(line.as_bytes());
    }
}

/// A JSON string in printable ASCII.
fn quoted(text: &str) -> String {
    ascii_json(&Value::from(text).to_string())
}
