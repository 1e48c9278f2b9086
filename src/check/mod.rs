//! One request's way through the guard.
//!
//! [`http`] judges what needs no body. Each mirrored header becomes
//! a [`mirror`] that awaits its value. While the scanner validates the body, [`watch`] notes
//! what it has in the [`findings`] and compares the values. Nothing else is decided until the end,
//! when [`steps`] go through the findings in a fixed order, so that neither key order nor chunking
//! can matter.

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
    route: Route,
    phase: Phase<'a>,
    fed: u64,
    /// The body's length, once it has been read through.
    first_len: Option<u64>,
    reply_space: &'a mut [u8],
    scanner: Scanner<'a>,
    findings: Findings<'a>,
}

const _: () = assert!(size_of::<Check<(&[u8], &[u8])>>() <= 4096);

/// What [`Check::finish`] found.
#[derive(Debug)]
#[must_use]
pub enum Outcome<'a> {
    /// Apply the edits and forward the request.
    Pass(Pass<'a>),
    /// Answer the request, and forward no byte of it.
    Refusal(Refusal<'a>),
    /// Headers are being derived, and the body named its method or tool after the values that
    /// depend on it. Feed the same body again, then finish. This happens at most once.
    FeedAgain,
}

enum Phase<'a> {
    /// The mirrors are set up on first use, when the check has stopped moving in memory.
    Fresh,
    Reading,
    Passed(Pass<'a>),
    Refused(Refusal<'a>),
}

impl<'a, H: Header> Check<'a, H> {
    /// Takes the first step, which needs no body.
    #[inline(always)]
    pub(crate) fn begin(
        guard: &'a Guard<'a>,
        method: &[u8],
        headers: &'a [H],
        storage: &'a mut [u8],
    ) -> Result<Self, Refusal<'a>> {
        let storage = Storage::divide(guard, storage).ok_or(Reason::StorageTooSmall)?;
        match http::route(method, &Framing::of(headers), &guard.settings) {
            Ok(route) => Ok(Self::new(guard, headers, route, storage)),
            Err(fault) => Err(fault.refusal(None, &guard.settings, storage.reply)),
        }
    }

    #[inline(always)]
    fn new(guard: &'a Guard<'a>, headers: &'a [H], route: Route, storage: Storage<'a>) -> Self {
        Self {
            headers,
            route,
            phase: Phase::Fresh,
            fed: 0,
            first_len: None,
            reply_space: storage.reply,
            scanner: Scanner::new(guard.settings.backend, storage.keys),
            findings: Findings::new(guard, storage.values),
        }
    }

    /// Takes the next part of the body, of any size.
    ///
    /// # Errors
    ///
    /// The body is over the limit, or the request may have none. The rest need not be read.
    #[inline]
    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), Refusal<'a>> {
        match self.phase {
            Phase::Fresh => self.bind_headers(),
            Phase::Reading => {}
            Phase::Passed(_) => return Err(self.stick(Reason::Internal.into())),
            Phase::Refused(refusal) => return Err(refusal),
        }
        self.fed = self.fed.saturating_add(chunk.len() as u64);
        if let Err(fault) = http::check_length(self.route, self.fed, &self.findings.guard.settings)
        {
            return Err(self.refuse(fault));
        }
        // A JSON error waits for the end, since a body over the limit comes first.
        self.findings.read(&mut self.scanner, chunk);
        Ok(())
    }

    /// Gives the verdict, once the whole body has been fed.
    #[inline]
    pub fn finish(&mut self) -> Outcome<'a> {
        if let Phase::Fresh | Phase::Reading = self.phase {
            self.conclude();
        }
        match self.phase {
            Phase::Passed(pass) => Outcome::Pass(pass),
            Phase::Refused(refusal) => Outcome::Refusal(refusal),
            Phase::Fresh | Phase::Reading => Outcome::FeedAgain,
        }
    }

    #[inline(always)]
    pub(crate) fn read_whole(&mut self, body: &[u8]) -> Result<Pass<'a>, Refusal<'a>> {
        loop {
            self.feed(body)?;
            match self.finish() {
                Outcome::Pass(pass) => return Ok(pass),
                Outcome::Refusal(refusal) => return Err(refusal),
                Outcome::FeedAgain => {}
            }
        }
    }

    #[inline(never)]
    fn bind_headers(&mut self) {
        self.phase = Phase::Reading;
        self.findings.prepare(self.headers);
    }

    /// Passes or refuses the request, or makes ready for a second reading.
    #[inline(never)]
    fn conclude(&mut self) {
        let headers = self.headers;
        let was_sent = |name: &str| {
            headers.iter().any(|header| equal_but_for_case(header.name(), name.as_bytes()))
        };
        if let Route::WithoutBody(era) = self.route {
            return self.phase = Phase::Passed(Pass::without_body(era, was_sent));
        }
        if self.first_len.is_some_and(|len| len != self.fed) {
            return self.phase = Phase::Refused(Reason::Internal.into());
        }
        if let Err(error) = self.findings.read_end(&mut self.scanner) {
            self.refuse(steps::json_fault(error));
            return;
        }
        self.findings.note_handshake();
        self.phase = match steps::judge(&self.findings) {
            Ok(()) => match Pass::of_message(&mut self.findings, was_sent) {
                Some(pass) => Phase::Passed(pass),
                None => Phase::Refused(Reason::StorageTooSmall.into()),
            },
            Err(Stop::Fault(fault)) => {
                let space = core::mem::take(&mut self.reply_space);
                Phase::Refused(fault.refusal(
                    self.findings.id(),
                    &self.findings.guard.settings,
                    space,
                ))
            }
            Err(Stop::ReadAgain) if self.first_len.is_some() => {
                Phase::Refused(Reason::Internal.into())
            }
            Err(Stop::ReadAgain) => {
                self.first_len = Some(core::mem::take(&mut self.fed));
                self.scanner.restart();
                self.findings.prepare_again(self.headers);
                Phase::Reading
            }
        };
    }

    /// Refuses a request whose `id` is not known.
    #[cold]
    fn refuse(&mut self, fault: Fault<'_>) -> Refusal<'a> {
        let space = core::mem::take(&mut self.reply_space);
        self.stick(fault.refusal(None, &self.findings.guard.settings, space))
    }

    fn stick(&mut self, refusal: Refusal<'a>) -> Refusal<'a> {
        self.phase = Phase::Refused(refusal);
        refusal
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
        check.bind_headers();
        check.findings.derive_all();
        check.read_whole(body)
    }
}
