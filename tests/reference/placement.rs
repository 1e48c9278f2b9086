//! The last step, for a guard behind the rules.

use super::headers::Headers;
use super::{Fault, MISMATCH, Verified, require};

/// The headers that mirror the body must be just the verified ones, byte for byte.
pub(super) fn check(
    headers: Headers,
    verified: &Verified,
    notification: bool,
) -> Result<(), Fault> {
    let lines = headers.0.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.clone()));
    let mut sent: Vec<_> = lines.filter(|(name, _)| is_mirror(&name.replace('_', "-"))).collect();
    sent.sort();
    let verified = verified.iter().map(|(name, value)| (name.clone(), value.clone().into_bytes()));
    require(sent.iter().cloned().eq(verified) || (notification && sent.is_empty()), MISMATCH)
}

fn is_mirror(name: &str) -> bool {
    name == "mcp-method" || name == "mcp-name" || name.starts_with("mcp-param-")
}
