//! A number, a byte at a time (RFC 8259, section 6).

/// How far a number has been read.
#[derive(Clone, Copy)]
pub enum Number {
    Start,
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
}

impl Number {
    /// Takes the bytes at the start of `text` that can be part of the number, and returns how many.
    #[inline]
    pub fn read(&mut self, text: &[u8]) -> usize {
        use Number::*;
        let mut len = 0;
        while let Some(&byte) = text.get(len) {
            *self = match (*self, byte) {
                (Start, b'-') => Minus,
                (Start | Minus, b'0') => Zero,
                (Start | Minus | Integer, b'0'..=b'9') => Integer,
                (Zero | Integer, b'.') => Point,
                (Point | Fraction, b'0'..=b'9') => Fraction,
                (Zero | Integer | Fraction, b'e' | b'E') => E,
                (E, b'+' | b'-') => ExponentSign,
                (E | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
                _ => break,
            };
            len += 1;
            if matches!(self, Integer | Fraction | Exponent) {
                len += text.iter().skip(len).take_while(|byte| byte.is_ascii_digit()).count();
            }
        }
        len
    }

    /// Whether the number can end here.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Zero | Self::Integer | Self::Fraction | Self::Exponent)
    }
}
