//! Watches the scanner, and notes all that the steps will ask about the body.

use arrayvec::ArrayVec;

use super::envelope::{self, Ambiguity, Members};
use super::head::Head;
use super::mirror::{Body, Mirror, Source, Unfit};
use super::mirrors::{Mirrors, Slot, derives, may_be_param};
use super::reading::{Excerpt, Form, Reading};
use super::storage::Arena;
use crate::catalog::Tool;
use crate::json::{Interest, KeyId, KeyTree, Kind, Piece, Place, ROOT, Watcher};
use crate::limits::{MAX_ANNOTATIONS, MAX_ID_LEN, MAX_PATH_LEN};
use crate::settings::NamedMethod;
use crate::{Era, Guard, Header, ParamType, Pass};

const ENVELOPE_TREE: u8 = Place::TOP.tree;
const ARGUMENTS: Place = Place { tree: 1, key: ROOT };

pub struct Findings<'a> {
    pub guard: &'a Guard<'a>,
    envelope: KeyTree<'a>,
    pub arena: Arena<'a>,
    pub mirrors: Mirrors<'a>,

    /// The era that the version claims.
    pub era: Option<Era>,
    /// Whether missing headers are filled in.
    pub derives: bool,
    derives_version: bool,
    has_param_headers: bool,

    /// The method's row: at first the header's, then the body's.
    pub named: Option<&'a NamedMethod>,
    /// The field that is compared to `Mcp-Name`. Until a method is known, that of a tool call.
    pub name_field: KeyId,
    /// The tool whose arguments are compared, if it is in the catalog.
    pub tool: Tool<'a>,
    pub lookup: Lookup,

    pub body: BodyFacts,
    target: Target,
    kind: Kind,
    reading: Reading,
}

/// Whether the catalog was asked for the tool in time to check its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    NotMade,
    Unknown,
    Found,
}

/// What one reading of the body showed, apart from the mirrors.
#[derive(Default)]
pub struct BodyFacts {
    pub members: Members,
    pub is_json_rpc_2: bool,
    /// The raw token.
    id: ArrayVec<u8, MAX_ID_LEN>,
    id_too_long: bool,
    arguments_seen: [u64; MAX_ANNOTATIONS * MAX_PATH_LEN / 64 + 1],
    pub ambiguous_argument: Option<(KeyId, Ambiguity)>,
    /// The first slot whose value is not equal, and that value. No later one is ever shown.
    unequal: Option<Slot>,
    excerpt: Excerpt,
}

/// What the value being read is for.
#[derive(Clone, Copy)]
enum Target {
    Mirror(Slot),
    JsonRpc,
    Id,
}

impl<'a> Findings<'a> {
    #[inline(always)]
    pub fn new(guard: &'a Guard<'a>, arena: Arena<'a>) -> Self {
        Self {
            guard,
            envelope: guard.envelope.tree(),
            arena,
            mirrors: Mirrors::default(),
            era: None,
            derives: false,
            derives_version: false,
            has_param_headers: false,
            named: None,
            name_field: envelope::TOOL_NAME,
            tool: Tool::UNANNOTATED,
            lookup: Lookup::NotMade,
            body: BodyFacts::default(),
            target: Target::Id,
            kind: Kind::Null,
            reading: Reading::new(),
        }
    }

    /// Sets up a mirror for each header that the request should have.
    #[inline]
    pub fn prepare(&mut self, head: &Head<'a>, headers: &'a [impl Header]) {
        let settings = &self.guard.settings;
        let (version, era) = Mirror::of_version(head.version, headers, settings);
        (self.era, self.derives) = (era, derives(era, settings));
        self.mirrors.push(version);

        let method = Mirror::of_literal(head.method);
        self.mirrors.push(method);
        if method.has_text() {
            self.named = settings.named_methods.find(method.text);
            self.name_field = self.named.map_or(ROOT, envelope::name_field);
        }

        self.mirrors.push(Mirror::of_encodable(head.name, &mut self.arena));
        if self.mirrors.get(Slot::NAME).has_text() {
            self.choose_tool(headers);
        } else if self.derives {
            self.has_param_headers = headers.iter().any(|header| may_be_param(header.name()));
        }
    }

    /// Derives every header, whatever the settings.
    pub fn derive_all(&mut self) {
        (self.derives, self.derives_version) = (true, true);
    }

