//! Times the slowest bodies that we know, and fails if one is too slow or takes more than linear
//! time.

use std::process::ExitCode;
use std::slice;
use std::time::Duration;

use clap::Parser;
use mcp_header_guard::Guard;
use mcp_header_guard_benches::options::{BackendChoice, Filter, milliseconds};
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::timing::race;
use mcp_header_guard_benches::{SEGMENT_LEN, chunked, hostile, whole};

const LEN: usize = 1_000_000;
const LEAST_MB_PER_S: f64 = 300.0;
/// For ten times the length. Linear time gives more than 10 where a branch predictor learns the
/// shorter body, and quadratic time gives 100.
const MOST_GROWTH: f64 = 40.0;
const PARSE_ERROR: i32 = -32700;

/// Times hostile bodies of 1 MB.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    backend: BackendChoice,
    /// How long to spend on each body.
    #[arg(long, value_name = "MS", default_value = "50", value_parser = milliseconds)]
    time: Duration,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let guard = hostile::guard(args.backend.settings());
    let whole = || whole(guard.clone());
    let mut checkers = [whole(), chunked(guard.clone(), SEGMENT_LEN), whole(), whole()];
    let (mut slowest, mut misses) = ([f64::MAX; 3], 0);
    println!("MB/s on {:?}, and how many times as long as a tenth of the body", args.backend.get());
    println!("{:60}{:>8}{:>11}{:>11}{:>8}", "body", "whole", "in chunks", "name last", "growth");
    for body in hostile::bodies().iter().filter(|body| args.filter.admits(&body.name)) {
        let long = body.request(LEN);
        let requests = [long.clone(), long, body.with_name_last(LEN), body.request(LEN / 10)];
        requests[1..].iter().for_each(|request| assert_is_read(&guard, request, &body.name));
        let times = race(checkers.iter_mut().zip(requests.iter().map(slice::from_ref)), args.time);
        let speeds = [0, 1, 2].map(|run| requests[run].body().len() as f64 * 1e3 / times[run]);
        let ([whole, in_chunks, name_last], growth) = (speeds, times[0] / times[3]);
        // With its name last, a body may have to be read twice.
        let is_slow = whole.min(in_chunks).min(name_last * 2.0) < LEAST_MB_PER_S;
        let is_miss = is_slow || growth > MOST_GROWTH;
        let note = if is_miss { "  too slow" } else { "" };
        println!("{:60}{whole:8.0}{in_chunks:11.0}{name_last:11.0}{growth:8.1}{note}", body.name);
        misses += usize::from(is_miss);
        slowest = [0, 1, 2].map(|run| slowest[run].min(speeds[run]));
    }
    let [whole, in_chunks, name_last] = slowest;
    println!("{:60}{whole:8.0}{in_chunks:11.0}{name_last:11.0}", "the slowest");
    println!("{misses} are too slow.");
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A body that is refused early would look fast. It must be valid JSON, and a fault in its last
/// byte must be found.
fn assert_is_read(guard: &Guard<'_>, request: &Request, name: &str) {
    let mut storage = vec![0; guard.storage_len()];
    let mut is_parse_error = |request: &Request| {
        let verdict = guard.check("POST", &request.headers, request.body(), &mut storage);
        verdict.is_err_and(|refusal| refusal.code() == PARSE_ERROR)
    };
    let mut broken = request.clone();
    *broken.body_mut().last_mut().expect("it has a body") = b']';
    assert!(!is_parse_error(request) && is_parse_error(&broken), "{name} is not read to its end");
}
