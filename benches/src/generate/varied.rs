//! The shapes that are many different calls each, so that a branch predictor cannot learn them.

use fastrand::Rng;

use super::json::Json::Object;
use super::json::{Layout, Members, array_of, ascii_only, string, token};
use super::message::Message;
use super::values::{
    decimal, filter, integer, pick, prose, record, records, scientific, source_code, word, words,
};
use crate::corpus::Shape;
use crate::request::Request;

/// Makes `count` calls of each shape. The first two are small, and the rest of 0.3 to 4 KB.
pub fn shapes(rng: &mut Rng, count: usize) -> Vec<Shape> {
    type Maker = fn(&mut Rng) -> Request;
    let makers: [(_, Maker); 10] = [
        ("mix", mix),
        ("talk", talk),
        ("edits", |rng| compact_call(rng, edits)),
        ("nested", |rng| compact_call(rng, nested)),
        ("arrays", |rng| compact_call(rng, arrays)),
        ("exponents", |rng| compact_call(rng, exponents)),
        ("traced", traced),
        ("reordered", reordered),
        ("legacy", legacy),
        ("python", python),
    ];
    let shapes = makers.map(|(name, make)| {
        let rng = &mut rng.fork();
        Shape { name: name.into(), requests: (0..count).map(|_| make(rng)).collect() }
    });
    shapes.into()
}

/// A call with its keys in the order of one of the SDKs.
pub fn sdk_call(rng: &mut Rng, arguments: Members) -> Message {
    let mut message = Message::call("execute_sql", arguments);
    (message.id, message.is_id_last) = (token(rng.u16(..2000)), rng.bool());
    message
}

/// Plain arguments, with any key order, kind of id and spacing.
fn mix(rng: &mut Rng) -> Request {
    let mut arguments = record(rng);
    rng.shuffle(&mut arguments);
    arguments.truncate(rng.usize(1..5));
    let count = rng.usize(1..13);
    arguments.push(("statement", string(&words(rng, count).join(" "))));
    let mut message = Message::call("execute_sql", arguments);
    message.id =
        if rng.bool() { token(rng.u16(..)) } else { string(&format!("{:016x}", rng.u64(..))) };
    let mut json = message.json();
    json.shuffle(rng);
    message.request_with(&json.text(if rng.u8(..4) == 0 {
        Layout::Spaced
    } else {
        Layout::Compact
    }))
}

/// A sentence or two with quotes, line breaks or accents.
fn talk(rng: &mut Rng) -> Request {
    let len = rng.usize(20..300);
    let arguments = vec![("question", string(&prose(rng, len))), ("rows", token(rng.u8(..)))];
    let message = sdk_call(rng, arguments);
    if rng.u8(..7) == 0 { as_python_writes(&message) } else { message.request(Layout::Compact) }
}

/// Makes arguments of about this many bytes.
type Arguments = fn(&mut Rng, usize) -> Members;

/// A call of 0.3 to 4 KB. Each doubling of the size is as likely as the next.
fn sized_call(rng: &mut Rng, arguments: Arguments) -> Message {
    const ENVELOPE_LEN: usize = 330;
    let len = (350.0 * 11_f64.powf(rng.f64())) as usize - ENVELOPE_LEN;
    let arguments = arguments(rng, len);
    let mut message = sdk_call(rng, arguments);
    // A model writes the arguments in any order, so the mirrored one may be anywhere.
    rng.shuffle(&mut message.arguments);
    message
}

fn compact_call(rng: &mut Rng, arguments: Arguments) -> Request {
    sized_call(rng, arguments).request(Layout::Compact)
}

fn any_call(rng: &mut Rng) -> Message {
    let arguments = pick(rng, &[edits as Arguments, nested, arrays, note]);
    sized_call(rng, arguments)
}

fn edits(rng: &mut Rng, len: usize) -> Members {
    vec![
        ("path", string(&format!("src/{}/{}.rs", word(rng), word(rng)))),
        ("old_text", string(&source_code(rng, len / 3))),
        ("new_text", string(&source_code(rng, len / 2))),
    ]
}

fn note(rng: &mut Rng, len: usize) -> Members {
    vec![("title", string(&words(rng, 3).join(" "))), ("text", string(&prose(rng, len)))]
}

fn nested(rng: &mut Rng, len: usize) -> Members {
    let page = vec![("size", token(rng.u8(..))), ("after", token("null"))];
    let options = vec![("order_by", string(word(rng))), ("page", Object(page))];
    vec![("where", filter(rng, len)), ("options", Object(options))]
}

fn arrays(rng: &mut Rng, len: usize) -> Members {
    let list = match rng.u8(..4) {
        0 => ("ids", array_of(len, || integer(rng))),
        1 => ("paths", array_of(len, || string(&words(rng, 3).join("/")))),
        2 => ("points", array_of(len, || array_of(12, || decimal(rng, 150.0, 5)))),
        _ => ("records", records(rng, len)),
    };
    vec![list, ("dry_run", token(rng.bool()))]
}

fn exponents(rng: &mut Rng, len: usize) -> Members {
    let samples =
        array_of(len, || if rng.bool() { scientific(rng) } else { decimal(rng, 20.0, 6) });
    vec![("samples", samples), ("tolerance", scientific(rng))]
}

/// With W3C trace context and a progress token in `_meta`.
fn traced(rng: &mut Rng) -> Request {
    let mut message = any_call(rng);
    let (trace, span) = (rng.u128(..), rng.u64(..));
    let context = [
        ("traceparent", string(&format!("00-{trace:032x}-{span:016x}-01"))),
        ("tracestate", string(&format!("{}={:x}", word(rng), rng.u64(..)))),
        ("baggage", string(&format!("user={},plan={}", rng.u32(..), word(rng)))),
        ("progressToken", message.id.clone()),
    ];
    let place = if rng.bool() { 0 } else { message.meta.len() };
    message.meta.splice(place..place, context.into_iter().filter(|_| rng.u8(..4) > 0));
    message.request(Layout::Compact)
}

/// With keys sorted, as Go writes a map, or in any order. `arguments` often precedes `name`.
fn reordered(rng: &mut Rng) -> Request {
    let message = any_call(rng);
    let mut json = message.json();
    if rng.bool() {
        json.reorder(&mut |members| members.sort_by_key(|&(key, _)| key));
    } else {
        json.shuffle(rng);
    }
    message.request_with(&json.text(Layout::Compact))
}

/// With no mirrored headers, so that they are derived.
fn legacy(rng: &mut Rng) -> Request {
    let mut message = any_call(rng).legacy();
    if rng.bool() {
        message.meta.push(("progressToken", message.id.clone()));
    }
    message.request(Layout::Compact)
}

fn python(rng: &mut Rng) -> Request {
    as_python_writes(&any_call(rng))
}

/// With the defaults of `json.dumps`.
fn as_python_writes(message: &Message) -> Request {
    message.request_with(&ascii_only(&message.json().text(Layout::Spaced)))
}
