//! One request's way through the guard, in three stages:
//!
//! 1. [`headers`] files the headers by name.
//! 2. [`locate`] validates the body as it streams by, and notes where the watched values are.
//! 3. [`judge`] compares the two, and gives the verdict.

mod headers;
mod judge;
mod locate;
mod request;
mod rules;
pub(crate) mod storage;

pub(crate) use self::request::Request;
pub(crate) use self::rules::Rules;
use crate::header::Header;
use crate::verdict::{Pass, Reason, Refusal};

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
    request: Request<'a, H>,
    verdict: Option<Result<Pass<'a>, Refusal<'a>>>,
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
    /// Headers are being derived, and the body named its tool only after the arguments. Feed the
    /// same body again, then finish. This happens at most once.
    FeedAgain,
}

impl<'a, H: Header> Check<'a, H> {
    #[inline(always)]
    pub(crate) fn begin(
        rules: &'a Rules<'a>,
        method: &[u8],
        headers: &'a [H],
        storage: &'a mut [u8],
    ) -> Result<Self, Refusal<'a>> {
        let mut check = Self { request: Request::new(rules, headers, storage)?, verdict: None };
        check.request.begin(method)?;
        Ok(check)
    }

    /// Takes the next part of the body, of any size.
    ///
    /// # Errors
    ///
    /// The body is over the limit, or the request may have none. The rest need not be read.
    #[inline]
    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), Refusal<'a>> {
        let fed = match self.verdict {
            None => self.request.feed(chunk),
            Some(Ok(_)) => Err(Reason::Internal.into()),
            Some(Err(refusal)) => Err(refusal),
        };
        fed.inspect_err(|&refusal| self.verdict = Some(Err(refusal)))
    }

    /// Gives the verdict, once the whole body has been fed.
    #[inline]
    pub fn finish(&mut self) -> Outcome<'a> {
        if self.verdict.is_none() && !self.request.end() {
            self.verdict = Some(self.request.verdict());
        }
        match self.verdict {
            Some(Ok(pass)) => Outcome::Pass(pass),
            Some(Err(refusal)) => Outcome::Refusal(refusal),
            None => Outcome::FeedAgain,
        }
    }
}
