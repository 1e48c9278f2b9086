//! What the benchmarks share: bodies, the guard as users call it, and the peers.

pub mod c_abi;
pub mod corpus;
mod generate;
pub mod hostile;
pub mod options;
pub mod request;
pub mod timing;
pub mod variants;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use criterion::Criterion;
use mcp_header_guard::{Annotation, Catalog, Definition, Guard, Outcome, ParamType, Settings};

use crate::request::Request;

/// Checks the requests in turn, and returns how many passed.
pub type Checker = Box<dyn FnMut(&[Request]) -> usize>;

/// The payload of a TCP segment on Ethernet: the smallest chunk that a proxy usually gets.
pub const SEGMENT_LEN: usize = 1460;

/// The tools that the corpus calls. Each mirrors its `region`.
pub const TOOLS: [&str; 6] =
    ["execute_sql", "write_file", "insert_rows", "translate", "upload", "vector_search"];

/// A guard for these tools.
pub fn guard_for(tools: &[Definition<'_>], settings: Settings) -> Guard<'static> {
    let mut memory = vec![0; Catalog::memory_len(tools)];
    Guard::new(settings, Catalog::build(tools, &mut memory).expect("valid tools").to_shared())
}

/// A guard for the corpus.
pub fn guard(settings: Settings) -> Guard<'static> {
    const REGION: &[Annotation] = &[Annotation::new("Region", &["region"], ParamType::String)];
    guard_for(&TOOLS.map(|tool| Definition::new(tool, REGION)), settings)
}

/// Checks each body in one call.
pub fn whole(guard: Guard<'static>) -> Checker {
    let mut storage = vec![0; guard.storage_len()];
    each(move |request| {
        let verdict =
            guard.check(black_box("POST"), &request.headers, request.body(), &mut storage);
        black_box(&verdict).is_ok()
    })
}

/// Feeds each body in chunks of `len` bytes.
pub fn chunked(guard: Guard<'static>, len: usize) -> Checker {
    let mut storage = vec![0; guard.storage_len()];
    each(move |request| {
        let Ok(check) = &mut guard.begin(black_box("POST"), &request.headers, &mut storage) else {
            return false;
        };
        loop {
            request.body().chunks(len).for_each(|chunk| _ = check.feed(chunk));
            match black_box(&check.finish()) {
                Outcome::Pass(_) => return true,
                Outcome::Refusal(_) => return false,
                Outcome::FeedAgain => {}
            }
        }
    })
}

/// Makes a checker of a test for one request.
pub fn each(mut passes: impl FnMut(&Request) -> bool + 'static) -> Checker {
    Box::new(move |requests| requests.iter().filter(|request| passes(black_box(request))).count())
}

/// Criterion, with runs as short as such steady work needs.
pub fn criterion() -> Criterion {
    let (warm_up, measurement) = (Duration::from_millis(100), Duration::from_millis(400));
    Criterion::default()
        .warm_up_time(warm_up)
        .measurement_time(measurement)
        .sample_size(20)
        .nresamples(2000)
        .configure_from_args()
}

/// Runs a build script, given by its path in the project, and returns the path that it prints.
pub fn build(script: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(script);
    let built = Command::new(path).stderr(Stdio::inherit()).output().expect("the script runs");
    assert!(built.status.success(), "{script} failed");
    String::from_utf8_lossy(built.stdout.trim_ascii()).into_owned().into()
}

/// Loads the peers from the library that benches/peers/build has made.
pub fn peers(library: &Path) -> Vec<(&'static str, Checker)> {
    // SAFETY: the library is ours, was built by the same compiler, and is never unloaded.
    unsafe {
        let library =
            Box::leak(Box::new(libloading::Library::new(library).expect("the library loads")));
        library.get::<fn() -> Vec<(&'static str, Checker)>>("peers").expect("it exports `peers`")()
    }
}
