//! Reads a token that the loop has left: in place, and over as many chunks as it takes.

use arrayvec::ArrayVec;

use super::draft::Draft;
use super::found::Kind;
use super::number::Number;
use super::string::{Character, MAX_CHARACTER_LEN, character};
use super::{Error, ErrorKind, skip};
use crate::backend::{Accelerator, Backend};

/// The start of a character that a chunk has cut.
type Cut = ArrayVec<u8, MAX_CHARACTER_LEN>;

/// The offset after a token and its kind, unless the chunk ends first.
type Ending = Result<Option<(usize, Kind)>, Error>;

/// A token that has begun.
pub enum Token {
    String(Cut),
    Number(Number),
    /// With the bytes that it still lacks. A byte order mark is a word of no kind.
    Word(Kind, &'static [u8]),
}

/// Where a token's text goes.
pub struct Output<'o> {
    pub draft: &'o mut Draft,
    pub space: &'o mut [u8],
    /// Whether escapes stay as they are.
    pub is_verbatim: bool,
}

impl Token {
    /// The scalar that starts with this byte, if it is any.
    pub fn scalar(first: u8) -> Self {
        match first {
            b't' => Self::Word(Kind::Boolean, b"true"),
            b'f' => Self::Word(Kind::Boolean, b"false"),
            b'n' => Self::Word(Kind::Null, b"null"),
            _ => Self::Number(Number::Start),
        }
    }

    /// Reads on from `at`.
    #[inline(always)]
    pub fn read(
        &mut self,
        backend: Backend,
        chunk: &[u8],
        at: usize,
        output: Output<'_>,
    ) -> Ending {
        let text = chunk.get(at..).unwrap_or_default();
        let (len, kind) = match self {
            Self::String(cut) => return read_string(backend, chunk, at, cut, output),
            Self::Number(number) => (number.read(text), number.is_whole().then_some(Kind::Number)),
            Self::Word(kind, lacking) => {
                let len = lacking.iter().zip(text).take_while(|(a, b)| a == b).count();
                *lacking = lacking.get(len..).unwrap_or_default();
                (len, lacking.is_empty().then_some(*kind))
            }
        };
        if output.draft.wants_more() {
            output.draft.push(text, len, output.space);
        }
        if len == text.len() {
            return Ok(None);
        }
        kind.map(|kind| Some((at + len, kind))).ok_or(ErrorKind::Syntax.at(at + len))
    }

    /// Its kind, if it is whole without any more text.
    pub fn kind_at_end(&self) -> Option<Kind> {
        match self {
            Self::Number(number) if number.is_whole() => Some(Kind::Number),
            Self::Word(kind, []) => Some(*kind),
            _ => None,
        }
    }
}

#[inline(always)]
fn read_string(
    backend: Backend,
    chunk: &[u8],
    mut at: usize,
    cut: &mut Cut,
    mut output: Output<'_>,
) -> Ending {
    if !cut.is_empty() {
        let Some(len) = mend(cut, chunk, &mut output)? else { return Ok(None) };
        at += len;
    }
    loop {
        if !output.draft.wants_more() {
            at = skip::text(backend, chunk, at);
        }
        let text = chunk.get(at..).unwrap_or_default();
        match character(text).map_err(|error| error.moved_by(at as u64))? {
            Character::ClosingQuote => return Ok(Some((at + 1, Kind::String))),
            Character::Cut => {
                _ = text.iter().try_for_each(|&byte| cut.try_push(byte));
                return Ok(None);
            }
            Character::Literal(1) if backend.uses(Accelerator::Tokens) => {
                at += output.add(Character::Literal(skip::plain_len(text).max(1)), text);
            }
            whole => at += output.add(whole, text),
        }
    }
}

/// Completes a cut character from the start of the next chunk. Returns how many bytes that takes,
/// unless the chunk has too few.
#[inline(never)]
fn mend(cut: &mut Cut, chunk: &[u8], output: &mut Output<'_>) -> Result<Option<usize>, Error> {
    let held = cut.len();
    _ = chunk.iter().try_for_each(|&byte| cut.try_push(byte));
    let whole = match character(cut).map_err(|error| error.kind.at(error.offset as usize - held))? {
        Character::Cut => return Ok(None),
        whole => whole,
    };
    let len = output.add(whole, cut);
    cut.clear();
    Ok(Some(len - held))
}

impl Output<'_> {
    /// Takes the character that `text` starts with, and returns its length.
    #[inline(always)]
    fn add(&mut self, character: Character, text: &[u8]) -> usize {
        let (Character::Literal(len) | Character::Escape(len, _)) = character else { return 0 };
        match character {
            _ if !self.draft.wants_more() => {}
            Character::Escape(_, unit) if !self.is_verbatim => {
                self.draft.push_escape(unit, self.space)
            }
            _ => self.draft.push(text, len, self.space),
        }
        len
    }
}
