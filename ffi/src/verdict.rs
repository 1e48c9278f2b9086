//! What a finished check yields.

use core::mem::MaybeUninit;

use ::guard::host::Variable;
use ::guard::limits::{MAX_ANNOTATIONS, MAX_REPLY_LEN};
use ::guard::{Edit, Era, Pass, Reason, Refusal};

use crate::check::{judged, mhg_check};
use crate::memory::{fill, room};
use crate::request::mhg_header;
use crate::result::*;
use crate::text::{self, MHG_MAX_TEXT, mhg_buffer, mhg_str};

/// The length of an array that holds the verified headers, edits or variables of any request.
pub const MHG_MAX_HEADERS: usize = 48;

const _: () = assert!(MHG_MAX_HEADERS >= MAX_ANNOTATIONS + Variable::ALL.len());
// A log line has the message, and its subject once more.
const _: () = assert!(MHG_MAX_TEXT >= MAX_REPLY_LEN + 1024);

/// A CORS preflight, or HEAD.
pub const MHG_ERA_NONE: u32 = 0;
/// A request of a revision before 2026-07-28.
pub const MHG_ERA_LEGACY: u32 = 1;
/// A request of one of the accepted versions.
pub const MHG_ERA_MODERN: u32 = 2;

/// Replace every line of this name, in any letter case, by one with this value.
pub const MHG_EDIT_SET: u32 = 1;
/// Remove every line of this name, in any letter case.
pub const MHG_EDIT_REMOVE: u32 = 2;

/// A request that passed. Where it lacks a value, `data` is NULL.
#[repr(C)]
pub struct mhg_pass {
    /// One of MHG_ERA_*.
    pub era: u32,
    /// For a legacy request, this is only a claim.
    pub version: mhg_str,
    /// The verified Mcp-Method.
    pub method: mhg_str,
    /// The verified Mcp-Name.
    pub name: mhg_str,
}

/// A change to make to a request's headers before rules or the server see them.
#[repr(C)]
pub struct mhg_edit {
    /// One of MHG_EDIT_*.
    pub action: u32,
    pub name: mhg_str,
    pub value: mhg_str,
}

/// Why a request was refused.
#[repr(C)]
pub struct mhg_refusal {
    /// The HTTP status.
    pub status: u16,
    /// The JSON-RPC error code.
    pub code: i32,
    /// A stable name for logs and metrics. Static.
    pub reason: mhg_str,
    /// What a person can do about it. Static.
    pub advice: mhg_str,
    /// The value of the Allow header that a 405 must have, or else empty. Static.
    pub allow: mhg_str,
    /// The name of the header or key at fault, or empty. It is never a value.
    pub subject: mhg_str,
    /// Where in the body the JSON broke, or -1.
    pub offset: i64,
}

fn refused(check: Option<&mhg_check>) -> Fallible<&Refusal<'static>> {
    judged(check)?.0.as_ref().err().ok_or(MHG_ERROR_ORDER)
}

/// # Safety
///
/// As for [`room`].
#[inline(never)]
unsafe fn list<T>(
    items: impl Iterator<Item = T>,
    array: *mut T,
    capacity: usize,
    count: &mut usize,
) -> Fallible<mhg_result> {
    // SAFETY: the caller's promise.
    Ok(fill(unsafe { room(array, capacity) }?, items, count))
}

/// Whether the request goes upstream: it passed, or was refused in report mode.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_check_forwards(check: Option<&mhg_check>) -> bool {
    judged(check).is_ok_and(|(verdict, state)| state.policy.forwards(verdict))
}

/// Describes the request, after MHG_PASS.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_check_pass(
    check: Option<&mhg_check>,
    pass: Option<&mut MaybeUninit<mhg_pass>>,
) -> mhg_result {
    code_of(|| {
        let passed = judged(check)?.0.as_ref().or(Err(MHG_ERROR_ORDER))?;
        required(pass)?.write(mhg_pass {
            era: match passed.era() {
                None => MHG_ERA_NONE,
                Some(Era::Legacy) => MHG_ERA_LEGACY,
                Some(Era::Modern) => MHG_ERA_MODERN,
            },
            version: passed.version().into(),
            method: passed.method().into(),
            name: passed.name().into(),
        });
        Ok(MHG_OK)
    })
}

