//! Finds the watched members in the blocks and hands their values to a [`Watcher`].
//!
//! It visits keys only, and only those of objects that the watcher chose to enter. A block that
//! stays deeper than those costs one comparison.

use super::fold::KeyReader;
use super::outline::Outline;
use super::text::{self, Meaning, Piece};
use super::token::{Kind, Tokens};
use super::watcher::{Entered, Interest, Place, Watcher, look_up};
use super::{BLOCK, Window};

pub struct Walker<'a> {
    pub entered: Entered,
    /// What the end of the last block interrupted, and where in this block it goes on.
    pending: Option<(Task, usize)>,
    key: KeyReader<'a>,
}

#[derive(Clone, Copy)]
enum Task {
    FindTop,
    ReadKey(Place),
    FindValue(Place),
    ReadString,
    ReadScalar,
}

impl<'a> Walker<'a> {
    #[inline]
    pub fn new(key_space: &'a mut [u8]) -> Self {
        Self {
            entered: Entered::TOP,
            pending: Some((Task::FindTop, 0)),
            key: KeyReader::new(key_space),
        }
    }

    /// For a text whose start was skimmed.
    #[inline(always)]
    pub fn skip_top(&mut self) {
        self.pending = None;
    }

    pub fn take_key_space(&mut self) -> &'a mut [u8] {
        self.key.take_space()
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.pending.is_none()
    }

    #[inline(always)]
    pub fn visit_keys(&mut self, window: &Window, outline: &Outline, watcher: &mut impl Watcher) {
        if self.entered.reaches(outline.shallowest) {
            outline.for_each_key(
                #[inline(always)]
                |quote, depth| {
                    if let Some(object) = self.entered.next_key(depth) {
                        self.visit_key(window, usize::from(quote) + 1, object, watcher);
                    }
                },
            );
        }
    }

    #[inline(always)]
    fn visit_key(&mut self, window: &Window, at: usize, object: Place, watcher: &mut impl Watcher) {
        let Some((key, _)) = Tokens::of(window).string(at) else {
            self.key.start();
            return self.read_key(window, at, object, watcher);
        };
        if let Some(place) = look_up(object, Some(key), key, watcher) {
            self.find_value(window, at + key.len() + 1, place, watcher);
        }
    }

    /// Goes on with what the last block left. This one is not validated yet, but an error in it
    /// overrules whatever is read here.
    #[inline(never)]
    pub fn resume(&mut self, window: &Window, watcher: &mut impl Watcher) {
        match self.pending.take() {
            Some((Task::FindTop, _)) => self.find_top(window, watcher),
            Some((Task::ReadKey(object), at)) => self.read_key(window, at, object, watcher),
            Some((Task::FindValue(place), at)) => self.find_value(window, at, place, watcher),
            Some((Task::ReadString, at)) => self.read_string(window, at, watcher),
            Some((Task::ReadScalar, at)) => self.read_scalar(window, at, watcher),
            None => {}
        }
    }

    fn find_top(&mut self, window: &Window, watcher: &mut impl Watcher) {
        // In a valid block, only a byte order mark starts beyond ASCII.
        match window[..BLOCK].iter().find(|byte| byte.is_ascii_graphic()) {
            Some(&byte) => watcher.top(Kind::starting_with(byte)),
            None => self.suspend(Task::FindTop, BLOCK),
        }
    }

    #[inline(never)]
    fn read_key(
        &mut self,
        window: &Window,
        mut at: usize,
        object: Place,
        watcher: &mut impl Watcher,
    ) {
        loop {
            if at >= BLOCK {
                return self.suspend(Task::ReadKey(object), at);
            }
            match text::piece(window, at) {
                Some(piece) if self.key.push(piece) => at += piece.raw.len(),
                _ => break,
            }
        }
        // A key that was left early has no exact match, so `at` is its closing quote.
        if let Some((spelled, folded)) = self.key.key()
            && let Some(place) = look_up(object, spelled, folded, watcher)
        {
            if self.key.has_escape {
                watcher.escaped(place);
            }
            self.find_value(window, at + 1, place, watcher);
        }
    }

    #[inline(never)]
    fn find_value(
        &mut self,
        window: &Window,
        mut at: usize,
        place: Place,
        watcher: &mut impl Watcher,
    ) {
        while let Some(b':' | ..=b' ') = window[..BLOCK].get(at) {
            at += 1;
        }
        let Some(&first) = window[..BLOCK].get(at) else {
            return self.suspend(Task::FindValue(place), at);
        };
        let kind = Kind::starting_with(first);
        let whole = if kind == Kind::String { Tokens::of(window).string(at + 1) } else { None };
        match watcher.member(place, kind, whole.map(|(text, _)| text)) {
            Interest::None => {}
            Interest::Enter(object) => self.entered.push(object),
            Interest::Read if kind == Kind::String => self.read_string(window, at + 1, watcher),
            Interest::Read => self.read_scalar(window, at, watcher),
        }
    }

    fn read_string(&mut self, window: &Window, mut at: usize, watcher: &mut impl Watcher) {
        while at < BLOCK {
            match text::piece(window, at) {
                Some(piece) if watcher.piece(piece) => at += piece.raw.len(),
                _ => return watcher.end(),
            }
        }
        self.suspend(Task::ReadString, at);
    }

    fn read_scalar(&mut self, window: &Window, at: usize, watcher: &mut impl Watcher) {
        let rest = window.get(at..BLOCK).unwrap_or_default();
        let len = rest.iter().position(|byte| matches!(byte, b',' | b'}' | ..=b' '));
        let raw = len.and_then(|len| rest.get(..len)).unwrap_or(rest);
        if watcher.piece(Piece { raw, meaning: Meaning::Literal }) && len.is_none() {
            return self.suspend(Task::ReadScalar, at + raw.len());
        }
        watcher.end();
    }

    fn suspend(&mut self, task: Task, at: usize) {
        self.pending = Some((task, at - BLOCK));
    }
}
