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

use super::mask::{Mask, MaskOps};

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

/// `in_object` has the bytes that are directly in an object.
#[inline(always)]
pub fn errors<S: Simd>(tokens: &Tokens<S>, in_object: Mask<S>) -> Mask<S> {
    let &Tokens { openers, closers, curly, colons, commas, strings, scalars } = tokens;
    let values = strings | scalars | openers;
    let gap = !(values | colons | commas | closers);

    // A value must follow a colon or a comma, and may follow an opener. It stands nowhere else.
    let required = (colons | commas).next_beyond(gap);
    let items = (openers | commas).next_beyond(gap) & !closers;
    let misplaced = values ^ (required | items);

    // An object's item starts with a key: a string that a colon follows. No other has a colon.
    let keys = items & in_object;
    let bad_member = (keys & !strings) | (keys.next_beyond(gap) ^ colons);

    let mismatched = closers & (curly ^ in_object);
    misplaced | bad_member | mismatched
}
