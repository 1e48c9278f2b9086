//! Runs a block through each check that it needs, and names the first error.

use fearless_simd::prelude::*;

use super::grammar::{Grammar, TokenStarts};
use super::mask::{Marks, Mask, MaskOps};
use super::nesting::Nesting;
use super::outline::Outline;
use super::planes::Planes;
use super::scalars::Scalars;
use super::strings::{self, Quotes, Strings};
use super::utf8::Utf8;
use super::{Block, Error, ErrorKind, Flaw, next_block};

const BYTE_ORDER_MARK: &[u8; 3] = b"\xef\xbb\xbf";

pub struct Validator {
    utf8: Utf8,
    strings: Strings,
    scalars: Scalars,
    nesting: Nesting,
    grammar: Grammar,
    /// Whether the last block ended inside a string, and the next is worth trying to skip.
    expects_text: bool,
}

impl Validator {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            utf8: Utf8::default(),
            strings: Strings::default(),
            scalars: Scalars::default(),
            nesting: Nesting::new(),
            grammar: Grammar::new(),
            expects_text: false,
        }
    }

    /// Makes the first block go on from the end of a token, inside `depth` objects.
    #[inline(always)]
    pub fn start_after(&mut self, last_byte: u8, depth: usize) {
        self.nesting.start_in_objects(depth);
        self.grammar.start_after(last_byte);
    }

    /// Moves past the blocks that only go on with a string of prose, if those are likely. That
    /// takes a fraction of the work of [`check`](Self::check).
    #[inline(always)]
    pub fn skip_text<'t, S: Simd>(&mut self, simd: S, mut text: &'t [u8]) -> &'t [u8] {
        if !self.expects_text {
            return text;
        }
        if !self.utf8.is_pending() {
            while let Some((window, _, after)) = next_block(text)
                && strings::is_plain(simd, window)
            {
                text = after;
            }
        }
        while let Some((window, block, after)) = next_block(text)
            && strings::is_prose(simd, window)
            && self.utf8.accepts(simd, block)
        {
            text = after;
        }
        text
    }

    /// Whether the blocks so far hold one whole value. No scalar may be open.
    pub fn is_complete(&self) -> bool {
        self.nesting.depth() == 0 && !self.strings.is_open() && !self.grammar.expects_value()
    }

    /// Checks the block at `offset`. `visit` gets its outline, if it is valid and has tokens.
    #[inline(always)]
    pub fn check<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        offset: u64,
        visit: impl FnOnce(&Outline),
    ) -> Result<(), Error> {
        let bytes = Planes::of(simd, block);
        let has_utf8 = bytes.bit(7).any() | self.utf8.is_pending();
        let bad_utf8 = (has_utf8 && !self.utf8.accepts(simd, block))
            .then(|| (ErrorKind::Utf8, self.utf8.first_error(block)));
        let Quotes { quotes, has_escapes, errors: bad_escapes } = self.strings.quotes(simd, &bytes);

        if self.strings.is_open() && !quotes.any() {
            // Escapes are dense in code, but rare in text beyond ASCII.
            self.expects_text = (has_utf8 | !has_escapes) & !self.strings.is_pending();
            let flagged = [bad_escapes | bytes.controls(), Mask::splat(simd, 0)];
            return first_error(offset, bad_utf8, flagged, None);
        }
        self.expects_text = false;

        let inside = self.strings.inside(quotes);
        let bad_text = bad_escapes | (bytes.controls() & inside);
        let mut outside = !(inside | quotes);
        if has_utf8 && offset == 0 && block.starts_with(BYTE_ORDER_MARK) {
            outside &= Mask::load_array(simd, [!0b111, !0, !0, !0]);
        }
        let (tokens, bad_scalars) = self.tokens(&bytes, quotes & inside, outside);

        let depth_at_start = self.nesting.depth();
        let TokenStarts { openers, closers, commas, .. } = tokens;
        let levels = self.nesting.follow(block, openers | closers, commas);
        let (bad_order, keys) = self.grammar.check(&tokens, levels.in_object);

        first_error(offset, bad_utf8, [bad_text, bad_scalars | bad_order], levels.error)?;
        let (keys, openers, closers) = (keys.to_array(), openers.to_array(), closers.to_array());
        visit(&Outline { keys, openers, closers, depth_at_start, shallowest: levels.shallowest });
        Ok(())
    }

    /// Sorts the bytes `outside` strings into tokens. Also returns the errors in scalars.
    #[inline(always)]
    fn tokens<S: Simd>(
        &mut self,
        bytes: &Planes<S>,
        strings: Mask<S>,
        outside: Mask<S>,
    ) -> (TokenStarts<S>, Mask<S>) {
        let openers = outside & bytes.either_case(b'{');
        let closers = outside & bytes.either_case(b'}');
        let colons = outside & bytes.byte(b':');
        let commas = outside & bytes.byte(b',');
        let spaces = bytes.byte(b' ') | bytes.byte(b'\t') | bytes.byte(b'\n') | bytes.byte(b'\r');

        let in_scalar = outside & !(openers | closers | colons | commas | spaces);
        let scalars = self.scalars.starts(in_scalar);
        let errors = self.scalars.errors(bytes, in_scalar, scalars);
        (
            TokenStarts { openers, closers, curly: bytes.bit(5), colons, commas, strings, scalars },
            errors,
        )
    }
}

/// Marks only move forward, so the first flagged byte is right even if later ones are not.
#[inline(always)]
fn first_error<S: Simd>(
    offset: u64,
    utf8: Option<Flaw>,
    [text, syntax]: [Mask<S>; 2],
    nesting: Option<Flaw>,
) -> Result<(), Error> {
    if !(text | syntax).any() && utf8.is_none() && nesting.is_none() {
        return Ok(());
    }
    earliest(
        offset,
        [
            utf8,
            first(ErrorKind::String, text.to_array()),
            first(ErrorKind::Syntax, syntax.to_array()),
            nesting,
        ],
    )
}

#[cold]
fn first(kind: ErrorKind, flagged: [u64; 4]) -> Option<Flaw> {
    Some((kind, Marks::of(&flagged).next()?.into()))
}

#[cold]
fn earliest(block_offset: u64, flaws: [Option<Flaw>; 4]) -> Result<(), Error> {
    match flaws.into_iter().flatten().min_by_key(|&(_, offset)| offset) {
        Some((kind, offset)) => Err(Error { kind, offset: block_offset + offset as u64 }),
        None => Ok(()),
    }
}
