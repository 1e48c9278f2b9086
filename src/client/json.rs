//! Reads what a server sent one level at a time, so that all else stays exactly as it was written.
//!
//! A parsed tree would round large numbers, and fail on a string that was cut inside an emoji.

use std::borrow::Cow;
use std::string::String;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::raw;

/// A JSON object. Anything else reads as one without members.
pub(super) struct Object<'a>(Option<raw::Object<'a>>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a [u8]) -> Self {
        Self(serde_json::from_slice(json).ok())
    }

    pub fn of(value: &'a RawValue) -> Self {
        Self(raw::Object::of(value))
    }

    /// A member, even if it is null.
    pub fn member(&self, key: &str) -> Option<&'a RawValue> {
        self.0.as_ref()?.get(key)
    }

    /// A member that is not null.
    pub fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.member(key).filter(|value| value.get() != "null")
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        parse_lossy(self.raw(key)?).ok()
    }
}

/// Parses `json`, reading each lone surrogate as U+FFFD.
pub(super) fn parse_lossy<T: DeserializeOwned>(json: &RawValue) -> serde_json::Result<T> {
    let text = json.get();
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(text);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xD800..0xDC00) if matches!(unit(at + 6), Some(0xDC00..0xE000)) => next = at + 12,
            Some(0xD800..0xE000) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
    }
    serde_json::from_str(&mended)
}
