//! The inside of a string, a byte at a time (RFC 8259, section 7; RFC 3629, section 4).

use super::ErrorKind;

/// How far the current character has been read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Character {
    Start,
    Backslash,
    /// A `\u` escape, with the digits that it still lacks.
    Hex {
        lacking: u8,
        unit: u16,
    },
    /// A UTF-8 sequence, with the range of its next byte.
    Utf8 {
        lacking: u8,
        least: u8,
        most: u8,
    },
}

/// What a byte adds to the string.
pub enum Step {
    Nothing,
    Byte(u8),
    /// The UTF-16 code unit of an escape.
    Escape(u16),
    ClosingQuote,
}

impl Character {
    #[inline]
    pub fn step(&mut self, byte: u8) -> Result<Step, ErrorKind> {
        let step;
        (*self, step) = match *self {
            Self::Start => match byte {
                b'"' => (Self::Start, Step::ClosingQuote),
                b'\\' => (Self::Backslash, Step::Nothing),
                ..0x20 => return Err(ErrorKind::String),
                0x20..0x80 => (Self::Start, Step::Byte(byte)),
                0x80.. => (Self::after_lead(byte).ok_or(ErrorKind::Utf8)?, Step::Byte(byte)),
            },
            Self::Backslash if byte == b'u' => (Self::Hex { lacking: 4, unit: 0 }, Step::Nothing),
            Self::Backslash => {
                (Self::Start, Step::Escape(short_escape(byte).ok_or(ErrorKind::String)?.into()))
            }
            Self::Hex { lacking, unit } => {
                let digit = char::from(byte).to_digit(16).ok_or(ErrorKind::String)?;
                match (lacking - 1, unit << 4 | digit as u16) {
                    (0, unit) => (Self::Start, Step::Escape(unit)),
                    (lacking, unit) => (Self::Hex { lacking, unit }, Step::Nothing),
                }
            }
            Self::Utf8 { least, most, .. } if !(least..=most).contains(&byte) => {
                return Err(ErrorKind::Utf8);
            }
            Self::Utf8 { lacking: 1, .. } => (Self::Start, Step::Byte(byte)),
            Self::Utf8 { lacking, .. } => {
                (Self::Utf8 { lacking: lacking - 1, least: 0x80, most: 0xbf }, Step::Byte(byte))
            }
        };
        Ok(step)
    }

    /// The narrow ranges rule out overlong forms, surrogates and all that is past U+10FFFF.
    #[inline]
    fn after_lead(lead: u8) -> Option<Self> {
        let (lacking, least, most) = match lead {
            0xc2..=0xdf => (1, 0x80, 0xbf),
            0xe0 => (2, 0xa0, 0xbf),
            0xed => (2, 0x80, 0x9f),
            0xe1..=0xef => (2, 0x80, 0xbf),
            0xf0 => (3, 0x90, 0xbf),
            0xf1..=0xf3 => (3, 0x80, 0xbf),
            0xf4 => (3, 0x80, 0x8f),
            _ => return None,
        };
        Some(Self::Utf8 { lacking, least, most })
    }
}

#[inline]
fn short_escape(letter: u8) -> Option<u8> {
    match letter {
        b'"' | b'\\' | b'/' => Some(letter),
        b'b' => Some(0x08),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        _ => None,
    }
}
