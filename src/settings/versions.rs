//! Protocol revisions: the modern ones that are accepted, and what counts as legacy.

use arrayvec::{ArrayString, ArrayVec};

use super::SettingError;
use crate::setting_text::items;
use crate::words::{self, is_printable};

/// The first revision whose requests mirror their bodies in headers.
const FIRST_MODERN: &str = "2026-07-28";

/// The generation of MCP that a request belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// Before 2026-07-28. The version is only a claim, since the body need not repeat it.
    Legacy,
    /// 2026-07-28 or later.
    Modern,
}

#[derive(Clone, Debug)]
pub struct Versions(ArrayVec<ArrayString<32>, 8>);

impl Default for Versions {
    fn default() -> Self {
        Self::parse(FIRST_MODERN).unwrap_or(Self(ArrayVec::new()))
    }
}

impl Versions {
    pub fn parse(list: &str) -> Result<Self, SettingError> {
        const LIMITS: SettingError =
            SettingError("versions must be 1 to 8 revisions, each of at most 32 ASCII characters");
        let mut versions = ArrayVec::new();
        for version in items(list) {
            if is_legacy(version.as_bytes()) {
                return Err(SettingError(
                    "versions lists modern revisions only: derive admits older ones",
                ));
            }
            let fitting =
                ArrayString::from(version).ok().filter(|_| is_printable(version.as_bytes()));
            versions.try_push(fitting.ok_or(LIMITS)?).map_err(|_| LIMITS)?;
        }
        if versions.is_empty() { Err(LIMITS) } else { Ok(Self(versions)) }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(ArrayString::as_str)
    }

    /// The era that a version claims. One that is neither accepted nor legacy claims none.
    pub fn era(&self, version: &[u8]) -> Option<Era> {
        if self.contains(version) {
            Some(Era::Modern)
        } else {
            is_legacy(version).then_some(Era::Legacy)
        }
    }

    #[inline]
    pub fn contains(&self, version: &[u8]) -> bool {
        self.iter().any(|known| words::equal(known.as_bytes(), version))
    }
}

/// Whether `version` is a date before the first modern revision.
fn is_legacy(version: &[u8]) -> bool {
    is_date(version) && version < FIRST_MODERN.as_bytes()
}

/// Whether `version` is a day of the calendar, written `YYYY-MM-DD`.
pub fn is_date(version: &[u8]) -> bool {
    let [y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = *version else { return false };
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, &digit| Some(sum * 10 + char::from(digit).to_digit(10)?))
    };
    let (Some(year), Some(month), Some(day)) =
        (number(&[y0, y1, y2, y3]), number(&[m0, m1]), number(&[d0, d1]))
    else {
        return false;
    };
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day)
}
