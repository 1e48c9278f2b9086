//! Counts requests and their durations, and writes them in Prometheus's text format.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub const OTHER: &str = "_OTHER";
/// No client can invent a label, but an upstream may list ever new tools.
const MAX_SERIES: usize = 10_000;
const BUCKET_SECONDS: [f64; 10] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0];

/// An empty value is one that does not apply.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Labels {
    pub method: &'static str,
    pub tool: String,
    pub verdict: &'static str,
    pub reason: &'static str,
}

impl Display for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, tool, verdict, reason } = self;
        // The guard gives a name in printable ASCII.
        let tool = tool.replace('\\', r"\\").replace('"', r#"\""#);
        write!(f, r#"method="{method}",tool="{tool}",verdict="{verdict}",reason="{reason}""#)
    }
}

#[derive(Clone, Copy, Default)]
struct Histogram {
    /// Each request is in one bucket. The last has no upper bound.
    buckets: [u64; BUCKET_SECONDS.len() + 1],
    seconds: f64,
}

#[derive(Default)]
pub struct Metrics(Mutex<HashMap<Labels, Histogram>>);

impl Metrics {
    pub fn count(&self, mut labels: Labels, duration: Duration) {
        let seconds = duration.as_secs_f64();
        let mut series = self.series();
        if series.len() >= MAX_SERIES && !labels.tool.is_empty() && !series.contains_key(&labels) {
            labels.tool = OTHER.into();
        }
        let histogram = series.entry(labels).or_default();
        histogram.buckets[BUCKET_SECONDS.partition_point(|&bound| bound < seconds)] += 1;
        histogram.seconds += seconds;
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        // A copy, so that no request waits while the text is made.
        let series = self.series().clone();
        let name = "mcp_guard_requests_total";
        describe(out, name, "counter", "Requests that have ended.")?;
        for (labels, histogram) in &series {
            writeln!(out, "{name}{{{labels}}} {}", histogram.buckets.iter().sum::<u64>())?;
        }
        let name = "mcp_guard_request_duration_seconds";
        describe(out, name, "histogram", "From a request's head to the end of its response.")?;
        for (labels, histogram) in &series {
            let mut count = 0;
            for (at, in_bucket) in histogram.buckets.iter().enumerate() {
                count += in_bucket;
                let bound = BUCKET_SECONDS.get(at).map_or("+Inf".into(), f64::to_string);
                writeln!(out, r#"{name}_bucket{{{labels},le="{bound}"}} {count}"#)?;
            }
            writeln!(out, "{name}_sum{{{labels}}} {}", histogram.seconds)?;
            writeln!(out, "{name}_count{{{labels}}} {count}")?;
        }
        Ok(())
    }

    fn series(&self) -> MutexGuard<'_, HashMap<Labels, Histogram>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn write_gauge(out: &mut String, name: &str, help: &str, value: f64) -> fmt::Result {
    describe(out, name, "gauge", help)?;
    writeln!(out, "{name} {value}")
}

fn describe(out: &mut String, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}")
}
