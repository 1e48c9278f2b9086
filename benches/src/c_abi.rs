//! The guard as a C program calls it, in the shared library. That is built with LTO from the same
//! code as the proxies' plug-ins.

use std::hint::black_box;
use std::ptr;

use libloading::Library;

use crate::request::Request;
use crate::{Checker, TOOLS, build};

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
type Opaque = [u64; 8192];
type Handle = *const u8;

fn span<T>(items: &[T]) -> Span {
    Span(items.as_ptr().cast(), items.len())
}

/// The library's functions, and a guard for the corpus.
#[derive(Clone, Copy)]
pub struct Abi {
    guard: Handle,
    storage_len: usize,
    whole: unsafe extern "C" fn(&mut Opaque, Handle, &Head, Span, *mut u8, usize) -> i32,
    begin: unsafe extern "C" fn(&mut Opaque, Handle, &Head, *mut u8, usize) -> i32,
    feed: unsafe extern "C" fn(&mut Opaque, Span) -> i32,
    finish: unsafe extern "C" fn(&mut Opaque) -> i32,
}

impl Abi {
    /// Builds and loads the library, and gives it the corpus's tools.
    pub fn load() -> Result<Self, Box<dyn std::error::Error>> {
        let path = build("ffi/build").with_extension("so");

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
    /// them. Without a `chunk_len`, it checks each body in one call.
    pub fn checker(self, requests: &'static [Request], chunk_len: Option<usize>) -> Checker {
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
                    let Some(chunk_len) = chunk_len else {
                        return (self.whole)(&mut check, self.guard, &head, span(body), room, len)
                            == MHG_PASS;
                    };
                    (self.begin)(&mut check, self.guard, &head, room, len);
                    loop {
                        body.chunks(chunk_len)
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
