//! How much memory a check needs from its caller.

use super::headers::{Mirrored, Status};
use super::rules::Rules;
use crate::header::Header;
use crate::limits::{MAX_ID_LEN, MAX_VALUE_LEN};
use crate::spelling;
use crate::verdict::{MAX_REFUSAL_LEN, Pass};

/// One byte more than any header can carry.
pub(super) const MOST_KEPT: usize = MAX_VALUE_LEN + 1;

/// The bytes of a value that can matter to a request with these headers.
#[inline]
pub(super) fn value_limit(rules: &Rules<'_>, headers: &Mirrored<'_>) -> usize {
    let may_derive = rules.settings.derives(headers.era)
        | rules.catalog.census().has_derived
        | (headers.method.status == Status::Absent);
    // One more than a header has is enough to tell that the two differ.
    if may_derive { MOST_KEPT } else { headers.longest.clamp(MAX_ID_LEN, MAX_VALUE_LEN) + 1 }
}

pub fn len_for_any(rules: &Rules<'_>) -> usize {
    len(rules, MOST_KEPT)
}

pub fn len_for(rules: &Rules<'_>, headers: &[impl Header]) -> usize {
    let mut mirrored = Mirrored::NONE;
    mirrored.file(headers, &rules.settings);
    len(rules, value_limit(rules, &mirrored))
}

fn len(rules: &Rules<'_>, value_limit: usize) -> usize {
    // `jsonrpc`, `id`, `method`, `result`, `error` and the version. A string in place of an object
    // leaves no room for the keys under it.
    const ENVELOPE_VALUES: usize = 6;
    let params = rules.catalog.census().most_annotations;
    let values = ENVELOPE_VALUES + rules.settings.named_methods.field_count() + params;
    // The name and each param may be decoded and encoded. A refusal decodes one of them again.
    let respelled = (1 + params)
        * (value_limit + spelling::encoded_len(value_limit).min(MAX_VALUE_LEN))
        + value_limit;
    rules.limits.memory_len(values, value_limit)
        + respelled
        + Pass::list_len(params)
        + MAX_REFUSAL_LEN
}
