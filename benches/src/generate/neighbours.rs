//! Sets of calls that differ very little, and so should take about the same time.

use fastrand::Rng;

use super::json::{Json, Layout, Members, array_of, string};
use super::message::Message;
use super::values::{fill, pick, record, word};
use super::varied::sdk_call;
use crate::request::Request;

const CALLS: usize = 256;

/// What makes a call as long as it is.
#[derive(Clone, Copy, Debug)]
pub enum Filling {
    /// One string of words.
    Text,
    /// An array of objects, so small that the work grows as evenly as the length.
    Objects,
}

/// Each change's name, a piece that every plain call has, and what one such piece becomes.
pub const CHANGES: [(&str, &str, &str); 20] = [
    ("a quote", " ", r#"\""#),
    ("a line break", " ", r"\n"),
    ("an accent", " ", "é"),
    ("an emoji", " ", "🚀"),
    ("an escaped accent", " ", r"\u00e9"),
    ("an escaped emoji", " ", r"\ud83d\ude80"),
    ("a bracket in a string", " ", "]"),
    ("an escape in a key", r#""memo""#, r#""m\u0065mo""#),
    ("an accent in a key", r#""memo""#, r#""mémo""#),
    ("an escape in a key of _meta", "/clientInfo", r"\/clientInfo"),
    ("an accent in _meta", "bench-client", "bénch-client"),
    ("an escape in the method", "tools/call", r"tools\/call"),
    ("a space after a colon", r#"":"#, r#"": "#),
    ("a space before a colon", r#"":"#, r#"" :"#),
    ("a space after a comma", r#",""#, r#", ""#),
    ("a space before a brace", "}", " }"),
    ("an exponent", r#","total""#, r#"e1,"total""#),
    ("an unknown member", r#""jsonrpc""#, r#""x":0,"jsonrpc""#),
    ("a space in front", START, " "),
    ("a line break at the end", END, "\n"),
];
const START: &str = "^";
const END: &str = "$";

/// Calls of one length, all compact and in ASCII, with no escapes.
pub struct PlainCalls(Vec<(Message, String)>);

impl PlainCalls {
    /// Calls of `len` bytes, or of as few as their envelope allows.
    pub fn new(seed: u64, filling: Filling, len: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        Self((0..CALLS).map(|_| plain_call(&mut rng.fork(), filling, len)).collect())
    }

    /// The calls as they are.
    pub fn requests(&self) -> Vec<Request> {
        self.0.iter().map(|(message, body)| message.request_with(body)).collect()
    }

    /// The calls, each with one `piece` replaced, at a place that differs from call to call.
    pub fn changed(&self, seed: u64, piece: &str, replacement: &str) -> Vec<Request> {
        let rng = &mut Rng::with_seed(seed);
        let change = |(message, body): &(Message, String)| {
            let place = match piece {
                START => 0..0,
                END => body.len()..body.len(),
                _ => {
                    let starts: Vec<_> = body.match_indices(piece).map(|(at, _)| at).collect();
                    let start = pick(rng, &starts);
                    start..start + piece.len()
                }
            };
            let mut body = body.clone();
            body.replace_range(place, replacement);
            message.request_with(&body)
        };
        self.0.iter().map(change).collect()
    }
}

fn plain_call(rng: &mut Rng, filling: Filling, len: usize) -> (Message, String) {
    /// The most that the array's key, its last object and the text may need.
    const RESERVE: usize = 64;
    let arguments = some_fields(rng, &["count", "total", "memo"]);
    let mut message = sdk_call(rng, arguments);
    // Leaves out the capabilities, so that the shortest call is about 0.3 KB.
    message.meta.truncate(2);
    let room = |message: &Message| len.saturating_sub(message.json().text(Layout::Compact).len());
    if matches!(filling, Filling::Objects) {
        let objects = array_of(room(&message).saturating_sub(RESERVE), || {
            let keys = pick(rng, &[&["count", "total"][..], &["memo"], &["labels"], &["closed"]]);
            Json::Object(some_fields(rng, keys))
        });
        message.arguments.push(("items", objects));
    }
    let text_len = room(&message).saturating_sub(r#","text":"a ""#.len());
    let text = fill(text_len, " ", || word(rng).into());
    message.arguments.push(("text", string(&format!("a {}", &text[..text_len]))));
    let body = message.json().text(Layout::Compact);
    (message, body)
}

fn some_fields(rng: &mut Rng, keys: &[&str]) -> Members {
    record(rng).into_iter().filter(|(key, _)| keys.contains(key)).collect()
}
