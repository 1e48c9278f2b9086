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
use super::nesting::Levels;

/// The first byte of each token of a block, by kind.
pub struct Tokens<S: Simd> {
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
    separator: Carry,
    opener: Carry,
    before_key: Carry,
    key: Carry,
}

impl Grammar {
    /// A text must start with a value, as if it followed a separator.
    pub fn new() -> Self {
        let clear = Carry::default();
        Self { separator: Carry::SET, opener: clear, before_key: clear, key: clear }
    }

    #[inline(always)]
    pub fn expects_value(&self) -> bool {
        self.separator.is_set()
    }

    /// Returns the errors, and the opening quote of each key.
    #[inline(always)]
    pub fn check<S: Simd>(&mut self, tokens: &Tokens<S>, levels: &Levels<S>) -> (Mask<S>, Mask<S>) {
        let &Tokens { openers, closers, curly, colons, commas, strings, scalars } = tokens;
        let separators = colons | commas;
        let values = strings | scalars | openers;
        let gap = !(values | separators | closers);

        // A value follows a separator, and may follow an opener. It stands nowhere else.
        let after_separator = separators.next_beyond(gap, &mut self.separator);
        let after_opener = openers.next_beyond(gap, &mut self.opener);
        let misplaced = values ^ (after_separator | (after_opener & !closers));

        // In an object, that value is a key: a string that a colon follows. No other has a colon.
        let before_key = (openers & curly) | (commas & levels.in_object);
        let keys = before_key.next_beyond(gap, &mut self.before_key) & !closers;
        let bad_member = (keys & !strings) | (keys.next_beyond(gap, &mut self.key) ^ colons);

        let mismatched = closers & (curly ^ levels.in_object);
        let unenclosed = (closers | commas) & levels.top_level;
        (misplaced | bad_member | mismatched | unenclosed, keys)
    }
}
