//! Times bodies that come in chunks against whole ones, and fails if chunks cost too much.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use mcp_header_guard_benches::options::{BackendChoice, Shapes, milliseconds};
use mcp_header_guard_benches::timing::{assert_passes, race};
use mcp_header_guard_benches::{SEGMENT_LEN, chunked, guard, whole};

/// A TLS record, and the usual buffer of a proxy.
const RECORD_LEN: usize = 16 * 1024;
const MOST: f64 = 1.25;
/// A segment of Base64 is read in so little time that the call itself counts.
const MOST_FOR_BLOB: f64 = 2.0;

/// Times chunks of 16 KiB and of 1,460 bytes against a whole body.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    shapes: Shapes,
    #[command(flatten)]
    backend: BackendChoice,
    /// How long to spend on each shape.
    #[arg(long, value_name = "MS", default_value = "300", value_parser = milliseconds)]
    time: Duration,
}

fn main() -> io::Result<ExitCode> {
    let args = Args::parse();
    let guard = || guard(args.backend.settings());
    let mut checkers =
        [whole(guard()), chunked(guard(), RECORD_LEN), chunked(guard(), SEGMENT_LEN)];
    let mut status = ExitCode::SUCCESS;
    println!("Nanoseconds a request, on {:?}", args.backend.get());
    println!("{:15}{:>10}{:>20}{:>20}", "shape", "whole", "16 KiB, ratio", "1,460 B, ratio");
    for shape in args.shapes.load()? {
        let requests = &shape.requests[..];
        checkers.iter_mut().for_each(|checker| assert_passes(checker, requests, &shape.name));
        let times = race(checkers.iter_mut().map(|checker| (checker, requests)), args.time);
        print!("{:15}{:10.0}", shape.name, times[0]);
        times[1..].iter().for_each(|ns| print!("{ns:13.0}{:7.2}", ns / times[0]));
        let most = if shape.name.starts_with("blob") { MOST_FOR_BLOB } else { MOST };
        if times.iter().any(|ns| ns / times[0] > most) {
            print!("  over {most}");
            status = ExitCode::FAILURE;
        }
        println!();
    }
    Ok(status)
}
