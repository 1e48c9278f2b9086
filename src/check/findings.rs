//! All that the steps will ask about a request. [`watch`](super::watch) fills in the body's part.

use arrayvec::ArrayVec;

use super::envelope::{self, Ambiguity, Members};
use super::mirror::{Body, Mirror, Source};
use super::mirrors::{Mirrors, Slot};
use super::reading::{Excerpt, Reading};
use super::storage::Arena;
use crate::catalog::Tool;
use crate::json::{KeyId, KeyTree, Kind, ROOT};
use crate::limits::{MAX_ANNOTATIONS, MAX_ID_LEN, MAX_PATH_LEN};
use crate::settings::{NamedMethod, is_date};
use crate::verdict::Id;
use crate::{Derive, Era, Guard, Header};

pub const INITIALIZE: &[u8] = b"initialize";

pub struct Findings<'a> {
    pub guard: &'a Guard<'a>,
    pub envelope: KeyTree<'a>,
    pub arena: Arena<'a>,
    pub mirrors: Mirrors<'a>,

    /// The era that the version claims.
    pub era: Option<Era>,
    /// Whether missing headers are filled in.
    pub derives: bool,
    pub derives_version: bool,
    pub has_param_headers: bool,

    /// The method's row: at first the header's, then the body's.
    pub named: Option<&'a NamedMethod>,
    /// The field that is compared to `Mcp-Name`. Until a method is known, that of a tool call.
    pub name_field: KeyId,
    /// The tool whose arguments are compared, if it is in the catalog.
    pub tool: Tool<'a>,
    pub lookup: Lookup,

    pub body: BodyFacts,
    pub reading: Reading,
}

/// Whether the catalog was asked for the tool in time to check its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    NotMade,
    Unknown,
    Found,
}

/// What one reading of the body showed, apart from the mirrors.
pub struct BodyFacts {
    pub members: Members,
    /// The raw token, less a string's quotes.
    pub id: ArrayVec<u8, MAX_ID_LEN>,
    pub id_too_long: bool,
    /// Whether the method, where it had to be read in pieces, is `initialize`.
    pub read_initialize: bool,
    /// A bit for each key of the tool's tree.
    pub arguments_seen: [u64; MAX_ANNOTATIONS * MAX_PATH_LEN / 64 + 1],
    pub ambiguous_argument: Option<(KeyId, Ambiguity)>,
    /// The first slot whose value is not equal, and that value. No later one is ever shown.
    pub unequal: Option<Slot>,
    pub excerpt: Excerpt,
}

impl BodyFacts {
    #[inline(always)]
    fn new() -> Self {
        Self {
            members: Members::NONE,
            id: ArrayVec::new(),
            id_too_long: false,
            read_initialize: false,
            arguments_seen: [0; _],
            ambiguous_argument: None,
            unequal: None,
            excerpt: Excerpt::new(),
        }
    }
}

impl<'a> Findings<'a> {
    #[inline(always)]
    pub fn new(guard: &'a Guard<'a>, arena: Arena<'a>) -> Self {
        Self {
            guard,
            envelope: guard.envelope.tree(),
            arena,
            mirrors: Mirrors::new(),
            era: None,
            derives: false,
            derives_version: false,
            has_param_headers: false,
            named: None,
            name_field: envelope::TOOL_NAME,
            tool: Tool::UNANNOTATED,
            lookup: Lookup::NotMade,
            body: BodyFacts::new(),
            reading: Reading::new(),
        }
    }

    /// Sets up a mirror for each header that the request should have.
    #[inline(always)]
    pub fn prepare(&mut self, headers: &'a [impl Header]) {
        let settings = &self.guard.settings;
        let (era, param_headers) = self.mirrors.bind_fixed(headers, settings);
        (self.era, self.derives) = (era, settings.derives(era));
        self.has_param_headers = !param_headers.is_empty();

        let Some(method) = self.mirrors.get_mut(Slot::METHOD) else { return };
        // A method that has a row needs no further look.
        self.named = settings.named_methods.find(method.text).filter(|_| method.has_text());
        if self.named.is_none() {
            method.normalize_literal();
            self.named =
                if method.changed { settings.named_methods.find(method.text) } else { None };
        }
        if method.has_text() {
            self.name_field = self.field_of_method();
        }

        let Some(name) = self.mirrors.get_mut(Slot::NAME) else { return };
        name.normalize_encodable(&mut self.arena);
        if name.has_text() {
            self.choose_tool(param_headers);
        }
    }

