//! Compares a value to its mirror as it streams by, or derives the mirror from it.

use arrayvec::ArrayVec;

use super::mirror::{Body, Mirror, Source, Unfit};
use super::mirrors::Slot;
use super::storage::Arena;
use super::{encoding, integer};
use crate::header::trim;
use crate::json::{Kind, Meaning, Piece};
use crate::limits::{EXCERPT_LEN, MAX_VALUE_LEN};
use crate::words::is_printable;
use crate::{ParamType, ParamTypes};

/// The start of a value. One byte more than a message shows tells that there was more.
pub type Excerpt = ArrayVec<u8, { EXCERPT_LEN + 1 }>;

/// What a mirror takes of the body.
#[derive(Clone, Copy)]
pub enum Form {
    /// Only a string that can stand in a header as it is.
    Literal,
    Encodable(ParamTypes),
}

/// What a value is read for.
#[derive(Clone, Copy)]
pub enum Target {
    Mirror(Slot),
    Id,
}

/// A value that is being read.
pub struct Reading {
    pub target: Target,
    pub kind: Kind,
    pub start: Excerpt,
    len: usize,
    is_equal: bool,
    unfit: Option<Unfit>,
    deriving: bool,
}

impl Reading {
    #[inline]
    pub fn new() -> Self {
        Self {
            target: Target::Id,
            kind: Kind::Null,
            start: Excerpt::new(),
            len: 0,
            is_equal: true,
            unfit: None,
            deriving: false,
        }
    }

    #[inline]
    pub fn restart(&mut self, target: Target, kind: Kind, deriving: bool) {
        (self.target, self.kind) = (target, kind);
        self.start.clear();
        (self.len, self.is_equal, self.unfit, self.deriving) = (0, true, None, deriving);
    }

    /// The value, if it is short enough to have been kept whole.
    pub fn text(&self) -> Option<&[u8]> {
        (self.unfit.is_none() && self.start.len() == self.len).then_some(&self.start)
    }

    /// Takes the next piece, and returns whether more of the value matters.
    pub fn push(&mut self, piece: Piece<'_>, expected: &[u8], arena: &mut Arena<'_>) -> bool {
        let mut encoded = [0; 4];
        let text = match piece.meaning {
            Meaning::Literal => piece.raw,
            Meaning::Escaped(character) => character.encode_utf8(&mut encoded).as_bytes(),
            Meaning::LoneSurrogate => {
                self.unfit = Some(Unfit::LoneSurrogate);
                return false;
            }
        };
        _ = self
            .start
            .try_extend_from_slice(text.get(..self.start.remaining_capacity()).unwrap_or(text));
        if self.len + text.len() > MAX_VALUE_LEN {
            self.unfit = Some(Unfit::TooLong);
            return false;
        }
        if self.deriving {
            arena.draft(self.len, text);
        } else {
            self.is_equal &= expected.get(self.len..).is_some_and(|rest| rest.starts_with(text));
        }
        self.len += text.len();
        true
    }

    /// Records in `mirror` how the whole value stands to it.
    pub fn settle<'a>(&self, form: Form, mirror: &mut Mirror<'a>, arena: &mut Arena<'a>) {
        let is_equal = match (self.unfit, form, self.kind) {
            (Some(unfit), ..) => Err(unfit),
            (_, Form::Encodable(types), Kind::Number) if types.contains(ParamType::Integer) => {
                self.settle_integer(mirror, arena)
            }
            (_, Form::Encodable(types), _) if !self.is_canonical(types) => {
                Err(self.wrong_type(types))
            }
            _ if self.deriving => derive(self.len, form, mirror, arena),
            _ => Ok(mirror.has_text() && self.is_equal && self.len == mirror.text.len()),
        };
        mirror.body = match is_equal {
            Ok(true) => Body::Equal,
            Ok(false) => Body::Different,
            Err(unfit) => Body::Unfit(unfit),
        };
    }

    /// Servers coerce a value of another type than declared, so its text must leave them no choice.
    fn is_canonical(&self, types: ParamTypes) -> bool {
        let own = match self.kind {
            Kind::String => ParamType::String,
            Kind::Number => ParamType::Integer,
            _ => ParamType::Boolean,
        };
        match (types.reading_of(own), own) {
            (None, _) => false,
            (Some(ParamType::Boolean), _) => matches!(&*self.start, b"true" | b"false"),
            (Some(ParamType::Integer), _) | (_, ParamType::Integer) => {
                integer::is_canonical(&self.start)
            }
            _ => true,
        }
    }

    fn wrong_type(&self, types: ParamTypes) -> Unfit {
        match self.kind {
            Kind::String
                if types == ParamTypes::of(ParamType::Integer)
                    && integer::is_out_of_range(&self.start) =>
            {
                Unfit::OutOfRange
            }
            Kind::String => Unfit::UnwantedString,
            _ => Unfit::UnwantedScalar,
        }
    }

    fn settle_integer<'a>(
        &self,
        mirror: &mut Mirror<'a>,
        arena: &mut Arena<'a>,
    ) -> Result<bool, Unfit> {
        let value = self.text().and_then(integer::from_json).ok_or_else(|| {
            if integer::is_out_of_range(&self.start) {
                Unfit::OutOfRange
            } else {
                Unfit::NoPlainInteger
            }
        })?;
        if self.deriving {
            let mut buffer = itoa::Buffer::new();
            let decimal = buffer.format(value).as_bytes();
            arena.draft(0, decimal);
            return derive(decimal.len(), Form::Literal, mirror, arena);
        }
        let sent = integer::from_header(mirror.text)
            .filter(|&(sent, _)| mirror.has_text() && sent == value);
        if let Some((_, canonical)) = sent {
            mirror.changed |= Some(canonical) != mirror.canonical();
            mirror.respelled = Some(canonical);
        }
        Ok(sent.is_some())
    }
}

/// Makes a mirror of the `len` bytes drafted in the arena.
fn derive<'a>(
    len: usize,
    form: Form,
    mirror: &mut Mirror<'a>,
    arena: &mut Arena<'a>,
) -> Result<bool, Unfit> {
    let text: &[u8] = arena.take(len).ok_or(Unfit::TooLong)?;
    let canonical = match form {
        Form::Literal if is_printable(text) && trim(text) == text => text,
        Form::Literal => return Err(Unfit::NotPrintable),
        Form::Encodable(_) if encoding::is_plain(text) => text,
        Form::Encodable(_) => encoding::encode(text, arena).ok_or(Unfit::TooLong)?,
    };
    *mirror =
        Mirror { respelled: Some(canonical), changed: true, ..Mirror::new(Source::Derived, text) };
    Ok(true)
}
