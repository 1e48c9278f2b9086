//! Text as it crosses the boundary.

use core::ffi::c_char;
use core::mem::MaybeUninit;
use core::ptr;

use crate::memory::{array, fill, room};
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
    pub len: MaybeUninit<usize>,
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

impl From<&[u8]> for mhg_str {
    fn from(text: &[u8]) -> Self {
        Self { data: text.as_ptr().cast(), len: text.len() }
    }
}

impl From<&str> for mhg_str {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<Option<&str>> for mhg_str {
    fn from(text: Option<&str>) -> Self {
        text.map_or(Self::ABSENT, Self::from)
    }
}

impl mhg_buffer {
    /// Empties the buffer, and gives its room and its length.
    ///
    /// # Safety
    ///
    /// Its `data` and `capacity` are as [`room`] needs them.
    #[inline(always)]
    pub(crate) unsafe fn cleared(&mut self) -> Fallible<(&mut [MaybeUninit<u8>], &mut usize)> {
        let len = self.len.write(0);
        // SAFETY: the caller's promise.
        Ok((unsafe { room(self.data.cast(), self.capacity) }?, len))
    }
}

/// Words for a result code. The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_result_text(result: mhg_result) -> mhg_str {
    mhg_str::from(match result {
        MHG_OK => "done",
        MHG_PASS => "the request passed",
        MHG_REFUSED => "the request is refused",
        MHG_FEED_AGAIN => "the body must be fed again",
        MHG_ABSENT => "there is no such item",
        MHG_ERROR_NULL => "a pointer is NULL",
        MHG_ERROR_SHORT_BUFFER => "a buffer is too short",
        MHG_ERROR_ORDER => "the call is out of order",
        MHG_ERROR_SETTING => "a setting is wrong",
        MHG_ERROR_CATALOG => "the tools cannot be loaded",
        MHG_ERROR_ARGUMENT => "a number is out of range",
        MHG_ERROR_SYSTEM => "the operating system failed",
        _ => "unknown result code",
    })
}

/// Replaces a buffer's text by these bytes.
///
/// # Safety
///
/// As for [`mhg_buffer::cleared`].
pub(crate) unsafe fn write(
    buffer: Option<&mut mhg_buffer>,
    bytes: impl IntoIterator<Item = u8>,
) -> mhg_result {
    code_of(|| {
        // SAFETY: the caller's promise.
        let (room, len) = unsafe { required(buffer)?.cleared() }?;
        Ok(fill(room, bytes, len))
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
