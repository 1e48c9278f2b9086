//! Steers a [`Cursor`] through the objects of a message.
//!
//! It decides nothing: each member goes to the [`Watcher`] methods that the blocks call too. The
//! keys that nearly every request has are named here, so that those methods fold to a few
//! instructions each.

use super::envelope::{self, ARGUMENTS, ID, JSONRPC, META, METHOD, PARAMS, TOOL_NAME, VERSION};
use super::findings::Findings;
use super::watch::{TOOL_ROOT, in_envelope};
use crate::json::{Cursor, Interest, KeyId, Kind, Meaning, Piece, Place, Watcher, look_up};

/// Each method takes an offset, and returns the one after what it read.
impl Findings<'_> {
    #[inline(always)]
    pub fn skim_message(&mut self, cursor: &mut Cursor<'_, '_>) -> Option<usize> {
        cursor.object(
            Place::TOP,
            0,
            #[inline(always)]
            |cursor, at| {
                if let Some(at) = key::<JSONRPC>(cursor, at) {
                    self.likely_string(cursor, in_envelope(JSONRPC), at)
                } else if let Some(at) = key::<ID>(cursor, at) {
                    self.any_value(cursor, in_envelope(ID), at)
                } else if let Some(at) = key::<METHOD>(cursor, at) {
                    self.likely_string(cursor, in_envelope(METHOD), at)
                } else if let Some(at) = key::<PARAMS>(cursor, at) {
                    self.likely_object(cursor, in_envelope(PARAMS), at, Self::skim_params)
                } else {
                    self.rare_member(cursor, Place::TOP, at)
                }
            },
        )
    }

    #[inline(never)]
    fn skim_params(&mut self, cursor: &mut Cursor<'_, '_>, at: usize) -> Option<usize> {
        cursor.object(
            in_envelope(PARAMS),
            at,
            #[inline(always)]
            |cursor, at| {
                if let Some(at) = key::<TOOL_NAME>(cursor, at) {
                    self.likely_string(cursor, in_envelope(TOOL_NAME), at)
                } else if let Some(at) = key::<ARGUMENTS>(cursor, at) {
                    self.likely_object(cursor, in_envelope(ARGUMENTS), at, Self::skim_arguments)
                } else if let Some(at) = key::<META>(cursor, at) {
                    self.likely_object(cursor, in_envelope(META), at, Self::skim_meta)
                } else {
                    self.rare_member(cursor, in_envelope(PARAMS), at)
                }
            },
        )
    }

    #[inline(never)]
    fn skim_meta(&mut self, cursor: &mut Cursor<'_, '_>, at: usize) -> Option<usize> {
        cursor.object(
            in_envelope(META),
            at,
            #[inline(always)]
            |cursor, at| {
                if let Some(at) = key::<VERSION>(cursor, at) {
                    self.likely_string(cursor, in_envelope(VERSION), at)
                } else if let Some(at) = cursor.known_key(CLIENT_INFO, at).or_else(
                    #[inline(always)]
                    || cursor.known_key(CAPABILITIES, at),
                ) {
                    cursor.skip(at)
                } else {
                    self.rare_member(cursor, in_envelope(META), at)
                }
            },
        )
    }

    #[inline(never)]
    fn skim_arguments(&mut self, cursor: &mut Cursor<'_, '_>, at: usize) -> Option<usize> {
        cursor.object(
            TOOL_ROOT,
            at,
            #[inline(always)]
            |cursor, at| self.any_member(cursor, TOOL_ROOT, at),
        )
    }

    #[inline(never)]
    fn rare_member(
        &mut self,
        cursor: &mut Cursor<'_, '_>,
        object: Place,
        at: usize,
    ) -> Option<usize> {
        self.any_member(cursor, object, at)
    }

    #[inline(always)]
    fn any_member(
        &mut self,
        cursor: &mut Cursor<'_, '_>,
        object: Place,
        at: usize,
    ) -> Option<usize> {
        let (key, at) = cursor.key(at)?;
        match look_up(object, Some(key), key, self) {
            Some(place) => self.likely_string(cursor, place, at),
            None => cursor.skip(at),
        }
    }

    #[inline(always)]
    fn likely_string(
        &mut self,
        cursor: &mut Cursor<'_, '_>,
        place: Place,
        at: usize,
    ) -> Option<usize> {
        let Some(start) = cursor.tokens.punctuation(b'"', at) else {
            return self.rare_value(cursor, place, at);
        };
        let (text, end) = cursor.tokens.string(start)?;
        self.report(place, Kind::String, text);
        Some(end)
    }

    #[inline(always)]
    fn likely_object(
        &mut self,
        cursor: &mut Cursor<'_, '_>,
        place: Place,
        at: usize,
        members: impl FnOnce(&mut Self, &mut Cursor<'_, '_>, usize) -> Option<usize>,
    ) -> Option<usize> {
        let (b'{', brace) = cursor.tokens.next(at) else {
            return self.rare_value(cursor, place, at);
        };
        match self.member(place, Kind::Object, None) {
            Interest::Enter(_) => members(self, cursor, brace),
            _ => cursor.skip(at),
        }
    }

    #[inline(never)]
    fn rare_value(
        &mut self,
        cursor: &mut Cursor<'_, '_>,
        place: Place,
        at: usize,
    ) -> Option<usize> {
        self.any_value(cursor, place, at)
    }

    /// The members of an object that the watcher enters here are left to the blocks.
    #[inline(always)]
    fn any_value(&mut self, cursor: &mut Cursor<'_, '_>, place: Place, at: usize) -> Option<usize> {
        let (first, start) = cursor.tokens.next(at);
        let kind = Kind::starting_with(first);
        let (text, end) = match kind {
            Kind::Object | Kind::Array => {
                let Interest::Enter(object) = self.member(place, kind, None) else {
                    return cursor.skip(at);
                };
                cursor.enter(object, start);
                return None;
            }
            Kind::String => cursor.tokens.string(start + 1)?,
            _ => cursor.tokens.scalar(start)?,
        };
        self.report(place, kind, text);
        Some(end)
    }

    #[inline(always)]
    fn report(&mut self, place: Place, kind: Kind, text: &[u8]) {
        if let Interest::Read = self.member(place, kind, Some(text)) {
            self.read_whole(text);
        }
    }

    #[inline(never)]
    fn read_whole(&mut self, raw: &[u8]) {
        self.piece(Piece { raw, meaning: Meaning::Literal });
        self.end();
    }
}

/// The other keys that the specification puts in each request's `_meta`. They decide nothing.
const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

#[inline(always)]
fn key<const KEY: KeyId>(cursor: &Cursor<'_, '_>, at: usize) -> Option<usize> {
    let name = const { envelope::name(KEY) };
    if Some(cursor.tokens.byte(at)) == name.bytes().next() {
        cursor.known_key(name, at)
    } else {
        None
    }
}
