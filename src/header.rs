//! Request headers as the caller lends them, and the bits of HTTP syntax that all checks share.

pub(crate) const VERSION: &str = "MCP-Protocol-Version";
pub(crate) const METHOD: &str = "Mcp-Method";
pub(crate) const NAME: &str = "Mcp-Name";
pub(crate) const PARAM_PREFIX: &str = "Mcp-Param-";

/// One header line, as it was received. Any pair of strings or byte strings is one.
pub trait Header {
    /// The name, in any letter case.
    fn name(&self) -> &[u8];

    /// The value, with or without the spaces around it.
    fn value(&self) -> &[u8];
}

impl<N: AsRef<[u8]>, V: AsRef<[u8]>> Header for (N, V) {
    #[inline]
    fn name(&self) -> &[u8] {
        self.0.as_ref()
    }

    #[inline]
    fn value(&self) -> &[u8] {
        self.1.as_ref()
    }
}

/// Whether a field is named `Mcp-*`, or `Mcp_*`, which some servers read the same.
///
/// A trailer of such a name comes after the check, so it must not be forwarded.
///
/// ```
/// assert!(mcp_header_guard::is_mcp_header(b"MCP-Name"));
/// assert!(!mcp_header_guard::is_mcp_header(b"Content-Digest"));
/// ```
#[inline]
pub fn is_mcp_header(name: &[u8]) -> bool {
    matches!(name, [b'm' | b'M', b'c' | b'C', b'p' | b'P', b'-' | b'_', ..])
}

/// Whether two names are one to a CGI or WSGI server, which turns each `-` into `_`.
#[cold]
pub(crate) fn resembles(name: &[u8], known: &[u8]) -> bool {
    let merged = |&byte: &u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    name.len() == known.len() && name.iter().rev().map(merged).eq(known.iter().rev().map(merged))
}

/// A value less the spaces and tabs at its ends (RFC 9110, section 5.5).
#[inline]
pub(crate) fn trim(mut value: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] | [rest @ .., b' ' | b'\t'] = value {
        value = rest;
    }
    value
}

/// The elements of a comma-separated value.
pub(crate) fn elements(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|&byte| byte == b',').map(trim)
}

/// RFC 9110, section 5.6.2.
pub(crate) fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)
}

/// Bytes that the core has checked or written as text.
#[inline]
pub(crate) fn as_text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}
