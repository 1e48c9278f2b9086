//! The keys of a JSON-RPC message that decide its verdict, and what a body had of them.

use bytemuck::Zeroable;

use crate::json::{Key, KeyId, KeyTree, KeyTreeBuilder, Kind, ROOT, Slots};
use crate::settings::{MAX_FIELDS, MAX_NAME_LEN, NamedMethod, NamedMethods};

pub const PARAMS: KeyId = 1;
pub const META: KeyId = 2;
pub const VERSION: KeyId = 3;
pub const JSONRPC: KeyId = 4;
pub const ID: KeyId = 5;
pub const METHOD: KeyId = 6;
pub const RESULT: KeyId = 7;
pub const ERROR: KeyId = 8;
pub const ARGUMENTS: KeyId = 9;
/// `params.name`. The other name fields follow it.
pub const TOOL_NAME: KeyId = 10;

/// The parent and name of each key above.
const FIXED: [(KeyId, &str); 10] = [
    (ROOT, "params"),
    (PARAMS, "_meta"),
    (META, "io.modelcontextprotocol/protocolVersion"),
    (ROOT, "jsonrpc"),
    (ROOT, "id"),
    (ROOT, "method"),
    (ROOT, "result"),
    (ROOT, "error"),
    (PARAMS, "arguments"),
    (PARAMS, "name"),
];

const KEYS: usize = TOOL_NAME as usize + MAX_FIELDS;

pub const fn name(key: KeyId) -> &'static str {
    FIXED[key as usize - 1].1
}

#[inline]
pub fn name_field(method: &NamedMethod) -> KeyId {
    TOOL_NAME + KeyId::from(method.field)
}

/// The tree of those keys.
#[derive(Clone)]
pub struct Envelope {
    slots: Slots,
    keys: [Key; KEYS],
    /// Each key as spelled and as folded. The fixed ones take less than two name fields.
    text: [u8; 2 * (MAX_FIELDS + 2) * MAX_NAME_LEN],
}

impl Envelope {
    pub fn new(methods: &NamedMethods) -> Self {
        let mut envelope =
            Self { slots: Zeroable::zeroed(), keys: Zeroable::zeroed(), text: Zeroable::zeroed() };
        let mut tree =
            KeyTreeBuilder::new(&mut envelope.slots, &mut envelope.keys, &mut envelope.text);
        for (parent, name) in FIXED.into_iter().chain(methods.fields().map(|field| (PARAMS, field)))
        {
            let id = tree.insert(parent, name);
            debug_assert!(id.is_some());
        }
        envelope
    }

    #[inline]
    pub fn tree(&self) -> KeyTree<'_> {
        KeyTree { slots: &self.slots, keys: &self.keys, text: &self.text }
    }
}

/// Why two parsers might read different values for a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ambiguity {
    Duplicate,
    LookAlike,
    /// `JSON.parse` in Node.js 23 to 26 can be made to lose such a key.
    Escaped,
}

/// What a body had of the envelope's keys.
pub struct Members {
    /// The root is the body itself.
    kinds: [Option<Kind>; KEYS],
    duplicates: u32,
    look_alikes: u32,
    escaped: u32,
}

impl Members {
    pub const NONE: Self = Self { kinds: [None; KEYS], duplicates: 0, look_alikes: 0, escaped: 0 };

    /// Returns whether this is the key's first appearance.
    #[inline(always)]
    pub fn add(&mut self, key: KeyId, kind: Kind) -> bool {
        if let Some(first @ None) = self.kinds.get_mut(usize::from(key)) {
            *first = Some(kind);
            return true;
        }
        self.duplicates |= 1 << key;
        false
    }

    #[inline]
    pub fn add_look_alike(&mut self, of: KeyId) {
        self.look_alikes |= 1 << of;
    }

    #[inline]
    pub fn add_escape(&mut self, key: KeyId) {
        self.escaped |= 1 << key;
    }

    #[inline]
    pub fn kind(&self, key: KeyId) -> Option<Kind> {
        *self.kinds.get(usize::from(key))?
    }

    #[inline]
    pub fn has(&self, key: KeyId) -> bool {
        self.kind(key).is_some()
    }

    /// The first ambiguous one of `keys`, which has a bit for each.
    #[inline]
    pub fn ambiguity(&self, keys: u32) -> Option<(KeyId, Ambiguity)> {
        let key =
            core::num::NonZero::new((self.duplicates | self.look_alikes | self.escaped) & keys)?
                .trailing_zeros();
        let ambiguity = if self.duplicates >> key & 1 == 1 {
            Ambiguity::Duplicate
        } else if self.look_alikes >> key & 1 == 1 {
            Ambiguity::LookAlike
        } else {
            Ambiguity::Escaped
        };
        Some((key as KeyId, ambiguity))
    }
}
