//! Runs one request through the guard, and acts on the verdict.

use std::sync::Arc;
use std::vec::Vec;

use bytes::Bytes;
use http::header::{ALLOW, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode};
use http_body::Body;
use http_body_util::Full;
use smallvec::SmallVec;

use super::body::{CheckedBody, Interrupted};
use super::events;
use super::storage::Storage;
use super::verified::Verified;
use crate::host::{Policy, Verdict};
use crate::{Check, Edit, Guard, Header, Outcome, Reason, Refusal};

/// A request with more header lines than this takes one more allocation.
const USUAL_HEADERS: usize = 32;

/// Header lines to set, or without a value to remove.
type Edits = Vec<(HeaderName, Option<HeaderValue>)>;

/// The request to forward, or the answer to give instead.
pub(super) async fn admit<B: Body<Data = Bytes> + Unpin>(
    guard: Arc<Guard<'static>>,
    policy: Policy,
    request: Request<B>,
    observe: impl FnOnce(&Guard<'static>, &Verdict<'_>),
) -> Result<Request<CheckedBody<B>>, Response<Full<Bytes>>> {
    let (mut head, body) = request.into_parts();
    let mut body = CheckedBody::new(body);
    let edits = {
        let headers: SmallVec<[_; USUAL_HEADERS]> = head.headers.iter().collect();
        let mut storage = Storage::at_least(guard.storage_len_for(&headers));
        let verdict = match guard.begin(head.method.as_str(), &headers, &mut storage.0) {
            Ok(ref mut check) => scan(check, &mut body).await,
            Err(refusal) => Ok(Err(refusal)),
        };
        match &verdict {
            Ok(verdict) => {
                events::verdict(verdict, policy);
                observe(&guard, verdict);
                match verdict {
                    Ok(pass) => _ = head.extensions.insert(Verified::new(pass)),
                    Err(refusal) if policy.enforces() => return Err(answer(refusal)),
                    Err(_) => {}
                }
            }
            Err(Interrupted) => {
                events::interruption();
                if policy.enforces() {
                    return Err(response(StatusCode::BAD_REQUEST, Bytes::new()));
                }
            }
        }
        copied(verdict.iter().filter_map(|verdict| policy.edits(verdict)).flatten())
    };
    if edits.and_then(|edits| apply(edits, &mut head.headers)).is_none() {
        let refusal = Reason::Internal.into();
        events::verdict(&Err(refusal), policy);
        return Err(answer(&refusal));
    }
    if policy.enforces() {
        body.drop_mcp_trailers();
    }
    Ok(Request::from_parts(head, body))
}

async fn scan<'a, B: Body<Data = Bytes> + Unpin>(
    check: &mut Check<'a, impl Header>,
    body: &mut CheckedBody<B>,
) -> Result<Verdict<'a>, Interrupted> {
    // A refusal sticks, so `finish` repeats it.
    while body.read().await?.is_some_and(|chunk| check.feed(chunk).is_ok()) {}
    loop {
        match check.finish() {
            Outcome::Pass(pass) => return Ok(Ok(pass)),
            Outcome::Refusal(refusal) => return Ok(Err(refusal)),
            Outcome::FeedAgain => _ = body.held().try_for_each(|chunk| check.feed(chunk)),
        }
    }
}

/// The edits borrow the headers that they change. `None` for a name or a value that the `http`
/// crate cannot hold.
fn copied<'a>(edits: impl Iterator<Item = Edit<'a>>) -> Option<Edits> {
    let own = |edit| match edit {
        Edit::Set(name, value) => Some((name.parse().ok()?, Some(value.parse().ok()?))),
        Edit::Remove(name) => Some((name.parse().ok()?, None)),
    };
    edits.map(own).collect()
}

fn apply(edits: Edits, headers: &mut HeaderMap) -> Option<()> {
    for (name, value) in edits {
        match value {
            Some(value) => headers.try_insert(name, value).ok()?,
            None => headers.remove(name),
        };
    }
    Some(())
}

fn answer(refusal: &Refusal<'_>) -> Response<Full<Bytes>> {
    let status = refusal.status().try_into().unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut response = response(status, Bytes::copy_from_slice(refusal.reply().as_bytes()));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.extend(refusal.allow().map(|allow| (ALLOW, HeaderValue::from_static(allow))));
    response
}

fn response(status: StatusCode, body: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
}
