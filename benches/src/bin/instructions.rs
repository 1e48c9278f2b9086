//! Counts the instructions of each workload with callgrind, and fails if one has grown.
//!
//! Counts do not depend on the machine's load. They are those of AVX2, the most that callgrind
//! runs.

use std::error::Error;
use std::fmt::Write;
use std::hint::black_box;
use std::path::Path;
use std::process::{self, Command, ExitCode};
use std::{env, fs};

use clap::Parser;
use mcp_header_guard::{Backend, Settings};
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::{Checker, chunked, corpus, guard, hostile, variants, whole};

const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/instructions.tsv");

/// Leaves room for another compiler or C library.
const MOST_GROWTH: f64 = 1.1;

/// Compares instruction counts to those in benches/instructions.tsv.
#[derive(Parser)]
struct Args {
    /// Record the counts instead.
    #[arg(long)]
    update: bool,
    #[arg(long, hide = true)]
    under_callgrind: bool,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args = Args::parse();
    if args.under_callgrind {
        assert_eq!(Backend::default().name(), "avx2", "the counts are those of AVX2");
        for (_, mut checker, requests) in workloads() {
            counted(&mut checker, &requests);
        }
        return Ok(ExitCode::SUCCESS);
    }

    let counts = count()?;
    if args.update {
        let mut record = String::new();
        counts.iter().try_for_each(|(name, count)| writeln!(record, "{name}\t{count}"))?;
        fs::write(RECORD, record)?;
        return Ok(ExitCode::SUCCESS);
    }
    let record = fs::read_to_string(RECORD)?;
    let mut status = ExitCode::SUCCESS;
    println!("{:42}{:>12}{:>12}", "Instructions a request", "recorded", "now");
    for (name, count) in counts {
        let row = record.lines().find_map(|row| row.strip_prefix(&name)?.strip_prefix('\t'));
        let recorded: u64 =
            row.ok_or(format!("{name} has no record: run with --update"))?.parse()?;
        let has_grown = count as f64 > recorded as f64 * MOST_GROWTH;
        println!("{name:42}{recorded:12}{count:12}{}", if has_grown { "  too many" } else { "" });
        if has_grown {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

fn workloads() -> Vec<(String, Checker, Vec<Request>)> {
    let default = || guard(Settings::default());
    let mut workloads = Vec::new();
    for shape in corpus::generated().into_iter().filter(|shape| !shape.name.ends_with(".first")) {
        workloads.push((
            format!("{} in chunks", shape.name),
            chunked(default(), 1460),
            shape.requests.clone(),
        ));
        workloads.push((shape.name, whole(default()), shape.requests));
    }
    let variants = variants::all().into_iter();
    workloads.extend(
        variants.map(|variant| (variant.name.into(), whole(variant.guard), vec![variant.request])),
    );
    let hostile = hostile::requests(10_000).into_iter();
    workloads.extend(
        hostile.map(|(name, request)| (name.into(), whole(hostile::guard()), vec![request])),
    );
    workloads
}

#[inline(never)]
#[unsafe(no_mangle)]
fn counted(checker: &mut Checker, requests: &[Request]) -> usize {
    black_box(checker(requests))
}

/// Runs this program under callgrind, which writes a numbered file after each call of `counted`.
fn count() -> Result<Vec<(String, u64)>, Box<dyn Error>> {
    let folder = env::temp_dir().join(format!("mcp-header-guard-callgrind-{}", process::id()));
    fs::create_dir(&folder)?;
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind", "--toggle-collect=counted", "--dump-after=counted"])
        .arg("--callgrind-out-file=out")
        .arg(env::current_exe()?)
        .arg("--under-callgrind")
        .current_dir(&folder)
        .status()
        .map_err(|error| format!("cannot run valgrind: {error}"))?;
    assert!(status.success(), "callgrind failed");
    let counts = (1..).zip(workloads()).map(|(number, (name, _, requests))| {
        Ok((name, total(&folder.join(format!("out.{number}")))? / requests.len() as u64))
    });
    let counts = counts.collect();
    fs::remove_dir_all(&folder)?;
    counts
}

fn total(dump: &Path) -> Result<u64, Box<dyn Error>> {
    let text = fs::read_to_string(dump)?;
    let total =
        text.lines().find_map(|line| line.strip_prefix("totals: ")).ok_or("no totals")?.parse()?;
    assert!(total > 0, "callgrind counted nothing");
    Ok(total)
}
