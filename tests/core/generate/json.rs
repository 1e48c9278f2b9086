//! JSON text in every spelling.

use super::Generator;
use crate::reference::VERSION_KEY;

/// These stand in for the lone surrogates that a Rust string cannot hold.
const LONE_HIGH: char = '\u{e000}';
const LONE_LOW: char = '\u{e001}';

/// Keys that decide something, though only in their own place.
const DECOYS: [&str; 12] = [
    "jsonrpc",
    "id",
    "method",
    "params",
    "result",
    "name",
    "uri",
    "taskId",
    "arguments",
    "_meta",
    "region",
    VERSION_KEY,
];

/// A key, and the JSON text of its value.
pub type Member = (String, String);

impl Generator {
    pub fn text(&mut self) -> String {
        let alphabets = [
            "abcxyz_-019",
            "abc /:,=?{}[]",
            "a\"\\/",
            "\\",
            "ab \t\n\r\u{8}\u{c}\0\u{1f}\u{7f}",
            "aé\u{80}\u{7ff}\u{800}世\u{2028}\u{d7ff}\u{feff}\u{ffff}😀\u{10000}\u{10ffff}",
        ];
        let choices = if self.stays_simple() { 2 } else { alphabets.len() };
        let alphabet: Vec<char> = self.pick(&alphabets[..choices]).chars().collect();
        let mut text: String = (0..self.length()).map(|_| self.pick(&alphabet)).collect();
        if self.slips() {
            let lone = self.pick(&[LONE_HIGH, LONE_LOW]);
            text = self.inserted(&text, lone);
        }
        text
    }

    fn inserted(&mut self, text: &str, extra: char) -> String {
        let mut characters: Vec<char> = text.chars().collect();
        characters.insert(self.rng.usize(..=characters.len()), extra);
        characters.into_iter().collect()
    }

    /// A text that a careless comparison would take for this one.
    pub fn near(&mut self, text: &str) -> String {
        let mut characters: Vec<char> = text.chars().collect();
        let at = self.rng.usize(..characters.len().max(1));
        match (self.rng.u8(..7), characters.get(at).copied()) {
            (0, _) => return format!("{text}\0{}", self.text()),
            (1, _) => {
                let extra = self.pick(&[LONE_HIGH, LONE_LOW, '\0', ' ', 'x', '\u{307}']);
                return self.inserted(text, extra);
            }
            (2, _) => return text.to_uppercase(),
            (3, Some(_)) => characters.truncate(at),
            (4, Some(_)) => characters[at] = self.pick(&['x', '_', '\u{7f}', 'é']),
            (_, Some('s' | 'S')) => characters[at] = 'ſ',
            (_, Some('k' | 'K')) => characters[at] = '\u{212a}',
            (_, Some('i' | 'I')) => characters[at] = self.pick(&['ı', 'İ']),
            (_, Some(c)) if c.is_ascii() => characters[at] = char::from(c as u8 ^ 0x20),
            (_, Some(c)) => characters[at] = c.to_uppercase().next().unwrap(),
            (_, None) => characters.push(LONE_LOW),
        }
        characters.into_iter().collect()
    }

    pub fn string(&mut self, text: &str) -> String {
        let inside: String = text.chars().map(|c| self.character(c)).collect();
        format!("\"{inside}\"")
    }

    /// Step 6 refuses its keys if they are escaped, so most keys have no escape without need.
    fn key(&mut self, text: &str) -> String {
        let plainness = if self.one_in(5) { self.plainness } else { u32::MAX };
        let usual = std::mem::replace(&mut self.plainness, plainness);
        let key = self.string(text);
        self.plainness = usual;
        key
    }

    fn character(&mut self, c: char) -> String {
        let short = "\"\\/\u{8}\u{c}\n\r\t".find(c).map(|at| &"\"\\/bfnrt"[at..=at]);
        let units = match (c, short) {
            (LONE_HIGH, _) => vec![0xd83d],
            (LONE_LOW, _) => vec![0xde00],
            _ if c >= ' ' && !"\"\\".contains(c) && !self.one_in(self.plainness) => {
                return c.into();
            }
            (_, Some(short)) if !self.one_in(4) => return format!("\\{short}"),
            _ => c.encode_utf16(&mut [0; 2]).to_vec(),
        };
        units.iter().map(|unit| format!("\\u{}", self.recased(&format!("{unit:04x}")))).collect()
    }

    fn digits(&mut self, count: usize) -> String {
        (0..count).map(|_| self.rng.digit(10)).collect()
    }

