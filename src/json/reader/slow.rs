//! Finds the place of a [`Token`], which is a key or a value that the loop has left.

use super::Reader;
use crate::json::Error;
use crate::json::draft::Draft;
use crate::json::fold::fold_in;
use crate::json::found::{KeyFlaw, Kind, UNWATCHED};
use crate::json::keys::Match;
use crate::json::place::Place;
use crate::json::position::{Next, PATIENCE, Position};
use crate::json::token::{Output, Token};

impl Reader<'_> {
    pub(super) fn begin(&mut self, token: Token) {
        let Position { next, inside, value, .. } = self.position;
        let horizon = match next {
            Next::Key if inside.has_watched_keys() => self.limits.key_len + 1,
            Next::Value if value.slot() != UNWATCHED => self.limits.string_len + 1,
            _ => 0,
        };
        (self.token, self.draft) = (Some(token), Draft::up_to(horizon));
    }

    /// Reads to the end of the token or of the chunk, and returns the offset after that.
    #[inline(never)]
    pub(super) fn read_token(&mut self, chunk: &[u8], at: usize) -> Result<usize, Error> {
        let Some(token) = &mut self.token else { return Ok(at) };
        let is_key = self.position.next == Next::Key;
        let is_verbatim = !is_key && self.position.value.slot() == self.limits.verbatim;
        // A kept value stands between quotes.
        let space = self.found.split().1.get_mut(1..).unwrap_or_default();
        let output = Output { draft: &mut self.draft, space, is_verbatim };
        let Some((end, kind)) = token.read(self.backend, chunk, at, output)? else {
            return Ok(chunk.len());
        };
        self.token = None;
        match is_key {
            true => self.end_key(),
            false => self.end_value(kind),
        }
        Ok(end)
    }

    pub(super) fn end_value(&mut self, kind: Kind) {
        let kind = match kind {
            Kind::Absent => return,
            Kind::String if !self.draft.wants_more() => Kind::Overlong,
            Kind::String if self.draft.has_lone_surrogate() => Kind::Broken,
            other => other,
        };
        self.position.next = Next::Separator;
        if self.position.value.slot() != UNWATCHED {
            self.found.keep_value(self.position.value.slot(), kind, self.draft.len);
        }
    }

    fn end_key(&mut self) {
        (self.position.next, self.position.value) = (Next::Colon, Place::UNWATCHED);
        if !self.position.inside.has_watched_keys() {
            return;
        }
        self.position.patience = PATIENCE;
        match self.find_key() {
            Match::None | Match::Exact(Place::UNWATCHED) => {}
            Match::LookAlike(slot) => self.found.flag(slot, KeyFlaw::LookAlike),
            Match::Exact(key) if self.found.has(key.slot()) => {
                self.found.flag(key.slot(), KeyFlaw::Duplicate)
            }
            Match::Exact(key) => {
                self.position.value = key;
                if self.draft.has_escapes {
                    self.found.flag(key.slot(), KeyFlaw::Escaped);
                }
            }
        }
    }

    fn find_key(&mut self) -> Match {
        let (draft, object) = (self.draft, self.position.inside);
        let free = self.found.split().1.get_mut(1..).unwrap_or_default();
        let Some((name, space)) = free
            .get_mut(..2 * draft.horizon)
            .and_then(|free| free.split_at_mut_checked(draft.len.min(draft.horizon)))
        else {
            self.found.ran_out = true;
            return Match::None;
        };
        // A key past the horizon matters only if a NUL ends it early.
        let is_whole = draft.wants_more();
        let exact = (is_whole && !draft.has_lone_surrogate()).then_some(&*name);
        match fold_in(name, space) {
            Some(folded) if is_whole || name.contains(&0) => {
                self.trees.at(object).find(object, exact, folded)
            }
            _ => Match::None,
        }
    }
}
