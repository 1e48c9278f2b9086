//! The types that an annotated property may have.

/// The declared type of an annotated property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamType {
    /// `"type": "string"`
    String,
    /// `"type": "integer"`
    Integer,
    /// `"type": "boolean"`
    Boolean,
    /// All three are allowed, so the argument's own decides.
    Any,
}

/// The set of types that a property's schema allows, of the three that a header can carry.
///
/// An argument of another type passes only if the set has exactly one member, and the argument's
/// text is the canonical form of that type. Null always passes, as an absent value.
///
/// ```
/// use mcp_header_guard::{ParamType, ParamTypes};
///
/// const ID: ParamTypes = ParamTypes::of(ParamType::String).union(ParamTypes::of(ParamType::Integer));
/// assert!(ID.contains(ParamType::Integer) && !ID.contains(ParamType::Boolean));
/// assert_eq!(ID.intersection(ParamTypes::of(ParamType::Boolean)), ParamTypes::NONE);
/// ```
#[derive(Clone, Copy, Debug, Eq)]
pub struct ParamTypes(pub(super) u8);

/// Set beside a string's bit unless an `enum` or a `const` rules out the string `null`. The Python
/// server reads that as null for an optional enumeration. It is no type, so comparisons ignore it.
const NULL_TEXT: u8 = 0b1000;

impl PartialEq for ParamTypes {
    fn eq(&self, other: &Self) -> bool {
        self.0 | NULL_TEXT == other.0 | NULL_TEXT
    }
}

impl ParamTypes {
    /// No type that a header can carry, as for `"type": "object"`.
    pub const NONE: Self = Self(0);

    /// A string, an integer or a boolean.
    pub const ALL: Self = Self(0b111 | NULL_TEXT);

    /// The set of one type, or [`ALL`](Self::ALL) for [`Any`](ParamType::Any).
    pub const fn of(member: ParamType) -> Self {
        match member {
            ParamType::String => Self(0b001 | NULL_TEXT),
            ParamType::Integer => Self(0b010),
            ParamType::Boolean => Self(0b100),
            ParamType::Any => Self::ALL,
        }
    }

    /// The types that either set has, as under `anyOf`.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The types that both sets have, as under `allOf`.
    #[must_use]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether it has this type, or all three for [`Any`](ParamType::Any).
    pub const fn contains(self, member: ParamType) -> bool {
        Self::of(member).0 & !self.0 & !NULL_TEXT == 0
    }

    /// The set for a schema that allows just this string.
    #[cfg(feature = "std")]
    pub(crate) fn of_string(text: &[u8]) -> Self {
        let string = Self::of(ParamType::String);
        if is_null_text(text) { string } else { Self(string.0 & !NULL_TEXT) }
    }

    /// Whether the schema rules out this string, and a server might read it as null.
    #[inline]
    pub(crate) fn forbids_as_null(self, text: &[u8]) -> bool {
        self.0 & NULL_TEXT == 0 && is_null_text(text)
    }

    /// The type that an argument of type `own` is judged as: its own if that is allowed, or else
    /// the only one that is. With several, servers differ in which they coerce it to.
    #[inline]
    pub(crate) fn reading_of(self, own: ParamType) -> Option<ParamType> {
        if self.contains(own) {
            return Some(own);
        }
        [ParamType::String, ParamType::Integer, ParamType::Boolean]
            .into_iter()
            .find(|&only| self == Self::of(only))
    }
}

#[inline]
fn is_null_text(text: &[u8]) -> bool {
    text.trim_ascii() == b"null"
}
