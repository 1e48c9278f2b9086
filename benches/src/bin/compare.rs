//! Times the guard and its peers on each shape, taking turns, and prints each one's best time.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use mcp_header_guard::{Backend, Settings};
use mcp_header_guard_benches::corpus::{self, Shape};
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::{Checker, guard, peers, whole};

/// Times the guard against the fastest JSON parsers.
#[derive(Parser)]
struct Args {
    /// A folder of bodies with a manifest.tsv, instead of generated ones.
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Print a line of JSON for each shape.
    #[arg(long)]
    json: bool,
    /// Time only the shapes whose names contain this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Force the guard's back end, such as avx2.
    #[arg(long, value_parser = backend)]
    backend: Option<Backend>,
    /// How long to spend on each shape.
    #[arg(long, value_name = "MS", default_value_t = 1500)]
    time: u64,
}

fn backend(name: &str) -> Result<Backend, &'static str> {
    Backend::available()
        .find(|backend| backend.name() == name)
        .ok_or("this CPU has no such back end")
}

fn main() -> std::io::Result<()> {
    let args = Args::parse();
    let shapes = args.corpus.as_deref().map_or_else(|| Ok(corpus::generated()), corpus::load)?;
    let backend = args.backend.unwrap_or_default();
    let mut checkers = vec![("ours", whole(guard(Settings::default().backend(backend))))];
    checkers.extend(peers());

    if !args.json {
        let names: String = checkers.iter().map(|(name, _)| format!("{name:>12}")).collect();
        println!(
            "Nanoseconds a request, on {backend:?}\n{:15}{:>9}{names}{:>8}",
            "shape", "bytes", "ratio"
        );
    }
    for shape in shapes.iter().filter(|shape| shape.name.contains(&args.only)) {
        checkers.iter_mut().for_each(|(name, checker)| verify(name, checker, shape));
        let times = race(&mut checkers, shape, Duration::from_millis(args.time));
        let peers = checkers.iter().map(|(name, _)| name).zip(times.iter().copied()).skip(1);
        let (best_peer, best_peer_ns) =
            peers.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are peers");
        let (name, ours_ns) = (&shape.name, times[0]);
        if args.json {
            let name = serde_json::Value::from(name.as_str());
            println!(
                r#"{{"shape":{name},"ours_ns":{ours_ns:.1},"best_peer":"{best_peer}","best_peer_ns":{best_peer_ns:.1}}}"#
            );
        } else {
            let times: String = times.iter().map(|ns| format!("{ns:12.0}")).collect();
            println!(
                "{name:15}{:9}{times}{:8.2}",
                shape.bytes() / shape.requests.len(),
                best_peer_ns / ours_ns
            );
        }
    }
    Ok(())
}

/// A checker must pass the requests, and refuse a false header or a fault deep in the body.
fn verify(name: &str, checker: &mut Checker, shape: &Shape) {
    assert_eq!(checker(&shape.requests), shape.requests.len(), "{name} refuses {}", shape.name);
    let request = &shape.requests[0];
    let mut lie = request.clone();
    lie.headers.last_mut().expect("it has headers").1.push(b'x');
    let broken = [0x01, 0xff].map(|byte| {
        let mut broken: Request = request.clone();
        let body = broken.body_mut();
        body[body.len() * 3 / 5] = byte;
        broken
    });
    assert_eq!(checker(&[lie]) + checker(&broken), 0, "{name} passes a bad {}", shape.name);
}

/// The least nanoseconds a request that each checker took in any turn.
fn race(checkers: &mut [(&str, Checker)], shape: &Shape, time: Duration) -> Vec<f64> {
    const TURN: Duration = Duration::from_micros(300);
    let mut best = vec![f64::INFINITY; checkers.len()];
    let mut repeats = vec![1; checkers.len()];
    let end = Instant::now() + time;
    for round in 0.. {
        for (((_, checker), best), repeats) in checkers.iter_mut().zip(&mut best).zip(&mut repeats)
        {
            // An untimed run first, so that each starts with the body and its own code in the
            // cache.
            checker(&shape.requests);
            let start = Instant::now();
            let passed: usize = (0..*repeats).map(|_| checker(&shape.requests)).sum();
            let elapsed = start.elapsed();
            *best = best.min(elapsed.as_nanos() as f64 / passed as f64);
            *repeats *= if elapsed < TURN { 2 } else { 1 };
        }
        if round >= 2 && Instant::now() >= end {
            break;
        }
    }
    best
}
