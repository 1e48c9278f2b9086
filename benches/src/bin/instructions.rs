//! Counts the instructions of each workload with callgrind, and fails if one has grown.
//!
//! Counts do not depend on the machine's load. They are those of AVX2, the most that callgrind
//! runs. The rows that end in "in C" count the LTO build that the proxies use.

use std::error::Error;
use std::fmt::Write;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::{env, fs};

use clap::Parser;
use mcp_header_guard::{Backend, Settings};
use mcp_header_guard_benches::c_abi::Abi;
use mcp_header_guard_benches::options::Filter;
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::{
    Checker, SEGMENT_LEN, chunked, corpus, guard, hostile, variants, whole,
};

const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/instructions.tsv");

/// Leaves room for another compiler or C library.
const MOST_GROWTH: f64 = 1.1;

/// The calls of each varied shape. Counting needs no more, since no branch predictor is involved.
const CALLS: usize = 64;

/// Compares instruction counts to those in benches/instructions.tsv.
#[derive(Parser)]
struct Args {
    /// Record the counts instead.
    #[arg(long, conflicts_with = "only")]
    update: bool,
    #[command(flatten)]
    filter: Filter,
    /// Keep callgrind's profiles in this new folder, as out.1 for the first row and so on.
    #[arg(long, value_name = "DIR")]
    profiles: Option<PathBuf>,
    #[arg(long, hide = true)]
    under_callgrind: bool,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args = Args::parse();
    if args.under_callgrind {
        assert_eq!(Backend::default().name(), "avx2", "the counts are those of AVX2");
        for (_, mut checker, requests) in workloads(&args.filter)? {
            // The first call also binds symbols and detects the CPU.
            checker(&requests[..1]);
            counted(&mut checker, requests);
        }
        return Ok(ExitCode::SUCCESS);
    }

    let counts = count(&args)?;
    if args.update {
        let mut record = String::new();
        counts.iter().try_for_each(|(name, count)| writeln!(record, "{name}\t{count}"))?;
        fs::write(RECORD, record)?;
        return Ok(ExitCode::SUCCESS);
    }
    let record = fs::read_to_string(RECORD)?;
    let mut status = ExitCode::SUCCESS;
    println!("{:60}{:>12}{:>12}", "Instructions a request", "recorded", "now");
    for (name, count) in counts {
        let row = record.lines().find_map(|row| row.strip_prefix(&name)?.strip_prefix('\t'));
        let recorded: u64 =
            row.ok_or(format!("{name} has no record: run with --update"))?.parse()?;
        let has_grown = count as f64 > recorded as f64 * MOST_GROWTH;
        println!("{name:60}{recorded:12}{count:12}{}", if has_grown { "  too many" } else { "" });
        if has_grown {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

type Workload = (String, Checker, &'static [Request]);

fn workloads(filter: &Filter) -> Result<Vec<Workload>, Box<dyn Error>> {
    let (default, abi) = (|| guard(Settings::default()), Abi::load()?);
    let mut workloads = Vec::new();
    let shapes = corpus::generated(corpus::SEED, CALLS).leak();
    for shape in shapes.iter().filter(|shape| !shape.name.ends_with(".first")) {
        let checkers = [
            ("", whole(default())),
            (" in chunks", chunked(default(), SEGMENT_LEN)),
            (" in C", abi.checker(&shape.requests, None)),
            (" in chunks in C", abi.checker(&shape.requests, Some(SEGMENT_LEN))),
        ];
        workloads.extend(
            checkers.map(|(how, checker)| (shape.name.clone() + how, checker, &shape.requests[..])),
        );
    }
    let only = |request| &*vec![request].leak();
    let variants = variants::all().into_iter();
    workloads.extend(
        variants.map(|variant| (variant.name.into(), whole(variant.guard), only(variant.request))),
    );
    let hostile_guard = hostile::guard(Settings::default());
    workloads.extend(hostile::bodies().into_iter().map(|body| {
        let request = body.request(10_000);
        (body.name, whole(hostile_guard.clone()), only(request))
    }));
    workloads.retain(|(name, ..)| filter.admits(name));
    Ok(workloads)
}

#[inline(never)]
#[unsafe(no_mangle)]
fn counted(checker: &mut Checker, requests: &[Request]) -> usize {
    black_box(checker(requests))
}

/// Runs this program under callgrind, which writes a numbered file after each call of `counted`.
fn count(args: &Args) -> Result<Vec<(String, u64)>, Box<dyn Error>> {
    let workloads = workloads(&args.filter)?;
    let temporary = env::temp_dir().join(format!("mcp-header-guard-callgrind-{}", process::id()));
    let folder = args.profiles.as_ref().unwrap_or(&temporary);
    fs::create_dir(folder)?;
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind", "--toggle-collect=counted", "--dump-after=counted"])
        .args(["--callgrind-out-file=out", "--dump-instr=yes"])
        .arg(env::current_exe()?)
        .args(env::args_os().skip(1))
        .arg("--under-callgrind")
        .current_dir(folder)
        .status()
        .map_err(|error| format!("cannot run valgrind: {error}"))?;
    assert!(status.success(), "callgrind failed");
    let counts = (1..).zip(workloads).map(|(number, (name, _, requests))| {
        Ok((name, total(&folder.join(format!("out.{number}")))? / requests.len() as u64))
    });
    let counts = counts.collect();
    if args.profiles.is_none() {
        fs::remove_dir_all(folder)?;
    }
    counts
}

fn total(dump: &Path) -> Result<u64, Box<dyn Error>> {
    let text = fs::read_to_string(dump)?;
    let total =
        text.lines().find_map(|line| line.strip_prefix("totals: ")).ok_or("no totals")?.parse()?;
    assert!(total > 0, "callgrind counted nothing");
    Ok(total)
}