    pub fn number(&mut self) -> String {
        let mut number = self.pick(&["", "", "-"]).to_owned();
        let (whole, fraction, exponent) = (self.length(), self.length() + 1, self.rng.usize(1..4));
        number += &match whole {
            0 => "0".into(),
            _ => format!("{}{}", self.rng.u8(1..10), self.digits(whole - 1)),
        };
        if self.one_in(3) {
            number += &format!(".{}", self.digits(fraction));
        }
        if !self.stays_simple() && self.one_in(3) {
            number += self.pick(&["e", "E", "e+", "E-", "e-"]);
            number += &self.digits(exponent);
        }
        number
    }

    /// A number that equals `integer`, though the rules may find its spelling too long.
    pub fn spelled(&mut self, integer: i64) -> String {
        let sign = if integer < 0 || (integer == 0 && self.rng.bool()) { "-" } else { "" };
        let digits = integer.unsigned_abs().to_string();
        let most_zeros = if self.slips() { 16 } else { 3 };
        let zeros = "0".repeat(self.rng.usize(1..=most_zeros));
        let (e, width) = (self.pick(&["e", "E", "e+"]), self.pick(&[1, 1, 1, 1, 2, 2, 3]));
        let point = self.rng.usize(1..=digits.len());
        let (whole, fraction) = digits.split_at(point);
        let significant = digits.trim_end_matches('0');
        sign.to_owned()
            + &match self.rng.u8(..10) {
                0 => format!("{digits}.{zeros}"),
                1 => format!("{whole}.{fraction}0{e}{:0width$}", fraction.len()),
                2 => format!("0.{zeros}{digits}{e}{}", zeros.len() + digits.len()),
                3 if integer != 0 => format!("{digits}{zeros}e-{}", zeros.len()),
                4 if integer != 0 => {
                    format!("{significant}{e}{}", digits.len() - significant.len())
                }
                _ => digits,
            }
    }

    pub fn value(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 5 } else { 8 }) {
            0 => self.pick(&["null", "true", "false", "{}", "[]"]).into(),
            1 | 2 => self.number(),
            3 | 4 => {
                let text = self.text();
                self.string(&text)
            }
            5 | 6 => {
                let items = (0..self.rng.u8(..6)).map(|_| self.value(depth - 1)).collect();
                self.list('[', items, ']')
            }
            _ => self.decoys(depth - 1),
        }
    }

    fn decoys(&mut self, depth: u32) -> String {
        let members = (0..self.rng.u8(..6)).map(|_| {
            let key = if self.rng.bool() { self.pick(&DECOYS).into() } else { self.text() };
            (key, self.value(depth))
        });
        let members = members.collect();
        self.object(members)
    }

    /// An object with these members in any order.
    pub fn object(&mut self, mut members: Vec<Member>) -> String {
        if self.rng.bool() {
            self.rng.shuffle(&mut members);
        }
        let members = members
            .iter()
            .map(|(key, value)| format!("{}{}:{}{value}", self.key(key), self.gap(), self.gap()));
        let members = members.collect();
        self.list('{', members, '}')
    }

    /// An object in which a slip drops, repeats, imitates or replaces a member.
    pub fn shaky_object(&mut self, intended: Vec<Member>) -> String {
        let mut members = Vec::new();
        for (key, value) in intended {
            if !self.slips() {
                members.push((key, value));
                continue;
            }
            match self.rng.u8(..7) {
                0 => {}
                1 => members.push((key, self.value(1))),
                2 => members.push((self.near(&key), value)),
                3 => members.extend([(key.clone(), value.clone()), (key, value)]),
                4 => members.extend([(key.clone(), self.value(1)), (key, value)]),
                _ => members.extend([(self.near(&key), self.value(1)), (key, value)]),
            }
        }
        while self.one_in(4) {
            let key = if self.one_in(8) { self.pick(&DECOYS).into() } else { self.text() };
            let value = if self.rng.bool() { self.decoys(1) } else { self.value(3) };
            members.insert(self.rng.usize(..=members.len()), (key, value));
        }
        self.object(members)
    }

    fn list(&mut self, open: char, items: Vec<String>, close: char) -> String {
        let items: Vec<_> =
            items.iter().map(|item| format!("{}{item}{}", self.gap(), self.gap())).collect();
        format!("{open}{}{}{close}", items.join(","), self.gap())
    }

    pub fn gap(&mut self) -> String {
        let length = if self.one_in(self.density) { self.length().div_ceil(4) } else { 0 };
        (0..length).map(|_| self.pick(&[' ', ' ', '\t', '\r', '\n'])).collect()
    }
}