    /// Makes ready for a second reading, in which what was derived counts as sent.
    pub fn prepare_again(&mut self, headers: &'a [impl Header]) {
        let name_field = self.named.map_or(ROOT, envelope::name_field);
        if let Some(name) = self.mirrors.get_mut(Slot::NAME)
            && name.source == Source::Derived
            && name_field != self.name_field
        {
            *name = Mirror::ABSENT;
        }
        self.name_field = name_field;
        self.body = BodyFacts::default();
        self.mirrors.all_mut().iter_mut().for_each(|mirror| mirror.body = Body::Absent);
        (self.tool, self.lookup) = (Tool::UNANNOTATED, Lookup::NotMade);
        self.choose_tool(headers);
    }

    #[inline]
    fn choose_tool(&mut self, headers: &'a [impl Header]) {
        if self.named.map_or(self.name_field != envelope::TOOL_NAME, |method| !method.calls_tool) {
            return;
        }
        let Some(tool) = self.guard.catalog.tool(self.mirrors.get(Slot::NAME).text) else {
            return self.lookup = Lookup::Unknown;
        };
        (self.tool, self.lookup) = (tool, Lookup::Found);
        self.mirrors.bind_params(&tool, headers, &mut self.arena);
    }

    /// The request's `id`, if a reply can repeat it.
    pub fn id(&self) -> Option<&[u8]> {
        let BodyFacts { members, id, id_too_long, .. } = &self.body;
        (!id.is_empty() && !id_too_long && members.ambiguity(1 << envelope::ID).is_none())
            .then_some(id)
    }

    /// The start of a value that was not equal to its mirror.
    pub fn excerpt(&self, slot: Slot) -> &[u8] {
        if self.body.unequal == Some(slot) { &self.body.excerpt } else { &[] }
    }

