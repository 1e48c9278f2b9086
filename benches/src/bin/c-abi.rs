//! Times the shared C library against the Rust API, and fails if it is over 10% slower.
//!
//! Run it with `--release`. The C library is built with LTO, so a loss that LTO causes shows too.

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::ptr;
use std::time::{Duration, Instant};

use libloading::Library;
use mcp_header_guard::Settings;
use mcp_header_guard_benches::request::Request;
use mcp_header_guard_benches::{Checker, TOOLS, chunked, corpus, guard, whole};

const CHUNK_LEN: usize = 16 * 1024;
const MOST: f64 = 1.1;
const MHG_PASS: i32 = 1;
const MHG_FEED_AGAIN: i32 = 3;

/// `mhg_str`, or any other pointer with its length.
#[derive(Clone, Copy)]
#[repr(C)]
struct Span(*const u8, usize);

/// `mhg_request`.
#[repr(C)]
struct Head(Span, Span);

/// Room for a `mhg_settings` or a `mhg_check`.
type Opaque = [u64; 2048];
type Handle = *const u8;

fn span<T>(items: &[T]) -> Span {
    Span(items.as_ptr().cast(), items.len())
}

#[derive(Clone, Copy)]
struct Abi {
    guard: Handle,
    storage_len: usize,
    whole: unsafe extern "C" fn(&mut Opaque, Handle, &Head, Span, *mut u8, usize) -> i32,
    begin: unsafe extern "C" fn(&mut Opaque, Handle, &Head, *mut u8, usize) -> i32,
    feed: unsafe extern "C" fn(&mut Opaque, Span) -> i32,
    finish: unsafe extern "C" fn(&mut Opaque) -> i32,
}

impl Abi {
    /// Builds and loads the library, and gives it the corpus's tools.
    fn load() -> Result<Self, Box<dyn std::error::Error>> {
        let built = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../ffi/build")).output()?;
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let path = Path::new(str::from_utf8(built.stdout.trim_ascii())?).with_extension("so");

        let region = serde_json::json!({"region": {"type": "string", "x-mcp-header": "Region"}});
        let tools = TOOLS
            .map(|name| serde_json::json!({"name": name, "inputSchema": {"properties": region}}));
        let file = path.with_file_name("bench-tools.json");
        std::fs::write(&file, serde_json::to_vec(&tools)?)?;

        // SAFETY: the signatures are those of the header, and the library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            let (mut settings, mut source, none): (Opaque, Handle, Handle) =
                ([0; _], ptr::null(), ptr::null());
            let init = library.get::<extern "C" fn(&mut Opaque) -> i32>("mhg_settings_init")?;
            let set = library
                .get::<extern "C" fn(&mut Opaque, Span, Span, Handle) -> i32>("mhg_settings_set")?;
            let open = library.get::<extern "C" fn(&Opaque, Handle, &mut Handle, Handle) -> i32>(
                "mhg_source_open",
            )?;
            let acquire = library.get::<extern "C" fn(Handle) -> Handle>("mhg_source_acquire")?;
            let len =
                library.get::<extern "C" fn(Handle, Handle) -> usize>("mhg_guard_storage_len")?;

            assert_eq!(init(&mut settings), 0);
            assert_eq!(
                set(&mut settings, span(b"tools"), span(file.as_os_str().as_encoded_bytes()), none),
                0
            );
            assert_eq!(open(&settings, none, &mut source, none), 0);
            let guard = acquire(source);
            Ok(Self {
                guard,
                storage_len: len(guard, none),
                whole: *library.get("mhg_check_whole")?,
                begin: *library.get("mhg_check_begin")?,
                feed: *library.get("mhg_check_feed")?,
                finish: *library.get("mhg_check_finish")?,
            })
        }
    }

    /// A checker for these requests only, whose headers it lays out beforehand as a C caller has
    /// them.
    fn checker(self, requests: &[Request], in_chunks: bool) -> Checker {
        let lines = |request: &Request| {
            request.headers.iter().map(|(name, value)| [span(name), span(value)]).collect()
        };
        let headers: Vec<Vec<_>> = requests.iter().map(lines).collect();
        let (mut check, mut storage) = (Box::new([0; _]), vec![0; self.storage_len]);
        Box::new(move |requests| {
            let passes = |&(request, headers): &(&Request, &Vec<_>)| {
                let (head, body) = (Head(span(b"POST"), span(headers)), black_box(request).body());
                let (room, len) = (storage.as_mut_ptr(), storage.len());
                // SAFETY: all that is lent outlives the check.
                unsafe {
                    if !in_chunks {
                        return (self.whole)(&mut check, self.guard, &head, span(body), room, len)
                            == MHG_PASS;
                    }
                    (self.begin)(&mut check, self.guard, &head, room, len);
                    loop {
                        body.chunks(CHUNK_LEN)
                            .for_each(|chunk| _ = (self.feed)(&mut check, span(chunk)));
                        match (self.finish)(&mut check) {
                            MHG_FEED_AGAIN => {}
                            result => return result == MHG_PASS,
                        }
                    }
                }
            };
            requests.iter().zip(&headers).filter(passes).count()
        })
    }
}

/// The least nanoseconds a request that each took, over turns of about 200 KB of bodies.
fn best_times(mut checkers: [Checker; 2], shape: &corpus::Shape) -> [f64; 2] {
    let repeats = 200_000 / shape.bytes() + 1;
    let mut best = [f64::INFINITY; 2];
    let end = Instant::now() + Duration::from_millis(400);
    while Instant::now() < end {
        for (checker, best) in checkers.iter_mut().zip(&mut best) {
            let start = Instant::now();
            let passed: usize = (0..repeats).map(|_| checker(&shape.requests)).sum();
            *best = best.min(start.elapsed().as_nanos() as f64 / passed as f64);
            assert_eq!(passed, repeats * shape.requests.len(), "{} is refused", shape.name);
        }
    }
    best
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let abi = Abi::load()?;
    let mut worst: f64 = 0.0;
    println!(
        "Nanoseconds a request\n{:15}{:>30}{:>30}",
        "shape", "one call: Rust, C, ratio", "in chunks: Rust, C, ratio"
    );
    for shape in corpus::generated() {
        print!("{:15}", shape.name);
        for in_chunks in [false, true] {
            let guard = guard(Settings::default());
            let native = if in_chunks { chunked(guard, CHUNK_LEN) } else { whole(guard) };
            let [rust, c] = best_times([native, abi.checker(&shape.requests, in_chunks)], &shape);
            print!("{rust:12.0}{c:10.0}{:8.2}", c / rust);
            worst = worst.max(c / rust);
        }
        println!();
    }
    println!("The worst ratio is {worst:.2}; the target is at most {MOST:.2}.");
    Ok(if worst <= MOST { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
