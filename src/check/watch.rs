//! Notes in the findings what the scanner reports, and sends each value to its mirror.

use super::envelope::{self, Ambiguity, ID, JSONRPC, META, METHOD, PARAMS, VERSION};
use super::findings::{Findings, INITIALIZE, Lookup};
use super::mirror::{Body, Source, Unfit};
use super::mirrors::Slot;
use super::reading::{Form, Target};
use crate::catalog::Tool;
use crate::json::{
    self, Cursor, Interest, KeyId, KeyTree, Kind, Piece, Place, ROOT, Scanner, Watcher,
};
use crate::limits::MAX_ANNOTATIONS;
use crate::{ParamType, ParamTypes, words};

const ENVELOPE_TREE: u16 = Place::TOP.tree;

/// `arguments`, as the root of the tool's tree.
pub const TOOL_ROOT: Place = Place { tree: 1, key: ROOT };

#[inline(always)]
pub const fn in_envelope(key: KeyId) -> Place {
    Place { tree: ENVELOPE_TREE, key }
}

impl Watcher for Findings<'_> {
    #[inline(always)]
    fn tree(&self, index: u16) -> &KeyTree<'_> {
        if index == ENVELOPE_TREE { &self.envelope } else { &self.tool.arguments }
    }

    #[inline]
    fn top(&mut self, kind: Kind) {
        self.body.members.add(ROOT, kind);
    }

    #[inline]
    fn look_alike(&mut self, of: Place) {
        match of.tree {
            ENVELOPE_TREE => self.body.members.add_look_alike(of.key),
            _ => self.note_ambiguous_argument(of.key, Ambiguity::LookAlike),
        }
    }

    /// Losing any other key of the envelope only makes a request invalid.
    #[inline]
    fn escaped(&mut self, Place { tree, key }: Place) {
        if tree != ENVELOPE_TREE {
            if self.tool.arguments.key(key).is_some_and(|key| key.own | key.below != 0) {
                self.note_ambiguous_argument(key, Ambiguity::Escaped);
            }
        } else if key == envelope::ARGUMENTS {
            self.body.members.add_escape(key);
        }
    }

    #[inline(always)]
    fn skim(&mut self, cursor: &mut Cursor<'_, '_>) {
        self.skim_message(cursor);
    }

    #[inline(always)]
    fn member(&mut self, place: Place, kind: Kind, whole: Option<&[u8]>) -> Interest {
        match place.tree {
            ENVELOPE_TREE => self.envelope_member(place, kind, whole),
            _ => self.argument(place, kind, whole),
        }
    }

    #[inline]
    fn piece(&mut self, piece: Piece<'_>) -> bool {
        match self.reading.target {
            Target::Mirror(slot) => {
                self.reading.push(piece, self.mirrors.get(slot).text, &mut self.arena)
            }
            Target::Id => self.push_id(piece.raw),
        }
    }

    #[inline]
    fn end(&mut self) {
        match self.reading.target {
            Target::Mirror(slot) => self.settle(slot),
            Target::Id => {}
        }
    }
}

