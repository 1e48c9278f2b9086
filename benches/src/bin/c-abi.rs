//! Times the shared C library against the Rust API, and fails if it is over 5% slower.
//!
//! The C library is built with LTO, so a loss that LTO causes shows too.

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use mcp_header_guard::Settings;
use mcp_header_guard_benches::c_abi::Abi;
use mcp_header_guard_benches::options::{Shapes, milliseconds};
use mcp_header_guard_benches::timing::{assert_passes, race};
use mcp_header_guard_benches::{SEGMENT_LEN, chunked, guard, whole};

const MOST: f64 = 1.05;

/// Times the C ABI against the Rust API.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    shapes: Shapes,
    /// How long to spend on each shape.
    #[arg(long, value_name = "MS", default_value = "400", value_parser = milliseconds)]
    time: Duration,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args = Args::parse();
    let (default, abi) = (|| guard(Settings::default()), Abi::load()?);
    let mut worst: f64 = 0.0;
    println!("Nanoseconds a request");
    println!("{:15}{:>30}{:>30}", "shape", "one call: Rust, C, ratio", "in chunks: Rust, C, ratio");
    for shape in args.shapes.load()?.leak() {
        let requests = &shape.requests[..];
        let mut checkers = [
            whole(default()),
            abi.checker(requests, None),
            chunked(default(), SEGMENT_LEN),
            abi.checker(requests, Some(SEGMENT_LEN)),
        ];
        checkers.iter_mut().for_each(|checker| assert_passes(checker, requests, &shape.name));
        let times = race(checkers.iter_mut().map(|checker| (checker, requests)), args.time);
        print!("{:15}", shape.name);
        for &[rust, c] in times.as_chunks().0 {
            print!("{rust:12.0}{c:10.0}{:8.2}", c / rust);
            worst = worst.max(c / rust);
        }
        println!();
    }
    println!("The worst ratio is {worst:.2}, and should be at most {MOST:.2}.");
    Ok(if worst <= MOST { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
