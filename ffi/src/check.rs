//! A check's life in the caller's memory. A call that fails never leaves a pass behind.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr;

use ::guard::{Check, Guard, Outcome, Pass, Reason, Refusal};

use crate::guard::mhg_guard;
use crate::request::{mhg_header, mhg_request};
use crate::result::*;
use crate::settings::{MHG_MODE_ON, Policy};
use crate::text::{array, array_mut, mhg_str};

/// The proxy cannot hold the body (413).
pub const MHG_FAULT_TOO_LARGE: u32 = 1;
/// The proxy failed (500).
pub const MHG_FAULT_INTERNAL: u32 = 2;
/// The request has an Mcp-* trailer, which the proxy cannot drop (400).
pub const MHG_FAULT_TRAILER: u32 = 3;

/// The state of one request, in your memory. One thread at a time may use it.
///
/// It borrows the guard, the storage, the array of headers and their text. These must stay as they
/// are while the check, or any text got from it, is used. It owns nothing: to abandon it, stop using
/// it. Then its memory and the storage can serve the next request. A zeroed check counts as not begun.
#[repr(C)]
pub struct mhg_check {
    opaque: [MaybeUninit<u64>; 608],
}

#[repr(C)]
pub(crate) struct State {
    mark: u64,
    pub policy: Policy,
    /// Whether this reading of the body has had a chunk.
    is_fed: bool,
    stage: Stage,
}

const _: () = assert!(size_of::<State>() <= size_of::<mhg_check>());
const _: () = assert!(align_of::<State>() <= align_of::<mhg_check>());

const BEGUN: u64 = u64::from_be_bytes(*b"mhg:chck");

/// The core writes its results straight into these fields, so each has the core's own type. The
/// lifetimes are the C caller's promise.
#[expect(clippy::large_enum_variant, reason = "it lives in the caller's memory")]
enum Stage {
    /// Judged in one call.
    Judged(Result<Pass<'static>, Refusal<'static>>),
    /// Begun. The outcome is `FeedAgain` for as long as the check takes chunks.
    Streamed(Check<'static, mhg_header>, Outcome<'static>),
}

pub(crate) type Verdict<'a> = Result<&'a Pass<'static>, &'a Refusal<'static>>;

impl mhg_check {
    fn state(&self) -> Fallible<&State> {
        // SAFETY: the header's contract: the check has been begun, or else zeroed.
        match unsafe { self.opaque[0].assume_init() } {
            // SAFETY: only `start` writes the mark, after the rest.
            BEGUN => Ok(unsafe { &*(&raw const *self).cast() }),
            _ => Err(MHG_ERROR_ORDER),
        }
    }

    fn state_mut(&mut self) -> Fallible<&mut State> {
        self.state()?;
        // SAFETY: as in `state`.
        Ok(unsafe { &mut *(&raw mut *self).cast() })
    }
}

/// The verdict of a check that has one, and what to do with it.
pub(crate) fn judged(check: Option<&mhg_check>) -> Fallible<(Verdict<'_>, Policy)> {
    let state = required(check)?.state()?;
    Ok((state.verdict().ok_or(MHG_ERROR_ORDER)?, state.policy))
}

