//! A check's life in the caller's memory. A call that fails never leaves a pass behind.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use ::guard::host::{Mode, Policy, Selection, Verdict};
use ::guard::{Check, Guard, Outcome, Reason};

use crate::guard::mhg_guard;
use crate::memory::{array, scratch};
use crate::request::{mhg_header, mhg_request};
use crate::result::*;
use crate::text::mhg_str;

/// The proxy cannot hold the body (413).
pub const MHG_FAULT_TOO_LARGE: u32 = 1;
/// The proxy failed (500).
pub const MHG_FAULT_INTERNAL: u32 = 2;
/// The request has an Mcp-* trailer, which the proxy cannot drop (400).
pub const MHG_FAULT_TRAILER: u32 = 3;
/// The client waits for 100 Continue, which the proxy cannot send before the check (417).
pub const MHG_FAULT_EXPECTATION: u32 = 4;
/// The request is an upgrade, which the proxy cannot turn into a plain one (403).
pub const MHG_FAULT_UPGRADE: u32 = 5;

/// The state of one request, in your memory. One thread at a time may use it.
///
/// It borrows the guard, the storage, the array of headers and their text. These must stay as they
/// are while the check, or any text got from it, is used. It owns nothing: to abandon it, stop using
/// it. Then its memory and the storage can serve the next request. A zeroed check counts as not begun.
#[repr(C)]
pub struct mhg_check {
    opaque: [MaybeUninit<u64>; 512],
}

#[repr(C)]
pub(crate) struct State {
    mark: u64,
    pub selection: &'static Selection,
    pub policy: Policy,
    /// Whether this reading of the body has had a chunk.
    is_fed: bool,
    stage: Stage,
}

const _: () = assert!(size_of::<State>() <= size_of::<mhg_check>());
const _: () = assert!(align_of::<State>() <= align_of::<mhg_check>());

const BEGUN: u64 = u64::from_be_bytes(*b"mhg:chck");

/// The lifetimes are the C caller's promise.
#[expect(clippy::large_enum_variant, reason = "it lives in the caller's memory")]
enum Stage {
    Reading(Check<'static, mhg_header>),
    Judged(Verdict<'static>),
}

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

/// The verdict of a check that has one, and the state that says what to do with it.
#[inline(always)]
pub(crate) fn judged(check: Option<&mhg_check>) -> Fallible<(&Verdict<'static>, &State)> {
    match required(check)?.state()? {
        state @ State { stage: Stage::Judged(verdict), .. } => Ok((verdict, state)),
        _ => Err(MHG_ERROR_ORDER),
    }
}

impl State {
    #[inline(always)]
    fn result(&self) -> mhg_result {
        match &self.stage {
            Stage::Reading(_) => MHG_OK,
            Stage::Judged(Ok(_)) => MHG_PASS,
            Stage::Judged(Err(refusal)) if refusal.reason() == Reason::StorageTooSmall => {
                MHG_ERROR_SHORT_BUFFER
            }
            Stage::Judged(Err(_)) => MHG_REFUSED,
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
        // SAFETY: the header's contract.
        match (&mut self.stage, unsafe { chunk.bytes() }) {
            (Stage::Judged(Err(_)), _) => {}
            (Stage::Judged(Ok(_)), _) => return self.spoil(MHG_ERROR_ORDER),
            (Stage::Reading(_), Err(code)) => return self.spoil(code),
            (Stage::Reading(check), Ok(chunk)) => match check.feed(chunk) {
                Ok(()) => self.is_fed = true,
                Err(refusal) => self.stage = Stage::Judged(Err(refusal)),
            },
        }
        self.result()
    }

    fn finish(&mut self) -> mhg_result {
        if let Stage::Reading(check) = &mut self.stage {
            match check.finish() {
                Outcome::Pass(pass) => self.stage = Stage::Judged(Ok(pass)),
                Outcome::Refusal(refusal) => self.stage = Stage::Judged(Err(refusal)),
                Outcome::FeedAgain => {
                    self.is_fed = false;
                    return MHG_FEED_AGAIN;
                }
            }
        }
        self.result()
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
        (*state).selection = &guard.selection;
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
            unsafe { (required(request)?.parts()?, scratch(storage, storage_len)?) };
        match guard.begin(method, headers, storage) {
            Ok(check) => stage.write(Stage::Reading(check)),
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
        let ((method, headers), body, storage) =
            unsafe { (required(request)?.parts()?, body.bytes()?, scratch(storage, storage_len)?) };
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
        let (body, storage) = unsafe { (body.bytes()?, scratch(storage, storage_len)?) };
        stage.write(Stage::Judged(guard.headers_for(body, storage)));
        Ok(())
    });
    // SAFETY: `start` has written the mark.
    if let Some(Ok(state)) = check.map(|check| unsafe { check.assume_init_mut() }.state_mut()) {
        state.policy.mode = Mode::On;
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
            MHG_FAULT_EXPECTATION => Reason::ExpectationFailed,
            MHG_FAULT_UPGRADE => Reason::UpgradeRefused,
            _ => return Err(MHG_ERROR_ARGUMENT),
        };
        stage.write(Stage::Judged(Err(reason.into())));
        Ok(())
    })
}
