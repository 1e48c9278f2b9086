//! The fixed limits. Input past one of them is refused or reported, never half checked.

/// The levels of objects and arrays in a body.
pub const MAX_DEPTH: usize = 1024;

/// The bytes of a mirrored header's value, as it stands on the wire.
pub const MAX_VALUE_LEN: usize = 8 * 1024;

/// The `x-mcp-header` annotations of one tool.
pub const MAX_ANNOTATIONS: usize = 32;

/// The keys on the path to an annotated property.
pub const MAX_PATH_LEN: usize = 16;

/// The declared properties of one tool that look like a key on an annotated path.
pub const MAX_TWINS: usize = 64;

/// The bytes of a request's `id` that a reply can repeat. A longer one becomes `null`.
pub const MAX_ID_LEN: usize = 256;

/// The bytes of a refusal's reply.
pub const MAX_REPLY_LEN: usize = 3 * 1024;

/// The bytes of a tool list, all its pages together.
pub const MAX_TOOL_LIST_LEN: usize = 64 * 1024 * 1024;

/// The bytes of the `mirror` setting, with one after each item.
pub const MAX_MIRROR_LEN: usize = 4 * 1024;

/// The bytes of a catalog with the `mirror` setting in it. Past that, the tools that have a mirror
/// are blocked.
pub const MAX_MIRRORED_CATALOG_LEN: usize = 512 * 1024 * 1024;

/// The bytes of a name or value that a refusal's message shows.
pub(crate) const EXCERPT_LEN: usize = 64;
