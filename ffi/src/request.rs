//! A request's head as C lends it. The core reads the caller's own array.

use core::slice;

use ::guard::Header;

use crate::memory::array;
use crate::result::*;
use crate::text::mhg_str;

/// One header line.
#[repr(C)]
pub struct mhg_header {
    /// Its `data` is never NULL.
    pub name: mhg_str,
    pub value: mhg_str,
}

/// The head of a request, as received: every header line, repeats included, in order.
#[repr(C)]
pub struct mhg_request {
    /// The HTTP method.
    pub method: mhg_str,
    pub headers: *const mhg_header,
    pub header_count: usize,
}

impl mhg_request {
    /// # Safety
    ///
    /// The header's contract holds for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn parts<'a>(&self) -> Fallible<(&'a [u8], &'a [mhg_header])> {
        // SAFETY: the caller's promise.
        let (method, headers) =
            unsafe { (self.method.bytes()?, array(self.headers, self.header_count)?) };
        let is_valid =
            headers.iter().all(|header| !header.name.data.is_null() && header.value.is_valid());
        if is_valid { Ok((method, headers)) } else { Err(MHG_ERROR_NULL) }
    }
}

impl Header for mhg_header {
    #[inline(always)]
    fn name(&self) -> &[u8] {
        // SAFETY: the core only sees headers that came through `parts`.
        unsafe { slice::from_raw_parts(self.name.data.cast(), self.name.len) }
    }

    #[inline(always)]
    fn value(&self) -> &[u8] {
        // SAFETY: as for the name.
        unsafe { self.value.bytes().unwrap_unchecked() }
    }
}

/// Whether a trailer of this name must be dropped, since it comes after the check.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_is_mcp_header(name: mhg_str) -> bool {
    // SAFETY: the header's contract.
    unsafe { name.bytes() }.is_ok_and(::guard::is_mcp_header)
}
