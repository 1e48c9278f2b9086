//! Finding headers, and the spellings of their values.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Fault, MISMATCH, VALUE_LIMIT, require};

#[derive(Clone, Copy)]
pub(super) struct Headers<'a>(pub &'a [(String, Vec<u8>)]);

impl<'a> Headers<'a> {
    pub fn lines(self, name: &str) -> Vec<&'a [u8]> {
        let lines = self.0.iter().filter(|(found, _)| found.eq_ignore_ascii_case(name));
        lines.map(|(_, value)| trim(value)).collect()
    }

    /// The comma-separated values on all lines.
    pub fn list(self, name: &str) -> Vec<&'a [u8]> {
        let lines = self.lines(name).into_iter();
        lines.flat_map(|line| line.split(|&byte| byte == b',')).map(trim).collect()
    }

    /// `name` and `declared` are in lower case.
    pub fn has_look_alike(self, name: &str, declared: &[&str]) -> bool {
        self.0.iter().map(|(found, _)| found.to_ascii_lowercase()).any(|found| {
            found != name
                && !declared.contains(&&*found)
                && found.replace('_', "-") == name.replace('_', "-")
        })
    }

    /// The value of a header that must be well formed if it is there.
    pub fn checked(self, name: &str, declared: &[&str]) -> Result<Option<&'a [u8]>, Fault> {
        require(!self.has_look_alike(name, declared), MISMATCH)?;
        let legal = |byte: &u8| *byte == b'\t' || is_printable(&[*byte]);
        match self.lines(name)[..] {
            [] => Ok(None),
            [line] if line.len() <= VALUE_LIMIT && line.iter().all(legal) => Ok(Some(line)),
            _ => Err(MISMATCH),
        }
    }
}

fn trim(mut value: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] | [rest @ .., b' ' | b'\t'] = value {
        value = rest;
    }
    value
}

pub(super) fn is_printable(value: &[u8]) -> bool {
    value.iter().all(|byte| (b' '..=b'~').contains(byte))
}

pub(super) fn survives_as_text(value: &[u8]) -> bool {
    is_printable(value) && trim(value) == value
}

fn looks_encoded(value: &[u8]) -> bool {
    value.starts_with(b"=?base64?") && value.ends_with(b"?=")
}

pub fn decoded(value: &[u8]) -> Result<Vec<u8>, Fault> {
    if !looks_encoded(value) {
        return Ok(value.to_vec());
    }
    let payload = value["=?base64?".len()..].strip_suffix(b"?=").ok_or(MISMATCH)?;
    let bytes = BASE64_STANDARD.decode(payload).map_err(|_| MISMATCH)?;
    require(str::from_utf8(&bytes).is_ok(), MISMATCH)?;
    Ok(bytes)
}

pub fn encoded(value: &[u8]) -> String {
    format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
}

/// The canonical spelling, whatever its length.
pub fn canonical(value: &[u8]) -> String {
    if !value.is_empty() && survives_as_text(value) && !looks_encoded(value) {
        String::from_utf8_lossy(value).into()
    } else {
        encoded(value)
    }
}

/// The canonical spelling of a value that a header can carry.
pub(super) fn spelling(value: &[u8]) -> Result<String, Fault> {
    let spelling = canonical(value);
    require(str::from_utf8(value).is_ok() && spelling.len() <= VALUE_LIMIT, MISMATCH)?;
    Ok(spelling)
}
