//! The form of an input. It is text, so that seeds and findings can be read:
//!
//! ```text
//! 0P;k                              choices, a byte each: guard, HTTP method, then the target's own
//! Content-Type: application/json    headers
//!
//! {"jsonrpc":"2.0", ...             the body
//! ```

use std::sync::LazyLock;

use crate::generate::{Generator, World};
use crate::reference::{Config, Derive, Request};
use crate::rig::Rig;

/// Guards with the tools of tests/cases/, one for each value of `derive`.
static PLAIN: LazyLock<[Rig; 3]> =
    LazyLock::new(|| [Derive::Legacy, Derive::All, Derive::Off].map(Rig::deriving));

/// The same behind the rules. `!` chooses it.
static BEHIND_RULES: LazyLock<Rig> =
    LazyLock::new(|| Rig::new(Config { after_rules: true, ..Rig::config() }));

/// Guards with random settings and tools. The letters from `a` on choose them.
static RANDOM: LazyLock<Vec<(Rig, World)>> = LazyLock::new(|| {
    let worlds = (0..26).map(|seed| Generator::new(seed).world());
    worlds.map(|world| (Rig::new(world.config.clone()), world)).collect()
});

pub(crate) struct Input<'a> {
    choices: &'a [u8],
    pub rest: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn new(mut data: &'a [u8]) -> Self {
        Self { choices: take_line(&mut data), rest: data }
    }

    pub fn has_choices(&self) -> bool {
        !self.choices.is_empty()
    }

    /// The next choice. After the last, each is zero.
    pub fn choice(&mut self) -> usize {
        self.choices.split_off_first().map_or(0, |&byte| byte.into())
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.choice() % options.len()]
    }

    pub fn rig(&mut self) -> &'static Rig {
        let choice = self.choice();
        if choice == usize::from(b'!') {
            return &BEHIND_RULES;
        }
        let random = choice.checked_sub(b'a'.into()).and_then(|index| RANDOM.get(index));
        random.map_or(&PLAIN[choice % PLAIN.len()], |(rig, _)| rig)
    }

    pub fn request(&mut self) -> Request {
        let method = match self.choice() as u8 {
            b'G' => "GET",
            b'H' => "HEAD",
            b'D' => "DELETE",
            b'O' => "OPTIONS",
            b'U' => "PUT",
            _ => "POST",
        };
        let mut body = self.rest;
        let lines = std::iter::repeat_with(|| take_line(&mut body));
        let headers = lines.take_while(|line| !line.is_empty()).map(header).collect();
        Request { method: method.into(), headers, body: body.into() }
    }

    /// Where to cut a body: each remaining choice is the length of a chunk.
    pub fn cuts(&mut self, body: &[u8]) -> Vec<usize> {
        let ends = std::mem::take(&mut self.choices).iter().scan(0, |end, &len| {
            *end += usize::from(len);
            Some(*end)
        });
        ends.take_while(|&end| end <= body.len()).collect()
    }
}

fn take_line<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let (line, after) = split_once(rest, b"\n");
    *rest = after;
    line
}

fn header(line: &[u8]) -> (String, Vec<u8>) {
    let (name, value) = split_once(line, b": ");
    (String::from_utf8_lossy(name).into(), value.into())
}

fn split_once<'a>(text: &'a [u8], separator: &[u8]) -> (&'a [u8], &'a [u8]) {
    let found = memchr::memmem::find(text, separator);
    found.map_or((text, &[]), |at| (&text[..at], &text[at + separator.len()..]))
}

/// Changed bytes seldom keep headers and body in step, so now and then this makes a new request.
pub fn mutate(data: &mut [u8], len: usize, max_len: usize, seed: u32) -> usize {
    let mut generator = Generator::new(seed.into());
    if !generator.one_in(16) {
        return libfuzzer_sys::fuzzer_mutate(data, len, max_len);
    }
    let index = generator.rng.usize(..RANDOM.len());
    let request = generator.request(&RANDOM[index].1);
    let mut text = vec![b'a' + index as u8, b'P', generator.rng.u8(b' '..), b'\n'];
    for (name, value) in &request.headers {
        text.extend([name.as_bytes(), b": ", value, b"\n"].concat());
    }
    text.extend([b"\n", &*request.body].concat());
    text.truncate(max_len);
    data[..text.len()].copy_from_slice(&text);
    text.len()
}
