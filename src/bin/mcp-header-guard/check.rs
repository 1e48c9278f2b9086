//! `check`: the verdict on requests in files.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use mcp_header_guard::{Check, Guard, Outcome, Pass, Reason, Refusal};
use serde_json::json;

use crate::options::{self, GuardOptions};
use crate::request::{Body, Field, Request};
use crate::{Status, explain, terminal};

/// Checks HTTP requests that are saved in files.
///
/// Exits with 0 if all pass, 1 if any is refused, and 2 if a file cannot be read.
#[derive(clap::Args)]
pub struct Args {
    /// One raw HTTP request each, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Print one line of JSON a file
    #[arg(long)]
    json: bool,

    /// Feed each body in pieces of N bytes
    #[arg(long, value_name = "N")]
    chunk: Option<NonZeroUsize>,

    #[command(flatten)]
    guard: GuardOptions,
}

type Verdict<'a> = Result<Pass<'a>, Refusal<'a>>;

pub fn run(args: &Args) -> Result<Status> {
    let guard = args.guard.guard()?;
    let mut storage = vec![0; guard.storage_len()];
    let mut worst = Status::Success;
    for path in &args.files {
        let checked = check_file(args, &guard, path, &mut storage);
        let status = match checked.with_context(|| path.display().to_string()) {
            Ok((status, report)) => {
                writeln!(io::stdout(), "{report}")?;
                status
            }
            Err(error) => {
                terminal::error(&error);
                if args.json {
                    let message = json!(format!("{error:#}"));
                    let line = format!(r#"{{"verdict":"error","message":{message}}}"#);
                    writeln!(io::stdout(), "{}", terminal::ascii_json(&line))?;
                }
                Status::Trouble
            }
        };
        worst = worst.max(status);
    }
    Ok(worst)
}

fn check_file(
    args: &Args,
    guard: &Guard,
    path: &Path,
    storage: &mut [u8],
) -> Result<(Status, String)> {
    // Beside the body, this leaves room for the headers, chunk sizes and other line ends.
    let limit = guard.settings().max_body_len().saturating_mul(2).saturating_add(16 << 20);
    let file = options::read(path, limit)?;
    // Of a file that was not read to its end, only the size is known.
    let is_cut = file.len() as u64 > limit;
    let too_long = || anyhow!("the file is over {limit} bytes: twice the body limit, and 16 MiB");
    let request = Request::parse(&file).map_err(|error| if is_cut { too_long() } else { error })?;
    let judged = judge(args, guard, &request, storage);
    if is_cut && !matches!(&judged, Ok((_, Err(why))) if why.reason() == Reason::BodyTooLarge) {
        return Err(too_long());
    }
    let (body, verdict) = judged?;
    let report = match &verdict {
        _ if args.json => json_line(&verdict),
        Ok(pass) => explain::pass(path, pass, &request, &body),
        Err(refusal) => explain::refusal(path, refusal, &body),
    };
    Ok((if verdict.is_ok() { Status::Success } else { Status::Refused }, report))
}

fn judge<'a>(
    args: &Args,
    guard: &'a Guard,
    request: &'a Request<'a>,
    storage: &'a mut [u8],
) -> Result<(Body<'a>, Verdict<'a>)> {
    // As in a proxy, the headers may settle it before the body is read.
    Ok(match guard.begin(&request.method, &request.headers, storage) {
        Ok(check) => {
            let body = request.body()?;
            let verdict = feed(check, &body.bytes, args.chunk.unwrap_or(NonZeroUsize::MAX));
            (body, verdict)
        }
        Err(refusal) => (Body::default(), Err(refusal)),
    })
}

fn feed<'a>(mut check: Check<'a, Field<'a>>, body: &[u8], size: NonZeroUsize) -> Verdict<'a> {
    loop {
        body.chunks(size.get()).try_for_each(|chunk| check.feed(chunk))?;
        match check.finish() {
            Outcome::Pass(pass) => return Ok(pass),
            Outcome::Refusal(refusal) => return Err(refusal),
            Outcome::FeedAgain => {}
        }
    }
}

/// Written as text, to keep the order of the headers and the reply's own spelling of its id.
fn json_line(verdict: &Verdict) -> String {
    terminal::ascii_json(&match verdict {
        Ok(pass) => {
            let member = |(name, value): (&str, &str)| {
                format!("{}:{}", json!(name.to_ascii_lowercase()), json!(value))
            };
            let members: Vec<_> = pass.verified().map(member).collect();
            format!(r#"{{"verdict":"pass","verified":{{{}}}}}"#, members.join(","))
        }
        Err(refusal) => format!(
            r#"{{"verdict":"reject","status":{},"reason":"{}","response":{}}}"#,
            refusal.status(),
            refusal.reason().name(),
            refusal.reply(),
        ),
    })
}