/// Lists the verified headers with their canonical values. A refused request has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_verified(
    check: Option<&mhg_check>,
    headers: *mut mhg_header,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> mhg_result {
    code_of(|| {
        let count = required(count)?.write(0);
        let verified = judged(check)?.0.iter().flat_map(Pass::verified);
        let verified =
            verified.map(|(name, value)| mhg_header { name: name.into(), value: value.into() });
        // SAFETY: the header's contract.
        unsafe { list(verified, headers, capacity, count) }
    })
}

/// Lists the edits to make before forwarding. There are none after a refusal, or in report mode.
/// Their text may point into the request's headers, so copy it first if editing frees those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_edits(
    check: Option<&mhg_check>,
    edits: *mut mhg_edit,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> mhg_result {
    code_of(|| {
        let count = required(count)?.write(0);
        let (verdict, state) = judged(check)?;
        let changes = state.policy.edits(verdict).ok_or(MHG_OK)?.map(|edit| match edit {
            Edit::Set(name, value) => {
                mhg_edit { action: MHG_EDIT_SET, name: name.into(), value: value.into() }
            }
            Edit::Remove(name) => {
                mhg_edit { action: MHG_EDIT_REMOVE, name: name.into(), value: mhg_str::ABSENT }
            }
        });
        // SAFETY: the header's contract.
        unsafe { list(changes, edits, capacity, count) }
    })
}

/// Describes the refusal, after MHG_REFUSED.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_check_refusal(
    check: Option<&mhg_check>,
    refusal: Option<&mut MaybeUninit<mhg_refusal>>,
) -> mhg_result {
    code_of(|| {
        let refused = refused(check)?;
        required(refusal)?.write(mhg_refusal {
            status: refused.status(),
            code: refused.code(),
            reason: refused.reason().name().into(),
            advice: refused.reason().advice().into(),
            allow: refused.allow().into(),
            subject: refused.subject().into(),
            offset: refused.offset().map_or(-1, u64::cast_signed),
        });
        Ok(MHG_OK)
    })
}

/// Writes the JSON-RPC error to send as application/json, after MHG_REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_reply(
    check: Option<&mhg_check>,
    reply: Option<&mut mhg_buffer>,
) -> mhg_result {
    // SAFETY: the header's contract.
    code_of(|| Ok(unsafe { text::write(reply, refused(check)?.reply().bytes()) }))
}

/// Writes the reply's message in printable ASCII, after MHG_REFUSED. It quotes the request's
/// values, which may be secret.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_message(
    check: Option<&mhg_check>,
    message: Option<&mut mhg_buffer>,
) -> mhg_result {
    // SAFETY: the header's contract.
    code_of(|| Ok(unsafe { text::write(message, refused(check)?.message().bytes()) }))
}

/// Writes a line for a log in printable ASCII, after MHG_REFUSED. It holds none of the request's
/// values unless log_values is on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_log_line(
    check: Option<&mhg_check>,
    line: Option<&mut mhg_buffer>,
) -> mhg_result {
    code_of(|| {
        let (Err(refusal), state) = judged(check)? else { return Err(MHG_ERROR_ORDER) };
        // SAFETY: the header's contract.
        let (room, len) = unsafe { required(line)?.cleared() }?;
        let mut result = MHG_OK;
        state
            .policy
            .write_log_line(refusal, |part| result = result.min(fill(room, part.bytes(), len)));
        Ok(result)
    })
}

/// Lists every reason's name, for counters: MHG_OK for index 0, 1 and so on, then MHG_ABSENT. The
/// text is static.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_reason_at(
    index: usize,
    name: Option<&mut MaybeUninit<mhg_str>>,
) -> mhg_result {
    code_of(|| {
        required(name)?.write(Reason::ALL.get(index).ok_or(MHG_ABSENT)?.name().into());
        Ok(MHG_OK)
    })
}
