//! Numbers, `true`, `false` and `null`, a byte at a time (RFC 8259, sections 3 and 6).

use super::found::Kind;

/// How far a scalar has been read.
#[derive(Clone, Copy)]
pub enum Scalar {
    Start,
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
    /// A word, and the letters that it still lacks.
    Word(Kind, &'static [u8]),
}

impl Scalar {
    /// Returns `None` if the byte cannot be part of the scalar.
    #[inline]
    pub fn step(self, byte: u8) -> Option<Self> {
        use Scalar::*;
        Some(match (self, byte) {
            (Start, b't') => Word(Kind::Boolean, b"rue"),
            (Start, b'f') => Word(Kind::Boolean, b"alse"),
            (Start, b'n') => Word(Kind::Null, b"ull"),
            (Word(kind, [letter, rest @ ..]), _) if byte == *letter => Word(kind, rest),
            (Start, b'-') => Minus,
            (Start | Minus, b'0') => Zero,
            (Start | Minus | Integer, b'0'..=b'9') => Integer,
            (Zero | Integer, b'.') => Point,
            (Point | Fraction, b'0'..=b'9') => Fraction,
            (Zero | Integer | Fraction, b'e' | b'E') => E,
            (E, b'+' | b'-') => ExponentSign,
            (E | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            _ => return None,
        })
    }

    /// What the scalar is, if it can end here.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Zero | Self::Integer | Self::Fraction | Self::Exponent => Some(Kind::Number),
            Self::Word(kind, []) => Some(kind),
            _ => None,
        }
    }
}
