//! The methods whose requests carry `Mcp-Name`, and the member of `params` that it mirrors.

use arrayvec::{ArrayString, ArrayVec};

use super::SettingError;
use crate::json::fold;
use crate::setting_text::items;
use crate::words::{self, is_printable};

pub const MAX_FIELDS: usize = 8;

/// The bytes of a named method, and of its field.
pub const MAX_NAME_LEN: usize = 64;

const LIMITS: SettingError = SettingError(
    "named_methods holds at most 64 methods and 8 different fields, each of 1 to 64 ASCII characters",
);

#[derive(Clone, Debug)]
pub struct NamedMethod {
    method: ArrayString<MAX_NAME_LEN>,
    /// An index into the table's fields.
    pub field: u8,
    pub legacy_only: bool,
    pub calls_tool: bool,
}

#[derive(Clone, Debug)]
pub struct NamedMethods {
    /// A Bloom filter of the methods, which spares most others the search.
    signatures: u64,
    methods: ArrayVec<NamedMethod, 64>,
    fields: ArrayVec<ArrayString<MAX_NAME_LEN>, MAX_FIELDS>,
}

impl Default for NamedMethods {
    fn default() -> Self {
        let mut table = Self { signatures: 0, methods: ArrayVec::new(), fields: ArrayVec::new() };
        for (method, field, legacy_only) in [
            ("tools/call", "name", false),
            ("prompts/get", "name", false),
            ("resources/read", "uri", false),
            ("resources/subscribe", "uri", true),
            ("resources/unsubscribe", "uri", true),
            ("tasks/get", "taskId", false),
            ("tasks/update", "taskId", false),
            ("tasks/cancel", "taskId", false),
            ("tasks/result", "taskId", true),
        ] {
            let added = table.add(method, field, legacy_only);
            debug_assert!(added.is_ok());
        }
        table
    }
}

impl NamedMethods {
    #[inline]
    pub fn find(&self, method: &[u8]) -> Option<&NamedMethod> {
        if self.signatures & signature(method) == 0 {
            return None;
        }
        self.methods.iter().find(|row| words::equal(row.method.as_bytes(), method))
    }

    /// The different name fields. The first is that of `tools/call`.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(ArrayString::as_str)
    }

    pub fn field_count(&self) -> usize {
        self.fields.len()
    }

    /// This table with the rows of a list such as `jobs/get=jobId,jobs/stop=jobId`.
    pub fn extended(&self, list: &str) -> Result<Self, SettingError> {
        let mut table = self.clone();
        for row in items(list) {
            let mut parts = row.split(['=']);
            let (Some(method), Some(field), None) = (parts.next(), parts.next(), parts.next())
            else {
                return Err(SettingError(
                    "named_methods must be a list of METHOD=FIELD, such as jobs/get=jobId",
                ));
            };
            table.add(method, field, false)?;
        }
        Ok(table)
    }

    fn add(&mut self, method: &str, field: &str, legacy_only: bool) -> Result<(), SettingError> {
        let (method, field) = (checked(method)?, self.field_index(field)?);
        match self.methods.iter_mut().find(|row| row.method == method) {
            Some(row) if row.field == field => row.legacy_only &= legacy_only,
            Some(_) => {
                return Err(SettingError("named_methods gives one method two different fields"));
            }
            None => {
                let row =
                    NamedMethod { method, field, legacy_only, calls_tool: self.methods.is_empty() };
                self.methods.try_push(row).map_err(|_| LIMITS)?;
                self.signatures |= signature(method.as_bytes());
            }
        }
        Ok(())
    }

    fn field_index(&mut self, field: &str) -> Result<u8, SettingError> {
        if let Some(index) = self.fields().position(|known| known == field) {
            return Ok(index as u8);
        }
        if self.fields().chain(["_meta", "arguments"]).any(|known| fold(known).eq(fold(field))) {
            return Err(SettingError(
                "named_methods has a field that looks like _meta, arguments or another field",
            ));
        }
        self.fields.try_push(checked(field)?).map_err(|_| LIMITS)?;
        Ok(self.fields.len() as u8 - 1)
    }
}

#[inline]
fn signature(method: &[u8]) -> u64 {
    let last_two = method.last_chunk().map_or(0, |&[a, b]| usize::from(a) + 2 * usize::from(b));
    1 << ((method.len() + last_two) % 64)
}

fn checked(name: &str) -> Result<ArrayString<MAX_NAME_LEN>, SettingError> {
    ArrayString::from(name)
        .ok()
        .filter(|_| !name.is_empty() && is_printable(name.as_bytes()))
        .ok_or(LIMITS)
}
