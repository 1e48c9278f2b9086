//! Arrays and raw memory as C lends them.
//!
//! C need not initialize what it lends us to write to, but in Rust a `&mut [u8]` must be
//! initialized. So such memory is `MaybeUninit`, and [`scratch`] is the one way to make bytes of it.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::slice;

use crate::result::*;

/// # Safety
///
/// `data` is null, or points to `len` initialized items that do not change during `'a`.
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
pub(crate) unsafe fn room<'a, T>(data: *mut T, len: usize) -> Fallible<&'a mut [MaybeUninit<T>]> {
    if data.is_null() {
        return if len == 0 { Ok(&mut []) } else { Err(MHG_ERROR_NULL) };
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts_mut(data.cast(), len) })
}

/// Bytes of arbitrary value, for code that writes each one before it uses it.
///
/// # Safety
///
/// As for [`room`].
#[inline(always)]
pub(crate) unsafe fn scratch<'a>(data: *mut c_void, len: usize) -> Fallible<&'a mut [u8]> {
    // SAFETY: the caller's promise.
    let room = unsafe { room(data.cast::<u8>(), len) }?;
    initialize(room);
    // SAFETY: each byte now has a value.
    Ok(unsafe { slice::from_raw_parts_mut(room.as_mut_ptr().cast(), room.len()) })
}

/// Gives each byte a value. Zeroing 100 KB would cost many times what a small check does.
///
/// Assembly that is handed a pointer may write through it, and the compiler may not look at
/// whether it does. So to the language, this empty block stores arbitrary bytes. The machine can
/// differ from that in one way: a page that the allocator has released (`MADV_FREE`) may turn to
/// zeros until it is first written. Only code that used a byte before writing it could tell.
#[inline(always)]
#[allow(unreachable_code, reason = "zeroing is for the targets that have no stable assembly")]
fn initialize(room: &mut [MaybeUninit<u8>]) {
    #[cfg(any(
        target_arch = "x86",
        target_arch = "x86_64",
        target_arch = "arm",
        target_arch = "aarch64",
        target_arch = "riscv32",
        target_arch = "riscv64",
        target_arch = "loongarch64",
        target_arch = "s390x",
    ))]
    // SAFETY: it runs no instruction.
    return unsafe {
        core::arch::asm!("/* {} */", in(reg) room.as_mut_ptr(), options(nostack, preserves_flags));
    };
    room.fill(MaybeUninit::new(0));
}

/// Copies as many bytes as there is room for, and returns the room that is left.
#[inline(always)]
pub(crate) fn copy<'a>(bytes: &[u8], room: &'a mut [MaybeUninit<u8>]) -> &'a mut [MaybeUninit<u8>] {
    let (taken, left) = room.split_at_mut(bytes.len().min(room.len()));
    // SAFETY: neither slice is shorter, and a mutable one overlaps no other.
    unsafe { taken.as_mut_ptr().copy_from_nonoverlapping(bytes.as_ptr().cast(), taken.len()) };
    left
}

/// Writes items for as long as there is room, and counts those written.
#[inline(always)]
pub(crate) fn fill<T>(
    room: &mut [MaybeUninit<T>],
    items: impl IntoIterator<Item = T>,
    count: &mut usize,
) -> mhg_result {
    let written = items.into_iter().try_for_each(|item| {
        room.get_mut(*count)?.write(item);
        *count += 1;
        Some(())
    });
    written.map_or(MHG_ERROR_SHORT_BUFFER, |()| MHG_OK)
}
