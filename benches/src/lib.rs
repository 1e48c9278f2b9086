//! What the benchmarks share: bodies, the guard as users call it, and the peers.

pub mod corpus;
mod generate;
pub mod hostile;
pub mod request;
pub mod variants;

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Duration;

use criterion::Criterion;
use mcp_header_guard::{Annotation, Catalog, Definition, Guard, Outcome, ParamType, Settings};

use crate::request::Request;

/// Checks the requests in turn, and returns how many passed.
pub type Checker = Box<dyn FnMut(&[Request]) -> usize>;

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

/// Builds the peers for this CPU, and loads them.
pub fn peers() -> Vec<(&'static str, Checker)> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/build");
    let built = Command::new(script).stderr(Stdio::inherit()).output().expect("the script runs");
    assert!(built.status.success(), "the peers did not build");
    let path = String::from_utf8_lossy(built.stdout.trim_ascii()).into_owned();
    // SAFETY: the library is ours, was just built by the same compiler, and is never unloaded.
    unsafe {
        let library =
            Box::leak(Box::new(libloading::Library::new(path).expect("the library loads")));
        library.get::<fn() -> Vec<(&'static str, Checker)>>("peers").expect("it exports `peers`")()
    }
}
