//! Writes text into a fixed space. Whatever came from the request is escaped, so it stays text.

use super::refusal::Part;
use crate::limits::EXCERPT_LEN;

/// The most bytes that an excerpt takes, between quotes.
pub const MAX_EXCERPT_LEN: usize = EXCERPT_LEN * r"\u0000".len() + r#""...""#.len();

pub struct Writer<'a> {
    pub space: &'a mut [u8],
    /// Goes on counting when the space has run out.
    pub len: usize,
}

/// Writes a valid JSON token with an escape for each character that is not printable ASCII.
/// Returns its length, which may be more than `space` has.
pub fn write_printable(token: &[u8], space: &mut [u8]) -> usize {
    let mut writer = Writer { space, len: 0 };
    for character in token.utf8_chunks().flat_map(|chunk| chunk.valid().chars()) {
        writer.printable(character);
    }
    writer.len
}

impl Writer<'_> {
    pub fn push(&mut self, bytes: &[u8]) {
        if let Some(free) = self.space.get_mut(self.len..self.len + bytes.len()) {
            free.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }

    /// The range of what `write` adds.
    pub fn part(&mut self, write: impl FnOnce(&mut Self)) -> Part {
        let start = self.len;
        write(self);
        [start as u16, self.len as u16]
    }

    /// Writes the start of `text` as the inside of a JSON string, in printable ASCII.
    pub fn excerpt(&mut self, text: &[u8]) {
        let shown = text.get(..EXCERPT_LEN).unwrap_or(text);
        let needs_no_escape = |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
        if shown.iter().fold(true, |all, &byte| all & needs_no_escape(byte)) {
            self.push(shown);
        } else {
            for chunk in shown.utf8_chunks() {
                let broken = chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER);
                for character in chunk.valid().chars().chain(broken) {
                    self.push(if matches!(character, '"' | '\\') { b"\\" } else { b"" });
                    self.printable(character);
                }
            }
        }
        if shown.len() < text.len() {
            self.push(b"...");
        }
    }

    fn printable(&mut self, character: char) {
        if matches!(character, ' '..='~') {
            return self.push(&[character as u8]);
        }
        for &mut unit in character.encode_utf16(&mut [0; 2]) {
            let digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 15)];
            self.push(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
        }
    }
}
