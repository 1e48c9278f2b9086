//! Times the guard and its peers on each shape, taking turns, and prints each one's best time.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use mcp_header_guard_benches::corpus::Shape;
use mcp_header_guard_benches::options::{BackendChoice, Shapes, milliseconds};
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::timing::race;
use mcp_header_guard_benches::{Checker, build, guard, peers, whole};

/// Times the guard against the fastest JSON parsers.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    shapes: Shapes,
    #[command(flatten)]
    backend: BackendChoice,
    /// How long to spend on each shape.
    #[arg(long, value_name = "MS", default_value = "800", value_parser = milliseconds)]
    time: Duration,
    /// Print a line of JSON for each shape.
    #[arg(long)]
    json: bool,
    /// Take the peers from a library that benches/peers/build has made, and skip that build.
    #[arg(long, value_name = "FILE")]
    peers: Option<PathBuf>,
}

fn main() -> std::io::Result<()> {
    let args = Args::parse();
    let shapes = args.shapes.load()?;
    let mut checkers = vec![("ours", whole(guard(args.backend.settings())))];
    checkers.extend(peers(&args.peers.unwrap_or_else(|| build("benches/peers/build"))));
    let width = |name: &str| name.len().max(8) + 2;

    if !args.json {
        println!("Nanoseconds a request, on {:?}", args.backend.get());
        print!("{:14}{:>8}", "shape", "bytes");
        checkers.iter().for_each(|(name, _)| print!("{name:>0$}", width(name)));
        println!("{:>7}  best peer", "ratio");
    }
    for shape in &shapes {
        checkers.iter_mut().for_each(|(name, checker)| verify(name, checker, shape));
        let entries = checkers.iter_mut().map(|(_, checker)| (checker, &shape.requests[..]));
        let times = race(entries, args.time);
        let results = checkers.iter().map(|&(name, _)| name).zip(times.iter().copied());
        let (best_peer, best_peer_ns) =
            results.clone().skip(1).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are peers");
        let (name, ours_ns) = (&shape.name, times[0]);
        if args.json {
            let name = serde_json::Value::from(name.as_str());
            println!(
                r#"{{"shape":{name},"ours_ns":{ours_ns:.1},"best_peer":"{best_peer}","best_peer_ns":{best_peer_ns:.1}}}"#
            );
        } else {
            print!("{name:14}{:8}", shape.bytes() / shape.requests.len());
            results.for_each(|(name, ns)| print!("{ns:width$.0}", width = width(name)));
            println!("{:7.2}  {best_peer}", best_peer_ns / ours_ns);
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
