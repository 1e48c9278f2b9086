//! Text and arrays as they cross the boundary.

use core::ffi::c_char;
use core::mem::MaybeUninit;
use core::{ptr, slice};

use crate::result::*;

/// The bytes of a buffer that holds any reply, message or log line of a check.
pub const MHG_MAX_TEXT: usize = 4096;

/// Borrowed text.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mhg_str {
    pub data: *const c_char,
    pub len: usize,
}

/// Room for text that the library writes. You set `data` and `capacity`, and it sets `len`.
///
/// Text that does not fit is cut, and the call returns MHG_ERROR_SHORT_BUFFER. A buffer named
/// `error` is the exception: it may be NULL, and never changes the result.
#[repr(C)]
pub struct mhg_buffer {
    pub data: *mut c_char,
    pub capacity: usize,
    pub len: usize,
}

/// Cold, so that the usual pointer costs one test.
#[cold]
fn is_empty(len: usize) -> bool {
    len == 0
}

impl mhg_str {
    pub(crate) const ABSENT: Self = Self { data: ptr::null(), len: 0 };

    #[inline(always)]
    pub(crate) fn is_valid(self) -> bool {
        if self.data.is_null() { is_empty(self.len) } else { true }
    }

    /// # Safety
    ///
    /// As for [`array`].
    #[inline(always)]
    pub(crate) unsafe fn bytes<'a>(self) -> Fallible<&'a [u8]> {
        // SAFETY: the caller's promise.
        unsafe { array(self.data.cast(), self.len) }
    }
}

impl From<&str> for mhg_str {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), len: text.len() }
    }
}

impl From<Option<&str>> for mhg_str {
    fn from(text: Option<&str>) -> Self {
        text.map_or(Self::ABSENT, Self::from)
    }
}

/// # Safety
///
/// `data` is null, or points to `len` items that do not change during `'a`.
#[inline(always)]
pub(crate) unsafe fn array<'a, T>(data: *const T, len: usize) -> Fallible<&'a [T]> {
    if data.is_null() {
        return if len == 0 { Ok(&[]) } else { Err(MHG_ERROR_NULL) };
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(data, len) })
}

/// # Safety
///
/// `data` is null, or points to room for `len` items that nothing else uses during `'a`.
#[inline(always)]
pub(crate) unsafe fn array_mut<'a, T>(data: *mut T, len: usize) -> Fallible<&'a mut [T]> {
    if data.is_null() {
        return if len == 0 { Ok(&mut []) } else { Err(MHG_ERROR_NULL) };
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts_mut(data, len) })
}

/// Writes items for as long as there is room, and counts those written.
pub(crate) fn fill<T>(
    room: &mut [MaybeUninit<T>],
    items: impl IntoIterator<Item = T>,
    count: &mut usize,
) -> mhg_result {
    for item in items {
        let Some(place) = room.get_mut(*count) else { return MHG_ERROR_SHORT_BUFFER };
        place.write(item);
        *count += 1;
    }
    MHG_OK
}

/// Replaces a buffer's text by these bytes.
///
/// # Safety
///
/// The buffer's `data` and `capacity` are as [`array_mut`] needs them.
pub(crate) unsafe fn write(
    buffer: Option<&mut mhg_buffer>,
    bytes: impl IntoIterator<Item = u8>,
) -> mhg_result {
    code_of(|| {
        let buffer = required(buffer)?;
        buffer.len = 0;
        // SAFETY: the caller's promise.
        let room = unsafe { array_mut(buffer.data.cast(), buffer.capacity) }?;
        Ok(fill(room, bytes, &mut buffer.len))
    })
}

pub(crate) fn joined<'a>(parts: &'a [&'a str]) -> impl Iterator<Item = u8> + 'a {
    parts.iter().flat_map(|part| part.bytes())
}

/// The text in quotes, with all but printable ASCII escaped.
pub(crate) fn quoted(text: &[u8]) -> impl Iterator<Item = u8> {
    let escaped = text.iter().flat_map(|byte| byte.escape_ascii());
    [b'"'].into_iter().chain(escaped).chain([b'"'])
}
