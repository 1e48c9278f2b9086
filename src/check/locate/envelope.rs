//! The keys of a JSON-RPC message that decide its verdict.

use crate::json::{GRAFT, KeyTree, KeyTreeBuilder, Slot, TOP};
use crate::settings::{MAX_FIELDS, MAX_NAME_LEN, NamedMethod, NamedMethods};

pub const PARAMS: Slot = 2;
pub const META: Slot = 3;
pub const VERSION: Slot = 4;
pub const JSONRPC: Slot = 5;
pub const ID: Slot = 6;
pub const METHOD: Slot = 7;
pub const RESULT: Slot = 8;
pub const ERROR: Slot = 9;
/// `params.name`. The other name fields follow it.
pub const TOOL_NAME: Slot = 10;
/// The keys under it are those of the tool.
pub const ARGUMENTS: Slot = GRAFT;

const _: () = assert!(TOOL_NAME + MAX_FIELDS == ARGUMENTS);

/// The parent and name of each key from [`PARAMS`] to [`ERROR`].
const FIXED: [(Slot, &str); 8] = [
    (TOP, "params"),
    (PARAMS, "_meta"),
    (META, "io.modelcontextprotocol/protocolVersion"),
    (TOP, "jsonrpc"),
    (TOP, "id"),
    (TOP, "method"),
    (TOP, "result"),
    (TOP, "error"),
];

#[inline]
pub fn name_field(method: &NamedMethod) -> Slot {
    TOOL_NAME + Slot::from(method.field)
}

/// The tree of those keys. The names of the fixed ones take less room than two name fields.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Envelope {
    tree: [u8; KeyTreeBuilder::text_offset(GRAFT - TOP) + (MAX_FIELDS + 2) * MAX_NAME_LEN],
    keys: u8,
}

impl Envelope {
    pub fn new(methods: &NamedMethods) -> Self {
        let keys = FIXED.into_iter().chain(methods.fields().map(|field| (PARAMS, field)));
        let count = FIXED.len() + methods.field_count() + 1;
        let mut envelope = Self { tree: [0; _], keys: count as u8 };
        let built = KeyTreeBuilder::new(TOP, count, &mut envelope.tree).and_then(|mut tree| {
            for (parent, name) in keys {
                tree.watch(parent, name)?;
            }
            tree.watch_graft(PARAMS, "arguments")
        });
        debug_assert!(built.is_some());
        envelope
    }

    #[inline]
    pub fn tree(&self) -> KeyTree<'_> {
        KeyTree::read(&self.tree, self.keys.into()).unwrap_or(KeyTree::EMPTY)
    }
}
