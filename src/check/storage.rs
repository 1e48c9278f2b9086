//! The memory that a caller lends to a check: how much is needed, and what goes where.

use super::mirrors::{Mirrors, Slot};
use crate::header::is_mcp_header;
use crate::limits::{MAX_REPLY_LEN, MAX_VALUE_LEN};
use crate::settings::MAX_NAME_LEN;
use crate::{Guard, Header};

/// A value is kept as text, in the Base64 form, and in a pass's list.
const SPACE_FOR_VALUE: usize = 3 * MAX_VALUE_LEN;

/// By how much a value can outgrow three times its header.
const SLACK: usize = 48;

pub struct Storage<'a> {
    pub reply: &'a mut [u8],
    pub keys: &'a mut [u8],
    pub values: Arena<'a>,
}

impl<'a> Storage<'a> {
    #[inline]
    pub fn divide(guard: &Guard<'_>, mut bytes: &'a mut [u8]) -> Option<Self> {
        let reply = bytes.split_off_mut(..MAX_REPLY_LEN)?;
        let keys = bytes.split_off_mut(..key_space(guard))?;
        Some(Self { reply, keys, values: Arena { free: bytes, ran_out: false } })
    }
}

/// Hands out the space for decoded and derived values.
pub struct Arena<'a> {
    free: &'a mut [u8],
    /// Some value was lost, so no verdict on the headers can be trusted.
    pub ran_out: bool,
}

impl<'a> Arena<'a> {
    /// The next `len` bytes, with whatever was [`draft`](Self::draft)ed in them.
    #[inline]
    pub fn take(&mut self, len: usize) -> Option<&'a mut [u8]> {
        let taken = self.free.split_off_mut(..len);
        self.ran_out |= taken.is_none();
        taken
    }

    /// Writes part of a value whose length is not known yet.
    #[inline]
    pub fn draft(&mut self, offset: usize, part: &[u8]) {
        match self.free.get_mut(offset..).and_then(|free| free.get_mut(..part.len())) {
            Some(space) => space.copy_from_slice(part),
            None => self.ran_out = true,
        }
    }
}

#[inline]
fn key_space(guard: &Guard<'_>) -> usize {
    2 * guard.catalog.census().longest_key.max(3 * MAX_NAME_LEN)
}

/// Each param takes a line in a pass's list, even if it has no value.
fn fixed_len(guard: &Guard<'_>) -> usize {
    MAX_REPLY_LEN + key_space(guard) + guard.catalog.census().most_annotations
}

/// The method, the name, a name that was guessed wrong, and the params.
fn derivable_values(guard: &Guard<'_>) -> usize {
    3 + guard.catalog.census().most_annotations
}

pub fn len_for_any(guard: &Guard<'_>) -> usize {
    let version = MAX_VALUE_LEN;
    fixed_len(guard) + version + derivable_values(guard) * SPACE_FOR_VALUE
}

pub fn len_for(guard: &Guard<'_>, headers: &[impl Header]) -> usize {
    let mut mirrors = Mirrors::new();
    let (era, _) = mirrors.bind_fixed(headers, &guard.settings);
    let values = match guard.settings.derives(era) {
        true => derivable_values(guard),
        false => usize::from(!mirrors.get(Slot::METHOD).has_text()),
    };
    // `Content-Length` would narrow this down, but no verdict may rest on its being true.
    let derived = values * SPACE_FOR_VALUE;

    let sent = headers.iter().filter(|header| is_mcp_header(header.name()));
    let respelled = sent.map(|header| 3 * header.value().len().min(MAX_VALUE_LEN) + SLACK);
    respelled.fold(fixed_len(guard) + derived, usize::saturating_add).min(len_for_any(guard))
}
