//! What arguments hold: words, prose, source code, numbers and records.

use fastrand::Rng;

use super::json::Json::{self, Array, Object};
use super::json::{Members, array_of, string, token};

#[rustfmt::skip]
const WORDS: [&str; 16] = [
    "ledger", "queue", "tenant", "retry", "schema", "invoice", "shard", "cursor",
    "batch", "region_id", "event", "lease", "owner", "payload", "job", "snapshot",
];

/// Words that need an escape, or go beyond ASCII.
#[rustfmt::skip]
const MARKED_WORDS: [&str; 12] = [
    "\"done\"", "\n", "\n\n-", "\t", "D:\\logs", "don’t",
    "Zürich", "señal", "–", "12 €", "請求書", "✅🚀",
];

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Joins items until they fill about `len` bytes.
pub fn fill(len: usize, separator: &str, mut item: impl FnMut() -> String) -> String {
    let mut text = item();
    while text.len() < len {
        text.push_str(separator);
        text.push_str(&item());
    }
    text
}

pub fn word(rng: &mut Rng) -> &'static str {
    pick(rng, &WORDS)
}

pub fn words(rng: &mut Rng, count: usize) -> Vec<&'static str> {
    (0..count).map(|_| word(rng)).collect()
}

/// About `len` bytes of words, of which at least one, and about one in eight, is marked.
pub fn prose(rng: &mut Rng, len: usize) -> String {
    let mut words = words(rng, len / 8 + 1);
    for _ in 0..=rng.usize(..=words.len() / 4) {
        let marked = pick(rng, &MARKED_WORDS);
        words.insert(rng.usize(..=words.len()), marked);
    }
    words.join(" ")
}

pub fn source_code(rng: &mut Rng, len: usize) -> String {
    fill(len, "\n", || {
        let (a, b, c) = (word(rng), word(rng), word(rng));
        let line = match rng.u8(..6) {
            0 => format!("fn {a}_{b}({c}: &str) {{"),
            1 => format!("let {a} = {b}.get(\"{c}\")?;"),
            2 => format!("println!(\"{a}:\\t{{{b}}}\\n\");"),
            3 => format!("let {a} = Regex::new(r\"\\d+\\.{b}\");"),
            4 => "}".into(),
            _ => String::new(),
        };
        "\t".repeat(rng.usize(..3)) + &line
    })
}

pub fn chinese(rng: &mut Rng, len: usize) -> String {
    fill(len, "", || {
        let characters: String =
            (0..rng.usize(4..20)).map(|_| rng.char('\u{4e00}'..='\u{9fa5}')).collect();
        let end = match rng.u8(..100) {
            0 => "\u{1f680}",
            1..7 => " API ",
            7..15 => "。\n",
            _ => "，",
        };
        characters + end
    })
}

pub fn integer(rng: &mut Rng) -> Json {
    let digits = rng.u32(2..8);
    token(rng.u32(..10_u32.pow(digits)))
}

pub fn decimal(rng: &mut Rng, scale: f64, places: usize) -> Json {
    token(format!("{:.places$}", (rng.f64() - 0.4) * scale))
}

/// A number with an exponent, as JavaScript, Python or Java writes it.
pub fn scientific(rng: &mut Rng) -> Json {
    let (places, power) = (rng.usize(..7), rng.u8(5..30));
    let exponent = match rng.u8(..4) {
        0 => format!("e-{power}"),
        1 => format!("e-{power:02}"),
        2 => format!("e+{power}"),
        _ => format!("E{power}"),
    };
    let sign = pick(rng, &["", "", "-"]);
    token(format!("{sign}{:.places$}{exponent}", 1.0 + rng.f64() * 8.0))
}

pub fn record(rng: &mut Rng) -> Members {
    let labels = rng.usize(..3);
    vec![
        ("key", integer(rng)),
        ("code", string(&format!("{}-{}", word(rng), rng.u16(..9999)))),
        ("count", token(rng.u8(..))),
        ("total", decimal(rng, 900.0, 2)),
        ("closed", token(rng.bool())),
        ("memo", if rng.bool() { token("null") } else { string(&words(rng, 2).join(" ")) }),
        ("labels", Array(words(rng, labels).into_iter().map(string).collect())),
        ("at", Object(vec![("x", decimal(rng, 150.0, 4)), ("y", decimal(rng, 300.0, 4))])),
    ]
}

pub fn records(rng: &mut Rng, len: usize) -> Json {
    array_of(len, || Object(record(rng)))
}

/// A search filter of about `len` bytes: a tree of conditions.
pub fn filter(rng: &mut Rng, len: usize) -> Json {
    if len < 70 {
        let value = match rng.u8(..4) {
            0 => integer(rng),
            1 => token(rng.bool()),
            2 => Array(words(rng, 2).into_iter().map(string).collect()),
            _ => string(word(rng)),
        };
        let test = pick(rng, &["eq", "ne", "gte", "in", "contains"]);
        return Object(vec![("field", string(word(rng))), (test, value)]);
    }
    let count = rng.usize(2..=(len / 35).min(4));
    let branches = (0..count).map(|_| filter(rng, (len - 10) / count)).collect();
    Object(vec![(pick(rng, &["all", "any", "none"]), Array(branches))])
}
