//! Collects the text of a watched key or value that the reader takes a byte at a time.

#[derive(Clone, Copy, Default)]
pub struct Draft {
    /// Goes on counting when the space is full.
    pub len: usize,
    /// The length from which the rest does not matter.
    pub horizon: usize,
    pub has_escapes: bool,
    /// Lone surrogates are left out of the text.
    has_lone_surrogate: bool,
    /// The first half of a pair, or zero.
    high_surrogate: u16,
}

impl Draft {
    #[inline]
    pub fn up_to(horizon: usize) -> Self {
        Self { horizon, ..Self::default() }
    }

    #[inline]
    pub fn wants_more(&self) -> bool {
        self.len < self.horizon
    }

    #[inline]
    pub fn has_lone_surrogate(&self) -> bool {
        self.has_lone_surrogate || self.high_surrogate != 0
    }

    #[inline]
    pub fn push(&mut self, byte: u8, space: &mut [u8]) {
        (self.has_lone_surrogate, self.high_surrogate) = (self.has_lone_surrogate(), 0);
        if let Some(free) = space.get_mut(self.len) {
            *free = byte;
        }
        self.len += 1;
    }

    #[inline]
    pub fn push_escape(&mut self, unit: u16, space: &mut [u8]) {
        self.has_escapes = true;
        let character = match (self.high_surrogate, unit) {
            (_, ..0x80) => return self.push(unit as u8, space),
            (high @ 0xd800.., 0xdc00..0xe000) => {
                self.high_surrogate = 0;
                char::decode_utf16([high, unit]).next().and_then(Result::ok)
            }
            _ => char::from_u32(unit.into()),
        };
        match character {
            Some(character) => {
                character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| self.push(byte, space));
            }
            None if unit < 0xdc00 => {
                (self.has_lone_surrogate, self.high_surrogate) = (self.has_lone_surrogate(), unit);
            }
            None => self.has_lone_surrogate = true,
        }
    }
}
