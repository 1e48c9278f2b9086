//! One request's way through the guard.
//!
//! [`http`] judges what needs no body. Each mirrored header becomes
//! a [`mirror`] that awaits its value. While the scanner validates the body, [`watch`] notes
//! what it has in the [`findings`] and compares the values. Nothing else is decided until the end, when [`steps`] go
//! through the findings in a fixed order, so that neither key order nor chunking can matter.

mod encoding;
mod envelope;
mod findings;
mod http;
mod integer;
mod media_type;
mod mirror;
mod mirrors;
mod reading;
mod skim;
mod steps;
pub(crate) mod storage;
mod watch;

pub(crate) use envelope::Envelope;
pub(crate) use findings::Findings;
pub(crate) use mirror::Mirror;
pub(crate) use mirrors::Slot;

use self::http::{Framing, Route};
use self::steps::Stop;
use self::storage::Storage;
use crate::json::Scanner;
use crate::verdict::Fault;
use crate::words::equal_but_for_case;
use crate::{Guard, Header, Pass, Reason, Refusal};

/// A check under way: [`feed`](Self::feed) it the body, then [`finish`](Self::finish) it.
///
/// It takes at most 4 KiB, keeps no pointer into a chunk, and may be dropped at any time. Only
/// finishing can pass a request, and a refusal sticks: each later call repeats it.
///
/// ```
/// use mcp_header_guard::{Guard, Outcome};
///
/// let guard = Guard::default();
/// let headers = [("Content-Type", "application/json")];
/// let chunks: [&[u8]; 2] = [br#"{"jsonrpc":"2.0","id":1,"met"#, br#"hod":"ping"}"#];
///
/// let mut storage = vec![0; guard.storage_len_for(&headers)];
/// let mut check = guard.begin("POST", &headers, &mut storage).unwrap();
/// let pass = loop {
///     for chunk in chunks {
///         check.feed(chunk).unwrap();
///     }
///     match check.finish() {
///         Outcome::Pass(pass) => break pass,
///         Outcome::Refusal(refusal) => panic!("{refusal}"),
///         Outcome::FeedAgain => continue,
///     }
/// };
/// assert_eq!(pass.method(), Some("ping"));
/// ```
pub struct Check<'a, H> {
    headers: &'a [H],
    run: Run<'a>,
}

const _: () = assert!(size_of::<Check<(&[u8], &[u8])>>() <= 4096);

/// What [`Check::finish`] found.
#[derive(Debug)]
#[must_use]
#[expect(clippy::large_enum_variant, reason = "there is no heap to box a pass on")]
pub enum Outcome<'a> {
    /// Apply the edits and forward the request.
    Pass(Pass<'a>),
    /// Answer the request, and forward no byte of it.
    Refusal(Refusal<'a>),
    /// Headers are being derived, and the body named its method or tool after the values that
    /// depend on it. Feed the same body again, then finish. This happens at most once.
    FeedAgain,
}

/// The part of a check that does not depend on the caller's type of header.
struct Run<'a> {
    guard: &'a Guard<'a>,
    route: Route,
    phase: Phase<'a>,
    fed: u64,
    /// The body's length, once it has been read through.
    first_len: Option<u64>,
    reply_space: &'a mut [u8],
    scanner: Scanner<'a>,
    findings: Findings<'a>,
}

#[derive(Clone, Copy)]
enum Phase<'a> {
    /// The mirrors are set up on first use, when the check has stopped moving in memory.
    Fresh,
    Reading,
    Passed,
    Refused(Refusal<'a>),
}

