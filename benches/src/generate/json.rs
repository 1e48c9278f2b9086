//! JSON that keeps its members in order, so that it can be shuffled and laid out.

use std::fmt::Write;

use fastrand::Rng;

pub type Members = Vec<(&'static str, Json)>;

#[derive(Clone)]
pub enum Json {
    /// Text that is written as it is.
    Token(String),
    Array(Vec<Json>),
    Object(Members),
}

use Json::{Array, Object, Token};

#[derive(Clone, Copy)]
pub enum Layout {
    Compact,
    /// With a space after each comma and colon, as Python's `json.dumps` has it.
    Spaced,
    /// A line for each member, starting at this level.
    Indented(usize),
}

pub fn string(text: &str) -> Json {
    Token(serde_json::Value::from(text).to_string())
}

pub fn token(value: impl ToString) -> Json {
    Token(value.to_string())
}

/// Spells each character beyond ASCII in a JSON text with `\u` escapes.
pub fn ascii_only(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x80) => escaped.push(byte.into()),
            _ => _ = write!(escaped, "\\u{unit:04x}"),
        }
    }
    escaped
}

/// An array of items that fill about `len` bytes.
pub fn array_of(len: usize, mut item: impl FnMut() -> Json) -> Json {
    let (mut items, mut filled) = (Vec::new(), 0);
    while filled <= len {
        let item = item();
        filled += item.text(Layout::Compact).len() + 1;
        items.push(item);
    }
    Array(items)
}

impl Json {
    pub fn text(&self, layout: Layout) -> String {
        let mut text = String::new();
        self.write(layout, &mut text);
        text
    }

    fn write(&self, layout: Layout, out: &mut String) {
        match self {
            Token(token) => out.push_str(token),
            Array(items) => write_list(['[', ']'], items, layout, out, Self::write),
            Object(members) => {
                write_list(['{', '}'], members, layout, out, |(key, value), layout, out| {
                    let colon = if matches!(layout, Layout::Compact) { ":" } else { ": " };
                    out.extend(["\"", key, "\"", colon]);
                    value.write(layout, out);
                });
            }
        }
    }

    /// Reorders the members of every object.
    pub fn reorder(&mut self, order: &mut impl FnMut(&mut Members)) {
        match self {
            Token(_) => {}
            Array(items) => items.iter_mut().for_each(|item| item.reorder(order)),
            Object(members) => {
                order(members);
                members.iter_mut().for_each(|(_, value)| value.reorder(order));
            }
        }
    }

    pub fn shuffle(&mut self, rng: &mut Rng) {
        self.reorder(&mut |members| rng.shuffle(members));
    }
}

fn write_list<T>(
    [open, close]: [char; 2],
    items: &[T],
    layout: Layout,
    out: &mut String,
    write_item: impl Fn(&T, Layout, &mut String),
) {
    let line = |level: usize| format!("\n{}", "  ".repeat(level));
    let (inner, comma, before_item, before_close) = match layout {
        Layout::Indented(level) if !items.is_empty() => {
            (Layout::Indented(level + 1), ",", line(level + 1), line(level))
        }
        Layout::Spaced => (layout, ", ", String::new(), String::new()),
        _ => (layout, ",", String::new(), String::new()),
    };
    out.push(open);
    for (index, item) in items.iter().enumerate() {
        out.extend([if index == 0 { "" } else { comma }, &before_item]);
        write_item(item, inner, out);
    }
    out.push_str(&before_close);
    out.push(close);
}