impl Findings<'_> {
    // These two are not generic, so that the scanner is compiled once, in this crate.
    #[inline(never)]
    pub fn read(&mut self, scanner: &mut Scanner<'_>, chunk: &[u8]) {
        scanner.feed(chunk, self);
    }

    #[inline(never)]
    pub fn read_end(&mut self, scanner: &mut Scanner<'_>) -> Result<(), json::Error> {
        scanner.finish(self)
    }

    #[inline(always)]
    fn envelope_member(&mut self, place: Place, kind: Kind, whole: Option<&[u8]>) -> Interest {
        if !self.body.members.add(place.key, kind) {
            return Interest::None;
        }
        match (place.key, kind) {
            (PARAMS | META, Kind::Object) => Interest::Enter(place),
            (envelope::ARGUMENTS, _) => self.argument(TOOL_ROOT, kind, None),
            (ID, Kind::String | Kind::Number) => self.take_id(kind, whole),
            (JSONRPC, Kind::String) => self.compare(Slot::JSONRPC, kind, whole),
            (VERSION, Kind::String) => self.compare(Slot::VERSION, kind, whole),
            (METHOD, Kind::String) => self.compare(Slot::METHOD, kind, whole),
            (key, Kind::String) if key == self.name_field => self.compare(Slot::NAME, kind, whole),
            _ => Interest::None,
        }
    }

    /// Handles `arguments`, or a member on the way to an annotated one.
    #[inline(always)]
    fn argument(&mut self, place: Place, kind: Kind, whole: Option<&[u8]>) -> Interest {
        // A key with no param at or below it is a declared twin, which may repeat.
        let (Some(key), Some(seen)) = (
            self.tool.arguments.key(place.key).filter(|key| key.own | key.below != 0),
            self.body.arguments_seen.get_mut(usize::from(place.key / 64)),
        ) else {
            return Interest::None;
        };
        let bit = 1 << (place.key % 64);
        if *seen & bit != 0 {
            self.note_ambiguous_argument(place.key, Ambiguity::Duplicate);
            return Interest::None;
        }
        *seen |= bit;

        let (own, below) = (key.own, key.below);
        if kind == Kind::Object {
            self.mark_unfit(own, Unfit::Container);
            return Interest::Enter(place);
        }
        if kind == Kind::Null {
            return Interest::None;
        }
        self.mark_unfit(below, Unfit::ParentNoObject(place.key));
        if kind == Kind::Array || own == 0 {
            self.mark_unfit(own, Unfit::Container);
            return Interest::None;
        }
        self.compare(Slot::of_param(own.trailing_zeros() as usize), kind, whole)
    }

    #[inline(always)]
    fn mark_unfit(&mut self, mut params: u32, unfit: Unfit) {
        const _: () = assert!(MAX_ANNOTATIONS <= u32::BITS as usize);
        while params != 0 {
            if let Some(mirror) =
                self.mirrors.get_mut(Slot::of_param(params.trailing_zeros() as usize))
            {
                mirror.body = Body::Unfit(unfit);
            }
            params &= params - 1;
        }
    }

    #[inline]
    fn note_ambiguous_argument(&mut self, key: KeyId, ambiguity: Ambiguity) {
        let first = self.body.ambiguous_argument.get_or_insert((key, ambiguity));
        *first = (key, ambiguity).min(*first);
    }

    /// Settles an equal, plain string at once. Any other value is read in pieces.
    #[inline(always)]
    fn compare(&mut self, slot: Slot, kind: Kind, whole: Option<&[u8]>) -> Interest {
        if let (Kind::String, Some(text)) = (kind, whole)
            && slot.param().is_none_or(|param| self.tool.types(param).contains(ParamType::String))
            && let Some(mirror) = self.mirrors.get_mut(slot)
            && mirror.has_text()
            && words::equal(mirror.text, text)
        {
            mirror.body = Body::Equal;
            return Interest::None;
        }
        self.start(Target::Mirror(slot), kind);
        Interest::Read
    }

    #[inline(always)]
    fn take_id(&mut self, kind: Kind, whole: Option<&[u8]>) -> Interest {
        if let Some(text) = whole {
            self.push_id(text);
            return Interest::None;
        }
        self.start(Target::Id, kind);
        Interest::Read
    }

    #[inline(never)]
    fn start(&mut self, target: Target, kind: Kind) {
        let deriving = matches!(target, Target::Mirror(slot) if self.is_deriving(slot));
        self.reading.restart(target, kind, deriving);
    }

    fn is_deriving(&self, slot: Slot) -> bool {
        self.mirrors.get(slot).source == Source::Absent
            && match slot {
                Slot::VERSION => self.derives_version,
                // Only the end of the body tells whether it is a notification, which needs none.
                Slot::METHOD => true,
                _ => self.derives,
            }
    }

    #[inline(always)]
    fn push_id(&mut self, raw: &[u8]) -> bool {
        self.body.id_too_long |= self.body.id.try_extend_from_slice(raw).is_err();
        !self.body.id_too_long
    }

    fn settle(&mut self, slot: Slot) {
        let form = match slot.param() {
            Some(param) => Form::Encodable(self.tool.types(param)),
            None if slot == Slot::NAME => Form::Encodable(ParamTypes::of(ParamType::String)),
            None => Form::Literal,
        };
        let Some(mirror) = self.mirrors.get_mut(slot) else { return };
        let was_absent = mirror.source == Source::Absent;
        self.reading.settle(form, mirror, &mut self.arena);

        if mirror.body != Body::Equal && self.body.unequal.is_none_or(|first| slot < first) {
            self.body.unequal = Some(slot);
            self.body.excerpt.clear();
            _ = self.body.excerpt.try_extend_from_slice(&self.reading.start);
        }
        match slot {
            Slot::VERSION => self.era = mirror.era(&self.guard.settings),
            Slot::METHOD => self.learn_method(),
            Slot::NAME if was_absent && mirror.has_text() => self.learn_tool(),
            _ => {}
        }
    }

    fn learn_method(&mut self) {
        self.body.read_initialize = self.reading.text() == Some(INITIALIZE);
        self.named =
            self.reading.text().and_then(|method| self.guard.settings.named_methods.find(method));
        if !self.body.members.has(PARAMS) {
            self.name_field = self.field_of_method();
        }
    }

    /// Chooses the tool by its derived name. That saves a second reading, unless its annotations
    /// concern arguments that have gone by or headers that are not at hand here.
    fn learn_tool(&mut self) {
        self.choose_tool(&[("", ""); 0]);
        if self.tool.param_count() > 0
            && (self.has_param_headers || self.body.members.has(envelope::ARGUMENTS))
        {
            (self.tool, self.lookup) = (Tool::UNANNOTATED, Lookup::NotMade);
        }
    }
}
