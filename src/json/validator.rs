//! Runs a block through each check that it needs, and names the first error.

use fearless_simd::prelude::*;

use super::grammar::{Grammar, Tokens};
use super::mask::{Mask, MaskOps};
use super::nesting::Nesting;
use super::planes::Planes;
use super::scalars::Scalars;
use super::strings::{Quotes, Strings};
use super::utf8::Utf8;
use super::{Block, Error, ErrorKind};

const BYTE_ORDER_MARK: &[u8; 3] = b"\xef\xbb\xbf";

pub struct Validator {
    utf8: Utf8,
    strings: Strings,
    scalars: Scalars,
    nesting: Nesting,
    grammar: Grammar,
    in_plain_text: bool,
}

/// Where the keys of a valid block are, and what it takes to tell their depth.
pub struct Outline<S: Simd> {
    pub keys: Mask<S>,
    pub openers: Mask<S>,
    pub closers: Mask<S>,
    pub depth_at_start: usize,
    pub shallowest: usize,
}

impl Validator {
    #[inline]
    pub fn new() -> Self {
        Self {
            utf8: Utf8::default(),
            strings: Strings::default(),
            scalars: Scalars::default(),
            nesting: Nesting::default(),
            grammar: Grammar::new(),
            in_plain_text: false,
        }
    }

    /// Whether the last block was plain text inside a string. More of that changes nothing.
    #[inline(always)]
    pub fn in_plain_text(&self) -> bool {
        self.in_plain_text
    }

    /// Whether the blocks so far hold one whole value. They must end in a space.
    pub fn is_complete(&self) -> bool {
        self.nesting.depth() == 0 && !self.strings.is_open() && !self.grammar.expects_value()
    }

    /// Checks the block at `offset`. One that is all inside a string has no outline.
    #[inline(always)]
    pub fn check<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        offset: u64,
    ) -> Result<Option<Outline<S>>, Error> {
        let none = Mask::splat(simd, 0);
        let bytes = Planes::of(simd, block);
        let has_utf8 = bytes.bit(7).any() | self.utf8.is_pending();
        let bad_utf8 = if has_utf8 { self.utf8.errors(&bytes) } else { none };
        let Quotes { quotes, has_escapes, errors: bad_escapes } = self.strings.quotes(simd, &bytes);

        if self.strings.is_open() && !quotes.any() {
            self.in_plain_text = !(has_utf8 | has_escapes);
            let bad_text = bad_escapes | bytes.controls();
            return first_error(offset, [bad_utf8, bad_text, none], None).map(|()| None);
        }
        self.in_plain_text = false;

        let inside = self.strings.inside(quotes);
        let bad_text = bad_escapes | (bytes.controls() & inside);
        let mut outside = !(inside | quotes);
        if has_utf8 && offset == 0 && block.starts_with(BYTE_ORDER_MARK) {
            outside &= Mask::load_array(simd, [!0b111, !0, !0, !0]);
        }
        let (tokens, bad_scalars) = self.tokens(&bytes, quotes & inside, outside);

        let depth_at_start = self.nesting.depth();
        let Tokens { openers, closers, curly, .. } = tokens;
        let levels = self.nesting.follow(openers | closers, openers, curly);
        let (bad_order, keys) = self.grammar.check(&tokens, &levels);

        first_error(offset, [bad_utf8, bad_text, bad_scalars | bad_order], levels.too_deep)?;
        Ok(Some(Outline { keys, openers, closers, depth_at_start, shallowest: levels.shallowest }))
    }

    /// Sorts the bytes `outside` strings into tokens. Also returns the errors in scalars.
    #[inline(always)]
    fn tokens<S: Simd>(
        &mut self,
        bytes: &Planes<S>,
        strings: Mask<S>,
        outside: Mask<S>,
    ) -> (Tokens<S>, Mask<S>) {
        let openers = outside & bytes.either_case(b'{');
        let closers = outside & bytes.either_case(b'}');
        let colons = outside & bytes.byte(b':');
        let commas = outside & bytes.byte(b',');
        let spaces = bytes.byte(b' ') | bytes.byte(b'\t') | bytes.byte(b'\n') | bytes.byte(b'\r');

        let in_scalar = outside & !(openers | closers | colons | commas | spaces);
        let scalars = self.scalars.starts(in_scalar);
        let errors = self.scalars.errors(bytes, in_scalar, scalars);
        (Tokens { openers, closers, curly: bytes.bit(5), colons, commas, strings, scalars }, errors)
    }
}

/// Marks only move forward, so the first flagged byte is right even if later ones are not.
#[inline(always)]
fn first_error<S: Simd>(
    offset: u64,
    flagged: [Mask<S>; 3],
    too_deep: Option<usize>,
) -> Result<(), Error> {
    let [utf8, text, syntax] = flagged;
    if !(utf8 | text | syntax).any() && too_deep.is_none() {
        return Ok(());
    }
    earliest(
        offset,
        [
            (ErrorKind::Utf8, utf8.first()),
            (ErrorKind::String, text.first()),
            (ErrorKind::Syntax, syntax.first()),
            (ErrorKind::TooDeep, too_deep),
        ],
    )
}

#[cold]
fn earliest(block_offset: u64, candidates: [(ErrorKind, Option<usize>); 4]) -> Result<(), Error> {
    candidates
        .into_iter()
        .filter_map(|(kind, offset)| Some(Error { kind, offset: block_offset + offset? as u64 }))
        .min_by_key(|error| error.offset)
        .map_or(Ok(()), Err)
}
