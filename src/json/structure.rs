//! The reader's loop: brackets, punctuation, and the tokens that need no second look.
//!
//! The loop has a stage for each thing that can come [`Next`], in the order of a member, so one
//! stage runs into the next without a jump, and yet the loop can be resumed at any of them. A stage
//! that meets anything unusual leaves the loop without taking it.

use fearless_simd::{prelude::*, u8x64};

use super::found::{Entry, GRAFT, Kind, Span, is_taken, note};
use super::keys::{KeyTree, Member};
use super::position::{ARRAY, Level, Next, PATIENCE, Position, Stack, UNWATCHED_OBJECT};
use super::skip;
use super::window::Window;

/// The keys to watch.
pub struct Trees<'a> {
    /// The first tree, and the one under [`GRAFT`].
    pub both: [KeyTree<'a>; 2],
    /// The level inside [`GRAFT`], once its tree has been chosen.
    pub graft: Option<Level>,
}

impl<'a> Trees<'a> {
    #[inline]
    pub fn at(&self, level: Level) -> &KeyTree<'a> {
        &self.both[usize::from(usize::from(level) >= GRAFT)]
    }
}

pub struct Structure<'s, 'a> {
    pub window: Window<'s>,
    pub stack: &'s mut Stack,
    pub entries: &'s mut [Entry],
    pub trees: &'s Trees<'a>,
    pub position: Position,
    pub at: usize,
    pub skips_scalars: bool,
}

impl Structure<'_, '_> {
    /// Reads on to the first byte that is not white space and that no stage takes.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S) {
        loop {
            while self.item(simd).is_some() {}
            let stuck_at = self.at;
            self.at = self.window.after_spaces(stuck_at);
            if self.at == stuck_at {
                return;
            }
        }
    }

    #[inline(always)]
    fn item<S: Simd>(&mut self, simd: S) -> Option<()> {
        if self.position.next == Next::Key {
            self.key(simd)?;
        }
        if self.position.next == Next::Colon {
            self.take(b':')?;
            self.position.next = Next::Value;
            self.take(b' ');
        }
        if self.position.next == Next::Value {
            self.value(simd)?;
        }
        if self.position.next == Next::FirstItem {
            match self.window.byte(self.at) {
                ..=b' ' => return None,
                b'}' | b']' => self.position.next = Next::Separator,
                _ => {
                    self.start_item();
                    return Some(());
                }
            }
        }
        self.separator()
    }

    #[inline(always)]
    fn key<S: Simd>(&mut self, simd: S) -> Option<()> {
        let (window, level, start) = (self.window, self.position.level, self.at + 1);
        (window.byte(self.at) == b'"').then_some(())?;
        let end = skip::plain_string(window, start)?;
        let mut member = Member::UNWATCHED;
        if level != UNWATCHED_OBJECT {
            let text = u8x64::load_array_ref(simd, window.bytes(start));
            let ends = [window.byte(start), window.byte(end - 1)];
            member = self.trees.at(level).find_plain(level.into(), text, ends, end - start)?;
            if member.slot != 0 && is_taken(self.entries, member.slot.into()) {
                return None;
            }
            self.position.patience = PATIENCE;
        }
        (self.at, self.position.member, self.position.next) = (end + 1, member, Next::Colon);
        Some(())
    }

    #[inline(always)]
    fn value<S: Simd>(&mut self, simd: S) -> Option<()> {
        let (start, slot) = (self.at, self.position.member.slot.into());
        let first = self.window.byte(start);
        if first == b'"' {
            let end = skip::plain_string(self.window, start + 1)?;
            note(self.entries, slot, Kind::Plain, Span::new(start + 1, end - start - 1));
            (self.at, self.position.next) = (end + 1, Next::Separator);
        } else if first == b'{' {
            let inside = self.position.member.inside;
            let level = if usize::from(inside) == GRAFT { self.trees.graft? } else { inside };
            self.open(level, Kind::Object)?;
        } else if first == b'[' {
            self.open(ARRAY, Kind::Array)?;
        } else {
            (self.skips_scalars && first > b' ').then_some(())?;
            let (kind, len) = skip::scalar(simd, self.window.bytes(start))?;
            note(self.entries, slot, kind, Span::new(start, len));
            (self.at, self.position.next) = (start + len, Next::Separator);
        }
        Some(())
    }

    #[inline(always)]
    fn open(&mut self, level: Level, kind: Kind) -> Option<()> {
        self.position.open(self.stack, level)?;
        note(self.entries, self.position.member.slot.into(), kind, Span::default());
        (self.at, self.position.next) = (self.at + 1, Next::FirstItem);
        Some(())
    }

    /// Takes any closing brackets, and the comma after them.
    #[inline(always)]
    fn separator(&mut self) -> Option<()> {
        loop {
            match (self.window.byte(self.at), self.position.level) {
                (b',', ..=ARRAY) => break,
                (b'}', ..ARRAY) | (b']', ARRAY) => self.position.close(self.stack),
                _ => return None,
            }
            self.at += 1;
        }
        self.position.patience = self.position.patience.checked_sub(1)?;
        self.at += 1;
        self.take(b' ');
        self.start_item();
        Some(())
    }

    #[inline(always)]
    fn start_item(&mut self) {
        if self.position.level == ARRAY {
            (self.position.member, self.position.next) = (Member::UNWATCHED, Next::Value);
        } else {
            self.position.next = Next::Key;
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> Option<()> {
        (self.window.byte(self.at) == byte).then(|| self.at += 1)
    }
}
