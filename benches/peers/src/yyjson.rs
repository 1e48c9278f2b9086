//! yyjson, with a pool that is reused and numbers that are checked but not converted.
//!
//! The crate turns the header's inline accessors into calls. So that this costs yyjson nothing,
//! `Value` reads the document's documented layout itself.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{iter, ptr, slice};

use yyjson_sys::{
    YYJSON_READ_NUMBER_AS_RAW, yyjson_alc_pool_init, yyjson_read_max_memory_usage,
    yyjson_read_opts, yyjson_val,
};

use crate::job::{Expected, Parser, VERSION_KEY, Values};

#[derive(Default)]
pub struct Yyjson {
    pool: Vec<u8>,
    /// The length of the longest body that the pool suits.
    longest: usize,
}

impl Yyjson {
    /// It parses a copy in the pool, since a proxy must keep the body.
    fn read(&mut self, body: &[u8]) -> Option<Value<'_>> {
        let (flags, mut allocator) = (YYJSON_READ_NUMBER_AS_RAW, MaybeUninit::uninit());
        // SAFETY: without the in-situ flag the body is only read. The document lies in the pool,
        // which stays borrowed.
        unsafe {
            if body.len() > self.longest {
                self.longest = body.len();
                self.pool.resize(yyjson_read_max_memory_usage(body.len(), flags), 0);
            }
            let (pool, allocator) = (self.pool.as_mut_ptr().cast(), allocator.as_mut_ptr());
            yyjson_alc_pool_init(allocator, pool, self.pool.len());
            let text = body.as_ptr().cast_mut().cast();
            let document = yyjson_read_opts(text, body.len(), flags, allocator, ptr::null_mut());
            Some(Value(document.as_ref()?.root, PhantomData))
        }
    }
}

impl Parser for Yyjson {
    fn matches(&mut self, body: &[u8], argument: &str, expected: &Expected<'_>) -> Option<bool> {
        let mut found = Values::default();
        for (key, value) in self.read(body)?.members() {
            match key {
                b"jsonrpc" => found.jsonrpc = value.text(),
                b"method" => found.method = value.text(),
                b"params" => value.members().for_each(|(key, value)| match key {
                    b"name" => found.name = value.text(),
                    b"_meta" => found.version = value.text_of(VERSION_KEY),
                    b"arguments" => found.argument = value.text_of(argument),
                    _ => {}
                }),
                _ => {}
            }
        }
        Some(expected.accepts(found))
    }
}

const STRING: u64 = 5;
const ARRAY: u64 = 6;
const OBJECT: u64 = 7;

/// One entry of a document, which lists its keys and values in the order of the text.
#[derive(Clone, Copy)]
struct Value<'a>(*const yyjson_val, PhantomData<&'a yyjson_val>);

impl<'a> Value<'a> {
    /// Its type, and its bytes or members.
    fn tag(self) -> (u64, usize) {
        // SAFETY: only entries that the document has are read.
        let tag = unsafe { (*self.0).tag };
        (tag & 7, (tag >> 8) as usize)
    }

    fn text(self) -> Option<&'a [u8]> {
        let (kind, len) = self.tag();
        // SAFETY: a string's entry points to its bytes.
        (kind == STRING).then(|| unsafe { slice::from_raw_parts((*self.0).uni.str_.cast(), len) })
    }

    fn next_entry(self) -> Self {
        Self(self.0.wrapping_add(1), PhantomData)
    }

    fn next_sibling(self) -> Self {
        match self.tag().0 {
            // SAFETY: a container's entry has the distance to its end.
            ARRAY | OBJECT => Self(unsafe { self.0.byte_add((*self.0).uni.ofs) }, PhantomData),
            _ => self.next_entry(),
        }
    }

    fn members(self) -> impl Iterator<Item = (&'a [u8], Self)> {
        let ((kind, len), mut key) = (self.tag(), self.next_entry());
        let members = iter::from_fn(move || {
            let (text, value) = (key.text()?, key.next_entry());
            key = value.next_sibling();
            Some((text, value))
        });
        members.take(if kind == OBJECT { len } else { 0 })
    }

    fn text_of(self, wanted: &str) -> Option<&'a [u8]> {
        self.members().find(|&(key, _)| key == wanted.as_bytes())?.1.text()
    }
}