impl State {
    #[inline(always)]
    fn verdict(&self) -> Option<Verdict<'_>> {
        match &self.stage {
            Stage::Judged(verdict) => Some(verdict.as_ref()),
            Stage::Streamed(_, Outcome::Pass(pass)) => Some(Ok(pass)),
            Stage::Streamed(_, Outcome::Refusal(refusal)) => Some(Err(refusal)),
            Stage::Streamed(_, Outcome::FeedAgain) => None,
        }
    }

    #[inline(always)]
    fn result(&self) -> mhg_result {
        match self.verdict() {
            None => MHG_OK,
            Some(Ok(_)) => MHG_PASS,
            Some(Err(refusal)) if refusal.reason() == Reason::StorageTooSmall => {
                MHG_ERROR_SHORT_BUFFER
            }
            Some(Err(_)) => MHG_REFUSED,
        }
    }

    /// Part of the body has gone unchecked, so the request can no longer pass.
    #[cold]
    fn spoil(&mut self, code: mhg_result) -> mhg_result {
        self.stage = Stage::Judged(Err(Reason::Internal.into()));
        code
    }

    #[inline(always)]
    unsafe fn feed(&mut self, chunk: mhg_str) -> mhg_result {
        let Stage::Streamed(check, outcome @ Outcome::FeedAgain) = &mut self.stage else {
            return match self.result() {
                MHG_PASS => self.spoil(MHG_ERROR_ORDER),
                refused => refused,
            };
        };
        // SAFETY: the header's contract.
        match unsafe { chunk.bytes() }.map(|chunk| check.feed(chunk)) {
            Ok(Ok(())) => self.is_fed = true,
            Ok(Err(refusal)) => *outcome = Outcome::Refusal(refusal),
            Err(code) => return self.spoil(code),
        }
        self.result()
    }

    fn finish(&mut self) -> mhg_result {
        if let Stage::Streamed(check, outcome @ Outcome::FeedAgain) = &mut self.stage {
            finish_into(outcome, check);
            self.is_fed = false;
        }
        match self.result() {
            MHG_OK => MHG_FEED_AGAIN,
            verdict => verdict,
        }
    }

    unsafe fn complete(&mut self, chunks: &[mhg_str]) -> mhg_result {
        if self.result() == MHG_PASS || (self.result() == MHG_OK && self.is_fed) {
            return self.spoil(MHG_ERROR_ORDER);
        }
        loop {
            // SAFETY: the header's contract.
            let stop =
                chunks.iter().map(|chunk| unsafe { self.feed(*chunk) }).find(|&fed| fed != MHG_OK);
            match stop.unwrap_or_else(|| self.finish()) {
                MHG_FEED_AGAIN => {}
                result => return result,
            }
        }
    }
}

/// Only across a call does the compiler know the two apart, and so build the outcome in place.
#[inline(never)]
fn finish_into(outcome: &mut Outcome<'static>, check: &mut Check<'static, mhg_header>) {
    // SAFETY: a reference is valid for writes.
    unsafe { ptr::write(outcome, check.finish()) };
}

/// Starts a check over. `first_stage` gets the place to write to, so that no state is copied.
#[inline(always)]
fn start(
    check: Option<&mut MaybeUninit<mhg_check>>,
    guard: Option<&'static mhg_guard>,
    first_stage: impl FnOnce(&'static Guard<'static>, &mut MaybeUninit<Stage>) -> Fallible<()>,
) -> mhg_result {
    // SAFETY: size and alignment are asserted above, and each field is written before it is read.
    code_of(|| unsafe {
        let state = required(check)?.as_mut_ptr().cast::<State>();
        (*state).mark = 0;
        let guard = required(guard)?;
        first_stage(&guard.core, &mut *(&raw mut (*state).stage).cast())?;
        (*state).policy = guard.policy;
        (*state).is_fed = false;
        (*state).mark = BEGUN;
        Ok((*state).result())
    })
}

/// Starts to check a request whose body comes in chunks. The result is MHG_OK, or MHG_REFUSED if
/// the body need not be read.
///
/// Neither `check` nor `storage` need be initialized. The storage may have any alignment, and
/// mhg_guard_storage_len gives its length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_begin(
    check: Option<&mut MaybeUninit<mhg_check>>,
    guard: Option<&'static mhg_guard>,
    request: Option<&mhg_request>,
    storage: *mut c_void,
    storage_len: usize,
) -> mhg_result {
    start(check, guard, |guard, stage| {
        // SAFETY: the header's contract.
        let ((method, headers), storage) =
            unsafe { (required(request)?.parts()?, array_mut(storage.cast(), storage_len)?) };
        match guard.begin(method, headers, storage) {
            Ok(check) => stage.write(Stage::Streamed(check, Outcome::FeedAgain)),
            Err(refusal) => stage.write(Stage::Judged(Err(refusal))),
        };
        Ok(())
    })
}