    /// The row of the body's method, if it has one in this era.
    #[inline]
    pub fn named_method(&self) -> Option<&'a NamedMethod> {
        let is_legacy = self.era == Some(Era::Legacy) && self.derives;
        self.named.filter(|method| {
            self.body.members.has(envelope::METHOD) && (is_legacy || !method.legacy_only)
        })
    }

    /// The headers of a request that has passed the steps.
    #[inline]
    pub fn pass(&self) -> Pass<'a> {
        let slots = match self.named_method() {
            Some(method) if method.calls_tool => Slot::of_param(self.tool.param_count()).index(),
            Some(_) => Slot::NAME.index() + 1,
            None => Slot::METHOD.index() + 1,
        };
        let mut pass = Pass::new(self.era, self.tool);
        for mirror in (0..slots).map(|index| self.mirrors.get(Slot::at(index))) {
            pass.push(mirror.has_text().then_some(mirror.canonical), mirror.changed);
        }
        pass
    }

    #[inline(always)]
    fn envelope_member(&mut self, place: Place, kind: Kind) -> Interest {
        if !self.body.members.add(place.key, kind) {
            return Interest::None;
        }
        let target = match (place.key, kind) {
            (envelope::PARAMS | envelope::META, Kind::Object) => return Interest::Enter(place),
            (envelope::ARGUMENTS, _) => return self.argument(ARGUMENTS, kind),
            (envelope::ID, Kind::String | Kind::Number) => Target::Id,
            (envelope::JSONRPC, Kind::String) => Target::JsonRpc,
            (envelope::METHOD, Kind::String) => Target::Mirror(Slot::METHOD),
            (envelope::VERSION, Kind::String) => Target::Mirror(Slot::VERSION),
            (key, Kind::String) if key == self.name_field => Target::Mirror(Slot::NAME),
            _ => return Interest::None,
        };
        self.read(target, kind)
    }

    /// Handles `arguments`, or a member on the way to an annotated one.
    #[inline(always)]
    fn argument(&mut self, place: Place, kind: Kind) -> Interest {
        let Some(key) = self.tool.arguments.key(place.key) else { return Interest::None };
        let (own, below) = (key.own, key.below);
        // A key with no param at or below it is a declared twin, which may repeat.
        let Some(seen) = self
            .body
            .arguments_seen
            .get_mut(usize::from(place.key / 64))
            .filter(|_| own | below != 0)
        else {
            return Interest::None;
        };
        if *seen >> (place.key % 64) & 1 == 1 {
            self.note_ambiguous_argument(place.key, Ambiguity::Duplicate);
            return Interest::None;
        }
        *seen |= 1 << (place.key % 64);

        let (unfit_own, unfit_below) = match kind {
            Kind::Null => return Interest::None,
            Kind::Object => (own, 0),
            Kind::Array => (own, below),
            Kind::String | Kind::Number | Kind::Boolean => (0, below),
        };
        if unfit_own | unfit_below != 0 {
            self.mark_unfit(unfit_own, Unfit::Container);
            self.mark_unfit(unfit_below, Unfit::ParentNoObject);
        }
        match kind {
            Kind::Object => Interest::Enter(place),
            _ if own == unfit_own => Interest::None,
            _ => self.read(Target::Mirror(Slot::of_param(own.trailing_zeros() as usize)), kind),
        }
    }

    #[inline(always)]
    fn read(&mut self, target: Target, kind: Kind) -> Interest {
        (self.target, self.kind) = (target, kind);
        Interest::Read
    }

    #[cold]
    fn mark_unfit(&mut self, params: u32, unfit: Unfit) {
        for param in (0..MAX_ANNOTATIONS).filter(|param| params >> param & 1 == 1) {
            if let Some(mirror) = self.mirrors.get_mut(Slot::of_param(param)) {
                mirror.body = Body::Unfit(unfit);
            }
        }
    }

    #[inline]
    fn note_ambiguous_argument(&mut self, key: KeyId, ambiguity: Ambiguity) {
        let first = self.body.ambiguous_argument.get_or_insert((key, ambiguity));
        *first = (key, ambiguity).min(*first);
    }

    #[inline(always)]
    fn form(&self, slot: Slot) -> Form {
        match slot.param() {
            Some(param) => Form::Encodable(self.tool.declared(param)),
            None if slot == Slot::NAME => Form::Encodable(ParamType::String),
            None => Form::Literal,
        }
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

    #[inline]
    fn push_id(&mut self, raw: &[u8]) -> bool {
        self.body.id_too_long |= self.body.id.try_extend_from_slice(raw).is_err();
        !self.body.id_too_long
    }

    fn settle(&mut self, slot: Slot) {
        let form = self.form(slot);
        let Some(mirror) = self.mirrors.get_mut(slot) else { return };
        let was_absent = mirror.source == Source::Absent;
        self.reading.settle(self.kind, form, mirror, &mut self.arena);
        let mirror = *mirror;

        if mirror.body != Body::Equal && self.body.unequal.is_none_or(|first| slot < first) {
            self.body.unequal = Some(slot);
            self.body.excerpt.clone_from(&self.reading.start);
        }
        match slot {
            Slot::VERSION => self.era = mirror.era(&self.guard.settings),
            Slot::METHOD => self.learn_method(),
            Slot::NAME if was_absent && mirror.has_text() => self.learn_tool(),
            _ => {}
        }
    }

    fn learn_method(&mut self) {
        self.named =
            self.reading.text().and_then(|method| self.guard.settings.named_methods.find(method));
        if !self.body.members.has(envelope::PARAMS) {
            self.name_field = self.named.map_or(ROOT, envelope::name_field);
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

impl Watcher for Findings<'_> {
    #[inline(always)]
    fn tree(&self, index: u8) -> &KeyTree<'_> {
        if index == ENVELOPE_TREE { &self.envelope } else { &self.tool.arguments }
    }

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

    #[inline(always)]
    fn member(&mut self, place: Place, kind: Kind) -> Interest {
        match place.tree {
            ENVELOPE_TREE => self.envelope_member(place, kind),
            _ => self.argument(place, kind),
        }
    }

    #[inline(always)]
    fn take_plain(&mut self, text: &[u8]) -> bool {
        let slot = match self.target {
            Target::Mirror(slot) => slot,
            Target::JsonRpc => {
                self.body.is_json_rpc_2 = text == b"2.0";
                return true;
            }
            Target::Id => return self.push_id(b"\"") & self.push_id(text) & self.push_id(b"\""),
        };
        let takes_any_string =
            matches!(self.form(slot), Form::Literal | Form::Encodable(ParamType::String));
        match self.mirrors.get_mut(slot) {
            Some(mirror) if takes_any_string && mirror.has_text() && mirror.text == text => {
                mirror.body = Body::Equal;
                true
            }
            _ => false,
        }
    }

    #[inline]
    fn start(&mut self) {
        match self.target {
            Target::Mirror(slot) => self.reading.restart(self.is_deriving(slot)),
            Target::JsonRpc => self.reading.restart(false),
            Target::Id if self.kind == Kind::String => _ = self.push_id(b"\""),
            Target::Id => {}
        }
    }

    #[inline]
    fn piece(&mut self, piece: Piece<'_>) -> bool {
        match self.target {
            Target::Mirror(slot) => {
                self.reading.push(piece, self.mirrors.get(slot).text, &mut self.arena)
            }
            Target::JsonRpc => self.reading.push(piece, &[], &mut self.arena),
            Target::Id => self.push_id(piece.raw),
        }
    }

    #[inline]
    fn end(&mut self) {
        match self.target {
            Target::Mirror(slot) => self.settle(slot),
            Target::JsonRpc => self.body.is_json_rpc_2 = self.reading.text() == Some(b"2.0"),
            Target::Id if self.kind == Kind::String => _ = self.push_id(b"\""),
            Target::Id => {}
        }
    }
}
