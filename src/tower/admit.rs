//! Runs one request through the guard, and acts on the verdict.

use std::sync::Arc;
use std::vec::Vec;

use bytes::Bytes;
use http::header::{ALLOW, CONTENT_TYPE, UPGRADE};
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode};
use http_body::Body;
use http_body_util::Full;
use smallvec::SmallVec;

use super::body::{CheckedBody, Interrupted};
use super::storage::Storage;
use super::verified::Verified;
use crate::{Check, Edit, Guard, Header, Outcome, Pass, Reason, Refusal};

/// A request with more header lines than this takes one more allocation.
const USUAL_HEADERS: usize = 32;

/// Header lines to set, or without a value to remove.
type Edits = Vec<(HeaderName, Option<HeaderValue>)>;

enum Stop<'a> {
    Refused(Refusal<'a>),
    Interrupted,
}

/// The request to forward, or the answer to give instead.
pub(super) async fn admit<B: Body<Data = Bytes> + Unpin>(
    guard: Arc<Guard<'static>>,
    report: bool,
    request: Request<B>,
) -> Result<Request<CheckedBody<B>>, Response<Full<Bytes>>> {
    let (mut head, body) = request.into_parts();
    let mut body = CheckedBody::new(body);
    let passed = {
        let headers: SmallVec<[_; USUAL_HEADERS]> = head.headers.iter().collect();
        let mut storage = Storage::at_least(guard.storage_len_for(&headers));
        let verdict = match guard.begin(head.method.as_str(), &headers, &mut storage.0) {
            Ok(ref mut check) => scan(check, &mut body).await,
            Err(refusal) => Err(Stop::Refused(refusal)),
        };
        match verdict {
            Ok(pass) => {
                tracing::debug!(method = pass.method(), era = ?pass.era(), "passed");
                Some((Verified::new(&pass), edits(&pass)))
            }
            Err(stop) if report => {
                stop.record("would be refused");
                None
            }
            Err(stop) => return Err(stop.refuse()),
        }
    };
    if let Some((verified, edits)) = passed {
        if !report {
            apply(edits, &mut head.headers)
                .ok_or_else(|| Stop::Refused(Reason::Internal.into()).refuse())?;
            // Nothing that followed a switch of protocols would be checked.
            head.headers.remove(UPGRADE);
            body.drop_mcp_trailers();
        }
        head.extensions.insert(verified);
    }
    Ok(Request::from_parts(head, body))
}

async fn scan<'a, B: Body<Data = Bytes> + Unpin>(
    check: &mut Check<'a, impl Header>,
    body: &mut CheckedBody<B>,
) -> Result<Pass<'a>, Stop<'a>> {
    while let Some(chunk) = body.read().await.map_err(|Interrupted| Stop::Interrupted)? {
        check.feed(chunk).map_err(Stop::Refused)?;
    }
    loop {
        match check.finish() {
            Outcome::Pass(pass) => return Ok(pass),
            Outcome::Refusal(refusal) => return Err(Stop::Refused(refusal)),
            Outcome::FeedAgain => {
                body.held().try_for_each(|chunk| check.feed(chunk)).map_err(Stop::Refused)?;
            }
        }
    }
}

/// Copied, because the pass borrows the headers that it changes. `None` for a name or a value that
/// the `http` crate cannot hold.
fn edits(pass: &Pass<'_>) -> Option<Edits> {
    let own = |edit| match edit {
        Edit::Set(name, value) => Some((name.parse().ok()?, Some(value.parse().ok()?))),
        Edit::Remove(name) => Some((name.parse().ok()?, None)),
    };
    pass.edits().map(own).collect()
}

fn apply(edits: Option<Edits>, headers: &mut HeaderMap) -> Option<()> {
    for (name, value) in edits? {
        match value {
            Some(value) => headers.try_insert(name, value).ok()?,
            None => headers.remove(name),
        };
    }
    Some(())
}

impl Stop<'_> {
    /// The event names the header or key at fault, but no value.
    fn record(&self, verdict: &str) {
        match self {
            Self::Refused(refusal) => tracing::warn!(
                reason = refusal.reason().name(),
                status = refusal.status(),
                subject = refusal.subject(),
                offset = refusal.offset(),
                "{verdict}"
            ),
            Self::Interrupted => tracing::debug!("the request's body broke off"),
        }
    }

    fn refuse(&self) -> Response<Full<Bytes>> {
        self.record("refused");
        let mut response = Response::new(Full::default());
        *response.status_mut() = StatusCode::BAD_REQUEST;
        let Self::Refused(refusal) = self else { return response };
        *response.status_mut() =
            refusal.status().try_into().unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        *response.body_mut() = Bytes::copy_from_slice(refusal.reply().as_bytes()).into();
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.extend(refusal.allow().map(|allow| (ALLOW, HeaderValue::from_static(allow))));
        response
    }
}
