//! Runs a block through each check that it needs, and names the first error.

use fearless_simd::prelude::*;

use super::grammar::{Grammar, Tokens};
use super::mask::{Mask, MaskOps};
use super::nesting::Nesting;
use super::outline::Outline;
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

    /// Makes the first block go on from the end of a token, inside `depth` objects.
    #[inline(always)]
    pub fn start_after(&mut self, last_byte: u8, depth: usize) {
        self.nesting.start_in_objects(depth);
        self.grammar.start_after(last_byte);
    }

    /// Whether the last block was plain text inside a string. More of that changes nothing.
    #[inline(always)]
    pub fn in_plain_text(&self) -> bool {
        self.in_plain_text
    }

    /// Whether the blocks so far hold one whole value. No scalar may be open.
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
    ) -> Result<Option<Outline>, Error> {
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
        let Tokens { openers, closers, commas, .. } = tokens;
        let levels = self.nesting.follow(block, openers | closers, commas);
        let (bad_order, keys) = self.grammar.check(&tokens, levels.in_object);

        first_error(offset, [bad_utf8, bad_text, bad_scalars | bad_order], levels.error)?;
        let (keys, openers, closers) = (keys.to_array(), openers.to_array(), closers.to_array());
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
    nesting: Option<(ErrorKind, usize)>,
) -> Result<(), Error> {
    let [utf8, text, syntax] = flagged;
    if !(utf8 | text | syntax).any() && nesting.is_none() {
        return Ok(());
    }
    earliest(offset, [utf8.to_array(), text.to_array(), syntax.to_array()], nesting)
}

#[cold]
fn earliest(
    block_offset: u64,
    flagged: [[u64; 4]; 3],
    nesting: Option<(ErrorKind, usize)>,
) -> Result<(), Error> {
    let first = |words: [u64; 4]| {
        let (index, word) = words.into_iter().enumerate().find(|&(_, word)| word != 0)?;
        Some(index * 64 + word.trailing_zeros() as usize)
    };
    let kinds = [ErrorKind::Utf8, ErrorKind::String, ErrorKind::Syntax].into_iter().zip(flagged);
    let errors = kinds.filter_map(|(kind, words)| Some((kind, first(words)?))).chain(nesting);
    match errors.min_by_key(|&(_, offset)| offset) {
        Some((kind, offset)) => Err(Error { kind, offset: block_offset + offset as u64 }),
        None => Ok(()),
    }
}
