//! Looks for cliffs: a call that takes much longer than one that is nearly the same.

use std::iter;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use mcp_header_guard_benches::corpus::SEED;
use mcp_header_guard_benches::corpus::neighbours::{CHANGES, Filling, PlainCalls};
use mcp_header_guard_benches::options::{BackendChoice, milliseconds};
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::timing::{assert_passes, race};
use mcp_header_guard_benches::{guard, whole};

/// How many times as long as its neighbour a call may take.
const MOST: f64 = 1.25;
const FILLINGS: [Filling; 2] = [Filling::Text, Filling::Objects];

/// Times calls with one small change, and sizes from 0.3 to 4 KB. Fails if there is a cliff.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    backend: BackendChoice,
    /// The seed of the bodies.
    #[arg(long, default_value_t = SEED)]
    seed: u64,
    /// How long to spend on each column.
    #[arg(long, value_name = "MS", default_value = "1000", value_parser = milliseconds)]
    time: Duration,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let worst = changes(&args).max(sizes(&args));
    println!("\nThe worst ratio is {worst:.2}, and should be at most {MOST:.2}.");
    if worst <= MOST { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints what each change costs, and returns the worst ratio.
fn changes(args: &Args) -> f64 {
    use Filling::{Objects, Text};
    println!("Times as long as the plain call, on {:?}", args.backend.get());
    print!("{:30}", "change");
    let columns =
        [(Text, 400), (Text, 4000), (Objects, 800), (Objects, 4000)].map(|(filling, len)| {
            print!("{:>13} ", format!("{filling:?} {len}"));
            let calls = PlainCalls::new(args.seed, filling, len);
            let changed = CHANGES.map(|(_, piece, with)| calls.changed(args.seed, piece, with));
            times(args, iter::once(calls.requests()).chain(changed).collect())
        });
    print!("\n{:30}", "none, ns");
    columns.iter().for_each(|times| print!("{:13.0} ", times[0]));
    let mut worst: f64 = 0.0;
    for (row, (name, ..)) in (1..).zip(CHANGES) {
        print!("\n{name:30}");
        for times in &columns {
            worst = worst.max(print_ratio(times[row] / times[0]));
        }
    }
    println!();
    worst
}

/// Prints what each step in size costs, and returns the worst ratio.
fn sizes(args: &Args) -> f64 {
    let lens = iter::successors(Some(320), |len| Some(len * 21 / 20));
    let lens: Vec<usize> = lens.take_while(|&len| len < 4400).collect();
    print!("\nNanoseconds, and times as long as a call that is 5% shorter\n{:6}", "bytes");
    let columns = FILLINGS.map(|filling| {
        print!("{:>21} ", format!("{filling:?}"));
        let sets = lens.iter().map(|&len| PlainCalls::new(args.seed, filling, len).requests());
        times(args, sets.collect())
    });
    let mut worst: f64 = 0.0;
    for (row, len) in lens.iter().enumerate() {
        print!("\n{len:<6}");
        for times in &columns {
            print!("{:8.0}", times[row]);
            worst = worst.max(print_ratio(times[row] / times[row.saturating_sub(1)]));
        }
    }
    println!();
    worst
}

fn print_ratio(ratio: f64) -> f64 {
    print!("{ratio:13.2}{}", if ratio > MOST { "!" } else { " " });
    ratio
}

/// The nanoseconds a request of each set.
fn times(args: &Args, sets: Vec<Vec<Request>>) -> Vec<f64> {
    let checker = |requests: &Vec<_>| {
        let mut checker = whole(guard(args.backend.settings()));
        assert_passes(&mut checker, requests, "a changed call");
        checker
    };
    let mut checkers: Vec<_> = sets.iter().map(checker).collect();
    race(checkers.iter_mut().zip(sets.iter().map(Vec::as_slice)), args.time)
}
