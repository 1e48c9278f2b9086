//! Collects the text of a watched key or value that is read a character at a time.

#[derive(Clone, Copy, Default)]
pub struct Draft {
    /// Goes on counting when the space is full.
    pub len: usize,
    /// The length from which the rest does not matter.
    pub horizon: usize,
    /// Where the last first half of a surrogate pair stood, and that half, if it is still alone.
    high_surrogate: Option<(usize, u16)>,
    /// Lone surrogates are left out of the text.
    lone_surrogates: usize,
    pub has_escapes: bool,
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
        self.lone_surrogates > 0
    }

    /// Adds the first `len` bytes of `text`.
    #[inline]
    pub fn push(&mut self, text: &[u8], len: usize, space: &mut [u8]) {
        let free = space.get_mut(self.len..).unwrap_or_default();
        // Most are one character, which a call to `memcpy` would take longer for than a whole word.
        match (free.first_chunk_mut::<8>(), text.first_chunk()) {
            (Some(free), Some(word)) if len <= 8 => *free = *word,
            _ => free.iter_mut().zip(text).take(len).for_each(|(copy, &byte)| *copy = byte),
        }
        self.len += len;
    }

    #[inline]
    pub fn push_escape(&mut self, unit: u16, space: &mut [u8]) {
        self.has_escapes = true;
        if let (Ok(byte @ ..0x80), Some(free)) = (u8::try_from(unit), space.get_mut(self.len)) {
            (*free, self.len) = (byte, self.len + 1);
            return;
        }
        let character = match (self.high_surrogate.take(), unit) {
            (Some((len, high)), 0xdc00..0xe000) if len == self.len => {
                self.lone_surrogates -= 1;
                char::decode_utf16([high, unit]).next().and_then(Result::ok)
            }
            _ => char::from_u32(unit.into()),
        };
        if let Some(character) = character {
            let mut bytes = [0; 8];
            let len = character.encode_utf8(&mut bytes).len();
            self.push(&bytes, len, space);
        } else {
            self.lone_surrogates += 1;
            self.high_surrogate = (unit < 0xdc00).then_some((self.len, unit));
        }
    }
}