/// Takes the next part of the body, of any size. The result is MHG_OK or MHG_REFUSED. After an
/// error, such as a chunk that follows a pass, the request counts as refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_feed(
    check: Option<&mut mhg_check>,
    chunk: mhg_str,
) -> mhg_result {
    // SAFETY: the header's contract.
    code_of(|| Ok(unsafe { required(check)?.state_mut()?.feed(chunk) }))
}

/// Ends the body. The result is MHG_PASS, MHG_REFUSED or MHG_FEED_AGAIN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_finish(check: Option<&mut mhg_check>) -> mhg_result {
    code_of(|| Ok(required(check)?.state_mut()?.finish()))
}

/// Feeds the whole body, held in chunks, and finishes, twice if need be. Call it right after
/// mhg_check_begin or MHG_FEED_AGAIN. The result is MHG_PASS or MHG_REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_complete(
    check: Option<&mut mhg_check>,
    chunks: *const mhg_str,
    chunk_count: usize,
) -> mhg_result {
    // SAFETY: the header's contract.
    code_of(|| unsafe {
        let state = required(check)?.state_mut()?;
        let chunks = array(chunks, chunk_count).map_err(|code| state.spoil(code))?;
        Ok(state.complete(chunks))
    })
}

/// Begins, feeds and finishes in one call. The result is MHG_PASS or MHG_REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_whole(
    check: Option<&mut MaybeUninit<mhg_check>>,
    guard: Option<&'static mhg_guard>,
    request: Option<&mhg_request>,
    body: mhg_str,
    storage: *mut c_void,
    storage_len: usize,
) -> mhg_result {
    start(check, guard, |guard, stage| {
        // SAFETY: the header's contract.
        let ((method, headers), body, storage) = unsafe {
            (required(request)?.parts()?, body.bytes()?, array_mut(storage.cast(), storage_len)?)
        };
        stage.write(Stage::Judged(guard.check(method, headers, body, storage)));
        Ok(())
    })
}

/// Makes the headers that go with a body, for a client, or a gateway that has changed it. After
/// MHG_PASS, mhg_check_edits lists them, in report mode too. MHG_REFUSED means that no headers
/// would make the body pass. The storage must suit any request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mhg_check_headers_for(
    mut check: Option<&mut MaybeUninit<mhg_check>>,
    guard: Option<&'static mhg_guard>,
    body: mhg_str,
    storage: *mut c_void,
    storage_len: usize,
) -> mhg_result {
    let result = start(check.as_deref_mut(), guard, |guard, stage| {
        // SAFETY: the header's contract.
        let (body, storage) = unsafe { (body.bytes()?, array_mut(storage.cast(), storage_len)?) };
        stage.write(Stage::Judged(guard.headers_for(body, storage)));
        Ok(())
    });
    // SAFETY: `start` has written the mark.
    if let Some(Ok(state)) = check.map(|check| unsafe { check.assume_init_mut() }.state_mut()) {
        state.policy.mode = MHG_MODE_ON;
    }
    result
}

/// Refuses a request for a cause that only the proxy knows, one of MHG_FAULT_*, so that it gets the
/// usual reply, log line and variables. The check may be in any state, or not initialized. The
/// result is MHG_REFUSED.
#[unsafe(no_mangle)]
pub extern "C" fn mhg_check_fail(
    check: Option<&mut MaybeUninit<mhg_check>>,
    guard: Option<&'static mhg_guard>,
    fault: u32,
) -> mhg_result {
    start(check, guard, |_, stage| {
        let reason = match fault {
            MHG_FAULT_TOO_LARGE => Reason::BodyTooLarge,
            MHG_FAULT_INTERNAL => Reason::Internal,
            MHG_FAULT_TRAILER => Reason::McpTrailer,
            _ => return Err(MHG_ERROR_ARGUMENT),
        };
        stage.write(Stage::Judged(Err(reason.into())));
        Ok(())
    })
}
