//! Result codes. A number is never reused.

/// What a call returns. Errors are negative. Only MHG_PASS accepts a request.
pub type mhg_result = i32;

/// Done. For a check: go on.
pub const MHG_OK: mhg_result = 0;
/// The request passed.
pub const MHG_PASS: mhg_result = 1;
/// The request is refused. Each later feed or finish repeats this.
pub const MHG_REFUSED: mhg_result = 2;
/// Feed the same body once more, then finish. This happens at most once.
pub const MHG_FEED_AGAIN: mhg_result = 3;
/// There is no such variable, or the index is past the last.
pub const MHG_ABSENT: mhg_result = 4;
/// A pointer is NULL.
pub const MHG_ERROR_NULL: mhg_result = -1;
/// A buffer, an array or the storage is too short.
pub const MHG_ERROR_SHORT_BUFFER: mhg_result = -2;
/// The call is out of order.
pub const MHG_ERROR_ORDER: mhg_result = -3;
/// A setting's name or value is wrong.
pub const MHG_ERROR_SETTING: mhg_result = -4;
/// The tools cannot be loaded.
pub const MHG_ERROR_CATALOG: mhg_result = -5;
/// A number is none of the constants that it must be.
pub const MHG_ERROR_ARGUMENT: mhg_result = -6;
/// The operating system failed.
pub const MHG_ERROR_SYSTEM: mhg_result = -7;

/// A value, or the code with which the call ends early.
pub(crate) type Fallible<T> = Result<T, mhg_result>;

/// Runs a function's body, in which `?` returns a code.
#[inline(always)]
pub(crate) fn code_of(body: impl FnOnce() -> Fallible<mhg_result>) -> mhg_result {
    body().unwrap_or_else(|code| code)
}

#[inline(always)]
pub(crate) fn required<T>(pointer: Option<T>) -> Fallible<T> {
    pointer.ok_or(MHG_ERROR_NULL)
}