impl<'a, H: Header> Check<'a, H> {
    #[inline]
    pub(crate) fn begin(
        guard: &'a Guard<'a>,
        method: &[u8],
        headers: &'a [H],
        storage: &'a mut [u8],
    ) -> Result<Self, Refusal<'a>> {
        let (route, storage) = admit(guard, method, headers, storage)?;
        Ok(Self::new(guard, headers, route, storage))
    }

    pub(crate) fn whole(
        guard: &'a Guard<'a>,
        method: &[u8],
        headers: &'a [H],
        body: &[u8],
        storage: &'a mut [u8],
    ) -> Result<Pass<'a>, Refusal<'a>> {
        let (route, storage) = admit(guard, method, headers, storage)?;
        Self::new(guard, headers, route, storage).read_whole(body)
    }

    #[inline(always)]
    fn new(guard: &'a Guard<'a>, headers: &'a [H], route: Route, storage: Storage<'a>) -> Self {
        let run = Run {
            guard,
            route,
            phase: Phase::Fresh,
            fed: 0,
            first_len: None,
            reply_space: storage.reply,
            scanner: Scanner::new(guard.settings.backend, storage.keys),
            findings: Findings::new(guard, storage.values),
        };
        Self { headers, run }
    }

    /// Takes the next part of the body, of any size.
    ///
    /// # Errors
    ///
    /// The body is over the limit, or the request may have none. The rest need not be read.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), Refusal<'a>> {
        self.prepare();
        self.run.feed(chunk)
    }

    /// Gives the verdict, once the whole body has been fed.
    pub fn finish(&mut self) -> Outcome<'a> {
        match self.conclude() {
            Ok(true) => Outcome::Pass(self.pass()),
            Ok(false) => Outcome::FeedAgain,
            Err(refusal) => Outcome::Refusal(refusal),
        }
    }

    #[inline]
    fn read_whole(&mut self, body: &[u8]) -> Result<Pass<'a>, Refusal<'a>> {
        loop {
            self.feed(body)?;
            if self.conclude()? {
                return Ok(self.pass());
            }
        }
    }

    #[inline(always)]
    fn prepare(&mut self) {
        if let Phase::Fresh = self.run.phase {
            self.bind_headers();
        }
    }

    #[inline(never)]
    fn bind_headers(&mut self) {
        self.run.phase = Phase::Reading;
        self.run.findings.prepare(self.headers);
    }

    /// Returns whether the request has passed, rather than having to be read again.
    #[inline]
    fn conclude(&mut self) -> Result<bool, Refusal<'a>> {
        self.prepare();
        let passed = self.run.finish()?;
        if !passed {
            self.run.scanner.restart();
            self.run.findings.prepare_again(self.headers);
        }
        Ok(passed)
    }

    #[inline]
    fn pass(&self) -> Pass<'a> {
        match self.run.route {
            Route::Message => Pass::of_message(&self.run.findings),
            Route::WithoutBody(era) => Pass::without_body(era, |name| {
                self.headers.iter().any(|header| equal_but_for_case(header.name(), name.as_bytes()))
            }),
        }
    }
}

impl<'a> Check<'a, (&'a str, &'a str)> {
    pub(crate) fn derive_all(
        guard: &'a Guard<'a>,
        body: &[u8],
        storage: &'a mut [u8],
    ) -> Result<Pass<'a>, Refusal<'a>> {
        let storage = Storage::divide(guard, storage).ok_or(Reason::StorageTooSmall)?;
        let mut check = Self::new(guard, &[], Route::Message, storage);
        check.prepare();
        check.run.findings.derive_all();
        check.read_whole(body)
    }
}

/// Takes the first step, which needs no body.
#[inline(always)]
fn admit<'a>(
    guard: &'a Guard<'a>,
    method: &[u8],
    headers: &'a [impl Header],
    storage: &'a mut [u8],
) -> Result<(Route, Storage<'a>), Refusal<'a>> {
    let storage = Storage::divide(guard, storage).ok_or(Reason::StorageTooSmall)?;
    match http::route(method, &Framing::of(headers), &guard.settings) {
        Ok(route) => Ok((route, storage)),
        Err(fault) => Err(fault.refusal(None, &guard.settings, storage.reply)),
    }
}

impl<'a> Run<'a> {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), Refusal<'a>> {
        match self.phase {
            Phase::Refused(refusal) => return Err(refusal),
            Phase::Passed => return Err(self.stick(Reason::Internal.into())),
            Phase::Fresh | Phase::Reading => {}
        }
        self.fed = self.fed.saturating_add(chunk.len() as u64);
        if let Err(fault) = http::check_length(self.route, self.fed, &self.guard.settings) {
            return Err(self.refuse(fault));
        }
        // A JSON error waits for the end, since a body over the limit comes first.
        self.scanner.feed(chunk, &mut self.findings);
        Ok(())
    }

    fn finish(&mut self) -> Result<bool, Refusal<'a>> {
        match (self.phase, self.route) {
            (Phase::Refused(refusal), _) => return Err(refusal),
            (Phase::Passed, _) | (_, Route::WithoutBody(_)) => {}
            _ if self.first_len.is_some_and(|len| len != self.fed) => {
                return Err(self.stick(Reason::Internal.into()));
            }
            _ => {
                if let Err(error) = self.scanner.finish(&mut self.findings) {
                    return Err(self.refuse(steps::json_fault(error)));
                }
                match steps::judge(&self.findings) {
                    Ok(()) => {}
                    Err(Stop::ReadAgain) if self.first_len.is_none() => {
                        self.first_len = Some(core::mem::take(&mut self.fed));
                        return Ok(false);
                    }
                    Err(Stop::ReadAgain) => return Err(self.stick(Reason::Internal.into())),
                    Err(Stop::Fault(fault)) => {
                        let space = core::mem::take(&mut self.reply_space);
                        let refusal =
                            fault.refusal(self.findings.id(), &self.guard.settings, space);
                        return Err(self.stick(refusal));
                    }
                }
            }
        }
        self.phase = Phase::Passed;
        Ok(true)
    }

    /// Refuses a request whose `id` is not known.
    #[cold]
    fn refuse(&mut self, fault: Fault<'_>) -> Refusal<'a> {
        let refusal =
            fault.refusal(None, &self.guard.settings, core::mem::take(&mut self.reply_space));
        self.stick(refusal)
    }

    fn stick(&mut self, refusal: Refusal<'a>) -> Refusal<'a> {
        self.phase = Phase::Refused(refusal);
        refusal
    }
}
