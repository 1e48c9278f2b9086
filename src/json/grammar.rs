//! Checks the order of the tokens (RFC 8259, sections 2, 4 and 5).
//!
//! With only the first byte of each token marked, "the token after" is one addition, and each
//! rule compares two masks:
//!
//! ```text
//! text         {"a": 12, "b":[]}
//! tokens       11..1.1.1.1..1111
//! keys         .1........1......
//! after keys   ....1........1...    must be exactly the colons
//! ```

use fearless_simd::Simd;

use super::mask::{Carry, Mask, MaskOps};

/// The first byte of each token of a block, by kind.
pub struct TokenStarts<S: Simd> {
    pub openers: Mask<S>,
    pub closers: Mask<S>,
    /// Tells `{` and `}` from `[` and `]`.
    pub curly: Mask<S>,
    pub colons: Mask<S>,
    pub commas: Mask<S>,
    pub strings: Mask<S>,
    pub scalars: Mask<S>,
}

pub struct Grammar {
    before_value: Carry,
    before_item: Carry,
    key: Carry,
}

impl Grammar {
    /// A text must start with a value, as if it followed a colon.
    #[inline]
    pub fn new() -> Self {
        Self { before_value: true.into(), before_item: Carry::default(), key: Carry::default() }
    }

    #[inline(always)]
    pub fn start_after(&mut self, last_byte: u8) {
        self.before_value = matches!(last_byte, b':' | b',').into();
        self.before_item = matches!(last_byte, b'{' | b',').into();
    }

    #[inline(always)]
    pub fn expects_value(&self) -> bool {
        self.before_value.is_set()
    }

    /// Returns the errors, and the opening quote of each key.
    #[inline(always)]
    pub fn check<S: Simd>(
        &mut self,
        tokens: &TokenStarts<S>,
        in_object: Mask<S>,
    ) -> (Mask<S>, Mask<S>) {
        let &TokenStarts { openers, closers, curly, colons, commas, strings, scalars } = tokens;
        let values = strings | scalars | openers;
        let gap = !(values | colons | commas | closers);

        // A value must follow a colon or a comma, and may follow an opener. It stands nowhere else.
        let required = (colons | commas).next_beyond(gap, &mut self.before_value);
        let items = (openers | commas).next_beyond(gap, &mut self.before_item) & !closers;
        let misplaced = values ^ (required | items);

        // An object's item starts with a key: a string that a colon follows. No other has a colon.
        let keys = items & in_object;
        let bad_member = (keys & !strings) | (keys.next_beyond(gap, &mut self.key) ^ colons);

        let mismatched = closers & (curly ^ in_object);
        (misplaced | bad_member | mismatched, keys)
    }
}
