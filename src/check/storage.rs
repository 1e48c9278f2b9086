//! How much memory a check needs from its caller.

use super::headers::{Mirrored, Status};
use super::locate;
use super::rules::Rules;
use crate::header::Header;
use crate::limits::{MAX_ID_LEN, MAX_VALUE_LEN};
use crate::spelling;
use crate::verdict::MAX_REFUSAL_LEN;

/// The most bytes of a value that can matter to a request with these headers.
#[inline]
pub(super) fn value_len(rules: &Rules<'_>, headers: &Mirrored<'_>) -> usize {
    let may_derive = rules.settings.derives(headers.era)
        || rules.catalog.census().has_derived
        || headers.method.status == Status::Absent;
    // One more than a header has is enough to tell that the two differ.
    if may_derive {
        MAX_VALUE_LEN
    } else {
        headers.longest.clamp(MAX_ID_LEN, MAX_VALUE_LEN - 1) + 1
    }
}

pub fn len_for_any(rules: &Rules<'_>) -> usize {
    len(rules, MAX_VALUE_LEN)
}

pub fn len_for(rules: &Rules<'_>, headers: &[impl Header]) -> usize {
    len(rules, value_len(rules, &Mirrored::file(headers, &rules.settings).0))
}

fn len(rules: &Rules<'_>, value_len: usize) -> usize {
    // `jsonrpc`, `id`, `method`, `result`, `error` and the version. A string in place of an object
    // leaves no room for the keys under it.
    const ENVELOPE_VALUES: usize = 6;
    let params = rules.catalog.census().most_annotations;
    let values = ENVELOPE_VALUES + rules.settings.named_methods.fields().count() + params;
    // The name and each param may be decoded and encoded. A refusal decodes one of them again.
    let respelled =
        (1 + params) * (value_len + spelling::encoded_len(value_len).min(MAX_VALUE_LEN));
    locate::limits(&rules.catalog, value_len).memory_len(values)
        + respelled
        + value_len
        + MAX_REFUSAL_LEN
}
