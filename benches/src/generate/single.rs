//! The shapes that are one body each, with `_meta` first and last.

use fastrand::Rng;

use super::json::{Layout, array_of, ascii_only, string, token};
use super::message::Message;
use super::values::{chinese, records, source_code};
use crate::corpus::Shape;

const KIB: usize = 1024;

/// Small calls, source code, records, Chinese text, a blob and a vector.
pub fn shapes(rng: &mut Rng) -> Vec<Shape> {
    let call = |tool, key, value| Message::call(tool, vec![(key, value)]);
    let statement = string("UPDATE jobs SET state = 'done' WHERE id = 4711");
    let query = Message::call("execute_sql", vec![("statement", statement), ("rows", token(25))]);
    let chinese = string(&chinese(rng, 64 * KIB));
    let escaped = token(ascii_only(&chinese.text(Layout::Compact)));
    let mut blob = vec![0; 768 * KIB];
    rng.fill(&mut blob);
    let blob = token(format!("\"{}\"", base64_simd::STANDARD.encode_to_string(blob)));
    let vector = array_of(64 * KIB, || token(format!("{:.9}", (rng.f64() - 0.5) / 8.0)));
    let messages = [
        ("list", Message::list()),
        ("call", query.clone()),
        ("pretty", query),
        ("code4k", call("write_file", "text", string(&source_code(rng, 3500)))),
        ("rows64k", call("insert_rows", "records", records(rng, 64 * KIB))),
        ("cjk64k", call("translate", "text", chinese)),
        ("cjkesc", call("translate", "text", escaped)),
        ("blob1m", call("upload", "bytes", blob)),
        ("nums64k", call("vector_search", "embedding", vector)),
        ("rows1m", call("insert_rows", "records", records(rng, KIB * KIB))),
    ];

    let mut shapes = Vec::new();
    for (name, mut message) in messages {
        let layout = if name == "pretty" { Layout::Indented(0) } else { Layout::Compact };
        for place in ["first", "last"] {
            message.is_meta_first = place == "first";
            let requests = vec![message.request(layout)];
            shapes.push(Shape { name: format!("{name}.{place}"), requests });
        }
    }
    shapes
}