    /// Derives every header, whatever the settings.
    pub fn derive_all(&mut self) {
        (self.derives, self.derives_version) = (true, true);
    }

    /// Makes a legacy request of an `initialize` that has no version in its body, under any date.
    /// Clients offer their newest version there, and legacy servers negotiate it down.
    #[inline(always)]
    pub fn note_handshake(&mut self) {
        let (version, method) = (self.mirrors.get(Slot::VERSION), self.mirrors.get(Slot::METHOD));
        if !self.body.members.has(envelope::VERSION)
            && (self.body.read_initialize
                || (method.body == Body::Equal && method.text == INITIALIZE))
            && self.guard.settings.derive != Derive::Off
            && is_date(version.text)
        {
            (self.era, self.derives) = (Some(Era::Legacy), true);
        }
    }

    /// Makes ready for a second reading, in which what was derived counts as sent.
    #[inline(never)]
    pub fn prepare_again(&mut self, headers: &'a [impl Header]) {
        let name_field = self.field_of_method();
        if let Some(name) = self.mirrors.get_mut(Slot::NAME)
            && name.source == Source::Derived
            && name_field != self.name_field
        {
            *name = Mirror::ABSENT;
        }
        self.name_field = name_field;
        self.body = BodyFacts::new();
        self.mirrors.all_mut().for_each(|mirror| mirror.body = Body::Absent);
        (self.tool, self.lookup) = (Tool::UNANNOTATED, Lookup::NotMade);
        self.choose_tool(headers);
    }

    /// Looks up the name in the catalog, unless the method is known not to call a tool.
    #[inline(always)]
    pub fn choose_tool(&mut self, headers: &'a [impl Header]) {
        if self.named.map_or(self.name_field != envelope::TOOL_NAME, |method| !method.calls_tool) {
            return;
        }
        self.lookup = Lookup::Unknown;
        if let Some(tool) = self.guard.catalog.tool(self.mirrors.get(Slot::NAME).text) {
            (self.tool, self.lookup) = (tool, Lookup::Found);
            self.mirrors.bind_params(&tool, headers, &mut self.arena);
        }
    }

    /// The name field of the method's row. Without a row it is the root, which no member is.
    #[inline(always)]
    pub fn field_of_method(&self) -> KeyId {
        self.named.map_or(ROOT, envelope::name_field)
    }

    /// The request's `id`, if a reply can repeat it.
    pub fn id(&self) -> Option<Id<'_>> {
        let BodyFacts { members, id, id_too_long, .. } = &self.body;
        let quote: &[u8] = match members.kind(envelope::ID)? {
            Kind::String => b"\"",
            Kind::Number => b"",
            _ => return None,
        };
        let fits = !id_too_long && id.len() + 2 * quote.len() <= MAX_ID_LEN;
        (fits && members.ambiguity(1 << envelope::ID).is_none()).then_some([quote, id, quote])
    }

    /// The start of a value that was not equal to its mirror.
    pub fn excerpt(&self, slot: Slot) -> &[u8] {
        if self.body.unequal == Some(slot) { &self.body.excerpt } else { &[] }
    }

    /// The row of the body's method, if it has one in this era.
    #[inline(always)]
    pub fn named_method(&self) -> Option<&'a NamedMethod> {
        let is_legacy = || self.era == Some(Era::Legacy) && self.derives;
        self.named.filter(|method| {
            self.body.members.has(envelope::METHOD) && (!method.legacy_only || is_legacy())
        })
    }
}
